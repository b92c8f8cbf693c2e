package asm

// A forward allocator must fix what the registers hold at the head of a loop before it has seen the body.
// So it tries: it pins as many invariants as fit, and emits the body. Those that the body evicted are
// demoted to spill slots, which are filled before the loop, and the body is emitted again.

import (
	"slices"

	"moontrace/ir"
)

// loopAttempts bounds how often a body is emitted. The last attempt stores all invariants beforehand.
const loopAttempts = 3

type loop struct {
	start      ir.Ref // The Loop instruction, or None.
	head       Site
	test       int // In the fixups: the branch that ends the first few instructions of the body, or -1.
	phis       []ir.Ref
	invariants []ir.Ref // The constants and earlier values that the body needs.
	clobbered  Set      // By calls and claims in the body.
	slots      slotSet  // Taken for the whole loop.

	awaited Set                    // The registers of the Phis.
	due     [2 * FirstFloat]ir.Ref // For each of those, the Phi's next value.
	saved   []value                // The values before the first attempt.
}

func (l *loop) reset() {
	*l = loop{head: -1, phis: l.phis[:0], invariants: l.invariants[:0], saved: l.saved}
}

// holds reports whether an instruction is in the body.
func (l *loop) holds(r ir.Ref) bool { return l.start != ir.None && r > l.start }

func (b *Builder) emitLoop() {
	l := &b.loop
	slices.SortStableFunc(l.invariants, func(x, y ir.Ref) int { return b.priority(y) - b.priority(x) })
	l.saved = append(l.saved[:0], b.values...)
	size, allocation, output := len(b.Bytes), b.allocation, b.output
	body := l.start + 1
	if len(l.phis) > 0 {
		body = l.phis[len(l.phis)-1] + 1
	}
	for attempt := 1; ; attempt++ {
		b.now, l.slots = l.start, slotSet{}
		b.chooseHomes()
		b.enterLoop(attempt == loopAttempts)
		b.emit(body, b.end)
		if attempt == loopAttempts || !b.demote() {
			break
		}
		copy(b.values, l.saved)
		b.Bytes, b.allocation = b.Bytes[:size], allocation
		b.rewind(&output)
	}
	b.closeLoop()
}

// priority ranks invariants by their uses. A constant comes second, as it needs no spill slot.
func (b *Builder) priority(r ir.Ref) int {
	priority := 2 * int(b.values[r].loopUses)
	if b.IsConstant(r) {
		priority--
	}
	return priority
}

// chooseHomes gives registers to the Phis, and then to invariants, moving as few values as it can.
func (b *Builder) chooseHomes() {
	l := &b.loop
	b.rationRegisters()
	available := b.registers.Allocatable
	settle := func(r ir.Ref, candidates Set) {
		v := &b.values[r]
		if candidates &= available & classOf(b.code[r].Type); candidates != 0 && !v.demoted && v.home == nowhere {
			v.home = candidates.First().Location()
			available &^= candidates.First().Set()
		}
	}
	for _, r := range l.invariants {
		settle(r, b.values[r].register.Set()&^l.clobbered)
	}
	for _, phi := range l.phis {
		settle(phi, b.values[b.code[phi].A].register.Set()&b.phiRegisters(phi))
	}
	for _, phi := range l.phis {
		settle(phi, (available & classOf(b.code[phi].Type)).preferring(b.phiRegisters(phi)))
	}
	for _, r := range l.invariants {
		if b.values[r].loopUses > 0 {
			settle(r, ^l.clobbered)
		}
	}
}

func (b *Builder) phiRegisters(phi ir.Ref) Set {
	if b.values[phi].crossesC && b.registers.C.Preserved&classOf(b.code[phi].Type) != 0 {
		return b.registers.C.Preserved
	}
	return ^b.avoided
}

// rationRegisters demotes for good the Phis and invariants for which no register is left.
func (b *Builder) rationRegisters() {
	l := &b.loop
	for _, class := range [...]Set{Words, Floats} {
		left := (b.registers.Allocatable & class).count()
		safe := (b.registers.Allocatable & class &^ l.clobbered).count()
		ration := func(r ir.Ref, needsSafe bool) {
			v := &b.values[r]
			switch {
			case v.demoted || classOf(b.code[r].Type) != class:
			case left == 0 || b.code[r].Op != ir.Phi && safe <= 0:
				v.demoted, l.saved[r].demoted = true, true
			case needsSafe:
				left, safe = left-1, safe-1
			default:
				left--
			}
		}
		for _, phi := range l.phis {
			ration(phi, b.values[phi].crossesC)
		}
		for _, r := range l.invariants {
			ration(r, true)
		}
	}
}

