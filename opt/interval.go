package opt

import (
	"math"
	"math/bits"

	"moontrace/heap"
	"moontrace/ir"
)

// An interval bounds a result, both ends included. An Int's holds its signed value. For the 64-bit types
// it holds the bits with the top one flipped, which orders them as unsigned. In that order the numbers,
// each object type and the true values are all intervals, so one mechanism tracks ranges and types.
type interval struct{ lo, hi int64 }

var (
	anyInt      = interval{math.MinInt32, math.MaxInt32}
	anyBits     = interval{math.MinInt64, math.MaxInt64}
	nonNegative = interval{0, math.MaxInt32}
)

// ordered maps bits to their place in an interval, and back.
func ordered(t ir.Type, bits int64) int64 {
	if t == ir.Int {
		return bits
	}
	return bits ^ math.MinInt64
}

func point(t ir.Type, bits int64) interval { return interval{ordered(t, bits), ordered(t, bits)} }

func (x interval) within(y interval) bool   { return y.lo <= x.lo && x.hi <= y.hi }
func (x interval) overlaps(y interval) bool { return x.lo <= y.hi && y.lo <= x.hi }
func (x interval) union(y interval) interval {
	return interval{min(x.lo, y.lo), max(x.hi, y.hi)}
}

// restrict shrinks x to its part in y. If there is none, the code that follows never runs.
func (x *interval) restrict(y interval) {
	if x.overlaps(y) {
		*x = interval{max(x.lo, y.lo), min(x.hi, y.hi)}
	}
}

// boxedInterval returns the Values that box a type.
func boxedInterval(t ir.Type) interval {
	first, last := heap.Value(0), heap.FirstTagged-1
	if t.IsObject() {
		first, last = heap.Tagged(t.Tag(), 0), heap.Tagged(t.Tag(), heap.PayloadMask)
	}
	return interval{ordered(ir.Value, int64(first)), ordered(ir.Value, int64(last))}
}

// widthIntervals holds the Ints that each narrow width can give.
var widthIntervals = [...]interval{
	ir.Natural:    {math.MinInt32, math.MaxInt32},
	ir.Unsigned8:  {0, math.MaxUint8},
	ir.Signed8:    {math.MinInt8, math.MaxInt8},
	ir.Unsigned16: {0, math.MaxUint16},
	ir.Signed16:   {math.MinInt16, math.MaxInt16},
}

// known returns the constant that r has been proved to equal, or else r.
func (b *Builder) known(r ir.Ref) ir.Ref {
	if f := &b.facts[r]; f.lo == f.hi && b.Code[r].Op != ir.Const {
		return b.constant(b.typeOf(r), ordered(b.typeOf(r), f.lo))
	}
	return r
}

// exactInterval bounds the true sum, difference or product of two intervals. The caller rules out
// overflow of 64 bits.
func exactInterval(op ir.Op, x, y interval) interval {
	switch op {
	case ir.Add, ir.AddChecked:
		return interval{x.lo + y.lo, x.hi + y.hi}
	case ir.Sub, ir.SubChecked:
		return interval{x.lo - y.hi, x.hi - y.lo}
	}
	p, q, r, s := x.lo*y.lo, x.lo*y.hi, x.hi*y.lo, x.hi*y.hi
	return interval{min(p, q, r, s), max(p, q, r, s)}
}

func (b *Builder) resultInterval(in *ir.Instr) interval {
	switch {
	case in.Type == ir.Int:
		if result := b.intInterval(in); result.within(anyInt) {
			return result
		}
		return anyInt
	case isCount(in):
		return interval{ordered(in.Type, 0), ordered(in.Type, math.MaxUint32)}
	case in.Op == ir.Box:
		return boxedInterval(b.typeOf(in.A))
	case in.Op == ir.Select && in.Type != ir.Float:
		return b.facts[in.A].union(b.facts[in.B].interval)
	}
	return anyBits
}

// intInterval bounds an Int result before it wraps around.
func (b *Builder) intInterval(in *ir.Instr) interval {
	x, y := b.facts[in.A].interval, b.facts[in.B].interval
	switch in.Op {
	case ir.Add, ir.Sub, ir.Mul:
		return exactInterval(in.Op, x, y)
	case ir.AddChecked, ir.SubChecked, ir.MulChecked:
		result := exactInterval(in.Op, x, y)
		result.restrict(anyInt)
		return result
	case ir.Div:
		if y.lo > 0 {
			return interval{min(x.lo/y.lo, x.lo/y.hi), max(x.hi/y.lo, x.hi/y.hi)}
		}
	case ir.Mod:
		return interval{0, max(y.hi-1, 0)}
	case ir.Neg:
		return interval{-x.hi, -x.lo}
	case ir.Not:
		return interval{^x.hi, ^x.lo}
	case ir.Abs:
		return interval{0, max(-x.lo, x.hi)}
	case ir.Min:
		return interval{min(x.lo, y.lo), min(x.hi, y.hi)}
	case ir.Max:
		return interval{max(x.lo, y.lo), max(x.hi, y.hi)}
	case ir.And, ir.Or, ir.Xor:
		return bitwiseInterval(in.Op, x, y)
	case ir.Shl, ir.Shr, ir.Sar:
		return shiftInterval(in.Op, x, y)
	case ir.Test:
		return interval{0, 1}
	case ir.Select:
		return x.union(y)
	case ir.Narrow:
		if in.K != 0 {
			return interval{in.K >> 32, int64(int32(in.K))}
		}
	case ir.Load:
		return widthIntervals[in.Access.Width]
	}
	return anyInt
}

func bitwiseInterval(op ir.Op, x, y interval) interval {
	switch {
	case op == ir.And && x.lo >= 0 && y.lo >= 0:
		return interval{0, min(x.hi, y.hi)}
	case op == ir.And && x.lo >= 0:
		return interval{0, x.hi}
	case op == ir.And && y.lo >= 0:
		return interval{0, y.hi}
	case x.lo >= 0 && y.lo >= 0:
		return interval{0, 1<<bits.Len64(uint64(x.hi|y.hi)) - 1}
	}
	return anyInt
}

func shiftInterval(op ir.Op, x, count interval) interval {
	if count.lo != count.hi {
		if op == ir.Sar || op == ir.Shr && x.lo >= 0 {
			return interval{min(x.lo, 0), max(x.hi, 0)}
		}
		return anyInt
	}
	n := count.lo & 31
	switch {
	case op == ir.Shl:
		return interval{x.lo << n, x.hi << n}
	case op == ir.Shr && x.lo < 0:
		return interval{0, math.MaxUint32 >> n}
	}
	return interval{x.lo >> n, x.hi >> n}
}
