package trace

import (
	"math"
	"unsafe"

	"moontrace/bytecode"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

// What earlier recordings teach later ones: where guesses have failed, and what has been compiled how often.
//
// A recording runs on through joins, calls and returns until it meets one that other traces have already
// copied often enough. There it links to a trace that all share. So total code stays linear in the program.

// After this many traces in a row have begun at one instruction for one kind of guess, its rule stops guessing at:
const (
	manyShapes  = 3 // the shape,
	manyClasses = 6 // the metatable,
	manyParts   = 4 // the part of a table that has the next entry,
	manyCallees = 5 // the function that is called,
	manyKinds   = 7 // the type of a key and the part of a table that has it,
	manyCounts  = 8 // the number of values.
	// tooManyFailures ends the chain of side traces.
	tooManyFailures = 64
)

// failures counts the traces in a row that have begun at one instruction, by the guess that had failed.
type failures [ir.Guesses]uint8

const (
	// inlineBudget is how many bytecodes the inlined copies of one function may add up to.
	inlineBudget = 1500
	// recursionBudget is the same for more than two frames of one function in a trace.
	recursionBudget = 200
	// maxBase is the slot past which calls are not inlined.
	maxBase      = 400
	maxTailCalls = 8
)

// site is what is known about one instruction.
type site struct {
	failures  failures
	floats    bool // Integer arithmetic has failed here.
	uncounted bool // It is a loop that has been of both kinds.
}

// Join is the cell of an instruction that has none of its own.
type Join struct {
	Cell interp.Instr // Its op is OpJump.
	PC   *interp.Instr
}

// functionHistory belongs to one prototype.
type functionHistory struct {
	lease   *Lease // The last to have come to depend on it.
	sites   []site // By instruction.
	joins   map[*interp.Instr]*Join
	visits  map[uint64]*int // By instruction and calling context.
	inlined int
}

type history struct {
	functions map[*interp.Proto]*functionHistory
	emptyCell heap.Value
	nowhere   site // For code below all Lua functions.
}

// Forget drops all history, which must not outlive the traces.
func (r *Recorder) Forget() {
	r.history.functions = map[*interp.Proto]*functionHistory{}
}

// ForgetProto drops the history of a function that has died.
func (r *Recorder) ForgetProto(p *interp.Proto) { delete(r.history.functions, p) }

// JoinOf returns the join that has a cell.
func JoinOf(cell *interp.Instr) *Join { return (*Join)(unsafe.Pointer(cell)) }

func (h *history) of(p *interp.Proto) *functionHistory {
	f := h.functions[p]
	if f == nil {
		f = &functionHistory{sites: make([]site, len(p.Code)), joins: map[*interp.Instr]*Join{}, visits: map[uint64]*int{}}
		h.functions[p] = f
	}
	return f
}

// luaFrame returns the innermost Lua function and its instruction, or nil and the running instruction.
func (r *Recorder) luaFrame() (*interp.Proto, *interp.Instr) {
	for f := range r.vm.Calls {
		if p := f.Proto(); p != nil {
			return p, f.PC()
		}
	}
	return nil, r.vm.PC.Get()
}

// blame returns the site that answers for the running instruction, to be written to.
func (r *Recorder) blame() *site {
	p, pc := r.luaFrame()
	if p == nil {
		return &r.history.nowhere
	}
	return r.history.of(p).siteOf(p, pc)
}

func (h *functionHistory) siteOf(p *interp.Proto, pc *interp.Instr) *site {
	if pc.Op == interp.OpForPrepare {
		pc = pc.Target().Plus(-1)
	}
	return &h.sites[p.Index(pc)]
}

func (r *Recorder) site() *site {
	if r.proto != nil {
		return r.past.siteOf(r.proto, r.in)
	}
	if r.here == nil {
		r.here = r.blame()
	}
	return r.here
}

func (r *Recorder) failed(guess ir.Guess) uint8 { return r.site().failures[guess] }

// isRetry reports whether the trace exists because a guard of this very instruction failed.
func (r *Recorder) isRetry() bool { return r.steps == 0 && r.Heritage.site != nil }

// Misjudged looks at a guard that keeps failing, with the VM at its exit. It reports whether the trace had
// better be recorded again, which will then not make that guess.
func (r *Recorder) Misjudged(t *ir.Trace, guard ir.Ref) bool {
	in, op := t.At(guard), r.vm.PC.Get().Op
	switch resume := t.Snapshots[in.Snapshot].Resume; {
	case resume.Reason != ir.Speculation:
		return false
	case resume.Guess == loopKind && (op == interp.OpForLoop || op == interp.OpForPrepare):
		s := r.blame()
		learned := !s.uncounted
		s.uncounted = true
		return learned
	case op != interp.OpForLoop && op != interp.OpForPrepare && (op < interp.OpAddK || op > interp.OpMod):
		return false
	case in.Op == ir.Guard && t.At(in.B).K != maxLoopLimit, in.Op != ir.Guard && in.Type != ir.Int:
		return false
	}
	s := r.blame()
	learned := !s.floats
	s.floats, s.uncounted = true, true
	return learned
}

// window yields the frames that the trace knows, from the innermost on.
func (r *Recorder) window(yield func(interp.Frame) bool) {
	floor := r.realAddress(r.floor)
	for f := range r.vm.Calls {
		if f.Base < floor || !yield(f) {
			return
		}
	}
}

// endsHere ends the recording before the running instruction if it should, and reports whether it did.
func (r *Recorder) endsHere() bool {
	in := r.in
	switch {
	case r.proto == nil:
		return false
	case r.loopEnd != nil && !r.insists && r.base == 0 && (in.Address() >= r.loopEnd.Address() || in.Op.LeavesFunction()):
		r.Ending = LeftLoop
	case in.Op.IsLoop():
		r.meetLoop()
	case in.Op.IsFunction() || in.Op.UsesResults():
	case r.isLong() || r.proto.Flow().IsJoin(r.proto.Index(in)) && !isBrief(in) && !r.mayCopy():
		r.prune(math.MaxInt16)
		r.link(&r.join().Cell)
	}
	return r.Ending != Unfinished
}

func (r *Recorder) isLong() bool { return len(r.Code) > r.Limits.Length }

// isBrief reports whether the code at a join soon comes to another place where a recording can end.
func isBrief(in *interp.Instr) bool {
	const lookahead = 6
	for range lookahead {
		switch {
		case in.Op.IsLoop() || in.Op == interp.OpReturn1 || in.Op == interp.OpReturn:
			return true
		case in.Op.IsCall() || in.Op.LeavesFunction():
			return false
		case in.Op.IsTest() && !in.Plus(2).Op.IsLoop():
			return false
		case in.Op.IsTest():
			return true
		case in.Op == interp.OpJump || in.Op == interp.OpClose:
			in = in.Target()
		default:
			in = in.Plus(1)
		}
	}
	return false
}

func (r *Recorder) join() *Join {
	joins := r.past.joins
	if joins[r.in] == nil {
		joins[r.in] = &Join{Cell: interp.Instr{Op: interp.OpJump, K: r.history.emptyCell}, PC: r.in}
	}
	return joins[r.in]
}

// isLoopRoot reports whether the trace may yet become a loop, which is worth any amount of copying.
func (r *Recorder) isLoopRoot() bool { return r.root != nil && r.root.Op.IsLoop() }

// mayCopy reports whether the code from here on may be compiled once more for the same chain of callers.
// All of a function's returns count as one place.
func (r *Recorder) mayCopy() bool {
	key := uint64(r.in.Address())
	if r.in.Op.LeavesFunction() {
		key = 0
	}
	innermost := true
	for f := range r.window {
		if !innermost {
			key = (key*0x9e3779b97f4a7c15 + uint64(f.PC().Address())) ^ key>>29
		}
		innermost = false
	}
	visits := r.past.visits
	count := visits[key]
	if count == nil {
		count = new(int)
		visits[key] = count
	}
	if *count >= r.Limits.Copies && !r.isLoopRoot() {
		return false
	}
	r.visited = append(r.visited, count)
	return true
}

// mayInline decides about the function whose header is running.
func (r *Recorder) mayInline() bool {
	depth := 0
	for f := range r.window {
		if f.Function().Proto == heap.PtrTo(r.proto.Object) {
			depth++
		}
	}
	copies := r.past.inlined
	if r.isLong() || r.base > maxBase || depth > r.Limits.Recursion || depth > 2 && depth*len(r.proto.Code) > recursionBudget ||
		r.tailCalls > maxTailCalls || !r.isLoopRoot() && copies*len(r.proto.Code) > inlineBudget || !r.mayCopy() {
		return false
	}
	r.visited = append(r.visited, &r.past.inlined)
	return true
}

func (h *Heritage) count(change int) {
	for _, count := range h.visited {
		*count += change
	}
}

// StaysInLoop reports whether an exit of a loop's root goes on inside the loop.
func (h *Heritage) StaysInLoop(resume ir.Resume) bool {
	pc := heap.Ptr[interp.Instr](resume.PC).Get()
	return h.loopEnd != nil && (resume.Base > 0 || pc.Address() < h.loopEnd.Address() && !pc.Op.LeavesFunction())
}

// Release lets others copy what a trace that has gone had copied.
func (h *Heritage) Release() {
	h.count(-1)
	h.visited = nil
}

// liveAt returns the slots of the running frame that matter at an instruction: a set, and all from some first one on.
func (r *Recorder) liveAt(pc *interp.Instr, all bool) (live bytecode.SlotSet, first int) {
	if all {
		return live, 0
	}
	first = math.MaxInt
	if consumer := pc; pc.Op.UsesResults() {
		if pc.Op == interp.OpClose {
			consumer = pc.Target()
		}
		if consumer.Op != interp.OpClose && consumer.Op.UsesResults() {
			first = int(consumer.A)
		}
	}
	return r.proto.Flow().Live(r.proto.Index(pc)), first
}
