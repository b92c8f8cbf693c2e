package opt

import "moontrace/ir"

// Forwarding finds what a place holds by walking back over the stores of its class, as far as the last
// equal load or the last call that writes the class.

const (
	// maxWalk bounds each search among stores, which keeps compilation linear.
	maxWalk = 160
	// nodeValueKey is the Access.Key of a hash node's value. Storing one changes no Probe.
	nodeValueKey = 1
)

// memory holds the latest instructions that changed each class.
type memory struct {
	store   [ir.ClassCount]ir.Ref // The head of a chain through facts.next.
	call    [ir.ClassCount]ir.Ref
	nodeKey ir.Ref
}

func (b *Builder) noteMemory(r ir.Ref) {
	in := b.At(r)
	if in.Op == ir.Call || in.Op == ir.CallIf {
		writes := b.Callees[in.K].Writes
		for class := range ir.ClassCount {
			if writes.Has(class) {
				b.memory.call[class] = r
			}
		}
		return
	}
	if b.typeOf(in.B) == ir.Int {
		b.facts[in.B].restrict(nonNegative)
	}
	if class := in.Access.Class; in.Op == ir.Store {
		b.facts[r].next, b.memory.store[class] = b.memory.store[class], r
		if class == ir.ClassHash && in.Access.Key != nodeValueKey {
			b.memory.nodeKey = r
		}
	}
}

func fitsDisplacement(k int64) bool { return k > -1<<30 && k < 1<<30 }

// foldAddress moves the constant parts of an address into K, or into a base that is itself constant.
func (b *Builder) foldAddress(in *ir.Instr) {
	if in.B != ir.None {
		if k, constant := b.Constant(b.known(in.B)); constant && fitsDisplacement(k) && fitsDisplacement(in.K+k<<in.Access.Scale) {
			in.B, in.K = ir.None, in.K+k<<in.Access.Scale
		}
	}
	if in.B == ir.None {
		in.Access.Scale = 0
	}
	base := b.definition(in.A)
	if b.facts[in.A].object != ir.None {
		base = b.Code[in.A]
	}
	if k, constant := b.Constant(base.B); base.Op == ir.Add && constant && fitsDisplacement(in.K+k) {
		in.A, in.K = base.A, in.K+k
	}
	if address, constant := b.Constant(in.A); constant {
		in.A, in.K = b.constant(ir.Word, address+in.K), 0
	}
}

// source returns the Load or Store that last showed what is at the place of a load, or None.
// For a Store, shift says how many bytes into it the place starts.
func (b *Builder) source(load *ir.Instr) (r ir.Ref, shift int64) {
	class := load.Access.Class
	if class == ir.ClassVolatile {
		return ir.None, 0
	}
	limit := b.memory.call[class]
	if object := b.facts[load.A].object; object != ir.None && b.private(object, limit) {
		limit = ir.None
	}
	earlier := b.find(load)
	if earlier < limit {
		earlier = ir.None
	}
	limit = max(limit, earlier)
	if r = b.memory.store[class]; r <= limit {
		return earlier, 0
	}
	wanted := b.placeOf(load)
	for steps := 0; r > limit; r, steps = b.facts[r].next, steps+1 {
		if steps == maxWalk {
			return ir.None, 0
		}
		store := b.At(r)
		if plainlyApart(load, store) {
			continue
		}
		stored := b.placeOf(store)
		switch relation := b.alias(&stored, &wanted, class); {
		case relation == contains:
			return r, wanted.offset - stored.offset
		case relation == partial, relation == unrelated && class != ir.ClassFixed:
			return ir.None, 0
		}
	}
	return earlier, 0
}

func (b *Builder) load(in *ir.Instr) ir.Ref {
	if b.on(Fold) {
		b.foldAddress(in)
	}
	if b.on(Forward) {
		r, shift := b.source(in)
		if b.Code[r].Op == ir.Store {
			r = b.reload(in, b.Code[r], shift)
		}
		if r != ir.None {
			return b.known(r)
		}
	}
	return b.append(in)
}

