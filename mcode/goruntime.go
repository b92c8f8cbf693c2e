package mcode

// This file and the stubs in enter_*.s hold all that Moontrace assumes about Go's runtime.
// goruntime_test.go fails when a release breaks one of these:
//
//   - The runtime never preempts, scans or moves a goroutine whose PC is outside Go's text. A signal that
//     finds one there runs on the signal stack, and does not trust SP or the frame pointer.
//   - Whenever Go code runs above Enter, the stack holds only Enter's ordinary frame. Native code has
//     returned into Enter first, and has left nothing on the stack.
//   - A top-level function can be called at its entry with the register convention ABIInternal, given g,
//     a zero X15 on amd64, and room at the bottom of the caller's frame to spill its arguments.
//   - The scheduler asks a goroutine to stop by making the word at StackGuardOffset in its g negative.
//   - The word at threadOffset in a g tells apart the threads that may run it.
//   - Between procPin and procUnpin a goroutine does not yield. tests/command/fork.txtar checks this one.

import "reflect"

// StackGuardOffset is the place of stackguard0 in the runtime's g. Native code tests its sign. A Go
// prologue compares it with SP instead, which would also fail, for ever, on a stack that is nearly full.
const StackGuardOffset = 16

// threadOffset is the place of m in the runtime's g.
const threadOffset = 48 //nolint:unused // Used in arm64 assembly.

// upcallSpillSize is the room in Enter's frame for a Go callee to spill every argument register.
const upcallSpillSize = 32 * 8 //nolint:unused // Used in assembly.

// PinnedConstant is what native code finds in R27 on arm64, where no comparison could hold it.
const PinnedConstant = 0xfffc << 48

// Enter runs native code until it leaves. The context then says why. Enter may nest, the goroutine's
// stack may move during an upcall, and a panic may unwind through it.
//
// Enter calls the code, and the code returns both to leave and to have a Go function called:
//
//	                         amd64  arm64
//	the context              R15    R26
//	the Lua stack base       R14    R25
//	the Go function, or 0    RDX    R16
//	where to go on after it  R12    R17
//
// The function gets the context as its first argument, and the other argument registers as they are.
// Native code may change every register but the context and SP, and on arm64 R18 and R27 to R30.
func Enter(ctx *Context, code, base uintptr)

// FuncAddress returns the entry of a top-level Go function. A closure or method value will not do.
func FuncAddress(f any) uintptr { return reflect.ValueOf(f).Pointer() }
