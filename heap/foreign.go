package heap

import (
	"sync/atomic"
	"unsafe"
)

// A light userdata has 47 bits for a pointer of 64. Most pointers stand for themselves. The others, such as
// C's on arm64, have their top bits in a table of the process, and use a range of payloads that is set aside.
const (
	SegmentShift = 39
	FirstSegment = 0x20
	SegmentCount = 64
)

var segments [SegmentCount]atomic.Uintptr

// LightUserdata boxes a pointer. It fails once the process has used too many far-flung ones.
func LightUserdata(pointer Address) (Value, bool) {
	segment := uintptr(pointer >> SegmentShift)
	if pointer <= PayloadMask && segment-FirstSegment >= SegmentCount {
		return Tagged(TagLightUserdata, pointer), true
	}
	for i := range segments {
		if entry := &segments[i]; entry.Load() == segment || entry.CompareAndSwap(0, segment) || entry.Load() == segment {
			return Tagged(TagLightUserdata, Address(FirstSegment+i)<<SegmentShift|pointer%(1<<SegmentShift)), true
		}
	}
	return Nil, false
}

// Light returns the pointer in a light userdata.
func (v Value) Light() Address {
	pointer := v.Address()
	if i := uintptr(pointer>>SegmentShift) - FirstSegment; i < SegmentCount {
		return Address(segments[i].Load())<<SegmentShift | pointer%(1<<SegmentShift)
	}
	return pointer
}

// CFunction returns the code of a builtin that stands for a function of the C API, and 0 for any other function.
func (f *Function) CFunction() Address {
	if f.IsClosure() {
		return 0
	}
	return Address(f.Proto)
}

// SetCFunction gives a new builtin what CFunction returns.
func (f *Function) SetCFunction(code Address) { f.Proto = Ptr[Proto](code) }

// OwnBytesOffset is the furthest that a string's Data lies from it if the bytes are its own, with a zero after them.
const OwnBytesOffset = unsafe.Sizeof(longString{})
