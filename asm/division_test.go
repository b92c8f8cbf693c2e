package asm

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestReciprocal(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 20000 {
		width := uint8(32 << (i % 2))
		largest := int64(math.MaxInt64) >> (64 - width)
		divisor := max(2, random.Int64N(largest)>>random.IntN(int(width)))
		multiplier, shift := Reciprocal(uint64(divisor), width)
		// The error is greatest at the ends of the range, beside a multiple of the divisor.
		top := largest / divisor * divisor
		for _, n := range []int64{0, -1, largest, -largest - 1, top, top - 1, -top, 1 - top} {
			product := new(big.Int).Mul(big.NewInt(n), new(big.Int).SetUint64(multiplier))
			if got := product.Rsh(product, uint(shift)).Int64() - n>>63; got != n/divisor {
				t.Fatalf("%d / %d in %d bits gives %d", n, divisor, width, got)
			}
		}
	}
}
