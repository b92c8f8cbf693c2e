package asm

import (
	"cmp"
	"slices"

	"moontrace/ir"
)

// Mark ties machine code to the IR. Only instructions that have an Origin get one.
type Mark struct {
	Start    Site
	Ref      ir.Ref
	Location ir.Location // Of the result, when it is made.
}

// HasLocation reports whether the result is in a register or spill slot.
func (m Mark) HasLocation() bool { return m.Location != nowhere }

// allMarks adds to the marks of the main path those of the Phis, which have no code.
func (b *Builder) allMarks() []Mark {
	marks := make([]Mark, 0, len(b.marks)+len(b.loop.phis))
	for _, phi := range b.loop.phis {
		marks = append(marks, Mark{b.loop.head, phi, b.values[phi].home})
	}
	marks = append(marks, b.marks...)
	slices.SortFunc(marks, func(x, y Mark) int { return int(x.Ref) - int(y.Ref) })
	return marks
}

// Marks returns the marks in the order of the code.
func (c *Code) Marks() []Mark { return c.marks }

// RefAt returns the instruction that the code at an offset belongs to, or None. Code out of line belongs to
// the guard whose exit it is, or else to the last instruction.
func (c *Code) RefAt(offset Site) ir.Ref {
	if len(c.Exits) > 0 && offset >= c.Exits[0].stub {
		i, _ := slices.BinarySearchFunc(c.Exits, offset+1, func(e Exit, s Site) int { return cmp.Compare(e.stub, s) })
		return c.Exits[i-1].Guard
	}
	if i, _ := slices.BinarySearchFunc(c.marks, offset+1, func(m Mark, s Site) int { return cmp.Compare(m.Start, s) }); i > 0 {
		return c.marks[i-1].Ref
	}
	return ir.None
}

// MainSize returns the size of the main path, which is what Disassemble lists.
func (c *Code) MainSize() int { return int(c.hot) }

// Copy returns a copy of installed code that can still be read after Free.
func (c *Code) Copy() *Code {
	twin := *c
	twin.bytes = slices.Clone(c.bytes)
	return &twin
}

// LoopOffset returns where the head of the loop is, or 0.
func (c *Code) LoopOffset() int { return int(max(c.loop, 0)) }

// ExitStub returns the address at which installed code takes an exit.
func (c *Code) ExitStub(exit int) uintptr { return c.entry + uintptr(c.Exits[exit].stub) }
