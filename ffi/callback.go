package ffi

import (
	"fmt"

	"moontrace/bytecode"
	"moontrace/ctype"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/mcode"
	"moontrace/number"
)

// callbacks holds the Lua functions that C can call.
type callbacks struct {
	methods   *heap.Table
	functions *heap.Table // Keeps them alive, by number.
	byAddress map[uintptr]*callback
	// passed holds those that were made for an argument. Nobody can free them, so they are used again.
	passed map[passedFunction]*callback
	free   []*callback
	served uint // How often C has called one.
}

type passedFunction struct {
	function heap.Value
	call     *Call
}

type callback struct {
	passedFunction // The function is nil while it is free.
	number         int
	address        uintptr
}

var callbackMethods = []interp.Builtin{
	{Name: "free", Func: func(vm *interp.VM) int { return Of(vm).replaceCallback(heap.Nil) }},
	{Name: "set", Func: func(vm *interp.VM) int { return Of(vm).replaceCallback(vm.CheckFunction(2).Value()) }},
}

func (f *FFI) openCallbacks() {
	methods := f.pinned(f.library.NewModule(callbackMethods))
	f.vm.Define(methods, "__index", methods.Value())
	f.callbacks = callbacks{
		methods: methods, functions: f.pinned(f.vm.NewTable(0, 0)),
		byAddress: map[uintptr]*callback{}, passed: map[passedFunction]*callback{},
	}
}

// callbackFor returns a function pointer of some type that calls a Lua function. That is argument n, unless n is 0.
func (f *FFI) callbackFor(pointer *ctype.Type, function heap.Value, n int) uintptr {
	call, err := f.PlanCall(pointer.Elem)
	if err != nil {
		f.failConversion(pointer, function, n)
	}
	key := passedFunction{function, call}
	if c := f.callbacks.passed[key]; c != nil && n != 0 {
		return c.address
	}
	c := f.unusedCallback()
	c.passedFunction = key
	f.vm.SetInt(f.callbacks.functions, c.number, function)
	if n != 0 {
		f.callbacks.passed[key] = c
	}
	return c.address
}

func (f *FFI) unusedCallback() *callback {
	all := &f.callbacks
	if last := len(all.free) - 1; last >= 0 {
		c := all.free[last]
		all.free = all.free[:last]
		return c
	}
	if f.assumed.noCallbacks {
		f.discardCode()
	}
	c := &callback{number: len(all.byAddress)}
	address, err := f.vm.Native.NewCallback(func(registers *mcode.CRegisters) { f.serve(c, registers) })
	if err != nil {
		f.fail("cannot make a callback: %v", err)
	}
	c.address, all.byAddress[address] = address, c
	return c
}

// replaceCallback gives the first argument another function or, for nil, frees it.
func (f *FFI) replaceCallback(function heap.Value) int {
	var c *callback
	all := &f.callbacks
	if v := checkCdata(f.vm); IsFunctionPointer(f.TypeOf(v)) {
		c = all.byAddress[uintptr(U64.Load(v.Cdata().Data()))]
	}
	if c == nil || c.function == heap.Nil {
		f.fail(badCallback)
	}
	if all.passed[c.passedFunction] == c {
		delete(all.passed, c.passedFunction)
	}
	c.function = function
	if f.vm.SetInt(all.functions, c.number, function); function == heap.Nil {
		all.free = append(all.free, c)
	}
	return 0
}

// serve runs a callback, within the builtin that has called C.
func (f *FFI) serve(c *callback, registers *mcode.CRegisters) {
	f.callbacks.served++
	f.vm.Safepoint()
	if c.function == heap.Nil {
		f.fail(badCallback)
	}
	var few [8]heap.Value
	call, arguments := c.call, few[:0]
	for i := range call.Arguments {
		passing, reading := &call.Arguments[i], &call.Readings[i]
		if reading.Result == AsBoxedWord && reading.Scalar == U64 && IsCompact(reading.Box) { // A pointer, most often.
			object := f.vm.NewCompactCdata(uint32(reading.Box.ID), ctype.PointerSize)
			U64.Store(plus(object.Address(), heap.CompactCdataOffset), U64.Load(placeOf(registers, &passing.Pieces[0])))
			arguments = append(arguments, object.Value())
		} else {
			arguments = append(arguments, f.receive(registers, passing, reading))
		}
	}
	function := c.function // It may free itself.
	f.vm.Push(function)
	result := f.vm.Call1(function, arguments...)
	f.vm.Pop(1)
	switch passing := &call.Result; {
	case passing.Type.Kind == ctype.KindVoid:
	case result.IsNumber() && passing.Type.Plain.ID == ctype.Int32:
		registers.General[0] = uint64(int32(number.Truncate(result.Float())))
	case f.PlanConversion(passing.Type, f.ClassOf(result), Implicit) == nil:
		f.failResult(function, passing.Type, result)
	case passing.Indirect: // Under System V the address stays where the caller looks for it.
		f.store(passing.Type, heap.Address(U64.Load(placeOf(registers, &passing.Pieces[0]))), passing.Type.Size, result, 0)
	default:
		f.send(registers, passing, result, 0)
	}
}

// failResult blames the end of a callback's function for a result that does not convert.
func (f *FFI) failResult(function heap.Value, to *ctype.Type, result heap.Value) {
	p := f.vm.ProtoOf(function.Function())
	if p == nil {
		f.failConversion(to, result, 0)
		return
	}
	where := fmt.Sprintf("%s:%d: ", bytecode.ShortSource(p.Source), p.FirstLine+p.LineCount)
	f.vm.Throw(f.vm.Str(where + f.cannotConvert(to, result)))
}
