// Package probe takes samples of one thread's registers and stacks from a signal handler.
//
// Go's own profiler gives up on generated code, and a safepoint comes too late to say which line was running.
// So the handler is one that Go's runtime knows nothing of. It only copies memory, and the caller makes sense of
// the copies later. It runs on the signal stack with whatever g the thread had, so all that it calls is nosplit,
// and it writes no pointer.
//
// The package may import heap, interp and mcode.
package probe

import (
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/mcode"
)

const (
	wordSize = 8
	// ringSize is how many samples may wait for Drain. Later ones are added to the weight of the next that fits.
	ringSize  = 32
	maxSlots  = 4096
	maxFrames = 48
	cWords    = 64
	// slack is how far above a register that points into the Lua stack the running frame may be.
	slack = 512 * wordSize
	// signal is a real-time signal that neither libc nor Go's runtime uses.
	signal = 60
)

// Sample is the state of the thread at one moment. Nothing says that its parts agree with each other.
type Sample struct {
	Weight time.Duration // The CPU time that it stands for.
	Label  uint32

	PC        uintptr
	Registers [32]uintptr
	// Returns holds Go's return addresses from the innermost on, as far as the first one into mcode.Enter.
	Returns [maxFrames]uintptr
	// InEnter says that there is such a one. UpcallBase and UpcallResume are then what native code left in that
	// frame when it last called Go.
	InEnter                  bool
	UpcallBase, UpcallResume uintptr
	RareResume               uintptr
	// CStack holds the link register and the outermost words of the C stack, if the thread is on that.
	CStack [cWords + 1]uintptr

	// Base and Instr are the VM's.
	Base, Instr uintptr

	low, high uintptr // The addresses that slots stands for.
	slots     [maxSlots]heap.Value
}

// Slot returns what an address of the Lua stack held, or false if the sample has no copy of it.
func (s *Sample) Slot(address uintptr) (heap.Value, bool) {
	if address < s.low || address >= s.high || address%wordSize != 0 {
		return 0, false
	}
	return s.slots[(address-s.low)/wordSize], true
}

// Probe samples the thread that started it.
type Probe struct {
	vm              *interp.VM
	enter, enterEnd uintptr
	timer           int32
	interval        atomic.Int64
	label           atomic.Uint32

	// The handler owns these two.
	owed     time.Duration
	lastPage uintptr // The last that was found readable.

	written, read atomic.Uint64
	ring          [ringSize]Sample
}

// active is the one probe of the process.
var active atomic.Pointer[Probe]

// The kernel's structures, which are the same on amd64 and arm64.
type (
	sigaction struct{ handler, flags, restorer, mask uintptr }
	sigevent  struct {
		value                  uintptr
		signal, notify, thread int32
		_                      [11]int32
	}
	siginfo struct {
		_       [5]int32
		overrun int32
	}
)

const (
	handlerFlags = 0x4 | 0x04000000 | 0x08000000 | 0x10000000 // SA_SIGINFO, SA_RESTORER, SA_ONSTACK and SA_RESTART.
	notifyThread = 4                                          // SIGEV_THREAD_ID.
)

// stubs returns the addresses of the handler, which calls capture, and of the code that it returns to.
func stubs() (handler, restorer uintptr)

// Start ties the calling goroutine, which must be the VM's, to its thread until Stop.
func Start(vm *interp.VM, interval time.Duration) (*Probe, error) {
	p := &Probe{vm: vm, enter: enterAddress()}
	for p.enterEnd = p.enter; runtime.FuncForPC(p.enterEnd).Entry() == p.enter; {
		p.enterEnd++
	}
	if !active.CompareAndSwap(nil, p) {
		return nil, errors.New("another state is being profiled")
	}
	runtime.LockOSThread()
	action := sigaction{flags: handlerFlags, mask: ^uintptr(0)}
	action.handler, action.restorer = stubs()
	event := sigevent{signal: signal, notify: notifyThread, thread: int32(unix.Gettid())}
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, signal, uintptr(unsafe.Pointer(&action)), 0, wordSize, 0, 0)
	if errno == 0 {
		_, _, errno = unix.RawSyscall(unix.SYS_TIMER_CREATE, unix.CLOCK_THREAD_CPUTIME_ID, uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&p.timer)))
	}
	if errno != 0 {
		runtime.UnlockOSThread()
		active.Store(nil)
		return nil, fmt.Errorf("cannot start a timer: %w", errno)
	}
	p.SetInterval(interval)
	return p, nil
}

// enterAddress returns where mcode.Enter itself starts. A func value of it leads to a wrapper.
func enterAddress() uintptr

// SetInterval sets the CPU time between samples. The kernel looks at it only on its tick, so a sample may stand
// for several intervals. Zero takes no samples.
func (p *Probe) SetInterval(interval time.Duration) {
	p.interval.Store(int64(interval))
	period := unix.NsecToTimespec(int64(interval))
	setting := unix.ItimerSpec{Interval: period, Value: period}
	// This fails only for a bad timer or time.
	_, _, _ = unix.RawSyscall6(unix.SYS_TIMER_SETTIME, uintptr(p.timer), 0, uintptr(unsafe.Pointer(&setting)), 0, 0, 0)
}

// SetLabel sets the Label of the samples to come.
func (p *Probe) SetLabel(label uint32) { p.label.Store(label) }

