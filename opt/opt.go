// Package opt optimizes traces. A Builder simplifies each instruction as the recorder emits it, and an
// Optimizer runs the passes that need the whole trace.
//
// No rule changes a result: floats are never reassociated or fused, and -0 and NaN keep their meaning.
// Nothing here reads the memory behind a constant, so an Optimizer may run on any goroutine.
//
// The package may import ir, and heap for the encoding of values.
package opt

import (
	"slices"

	"moontrace/ir"
)

// Flags selects optimizations. Any subset gives correct code.
type Flags uint16

// The optimizations.
const (
	Fold    Flags = 1 << iota // Constants, identities and what ranges decide.
	CSE                       // Repeated computations, guards, barriers and calls.
	DCE                       // Unused results.
	Forward                   // Loads of what is known to be in memory.
	DSE                       // Stores that change nothing or are never seen.
	Narrow                    // Float arithmetic on integers.
	Loop                      // Peeling, which hoists invariants.
	ABC                       // Bounds checks in loops.
	Sink                      // Allocations and conversions that only exits need.

	All = Sink<<1 - 1
)

// MaxLength is the most instructions, and the most snapshots, that a recording may have. It leaves room
// in a Ref and a SnapshotID for all that the passes add.
const MaxLength = 12000

// Optimizer runs the passes. The zero value is ready, and keeps its buffers from one trace to the next.
type Optimizer struct {
	work    Builder // Holds the trace. Its facts are good only during the loop pass.
	flags   Flags
	source  *ir.Trace
	entries []ir.Entry // Backs the snapshots' Entries.
	stores  []ir.Ref   // Backs the snapshots' Stores.
	loop    ir.Ref     // The Loop instruction, if any.
	swept   bool       // Nothing has died since the last DCE.

	peeler peeler
	cells  []cell
	checks []boundsCheck

	// Scratch space, good within one pass.
	marks, visited []bool
	list, renamed  []ir.Ref
	snapshotIDs    []ir.SnapshotID
	code           []ir.Instr
}

// passes lists the passes in order. Each reports whether it found something to do.
var passes = [...]struct {
	name  string
	needs Flags
	run   func(*Optimizer) bool
}{
	{"loop", 0, (*Optimizer).closeLoop},
	{"abc", ABC, (*Optimizer).mergeBoundsChecks},
	{"sizes", ABC, (*Optimizer).mergeSizeChecks},
	{"count", ABC, (*Optimizer).mergeLoopTests},
	{"dce", DCE, (*Optimizer).removeDeadCode},
	{"dse", DSE, (*Optimizer).removeDeadStores},
	{"nan", 0, (*Optimizer).canonicalizeNaNs},
	{"sink", Sink, (*Optimizer).sink},
	{"dce", DCE, (*Optimizer).removeDeadCode},
}

// Run optimizes a recording, which has no Loop yet, and leaves it unchanged. The result shares no buffer
// with the Optimizer. It has the Params first and all kept, then the constants, then the rest.
//
// A recording that ends with an Exit and a Repeat becomes a peeled loop. If it cannot, it stores the
// entries of that Exit's snapshot and jumps to the cell at its Resume.PC. Either way it gets a Poll
// with that snapshot unless it has one. That snapshot has no open upvalues, and resumes at Base itself.
//
// Unless after is nil, it sees the trace after each pass that did something, and must not keep it.
func (o *Optimizer) Run(t *ir.Trace, flags Flags, after func(pass string, t *ir.Trace)) *ir.Trace {
	o.source, o.flags = t, flags
	o.load()
	for _, pass := range &passes {
		if flags&pass.needs == pass.needs && pass.run(o) && after != nil {
			after(pass.name, &o.work.Trace)
		}
	}
	o.source = nil
	result := o.compact()
	if after != nil {
		after("compact", result)
	}
	return result
}

// load copies the recording into the Optimizer's buffers.
func (o *Optimizer) load() {
	t, work := o.source, &o.work.Trace
	work.Code = append(work.Code[:0], t.Code...)
	work.Snapshots = append(work.Snapshots[:0], t.Snapshots...)
	work.Callees = append(work.Callees[:0], t.Callees...)
	work.Runtime, o.work.Origin = t.Runtime, t.Code[len(t.Code)-1].Origin
	work.RawFloats = t.RawFloats
	o.entries, o.stores, o.loop, o.swept = o.entries[:0], o.stores[:0], ir.None, false
	for i := range work.Snapshots {
		snapshot, start := &work.Snapshots[i], len(o.entries)
		for _, entry := range snapshot.Entries {
			if o.flags&Sink != 0 {
				entry.Ref = unconverted(work, entry.Ref)
			}
			o.entries = append(o.entries, entry)
		}
		snapshot.Entries = o.entries[start:]
	}
}

// unconverted strips from a snapshot's entry the conversions that an exit performs anyway.
func unconverted(t *ir.Trace, r ir.Ref) ir.Ref {
	if in := t.At(r); in.Op == ir.Box {
		r = in.A
	}
	if in := t.At(r); in.Op == ir.ToFloat && t.At(in.A).Type == ir.Int {
		r = in.A
	}
	return r
}

// add appends an instruction as it is. The caller gives it its place with reorder.
func (o *Optimizer) add(in ir.Instr) ir.Ref {
	o.work.Code = append(o.work.Code, in)
	return ir.Ref(len(o.work.Code) - 1)
}

// zeroed returns n zero elements, in the buffer if it is large enough.
func zeroed[T any](buffer []T, n int) []T {
	buffer = slices.Grow(buffer[:0], n)[:n]
	clear(buffer)
	return buffer
}
