package opt

import (
	"math"

	"moontrace/ir"
)

// Guard elimination. Two operands stand in exactly one of a few relations. A condition is a set of
// those, and so is what intervals and earlier guards still allow. A comparison is decided when the
// second set lies inside the first, or outside it.

// relations is a set of the ways in which two operands can compare.
type relations uint8

// Less and greater are signed, below and above unsigned. Floats that differ are lessBelow or greaterAbove.
const (
	equal relations = 1 << iota
	lessBelow
	lessAbove
	greaterBelow
	greaterAbove
	unordered

	less    = lessBelow | lessAbove
	greater = greaterBelow | greaterAbove
	below   = lessBelow | greaterBelow
	above   = lessAbove | greaterAbove
)

var holdsFor = [ir.CondCount]relations{
	ir.Eq: equal, ir.Ne: less | greater | unordered,
	ir.Lt: less, ir.Ge: greater | equal, ir.Le: less | equal, ir.Gt: greater,
	ir.ULt: below | unordered, ir.UGe: above | equal | unordered,
	ir.ULe: below | equal | unordered, ir.UGt: above | unordered,
}

// verdict is what is known about a condition.
type verdict uint8

const (
	open verdict = iota
	always
	never
)

func verdictOf(holds bool) verdict {
	if holds {
		return always
	}
	return never
}

// compare emits a Guard or Test.
func (b *Builder) compare(in *ir.Instr) ir.Ref {
	if b.on(Narrow) && b.typeOf(in.A) == ir.Float {
		b.narrowComparison(in)
	}
	if b.on(Fold) {
		b.simplifyComparison(in)
	}
	result := b.decide(in.Cond, in.A, in.B)
	switch {
	case in.Op == ir.Guard && result == always:
		return ir.None
	case in.Op == ir.Guard:
		b.doomed = b.doomed || result == never
		return b.append(in)
	case result == always:
		return b.Int(1)
	case result == never:
		return b.Int(0)
	}
	if r := b.common(in); r != ir.None {
		return r
	}
	return b.append(in)
}

// simplifyComparison rewrites a comparison to use the operands that its own were made from.
func (b *Builder) simplifyComparison(in *ir.Instr) {
	for {
		in.A, in.B = b.known(in.A), b.known(in.B)
		if b.outOfOrder(in.A, in.B) {
			in.A, in.B, in.Cond = in.B, in.A, in.Cond.Swapped()
		}
		if !b.compareContents(in) && !b.compareChoice(in) {
			return
		}
	}
}

// compareContents turns equality of boxed objects or Ints into that of their contents.
// Floats stay boxed, as their equality is not that of their bits.
func (b *Builder) compareContents(in *ir.Instr) bool {
	if b.typeOf(in.A) != ir.Value || in.Cond != ir.Eq && in.Cond != ir.Ne {
		return false
	}
	x, y := b.unboxed(in.A), b.unboxed(in.B)
	t := b.typeOf(x)
	if x == ir.None || t == ir.Float {
		return false
	}
	if k, constant := b.Constant(in.B); constant {
		content, ok := unboxConstant(t, k)
		if !ok {
			in.A, in.B = b.Int(0), b.Int(1)
			return true
		}
		y = b.constant(t, content)
	}
	if b.typeOf(y) != t {
		return false
	}
	in.A, in.B = x, y
	return true
}

// compareChoice turns a comparison of a constant with a Test, or a Select of constants, into the
// condition that makes the choice.
func (b *Builder) compareChoice(in *ir.Instr) bool {
	x := b.definition(in.A)
	if b.Code[in.B].Op != ir.Const {
		return false
	}
	var yes, no ir.Ref
	switch {
	case x.Op == ir.Test:
		yes, no = b.Int(1), b.Int(0)
	case x.Op == ir.Select && b.Code[x.A].Op == ir.Const && b.Code[x.B].Op == ir.Const:
		yes, no = x.A, x.B
		x = ir.Instr{Cond: ir.Ne, A: x.C, B: b.Int(0)}
	default:
		return false
	}
	switch chosen := b.decide(in.Cond, yes, in.B); chosen {
	case b.decide(in.Cond, no, in.B):
		in.A = yes
	case always:
		in.A, in.B, in.Cond = x.A, x.B, x.Cond
	default:
		in.A, in.B, in.Cond = x.A, x.B, x.Cond.Not(b.typeOf(x.A))
	}
	return true
}

