package trace

import "moontrace/ir"

// A sum that is about to become an index or the operand of a bit operation may mix Ints with floats that were seen
// to be integers. Guards on those, which are often invariant, let the optimizer do all of it on Ints.

// wholeness is what is known about a Float being an integer.
type wholeness uint8

const (
	seenWhole wholeness = iota + 1
	provedWhole
)

const (
	maxSumNodes  = 24
	maxSumFloats = 3
)

// splitSum emits those guards, and returns its argument.
func (r *Recorder) splitSum(f ir.Ref) ir.Ref {
	s := sum{Recorder: r}
	if hasInt, ok := s.add(f); ok && hasInt && r.narrows() {
		for _, leaf := range s.floats[:s.count] {
			r.convert(ir.ToInt, ir.Int, leaf)
		}
		r.wholes[f] = provedWhole
	}
	return f
}

type sum struct {
	*Recorder
	floats       [maxSumFloats]ir.Ref
	count, nodes int
}

// add takes in a term. One without any Int is converted as a whole.
func (s *sum) add(f ir.Ref) (hasInt, ok bool) {
	in, before := s.At(f), s.count
	switch s.nodes++; {
	case in.Op == ir.Const:
		return false, true
	case in.Op == ir.ToFloat || s.wholes[f] == provedWhole:
		return true, true
	case s.nodes <= maxSumNodes && (in.Op == ir.Add || in.Op == ir.Sub || in.Op == ir.Mul):
		leftInt, leftOK := s.add(in.A)
		if rightInt, rightOK := s.add(in.B); leftInt || rightInt {
			return true, leftOK && rightOK
		}
		// A large constant makes a term too large for an Int, and yet it may be taken apart.
		if s.wholes[f] != seenWhole || s.isConstant(in.B) && in.Op != ir.Mul {
			return false, leftOK && s.isConstant(in.B)
		}
	}
	if s.count = before; s.wholes[f] != seenWhole || s.count == maxSumFloats {
		return false, false
	}
	s.floats[s.count] = f
	s.count++
	return false, true
}
