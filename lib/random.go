package lib

import (
	"math"
	"math/rand/v2"

	"moontrace/interp"
)

// generator is L'Ecuyer's combination of four Tausworthe generators, with period 2^223 ("Tables of maximally
// equidistributed combined LFSR generators", table 3). It is all zeros until it is seeded.
type generator [4]uint64

// degrees are the numbers of significant bits of the components.
var degrees = [len(generator{})]uint{63, 58, 55, 47}

func tausworthe(state uint64, degree, tap, step uint) uint64 {
	return (state<<tap^state)>>(degree-step) ^ state>>(64-degree)<<(64-degree+step)
}

// fill makes numbers from 0 up to 1, the last first.
func (g *generator) fill(numbers []float64) {
	const fractionBits = 52
	a, b, c, d := g[0], g[1], g[2], g[3]
	for i := len(numbers) - 1; i >= 0; i-- {
		a, b, c, d = tausworthe(a, 63, 31, 18), tausworthe(b, 58, 19, 28), tausworthe(c, 55, 24, 7), tausworthe(d, 47, 21, 8)
		numbers[i] = float64(int64((a^b^c^d)%(1<<fractionBits))) / (1 << fractionBits)
	}
	*g = generator{a, b, c, d}
}

// start takes a state, with a significant bit in each component, and warms up.
func (g *generator) start(component func() uint64) {
	const warmUp = 10
	for i := range g {
		if g[i] = component(); g[i] < 1<<(64-degrees[i]) {
			g[i] += 1 << (64 - degrees[i])
		}
	}
	g.fill(make([]float64, warmUp))
}

// seed starts LuaJIT's sequence for a number.
func (g *generator) seed(f float64) {
	g.start(func() uint64 {
		f = float64(f*math.Pi) + math.E // The conversion forbids a fused multiply-add.
		return math.Float64bits(f)
	})
}

func drawRandom(vm *interp.VM) {
	g := &Of(vm).random
	if g[0] == 0 {
		g.seed(0)
	}
	g.fill(vm.Random.Numbers[:])
	vm.Random.Left = int32(len(vm.Random.Numbers))
}

func nextRandom(vm *interp.VM) float64 {
	if vm.Random.Left == 0 {
		drawRandom(vm)
	}
	vm.Random.Left--
	return vm.Random.Numbers[vm.Random.Left]
}

func mathRandom(vm *interp.VM) int {
	f := nextRandom(vm)
	switch vm.ArgCount() {
	case 0:
		return returnNumber(vm, f)
	case 1:
		return returnNumber(vm, math.Floor(f*vm.CheckNumber(1))+1)
	}
	low := vm.CheckNumber(1)
	return returnNumber(vm, math.Floor(f*(vm.CheckNumber(2)-low+1))+low)
}

func mathRandomSeed(vm *interp.VM) int {
	if g := &Of(vm).random; vm.ArgCount() == 0 {
		g.start(rand.Uint64)
	} else {
		g.seed(vm.CheckNumber(1))
	}
	vm.Random.Left = 0
	return 0
}
