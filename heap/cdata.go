package heap

import "unsafe"

// Cdata is an object of the FFI. Its bytes follow it, and the collector never looks at them.
//
// A compact one has them right after this header. Any other has their number there, and them further on.
type Cdata struct {
	Header
	// Offset is the distance to the bytes.
	Offset uint16
	// Type is the FFI's number for the C type.
	Type uint32
}

const (
	// CompactCdataOffset is the Offset of a compact Cdata, and so the most that its bytes are aligned to.
	CompactCdataOffset = 8

	// SizedCdataOffset is the Offset of any other, unless its bytes are aligned to more than that.
	SizedCdataOffset = CompactCdataOffset + 8
)

// NewCompactCdata returns a Cdata of size uninitialized bytes.
func (h *Heap) NewCompactCdata(ctype uint32, size int) *Cdata {
	c := (*Cdata)(h.Allocate(CompactCdataOffset + uintptr(size)).Pointer())
	*c = Cdata{Kind: KindCdata, Offset: CompactCdataOffset, Type: ctype}
	return c
}

// NewSizedCdata returns a Cdata that knows its size. Its bytes are uninitialized, and aligned to
// 16 or to a greater power of two up to 32768.
func (h *Heap) NewSizedCdata(ctype uint32, size, align int) *Cdata {
	padded := uintptr(max(align, SizedCdataOffset))
	start := h.Allocate(padded + uintptr(size))
	offset := roundUp(uintptr(start)+SizedCdataOffset, padded) - uintptr(start)
	c := (*Cdata)(start.Pointer())
	*c = Cdata{Kind: KindCdata, Offset: uint16(offset), Type: ctype}
	*c.size() = size
	return c
}

func (c *Cdata) size() *int { return (*int)(unsafe.Add(unsafe.Pointer(c), CompactCdataOffset)) }

// Size returns the number of bytes, unless the object is compact.
func (c *Cdata) Size() (int, bool) {
	if c.Offset == CompactCdataOffset {
		return 0, false
	}
	return *c.size(), true
}

// Data returns the address of the bytes.
func (c *Cdata) Data() Address { return c.Address() + Address(c.Offset) }

// Value boxes the object.
func (c *Cdata) Value() Value { return Tagged(TagCdata, c.Address()) }

// IsCdata reports whether v is an object of the FFI.
func (v Value) IsCdata() bool { return v.Tag() == TagCdata }

// Cdata returns the object in v, which must be one.
func (v Value) Cdata() *Cdata { return (*Cdata)(v.Address().Pointer()) }

// WideKind is one of the C types that Lua has literals for.
type WideKind uint8

// The kinds.
const (
	WideSigned WideKind = iota
	WideUnsigned
	WideComplex
)

// Wide is a 64-bit integer, in its first word, or the two parts of a complex double.
type Wide struct {
	Kind  WideKind
	Words [2]uint64
}

// Boxer converts between Wide numbers and cdata.
type Boxer interface {
	Box(Wide) Value
	// Unbox is false for any other value.
	Unbox(Value) (Wide, bool)
}
