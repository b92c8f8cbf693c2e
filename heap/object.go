// Package heap owns Lua's values and the memory they live in: strings, tables, shapes, closures,
// userdata, coroutines, the allocator and the collector.
//
// Objects sit in mapped memory that Go's collector never sees. They never move and hold no Go pointer;
// Go things are reached through a Handle. Allocation never collects: it raises Heap.Pending, and the
// collector runs at the owner's next safepoint. So Go code must root a value only across a call into Lua.
//
// The package imports nothing else of Moontrace.
package heap

import "unsafe"

// Kind says what an object is.
type Kind uint8

// The kinds.
const (
	KindString Kind = iota + 1
	KindTable
	KindFunction
	KindUserdata
	KindThread
	KindCdata
	KindUpvalue
	KindProto
)

// Flags are an object's bits that the collector and the JIT read. A new object has none.
type Flags uint8

// FlagBarrier says that the collector must hear of the next store of a collectable value into the
// object. The other bits of Flags are the collector's own.
const FlagBarrier Flags = 1

const (
	flagOld        Flags = 2 << iota // It has been through a collection.
	flagRemembered                   // It is in the remembered list.
	flagWeak                         // It is among the major collection's weak tables.
	flagFinalized                    // It was found dead, and its finalizer, if any, was queued.
	flagTracked                      // It is a cdata object with a finalizer.
	flagPinned
)

// FlagsOffset is the place of the Flags in every object.
const FlagsOffset = unsafe.Offsetof(Header{}.Flags)

// Header starts every object.
type Header struct {
	Kind  Kind
	Flags Flags
}

// Address returns the address of the object.
func (o *Header) Address() Address { return Address(unsafe.Pointer(o)) }

// NoIndex is the index of a store that is not into an array part.
const NoIndex = -1

// Barrier must go with every store of a collectable value into an object, and with giving the object
// new storage, unless the object was allocated since the last safepoint. Stores into the stack of
// the running thread need none.
func (h *Heap) Barrier(object *Header) { h.BarrierAt(object, NoIndex) }

// BarrierAt is Barrier for a store into a table's array part, or at a NodeIndex.
func (h *Heap) BarrierAt(object *Header, index int) {
	if object.Flags&FlagBarrier != 0 {
		h.Remember(object, index)
	}
}

// Proto is the heap's side of a function prototype. It owns the code that the interpreter runs, and keeps
// alive the constants that this code embeds.
type Proto struct {
	Header
	Params    uint8
	FrameSize uint8
	Info      Handle  // The interpreter's Go data.
	Code      Address // Storage, or 0 before the first closure is made.
	// Constants is storage for ConstantCount words. Each is a Value, or, for a child prototype, its plain
	// address, which the collector tells from a number because no numbers are stored here.
	Constants     Slots
	ConstantCount uint32
	Closures      uint32 // How many were made, counted only as far as the JIT cares.
}

// NewProto returns a prototype whose constants are all nil.
func (h *Heap) NewProto(info Handle, constants int) *Proto {
	p := (*Proto)(h.Allocate(unsafe.Sizeof(Proto{})).Pointer())
	*p = Proto{Kind: KindProto, Info: info, ConstantCount: uint32(constants)}
	if constants > 0 {
		p.Constants = h.newSlots(constants)
	}
	h.owners.add(&p.Header)
	return p
}

// newSlots returns storage for n values, all nil.
func (h *Heap) newSlots(n int) Slots {
	slots := Slots(h.Allocate(uintptr(n) * ValueSize))
	fillNil(slots.First(n))
	return slots
}

func fillNil(values []Value) {
	const few = 64
	for i := range values[:min(len(values), few)] {
		values[i] = Nil
	}
	for done := few; done < len(values); { // Copying from the cache uses wider stores.
		done += copy(values[done:], values[:min(done, few*few/2)])
	}
}

// Function is a Lua closure or a builtin. Its upvalues follow it: a Ptr[Upvalue] each for a closure,
// a Value each for a builtin.
type Function struct {
	Header
	UpvalueCount uint8
	Builtin      uint32 // The interpreter's number for a builtin, or 0 for a closure.
	// Entry is the first instruction that a call runs. A closure's is its Proto's Code.
	Entry Address
	Proto Ptr[Proto] // In a builtin, only what CFunction returns.
	Env   Ptr[Table]
}

