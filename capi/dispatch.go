package capi

// How a call from C reaches Go, from the quickest way to the slowest:
//
//   - An upcall, if the lua_State is the running thread of the VM that has called C.
//   - That VM's callback, for its other threads, for variadic functions, and if its context is Shared.
//   - The callback of whichever VM has called C on this thread, for another VM. The seats tell which that is.
//   - Go's own entry for foreign threads, if there is no such VM.

import (
	"cmp"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"unsafe"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib"
	"moontrace/libc"
	"moontrace/mcode"
)

// stubTable has the addresses of the stubs in assembly.
type stubTable struct {
	onStack, variadic, onThread, onBuffer, stateless, interposed cFunction // The entries of the kinds.

	gettop, settop, typeOf, checkstack                                 cFunction
	pushnil, pushnumber, pushinteger, pushboolean, pushvalue           cFunction
	tonumber, tointeger, toboolean, tolstring, touserdata, rawgeti     cFunction
	pushlight, optinteger, insert, remove, replace, getfenv, testudata cFunction
	sethook, allocate, onSignalStack                                   cFunction
}

func findStubs(table *stubTable)

func stubs() (table stubTable) {
	findStubs(&table)
	return table
}

// What the stubs know of the VM and the heap.
//
//nolint:unused // Used in assembly.
const (
	vmBase      = unsafe.Offsetof(interp.VM{}.Base)
	vmTop       = unsafe.Offsetof(interp.VM{}.Top)
	vmLimit     = unsafe.Offsetof(interp.VM{}.Limit)
	vmThread    = unsafe.Offsetof(interp.VM{}.Thread)
	vmMain      = unsafe.Offsetof(interp.VM{}.Main)
	vmPending   = unsafe.Offsetof(interp.VM{}.Heap) + unsafe.Offsetof(heap.Heap{}.Pending)
	vmEpoch     = unsafe.Offsetof(interp.VM{}.Heap) + unsafe.Offsetof(heap.Heap{}.Epoch)
	vmRegistry  = unsafe.Offsetof(interp.VM{}.Registry)
	vmCThread   = mcode.ThreadOffset
	threadOwner = unsafe.Offsetof(heap.Thread{}.Owner)

	stringLength   = unsafe.Offsetof(heap.String{}.Length)
	stringData     = unsafe.Offsetof(heap.String{}.Data)
	stringOwnBytes = heap.OwnBytesOffset
	tableArray     = unsafe.Offsetof(heap.Table{}.Array)
	tableArraySize = unsafe.Offsetof(heap.Table{}.ArraySize)
	tableShape     = unsafe.Offsetof(heap.Table{}.Shape)
	tableFields    = unsafe.Offsetof(heap.Table{}.Fields)
	userdataMeta   = unsafe.Offsetof(heap.Userdata{}.Meta)
	userdataEnv    = unsafe.Offsetof(heap.Userdata{}.Env)
	userdataGo     = unsafe.Offsetof(heap.Userdata{}.Go)
	userdataBytes  = unsafe.Sizeof(heap.Userdata{})

	tagShift      = heap.TagShift
	tagString     = heap.TagString
	tagTable      = heap.TagTable
	tagUserdata   = heap.TagUserdata
	valueNil      = -1 - int64(^heap.Nil)
	valueFalse    = -1 - int64(^heap.False)
	valueTrue     = -1 - int64(^heap.True)
	tagLight      = heap.TagLightUserdata
	segmentShift  = heap.SegmentShift
	firstSegment  = heap.FirstSegment
	segmentCount  = heap.SegmentCount
	pendingSignal = interp.PendingSignal

	thunkFirst        = mcode.ThunkFirstOffset
	registersSize     = unsafe.Sizeof(mcode.CRegisters{})
	registersFloating = unsafe.Offsetof(mcode.CRegisters{}.Floating)
	registersStack    = unsafe.Offsetof(mcode.CRegisters{}.Stack)
)

// What the stubs know of the process.
//
//nolint:unused // Read in assembly.
var (
	ownThunks    stubTable // Those of the stubs that are shortcuts.
	seats        atomic.Pointer[seat]
	foreignEntry uintptr
	cRealloc     uintptr
	cFree        uintptr
)

// seat is a place in the list of the states that may be running C. Stubs read that with no lock, so a seat is
// never freed, only reused.
type seat struct {
	state atomic.Pointer[state]
	next  *seat
}

var freeSeats struct {
	sync.Mutex
	list []*seat
}

func (s *state) takeSeat() {
	freeSeats.Lock()
	defer freeSeats.Unlock()
	if last := len(freeSeats.list) - 1; last >= 0 {
		s.seat, freeSeats.list = freeSeats.list[last], freeSeats.list[:last]
	} else {
		s.seat = &seat{next: seats.Load()}
		seats.Store(s.seat)
	}
	s.seat.state.Store(s)
}

// leave gives the seat up. That must wait for the end of the VM, since exit handlers run after its finalizers.
func (s *state) leave() {
	freeSeats.Lock()
	defer freeSeats.Unlock()
	if s.seat != nil {
		s.seat.state.Store(nil)
		s.seat, freeSeats.list = nil, append(freeSeats.list, s.seat)
	}
}

