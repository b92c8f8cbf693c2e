package asm_amd64

import (
	"moontrace/asm"
	"moontrace/ir"
	"moontrace/mcode"
)

var integerConditions = [ir.CondCount]condition{
	ir.Eq: equal, ir.Ne: notEqual, ir.Lt: less, ir.Ge: greaterOrEqual, ir.Le: lessOrEqual, ir.Gt: greater,
	ir.ULt: below, ir.UGe: aboveOrEqual, ir.ULe: belowOrEqual, ir.UGt: above, ir.AnyBit: notEqual, ir.NoBit: equal,
}

// floatConditions has those that selectComparison leaves. Unordered operands also look equal, and set parity.
var floatConditions = [ir.CondCount]condition{
	ir.Eq: equal, ir.Ne: notEqual, ir.Gt: above, ir.Ge: aboveOrEqual, ir.ULt: below, ir.ULe: belowOrEqual,
}

// compare sets the flags for a Guard or Test, and returns the condition under which it holds.
// If unordered is set, parity must first be taken to mean "not equal".
func (m *machine) compare(in *ir.Instr) (holds condition, unordered bool) {
	if m.At(in.A).Type != ir.Float {
		m.compareIntegers(in)
		return integerConditions[in.Cond], false
	}
	right := m.operand(in.B)
	m.op(ucomisd, m.read(in.A, floatScratch), right)
	switch {
	case in.Cond > ir.Ne:
		return floatConditions[in.Cond], false
	case in.A != in.B:
		return floatConditions[in.Cond], true
	case in.Cond == ir.Eq:
		return parity.not(), false
	}
	return parity, false
}

func (m *machine) compareIntegers(in *ir.Instr) {
	t, testsBits := m.At(in.A).Type, in.Cond >= ir.AnyBit
	k, isImmediate := m.immediate(in.B)
	if !isImmediate {
		f, right := cmp, m.operand(in.B)
		if testsBits {
			f = test
		}
		if right.register() == scratch {
			m.op(f.sized(t), m.Use(in.A), right)
		} else {
			m.op(f.sized(t), m.read(in.A, scratch), right)
		}
		return
	}
	left := m.operand(in.A)
	switch {
	case testsBits && k == int64(uint8(k)):
		m.opImm(testByte, left, k)
	case testsBits:
		m.opImm(testLong.sized(t), left, k)
	case m.Folded(in.A) && m.At(in.A).Access.Width == ir.Unsigned8:
		m.opImm(cmpByte, left, k)
	case k == 0 && left.kind == inRegister:
		m.op(test.sized(t), left.base, left)
	default:
		m.opImm(comparing.with(k, t), left, k)
	}
}

func (m *machine) guard(in *ir.Instr) {
	holds, unordered := m.compare(in)
	if unordered && holds == notEqual {
		differs := m.skipIf(parity)
		m.exitIf(equal)
		m.land(differs)
		return
	}
	if unordered {
		m.exitIf(parity)
	}
	m.exitIf(holds.not())
}

// decide is compare for users that can test only one condition.
func (m *machine) decide(in *ir.Instr) condition {
	holds, unordered := m.compare(in)
	if unordered {
		ordered := m.skipIf(parity.not())
		m.op(test64, state, direct(state)) // Not zero, and so not equal.
		m.land(ordered)
	}
	return holds
}

// nonzero sets the flags, and returns the condition under which an Int is not 0.
func (m *machine) nonzero(r ir.Ref) condition {
	if m.Folded(r) {
		return m.decide(m.At(r))
	}
	register := m.read(r, scratch)
	m.op(test, register, direct(register))
	return notEqual
}

func (m *machine) test(in *ir.Instr) {
	m.opIf(setcc, m.decide(in), none, direct(scratch))
	m.op(movzx8, m.Result(asm.Any), direct(scratch))
}

// choose emits a Select.
func (m *machine) choose(in *ir.Instr) {
	chosen, other := m.place(in.A), m.place(in.B)
	holds := m.nonzero(in.C)
	result := m.Result(asm.Any)
	if result == chosen.register() {
		chosen, other, holds = other, chosen, holds.not()
	}
	m.get(result, other)
	if in.Type != ir.Float {
		m.opIf(cmovcc.sized(in.Type), holds, result, chosen)
		return
	}
	keep := m.skipIf(holds.not())
	m.get(result, chosen)
	m.land(keep)
}

func (m *machine) poll() {
	m.get(scratch, at(state, mcode.GoroutineOffset))
	m.opImm(cmpShort64, at(scratch, mcode.StackGuardOffset), 0)
	m.exitIf(less)
}
