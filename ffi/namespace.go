package ffi

import (
	"moontrace/ctype"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/libc"
)

// A namespace is a userdata whose __index is a table of the functions and constants found so far, so that
// looking them up again is no business of the FFI's. That table's own __index finds the others.
type namespace struct {
	library   libc.Library
	variables map[*ctype.Symbol]heap.Address
}

// Both capture the namespace.
var (
	namespaceIndex    = interp.Builtin{Name: "__index", Func: indexNamespace}
	namespaceNewIndex = interp.Builtin{Name: "__newindex", Func: assignInNamespace}
)

func (f *FFI) newNamespace(library libc.Library) heap.Value {
	vm := f.vm
	found, finder, meta := vm.NewTable(0, 0), vm.NewTable(0, 1), vm.NewTable(0, 2)
	u := vm.NewUserdata(0, found)
	u.Go, u.Meta = vm.NewHandle(&namespace{library, map[*ctype.Symbol]heap.Address{}}), heap.PtrTo(meta)
	vm.Define(finder, "__index", vm.NewFunction(&namespaceIndex, u.Value()).Value())
	vm.SetMetatable(found, finder)
	vm.Define(meta, "__index", found.Value())
	vm.Define(meta, "__newindex", vm.NewFunction(&namespaceNewIndex, u.Value()).Value())
	return u.Value()
}

func (f *FFI) namespaceOf(accessor *heap.Function) *namespace {
	return f.vm.Resolve(accessor.Captured()[0].Userdata().Go).(*namespace)
}

// checkSymbol returns the declaration that argument 2 names, and the address of an external one.
func (f *FFI) checkSymbol() (*ctype.Symbol, heap.Address) {
	vm := f.vm
	if !vm.Arg(2).IsString() {
		vm.TypeError(2, "string")
	}
	symbol := f.Types.Lookup(vm.Arg(2).Str().View())
	if symbol == nil || symbol.Kind == ctype.Typedef {
		f.fail("missing declaration for symbol '%s'", vm.Arg(2).Str().View())
	}
	space := f.namespaceOf(vm.Callee())
	if address, known := space.variables[symbol]; known || symbol.Kind == ctype.Constant {
		return symbol, address
	}
	f.caller()
	address, err := space.library.Symbol(symbol.Link)
	if err != nil {
		f.fail("%v", err)
	}
	if symbol.Type.Kind == ctype.KindFunction {
		f.wrapIfSpecial(symbol, address)
		f.noteIfLeaf(symbol.Link, address)
	} else {
		space.variables[symbol] = heap.Address(address)
	}
	return symbol, heap.Address(address)
}

func indexNamespace(vm *interp.VM) int {
	f, found := Of(vm), vm.CheckTable(1)
	var v heap.Value
	switch symbol, address := f.checkSymbol(); {
	case symbol.Kind == ctype.Constant:
		v = f.constantValue(symbol)
	case symbol.Type.Kind == ctype.KindFunction:
		v = f.boxWord(symbol.Type, uint64(address))
	default:
		r := f.PlanReading(symbol.Type)
		return vm.Return(f.read(&r, address))
	}
	vm.Set(found, vm.Arg(2), v)
	return vm.Return(v)
}

func assignInNamespace(vm *interp.VM) int {
	f := Of(vm)
	symbol, address := f.checkSymbol()
	if symbol.Kind == ctype.Constant || symbol.Type.Kind == ctype.KindFunction || symbol.Type.IsReadOnly() {
		f.fail(constantLocation)
	}
	f.store(symbol.Type, address, unbounded, vm.Arg(3), 0)
	return 0
}

func ffiLoad(vm *interp.VM) int {
	f, name, visibility := Of(vm), vm.CheckString(1).View(), libc.Private
	if vm.Arg(2).Truthy() {
		visibility = libc.Public
	}
	f.caller()
	library, err := libc.Load(name, visibility)
	if err != nil {
		f.fail("%v", err)
	}
	return vm.Return(f.newNamespace(library))
}
