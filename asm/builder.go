package asm

import (
	"encoding/binary"
	"slices"

	"moontrace/heap"
	"moontrace/ir"
	"moontrace/mcode"
)

// Builder is the state of one assembly, and what a Machine sees of it. Its buffers are reused.
//
// A trace goes through four passes: lower, countUses and selectAll prepare it, and then one forward pass
// allocates registers and emits code together. The layout is the main path, the rare calls, a stub for each
// exit, and the literals.
type Builder struct {
	// Bytes is the code so far.
	Bytes   []byte
	Runtime *ir.Runtime
	// Far says that the trace is too long for the machine's shortest branches.
	Far bool

	machine   Machine
	registers *Registers
	trace     *ir.Trace
	code      []ir.Instr // A copy of the trace's, which lowering rewrites, and then heap.FirstTagged.
	values    []value    // By Ref.
	uses      []use
	snapshots []snapshot // By SnapshotID.
	needed    []ir.Ref   // What the snapshots need.
	now       ir.Ref     // The instruction being selected or emitted.
	end       ir.Ref     // The last instruction.
	avoided   Set

	mapCStack ir.Callee

	allocation
	output
	loop  loop
	mover mover
}

// output is what emission adds to, beside Bytes. A copy of it is a mark to go back to.
type output struct {
	fixups     []fixup
	exits      []pendingExit
	exitValues []Value
	rareCalls  []RareCall
	literals   []uint64
	marks      []Mark
	undo       Undo // Of the instruction being emitted.
	joined     Site // The last target of the machine's own branches.
	err        error
}

// rewind goes back to a mark, and keeps any room gained since.
func (o *output) rewind(mark *output) {
	*o = output{
		fixups: o.fixups[:len(mark.fixups)], exits: o.exits[:len(mark.exits)], exitValues: o.exitValues[:len(mark.exitValues)],
		rareCalls: o.rareCalls[:len(mark.rareCalls)], literals: o.literals[:len(mark.literals)], joined: mark.joined, err: mark.err,
		marks: o.marks[:len(mark.marks)],
	}
}

// fixup is a site whose target has no address yet.
type fixup struct {
	site  Site
	kind  targetKind
	index int32
}

type targetKind uint8

const (
	toOffset targetKind = iota
	toExit
	toLiteral
	toStub
)

type pendingExit struct {
	guard  ir.Ref
	values span // In exitValues.
	undo   Undo
}

const literalSize = 8

func (b *Builder) assemble(t *ir.Trace, firstExit mcode.ExitID) (*Code, error) {
	b.reset(t)
	defer func() { b.trace = nil }()
	if b.lower(); b.err != nil {
		return nil, b.err
	}
	b.countUses()
	b.selectAll()
	if b.loop.start == ir.None {
		b.emit(1, b.end+1)
	} else {
		b.emit(1, b.loop.start)
		b.emitLoop()
	}
	if b.err != nil {
		return nil, b.err
	}
	return b.finish(firstExit)
}

func (b *Builder) reset(t *ir.Trace) {
	b.trace, b.Bytes, b.end, b.avoided = t, b.Bytes[:0], ir.None, 0
	firstTagged := heap.FirstTagged
	b.code = append(append(b.code[:0], t.Code...), ir.Instr{Op: ir.Const, Type: ir.Value, K: int64(firstTagged)})
	b.values = slices.Grow(b.values[:0], len(b.code))[:len(b.code)]
	b.snapshots = append(b.snapshots[:0], make([]snapshot, len(t.Snapshots))...)
	b.uses = append(b.uses[:0], use{position: never})
	b.needed = b.needed[:0]
	b.allocation = allocation{free: b.registers.Allocatable}
	b.rewind(&output{})
	b.loop.reset()
}

// emit generates the instructions in a range.
func (b *Builder) emit(from, to ir.Ref) {
	for r := from; r < to; r++ {
		if !b.values[r].emits {
			continue
		}
		b.now = r
		in, start := &b.code[r], b.Here()
		switch in.Op {
		case ir.Param:
			b.inherit(r, ir.Location(in.K))
		case ir.Exit:
			b.ToExit(b.machine.Jump())
		case ir.Call:
			b.prepareCall(in)
			b.machine.Emit(in)
		default:
			b.machine.Emit(in)
		}
		if in.Op.Is(ir.Guards) {
			b.recordExit(in.Snapshot)
			b.noteTest()
		}
		if b.trace.Code[r].Origin != 0 {
			b.marks = append(b.marks, Mark{start, r, b.values[r].location()})
		}
		b.retire()
	}
}

// At returns an instruction as lowering left it.
func (b *Builder) At(r ir.Ref) *ir.Instr { return &b.code[r] }

