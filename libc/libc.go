// Package libc reaches the C library without cgo: it loads shared libraries, and lends package lib C's math,
// environment, locale and time zone. Importing it makes a binary dynamically linked.
//
// It is the only importer of purego. It may import lib.
package libc

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// Library is a handle from dlopen.
type Library uintptr

// Global stands for the program and all the libraries whose symbols are global.
const Global Library = purego.RTLD_DEFAULT

// Visibility says who may bind to a library's symbols.
type Visibility int

// The visibilities.
const (
	Private Visibility = purego.RTLD_LOCAL
	Public  Visibility = purego.RTLD_GLOBAL
)

// Open loads a shared library and binds all its symbols. The error has dlerror's text.
func Open(path string, visibility Visibility) (Library, error) {
	runtime.LockOSThread() // dlerror speaks of the calling thread.
	defer runtime.UnlockOSThread()
	handle, err := purego.Dlopen(path, purego.RTLD_NOW|int(visibility))
	return Library(handle), err
}

// Symbol returns the address of a symbol. The error has dlerror's text.
func (l Library) Symbol(name string) (uintptr, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return purego.Dlsym(uintptr(l), name)
}

// Close gives up a handle.
func (l Library) Close() error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return purego.Dlclose(uintptr(l))
}

var mathLibrary = sync.OnceValue(func() Library {
	library, _ := Open("libm.so.6", Public) // If there is none, as with musl, this is Global.
	return library
})

// MathAddress returns the address of a function of the C math library, or 0. It suits VM.ResolveMath.
func MathAddress(name string) uintptr {
	address, _ := mathLibrary().Symbol(name)
	return address
}

// ShareMallocArena keeps glibc from giving new threads arenas of their own. Other C libraries have none.
func ShareMallocArena() {
	const arenaMax = ^uintptr(7) // M_ARENA_MAX is -8.
	if mallopt, err := Global.Symbol("mallopt"); err == nil {
		purego.SyscallN(mallopt, arenaMax, 1)
	}
}

// symbol is something that every C library has. It is looked up when first used.
type symbol struct {
	name  string
	found atomic.Uintptr
}

func (s *symbol) address() uintptr {
	if s.found.Load() == 0 {
		address, err := Global.Symbol(s.name)
		if err != nil {
			panic(err)
		}
		s.found.Store(address)
	}
	return s.found.Load()
}

//go:uintptrescapes
func (s *symbol) call(args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(s.address(), args...)
	return result
}

// cString returns a copy of the text with a zero after it.
func cString(text string) *byte { return &append([]byte(text), 0)[0] }

// goString returns a copy of a C string, which is empty for NULL.
func goString(address uintptr) string {
	if address == 0 { // The compiler takes the result of unsafe.Add for not nil.
		return ""
	}
	return unix.BytePtrToString((*byte)(unsafe.Add(nil, address)))
}
