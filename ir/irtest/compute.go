package irtest

import (
	"math"
	"math/bits"

	"moontrace/heap"
	"moontrace/ir"
)

func require(holds bool, what string) {
	if !holds {
		panic("irtest: the trace needs " + what)
	}
}

// Fit clears the upper half of an Int.
func Fit(t ir.Type, x uint64) uint64 {
	if t == ir.Int {
		return uint64(uint32(x))
	}
	return x
}

// Signed reads an integer of a type as signed.
func Signed(t ir.Type, x uint64) int64 {
	if t == ir.Int {
		return int64(int32(x))
	}
	return int64(x)
}

// Box returns the Value for the bits of a type.
func Box(t ir.Type, x uint64) uint64 {
	switch {
	case t == ir.Int:
		return math.Float64bits(float64(int32(x)))
	case t.IsObject():
		return uint64(heap.Tagged(t.Tag(), heap.Address(x)))
	}
	return x
}

// Compute applies a pure op to its operands, the first of type from. It fails where the op leaves the trace.
func Compute(in *ir.Instr, from ir.Type, a, b, c uint64) (result uint64, ok bool) {
	switch in.Op {
	case ir.Guard:
		return 0, holds(in.Cond, from, a, b)
	case ir.Test:
		if holds(in.Cond, from, a, b) {
			result = 1
		}
	case ir.Select:
		if result = a; c == 0 {
			result = b
		}
	case ir.AddChecked, ir.SubChecked, ir.MulChecked:
		exact := integer(in.Op, ir.Word, uint64(int32(a)), uint64(int32(b)))
		return Fit(ir.Int, exact), exact == uint64(int32(exact))
	case ir.ToFloat, ir.ToInt, ir.Truncate, ir.ToBit, ir.SignExtend, ir.ZeroExtend, ir.Narrow, ir.Bits, ir.Box, ir.Unbox, ir.Cast:
		result, ok = convert(in, from, a)
		return Fit(in.Type, result), ok
	default:
		if in.Type == ir.Float {
			return math.Float64bits(float(in.Op, math.Float64frombits(a), math.Float64frombits(b))), true
		}
		result = integer(in.Op, in.Type, a, b)
	}
	return Fit(in.Type, result), true
}

func holds(cond ir.Cond, t ir.Type, a, b uint64) bool {
	equal, less, greater := a == b, Signed(t, a) < Signed(t, b), Signed(t, a) > Signed(t, b)
	notBelow, notAbove := a >= b, a <= b
	atLeast, atMost := !less, !greater
	below, above := a < b, a > b
	if t == ir.Float {
		x, y := math.Float64frombits(a), math.Float64frombits(b)
		equal, less, greater, atLeast, atMost = x == y, x < y, x > y, x >= y, x <= y
		below, above, notBelow, notAbove = !atLeast, !atMost, !less, !greater
	}
	return [ir.CondCount]bool{
		ir.Eq: equal, ir.Ne: !equal, ir.Lt: less, ir.Ge: atLeast, ir.Le: atMost, ir.Gt: greater,
		ir.ULt: below, ir.UGe: notBelow, ir.ULe: notAbove, ir.UGt: above, ir.AnyBit: a&b != 0, ir.NoBit: a&b == 0,
	}[cond]
}

func convert(in *ir.Instr, from ir.Type, a uint64) (result uint64, ok bool) {
	f := math.Float64frombits(a)
	switch in.Op {
	case ir.ToFloat:
		return math.Float64bits(float64(Signed(from, a))), true
	case ir.Truncate:
		require(float64(Signed(in.Type, uint64(int64(f)))) == math.Trunc(f), "a float in range")
		return uint64(int64(f)), true
	case ir.ToBit:
		return math.Float64bits(f + (1<<52 + 1<<51)), true
	case ir.SignExtend:
		return uint64(int32(a)), true
	case ir.ZeroExtend, ir.Narrow, ir.Bits:
		return a, true
	case ir.Box:
		return Box(from, a), true
	}
	switch v := heap.Value(a); in.Type {
	case ir.Int:
		return uint64(int32(f)), float64(int32(f)) == f && (in.K != 0 || f != 0 || a == 0)
	case ir.Float:
		result, ok = a, v.IsNumber()
	default:
		result, ok = uint64(v.Address()), v.Tag() == in.Type.Tag()
	}
	return result, ok || in.Op == ir.Cast
}

func float(op ir.Op, x, y float64) float64 {
	switch op {
	case ir.Add:
		return x + y
	case ir.Sub:
		return x - y
	case ir.Mul:
		return x * y
	case ir.Div:
		return x / y
	case ir.Min, ir.Max:
		if holds(choice(op), ir.Float, math.Float64bits(x), math.Float64bits(y)) {
			return x
		}
		return y
	case ir.Neg:
		return -x
	}
	return [ir.OpCount]func(float64) float64{
		ir.Abs: math.Abs, ir.Sqrt: math.Sqrt, ir.Floor: math.Floor, ir.Ceil: math.Ceil, ir.Trunc: math.Trunc,
	}[op](x)
}

// choice returns the condition under which Min or Max gives A.
func choice(op ir.Op) ir.Cond {
	if op == ir.Min {
		return ir.Lt
	}
	return ir.Gt
}

func integer(op ir.Op, t ir.Type, a, b uint64) uint64 {
	x, y := Signed(t, a), Signed(t, b)
	switch op {
	case ir.Add, ir.AddChecked:
		return a + b
	case ir.Sub, ir.SubChecked:
		return a - b
	case ir.Mul, ir.MulChecked:
		return a * b
	case ir.Div:
		require(y != 0 && y != -1, "a divisor other than 0 and -1")
		return uint64(x / y)
	case ir.Mod:
		require(y > 0, "a positive modulus")
		return uint64(x - int64(math.Floor(float64(x)/float64(y)))*y)
	case ir.Neg:
		return -a
	case ir.Abs:
		if x < 0 {
			return -a
		}
		return a
	case ir.Min, ir.Max:
		if holds(choice(op), t, a, b) {
			return a
		}
		return b
	case ir.And:
		return a & b
	case ir.Or:
		return a | b
	case ir.Xor:
		return a ^ b
	case ir.Not:
		return ^a
	}
	if t == ir.Int {
		return shuffle(op, uint32(a), x, int(b&31), bits.RotateLeft32, bits.ReverseBytes32)
	}
	return shuffle(op, a, x, int(b&63), bits.RotateLeft64, bits.ReverseBytes64)
}

// shuffle computes the ops that move bits, on an operand given both unsigned and signed.
func shuffle[T uint32 | uint64](op ir.Op, a T, x int64, count int, rotate func(T, int) T, swap func(T) T) uint64 {
	switch op {
	case ir.Shl:
		return uint64(a << count)
	case ir.Shr:
		return uint64(a >> count)
	case ir.Sar:
		return uint64(x >> count)
	case ir.Rol:
		return uint64(rotate(a, count))
	case ir.Ror:
		return uint64(rotate(a, -count))
	}
	require(op == ir.ByteSwap, "a pure op")
	return uint64(swap(a))
}
