// Package interp owns the state of a Lua VM and runs its code: frames, calls, coroutines, errors, hooks,
// the dispatch loop and the hot counters. It sees the JIT through the Compiler interface.
//
// It may import bytecode, number, heap and mcode.
package interp

import (
	"sync"

	"moontrace/heap"
	"moontrace/mcode"
)

// VM is one Lua state. It belongs to one goroutine at a time, and never moves, because frames and
// compiled code point into it.
type VM struct {
	Native mcode.Context // First, as compiled code expects.

	// Base and PC are those of the running frame. PC is the instruction being run.
	Base heap.Slots
	PC   heap.Ptr[Instr]
	// Top ends a builtin's arguments and what it has pushed. A Lua function does not keep it current.
	Top heap.Slots
	// Limit is how far a frame may reach. The stack has stackMargin more slots.
	Limit heap.Slots
	// Results counts the arguments of a call that is starting, or the values of a multiple result.
	Results int32
	// Nesting counts the calls from Go into Lua that are under way.
	Nesting uint32
	Thread  heap.Ptr[heap.Thread]
	// Disturbed is set by whatever compiled code cannot carry on after: running Lua code, collecting,
	// moving the stack, or changing what traces assume.
	Disturbed bool
	// Scratch carries values between compiled code and the Go functions that it calls. It is no root, so no safepoint
	// may come before an OpReturnScratch.
	Scratch [ScratchSize]heap.Value
	// Random has the next numbers of math.random, from the last to the first, so that compiled code seldom calls Go.
	Random struct {
		Left    int32
		Numbers [16]float64
	}

	heap.Heap

	Main     *heap.Thread
	Registry *heap.Table
	// Names holds the interned name of each metamethod.
	Names [EventCount]heap.Value
	// TypeNames holds what the function `type` returns.
	TypeNames [heap.TypeCount]heap.Value
	// Lua52Compat selects the behaviour of LuaJIT's LUAJIT_ENABLE_LUA52COMPAT build.
	Lua52Compat bool
	// Library is the state of the standard library, whose type only package lib knows.
	Library any
	// Compiler is the JIT, if there is one.
	Compiler Compiler
	// Foreign is the FFI, if there is one.
	Foreign Foreign
	// Frameless says that the instruction just recorded runs its operator on cdata without a metamethod.
	Frameless bool
	// NextFunction is the builtin next.
	NextFunction heap.Value
	// ResolveMath gives the address of a function of the C math library, or 0. It may be nil.
	ResolveMath func(name string) uintptr
	// OnFinalizerError hears of an error in a __gc metamethod. It may be nil.
	OnFinalizerError func(*Error)
	// Reclaim is asked to drop roots when the heap is over its limit, and reports whether it did. It may be nil.
	Reclaim func() bool
	// OnCode hears of each prototype that has been given code. It may be nil, and must not run Lua code.
	OnCode func(*Proto)
	// OnSignal serves PendingSignal.
	OnSignal func()
	// OnClose, if not nil, runs when the VM is closed or discarded.
	OnClose func()

	Fixed      FixedCode
	typeMeta   [heap.TypeCount]*heap.Table
	protos     []*Proto // Those that have code.
	libm       [MathCount]uintptr
	thresholds Thresholds
	emptyCell  heap.Value // What a cell without a trace holds.
	recording  bool
	stepping   bool // Recording, or a hook is set.
	finalizing bool
	hook       hookState
	unwind     unwinding
	hosts      []heap.Value // The threads that wait for a Visit to end.
	firstStack int          // What a coroutine has last grown its stack to.
	created    uint32       // Coroutines, modulo 2^32.
	ipairsStep heap.Value
	births     [birthCount]birth
	digits     []byte // Scratch.
	requests   struct {
		sync.Mutex
		queue []func(*VM)
	}
}

// ScratchSize is the size of VM.Scratch.
const ScratchSize = 16

// Compiler is what the interpreter knows of the JIT.
type Compiler interface {
	// Hot is called before a loop header, or after a function header, whose counter has run out. It may run
	// machine code. If it leaves the VM at a loop header, it must leave that counter above 0.
	Hot(cell *Instr)
	// Record is called before each instruction while recording is on.
	Record()
	// Interrupt is called, while recording is on, before the VM leaves the recorded path:
	// to raise an error, or to call Lua from Go.
	Interrupt()
	// Changed is called before an object changes in a way that compiled code may have assumed it would
	// not: a watched table under a key (in any way, for nil), a watched upvalue, a function's environment,
	// or (under the key true) the count of a prototype's closures.
	Changed(object *heap.Header, key heap.Value)
	// Flush discards all traces.
	Flush()
	// Freed is called, inside a collection, for a prototype that has died.
	Freed(*Proto)
	// Marked is heap.Hooks.Marked.
	Marked(m *heap.Marker, major bool)
	// Close is called before the VM goes.
	Close()
}

