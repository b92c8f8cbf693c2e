package interp

import (
	"strings"

	"moontrace/heap"
)

// A thread that is not running sits in the frame of a builtin, resume or yield. Switching to it is
// a return from that frame, with values from the thread that stops.

// Coroutines may resume one another to a depth of about MaxResumeDepth. Measuring the depth takes
// a walk, and a deep chain needs new coroutines, so only some of those take it.
const (
	MaxResumeDepth    = 200_000
	createdPerDescent = 4096
)

// NewCoroutine returns a suspended coroutine that will call a function.
func (vm *VM) NewCoroutine(f heap.Value) *heap.Thread {
	if vm.created++; vm.created%createdPerDescent == 0 {
		depth := 0
		for t := vm.Thread; t != 0; t = t.Get().Parent {
			depth++
		}
		if depth > MaxResumeDepth {
			vm.Errorf("stack overflow")
		}
	}
	t := vm.NewThread(max(coroutineStack, vm.firstStack), vm.Thread.Get().Env)
	bottom := t.Stack.Plus(FrameHeader)
	t.Base = bottom.Plus(2 * FrameHeader)
	t.Top, t.PC = t.Base, vm.Fixed.Yield.Address()
	*bottom.At(LinkSlot), *bottom.At(0), *t.Base.At(LinkSlot) = bottomLink, f, LinkTo(&vm.Fixed.Start[1])
	return t
}

// CanYield reports whether the running code is in a coroutine, with no call from Go in between.
func (vm *VM) CanYield() bool {
	t := vm.Thread.Get()
	return t.Parent != 0 && t.Nesting == vm.Nesting
}

// SwitchCoroutine runs an OpResume, OpYield or OpFinish, up to the return from the frame that it leads
// to. Like RunBuiltin, it returns that frame's link.
func (vm *VM) SwitchCoroutine() *Instr {
	from, in, args, n := vm.Thread.Get(), vm.PC.Get(), vm.Base, int(vm.Results)
	var to *heap.Thread
	var reports bool // The values go after a true.
	switch {
	case in.Op == OpYield && vm.CanYield():
		to = from.Parent.Get()
		reports = heap.Ptr[Instr](to.PC).Get().A != 0
	case in.Op != OpResume:
	case in.A == 0:
		to = vm.Callee().Captured()[0].Thread()
	case n > 0 && args.At(0).IsThread():
		to, args, n = args.At(0).Thread(), args.Plus(1), n-1
	}
	switch {
	case to == nil || from.Flags&heap.FlagBarrier != 0 || to.Base.Plus(n+stackMargin) > to.End:
		return vm.switchCarefully()
	case in.Op == OpYield:
		from.Status, from.Parent = heap.Suspended, 0
	case to.Status != heap.Suspended:
		return vm.switchCarefully()
	default:
		to.Status, to.Parent, to.Nesting = heap.Active, vm.Thread, vm.Nesting
	}
	from.Base, from.Top, from.PC = vm.Base, vm.Base, in.Address()
	vm.Thread, vm.Base, vm.Top, vm.PC = heap.PtrTo(to), to.Base, to.Top, heap.Ptr[Instr](to.PC)
	vm.setLimit()
	link, results := LinkTarget(*to.Base.At(LinkSlot)), to.Base.Plus(FunctionSlot)
	if *results.At(0), vm.Results = heap.Nil, int32(n); reports {
		*results.At(0), results, vm.Results = heap.True, results.Plus(1), int32(n+1)
	}
	for i := range n {
		*results.At(i) = *args.At(i)
	}
	return link
}

// switchCarefully is SwitchCoroutine for all that needs a call: an end, an error, a barrier or a larger stack.
func (vm *VM) switchCarefully() *Instr {
	vm.Top = vm.Base.Plus(int(vm.Results))
	switch in := vm.PC.Get(); {
	case in.Op == OpResume:
		return vm.resume(in.A != 0)
	case in.Op == OpFinish:
		return vm.leaveCoroutine(heap.Dead, heap.True, vm.Args())
	case !vm.CanYield():
		vm.Errorf("attempt to yield across C-call boundary")
	}
	return vm.leaveCoroutine(heap.Suspended, heap.True, vm.Args())
}

func (vm *VM) resume(reports bool) *Instr {
	var t *heap.Thread
	args := vm.Args()
	switch {
	case !reports:
		t = vm.Callee().Captured()[0].Thread()
	case vm.Arg(1).IsThread():
		t, args = args[0].Thread(), args[1:]
	default:
		vm.ArgError(1, "coroutine expected")
	}
	if t.Status != heap.Suspended {
		return vm.refuseResume(t, reports)
	}
	if t.Base.Plus(len(args)+stackMargin) > t.End {
		if t.Base.Minus(t.Stack)+len(args) > MaxStack {
			vm.Errorf("too many arguments to resume")
		}
		vm.growStack(t, t.Base.Minus(t.Stack)+len(args))
	}
	vm.Top = vm.Base
	vm.park()
	t.Status, t.Parent, t.Nesting = heap.Active, vm.Thread, vm.Nesting
	vm.switchTo(t)
	return vm.deliver(heap.Nil, args)
}

func (vm *VM) refuseResume(t *heap.Thread, reports bool) *Instr {
	message := "cannot resume dead coroutine"
	if t.Status == heap.Active {
		message = "cannot resume running coroutine"
	}
	if !reports {
		vm.Errorf("%s", message)
	}
	return vm.deliver(heap.False, []heap.Value{vm.Str(message)})
}

// deliver makes some values, after a status unless that is nil, the results of the running frame.
func (vm *VM) deliver(status heap.Value, values []heap.Value) *Instr {
	link, to := LinkTarget(*vm.Base.At(LinkSlot)), vm.Base.Plus(FunctionSlot)
	*to.At(0), vm.Results = status, int32(len(values))
	if status != heap.Nil {
		to = to.Plus(1)
		vm.Results++
	}
	for i, v := range values {
		*to.At(i) = v
	}
	return link
}

// leaveCoroutine goes back to the thread that resumed the running one.
func (vm *VM) leaveCoroutine(state heap.Status, status heap.Value, values []heap.Value) *Instr {
	t := vm.Thread.Get()
	if state != heap.Failed {
		vm.Top = vm.Base
	}
	vm.park()
	vm.switchTo(t.Parent.Get())
	t.Status, t.Parent = state, 0
	vm.Reserve(len(values))
	if vm.PC.Get().A != 0 {
		return vm.deliver(status, values)
	}
	if state == heap.Failed {
		vm.rethrow(values[0])
	}
	return vm.deliver(heap.Nil, values)
}

// failCoroutine ends the running coroutine with an error. Its frames stay as they were.
func (vm *VM) failCoroutine(v heap.Value) {
	vm.setTop()
	vm.ReturnTo(vm.leaveCoroutine(heap.Failed, heap.False, []heap.Value{v}))
}

// rethrow raises the error of a wrapped coroutine in the thread that called it. A long message does not get
// the same position again, or else leaving a deep recursion would take quadratic time.
func (vm *VM) rethrow(v heap.Value) {
	const long = 4096
	if v.IsString() && v != vm.Names[outOfMemory] {
		if where, text := vm.Str(vm.Where(1)).Str(), v.Str().View(); len(text) < long || !strings.Contains(text[:long], where.View()) {
			v = vm.Concat2(where, v.Str()).Value()
		}
	}
	vm.Throw(v)
}
