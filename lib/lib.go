// Package lib is Lua's standard library, with LuaJIT's extensions. Each builtin is one row in its module's table.
//
// It may import bytecode, syntax, number, heap and interp.
package lib

import (
	"errors"
	"strings"

	"moontrace/bytecode"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/syntax"
)

// Options say how source is compiled, and which of the parts that reach outside the VM are there.
type Options struct {
	Syntax syntax.Options
	// IO, OS, Package and Debug each open the module of that name.
	IO, OS, Package, Debug bool
	// BinaryChunks lets Load accept bytecode, which can break out of any sandbox.
	BinaryChunks bool
}

// Library is the state of one VM's standard library.
type Library struct {
	VM      *interp.VM
	Options Options
	// Loaded and Preloaded are the registry's _LOADED and _PRELOAD.
	Loaded, Preloaded *heap.Table

	hostState
	stringState
	random   generator
	builders []func(*interp.VM) heap.Value // Of the preloaded modules.
}

// Of returns the library of a VM.
func Of(vm *interp.VM) *Library { return vm.Library.(*Library) }

// Open gives a new VM its standard library.
func Open(vm *interp.VM, options Options) *Library {
	options.Syntax.Lua52Compat = options.Syntax.Lua52Compat || vm.Lua52Compat
	vm.Lua52Compat = options.Syntax.Lua52Compat
	if options.Syntax.Pow == nil {
		options.Syntax.Pow = func(x, y float64) float64 { return vm.Math(interp.Pow, x, y) }
	}
	l := &Library{VM: vm, Options: options, Loaded: vm.NewTable(0, 16), Preloaded: vm.NewTable(0, 8)}
	vm.Library = l
	vm.Pin(l.Loaded.Value())
	vm.Pin(l.Preloaded.Value())
	vm.Define(vm.Registry, "_LOADED", l.Loaded.Value())
	vm.Define(vm.Registry, "_PRELOAD", l.Preloaded.Value())
	for _, part := range [...]struct {
		wanted bool
		open   func(*Library)
	}{
		{true, openBase}, {true, openCoroutine}, {true, openTable}, {true, openString}, {true, openMath}, {true, openBit},
		{options.Package, openPackage}, {options.IO, openIO}, {options.OS, openOS}, {options.Debug, openDebug},
	} {
		if part.wanted {
			part.open(l)
		}
	}
	return l
}

// Define gives a table a function for each row, under the row's name. Each captures the same values.
func (l *Library) Define(t *heap.Table, rows []interp.Builtin, captured ...heap.Value) {
	for i := range rows {
		l.VM.Define(t, rows[i].Name, l.VM.NewFunction(&rows[i], captured...).Value())
	}
}

// NewModule returns a table with a function for each row.
func (l *Library) NewModule(rows []interp.Builtin, captured ...heap.Value) *heap.Table {
	const spareFields = 4
	module := l.VM.NewTable(0, len(rows)+spareFields)
	l.Define(module, rows, captured...)
	return module
}

// Register is NewModule for a module that is a global and counts as loaded.
func (l *Library) Register(name string, rows []interp.Builtin, captured ...heap.Value) *heap.Table {
	module := l.NewModule(rows, captured...)
	l.VM.Define(l.Loaded, name, module.Value())
	l.VM.Define(l.VM.Globals(), name, module.Value())
	return module
}

// Preload makes known a module that is built when it is first required.
func (l *Library) Preload(name string, build func(*interp.VM) heap.Value) {
	l.VM.Define(l.Preloaded, name, l.VM.NewFunction(&preloader, heap.Int(len(l.builders))).Value())
	l.builders = append(l.builders, build)
}

// preloader captures the index of its module's builder.
var preloader = interp.Builtin{Name: "preload", Func: func(vm *interp.VM) int {
	build := Of(vm).builders[int(vm.Callee().Captured()[0].Float())]
	return vm.Return(build(vm))
}}

// The errors of Load for a chunk of a kind that is not wanted.
var (
	ErrWrongMode   = errors.New("attempt to load chunk with wrong mode")
	ErrBinaryChunk = errors.New("attempt to load a binary chunk")
)

// Load compiles source, or reads bytecode, into a function of the running thread's globals. The mode has
// "t" to allow source and "b" to allow bytecode. An error in source is a *syntax.Error.
func (l *Library) Load(source, chunkName, mode string) (*heap.Function, error) {
	proto, err := l.Compile(source, chunkName, mode)
	if err != nil {
		return nil, err
	}
	return l.VM.Instantiate(proto, l.VM.Globals()), nil
}

// Compile is Load without making the function.
func (l *Library) Compile(source, chunkName, mode string) (*bytecode.Prototype, error) {
	const workPerSourceByte = 16 // What dense code takes to compile.
	switch binary := bytecode.IsDump(source); {
	case binary && !strings.Contains(mode, "b"), !binary && !strings.Contains(mode, "t"):
		return nil, ErrWrongMode
	case !l.VM.CanAfford(len(source)*workPerSourceByte + len(chunkName)):
		return nil, heap.ErrOutOfMemory
	case !binary:
		return syntax.Compile(source, chunkName, l.Options.Syntax)
	case !l.Options.BinaryChunks:
		return nil, ErrBinaryChunk
	}
	return bytecode.Load(source, chunkName)
}
