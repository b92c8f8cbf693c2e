package asm

import (
	"moontrace/heap"
	"moontrace/ir"
)

func (b *Builder) convention(in *ir.Instr) *Convention {
	if b.Callee(in).C {
		return &b.registers.C
	}
	return &b.registers.Go
}

// eachArgument visits the operands of a Call with the registers that take them.
func (b *Builder) eachArgument(in *ir.Instr, visit func(ir.Ref, Register)) {
	words, floats := b.convention(in).Words, b.convention(in).Floats
	pass := func(r ir.Ref) {
		left := &words
		if b.code[r].Type == ir.Float {
			left = &floats
		}
		switch {
		case r == ir.None:
		case len(*left) == 0:
			b.err = ErrArguments
		default:
			visit(r, (*left)[0])
			*left = (*left)[1:]
		}
	}
	pass(in.A)
	pass(in.B)
	rest := in.C
	for ; b.code[rest].Op == ir.Args; rest = b.code[rest].B {
		pass(b.code[rest].A)
	}
	pass(rest)
}

func (b *Builder) selectCall(in *ir.Instr) {
	convention := b.convention(in)
	if b.loop.holds(b.now) {
		b.loop.clobbered |= ^convention.Preserved
	}
	if v := &b.values[b.now]; in.Type == ir.Float && v.wish == NoRegister {
		v.wish = convention.Floats[0]
	}
	b.eachArgument(in, func(r ir.Ref, register Register) {
		if b.code[r].Op > ir.Base {
			b.addUse(r)
			if v := &b.values[r]; v.last == reading(b.now) {
				v.wish = register
			}
		}
	})
}

// prepareCall rescues what outlives a call, puts the arguments in place, and frees the clobbered registers.
func (b *Builder) prepareCall(in *ir.Instr) {
	preserved := b.convention(in).Preserved
	clobbered := b.registers.Allocatable &^ preserved
	for register := range (clobbered &^ b.free).All {
		r := b.occupants[register]
		switch v := &b.values[r]; {
		case v.last <= reading(b.now) && !v.pinned:
		case v.slot == 0 && b.free&preserved&classOf(b.code[r].Type) != 0:
			b.vacate(register, preserved)
		default:
			b.save(register)
		}
	}
	b.eachArgument(in, func(r ir.Ref, register Register) { b.planMove(register.Location(), r) })
	b.performMoves()
	for register := range (clobbered &^ b.free).All {
		b.drop(register)
	}
}

// Cursor returns the offset from State of the heap.Cursor for an Alloc, and the step by which it moves.
// A cell too large for a cursor always takes the rare call.
func (b *Builder) Cursor(in *ir.Instr) (offset, step int32, ok bool) {
	if in.K > heap.MaxInlineCell {
		return 0, 0, false
	}
	return int32(b.Runtime.CursorOffset(in.K)), int32(heap.CellSize(uintptr(in.K))), true
}

// MapCStack returns the address of the Go function that gives a Context its C stack.
func (b *Builder) MapCStack() uintptr { return b.mapCStack.Address }

// ToRareCall aims a branch at the slow path of the current Alloc, Barrier or CallIf, which goes on at resume.
// A Call to C has one too, which maps the C stack. A rare callee must not call Enter.
func (b *Builder) ToRareCall(site, resume Site, result Register) {
	call := RareCall{Stub: StubRareGo, Result: result, Resume: resume, site: site}
	if b.registers.Allocatable&Floats&^b.free == 0 {
		call.Stub = StubRareGoWords
	}
	pass := func(source Source) {
		call.Arguments[call.Count] = source
		call.Count++
	}
	switch in := &b.code[b.now]; in.Op {
	case ir.Alloc:
		call.Callee = b.Runtime.Refill
		pass(Source{Constant: true, Bits: uint64(in.K)})
	case ir.Barrier:
		call.Callee = b.Runtime.Remember
		pass(b.Source(in.A))
		if index := int64(heap.NoIndex); in.B == ir.None {
			pass(Source{Constant: true, Bits: uint64(index)})
		} else {
			pass(b.Source(in.B))
		}
	case ir.CallIf:
		if call.Callee = b.Callee(in); call.Callee.C {
			call.Stub = StubRareC
		}
		for _, r := range [...]ir.Ref{in.A, in.B} {
			if r != ir.None {
				pass(b.Source(r))
			}
		}
	default:
		call.Callee, call.Stub = &b.mapCStack, StubRareGo // The arguments are in registers that count as free.
	}
	b.rareCalls = append(b.rareCalls, call)
}
