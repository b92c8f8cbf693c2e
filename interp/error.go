package interp

import (
	"errors"
	"fmt"

	"moontrace/heap"
	"moontrace/mcode"
)

// Error is a Lua error that reached Go.
type Error struct {
	// Value is what was raised, after any handler. It is not a root.
	Value heap.Value
	text  string
}

// Error returns the value's text, if it is a string or number.
func (e *Error) Error() string { return e.text }

// unwinding is the error that is on its way to a catcher. A Go panic carries it
// out of the builtins and machine code in between.
type unwinding struct {
	active  bool
	value   heap.Value
	catcher Frame // A pcall or xpcall, the bottom of a coroutine, or, with inGo, the caller of PCall.
	inGo    bool
	link    *Instr // That of the pcall which has caught it.
	// guards lists the calls of PCall that are under way.
	guards []guard
	// handlers counts the error handlers that are running.
	handlers int
}

// endsAt reports whether the error is caught by Lua code that runs at some nesting.
func (u *unwinding) endsAt(nesting uint32) bool { return !u.inGo && u.catcher.nesting == nesting }

// guard is a call of PCall.
type guard struct {
	nesting uint32
	handler heap.Value
}

// errUnwinding is the value of the panic.
var errUnwinding = errors.New("error outside of a protected call")

// maxHandlers bounds the errors that are raised inside of error handlers.
const maxHandlers = 20

// Errorf raises an error at the position of the running Lua function, or of a builtin's caller.
func (vm *VM) Errorf(format string, args ...any) {
	level := 1
	if vm.Running().Proto() != nil {
		level = 0
	}
	vm.Throw(vm.Str(vm.Where(level) + fmt.Sprintf(format, args...)))
}

// Throw raises an error. It does not return.
func (vm *VM) Throw(v heap.Value) {
	vm.announce(v)
	panic(errUnwinding)
}

// caught is what a builtin returns in place of a number of results, after Raise.
const caught = -2

// Raise is Throw as the last thing that a builtin does. It spares the panic if no Go code lies on the way to a pcall,
// and then ends that call instead of the builtin's.
func (vm *VM) Raise(v heap.Value) int {
	if vm.announce(v); !vm.unwind.endsAt(vm.Nesting) || !vm.unwind.catcher.isCall() {
		panic(errUnwinding)
	}
	vm.failCall()
	vm.Disturbed = true
	return caught
}

// announce shows an error to its handler, if it has one, and aims the outcome.
func (vm *VM) announce(v heap.Value) {
	vm.interruptRecording()
	catcher, inGo, handler := vm.findCatcher()
	if handler != heap.Nil {
		vm.aim(vm.handle(handler, v))
		return
	}
	vm.unwind.catcher, vm.unwind.inGo, vm.unwind.active, vm.unwind.value = catcher, inGo, true, v
}

// aim prepares the unwinding of an error.
func (vm *VM) aim(v heap.Value) {
	vm.unwind.catcher, vm.unwind.inGo, _ = vm.findCatcher()
	vm.unwind.active, vm.unwind.value = true, v
}

// handle runs an error handler above the frame that failed.
func (vm *VM) handle(handler, v heap.Value) heap.Value {
	if vm.unwind.handlers >= maxHandlers || !handler.IsFunction() {
		return vm.Str("error in error handling")
	}
	vm.unwind.handlers++
	defer func() { vm.unwind.handlers-- }()
	vm.setTop()
	vm.setLimit()
	n, err := vm.PCall(handler, heap.Nil, v)
	switch {
	case err != nil:
		return vm.Str("error in error handling")
	case n == 0:
		return heap.Nil
	}
	return vm.Pop(n)[0]
}

// findCatcher returns the innermost frame that catches errors, and its handler or nil.
func (vm *VM) findCatcher() (catcher Frame, inGo bool, handler heap.Value) {
	innermost := guard{handler: heap.Nil}
	if n := len(vm.unwind.guards); n > 0 {
		innermost = vm.unwind.guards[n-1]
	}
	for f, ok := vm.Running(), true; ; f, ok = f.Caller() {
		switch {
		case f.nesting <= innermost.nesting:
			f.nesting = innermost.nesting
			return f, true, innermost.handler
		case f.pc == &vm.Fixed.XPCall[1]:
			return f, false, *f.Base.At(0)
		case f.pc == &vm.Fixed.PCall[1] || !ok:
			return f, false, heap.Nil
		}
	}
}

