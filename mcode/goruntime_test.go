package mcode_test

import (
	"io"
	"math"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"moontrace/asm"
	"moontrace/ir"
	"moontrace/mcode"
)

// host stands in for the VM.
type host struct {
	native  mcode.Context
	t       testing.TB
	cache   *mcode.Cache
	backend *asm.Backend
	onCall  func(round int32)
}

const (
	someBase = 0x1234560
)

// The exits of the trace that host.loop returns.
const (
	finished mcode.ExitID = iota
	polled
)

func newHost(t testing.TB) *host {
	h := &host{t: t, cache: mcode.NewCache(mcode.Options{})}
	t.Cleanup(h.cache.Close)
	t.Cleanup(h.native.Close)
	var err error
	h.backend, err = asm.NewBackend(newMachine(), h.cache, nil)
	h.must(err)
	return h
}

func (h *host) must(err error) {
	if err != nil {
		h.t.Fatal(err)
	}
}

// called is the body of callee. That takes an argument in every register that has one, and has a frame so
// large that its prologue must often grow the stack, and so spill them all.
func (h *host) called(round int32, integers []int32, numbers []float64) int32 {
	var zeroed [4][4]uint64
	h.onCall(round)
	for i, x := range numbers {
		if x != float64(i) {
			h.t.Errorf("float argument %d is %v", i, x)
		}
	}
	for i, k := range integers {
		if k != int32(i+1) || zeroed[round&3] != [4]uint64{} {
			h.t.Errorf("integer argument %d is %v, and zeros are %v", i+1, k, zeroed)
		}
	}
	return round + 1
}

// loop returns a trace that counts to a limit, in native code alone or by calling callee. It may also poll.
func (h *host) loop(limit int32, calls, polls bool) *asm.Code {
	t := &ir.Trace{Code: []ir.Instr{{}}, Snapshots: make([]ir.Snapshot, 1), Callees: []*ir.Callee{{Address: mcode.FuncAddress(callee)}}}
	add := func(in ir.Instr) ir.Ref {
		t.Code = append(t.Code, in)
		return ir.Ref(len(t.Code) - 1)
	}
	integer := func(k int32) ir.Ref { return add(ir.Instr{Op: ir.Const, Type: ir.Int, K: int64(k)}) }
	zero := integer(0)
	add(ir.Instr{Op: ir.Loop})
	round := add(ir.Instr{Op: ir.Phi, Type: ir.Int, A: zero})
	next := add(ir.Instr{Op: ir.Add, Type: ir.Int, A: round, B: integer(1)})
	if calls {
		// ToBit leaves junk in the scratch register, which on amd64 is the one that Go wants to be zero.
		fraction := add(ir.Instr{Op: ir.Const, Type: ir.Float, K: int64(math.Float64bits(1.25))})
		one := add(ir.Instr{Op: ir.ToBit, Type: ir.Int, A: fraction})
		rest := ir.None
		for i := words + floats - 1; i >= 2; i-- {
			argument := integer(int32(i))
			if i >= words {
				argument = add(ir.Instr{Op: ir.Const, Type: ir.Float, K: int64(math.Float64bits(float64(i - words)))})
			}
			if rest != ir.None {
				argument = add(ir.Instr{Op: ir.Args, A: argument, B: rest})
			}
			rest = argument
		}
		next = add(ir.Instr{Op: ir.Call, Type: ir.Int, A: round, B: one, C: rest})
	}
	t.At(round).B, t.Snapshots[0].Entries = next, []ir.Entry{{Ref: next}}
	add(ir.Instr{Op: ir.Guard, Cond: ir.Ne, A: next, B: integer(limit)})
	if polls {
		add(ir.Instr{Op: ir.Poll})
	}
	add(ir.Instr{Op: ir.Repeat})
	h.must(ir.Verify(t))
	code, err := h.backend.Assemble(t, 0)
	h.must(err)
	h.must(h.backend.Install(code))
	return code
}

// count runs a loop, and expects it to reach its limit with the base unchanged.
func (h *host) count(code *asm.Code, limit int32, base uintptr) {
	mcode.Enter(&h.native, code.Entry(), base)
	got := asm.Read(&h.native, code.Exits[finished].Values[0].Location, ir.Int)
	if h.native.Exit != finished || got != uint64(limit) || h.native.Base != base {
		h.t.Errorf("left by exit %d at %d, with the base %#x", h.native.Exit, got, h.native.Base)
	}
}

// onFreshStack runs a function on a goroutine whose stack is still small.
func onFreshStack(f func()) {
	var group sync.WaitGroup
	group.Go(f)
	group.Wait()
}

