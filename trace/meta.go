package trace

import (
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

// maxChain bounds the tables that one access follows in a trace.
const maxChain = 24

// metatable returns a value's metatable, or nil. It is a constant unless the site has seen too many.
func (r *Recorder) metatable(object value) value {
	object = r.typed(object)
	meta, place := r.vm.Metatable(object.seen), tableMeta
	seen := heap.Nil
	if meta != nil {
		seen = meta.Value()
	}
	switch {
	case object.seen.IsUserdata():
		place = userdataMeta
	case !object.seen.IsTable(): // Changing it discards all traces.
		return r.constant(seen)
	case r.isConstant(object.ref) && object.seen.Table().IsWatched() && r.assumeWhole(object.seen.Header()):
		return r.constant(seen)
	}
	ref := r.load(object.ref, place)
	if meta != nil && !r.isConstant(ref) && (r.At(ref).Op == ir.Alloc || r.failed(ir.GuessClass) >= manyClasses || r.isOneOfMany(meta)) {
		r.guard(ir.Ne, ref, r.Object(ir.Table, 0))
		return value{ref, seen}
	}
	r.guess(ir.GuessClass, ir.Eq, ref, r.Object(ir.Table, heap.Address(heap.PtrTo(meta))))
	return r.constant(seen)
}

// metamethod returns a value's handler for an event. If there was none, that is guarded.
func (r *Recorder) metamethod(object value, event interp.Event) value {
	meta := r.metatable(object)
	if meta.seen == heap.Nil {
		return meta
	}
	handler := r.getField(meta, r.literal(r.vm.Names[event]), true)
	if event == interp.MetaIndex && handler.seen.IsTable() {
		return handler // Whoever follows it guards more.
	}
	if r.expectNil(handler); handler.seen == heap.Nil {
		return r.literal(heap.Nil)
	}
	return handler
}

func (r *Recorder) eitherMetamethod(a, b value, event interp.Event) value {
	if handler := r.metamethod(a, event); handler.seen != heap.Nil {
		return handler
	}
	return r.metamethod(b, event)
}

// callMetamethod starts a handler above the running frame.
func (r *Recorder) callMetamethod(handler value, args ...value) {
	r.prepareInterrupt(int(r.proto.FrameSize), handler, len(args))
	r.prune(int(r.proto.FrameSize))
	r.interrupt(int(r.proto.FrameSize), r.in, handler, args...)
}

// prepareInterrupt has the guards of interrupt.
func (r *Recorder) prepareInterrupt(slot int, handler value, args int) {
	if !handler.seen.IsFunction() {
		r.leave()
	}
	r.typed(handler)
	r.reach(slot + 2*interp.FrameHeader + args)
}

// interrupt pushes, at a slot of the running frame, the frame of fixed code that calls a handler.
func (r *Recorder) interrupt(slot int, pc *interp.Instr, handler value, args ...value) {
	r.discardFrom(slot)
	r.base += slot + interp.FrameHeader
	r.set(interp.FunctionSlot, r.Value(interp.Distance(slot+interp.FrameHeader)), r.Value(interp.LinkTo(pc)), handler.ref)
	for i, arg := range args {
		r.set(interp.FrameHeader+i, arg.ref)
	}
	r.results = len(args)
}

func (r *Recorder) continueAfterMetamethod() {
	distance := interp.DistanceSlots(*r.vm.Base.At(interp.FunctionSlot))
	if r.base-distance < interp.FrameHeader-slotBias {
		r.leave()
	}
	in, result := interp.LinkTarget(r.pinLink(interp.LinkSlot)), r.get(0)
	r.pinLink(interp.FunctionSlot)
	if p, _ := r.luaFrame(); p != nil {
		r.Watches.Depend(r.lease, p)
	}
	r.floor = min(r.floor, r.base-distance)
	switch {
	case in.Op == interp.OpConcat:
		r.concatFrom(in, -distance, distance-interp.FrameHeader, result)
		return
	case in.Op.IsTest():
		r.expectTruth(result)
	}
	r.discardFrom(interp.FunctionSlot)
	if r.base -= distance; !in.Op.IsTest() && !in.Op.IsStore() {
		r.set(int(in.A), result.ref)
	}
}

func (r *Recorder) environment() value {
	f := r.function()
	env := f.seen.Function().Env.Get().Value()
	if r.isConstant(f.ref) && r.assumeWhole(f.seen.Header()) {
		return r.constant(env)
	}
	return value{r.load(f.ref, functionEnv), env}
}

// index records the ops that read or write one key.
func (r *Recorder) index() {
	var object, key value
	origin := heap.Computed
	switch in := r.in; in.Op {
	case interp.OpGetGlobal, interp.OpSetGlobal:
		object, key, origin = r.environment(), r.literal(in.K), heap.Literal
		if r.failed(ir.GuessClass) < manyClasses {
			object = r.pinAs(ir.GuessClass, object)
		}
	case interp.OpGetField, interp.OpSetField:
		object, key, origin = r.get(int(in.B)), r.literal(in.K), heap.Literal
	case interp.OpGetIndex, interp.OpSetIndex:
		object, key = r.get(int(in.B)), r.get(int(in.C))
	default:
		object, key = r.get(int(in.B)), r.literal(heap.Int(int(in.C)))
	}
	if r.indexForeign(object, key) {
		return
	}
	if r.in.Op.IsStore() {
		r.assign(object, key, r.get(int(r.in.A)), origin)
	} else {
		r.lookup(object, key)
	}
}

// lookup follows __index.
func (r *Recorder) lookup(object, key value) {
	for hops := range maxChain {
		if object = r.typed(object); object.seen.IsTable() {
			v := r.rawGet(object, key, hops > 0)
			switch {
			case v.seen != heap.Nil && (r.isConstant(v.ref) || r.typeOf(v.ref) != ir.Value):
			case v.seen != heap.Nil && r.guessesType(v):
				v = r.typed(v) // Most users would guard that anyway, and it shows that the key is there.
			case object.seen.Table().Meta == 0 && (v.seen == heap.Nil || r.failed(ir.GuessValue) == 0):
				r.metatable(object) // One guard serves all the keys of this table.
			default:
				r.expectNil(v)
			}
			if v.seen != heap.Nil || object.seen.Table().Meta == 0 {
				r.set(int(r.in.A), v.ref)
				return
			}
		}
		switch handler := r.metamethod(object, interp.MetaIndex); {
		case handler.seen.IsFunction():
			r.callMetamethod(handler, object, key)
			return
		case handler.seen.IsTable() && r.failed(ir.GuessClass) < manyClasses && r.At(handler.ref).Op == ir.Load:
			object = r.pinAs(ir.GuessClass, handler)
		case handler.seen != heap.Nil:
			object = handler
		case object.seen.IsTable():
			r.set(int(r.in.A), handler.ref)
			return
		default:
			r.leave()
		}
	}
	r.leave()
}

// guessesType reports whether a value that is being read from a table probably always has this type.
func (r *Recorder) guessesType(v value) bool {
	computed := r.in.Op == interp.OpGetIndex || r.in.Op == interp.OpGetItem
	return (v.seen.IsNumber() || v.seen.IsTable() || v.seen.IsString() && !computed) && r.failed(ir.GuessValue) == 0
}

// assign follows __newindex.
func (r *Recorder) assign(object, key, v value, origin heap.KeyOrigin) {
	for range maxChain {
		object = r.typed(object)
		if object.seen.IsTable() && r.isName(key) {
			object = r.willStore(object, key.seen)
		}
		if object.seen.IsTable() && r.takesStore(object, key) {
			r.rawSet(object, key, v, origin)
			return
		}
		switch handler := r.metamethod(object, interp.MetaNewIndex); {
		case handler.seen.IsFunction():
			r.callMetamethod(handler, object, key, v)
			return
		case handler.seen == heap.Nil:
			r.leave()
		default:
			object = handler
		}
	}
	r.leave()
}

// takesStore guards whether a table stores a key itself: because it has that key, or no __newindex.
func (r *Recorder) takesStore(t, key value) bool {
	table := t.seen.Table()
	present := r.vm.Get(table, key.seen) != heap.Nil
	if r.vm.Metamethod(t.seen, interp.MetaNewIndex) == heap.Nil &&
		(!present || table.Meta == 0 || r.isConstant(t.ref) || r.isConstant(r.load(t.ref, tableMeta))) {
		r.metamethod(t, interp.MetaNewIndex)
		return true
	}
	r.expectNil(r.rawGet(t, key, false))
	return present
}