// catch ends the unwinding at a catcher in Lua.
func (vm *VM) catch() {
	if vm.unwind.catcher.isCall() {
		vm.failCall()
		vm.ReturnTo(vm.unwind.link)
		return
	}
	vm.stopUnwinding()
	vm.failCoroutine(vm.unwind.value)
}

func (vm *VM) stopUnwinding() {
	vm.unwind.active, vm.Nesting = false, vm.unwind.catcher.nesting
	vm.hook.unwound(vm.Nesting)
}

// failCall leaves the VM at the return from the catching pcall.
func (vm *VM) failCall() {
	f := vm.unwind.catcher
	vm.stopUnwinding()
	vm.CloseUpvalues(f.thread, f.Base)
	vm.unwind.link = LinkTarget(*f.Base.At(LinkSlot))
	*f.Base.At(FunctionSlot), *f.Base.At(FunctionSlot + 1) = heap.False, vm.unwind.value
	vm.dropAfterShortage(f.Base)
	vm.Base, vm.Results = f.Base, 2
	vm.setLimit()
}

// dropAfterShortage wipes the frames that "not enough memory" has ended. The unused slots of the catching frame
// would keep alive what has filled the heap.
func (vm *VM) dropAfterShortage(from heap.Slots) {
	if vm.unwind.value == vm.Names[outOfMemory] {
		vm.clearFrom(from)
	}
}

// intercept is given what a deferred call recovered. It starts the unwinding of a failed allocation, and
// passes on any panic that is not a Lua error.
func (vm *VM) intercept(recovered any) {
	err, _ := recovered.(error)
	switch {
	case errors.Is(err, heap.ErrOutOfMemory), errors.Is(err, mcode.ErrNoCStack):
		vm.interruptRecording()
		vm.aim(vm.Names[outOfMemory])
	case !errors.Is(err, errUnwinding):
		panic(recovered)
	}
}

// Protect runs a function, and returns the Lua error that it raises, if any. The handler, unless nil,
// gets that error first, while the frames are still there. After an error the stack is as it was before.
func (vm *VM) Protect(handler heap.Value, body func()) (err *Error) {
	thread, nesting, pc, guards := vm.Thread.Get(), vm.Nesting, vm.PC, len(vm.unwind.guards)
	base, top := vm.Base-thread.Stack, vm.Top-thread.Stack
	vm.unwind.guards = append(vm.unwind.guards, guard{nesting, handler})
	defer func() {
		if recovered := recover(); recovered != nil {
			vm.intercept(recovered)
			vm.unwind.active, vm.Disturbed = false, true
			vm.hook.unwound(nesting)
			vm.Nesting, vm.PC, vm.Base, vm.Top = nesting, pc, thread.Stack+base, thread.Stack+top
			vm.CloseUpvalues(thread, vm.Top)
			vm.dropAfterShortage(vm.Top)
			vm.setLimit()
			err = newError(vm.unwind.value)
		}
		vm.unwind.guards = vm.unwind.guards[:guards]
	}()
	body()
	return nil
}

// PCall is Call under Protect.
func (vm *VM) PCall(f, handler heap.Value, args ...heap.Value) (results int, err *Error) {
	err = vm.Protect(handler, func() { results = vm.Call(f, args...) })
	return results, err
}

func newError(v heap.Value) *Error {
	text := fmt.Sprintf("(error object is a %s value)", v.Type())
	if v.IsString() || v.IsNumber() {
		text = string(AppendText(nil, v))
	}
	return &Error{Value: v, text: text}
}

// operandError raises the error for an operation on a value of the wrong type. The slot holds
// the value, or is negative if none does.
func (vm *VM) operandError(operation string, v heap.Value, slot int) {
	if p := vm.Running().Proto(); p != nil && slot >= 0 {
		if kind, name := p.SlotName(p.Index(vm.PC.Get()), slot); kind != "" {
			vm.Errorf("attempt to %s %s '%s' (a %s value)", operation, kind, name, v.Type())
		}
	}
	vm.runtimeError("attempt to %s a %s value", operation, v.Type())
}

// runtimeError raises an error of the language itself, which has no position when a builtin meets it.
func (vm *VM) runtimeError(format string, args ...any) {
	vm.Throw(vm.Str(vm.Where(0) + fmt.Sprintf(format, args...)))
}

// noSlot is the slot of a value that is in none.
const noSlot = -1
