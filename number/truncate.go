package number

import "math"

// Truncate converts a float to an integer alike on every CPU, which Go does not when it is out of range.
// As on amd64, NaN and what does not fit become the least integer.
func Truncate(f float64) int64 {
	if math.Abs(f) < 1<<63 {
		return int64(f)
	}
	return math.MinInt64
}

// TruncateUnsigned is Truncate, with a range that goes up to 2^64. A negative number wraps around.
func TruncateUnsigned(f float64) uint64 {
	if f >= 1<<63 {
		f -= 1 << 64
	}
	return uint64(Truncate(f))
}
