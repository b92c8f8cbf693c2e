// Package trace records what the interpreter runs, as IR.
//
// The Recorder sees each instruction before it runs, with the real values at hand, and emits code that does the
// same for values like them. Its invariant: an instruction emits all its guards before it changes a slot or
// anything else that a program can see, so a failed guard can always run the instruction again.
//
// A recording may start at any instruction and end at any other, and never fails for lack of a rule: what has
// none becomes a call of the interpreter's own Go code, or at worst an exit to the interpreter.
//
// The package may import bytecode, number, heap, interp, lib/buffer, ir, opt, mcode and asm.
package trace

import (
	"errors"
	"math"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/opt"
)

// Limits shape recordings.
type Limits struct {
	Passes    opt.Flags
	Length    int // IR instructions, after which a recording looks for a place to end.
	Copies    int // How often the code after a join is compiled as part of other traces.
	Recursion int // How often a function is inlined into itself.
	Unroll    int // Iterations of a constant loop that are recorded one by one.
}

// Ending says how a recording ended.
type Ending uint8

// The endings. From Abandoned on there is no trace.
const (
	Unfinished  Ending = iota
	Looped             // It goes back to its own start.
	Linked             // It jumps through a known cell.
	Returned           // It jumps through the cell of a call that is known only when it runs.
	Called             // It jumps through the header of a function that is known only when it runs.
	Interpreted        // It leaves the next instruction to the interpreter.

	Abandoned // An error was raised, or the first instruction is one for the interpreter.
	LeftLoop  // It began in a loop's last round.
	Outdated  // What it had assumed has changed.
)

var endingNames = [...]string{
	Looped: "loop", Linked: "link", Returned: "return", Called: "call", Interpreted: "interpreter",
	Abandoned: "nothing to compile", LeftLoop: "leaving loop in root trace", Outdated: "assumption changed",
}

func (e Ending) String() string { return endingNames[e] }

// Recording is a finished recording.
type Recording struct {
	Trace  *ir.Trace
	Ending Ending
	Link   *interp.Instr // The cell, for Linked.
	// Peel says that peeling would pay, if it is a loop.
	Peel bool
	// Objects are those whose addresses it holds. It is good only while they live.
	Objects []heap.Value
	// Reach is how many slots above its Base it needs.
	Reach int
	Heritage

	entries []ir.Entry
}

// Heritage is what a side trace needs to know of its parent's recording.
type Heritage struct {
	loopEnd  *interp.Instr // What follows the loop of a root.
	floor    int
	site     *site // Where the failure that led to the trace was, if it was one.
	failures failures
	// rootPolls says that there is a Poll on every way to the trace.
	rootPolls bool
	visited   []*int // The counts of the places that it has copied and the functions that it has inlined.
}

// Recorder records one trace at a time for a VM.
type Recorder struct {
	opt.Builder
	Limits  Limits
	Watches *Watches
	Dice    Dice
	Foreign Foreign // Nil leaves cdata to their metamethods.

	vm      *interp.VM
	runtime *ir.Runtime
	history history
	directs map[*interp.Builtin]*ir.Callee
	math    [interp.MathCount]*ir.Callee
	state
	slots [slotCount]slot
	// These keep their buffers from one recording to the next.
	entries []ir.Entry
	scratch []ir.Ref
	lent    bool // The Builder's and entries now belong to a Recording.
	spare   []*Recording
	pending []capture
	lookups []lookup
	wholes  map[ir.Ref]wholeness
}

// state is the part of a Recorder that starts afresh with each recording.
type state struct {
	Recording
	lease   *Lease
	root    *interp.Instr // The cell of a root trace.
	insists bool          // It goes on even if it leaves its loop.
	steps   int
	// NextOrigin becomes the Origin once the last instruction is complete, which for a builtin is in the next Step.
	NextOrigin ir.Origin

	in    *interp.Instr
	proto *interp.Proto    // Of the running frame, or nil in fixed code.
	past  *functionHistory // Likewise.
	here  *site

	// Slots are counted from the Base with which the trace is entered.
	base      int
	low, high int // The slots that may be in use.
	results   int
	exit      exit

	reached  int    // The slots that need no check.
	reachRef ir.Ref // The constant of the check, which gets its value at the end.
	// ceiling is the slot from which on there are no open upvalues but the pending ones.
	ceiling    int
	polls      bool
	collects   bool // The trace already stops for the collector.
	builtin    *interp.Builtin
	searchBase heap.Slots
	search     []value       // Its function and arguments, if it is a search that compiled code can call directly.
	unrolled   *interp.Instr // The header of the loop that is being unrolled.
	tailCalls  int
	lastLength struct{ table, length ir.Ref }
}

// NewRecorder returns the recorder of a VM, given what a cell without a trace holds.
func NewRecorder(vm *interp.VM, emptyCell heap.Value) *Recorder {
	r := &Recorder{vm: vm, runtime: NewRuntime(), Watches: newWatches(vm), history: history{emptyCell: emptyCell}}
	r.Snapshot, r.wholes = r.snapshot, map[ir.Ref]wholeness{}
	r.directs = map[*interp.Builtin]*ir.Callee{}
	r.Forget()
	return r
}

