package asm_arm64

import (
	"moontrace/asm"
	"moontrace/heap"
	"moontrace/ir"
)

// convert emits the conversions that cannot fail.
func (m *machine) convert(in *ir.Instr) {
	from, source := m.At(in.A).Type, m.Use(in.A)
	switch result := m.Result(asm.Any); {
	case in.Op == ir.ToFloat:
		m.op(scvtf.sized(from), result, source, 0)
	case in.Op == ir.Truncate:
		m.op(fcvtzs.sized(in.Type), result, source, 0)
	case in.Op == ir.ToBit:
		m.LoadConstant(floatScratch, asm.ToBitBias)
		m.op(fadd, floatScratch, source, plain(floatScratch))
		m.op(fmovToW, result, floatScratch, 0)
	case in.Op == ir.SignExtend:
		m.signExtend(result, source)
	case in.Op == ir.Narrow:
		m.narrow(result, source)
	case in.Op == ir.Cast && in.Type != ir.Float:
		m.mask(ir.Word, result, source, heap.PayloadMask)
	case in.Op == ir.Box && from == ir.Int:
		m.op(scvtf, floatScratch, source, 0)
		m.move(result, floatScratch)
	case in.Op == ir.Box && from.IsObject():
		m.tag(result, source, asm.TagBits(from))
	default:
		m.move(result, source)
	}
}

// tag boxes an address. A tag that is no logical immediate gets its lowest bit first, and then the 16 above.
func (m *machine) tag(to, from asm.Register, bits uint64) {
	if whole, ok := logical(bits, ir.Word); ok {
		m.op(orrImm64, to, from, whole)
		return
	}
	const lowest = 1 << heap.TagShift
	if bit, _ := logical(lowest, ir.Word); bits&lowest != 0 {
		m.op(orrImm64, to, from, bit)
	} else {
		m.move(to, from)
	}
	m.op(movk64, to, none, wide(bits, 3))
}

// roundTrip converts a float to an Int, and that back into the float scratch register. Conversion saturates,
// so nothing out of range comes back the same.
func (m *machine) roundTrip(to, from asm.Register) {
	m.op(fcvtzs, to, from, 0)
	m.op(scvtf, floatScratch, to, 0)
}

// exitUnlessSame compares the bits after a roundTrip, which rejects NaN and -0 too.
func (m *machine) exitUnlessSame(original asm.Register) {
	m.move(scratch, floatScratch)
	m.op(subs64, zero, scratch, plain(original))
	m.exitIf(notEqual)
}

func (m *machine) toInt(in *ir.Instr) {
	source := m.Use(in.A)
	m.roundTrip(m.Result(0), source)
	if in.K == 1 {
		m.op(fcmp, none, floatScratch, plain(source))
		m.exitIf(notEqual)
		return
	}
	m.move(spare, source)
	m.exitUnlessSame(spare)
}

func (m *machine) unbox(in *ir.Instr) {
	if in.Type == ir.Float {
		m.unboxFloat(in)
		return
	}
	source := m.Use(in.A)
	if in.Type == ir.Int {
		m.move(floatScratch, source)
		m.roundTrip(m.Result(0), floatScratch)
		m.exitUnlessSame(source)
		return
	}
	m.shiftBy(asr, ir.Word, scratch, source, heap.TagShift)
	if !m.Unused() {
		m.mask(ir.Word, m.Result(asm.Any), source, heap.PayloadMask)
	}
	m.compareWith(ir.Word, scratch, int64(asm.TagBits(in.Type))>>heap.TagShift)
	m.exitIf(notEqual)
}

// unboxFloat loads a number twice, because a move between the classes of register takes as long as a load.
func (m *machine) unboxFloat(in *ir.Instr) {
	source := scratch
	if m.Folded(in.A) {
		place := m.address(m.At(in.A), ldrx)
		if m.get(scratch, place); !m.Unused() {
			m.get(m.Result(0), place)
		}
	} else if source = m.Use(in.A); !m.Unused() {
		m.move(m.Result(0), source)
	}
	m.op(subs64, zero, source, plain(firstTagged))
	m.exitIf(aboveOrEqual)
}
