package interp

import (
	"math"
	"math/bits"

	"moontrace/heap"
)

// shortcut returns the one result of the running builtin, if that is a common intrinsic with the usual arguments.
// Otherwise it does nothing and returns unknown. It makes no call, and so needs no frame of Go's.
//
//nolint:gocyclo,cyclop,funlen,gocognit // A case for each intrinsic.
func (vm *VM) shortcut(f frame) heap.Value {
	// The stack's margin makes it safe to read arguments that are not there.
	n, a, b := vm.Results, *f.at(0), *f.at(1)
	x, y := f.number(0), f.number(1)
	oneNumber := func() bool { return n == 1 && a.IsNumber() }
	twoNumbers := func() bool { return n == 2 && a.IsNumber() && b.IsNumber() }
	threeNumbers := func() bool { return n == 3 && max(a, b, *f.at(2)).IsNumber() }
	word := func(i int32) heap.Value { return heap.Int(int(i)) }

	switch BuiltinOf(f.near(FunctionSlot).Function()).Intrinsic {
	case Type:
		if n > 0 {
			return vm.TypeNames[min(a.Type(), heap.TypeCount-1)]
		}
	case Assert:
		if a.Truthy() && (n == 1 || n > 1 && wantsAtMostOne(f)) {
			return a
		}
	case Select:
		if i := int32(x); n > 0 && a == vm.Bytes['#'] {
			return word(n - 1)
		} else if i > 0 && i < n && float64(i) == x && wantsAtMostOne(f) {
			return *f.near(int(i))
		}
	case SetMetatable:
		if t := a.Table(); n == 2 && a.IsTable() && b.IsTable() && t.Meta == 0 && !t.IsWatched() && !needsBarrier(&t.Header, b) {
			t.Meta = heap.PtrTo(b.Table())
			return a
		}
	case GetMetatable:
		if n > 0 && a.IsTable() {
			if meta := a.Table().Meta.Get(); meta == nil {
				return heap.Nil
			} else if vm.cachedField(meta, vm.Names[MetaMetatable]) == heap.Nil {
				return meta.Value()
			}
		}
	case RawGet:
		if t, i := a.Table(), int(y); n != 2 || !a.IsTable() {
			break
		} else if float64(i) == y && uint(i) < uint(t.ArraySize) {
			return *t.Array.At(i)
		} else if isShortString(b) {
			return vm.cachedField(t, b)
		}
	case RawEqual:
		if n == 2 && !IsText(a) {
			return heap.Bool(a == b)
		}
	case ToStringFunction:
		if meta := vm.typeMeta[heap.TypeString]; n == 1 && a.IsString() && meta != nil && vm.cachedField(meta, vm.Names[MetaToString]) == heap.Nil {
			return a
		}
	case ToNumberFunction:
		if oneNumber() {
			return a
		}

	case MathAbs:
		if oneNumber() {
			return a &^ (1 << 63)
		}
	case MathFloor:
		if whole := float64(int64(x)); n == 1 && x > 0 && x < 1<<52 {
			return heap.Number(whole)
		} else if n == 1 && x < 0 && x > -(1<<52) {
			return choose(whole == x, a, heap.Number(whole-1))
		}
	case MathCeil:
		if whole := float64(int64(x)); n == 1 && x > 0 && x < 1<<52 {
			return choose(whole == x, a, heap.Number(whole+1))
		}
	case MathSqrt:
		if oneNumber() {
			return heap.Number(math.Sqrt(x))
		}
	case MathMin:
		if twoNumbers() {
			return choose(x < y, a, b)
		} else if least := choose(x < y, a, b); threeNumbers() {
			return choose(least.Float() < f.number(2), least, *f.at(2))
		}
	case MathMax:
		if twoNumbers() {
			return choose(x > y, a, b)
		} else if most := choose(x > y, a, b); threeNumbers() {
			return choose(most.Float() > f.number(2), most, *f.at(2))
		}

	case BitToBit:
		if oneNumber() {
			return word(ToBit(x))
		}
	case BitNot:
		if oneNumber() {
			return word(^ToBit(x))
		}
	case BitAnd:
		if twoNumbers() {
			return word(ToBit(x) & ToBit(y))
		} else if threeNumbers() {
			return word(ToBit(x) & ToBit(y) & ToBit(f.number(2)))
		}
	case BitOr:
		if twoNumbers() {
			return word(ToBit(x) | ToBit(y))
		} else if threeNumbers() {
			return word(ToBit(x) | ToBit(y) | ToBit(f.number(2)))
		}
	case BitXor:
		if twoNumbers() {
			return word(ToBit(x) ^ ToBit(y))
		} else if threeNumbers() {
			return word(ToBit(x) ^ ToBit(y) ^ ToBit(f.number(2)))
		}
	case BitShiftLeft:
		if twoNumbers() {
			return word(Bitwise(OpShiftLeft, ToBit(x), ToBit(y)))
		}
	case BitShiftRight:
		if twoNumbers() {
			return word(Bitwise(OpShiftRight, ToBit(x), ToBit(y)))
		}
	case BitShiftArithmetic:
		if twoNumbers() {
			return word(Bitwise(OpShiftArithmetic, ToBit(x), ToBit(y)))
		}
	case BitRotateLeft:
		if twoNumbers() {
			return word(int32(bits.RotateLeft32(uint32(ToBit(x)), int(ToBit(y)))))
		}
	case BitRotateRight:
		if twoNumbers() {
			return word(int32(bits.RotateLeft32(uint32(ToBit(x)), -int(ToBit(y)))))
		}
	case BitSwap:
		if oneNumber() {
			return word(int32(bits.ReverseBytes32(uint32(ToBit(x)))))
		}

	case TableInsert: // It has no result, for which a nil can stand.
		if t := a.Table(); n == 2 && a.IsTable() && t.IsBorder(int(t.Border)) && !needsBarrier(&t.Header, b) && b != heap.Nil &&
			t.Border+2 < t.ArraySize && wantsAtMostOne(f) {
			t.Border++
			*t.Array.At(int(t.Border)) = b
			return heap.Nil
		}

	case StringLen:
		if n == 1 && a.IsString() {
			return heap.Int(a.Str().Len())
		}
	case StringByte:
		if n == 1 {
			y = 1
		} else if n != 2 && (n != 3 || b != *f.at(2)) {
			break
		}
		if c, ok := byteAt(a, y); ok {
			return heap.Int(int(c))
		}
	case StringSub:
		if n == 3 && b == *f.at(2) {
			if c, ok := byteAt(a, y); ok {
				return vm.Bytes[c]
			}
		}
	case StringChar:
		if c := int(x); n == 1 && c == int(byte(c)) && float64(c) == x {
			return vm.Bytes[byte(c)]
		}
	}
	return unknown
}

// wantsAtMostOne reports whether the caller of a builtin drops all results after the first.
func wantsAtMostOne(f frame) bool {
	wanted := LinkTarget(*f.near(LinkSlot)).previous().B
	return wanted == 1 || wanted == 2
}

func choose(first bool, a, b heap.Value) heap.Value {
	if first {
		return a
	}
	return b
}

// byteAt returns a byte of a value, if that is a string and the position counts into it from the start.
func byteAt(v heap.Value, position float64) (byte, bool) {
	if !v.IsString() || !(position >= 1 && position <= float64(v.Str().Length)) {
		return 0, false
	}
	return *(*byte)((v.Str().Data + heap.Address(int(position)-1)).Pointer()), true
}
