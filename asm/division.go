package asm

import (
	"math/bits"

	"moontrace/ir"
)

// HasDivisor reports whether B of an integer Div or Mod is a constant with a reciprocal, or 1.
// Code with any other constant never runs.
func (b *Builder) HasDivisor(in *ir.Instr) bool {
	k := b.code[in.B].K
	return b.IsConstant(in.B) && (k > 0 || k < -1 && in.Op == ir.Div)
}

// Reciprocal replaces the division of a signed integer of a width by a constant of at least 2, as Granlund and
// Montgomery show in "Division by Invariant Integers using Multiplication". With the product taken exactly,
// n*multiplier >> shift is the truncated quotient for n >= 0, and one less than that for n < 0.
//
// The multiplier has exactly width bits, so a signed multiplication of that width sees it as negative.
func Reciprocal(divisor uint64, width uint8) (multiplier uint64, shift uint8) {
	shift = width - 1 + uint8(bits.Len64(divisor-1))
	var high, low uint64
	if shift >= 64 {
		high = 1 << (shift - 64)
	} else {
		low = 1 << shift
	}
	multiplier, _ = bits.Div64(high, low, divisor)
	return multiplier + 1, shift
}

// Log2 returns the exponent of a positive power of two.
func Log2(k int64) (exponent uint8, ok bool) {
	return uint8(bits.TrailingZeros64(uint64(k))), k > 0 && k&(k-1) == 0
}

// Magnitude returns the absolute value of k, which fits even for the lowest one.
func Magnitude(k int64) uint64 {
	if k < 0 {
		return -uint64(k)
	}
	return uint64(k)
}