// Callee returns the function of a Call or CallIf.
func (b *Builder) Callee(in *ir.Instr) *ir.Callee { return b.trace.Callees[in.K] }

// Here returns the offset of the next instruction.
func (b *Builder) Here() Site { return Site(len(b.Bytes)) }

// ToExit aims a branch at the exit of the current instruction.
func (b *Builder) ToExit(site Site) {
	b.fixups = append(b.fixups, fixup{site, toExit, int32(len(b.exits))})
}

// ToOffset aims a site at a place in the trace's own code.
func (b *Builder) ToOffset(site, target Site) {
	b.fixups = append(b.fixups, fixup{site, toOffset, int32(target)})
}

// Join notes that a branch which the machine aimed by itself leads to the next instruction.
func (b *Builder) Join() { b.joined = b.Here() }

// IsTarget reports whether control may reach the next instruction other than from the one before.
func (b *Builder) IsTarget() bool { return b.joined == b.Here() || b.loop.head == b.Here() }

// ToStub aims a Jump at a shared stub.
func (b *Builder) ToStub(site Site, stub Stub) {
	b.fixups = append(b.fixups, fixup{site, toStub, int32(stub)})
}

// ToLiteral aims a load at eight aligned bytes that follow the code.
func (b *Builder) ToLiteral(site Site, bits uint64) {
	const window = 16 // A longer search would make assembly quadratic.
	from := max(len(b.literals)-window, 0)
	index := from + slices.Index(b.literals[from:], bits)
	if index < from {
		index = len(b.literals)
		b.literals = append(b.literals, bits)
	}
	b.fixups = append(b.fixups, fixup{site, toLiteral, int32(index)})
}

// recordExit notes where the values of a snapshot are now.
func (b *Builder) recordExit(id ir.SnapshotID) {
	from := len(b.exitValues)
	for _, r := range b.needs(id) {
		b.exitValues = append(b.exitValues, Value{r, b.values[r].location()})
	}
	values := span{int32(from), int32(len(b.exitValues))}
	if n := len(b.exits); n > 0 {
		if last := b.exits[n-1].values; slices.Equal(b.exitValues[last.from:last.to], b.exitValues[from:]) {
			values, b.exitValues = last, b.exitValues[:from]
		}
	}
	b.exits = append(b.exits, pendingExit{b.now, values, b.undo})
	b.undo.Op = ir.Nop
}

// finish emits all that follows the main path.
func (b *Builder) finish(firstExit mcode.ExitID) (*Code, error) {
	code := &Code{
		Exits: make([]Exit, len(b.exits)), FirstExit: firstExit, loop: b.loop.head, hot: b.Here(),
		sites: make([]Site, 0, len(b.fixups)), links: make([]fixup, 0, len(b.exits)+len(b.rareCalls)),
	}
	for i := range b.rareCalls {
		b.ToOffset(b.rareCalls[i].site, b.Here())
		b.machine.RareCall(&b.rareCalls[i])
	}
	values := slices.Clone(b.exitValues)
	for i := range b.exits {
		pending, exit := &b.exits[i], &code.Exits[i]
		exit.Guard, exit.Values = pending.guard, values[pending.values.from:pending.values.to:pending.values.to]
		exit.stub, exit.undoes = b.Here(), pending.undo.Op != ir.Nop
		b.machine.PrepareExit(firstExit+mcode.ExitID(i), &pending.undo)
		exit.jump = b.machine.Jump()
		b.ToStub(exit.jump, StubExit)
	}
	b.Bytes = append(b.Bytes, make([]byte, -(code.skew()+len(b.Bytes))&(literalSize-1))...)
	code.literals = b.Here()
	for _, bits := range b.literals {
		b.Bytes = binary.LittleEndian.AppendUint64(b.Bytes, bits)
	}
	if !b.resolve(code) {
		return nil, ErrReach
	}
	if code.bytes = slices.Clone(b.Bytes); len(b.marks) > 0 {
		code.marks = b.allMarks()
	}
	return code, nil
}

// resolve patches the sites whose targets lie in the trace, and hands the others on to Install.
func (b *Builder) resolve(code *Code) bool {
	for _, f := range b.fixups {
		target := Site(f.index)
		switch f.kind {
		case toStub:
			code.links = append(code.links, f)
			continue
		case toLiteral:
			target = code.literals + literalSize*Site(f.index)
		case toExit:
			exit := &code.Exits[f.index]
			if exit.sites.to == 0 {
				exit.sites.from = int32(len(code.sites))
			}
			code.sites = append(code.sites, f.site)
			exit.sites.to, target = int32(len(code.sites)), exit.stub
		case toOffset:
		}
		if !patch(b.machine, b.Bytes[f.site:], int64(target-f.site)) {
			return false
		}
	}
	return true
}
