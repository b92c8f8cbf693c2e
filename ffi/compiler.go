package ffi

// What a compiler needs beyond the plans: the facts that it may assume, and the halves of operations that
// it does not emit itself. Whatever ends such a fact discards all compiled code.

import (
	"slices"

	"moontrace/ctype"
	"moontrace/heap"
	"moontrace/interp"
)

// assumptions are the facts that compiled code depends on.
type assumptions struct {
	plain       map[*ctype.Type]bool // These have no metatype.
	incomplete  map[*ctype.Type]bool
	noCallbacks bool
}

func (f *FFI) discardCode() {
	f.assumed = assumptions{}
	f.vm.Compiler.Flush()
}

// AssumeMetatable is Metatable for good.
func (f *FFI) AssumeMetatable(t *ctype.Type) *heap.Table {
	meta := f.Metatable(t)
	if meta == nil {
		f.assumed.plain = with(f.assumed.plain, t.Plain)
	}
	return meta
}

// AssumeSize takes it that a type stays incomplete, if it is so.
func (f *FFI) AssumeSize(t *ctype.Type) {
	if t.Size == ctype.Unknown && t.Body != nil {
		f.assumed.incomplete = with(f.assumed.incomplete, t)
	}
}

func with(set map[*ctype.Type]bool, t *ctype.Type) map[*ctype.Type]bool {
	if set == nil {
		set = map[*ctype.Type]bool{}
	}
	set[t] = true
	return set
}

// declared comes after a parse that may have completed a type.
func (f *FFI) declared() {
	clear(f.members[:])
	for t := range f.assumed.incomplete {
		if t.Size != ctype.Unknown {
			f.discardCode()
			return
		}
	}
}

// AssumeDirectCall reports whether a C function may be called with no more ado: the VM owns its thread, and the
// function cannot call back.
func (f *FFI) AssumeDirectCall(address uintptr) bool {
	if slices.Contains(f.leaves, address) {
		return f.options.OwnsProcess
	}
	direct := f.options.OwnsProcess && len(f.callbacks.byAddress) == 0
	f.assumed.noCallbacks = f.assumed.noCallbacks || direct
	return direct
}

// ReadyForC reports whether the process has been prepared for calls into C.
func (f *FFI) ReadyForC() bool { return f.c != nil }

// ErrnoAddress returns where errno is for good, or 0 if that is not known.
func (f *FFI) ErrnoAddress() heap.Address {
	if f.c == nil || !f.options.OwnsProcess {
		return 0
	}
	return addressOf(f.c.Errno())
}

// IsPlainCall reports whether calling an address takes nothing but a crossing into C.
func (f *FFI) IsPlainCall(address uintptr) bool { return f.wrappers[address] == nil }

// IsBuffer reports whether a value is a string buffer.
func (f *FFI) IsBuffer(v heap.Value) bool { return f.library.BufferOf(v) != nil }

// Defines reports whether a builtin is a function of the module, or a metamethod of cdata.
func Defines(row *interp.Builtin) bool {
	return slices.ContainsFunc([][]interp.Builtin{functions, metamethods}, func(rows []interp.Builtin) bool {
		return addressOf(row)-addressOf(&rows[0]) <= addressOf(&rows[len(rows)-1])-addressOf(&rows[0])
	})
}

// ParsedType returns the type that a declaration has named before and always will, or nil.
func (f *FFI) ParsedType(source string) *ctype.Type { return f.parsed[source] }

// IsNamespaceAccess reports whether a builtin reads or writes the symbols of a library, and which.
func IsNamespaceAccess(row *interp.Builtin) (reads, writes bool) {
	return row == &namespaceIndex, row == &namespaceNewIndex
}

// Variable returns the type and address of an external variable that such a builtin has found before, or nil.
func (f *FFI) Variable(accessor *heap.Function, name string) (*ctype.Type, heap.Address) {
	symbol := f.Types.Lookup(name)
	if address, known := f.namespaceOf(accessor).variables[symbol]; known {
		return symbol.Type, address
	}
	return nil, 0
}

// Name returns the key of an event.
func (f *FFI) Name(event interp.Event) heap.Value { return f.vm.Names[event] }

// NewKey returns the name of the metamethod that constructs.
func (f *FFI) NewKey() heap.Value { return f.newKey }

// Convert runs a conversion that has no effect and cannot fail.
func (f *FFI) Convert(c *Conversion, v heap.Value) uint64 { return f.word(c, v, 0) }

// NewZeroed returns an object of a type whose bytes are all zero.
func (f *FFI) NewZeroed(t *ctype.Type, size int) *heap.Cdata {
	object := f.allocate(t, size)
	clear(BytesAt(object.Data(), size))
	return object
}

// CallWith calls C with the registers in the VM's context, within a builtin's frame. It returns the result if the
// VM was disturbed meanwhile, and otherwise leaves that in the registers.
func (f *FFI) CallWith(call *Call, address uintptr, stack []byte) (result heap.Value, count int32) {
	if f.cross(call, address, stack); !f.vm.Disturbed || call.Result.Type.Kind == ctype.KindVoid {
		return heap.Nil, 0
	}
	return f.receive(&f.vm.Native.C, &call.Result, &call.Readings[len(call.Arguments)]), 1
}
