// Package asm_arm64 is the arm64 back end: instruction selection, encoding and calling conventions.
// It needs only ARMv8.0, and compiles on any host.
//
// The package may import asm, ir, heap and mcode.
package asm_arm64

import (
	"moontrace/asm"
	"moontrace/heap"
	"moontrace/ir"
	"moontrace/mcode"
)

// New returns a machine.
func New() asm.Machine { return new(machine) }

type machine struct{ *asm.Builder }

const (
	x0 asm.Register = 0
	d0              = asm.FirstFloat
)

// The registers with a role, most of which mcode.Enter names. X18 is the platform's, and X29 the frame pointer.
const (
	scratch      = x0 + 16
	spare        = x0 + 17 // A second scratch register, which addresses use.
	base         = x0 + 25
	state        = x0 + 26
	firstTagged  = x0 + 27 // Holds heap.FirstTagged.
	goroutine    = x0 + 28
	link         = x0 + 30
	floatScratch = d0 + 31
	upcallee     = scratch
	resume       = spare

	// Number 31 is SP as the base of an address, and in a sum with an immediate or an extended register.
	zero = x0 + 31
	sp   = x0 + 31
)

var _ = [1]struct{}{}[heap.FirstTagged-mcode.PinnedConstant] // Fails to compile unless they are equal.

const (
	preservedWords  asm.Set = 1<<base - 1<<(x0+19)
	preservedFloats asm.Set = 1<<(d0+16) - 1<<(d0+8) // C keeps their low halves, which are all that traces use.
	allocatable     asm.Set = (1<<scratch - 1) | preservedWords | (1<<floatScratch - 1<<d0)
)

var (
	wordArguments  = [...]asm.Register{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}
	floatArguments = [...]asm.Register{
		d0, d0 + 1, d0 + 2, d0 + 3, d0 + 4, d0 + 5, d0 + 6, d0 + 7,
		d0 + 8, d0 + 9, d0 + 10, d0 + 11, d0 + 12, d0 + 13, d0 + 14, d0 + 15,
	}
)

var registers = asm.Registers{
	Allocatable: allocatable, State: state, Base: base, Scratch: scratch, FloatScratch: floatScratch,
	Go: asm.Convention{Words: wordArguments[1:], Floats: floatArguments[:]},
	C:  asm.Convention{Words: wordArguments[:8], Floats: floatArguments[:8], Preserved: preservedWords | preservedFloats},
}

// Attach implements asm.Machine.
func (m *machine) Attach(b *asm.Builder) *asm.Registers {
	m.Builder = b
	return &registers
}

// Emit implements asm.Machine.
func (m *machine) Emit(in *ir.Instr) {
	switch in.Op {
	case ir.ToFloat, ir.Truncate, ir.ToBit, ir.SignExtend, ir.ZeroExtend, ir.Narrow, ir.Bits, ir.Box, ir.Cast:
		m.convert(in)
	case ir.ToInt:
		m.toInt(in)
	case ir.Unbox:
		m.unbox(in)
	case ir.Guard:
		m.ToExit(m.branch(in, false))
	case ir.Test:
		holds := m.compare(in)
		m.op(csinc, m.Result(asm.Any), zero, holds.not().choosing(zero))
	case ir.Select, ir.Min, ir.Max:
		m.choose(in)
	case ir.Poll:
		m.get(scratch, at(goroutine, mcode.StackGuardOffset))
		m.ToExit(m.branchOnBit(scratch, 63, true))
	case ir.Load:
		m.load(in)
	case ir.Store:
		m.store(in)
	case ir.Alloc:
		m.allocate(in)
	case ir.Barrier:
		m.barrier(in)
	case ir.Probe:
		m.probe(in)
	case ir.Call:
		m.call(in)
	case ir.CallIf:
		m.callIf(in)
	case ir.Jump:
		m.jumpThroughCell(in)
	default:
		if in.Type == ir.Float {
			m.floatArithmetic(in)
		} else {
			m.integerArithmetic(in)
		}
	}
}
