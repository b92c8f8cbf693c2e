package asm

// The register allocator runs forward, as the machine asks for operands and results. When no register is
// free it evicts the value whose next use is farthest, weighted by what the eviction costs.
//
// Its invariant: every live value but a constant is in a register, in a spill slot, or in both, and no two
// values share either. A value is stored only when it is evicted, and at most once.

import (
	"moontrace/ir"
	"moontrace/mcode"
)

// allocation says what the registers and spill slots hold.
type allocation struct {
	occupants [mcode.RegisterCount]ir.Ref
	free      Set
	locked    Set // In use by the current instruction.
	temporary Set // Free again after the current instruction.
	slots     slotSet
}

// Use returns a register that holds r throughout the current instruction.
func (b *Builder) Use(r ir.Ref) Register {
	v := &b.values[r]
	if v.register != NoRegister {
		b.locked |= v.register.Set()
		return v.register
	}
	register := b.take(r, 0)
	b.Copy(register, r)
	b.occupy(register, r)
	return register
}

// Try is Use, except that it gives NoRegister for a spilled value or a constant that is not worth a register.
// The machine then reads it from its Source.
func (b *Builder) Try(r ir.Ref) Register {
	v := &b.values[r]
	if v.register == NoRegister && (b.free&classOf(b.code[r].Type) == 0 || b.useFrom(v, b.now+1) == never) {
		return NoRegister
	}
	return b.Use(r)
}

// Source says where r is now. Asking for another register may change that, unless r is in Use.
func (b *Builder) Source(r ir.Ref) Source {
	in, v := &b.code[r], &b.values[r]
	source := Source{Location: v.location(), Float: in.Type == ir.Float}
	if in.Op == ir.Const && v.register == NoRegister {
		source.Constant, source.Bits = true, uint64(in.K)
		if in.Type == ir.Int {
			source.Bits = uint64(uint32(in.K))
		}
	}
	return source
}

// Copy puts r in a register, from wherever it is. It may change the flags.
func (b *Builder) Copy(to Register, r ir.Ref) { b.CopySource(to, b.Source(r)) }

// CopySource is Copy for a Source.
func (b *Builder) CopySource(to Register, from Source) {
	if from.Constant {
		b.machine.LoadConstant(to, from.Bits)
	} else if from.Location != to.Location() {
		b.machine.Move(to.Location(), from.Location)
	}
}

// Result returns the register for the current instruction's result. That may be the register of a dying
// operand if it is in reusable, so all operands should be in Use by then.
func (b *Builder) Result(reusable Set) Register {
	var dying Set
	for register := range (reusable & b.locked & b.registers.Allocatable).All {
		if v := &b.values[b.occupants[register]]; v.last <= reading(b.now) && !v.pinned {
			dying |= register.Set()
		}
	}
	register := b.take(b.now, dying)
	b.temporary &^= register.Set()
	b.occupy(register, b.now)
	return register
}

// ResultFrom is Result for a two-address instruction: the register starts as a copy of r.
func (b *Builder) ResultFrom(r ir.Ref) Register {
	register := b.Result(b.Try(r).Set())
	b.Copy(register, r)
	return register
}

// ResultInPlace tries to give checked arithmetic the register of its operand A, although the exit needs A.
// It does so where that saves a move at the end of the loop. The exit then undoes the operation.
func (b *Builder) ResultInPlace(in *ir.Instr, operand Source) bool {
	a := &b.values[in.A]
	if a.last != leaving(b.now) || a.pinned || in.A == in.B || a.register == NoRegister || b.hint(b.now) != a.register {
		return false
	}
	b.undo = Undo{in.Op, a.register, operand}
	b.occupy(a.register, b.now)
	return true
}

// Unused reports whether nothing needs the current instruction's result.
func (b *Builder) Unused() bool { return b.values[b.now].last == 0 }

// Temporary returns a register of a class, which is the machine's until the instruction ends.
func (b *Builder) Temporary(class Set) Register {
	if b.free&class == 0 {
		b.evict(b.victim(class))
	}
	register := (b.free & class).First()
	b.occupy(register, ir.None)
	return register
}

// Claim makes a particular register a temporary. It must come before any Use.
func (b *Builder) Claim(register Register) {
	if !b.free.Has(register) {
		b.vacate(register, ^b.avoided)
	}
	b.occupy(register, ir.None)
}

// vacate moves a register's value to a free one of some others, or else evicts it.
func (b *Builder) vacate(register Register, others Set) {
	r := b.occupants[register]
	others &= b.free & classOf(b.code[r].Type)
	if others == 0 || b.IsConstant(r) {
		b.evict(register)
		return
	}
	to := others.First()
	b.machine.Move(to.Location(), register.Location())
	b.drop(register)
	b.assign(to, r)
}

