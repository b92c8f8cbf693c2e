package opt

import (
	"math"

	"moontrace/ir"
)

// Alias and escape analysis, by the rules of ir.Class.

// place is the memory that a Load or Store touches: size bytes at base + index<<scale + offset,
// where index has been stripped of the constant that offset includes.
type place struct {
	base   ir.Ref // None for a constant address.
	index  ir.Ref
	whole  ir.Ref // The index as the instruction has it.
	scale  uint8
	size   uint8
	offset int64
	direct int64 // The offset that goes with whole.
}

// overlap says how two places relate.
type overlap uint8

const (
	apart     overlap = iota
	unrelated         // They have different bases, which may be one object.
	partial           // They have one base and may share some bytes.
	contains          // The first has all the bytes of the second.
)

// maxIndexOffset keeps the difference of two indexes exact although Ints wrap around.
const maxIndexOffset = 1 << 24

func accessSize(t *ir.Trace, in *ir.Instr) uint8 {
	content := in.Type
	if in.Op == ir.Store {
		content = t.At(in.C).Type
	}
	return uint8(in.Access.Width.Size(content))
}

// splitConstant views an integer or address as another plus a small constant.
func splitConstant(t *ir.Trace, r ir.Ref) (rest ir.Ref, k int64) {
	for {
		in := t.At(r)
		if in.Op != ir.Add && in.Op != ir.AddChecked {
			return r, k
		}
		term, constant := t.Constant(in.B)
		if !constant || k+term < -maxIndexOffset || k+term > maxIndexOffset {
			return r, k
		}
		r, k = in.A, k+term
	}
}

func (b *Builder) placeOf(in *ir.Instr) place {
	base, k := splitConstant(&b.Trace, in.A)
	if address, constant := b.Constant(base); constant {
		base, k = ir.None, k+address
	}
	p := place{base: base, size: accessSize(&b.Trace, in), offset: k + in.K, direct: k + in.K}
	if in.B != ir.None {
		p.whole, p.scale = in.B, in.Access.Scale
		p.index, k = splitConstant(&b.Trace, in.B)
		p.offset += k << p.scale
	}
	return p
}

// extent bounds the offsets of a place's bytes from its base.
func (b *Builder) extent(p *place) interval {
	var index interval
	if p.whole != ir.None {
		if b.typeOf(p.whole) != ir.Int {
			return anyBits
		}
		index = b.facts[p.whole].interval
	}
	return interval{p.direct + index.lo<<p.scale, p.direct + index.hi<<p.scale + int64(p.size) - 1}
}

// plainlyApart settles most pairs of accesses from their keys or offsets, without their places.
func plainlyApart(x, y *ir.Instr) bool {
	const widest = 8
	if x.Access.Key != y.Access.Key && x.Access.Key != 0 && y.Access.Key != 0 {
		return true
	}
	return x.A == y.A && x.B|y.B == ir.None && (x.K-y.K >= widest || y.K-x.K >= widest)
}

// alias compares two places of one class.
func (b *Builder) alias(p, q *place, class ir.Class) overlap {
	pEnd, qEnd := p.offset+int64(p.size), q.offset+int64(q.size)
	disjoint := pEnd <= q.offset || qEnd <= p.offset
	switch {
	case p.base != q.base:
		if disjoint && p.index|q.index == ir.None && class != ir.ClassRaw && b.startsStorage(p.base) && b.startsStorage(q.base) ||
			b.distinct(p.base, q.base) {
			return apart
		}
		return unrelated
	case p.index != q.index || p.scale != q.scale:
		if !b.extent(p).overlaps(b.extent(q)) {
			return apart
		}
	case disjoint:
		return apart
	case p.offset <= q.offset && qEnd <= pEnd:
		return contains
	}
	return partial
}

// startsStorage reports whether every access to the storage at base counts its offset from there.
func (b *Builder) startsStorage(base ir.Ref) bool {
	switch b.Code[base].Op {
	case ir.Nop, ir.Alloc, ir.Add, ir.Sub, ir.Select, ir.Bits:
		return false
	}
	return true
}

// distinct reports whether one of two addresses or Values is of a new object and the other cannot be.
func (b *Builder) distinct(x, y ir.Ref) bool {
	first, second := b.facts[x].object, b.facts[y].object
	switch {
	case first == second:
		return false
	case first == ir.None:
		return b.Code[x].Op <= ir.Base || b.private(second, x)
	case second == ir.None:
		return b.Code[y].Op <= ir.Base || b.private(first, y)
	}
	return true
}

// private reports whether an Alloc had not escaped when the instruction at had run.
func (b *Builder) private(object, at ir.Ref) bool {
	escaped := b.facts[object].escaped
	return escaped == ir.None || escaped > at
}

// derives reports whether an instruction only boxes its A or points a constant way into it.
func derives(t *ir.Trace, in *ir.Instr) bool {
	if in.Op != ir.Add {
		return in.Op == ir.Box
	}
	k, constant := t.Constant(in.B)
	return constant && k >= 0 && k <= math.MaxInt16
}

// noteEscapes follows the new objects among the operands of the instruction r.
func (b *Builder) noteEscapes(r ir.Ref) {
	in := b.At(r)
	first, second, third := b.facts[in.A].object, b.facts[in.B].object, b.facts[in.C].object
	switch {
	case derives(&b.Trace, in):
		b.facts[r].object = first
	case in.Op == ir.Guard || in.Op == ir.Test:
		b.pin(first, r)
		b.pin(second, r)
	case in.Op == ir.Store:
		if in.B != ir.None {
			b.pin(first, r)
		}
		b.escape(second, r)
		b.noteContent(first, third, r)
	case in.Op == ir.Load && !b.facts[first].interior.Has(in.Access.Class):
		// Any other load may give a pointer into the object, which nothing here would follow.
		b.pin(first, r)
		b.escape(second, r)
	default:
		b.escape(first, r)
		b.escape(second, r)
		b.escape(third, r)
	}
}

// noteContent follows a new object into its owner. It stays private for as long as nothing can read it
// from there. One from the previous iteration does not: that is a list growing, which nothing can sink.
func (b *Builder) noteContent(owner, content, store ir.Ref) {
	switch f := &b.facts[owner]; {
	case content == ir.None:
	case content == owner:
		f.interior |= b.At(store).Access.Class.Set()
	case owner == ir.None || f.pinned || content < b.loop:
		b.escape(content, store)
	default:
		b.facts[store].holds, f.holds = f.holds, store
	}
}

// pin records that an object must exist from the instruction at on. What it holds is then out of sight.
func (b *Builder) pin(object, at ir.Ref) {
	if object == ir.None || b.facts[object].pinned {
		return
	}
	b.facts[object].pinned = true
	for store := b.facts[object].holds; store != ir.None; store = b.facts[store].holds {
		b.escape(b.facts[b.At(store).C].object, at)
	}
}

func (b *Builder) escape(object, at ir.Ref) {
	if object != ir.None && b.facts[object].escaped == ir.None {
		b.facts[object].escaped = at
		b.pin(object, at)
	}
}
