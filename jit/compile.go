package jit

import (
	"errors"
	"slices"
	"time"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/opt"
	"moontrace/trace"
)

const (
	// maxEscapes is how often a loop's recording may begin in its last round before that is taken as usual.
	maxEscapes = 4
	// maxRerolls is how often a loop is recorded again for having taken a rare path.
	maxRerolls = 2
	// freeAttempts is how many attempts at one trace come at the usual threshold. Then each waits twice as long.
	freeAttempts = 4
	maxBackoff   = 20
	// manyTraces is the size from which a program spreads its time too thinly to pay for much copying.
	manyTraces = 400
	// lengthToSpare is room for what a recording adds after it has become too long.
	lengthToSpare = 4
)

func backoff(threshold int, attempts uint8) int {
	return max(threshold, 1) << min(max(int(attempts)-freeAttempts, 0), maxBackoff)
}

// begin readies a new trace that starts where the VM is.
func (e *Engine) begin() *Trace {
	e.last++
	t := &Trace{Trace: e.last, PC: e.vm.PC.Get()}
	if !e.vm.Fixed.Holds(t.PC) {
		t.Proto = e.vm.ProtoOf(e.vm.Callee())
	}
	e.recorder.Limits = trace.Limits{
		Passes: e.options.Passes, Length: min(e.options.MaxRecord, opt.MaxLength/lengthToSpare), Copies: e.options.MaxCopies,
		Recursion: e.options.RecUnroll, Unroll: e.options.LoopUnroll,
	}
	if limits := &e.recorder.Limits; len(e.traces) > manyTraces {
		limits.Copies, limits.Recursion = (limits.Copies+1)/2, (limits.Recursion+1)/2
	}
	return t
}

func (e *Engine) startRecording(t *Trace) {
	e.recording = t
	e.vm.SetRecording(true)
	if e.Listener != nil {
		e.Listener.Started(t)
	}
}

// heat is for a hot cell that has no code in it. It reports whether it has some now.
func (e *Engine) heat(cell *interp.Instr) bool {
	t := e.begin()
	if e.roots[t.Proto] == nil {
		e.roots[t.Proto] = map[*interp.Instr]*root{}
	}
	if t.root = e.roots[t.Proto][cell]; t.root == nil {
		t.root = &root{}
		e.roots[t.Proto][cell] = t.root
	}
	if old := t.root.trace; old != nil {
		e.last--
		arm(cell, old)
		return true
	}
	t.Cell = cell
	e.cool(t)
	if t.root.waiting || len(e.queue.jobs) >= maxQueued || e.vm.IsShort() {
		e.help()
		if e.last--; isHeader(cell) && t.root.waiting {
			*cell.Counter() = recheck
		}
		return false
	}
	if t.Proto != nil && t.Proto.NoJIT {
		e.last--
		t.root.attempts = min(t.root.attempts+1, freeAttempts+maxBackoff)
		return false
	}
	e.recorder.BeginRoot(cell, &t.Lease, t.root.escapes >= maxEscapes)
	e.startRecording(t)
	return false
}

func isHeader(cell *interp.Instr) bool { return cell.Op.IsLoop() || cell.Op.IsFunction() }

// arm puts a root trace into its cell.
func arm(cell *interp.Instr, t *Trace) {
	if cell.K = heap.Value(t.Code.Entry()); isHeader(cell) {
		*cell.Counter() = 0
	}
}

// cool empties the cell of a root trace, and has it wait for the next attempt.
func (e *Engine) cool(t *Trace) {
	if t.Cell.K = e.emptyCell; isHeader(t.Cell) {
		*t.Cell.Counter() = counterFor(backoff(int(e.thresholds().Of(t.Cell.Op)), t.root.attempts))
	} else {
		t.Cell.Aux = int32(e.options.HotExit - backoff(e.options.HotExit, t.root.attempts))
	}
}

// heatExit is for a hot exit, which the VM has just taken.
func (e *Engine) heatExit(parent *Trace, exit int) {
	state := &parent.Exits[exit]
	if state.waiting || len(e.queue.jobs) >= maxQueued {
		state.heat -= recheck
		e.help()
		return
	}
	state.heat, state.attempts = 0, min(state.attempts+1, freeAttempts+maxBackoff)
	if e.recorder.Misjudged(parent.IR, parent.Code.Exits[exit].Guard) {
		e.discard(parent, "integers overflow")
		return
	}
	if e.isUnlucky(parent, state) {
		parent.root.rerolls++
		e.discard(parent, "rare path")
		return
	}
	t := e.begin()
	t.Parent, t.Exit = parent, exit
	from := trace.Parent{Trace: parent.IR, Snapshot: parent.Snapshot(exit), Values: parent.Code.Exits[exit].Values, Heritage: parent.heritage}
	if e.recorder.BeginSide(from, &t.Lease) {
		e.startRecording(t)
	} else {
		t.Revoked, state.attempts = true, freeAttempts+maxBackoff
	}
}

