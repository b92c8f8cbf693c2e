package opt

import (
	"slices"

	"moontrace/heap"
	"moontrace/ir"
)

// Loop peeling. Moving guards out of a loop is hard, as each needs a snapshot that is right at its new
// place. So nothing moves: the recording stays as the first iteration, and its body is emitted again
// behind it. Whatever the Builder then finds redundant is invariant, and is gone from the loop.
//
// In the copy, an instruction of the first iteration stands for its value in the previous iteration.
// The recording assumes nothing about its inputs, which it loads and guards itself. So every fact about
// its instructions, and about memory at its end, holds for each iteration, and the Builder may use
// them all. Afterwards, each such instruction that the copy uses and computes anew gets a Phi.

// peeler holds the state of the loop pass.
type peeler struct {
	closing  ir.Snapshot // The state at the loop's start. Its entries are the slots that memory lacks.
	lowest   ir.Slot
	slots    []ir.Ref        // The closing entries, by slot from lowest.
	shadowed []ir.SnapshotID // For each of those, the last copied snapshot with an entry of its own.

	copies    []ir.Ref        // What each instruction became in the copy.
	snapshots []ir.SnapshotID // Likewise, with 0 for none yet.
	current   ir.SnapshotID   // That of the instruction being copied.

	carried      []ir.Ref // What holds an instruction's value from the previous iteration.
	phis, header []ir.Ref // The header recomputes what is cheaper than a Phi.
}

// closeLoop replaces the Exit and Repeat of a recording with a peeled loop, or else with a jump to its start.
func (o *Optimizer) closeLoop() bool {
	if code := o.work.Code; code[len(code)-1].Op != ir.Repeat {
		return false
	}
	if o.flags&Loop != 0 {
		if o.peel() {
			return true
		}
		o.load()
	}
	b := &o.work
	closing := o.reopen()
	if !o.polls() {
		b.Code = append(b.Code, ir.Instr{Op: ir.Poll, Snapshot: closing})
		b.note(ir.Ref(len(b.Code) - 1))
	}
	o.storeSlots(b.Snapshots[closing].Entries)
	b.Emit(ir.Instr{Op: ir.Jump, A: b.Word(uint64(b.Snapshots[closing].Resume.PC)), B: b.Base()})
	return true
}

// reopen takes the end off the recording, readies the Builder to go on, and returns the closing snapshot.
func (o *Optimizer) reopen() ir.SnapshotID {
	b := &o.work
	end := len(b.Code) - 2
	closing := b.Code[end].Snapshot
	b.Code = b.Code[:end]
	b.analyze(o.flags)
	return closing
}

func (o *Optimizer) polls() bool {
	return slices.ContainsFunc(o.source.Code, func(in ir.Instr) bool { return in.Op == ir.Poll })
}

func (b *Builder) boxed(r ir.Ref) ir.Ref {
	if b.typeOf(r) == ir.Value {
		return r
	}
	return b.unary(ir.Box, ir.Value, r)
}

func (o *Optimizer) storeSlots(entries []ir.Entry) {
	b := &o.work
	for _, entry := range entries {
		b.Emit(ir.Instr{
			Op: ir.Store, A: b.Base(), K: int64(entry.Slot) * heap.ValueSize, C: b.boxed(entry.Ref),
			Access: ir.Access{Class: ir.ClassStack},
		})
	}
}

// peel reports whether it made a loop. It does not when a second iteration could never finish, or has no room.
func (o *Optimizer) peel() bool {
	b, p := &o.work, &o.peeler
	closing := o.reopen()
	o.chooseSlots(b.Snapshots[closing])
	b.doomed = false
	b.loop = b.Emit(ir.Instr{Op: ir.Loop})
	if b.Snapshot == nil {
		b.Snapshot = o.copySnapshot
	}
	p.copies = zeroed(p.copies, int(b.loop))
	p.snapshots = zeroed(p.snapshots, len(b.Snapshots))
	for r := range b.loop {
		if b.Code[r].Op <= ir.Base {
			p.copies[r], b.facts[r].invariant = r, true
		}
	}
	for r := range b.loop {
		if !b.facts[r].invariant {
			p.copies[r] = o.copyInstruction(r)
			b.facts[r].invariant = p.copies[r] == r
		}
		if b.doomed || len(b.Code) > MaxLength {
			return false
		}
	}
	if !o.polls() {
		p.current = closing
		b.Emit(ir.Instr{Op: ir.Poll})
	}
	b.Emit(ir.Instr{Op: ir.Repeat})
	o.addPhis(len(p.snapshots))
	return true
}

// slotOf returns the stack slot that an instruction loads whole.
func (b *Builder) slotOf(in *ir.Instr) (slot ir.Slot, ok bool) {
	ok = in.Op == ir.Load && in.Access.Class == ir.ClassStack && b.Code[in.A].Op == ir.Base && in.B == ir.None &&
		in.Type == ir.Value && in.K%heap.ValueSize == 0
	return ir.Slot(in.K / heap.ValueSize), ok
}

