package interp

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"moontrace/heap"
)

// Builtin is the row that defines a function written in Go. Rows are static data that all VMs share.
type Builtin struct {
	Name string
	// Func finds its arguments with Arg and its kin, pushes its results, and returns their number.
	// It is nil for the intrinsics that the interpreter runs itself: PCall, XPCall, Resume, Wrapped and Yield.
	Func func(vm *VM) int
	// Intrinsic tells the JIT that Func does what one of its rules does.
	Intrinsic Intrinsic
	// Direct is a top-level Go function that compiled code calls, without a frame, for the usual arguments.
	// The Intrinsic gives its signature. It must not raise an error.
	Direct any

	id uint32
}

// builtins numbers the rows in use, from 1.
var builtins struct {
	sync.Mutex
	count uint32
	rows  [1024]*Builtin
}

func (b *Builtin) number() uint32 {
	if id := atomic.LoadUint32(&b.id); id != 0 {
		return id
	}
	builtins.Lock()
	defer builtins.Unlock()
	if b.id == 0 {
		builtins.count++
		builtins.rows[builtins.count] = b
		atomic.StoreUint32(&b.id, builtins.count)
	}
	return b.id
}

// BuiltinOf returns the row of a function, or nil for a closure.
func BuiltinOf(f *heap.Function) *Builtin {
	return builtins.rows[f.Builtin%uint32(len(builtins.rows))]
}

// NewFunction returns a function for a row, with some captured values.
func (vm *VM) NewFunction(b *Builtin, captured ...heap.Value) *heap.Function {
	entry := heap.Address(heap.PtrTo(vm.Fixed.entry(b.Intrinsic)))
	f := vm.NewBuiltin(b.number(), entry, vm.Globals(), captured...)
	switch {
	case b.Intrinsic == Next && vm.NextFunction == noFunction:
		vm.NextFunction = f.Value()
		vm.Pin(f.Value())
	case b.Intrinsic == IPairsStep && vm.ipairsStep == noFunction:
		vm.ipairsStep = f.Value()
		vm.Pin(f.Value())
	}
	return f
}

// Callee returns the running function.
func (vm *VM) Callee() *heap.Function { return vm.Base.At(FunctionSlot).Function() }

// ArgCount returns the number of a builtin's arguments, and of what it has pushed since.
func (vm *VM) ArgCount() int { return vm.Top.Minus(vm.Base) }

// Args returns the arguments and what was pushed. The slice is good until the stack grows or Lua code runs.
func (vm *VM) Args() []heap.Value { return vm.Base.First(vm.ArgCount()) }

// Arg returns argument n, counted from 1, or nil if it is missing.
func (vm *VM) Arg(n int) heap.Value {
	if slot := vm.Base.Plus(n - 1); slot < vm.Top {
		return *slot.At(0)
	}
	return heap.Nil
}

// Push puts a value on the stack, where it is a root.
func (vm *VM) Push(v heap.Value) {
	if vm.Top >= vm.Limit {
		vm.growForPush()
	}
	*(*heap.Value)(unsafe.Add(nil, vm.Top)) = v // Slots.At would keep this from inlining.
	vm.Top += heap.ValueSize
}

//go:noinline
func (vm *VM) growForPush() { vm.Reserve(1) }

// Return pushes a single result and returns 1. It is the last thing that a builtin does.
func (vm *VM) Return(v heap.Value) int {
	*vm.Top.At(0) = v // The margin has room.
	vm.Top += heap.ValueSize
	return 1
}

// ReturnAll pushes results and returns their number. They must not be a slice of the stack.
func (vm *VM) ReturnAll(values ...heap.Value) int {
	for _, v := range values {
		vm.Push(v)
	}
	return len(values)
}

// Pop removes the last n values that were pushed, and returns them. The slice is good until the next push or call.
func (vm *VM) Pop(n int) []heap.Value {
	vm.Top = vm.Top.Plus(-n)
	return vm.Top.First(n)
}

// ArgError raises an error about argument n.
func (vm *VM) ArgError(n int, message string) {
	kind, name := vm.Running().Name()
	if kind == "" {
		name = "?"
	}
	if kind == "method" {
		if n--; n == 0 {
			vm.Errorf("calling '%s' on bad self (%s)", name, message)
		}
	}
	vm.Errorf("bad argument #%d to '%s' (%s)", n, name, message)
}

