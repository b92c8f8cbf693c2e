package opt

import (
	"math"

	"moontrace/ir"
)

// Narrowing moves arithmetic on integers from floats to Ints. Sums and products of small integers are
// exact as floats, so only overflow and -0 can tell the two apart.

const (
	maxNarrowedNodes = 32
	// Below this magnitude float arithmetic on integers is exact, and ToBit is their value modulo 2^32.
	exactLimit = 1<<51 - 1
)

func (b *Builder) narrow(in *ir.Instr) ir.Ref {
	switch in.Op {
	case ir.ToBit, ir.ToInt:
		tree := integerTree{Builder: b, wraps: in.Op == ir.ToBit, budget: maxNarrowedNodes}
		if bounds, minusZero, ok := tree.measure(in.A); ok && (!minusZero || tree.wraps || in.K != 0) {
			result := tree.emit(in.A)
			if tree.wraps {
				b.facts[in.A].wrapped, b.facts[in.A].whole = result, bounds
			}
			return result
		}
	case ir.Add, ir.Sub, ir.Mul, ir.Min, ir.Max:
		if in.Type == ir.Float {
			return b.narrowArithmetic(in)
		}
	case ir.Floor:
		return b.narrowQuotient(b.definition(in.A))
	}
	return ir.None
}

// integerInterval bounds a Float that is an Int, or a constant that could be one.
func (b *Builder) integerInterval(f ir.Ref) (bounds interval, ok bool) {
	if k, constant := b.Constant(f); constant {
		i, ok := exactInt(k)
		return interval{i, i}, ok
	}
	i := b.integer(f)
	return b.facts[i].interval, i != ir.None
}

// asInt returns a Float that integerInterval accepts as an Int. A larger integer constant wraps around.
func (b *Builder) asInt(f ir.Ref) ir.Ref {
	if k, constant := b.Constant(f); constant {
		return b.constant(ir.Int, int64(floatOf(k)))
	}
	return b.integer(f)
}

// givesMinusZero reports whether a product can be of zero and a negative number.
func givesMinusZero(x, y interval) bool {
	return x.lo < 0 && y.overlaps(interval{}) || y.lo < 0 && x.overlaps(interval{})
}

// narrowArithmetic computes on Ints where their ranges show that this needs no check.
func (b *Builder) narrowArithmetic(in *ir.Instr) ir.Ref {
	x, ok := b.integerInterval(in.A)
	if !ok {
		return ir.None
	}
	y, ok := b.integerInterval(in.B)
	if !ok || in.Op == ir.Mul && givesMinusZero(x, y) {
		return ir.None
	}
	if in.Op != ir.Min && in.Op != ir.Max && !exactInterval(in.Op, x, y).within(anyInt) {
		return ir.None
	}
	return b.unary(ir.ToFloat, ir.Float, b.binary(in.Op, ir.Int, b.asInt(in.A), b.asInt(in.B)))
}

// narrowQuotient gives the floor of an Int divided by a positive integer constant.
func (b *Builder) narrowQuotient(quotient ir.Instr) ir.Ref {
	k, constant := b.Constant(quotient.B)
	if !constant || quotient.Op != ir.Div && quotient.Op != ir.Mul {
		return ir.None
	}
	dividend, f := b.integer(quotient.A), floatOf(k)
	if quotient.Op == ir.Mul {
		if fraction, _ := math.Frexp(f); fraction != 0.5 {
			return ir.None
		}
		f = 1 / f
	}
	switch divisor, ok := exactInt(bitsOf(f)); {
	case dividend == ir.None || !ok:
	case isPowerOfTwo(divisor):
		return b.unary(ir.ToFloat, ir.Float, b.binary(ir.Sar, ir.Int, dividend, b.log2(divisor)))
	case divisor > 0 && b.facts[dividend].lo >= 0:
		return b.unary(ir.ToFloat, ir.Float, b.binary(ir.Div, ir.Int, dividend, b.constant(ir.Int, divisor)))
	}
	return ir.None
}

