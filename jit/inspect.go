package jit

import (
	"moontrace/ir"
	"moontrace/mcode"
	"moontrace/trace"
)

// What a Listener may ask of the engine, beyond its events.

// SetOrigin gives an Origin to the IR of the instruction at hand, during Recording.
func (e *Engine) SetOrigin(origin ir.Origin) { e.recorder.NextOrigin = origin }

// FrameOffset returns, during Started, how many slots the running frame is above the trace's Base.
func (e *Engine) FrameOffset() int { return e.recorder.FrameOffset() }

// Recorded returns the IR of the latest recording as far as it got. It is good until the next one starts.
func (e *Engine) Recorded() *ir.Trace { return &e.recorder.Trace }

// Cause returns, during the Discarded of an invalidated trace, what has changed.
func (e *Engine) Cause() trace.Change { return e.recorder.Watches.Cause }

// Target returns the installed trace that a trace is linked to, or nil. It looks at all traces.
func (e *Engine) Target(t *Trace) *Trace {
	for _, other := range e.traces {
		if t.Link != nil && other.Cell == t.Link {
			return other
		}
	}
	return nil
}

// UseAnonymousMemory has code go into memory that belongs to no file, as Linux's perf requires of generated code.
// Installing a trace then takes longer. It reports false if it comes too late.
func (e *Engine) UseAnonymousMemory() bool {
	if e.cache == nil {
		e.cacheMode = mcode.Protect
	}
	return e.cacheMode == mcode.Protect
}
