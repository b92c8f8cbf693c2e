package mcode

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Mode is a way to write to executable memory.
type Mode uint8

// The modes.
const (
	// Automatic is DualMapping where that works, and otherwise Protect.
	Automatic Mode = iota
	// DualMapping maps a memory file twice, once to write and once to run.
	DualMapping
	// Protect makes pages writable, and not executable, for the time of each write.
	Protect
)

// mapping is the memory behind a Cache.
type mapping struct {
	executable []byte
	writable   []byte // The second view, under DualMapping.
}

func (m *mapping) open(options Options) error {
	var err error
	if options.Mode != Protect {
		if err = m.mapTwice(options.Size); err == nil {
			return nil
		}
		m.close()
	}
	if options.Mode != DualMapping {
		if err = m.mapOnce(options.Size); err == nil {
			return nil
		}
		m.close()
	}
	if errors.Is(err, ErrRefused) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrRefused, err)
}

func (m *mapping) mapTwice(size int) error {
	file, err := unix.MemfdCreate("moontrace-code", unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	defer unix.Close(file)
	if err = unix.Ftruncate(file, int64(size)); err != nil {
		return err
	}
	if m.writable, err = unix.Mmap(file, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED); err != nil {
		return err
	}
	if m.executable, err = unix.Mmap(file, 0, size, unix.PROT_READ|unix.PROT_EXEC, unix.MAP_SHARED); err != nil {
		return err
	}
	return m.probe()
}

func (m *mapping) mapOnce(size int) (err error) {
	m.executable, err = unix.Mmap(-1, 0, size, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return err
	}
	return m.probe()
}

// probe checks that code can be written, run and replaced. An emulator such as qemu does not notice a
// write through a second view, and runs what it translated before.
func (m *mapping) probe() error {
	const probeSize = 16
	ctx := new(Context)
	one, two := probes()
	for i, source := range []uintptr{one, two} {
		if err := m.write(0, unsafe.Slice((*byte)(unsafe.Add(nil, source)), probeSize)); err != nil {
			return err
		}
		if Enter(ctx, m.start(), 0); ctx.Exit != ExitID(i+1) {
			return unix.ESTALE
		}
	}
	return nil
}

// writes counts the changes to all code, for Enter on arm64.
var writes atomic.Uint64

func (m *mapping) write(offset int, code []byte) error {
	end := offset + len(code)
	if m.writable != nil {
		copy(m.writable[offset:end], code)
	} else {
		pages := m.executable[offset&^(os.Getpagesize()-1) : end]
		if err := unix.Mprotect(pages, unix.PROT_READ|unix.PROT_WRITE); err != nil {
			return fmt.Errorf("%w: %w", ErrRefused, err)
		}
		copy(m.executable[offset:end], code)
		if err := unix.Mprotect(pages, unix.PROT_READ|unix.PROT_EXEC); err != nil {
			return fmt.Errorf("%w: %w", ErrRefused, err)
		}
	}
	// Data caches behave as if physically indexed, so the executable view serves for both.
	flushInstructions(m.start()+uintptr(offset), m.start()+uintptr(end))
	writes.Add(1)
	return nil
}

func (m *mapping) start() uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(m.executable))) }

func (m *mapping) close() {
	for _, view := range [][]byte{m.executable, m.writable} {
		if view != nil {
			_ = unix.Munmap(view) // Fails only on a bad range.
		}
	}
	*m = mapping{}
}

func probes() (one, two uintptr)

func flushInstructions(start, end uintptr)