func (b *Builder) narrowComparison(in *ir.Instr) {
	_, first := b.integerInterval(in.A)
	_, second := b.integerInterval(in.B)
	if !first || !second {
		return
	}
	in.A, in.B = b.asInt(in.A), b.asInt(in.B)
	in.Cond = [ir.CondCount]ir.Cond{
		ir.Eq: ir.Eq, ir.Ne: ir.Ne, ir.Lt: ir.Lt, ir.Ge: ir.Ge, ir.Le: ir.Le, ir.Gt: ir.Gt,
		ir.ULt: ir.Lt, ir.UGe: ir.Ge, ir.ULe: ir.Le, ir.UGt: ir.Gt,
	}[in.Cond]
}

// integerTree is a float expression of sums, differences and products whose leaves are integers.
type integerTree struct {
	*Builder
	wraps  bool // Only the low 32 bits of the result matter. Otherwise each step is checked.
	budget int
}

// measure bounds the expression f and says whether it can be -0. It fails unless f is such a tree.
func (t *integerTree) measure(f ir.Ref) (bounds interval, minusZero, ok bool) {
	if bounds, ok := t.integerInterval(f); ok {
		return bounds, false, true
	}
	if k, constant := t.Constant(f); constant {
		i := int64(floatOf(k))
		return interval{i, i}, false, t.wraps && float64(i) == floatOf(k) && math.Abs(floatOf(k)) <= exactLimit
	}
	in := t.definition(f)
	if t.isWrapped(f) {
		return t.facts[f].whole, true, true
	}
	if in.Op == ir.ToFloat {
		return interval{0, math.MaxUint32}, false, t.wraps && t.definition(in.A).Op == ir.ZeroExtend
	}
	if t.budget--; t.budget < 0 || in.Op != ir.Neg && checked(in.Op) == ir.Nop {
		return bounds, false, false
	}
	x, xMinusZero, ok := t.measure(in.A)
	if !ok || in.Op == ir.Neg {
		return interval{-x.hi, -x.lo}, x.overlaps(interval{}), ok
	}
	y, yMinusZero, ok := t.measure(in.B)
	if !ok || in.Op == ir.Mul && t.wraps && x.magnitude()*y.magnitude() > exactLimit {
		return bounds, false, false
	}
	switch in.Op {
	case ir.Add:
		minusZero = xMinusZero && yMinusZero
	case ir.Sub:
		minusZero = xMinusZero
	default:
		minusZero = xMinusZero || yMinusZero || givesMinusZero(x, y)
	}
	bounds = exactInterval(in.Op, x, y)
	if t.wraps {
		return bounds, minusZero, bounds.magnitude() <= exactLimit
	}
	ok = bounds.overlaps(anyInt)
	bounds.restrict(anyInt)
	return bounds, minusZero, ok
}

// isWrapped reports whether an earlier tree has already done the work for f, as in a hash that goes round after round.
func (t *integerTree) isWrapped(f ir.Ref) bool {
	return t.wraps && t.facts[f].wrapped != ir.None && t.definition(f).Op != ir.Nop
}

func (x interval) magnitude() float64 { return float64(max(-x.lo, x.hi)) }

// emit computes a measured tree on Ints.
func (t *integerTree) emit(f ir.Ref) ir.Ref {
	if i := t.asInt(f); i != ir.None {
		return i
	}
	if t.isWrapped(f) {
		return t.facts[f].wrapped
	}
	in := t.Code[f]
	var x, y ir.Ref
	switch in.Op {
	case ir.ToFloat:
		return t.Code[in.A].A
	case ir.Neg:
		in.Op, x, y = ir.Sub, t.Int(0), t.emit(in.A)
	default:
		x, y = t.emit(in.A), t.emit(in.B)
	}
	if !t.wraps {
		in.Op = checked(in.Op)
	}
	return t.binary(in.Op, ir.Int, x, y)
}

// IsInteger reports whether a Float is known to be an Int.
func (b *Builder) IsInteger(f ir.Ref) bool { return b.integer(f) != ir.None }

// Wrapped returns a Float modulo 2^32 as an Int, or None unless it is sure to be an integer.
func (b *Builder) Wrapped(f ir.Ref) ir.Ref {
	tree := integerTree{Builder: b, wraps: true, budget: maxNarrowedNodes}
	if _, _, ok := tree.measure(f); !ok {
		return ir.None
	}
	return b.unary(ir.ToBit, ir.Int, f)
}
