package asm_arm64

import (
	"math"

	"moontrace/asm"
	"moontrace/ir"
)

// Move implements asm.Machine. Like LoadConstant it keeps the flags, so an instruction may ask for its result
// after a comparison.
func (m *machine) Move(to, from ir.Location) {
	switch {
	case asm.IsSlot(to):
		m.put(inState(asm.Offset(to)), asm.Register(from))
	case asm.IsSlot(from):
		m.get(asm.Register(to), inState(asm.Offset(from)))
	default:
		m.move(asm.Register(to), asm.Register(from))
	}
}

// inState returns the address of a word in the Context.
func inState(offset int32) address { return at(state, int64(offset)) }

// move copies 64 bits between registers of either class.
func (m *machine) move(to, from asm.Register) {
	switch {
	case to == from:
	case to.IsFloat() && from.IsFloat():
		m.op(fmov, to, from, 0)
	case to.IsFloat():
		m.op(fmovToD, to, from, 0)
	case from.IsFloat():
		m.op(fmovToX, to, from, 0)
	default:
		m.op(orr64, to, zero, plain(from))
	}
}

// narrow copies 32 bits, and clears the rest.
func (m *machine) narrow(to, from asm.Register) { m.op(orr, to, zero, plain(from)) }

// get loads 64 bits into a register of either class.
func (m *machine) get(to asm.Register, from address) {
	if to.IsFloat() {
		m.access(ldrd, to, from)
	} else {
		m.access(ldrx, to, from)
	}
}

// put stores 64 bits.
func (m *machine) put(to address, from asm.Register) {
	if from.IsFloat() {
		m.access(strd, from, to)
	} else {
		m.access(strx, from, to)
	}
}

// LoadConstant implements asm.Machine. It takes two instructions at most, and changes no other register.
func (m *machine) LoadConstant(to asm.Register, bits uint64) {
	if to.IsFloat() {
		m.loadFloat(to, bits)
		return
	}
	t := ir.Word
	if bits <= math.MaxUint32 {
		t = ir.Int
	}
	count := min(partsIn(bits, t), partsIn(^bits, t))
	switch mask, isMask := logical(bits, t); {
	case count > 1 && isMask:
		m.op(orrImm.sized(t), to, zero, mask)
	case count > 2:
		m.loadLiteral(to, bits)
	default:
		m.loadParts(to, bits, t)
	}
}

// partsIn counts the 16-bit parts of a constant that are not zero.
func partsIn(bits uint64, t ir.Type) (count int) {
	for part := range asm.Width(t) / 16 {
		if uint16(bits>>(16*part)) != 0 {
			count++
		}
	}
	return count
}

// loadParts starts from all zeros or all ones, and sets the parts that differ.
func (m *machine) loadParts(to asm.Register, bits uint64, t ir.Type) {
	f, filling := movz, uint64(0)
	if partsIn(^bits, t) < partsIn(bits, t) {
		f, filling = movn, math.MaxUint64
	}
	first := bits ^ filling
	for part := range int(asm.Width(t) / 16) {
		switch {
		case uint16(first>>(16*part)) == 0:
		case f == movk:
			m.op(movk.sized(t), to, none, wide(bits, part))
		default:
			m.op(f.sized(t), to, none, wide(first, part))
			f = movk
		}
	}
	if f != movk {
		m.op(f.sized(t), to, none, 0)
	}
}

func (m *machine) loadFloat(to asm.Register, bits uint64) {
	switch small, isSmall := smallFloat(bits); {
	case bits == 0:
		m.move(to, zero)
	case isSmall:
		m.op(fmovImm, to, none, small)
	default:
		m.ToLiteral(m.site(ldrdCode, to, 0), bits)
	}
}

func (m *machine) loadLiteral(to asm.Register, bits uint64) {
	m.ToLiteral(m.site(ldrxCode, to, 0), bits)
}
