package asm_amd64

import (
	"math"

	"moontrace/asm"
	"moontrace/ir"
)

// Move implements asm.Machine. It keeps the flags, so an instruction may ask for its result after a comparison.
func (m *machine) Move(to, from ir.Location) {
	switch {
	case asm.IsSlot(to):
		m.put(inContext(to), asm.Register(from))
	case asm.IsSlot(from):
		m.get(asm.Register(to), inContext(from))
	default:
		m.get(asm.Register(to), direct(asm.Register(from)))
	}
}

// get copies 64 bits into a register of either class.
func (m *machine) get(to asm.Register, from operand) {
	switch {
	case from.register() == to:
	case from.kind != inRegister && to.IsFloat():
		m.op(loadsd, to, from)
	case to.IsFloat() && from.base.IsFloat():
		m.op(movaps, to, from)
	case to.IsFloat():
		m.op(movqToXMM, to, from)
	case from.kind == inRegister && from.base.IsFloat():
		m.op(movqToWord, from.base, direct(to))
	default:
		m.op(mov64, to, from)
	}
}

// put copies 64 bits into memory.
func (m *machine) put(to operand, from asm.Register) {
	if from.IsFloat() {
		m.op(storesd, from, to)
	} else {
		m.op(store64, from, to)
	}
}

// LoadConstant implements asm.Machine. It leaves the scratch register alone.
func (m *machine) LoadConstant(to asm.Register, bits uint64) {
	switch {
	case to.IsFloat() && bits == 0:
		m.clear(to)
	case to.IsFloat():
		m.op(loadsd, to, literal(bits))
	case bits == 0:
		m.op(xor, to, direct(to))
	case bits <= math.MaxUint32:
		m.opImm(movImm, direct(to), int64(bits))
	case fits32(int64(bits)):
		m.opImm(movSigned, direct(to), int64(bits))
	default:
		m.opImm(movWide, direct(to), int64(bits))
	}
}

// clear zeroes a float register. That also ends the dependency which writing only its low half would have.
func (m *machine) clear(r asm.Register) { m.encode(xorps, 0, r, r, direct(r), 0) }

// twoAddress returns the result's register and what to combine it with. It starts as A, or if the op
// commutes perhaps as B.
func (m *machine) twoAddress(in *ir.Instr, right operand) (asm.Register, operand) {
	reusable := m.Try(in.A).Set()
	if in.Op.Is(ir.Commutes) {
		reusable |= right.register().Set()
	}
	result := m.Result(reusable)
	if result == right.register() && in.A != in.B {
		return result, m.operand(in.A)
	}
	m.Copy(result, in.A)
	return result, right
}
