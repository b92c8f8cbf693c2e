package libc

import (
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"moontrace/lib"
	"moontrace/mcode"
)

// Caller calls the C library on the C stack of one VM.
type Caller struct{ context *mcode.Context }

var (
	errnoLocation = symbol{name: "__errno_location"}
	exit          = symbol{name: "exit"}
	standardFiles = [...]symbol{lib.Stdin: {name: "stdin"}, lib.Stdout: {name: "stdout"}, lib.Stderr: {name: "stderr"}}
)

// Attach must come before a VM runs C code. From then on the two share the standard streams, errno,
// the environment and the locale, except for what the host has put in their place.
func Attach(library *lib.Library) *Caller {
	c := &Caller{&library.VM.Native}
	mathLibrary() // Programs count on finding it among the global symbols.
	if library.System == nil {
		library.System = System{}
	}
	for which := range standardFiles {
		if file := library.Standard(lib.Standard(which)); descriptorOf(file) == which {
			c.replace(file, *(*uintptr)(unsafe.Add(nil, standardFiles[which].address())))
		}
	}
	library.OnErrno = func(code unix.Errno) { *c.Errno() = int32(code) }
	library.OnErrno(library.Errno)
	return c
}

// call calls a function that takes and returns integers. It returns -1 if the C stack is full.
func (c *Caller) call(function *symbol, args ...uintptr) int {
	for i, arg := range args {
		c.context.C.General[i] = uint64(arg)
	}
	if c.context.CallC(function.address(), nil) != nil {
		return -1
	}
	return int(c.context.C.General[0])
}

// Errno returns the calling thread's errno.
func (c *Caller) Errno() *int32 {
	if address := c.call(&errnoLocation); address != -1 {
		return (*int32)(unsafe.Add(nil, address))
	}
	return new(int32(unix.ENOMEM))
}

// Exit calls C's exit.
func (c *Caller) Exit(status int) { c.call(&exit, uintptr(status)) }

// TextAt returns a view of a C string.
func TextAt(address uintptr) string {
	const leastPage = 4096 // Reading on within a page cannot fault.
	for at := address; ; at = at | (leastPage - 1) + 1 {
		if i := strings.IndexByte(unsafe.String((*byte)(unsafe.Add(nil, at)), leastPage-at%leastPage), 0); i >= 0 {
			return unsafe.String((*byte)(unsafe.Add(nil, address)), int(at-address)+i)
		}
	}
}

// DefaultFaults lets a bad access end the process as it ends a C program. With GOTRACEBACK set, Go goes on
// printing its stacks instead.
func DefaultFaults() {
	if os.Getenv("GOTRACEBACK") == "" {
		DefaultSignals(unix.SIGSEGV, unix.SIGBUS, unix.SIGFPE, unix.SIGILL, unix.SIGTRAP)
	}
}
