package ffi

// This file lets C and Go's runtime share a process.

import (
	"math"
	"runtime"
	"runtime/debug"

	"golang.org/x/sys/unix"

	"moontrace/ctype"
	"moontrace/heap"
	"moontrace/lib"
	"moontrace/libc"
)

// caller readies the process for C, the first time.
func (f *FFI) caller() *libc.Caller {
	if f.c == nil {
		f.attach()
	}
	return f.c
}

func (f *FFI) attach() {
	runtime.LockOSThread() // For good, because C keeps state for each thread.
	f.vm.Native.Shared = !f.options.OwnsProcess
	if f.options.OwnsProcess {
		// Go's handlers for these would make blocking calls fail with EINTR. Without the first, Go stops
		// a goroutine only at a call or a poll. Unlike a mask, this leaves nothing for children to inherit.
		libc.DefaultSignals(unix.SIGURG, unix.SIGCHLD, unix.SIGWINCH)
	}
	f.c = libc.Attach(f.library)
}

// Exit ends the process through C's exit, which runs its handlers and flushes its streams. It returns if no C
// code has run.
func (f *FFI) Exit(status int) {
	if f.c != nil {
		f.c.Exit(status)
	}
}

// UserdataAddress returns the pointer that a userdata converts to.
func (f *FFI) UserdataAddress(v heap.Value) heap.Address {
	if b := f.library.BufferOf(v); b != nil {
		return b.Address()
	}
	file := lib.FileOf(f.vm, v)
	if file == nil {
		return v.Userdata().Data()
	}
	arguments := f.vm.Native.C // A call may be in the making.
	address, err := f.caller().FileAddress(file)
	if f.vm.Native.C = arguments; err != nil {
		f.fail("cannot convert a file to 'FILE *': %s", lib.ErrorText(err))
	}
	return heap.Address(address)
}

// wrapIfSpecial arranges for what must go with a call of some C functions.
func (f *FFI) wrapIfSpecial(symbol *ctype.Symbol, address uintptr) {
	var wrapper func(call func())
	switch symbol.Link {
	case "fork", "forkpty", "daemon":
		wrapper = f.aroundFork
	case "exit":
		wrapper = f.aroundExit
	default:
		return
	}
	if call, err := f.PlanCall(symbol.Type); err == nil {
		if f.wrappers == nil {
			f.wrappers = map[uintptr]func(func()){}
		}
		call.Wrapped, f.wrappers[address] = true, wrapper
	}
}

// aroundExit flushes the files that C does not know.
func (f *FFI) aroundExit(call func()) {
	arguments := f.vm.Native.C
	_ = f.library.FlushFiles() // C's exit reports no failure either.
	f.vm.Native.C = arguments
	call()
}

// aroundFork leaves Go's collector off in the child, which has none of the threads that it would wait for.
func (f *FFI) aroundFork(call func()) {
	if f.OnFork != nil {
		f.OnFork()
	}
	limit := debug.SetMemoryLimit(math.MaxInt64) // GOMEMLIMIT starts collections whatever the percentage.
	percent := debug.SetGCPercent(-1)
	if f.vm.Native.Fork(call) {
		heap.WorkAlone()
		if !f.options.OwnsProcess {
			libc.DefaultInterrupt()
		}
		return
	}
	debug.SetGCPercent(percent)
	debug.SetMemoryLimit(limit)
}