// TypeError raises the error for argument n not being of the expected type.
func (vm *VM) TypeError(n int, expected string) {
	got := "no value"
	if n <= vm.ArgCount() {
		got = vm.Arg(n).Type().String()
	}
	vm.ArgError(n, fmt.Sprintf("%s expected, got %s", expected, got))
}

// CheckAny returns argument n, which must be present.
func (vm *VM) CheckAny(n int) heap.Value {
	if n > vm.ArgCount() {
		vm.ArgError(n, "value expected")
	}
	return *vm.Base.At(n - 1)
}

// CheckNumber returns argument n, a number or a string that converts to one.
func (vm *VM) CheckNumber(n int) float64 {
	if v := vm.Arg(n); v.IsNumber() {
		return v.Float()
	}
	return vm.convertArgument(n)
}

func (vm *VM) convertArgument(n int) float64 {
	f, ok := ToNumber(vm.Arg(n))
	if !ok {
		vm.TypeError(n, "number")
	}
	return f
}

// CheckInt is CheckNumber, converted by ToInt.
func (vm *VM) CheckInt(n int) int {
	if f := vm.Arg(n).Float(); float64(int32(f)) == f {
		return int(int32(f))
	}
	return ToInt(vm.convertArgument(n))
}

// OptInt is CheckInt with a default for nil.
func (vm *VM) OptInt(n, otherwise int) int {
	switch v := vm.Arg(n); {
	case v == heap.Nil:
		return otherwise
	case v.IsNumber():
		return ToInt(v.Float())
	}
	return vm.CheckInt(n)
}

// ToInt truncates a number to 32 bits as amd64 does: what does not fit becomes the least one.
func ToInt(f float64) int {
	if f > math.MinInt32 && f < math.MaxInt32+1 {
		return int(f)
	}
	return math.MinInt32
}

// CheckString returns argument n, a string, or a number that it converts in place.
func (vm *VM) CheckString(n int) *heap.String {
	v := vm.Arg(n)
	if !v.IsString() {
		if !v.IsNumber() {
			vm.TypeError(n, "string")
		}
		v = vm.NumberString(v.Float()).Value()
		*vm.Base.At(n - 1) = v
	}
	return v.Str()
}

// OptString is a view of CheckString, with a default for nil.
func (vm *VM) OptString(n int, otherwise string) string {
	if vm.Arg(n) == heap.Nil {
		return otherwise
	}
	return vm.CheckString(n).View()
}

// CheckOption returns the position among the options of argument n. Nil stands for otherwise, unless that is empty.
func (vm *VM) CheckOption(n int, otherwise string, options ...string) int {
	name := otherwise
	if otherwise == "" || vm.Arg(n) != heap.Nil {
		name = vm.CheckString(n).View()
	}
	i := slices.Index(options, name)
	if i < 0 {
		vm.ArgError(n, fmt.Sprintf("invalid option '%s'", name))
	}
	return i
}

// CheckTable returns argument n, which must be a table.
func (vm *VM) CheckTable(n int) *heap.Table {
	v := vm.Arg(n)
	if !v.IsTable() {
		vm.TypeError(n, "table")
	}
	return v.Table()
}

// CheckFunction returns argument n, which must be a function.
func (vm *VM) CheckFunction(n int) *heap.Function {
	v := vm.Arg(n)
	if !v.IsFunction() {
		vm.TypeError(n, "function")
	}
	return v.Function()
}

// RunBuiltin runs the builtin whose frame is at Base with Results arguments. It leaves the results in
// place of the function, with their number in Results, and returns the frame's link.
// After TailCall it returns a link into Fixed.TailCall instead, and after Raise that of a pcall.
// Disturbed is then set.
func (vm *VM) RunBuiltin(row *Builtin) *Instr {
	vm.Top = vm.Base.Plus(int(vm.Results))
	vm.Safepoint()
	n := row.Func(vm)
	switch n {
	case tailCalled:
		return &vm.Fixed.TailCall[1]
	case caught:
		return vm.unwind.link
	}
	link := LinkTarget(*vm.Base.At(LinkSlot))
	from, to := vm.Top.Plus(-n), vm.Base.Plus(FunctionSlot)
	if vm.Results = int32(n); n == 1 {
		*to.At(0) = *from.At(0)
		return link
	}
	const many = 16
	if n > many {
		copy(to.First(n), from.First(n))
		return link
	}
	*to.At(0) = heap.Nil
	for i := range n {
		*to.At(i) = *from.At(i)
	}
	return link
}
