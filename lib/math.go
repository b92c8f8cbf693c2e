package lib

import (
	"math"

	"moontrace/heap"
	"moontrace/interp"
)

var mathFunctions = []interp.Builtin{
	{Name: "abs", Func: func(vm *interp.VM) int { return returnNumber(vm, math.Abs(vm.CheckNumber(1))) }, Intrinsic: interp.MathAbs},
	{Name: "floor", Func: func(vm *interp.VM) int { return returnNumber(vm, math.Floor(vm.CheckNumber(1))) }, Intrinsic: interp.MathFloor},
	{Name: "ceil", Func: func(vm *interp.VM) int { return returnNumber(vm, math.Ceil(vm.CheckNumber(1))) }, Intrinsic: interp.MathCeil},
	{Name: "sqrt", Func: func(vm *interp.VM) int { return returnNumber(vm, math.Sqrt(vm.CheckNumber(1))) }, Intrinsic: interp.MathSqrt},
	{Name: "log10", Func: func(vm *interp.VM) int { return unaryMath(vm, interp.Log10) }, Intrinsic: interp.MathLibm},
	{Name: "exp", Func: func(vm *interp.VM) int { return unaryMath(vm, interp.Exp) }, Intrinsic: interp.MathLibm},
	{Name: "sin", Func: func(vm *interp.VM) int { return unaryMath(vm, interp.Sin) }, Intrinsic: interp.MathLibm},
	{Name: "cos", Func: func(vm *interp.VM) int { return unaryMath(vm, interp.Cos) }, Intrinsic: interp.MathLibm},
	{Name: "tan", Func: func(vm *interp.VM) int { return unaryMath(vm, interp.Tan) }, Intrinsic: interp.MathLibm},
	{Name: "asin", Func: func(vm *interp.VM) int { return unaryMath(vm, interp.Asin) }, Intrinsic: interp.MathLibm},
	{Name: "acos", Func: func(vm *interp.VM) int { return unaryMath(vm, interp.Acos) }, Intrinsic: interp.MathLibm},
	{Name: "atan", Func: func(vm *interp.VM) int { return unaryMath(vm, interp.Atan) }, Intrinsic: interp.MathLibm},
	{Name: "sinh", Func: func(vm *interp.VM) int { return unaryMath(vm, interp.Sinh) }, Intrinsic: interp.MathLibm},
	{Name: "cosh", Func: func(vm *interp.VM) int { return unaryMath(vm, interp.Cosh) }, Intrinsic: interp.MathLibm},
	{Name: "tanh", Func: func(vm *interp.VM) int { return unaryMath(vm, interp.Tanh) }, Intrinsic: interp.MathLibm},
	{Name: "atan2", Func: func(vm *interp.VM) int { return binaryMath(vm, interp.Atan2) }, Intrinsic: interp.MathLibm},
	{Name: "pow", Func: func(vm *interp.VM) int { return binaryMath(vm, interp.Pow) }, Intrinsic: interp.MathLibm},
	{Name: "fmod", Func: func(vm *interp.VM) int { return binaryMath(vm, interp.Fmod) }, Intrinsic: interp.MathLibm},
	{Name: "log", Func: mathLog, Intrinsic: interp.MathLibm},
	{Name: "deg", Func: func(vm *interp.VM) int { return returnNumber(vm, degreesOf(vm, vm.CheckNumber(1))) }, Intrinsic: interp.MathScale, Direct: degreesOf},
	{Name: "rad", Func: func(vm *interp.VM) int { return returnNumber(vm, radiansOf(vm, vm.CheckNumber(1))) }, Intrinsic: interp.MathScale, Direct: radiansOf},
	{Name: "frexp", Func: mathFrexp, Intrinsic: interp.Leaf},
	{Name: "ldexp", Func: mathLdexp, Intrinsic: interp.MathBinary, Direct: ldexp},
	{Name: "modf", Func: mathModf, Intrinsic: interp.Leaf},
	{Name: "min", Func: mathMin, Intrinsic: interp.MathMin},
	{Name: "max", Func: mathMax, Intrinsic: interp.MathMax},
	{Name: "random", Func: mathRandom, Intrinsic: interp.MathRandom, Direct: drawRandom},
	{Name: "randomseed", Func: mathRandomSeed, Intrinsic: interp.Leaf},
}

func openMath(l *Library) {
	module := l.Register("math", mathFunctions)
	l.VM.Define(module, "pi", heap.Number(math.Pi))
	l.VM.Define(module, "huge", heap.Number(math.Inf(1)))
}

func returnNumber(vm *interp.VM, f float64) int { return vm.Return(heap.Number(f)) }

func unaryMath(vm *interp.VM, f interp.MathFunction) int {
	return returnNumber(vm, vm.Math(f, vm.CheckNumber(1), 0))
}

func binaryMath(vm *interp.VM, f interp.MathFunction) int {
	return returnNumber(vm, vm.Math(f, vm.CheckNumber(1), vm.CheckNumber(2)))
}

func mathLog(vm *interp.VM) int {
	if vm.ArgCount() < 2 {
		return unaryMath(vm, interp.Log)
	}
	// The reciprocal gives LuaJIT's last digit.
	return returnNumber(vm, vm.Math(interp.Log2, vm.CheckNumber(1), 0)*(1/vm.Math(interp.Log2, vm.CheckNumber(2), 0)))
}

func mathFrexp(vm *interp.VM) int {
	fraction, exponent := math.Frexp(vm.CheckNumber(1))
	return return2(vm, heap.Number(fraction), heap.Int(exponent))
}

func degreesOf(_ *interp.VM, f float64) float64 { return f * (180 / math.Pi) }

func radiansOf(_ *interp.VM, f float64) float64 { return f * (math.Pi / 180) }

func mathLdexp(vm *interp.VM) int {
	return returnNumber(vm, ldexp(vm, vm.CheckNumber(1), vm.CheckNumber(2)))
}

func ldexp(_ *interp.VM, f, exponent float64) float64 {
	const saturating = 1 << 12 // Takes any number to zero or infinity.
	if exponent > -1023 && exponent < 1024 {
		return f * math.Float64frombits(uint64(int64(exponent)+1023)<<52)
	}
	if math.IsNaN(exponent) {
		return exponent
	}
	return math.Ldexp(f, int(max(min(exponent, saturating), -saturating)))
}

func mathModf(vm *interp.VM) int {
	f := vm.CheckNumber(1)
	whole, fraction := math.Trunc(f), 0.0
	if whole != f {
		fraction = f - whole
	}
	return return2(vm, heap.Number(whole), heap.Number(math.Copysign(fraction, f)))
}

// mathMin and mathMax keep the later of two numbers that are equal or unordered.
func mathMin(vm *interp.VM) int {
	least := vm.CheckNumber(1)
	for n := 2; n <= vm.ArgCount(); n++ {
		if f := vm.CheckNumber(n); !(least < f) {
			least = f
		}
	}
	return returnNumber(vm, least)
}

func mathMax(vm *interp.VM) int {
	most := vm.CheckNumber(1)
	for n := 2; n <= vm.ArgCount(); n++ {
		if f := vm.CheckNumber(n); !(most > f) {
			most = f
		}
	}
	return returnNumber(vm, most)
}
