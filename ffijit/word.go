package ffijit

import (
	"math"
	"runtime"

	"moontrace/ffi"
	"moontrace/heap"
	"moontrace/ir"
	"moontrace/number"
)

// Shorthands for emitting IR, and the conversions between the forms of a word.

func (r rule) op(op ir.Op, a, b ir.Ref) ir.Ref {
	return r.Emit(ir.Instr{Op: op, Type: min(r.typeOf(a), ir.Word), A: a, B: b})
}

func (r rule) unary(op ir.Op, t ir.Type, a ir.Ref) ir.Ref {
	return r.Emit(ir.Instr{Op: op, Type: t, A: a})
}

func (r rule) shift(op ir.Op, a ir.Ref, count int) ir.Ref { return r.op(op, a, r.Int(int32(count))) }

func (r rule) guard(cond ir.Cond, a, b ir.Ref) {
	r.Emit(ir.Instr{Op: ir.Guard, Cond: cond, A: a, B: b})
}

func (r rule) test(cond ir.Cond, a, b ir.Ref) ir.Ref {
	return r.Emit(ir.Instr{Op: ir.Test, Type: ir.Int, Cond: cond, A: a, B: b})
}

func (r rule) choose(condition, yes, no ir.Ref) ir.Ref {
	return r.Emit(ir.Instr{Op: ir.Select, Type: r.typeOf(yes), A: yes, B: no, C: condition})
}

func (r rule) typeOf(ref ir.Ref) ir.Type { return r.At(ref).Type }

func (r rule) isConstant(ref ir.Ref) bool { return r.At(ref).Op == ir.Const }

func (r rule) isNonZero(word ir.Ref) ir.Ref {
	return r.test(ir.Ne, word, r.Emit(ir.Instr{Op: ir.Const, Type: r.typeOf(word)}))
}

func (r rule) boolean(b bool) ir.Ref { return r.Value(heap.Bool(b)) }

// literal returns a word that is known.
func (r rule) literal(s ffi.Scalar, word uint64) ir.Ref {
	if s.IsFloat() {
		return r.Float(math.Float64frombits(word))
	}
	return r.short(r.Word(word))
}

// wide returns an integer as a Word.
func (r rule) wide(word ir.Ref) ir.Ref {
	if r.typeOf(word) == ir.Int {
		return r.unary(ir.SignExtend, ir.Word, word)
	}
	return word
}

// low returns the low 32 bits of an integer.
func (r rule) low(word ir.Ref) ir.Ref {
	if r.typeOf(word) == ir.Int {
		return word
	}
	return r.unary(ir.Narrow, ir.Int, word)
}

// short returns an integer as an Int if it plainly fits one.
func (r rule) short(word ir.Ref) ir.Ref {
	in := r.At(word)
	if in.Op == ir.SignExtend || in.Op == ir.Const && in.K == int64(int32(in.K)) || r.ceiling(word) <= math.MaxInt32 {
		return r.low(word)
	}
	return word
}

// ceiling bounds an integer that is taken as unsigned.
func (r rule) ceiling(word ir.Ref) uint64 {
	in := r.At(word)
	k, constant := r.Constant(in.B)
	switch {
	case in.Type == ir.Int:
		if lo, hi := r.Range(word); lo >= 0 {
			return uint64(hi)
		}
	case in.Op == ir.Const:
		return uint64(in.K)
	case in.Op == ir.ZeroExtend:
		return min(r.ceiling(in.A), math.MaxUint32)
	case in.Op == ir.And && constant:
		return uint64(k)
	case in.Op == ir.Shr && constant:
		return math.MaxUint64 >> (k & 63)
	}
	return math.MaxUint64
}

// float returns a Float, or converts a signed integer to one.
func (r rule) float(word ir.Ref) ir.Ref {
	if r.typeOf(word) == ir.Float {
		return word
	}
	return r.unary(ir.ToFloat, ir.Float, r.short(word))
}

// unsignedFloat converts the halves exactly, so that only their sum is rounded.
func (r rule) unsignedFloat(word ir.Ref) ir.Ref {
	if r.ceiling(word) <= math.MaxInt64 {
		return r.float(word)
	}
	word = r.wide(word)
	high := r.op(ir.Mul, r.float(r.shift(ir.Shr, word, 32)), r.Float(1<<32))
	return r.op(ir.Add, high, r.float(r.unary(ir.ZeroExtend, ir.Word, r.low(word))))
}

// wholeOf returns a number as an integer if it was made from one, or else None.
func (r rule) wholeOf(x ir.Ref) ir.Ref {
	switch in := r.At(x); {
	case in.Type == ir.Int:
		return x
	case in.Op == ir.ToFloat && (r.typeOf(in.A) == ir.Int || r.ceiling(in.A) <= 1<<53):
		return in.A
	}
	return ir.None
}

// truncate does what number.Truncate does.
func (r rule) truncate(x ir.Ref) ir.Ref {
	if whole := r.wholeOf(x); whole != ir.None {
		return whole
	}
	if bits, constant := r.Constant(x); constant {
		return r.literal(ffi.I64, uint64(number.Truncate(math.Float64frombits(uint64(bits)))))
	}
	word := r.unary(ir.Truncate, ir.Word, x)
	if runtime.GOARCH == "arm64" { // It saturates.
		return r.choose(r.test(ir.Lt, x, r.Float(1<<63)), word, r.Word(1<<63))
	}
	return r.short(word)
}

// truncateUnsigned does what number.TruncateUnsigned does.
func (r rule) truncateUnsigned(x ir.Ref) ir.Ref {
	if whole := r.wholeOf(x); whole != ir.None {
		return whole
	}
	return r.truncate(r.choose(r.test(ir.Ge, x, r.Float(1<<63)), r.op(ir.Sub, x, r.Float(1<<64)), x))
}

// wrap gives the word that storing another and loading it again would give.
func (r rule) wrap(s ffi.Scalar, word ir.Ref) ir.Ref {
	switch unused := 32 - 8*s.Size(); s {
	case ffi.I8, ffi.I16:
		if lo, hi := r.Range(r.low(word)); lo < math.MinInt32>>unused || hi > math.MaxInt32>>unused {
			return r.shift(ir.Sar, r.shift(ir.Shl, r.low(word), unused), unused)
		}
		return r.low(word)
	case ffi.U8, ffi.U16:
		return r.op(ir.And, r.low(word), r.Int(int32(uint32(math.MaxUint32)>>unused)))
	case ffi.I32:
		return r.low(word)
	case ffi.U32:
		return r.short(r.unary(ir.ZeroExtend, ir.Word, r.low(word)))
	case ffi.F32:
		if in := r.At(word); in.Op != ir.Load || in.Access.Width != ir.Float32 {
			return r.reinterpret(word, s, s)
		}
		return word
	default:
		return word
	}
}
