package interp

import (
	"slices"
	"unsafe"

	"moontrace/heap"
)

// MaxNesting bounds the calls from Go into Lua that are under way at once.
const MaxNesting = 7000

// Call calls a value, pushes its results, and returns their number. Top must be current, as it is in a builtin.
func (vm *VM) Call(f heap.Value, args ...heap.Value) int {
	from, n := vm.callFromGo(f, args)
	for i := range n {
		*vm.Top.At(i) = *from.At(i)
	}
	vm.Top = vm.Top.Plus(n)
	return n
}

// Call1 is Call for exactly one result, which it does not push.
func (vm *VM) Call1(f heap.Value, args ...heap.Value) heap.Value {
	from, _ := vm.callFromGo(f, args)
	return *from.At(0)
}

// callFromGo leaves the results a little above Top. If there are none, a nil is in their place.
func (vm *VM) callFromGo(f heap.Value, args []heap.Value) (from heap.Slots, n int) {
	vm.interruptRecording()
	if vm.Nesting >= MaxNesting+uint32(vm.unwind.handlers) {
		vm.runtimeError("stack overflow")
	}
	if room := len(args) + 2*FrameHeader; room > vm.Limit.Minus(vm.Top) {
		args = slices.Clone(args) // They may be on the stack.
		vm.Reserve(room)
	}
	results := vm.Results
	vm.interrupt(vm.Top.Minus(vm.Base), &vm.Fixed.FromGo[0], f, args...)
	vm.Nesting++
	for nesting, returned := vm.Nesting, false; !returned; {
		returned = vm.run(nesting)
	}
	vm.Nesting--

	if from, n = vm.Base, int(vm.Results); n == 0 {
		*from.At(0) = heap.Nil
	}
	vm.Top, vm.Results, vm.Disturbed = vm.resumeInterrupted(), results, true
	return from, n
}

// interrupt starts, at a slot of the running frame, a frame of fixed code that calls f. The stack must have room.
func (vm *VM) interrupt(slot int, code *Instr, f heap.Value, args ...heap.Value) {
	if !f.IsFunction() {
		vm.callHandler(f, noSlot) // Here the error has a frame to name.
	}
	base := vm.Base.Plus(slot + FrameHeader)
	switch to := base.Plus(FrameHeader); len(args) { // A call of copy costs more than a few values do.
	case 0:
	case 1:
		*to.At(0) = args[0]
	case 2:
		*to.At(0), *to.At(1) = args[0], args[1]
	default:
		copy(to.First(len(args)), args)
	}
	*base.At(FunctionSlot), *base.At(LinkSlot), *base.At(0) = Distance(slot+FrameHeader), heap.Value(vm.PC), f
	vm.Base, vm.PC, vm.Results = base, heap.PtrTo(code), int32(len(args))
}

// resumeInterrupted ends the frame that interrupt started, and returns the slot where it was.
func (vm *VM) resumeInterrupted() heap.Slots {
	slot := vm.Base.Plus(FunctionSlot)
	vm.Base, vm.PC = vm.Base-heap.Slots(*slot.At(0)), heap.Ptr[Instr](*slot.At(1))
	return slot
}

// run interprets until the call from Go at some nesting returns, or until an error is to be caught within it.
func (vm *VM) run(nesting uint32) (returned bool) {
	defer func() {
		if returned || vm.unwind.active && !vm.unwind.endsAt(nesting) {
			return
		}
		if recovered := recover(); recovered != nil {
			if vm.intercept(recovered); !vm.unwind.endsAt(nesting) {
				panic(errUnwinding)
			}
		}
	}()
	if vm.unwind.active {
		vm.catch()
	} else if vm.startCompiled() {
		return true
	}
	for !returned {
		if vm.stepping {
			returned = execute[stepwise](vm)
		} else {
			returned = execute[freely](vm)
		}
	}
	return true
}

// startCompiled takes a call from Go straight to the callee's trace, if it has one. It reports whether that
// has returned, as a callback's mostly does.
func (vm *VM) startCompiled() bool {
	f := *vm.Base.At(0)
	if !f.IsFunction() || vm.stepping {
		return false
	}
	header := heap.Ptr[Instr](f.Function().Entry).Get()
	if header.Op != OpFunction || *header.Counter() != 0 {
		return false
	}
	vm.Base, vm.PC = vm.Base.Plus(FrameHeader), heap.PtrTo(header)
	*vm.Base.At(LinkSlot) = LinkTo(&vm.Fixed.FromGo[1])
	vm.slowFunction(header)
	return vm.PC.Get().Op == OpLeave && !vm.stepping
}

// ReturnTo goes on after the call that a link follows. The results are in place of the running frame's function.
func (vm *VM) ReturnTo(link *Instr) {
	for i := int(vm.Results) + 1; i < int(link.previous().B); i++ {
		*vm.Base.At(i + FunctionSlot - 1) = heap.Nil
	}
	vm.Base -= (heap.Slots(link.previous().A) + FrameHeader) * heap.ValueSize
	vm.PC = heap.PtrTo(link)
}

