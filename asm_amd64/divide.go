package asm_amd64

import (
	"moontrace/asm"
	"moontrace/ir"
)

// needsRDX reports whether an integer Div or Mod takes a product or dividend of two registers.
func (m *machine) needsRDX(in *ir.Instr) bool {
	_, isPower := asm.Log2(m.At(in.B).K)
	return !m.HasDivisor(in) || in.Type != ir.Int && !isPower
}

func (m *machine) divide(in *ir.Instr) {
	if m.needsRDX(in) {
		m.Claim(rdx)
	}
	k := m.At(in.B).K
	exponent, isPower := asm.Log2(k)
	switch {
	case !m.HasDivisor(in):
		m.divideInHardware(in)
	case in.Op == ir.Mod && isPower:
		m.opImm(masking.with(k-1, ir.Int), direct(m.ResultFrom(in.A)), k-1)
	case in.Op == ir.Mod:
		m.remainder(in, k)
	case isPower:
		m.divideByPower(in, int64(exponent))
	default:
		m.divideByReciprocal(in, k)
	}
}

func (m *machine) divideInHardware(in *ir.Instr) {
	divisor := m.place(in.B)
	m.Copy(rax, in.A)
	if in.Type == ir.Int {
		m.opOn(cdq, none)
	} else {
		m.opOn(cqo, none)
	}
	m.op(idiv.sized(in.Type), none, divisor)
	if in.Op == ir.Mod { // A negative remainder is one divisor short of the floored one.
		m.op(mov, rax, direct(rdx))
		m.opImm(sar, direct(rax), 31)
		m.op(and, rax, divisor)
		m.op(add, rax, direct(rdx))
	}
	m.get(m.Result(asm.Any), direct(rax))
}

// divideByPower adds the divisor less one to a negative dividend, so that the shift truncates.
func (m *machine) divideByPower(in *ir.Instr, exponent int64) {
	result, t, width := m.ResultFrom(in.A), in.Type, int64(asm.Width(in.Type))
	if exponent == 0 {
		return
	}
	m.get(scratch, direct(result))
	m.opImm(sar.sized(t), direct(scratch), width-1)
	m.opImm(shr.sized(t), direct(scratch), width-exponent)
	m.op(add.sized(t), result, direct(scratch))
	m.opImm(sar.sized(t), direct(result), exponent)
}

func (m *machine) divideByReciprocal(in *ir.Instr, k int64) {
	t, width := in.Type, asm.Width(in.Type)
	multiplier, shift := asm.Reciprocal(asm.Magnitude(k), width)
	result, quotient := m.ResultFrom(in.A), rax
	if t == ir.Int {
		m.op(movsx32, rax, direct(result))
		m.op(imul64, rax, literal(multiplier))
	} else {
		m.LoadConstant(rax, multiplier)
		m.opOn(imulFull, result)
		m.op(add64, rdx, direct(result)) // The multiplier was taken as negative.
		quotient, shift = rdx, shift-width
	}
	m.opImm(sar64, direct(quotient), int64(shift))
	m.opImm(shr.sized(t), direct(result), int64(width-1))
	m.op(add.sized(t), result, direct(quotient))
	if k < 0 {
		m.opOn(neg.sized(t), result)
	}
}

// remainder uses that the floored quotient of a negative n is ^(^n / k).
func (m *machine) remainder(in *ir.Instr, k int64) {
	multiplier, shift := asm.Reciprocal(uint64(k), 32)
	m.Try(in.A)
	sign := m.Temporary(asm.Words)
	result := m.ResultFrom(in.A)
	m.op(mov, sign, direct(result))
	m.opImm(sar, direct(sign), 31)
	m.op(mov, scratch, direct(result))
	m.op(xor, scratch, direct(sign))
	m.op(imul64, scratch, literal(multiplier))
	m.opImm(shr64, direct(scratch), int64(shift))
	m.op(xor, scratch, direct(sign))
	m.encode(multiplying.with(k, ir.Int), 0, scratch, none, direct(scratch), k)
	m.op(sub, result, direct(scratch))
}
