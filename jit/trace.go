package jit

import (
	"moontrace/asm"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/trace"
)

// Trace is a trace from the start of its recording on. Listeners may read it.
type Trace struct {
	trace.Lease
	// Proto and PC say where it starts. In fixed code Proto is nil.
	Proto *interp.Proto
	PC    *interp.Instr
	// Cell is that of a root trace.
	Cell *interp.Instr
	// Parent and Exit are those of a side trace.
	Parent *Trace
	Exit   int

	// The rest is set when the recording has ended.

	Ending trace.Ending
	Link   *interp.Instr
	IR     *ir.Trace
	Code   *asm.Code
	Exits  []Exit

	objects  []heap.Value // Its constants, which it holds weakly.
	reach    int
	heritage trace.Heritage
	root     *root
}

// Exit is the state of one of a trace's exits.
type Exit struct {
	Side *Trace // Its side trace, if it has one.
	// Taken counts how often it led to the interpreter.
	Taken    uint32
	heat     int32 // Since the last attempt at a side trace.
	attempts uint8
	waiting  bool // Its side trace is being compiled.

	index int32
	trace *Trace
	plan  *plan // Nil until it is taken.
}

// plan is what taking an exit needs. One that is taken at all is taken many times before it gets a side trace,
// mostly with cold caches.
type plan struct {
	resume ir.Resume
	moves  []move // Nil if there are objects to build.
}

func (t *Trace) setWaiting(waiting bool) {
	if t.Parent != nil {
		t.Parent.Exits[t.Exit].waiting = waiting
	} else {
		t.root.waiting = waiting
	}
}

// Snapshot returns the snapshot of an exit.
func (t *Trace) Snapshot(exit int) *ir.Snapshot {
	return &t.IR.Snapshots[t.IR.At(t.Code.Exits[exit].Guard).Snapshot]
}

// Root returns the root trace from which the trace descends.
func (t *Trace) Root() *Trace {
	for t.Parent != nil {
		t = t.Parent
	}
	return t
}

// root is the state of a cell that has been hot.
type root struct {
	trace    *Trace
	attempts uint8 // Recordings that came to nothing, or were discarded.
	rerolls  uint8 // Traces that took a rare path.
	escapes  uint8 // Recordings that left the loop.
	waiting  bool  // Its trace is being compiled.
}

// Listener hears of what the JIT does. Its methods must not run Lua code.
type Listener interface {
	// Started comes when a recording begins.
	Started(*Trace)
	// Recording comes before each instruction is recorded, with the VM at that instruction.
	Recording(*Trace)
	// Optimized shows the IR as it was recorded, under the name "record", and then after each pass.
	Optimized(t *Trace, pass string, code *ir.Trace)
	// Installed comes when the machine code is in place.
	Installed(*Trace)
	// Aborted comes instead if there will be none.
	Aborted(t *Trace, reason string)
	// Exited comes when an exit has led to the interpreter.
	Exited(t *Trace, exit int)
	// Discarded comes when an installed trace goes. It may come inside a collection.
	Discarded(t *Trace, reason string)
	// Flushed comes when all traces have gone.
	Flushed()
}

// Trace returns an installed trace, or nil.
func (e *Engine) Trace(number trace.Number) *Trace { return e.traces[number] }
