package trace

import (
	"slices"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

// Calls and returns. An inlined frame is nothing but slots: its function and its link are written like any
// other value, so an exit rebuilds frames without knowing of them.

// spareArguments is how many nils a call of an unknown function passes, for parameters that it may have.
const spareArguments = 2

func (r *Recorder) call() {
	first, n := int(r.in.A), int(r.in.C)
	if r.in.Op.UsesResults() {
		n += r.count()
	}
	if !r.in.Op.IsCall() && r.in.B != 0 {
		r.varargDistance()
	}
	r.callValue(r.get(first), r.gather(first+interp.FrameHeader, n))
}

// callValue pushes the frame of the running call instruction.
func (r *Recorder) callValue(f value, args []ir.Ref) {
	in := r.in
	if !f.seen.IsFunction() {
		args = slices.Insert(args, 0, f.ref)
		if f = r.metamethod(f, interp.MetaCall); !f.seen.IsFunction() {
			r.leave()
		}
		r.reach(int(in.A) + interp.FrameHeader + len(args))
	}
	f, entry := r.identify(f)
	if entry != ir.None {
		args = r.padFor(entry, f, args)
	}
	if in.Op.IsCall() {
		r.prune(int(in.A))
		r.discardFrom(int(in.A))
		r.base += int(in.A) + interp.FrameHeader
		r.set(interp.LinkSlot, r.Value(interp.LinkTo(in.Plus(1))))
	} else {
		if r.proto != nil && f.seen.Function().IsClosure() {
			r.tailCalls++
		}
		if in.B != 0 {
			r.base -= r.varargDistance()
			r.floor = min(r.floor, r.base)
		}
		r.discardFrom(0)
	}
	r.set(interp.FunctionSlot, f.ref)
	r.set(0, args...)
	r.results, r.ceiling = len(args), min(r.ceiling, r.base)
	if entry != ir.None {
		r.flush()
		r.jump(entry, r.address(r.base), Called)
	}
}

// identify guards which code a function has. If the call has seen too many, it returns the header to jump to instead.
func (r *Recorder) identify(f value) (function value, entry ir.Ref) {
	seen := f.seen.Function()
	if r.isConstant(f.ref) {
		return r.pin(f), ir.None
	}
	header := heap.Ptr[interp.Instr](seen.Entry).Get()
	indirect := header.Op == interp.OpFunction && r.failed(ir.GuessCallee) >= manyCallees
	if !indirect && (seen.IsClosure() && seen.Proto.Get().Closures < interp.ManyClosures || !seen.IsClosure() && seen.UpvalueCount == 0) {
		return r.pinAs(ir.GuessCallee, f), ir.None
	}
	f = r.typed(f)
	if entry = r.load(f.ref, functionEntry); indirect && !r.isConstant(entry) {
		return f, entry
	}
	r.guess(ir.GuessCallee, ir.Eq, entry, r.Word(uint64(seen.Entry)))
	return f, ir.None
}

// padFor does for an unknown function what its header would do.
func (r *Recorder) padFor(entry ir.Ref, f value, args []ir.Ref) []ir.Ref {
	n := max(len(args), int(f.seen.Function().Proto.Get().Params)) + spareArguments
	r.reach(int(r.in.A) + interp.FrameHeader + n)
	r.guard(ir.Eq, r.load(entry, instrOp), r.Int(int32(interp.OpFunction)))
	r.guard(ir.Le, r.load(entry, instrAux), r.Int(int32(n)))
	for len(args) < n {
		args = append(args, r.Value(heap.Nil))
	}
	return args
}

func (r *Recorder) enterFunction() {
	in, params, args := r.in, int(r.in.Aux), r.count()
	if r.proto.NoJIT {
		r.leave()
	}
	loops := in == r.root && r.base == 0 && in.Op == interp.OpFunction && r.steps > 0
	inline := !loops && r.mayInline()
	if inline {
		r.poll()
	}
	switch shift := max(args, params) + interp.FrameHeader; {
	case in.Op == interp.OpVarargFunction:
		r.reach(shift + int(in.A))
		r.fillNil(args, params)
		fixed, function := r.gather(0, min(params, maxValues)), r.get(interp.FunctionSlot)
		for i := len(fixed); i < params; i++ {
			fixed = append(fixed, r.get(i).ref)
		}
		r.fillNil(0, params)
		r.base += shift
		r.set(interp.FunctionSlot, function.ref, r.Value(interp.Distance(shift)))
		r.set(0, fixed...)
	case inline:
		r.reach(int(in.A))
		r.fillNil(args, params)
	default:
		r.reach(params)
		r.fillNil(args, params)
	}
	r.discardFrom(params)
	r.results = params
	if loops {
		r.closeLoop()
	} else if !inline {
		r.link(in)
	}
}

// function returns the running function.
func (r *Recorder) function() value {
	if object := r.proto.Object; object.Closures < interp.ManyClosures && !r.isConstant(r.slots[r.base+interp.FunctionSlot+slotBias].ref) {
		r.Watches.assume(r.lease, &object.Header, onlyClosure)
		return r.constant(r.vm.Callee().Value())
	}
	f := r.get(interp.FunctionSlot)
	if r.typeOf(f.ref) == ir.Value {
		f.ref = r.convert(ir.Cast, ir.Function, f.ref)
	}
	return f
}

// pinLink makes a constant of a link or a distance in the running frame.
func (r *Recorder) pinLink(i int) heap.Value {
	link := r.get(i)
	r.guess(ir.GuessCount, ir.Eq, link.ref, r.Value(link.seen))
	r.slots[r.base+i+slotBias].ref = r.Value(link.seen)
	return link.seen
}

// varargDistance returns how far the running vararg function has moved its frame.
func (r *Recorder) varargDistance() int {
	distance := interp.DistanceSlots(*r.vm.Base.At(interp.LinkSlot))
	if _, ok := r.knownLink(); !ok {
		if distance > int(r.proto.Params)+maxValues || r.base-distance < interp.FrameHeader-slotBias || r.failed(ir.GuessCount) >= manyCounts {
			r.leave()
		}
		r.pinLink(interp.LinkSlot)
	}
	return distance
}

func (r *Recorder) varargs() {
	available := r.varargDistance() - interp.FrameHeader - int(r.in.C)
	first, wanted := int(r.in.A), int(r.in.B)-1
	if wanted < 0 {
		wanted = available
		r.reach(first + wanted)
		r.discardFrom(first)
		r.results = wanted
	}
	values := r.gather(interp.FunctionSlot-available, min(available, wanted))
	r.set(first, values...)
	r.fillNil(first+len(values), first+wanted)
}

func (r *Recorder) returnSlots() {
	n := int(r.in.C)
	if r.in.Op.UsesResults() {
		n += r.count()
	}
	values := r.gather(int(r.in.A), n)
	_, linked := r.knownLink()
	if r.proto.IsVararg() && !linked {
		distance := r.load(r.Base(), linkAt(r.base))
		r.discardFrom(interp.FunctionSlot)
		r.returnFrom(r.op(ir.Sub, ir.Word, r.address(r.base), distance), values)
		return
	}
	stays := linked && r.mayCopy()
	if r.proto.IsVararg() {
		r.base -= r.varargDistance()
	}
	r.returnValues(stays, values...)
}

func linkAt(base int) field {
	f := stackSlot(base + interp.LinkSlot)
	f.content = ir.Word
	return f
}

// returnValues returns from the frame at r.base. The trace goes on in the caller if it may and that is known.
func (r *Recorder) returnValues(stays bool, values ...ir.Ref) {
	link, linked := r.knownLink()
	if !linked {
		r.discardFrom(interp.FunctionSlot)
		r.returnFrom(r.address(r.base), values)
		return
	}
	call := interp.LinkTarget(link).Plus(-1)
	r.discardFrom(interp.FunctionSlot)
	if !stays {
		r.deliver(r.address(r.base), values)
		r.jump(r.Word(uint64(call.Address())), r.address(r.base), Linked)
		r.Link = call
		return
	}
	r.base -= interp.FrameHeader + int(call.A)
	if wanted := int(call.B) - 1; wanted >= 0 {
		values = values[:min(len(values), wanted)]
		r.fillNil(int(call.A)+len(values), int(call.A)+wanted)
	}
	r.set(int(call.A), values...)
	r.results = len(values)
}

// returnFrom ends the recording with a return from a frame whose link is in memory.
func (r *Recorder) returnFrom(base ir.Ref, values []ir.Ref) {
	link := r.load(base, linkAt(0))
	r.deliver(base, values)
	r.jump(r.offset(link, -int64(interp.InstrSize)), base, Returned)
}

// deliver leaves the state that the cell of a call stands for.
func (r *Recorder) deliver(base ir.Ref, values []ir.Ref) {
	r.flush()
	r.store(r.State(), vmResults, r.Int(int32(len(values))))
	if len(values) == 0 {
		values = []ir.Ref{r.Value(heap.Nil)}
	}
	for i, v := range values {
		r.store(base, stackSlot(interp.FunctionSlot+i), r.box(v))
	}
}

// beginReturned starts the trace of a call's cell, whose Base is still that of the frame that has returned.
func (r *Recorder) beginReturned(call *interp.Instr) {
	r.base = interp.FunctionSlot - int(call.A)
	r.floor = r.base
	for i := 1; i < int(call.B)-1; i++ {
		returned := r.test(ir.Gt, r.load(r.State(), vmResults), r.Int(int32(i)))
		r.set(int(call.A)+i, r.choose(returned, r.get(int(call.A)+i).ref, r.Value(heap.Nil)))
	}
}

func (r *Recorder) protectedCall() {
	args, fixed := r.gather(0, r.count()), 1
	if r.in.Op == interp.OpXPCall {
		if fixed = 2; len(args) < fixed || !r.get(1).seen.IsFunction() {
			r.leave()
		}
		args[0], args[1] = r.typed(r.get(1)).ref, args[0]
	}
	if len(args) == 0 {
		r.leave()
	}
	r.reach(len(args) + 1)
	r.set(0, args[:fixed]...)
	r.set(fixed+1, args[fixed:]...)
	r.results = len(args) - fixed
}

func (r *Recorder) returnTrue() {
	r.returnValues(true, slices.Insert(r.gather(int(r.in.A), r.count()), 0, r.Value(heap.True))...)
}
