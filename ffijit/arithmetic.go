package ffijit

import (
	"math"
	"math/bits"

	"moontrace/ctype"
	"moontrace/ffi"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/trace"
)

func (r rule) arithmetic(event interp.Event, a, b *operand) *ffi.Arithmetic {
	return r.PlanArithmetic(event, r.classOf(a), r.classOf(b))
}

func (r rule) operate(event interp.Event, a, b operand) ir.Ref {
	plan := r.arithmetic(event, &a, &b)
	if declineUnless(plan.Domain != ffi.Undefined); plan.Swapped {
		a, b = b, a
	}
	x, y := r.wide(r.word(plan.Left, a)), r.wide(r.word(plan.Right, b))
	switch plan.Domain {
	case ffi.Distance:
		return r.float(r.op(ir.Div, r.op(ir.Sub, x, y), r.Word(uint64(plan.Stride))))
	case ffi.Displacement:
		y = r.op(ir.Mul, y, r.Word(uint64(plan.Stride)))
	}
	switch unsigned := plan.Type.Unsigned; {
	case event == interp.MetaAdd:
		x = r.op(ir.Add, x, y)
	case event == interp.MetaSub:
		x = r.op(ir.Sub, x, y)
	case event == interp.MetaMul:
		x = r.op(ir.Mul, x, y)
	case event == interp.MetaUnm:
		x = r.op(ir.Neg, x, ir.None)
	case event != interp.MetaPow && int64(r.Convert(plan.Right, b.Seen)) > 0 && (r.Failures() == 0 || r.isConstant(y)):
		r.guard(ir.Gt, y, r.Word(0))
		x = r.divide(event, x, y, unsigned)
	case unsigned:
		x = r.Call(computeUnsignedCallee, ir.Word, r.Int(int32(event)), x, y)
	default:
		x = r.Call(computeCallee, ir.Word, r.Int(int32(event)), x, y)
	}
	return r.box(plan.Type, x)
}

// divide gives the quotient or the remainder, for a divisor that is positive even with a sign.
func (r rule) divide(event interp.Event, x, y ir.Ref, unsigned bool) ir.Ref {
	var quotient ir.Ref
	switch k, constant := r.Constant(y); {
	case unsigned && constant && k&(k-1) == 0 && event == interp.MetaMod:
		return r.op(ir.And, x, r.Word(uint64(k-1)))
	case unsigned && constant && k&(k-1) == 0:
		return r.shift(ir.Shr, x, bits.TrailingZeros64(uint64(k)))
	case unsigned && r.ceiling(x) > math.MaxInt64:
		// Half of x has no sign, and twice its quotient is at most one short.
		quotient = r.shift(ir.Shl, r.op(ir.Div, r.shift(ir.Shr, x, 1), y), 1)
		rest := r.op(ir.Sub, x, r.op(ir.Mul, quotient, y))
		short := r.test(ir.UGe, rest, y)
		if event == interp.MetaMod {
			return r.choose(short, r.op(ir.Sub, rest, y), rest)
		}
		return r.op(ir.Add, quotient, r.wide(short))
	}
	if quotient = r.op(ir.Div, x, y); event == interp.MetaMod {
		return r.op(ir.Sub, x, r.op(ir.Mul, quotient, y))
	}
	return quotient
}

var (
	signedConditions   = [...]ir.Cond{interp.MetaEq: ir.Eq, interp.MetaLt: ir.Lt, interp.MetaLe: ir.Le}
	unsignedConditions = [...]ir.Cond{interp.MetaEq: ir.Eq, interp.MetaLt: ir.ULt, interp.MetaLe: ir.ULe}
)

func (r rule) compare(event interp.Event, a, b operand) trace.Comparison {
	plan := r.arithmetic(event, &a, &b)
	declineUnless(plan.Domain != ffi.Undefined)
	return r.compareWords(event, plan, a, b, plan.Type.Unsigned)
}

func (r rule) compareWords(event interp.Event, plan *ffi.Arithmetic, a, b operand, unsigned bool) trace.Comparison {
	c := trace.Comparison{Cond: signedConditions[event], A: r.short(r.word(plan.Left, a)), B: r.short(r.word(plan.Right, b))}
	if unsigned {
		c.Cond = unsignedConditions[event]
	}
	if r.typeOf(c.A) != r.typeOf(c.B) { // Extending keeps the order of two Ints, with or without a sign.
		c.A, c.B = r.wide(c.A), r.wide(c.B)
	}
	c.Holds = ffi.Compare(event, r.Convert(plan.Left, a.Seen), r.Convert(plan.Right, b.Seen), unsigned)
	return c
}