// Stop must be called on the goroutine that called Start. The handler stays, for a signal that is on its way.
func (p *Probe) Stop() {
	_, _, _ = unix.RawSyscall(unix.SYS_TIMER_DELETE, uintptr(p.timer), 0, 0) // The timer exists.
	active.Store(nil)
	runtime.UnlockOSThread()
}

// Drain yields the samples that have been taken since it last did. Each is good until the next.
// One goroutine at a time may call it.
func (p *Probe) Drain(yield func(*Sample) bool) {
	for n := p.read.Load(); n < p.written.Load(); n++ {
		more := yield(&p.ring[n%ringSize])
		if p.read.Store(n + 1); !more {
			return
		}
	}
}

var _ = capture // The handler in assembly calls it.

// capture takes a sample. It reads atomics as plain words, because with the race detector their methods call the runtime.
//
//go:nosplit
//go:norace
//go:nocheckptr
func capture(info *siginfo, context *ucontext) {
	p := *(**Probe)(unsafe.Pointer(&active))
	if p == nil {
		return
	}
	p.owed += time.Duration(1+info.overrun) * *(*time.Duration)(unsafe.Pointer(&p.interval))
	written := (*uint64)(unsafe.Pointer(&p.written))
	if *written-*(*uint64)(unsafe.Pointer(&p.read)) == ringSize {
		return
	}
	s := &p.ring[*written%ringSize]
	s.Weight, s.Label, p.owed, p.lastPage = p.owed, *(*uint32)(unsafe.Pointer(&p.label)), 0, 0
	s.Base, s.Instr = uintptr(p.vm.Base), uintptr(p.vm.PC)
	s.RareResume = p.load(uintptr(unsafe.Pointer(&p.vm.Native)) + uintptr(mcode.RareResumeOffset))
	sp, fp, link := context.unpack(p, s)
	p.walk(s, fp, link)
	p.copyCStack(s, sp, link)
	p.copyLuaStack(s)
	publish(written, *written+1)
}

// publish stores a word after all that was stored before.
//
//go:noescape
func publish(word *uint64, value uint64)

// isReadable asks the kernel, which reads a signal mask before it finds that it was told to do nothing valid.
//
//go:nosplit
//go:norace
func (p *Probe) isReadable(address uintptr) bool {
	const pageSize, invalid = 4096, ^uintptr(0)
	page := address &^ (pageSize - 1)
	if page == 0 || address%wordSize != 0 {
		return false
	}
	if page != p.lastPage {
		if _, _, errno := syscall.RawSyscall6(unix.SYS_RT_SIGPROCMASK, invalid, page, 0, wordSize, 0, 0); errno != unix.EINVAL {
			return false
		}
		p.lastPage = page
	}
	return true
}

// load returns 0 for an address that cannot be read.
//
//go:nosplit
//go:norace
//go:nocheckptr
func (p *Probe) load(address uintptr) uintptr {
	if !p.isReadable(address) {
		return 0
	}
	return *(*uintptr)(unsafe.Add(nil, address))
}

// walk follows the frame pointers. A function without a frame has its return address only in link.
//
//go:nosplit
//go:norace
func (p *Probe) walk(s *Sample, fp, link uintptr) {
	s.InEnter = link >= p.enter && link < p.enterEnd
	n := 0
	for ; n < maxFrames && !s.InEnter && fp != 0; n++ {
		s.Returns[n], fp = p.load(fp+wordSize), p.load(fp)
		s.InEnter = s.Returns[n] >= p.enter && s.Returns[n] < p.enterEnd
	}
	if n < maxFrames {
		s.Returns[n] = 0
	}
	if s.UpcallBase, s.UpcallResume = 0, 0; s.InEnter {
		saved := uintptr(int(fp) + mcode.UpcallBaseOffset)
		s.UpcallBase, s.UpcallResume = p.load(saved), p.load(saved+wordSize)
	}
}

//go:nosplit
//go:norace
func (p *Probe) copyCStack(s *Sample, sp, link uintptr) {
	const reach = 1 << 23
	top := p.load(uintptr(unsafe.Pointer(&p.vm.Native)) + uintptr(mcode.CStackOffset))
	s.CStack[0] = link
	for i := uintptr(1); i <= cWords; i++ {
		if s.CStack[i] = 0; top-sp < reach && top-i*wordSize >= sp {
			s.CStack[i] = p.load(top - i*wordSize)
		}
	}
}

// copyLuaStack copies the slots below the highest address in it that a register holds. The VM's Base is out of
// date while machine code or the dispatch loop runs, so it counts only if no register says otherwise.
//
//go:nosplit
//go:norace
func (p *Probe) copyLuaStack(s *Sample) {
	thread := uintptr(p.vm.Thread)
	start, end := p.load(thread+unsafe.Offsetof(heap.Thread{}.Stack)), p.load(thread+unsafe.Offsetof(heap.Thread{}.End))
	high := uintptr(0)
	for i := 0; i <= len(s.Registers); i++ {
		candidate := s.UpcallBase
		if i < len(s.Registers) {
			candidate = s.Registers[i]
		}
		if candidate > start && candidate < end && candidate > high {
			high = candidate
		}
	}
	if high == 0 {
		high = s.Base
	}
	s.high = min(high+slack, end) &^ (wordSize - 1)
	s.low = min(max(start, s.high-maxSlots*wordSize), s.high)
	for address := s.low; address < s.high; address += wordSize {
		s.slots[(address-s.low)/wordSize%maxSlots] = heap.Value(p.load(address))
	}
}
