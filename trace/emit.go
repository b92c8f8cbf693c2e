package trace

import (
	"math"
	"slices"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

// Shorthands for emitting IR, and the conversions between the forms of a value.

func (r *Recorder) op(op ir.Op, t ir.Type, a, b ir.Ref) ir.Ref {
	return r.Emit(ir.Instr{Op: op, Type: t, A: a, B: b})
}

func (r *Recorder) convert(op ir.Op, t ir.Type, a ir.Ref) ir.Ref { return r.op(op, t, a, ir.None) }

func (r *Recorder) offset(address ir.Ref, bytes int64) ir.Ref {
	if bytes == 0 {
		return address
	}
	return r.op(ir.Add, ir.Word, address, r.Word(uint64(bytes)))
}

func (r *Recorder) plus(i ir.Ref, k int32) ir.Ref { return r.op(ir.Add, ir.Int, i, r.Int(k)) }

func (r *Recorder) guard(cond ir.Cond, a, b ir.Ref) {
	r.Emit(ir.Instr{Op: ir.Guard, Cond: cond, A: a, B: b})
}

// guess is guard for a speculation whose failures are counted on their own.
func (r *Recorder) guess(kind ir.Guess, cond ir.Cond, a, b ir.Ref) {
	r.exit.guess = kind
	r.guard(cond, a, b)
	r.exit.guess = ir.GuessValue
}

// expect guards that a condition holds, or that it does not.
func (r *Recorder) expect(holds bool, cond ir.Cond, a, b ir.Ref) {
	if !holds {
		cond = cond.Not(r.typeOf(a))
	}
	r.guard(cond, a, b)
}

// guardTo is guard with an exit of its own.
func (r *Recorder) guardTo(pc *interp.Instr, reason ir.Reason, cond ir.Cond, a, b ir.Ref) {
	saved := r.exit
	r.exit = exit{pc: pc, reason: reason}
	r.guard(cond, a, b)
	r.exit = saved
}

func (r *Recorder) test(cond ir.Cond, a, b ir.Ref) ir.Ref {
	return r.Emit(ir.Instr{Op: ir.Test, Type: ir.Int, Cond: cond, A: a, B: b})
}

func (r *Recorder) choose(condition, yes, no ir.Ref) ir.Ref {
	return r.Emit(ir.Instr{Op: ir.Select, Type: r.typeOf(yes), A: yes, B: no, C: condition})
}

func (r *Recorder) load(base ir.Ref, f field) ir.Ref { return r.loadAt(base, ir.None, f) }

func (r *Recorder) loadAt(base, index ir.Ref, f field) ir.Ref {
	return r.Emit(ir.Instr{Op: ir.Load, Type: f.content, A: base, B: index, K: f.offset, Access: f.indexed(index)})
}

func (r *Recorder) store(base ir.Ref, f field, v ir.Ref) { r.storeAt(base, ir.None, f, v) }

func (r *Recorder) storeAt(base, index ir.Ref, f field, v ir.Ref) {
	r.Emit(ir.Instr{Op: ir.Store, A: base, B: index, C: v, K: f.offset, Access: f.indexed(index)})
}

// barrier goes with a store into an object, unless none of the stored values can be collectable.
func (r *Recorder) barrier(object, index ir.Ref, stored ...ir.Ref) {
	if slices.ContainsFunc(stored, r.mayBeCollectable) {
		r.op(ir.Barrier, ir.Void, object, index)
	}
}

func (r *Recorder) mayBeCollectable(ref ir.Ref) bool {
	in := r.At(ref)
	if in.Op == ir.Box {
		in = r.At(in.A)
	}
	if in.Op == ir.Const && in.Type == ir.Value {
		return heap.Value(in.K).IsCollectable()
	}
	return in.Type != ir.Float && in.Type != ir.Int
}

// callGo calls a helper.
func (r *Recorder) callGo(callee *ir.Callee, result ir.Type, args ...ir.Ref) ir.Ref {
	in := ir.Instr{Op: ir.Call, Type: result, K: r.Callee(callee)}
	for i, arg := range slices.Backward(args) {
		switch {
		case i == 0:
			in.A = arg
		case i == 1:
			in.B = arg
		case in.C == ir.None:
			in.C = arg
		default:
			in.C = r.op(ir.Args, ir.Void, arg, in.C)
		}
	}
	return r.Emit(in)
}

func (r *Recorder) callIf(condition ir.Ref, callee *ir.Callee, a, b ir.Ref) {
	r.Emit(ir.Instr{Op: ir.CallIf, A: a, B: b, C: condition, K: r.Callee(callee)})
}

func (r *Recorder) typeOf(ref ir.Ref) ir.Type { return r.At(ref).Type }

func (r *Recorder) isConstant(ref ir.Ref) bool { return r.At(ref).Op == ir.Const }

// literal returns a constant that something else keeps alive, such as the function that it is written in.
func (r *Recorder) literal(v heap.Value) value {
	switch {
	case v.IsNumber():
		return value{r.Float(v.Float()), v}
	case v.Tag() == heap.TagPrimitive:
		return value{r.Value(v), v}
	}
	return value{r.Object(ir.ObjectType(v.Tag()), v.Address()), v}
}

// constant is literal for any value.
func (r *Recorder) constant(v heap.Value) value {
	if v.IsCollectable() && !slices.Contains(r.Objects, v) {
		r.Objects = append(r.Objects, v)
	}
	return r.literal(v)
}

// pin guards that a value has the bits that were seen, and returns it as a constant.
func (r *Recorder) pin(v value) value { return r.pinAs(ir.GuessValue, v) }

func (r *Recorder) pinAs(kind ir.Guess, v value) value {
	if r.isConstant(v.ref) {
		return r.literal(v.seen)
	}
	pinned := r.constant(v.seen)
	r.guess(kind, ir.Eq, r.box(v.ref), r.Value(v.seen))
	r.refine(v.ref, pinned.ref)
	return pinned
}

func (r *Recorder) box(ref ir.Ref) ir.Ref {
	if r.typeOf(ref) == ir.Value {
		return ref
	}
	return r.convert(ir.Box, ir.Value, ref)
}

func (r *Recorder) unbox(ref ir.Ref, t ir.Type) ir.Ref {
	if r.typeOf(ref) != ir.Value {
		return ref
	}
	typed := r.convert(ir.Unbox, t, ref)
	r.refine(ref, typed)
	return typed
}

// typed guards that a value has the type that was seen. Nil, false and true each count as a type.
func (r *Recorder) typed(v value) value {
	switch {
	case v.seen.IsNumber():
		return value{r.unbox(v.ref, ir.Float), v.seen}
	case v.seen.Tag() == heap.TagPrimitive:
		return r.pin(v)
	}
	return value{r.unbox(v.ref, ir.ObjectType(v.seen.Tag())), v.seen}
}

// float returns a number as a Float.
func (r *Recorder) float(v value) ir.Ref {
	ref := r.unbox(v.ref, ir.Float)
	if r.typeOf(ref) == ir.Float && !r.isConstant(ref) && isInt(v.seen) && r.wholes[ref] == 0 {
		r.wholes[ref] = seenWhole
	}
	if r.typeOf(ref) == ir.Int {
		return r.convert(ir.ToFloat, ir.Float, ref)
	}
	return ref
}

// exactInt returns the Int that a value is. Minus zero is none.
func exactInt(v heap.Value) (int32, bool) {
	f := v.Float()
	if !(f >= math.MinInt32 && f <= math.MaxInt32) {
		return 0, false
	}
	return int32(f), heap.Int(int(int32(f))) == v
}

func isInt(v heap.Value) bool {
	_, ok := exactInt(v)
	return ok
}

// Whether ToInt lets minus zero pass as 0.
const (
	exactly   = 0
	anyZeroes = 1
)

// integer returns as an Int a number that isInt accepts.
func (r *Recorder) integer(v value, zeroes int64) ir.Ref {
	ref := r.unbox(v.ref, ir.Int)
	if r.typeOf(ref) == ir.Float {
		if in := r.At(ref); (in.Op == ir.Add || in.Op == ir.Sub) && r.isConstant(in.B) && r.wholes[in.A] == seenWhole && r.isVariable(in.A) {
			r.convert(ir.ToInt, ir.Int, in.A) // Its neighbours, and its next value, then need no conversion.
		} else if r.isVariable(ref) {
			zeroes = exactly
		}
		return r.Emit(ir.Instr{Op: ir.ToInt, Type: ir.Int, A: r.splitSum(ref), K: zeroes})
	}
	return ref
}

// isVariable reports whether a Float was computed outside the trace, and may be guessed to be an Int.
func (r *Recorder) isVariable(f ir.Ref) bool {
	op := r.At(f).Op
	return (op == ir.Unbox || op == ir.Cast || op == ir.Param) && r.narrows() && r.failed(ir.GuessValue) == 0
}

// expectNil guards that a value is nil if it was, and otherwise that it is not.
func (r *Recorder) expectNil(v value) {
	if r.typeOf(v.ref) == ir.Value {
		r.expect(v.seen == heap.Nil, ir.Eq, v.ref, r.Value(heap.Nil))
	}
}

// expectTruth guards that a value is as true or false as it was.
func (r *Recorder) expectTruth(v value) {
	if r.typeOf(v.ref) == ir.Value {
		r.expect(v.seen.Truthy(), ir.ULt, v.ref, r.Value(heap.False))
	}
}

// boolean turns an Int into true or false.
func (r *Recorder) boolean(condition ir.Ref) ir.Ref {
	return r.choose(condition, r.Value(heap.True), r.Value(heap.False))
}

// tagLimit returns the least Value with a tag.
func (r *Recorder) tagLimit(tag heap.Tag) ir.Ref { return r.Value(heap.Tagged(tag, 0)) }
