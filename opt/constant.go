package opt

import (
	"math"
	"math/bits"

	"moontrace/heap"
	"moontrace/ir"
)

func floatOf(bits int64) float64 { return math.Float64frombits(uint64(bits)) }
func bitsOf(f float64) int64     { return int64(math.Float64bits(f)) }

// exactInt returns the Int whose conversion has exactly these bits.
func exactInt(bits int64) (i int64, ok bool) {
	i = int64(int32(floatOf(bits)))
	return i, bitsOf(float64(i)) == bits
}

// evaluate computes an op on constants, the first of type from. It fails where the op would leave the
// trace or has no defined result. The caller wraps an Int to 32 bits.
func evaluate(in *ir.Instr, from ir.Type, x, y int64) (result int64, ok bool) {
	switch in.Op {
	case ir.ToFloat:
		return bitsOf(float64(x)), true
	case ir.ToInt:
		if in.K != 0 && floatOf(x) == 0 {
			return 0, true
		}
		return exactInt(x)
	case ir.Truncate:
		return int64(floatOf(x)), math.Abs(floatOf(x)) < 1<<31 || in.Type != ir.Int && math.Abs(floatOf(x)) < 1<<63
	case ir.ToBit:
		return bitsOf(floatOf(x) + (1<<52 + 1<<51)), true
	case ir.SignExtend, ir.Narrow, ir.Bits:
		return x, true
	case ir.ZeroExtend:
		return int64(uint32(x)), true
	case ir.Box:
		return boxConstant(from, x), true
	case ir.Unbox, ir.Cast:
		return unboxConstant(in.Type, x)
	}
	if in.Type == ir.Float {
		return bitsOf(evaluateFloat(in.Op, floatOf(x), floatOf(y))), true
	}
	return evaluateInteger(in.Op, in.Type, x, y)
}

func boxConstant(t ir.Type, x int64) int64 {
	switch t {
	case ir.Float:
		return x
	case ir.Int:
		return bitsOf(float64(x))
	}
	return int64(heap.Tagged(t.Tag(), heap.Address(x)))
}

func unboxConstant(t ir.Type, x int64) (result int64, ok bool) {
	v := heap.Value(x)
	switch t {
	case ir.Float:
		return x, v.IsNumber()
	case ir.Int:
		return exactInt(x)
	}
	return int64(v.Address()), v.Tag() == t.Tag()
}

// evaluateFloat does one operation a call, so Go's compiler has nothing to fuse.
func evaluateFloat(op ir.Op, x, y float64) float64 {
	switch op {
	case ir.Add:
		return x + y
	case ir.Sub:
		return x - y
	case ir.Mul:
		return x * y
	case ir.Div:
		return x / y
	case ir.Neg:
		return -x
	case ir.Abs:
		return math.Abs(x)
	case ir.Sqrt:
		return math.Sqrt(x)
	case ir.Floor:
		return math.Floor(x)
	case ir.Ceil:
		return math.Ceil(x)
	case ir.Trunc:
		return math.Trunc(x)
	}
	if op == ir.Min && x < y || op == ir.Max && x > y {
		return x
	}
	return y
}

func evaluateInteger(op ir.Op, t ir.Type, x, y int64) (result int64, ok bool) {
	switch op {
	case ir.Add:
		return x + y, true
	case ir.Sub:
		return x - y, true
	case ir.Mul:
		return x * y, true
	case ir.AddChecked, ir.SubChecked, ir.MulChecked:
		result, _ = evaluateInteger(unchecked(op), t, x, y)
		return result, result == int64(int32(result))
	case ir.Div:
		if y != 0 {
			return x / y, true
		}
	case ir.Mod:
		if y > 0 {
			return (x%y + y) % y, true
		}
	case ir.Neg:
		return -x, true
	case ir.Abs:
		return max(x, -x), true
	case ir.Min:
		return min(x, y), true
	case ir.Max:
		return max(x, y), true
	case ir.And:
		return x & y, true
	case ir.Or:
		return x | y, true
	case ir.Xor:
		return x ^ y, true
	case ir.Not:
		return ^x, true
	case ir.ByteSwap:
		return int64(bits.ReverseBytes64(uint64(x)) >> (64 - bitWidth(t))), true
	case ir.Shl, ir.Shr, ir.Sar, ir.Rol, ir.Ror:
		return evaluateShift(op, bitWidth(t), x, y), true
	}
	return 0, false
}

func evaluateShift(op ir.Op, width, x, count int64) int64 {
	n := count & (width - 1)
	unsigned := uint64(x) << (64 - width) >> (64 - width)
	switch op {
	case ir.Shl:
		return x << n
	case ir.Shr:
		return int64(unsigned >> n)
	case ir.Sar:
		return x >> n
	case ir.Rol:
		return int64(unsigned<<n | unsigned>>(width-n))
	}
	return int64(unsigned>>n | unsigned<<(width-n))
}

func bitWidth(t ir.Type) int64 {
	if t == ir.Int {
		return 32
	}
	return 64
}

// unchecked and checked map between Add, Sub and Mul and their checked forms.
func unchecked(op ir.Op) ir.Op {
	return [ir.OpCount]ir.Op{ir.AddChecked: ir.Add, ir.SubChecked: ir.Sub, ir.MulChecked: ir.Mul}[op]
}

func checked(op ir.Op) ir.Op {
	return [ir.OpCount]ir.Op{ir.Add: ir.AddChecked, ir.Sub: ir.SubChecked, ir.Mul: ir.MulChecked}[op]
}
