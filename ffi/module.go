package ffi

import (
	"runtime"
	"slices"
	"strings"

	"moontrace/ctype"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/libc"
)

const (
	invalidType      = "invalid C type"
	invalidSize      = "size of C type is unknown or too large"
	constantLocation = "attempt to write to constant location"
	badCallback      = "bad callback"
)

var functions = []interp.Builtin{
	{Name: "cdef", Func: ffiCdef},
	{Name: "load", Func: ffiLoad},
	{Name: "new", Func: func(vm *interp.VM) int { return vm.Return(Of(vm).construct(Of(vm).checkType())) }},
	{Name: "typeof", Func: ffiTypeOf},
	{Name: "cast", Func: ffiCast},
	{Name: "metatype", Func: ffiMetatype},
	{Name: "gc", Func: ffiGC},
	{Name: "sizeof", Func: ffiSizeOf},
	{Name: "alignof", Func: func(vm *interp.VM) int { return vm.Return(heap.Int(Of(vm).checkType().Referent().Align)) }},
	{Name: "offsetof", Func: ffiOffsetOf},
	{Name: "istype", Func: ffiIsType},
	{Name: "errno", Func: ffiErrno},
	{Name: "string", Func: ffiString},
	{Name: "copy", Func: ffiCopy},
	{Name: "fill", Func: ffiFill},
	{Name: "abi", Func: ffiABI},
}

func (f *FFI) newModule() *heap.Table {
	vm, module, arch := f.vm, f.library.NewModule(functions), runtime.GOARCH
	if arch == "amd64" {
		arch = "x64"
	}
	if f.callbacks.methods == nil {
		f.openCallbacks()
	}
	vm.Define(module, "C", f.newNamespace(libc.Global))
	vm.Define(module, "os", vm.Str("Linux"))
	vm.Define(module, "arch", vm.Str(arch))
	return module
}

// parameters returns the arguments after the first, as replacements for $.
func (f *FFI) parameters() (arguments []ctype.Argument) {
	for i, v := range f.vm.Args()[1:] {
		switch {
		case v.IsCdata():
			arguments = append(arguments, ctype.Argument{Type: f.Denoted(v)})
		case v.IsString():
			arguments = append(arguments, ctype.Argument{Name: strings.Clone(v.Str().View())})
		case v.IsNumber():
			arguments = append(arguments, ctype.Argument{Number: int32(interp.ToInt(v.Float()))})
		default:
			f.vm.TypeError(i+2, "type parameter")
		}
	}
	return arguments
}

// ParseType returns the type that a declaration names, and whether it will always name that one.
func (f *FFI) ParseType(source string) (t *ctype.Type, repeatable bool, err error) {
	if t = f.parsed[source]; t != nil {
		return t, true, nil
	}
	source = strings.Clone(source)
	if t, repeatable, err = f.Types.Parse(source); err == nil && repeatable {
		f.parsed[source] = t
	} else {
		f.declared()
	}
	return t, repeatable, err
}

// checkType returns the type that the first argument names.
func (f *FFI) checkType() *ctype.Type {
	v := f.vm.Arg(1)
	if v.IsCdata() {
		return f.Denoted(v)
	}
	if !v.IsString() {
		f.vm.TypeError(1, "C type")
	}
	t, _, err := f.ParseType(v.Str().View())
	if err != nil {
		f.fail("%v", err)
	}
	return t
}

func (f *FFI) checkAs(n int, t *ctype.Type) uint64 {
	v := f.vm.CheckAny(n)
	return f.word(f.conversion(t, v, Implicit, n), v, n)
}

func (f *FFI) checkAddress(n int, pointer *ctype.Type) heap.Address {
	return heap.Address(f.checkAs(n, pointer))
}

func (f *FFI) checkInteger(n int) int { return int(f.checkAs(n, f.Types.Type(ctype.Int64))) }

// checkMemory returns the bytes at an address, as many as argument n says.
func (f *FFI) checkMemory(at heap.Address, n int) []byte {
	length := f.checkInteger(n)
	if length < 0 || length > heap.PayloadMask || plus(at, length) < at {
		f.vm.ArgError(n, "number out of range")
	}
	return f.checkedBytes(at, length)
}

func ffiCdef(vm *interp.VM) int {
	f, source := Of(vm), vm.CheckString(1).View()
	err := f.Types.Declare(strings.Clone(source), f.parameters()...)
	if f.declared(); err != nil {
		f.fail("%v", err)
	}
	return 0
}

func ffiTypeOf(vm *interp.VM) int {
	f := Of(vm)
	if vm.ArgCount() < 2 || !vm.Arg(1).IsString() {
		t := f.checkType()
		if vm.ArgCount() > 1 {
			vm.ArgError(1, "wrong number of type parameters")
		}
		return vm.Return(f.TypeObject(t))
	}
	t, repeatable, err := f.Types.Parse(strings.Clone(vm.Arg(1).Str().View()), f.parameters()...)
	if !repeatable || err != nil {
		f.declared()
	}
	if err != nil {
		f.fail("%v", err)
	}
	return vm.Return(f.TypeObject(t))
}

