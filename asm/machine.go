package asm

import (
	"iter"

	"moontrace/ir"
	"moontrace/mcode"
)

// Machine is what differs between CPUs: instruction selection, encoding and calling conventions.
// One Machine serves one Backend, and appends its code to the Builder's Bytes.
//
// A site is the offset in Bytes of the four bytes that Patch rewrites to aim a branch or a literal load.
type Machine interface {
	// Attach is called once, before all else.
	Attach(b *Builder) *Registers

	// Select is called for each live instruction, last first. It may Fold operands, swap them, and Avoid registers.
	Select(in *ir.Instr)
	// Immediate reports whether an instruction takes the constant k with no use for a register that holds it.
	Immediate(in, k *ir.Instr) bool
	// Emit generates an instruction. It must get all its registers before it sets flags or branches.
	// The operands of a Call are already in place. Params, loops and Exit never come here.
	Emit(in *ir.Instr)

	// Move copies 64 bits between any two locations that are not both spill slots.
	Move(to, from ir.Location)
	// LoadConstant may change the flags, and a float also the general scratch register.
	LoadConstant(to Register, bits uint64)
	// Jump emits an unconditional jump that can reach across the cache.
	Jump() Site
	// Invert negates the condition of the branch at a site.
	Invert(site Site)
	// PrepareExit undoes an overflow, if any, and puts the id where StubExit wants it.
	PrepareExit(id mcode.ExitID, undo *Undo)
	// RareCall emits an out-of-line call, which keeps all registers but its result's.
	RareCall(call *RareCall)
	// Stub emits one of the shared stubs.
	Stub(stub Stub)

	// Patch returns the word at a site, aimed at a distance from the site, or false if that is out of reach.
	// It is called on any goroutine, as are the methods below.
	Patch(word uint32, distance int64) (uint32, bool)
	// Decode returns the text and size of the first instruction, and the address it branches to or reads, or 0.
	Decode(code []byte, address uintptr, names func(uintptr) string) (text string, size int, target uintptr)
	// Name returns the name of a register.
	Name(r Register) string
}

// Site is an offset in a trace's code; see Machine.
type Site int32

const siteSize = 4

// Registers describes the roles of a CPU's registers.
type Registers struct {
	Allocatable Set
	State, Base Register
	// The scratch registers hold nothing from one IR instruction to the next.
	Scratch, FloatScratch Register
	Go, C                 Convention
}

// Convention says how to call a function. A float result is in the first of Floats.
type Convention struct {
	// Words and Floats are the argument registers, all allocatable. Go's omit the one that takes State.
	Words, Floats []Register
	Preserved     Set
}

// Stub names a piece of code that all traces share.
type Stub uint8

// The stubs.
const (
	// StubExit saves the registers, Base and the exit's id in the Context, and leaves.
	StubExit Stub = iota
	// StubInterpret saves the cell of a Jump and Base in the Context, with NoExit, and leaves.
	StubInterpret
	// StubRareGo and StubRareC make the call that the Context describes, and keep all registers.
	StubRareGo
	StubRareC
	// StubRareGoWords is StubRareGo for when no floating-point register is in use.
	StubRareGoWords
	stubCount
)

// RareCall is a call that a trace branches to, out of line.
type RareCall struct {
	Callee    *ir.Callee
	Stub      Stub
	Arguments [mcode.RareArguments]Source
	Count     int      // Of the arguments.
	Result    Register // Or NoRegister.
	Resume    Site     // The offset at which the trace goes on.
	site      Site
}

// Description yields what the trace must store in the Context for the stub: each offset with its content.
func (c *RareCall) Description(yield func(int32, Source) bool) {
	words, floats := mcode.RareWordsOffset, mcode.RareFloatsOffset
	for _, argument := range c.Arguments[:c.Count] {
		next := &words
		if argument.Float {
			next = &floats
		}
		if !yield(*next, argument) {
			return
		}
		*next += 8
	}
	yield(mcode.RareCalleeOffset, Source{Constant: true, Bits: uint64(c.Callee.Address)})
}

// RareDescription yields what a stub must load from the Context: each offset with its register.
func (c *Convention) RareDescription(callee Register) iter.Seq2[int32, Register] {
	return func(yield func(int32, Register) bool) {
		for i := range int32(mcode.RareArguments) {
			if !yield(mcode.RareWordsOffset+8*i, c.Words[i]) || !yield(mcode.RareFloatsOffset+8*i, c.Floats[i]) {
				return
			}
		}
		yield(mcode.RareCalleeOffset, callee)
	}
}

// Undo describes checked arithmetic that overwrote an operand which its exit needs back.
type Undo struct {
	Op      ir.Op // AddChecked, SubChecked, or Nop when there is nothing to undo.
	Result  Register
	Operand Source // A constant, or another register.
}
