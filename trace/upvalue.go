package trace

import (
	"slices"

	"moontrace/bytecode"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

// Closures and upvalues. An open upvalue is a stack slot, which the trace may hold in a register. So an access
// either proves which slot it means, or guards that it means none of the trace's frames.
//
// An upvalue that the trace makes is pending: it looks closed and is on no list, until the trace closes it
// or hands the stack to other code. So a closure that does not escape costs nothing.

// capture is a pending upvalue.
type capture struct {
	slot    int
	upvalue ir.Ref
}

// variable is an upvalue of the running function.
type variable struct {
	ref       ir.Ref
	seen      *heap.Upvalue
	content   field // From its Place.
	immutable bool
}

func contentOf(owner *interp.Proto, captured bytecode.Upvalue) field {
	f := field{content: ir.Value, access: ir.Access{Class: ir.ClassUpvalue}}
	if owner != nil {
		f.access.Key = accessKey(uint64(owner.Object.Address())<<8 | uint64(captured.Index))
	}
	return f
}

func (r *Recorder) variable(i int) variable {
	owner, captured := r.proto.Variable(i)
	f := r.function()
	v := variable{seen: f.seen.Function().Upvalue(i).Get(), content: contentOf(owner, captured), immutable: captured.Immutable}
	v.ref = r.upvalueOf(f, i)
	return v
}

func (r *Recorder) upvalueOf(f value, i int) ir.Ref {
	if r.isConstant(f.ref) {
		return r.Word(uint64(*f.seen.Function().Upvalue(i)))
	}
	return r.load(f.ref, functionUpvalue(i))
}

func (r *Recorder) pendingAt(slot int) ir.Ref {
	for _, c := range r.pending {
		if c.slot == slot {
			return c.upvalue
		}
	}
	return ir.None
}

// locate returns the address of a variable, or else None and its slot, counted from the running frame.
func (r *Recorder) locate(v variable) (address ir.Ref, slot int) {
	if r.isConstant(v.ref) && !v.seen.IsOpen() {
		return r.Word(uint64(v.seen.Place)), 0
	}
	if v.seen.Place >= r.realAddress(r.floor) && v.seen.Place < r.vm.Base {
		slot = v.seen.Place.Minus(r.vm.Base)
		if pending := r.pendingAt(r.base + slot); pending != ir.None {
			r.guard(ir.Eq, v.ref, pending)
		} else {
			r.guard(ir.Eq, r.load(v.ref, upvaluePlace), r.address(r.base+slot))
		}
		return ir.None, slot
	}
	address = r.load(v.ref, upvaluePlace)
	if r.At(v.ref).Op == ir.Alloc {
		return address, 0
	}
	for _, c := range r.pending {
		r.guard(ir.Ne, v.ref, c.upvalue)
	}
	// An immutable variable's slot is stored when its upvalue opens, and never changes.
	if !v.immutable && r.mayHaveOpenUpvalues() {
		r.guard(ir.UGe, r.op(ir.Sub, ir.Word, address, r.address(r.floor)), r.Word(uint64(r.base-r.floor)*heap.ValueSize))
	}
	return address, 0
}

func (r *Recorder) mayHaveOpenUpvalues() bool {
	for f := range r.window {
		if p := f.Proto(); p != nil && f.Base != r.vm.Base && p.Flags&bytecode.FlagChildren != 0 {
			return r.ceiling > r.floor
		}
	}
	return false
}

func (r *Recorder) getUpvalue() {
	v := r.variable(int(r.in.C))
	if u := v.seen; r.isConstant(v.ref) && u.Watch != heap.Volatile && (v.immutable || !u.IsOpen()) {
		u.Watch = heap.Watched
		r.Watches.assume(r.lease, &u.Header, wholeObject)
		r.set(int(r.in.A), r.constant(*u.Place.At(0)).ref)
	} else if address, slot := r.locate(v); address != ir.None {
		r.set(int(r.in.A), r.load(address, v.content))
	} else {
		r.set(int(r.in.A), r.get(slot).ref)
	}
}

func (r *Recorder) setUpvalue() {
	var stored value
	v := r.variable(int(r.in.A))
	if r.in.Op == interp.OpSetUpvalue {
		stored = r.get(int(r.in.C))
	} else {
		stored = r.literal(r.in.K)
	}
	address, slot := r.locate(v)
	if address == ir.None {
		r.set(slot, stored.ref)
		return
	}
	if !r.isConstant(v.ref) { // The interpreter is about to make this one volatile for good.
		r.guardTo(r.in, ir.Safepoint, ir.Ne, r.load(v.ref, upvalueWatch), r.Int(int32(heap.Watched)))
	}
	r.store(address, v.content, r.box(stored.ref))
	r.barrier(v.ref, ir.None, stored.ref)
}

func (r *Recorder) closure() {
	child := r.vm.ChildOf(r.in)
	size := heap.FunctionSize(len(child.Upvalues))
	if size > heap.MaxInlineCell {
		r.leave()
	}
	r.allocates()
	for range interp.ManyClosures {
		r.vm.CountClosure(child)
	}
	parent, env := r.function(), r.environment()
	for _, u := range child.Upvalues {
		if u.Local && r.pendingAt(r.base+int(u.Index)) == ir.None {
			r.guardNoneOpen(r.base + int(u.Index))
		}
	}
	upvalues := make([]ir.Ref, len(child.Upvalues))
	for i, u := range child.Upvalues {
		if u.Local {
			upvalues[i] = r.capture(u)
		} else {
			upvalues[i] = r.upvalueOf(parent, int(u.Index))
		}
	}
	header := heap.Function{Kind: heap.KindFunction, UpvalueCount: uint8(len(upvalues))}
	f := r.allocate(ir.Function, size, firstWord(ir.ClassFixed), wordOf(&header))
	r.store(f, functionEntry, r.Word(uint64(child.Object.Code)))
	r.store(f, functionProto, r.Word(uint64(child.Object.Address())))
	r.store(f, functionEnv, env.ref)
	for i, upvalue := range upvalues {
		r.store(f, functionUpvalue(i), upvalue)
	}
	r.set(int(r.in.A), f)
	for _, u := range child.Upvalues {
		if at := r.base + int(u.Index); u.Local && u.Immutable && r.pendingAt(at) == ir.None {
			r.clean(at)
		}
	}
}

// guardNoneOpen lowers the ceiling to a slot, if no upvalue from there on is open but for the pending ones.
func (r *Recorder) guardNoneOpen(slot int) {
	if slot >= r.ceiling {
		return
	}
	u := r.vm.Thread.Get().Open.Get()
	for u != nil && u.Place >= r.realAddress(r.floor) && r.pendingAt(r.base+u.Place.Minus(r.vm.Base)) != ir.None {
		u = u.Next.Get()
	}
	if u != nil && u.Place >= r.realAddress(slot) {
		return
	}
	highest := r.load(r.load(r.State(), vmThread), threadOpen)
	if r.expect(u == nil, ir.Eq, highest, r.Word(0)); u != nil {
		r.guard(ir.ULt, r.load(highest, upvaluePlace), r.address(slot))
	}
	r.ceiling = slot
}

func (r *Recorder) capture(u bytecode.Upvalue) ir.Ref {
	slot := r.base + int(u.Index)
	if pending := r.pendingAt(slot); pending != ir.None {
		return pending
	}
	if slot < r.ceiling {
		return r.callGo(openCallee, ir.Word, r.address(slot))
	}
	upvalue := r.allocate(ir.Word, upvalueSize, firstWord(ir.ClassFixed), wordOf(&heap.Upvalue{Kind: heap.KindUpvalue}))
	closed := r.offset(upvalue, upvalueClosed)
	r.store(upvalue, upvaluePlace, closed)
	r.store(closed, contentOf(r.proto, u), r.Value(heap.Nil))
	r.store(upvalue, upvalueNext, r.Word(0))
	r.pending = append(r.pending, capture{slot, upvalue})
	return upvalue
}

// adoptPending opens the pending upvalues for real.
func (r *Recorder) adoptPending() {
	for _, c := range r.pending {
		r.clean(c.slot)
		r.callGo(adoptCallee, ir.Void, c.upvalue, r.address(c.slot))
		r.ceiling = max(r.ceiling, c.slot+1)
	}
	r.pending = r.pending[:0]
}

func (r *Recorder) closeUpvalues() {
	from := r.base + int(r.in.A)
	if target := r.in.Target(); target.Address() <= r.in.Address() { // A goto may loop without a header.
		r.poll()
	}
	if r.guardNoneOpen(from); from < r.ceiling {
		live, _ := r.liveAt(r.in, false)
		for at := from; at < min(r.high, r.ceiling); at++ {
			if live.Has(at - r.base) {
				r.clean(at)
			}
		}
		r.callGo(closeCallee, ir.Void, r.address(from))
		r.ceiling = from
	}
	r.pending = slices.DeleteFunc(r.pending, func(c capture) bool {
		if c.slot >= from {
			i := c.slot - r.base
			r.store(r.offset(c.upvalue, upvalueClosed), contentOf(r.proto, bytecode.Upvalue{Index: uint8(i)}), r.box(r.get(i).ref))
		}
		return c.slot >= from
	})
}
