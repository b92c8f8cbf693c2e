package asm_amd64

import (
	"encoding/binary"
	"slices"

	"moontrace/asm"
	"moontrace/ir"
)

//go:generate go run ./internal/reference/generate

// form is an index into templates. A form that comes in two sizes has the 64-bit one right after it.
type form uint8

// sized returns the variant of a form for an integer, address or Value.
func (f form) sized(t ir.Type) form {
	if t == ir.Int {
		return f
	}
	return f + 1
}

// condition is the code that conditional instructions add to their opcode.
type condition uint8

func (c condition) not() condition { return c ^ 1 }

// template is the fixed part of an encoding. The prefix and the escape are numbered as in a VEX prefix.
type template struct {
	prefix, escape, opcode uint8
	digit                  uint8 // ModRM.reg, in a form that has no register there.
	immediate              uint8 // Its size in bytes.
	traits                 traits
}

type traits uint8

const (
	wide traits = 1 << iota
	vex
	vexWithAVX
	noModRM // A register, if any, is in the opcode.
	byteReg
	byteRM
)

// operand is what ModRM.rm names.
type operand struct {
	kind        operandKind
	base, index asm.Register // A register operand is its base.
	scale       uint8        // As a shift.
	offset      int32
	bits        uint64 // Of a literal.
}

type operandKind uint8

const (
	inRegister operandKind = iota
	inMemory
	inLiteral  // Only in a form without an immediate.
	inThisCode // Likewise. The caller patches its distance, which ends the instruction.
)

func direct(r asm.Register) operand { return operand{base: r, index: asm.NoRegister} }

func at(base asm.Register, offset int32) operand { return indexed(base, asm.NoRegister, 0, offset) }

func indexed(base, index asm.Register, scale uint8, offset int32) operand {
	return operand{kind: inMemory, base: base, index: index, scale: scale, offset: offset}
}

func literal(bits uint64) operand { return operand{kind: inLiteral, index: asm.NoRegister, bits: bits} }

// register returns the register that the operand is, or NoRegister.
func (o operand) register() asm.Register {
	if o.kind == inRegister {
		return o.base
	}
	return asm.NoRegister
}

// none fills a field of the encoding that a form does not use.
const none asm.Register = 0

// op emits a form with a register and an operand.
func (m *machine) op(f form, reg asm.Register, rm operand) { m.encode(f, 0, reg, none, rm, 0) }

// opImm emits a form with an operand and an immediate.
func (m *machine) opImm(f form, rm operand, immediate int64) {
	m.encode(f, 0, none, none, rm, immediate)
}

// opOn emits a form that has only a register.
func (m *machine) opOn(f form, r asm.Register) { m.op(f, none, direct(r)) }

// opIf emits a conditional form.
func (m *machine) opIf(f form, c condition, reg asm.Register, rm operand) {
	m.encode(f, c, reg, none, rm, 0)
}

const longestWrite = 24 // An instruction has at most 15 bytes, and its immediate is written as 8.

// encode emits any form. Without a VEX prefix the extra register is ignored.
func (m *machine) encode(f form, c condition, reg, extra asm.Register, rm operand, immediate int64) {
	t := templates[f]
	code := slices.Grow(m.Bytes, longestWrite)
	r, b, x := reg.Number()|t.digit, rm.base.Number(), uint8(0)
	if rm.index != asm.NoRegister {
		x = rm.index.Number()
	}
	w, rxb := uint8(t.traits&wide), r>>3<<2|x>>3<<1|b>>3
	if t.traits&m.vexTraits != 0 {
		if last := ^extra.Number()&15<<3 | t.prefix; w|rxb&3 == 0 && t.escape == 1 {
			code = append(code, 0xc5, ^rxb>>2<<7|last)
		} else {
			code = append(code, 0xc4, ^rxb<<5|t.escape, w<<7|last)
		}
	} else {
		if t.prefix != 0 {
			code = append(code, "\x66\xf3\xf2"[t.prefix-1])
		}
		// Without a REX prefix, the byte registers 4 to 7 are AH to BH.
		if w|rxb != 0 || t.traits&byteReg != 0 && r >= 4 || t.traits&byteRM != 0 && rm.kind == inRegister && b >= 4 {
			code = append(code, 0x40|w<<3|rxb)
		}
		if t.escape != 0 {
			code = append(code, 0x0f)
		}
		if t.escape > 1 {
			code = append(code, "\x38\x3a"[t.escape-2])
		}
	}
	if t.traits&noModRM != 0 {
		code = append(code, t.opcode+uint8(c)+b&7)
	} else {
		code = appendModRM(append(code, t.opcode+uint8(c)), r&7<<3, rm)
	}

	m.Bytes = binary.LittleEndian.AppendUint64(code, uint64(immediate))[:len(code)+int(t.immediate)]
	if rm.kind == inLiteral {
		m.ToLiteral(m.site(), rm.bits)
	}
}

