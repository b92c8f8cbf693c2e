package bytecode

import (
	"encoding/binary"
	"math"
)

// decoder reads the format's elements. After a fault it yields zeros, so callers check once at the end.
type decoder struct {
	data   string
	at     int
	failed bool
}

func (d *decoder) require(ok bool) {
	if !ok {
		d.at, d.failed = len(d.data), true
	}
}

func (d *decoder) left() int { return len(d.data) - d.at }

// finished reports whether all the data was read without a fault.
func (d *decoder) finished() bool { return !d.failed && d.left() == 0 }

func (d *decoder) take(n int) string {
	rest := d.data[d.at:]
	if uint(n) > uint(len(rest)) {
		d.require(false)
		return ""
	}
	d.at += n
	return rest[:n]
}

func (d *decoder) variable() uint64 {
	var value uint64
	for at, shift := d.at, 0; uint(at) < uint(len(d.data)) && shift < 7*binary.MaxVarintLen32; at, shift = at+1, shift+7 {
		b := d.data[at]
		if value |= uint64(b&0x7f) << shift; b < 0x80 {
			d.at = at + 1
			return value
		}
	}
	d.at, d.failed = len(d.data), true
	return 0
}

func (d *decoder) count() int { return int(uint32(d.variable())) }

// length reads the length of a list. Each element takes a byte at least, which bounds what is allocated.
func (d *decoder) length() int {
	n := d.count()
	if n > d.left() {
		d.require(false)
		return 0
	}
	return n
}

func (d *decoder) halves() uint64 { return uint64(d.count()) | uint64(d.count())<<32 }

// double refuses a NaN, which no compiler emits and which could pass for a boxed pointer.
func (d *decoder) double(pattern uint64) float64 {
	n := math.Float64frombits(pattern)
	d.require(!math.IsNaN(n))
	return n
}

func (d *decoder) number() float64 {
	low := d.variable()
	if low&1 == 0 {
		return float64(int32(low >> 1))
	}
	return d.double(uint64(uint32(low>>1)) | uint64(d.count())<<32)
}

func (d *decoder) name() string {
	rest := d.data[d.at:]
	for n := range len(rest) { // Names are too short for a vectorized search.
		if rest[n] == 0 {
			d.at += n + 1
			return rest[:n]
		}
	}
	d.require(false)
	return ""
}

// littleEndian converts 1, 2 or 4 bytes.
func littleEndian(b string) uint32 {
	switch len(b) {
	case 4:
		return uint32(b[0]) | uint32(b[1])<<8 | uint32(b[2])<<16 | uint32(b[3])<<24
	case 2:
		return uint32(b[0]) | uint32(b[1])<<8
	}
	return uint32(b[0])
}
