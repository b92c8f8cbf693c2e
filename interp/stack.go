package interp

import "moontrace/heap"

// Stack sizes, in slots.
const (
	mainStack      = 128
	coroutineStack = 40
	// maxFirstStack bounds the size that new coroutines start with after others have grown.
	maxFirstStack = 80
	// MaxStack is how far a thread's frames may reach.
	MaxStack = 65500
	// handlerStack is how much further an error handler may go.
	handlerStack = 2000
	// stackMargin is the room past VM.Limit, for a result or a frame header that is written unchecked.
	stackMargin = 8
)

// StackMargin is stackMargin, for compiled code that switches threads.
const StackMargin = stackMargin

func (vm *VM) allowedStack() int {
	if vm.unwind.handlers > 0 {
		return MaxStack + handlerStack
	}
	return MaxStack
}

// setLimit must follow a change of the running thread, its stack, or the allowance.
func (vm *VM) setLimit() {
	t := vm.Thread.Get()
	vm.Limit = t.Stack.Plus(min(t.Size()-stackMargin, vm.allowedStack()))
}

// CanReserve reports whether Reserve would succeed.
func (vm *VM) CanReserve(n int) bool {
	return n <= vm.allowedStack()-vm.Top.Minus(vm.Thread.Get().Stack)
}

// Reserve makes room to push n values, or raises an error. The stack may move.
func (vm *VM) Reserve(n int) {
	if vm.Limit.Minus(vm.Top) < n {
		vm.growToReserve(n)
	}
}

func (vm *VM) growToReserve(n int) {
	if !vm.CanReserve(n) {
		if vm.PC.Get().Op.IsFunction() { // It is the call that fails.
			vm.Throw(vm.Str(vm.Where(1) + "stack overflow"))
		}
		vm.runtimeError("stack overflow")
	}
	vm.park()
	t := vm.Thread.Get()
	vm.growStack(t, t.Top.Minus(t.Stack)+n)
	vm.Base, vm.Top, vm.Disturbed = t.Base, t.Top, true
	vm.setLimit()
}

func (vm *VM) growStack(t *heap.Thread, slots int) {
	if slots += stackMargin; slots > t.Size() {
		vm.ResizeStack(t, max(slots, min(2*t.Size(), MaxStack+stackMargin)))
		if t != vm.Main {
			vm.firstStack = min(t.Size(), maxFirstStack)
		}
	}
}

// reach makes the running frame able to use some slots, whether or not it is a builtin's.
func (vm *VM) reach(slots int) {
	if vm.Base.Plus(slots) > vm.Limit {
		vm.growToReach(slots)
	}
}

func (vm *VM) growToReach(slots int) {
	vm.setTop()
	vm.Reserve(slots - vm.Top.Minus(vm.Base))
}

// Offer makes the running frame able to use some slots, if the stack may grow so far.
func (vm *VM) Offer(slots int) {
	if vm.Base.Minus(vm.Thread.Get().Stack)+slots <= MaxStack {
		vm.reach(slots)
	}
}

// setTop makes Top lie above all that the running frame holds.
func (vm *VM) setTop() {
	var slots int
	in := vm.PC.Get()
	switch {
	case in.Op == OpBuiltin:
		return
	case in.Op.IsFunction():
		slots = int(vm.Results)
	case vm.Fixed.Holds(in):
		slots = int(in.A) + FrameHeader + int(vm.Results)
	case in.Op.UsesResults():
		slots = vm.frameSize() + int(vm.Results)
	default:
		slots = vm.frameSize()
	}
	vm.Top = min(vm.Base.Plus(slots), vm.Thread.Get().End)
}

// ClearAboveTop wipes what dead frames have left, which the unused slots of a later frame would keep alive.
func (vm *VM) ClearAboveTop() { vm.clearFrom(vm.Top) }

func (vm *VM) clearFrom(slot heap.Slots) {
	for ; slot < vm.Thread.Get().End; slot = slot.Plus(1) {
		*slot.At(0) = heap.Nil
	}
}

func (vm *VM) frameSize() int { return int(vm.Callee().Proto.Get().FrameSize) }

// park writes the running thread's state into its object. Top must be current.
func (vm *VM) park() {
	t := vm.Thread.Get()
	t.Base, t.Top, t.PC = vm.Base, vm.Top, heap.Address(vm.PC)
	vm.Barrier(&t.Header)
}

// switchTo makes a thread the running one.
func (vm *VM) switchTo(t *heap.Thread) {
	vm.Thread, vm.Base, vm.Top, vm.PC = heap.PtrTo(t), t.Base, t.Top, heap.Ptr[Instr](t.PC)
	vm.setLimit()
}
