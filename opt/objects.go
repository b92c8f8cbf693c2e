package opt

import (
	"slices"

	"moontrace/ir"
)

// cell is an instruction's part in the life of an object that the trace allocates.
type cell struct {
	// object is the Alloc that the instruction is, boxes, points into or, as a Store at a constant offset, fills.
	object ir.Ref
	// previous chains the stores that fill an object, from its Alloc to the last one and then backward.
	previous    ir.Ref
	overwritten ir.Ref // The first later store that covers this one.
	offset, end int32  // The bytes of the object that it points to or fills.
}

// findObjects fills in cells, and reports whether the trace allocates at all.
func (o *Optimizer) findObjects() bool {
	t := &o.work.Trace
	first := slices.IndexFunc(t.Code, func(in ir.Instr) bool { return in.Op == ir.Alloc })
	if first < 0 {
		return false
	}
	o.cells = zeroed(o.cells, len(t.Code))
	for r := ir.Ref(first); int(r) < len(t.Code); r++ {
		in := t.At(r)
		switch base := o.cells[in.A]; {
		case in.Op == ir.Alloc:
			o.cells[r].object = r
		case base.object == ir.None:
		case derives(t, in):
			o.cells[r] = cell{object: base.object, offset: base.offset + int32(t.At(in.B).K)}
		case in.Op == ir.Store && in.B == ir.None && in.Access.Class != ir.ClassVolatile:
			offset := base.offset + int32(in.K)
			o.addFill(r, cell{object: base.object, offset: offset, end: offset + int32(accessSize(t, in))})
		}
	}
	return true
}

func (o *Optimizer) addFill(store ir.Ref, fill cell) {
	fill.previous, o.cells[fill.object].previous = o.cells[fill.object].previous, store
	o.cells[store] = fill
	for r, steps := fill.previous, 0; r != ir.None && steps < maxWalk; r, steps = o.cells[r].previous, steps+1 {
		if old := &o.cells[r]; fill.offset <= old.offset && old.end <= fill.end && old.overwritten == ir.None {
			old.overwritten = store
		}
	}
}
