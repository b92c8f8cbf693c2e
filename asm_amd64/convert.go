package asm_amd64

import (
	"slices"

	"moontrace/asm"
	"moontrace/heap"
	"moontrace/ir"
	"moontrace/mcode"
)

func (m *machine) convert(in *ir.Instr) {
	switch in.Op {
	case ir.ToInt:
		m.toInt(in)
		return
	case ir.ToBit:
		m.threeAddress(addsd, floatScratch, m.read(in.A, floatScratch), literal(asm.ToBitBias))
		m.op(movdToWord, floatScratch, direct(m.Result(asm.Any)))
		return
	}
	source := m.operand(in.A)
	switch result := m.Result(asm.Any); in.Op {
	case ir.ToFloat:
		m.integerToFloat(result, source, m.At(in.A).Type)
	case ir.Truncate:
		m.op(cvttsd2si.sized(in.Type), result, source)
	case ir.SignExtend:
		m.op(movsx32, result, source)
	case ir.ZeroExtend:
		if source.register() != result {
			m.op(mov, result, source)
		}
	case ir.Narrow:
		m.op(mov, result, source)
	default:
		m.get(result, source)
	}
}

func (m *machine) integerToFloat(to asm.Register, from operand, t ir.Type) {
	m.clear(to)
	m.encode(cvtsi2sd.sized(t), 0, to, to, from, 0)
}

// toInt converts and converts back. Comparing the bits then rejects NaN and -0 with one branch.
func (m *machine) toInt(in *ir.Instr) {
	source := direct(m.Use(in.A))
	result := m.Result(0)
	m.op(cvttsd2si, result, source)
	if m.has(AVX) { // The upper half comes from a register that is ready anyway.
		m.encode(cvtsi2sd, 0, floatScratch, source.base, direct(result), 0)
	} else {
		m.integerToFloat(floatScratch, direct(result), ir.Int)
	}
	if in.K == 1 {
		m.op(ucomisd, floatScratch, source)
		m.exitIf(parity)
	} else {
		m.threeAddress(xorps, floatScratch, floatScratch, source)
		m.get(scratch, direct(floatScratch))
		m.op(test64, scratch, direct(scratch))
	}
	m.exitIf(notEqual)
}

func (m *machine) box(in *ir.Instr) {
	if t := m.At(in.A).Type; t.IsObject() {
		m.op(or64, m.ResultFrom(in.A), wideConstant(asm.TagBits(t)))
		return
	}
	boxed := m.boxInScratch(in)
	m.get(m.Result(asm.Any), boxed)
}

// boxInScratch returns the bits of a Box: in a scratch register, unless they are a Float's own.
func (m *machine) boxInScratch(in *ir.Instr) operand {
	source := m.place(in.A)
	switch t := m.At(in.A).Type; t {
	case ir.Float:
		return source
	case ir.Int:
		m.integerToFloat(floatScratch, source, t)
		return direct(floatScratch)
	default:
		m.get(scratch, wideConstant(asm.TagBits(t)))
		m.op(or64, scratch, source)
		return direct(scratch)
	}
}

func (m *machine) cast(in *ir.Instr) {
	source := m.place(in.A)
	result := m.Result(asm.Any)
	m.get(result, source)
	if in.Type != ir.Float {
		m.op(xor64, result, wideConstant(asm.TagBits(in.Type)))
	}
}

func (m *machine) unbox(in *ir.Instr) {
	source := m.place(in.A)
	switch in.Type {
	case ir.Float:
		m.unboxFloat(in, source)
	case ir.Int:
		// Only an exact integer has the same bits after a round trip.
		result := m.Result(0)
		m.get(floatScratch, source)
		m.op(cvttsd2si, result, direct(floatScratch))
		m.encode(cvtsi2sd, 0, floatScratch, floatScratch, direct(result), 0)
		m.get(scratch, direct(floatScratch))
		m.op(cmp64, scratch, source)
		m.exitIf(notEqual)
	default:
		m.unboxObject(in.Type, source)
	}
}

// unboxFloat compares with a register if it can have one, since only that fuses with the branch.
func (m *machine) unboxFloat(in *ir.Instr, source operand) {
	limit := m.Try(in.B)
	if !m.Unused() {
		m.get(m.Result(0), source)
	}
	switch {
	case limit != asm.NoRegister:
		m.op(cmp64, limit, source)
		m.exitIf(belowOrEqual)
		return
	case source.kind == inRegister:
		m.op(cmp64, source.base, wideConstant(uint64(heap.FirstTagged)))
	default:
		source.offset += upperHalf
		m.opImm(cmpLong, source, int64(heap.FirstTagged>>32))
	}
	m.exitIf(aboveOrEqual)
}

// unboxObject removes the right tag, which leaves the address and nothing above it.
func (m *machine) unboxObject(t ir.Type, source operand) {
	result := scratch
	if !m.Unused() {
		result = m.Result(asm.Any)
	}
	m.get(result, source)
	m.op(xor64, result, wideConstant(asm.TagBits(t)))
	m.op(cmp64, result, wideConstant(asm.AddressLimit))
	m.exitIf(aboveOrEqual)
}

// wideConstant returns a place in memory that holds some bits.
func wideConstant(bits uint64) operand {
	if i := slices.Index(asm.Constants[:], bits); i >= 0 {
		return at(state, mcode.ConstantsOffset+8*int32(i))
	}
	return literal(bits)
}