func ffiCast(vm *interp.VM) int {
	f := Of(vm)
	t, v := f.checkType(), vm.CheckAny(2)
	switch {
	case !t.IsNumber() && !t.IsPointer():
		vm.ArgError(1, invalidType)
	case v.IsCdata() && f.TypeOf(v) == t:
		return vm.Return(v)
	case ScalarOf(t) == NoScalar:
		f.failConversion(t, v, 0)
	}
	c := f.conversion(t, v, Cast, 0)
	word := f.word(c, v, 0)
	object := f.allocate(t, t.Size)
	c.Scalar.Store(object.Data(), word)
	return vm.Return(object.Value())
}

func ffiMetatype(vm *interp.VM) int {
	f := Of(vm)
	t, meta := f.checkType(), vm.CheckTable(2)
	if !t.IsRecord() && t.Kind != ctype.KindComplex && t.Kind != ctype.KindVector {
		vm.ArgError(1, invalidType)
	}
	if f.Metatable(t) != nil {
		f.fail("cannot change a protected metatable")
	}
	if f.detailsOf(t.Plain).metatable = f.pinned(meta); f.assumed.plain[t.Plain] {
		f.discardCode()
	}
	return vm.Return(f.TypeObject(t))
}

func ffiGC(vm *interp.VM) int {
	f, object, finalizer := Of(vm), checkCdata(vm), vm.CheckAny(2)
	if t := f.TypeOf(object); !t.IsPointer() && !t.IsAggregate() {
		vm.ArgError(1, invalidType)
	}
	f.SetFinalizer(object, finalizer)
	return vm.Return(object)
}

func ffiSizeOf(vm *interp.VM) int {
	f, v := Of(vm), vm.Arg(1)
	t := f.checkType().Referent()
	size := t.Size
	if t.Variable {
		known := false
		if v.IsCdata() {
			size, known = v.Cdata().Size()
		}
		if !known {
			size = t.SizeFor(f.checkInteger(2))
		}
	}
	if size == ctype.Unknown {
		return vm.Return(heap.Nil)
	}
	return vm.Return(heap.Int(size))
}

func ffiOffsetOf(vm *interp.VM) int {
	f := Of(vm)
	switch field, ok := f.Types.Member(f.checkType().Referent(), vm.CheckString(2).View()); {
	case !ok || field.Constant != nil:
		return 0
	case field.Width == 0:
		return vm.Return(heap.Int(field.Offset))
	default:
		return vm.ReturnAll(heap.Int(field.Offset), heap.Int(int(field.Shift)), heap.Int(int(field.Width)))
	}
}

// IsType decides ffi.istype for an object of some type.
func IsType(wanted, actual *ctype.Type) bool {
	switch wanted, actual = wanted.Referent().Plain, actual.Referent().Plain; {
	case wanted == actual:
		return true
	case wanted.IsRecord():
		return actual.Kind == ctype.KindPointer && actual.Elem.Plain == wanted
	}
	return (wanted.Kind == ctype.KindPointer || hasElements(wanted)) &&
		wanted.Kind == actual.Kind && wanted.Size == actual.Size && ctype.Similar(wanted.Elem, actual.Elem)
}

func ffiIsType(vm *interp.VM) int {
	f := Of(vm)
	t, v := f.checkType(), vm.CheckAny(2)
	return vm.Return(heap.Bool(v.IsCdata() && IsType(t, f.Denoted(v))))
}

func ffiErrno(vm *interp.VM) int {
	f := Of(vm)
	errno := f.caller().Errno()
	previous := *errno
	if vm.ArgCount() > 0 {
		*errno = int32(f.checkInteger(1))
	}
	return vm.Return(heap.Int(int(previous)))
}

func ffiString(vm *interp.VM) int {
	f := Of(vm)
	if vm.Arg(2) != heap.Nil {
		return vm.Return(vm.NewStringBytes(f.checkMemory(f.CheckBytes(1), 2)).Value())
	}
	return vm.Return(vm.Str(libc.TextAt(uintptr(f.checked(f.checkAddress(1, f.Types.Type(ctype.Text)))))))
}

func ffiCopy(vm *interp.VM) int {
	f := Of(vm)
	to, from := f.checkAddress(1, f.Types.Type(ctype.VoidPointer)), f.CheckBytes(2)
	var source []byte
	if text := vm.Arg(2); text.IsString() && vm.ArgCount() == 2 {
		source = BytesAt(from, text.Str().Len()+1)
	} else {
		source = f.checkMemory(from, 3)
	}
	copy(f.checkedBytes(to, len(source)), source)
	return 0
}

func ffiFill(vm *interp.VM) int {
	f := Of(vm)
	memory, filler := f.checkMemory(f.checkAddress(1, f.Types.Type(ctype.VoidPointer)), 2), byte(0)
	if vm.Arg(3) != heap.Nil {
		filler = byte(f.checkInteger(3))
	}
	fill(memory, filler)
	return 0
}

func ffiABI(vm *interp.VM) int { return vm.Return(heap.Bool(HasABI(vm.CheckString(1).View()))) }

// HasABI decides ffi.abi.
func HasABI(parameter string) bool {
	return slices.Contains([]string{"64bit", "le", "fpu", "hardfp", "gc64"}, parameter)
}
