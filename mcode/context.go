// Package mcode owns executable memory and the crossings between Go, generated code and C.
//
// The package imports nothing else of Moontrace.
package mcode

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ExitID names a guard of an installed trace.
type ExitID uint32

// NoExit says that native code returned by jumping through a cell that has no code.
const NoExit = ^ExitID(0)

// The sizes of a Context's arrays.
const (
	SpillSlots = 256
	// RegisterCount is room for 32 general registers, then 32 floating-point ones.
	RegisterCount = 64
	// RareArguments is the number of arguments that an out-of-line call can take of each register class.
	RareArguments = 2
)

// Context is the memory that native code works in. It is the first field of the VM, and so must not live
// on a goroutine's stack. The zero value is ready for use.
type Context struct {
	// Base is the Lua stack base when Enter returned.
	Base uintptr
	// Cell is the cell that native code jumped through, when Exit is NoExit.
	Cell uintptr
	// Exit is the guard that failed, or NoExit.
	Exit ExitID

	goroutine uintptr // The runtime's g, for polling.
	cStack    uintptr // The top of the C stack, or 0 before its first use.
	goStack   uintptr // SP while C runs.

	// Constants holds those that much code needs and no instruction has room for. They are the back end's.
	Constants [4]uint64

	// Spills holds the values that found no register.
	Spills [SpillSlots]uint64
	// Registers holds the registers at an exit and during an out-of-line call.
	Registers [RegisterCount]uint64

	synchronized uintptr // For arm64 assembly: the thread and the count of writes at its last ISB.

	rareCallee uintptr
	rareResume uintptr
	rareWords  [RareArguments]uint64
	rareFloats [RareArguments]uint64

	crossing
}

// The offsets in a Context that generated code uses.
const (
	BaseOffset       = int32(unsafe.Offsetof(Context{}.Base))
	CellOffset       = int32(unsafe.Offsetof(Context{}.Cell))
	ExitOffset       = int32(unsafe.Offsetof(Context{}.Exit))
	GoroutineOffset  = int32(unsafe.Offsetof(Context{}.goroutine))
	CStackOffset     = int32(unsafe.Offsetof(Context{}.cStack))
	GoStackOffset    = int32(unsafe.Offsetof(Context{}.goStack))
	ConstantsOffset  = int32(unsafe.Offsetof(Context{}.Constants))
	SpillsOffset     = int32(unsafe.Offsetof(Context{}.Spills))
	RegistersOffset  = int32(unsafe.Offsetof(Context{}.Registers))
	RareCalleeOffset = int32(unsafe.Offsetof(Context{}.rareCallee))
	RareResumeOffset = int32(unsafe.Offsetof(Context{}.rareResume))
	RareWordsOffset  = int32(unsafe.Offsetof(Context{}.rareWords))
	RareFloatsOffset = int32(unsafe.Offsetof(Context{}.rareFloats))
)

const (
	cStackSize = 8 << 20
	// cStackGuard is the guard that compilers for arm64 count on when they probe a large frame.
	cStackGuard = 64 << 10
	// cStackPadding is the mapped memory above the first frame. A variadic function such as syscall reads
	// stack arguments that its caller did not pass.
	cStackPadding = 4 << 10
)

// ErrNoCStack is the cause of MapCStack's panic.
var ErrNoCStack = errors.New("cannot map a C stack")

// MapCStack gives the context its C stack, unless it has one. CallMath and generated code do so on
// demand. Like any failure to get memory in Go, a refusal panics.
func MapCStack(ctx *Context) {
	if ctx.cStack != 0 {
		return
	}
	bottom, err := unix.MmapPtr(-1, 0, nil, cStackSize+cStackPadding, unix.PROT_READ|unix.PROT_WRITE,
		unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE|unix.MAP_STACK)
	if err != nil {
		panic(fmt.Errorf("%w: %w", ErrNoCStack, err))
	}
	// Without its guard the stack still works, so a failure is no reason to stop.
	_ = unix.Mprotect(unsafe.Slice((*byte)(bottom), cStackGuard), unix.PROT_NONE)
	ctx.cStack = uintptr(bottom) + cStackSize
}

// Close releases the C stack and the callbacks. The context stays usable.
func (ctx *Context) Close() {
	ctx.closeCallbacks()
	if ctx.cStack != 0 {
		_ = unix.MunmapPtr(unsafe.Add(nil, ctx.cStack-cStackSize), cStackSize+cStackPadding) // Fails only on a bad range.
		ctx.cStack = 0
	}
}

// CallMath calls the C function double(double, double) or double(double) at fn, on the context's C stack.
// The function must be brief and must not call back: Go cannot preempt it.
func CallMath(ctx *Context, fn uintptr, x, y float64) float64

// firstCallMath is where CallMath jumps while there is no C stack.
func firstCallMath(ctx *Context, fn uintptr, x, y float64) float64 { //nolint:unused // Used in assembly.
	MapCStack(ctx)
	return CallMath(ctx, fn, x, y)
}
