package opt

import (
	"math"
	"math/bits"

	"moontrace/ir"
)

// fold simplifies a pure instruction. Like the rules it calls, it returns the result, or None to go on
// with the instruction, which it may have rewritten.
func (b *Builder) fold(in *ir.Instr) ir.Ref {
	in.A, in.B = b.known(in.A), b.known(in.B)
	switch in.Op {
	case ir.Args:
		return ir.None
	case ir.Select:
		return b.foldSelect(in)
	case ir.Box:
		if b.RawFloats && isNaN(b.At(in.A)) {
			return b.constant(ir.Value, canonicalNaN())
		}
	}
	if x := b.At(in.A); x.Op == ir.Const && b.Code[in.B].Op <= ir.Const {
		if result, ok := evaluate(in, x.Type, x.K, b.Code[in.B].K); ok {
			return b.constant(in.Type, result)
		}
		b.doomed = b.doomed || in.Op.Is(ir.Guards)
		return ir.None
	}
	if in.Op.Is(ir.Commutes) && b.outOfOrder(in.A, in.B) {
		in.A, in.B = in.B, in.A
	}
	switch in.Op {
	case ir.Box:
		return b.foldBox(in)
	case ir.Unbox, ir.Cast:
		return b.foldUnbox(in)
	case ir.ToFloat, ir.ToInt, ir.ToBit, ir.Truncate, ir.SignExtend, ir.ZeroExtend, ir.Narrow, ir.Bits:
		return b.foldConversion(in)
	case ir.AddChecked, ir.SubChecked, ir.MulChecked:
		return b.foldChecked(in)
	}
	if in.Type == ir.Float {
		return b.foldFloat(in)
	}
	// An identity such as p + 0 must not turn a Word into a Table.
	r := b.foldInteger(in)
	if b.typeOf(r) != in.Type {
		return ir.None
	}
	// A rewritten form may use operands about which guards have shown less.
	b.facts[r].restrict(b.resultInterval(in))
	return r
}

// outOfOrder defines the canonical order of operands: a constant, or else the older one, comes second.
func (b *Builder) outOfOrder(x, y ir.Ref) bool {
	return b.Code[y].Op != ir.Const && (x < y || b.Code[x].Op == ir.Const)
}

func (b *Builder) foldSelect(in *ir.Instr) ir.Ref {
	chosen := ir.None
	switch condition := b.facts[in.C].interval; {
	case in.A == in.B || !condition.overlaps(interval{}):
		chosen = in.A
	case condition == interval{}:
		chosen = in.B
	}
	if b.typeOf(chosen) != in.Type {
		return ir.None
	}
	return chosen
}

func (b *Builder) foldFloat(in *ir.Instr) ir.Ref {
	x := b.definition(in.A)
	k, constant := b.Constant(in.B)
	switch in.Op {
	case ir.Add: // x + -0 = x, but -0 + 0 = 0.
		if constant && k == math.MinInt64 {
			return in.A
		}
	case ir.Sub:
		if constant && k == 0 {
			return in.A
		}
	case ir.Mul:
		if constant && floatOf(k) == 1 {
			return in.A
		}
		if constant && floatOf(k) == 2 {
			in.Op, in.B = ir.Add, in.A
		}
	case ir.Div: // The reciprocal of a power of two is exact.
		if fraction, exponent := math.Frexp(floatOf(k)); constant && math.Abs(fraction) == 0.5 && exponent > -1000 && exponent < 1000 {
			return b.binary(ir.Mul, ir.Float, in.A, b.Float(1/floatOf(k)))
		}
	case ir.Neg:
		if x.Op == ir.Neg {
			return x.A
		}
	case ir.Abs:
		if x.Op == ir.Neg || x.Op == ir.Abs {
			return b.unary(ir.Abs, ir.Float, x.A)
		}
	case ir.Min, ir.Max:
		if in.A == in.B {
			return in.A
		}
	case ir.Floor, ir.Ceil, ir.Trunc:
		switch b.Code[in.A].Op {
		case ir.ToFloat, ir.Floor, ir.Ceil, ir.Trunc:
			return in.A
		}
	}
	return ir.None
}

func (b *Builder) foldChecked(in *ir.Instr) ir.Ref {
	if k, constant := b.Constant(in.B); constant && in.Op == ir.SubChecked && k != math.MinInt32 {
		in.Op, in.B = ir.AddChecked, b.constant(ir.Int, -k)
	}
	result := exactInterval(in.Op, b.facts[in.A].interval, b.facts[in.B].interval)
	if result.within(anyInt) || in.Op == ir.SubChecked && in.A == in.B {
		return b.binary(unchecked(in.Op), ir.Int, in.A, in.B)
	}
	return ir.None
}

