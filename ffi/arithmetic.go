package ffi

import (
	"cmp"
	"math"

	"moontrace/ctype"
	"moontrace/heap"
	"moontrace/interp"
)

// Domain says what an operator works on.
type Domain uint8

// The domains.
const (
	// Undefined leaves the operator to a metatype. Without one, == compares the words if the plan has both.
	Undefined Domain = iota
	// Integers are two words, which Compute or Compare combines. Pointers are compared so too.
	Integers
	// Displacement is Left plus or minus Right times Stride.
	Displacement
	// Distance is Left minus Right, divided by Stride, as a Lua number.
	Distance
)

// Arithmetic is the plan for an operator.
type Arithmetic struct {
	Domain Domain
	// Swapped says that Left applies to the second operand, and Right to the first.
	Swapped     bool
	Left, Right *Conversion
	Stride      int
	// Type is that of the result. For a comparison it tells whether the words have a sign.
	Type *ctype.Type
}

func isComparison(event interp.Event) bool {
	return event == interp.MetaEq || event == interp.MetaLt || event == interp.MetaLe
}

// PlanArithmetic returns the plan for a comparison or an arithmetic operator.
func (f *FFI) PlanArithmetic(event interp.Event, left, right Class) *Arithmetic {
	key := keyOf(left, right, uint8(event))
	if plan := f.arithmetic.find(key); plan != nil {
		return plan
	}
	plan, a, b := &Arithmetic{}, f.PlanOperand(left), f.PlanOperand(right)
	switch {
	case a.isArithmetic() && b.isArithmetic():
		plan.Domain, plan.Type = Integers, f.wideType(a.Scalar == U64 || b.Scalar == U64)
		plan.Left, plan.Right = f.PlanConversion(plan.Type, left, Implicit), f.PlanConversion(plan.Type, right, Implicit)
	case a.isEnum() && b.Fetch == FetchText:
		f.planNamed(plan, a.Type, left, right)
	case b.isEnum() && a.Fetch == FetchText:
		f.planNamed(plan, b.Type, left, right)
	case a.isPointer() && b.isPointer():
		f.planPointers(plan, event, left, right)
	case a.isPointer() && b.isArithmetic() && (event == interp.MetaAdd || event == interp.MetaSub):
		f.planDisplacement(plan, left, right)
	case b.isPointer() && a.isArithmetic() && event == interp.MetaAdd:
		plan.Swapped = true
		f.planDisplacement(plan, right, left)
	case event == interp.MetaEq:
		plan.Left, plan.Right = f.planIdentity(a), f.planIdentity(b)
	}
	if plan.Domain != Undefined || event == interp.MetaEq || !a.awaitsSize() && !b.awaitsSize() {
		f.arithmetic.keep(key, plan)
	}
	return plan
}

func (o *Operand) isArithmetic() bool {
	return o.Fetch == FetchNumber || o.Fetch == FetchLoad && o.Type.IsNumber()
}

func (o *Operand) isEnum() bool { return o.Fetch == FetchLoad && o.Type.Kind == ctype.KindEnum }

func (o *Operand) isPointer() bool { return o.Fetch == FetchNull || o.isCdata() && o.isAddress() }

func (o *Operand) awaitsSize() bool { return o.isAddress() && o.Type.Elem.Size == ctype.Unknown }

func (f *FFI) wideType(unsigned bool) *ctype.Type {
	if unsigned {
		return f.Types.Type(ctype.Uint64)
	}
	return f.Types.Type(ctype.Int64)
}

// planNamed is for an enum and the name of one of its constants.
func (f *FFI) planNamed(plan *Arithmetic, enum *ctype.Type, left, right Class) {
	plan.Domain, plan.Type = Integers, f.wideType(ScalarOf(enum) == U64)
	plan.Left, plan.Right = f.PlanConversion(enum, left, Implicit), f.PlanConversion(enum, right, Implicit)
}

func (f *FFI) planPointers(plan *Arithmetic, event interp.Event, left, right Class) {
	plan.Type = f.wideType(true)
	plan.Left, plan.Right = f.PlanConversion(plan.Type, left, Cast), f.PlanConversion(plan.Type, right, Cast)
	switch elem := plan.Left.From.Type.Elem; {
	case event != interp.MetaEq && !ctype.Similar(elem, plan.Right.From.Type.Elem):
	case isComparison(event):
		plan.Domain = Integers
	case event == interp.MetaSub && elem.Size > 0 && !elem.Variable:
		plan.Domain, plan.Stride = Distance, elem.Size
	}
}

func (f *FFI) planDisplacement(plan *Arithmetic, pointer, count Class) {
	plan.Left, plan.Right = f.PlanConversion(f.wideType(true), pointer, Cast), f.PlanConversion(f.wideType(false), count, Implicit)
	if elem := plan.Left.From.Type.Elem; elem.Size != ctype.Unknown && !elem.Variable {
		plan.Domain, plan.Stride, plan.Type = Displacement, elem.Size, f.Types.PointerTo(elem)
	}
}