func (in *Instr) previous() *Instr { return (*Instr)(unsafe.Add(unsafe.Pointer(in), -InstrSize)) }

// CallingFunction returns the Lua function that made a plain call of the running builtin, or else nil.
// It is quicker than Level.
func (vm *VM) CallingFunction() *heap.Function {
	call := LinkTarget(*vm.Base.At(LinkSlot)).previous()
	if vm.Fixed.Holds(call) {
		return nil
	}
	return vm.Base.At(2*FunctionSlot - int(call.A)).Function()
}

// callHandler returns the __call metamethod of a value that is not a function, or raises an error.
func (vm *VM) callHandler(v heap.Value, slot int) heap.Value {
	handler := vm.Metamethod(v, MetaCall)
	if !handler.IsFunction() {
		vm.operandError("call", v, slot)
	}
	return handler
}

// callObject runs a call, whose arguments Results counts, of a value that is not a function.
func (vm *VM) callObject(in *Instr) {
	slot, n := int(in.A), int(vm.Results)
	handler := vm.callHandler(*vm.Base.At(slot), slot)
	vm.reach(slot + FrameHeader + n + 1)
	frame := vm.Base.Plus(slot + FrameHeader)
	for i := n; i > 0; i-- {
		*frame.At(i) = *frame.At(i - 1)
	}
	*frame.At(0), *frame.At(FunctionSlot), *frame.At(LinkSlot) = *frame.At(FunctionSlot), handler, LinkTo(in.Plus(1))
	if !in.Op.IsCall() {
		to := vm.Base - heap.Slots(in.B)*heap.Slots(*vm.Base.At(LinkSlot))
		copy(to.First(n+1), frame.First(n+1))
		*to.At(FunctionSlot), frame = handler, to
	}
	vm.Base, vm.PC, vm.Results = frame, heap.Ptr[Instr](handler.Function().Entry), int32(n+1)
}

// enterFunction runs the header of a Lua function.
func (vm *VM) enterFunction(in *Instr) {
	params, args := int(in.Aux), int(vm.Results)
	shift := 0
	if in.Op == OpVarargFunction {
		shift = max(args, params) + FrameHeader
	}
	vm.reach(shift + int(in.A))
	for i := args; i < params; i++ {
		*vm.Base.At(i) = heap.Nil
	}
	if shift != 0 {
		from := vm.Base
		vm.Base = from.Plus(shift)
		*vm.Base.At(FunctionSlot), *vm.Base.At(LinkSlot) = *from.At(FunctionSlot), Distance(shift)
		for i := range params {
			*vm.Base.At(i), *from.At(i) = *from.At(i), heap.Nil
		}
	}
	vm.PC = heap.PtrTo(in.Plus(1))
}

// protectedCall runs the entry of pcall or xpcall, which lays out the call that comes next.
func (vm *VM) protectedCall(in *Instr) {
	vm.Top = vm.Base.Plus(int(vm.Results))
	if vm.Results == 0 || vm.Top >= vm.Limit {
		vm.CheckAny(1)
		vm.Reserve(1)
	}
	fixed := 1
	if in.Op == OpXPCall {
		fixed = 2
		vm.CheckFunction(2)
		*vm.Base.At(0), *vm.Base.At(1) = *vm.Base.At(1), *vm.Base.At(0)
	}
	vm.Results -= int32(fixed)
	for i := int(vm.Results); i > 0; i-- {
		*vm.Base.At(fixed + i) = *vm.Base.At(fixed + i - 1)
	}
	vm.PC = heap.PtrTo(in.Plus(1))
}

// returnTrue ends a pcall or xpcall whose call has returned.
func (vm *VM) returnTrue(in *Instr) {
	link := LinkTarget(*vm.Base.At(LinkSlot))
	*vm.Base.At(FunctionSlot) = heap.True
	for i := range int(vm.Results) {
		*vm.Base.At(LinkSlot + i) = *vm.Base.At(int(in.A) + i)
	}
	vm.Results++
	vm.ReturnTo(link)
}

// returnScratch runs an OpReturnScratch.
func (vm *VM) returnScratch(in *Instr) {
	vm.reach(int(vm.Results))
	link, results := LinkTarget(*vm.Base.At(LinkSlot)), vm.Base.Plus(FunctionSlot).First(int(vm.Results))
	*vm.Base.At(FunctionSlot) = heap.Nil
	if copy(results, vm.Scratch[:]) > 1 && in.A != 0 {
		results[0], results[1] = heap.Int(int(results[0])), heap.Int(int(results[1]))
	}
	vm.ReturnTo(link)
}

// copyVarargs runs an OpVarargs.
func (vm *VM) copyVarargs(in *Instr) {
	wanted := int(in.B) - 1
	if wanted < 0 {
		wanted = len(Varargs(vm.Base, int(in.C)))
		vm.reach(int(in.A) + wanted)
		vm.Results = int32(wanted)
	}
	to, varargs := vm.Base.Plus(int(in.A)), Varargs(vm.Base, int(in.C))
	for i := range wanted {
		if *to.At(i) = heap.Nil; i < len(varargs) {
			*to.At(i) = varargs[i]
		}
	}
	vm.next()
}
