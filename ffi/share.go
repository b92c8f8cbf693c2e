package ffi

import "moontrace/libc"

// Attach readies the process and the VM for the code of C modules.
func (f *FFI) Attach() *libc.Caller {
	if f.options.OwnsProcess {
		libc.DefaultFaults()
	}
	return f.caller()
}

// AroundFork must surround a call of C's fork.
func (f *FFI) AroundFork(call func()) { f.aroundFork(call) }

// AroundExit must surround a call of C's exit.
func (f *FFI) AroundExit(call func()) { f.aroundExit(call) }
