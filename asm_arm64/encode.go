package asm_arm64

import (
	"encoding/binary"
	"math/bits"

	"moontrace/asm"
	"moontrace/ir"
)

//go:generate go run ./internal/reference/generate

// form is an index into templates. A form that comes in two sizes has the 64-bit one right after it.
// A load or store is followed by its unscaled and its indexed form.
type form uint8

// sized returns the variant of a form for an integer, address or Value.
func (f form) sized(t ir.Type) form {
	if t == ir.Int {
		return f
	}
	return f + 1
}

// scale returns the logarithm of the size of a load or store.
func (f form) scale() uint8 { return uint8(templates[f] >> 30) }

// condition is the code of a test of the flags.
type condition uint8

func (c condition) not() condition { return c ^ 1 }

// fields are the bits of an instruction beside its template and its registers Rd and Rn.
type fields uint32

const instructionSize = 4

// none fills a field that a form does not use.
const none asm.Register = 0

func (m *machine) op(f form, d, n asm.Register, rest fields) {
	m.Bytes = binary.LittleEndian.AppendUint32(m.Bytes, templates[f]|uint32(rest)|uint32(n.Number())<<5|uint32(d.Number()))
}

// plain is the register Rm.
func plain(r asm.Register) fields { return fields(r.Number()) << 16 }

// third is the register Ra, or the second of a pair.
func third(r asm.Register) fields { return fields(r.Number()) << 10 }

type shift uint8

const (
	lsl shift = iota
	lsr
	asr
	ror // Only logical instructions have it.
)

func shifted(r asm.Register, kind shift, amount uint8) fields {
	return plain(r) | fields(kind)<<22 | fields(amount)<<10
}

func (c condition) choosing(other asm.Register) fields { return plain(other) | fields(c)<<12 }

func bitField(rotation, last uint8) fields { return fields(rotation)<<16 | fields(last)<<10 }

func bitNumber(bit uint8) fields { return fields(bit>>5)<<31 | fields(bit&31)<<19 }

// wide is one of the four 16-bit parts of a constant.
func wide(k uint64, part int) fields { return fields(uint16(k>>(16*part)))<<5 | fields(part)<<21 }

// arithmetic encodes 12 bits, which may be shifted by 12.
func arithmetic(k uint64) (fields, bool) {
	if k < 1<<12 {
		return fields(k) << 10, true
	}
	return fields(k>>12)<<10 | 1<<22, k&^(0xfff<<12) == 0
}

// logical encodes a constant that repeats one rotated run of ones.
func logical(k uint64, t ir.Type) (fields, bool) {
	if t == ir.Int {
		k = k<<32 | uint64(uint32(k))
	}
	if k == 0 || ^k == 0 {
		return 0, false
	}
	// Rotate a run's start to the bottom. The ones there and the zeros at the top then make up one element.
	rotation := bits.TrailingZeros64(k & (k + 1))
	aligned := bits.RotateLeft64(k, -rotation)
	ones := bits.TrailingZeros64(^aligned)
	size := ones + bits.LeadingZeros64(aligned)
	return fields(size>>6)<<22 | bitField(uint8(-rotation&(size-1)), uint8((-2*size|(ones-1))&63)), bits.RotateLeft64(k, size) == k
}

// smallFloat encodes a float with four bits of fraction and an exponent from -3 to 4.
func smallFloat(k uint64) (fields, bool) {
	exponent := k >> 52 & 0x7ff
	return fields(k>>63<<7|k>>48&0x7f) << 13, k<<16 == 0 && exponent >= 1023-3 && exponent <= 1023+4
}

// address is a base register with an offset or an index.
type address struct {
	base, index asm.Register
	scaled      bool // The index counts in the size of the access.
	offset      int64
}

func at(base asm.Register, offset int64) address {
	return address{base: base, index: asm.NoRegister, offset: offset}
}

func fitsScaled(offset int64, scale uint8) bool { return offset&^(0xfff<<scale) == 0 }

func fitsOffset(offset int64, scale uint8) bool {
	return fitsScaled(offset, scale) || offset >= -256 && offset < 256
}