// needsStack reports whether the recording counts on the stack's memory being up to date at its start,
// other than by loading whole slots.
func (o *Optimizer) needsStack(entries []ir.Entry) bool {
	b := &o.work
	if b.memory.store[ir.ClassStack] != ir.None {
		return true
	}
	for r := range b.Code {
		switch in := &b.Code[r]; {
		case in.Op == ir.Call || in.Op == ir.CallIf:
			if callee := b.Callees[in.K]; (callee.Reads | callee.Writes).Has(ir.ClassStack) {
				return true
			}
		case in.Op == ir.Load && in.Access.Class == ir.ClassStack:
			if slot, whole := b.slotOf(in); !whole && (b.Code[in.A].Op != ir.Base || in.B != ir.None ||
				slices.ContainsFunc(entries, func(e ir.Entry) bool { return e.Slot >= slot-1 && e.Slot <= slot+1 })) {
				return true
			}
		case in.Op.Is(ir.Guards) && b.Snapshots[in.Snapshot].Resume.Reason == ir.Handover:
			return true
		}
	}
	return false
}

// chooseSlots decides which slots go round the loop in registers, and in what form.
func (o *Optimizer) chooseSlots(closing ir.Snapshot) {
	b, p := &o.work, &o.peeler
	if o.needsStack(closing.Entries) {
		o.storeSlots(closing.Entries)
		closing.Entries = nil
	}
	start := len(o.entries)
	var lowest, highest ir.Slot
	for _, entry := range closing.Entries {
		entry.Ref = unconverted(&b.Trace, entry.Ref)
		origin := b.At(entry.Ref)
		if origin.Op == ir.Unbox || origin.Op == ir.Cast {
			origin = b.At(origin.A)
		}
		if slot, ok := b.slotOf(origin); ok && slot == entry.Slot {
			continue
		}
		if content := b.facts[entry.Ref].exact; content != ir.None && b.typeOf(entry.Ref) == ir.Value {
			entry.Ref = content
		}
		o.entries = append(o.entries, entry)
		lowest, highest = min(lowest, entry.Slot), max(highest, entry.Slot)
	}
	closing.Entries = o.entries[start:]
	p.closing, p.lowest = closing, lowest
	p.slots = zeroed(p.slots, int(highest-lowest)+1)
	p.shadowed = zeroed(p.shadowed, len(p.slots))
	for _, entry := range closing.Entries {
		p.slots[entry.Slot-lowest] = entry.Ref
	}
}

// slotIndex returns the place of a slot in slots, if it has a closing entry.
func (p *peeler) slotIndex(slot ir.Slot) (i int, ok bool) {
	i = int(slot) - int(p.lowest)
	return i, i >= 0 && i < len(p.slots) && p.slots[i] != ir.None
}

func (o *Optimizer) copyInstruction(r ir.Ref) ir.Ref {
	b, p := &o.work, &o.peeler
	original := b.Code[r]
	b.Origin = original.Origin
	if slot, ok := b.slotOf(&original); ok {
		if i, ok := p.slotIndex(slot); ok {
			return b.boxed(p.slots[i])
		}
	}
	in := original
	in.A, in.B, in.C = p.copies[in.A], p.copies[in.B], p.copies[in.C]
	if in == original && in.Op.Is(ir.Pure) {
		return r
	}
	p.current, in.Snapshot = in.Snapshot, 0
	result := b.Emit(in)
	// A load that a later guard pins to a constant is still the same load to its other users.
	if b.Code[result].Op == ir.Const && b.facts[r].interval == b.facts[result].interval {
		return r
	}
	return result
}

// copySnapshot lays the current snapshot's entries over the closing ones. Sorted lists stay sorted.
func (o *Optimizer) copySnapshot() ir.SnapshotID {
	b, p := &o.work, &o.peeler
	if id := p.snapshots[p.current]; id != 0 {
		return id
	}
	id, snapshot := ir.SnapshotID(len(b.Snapshots)), b.Snapshots[p.current]
	own := snapshot.Entries
	for _, entry := range own {
		if i, ok := p.slotIndex(entry.Slot); ok && !entry.Upvalue {
			p.shadowed[i] = id
		}
	}
	start, inherited := len(o.entries), p.closing.Entries
	for len(own)+len(inherited) > 0 {
		if len(own) == 0 || len(inherited) > 0 && inherited[0].Slot <= own[0].Slot {
			if slot := inherited[0].Slot; p.shadowed[slot-p.lowest] != id && (slot < snapshot.Top || snapshot.Top == 0) {
				o.entries = append(o.entries, inherited[0])
			}
			inherited = inherited[1:]
			continue
		}
		entry := own[0]
		entry.Ref = unconverted(&b.Trace, p.copies[entry.Ref])
		o.entries, own = append(o.entries, entry), own[1:]
	}
	snapshot.Entries = o.entries[start:]
	b.Snapshots = append(b.Snapshots, snapshot)
	p.snapshots[p.current] = id
	return id
}