func (r *Recorder) begin(lease *Lease) {
	clear(r.slots[r.low+slotBias : r.high+slotBias])
	r.state = state{lease: lease, results: unknownCount, ceiling: math.MaxInt}
	r.Peel = true
	if r.lent {
		r.takeBuffers()
	}
	r.scratch = r.scratch[:0]
	r.entries, r.pending, r.lookups = r.entries[:0], r.pending[:0], r.lookups[:0]
	clear(r.wholes)
	r.Reset(r.Limits.Passes, r.runtime)
	r.observe()
}

// BeginRoot starts a trace for a cell. The VM must be in the state that the cell stands for, or, for a call, just
// back from it. With insist, a loop that is left at once is recorded all the same.
func (r *Recorder) BeginRoot(cell *interp.Instr, lease *Lease, insist bool) {
	r.begin(lease)
	r.root = cell
	switch {
	case cell.Op.IsCall():
		r.beginReturned(cell)
	case cell.Op == interp.OpFunction:
		r.ceiling, r.results = 0, int(cell.Aux)
		r.exit, r.rootPolls = exit{pc: cell, reason: ir.Safepoint}, true
		r.Emit(ir.Instr{Op: ir.Poll})
		r.checkStack(int(cell.A))
	case cell.Op.IsLoop() || cell.Op.IsFunction():
		r.poll()
		r.rootPolls = true
		if cell.Op.IsLoop() {
			r.loopEnd, r.insists = r.endOfLoop(cell), insist
		}
	}
	r.trustFrame()
}

// poll comes at a header that the trace runs. Traces can link up in a circle only by way of some header, so
// each circle has a Poll.
func (r *Recorder) poll() {
	if !r.polls && !r.rootPolls {
		saved := r.exit
		r.polls, r.exit = true, exit{pc: r.in, reason: ir.Safepoint}
		r.Emit(ir.Instr{Op: ir.Poll})
		r.exit = saved
	}
}

// trustFrame notes that the running Lua frame is known to fit the stack.
func (r *Recorder) trustFrame() {
	if r.reached = max(r.reached, r.base); r.proto != nil && !r.in.Op.IsFunction() {
		r.reached = max(r.reached, r.base+int(r.proto.FrameSize))
	}
}

// observe looks at where the VM is.
func (r *Recorder) observe() {
	r.in, r.here, r.vm.Frameless = r.vm.PC.Get(), nil, false
	r.exit = exit{pc: r.in}
	switch {
	case r.vm.Fixed.Holds(r.in):
		r.proto = nil
	case r.proto == nil || heap.PtrTo(r.proto.Object) != r.vm.Callee().Proto:
		r.proto = r.vm.ProtoOf(r.vm.Callee())
		if r.past = r.history.of(r.proto); r.past.lease != r.lease {
			r.past.lease = r.lease
			r.Watches.Depend(r.lease, r.proto)
		}
	}
}

// errEnded unwinds the rules when a recording ends in the middle of one.
var errEnded = errors.New("recording ended")

// Step records the instruction that the VM is about to run. It returns the recording if that has ended.
func (r *Recorder) Step() (ended *Recording) {
	defer func() {
		if r.Ending == Unfinished {
			return
		}
		if recovered := recover(); recovered != nil && recovered != any(errEnded) {
			panic(recovered)
		}
		ended = r.finish()
	}()
	if r.lease.Revoked {
		r.Ending = Outdated
		return nil
	}
	if r.builtin != nil {
		if r.returnFromBuiltin(); r.Ending != Unfinished {
			return nil
		}
	}
	r.Origin = r.NextOrigin
	r.observe()
	if r.steps == 0 && r.in.Op.IsLoop() {
		r.poll()
	}
	if r.steps == 0 || !r.endsHere() {
		if Stress {
			r.exitNowAndThen()
		}
		rules[r.in.Op](r)
	}
	r.steps++
	return nil
}

// Interrupt ends the recording where the VM leaves the recorded path.
func (r *Recorder) Interrupt() *Recording {
	if r.Ending = Abandoned; r.builtin != nil {
		r.flush()
		r.jumpAfter(runLastBuiltinCallee)
	}
	return r.finish()
}

func (r *Recorder) finish() *Recording {
	if r.lease.Revoked {
		r.Ending = Outdated
	}
	done := r.Recording
	if done.Ending >= Abandoned {
		return &done
	}
	if r.reachRef != ir.None {
		r.At(r.reachRef).K = int64(r.Reach) * heap.ValueSize
	}
	done.count(1)
	recorded := r.Trace
	done.Trace, done.entries, r.lent = &recorded, r.entries, true
	return &done
}

// Recycle takes back the buffers of a recording whose Trace is no longer needed.
func (r *Recorder) Recycle(done *Recording) { r.spare = append(r.spare, done) }

