package asm

import (
	"math/bits"

	"moontrace/ir"
	"moontrace/mcode"
)

// Register is a CPU register: general ones from 0 and floating-point ones from FirstFloat, each in the
// order of their encoding. It is also the register's ir.Location, and its index in a Context.
type Register uint8

// The landmarks among registers.
const (
	FirstFloat Register = mcode.RegisterCount / 2
	NoRegister Register = 0xff
)

// Number returns the register's encoding within its class.
func (r Register) Number() uint8 { return uint8(r % FirstFloat) }

// IsFloat reports whether r is a floating-point register.
func (r Register) IsFloat() bool { return r >= FirstFloat }

// Location returns the register as a location.
func (r Register) Location() ir.Location { return ir.Location(r) }

// Set returns the set that holds r alone, or the empty set for NoRegister.
func (r Register) Set() Set { return 1 << r }

// Set is a set of registers.
type Set uint64

// The classes of registers.
const (
	Words  Set = 1<<FirstFloat - 1
	Floats Set = ^Words
	Any        = Words | Floats
)

// Has reports whether r is in the set.
func (s Set) Has(r Register) bool { return s&r.Set() != 0 }

// First returns the lowest register of a set that is not empty.
func (s Set) First() Register { return Register(bits.TrailingZeros64(uint64(s))) }

// All yields the registers from the lowest up.
func (s Set) All(yield func(Register) bool) {
	for s != 0 && yield(s.First()) {
		s &= s - 1
	}
}

func (s Set) count() int { return bits.OnesCount64(uint64(s)) }

// preferring narrows the set to those also in other, if there are any.
func (s Set) preferring(other Set) Set {
	if s&other != 0 {
		return s & other
	}
	return s
}

func classOf(t ir.Type) Set {
	if t == ir.Float {
		return Floats
	}
	return Words
}

// The spill slots follow the registers in the numbering of locations.
const (
	firstSlot     ir.Location = mcode.RegisterCount
	locationCount             = firstSlot + mcode.SpillSlots
	nowhere                   = ^ir.Location(0)
)

// IsSlot reports whether a location is a spill slot. Otherwise it is a Register.
func IsSlot(l ir.Location) bool { return l >= firstSlot }

// Offset returns the place in a Context of a spill slot, or of a saved register.
func Offset(l ir.Location) int32 {
	if IsSlot(l) {
		return mcode.SpillsOffset + 8*int32(l-firstSlot)
	}
	return mcode.RegistersOffset + 8*int32(l)
}

// Read returns the bits that an exit left in a location. An Int comes zero-extended.
func Read(ctx *mcode.Context, l ir.Location, t ir.Type) uint64 {
	var value uint64
	if IsSlot(l) {
		value = ctx.Spills[l-firstSlot]
	} else {
		value = ctx.Registers[l]
	}
	if t == ir.Int {
		return uint64(uint32(value))
	}
	return value
}

// Source is where a value can be had: in a location, or as a constant.
type Source struct {
	Bits     uint64 // Of a constant. An Int is zero-extended.
	Location ir.Location
	Constant bool
	Float    bool
}

// slotSet is a set of spill slots.
type slotSet [mcode.SpillSlots / 64]uint64

func (s *slotSet) add(l ir.Location)    { s[(l-firstSlot)/64] |= 1 << (l % 64) }
func (s *slotSet) remove(l ir.Location) { s[(l-firstSlot)/64] &^= 1 << (l % 64) }

func (s *slotSet) has(l ir.Location) bool { return s[(l-firstSlot)/64]>>(l%64)&1 != 0 }

func (s *slotSet) firstAbsent() (ir.Location, bool) {
	for i, word := range s {
		if ^word != 0 {
			return firstSlot + ir.Location(64*i+bits.TrailingZeros64(^word)), true
		}
	}
	return firstSlot, false
}
