// Package capi is the Lua C API: it loads C modules that were built for Lua 5.1 or LuaJIT, and serves their calls.
//
// When the first module loads, it makes a shared library in memory that exports a thunk for each function of the
// API. A thunk leads to a stub in assembly for the commonest calls, and otherwise to a Go function. A lua_State
// is a heap.Thread, and a C function is a builtin. A Lua error abandons the frames of C that it passes.
//
// It may import bytecode, heap, mcode, interp, lib, jit, inspect, libc, ffi and ffijit.
package capi

import (
	"strings"

	"moontrace/bytecode"
	"moontrace/ffi"
	"moontrace/heap"
	"moontrace/inspect"
	"moontrace/interp"
	"moontrace/jit"
	"moontrace/lib"
	"moontrace/libc"
)

// Install lets a VM that has the FFI load C modules. That costs nothing until the first one.
// The engine and the inspector serve the functions of luajit.h.
func Install(library *lib.Library, engine *jit.Engine, inspector *inspect.Inspector) {
	library.LoadNative = func(path, symbol string) (heap.Value, error) {
		s, err := attach(library, engine, inspector)
		if err != nil {
			return heap.Nil, err
		}
		return s.loadNative(path, symbol)
	}
}

// state is the C API's side of one VM.
type state struct {
	*interp.VM
	hook hookSetting
	// callback is where C goes when it cannot make an upcall, after leaving the thunk in called.
	callback uintptr
	called   pointer

	library   *lib.Library
	foreign   *ffi.FFI
	engine    *jit.Engine
	inspector *inspect.Inspector
	c         *libc.Caller
	seat      *seat

	resume, yield heap.Value
	// texts has weak keys, and holds for each function the strings about it that C has been given.
	texts *heap.Table
	// unopened holds the globals of a state that C has made, and unloaded its package.loaded, until C opens them.
	unopened, unloaded *heap.Table

	allocator, allocatorData cFunction
	onPanic                  cFunction
	wrapper                  cFunction // Calls every C function, after LUAJIT_MODE_WRAPCFUNC.
	dump                     string    // What luaJIT_profile_dumpstack last returned.
	names                    [knownNames]knownName
	luaHook                  interp.Hook // What luaHookCode stands for.
	event                    record      // What the running hook was given.
}

var (
	cFunctionRow = interp.Builtin{Name: "C", Func: runCFunction}
	resumeRow    = interp.Builtin{Name: "resume", Intrinsic: interp.Resume}
	yieldRow     = interp.Builtin{Name: "yield", Intrinsic: interp.Yield}
)

// attach puts the state's own function in LoadNative, which also keeps it alive.
func attach(library *lib.Library, engine *jit.Engine, inspector *inspect.Inspector) (*state, error) {
	vm := library.VM
	s := &state{VM: vm, library: library, foreign: ffi.Of(vm), engine: engine, inspector: inspector}
	s.c = s.foreign.Attach()
	err := export()
	if err == nil {
		s.callback, err = vm.Native.NewCallback(s.serveCallback)
	}
	if err != nil {
		return nil, err
	}
	library.LoadNative, vm.OnSignal, vm.OnClose, s.allocator = s.loadNative, s.applyHook, s.leave, stubs().allocate
	s.adopt(vm.Main)
	s.resume, s.yield = s.pinned(vm.NewFunction(&resumeRow).Value()), s.pinned(vm.NewFunction(&yieldRow).Value())
	s.texts = s.pinned(vm.NewTable(0, 0).Value()).Table()
	vm.Define(s.texts, "__mode", vm.Str("k"))
	vm.SetMetatable(s.texts, s.texts)
	s.takeSeat()
	return s, nil
}

func (s *state) pinned(v heap.Value) heap.Value {
	s.Pin(v)
	return v
}

// adopt readies a thread to be seen by C.
func (s *state) adopt(t *heap.Thread) luaState {
	t.Owner = heap.Address(heap.PtrTo(s))
	return heap.PtrTo(t)
}

func stateOf(t *heap.Thread) *state { return heap.Ptr[state](t.Owner).Get() }

// loadNative is lib's LoadNative. A library is never unloaded.
func (s *state) loadNative(path, symbol string) (heap.Value, error) {
	visibility := libc.Private
	if symbol == "*" {
		visibility = libc.Public
	}
	module, err := libc.Open(path, visibility)
	if err != nil {
		return heap.Nil, err
	}
	if interpose(module); symbol == "*" {
		return heap.True, nil
	}
	code, err := module.Symbol(symbol)
	if err == nil {
		return s.newCFunction(cFunction(code)), nil
	}
	if dump, missing := module.Symbol("luaJIT_BC_" + strings.TrimPrefix(symbol, "luaopen_")); missing == nil {
		if f, bad := s.library.Load(dumpAt(pointer(dump)), "="+symbol, "b"); bad == nil {
			return f.Value(), nil
		}
	}
	return heap.Nil, lib.SymbolError(err.Error())
}

// dumpAt returns the bytecode that starts at an address, or nothing if there is none.
func dumpAt(start pointer) string {
	return bytecode.CutDump(text(start, heap.MaxStringLength))
}

func (s *state) newCFunction(code cFunction, upvalues ...heap.Value) heap.Value {
	f := s.NewFunction(&cFunctionRow, upvalues...)
	f.Env = heap.PtrTo(s.environment())
	f.SetCFunction(code)
	return f.Value()
}

// inFunction is false at the bottom of a thread.
func (s *state) inFunction() bool { return s.Base.At(interp.FunctionSlot).IsFunction() }

// environment returns what a new function or userdata inherits.
func (s *state) environment() *heap.Table {
	if s.inFunction() {
		return s.Callee().Env.Get()
	}
	return s.Globals()
}

// yielded is what lua_yield returns, for the C function to pass on.
const yielded = -1

func runCFunction(vm *interp.VM) int {
	s, code := stateOf(vm.Main), vm.Callee().CFunction()
	l, args := s.adopt(vm.Thread.Get()), &vm.Native.C.General
	if args[0] = uint64(l); s.wrapper != 0 {
		args[1], code = uint64(code), s.wrapper
	}
	n := int(cInt(s.run(code)))
	vm.ServeSignal()
	switch {
	case n == yielded:
		return vm.TailCall(s.yield)
	case uint(n) > uint(vm.ArgCount()):
		vm.Errorf("a C function returned %d values, but had %d on its stack", n, vm.ArgCount())
	}
	return n
}

// callC calls a C function of integers and pointers.
func (s *state) callC(code cFunction, args ...pointer) pointer {
	for i, arg := range args {
		s.Native.C.General[i] = uint64(arg)
	}
	return s.run(code)
}

func (s *state) run(code cFunction) pointer {
	if err := s.Native.CallServed(uintptr(code)); err != nil {
		s.Errorf("%v", err)
	}
	return pointer(s.Native.C.General[0])
}
