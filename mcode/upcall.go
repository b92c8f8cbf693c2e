package mcode

// An upcall lets C that CallC has called run a Go function without returning to Go first. It goes back to
// the goroutine's stack, and jumps to a stub that so takes the place of runC: Go again sees only frames that
// it knows. Unlike a return, it keeps calls and returns paired, so the processor predicts them.
//
// Assembly asks for one by jumping to upcallEntry, with C's arguments and return address in place, and with:
//
//	                                    amd64  arm64
//	the context                         R10    R17
//	the Go function value               R9     R10
//	what replaces the first argument    AX     R11
//	where to jump instead if it cannot  -8(SP) R12
//
// The function gets up to five integers and one float, as ABIInternal has them, and may return one of each.
// An upcall is refused unless this thread is in the context's CallC, on its C stack, and the context is not Shared.
// That leaves those arguments and the address of the thunk as they were.

import "unsafe"

// ThreadOffset is the place in a Context of the thread pointer of the C code that it is running, or of 0.
const ThreadOffset = unsafe.Offsetof(Context{}.thread)

// A thunk is position-independent code that jumps to an entry with its own address in R11, or R16 on arm64.
// The entry finds two words of its owner's there.
const (
	ThunkSize         = unsafe.Sizeof(thunk{})
	ThunkFirstOffset  = unsafe.Offsetof(thunk{}.context)
	ThunkSecondOffset = unsafe.Offsetof(thunk{}.index)
)

// AppendThunk appends the bytes of a thunk.
func AppendThunk(code []byte, entry, first, second uintptr) []byte {
	template, _ := callbackCode()
	t := thunk{code: *template, entry: entry, context: first, index: second}
	return append(code, unsafe.Slice(&t.code[0], ThunkSize)...)
}

// CallServed is CallC for a function of a few integers whose upcalls may panic.
func (ctx *Context) CallServed(fn uintptr) error {
	if ctx.cStack == 0 {
		MapCStack(ctx)
	}
	top, use := ctx.cStack, ctx.cStackUse
	defer func() { ctx.cStack, ctx.cStackUse = top, use }()
	ctx.C.General[6] = 0 // On amd64, no floats.
	return ctx.CallC(fn, nil)
}

// upcallFrame is what an upcall leaves on the C stack.
type upcallFrame struct { //nolint:unused // Used in assembly.
	lowered uintptr // By how much it has lowered cStack.
	saved   [21]uint64
}

func upcallEntry() //nolint:unused // Used in assembly.

func upcall(ctx *Context, fn, sp uintptr) //nolint:unused // Used in assembly.