// metaOperator is the rule for an operator that has reached its metamethod, and so is one for a metatype.
func (r rule) metaOperator(event interp.Event, args []operand) {
	declineUnless(len(args) == 2)
	a, b := args[0], args[1]
	plan := &ffi.Arithmetic{}
	if r.classOf(&a); event != interp.MetaLen && event != interp.MetaConcat {
		plan = r.arithmetic(event, &a, &b)
	}
	declineUnless(plan.Domain == ffi.Undefined)
	for _, v := range [...]operand{a, b} {
		if r.classOf(&v); v.Seen.IsCdata() {
			r.AssumeSize(ffi.Owner(r.TypeOf(v.Seen).Referent()))
		}
	}
	for _, v := range [...]operand{a, b} {
		if !v.Seen.IsCdata() {
			continue
		}
		if handler := r.handler(ffi.Owner(r.TypeOf(v.Seen)), r.Name(event)); handler.Seen != heap.Nil {
			r.PassOn(handler)
			return
		}
	}
	if declineUnless(event == interp.MetaEq); plan.Left == nil || plan.Right == nil {
		r.Return(r.boolean(false))
		return
	}
	c := r.compareWords(event, plan, a, b, true)
	r.Return(r.choose(r.test(c.Cond, c.A, c.B), r.boolean(true), r.boolean(false)))
}

var bitOps = [...]ir.Op{
	interp.BitNot: ir.Not, interp.BitSwap: ir.ByteSwap, interp.BitAnd: ir.And, interp.BitOr: ir.Or, interp.BitXor: ir.Xor,
	interp.BitShiftLeft: ir.Shl, interp.BitShiftRight: ir.Shr, interp.BitShiftArithmetic: ir.Sar,
	interp.BitRotateLeft: ir.Rol, interp.BitRotateRight: ir.Ror,
}

// bitWord converts an operand of a bit operation.
func (r rule) bitWord(t *ctype.Type, v operand) ir.Ref {
	declineUnless(v.Seen.IsNumber() || v.Seen.IsCdata())
	return r.wide(r.wordAs(t, v, ffi.Implicit))
}

// lowBits converts an operand as the 32-bit functions of the bit module do.
func (r rule) lowBits(v operand) ir.Ref {
	if v.Seen.IsNumber() {
		return r.unary(ir.ToBit, ir.Int, r.float(r.Typed(v).Ref))
	}
	return r.low(r.bitWord(r.BitType(interp.BitToBit, v.Seen), v))
}

func (r rule) bitOperator(op interp.Op, a, b operand) ir.Ref {
	operation := ffi.BitOperation(op)
	t, emitted := r.BitType(operation, a.Seen, b.Seen), bitOps[operation]
	if t == nil {
		return r.op(emitted, r.lowBits(a), r.low(r.bitWord(r.Types.Type(ctype.Int64), b)))
	}
	x, y := r.bitWord(t, a), r.bitWord(t, b)
	switch {
	case emitted == ir.Not:
		y = ir.None
	case !emitted.Is(ir.Commutes):
		y = r.low(y)
	}
	return r.box(t, r.op(emitted, x, y))
}

// bitFunction is the rule of the bit module's functions, when an argument is cdata.
func (r rule) bitFunction(operation interp.Intrinsic, args []operand) {
	seen := make([]heap.Value, len(args))
	for i, arg := range args {
		seen[i] = arg.Seen
	}
	t, op := r.BitType(operation, seen...), bitOps[operation]
	var word ir.Ref
	if t == nil || operation == interp.BitToBit {
		t, word = nil, r.lowBits(args[0])
	} else {
		word = r.bitWord(t, args[0])
	}
	switch op {
	case ir.Nop:
	case ir.Not, ir.ByteSwap:
		word = r.op(op, word, ir.None)
	case ir.And, ir.Or, ir.Xor:
		for _, arg := range args[1:] {
			word = r.op(op, word, r.bitWord(t, arg))
		}
	default:
		declineUnless(len(args) > 1)
		word = r.op(op, word, r.lowBits(args[1]))
	}
	if t != nil {
		word = r.box(t, word)
	}
	r.Return(word)
}