// takeBuffers replaces those that the last recording has taken along.
func (r *Recorder) takeBuffers() {
	r.Trace, r.entries, r.lent = ir.Trace{}, nil, false
	if last := len(r.spare) - 1; last >= 0 {
		r.Trace, r.entries = *r.spare[last].Trace, r.spare[last].entries
		r.spare[last], r.spare = nil, r.spare[:last]
	}
}

// leave ends the recording, and leaves the instruction to the interpreter. It does not return.
func (r *Recorder) leave() {
	if r.Ending = Abandoned; r.steps > 0 {
		r.exit, r.Ending = exit{pc: r.in, reason: ir.Safepoint}, Interpreted
		r.Emit(ir.Instr{Op: ir.Exit})
	}
	panic(errEnded)
}

// link ends the recording with a jump through a cell.
func (r *Recorder) link(cell *interp.Instr) {
	r.flush()
	r.jump(r.Word(uint64(cell.Address())), r.address(r.base), Linked)
	r.Link = cell
}

func (r *Recorder) jump(cell, base ir.Ref, ending Ending) {
	r.Emit(ir.Instr{Op: ir.Jump, A: cell, B: base})
	r.Ending = ending
}

// rules has the rule of each op.
var rules [interp.OpCount]func(*Recorder)

func init() { //nolint:gochecknoinits // The rules lead back to this table, so it can have no initializer.
	for _, row := range [...]struct {
		first, last interp.Op
		rule        func(*Recorder)
	}{
		{interp.OpLess, interp.OpNotLessEqual, (*Recorder).order},
		{interp.OpEqual, interp.OpNotEqualK, (*Recorder).equality},
		{interp.OpTrueCopy, interp.OpFalse, (*Recorder).truth},
		{interp.OpMove, interp.OpMove, (*Recorder).move},
		{interp.OpNot, interp.OpNot, (*Recorder).not},
		{interp.OpNegate, interp.OpNegate, (*Recorder).arithmetic},
		{interp.OpLength, interp.OpLength, (*Recorder).length},
		{interp.OpAddK, interp.OpPow, (*Recorder).arithmetic},
		{interp.OpConcat, interp.OpConcat, (*Recorder).concat},
		{interp.OpBitNot, interp.OpShiftArithmetic, (*Recorder).bitOperator},
		{interp.OpConstant, interp.OpConstant, (*Recorder).loadConstant},
		{interp.OpNils, interp.OpNils, (*Recorder).nils},
		{interp.OpGetUpvalue, interp.OpGetUpvalue, (*Recorder).getUpvalue},
		{interp.OpSetUpvalue, interp.OpSetUpvalueK, (*Recorder).setUpvalue},
		{interp.OpClose, interp.OpClose, (*Recorder).closeUpvalues},
		{interp.OpClosure, interp.OpClosure, (*Recorder).closure},
		{interp.OpNewTable, interp.OpCopyTable, (*Recorder).construct},
		{interp.OpGetGlobal, interp.OpSetItem, (*Recorder).index},
		{interp.OpSetItems, interp.OpSetItems, (*Recorder).setItems},
		{interp.OpCall, interp.OpCallMultiple, (*Recorder).call},
		{interp.OpIterate, interp.OpIterateNext, (*Recorder).iterate},
		{interp.OpTailCall, interp.OpTailCallMultiple, (*Recorder).call},
		{interp.OpVarargs, interp.OpVarargs, (*Recorder).varargs},
		{interp.OpStartNext, interp.OpStartNext, (*Recorder).startNext},
		{interp.OpReturn1, interp.OpReturnMultiple, (*Recorder).returnSlots},
		{interp.OpForPrepare, interp.OpForPrepare, (*Recorder).forPrepare},
		{interp.OpJump, interp.OpJump, func(*Recorder) {}},
		{interp.OpForLoop, interp.OpForLoop, (*Recorder).forLoop},
		{interp.OpIteratorLoop, interp.OpIteratorLoop, (*Recorder).iteratorLoop},
		{interp.OpLoop, interp.OpLoop, func(*Recorder) {}},
		{interp.OpFunction, interp.OpVarargFunction, (*Recorder).enterFunction},
		{interp.OpBuiltin, interp.OpBuiltin, (*Recorder).enterBuiltin},
		{interp.OpPCall, interp.OpXPCall, (*Recorder).protectedCall},
		{interp.OpResume, interp.OpYield, (*Recorder).switchCoroutine},
		{interp.OpReturnTrue, interp.OpReturnTrue, (*Recorder).returnTrue},
		{interp.OpReturnScratch, interp.OpReturnScratch, (*Recorder).returnScratch},
		{interp.OpFinish, interp.OpFinish, (*Recorder).switchCoroutine},
		{interp.OpContinue, interp.OpContinue, (*Recorder).continueAfterMetamethod},
		{interp.OpLeave, interp.OpLeave, (*Recorder).leave},
	} {
		for op := row.first; op <= row.last; op++ {
			rules[op] = row.rule
		}
	}
}
