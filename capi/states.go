package capi

import (
	"slices"
	"strings"

	"moontrace/ffi"
	"moontrace/ffijit"
	"moontrace/heap"
	"moontrace/inspect"
	"moontrace/interp"
	"moontrace/jit"
	"moontrace/lib"
	"moontrace/libc"
)

// auxNewstate builds the whole library at once, and hides it until C opens its parts.
func auxNewstate(host *state) (l luaState) {
	vm := interp.New()
	vm.ResolveMath, vm.Lua52Compat = libc.MathAddress, host != nil && host.Lua52Compat
	_ = vm.Protect(heap.Nil, func() { // C learns of a failure from NULL.
		library := lib.Open(vm, lib.Options{IO: true, OS: true, Package: true, Debug: true, BinaryChunks: true})
		foreign, engine := ffi.Install(library, ffi.Options{}), jit.New(vm)
		ffijit.Install(foreign, engine)
		engine.Open(library)
		ffijit.Install(foreign, engine)
		if s, err := attach(library, engine, inspect.Install(library, engine)); err == nil {
			library.OnExit = func(status int) { foreign.AroundExit(func() { s.c.Exit(status) }) }
			s.unopened, s.unloaded = s.hide(vm.Globals()), s.hide(library.Loaded)
			l = vm.Thread
		}
	})
	if l == 0 {
		vm.Close()
	}
	return l
}

// luaNewstate only remembers the allocator, because the heap maps its own memory.
func luaNewstate(host *state, allocator cFunction, data pointer) luaState {
	l := auxNewstate(host)
	if l != 0 {
		luaSetallocf(stateOf(l.Get()), allocator, data)
	}
	return l
}

// luaClose only runs the finalizers of a state that belongs to Go, or is in use.
func luaClose(_ *state, l luaState) {
	s := stateOf(l.Get())
	_ = s.Protect(heap.Nil, s.Finalize) // Finalizers' errors do not get here.
	if s.unopened != nil && s.Nesting == 0 {
		_, _ = s.inspector.Finish(), s.library.FlushFiles() // There is nobody to tell.
		s.Close()
	}
}

// hide moves a table's entries to a new one.
func (s *state) hide(t *heap.Table) *heap.Table {
	hidden := s.pinned(s.NewTable(0, 0).Value()).Table()
	s.reveal(t, hidden, func(string, heap.Value) bool { return true })
	s.Clear(t)
	return hidden
}

// reveal copies some of the entries of a table whose keys are names. It does nothing for nil.
func (s *state) reveal(from, to *heap.Table, wanted func(name string, v heap.Value) bool) {
	if from == nil {
		return
	}
	for key, v, at := s.Next(from, 0); key != heap.Nil; key, v, at = s.Next(from, at) {
		if wanted(key.Str().View(), v) {
			s.Set(to, key, v)
		}
	}
}

// open makes a module, its submodules and some more globals appear, and pushes the module.
func (s *state) open(module string, globals func(name string, v heap.Value) bool) cInt {
	s.reveal(s.unopened, s.Globals(), func(name string, v heap.Value) bool { return name == module || globals(name, v) })
	s.reveal(s.unloaded, s.library.Loaded, func(name string, _ heap.Value) bool { return strings.HasPrefix(name+".", module+".") })
	if module == "jit" && s.unopened != nil {
		s.engine.SetEnabled(true)
	}
	return cInt(s.ReturnAll(s.Field(s.library.Loaded, module)))
}

func opener(module string, globals ...string) func(*state) cInt {
	return func(s *state) cInt {
		return s.open(module, func(name string, _ heap.Value) bool { return slices.Contains(globals, name) })
	}
}

func openBase(s *state) cInt {
	return s.open("_G", func(name string, v heap.Value) bool { return !v.IsTable() && name != "module" && name != "require" }) +
		opener("coroutine")(s)
}

func preloaded(module string) func(*state) cInt {
	return func(s *state) cInt {
		return cInt(s.Call(s.Field(s.library.Preloaded, module), s.Str(module)))
	}
}

func auxOpenlibs(s *state) {
	all := func(string, heap.Value) bool { return true }
	s.reveal(s.unloaded, s.library.Loaded, all)
	s.Pop(int(s.open("jit", all)))
}

func luaAtpanic(s *state, handler cFunction) (previous cFunction) {
	previous, s.onPanic = s.onPanic, handler
	return previous
}

func luaGetallocf(s *state, data out[pointer]) cFunction {
	data.set(s.allocatorData)
	return s.allocator
}

func luaSetallocf(s *state, allocator cFunction, data pointer) {
	s.allocator, s.allocatorData = allocator, data
}

var versionNumber = 501.0

func luaVersion() *float64 { return &versionNumber }
