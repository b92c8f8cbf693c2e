// Package ffi is LuaJIT's ffi module: cdata and their operators, calls to C, and callbacks.
//
// Every operation has two halves. A Plan method resolves the types of the operands to plain data, which is
// cached and never changes. The other half runs that plan on values, so a compiler can follow the same plan.
//
// It may import ctype, bytecode, number, heap, mcode, interp, lib and libc.
package ffi

import (
	"math"
	"strings"

	"moontrace/bytecode"
	"moontrace/ctype"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib"
	"moontrace/libc"
)

// Options configure the FFI of a VM.
type Options struct {
	// OwnsProcess says that nothing else runs in the process, and that the VM's goroutine is locked to its
	// thread. Calls are then quicker, and signals act as in a C program.
	OwnsProcess bool
}

// FFI is the state of one VM's FFI.
type FFI struct {
	// Types is nil until the FFI is first used.
	Types *ctype.Registry
	// OnFork, if not nil, runs before Lua code calls C's fork.
	OnFork func()

	vm      *interp.VM
	library *lib.Library
	options Options

	*plans
	details    []*details // By ID.
	parsed     map[string]*ctype.Type
	finalizers *heap.Table // Its keys are weak. False hides a metatype's __gc.
	newKey     heap.Value

	c         *libc.Caller // Nil until C is first needed.
	stack     []byte       // Arguments on their way to C's stack.
	wrappers  map[uintptr]func(call func())
	leaves    []uintptr // Functions that cannot call back.
	callbacks callbacks
	assumed   assumptions
}

// details is what the FFI keeps about a type.
type details struct {
	object    heap.Value  // The ctype object, or 0.
	metatable *heap.Table // Of a plain type.
	members   map[string]*Access
	layout    *Initializers
	call      *Call
}

// Install gives a VM its FFI, which costs nothing until it is used.
func Install(library *lib.Library, options Options) *FFI {
	f := &FFI{vm: library.VM, library: library, options: options}
	f.vm.Foreign = f
	library.Preload("ffi", func(*interp.VM) heap.Value { return f.open().newModule().Value() })
	return f
}

// Of returns the FFI of a VM that has one.
func Of(vm *interp.VM) *FFI { return vm.Foreign.(*FFI) }

// open must come before the first cdata.
func (f *FFI) open() *FFI {
	if f.Types == nil {
		vm, meta := f.vm, f.library.NewModule(metamethods)
		vm.Define(meta, "__metatable", vm.Str("ffi"))
		vm.SetMetatableOf(heap.Tagged(heap.TagCdata, 0), meta)
		f.newKey, f.plans, f.parsed = vm.Constant("__new"), new(plans), map[string]*ctype.Type{}
		f.Types = ctype.NewRegistry(ctype.Host())
		if f.options.OwnsProcess {
			libc.DefaultFaults()
		}
	}
	return f
}

func (f *FFI) pinned(t *heap.Table) *heap.Table {
	f.vm.Pin(t.Value())
	return t
}

func (f *FFI) detailsOf(t *ctype.Type) *details {
	if int(t.ID) >= len(f.details) {
		f.details = append(f.details, make([]*details, f.Types.Count()-len(f.details))...)
	}
	if f.details[t.ID] == nil {
		f.details[t.ID] = new(details)
	}
	return f.details[t.ID]
}

// TypeOf returns the type of a cdata value.
func (f *FFI) TypeOf(v heap.Value) *ctype.Type { return f.Types.Type(ctype.ID(v.Cdata().Type)) }

// IsTypeObject reports whether cdata is a ctype object.
func IsTypeObject(v heap.Value) bool { return ctype.ID(v.Cdata().Type) == ctype.TypeObject }

// Denoted returns the type that a ctype object stands for, and the type of any other cdata.
func (f *FFI) Denoted(v heap.Value) *ctype.Type {
	if IsTypeObject(v) {
		return f.Types.Type(ctype.ID(U32.Load(v.Cdata().Data())))
	}
	return f.TypeOf(v)
}

// TypeObject returns the one ctype object of a type.
func (f *FFI) TypeObject(t *ctype.Type) heap.Value {
	d := f.detailsOf(t)
	if d.object == 0 {
		d.object = f.boxWord(f.Types.Type(ctype.TypeObject), uint64(t.ID))
		f.vm.Pin(d.object)
	}
	return d.object
}

// IsCompact reports whether objects of a type have their bytes at heap.CompactCdataOffset.
func IsCompact(t *ctype.Type) bool { return t.Align <= heap.CompactCdataOffset && !t.Variable }

// allocate returns an object whose bytes are not initialized.
func (f *FFI) allocate(t *ctype.Type, size int) *heap.Cdata {
	if IsCompact(t) {
		return f.vm.NewCompactCdata(uint32(t.ID), size)
	}
	return f.vm.NewSizedCdata(uint32(t.ID), size, t.Align)
}

