package interp

import (
	"math"

	"moontrace/mcode"
)

// MathFunction is a function whose digits come from the C math library, where there is one.
type MathFunction uint8

// The functions.
const (
	Pow MathFunction = iota
	Exp
	Log
	Log2
	Log10
	Sin
	Cos
	Tan
	Asin
	Acos
	Atan
	Atan2
	Sinh
	Cosh
	Tanh
	Fmod
	MathCount
)

var mathFunctions = [MathCount]struct {
	name   string
	unary  func(float64) float64
	binary func(x, y float64) float64
}{
	Pow: {"pow", nil, goPow}, Exp: {"exp", math.Exp, nil},
	Log: {"log", math.Log, nil}, Log2: {"log2", math.Log2, nil}, Log10: {"log10", goLog10, nil},
	Sin: {"sin", math.Sin, nil}, Cos: {"cos", math.Cos, nil}, Tan: {"tan", math.Tan, nil},
	Asin: {"asin", math.Asin, nil}, Acos: {"acos", math.Acos, nil}, Atan: {"atan", math.Atan, nil},
	Sinh: {"sinh", math.Sinh, nil}, Cosh: {"cosh", math.Cosh, nil}, Tanh: {"tanh", math.Tanh, nil},
	Atan2: {"atan2", nil, math.Atan2}, Fmod: {"fmod", nil, math.Mod},
}

func (f MathFunction) String() string { return mathFunctions[f].name }

// IsBinary reports whether the function takes two arguments.
func (f MathFunction) IsBinary() bool { return mathFunctions[f].binary != nil }

// noLibm stands in VM.libm for a function that was looked for and not found.
const noLibm = 1

// MathAddress returns the address of the C function, or 0 if Go's stands in for it.
func (vm *VM) MathAddress(f MathFunction) uintptr {
	if vm.libm[f] == 0 {
		if vm.ResolveMath != nil {
			vm.libm[f] = vm.ResolveMath(f.String())
		}
		vm.libm[f] = max(vm.libm[f], noLibm)
	}
	if vm.libm[f] == noLibm {
		return 0
	}
	return vm.libm[f]
}

// Math applies a function. A unary one ignores y.
func (vm *VM) Math(f MathFunction, x, y float64) float64 {
	if f == Pow && y == 2 {
		return x * x // Correctly rounded, and what compiled code does.
	}
	if address := vm.MathAddress(f); address != 0 {
		return mcode.CallMath(&vm.Native, address, x, y)
	}
	if f.IsBinary() {
		return mathFunctions[f].binary(x, y)
	}
	return mathFunctions[f].unary(x)
}

// goPow is math.Pow with the powers of ten that numerals have.
func goPow(x, y float64) float64 {
	if x == 10 && y == math.Trunc(y) && math.Abs(y) < 400 {
		return powerOfTen(int(y))
	}
	return math.Pow(x, y)
}

// goLog10 is math.Log10, but exact for powers of ten.
func goLog10(x float64) float64 {
	log := math.Log10(x)
	if whole := math.Round(log); math.Abs(whole) < 400 && powerOfTen(int(whole)) == x {
		return whole
	}
	return log
}

// Modulo is Lua's a % b.
func Modulo(a, b float64) float64 {
	return a - float64(math.Floor(a/b)*b) // The conversion forbids a fused multiply-add.
}

// ToBit converts a number as bit.tobit does.
func ToBit(f float64) int32 { return int32(math.Float64bits(f + (1<<52 + 1<<51))) }
