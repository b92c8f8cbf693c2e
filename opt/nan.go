package opt

import (
	"math"

	"moontrace/heap"
	"moontrace/ir"
)

// A NaN from raw memory or from C may have a payload that passes for a tag, and arithmetic hands the payload on.
// That does no harm until it is boxed, so a loop that only loads, computes and stores floats needs no check.

func isNaN(in *ir.Instr) bool {
	return in.Op == ir.Const && in.Type == ir.Float && math.IsNaN(floatOf(in.K))
}

func canonicalNaN() int64 { return int64(heap.ForeignNumber(math.NaN())) }

// canonicalizeNaNs puts a choice before each Box of a Float that may be such a NaN.
func (o *Optimizer) canonicalizeNaNs() bool {
	t := &o.work.Trace
	if !t.RawFloats {
		return false
	}
	o.markRawFloats()
	end, order, nan := ir.Ref(len(t.Code)), o.list[:0], ir.None
	for r := range end {
		if in := t.Code[r]; in.Op == ir.Box && o.marks[in.A] {
			if nan == ir.None {
				nan = o.add(ir.Instr{Op: ir.Const, Type: ir.Float, K: canonicalNaN()})
				order = append(order, nan)
			}
			ordered := o.add(ir.Instr{Op: ir.Test, Type: ir.Int, Cond: ir.Eq, A: in.A, B: in.A, Origin: in.Origin})
			choice := o.add(ir.Instr{Op: ir.Select, Type: ir.Float, A: in.A, B: nan, C: ordered, Origin: in.Origin})
			order, t.Code[r].A = append(order, ordered, choice), choice
		}
		order = append(order, r)
	}
	if o.list = order; nan != ir.None {
		o.reorder(order)
	}
	return nan != ir.None
}

// markRawFloats marks the Floats that come from outside, and those computed from them.
func (o *Optimizer) markRawFloats() {
	code := o.work.Code
	o.marks = zeroed(o.marks, len(code))
	for again := true; again; {
		again = false
		for r := range code {
			if in := &code[r]; in.Type == ir.Float && !o.marks[r] {
				isSource := in.Op == ir.Load || in.Op == ir.Bits || in.Op == ir.Call || in.Op == ir.Param || isNaN(in)
				o.marks[r] = isSource || o.marks[in.A] || o.marks[in.B]
				again = again || o.marks[r] && o.loop != ir.None // A Phi may need it.
			}
		}
	}
}
