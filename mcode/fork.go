package mcode

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Fork runs a function that only calls C's fork through this context, and reports whether this is the child.
//
// A fork that takes over 10 ms leaves the child with the scheduler's request to yield, and a goroutine that is
// locked to its thread yields by waiting for another. So the request is held off until the child has dropped its locks.
func (ctx *Context) Fork(call func()) (child bool) {
	const mostLocks = 16
	MapCStack(ctx)
	parent, shared := unix.Getpid(), ctx.Shared
	ctx.Shared = false // Coming back from a system call, the child could wait for a thread too.
	procPin()
	call()
	if child = unix.Getpid() != parent; child {
		for range mostLocks {
			runtime.UnlockOSThread()
		}
	}
	procUnpin()
	ctx.Shared = shared
	return child
}

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()

// Unshare moves the code, at the same addresses, to memory that a forked child does not share. The cache's
// mode is Protect from then on. None of its code may be running on another thread.
func (c *Cache) Unshare() error {
	if c.writable == nil {
		return nil
	}
	size, end := uintptr(len(c.executable)), len(c.executable)
	if last := len(c.free) - 1; last >= 0 && c.free[last].offset+c.free[last].size == end {
		end = max(c.free[last].offset, Alignment)
	}
	start, err := unix.MmapPtr(-1, 0, nil, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	private := unsafe.Slice((*byte)(start), size)
	copy(private, c.writable[:end])
	if err = unix.Mprotect(private, unix.PROT_READ|unix.PROT_EXEC); err == nil {
		const moveTo = unix.MREMAP_MAYMOVE | unix.MREMAP_FIXED
		_, err = unix.MremapPtr(start, size, unsafe.Pointer(unsafe.SliceData(c.executable)), size, moveTo)
	}
	if err != nil {
		_ = unix.MunmapPtr(start, size) // Fails only on a bad range.
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	_ = unix.Munmap(c.writable) // Likewise.
	c.writable = nil
	flushInstructions(c.start(), c.start()+uintptr(end))
	writes.Add(1)
	return nil
}