// access emits a load or store, whose offset must fit.
func (m *machine) access(f form, r asm.Register, a address) {
	const unscaled, indexed = 1, 2
	switch {
	case a.index != asm.NoRegister && a.scaled:
		m.op(f+indexed, r, a.base, plain(a.index)|1<<12)
	case a.index != asm.NoRegister:
		m.op(f+indexed, r, a.base, plain(a.index))
	case !fitsScaled(a.offset, f.scale()):
		m.op(f+unscaled, r, a.base, fields(a.offset&0x1ff)<<12)
	case !m.joinsPair(f, r, a):
		m.op(f, r, a.base, fields(a.offset>>f.scale())<<10)
	}
}

// joinsPair turns the last instruction into LDP or STP, if it is the same access to a neighbouring word.
func (m *machine) joinsPair(f form, r asm.Register, a address) bool {
	var pair form
	switch f {
	case ldrx:
		pair = ldpx
	case ldrd:
		pair = ldpd
	case strx:
		pair = stpx
	case strd:
		pair = stpd
	default:
		return false
	}
	if m.IsTarget() {
		return false
	}
	const registerAndOffset = 31 | 0xfff<<10
	last := m.word(m.Here() - instructionSize)
	other, offset := asm.Register(last&31), int64(last>>10&0xfff)*wordSize
	if last&^registerAndOffset != templates[f]|uint32(a.base)<<5 || asm.Magnitude(offset-a.offset) != wordSize ||
		min(offset, a.offset) > 63*wordSize {
		return false
	}
	if (f == ldrx || f == ldrd) && other.Number() == r.Number() || f == ldrx && other == a.base {
		return false
	}
	if offset < a.offset {
		r, other, a.offset = other, r, offset
	}
	m.Bytes = m.Bytes[:len(m.Bytes)-instructionSize]
	m.accessPair(pair, r, other, a)
	return true
}

const wordSize = 8

func (m *machine) accessPair(f form, first, second asm.Register, a address) {
	m.op(f, first, a.base, third(second)|fields(a.offset/wordSize&0x7f)<<15)
}

func (m *machine) word(site asm.Site) uint32 { return binary.LittleEndian.Uint32(m.Bytes[site:]) }

// site emits an instruction whose distance is still to be patched.
func (m *machine) site(f form, r asm.Register, rest fields) asm.Site {
	m.op(f, r, none, rest)
	return m.Here() - instructionSize
}

// Jump implements asm.Machine.
func (m *machine) Jump() asm.Site { return m.site(jump, none, 0) }

func (m *machine) jumpIf(c condition) asm.Site { return m.site(bcond, none, fields(c)) }

func (m *machine) exitIf(c condition) { m.ToExit(m.jumpIf(c)) }

// land aims a site at the next instruction, which is only a few away.
func (m *machine) land(site asm.Site) {
	m.aim(site, m.Here())
	m.Join()
}

func (m *machine) aim(site, target asm.Site) {
	word, _ := m.Patch(m.word(site), int64(target-site))
	binary.LittleEndian.PutUint32(m.Bytes[site:], word)
}

// The bits that tell the kinds of branch apart.
const (
	jumpMask      = 0x3f << 26
	conditionMask = 0xff << 24
	testBitMask   = 0x3f << 25
)

// Invert implements asm.Machine.
func (m *machine) Invert(site asm.Site) {
	word, difference := m.word(site), templates[cbz]^templates[cbnz] // The same bit serves TBZ.
	if word&conditionMask == templates[bcond] {
		difference = uint32(equal ^ notEqual)
	}
	binary.LittleEndian.PutUint32(m.Bytes[site:], word^difference)
}

// Patch implements asm.Machine. B reaches 128 MB each way, TBZ 32 KB, and all others 1 MB.
func (m *machine) Patch(word uint32, distance int64) (uint32, bool) {
	position, width := 5, 19
	switch {
	case word&jumpMask == templates[jump]:
		position, width = 0, 26
	case word&testBitMask == templates[tbz]:
		width = 14
	}
	count, mask := distance/instructionSize, uint32(1<<width-1)<<position
	return word&^mask | uint32(count)<<position&mask, count >= -1<<(width-1) && count < 1<<(width-1)
}
