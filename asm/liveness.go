package asm

import (
	"math"

	"moontrace/ir"
)

// moment orders the events of a trace. An instruction reads its operands, then writes its result, and
// then may take its exit. So a result can replace a dying operand, but not what the exit needs.
type moment int32

func reading(r ir.Ref) moment { return 2 * moment(r) }
func leaving(r ir.Ref) moment { return 2*moment(r) + 1 }

// never is a position past every instruction.
const never ir.Ref = math.MaxUint16

// value is what the passes know of an instruction and its result.
type value struct {
	last    moment // When it is last needed, or 0.
	nextUse int32  // In Builder.uses. Needs of snapshots are not uses: a spill slot serves them as well.
	users   int32
	epoch   uint16 // Changes with each instruction that may write to memory.
	seenBy  int32  // The last snapshot that listed it, plus one.

	dying     ir.Ref // The first of the values that this instruction is the last to need.
	nextDying ir.Ref

	equal    ir.Ref      // A sum that can stand for it as an address.
	follows  ir.Ref      // The value whose home this one would like to be computed in.
	home     ir.Location // Where a Phi or pinned value is at the head of the loop.
	slot     ir.Location // 0 for none.
	loopUse  ir.Ref      // An invariant's first use in the loop.
	loopUses uint16
	register Register
	wish     Register // The register in which a call wants or leaves it.

	emits    bool
	folded   bool
	crossesC bool // It lives through a call to C.
	pinned   bool // An invariant that has a register at the head of the loop.
	evicted  bool // It lost its register in the loop.
	demoted  bool // It is not to have a register at the head of the loop.
}

func (v *value) location() ir.Location {
	if v.register != NoRegister {
		return v.register.Location()
	}
	return v.slot
}

// use is a link in the list of the positions at which a value is an operand. Link 0 ends every list.
type use struct {
	position ir.Ref
	next     int32
}

type snapshot struct {
	needs        span // In Builder.needed.
	listed, kept bool
}

func (b *Builder) needs(id ir.SnapshotID) []ir.Ref {
	s := b.snapshots[id].needs
	return b.needed[s.from:s.to]
}

// countUses finds the live instructions, and how many use each.
func (b *Builder) countUses() {
	for _, phi := range b.loop.phis {
		b.values[b.code[phi].B].users += 2
	}
	for r := b.end; r > ir.None; r-- {
		in, v := &b.code[r], &b.values[r]
		if in.Op <= ir.Base || in.Sunk || v.users == 0 && !b.hasEffect(in) {
			continue
		}
		v.emits, v.folded = true, in.Op == ir.Args
		b.values[in.A].users++
		b.values[in.B].users++
		b.values[in.C].users++
		if in.Op.Is(ir.Guards) && !b.snapshots[in.Snapshot].listed {
			b.listNeeds(in.Snapshot)
		}
	}
}

func (b *Builder) hasEffect(in *ir.Instr) bool {
	if in.Op == ir.Call {
		return b.Callee(in).Effect || b.Callee(in).Writes != 0
	}
	return in.Op.Is(ir.Effect|ir.Guards) || in.Op == ir.Phi
}

func (b *Builder) listNeeds(id ir.SnapshotID) {
	from := len(b.needed)
	b.trace.Needs(&b.trace.Snapshots[id], func(r ir.Ref) {
		if v := &b.values[r]; v.seenBy != int32(id)+1 {
			v.seenBy = int32(id) + 1
			v.users += 2 // So that it is never folded.
			b.needed = append(b.needed, r)
		}
	})
	b.snapshots[id] = snapshot{needs: span{int32(from), int32(len(b.needed))}, listed: true}
}

