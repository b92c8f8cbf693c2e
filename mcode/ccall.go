package mcode

// C runs on the context's C stack, like a coroutine. To call back, it saves its registers there and makes an
// upcall or, where that is refused, returns to Go as if it had finished; Go resumes it afterwards. So the
// goroutine's stack never holds a frame that Go does not know, and a panic in a callback just abandons the frames of C.

import (
	"errors"
	"runtime"
	"unsafe"
)

// CRegisters holds the arguments or results of a C function, in the order in which the ABI uses the registers.
type CRegisters struct {
	// General ends with X8 on arm64. On amd64, the word after the six arguments goes into RAX, and must
	// count the Floating registers in use.
	General  [9]uint64
	Floating [8][2]uint64
	// Stack is the address of a callback's arguments on the stack.
	Stack uintptr
}

// crossing is the part of a Context that serves calls to C and back.
type crossing struct {
	// C has the arguments for CallC, and then its results.
	C CRegisters
	// Shared says that other goroutines must go on while C runs, at the price of some 20 ns a call.
	// Without it, the goroutine must already be locked to its thread.
	Shared bool

	thread    uintptr // The thread pointer while C runs, and otherwise 0.
	goFrame   uintptr // With goStack, the registers that Go needs back.
	goLink    uintptr
	goG       uintptr
	suspended uintptr // The callbackFrame with which C has just returned, or 0.
	cStackUse uintptr // How far suspended frames have lowered cStack.
	callbacks
}

// ErrCStack says that the C stack has no room for a call.
var ErrCStack = errors.New("stack overflow in C")

const (
	// cStackAlign is enough for any argument that compilers align on the stack.
	cStackAlign = 64
	// cStackReserve is the room that a C function is sure to get.
	cStackReserve = 256 << 10
)

// CallC calls a C function with the registers in ctx.C and some arguments on the stack. It runs the
// handlers of any callbacks, which may call it again, or panic.
func (ctx *Context) CallC(fn uintptr, stack []byte) error {
	if ctx.cStack == 0 {
		MapCStack(ctx)
	}
	if ctx.cStackUse+uintptr(len(stack)) > cStackSize-cStackReserve {
		return ErrCStack
	}
	sp := (ctx.cStack - uintptr(len(stack))) &^ (cStackAlign - 1)
	if len(stack) > 0 {
		copy(unsafe.Slice((*byte)(unsafe.Add(nil, sp)), len(stack)), stack)
	}
	if ctx.Shared {
		ctx.callShared(fn, sp)
		return nil
	}
	if len(ctx.handlers) > 0 { // A panic leaves an upcall with the stack still lowered.
		top, use := ctx.cStack, ctx.cStackUse
		defer func() { ctx.cStack, ctx.cStackUse = top, use }()
	}
	if runC(ctx, fn, sp); ctx.suspended != 0 {
		ctx.serveCallbacks()
	}
	return nil
}

func (ctx *Context) callShared(fn, sp uintptr) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if runCAsSyscall(ctx, fn, sp); ctx.suspended != 0 {
		ctx.serveCallbacks()
	}
}

func (ctx *Context) serveCallbacks() {
	top, use := ctx.cStack, ctx.cStackUse
	defer func() { ctx.cStack, ctx.cStackUse = top, use }()
	for ctx.suspended != 0 {
		sp := ctx.suspended
		ctx.cStack = sp &^ (cStackAlign - 1)
		ctx.cStackUse = use + top - ctx.cStack
		if ctx.cStackUse > cStackSize {
			// C has switched to a stack of its own. Its earlier frames may reach anywhere in ours.
			ctx.cStack, ctx.cStackUse = top-(cStackSize-use)/2&^(cStackAlign-1), use+(cStackSize-use)/2
		}
		frame := (*callbackFrame)(unsafe.Add(nil, sp))
		serveFrame(frame, ctx)
		if ctx.Shared {
			runCAsSyscall(ctx, 0, sp)
		} else {
			runC(ctx, 0, sp)
		}
	}
}

// runCAsSyscall lets the scheduler and the collector treat the goroutine as blocked. Its stack does
// not move meanwhile, and the runtime sends it no signal.
//
//go:nosplit
func runCAsSyscall(ctx *Context, fn, sp uintptr) {
	entersyscall()
	runC(ctx, fn, sp)
	exitsyscall()
}

// runC calls fn with its stack at sp or, for 0, resumes the callbackFrame at sp. It returns when that
// call does, or when C calls back, which sets ctx.suspended.
func runC(ctx *Context, fn, sp uintptr)

//go:linkname entersyscall runtime.entersyscall
func entersyscall()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()
