package trace

import (
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

// fork guards that a condition is as it was seen, and otherwise goes on at another instruction.
func (r *Recorder) fork(other *interp.Instr, holds bool, cond ir.Cond, a, b ir.Ref) {
	if !holds {
		cond = cond.Not(r.typeOf(a))
	}
	r.guardTo(other, ir.Branch, cond, a, b)
}

// comparison is how a test was decided, and the code that decides it.
type comparison struct {
	holds bool
	cond  ir.Cond
	a, b  ir.Ref
}

func (r *Recorder) branch(c comparison) { r.fork(r.in.After(!c.holds), c.holds, c.cond, c.a, c.b) }

func (r *Recorder) truth() {
	v := r.get(int(r.in.C))
	truthy := v.seen.Truthy()
	copies := r.in.Op <= interp.OpFalseCopy
	jumps := truthy != r.in.Op.Negates()
	if r.typeOf(v.ref) == ir.Value {
		saved := r.slots[r.base+int(r.in.A)+slotBias]
		if copies && !jumps {
			r.set(int(r.in.A), v.ref) // For the other arm alone.
		}
		r.branch(comparison{truthy, ir.ULt, v.ref, r.Value(heap.False)})
		r.slots[r.base+int(r.in.A)+slotBias] = saved
	}
	if copies && jumps {
		r.set(int(r.in.A), v.ref)
	}
}

func (r *Recorder) not() {
	r.set(int(r.in.A), r.boolean(r.test(ir.UGe, r.box(r.get(int(r.in.C)).ref), r.Value(heap.False))))
}

func (r *Recorder) order() {
	a, b := r.get(int(r.in.A)), r.get(int(r.in.C))
	event := interp.OrderEvent(r.in.Op)
	x, y := a.seen.Float(), b.seen.Float()
	if r.isLoopRoot() && r.failed(ir.GuessValue) == 0 && !r.isConstant(a.ref) && !r.isConstant(b.ref) && r.areSmallInts(a, b) {
		a.ref, b.ref = r.integer(a, exactly), r.integer(b, exactly) // The other one tends to be invariant.
	}
	switch {
	case a.seen.IsNumber() && b.seen.IsNumber() && event == interp.MetaLt:
		r.branch(comparison{x < y, ir.Lt, r.float(a), r.float(b)})
	case a.seen.IsNumber() && b.seen.IsNumber():
		r.branch(comparison{x <= y, ir.Le, r.float(a), r.float(b)})
	case a.seen.IsString() && b.seen.IsString():
		r.branch(r.orderStrings(r.typed(a), r.typed(b), event))
	case r.compareForeign(event, a, b):
	default:
		r.orderObjects(a, b, event)
	}
}

// orderStrings needs no call if the first eight bytes, padded with zeros, differ.
func (r *Recorder) orderStrings(a, b value, event interp.Event) comparison {
	holds := event == interp.MetaLt
	if !holds {
		a, b = b, a
	}
	less := a.seen.Str().View() < b.seen.Str().View()
	c := comparison{holds: less == holds, cond: ir.ULt}
	if *(*uint64)(a.seen.Str().Data.Pointer()) != *(*uint64)(b.seen.Str().Data.Pointer()) && r.failed(ir.GuessValue) < manyShapes {
		start := func(s value) ir.Ref {
			return r.convert(ir.ByteSwap, ir.Word, r.load(r.load(s.ref, stringData), stringStart))
		}
		c.a, c.b = start(a), start(b)
		r.guard(ir.Ne, c.a, c.b)
	} else {
		c.a, c.b = r.Int(0), r.callGo(lessCallee, ir.Int, a.ref, b.ref)
	}
	if !holds {
		c.cond = ir.UGe
	}
	return c
}

// orderObjects fixes every handler that the choice depends on, and lets the interpreter's own rule choose.
func (r *Recorder) orderObjects(a, b value, event interp.Event) {
	handler, swap := r.vm.OrderMetamethod(a.seen, b.seen, event)
	if handler == heap.Nil {
		r.leave()
	}
	r.pinHandlers(a, b, event)
	if swap {
		r.pinHandlers(a, b, interp.MetaLt)
		r.callMetamethod(r.constant(handler), b, a)
	} else {
		r.callMetamethod(r.constant(handler), a, b)
	}
}

func (r *Recorder) pinHandlers(a, b value, event interp.Event) {
	r.pin(r.metamethod(a, event))
	r.pin(r.metamethod(b, event))
}

func (r *Recorder) equality() {
	var b value
	a := r.get(int(r.in.A))
	if r.in.Op <= interp.OpNotEqual {
		b = r.get(int(r.in.C))
	} else {
		b = r.literal(r.in.K)
	}
	switch {
	case r.compareForeign(interp.MetaEq, a, b):
		return
	case isCdata(a.seen) || isCdata(b.seen):
		r.equalCdata(a, b)
		return
	case a.seen.Tag() == b.seen.Tag() && (a.seen.IsTable() || a.seen.IsUserdata()) && r.equalObjects(a, b):
		return
	}
	r.excludeCdata(a)
	r.excludeCdata(b)
	c := r.rawEqual(a, b)
	r.branch(c)
	if c.holds && r.typeOf(c.a) == ir.Value && r.isConstant(b.ref) {
		r.refine(a.ref, b.ref)
	}
}

func isCdata(v heap.Value) bool { return v.Tag() == heap.TagCdata }

// excludeCdata is needed once there are cdata, whose __eq applies to any other operand. Their first metatable
// discards all traces.
func (r *Recorder) excludeCdata(v value) {
	if r.typeOf(v.ref) == ir.Value && r.vm.Metatable(heap.Tagged(heap.TagCdata, 0)) != nil {
		r.guard(ir.Ne, r.tagOf(v.ref), r.Word(uint64(heap.TagCdata)))
	}
}

// equalObjects deals with the __eq of two tables or userdata, and reports whether the test is done with.
func (r *Recorder) equalObjects(a, b value) bool {
	a, b = r.typed(a), r.typed(b)
	switch {
	case r.vm.Metatable(a.seen) == nil:
		r.metatable(a)
		return false
	case a.seen == b.seen:
		r.guard(ir.Eq, a.ref, b.ref)
		return true
	}
	r.branch(comparison{false, ir.Eq, a.ref, b.ref})
	if r.pin(r.metamethod(a, interp.MetaEq)).seen != heap.Nil {
		r.pin(r.metamethod(b, interp.MetaEq))
		if handler := r.vm.EqualityMetamethod(a.seen, b.seen); handler != heap.Nil {
			r.callMetamethod(r.constant(handler), a, b)
		}
	}
	return true
}

func (r *Recorder) equalCdata(a, b value) {
	a, b = r.typed(a), r.typed(b)
	if r.expect(a.seen == b.seen, ir.Eq, r.box(a.ref), r.box(b.ref)); a.seen == b.seen {
		return
	}
	if !isCdata(a.seen) {
		r.callMetamethod(r.metamethod(b, interp.MetaEq), a, b)
	} else {
		r.callMetamethod(r.metamethod(a, interp.MetaEq), a, b)
	}
}

// rawEqual finds one operand of a type whose values are equal only when their bits are. The other then needs no guard.
func (r *Recorder) rawEqual(a, b value) comparison {
	holds := heap.RawEqual(a.seen, b.seen)
	if r.isConstant(b.ref) || !r.isConstant(a.ref) && r.typeOf(a.ref) == ir.Value && r.typeOf(b.ref) != ir.Value {
		a, b = b, a
	}
	switch {
	case a.seen.IsNumber() && b.seen.IsNumber():
		return comparison{holds, ir.Eq, r.float(b), r.float(a)}
	case isLong(a.seen) && isLong(b.seen):
		return comparison{holds, ir.Ne, r.callGo(equalCallee, ir.Int, r.typed(a).ref, r.typed(b).ref), r.Int(0)}
	case a.seen.IsNumber() && isLong(b.seen), b.seen.IsNumber() && isLong(a.seen):
		r.typed(a)
		r.typed(b)
	case a.seen.IsNumber() || isLong(a.seen):
		a, b = b, a
		fallthrough
	default:
		r.expectPlain(a, b)
	}
	return comparison{holds, ir.Eq, r.box(b.ref), r.box(a.ref)}
}

func isLong(v heap.Value) bool { return v.IsString() && v.Str().IsLong() }

// expectPlain guards that a is equal only to its own bits, and that b has no __eq to share with it unless it had.
func (r *Recorder) expectPlain(a, b value) {
	switch {
	case a.seen.IsString():
		r.shortString(a)
	case a.seen.Tag() == heap.TagPrimitive:
		r.guard(ir.UGe, a.ref, r.Value(heap.True))
	default:
		a = r.typed(a)
		if (a.seen.IsTable() || a.seen.IsUserdata()) && a.seen.Tag() != b.seen.Tag() {
			if r.vm.Metatable(a.seen) == nil {
				r.metatable(a)
			} else {
				r.typed(b)
			}
		}
	}
}

// shortString guards that a value is a short string, and so interned.
func (r *Recorder) shortString(v value) value {
	if v = r.typed(v); !r.isConstant(v.ref) {
		r.guard(ir.ULe, r.load(v.ref, stringLength), r.Int(heap.MaxShortString))
	}
	return v
}
