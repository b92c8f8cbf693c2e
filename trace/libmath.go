package trace

import (
	"slices"

	"moontrace/interp"
	"moontrace/ir"
)

// The rules of the math and bit libraries.

func areNumbers(args []value, least int) bool {
	return len(args) >= least && !slices.ContainsFunc(args, func(v value) bool { return !v.seen.IsNumber() })
}

var intrinsicOps = [interp.IntrinsicCount]ir.Op{
	interp.MathAbs: ir.Abs, interp.MathFloor: ir.Floor, interp.MathCeil: ir.Ceil, interp.MathSqrt: ir.Sqrt,
	interp.MathMin: ir.Min, interp.MathMax: ir.Max,
	interp.BitNot: ir.Not, interp.BitSwap: ir.ByteSwap, interp.BitAnd: ir.And, interp.BitOr: ir.Or, interp.BitXor: ir.Xor,
	interp.BitShiftLeft: ir.Shl, interp.BitShiftRight: ir.Shr, interp.BitShiftArithmetic: ir.Sar,
	interp.BitRotateLeft: ir.Rol, interp.BitRotateRight: ir.Ror,
}

// round is the rule of the functions that are one instruction on one float.
func (r *Recorder) round(args []value) []ir.Ref {
	if !areNumbers(args, 1) {
		return nil
	}
	return results(r.narrowed(r.convert(intrinsicOps[r.row().Intrinsic], ir.Float, r.float(args[0]))))
}

// narrowed returns the Int from which a Float was made, or else the Float.
func (r *Recorder) narrowed(f ir.Ref) ir.Ref {
	if in := r.At(f); in.Op == ir.ToFloat && r.typeOf(in.A) == ir.Int {
		return in.A
	}
	return f
}

func (r *Recorder) extreme(args []value) []ir.Ref {
	if !areNumbers(args, 1) {
		return nil
	}
	result := r.float(args[0])
	for _, arg := range args[1:] {
		result = r.op(intrinsicOps[r.row().Intrinsic], ir.Float, result, r.float(arg))
	}
	return results(r.narrowed(result))
}

func (r *Recorder) libmCall(args []value) []ir.Ref {
	for f := range interp.MathCount {
		switch {
		case f.String() != r.row().Name:
		case f.IsBinary() && areNumbers(args, 2):
			return results(r.libm(f, r.float(args[0]), r.float(args[1])))
		case !f.IsBinary() && areNumbers(args, 1) && len(args) == 1:
			return results(r.libm(f, r.float(args[0]), ir.None))
		}
	}
	return nil
}

func (r *Recorder) scale(args []value) []ir.Ref {
	if !areNumbers(args, 1) {
		return nil
	}
	factor := r.row().Direct.(func(*interp.VM, float64) float64)(r.vm, 1)
	return results(r.op(ir.Mul, ir.Float, r.float(args[0]), r.Float(factor)))
}

func (r *Recorder) directMath(args []value) []ir.Ref {
	if !areNumbers(args, 2) {
		return nil
	}
	return results(r.callGo(r.direct(false, 0), ir.Float, r.float(args[0]), r.float(args[1])))
}

func (r *Recorder) random(args []value) []ir.Ref {
	if !areNumbers(args, 0) {
		return nil
	}
	var low, span ir.Ref
	switch len(args) {
	case 0:
		return results(r.nextRandom())
	case 1:
		low, span = r.Float(1), r.float(args[0])
	default:
		low = r.float(args[0])
		span = r.op(ir.Add, ir.Float, r.op(ir.Sub, ir.Float, r.float(args[1]), low), r.Float(1))
	}
	scaled := r.op(ir.Mul, ir.Float, r.nextRandom(), span)
	return results(r.op(ir.Add, ir.Float, r.convert(ir.Floor, ir.Float, scaled), low))
}

func (r *Recorder) nextRandom() ir.Ref {
	r.callIf(r.test(ir.Eq, r.load(r.State(), vmRandomLeft), r.Int(0)), r.direct(true, 0), ir.None, ir.None)
	left := r.plus(r.load(r.State(), vmRandomLeft), -1)
	r.store(r.State(), vmRandomLeft, left)
	return r.loadAt(r.State(), left, vmRandomNumbers)
}

func (r *Recorder) bitCall(args []value) []ir.Ref {
	op := intrinsicOps[r.row().Intrinsic]
	shifts := op >= ir.Shl && op <= ir.Ror
	if !areNumbers(args, 1) || shifts && len(args) != 2 {
		return nil
	}
	result := r.bits(args[0])
	switch op {
	case ir.Nop:
	case ir.Not, ir.ByteSwap:
		result = r.convert(op, ir.Int, result)
	default:
		for _, arg := range args[1:] {
			result = r.op(op, ir.Int, result, r.bits(arg))
		}
	}
	return results(result)
}
