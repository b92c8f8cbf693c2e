package ffi

import (
	"math/bits"

	"moontrace/ctype"
	"moontrace/heap"
	"moontrace/interp"
)

// BitType returns the type in which a bit operation works on some operands, or nil if none is cdata.
// Only the first operand of a shift or rotation counts.
func (f *FFI) BitType(operation interp.Intrinsic, operands ...heap.Value) (t *ctype.Type) {
	if operation != interp.BitAnd && operation != interp.BitOr && operation != interp.BitXor {
		operands = operands[:1]
	}
	for _, v := range operands {
		if v.IsCdata() && (t == nil || !t.Unsigned) {
			t = f.wideType(isUint64(f.TypeOf(v).Referent()))
		}
	}
	return t
}

func isUint64(t *ctype.Type) bool { return t.Unsigned && t.Size == 8 }

// ComputeBits applies a function of the bit module to two words, of which a unary one ignores the second.
func ComputeBits(operation interp.Intrinsic, x, y uint64) uint64 {
	switch count := y % 64; operation {
	case interp.BitNot:
		return ^x
	case interp.BitSwap:
		return bits.ReverseBytes64(x)
	case interp.BitAnd:
		return x & y
	case interp.BitOr:
		return x | y
	case interp.BitXor:
		return x ^ y
	case interp.BitShiftLeft:
		return x << count
	case interp.BitShiftRight:
		return x >> count
	case interp.BitShiftArithmetic:
		return uint64(int64(x) >> count)
	case interp.BitRotateLeft:
		return bits.RotateLeft64(x, int(count))
	default:
		return bits.RotateLeft64(x, -int(count))
	}
}

// bitWord converts an operand, which is argument n unless that is 0. A string counts as its number.
func (f *FFI) bitWord(t *ctype.Type, v heap.Value, n int) uint64 {
	if v.IsCdata() && f.TypeOf(v) == t {
		return U64.Load(v.Cdata().Data())
	}
	if !v.IsCdata() {
		x, ok := interp.ToNumber(v)
		if !ok {
			f.vm.TypeError(n, "number")
		}
		v = heap.Number(x)
	}
	return f.word(f.conversion(t, v, Implicit, n), v, n)
}

// CheckWord implements interp.Foreign.
func (f *FFI) CheckWord(n int) uint64 {
	v := f.vm.Arg(n)
	if !v.IsCdata() {
		return uint64(interp.ToBit(f.vm.CheckNumber(n)))
	}
	return f.bitWord(f.BitType(interp.BitToBit, v), v, n)
}

// BitFunction implements interp.Foreign.
func (f *FFI) BitFunction(operation interp.Intrinsic) heap.Value {
	t := f.BitType(operation, f.vm.Args()...)
	word := f.bitWord(t, f.vm.Arg(1), 1)
	switch operation {
	case interp.BitNot, interp.BitSwap:
		word = ComputeBits(operation, word, 0)
	case interp.BitAnd, interp.BitOr, interp.BitXor:
		for n := 2; n <= f.vm.ArgCount(); n++ {
			word = ComputeBits(operation, word, f.bitWord(t, f.vm.Arg(n), n))
		}
	default:
		word = ComputeBits(operation, word, f.CheckWord(2))
	}
	return f.boxWord(t, word)
}

// BitOperation returns the function of the bit module that does what an operator does.
func BitOperation(op interp.Op) interp.Intrinsic {
	return [...]interp.Intrinsic{
		interp.OpBitNot: interp.BitNot, interp.OpBitAnd: interp.BitAnd, interp.OpBitOr: interp.BitOr, interp.OpBitXor: interp.BitXor,
		interp.OpShiftLeft: interp.BitShiftLeft, interp.OpShiftRight: interp.BitShiftRight, interp.OpShiftArithmetic: interp.BitShiftArithmetic,
	}[op]
}

// Bitwise implements interp.Foreign.
func (f *FFI) Bitwise(op interp.Op, a, b heap.Value) heap.Value {
	operation := BitOperation(op)
	t := f.BitType(operation, a, b)
	if t == nil { // Only the count of a shift is cdata.
		x, _ := interp.ToNumber(a)
		return heap.Int(int(interp.Bitwise(op, interp.ToBit(x), int32(f.bitWord(f.wideType(false), b, 0)))))
	}
	return f.boxWord(t, ComputeBits(operation, f.bitWord(t, a, 0), f.bitWord(t, b, 0)))
}
