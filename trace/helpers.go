package trace

import (
	"unsafe"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/mcode"
)

// The Go functions that traces call. Only those that run a builtin or switch coroutines see an up-to-date VM, so
// the others must not raise: they refuse, and a guard has the interpreter do the instruction.

func classes(list ...ir.Class) (set ir.Classes) {
	for _, class := range list {
		set |= class.Set()
	}
	return set
}

var (
	arrayClasses = classes(ir.ClassExtent, ir.ClassArray, ir.ClassHash)
	tableClasses = arrayClasses | classes(ir.ClassHeader, ir.ClassField)
	frameClasses = classes(ir.ClassStack, ir.ClassState)
)

// pure describes a helper whose result depends only on its operands and on what it reads.
func pure(name string, f any, reads ir.Classes) *ir.Callee {
	return &ir.Callee{Name: name, Address: mcode.FuncAddress(f), Reads: reads}
}

func effect(name string, f any, reads, writes ir.Classes) *ir.Callee {
	return &ir.Callee{Name: name, Address: mcode.FuncAddress(f), Reads: reads, Writes: writes, Effect: true}
}

var (
	runBuiltinCallee     = effect("builtin", runBuiltin, ir.AllClasses, ir.AllClasses)
	runLeafCallee        = effect("builtin", runBuiltin, ir.AllClasses, frameClasses|classes(ir.ClassRaw))
	runArrayWriterCallee = effect("builtin", runBuiltin, ir.AllClasses, frameClasses|arrayClasses)
	runLastBuiltinCallee = effect("builtin", runLastBuiltin, ir.AllClasses, ir.AllClasses)
	switchCallee         = effect("switch", switchCoroutine, ir.AllClasses, ir.AllClasses)

	adoptCallee = effect("adopt_upvalue", Adopt, 0, classes(ir.ClassState, ir.ClassUpvalue))
	openCallee  = pure("open_upvalue", openUpvalue, classes(ir.ClassState))
	closeCallee = effect("close_upvalues", closeUpvalues, classes(ir.ClassStack), classes(ir.ClassState, ir.ClassUpvalue))

	newTableCallee   = effect("new_table", newTable, 0, 0)
	cloneTableCallee = effect("clone_table", cloneTable, 0, 0)
	getCallee        = pure("get", get, tableClasses)
	setCallee        = effect("set", set, 0, tableClasses)
	setHashedCallee  = effect("set", set, 0, arrayClasses)
	resizeCallee     = effect("resize_array", resizeArray, 0, arrayClasses)
	growArrayCallee  = effect("grow_array", growArray, 0, arrayClasses)
	growFieldsCallee = effect("grow_fields", growFields, 0, classes(ir.ClassHeader, ir.ClassField))
	fillLookupCallee = effect("fill_lookup", fillLookup, 0, 0)
	lengthCallee     = pure("length", tableLength, arrayClasses)
	nextAfterCallee  = effect("next", nextAfter, tableClasses, 0)
	nextCallee       = effect("next", nextEntry, tableClasses, 0)
	nextTakenCallee  = effect("next_node", nextTaken, classes(ir.ClassHash), 0)

	concatCallee       = pure("concat", concat, 0)
	joinCallee         = effect("join", join, 0, 0)
	substringCallee    = pure("substring", substring, 0)
	numberStringCallee = pure("number_string", numberString, 0)
	parseNumberCallee  = pure("parse_number", parseNumber, 0)
	equalCallee        = pure("equal_strings", equalStrings, 0)
	lessCallee         = pure("less_string", lessString, 0)
	mathCallee         = pure("math", applyMath, 0)
)

// NewRuntime describes the heap to the back ends.
func NewRuntime() *ir.Runtime {
	return &ir.Runtime{
		CursorOffset: func(size int64) int64 {
			return int64(unsafe.Offsetof(interp.VM{}.Heap) + heap.CursorOffset(uintptr(size)))
		},
		Pending:  vmPending.offset,
		Refill:   effect("refill", refill, 0, 0),
		Remember: effect("remember", remember, 0, 0),
	}
}

func refill(vm *interp.VM, size uintptr) heap.Address { return vm.Refill(size) }

func remember(vm *interp.VM, object *heap.Header, index int32) { vm.Remember(object, int(index)) }

// ReturnedTo is where in VM.Scratch a trace that hands over leaves the link of the frame that has returned.
const ReturnedTo = 0

// runBuiltin reports whether the trace must hand over. If not, it fills up the results that the caller wants.
func runBuiltin(vm *interp.VM, base heap.Slots, args int32, row *interp.Builtin) (disturbed int32) {
	vm.Base, vm.PC, vm.Results, vm.Disturbed = base, heap.PtrTo(&vm.Fixed.Builtin), args, false
	link := vm.RunBuiltin(row)
	if vm.Disturbed {
		vm.Scratch[ReturnedTo] = interp.LinkTo(link)
		return 1
	}
	vm.ReturnTo(link)
	return 0
}

// runLastBuiltin returns the link through which to go on, or 0 if the trace must hand over.
func runLastBuiltin(vm *interp.VM, base heap.Slots, args int32, code heap.Ptr[interp.Instr]) heap.Value {
	vm.Base, vm.PC, vm.Results = base, code, args
	return onward(vm, vm.RunBuiltin(interp.BuiltinOf(vm.Callee())))
}

// switchCoroutine is like runLastBuiltin.
func switchCoroutine(vm *interp.VM, base heap.Slots, args int32, code heap.Ptr[interp.Instr]) heap.Value {
	vm.Base, vm.PC, vm.Results = base, code, args
	return onward(vm, vm.SwitchCoroutine())
}

func onward(vm *interp.VM, link *interp.Instr) heap.Value {
	if vm.Stepping() {
		vm.Scratch[ReturnedTo] = interp.LinkTo(link)
		return 0
	}
	return interp.LinkTo(link)
}

