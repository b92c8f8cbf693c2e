package format

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"

	"moontrace/number"
)

// Integer converts the argument of a Signed or Unsigned conversion as LuaJIT does on amd64.
func (s Spec) Integer(f float64) uint64 {
	if s.Kind == Unsigned {
		return number.TruncateUnsigned(f)
	}
	return uint64(number.Truncate(f))
}

// AppendInteger carries out a Signed or Unsigned conversion of 64 bits.
func (s Spec) AppendInteger(out []byte, n uint64) []byte {
	if s.Kind == Signed && int64(n) >= 0 && s.Flags == 0 && s.Size == (Size{Precision: NoPrecision}) {
		return number.AppendUnsigned(out, n)
	}
	start, base := len(out), 10
	switch {
	case s.Kind == Signed:
		negative := int64(n) < 0
		if out = s.appendSign(out, negative); negative {
			n = -n
		}
	case s.Verb == 'o':
		base = 8
	case s.Verb == 'x':
		if base = 16; s.Flags&Alternate != 0 && n != 0 {
			out = append(out, "0x"...)
		}
	}
	digits := len(out)
	if base == 8 && s.Flags&Alternate != 0 && (n != 0 || s.Precision == 0) {
		out = append(out, '0')
	}
	if n != 0 || s.Precision != 0 {
		out = strconv.AppendUint(out, n, base)
	}
	if s.Precision != NoPrecision {
		s.Flags &^= Zero
		out = insert(out, digits, int(s.Precision)-(len(out)-digits), '0')
	} else if s.Width == 0 && s.Flags&Upper == 0 {
		return out
	}
	return s.finishNumber(out, start, digits)
}

// AppendFloat carries out a Float conversion.
func (s Spec) AppendFloat(out []byte, f float64) []byte {
	const defaultPrecision = 6
	start, size := len(out), math.Abs(f)
	if math.IsNaN(f) {
		s.Flags &^= Plus
		f = 0
	}
	if out = s.appendSign(out, math.Signbit(f)); !(size <= math.MaxFloat64) {
		s.Flags &^= Zero
		return s.finishNumber(number.Append(out, size), start, start)
	}
	precision := int(s.Precision)
	if precision == NoPrecision && s.Verb != 'a' {
		precision = defaultPrecision
	}
	if s.Verb == 'a' {
		out = append(out, "0x"...)
	}
	digits, exponentMark := len(out), byte('e')
	switch {
	case s.Verb == 'f':
		out = appendFixed(out, size, precision)
	case s.Verb == 'e':
		out = strconv.AppendFloat(out, size, 'e', precision, 64)
	case s.Verb == 'a':
		out, exponentMark = appendHex(out, size, precision), 'p'
	case s.Flags&Alternate != 0:
		out = appendAllSignificant(out, size, max(precision, 1))
	default:
		out = appendSignificant(out, size, max(precision, 1))
	}
	if s.Flags&Alternate != 0 && bytes.IndexByte(out[digits:], '.') < 0 {
		mantissa, _, _ := bytes.Cut(out[digits:], []byte{exponentMark})
		out = insert(out, digits+len(mantissa), 1, '.')
	}
	return s.finishNumber(out, start, digits)
}

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// appendFixed is %f. A number whose whole part and fraction each fit 64 bits takes one exact multiplication.
func appendFixed(out []byte, size float64, places int) []byte {
	const half = 1 << 63
	if places >= len(powersOfTen) || size >= 0x1p62 || size < 0x1p-11 && size != 0 {
		return strconv.AppendFloat(out, size, 'f', places, 64)
	}
	whole, unit := int64(size), powersOfTen[places]
	fraction, remainder := bits.Mul64(uint64(int64((size-float64(whole))*0x1p63))<<1, unit)
	if odd := (uint64(whole)*unit + fraction) & 1; remainder > half-odd {
		if fraction++; fraction == unit {
			whole, fraction = whole+1, 0
		}
	}
	if out = strconv.AppendInt(out, whole, 10); places == 0 {
		return out
	}
	point := len(out)
	out = strconv.AppendUint(out, unit+fraction, 10) // The unit keeps the leading zeros, and holds the point's place.
	out[point] = '.'
	return out
}

// appendSignificant is %g.
func appendSignificant(out []byte, size float64, digits int) []byte {
	const digitsOfToString = 14
	switch {
	case digits == digitsOfToString:
		return number.Append(out, size)
	case size < float64(powersOfTen[min(digits, len(powersOfTen)-1)]) && size == float64(int64(size)):
		return strconv.AppendInt(out, int64(size), 10)
	}
	return strconv.AppendFloat(out, size, 'g', digits, 64)
}

// appendAllSignificant is %#g, which keeps trailing zeros.
func appendAllSignificant(out []byte, size float64, digits int) []byte {
	const leastFixedExponent = -4
	scientific := strconv.AppendFloat(out, size, 'e', digits-1, 64)
	exponent, _ := strconv.Atoi(string(scientific[bytes.LastIndexByte(scientific, 'e')+1:]))
	if exponent < leastFixedExponent || exponent >= digits {
		return scientific
	}
	return appendFixed(out, size, digits-1-exponent)
}

// appendHex is %a after its prefix. Unlike C's, it normalizes tiny numbers and rounds halves up.
func appendHex(out []byte, size float64, places int) []byte {
	const (
		fractionBits = 52
		allPlaces    = fractionBits / 4
	)
	fraction, exponent := math.Frexp(size)
	mantissa := uint64(math.Ldexp(fraction, fractionBits+1))
	if size != 0 {
		exponent--
	}
	if places == NoPrecision {
		places = max(allPlaces-bits.TrailingZeros64(mantissa)/4, 0)
	} else if places < allPlaces {
		mantissa += 1 << (fractionBits - 1 - 4*places)
	}
	if out = append(out, '0'+byte(mantissa>>fractionBits)); places > 0 {
		out = append(out, '.')
	}
	for range places {
		mantissa = mantissa % (1 << fractionBits) << 4
		out = append(out, "0123456789abcdef"[mantissa>>fractionBits])
	}
	if out = append(out, 'p'); exponent >= 0 {
		out = append(out, '+')
	}
	return strconv.AppendInt(out, int64(exponent), 10)
}
