package main

import (
	"golang.org/x/sys/unix"

	"moontrace/interp"
	"moontrace/lib/stream"
	"moontrace/libc"
)

// restoreSignals lets the signals that quietly end a C program end this one. A closed pipe is one of them.
func restoreSignals() {
	libc.DefaultSignals(unix.SIGPIPE, unix.SIGQUIT, unix.SIGABRT, unix.SIGALRM, unix.SIGVTALRM, unix.SIGXCPU, unix.SIGUSR1, unix.SIGUSR2)
}

// interruptibly runs a function, during which the first Ctrl-C is an error. Any other ends the process.
func interruptibly(vm *interp.VM, body func()) {
	stream.Interrupted = func() bool { return vm.IsPending(interp.PendingInterrupt) }
	libc.FlagOnce(unix.SIGINT, &vm.Pending, interp.PendingInterrupt)
	body()
	libc.DefaultSignals(unix.SIGINT)
	vm.TakeInterrupt()
}
