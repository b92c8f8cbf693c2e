package jit

import (
	"maps"
	"slices"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/trace"
)

// Discarding a trace only makes it unreachable: a root leaves its cell, and a side trace its parent's exit. Code
// that is waiting for a builtin finds the VM disturbed and hands over. Memory is freed once no code is running.

func (e *Engine) revoke(lease *trace.Lease) {
	if t := e.traces[lease.Trace]; t != nil && &t.Lease == lease {
		e.Stats.Invalidations++
		e.discard(t, "assumption changed")
	}
}

// Marked discards the traces whose constants have died. Holding those weakly keeps the JIT from changing
// what weak tables and finalizers see, and from keeping dropped data alive.
func (e *Engine) Marked(m *heap.Marker, major bool) {
	check := func(t *Trace) {
		if !t.Revoked && slices.ContainsFunc(t.objects, func(v heap.Value) bool { return !m.Reached(v.Header()) }) {
			t.Revoked = true
			e.revoke(&t.Lease)
		}
	}
	for _, t := range e.young {
		check(t)
	}
	clear(e.young)
	if e.young = e.young[:0]; major {
		for _, t := range e.traces {
			check(t)
		}
		for _, j := range e.queue.jobs {
			check(j.trace)
		}
	}
}

func (e *Engine) discard(t *Trace, reason string) {
	if t.Parent == nil {
		t.root.trace, t.root.attempts = nil, max(t.root.attempts, min(t.root.attempts+1, 2*freeAttempts))
		e.cool(t)
	} else {
		t.Parent.Exits[t.Exit].Side = nil
		if err := e.backend.Unlink(t.Parent.Code, t.Exit); err != nil {
			e.discard(t.Parent, err.Error())
		}
	}
	e.retire(t, reason)
}

// retire takes a trace and its side traces off the books.
func (e *Engine) retire(t *Trace, reason string) {
	t.Revoked, e.vm.Disturbed = true, true
	delete(e.traces, t.Trace)
	t.heritage.Release()
	e.discarded = append(e.discarded, t)
	if e.recording != nil && e.recording.Parent == t {
		e.recording.Revoked = true
	}
	if e.Listener != nil && reason != "" {
		e.Listener.Discarded(t, reason)
	}
	for i := range t.Exits {
		if side := t.Exits[i].Side; side != nil {
			e.retire(side, reason)
		}
	}
}

// sweep frees what the discarded traces hold. No machine code may be running.
func (e *Engine) sweep() {
	exhausted := false
	for _, t := range e.discarded {
		exhausted = exhausted || t.Code.FirstExit > lastExit
		e.exits.remove(t)
		e.backend.Free(t.Code)
	}
	clear(e.discarded)
	e.discarded = e.discarded[:0]
	if len(e.traces)+len(e.queue.jobs) == 0 {
		e.exits, e.nextExit = exitTable{}, 0
	} else if exhausted {
		e.Flush()
		e.drain()
		e.sweep() // With no trace left, this one starts the numbers again.
	}
	e.recorder.Watches.Sweep()
}

// Flush discards all traces.
func (e *Engine) Flush() {
	e.vm.SetThresholds(e.thresholds())
	if e.recorder == nil {
		return
	}
	if e.recording != nil {
		e.recording.Revoked = true
	}
	for _, j := range e.queue.jobs {
		j.trace.Revoked = true
	}
	had := len(e.traces)
	for _, t := range e.traces {
		if t.Parent == nil {
			t.root.attempts = 0
			e.cool(t)
			e.retire(t, "")
		}
	}
	e.roots = map[*interp.Proto]map[*interp.Instr]*root{}
	e.recorder.Forget()
	if had > 0 {
		e.Stats.Flushes++
		if e.Listener != nil {
			e.Listener.Flushed()
		}
	}
}

// makeRoom keeps the cache within its limits. When it is nearly full the roots are disarmed: each that is
// still in use will come back at no more cost than a trip through the interpreter, and the others can go.
func (e *Engine) makeRoom(bytes int) {
	const kilobyte = 1024
	used, limit := e.cache.Used()+bytes, min(e.options.MaxMCode*kilobyte, e.cacheSize/4*3)
	for _, t := range e.discarded {
		used -= len(t.Code.Bytes())
	}
	switch count := len(e.traces) + 1; {
	case used > limit || count > e.options.MaxTrace:
		e.evict()
	case !e.probing && (used > limit/4*3 || count > e.options.MaxTrace/4*3):
		e.probe()
	}
}

// probe disarms the roots.
func (e *Engine) probe() {
	e.probing = true
	for _, t := range e.traces {
		if t.Parent == nil {
			t.Cell.K = e.emptyCell
			if !isHeader(t.Cell) {
				t.Cell.Aux = int32(e.options.HotExit)
			}
		}
	}
}

// evict discards the roots that are still disarmed, and, if those are too few, the oldest.
func (e *Engine) evict() {
	target := len(e.traces) / 4 * 3
	numbers := slices.Sorted(maps.Keys(e.traces))
	for _, coldOnly := range [...]bool{true, false} {
		for _, number := range numbers {
			if t := e.traces[number]; t != nil && t.Parent == nil && (coldOnly && t.Cell.K == e.emptyCell || !coldOnly && len(e.traces) > target) {
				e.Stats.Evictions++
				e.discard(t, "evicted")
			}
		}
	}
	e.probing = false
}
