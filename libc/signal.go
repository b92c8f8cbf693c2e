package libc

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"

	"moontrace/mcode"
)

// action is the kernel's struct sigaction, which is the same on amd64 and arm64.
type action struct{ handler, flags, restorer, mask uintptr }

// The handlers that are no functions.
const (
	defaultHandler = iota
	ignoringHandler
)

// swapAction sets what a signal does, unknown to Go's runtime, and returns what it did before.
func swapAction(signal unix.Signal, next action) (previous action) {
	// This fails only for SIGKILL, SIGSTOP and numbers that are no signal.
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal),
		uintptr(unsafe.Pointer(&next)), uintptr(unsafe.Pointer(&previous)), unsafe.Sizeof(next.mask), 0, 0)
	return previous
}

// DefaultSignals takes signals from Go's runtime, which swallows them or prints its stacks, and gives them the
// effect that they have on a C program.
func DefaultSignals(signals ...unix.Signal) {
	for _, signal := range signals {
		swapAction(signal, action{handler: defaultHandler})
	}
}

// FlagOnce makes the next such signal set some bits of a word and end a blocking call with EINTR. Later ones have
// their default effect.
func FlagOnce(signal unix.Signal, word *uint32, bits uint32) {
	const hasRestorer, onSignalStack, once = 0x04000000, 0x08000000, 0x80000000
	handler, restorer := mcode.FlagHandler(word, bits)
	swapAction(signal, action{handler: handler, flags: hasRestorer | onSignalStack | once, restorer: restorer, mask: ^uintptr(0)})
}

// DefaultInterrupt lets Ctrl-C end a child of fork, unless C has a say in it. Go's handler would pass the signal
// to a thread that the child lacks.
func DefaultInterrupt() {
	previous := swapAction(unix.SIGINT, action{handler: defaultHandler})
	if runtime.FuncForPC(previous.handler) == nil {
		swapAction(unix.SIGINT, previous)
	}
}

// WithoutInterrupts implements lib.System. It ignores the signals that C's function system does.
func (System) WithoutInterrupts(body func()) {
	for _, signal := range [...]unix.Signal{unix.SIGINT, unix.SIGQUIT} {
		defer swapAction(signal, swapAction(signal, action{handler: ignoringHandler}))
	}
	body()
}