// take picks a register for r: a free one or one of a dying operand, and failing that, one it evicts.
func (b *Builder) take(r ir.Ref, dying Set) Register {
	v, class := &b.values[r], classOf(b.code[r].Type)
	candidates := (b.free | dying) & class
	if candidates == 0 {
		register := b.victim(class)
		b.evict(register)
		return register
	}
	if hint := b.hint(r); candidates.Has(hint) {
		return hint
	}
	if v.crossesC {
		candidates = candidates.preferring(b.registers.C.Preserved)
	}
	unwanted := b.avoided &^ dying
	for register := range (candidates & b.loop.awaited).All {
		if due := b.loop.due[register]; due > b.now && reading(due) < v.last {
			unwanted |= register.Set()
		}
	}
	return candidates.preferring(^unwanted).preferring(dying).preferring(^b.loop.awaited).First()
}

func (b *Builder) hint(r ir.Ref) Register {
	v := &b.values[r]
	if home := b.values[v.follows].home; !IsSlot(home) {
		return Register(home)
	}
	return v.wish
}

// victim picks the register of a class that is best evicted.
func (b *Builder) victim(class Set) Register {
	best, bestScore := NoRegister, -1
	for register := range (class & b.registers.Allocatable &^ b.locked).All {
		if score := b.evictionScore(b.occupants[register]); score > bestScore {
			best, bestScore = register, score
		}
	}
	return best
}

// evictionScore is the distance to a value's next use, scaled up if the value needs no store.
func (b *Builder) evictionScore(r ir.Ref) int {
	v := &b.values[r]
	next := int(b.useFrom(v, b.now))
	if next == int(never) && v.pinned && v.loopUses > 0 {
		next = int(b.end) + int(v.loopUse-b.loop.start)
	}
	distance := next - int(b.now)
	switch {
	case v.pinned && b.IsConstant(r):
		return 8 * distance
	case v.pinned:
		return 4 * distance
	case v.slot != 0 || b.IsConstant(r):
		return 12 * distance
	}
	return distance
}

// evict frees a register, and stores its value unless that can be had elsewhere.
func (b *Builder) evict(register Register) {
	b.save(register)
	b.drop(register)
}

func (b *Builder) save(register Register) {
	r := b.occupants[register]
	v := &b.values[r]
	v.evicted = true
	if v.slot == 0 && !b.IsConstant(r) {
		v.slot = b.slotFor(r)
		b.machine.Move(v.slot, register.Location())
	}
}

// slotFor returns a slot for r. A Phi's next value goes straight to the Phi's slot once that is dead.
func (b *Builder) slotFor(r ir.Ref) ir.Location {
	phi := b.values[r].follows
	if v := &b.values[phi]; v.slot != 0 && v.slot == v.home && b.code[phi].B == r && v.last < reading(b.now) {
		return v.home
	}
	return b.newSlot()
}

func (b *Builder) newSlot() ir.Location {
	slot, ok := b.slots.firstAbsent()
	if !ok {
		b.err = ErrSpills
	}
	b.slots.add(slot)
	return slot
}

// occupy gives a register to r and locks it. With no later need of r, it is only a temporary.
func (b *Builder) occupy(register Register, r ir.Ref) {
	b.locked |= register.Set()
	if b.values[r].last < reading(b.now) && !b.values[r].pinned {
		b.temporary |= register.Set()
		b.occupants[register] = ir.None
		b.free &^= register.Set()
		return
	}
	b.assign(register, r)
}

func (b *Builder) assign(register Register, r ir.Ref) {
	b.occupants[register], b.values[r].register = r, register
	b.free &^= register.Set()
}

func (b *Builder) drop(register Register) {
	b.values[b.occupants[register]].register = NoRegister
	b.occupants[register] = ir.None
	b.free |= register.Set()
}

// inherit takes over a location from the parent trace.
func (b *Builder) inherit(r ir.Ref, l ir.Location) {
	switch {
	case l >= locationCount, !IsSlot(l) && !(b.free & classOf(b.code[r].Type)).Has(Register(l)):
		b.err = ErrMalformed
	case IsSlot(l):
		b.values[r].slot = l
		b.slots.add(l)
	default:
		b.assign(Register(l), r)
	}
}

// retire ends the current instruction, and frees what it was the last to need.
func (b *Builder) retire() {
	b.free |= b.temporary
	b.locked, b.temporary = 0, 0
	for r := b.values[b.now].dying; r != ir.None; r = b.values[r].nextDying {
		v := &b.values[r]
		if v.pinned {
			continue
		}
		if v.register != NoRegister && b.occupants[v.register] == r {
			b.drop(v.register)
		}
		v.register = NoRegister
		if v.slot != 0 && !b.loop.slots.has(v.slot) {
			b.slots.remove(v.slot)
		}
	}
}
