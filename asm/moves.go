package asm

import "moontrace/ir"

// mover collects moves that must act as if they were simultaneous.
type mover struct {
	moves     []move
	constants []move
	readers   [locationCount]uint16 // How many pending moves read each location.
}

type move struct {
	to   ir.Location
	from Source
}

// planMove adds a move of r, unless r is already there.
func (b *Builder) planMove(to ir.Location, r ir.Ref) {
	m, from := &b.mover, b.Source(r)
	switch {
	case from.Constant:
		m.constants = append(m.constants, move{to, from})
	case from.Location != to && (!IsSlot(to) || b.values[r].slot != to):
		m.moves = append(m.moves, move{to, from})
		m.readers[from.Location]++
	}
}

// performMoves emits each planned move once nothing still reads its target. When only cycles remain, it
// breaks one through a scratch register.
func (b *Builder) performMoves() {
	m := &b.mover
	for len(m.moves) > 0 {
		blocked := m.moves[:0]
		for _, next := range m.moves {
			if m.readers[next.to] > 0 {
				blocked = append(blocked, next)
				continue
			}
			b.move(next.to, next.from.Location)
			m.readers[next.from.Location]--
		}
		if len(blocked) == len(m.moves) {
			from, scratch := &blocked[0].from, b.registers.Scratch.Location()
			if from.Float {
				scratch = b.registers.FloatScratch.Location()
			}
			b.machine.Move(scratch, from.Location)
			m.readers[from.Location]--
			m.readers[scratch]++
			from.Location = scratch
		}
		m.moves = blocked
	}
	for _, next := range m.constants {
		if IsSlot(next.to) {
			b.machine.LoadConstant(b.registers.Scratch, next.from.Bits)
			b.machine.Move(next.to, b.registers.Scratch.Location())
		} else {
			b.machine.LoadConstant(Register(next.to), next.from.Bits)
		}
	}
	m.constants = m.constants[:0]
}

func (b *Builder) move(to, from ir.Location) {
	if IsSlot(to) && IsSlot(from) {
		spare := b.registers.Scratch.Location()
		if b.mover.readers[spare] > 0 {
			spare = b.registers.FloatScratch.Location()
		}
		b.machine.Move(spare, from)
		from = spare
	}
	b.machine.Move(to, from)
}