func (b *Builder) foldInteger(in *ir.Instr) ir.Ref {
	if in.Type == ir.Int {
		if r := b.foldByRange(in); r != ir.None {
			return r
		}
	}
	if k, constant := b.Constant(in.B); constant {
		return b.foldWithConstant(in, k)
	}
	x := b.definition(in.A)
	switch in.Op {
	case ir.Neg, ir.Not, ir.ByteSwap:
		if x.Op == in.Op {
			return x.A
		}
	case ir.Sub:
		switch {
		case in.A == in.B:
			return b.constant(in.Type, 0)
		case x.Op == ir.Add && x.A == in.B:
			return x.B
		case x.Op == ir.Add && x.B == in.B:
			return x.A
		}
	case ir.Xor:
		if in.A == in.B {
			return b.constant(in.Type, 0)
		}
	case ir.And, ir.Or, ir.Min, ir.Max:
		if in.A == in.B {
			return in.A
		}
	case ir.Shl, ir.Shr, ir.Sar, ir.Rol, ir.Ror: // A shift masks its count itself.
		count, used := b.definition(in.B), bitWidth(in.Type)-1
		if mask, constant := b.Constant(count.B); count.Op == ir.And && constant && mask&used == used {
			in.B = count.A
		}
	}
	return ir.None
}

func isPowerOfTwo(k int64) bool { return k > 0 && k&(k-1) == 0 }

func (b *Builder) log2(k int64) ir.Ref { return b.Int(int32(bits.TrailingZeros64(uint64(k)))) }

// foldByRange has the rules for Ints that depend on earlier instructions.
func (b *Builder) foldByRange(in *ir.Instr) ir.Ref {
	if result := b.intInterval(in); result.lo == result.hi {
		return b.constant(ir.Int, result.lo)
	}
	x, y := b.facts[in.A].interval, b.facts[in.B].interval
	switch in.Op {
	case ir.Add, ir.Sub, ir.Mul:
		return b.common(&ir.Instr{Op: checked(in.Op), Type: ir.Int, A: in.A, B: in.B})
	case ir.And:
		if y.lo == y.hi && isPowerOfTwo(y.lo+1) && x.within(interval{0, y.lo}) {
			return in.A
		}
	case ir.Mod:
		if x.within(interval{0, y.lo - 1}) {
			return in.A
		}
	case ir.Div:
		if y.lo == y.hi && isPowerOfTwo(y.lo) && x.lo >= 0 {
			return b.binary(ir.Sar, ir.Int, in.A, b.log2(y.lo))
		}
	case ir.Abs:
		if x.lo >= 0 {
			return in.A
		}
	case ir.Min, ir.Max:
		low, high := in.A, in.B
		if in.Op == ir.Max {
			low, high = high, low
		}
		if x.hi <= y.lo {
			return low
		}
		if y.hi <= x.lo {
			return high
		}
	}
	return ir.None
}

// foldWithConstant has the rules for an integer op whose B is the constant k.
func (b *Builder) foldWithConstant(in *ir.Instr, k int64) ir.Ref {
	t := in.Type
	switch in.Op {
	case ir.Sub:
		return b.binary(ir.Add, t, in.A, b.constant(t, -k))
	case ir.Add, ir.And, ir.Or, ir.Xor:
		return b.foldAssociative(in, k)
	case ir.Mul:
		switch {
		case k == 0:
			return in.B
		case k == -1 && b.typeOf(in.A) == t:
			return b.unary(ir.Neg, t, in.A)
		case isPowerOfTwo(k):
			return b.binary(ir.Shl, t, in.A, b.log2(k))
		}
	case ir.Div:
		if k == 1 {
			return in.A
		}
	case ir.Mod:
		if isPowerOfTwo(k) {
			return b.binary(ir.And, t, in.A, b.constant(t, k-1))
		}
	case ir.Shl, ir.Shr, ir.Sar, ir.Rol, ir.Ror:
		count := k & (bitWidth(t) - 1)
		if count == 0 {
			return in.A
		}
		in.B = b.constant(ir.Int, count)
	}
	return ir.None
}

func (b *Builder) foldAssociative(in *ir.Instr, k int64) ir.Ref {
	switch {
	case in.Op == ir.And && k == -1, in.Op != ir.And && k == 0:
		return in.A
	case in.Op == ir.And && k == 0, in.Op == ir.Or && k == -1:
		return in.B
	case in.Op == ir.Xor && k == -1 && in.Type != ir.Value:
		return b.unary(ir.Not, in.Type, in.A)
	}
	x := b.definition(in.A)
	if inner, constant := b.Constant(x.B); constant && (x.Op == in.Op || unchecked(x.Op) == in.Op) {
		both, _ := evaluateInteger(in.Op, in.Type, inner, k)
		return b.binary(in.Op, in.Type, x.A, b.constant(in.Type, both))
	}
	return ir.None
}