// FunctionSize returns the size of a function with n upvalues.
func FunctionSize(n int) uintptr { return unsafe.Sizeof(Function{}) + uintptr(n)*ValueSize }

// NewClosure returns a closure whose upvalues the caller must set before the next safepoint.
func (h *Heap) NewClosure(proto *Proto, upvalues int, env Ptr[Table]) *Function {
	f := (*Function)(h.Allocate(FunctionSize(upvalues)).Pointer())
	f.Header, f.UpvalueCount, f.Builtin = Header{Kind: KindFunction}, uint8(upvalues), 0
	f.Entry, f.Proto, f.Env = proto.Code, PtrTo(proto), env
	return f
}

// NewBuiltin returns a builtin function that captures some values.
func (h *Heap) NewBuiltin(builtin uint32, entry Address, env *Table, captured ...Value) *Function {
	f := (*Function)(h.Allocate(FunctionSize(len(captured))).Pointer())
	*f = Function{Kind: KindFunction, UpvalueCount: uint8(len(captured)), Builtin: builtin, Entry: entry, Env: PtrTo(env)}
	copy(f.Captured(), captured)
	return f
}

// Value boxes the function.
func (f *Function) Value() Value { return Tagged(TagFunction, f.Address()) }

// IsClosure reports whether the function was written in Lua.
func (f *Function) IsClosure() bool { return f.Builtin == 0 }

// Upvalue returns the place of a closure's upvalue i.
func (f *Function) Upvalue(i int) *Ptr[Upvalue] {
	return (*Ptr[Upvalue])(unsafe.Add(unsafe.Pointer(f), FunctionSize(i)))
}

// Captured returns a builtin's upvalues. Storing one needs a Barrier.
func (f *Function) Captured() []Value {
	return Slots(f.Address() + Address(FunctionSize(0))).First(int(f.UpvalueCount))
}

// Watch is the JIT's interest in an upvalue.
type Watch uint8

// The states of a watch.
const (
	Unwatched Watch = iota
	Watched         // Compiled code assumes the value, so a store must tell the JIT.
	Volatile        // It has changed, and is not assumed again.
)

// Upvalue is a variable that closures share. While open it is a slot of a thread's stack.
type Upvalue struct {
	Header
	Watch  Watch
	Place  Slots        // The slot while open, and then Closed.
	Closed Value        // Nil while open.
	Next   Ptr[Upvalue] // While open, the thread's next one down the stack.
}

// IsOpen reports whether the variable still lives in a stack.
func (u *Upvalue) IsOpen() bool { return u.Place.At(0) != &u.Closed }

// NewUpvalue returns a closed upvalue.
func (h *Heap) NewUpvalue(v Value) *Upvalue {
	u := (*Upvalue)(h.Allocate(unsafe.Sizeof(Upvalue{})).Pointer())
	u.Header, u.Watch = Header{Kind: KindUpvalue}, Unwatched
	u.Place, u.Closed, u.Next = Slots(unsafe.Pointer(&u.Closed)), v, 0
	return u
}

// Userdata is a block of bytes, which follows it, or a Go value, with a metatable.
type Userdata struct {
	Header
	Go   Handle // Absent unless it stands for a Go value.
	Meta Ptr[Table]
	Env  Ptr[Table]
	Size uintptr
}

// NewUserdata returns a userdata of size uninitialized bytes, which are aligned to 16.
func (h *Heap) NewUserdata(size uintptr, env *Table) *Userdata {
	u := (*Userdata)(h.Allocate(unsafe.Sizeof(Userdata{}) + size).Pointer())
	*u = Userdata{Kind: KindUserdata, Env: PtrTo(env), Size: size}
	h.trackUserdata(u)
	return u
}

// Value boxes the userdata.
func (u *Userdata) Value() Value { return Tagged(TagUserdata, u.Address()) }

// Data returns the address of the userdata's bytes.
func (u *Userdata) Data() Address { return u.Address() + Address(unsafe.Sizeof(*u)) }