// isUnlucky reports whether a loop was recorded along a path that it seldom takes. Until it has side traces, each
// round enters it afresh. So it shows in exits from the first, peeled round far outnumbering those from later ones.
func (e *Engine) isUnlucky(t *Trace, hot *Exit) bool {
	const odds, enough = 4, 20
	if t.Ending != trace.Looped || t.root.rerolls >= maxRerolls || hot.Taken < enough || !t.heritage.StaysInLoop(hot.plan.resume) {
		return false
	}
	loop := ir.Ref(slices.IndexFunc(t.IR.Code, func(in ir.Instr) bool { return in.Op == ir.Loop }))
	others := uint32(0)
	for i := range t.Exits {
		if exit := &t.Exits[i]; exit.Side != nil || exit.waiting {
			return false
		} else if exit != hot {
			others += exit.Taken
		}
	}
	return int(loop) < len(t.IR.Code) && t.Code.Exits[hot.index].Guard < loop && others*odds < hot.Taken
}

// Record hands the recorder the next instruction.
func (e *Engine) Record() {
	if e.Listener != nil {
		e.Listener.Recording(e.recording)
	}
	if recording := e.recorder.Step(); recording != nil {
		e.finish(recording)
	}
}

// Interrupt ends the recording.
func (e *Engine) Interrupt() { e.finish(e.recorder.Interrupt()) }

func (e *Engine) finish(recording *trace.Recording) {
	t := e.recording
	e.recording = nil
	e.vm.SetRecording(false)
	t.Ending, t.Link, t.reach, t.heritage = recording.Ending, recording.Link, recording.Reach, recording.Heritage
	if t.Ending >= trace.Abandoned {
		e.abort(t, t.Ending.String())
		return
	}
	t.objects, e.young = recording.Objects, append(e.young, t)
	j := &job{trace: t, recorded: recording, passes: e.options.Passes}
	if !recording.Peel {
		j.passes &^= opt.Loop
	}
	if watched := e.watchesPasses(); verifying || watched {
		j.after = func(pass string, code *ir.Trace) { e.afterPass(t, watched, pass, code) }
		j.after("record", recording.Trace)
	}
	start := time.Now()
	if t.setWaiting(true); e.defers(t) {
		if t.Cell != nil && isHeader(t.Cell) {
			*t.Cell.Counter() = recheck
		}
		e.queue.add(j, &e.compiler)
	} else {
		e.drain()
		e.compile(j)
		e.complete(j)
	}
	e.Stats.CompileTime += time.Since(start)
}

// complete installs the outcome of a job.
func (e *Engine) complete(j *job) {
	t, err := j.trace, j.err
	t.setWaiting(false)
	e.recorder.Recycle(j.recorded)
	if t.IR, t.Code = j.optimized, j.code; err == nil {
		err = e.install(t)
	}
	if err != nil {
		e.abort(t, err.Error())
	} else if e.Listener != nil {
		e.Listener.Installed(t)
	}
}

func (e *Engine) abort(t *Trace, reason string) {
	t.Revoked = true
	e.Stats.Aborts++
	if t.IR != nil {
		t.heritage.Release()
	}
	switch {
	case t.root == nil:
	case t.Ending == trace.LeftLoop:
		t.root.escapes++
		*t.Cell.Counter() = uint16(t.root.escapes / 2)
	default:
		t.root.attempts = min(t.root.attempts+1, freeAttempts+maxBackoff)
	}
	if e.Listener != nil {
		e.Listener.Aborted(t, reason)
	}
	if t.Trace == e.last {
		e.last--
	}
}

func (e *Engine) afterPass(t *Trace, watched bool, pass string, code *ir.Trace) {
	if watched {
		e.Listener.Optimized(t, pass, code)
	}
	if verifying {
		verify(pass, code)
	}
}

var errOutdated = errors.New(trace.Outdated.String())

func (e *Engine) install(t *Trace) error {
	e.makeRoom(len(t.Code.Bytes()))
	if t.Revoked || t.Parent != nil && t.Parent.Revoked {
		return errOutdated
	}
	if err := e.backend.Install(t.Code); err != nil {
		e.evict()
		return err
	}
	if t.Parent == nil {
		t.root.trace = t
		arm(t.Cell, t)
	} else if err := e.backend.Link(t.Parent.Code, t.Exit, t.Code.Entry()); err != nil {
		e.backend.Free(t.Code)
		return err
	} else {
		t.Parent.Exits[t.Exit].Side = t
	}
	t.Exits = make([]Exit, len(t.Code.Exits))
	for i := range t.Exits {
		t.Exits[i].trace, t.Exits[i].index = t, int32(i)
	}
	e.exits.add(t)
	e.traces[t.Trace] = t
	e.Stats.Traces++
	e.Stats.CodeBytes += len(t.Code.Bytes())
	return nil
}
