package trace

import (
	"cmp"
	"math"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

// smallInteger bounds the operands for which checked integer arithmetic is a good guess. Hashes and other
// values that fill 32 bits stay floats, whose sums a later bit operation narrows without any check.
const smallInteger = 1 << 24

var floatOps = [...]ir.Op{interp.OpAdd: ir.Add, interp.OpSub: ir.Sub, interp.OpMul: ir.Mul, interp.OpDiv: ir.Div}

func (r *Recorder) operands() (a, b value) {
	operand := func(slot int) value {
		if slot < 0 {
			return r.literal(r.in.K)
		}
		return r.get(slot)
	}
	left, right := r.in.Operands()
	return operand(left), operand(right)
}

func isNumeric(v heap.Value) bool {
	_, ok := interp.ToNumber(v)
	return ok
}

// coerce converts a string as arithmetic does. The result is nil if it is no numeral.
func (r *Recorder) coerce(v value) value {
	if !v.seen.IsString() {
		return v
	}
	return value{r.callGo(parseNumberCallee, ir.Value, r.typed(v).ref), parseNumber(r.vm, v.seen.Str())}
}

func (r *Recorder) arithmetic() {
	a, b := r.operands()
	if isNumeric(a.seen) && isNumeric(b.seen) {
		r.set(int(r.in.A), r.calculate(r.in.Op.Arithmetic(), r.coerce(a), r.coerce(b)))
		return
	}
	if r.operateForeign(a, b) {
		return
	}
	a, b = r.typed(a), r.typed(b)
	if interp.IsText(a.seen) && interp.IsText(b.seen) {
		r.leave()
	}
	r.callMetamethod(r.eitherMetamethod(a, b, interp.ArithmeticEvent(r.in.Op)), a, b)
}

func (r *Recorder) calculate(op interp.Op, a, b value) ir.Ref {
	switch {
	case op == interp.OpNegate:
		return r.convert(ir.Neg, ir.Float, r.float(a))
	case op == interp.OpPow:
		return r.libm(interp.Pow, r.float(a), r.float(b))
	case op == interp.OpMod:
		return r.modulo(a, b)
	case op == interp.OpAdd && r.areSmallInts(a, b):
		return r.op(ir.AddChecked, ir.Int, r.integer(a, exactly), r.integer(b, exactly))
	case op == interp.OpSub && r.areSmallInts(a, b):
		return r.op(ir.SubChecked, ir.Int, r.integer(a, exactly), r.integer(b, exactly))
	}
	return r.op(floatOps[op], ir.Float, r.float(a), r.float(b))
}

func isSmall(v heap.Value) bool { return isInt(v) && math.Abs(v.Float()) < smallInteger }

// isKnownInt reports whether a number needs no guard to become an Int.
func (r *Recorder) isKnownInt(v value) bool {
	in := r.At(v.ref)
	return in.Type == ir.Int || in.Op == ir.Const && isInt(v.seen) || in.Type == ir.Float && r.IsInteger(v.ref)
}

func (r *Recorder) narrows() bool { return r.Limits.Passes&narrowing != 0 && !r.site().floats }

// areSmallInts wants one operand that is an Int already. Converting the other costs no more than converting that would,
// unless it is a quotient, which is whole only by luck.
func (r *Recorder) areSmallInts(a, b value) bool {
	leads := func(v, other value) bool {
		if in := r.At(other.ref); in.Type == ir.Float && (in.Op == ir.Div || in.Op == ir.Mul && r.isFraction(in.B)) {
			return false
		}
		return r.isKnownInt(v) && (!r.isConstant(v.ref) || r.isKnownInt(other))
	}
	return (leads(a, b) || leads(b, a)) && isSmall(a.seen) && isSmall(b.seen) && r.narrows()
}

func (r *Recorder) isFraction(f ir.Ref) bool {
	bits, constant := r.Constant(f)
	return constant && !isInt(heap.Value(bits))
}

func (r *Recorder) modulo(a, b value) ir.Ref {
	if (isSmall(a.seen) || r.isKnownInt(a)) && isInt(b.seen) && b.seen.Float() > 0 && r.narrows() {
		dividend, divisor := r.integer(a, anyZeroes), r.integer(b, anyZeroes)
		r.guard(ir.Gt, divisor, r.Int(0))
		return r.op(ir.Mod, ir.Int, dividend, divisor)
	}
	x, y := r.float(a), r.float(b)
	if fraction, exponent := math.Frexp(b.seen.Float()); r.isConstant(y) && fraction == 0.5 && exponent > 0 && exponent <= 33 && r.narrows() {
		if low := r.Wrapped(x); low != ir.None {
			if low = r.op(ir.And, ir.Int, low, r.Int(int32(int64(1)<<(exponent-1)-1))); exponent <= 32 {
				return low
			}
			return r.convert(ir.ToFloat, ir.Float, r.convert(ir.ZeroExtend, ir.Word, low))
		}
	}
	quotient := r.convert(ir.Floor, ir.Float, r.op(ir.Div, ir.Float, x, y))
	return r.op(ir.Sub, ir.Float, x, r.op(ir.Mul, ir.Float, quotient, y))
}

// libm applies a math function as VM.Math does. A unary one has no y.
func (r *Recorder) libm(f interp.MathFunction, x, y ir.Ref) ir.Ref {
	if f == interp.Pow && y == r.Float(2) {
		return r.op(ir.Mul, ir.Float, x, x)
	}
	address := r.vm.MathAddress(f)
	if address == 0 {
		return r.callGo(mathCallee, ir.Float, r.Int(int32(f)), x, cmp.Or(y, x))
	}
	if r.math[f] == nil {
		r.math[f] = &ir.Callee{Name: f.String(), Address: address, C: true}
	}
	result := r.Emit(ir.Instr{Op: ir.Call, Type: ir.Float, A: x, B: y, K: r.Callee(r.math[f])})
	if f == interp.Pow && !r.isConstant(y) {
		return r.choose(r.test(ir.Eq, y, r.Float(2)), r.op(ir.Mul, ir.Float, x, x), result)
	}
	return result
}

var bitOps = [...]ir.Op{
	interp.OpBitAnd: ir.And, interp.OpBitOr: ir.Or, interp.OpBitXor: ir.Xor,
	interp.OpShiftLeft: ir.Shl, interp.OpShiftRight: ir.Shr, interp.OpShiftArithmetic: ir.Sar,
}

// bits converts a number as bit.tobit does.
func (r *Recorder) bits(v value) ir.Ref {
	if r.typeOf(v.ref) == ir.Int {
		return v.ref
	}
	return r.convert(ir.ToBit, ir.Int, r.splitSum(r.float(v)))
}

func (r *Recorder) bitOperator() {
	switch a, b := r.operands(); {
	case r.bitwiseForeign(a, b):
	case !a.seen.IsNumber() || !b.seen.IsNumber():
		r.leave()
	case r.in.Op == interp.OpBitNot:
		r.set(int(r.in.A), r.convert(ir.Not, ir.Int, r.bits(a)))
	default:
		r.set(int(r.in.A), r.op(bitOps[r.in.Op], ir.Int, r.bits(a), r.bits(b)))
	}
}