// exported is the API as the process has it.
var exported struct {
	sync.Once
	err       error
	functions []function
	// standIns has the thunk of each interposed function.
	standIns map[string]uintptr
	// shortcuts has, by thunk, the stubs that modules call so often that they are bound to them directly.
	shortcuts map[uintptr]uintptr
}

// export makes the API's symbols global, the first time.
func export() error {
	exported.Do(func() {
		if err := loadExports(); err != nil {
			exported.err = fmt.Errorf("cannot export the C API: %w", err)
		}
	})
	return exported.err
}

func loadExports() (err error) {
	const standInPrefix = "moontrace_"
	functions, entries := exports(), stubs()
	var names []string
	var code []byte
	for i, f := range functions {
		entry := [...]cFunction{
			onStack: entries.onStack, variadic: entries.variadic, onThread: entries.onThread,
			onBuffer: entries.onBuffer, stateless: entries.stateless, interposed: entries.interposed,
		}[f.kind]
		name, first := f.name, uintptr(closureOf(f.serve))
		if f.kind == interposed {
			name = standInPrefix + name
			first, _ = libc.Global.Symbol(f.name) // If there is none, no module has bound to it.
		}
		names, code = append(names, name), mcode.AppendThunk(code, uintptr(cmp.Or(f.stub, entry)), first, uintptr(i))
	}
	exported.functions, exported.standIns, exported.shortcuts = functions, map[string]uintptr{}, map[uintptr]uintptr{}
	foreignEntry = libc.ThreadEntry(func(r, thunk uintptr) { dispatch(nil, pointer(thunk), heap.Ptr[mcode.CRegisters](r).Get()) })
	library, err := openImage(sharedLibrary(names, code))
	if err != nil {
		return err
	}
	find := func(in libc.Library, name string) uintptr {
		address, failure := in.Symbol(name)
		err = cmp.Or(err, failure)
		return address
	}
	own := map[cFunction]*cFunction{
		entries.gettop: &ownThunks.gettop, entries.settop: &ownThunks.settop, entries.typeOf: &ownThunks.typeOf,
		entries.touserdata: &ownThunks.touserdata, entries.rawgeti: &ownThunks.rawgeti,
	}
	for i, f := range functions {
		if thunk := own[f.stub]; thunk != nil {
			*thunk = cFunction(find(library, f.name))
			exported.shortcuts[uintptr(*thunk)] = uintptr(f.stub)
		} else if f.kind == interposed {
			exported.standIns[f.name] = find(library, names[i])
		}
	}
	cRealloc, cFree = find(libc.Global, "realloc"), find(libc.Global, "free")
	return err
}

// closureOf returns what a function value points to.
func closureOf(f any) unsafe.Pointer { return (*[2]unsafe.Pointer)(unsafe.Pointer(&f))[1] }

// call runs the Go function on some integers and C's first float. Any such function can be called as the widest,
// because arguments and results travel in registers.
func (f *function) call(r *mcode.CRegisters, a, b, c, d, e, g uint64) {
	closure := closureOf(f.serve)
	widest := *(*func(a, b, c, d, e, g uint64, x float64) (uint64, float64))(unsafe.Pointer(&closure))
	word, float := widest(a, b, c, d, e, g, math.Float64frombits(r.Floating[0][0]))
	r.General[0], r.Floating[0][0] = word, math.Float64bits(float)
}

func (s *state) serveCallback(r *mcode.CRegisters) { dispatch(s, s.called, r) }

// dispatch serves a call that could not be an upcall. The host, if any, is the state that has called C on this thread.
func dispatch(host *state, thunk pointer, r *mcode.CRegisters) {
	word := func(offset uintptr) uint64 { return *heap.Ptr[uint64](thunk + pointer(offset)).Get() }
	f, args := &exported.functions[word(mcode.ThunkSecondOffset)], &r.General
	l := luaState(args[0])
	switch f.kind {
	case stateless:
		f.call(r, uint64(heap.PtrTo(host)), args[0], args[1], 0, 0, 0)
		return
	case interposed:
		f.call(r, uint64(heap.PtrTo(host)), word(mcode.ThunkFirstOffset), args[0], args[1], args[2], args[3])
		return
	case onBuffer:
		l = heap.Ptr[buffer](args[0]).Get().l
	}
	s := stateOf(l.Get())
	serve := func() {
		switch self := uint64(heap.PtrTo(s)); f.kind {
		case onStack:
			s.Visit(l.Get(), func() { f.call(r, self, args[1], args[2], args[3], args[4], 0) })
		case variadic:
			s.Visit(l.Get(), func() { f.call(r, self, args[1], uint64(heap.PtrTo(r)), 0, 0, 0) })
		default:
			f.call(r, args[0], args[1], args[2], args[3], args[4], 0)
		}
	}
	if s == host {
		serve()
	} else if err := s.Protect(heap.Nil, serve); err != nil {
		s.giveUp(l, err)
	}
}

// giveUp ends the process for an error that nothing catches.
func (s *state) giveUp(l luaState, err *interp.Error) {
	_ = s.Protect(heap.Nil, func() { // There is nothing left to do about another error.
		if s.giveTo(l, err.Value); s.onPanic != 0 {
			s.callC(s.onPanic, pointer(l))
		} else {
			s.library.Print(lib.Stderr, "PANIC: unprotected error in call to Lua API ("+lib.Message(err.Value)+")\n")
		}
	})
	s.foreign.AroundExit(func() { s.c.Exit(1) })
}
