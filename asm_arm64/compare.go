package asm_arm64

import (
	"math/bits"

	"moontrace/asm"
	"moontrace/ir"
)

var integerConditions = [ir.CondCount]condition{
	ir.Eq: equal, ir.Ne: notEqual, ir.Lt: less, ir.Ge: greaterOrEqual, ir.Le: lessOrEqual, ir.Gt: greater,
	ir.ULt: below, ir.UGe: aboveOrEqual, ir.ULe: belowOrEqual, ir.UGt: above, ir.AnyBit: notEqual, ir.NoBit: equal,
}

// floatConditions allows for unordered operands, which look both "less" and "above".
var floatConditions = [ir.CondCount]condition{
	ir.Eq: equal, ir.Ne: notEqual, ir.Lt: negative, ir.Ge: greaterOrEqual, ir.Le: belowOrEqual, ir.Gt: greater,
	ir.ULt: less, ir.UGe: aboveOrEqual, ir.ULe: lessOrEqual, ir.UGt: above,
}

// compare sets the flags for a Guard or Test, and returns the condition under which it holds.
func (m *machine) compare(in *ir.Instr) condition {
	t, left := m.At(in.A).Type, m.Use(in.A)
	k, isImmediate := m.immediate(in)
	switch testsBits := in.Cond >= ir.AnyBit; {
	case t == ir.Float && isImmediate:
		m.op(fcmpZero, none, left, 0)
		return floatConditions[in.Cond]
	case t == ir.Float:
		m.op(fcmp, none, left, plain(m.Use(in.B)))
		return floatConditions[in.Cond]
	case testsBits && isImmediate:
		mask, _ := logical(uint64(k), t)
		m.op(andsImm.sized(t), zero, left, mask)
	case testsBits:
		m.op(ands.sized(t), zero, left, m.term(in.B))
	case isImmediate:
		m.compareWith(t, left, k)
	default:
		m.op(subs.sized(t), zero, left, m.term(in.B))
	}
	return integerConditions[in.Cond]
}

func (m *machine) compareWith(t ir.Type, r asm.Register, k int64) {
	m.sumWith(ir.SubChecked, t, zero, r, k)
}

// branch emits a branch that is taken when a Guard or Test has an outcome.
func (m *machine) branch(in *ir.Instr, outcome bool) asm.Site {
	t := m.At(in.A).Type
	if k, ok := m.immediate(in); ok && t != ir.Float {
		mask := uint64(k) << (64 - asm.Width(t)) >> (64 - asm.Width(t))
		switch {
		case k == 0 && (in.Cond == ir.Eq || in.Cond == ir.Ne):
			if (in.Cond == ir.Eq) == outcome {
				return m.site(cbz.sized(t), m.Use(in.A), 0)
			}
			return m.site(cbnz.sized(t), m.Use(in.A), 0)
		case k == 0 && (in.Cond == ir.Lt || in.Cond == ir.Ge):
			return m.branchOnBit(m.Use(in.A), asm.Width(t)-1, (in.Cond == ir.Lt) == outcome)
		case in.Cond >= ir.AnyBit && bits.OnesCount64(mask) == 1:
			return m.branchOnBit(m.Use(in.A), uint8(bits.TrailingZeros64(mask)), (in.Cond == ir.AnyBit) == outcome)
		}
	}
	holds := m.compare(in)
	if !outcome {
		holds = holds.not()
	}
	return m.jumpIf(holds)
}

// branchOnBit emits a branch that is taken when a bit is set, or clear.
func (m *machine) branchOnBit(r asm.Register, bit uint8, set bool) asm.Site {
	f, taken := tbz, equal
	if set {
		f, taken = tbnz, notEqual
	}
	if !m.Far {
		return m.site(f, r, bitNumber(bit))
	}
	mask, _ := logical(1<<bit, ir.Word)
	m.op(andsImm64, zero, r, mask)
	return m.jumpIf(taken)
}

// choose emits a Select, Min or Max.
func (m *machine) choose(in *ir.Instr) {
	chosen, other := m.source(in.A), m.source(in.B)
	f, comparison, conditions := csel.sized(in.Type), subs.sized(in.Type), &integerConditions
	flagsOnly := zero
	if in.Type == ir.Float {
		f, comparison, conditions, flagsOnly = fcsel, fcmp, &floatConditions, none
	}
	holds := notEqual
	switch {
	case in.Op != ir.Select:
		m.op(comparison, flagsOnly, chosen, plain(other))
		if holds = conditions[ir.Lt]; in.Op == ir.Max {
			holds = conditions[ir.Gt]
		}
	case m.Folded(in.C):
		holds = m.compare(m.At(in.C))
	default:
		m.compareWith(ir.Int, m.Use(in.C), 0)
	}
	m.op(f, m.Result(asm.Any), chosen, holds.choosing(other))
}