// noFunction equals no function.
const noFunction = heap.Value(heap.TagFunction) << heap.TagShift

// New returns a VM with empty globals.
func New() *VM {
	vm := &VM{thresholds: NeverHot, NextFunction: noFunction, ipairsStep: noFunction}
	vm.Init(heap.Hooks{Roots: vm.markRoots, ShapesFreed: vm.dropShapes, ProtoFreed: vm.protoFreed, Marked: vm.marked})
	vm.OnWatchedStore = func(t *heap.Table, key heap.Value) { vm.changed(&t.Header, key) }
	for event, name := range eventNames {
		vm.Names[event] = vm.Constant(name)
	}
	for t := range heap.TypeCount {
		vm.TypeNames[t] = vm.Constant(t.String())
	}
	vm.Fixed = fixedCode
	vm.Registry = vm.NewTable(0, 0)
	vm.Main = vm.NewThread(mainStack, heap.PtrTo(vm.NewTable(0, 64)))
	vm.Main.Status = heap.Active
	*vm.Main.Stack.At(1) = bottomLink
	vm.Main.Base = vm.Main.Stack.Plus(FrameHeader)
	vm.switchTo(vm.Main)
	vm.Top, vm.PC = vm.Base, heap.PtrTo(&vm.Fixed.Builtin)
	return vm
}

// Close runs all finalizers and gives the VM's memory back.
func (vm *VM) Close() {
	vm.SetHook(nil, 0, 0)
	vm.Finalize()
	vm.Discard()
}

// Discard is Close without the finalizers.
func (vm *VM) Discard() {
	if vm.OnClose != nil {
		vm.OnClose()
	}
	if vm.Compiler != nil {
		vm.Compiler.Close()
	}
	vm.Native.Close()
	vm.Heap.Close()
}

// Constant returns a string that is never collected.
func (vm *VM) Constant(s string) heap.Value {
	v := vm.Str(s)
	vm.Pin(v)
	return v
}

// Globals returns the running thread's globals.
func (vm *VM) Globals() *heap.Table { return vm.Thread.Get().Env.Get() }

// Field returns t[name], without metamethods.
func (vm *VM) Field(t *heap.Table, name string) heap.Value { return vm.Get(t, vm.Str(name)) }

// Define does t[name] = v, without metamethods.
func (vm *VM) Define(t *heap.Table, name string, v heap.Value) {
	vm.SetField(t, vm.Interned(vm.NewString(name)).Value(), v, heap.Literal)
}

// SetRecording turns the calls of Compiler.Record on or off.
func (vm *VM) SetRecording(on bool) {
	vm.recording = on
	vm.stepping = on || vm.hook.mask != 0
}

// Stepping reports whether the VM must interpret, for a recording or a hook.
func (vm *VM) Stepping() bool { return vm.stepping }

func (vm *VM) interruptRecording() {
	if vm.recording {
		vm.Compiler.Interrupt()
	}
}

func (vm *VM) changed(object *heap.Header, key heap.Value) {
	if vm.Compiler != nil {
		vm.Compiler.Changed(object, key)
	}
}

func (vm *VM) flushTraces() {
	if vm.Compiler != nil {
		vm.Compiler.Flush()
	}
}

// SetEnv sets the environment of a function.
func (vm *VM) SetEnv(f *heap.Function, env *heap.Table) {
	if f.Env != heap.PtrTo(env) {
		vm.changed(&f.Header, heap.Nil)
		f.Env = heap.PtrTo(env)
		vm.Barrier(&f.Header)
	}
}

// SetUpvalue assigns to an upvalue.
func (vm *VM) SetUpvalue(u *heap.Upvalue, v heap.Value) {
	if u.Watch == heap.Watched {
		vm.changed(&u.Header, heap.Nil)
	}
	u.Watch = heap.Volatile
	vm.Disturbed = true // It may be a slot that a trace holds in a register.
	*u.Place.At(0) = v
	vm.Barrier(&u.Header)
}

// JoinUpvalue makes upvalue i of a closure the given one.
func (vm *VM) JoinUpvalue(f *heap.Function, i int, u *heap.Upvalue) {
	// The closure's code may assign to a variable that other code takes for immutable, or the reverse.
	vm.ProtoOf(f).Joined = true
	u.Watch = heap.Volatile
	vm.flushTraces()
	*f.Upvalue(i) = heap.PtrTo(u)
	vm.Barrier(&f.Header)
}