func (b *Builder) decide(cond ir.Cond, x, y ir.Ref) verdict {
	if cond == ir.AnyBit || cond == ir.NoBit {
		return b.decideBits(cond, x, y)
	}
	possible := ^relations(0)
	if b.on(Fold) {
		possible = b.relate(x, y)
	}
	if b.on(CSE) {
		for r := b.buckets[bucket(&ir.Instr{Op: ir.Guard, A: x, B: y})]; r != ir.None; r = b.facts[r].next {
			if old := b.At(r); old.Op == ir.Guard && old.A == x && old.B == y && holdsFor[old.Cond] != 0 {
				possible &= holdsFor[old.Cond]
			}
		}
	}
	switch possible & holdsFor[cond] {
	case 0:
		return never
	case possible:
		return always
	}
	return open
}

func (b *Builder) decideBits(cond ir.Cond, x, y ir.Ref) verdict {
	if mask, constant := b.Constant(y); constant && b.on(Fold) {
		if k, constant := b.Constant(x); constant || mask == 0 {
			return verdictOf((k&mask != 0) == (cond == ir.AnyBit))
		}
	}
	for _, proved := range [...]ir.Cond{ir.AnyBit, ir.NoBit} {
		if b.common(&ir.Instr{Op: ir.Guard, Cond: proved, A: x, B: y}) != ir.None {
			return verdictOf(proved == cond)
		}
	}
	return open
}

// orders returns the relations in which the first operand comes earlier in an interval of type t,
// and those in which it comes later.
func orders(t ir.Type) (earlier, later relations) {
	if t == ir.Int {
		return less, greater
	}
	return below, above
}

// relate returns the relations that the operands' intervals and origins allow.
func (b *Builder) relate(first, second ir.Ref) relations {
	t := b.typeOf(first)
	if t == ir.Float {
		return b.relateFloats(first, second)
	}
	if first == second {
		return equal
	}
	x, y := b.facts[first].interval, b.facts[second].interval
	var possible relations
	if x.overlaps(y) && (t == ir.Int || !b.distinct(first, second)) {
		possible = equal
	}
	// The signed and unsigned orders agree within each half of the range, and disagree across them.
	low, high := x.lo < 0 && y.lo < 0, x.hi >= 0 && y.hi >= 0
	if low && x.lo < min(y.hi, -1) || high && max(x.lo, 0) < y.hi {
		possible |= lessBelow
	}
	if low && y.lo < min(x.hi, -1) || high && max(y.lo, 0) < x.hi {
		possible |= greaterAbove
	}
	earlier, later := orders(t)
	if x.lo < 0 && y.hi >= 0 {
		possible |= earlier &^ lessBelow
	}
	if y.lo < 0 && x.hi >= 0 {
		possible |= later &^ greaterAbove
	}
	return possible
}

func (b *Builder) relateFloats(first, second ir.Ref) relations {
	x, xConstant := b.Constant(first)
	y, yConstant := b.Constant(second)
	switch {
	case xConstant && math.IsNaN(floatOf(x)), yConstant && math.IsNaN(floatOf(y)):
		return unordered
	case !xConstant || !yConstant:
		if first == second {
			return equal | unordered
		}
		return equal | lessBelow | greaterAbove | unordered
	case floatOf(x) < floatOf(y):
		return lessBelow
	case floatOf(x) > floatOf(y):
		return greaterAbove
	}
	return equal
}

// learnCondition shrinks the intervals of a guard's operands.
func (b *Builder) learnCondition(in *ir.Instr) {
	t := b.typeOf(in.A)
	if t == ir.Float {
		return
	}
	possible := b.relate(in.A, in.B) & holdsFor[in.Cond]
	if possible == 0 {
		return
	}
	x, y := &b.facts[in.A].interval, &b.facts[in.B].interval
	if possible&(lessAbove|greaterBelow) == 0 {
		x.restrict(y.halves())
		y.restrict(x.halves())
	}
	gap := int64(1)
	if possible&equal != 0 {
		gap = 0
	}
	earlier, later := orders(t)
	if possible&later == 0 {
		order(x, y, gap)
	}
	if possible&earlier == 0 {
		order(y, x, gap)
	}
}

// halves widens an interval to the negative numbers, the others or both.
func (x interval) halves() interval {
	switch {
	case x.lo >= 0:
		return interval{0, math.MaxInt64}
	case x.hi < 0:
		return interval{math.MinInt64, -1}
	}
	return anyBits
}

// order shrinks two intervals so that x + gap <= y.
func order(x, y *interval, gap int64) {
	x.restrict(interval{math.MinInt64, y.hi - gap})
	y.restrict(interval{x.lo + gap, math.MaxInt64})
}
