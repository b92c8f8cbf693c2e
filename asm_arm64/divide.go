package asm_arm64

import (
	"moontrace/asm"
	"moontrace/ir"
)

func (m *machine) divide(in *ir.Instr) {
	dividend, k := m.Use(in.A), m.At(in.B).K
	exponent, isPower := asm.Log2(k)
	switch {
	case !m.HasDivisor(in):
		m.divideInHardware(in, dividend)
	case in.Op == ir.Mod && k == 1:
		m.LoadConstant(m.Result(asm.Any), 0)
	case in.Op == ir.Mod && isPower:
		m.mask(ir.Int, m.Result(asm.Any), dividend, uint64(k-1))
	case in.Op == ir.Mod:
		m.remainder(in, dividend, k)
	case k == 1:
		m.move(m.Result(asm.Any), dividend)
	case isPower:
		m.divideByPower(in.Type, dividend, exponent)
	default:
		m.divideByReciprocal(in.Type, dividend, k)
	}
}

func (m *machine) divideInHardware(in *ir.Instr, dividend asm.Register) {
	divisor := m.Use(in.B)
	result := m.Result(asm.Any)
	if in.Op == ir.Div {
		m.op(sdiv.sized(in.Type), result, dividend, plain(divisor))
		return
	}
	// A negative remainder is one divisor short of the floored one.
	m.op(sdiv, scratch, dividend, plain(divisor))
	m.op(msub, scratch, scratch, plain(divisor)|third(dividend))
	m.op(and, spare, divisor, shifted(scratch, asr, 31))
	m.op(add, result, scratch, plain(spare))
}

// divideByPower adds the divisor less one to a negative dividend, so that the shift truncates.
func (m *machine) divideByPower(t ir.Type, dividend asm.Register, exponent uint8) {
	m.shiftBy(asr, t, scratch, dividend, asm.Width(t)-1)
	m.op(add.sized(t), scratch, dividend, shifted(scratch, lsr, asm.Width(t)-exponent))
	m.shiftBy(asr, t, m.Result(asm.Any), scratch, exponent)
}

func (m *machine) divideByReciprocal(t ir.Type, dividend asm.Register, k int64) {
	multiplier, shift := asm.Reciprocal(asm.Magnitude(k), asm.Width(t))
	result := m.Result(asm.Any)
	m.LoadConstant(spare, multiplier)
	if t == ir.Int {
		m.signExtend(scratch, dividend)
		m.op(mul64, scratch, scratch, plain(spare))
	} else {
		m.op(smulh, scratch, dividend, plain(spare))
		m.op(add64, scratch, scratch, plain(dividend)) // The multiplier was taken as negative.
		shift -= 64
	}
	m.shiftBy(asr, ir.Word, scratch, scratch, shift)
	m.op(add.sized(t), result, scratch, shifted(dividend, lsr, asm.Width(t)-1))
	if k < 0 {
		m.op(sub.sized(t), result, zero, plain(result))
	}
}

// remainder uses that the floored quotient of a negative n is ^(^n / k).
func (m *machine) remainder(in *ir.Instr, dividend asm.Register, k int64) {
	multiplier, shift := asm.Reciprocal(uint64(k), 32)
	divisor, sign := m.Use(in.B), shifted(dividend, asr, 31)
	m.LoadConstant(spare, multiplier)
	m.op(eor, scratch, dividend, sign)
	m.op(umull, scratch, scratch, plain(spare))
	m.shiftBy(lsr, ir.Word, scratch, scratch, shift)
	m.op(eor, scratch, scratch, sign)
	m.op(msub, m.Result(asm.Any), scratch, plain(divisor)|third(dividend))
}
