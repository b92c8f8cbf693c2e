package ffi

import (
	"math"
	"unsafe"

	"moontrace/ctype"
	"moontrace/heap"
)

// Scalar is the form in memory of a value that fits a word. In a word, an integer is extended as its
// sign demands, a pointer is its address, and any float has the bits of a double.
type Scalar uint8

// The scalars.
const (
	NoScalar Scalar = iota
	I8
	U8
	I16
	U16
	I32
	U32
	I64
	U64
	F32
	F64
)

// ScalarOf returns the form of a type.
func ScalarOf(t *ctype.Type) Scalar {
	switch {
	case t.Size < 1 || t.Size > 8 || !t.IsNumber() && !t.IsPointer():
		return NoScalar
	case t.Kind == ctype.KindFloat:
		return [...]Scalar{4: F32, 8: F64}[t.Size]
	case t.Unsigned || t.IsPointer():
		return [...]Scalar{1: U8, 2: U16, 4: U32, 8: U64}[t.Size]
	}
	return [...]Scalar{1: I8, 2: I16, 4: I32, 8: I64}[t.Size]
}

// Size returns the number of bytes in memory.
func (s Scalar) Size() int {
	return [...]int{I8: 1, U8: 1, I16: 2, U16: 2, I32: 4, U32: 4, I64: 8, U64: 8, F32: 4, F64: 8}[s]
}

// IsFloat reports whether the word is a double.
func (s Scalar) IsFloat() bool { return s >= F32 }

// Load returns the word at an address.
func (s Scalar) Load(at heap.Address) uint64 {
	switch p := at.Pointer(); s {
	case I8:
		return uint64(*(*int8)(p))
	case U8:
		return uint64(*(*uint8)(p))
	case I16:
		return uint64(*(*int16)(p))
	case U16:
		return uint64(*(*uint16)(p))
	case I32:
		return uint64(*(*int32)(p))
	case U32:
		return uint64(*(*uint32)(p))
	case F32:
		return math.Float64bits(float64(*(*float32)(p)))
	default:
		return *(*uint64)(p)
	}
}

// Store narrows a word into memory.
func (s Scalar) Store(at heap.Address, word uint64) {
	switch p := at.Pointer(); s {
	case I8, U8:
		*(*uint8)(p) = uint8(word)
	case I16, U16:
		*(*uint16)(p) = uint16(word)
	case I32, U32:
		*(*uint32)(p) = uint32(word)
	case F32:
		*(*float32)(p) = float32(math.Float64frombits(word))
	default:
		*(*uint64)(p) = word
	}
}

// widen stores a word and extends it to fill a register, as code from Clang expects of narrow integers.
func (s Scalar) widen(at heap.Address, word uint64) {
	if s.Store(at, word); s < I64 {
		word = s.Load(at)
		*(*uint64)(at.Pointer()) = word
	}
}

func plus(at heap.Address, offset int) heap.Address { return at + heap.Address(offset) }

// BytesAt returns the memory at an address.
func BytesAt(at heap.Address, n int) []byte { return unsafe.Slice((*byte)(at.Pointer()), n) }

func addressOf[T any](p *T) heap.Address { return heap.Address(unsafe.Pointer(p)) }

// NullPage ends the addresses that come from a NULL pointer and a small offset.
const NullPage = 4096

// checked turns the commonest crash into an error.
func (f *FFI) checked(at heap.Address) heap.Address {
	if at < NullPage {
		f.failNull()
	}
	return at
}

//go:noinline
func (f *FFI) failNull() { f.fail("attempt to use a NULL pointer") }

// checkedBytes is BytesAt for an address from outside.
func (f *FFI) checkedBytes(at heap.Address, n int) []byte {
	if n == 0 {
		return nil
	}
	return BytesAt(f.checked(at), n)
}

// bitWindow holds the bytes that a bit field touches: nine at most.
type bitWindow struct{ low, high uint64 }

func (w *bitWindow) bytes(b ctype.Bits) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(w)), b.Span)
}

func loadBits(at heap.Address, b ctype.Bits, unsigned bool) uint64 {
	var w bitWindow
	copy(w.bytes(b), BytesAt(at, int(b.Span)))
	word := (w.low>>b.Shift | w.high<<(64-b.Shift)) << (64 - b.Width)
	if unsigned {
		return word >> (64 - b.Width)
	}
	return uint64(int64(word) >> (64 - b.Width))
}

func storeBits(at heap.Address, b ctype.Bits, word uint64) {
	var w bitWindow
	copy(w.bytes(b), BytesAt(at, int(b.Span)))
	mask := uint64(1)<<b.Width - 1
	w.low = w.low&^(mask<<b.Shift) | word&mask<<b.Shift
	w.high = w.high&^(mask>>(64-b.Shift)) | word&mask>>(64-b.Shift)
	copy(BytesAt(at, int(b.Span)), w.bytes(b))
}

// Repeat fills memory with copies of its first bytes.
func Repeat(memory []byte, first int) {
	for filled := first; filled > 0 && filled < len(memory); filled *= 2 {
		copy(memory[filled:], memory[:filled])
	}
}

// fill sets all bytes of some memory.
func fill(memory []byte, filler byte) {
	if filler == 0 || len(memory) == 0 {
		clear(memory)
	} else {
		memory[0] = filler
		Repeat(memory, 1)
	}
}
