// Package jit owns the policy and the life of traces: it decides what is hot, has it recorded and compiled,
// installs and links the code, takes its exits, and discards it. It also registers the Lua module jit.
//
// It may import all the stages below it, and lib.
package jit

import (
	"math"
	"time"

	"moontrace/asm"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/mcode"
	"moontrace/trace"
)

// Engine is the JIT of one VM. It takes no memory to speak of until something is hot.
type Engine struct {
	// Listener hears what happens, unless it is nil.
	Listener Listener
	// Foreign has the rules for cdata, if there are any. It must be set before anything is hot.
	Foreign trace.Foreign
	// Stats is for reading.
	Stats Stats

	vm        *interp.VM
	options   Options
	enabled   bool
	cacheSize int
	refused   error // Why there is no executable memory.

	cacheMode mcode.Mode
	cache     *mcode.Cache
	compiler
	queue     queue
	forked    bool // The process may have lost its other threads.
	recorder  *trace.Recorder
	emptyCell heap.Value // What a cell without a trace holds, once there is a back end.

	recording *Trace
	traces    map[trace.Number]*Trace // The installed ones.
	last      trace.Number
	roots     map[*interp.Proto]map[*interp.Instr]*root
	exits     exitTable
	running   int // Entries into machine code that are under way.
	// discarded traces wait here until no machine code is running.
	discarded []*Trace
	young     []*Trace // Those recorded since the last collection.
	probing   bool     // The roots have been disarmed, to see which are still in use.
	restorer  restorer
}

// Stats count what the JIT has done.
type Stats struct {
	Traces, Aborts, Exits, Invalidations, Evictions, Flushes int
	CodeBytes                                                int // Of all traces so far.
	// CompileTime is what optimizing, assembling and installing have taken on the VM's goroutine.
	CompileTime time.Duration
}

// New returns an engine that is off.
func New(vm *interp.VM) *Engine { return &Engine{vm: vm, options: DefaultOptions()} }

// SetEnabled turns the JIT on or off. It stays off where the system refuses executable memory.
func (e *Engine) SetEnabled(on bool) {
	e.enabled = on && e.refused == nil
	e.vm.Compiler = e
	e.Flush()
}

// Enabled reports whether the JIT is on.
func (e *Engine) Enabled() bool { return e.enabled }

// SetProtoEnabled allows or forbids compiling a function.
func (e *Engine) SetProtoEnabled(p *interp.Proto, on bool) {
	if p.NoJIT == on {
		p.NoJIT = !on
		e.Forget(p)
	}
}

// Features names the CPU features in use.
func (e *Engine) Features() []string { return hostFeatures() }

// Options returns the settings.
func (e *Engine) Options() Options { return e.options }

// SetOptions changes the settings, for the traces that are still to come.
func (e *Engine) SetOptions(options Options) {
	e.options = options
	e.vm.SetThresholds(e.thresholds())
}

// Backend returns the back end, or nil before anything was hot.
func (e *Engine) Backend() *asm.Backend { return e.backend }

func (e *Engine) thresholds() interp.Thresholds {
	if !e.enabled {
		return interp.NeverHot
	}
	return interp.Thresholds{Loop: counterFor(e.options.HotLoop), Call: counterFor(2 * e.options.HotLoop)}
}

func counterFor(runs int) uint16 { return uint16(min(max(runs, 1), math.MaxUint16)) }

// prepare sets up the compiler, unless that is done, and reports whether there is one.
func (e *Engine) prepare() bool {
	if e.backend != nil {
		return true
	}
	// Under a limit on the address space, the cache's two views take an eighth of what is left.
	const share, leastSize = 16, 256 << 10
	if e.cacheSize = int(min(heap.SpareRoom()/share, mcode.DefaultSize)) / leastSize * leastSize; e.cacheSize == 0 {
		e.refused = mcode.ErrRefused
		e.SetEnabled(false)
		return false
	}
	e.cache = mcode.NewCache(mcode.Options{Mode: e.cacheMode, Size: e.cacheSize})
	if e.backend, e.refused = asm.NewBackend(hostMachine(), e.cache, trace.NewRuntime()); e.refused != nil {
		e.cache.Close()
		e.SetEnabled(false)
		return false
	}
	e.emptyCell, e.vm.Native.Constants = heap.Value(e.backend.Interpret()), asm.Constants
	e.recorder = trace.NewRecorder(e.vm, e.emptyCell)
	e.recorder.Watches.Revoke, e.recorder.Foreign = e.revoke, e.Foreign
	e.traces, e.roots = map[trace.Number]*Trace{}, map[*interp.Proto]map[*interp.Instr]*root{}
	e.vm.SetEmptyCell(e.emptyCell)
	e.vm.KeepReserve(e.Flush)
	return true
}

// Close gives the code cache back. The VM is about to go.
func (e *Engine) Close() {
	if e.backend != nil {
		e.queue.worker.Wait()
		e.cache.Close()
	}
}

// Changed revokes what traces have assumed about an object.
func (e *Engine) Changed(object *heap.Header, key heap.Value) {
	if e.recorder != nil {
		e.recorder.Watches.Changed(object, key)
	}
}

// Forget discards the traces that run code of a prototype.
func (e *Engine) Forget(p *interp.Proto) {
	if p.Object != nil && p.Object.Code != 0 {
		e.Changed(&p.Object.Header, heap.Nil)
	}
}

// Freed drops all that is known about a prototype that has died.
func (e *Engine) Freed(p *interp.Proto) {
	if e.recorder != nil {
		e.recorder.Watches.Freed(p)
		e.recorder.ForgetProto(p)
		delete(e.roots, p)
	}
}