// Adopt opens an upvalue that a trace made for a slot.
func Adopt(vm *interp.VM, u *heap.Upvalue, slot heap.Slots) {
	u.Place = slot
	vm.Thread.Get().AdoptUpvalue(u)
}

func openUpvalue(vm *interp.VM, slot heap.Slots) *heap.Upvalue {
	return vm.OpenUpvalue(vm.Thread.Get(), slot)
}

func closeUpvalues(vm *interp.VM, from heap.Slots) { vm.CloseUpvalues(vm.Thread.Get(), from) }

// Strings and arrays of these lengths cannot fail to be allocated, even with room to grow.
const (
	smallSize  = heap.MaxUnfailing / 2
	smallArray = smallSize/heap.ValueSize - 1
)

func newTable(vm *interp.VM, arraySize, fields int32) *heap.Table {
	defer func() { heap.Refuse(recover()) }()
	return vm.NewSizedTable(int(arraySize), int(fields))
}

func cloneTable(vm *interp.VM, template *heap.Table, fields int32) *heap.Table {
	defer func() { heap.Refuse(recover()) }()
	return vm.CloneTable(template, int(fields))
}

func get(vm *interp.VM, t *heap.Table, key heap.Value) heap.Value { return vm.Get(t, key) }

// set refuses a bad key, and one about which some trace has assumed something.
func set(vm *interp.VM, t *heap.Table, key, v heap.Value, watches *Watches, origin int32) (done int32) {
	defer func() {
		if done == 0 {
			heap.Refuse(recover())
		}
	}()
	switch {
	case !heap.IsValidKey(key), t.IsWatched() && key.IsString() && watches.isAssumed(t, key):
		return 0
	case origin != 0:
		vm.SetField(t, key, v, heap.Literal)
	default:
		vm.Set(t, key, v)
	}
	return 1
}

func resizeArray(vm *interp.VM, t *heap.Table, size int32) *heap.Table {
	if size >= smallArray {
		defer func() { heap.Refuse(recover()) }()
	}
	vm.ResizeArray(t, int(size))
	return t
}

func growArray(vm *interp.VM, t *heap.Table, index int32) {
	if index < smallArray {
		vm.GrowArrayFor(t, int(index))
		return
	}
	defer func() { heap.Refuse(recover()) }()
	vm.GrowArrayFor(t, int(index))
}

func growFields(vm *interp.VM, t *heap.Table) { vm.GrowFields(t) }

func fillLookup(vm *interp.VM, shape heap.ShapeID, key heap.Value) { vm.FillLookup(shape, key) }

func tableLength(_ *interp.VM, t *heap.Table) int32 { return int32(t.Length()) }

// nextEntry leaves the key and the value in VM.Scratch.
func nextEntry(vm *interp.VM, t *heap.Table, from heap.Position) (next heap.Position) {
	vm.Scratch[0], vm.Scratch[1], next = vm.Next(t, from)
	return next
}

// nextTaken leaves an index in VM.Scratch.
func nextTaken(vm *interp.VM, hash *heap.Hash, from int32) {
	vm.Scratch[0] = heap.Value(hash.NextTaken(int(from)))
}

// nextAfter is nextEntry for the entry after a key. It refuses a key that the table never had.
func nextAfter(vm *interp.VM, t *heap.Table, key heap.Value) (done int32) {
	position, ok := vm.PositionAfter(t, key)
	nextEntry(vm, t, position)
	return truthOf(ok)
}

func concat(vm *interp.VM, a, b *heap.String) *heap.String {
	if a.Len()+b.Len() > smallSize {
		vm.Scratch[0], vm.Scratch[1] = a.Value(), b.Value()
		return joinAny(vm, 2)
	}
	return vm.Concat2(a, b)
}

// join concatenates the first values of VM.Scratch.
func join(vm *interp.VM, n int32) *heap.String {
	if joined := vm.JoinShort(vm.Scratch[:n]); joined != nil {
		return joined
	}
	return joinAny(vm, n)
}

func joinAny(vm *interp.VM, n int32) (joined *heap.String) {
	length := 0
	for _, v := range vm.Scratch[:n] {
		if v.IsString() {
			length += v.Str().Len()
		}
	}
	if length > heap.MaxStringLength/2 {
		return nil // The interpreter knows what to say.
	}
	defer func() {
		if joined == nil {
			heap.Refuse(recover())
		}
	}()
	return vm.Join(vm.Scratch[:n])
}

func substring(vm *interp.VM, s *heap.String, first, last int32) *heap.String {
	from, to := s.Span(int(first), int(last))
	if to-from > smallSize {
		return longSubstring(vm, s, from, to)
	}
	return vm.NewString(s.View()[from:to])
}

func longSubstring(vm *interp.VM, s *heap.String, from, to int) *heap.String {
	defer func() { heap.Refuse(recover()) }()
	return vm.Sub(s, from, to)
}

func numberString(vm *interp.VM, f float64) *heap.String { return vm.NumberString(f) }

// parseNumber returns a number or nil.
func parseNumber(_ *interp.VM, s *heap.String) heap.Value {
	if f, ok := interp.ToNumber(s.Value()); ok {
		return heap.Number(f)
	}
	return heap.Nil
}

func truthOf(b bool) int32 {
	if b {
		return 1
	}
	return 0
}

func equalStrings(_ *interp.VM, a, b *heap.String) int32 { return truthOf(a.View() == b.View()) }

func lessString(_ *interp.VM, a, b *heap.String) int32 { return truthOf(a.View() < b.View()) }

func applyMath(vm *interp.VM, f int32, x, y float64) float64 {
	return vm.Math(interp.MathFunction(f), x, y)
}
