package inspect

import (
	"math"
	"strings"

	"moontrace/asm"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/jit"
	"moontrace/trace"
)

// place is an instruction of a Lua function, or a builtin.
type place struct {
	proto   *interp.Proto
	pc      int
	builtin *interp.Builtin
}

func (p place) line() int {
	if p.proto == nil {
		return 0
	}
	return p.proto.Line(p.pc)
}

// stack is a place and the calls that led to it. Equal stacks are one object.
type stack struct {
	place
	caller *stack
}

// stacks interns stacks.
type stacks map[stack]*stack

func (s stacks) push(caller *stack, p place) *stack {
	key := stack{p, caller}
	found := s[key]
	if found == nil {
		found = &stack{p, caller}
		s[key] = found
	}
	return found
}

// frames yields the places from the innermost on.
func (s *stack) frames(yield func(place) bool) {
	for s != nil && yield(s.place) {
		s = s.caller
	}
}

// lua returns the innermost place that is in a Lua function, or the zero place.
func (s *stack) lua() place {
	for p := range s.frames {
		if p.proto != nil {
			return p
		}
	}
	return place{}
}

// step is one instruction of a recording.
type step struct {
	place
	// callers are the frames that the trace has inlined. The link of the outermost frame is on the Lua stack.
	callers *stack
	floor   int16 // Where that frame is, in slots from the trace's Base.
	depth   int16 // How many callers there are.
	// fixed marks an instruction of pcall, a metamethod's frame or the like, other than a builtin's entry.
	fixed bool
}

// record is what is known about a trace.
type record struct {
	*jit.Trace
	number trace.Number
	parent *record
	start  place
	steps  []step // By Origin, less one.
	// entry is the trace's Base, in slots from the start of the stack.
	entry, floor int
	// IR and code are set when the trace is installed, and stay readable.
	IR   *ir.Trace
	code *asm.Code
	// fields names the Keys of accesses.
	fields map[uint16]string
}

// stepOf returns the step that an instruction comes from. What precedes all steps counts as the first.
func (r *record) stepOf(in *ir.Instr) step {
	if len(r.steps) == 0 {
		return step{place: r.start}
	}
	return r.steps[min(max(int(in.Origin), 1), len(r.steps))-1]
}

func (r *record) exitStep(exit int) step { return r.stepOf(r.IR.At(r.code.Exits[exit].Guard)) }

func (r *record) exitReason(exit int) ir.Reason {
	return r.IR.Snapshots[r.IR.At(r.code.Exits[exit].Guard).Snapshot].Resume.Reason
}

func (r *record) last() step { return r.stepOf(&ir.Instr{Origin: math.MaxUint16}) }

// source returns the innermost Lua instruction of a step.
func (s step) source() place {
	if s.proto != nil {
		return s.place
	}
	return s.callers.lua()
}

// journal is the engine's listener. It keeps a record of each trace, and passes the events on to the tools.
type journal struct {
	*Inspector
	records map[*jit.Trace]*record    // Of the traces that are alive.
	roots   map[*interp.Instr]*record // The latest of each cell.
	stacks  stacks
	latest  *record
	frame   heap.Slots // The base of its last step.
	// What has been at each address most recently. The sampler's goroutine reads these under its lock.
	protos  ranges[*interp.Proto]
	code    ranges[*record]
	sampler sampler
}

// passiveJournal leaves compilation in the background.
type passiveJournal struct{ *journal }

// Passive marks the listener.
func (passiveJournal) Passive() {}

// openJournal returns the journal. Traces that are older than a new one are flushed, as it knows nothing of them.
func (in *Inspector) openJournal() *journal {
	if in.journal == nil {
		in.engine.Flush()
		j := &journal{Inspector: in, records: map[*jit.Trace]*record{}, roots: map[*interp.Instr]*record{}, stacks: stacks{}}
		for p := range in.vm.Protos {
			j.addProto(p)
		}
		in.journal, in.vm.OnCode = j, j.translated
	}
	return in.journal
}

func (j *journal) addProto(p *interp.Proto) {
	j.sampler.exclude(func() { j.protos.add(uintptr(p.Object.Code), len(p.Code)*int(interp.InstrSize), p) })
}

func (j *journal) translated(p *interp.Proto) {
	j.addProto(p)
	for _, t := range j.tools {
		if t.loaded != nil && p.Parent() == nil {
			t.loaded(p)
		}
	}
}

// placeAt returns the instruction at an address, if it is one of a Lua function.
func (j *journal) placeAt(address uintptr) (place, bool) {
	p, offset, ok := j.protos.find(address)
	return place{proto: p, pc: offset / int(interp.InstrSize)}, ok && offset%int(interp.InstrSize) == 0
}

func placeOf(f interp.Frame) place {
	if p := f.Proto(); p != nil {
		return place{proto: p, pc: p.Index(f.PC())}
	}
	return place{builtin: interp.BuiltinOf(f.Function())}
}

func (j *journal) slot(base heap.Slots) int { return base.Minus(j.vm.Thread.Get().Stack) }

