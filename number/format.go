// Package number converts between Lua numbers and text: numerals in source, tonumber and string coercion,
// and the %.14g form in which numbers print. It imports nothing from this module.
package number

import (
	"math"
	"strconv"
)

// MaxLength is the most bytes that Append adds.
const MaxLength = len("-1.2345678901234e-308")

// Append appends f as tostring shows it.
func Append(dst []byte, f float64) []byte {
	const (
		precision    = 14
		firstInexact = 1e14 // the first integer that takes an exponent
		places       = 10_000
	)
	size := math.Abs(f)
	switch {
	case size < firstInexact && f == float64(int64(f)):
		if math.Signbit(f) {
			dst = append(dst, '-')
		}
		return AppendUnsigned(dst, uint64(int64(size)))
	case size < firstInexact/places:
		// A decimal of at most 14 digits that rounds to f is also what f rounds to.
		if scaled := int64(float64(size*places) + 0.5); float64(scaled)/places == size {
			if f < 0 {
				dst = append(dst, '-')
			}
			dst = append(AppendUnsigned(dst, uint64(scaled/places)), '.')
			for rest := scaled % places; rest != 0; rest = rest * 10 % places {
				dst = append(dst, '0'+byte(rest*10/places))
			}
			return dst
		}
	case math.IsNaN(f):
		return append(dst, "nan"...)
	case f > math.MaxFloat64:
		return append(dst, "inf"...)
	case f < -math.MaxFloat64:
		return append(dst, "-inf"...)
	}
	return strconv.AppendFloat(dst, f, 'g', precision, 64)
}

// Format returns f as tostring shows it.
func Format(f float64) string {
	var buffer [MaxLength]byte
	return string(Append(buffer[:0], f))
}