// enterLoop moves everything to its home, and starts the body.
func (b *Builder) enterLoop(storeAll bool) {
	l := &b.loop
	for _, r := range l.invariants {
		v := &b.values[r]
		if v.pinned = v.home != nowhere; v.pinned {
			v.follows = r
			b.planMove(v.home, r)
		}
		if (storeAll || !v.pinned) && v.slot == 0 && !b.IsConstant(r) {
			slot := b.newSlot()
			b.planMove(slot, r)
			v.slot = slot
		}
	}
	for _, phi := range l.phis {
		v := &b.values[phi]
		if v.home == nowhere {
			v.slot = b.newSlot()
			v.home = v.slot
		}
		b.planMove(v.home, b.code[phi].A)
	}
	if b.err != nil {
		b.mover = mover{} // Slots may be shared, so the moves may have no order.
	}
	b.performMoves()
	b.retire()
	for register := range (b.registers.Allocatable &^ b.free).All {
		b.drop(register)
	}
	for _, r := range l.invariants {
		if v := &b.values[r]; v.pinned {
			b.assign(Register(v.home), r)
			v.evicted = false
		}
	}
	l.head, l.slots, l.awaited, l.test = b.Here(), b.slots, 0, -1
	for _, phi := range l.phis {
		if v := &b.values[phi]; !IsSlot(v.home) {
			register := Register(v.home)
			l.awaited |= register.Set()
			l.due[register] = b.code[phi].B
			if v.last != 0 {
				b.assign(register, phi)
			}
		}
	}
}

// demote learns from an attempt, and reports whether the next would differ.
func (b *Builder) demote() bool {
	changed := false
	for _, r := range b.loop.invariants {
		if v := &b.values[r]; v.pinned && v.evicted {
			b.loop.saved[r].demoted, changed = true, true
		}
	}
	// A Phi is better off in a slot if its next value would be reloaded only to be stored again.
	for _, phi := range b.loop.phis {
		next := b.code[phi].B
		if b.values[phi].evicted && !b.values[phi].demoted && b.values[next].register == NoRegister && !b.IsConstant(next) {
			b.loop.saved[phi].demoted, changed = true, true
		}
	}
	return changed
}

// closeLoop moves everything home and goes back. A guard just before that becomes the back edge itself,
// and otherwise a copy of the first one does.
func (b *Builder) closeLoop() {
	if b.err != nil {
		return
	}
	l := &b.loop
	b.now = b.end
	for _, phi := range l.phis {
		b.planMove(b.values[phi].home, b.code[phi].B)
	}
	for _, r := range l.invariants {
		if v := &b.values[r]; v.pinned {
			b.planMove(v.home, r)
		}
	}
	b.performMoves()
	if n := len(b.fixups); n > 0 && b.joined != b.Here() {
		if guard := b.fixups[n-1]; guard.kind == toExit && guard.site >= l.head && guard.site+siteSize == b.Here() {
			b.machine.Invert(guard.site)
			b.fixups[n-1] = fixup{guard.site, toOffset, int32(l.head)}
			guard.site = b.machine.Jump()
			b.fixups = append(b.fixups, guard)
			return
		}
	}
	if l.test < 0 {
		b.ToOffset(b.machine.Jump(), l.head)
		return
	}
	guard, size := b.fixups[l.test], b.fixups[l.test].site+siteSize-l.head
	b.Bytes, l.head = append(b.Bytes, b.Bytes[l.head:][:size]...), l.head+size
	b.machine.Invert(b.Here() - siteSize)
	b.ToOffset(b.Here()-siteSize, l.head)
	guard.site = b.machine.Jump()
	b.fixups = slices.Insert(b.fixups, l.test, guard)
}

// noteTest follows each guard. The first in the body can be repeated at its end, if the code up to there may be moved.
func (b *Builder) noteTest() {
	const longest = 24
	l, last := &b.loop, len(b.fixups)-1
	if !l.holds(b.now) || b.Here()-l.head > longest || b.joined > l.head || last < 0 {
		return
	}
	if n := len(b.rareCalls); n > 0 && b.rareCalls[n-1].site >= l.head || last > 0 && b.fixups[last-1].site >= l.head {
		return
	}
	if guard := b.fixups[last]; guard.kind == toExit && guard.site >= l.head && guard.site+siteSize == b.Here() {
		l.test = last
	}
}
