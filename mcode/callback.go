package mcode

import "unsafe"

// callbacks holds a context's entries for C. They come in batches that are written once.
type callbacks struct {
	handlers []func(*CRegisters)
	batches  []*Cache
	next     uintptr // The first unused thunk of the last batch.
}

// thunk is what C calls. Its code puts its own address in R11, or R16 on arm64, and jumps to entry.
type thunk struct {
	code    [16]byte
	entry   uintptr
	context uintptr
	index   uintptr
	_       uintptr
}

// callbackFrame is what the entry leaves on the C stack.
type callbackFrame struct {
	registers CRegisters
	index     uintptr
	saved     [21]uint64 // The registers that a C function must preserve.
}

// serveFrame is the function that the entry calls up to.
var serveFrame = func(frame *callbackFrame, ctx *Context) { ctx.handlers[frame.index](&frame.registers) }

const thunksPerBatch = 1024

// NewCallback returns the address of a C function that runs a handler, which finds its arguments in the
// registers and leaves its results there. It lasts until Close. C may call it only during a CallC of this
// context and on that thread; otherwise the process ends with a message.
func (ctx *Context) NewCallback(handler func(*CRegisters)) (uintptr, error) {
	if len(ctx.handlers)%thunksPerBatch == 0 {
		if err := ctx.addBatch(); err != nil {
			return 0, err
		}
	}
	ctx.handlers = append(ctx.handlers, handler)
	ctx.next += unsafe.Sizeof(thunk{})
	return ctx.next - unsafe.Sizeof(thunk{}), nil
}

func (ctx *Context) addBatch() error {
	template, entry := callbackCode()
	thunks := new([thunksPerBatch]thunk)
	for i := range thunks {
		thunks[i] = thunk{code: *template, entry: entry, context: uintptr(unsafe.Pointer(ctx)), index: uintptr(len(ctx.handlers) + i)}
	}
	code := unsafe.Slice(&thunks[0].code[0], unsafe.Sizeof(*thunks))
	batch := NewCache(Options{Size: len(code)})
	start, err := batch.Allocate(len(code))
	if err == nil {
		err = batch.Write(start, code)
	}
	if err != nil {
		batch.Close()
		return err
	}
	ctx.batches, ctx.next = append(ctx.batches, batch), start
	return nil
}

func (ctx *Context) closeCallbacks() {
	for _, batch := range ctx.batches {
		batch.Close()
	}
	ctx.callbacks = callbacks{}
}

// strayCallback is the last that a process says when C calls back where no Lua can run.
var strayCallback = "PANIC: C called a Lua callback from another thread, or while no call into C was under way\n" //nolint:unused // Used in assembly.

func callbackCode() (template *[16]byte, entry uintptr)
