package trace

import (
	"math"
	"slices"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

// The recorder's picture of the stack. A slot is loaded when first read, and stored only when the trace ends or
// calls a builtin. Until then each snapshot lists the dirty ones.

const (
	// A recording tracks the slots from -slotBias on.
	slotBias  = 512
	slotCount = slotBias + 1536
	// maxValues bounds the arguments, results and varargs that are handled one by one.
	maxValues = 48
	// unknownCount stands for a count that is only in VM.Results.
	unknownCount = -1
)

type slot struct {
	ref   ir.Ref
	dirty bool
}

// value is an IR result, with what it holds while it is being recorded.
type value struct {
	ref  ir.Ref
	seen heap.Value
}

// exit is where the next guard goes on when it fails.
type exit struct {
	pc     *interp.Instr
	reason ir.Reason
	guess  ir.Guess
	id     ir.SnapshotID
	taken  bool // The id is good.
}

// address returns the address of a slot, counted from the trace's Base.
func (r *Recorder) address(at int) ir.Ref { return r.offset(r.Base(), int64(at)*heap.ValueSize) }

// realAddress returns where a slot, counted from the trace's Base, is now.
func (r *Recorder) realAddress(at int) heap.Slots { return r.vm.Base.Plus(at - r.base) }

// get returns a slot of the running frame.
func (r *Recorder) get(i int) value {
	if r.slots[r.base+i+slotBias].ref == ir.None {
		r.put(r.base+i, slot{ref: r.load(r.Base(), stackSlot(r.base+i))})
	}
	return value{r.slots[r.base+i+slotBias].ref, *r.vm.Base.At(i)}
}

// gather returns n slots of the running frame.
func (r *Recorder) gather(first, n int) []ir.Ref {
	if n > maxValues {
		r.leave()
	}
	start := len(r.scratch)
	for i := range n {
		r.scratch = append(r.scratch, r.get(first+i).ref)
	}
	return slices.Clip(r.scratch[start:])
}

// set assigns to slots of the running frame.
func (r *Recorder) set(first int, refs ...ir.Ref) {
	for i, ref := range refs {
		r.put(r.base+first+i, slot{ref, true})
	}
}

func (r *Recorder) put(at int, s slot) {
	r.slots[at+slotBias] = s
	r.low, r.high = min(r.low, at), max(r.high, at+1)
}

// knownLink returns the link or distance of the running frame, if it is a constant.
func (r *Recorder) knownLink() (heap.Value, bool) {
	bits, ok := r.Constant(r.slots[r.base+interp.LinkSlot+slotBias].ref)
	return heap.Value(bits), ok
}

// discardFrom forgets the running frame's slots from one on.
func (r *Recorder) discardFrom(i int) {
	if at := max(r.base+i, r.low); at < r.high {
		clear(r.slots[at+slotBias : r.high+slotBias])
		r.high = at
	}
}

// prune forgets the slots below some end that the running function no longer needs.
func (r *Recorder) prune(end int) {
	if r.proto == nil {
		return
	}
	live := r.proto.Flow().Live(r.proto.Index(r.in))
	for i := range min(end, r.high-r.base) {
		if !live.Has(i) {
			r.slots[r.base+i+slotBias] = slot{}
		}
	}
}

// refine puts a better form of a value wherever the slots have it.
func (r *Recorder) refine(from, to ir.Ref) {
	for i := r.low + slotBias; i < r.high+slotBias; i++ {
		if r.slots[i].ref == from {
			r.slots[i].ref = to
		}
	}
}

// flush makes the stack and the list of open upvalues what the interpreter would have made them.
func (r *Recorder) flush() {
	r.adoptPending()
	for at := r.low; at < r.high; at++ {
		r.clean(at)
	}
}

func (r *Recorder) clean(at int) {
	if s := &r.slots[at+slotBias]; s.dirty {
		s.dirty = false
		content := r.box(s.ref)
		if in := r.At(content); in.Op == ir.ZeroExtend { // One of its own leaves the first to the exits.
			content = r.convert(ir.ZeroExtend, ir.Word, in.A)
		}
		r.store(r.Base(), stackSlot(at), content)
	}
}

// snapshot describes the state at r.exit. Constants in the frames below are listed even when they are
// clean, because a side trace returns through them.
func (r *Recorder) snapshot() ir.SnapshotID {
	e := &r.exit
	if e.taken && r.Snapshots[e.id].Resume.Guess == e.guess {
		return e.id
	}
	var snapshot ir.Snapshot
	if e.taken {
		snapshot = r.Snapshots[e.id]
	} else if start := len(r.entries); e.reason != ir.Handover {
		snapshot.Top = ir.Slot(r.listSlots())
		snapshot.Entries = r.entries[start:]
	}
	snapshot.Resume = ir.Resume{PC: uintptr(e.pc.Address()), Base: ir.Slot(r.base), Results: int16(r.results), Reason: e.reason, Guess: e.guess}
	e.id, e.taken = ir.SnapshotID(len(r.Snapshots)), true
	r.Snapshots = append(r.Snapshots, snapshot)
	return e.id
}

// listSlots appends the entries of a snapshot, and returns its Top.
func (r *Recorder) listSlots() (top int) {
	pc, at := r.exit.pc, r.low
	for ; at < min(r.base, r.high); at++ {
		if s := r.slots[at+slotBias]; s.dirty || r.isConstant(s.ref) {
			r.entries = append(r.entries, ir.Entry{Slot: ir.Slot(at), Ref: s.ref})
		}
	}
	live, first := r.liveAt(pc, r.proto == nil || pc.Op.IsFunction())
	for ; at < r.high; at++ {
		if s := r.slots[at+slotBias]; s.dirty && (at-r.base >= first || live.Has(at-r.base)) {
			r.entries = append(r.entries, ir.Entry{Slot: ir.Slot(at), Ref: s.ref})
		}
	}
	if first == math.MaxInt {
		top = r.base + live.End()
	}
	for _, c := range r.pending {
		r.entries = append(r.entries, ir.Entry{Slot: ir.Slot(c.slot), Ref: c.upvalue, Upvalue: true})
	}
	return top
}

// count returns the size of the pending multiple result, and makes it a constant of the trace.
func (r *Recorder) count() int {
	if r.results == unknownCount {
		n := r.vm.Results
		if n > maxValues || r.failed(ir.GuessCount) >= manyCounts {
			r.leave()
		}
		r.guess(ir.GuessCount, ir.Eq, r.load(r.State(), vmResults), r.Int(n))
		r.results = int(n)
	}
	return r.results
}

// reach makes sure of the stack's room for some slots of the running frame.
func (r *Recorder) reach(slots int) {
	if r.base+slots > r.reached {
		saved := r.exit
		r.exit = exit{pc: r.in, reason: ir.Safepoint}
		r.checkStack(r.base + slots)
		r.exit = saved
	}
}

// checkStack has one guard serve the whole trace.
func (r *Recorder) checkStack(end int) {
	const placeholder = 0x3ffffff8
	if r.reachRef == ir.None {
		r.reachRef = r.Word(placeholder)
		r.guard(ir.ULe, r.op(ir.Add, ir.Word, r.Base(), r.reachRef), r.load(r.State(), vmLimit))
	}
	r.Reach, r.reached = end, end
}

// allocates comes before an instruction that may allocate, and lets the collector have its turn.
func (r *Recorder) allocates() {
	if !r.collects {
		r.collects = true
		r.guardTo(r.in, ir.Safepoint, ir.Eq, r.load(r.State(), vmPending), r.Int(0))
	}
}

func (r *Recorder) move() { r.set(int(r.in.A), r.get(int(r.in.C)).ref) }

func (r *Recorder) loadConstant() { r.set(int(r.in.A), r.literal(r.in.K).ref) }

func (r *Recorder) nils() { r.fillNil(int(r.in.A), int(r.in.C)+1) }

func (r *Recorder) fillNil(first, end int) {
	for i := first; i < end; i++ {
		r.set(i, r.Value(heap.Nil))
	}
}