func appendModRM(code []byte, modRM uint8, rm operand) []byte {
	const (
		withSIB  = 4 // As a base. As an index it means none.
		relative = 5 // As a base with no offset.
	)
	base := rm.base.Number() & 7
	switch {
	case rm.kind == inRegister:
		return append(code, 0xc0|modRM|base)
	case rm.kind != inMemory:
		return append(code, modRM|relative, 0, 0, 0, 0)
	}
	var size int
	if rm.offset != int32(int8(rm.offset)) {
		modRM, size = modRM|0x80, 4
	} else if rm.offset != 0 || base == relative {
		modRM, size = modRM|0x40, 1
	}
	switch {
	case rm.index != asm.NoRegister:
		code = append(code, modRM|withSIB, rm.scale<<6|rm.index.Number()&7<<3|base)
	case base == withSIB:
		code = append(code, modRM|withSIB, withSIB<<3|base)
	default:
		code = append(code, modRM|base)
	}
	return binary.LittleEndian.AppendUint32(code, uint32(rm.offset))[:len(code)+size]
}

// distanceSize is the size of the distance that ends a long branch.
const distanceSize = 4

// site returns the site of the distance that ends the last instruction.
func (m *machine) site() asm.Site { return m.Here() - distanceSize }

// Jump implements asm.Machine.
func (m *machine) Jump() asm.Site {
	m.opOn(jmp, none)
	return m.site()
}

func (m *machine) jumpIf(c condition) asm.Site {
	m.opIf(jcc, c, none, direct(none))
	return m.site()
}

func (m *machine) exitIf(c condition) { m.ToExit(m.jumpIf(c)) }

// shortBranch is the end of a branch with a one-byte distance.
type shortBranch asm.Site

// skipIf branches over the few instructions up to the call of land.
func (m *machine) skipIf(c condition) shortBranch {
	m.opIf(jccShort, c, none, direct(none))
	return shortBranch(m.Here())
}

func (m *machine) land(branch shortBranch) {
	m.aim(branch, m.Here())
	m.Join()
}

func (m *machine) aim(branch shortBranch, target asm.Site) {
	m.Bytes[branch-1] = byte(target - asm.Site(branch))
}

// loadCodeAddress emits the load of an address in this code, and returns its site.
func (m *machine) loadCodeAddress(to asm.Register) asm.Site {
	m.op(lea64, to, operand{kind: inThisCode, index: asm.NoRegister})
	return m.site()
}

// landSite aims a site at the next instruction.
func (m *machine) landSite(site asm.Site) {
	binary.LittleEndian.PutUint32(m.Bytes[site:], uint32(m.Here()-site-distanceSize))
	m.Join()
}

// Invert implements asm.Machine.
func (m *machine) Invert(site asm.Site) { m.Bytes[site-1] = byte(condition(m.Bytes[site-1]).not()) }

// Patch implements asm.Machine.
func (m *machine) Patch(_ uint32, distance int64) (uint32, bool) {
	distance -= distanceSize
	return uint32(distance), fits32(distance)
}

func fits8(k int64) bool  { return k == int64(int8(k)) }
func fits32(k int64) bool { return k == int64(int32(k)) }