// selectAll goes backward, lets the machine fold operands, and records uses, deaths and hints.
func (b *Builder) selectAll() {
	nextCCall := never
	for r := b.end; r > ir.None; r-- {
		in, v := &b.code[r], &b.values[r]
		if v.emits = v.emits && !v.folded; !v.emits {
			continue
		}
		b.now = r
		v.crossesC = v.last > reading(nextCCall)
		if s := in.Snapshot; in.Op.Is(ir.Guards) && !b.snapshots[s].kept {
			b.snapshots[s].kept = true
			for _, needed := range b.needs(s) {
				b.keep(needed, leaving(r))
			}
		}
		switch in.Op {
		case ir.Param, ir.Phi, ir.Exit:
		case ir.Loop, ir.Repeat:
			b.selectPhis(in.Op)
		case ir.Call:
			b.selectCall(in)
			if b.Callee(in).C {
				nextCCall = r
			}
		case ir.CallIf:
			b.keepForRareCall(in.A)
			b.keepForRareCall(in.B)
			b.machine.Select(in)
			b.selectOperand(in, in.C)
		case ir.Barrier:
			b.keepForRareCall(in.B)
			b.selectOperand(in, in.A)
		default:
			b.selectInstruction(in)
			if v.follows != ir.None && !b.inheritHint(in.A, r) && in.Op.Is(ir.Commutes) {
				b.inheritHint(in.B, r)
			}
		}
	}
}

func (b *Builder) selectInstruction(in *ir.Instr) {
	b.machine.Select(in)
	b.selectOperand(in, in.A)
	b.selectOperand(in, in.B)
	b.selectOperand(in, in.C)
}

func (b *Builder) selectOperand(in *ir.Instr, r ir.Ref) {
	switch operand := &b.code[r]; {
	case operand.Op > ir.Base && b.values[r].folded:
		b.selectInstruction(operand)
	case operand.Op > ir.Base, operand.Op == ir.Const && !b.machine.Immediate(in, operand):
		b.addUse(r)
	}
}

// selectPhis records the moves into the Phis, which happen at Loop and at Repeat.
func (b *Builder) selectPhis(at ir.Op) {
	for _, phi := range b.loop.phis {
		source := b.code[phi].A
		if at == ir.Repeat {
			source = b.code[phi].B
			b.values[phi].follows = phi
			if b.isComputedInLoop(source) {
				b.values[source].follows = phi
			}
		}
		if b.code[source].Op > ir.Base {
			b.addUse(source)
		}
	}
}

func (b *Builder) isComputedInLoop(r ir.Ref) bool {
	return b.loop.holds(r) && b.code[r].Op > ir.Phi
}

// inheritHint passes a hint from a result to an operand that dies in making it, so that a chain
// of two-address instructions ends in a Phi's register.
func (b *Builder) inheritHint(operand, result ir.Ref) bool {
	v := &b.values[operand]
	if v.last != reading(result) || v.follows != ir.None || !b.isComputedInLoop(operand) ||
		classOf(b.code[operand].Type) != classOf(b.code[result].Type) {
		return false
	}
	v.follows = b.values[result].follows
	return true
}

func (b *Builder) keepForRareCall(r ir.Ref) {
	if b.code[r].Op > ir.Base {
		b.keep(r, leaving(b.now))
	}
}

// keep makes a value last until a moment of the current instruction.
func (b *Builder) keep(r ir.Ref, until moment) {
	v, here := &b.values[r], &b.values[b.now]
	if v.last != 0 {
		return
	}
	v.last = until
	v.nextDying, here.dying = here.dying, r
	if b.loop.holds(b.now) && (r < b.loop.start || b.IsConstant(r)) {
		b.loop.invariants = append(b.loop.invariants, r)
	}
}

func (b *Builder) addUse(r ir.Ref) {
	b.keep(r, reading(b.now))
	v := &b.values[r]
	b.uses = append(b.uses, use{b.now, v.nextUse})
	v.nextUse = int32(len(b.uses) - 1)
	if b.loop.holds(b.now) {
		v.loopUse = b.now
		v.loopUses++
	}
}

// useFrom returns the first position from a given one on at which v is an operand, or never.
func (b *Builder) useFrom(v *value, from ir.Ref) ir.Ref {
	for b.uses[v.nextUse].position < b.now {
		v.nextUse = b.uses[v.nextUse].next
	}
	next := b.uses[v.nextUse]
	for next.position < from {
		next = b.uses[next.next]
	}
	return next.position
}