// Started implements jit.Listener.
func (j *journal) Started(t *jit.Trace) {
	offset := j.engine.FrameOffset()
	r := &record{
		Trace: t, number: t.Trace, parent: j.records[t.Parent],
		entry: j.slot(j.vm.Base) - offset, floor: offset, steps: j.roomForSteps(),
	}
	if r.parent != nil && r.parent.IR != nil {
		r.floor = min(offset, int(r.parent.exitStep(t.Exit).floor))
	}
	for f := range j.vm.Calls {
		if r.start = placeOf(f); r.start.proto != nil {
			break
		}
	}
	j.records[t], j.latest = r, r
	for _, t := range j.tools {
		if t.started != nil {
			t.started(r)
		}
	}
}

// roomForSteps returns what the latest recording has left of its room, unless that is little.
func (j *journal) roomForSteps() []step {
	const little, much = 32, 512
	if r := j.latest; r != nil && cap(r.steps)-len(r.steps) >= little {
		return r.steps[len(r.steps):]
	}
	return make([]step, 0, much)
}

// Recording implements jit.Listener.
func (j *journal) Recording(t *jit.Trace) {
	r := j.records[t]
	if r == nil || len(r.steps) == math.MaxUint16 {
		return
	}
	r.steps = append(r.steps, j.observe(r))
	j.engine.SetOrigin(ir.Origin(len(r.steps)))
	for _, t := range j.tools {
		if t.stepped != nil || !t.passive { // A profiler lists no IR.
			r.nameField(j.vm.PC.Get())
		}
		if t.stepped != nil {
			t.stepped(r)
		}
	}
}

func (r *record) nameField(in *interp.Instr) {
	if in.Op < interp.OpGetGlobal || in.Op > interp.OpSetField {
		return
	}
	if r.fields == nil {
		r.fields = map[uint16]string{}
	}
	if key := trace.FieldKey(in.K); r.fields[key] == "" {
		r.fields[key] = strings.Clone(in.K.Str().View())
	}
}

// observe describes the instruction that the VM is at.
func (j *journal) observe(r *record) step {
	pc := j.vm.PC.Get()
	if n := len(r.steps); n > 0 && j.frame == j.vm.Base { // Most steps stay in their frame.
		if s := r.steps[n-1]; s.proto != nil && !s.fixed {
			if offset := uintptr(pc.Address() - s.proto.Object.Code); offset < uintptr(len(s.proto.Code))*uintptr(interp.InstrSize) {
				s.pc = s.proto.Index(pc)
				return s
			}
		}
	}
	j.frame = j.vm.Base
	r.floor = min(r.floor, j.slot(j.vm.Base)-r.entry)
	var buffer [16]place
	places := buffer[:0]
	for f := range j.vm.Calls {
		if j.slot(f.Base)-r.entry < r.floor {
			break
		}
		places = append(places, placeOf(f))
	}
	s := step{floor: int16(r.floor), fixed: j.vm.Fixed.Holds(pc) && !pc.Op.EntersBuiltin()}
	if len(places) > 0 {
		s.place, s.depth = places[0], int16(len(places)-1)
	}
	for i := len(places) - 1; i > 0; i-- {
		s.callers = j.stacks.push(s.callers, places[i])
	}
	return s
}

// Optimized implements jit.Listener.
func (j *journal) Optimized(t *jit.Trace, pass string, code *ir.Trace) {
	for _, tool := range j.tools {
		if r := j.records[t]; r != nil && tool.optimized != nil {
			tool.optimized(r, pass, code)
		}
	}
}

// Installed implements jit.Listener.
func (j *journal) Installed(t *jit.Trace) {
	r := j.records[t]
	if r == nil {
		return
	}
	if r.IR, r.code = t.IR, t.Code.Copy(); t.Parent == nil {
		j.roots[t.Cell] = r
	}
	j.sampler.exclude(func() { j.code.add(r.code.Entry(), len(r.code.Bytes()), r) })
	for _, t := range j.tools {
		if t.installed != nil {
			t.installed(r)
		}
	}
}

// Aborted implements jit.Listener.
func (j *journal) Aborted(t *jit.Trace, reason string) {
	for _, tool := range j.tools {
		if r := j.records[t]; r != nil && tool.aborted != nil {
			tool.aborted(r, reason)
		}
	}
	delete(j.records, t)
}

// Exited implements jit.Listener.
func (j *journal) Exited(t *jit.Trace, exit int) {
	for _, tool := range j.tools {
		if tool.exited == nil {
			continue
		}
		if r := j.records[t]; r != nil {
			tool.exited(r, exit)
		}
	}
}

// Discarded implements jit.Listener.
func (j *journal) Discarded(t *jit.Trace, reason string) {
	for _, tool := range j.tools {
		if r := j.records[t]; r != nil && tool.discarded != nil {
			tool.discarded(r, reason)
		}
	}
	delete(j.records, t)
}

// Flushed implements jit.Listener.
func (j *journal) Flushed() {
	for t, r := range j.records {
		if r.code != nil {
			delete(j.records, t)
		}
	}
	for _, t := range j.tools {
		if t.flushed != nil {
			t.flushed()
		}
	}
}

// linked returns the trace that a trace jumps to at its end, if that is known and exists by now.
func (j *journal) linked(r *record) *record {
	if r.Ending != trace.Linked || r.Link == nil {
		return nil
	}
	return j.roots[r.Link]
}
