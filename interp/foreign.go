package interp

import (
	"moontrace/bytecode"
	"moontrace/heap"
)

// Foreign is what the interpreter and the library know of the FFI, beyond the metatable that all cdata share.
type Foreign interface {
	heap.Boxer
	// Literal returns the cdata for a 64-bit or imaginary constant.
	Literal(*bytecode.Constant) heap.Value
	// Bitwise applies a bit operator to operands of which at least one is cdata. OpBitNot gets its operand twice.
	Bitwise(op Op, a, b heap.Value) heap.Value
	// Load, Store and Operate do what the metamethods of cdata would, unless that takes a metatype.
	// They spare the interpreter a frame.
	Load(object, key heap.Value) (result heap.Value, done bool)
	Store(object, key, v heap.Value) (done bool)
	Operate(event Event, a, b heap.Value) (result heap.Value, done bool)
	// TakeFinalizer returns the finalizer of cdata that has died, or nil, and forgets it.
	TakeFinalizer(object heap.Value) heap.Value

	// Number is tonumber for cdata.
	Number(heap.Value) heap.Value
	// BitFunction applies a function of the bit module to the running builtin's arguments, in 64 bits.
	BitFunction(Intrinsic) heap.Value
	// CheckWord returns argument n, a number or cdata, as the bit module sees it.
	CheckWord(n int) uint64
	// CheckBytes returns argument n as a const void *.
	CheckBytes(n int) heap.Address
	// BytePointer returns a uint8_t *.
	BytePointer(heap.Address) heap.Value
}

// skipsFrame reports whether Load, Store or Operate may be tried. Hooks get to see the metamethod.
func (vm *VM) skipsFrame(a, b heap.Value) bool {
	return (isCdata(a) || isCdata(b)) && (!vm.stepping || vm.recording && vm.Frameless)
}

// operateOnCdata runs an arithmetic op or a comparison, and reports whether that took no metamethod.
func (vm *VM) operateOnCdata(in *Instr, event Event, a, b heap.Value) bool {
	vm.Safepoint()
	v, done := vm.Foreign.Operate(event, a, b)
	if done && in.Op.IsTest() {
		vm.branch(in, v.Truthy())
	} else if done {
		vm.result(in, v)
	}
	return done
}

// tailCalled is what a builtin returns in place of a number of results, after TailCall.
const tailCalled = -1

// TailCall has a value called in the running builtin's place, with the same arguments. The builtin must
// return the result. The callee may yield.
func (vm *VM) TailCall(f heap.Value) int {
	vm.Reserve(FrameHeader)
	n := vm.ArgCount()
	copy(vm.Base.Plus(FrameHeader).First(n), vm.Args())
	*vm.Base.At(0), *vm.Base.At(1), vm.Results, vm.Disturbed = f, heap.Nil, int32(n), true
	// From here it looks like a return to fixed code in the builtin's frame, which then makes the call.
	vm.Base = vm.Base.Plus(FrameHeader)
	return tailCalled
}

// LeaveMetamethod drops the frame of the running builtin if an operator has called it, and reports whether
// it did. An error must follow, which then belongs to the operator.
func (vm *VM) LeaveMetamethod() bool {
	link := LinkTarget(*vm.Base.At(LinkSlot))
	if vm.PC.Get().Op != OpBuiltin || link != &vm.Fixed.Meta[1] && link != &vm.Fixed.NegatedMeta[1] {
		return false
	}
	vm.Base = vm.Base.Plus(FunctionSlot)
	vm.resumeInterrupted()
	return true
}

func (vm *VM) foreign() Foreign {
	if vm.Foreign == nil {
		vm.runtimeError("cdata literals need the FFI")
	}
	return vm.Foreign
}

func isCdata(v heap.Value) bool { return v.Tag() == heap.TagCdata }
