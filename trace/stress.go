package trace

import (
	"unsafe"

	"moontrace/ir"
)

// Dice are the random numbers of the stress mode. They always fall the same way, so that a failure can be repeated.
type Dice uint32

// A linear congruential generator, which compiled code can step too.
const (
	diceFactor = 1664525
	diceTerm   = 1013904223
)

// Roll returns a number below n.
func (d *Dice) Roll(n int) int {
	*d = *d*diceFactor + diceTerm
	return int(uint64(*d) * uint64(n) >> 32)
}

// exitNowAndThen gives some instructions a guard that fails at random, a few of them often enough to get side
// traces. So snapshots are restored that no program would bring about, and sites reach their limits.
func (r *Recorder) exitNowAndThen() {
	const (
		oneIn  = 4
		rarest = 20 // The guard fails for the rolls below 2^20 to 2^30.
		rates  = 11
	)
	if r.Dice.Roll(oneIn) != 0 {
		return
	}
	dice, state := r.Word(uint64(uintptr(unsafe.Pointer(&r.Dice)))), member(0, ir.Int, ir.ClassVolatile)
	roll := r.plus(r.op(ir.Mul, ir.Int, r.load(dice, state), r.Int(diceFactor)), diceTerm)
	r.store(dice, state, roll)
	r.guess(ir.Guess(r.Dice.Roll(int(ir.Guesses))), ir.UGe, roll, r.Int(1<<(rarest+r.Dice.Roll(rates))))
}
