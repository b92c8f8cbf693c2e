package interp

import (
	"unsafe"

	"moontrace/heap"
	"moontrace/number"
)

// IsText reports whether a value is a string or a number.
func IsText(v heap.Value) bool { return v < heap.Value(heap.TagString+1)<<heap.TagShift }

// concatenate goes on with an OpConcat whose operands end at some slot. It works from the right. A metamethod's
// frame takes the place of its two operands, which tells how far the work had come when it returns.
func (vm *VM) concatenate(in *Instr, last int) {
	for first := int(in.B); last > first; {
		start := last + 1
		for start > first && IsText(*vm.Base.At(start - 1)) {
			start--
		}
		if start >= last {
			vm.concatenateObjects(last - 1)
			return
		}
		*vm.Base.At(start) = vm.Join(vm.Base.Plus(start).First(last - start + 1)).Value()
		last = start
	}
	vm.result(in, *vm.slot(in.B))
}

func (vm *VM) concatenateObjects(slot int) {
	a, b := *vm.Base.At(slot), *vm.Base.At(slot + 1)
	handler := vm.EitherMetamethod(a, b, MetaConcat)
	switch {
	case handler != heap.Nil:
		vm.reach(slot + 2*FrameHeader + 2)
		vm.interrupt(slot, &vm.Fixed.Meta[0], handler, a, b)
	case IsText(a):
		vm.operandError("concatenate", b, slot+1)
	default:
		vm.operandError("concatenate", a, slot)
	}
}

// Join concatenates two or more strings and numbers.
func (vm *VM) Join(values []heap.Value) *heap.String {
	first, rest := vm.Empty.Str(), values
	if values[0].IsString() {
		first, rest = values[0].Str(), values[1:]
	}
	if len(rest) == 1 && rest[0].IsString() {
		return vm.Concat2(first, rest[0].Str())
	}
	if joined := vm.JoinShort(values); joined != nil {
		return joined
	}
	var few [8]string
	parts, digits, length := few[:0], vm.digits[:0], first.Len()
	for _, v := range rest {
		if v.IsString() {
			parts, length = append(parts, v.Str().View()), length+v.Str().Len()
			continue
		}
		start := len(digits)
		digits = number.Append(digits, v.Float())
		parts = append(parts, unsafe.String(&digits[start], len(digits)-start))
	}
	if cap(digits) > cap(vm.digits) {
		vm.digits = digits
	}
	if length+len(digits) > heap.MaxStringLength {
		vm.runtimeError("string length overflow")
	}
	return vm.Concat(first, parts...)
}
