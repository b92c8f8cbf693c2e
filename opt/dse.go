package opt

import (
	"slices"

	"moontrace/ir"
)

// maxPendingStores bounds how many later stores are compared with each store.
const maxPendingStores = 24

// removeDeadStores drops the stores that are overwritten before anything can see them.
func (o *Optimizer) removeDeadStores() bool {
	removed := o.removeOverwrittenStores()
	if o.findObjects() && o.removeUnseenFills() {
		removed = true
	}
	o.swept = o.swept && !removed
	return removed
}

// removeOverwrittenStores walks backward with the stores that no exit or reader has yet separated from here.
func (o *Optimizer) removeOverwrittenStores() (removed bool) {
	t := &o.work.Trace
	pending := o.list[:0]
	for r := len(t.Code) - 1; r > 0; r-- {
		in := &t.Code[r]
		if in.Op == ir.Store && in.Access.Class != ir.ClassVolatile {
			if slices.ContainsFunc(pending, func(later ir.Ref) bool { return overwrites(t, t.At(later), in) }) {
				*in, removed = ir.Instr{}, true
			} else if len(pending) < maxPendingStores {
				pending = append(pending, ir.Ref(r))
			}
		} else if len(pending) > 0 {
			if seen := observes(t, in); seen != 0 {
				pending = slices.DeleteFunc(pending, func(later ir.Ref) bool { return seen.Has(t.At(later).Access.Class) })
			}
		}
	}
	o.list = pending
	return removed
}

func overwrites(t *ir.Trace, later, earlier *ir.Instr) bool {
	return later.K == earlier.K && later.A == earlier.A && later.B == earlier.B && later.Access == earlier.Access &&
		accessSize(t, later) >= accessSize(t, earlier)
}

// observes returns the classes whose content matters at an instruction.
func observes(t *ir.Trace, in *ir.Instr) ir.Classes {
	switch in.Op {
	case ir.Load:
		return in.Access.Class.Set()
	case ir.Probe:
		return ir.ClassHash.Set()
	case ir.Barrier:
		return ir.ClassHeader.Set() | ir.ClassExtent.Set()
	case ir.Call, ir.CallIf:
		return t.Callees[in.K].Reads | t.Callees[in.K].Writes | ir.ClassFixed.Set()
	}
	if in.Op == ir.Loop || in.Op.Is(ir.Guards) {
		return ^ir.Classes(0)
	}
	return 0
}

// removeUnseenFills drops a store into a new object that is overwritten before any instruction or
// snapshot uses the object. Guards in between do not matter: at their exits it is garbage.
func (o *Optimizer) removeUnseenFills() (removed bool) {
	t := &o.work.Trace
	// Backward, so that each object ends up with its first use.
	o.renamed = zeroed(o.renamed, len(t.Code))
	firstUse := o.renamed
	for r := ir.Ref(len(t.Code) - 1); r > 0; r-- {
		in, own := t.At(r), o.cells[r].object
		for _, operand := range [...]ir.Ref{in.A, in.B, in.C} {
			if object := o.cells[operand].object; object != own && operand < r {
				firstUse[object] = r
			}
		}
		if in.Op.Is(ir.Guards) {
			for _, entry := range t.Snapshots[in.Snapshot].Entries {
				firstUse[o.cells[entry.Ref].object] = r
			}
		}
	}
	for r, c := range o.cells {
		if c.overwritten != ir.None && (firstUse[c.object] == ir.None || firstUse[c.object] > c.overwritten) {
			t.Code[r], removed = ir.Instr{}, true
		}
	}
	return removed
}
