package ffi_test

import (
	"runtime"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"

	"moontrace/ffi"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib"
)

// run runs a chunk in a new embedded state, whose globals include some functions.
func run(t *testing.T, source string, functions ...interp.Builtin) {
	t.Helper()
	vm := interp.New()
	defer vm.Close()
	err := vm.Protect(heap.Nil, func() {
		library := lib.Open(vm, lib.Options{IO: true, OS: true, Package: true})
		ffi.Install(library, ffi.Options{})
		library.Define(vm.Globals(), functions)
		chunk, err := library.Load(`local ffi = require "ffi" `+source, "=test", "t")
		if err != nil {
			t.Fatal(err)
		}
		vm.Call(chunk.Value())
	})
	if err != nil {
		t.Fatal(err)
	}
}

// With one processor, the goroutine that ends the read can run only if the call has let go of it.
func TestBlockingCallLetsGoRun(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var there, back [2]int
	if unix.Pipe(there[:]) != nil || unix.Pipe(back[:]) != nil {
		t.Fatal("no pipes")
	}
	go func() {
		_, _ = unix.Read(there[0], make([]byte, 1))
		for range 20 {
			runtime.GC()
		}
		_, _ = unix.Write(back[1], []byte{1})
	}()
	run(t, `ffi.cdef "long write(int, const char *, size_t); int poll(void *, long, int);"
		local out, back = pipes()
		local wait = ffi.new("struct { int fd; short events, seen; }", back, 1)
		ffi.C.write(out, "x", 1)
		assert(ffi.C.poll(wait, 1, 15000) == 1, ffi.errno())`,
		interp.Builtin{Name: "pipes", Func: func(vm *interp.VM) int { return vm.ReturnAll(heap.Int(there[1]), heap.Int(back[0])) }})
}

func deepen(levels int) int {
	var room [256]byte
	if levels == 0 {
		return 0
	}
	return deepen(levels-1) + int(room[levels%len(room)])
}

func TestCallbacksSurviveGoRuntime(t *testing.T) {
	var stop atomic.Bool
	defer stop.Store(true)
	go func() {
		for !stop.Load() {
			runtime.GC()
		}
	}()
	run(t, `ffi.cdef "void qsort(void *, size_t, size_t, int (*)(const int *, const int *)); long pthread_self(void);"
		local thread = ffi.C.pthread_self()
		for round = 1, 40 do
			local numbers, calls = ffi.new "int[200]", 0
			for i = 0, 199 do numbers[i] = i * 77 % 200 end
			local finished = pcall(ffi.C.qsort, numbers, 200, 4, function(a, b)
				calls = calls + 1
				if calls % 100 == 0 then disturb() end
				assert(round % 2 == 0 or calls < 300)
				return a[0] - b[0]
			end)
			assert(finished == (round % 2 == 0) and ffi.C.pthread_self() == thread)
			for i = 0, finished and 199 or -1 do assert(numbers[i] == i) end
		end`,
		interp.Builtin{Name: "disturb", Func: func(*interp.VM) int {
			runtime.Gosched()
			return deepen(2000) // The collector shrinks the stack again, so it keeps moving.
		}})
}
