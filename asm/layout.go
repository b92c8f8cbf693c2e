package asm

import (
	"unsafe"

	"moontrace/heap"
	"moontrace/ir"
	"moontrace/mcode"
)

// The offsets in the heap's structures that Alloc, Barrier and Probe use.
const (
	CursorNext     = int32(unsafe.Offsetof(heap.Cursor{}.Next))
	CursorLimit    = int32(unsafe.Offsetof(heap.Cursor{}.Limit))
	ObjectFlags    = int32(heap.FlagsOffset)
	HashMultiplier = int32(unsafe.Offsetof(heap.Hash{}.Multiplier))
	HashMask       = int32(unsafe.Offsetof(heap.Hash{}.Mask))
	HashShift      = int32(unsafe.Offsetof(heap.Hash{}.Shift))
	HashNodes      = int32(heap.HashHeaderSize)
	NodeKey        = int32(unsafe.Offsetof(heap.Node{}.Key))
)

// The bits of the floats that conversions use.
const (
	SignBit = 1 << 63
	// ToBitBias is 2^52 + 2^51. Adding it leaves a number's integer part in the low bits.
	ToBitBias = 0x4338 << 48
)

// TagBits returns what boxing adds to an address of an object type.
func TagBits(t ir.Type) uint64 { return uint64(heap.Tagged(t.Tag(), 0)) }

// Width returns the number of bits in an integer, address or Value.
func Width(t ir.Type) uint8 {
	if t == ir.Int {
		return 32
	}
	return 64
}

// AddressLimit is above every address that a Value can hold.
const AddressLimit = heap.PayloadMask + 1

// Constants is what a Context must hold under that name before it runs a trace.
var Constants = [len(mcode.Context{}.Constants)]uint64{
	AddressLimit, uint64(heap.TagString) << heap.TagShift, uint64(heap.TagTable) << heap.TagShift, uint64(heap.TagFunction) << heap.TagShift,
}
