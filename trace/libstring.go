package trace

import (
	"math"

	"moontrace/heap"
	"moontrace/ir"
)

// The rules of the string library.

// maxBytes bounds the bytes that string.byte loads without a call.
const maxBytes = 8

func startsWithString(args []value) bool { return len(args) > 0 && args[0].seen.IsString() }

func (r *Recorder) stringLen(args []value) []ir.Ref {
	if !startsWithString(args) {
		return nil
	}
	return results(r.stringLength(r.typed(args[0])))
}

// position returns an optional argument that is an integer, or false if it is something else.
func (r *Recorder) position(args []value, i int, otherwise value) (value, bool) {
	arg := r.optional(args, i)
	if arg.seen == heap.Nil {
		r.expectNil(arg)
		return otherwise, true
	}
	if !isInt(arg.seen) {
		return arg, false
	}
	return value{r.integer(arg, anyZeroes), arg.seen}, true
}

func (r *Recorder) intValue(i int32) value { return value{r.Int(i), heap.Int(int(i))} }

func isWithin(s, position value) bool {
	return position.seen.Float() >= 1 && position.seen.Float() <= float64(s.seen.Str().Length)
}

// byteAt guards that a position, counted from 1, is within a string, and returns the byte there.
func (r *Recorder) byteAt(s value, position ir.Ref) ir.Ref {
	index := r.plus(position, -1)
	r.guard(ir.ULt, index, r.stringLength(s))
	return r.loadAt(r.load(s.ref, stringData), index, stringByte)
}

func (r *Recorder) stringBytes(args []value) []ir.Ref {
	if !startsWithString(args) {
		return nil
	}
	s := r.typed(args[0])
	first, ok := r.position(args, 1, r.intValue(1))
	if !ok {
		return nil
	}
	last, ok := r.position(args, 2, first)
	count := last.seen.Float() - first.seen.Float() + 1
	if !ok || !isWithin(s, first) || !isWithin(s, last) || count < 1 || count > maxBytes || count > 1 && r.failed(ir.GuessValue) > 1 {
		return nil
	}
	r.guard(ir.Eq, r.op(ir.Sub, ir.Int, last.ref, first.ref), r.Int(int32(count)-1))
	r.reach(int(count))
	values := make([]ir.Ref, int(count))
	for i := range values {
		values[i] = r.byteAt(s, r.plus(first.ref, int32(i)))
	}
	return values
}

func (r *Recorder) byteString(b ir.Ref) ir.Ref {
	return r.convert(ir.Cast, ir.String, r.loadAt(r.State(), b, vmBytes))
}

func (r *Recorder) stringChar(args []value) []ir.Ref {
	if len(args) != 1 || !isInt(args[0].seen) || uint32(int32(args[0].seen.Float())) > math.MaxUint8 {
		return nil
	}
	b := r.integer(args[0], anyZeroes)
	r.guard(ir.ULe, b, r.Int(math.MaxUint8))
	return results(r.byteString(b))
}

func (r *Recorder) stringSub(args []value) []ir.Ref {
	if !startsWithString(args) || !isInt(r.optional(args, 1).seen) {
		return nil
	}
	s := r.typed(args[0])
	first, _ := r.position(args, 1, value{})
	last, ok := r.position(args, 2, r.intValue(-1))
	switch {
	case !ok:
		return nil
	case first.ref == last.ref && isWithin(s, first):
		return results(r.byteString(r.byteAt(s, first.ref)))
	}
	r.allocates()
	return results(r.made(r.callGo(substringCallee, ir.String, s.ref, first.ref, last.ref)))
}

func (r *Recorder) stringMap(args []value) []ir.Ref {
	if !startsWithString(args) || args[0].seen.Str().Len() > smallSize {
		return nil
	}
	s := r.typed(args[0])
	r.guard(ir.ULe, r.stringLength(s), r.Int(smallSize))
	r.allocates()
	return results(r.callGo(r.direct(false, 0), ir.String, s.ref))
}