// reload returns what a load reads from the bytes of a store, or None if that takes too much work.
func (b *Builder) reload(load *ir.Instr, store ir.Instr, shift int64) ir.Ref {
	width, size := load.Access.Width, accessSize(&b.Trace, load)
	if width == ir.Float32 || store.Access.Width == ir.Float32 {
		return b.reloadSingle(width, store)
	}
	if k, constant := b.Constant(store.C); constant {
		unused := 64 - 8*size
		k = k >> (8 * shift) << unused // Both CPUs are little-endian.
		if widthIntervals[width].lo == 0 {
			return b.constant(load.Type, int64(uint64(k)>>unused))
		}
		return b.constant(load.Type, k>>unused)
	}
	switch {
	case load.Type == ir.Int && width == ir.Natural && b.typeOf(store.C) == ir.Word:
		return b.unary(ir.Narrow, ir.Int, b.binary(ir.Shr, ir.Word, store.C, b.Int(int32(8*shift))))
	case size != accessSize(&b.Trace, &store):
		return ir.None
	case b.typeOf(store.C) != load.Type:
		return b.unary(ir.Bits, load.Type, store.C)
	case width == ir.Natural || b.facts[store.C].within(widthIntervals[width]):
		return store.C
	case widthIntervals[width].lo == 0:
		return b.binary(ir.And, ir.Int, store.C, b.constant(ir.Int, widthIntervals[width].hi))
	}
	return ir.None
}

// reloadSingle is reload where either access is a Float32. It takes zeros, and what has been rounded before.
func (b *Builder) reloadSingle(width ir.Width, store ir.Instr) ir.Ref {
	switch stored := b.At(store.C); {
	case width != ir.Float32:
	case stored.Op == ir.Const && stored.K == 0:
		return b.Float(0)
	case store.Access.Width == ir.Float32 && stored.Op == ir.Load && stored.Access.Width == ir.Float32:
		return store.C
	}
	return ir.None
}

func (b *Builder) store(in *ir.Instr) ir.Ref {
	if b.on(Fold) {
		b.foldAddress(in)
		in.C = b.known(in.C)
	}
	if b.on(DSE) && b.holds(in) {
		return ir.None
	}
	return b.append(in)
}

// holds reports whether memory already has what a store would put there.
func (b *Builder) holds(store *ir.Instr) bool {
	if object := b.facts[store.A].object; object != ir.None && b.facts[object].escaped == ir.None {
		return false // Most such stores are the first, and the others die later.
	}
	load := ir.Instr{Op: ir.Load, Type: b.typeOf(store.C), A: store.A, B: store.B, K: store.K, Access: store.Access}
	r, shift := b.source(&load)
	if old := b.At(r); old.Op == ir.Store {
		return old.C == store.C && old.Access.Width == store.Access.Width && shift == 0
	}
	if r == ir.None {
		return false
	}
	value := b.At(store.C)
	return value.Op == ir.Box && b.facts[r].exact == value.A || b.known(r) == store.C
}

// barrier relies on the collector running only outside traces: a new object stays new, and a
// remembered one stays remembered. A card may not outlive a call that gives a table a new array.
func (b *Builder) barrier(in *ir.Instr) ir.Ref {
	if b.on(Fold) && b.facts[in.A].object != ir.None {
		return ir.None
	}
	if r := b.common(in); r != ir.None && (in.B == ir.None || r > b.memory.call[ir.ClassExtent]) {
		return ir.None
	}
	return b.append(in)
}

func (b *Builder) probe(in *ir.Instr) ir.Ref {
	if b.on(Forward) {
		if r := b.find(in); r > max(b.memory.nodeKey, b.memory.call[ir.ClassHash]) {
			return r
		}
	}
	return b.append(in)
}

func (b *Builder) call(in *ir.Instr) ir.Ref {
	callee := b.Callees[in.K]
	switch {
	case in.Op == ir.Call:
		if r := b.common(in); r != ir.None && !callee.Effect && b.unchanged(callee.Reads|callee.Writes, r) {
			return r
		}
	case !b.on(Fold):
	case b.facts[in.C].interval == interval{}:
		return ir.None
	case !b.facts[in.C].overlaps(interval{}) && callee.Effect:
		in.Op, in.C = ir.Call, ir.None
	}
	return b.append(in)
}

// unchanged reports whether nothing after the instruction since has written to some classes.
func (b *Builder) unchanged(classes ir.Classes, since ir.Ref) bool {
	for class := range ir.ClassCount {
		if classes.Has(class) && (class == ir.ClassVolatile || max(b.memory.store[class], b.memory.call[class]) > since) {
			return false
		}
	}
	return true
}
