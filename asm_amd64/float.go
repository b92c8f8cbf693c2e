package asm_amd64

import (
	"moontrace/asm"
	"moontrace/ir"
)

var floatForms = [...]form{ir.Add: addsd, ir.Sub: subsd, ir.Mul: mulsd, ir.Div: divsd, ir.Min: minsd, ir.Max: maxsd}

// roundings gives the immediate of ROUNDSD. Bit 3 suppresses the inexact exception.
var roundings = [...]int64{ir.Floor: 9, ir.Ceil: 10, ir.Trunc: 11}

func (m *machine) floatArithmetic(in *ir.Instr) {
	switch in.Op {
	case ir.Neg:
		m.mask(in, xorps, asm.SignBit)
	case ir.Abs:
		m.mask(in, andps, asm.SignBit-1)
	case ir.Sqrt:
		m.floatUnary(in, sqrtsd, 0)
	case ir.Floor, ir.Ceil, ir.Trunc:
		if m.has(SSE41) {
			m.floatUnary(in, roundsd, roundings[in.Op])
		} else {
			m.roundByConversion(in)
		}
	default:
		m.floatBinary(in, floatForms[in.Op], m.operand(in.B))
	}
}

func (m *machine) floatBinary(in *ir.Instr, f form, right operand) {
	if m.has(AVX) {
		left := m.read(in.A, floatScratch)
		m.encode(f, 0, m.Result(asm.Any), left, right, 0)
		return
	}
	result, right := m.twoAddress(in, right)
	m.op(f, result, right)
}

// threeAddress emits to = left op right. The first must not be the last.
func (m *machine) threeAddress(f form, to, left asm.Register, right operand) {
	if !m.has(AVX) {
		m.get(to, direct(left))
	}
	m.encode(f, 0, to, left, right, 0)
}

// floatUnary takes the upper half of the result from the operand, so that it waits for nothing else.
func (m *machine) floatUnary(in *ir.Instr, f form, immediate int64) {
	if m.has(AVX) {
		source := m.read(in.A, floatScratch)
		m.encode(f, 0, m.Result(asm.Any), source, direct(source), immediate)
		return
	}
	result := m.ResultFrom(in.A)
	m.encode(f, 0, result, none, direct(result), immediate)
}

// mask loads its bits first: as an operand in memory they would have to be 16 aligned bytes.
func (m *machine) mask(in *ir.Instr, f form, bits uint64) {
	source := m.Use(in.A)
	result := m.Result(asm.Any)
	m.LoadConstant(floatScratch, bits)
	m.threeAddress(f, result, source, direct(floatScratch))
}

// roundByConversion rounds with SSE2 alone. What does not fit an integer is whole already, or NaN.
func (m *machine) roundByConversion(in *ir.Instr) {
	result := m.ResultFrom(in.A)
	m.op(cvttsd2si64, scratch, direct(result))
	m.opImm(cmpShort64, direct(scratch), 1)
	whole := m.skipIf(overflow)
	m.integerToFloat(floatScratch, direct(scratch), ir.Word)
	switch in.Op {
	case ir.Floor:
		m.op(ucomisd, result, direct(floatScratch))
		m.opImm(sbbShort, direct(scratch), 0)
	case ir.Ceil:
		m.op(ucomisd, floatScratch, direct(result))
		m.opImm(adcShort, direct(scratch), 0)
	}
	// A zero keeps the operand's sign.
	m.LoadConstant(floatScratch, asm.SignBit)
	m.op(andps, result, direct(floatScratch))
	m.integerToFloat(floatScratch, direct(scratch), ir.Word)
	m.op(orps, result, direct(floatScratch))
	m.land(whole)
}