// boxWord returns an object of a type that fits a word.
func (f *FFI) boxWord(t *ctype.Type, word uint64) heap.Value {
	object := f.allocate(t, 8)
	U64.Store(object.Data(), word)
	return object.Value()
}

// fail raises an error. That of an operator shows at the operator, as if it had called nothing.
func (f *FFI) fail(format string, args ...any) {
	f.leaveOperator()
	f.vm.Errorf(format, args...)
}

func (f *FFI) leaveOperator() bool {
	if !f.vm.Base.At(interp.FunctionSlot).IsFunction() { // C is calling back while the process exits.
		return false
	}
	running := interp.BuiltinOf(f.vm.Callee())
	return running != nil && strings.HasPrefix(running.Name, "__") && f.vm.LeaveMetamethod()
}

// describe names the C type of cdata, and the Lua type of anything else.
func (f *FFI) describe(v heap.Value) string {
	if v.IsCdata() {
		return f.Types.Spell(f.PlanOperand(f.ClassOf(v)).Type)
	}
	return v.Type().String()
}

var wideTypes = [...]ctype.ID{heap.WideSigned: ctype.Int64, heap.WideUnsigned: ctype.Uint64, heap.WideComplex: ctype.ComplexDouble}

// Box implements heap.Boxer.
func (f *FFI) Box(w heap.Wide) heap.Value {
	t := f.open().Types.Type(wideTypes[w.Kind])
	object := f.allocate(t, t.Size)
	for i, word := range w.Words[:t.Size/8] {
		U64.Store(plus(object.Data(), 8*i), word)
	}
	return object.Value()
}

// Unbox implements heap.Boxer.
func (f *FFI) Unbox(v heap.Value) (w heap.Wide, ok bool) {
	for kind, id := range wideTypes {
		if v.IsCdata() && f.TypeOf(v).Plain.ID == id {
			for i := range f.TypeOf(v).Size / 8 {
				w.Words[i] = U64.Load(plus(v.Cdata().Data(), 8*i))
			}
			w.Kind, ok = heap.WideKind(kind), true
		}
	}
	return w, ok
}

// Literal implements interp.Foreign.
func (f *FFI) Literal(c *bytecode.Constant) heap.Value {
	w := heap.Wide{Kind: heap.WideSigned, Words: [2]uint64{c.Bits()}}
	switch c.Kind {
	case bytecode.ConstantUint64:
		w.Kind = heap.WideUnsigned
	case bytecode.ConstantImaginary:
		w = heap.Wide{Kind: heap.WideComplex, Words: [2]uint64{0, c.Bits()}}
	}
	return f.Box(w)
}

// Number implements interp.Foreign.
func (f *FFI) Number(v heap.Value) heap.Value {
	c := f.PlanConversion(f.Types.Type(ctype.Double), f.ClassOf(v), Implicit)
	if c == nil {
		return heap.Nil
	}
	return heap.ForeignNumber(math.Float64frombits(f.word(c, v, 0)))
}

// CheckBytes implements interp.Foreign.
func (f *FFI) CheckBytes(n int) heap.Address { return f.checkAddress(n, f.BytesType()) }

// BytesType returns const void *.
func (f *FFI) BytesType() *ctype.Type {
	return f.Types.PointerTo(f.Types.Qualified(f.Types.Type(ctype.Void), ctype.Const))
}

// BytePointer implements interp.Foreign.
func (f *FFI) BytePointer(address heap.Address) heap.Value {
	return f.boxWord(f.open().Types.PointerTo(f.Types.Type(ctype.Uint8)), uint64(address))
}

// TakeFinalizer implements interp.Foreign.
func (f *FFI) TakeFinalizer(object heap.Value) heap.Value {
	finalizer := heap.Nil
	if f.finalizers != nil {
		finalizer = f.vm.Get(f.finalizers, object)
	}
	if finalizer == heap.Nil {
		return f.typeFinalizer(f.TypeOf(object))
	}
	if f.vm.Set(f.finalizers, object, heap.Nil); finalizer == heap.False {
		return heap.Nil
	}
	return finalizer
}

// typeFinalizer returns the __gc of a struct or union, or nil.
func (f *FFI) typeFinalizer(t *ctype.Type) heap.Value {
	if !t.IsRecord() {
		return heap.Nil
	}
	return f.handler(t, f.vm.Names[interp.MetaGC])
}

// SetFinalizer gives an object a finalizer or, for nil, takes away the one that it has.
func (f *FFI) SetFinalizer(object, finalizer heap.Value) {
	if f.finalizers == nil {
		weak := f.vm.NewTable(0, 1)
		f.vm.Define(weak, "__mode", f.vm.Str("k"))
		f.finalizers = f.pinned(f.vm.NewTable(0, 0))
		f.vm.SetMetatable(f.finalizers, weak)
	}
	if finalizer != heap.Nil {
		f.vm.TrackCdata(object.Header())
	} else if f.TypeOf(object).IsRecord() {
		finalizer = heap.False
	}
	f.vm.Set(f.finalizers, object, finalizer)
}