// keepCollecting has another goroutine collect garbage until the test ends.
func keepCollecting(t *testing.T) {
	var group sync.WaitGroup
	group.Go(func() {
		for t.Context().Err() == nil {
			runtime.GC()
		}
	})
	t.Cleanup(group.Wait)
}

//go:noinline
func recurse(depth int) int {
	if depth == 0 {
		return 0
	}
	return recurse(depth-1) + 1
}

func TestStackMovesDuringUpcalls(t *testing.T) {
	h := newHost(t)
	code := h.loop(12, true, false)
	onFreshStack(func() {
		var local int
		places := map[uintptr]bool{}
		h.onCall = func(round int32) {
			runtime.GC() // It shrinks the stack again.
			if round%4 == 0 && recurse(100000) != 100000 {
				t.Error("the stack was damaged")
			}
		}
		for range 2 {
			places[uintptr(unsafe.Pointer(&local))] = true
			h.count(code, 12, someBase)
		}
		if len(places) != 2 {
			t.Error("the stack did not move")
		}
	})
}

func TestUpcallsUnderCollectorProfilerAndTracer(t *testing.T) {
	h := newHost(t)
	// Either fails only when the test run itself has started one.
	if pprof.StartCPUProfile(io.Discard) == nil {
		defer pprof.StopCPUProfile()
	}
	if trace.Start(io.Discard) == nil { // It unwinds by frame pointers.
		defer trace.Stop()
	}
	keepCollecting(t)
	var kept [][]byte
	h.onCall = func(round int32) {
		if kept = append(kept, slices.Repeat([]byte{byte(round)}, 100)); round%1000 == 0 {
			runtime.Gosched()
		}
	}
	h.count(h.loop(20000, true, false), 20000, someBase)
	for round, block := range kept {
		if block[99] != byte(round) {
			t.Fatalf("block %d was freed", round)
		}
	}
	// Signals for preemption and profiling now arrive in native code that never polls.
	h.count(h.loop(3e8, false, false), 3e8, someBase)
}

func TestTracebackPassesThroughEnter(t *testing.T) {
	h := newHost(t)
	var stack string
	h.onCall = func(int32) {
		buffer := make([]byte, 1<<14)
		stack = string(buffer[:runtime.Stack(buffer, false)])
	}
	h.count(h.loop(1, true, false), 1, someBase)
	if _, callers, _ := strings.Cut(stack, "mcode.Enter"); !strings.Contains(callers, t.Name()) {
		t.Errorf("the traceback lacks Enter or its callers:\n%s", stack)
	}
}

func TestNestedEntriesAndPanics(t *testing.T) {
	h := newHost(t)
	code, depth, recovered := h.loop(2, true, false), 0, 0
	h.onCall = func(round int32) {
		switch {
		case round == 0:
		case depth == 50:
			panic(h)
		default:
			depth++
			if depth%10 == 1 {
				// The panic passes through several entries, and those further out then go on.
				defer func() {
					if recover() == h {
						recovered++
					}
				}()
			}
			h.count(code, 2, someBase+uintptr(depth))
		}
	}
	onFreshStack(func() { h.count(code, 2, someBase) })
	if recovered != 1 {
		t.Errorf("recovered %d times", recovered)
	}
}

func TestPollSeesTheScheduler(t *testing.T) {
	h := newHost(t)
	brief, endless := h.loop(2, false, true), h.loop(0, false, true)
	keepCollecting(t)
	if mcode.Enter(&h.native, endless.Entry(), 0); h.native.Exit != polled {
		t.Fatal("a collection did not stop the loop in 2^32 rounds")
	}
	// The request is withdrawn once Go code has answered it.
	for range 1000 {
		if mcode.Enter(&h.native, brief.Entry(), 0); h.native.Exit == finished {
			return
		}
	}
	t.Error("every poll leaves the trace")
}

func TestCallMath(t *testing.T) {
	h := newHost(t)
	address, err := h.cache.Allocate(len(subtraction))
	h.must(err)
	h.must(h.cache.Write(address, subtraction))
	for round := range 3 {
		if got := mcode.CallMath(&h.native, address, 5, 1.5); got != 3.5 {
			t.Errorf("call %d gives %v", round, got)
		}
		if round == 1 {
			h.native.Close()
		}
	}
}

func BenchmarkEnter(b *testing.B) {
	h := newHost(b)
	entry := h.loop(1, false, false).Entry()
	for b.Loop() {
		mcode.Enter(&h.native, entry, 0)
	}
}
