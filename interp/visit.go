package interp

import (
	"sync/atomic"

	"moontrace/heap"
)

// The C API sees every thread as a stack of values, and one with no frames as ready to call the topmost.
// Such a thread is kept folded: laid out as a coroutine that has not started, above its other values.

// NewIdleThread returns a thread with no frames and no values. Lua sees it as dead.
func (vm *VM) NewIdleThread() *heap.Thread {
	t := vm.NewCoroutine(heap.Nil)
	t.Status, t.Base, t.PC = heap.Dead, t.Stack.Plus(FrameHeader), vm.Fixed.Builtin.Address()
	t.Top = t.Base
	return t
}

// IsIdle reports whether a thread has no frames, because it has not started or has returned.
func (vm *VM) IsIdle(t *heap.Thread) bool {
	return t.Status == heap.Dead || t.Status == heap.Suspended && *t.Base.At(LinkSlot) == LinkTo(&vm.Fixed.Start[1])
}

// Visit runs a function with any thread as the running one, so that it can use that stack and call Lua on it.
// Top must be current. The function cannot yield, and its errors go on in the thread that was running.
func (vm *VM) Visit(t *heap.Thread, body func()) {
	host := vm.Thread.Get()
	if t == host {
		body()
		return
	}
	vm.interruptRecording()
	vm.park()
	vm.hosts = append(vm.hosts, host.Value())
	idle, status := vm.IsIdle(t), t.Status
	if idle {
		vm.unfold(t)
	}
	t.Status = heap.Active
	vm.switchTo(t)
	err := vm.Protect(heap.Nil, body)
	vm.park()
	vm.switchTo(host)
	vm.hosts, vm.Disturbed = vm.hosts[:len(vm.hosts)-1], true
	if t.Status = status; idle {
		vm.fold(t)
	}
	if err != nil {
		vm.Throw(err.Value)
	}
}

// unfold makes Base and Top of an idle thread hold its values.
func (vm *VM) unfold(t *heap.Thread) {
	first, bottom := t.Stack.Plus(FrameHeader), t.Base
	if t.Status == heap.Suspended {
		bottom = bottom.Plus(-2 * FrameHeader)
	}
	t.Base, t.Top, t.PC = first, max(bottom.Plus(-FrameHeader), first), vm.Fixed.Builtin.Address()
	if t.Status == heap.Suspended {
		*t.Top.At(0) = *bottom.At(0)
		t.Top = t.Top.Plus(1)
	}
}

func (vm *VM) fold(t *heap.Thread) {
	if t.Top == t.Base {
		t.Status = heap.Dead
		return
	}
	vm.growStack(t, t.Top.Minus(t.Stack)+3*FrameHeader)
	bottom, f := t.Base, *t.Top.At(-1)
	if t.Top != t.Base.Plus(1) {
		bottom = t.Top.Plus(FrameHeader - 1)
	}
	t.Status, t.Base, t.PC = heap.Suspended, bottom.Plus(2*FrameHeader), vm.Fixed.Yield.Address()
	t.Top = t.Base
	for i, v := range [...]heap.Value{heap.Nil, bottomLink, f, heap.Nil, heap.Nil, LinkTo(&vm.Fixed.Start[1])} {
		*bottom.At(FunctionSlot + i) = v
	}
}

// PendingSignal is the bit of Heap.Pending that has the VM call OnSignal at its next safepoint. Unlike Request,
// setting it is safe in a signal handler.
const PendingSignal = 4

// ServeSignal calls OnSignal if that is pending.
func (vm *VM) ServeSignal() {
	if vm.IsPending(PendingSignal) {
		atomic.AndUint32(&vm.Pending, ^uint32(PendingSignal))
		vm.OnSignal()
	}
}
