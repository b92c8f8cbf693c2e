package number

import (
	"encoding/binary"
	"math/bits"
	"strconv"
)

// AppendUnsigned appends n in decimal. It may write to the spare capacity beyond the result.
func AppendUnsigned(dst []byte, n uint64) []byte {
	const width, beyond, zeros = 8, 100_000_000, 0x3030303030303030
	if n >= beyond || cap(dst)-len(dst) < width {
		return strconv.AppendUint(dst, n, 10)
	}
	// Each step halves all groups of digits at once, dividing by multiplication. The first digit ends in the lowest byte.
	fours := n/10_000 | n%10_000<<32
	high := fours * 10_486 >> 20 & 0x7f_0000_007f
	twos := high | (fours-100*high)<<16
	high = twos * 103 >> 10 & 0xf_000f_000f_000f
	digits := high | (twos-10*high)<<8
	skipped := bits.TrailingZeros64(digits|1<<56) / 8
	binary.LittleEndian.PutUint64(dst[len(dst):cap(dst)], (digits|zeros)>>(8*skipped))
	return dst[:len(dst)+width-skipped]
}