// planIdentity gives the address by which an operand is compared as a last resort, or nil.
func (f *FFI) planIdentity(o Operand) *Conversion {
	if !o.isPointer() && o.Fetch != FetchText {
		if !o.isCdata() {
			return nil
		}
		o.Fetch = FetchPlace
	}
	return &Conversion{Scalar: U64, From: o, To: f.wideType(true)}
}

// Operate implements interp.Foreign.
func (f *FFI) Operate(event interp.Event, a, b heap.Value) (heap.Value, bool) {
	plan := f.PlanArithmetic(event, f.ClassOf(a), f.ClassOf(b))
	switch {
	case plan.Domain == Undefined:
		return heap.Nil, false
	case plan.Swapped:
		a, b = b, a
	case event == interp.MetaEq && (f.namesNothing(plan.Left, a) || f.namesNothing(plan.Right, b)):
		return heap.False, true
	}
	x, y := f.word(plan.Left, a, 0), f.word(plan.Right, b, 0)
	switch {
	case plan.Domain == Distance:
		return heap.Int(int(x-y) / plan.Stride), true
	case plan.Domain == Displacement:
		y *= uint64(plan.Stride)
	case isComparison(event):
		return heap.Bool(Compare(event, x, y, plan.Type.Unsigned)), true
	}
	return f.boxWord(plan.Type, Compute(event, x, y, plan.Type.Unsigned)), true
}

// operate is the metamethod for an event.
func operate(vm *interp.VM, event interp.Event) int {
	if v, done := Of(vm).Operate(event, vm.Arg(1), vm.Arg(2)); done {
		return vm.Return(v)
	}
	return Of(vm).deferOperator(event)
}

func (f *FFI) namesNothing(c *Conversion, v heap.Value) bool {
	if c.Method != NameToEnum {
		return false
	}
	_, ok := f.Types.Member(c.To, v.Str().View())
	return !ok
}

// deferOperator calls the metamethod of either operand's metatype.
func (f *FFI) deferOperator(event interp.Event) int {
	vm := f.vm
	a, b := vm.Arg(1), vm.Arg(2)
	for _, v := range [...]heap.Value{a, b} {
		if v.IsCdata() {
			if handler := f.handler(Owner(f.TypeOf(v)), vm.Names[event]); handler != heap.Nil {
				return vm.TailCall(handler)
			}
		}
	}
	switch event {
	case interp.MetaEq:
		plan := f.PlanArithmetic(event, f.ClassOf(a), f.ClassOf(b))
		return vm.Return(heap.Bool(plan.Left != nil && plan.Right != nil && f.word(plan.Left, a, 0) == f.word(plan.Right, b, 0)))
	case interp.MetaLen:
		f.fail("attempt to get length of '%s'", f.describe(a))
	case interp.MetaConcat:
		f.fail("attempt to concatenate '%s' and '%s'", f.describe(a), f.describe(b))
	case interp.MetaLt, interp.MetaLe:
		f.fail("attempt to compare '%s' with '%s'", f.describe(a), f.describe(b))
	default:
		f.fail("attempt to perform arithmetic on '%s' and '%s'", f.describe(a), f.describe(b))
	}
	return 0
}

// Compare applies MetaEq, MetaLt or MetaLe to two words.
func Compare(event interp.Event, x, y uint64, unsigned bool) bool {
	order := cmp.Compare(int64(x), int64(y))
	if unsigned {
		order = cmp.Compare(x, y)
	}
	return order == 0 && event != interp.MetaLt || order < 0 && event != interp.MetaEq
}

// undefinedQuotient is the result of dividing by zero.
const undefinedQuotient = 1 << 63

// Compute applies an arithmetic event to two words.
func Compute(event interp.Event, x, y uint64, unsigned bool) uint64 {
	switch {
	case event == interp.MetaAdd:
		return x + y
	case event == interp.MetaSub:
		return x - y
	case event == interp.MetaMul:
		return x * y
	case event == interp.MetaUnm:
		return -x
	case event == interp.MetaPow:
		return power(x, y, unsigned)
	case y == 0:
		return undefinedQuotient
	}
	quotient := uint64(int64(x) / int64(y))
	if unsigned {
		quotient = x / y
	}
	if event == interp.MetaMod {
		return x - quotient*y
	}
	return quotient
}

func power(base, exponent uint64, unsigned bool) uint64 {
	if !unsigned && int64(exponent) < 0 && base != 1 && -base != 1 {
		return truth(base == 0) * math.MaxInt64
	}
	result := uint64(1)
	for ; exponent != 0; exponent >>= 1 {
		if exponent&1 != 0 {
			result *= base
		}
		base *= base
	}
	return result
}
