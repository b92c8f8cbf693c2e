package lib

import (
	"math/bits"
	"slices"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib/format"
)

var bitFunctions = []interp.Builtin{
	{Name: "tobit", Func: func(vm *interp.VM) int { return returnBits(vm, checkBits(vm, 1)) }, Intrinsic: interp.BitToBit},
	{Name: "bnot", Func: bitNot, Intrinsic: interp.BitNot},
	{Name: "bswap", Func: func(vm *interp.VM) int { return mapBits(vm, bits.ReverseBytes32) }, Intrinsic: interp.BitSwap},
	{Name: "lshift", Func: bitShiftLeft, Intrinsic: interp.BitShiftLeft},
	{Name: "rshift", Func: bitShiftRight, Intrinsic: interp.BitShiftRight},
	{Name: "arshift", Func: bitShiftArithmetic, Intrinsic: interp.BitShiftArithmetic},
	{Name: "rol", Func: func(vm *interp.VM) int { return bitRotate(vm, 1) }, Intrinsic: interp.BitRotateLeft},
	{Name: "ror", Func: func(vm *interp.VM) int { return bitRotate(vm, -1) }, Intrinsic: interp.BitRotateRight},
	{Name: "band", Func: func(vm *interp.VM) int { return foldBits(vm, func(a, b uint32) uint32 { return a & b }) }, Intrinsic: interp.BitAnd},
	{Name: "bor", Func: func(vm *interp.VM) int { return foldBits(vm, func(a, b uint32) uint32 { return a | b }) }, Intrinsic: interp.BitOr},
	{Name: "bxor", Func: func(vm *interp.VM) int { return foldBits(vm, func(a, b uint32) uint32 { return a ^ b }) }, Intrinsic: interp.BitXor},
	{Name: "tohex", Func: bitToHex, Intrinsic: interp.Leaf},
}

func openBit(l *Library) { l.Register("bit", bitFunctions) }

func checkBits(vm *interp.VM, n int) uint32 {
	if vm.Arg(n).IsCdata() {
		return uint32(vm.Foreign.CheckWord(n))
	}
	return uint32(interp.ToBit(vm.CheckNumber(n)))
}

func shiftCount(vm *interp.VM) uint32 { return checkBits(vm, 2) % 32 }

func returnBits(vm *interp.VM, word uint32) int { return vm.Return(heap.Int(int(int32(word)))) }

// returnWide leaves the running function to the FFI, which works in 64 bits.
func returnWide(vm *interp.VM) int {
	return vm.Return(vm.Foreign.BitFunction(interp.BuiltinOf(vm.Callee()).Intrinsic))
}

// mapBits applies a function whose first argument decides the width.
func mapBits(vm *interp.VM, apply func(word uint32) uint32) int {
	if vm.Arg(1).IsCdata() {
		return returnWide(vm)
	}
	return returnBits(vm, apply(checkBits(vm, 1)))
}

func bitNot(vm *interp.VM) int {
	return mapBits(vm, func(word uint32) uint32 { return ^word })
}

func bitShiftLeft(vm *interp.VM) int {
	return mapBits(vm, func(word uint32) uint32 { return word << shiftCount(vm) })
}

func bitShiftRight(vm *interp.VM) int {
	return mapBits(vm, func(word uint32) uint32 { return word >> shiftCount(vm) })
}

func bitShiftArithmetic(vm *interp.VM) int {
	return mapBits(vm, func(word uint32) uint32 { return uint32(int32(word) >> shiftCount(vm)) })
}

func bitRotate(vm *interp.VM, direction int) int {
	return mapBits(vm, func(word uint32) uint32 { return bits.RotateLeft32(word, direction*int(shiftCount(vm))) })
}

func foldBits(vm *interp.VM, combine func(a, b uint32) uint32) int {
	if slices.ContainsFunc(vm.Args(), heap.Value.IsCdata) {
		return returnWide(vm)
	}
	word := checkBits(vm, 1)
	for n := 2; n <= vm.ArgCount(); n++ {
		word = combine(word, checkBits(vm, n))
	}
	return returnBits(vm, word)
}

func bitToHex(vm *interp.VM) int {
	const maxDigits = 254
	word, digits := uint64(checkBits(vm, 1)), 8
	if vm.Arg(1).IsCdata() {
		word, digits = vm.Foreign.CheckWord(1), 16
	}
	if vm.ArgCount() > 1 {
		digits = int(int32(checkBits(vm, 2)))
	}
	spec := format.Spec{Kind: format.Unsigned, Verb: 'x'}
	if digits < 0 {
		digits, spec.Flags = -digits, format.Upper
	}
	spec.Precision = int16(min(digits, maxDigits))
	l := Of(vm)
	return vm.Return(l.finish(spec.AppendInteger(l.scratch(), word&(1<<(4*spec.Precision)-1))))
}
