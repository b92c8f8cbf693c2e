package asm

import "moontrace/ir"

// lower rewrites the builder's copy of the trace in ways that suit every CPU. Whatever a rewrite leaves
// unused is dropped later. It also finds the loop and the end, and starts each value's record.
func (b *Builder) lower() {
	var epoch uint16
	for i := range b.code {
		r, in, v := ir.Ref(i), &b.code[i], &b.values[i]
		*v = value{register: NoRegister, wish: NoRegister, home: nowhere, epoch: epoch}
		if in.Sunk {
			continue
		}
		switch in.Op {
		case ir.State:
			v.register = b.registers.State
		case ir.Base:
			v.register = b.registers.Base
		case ir.Loop:
			b.loop.start = r
			epoch++
		case ir.Phi:
			b.loop.phis = append(b.loop.phis, r)
		case ir.Load:
			b.lowerAddress(in)
		case ir.Store:
			b.lowerAddress(in)
			if box := &b.code[in.C]; box.Op == ir.Box && b.code[box.A].Type == ir.Float {
				in.C = box.A
			}
			epoch++
		case ir.Call, ir.CallIf, ir.Alloc, ir.Barrier:
			epoch++
		case ir.Unbox:
			if in.Type == ir.Float { // What it compares with may get a register.
				in.B = ir.Ref(len(b.code) - 1)
			}
		case ir.Cast:
			if in.Type == ir.Float && b.canReload(in.A, epoch) {
				*in = b.code[in.A]
				in.Type = ir.Float
			}
		case ir.Guard, ir.Test:
			b.noteEqual(in)
			if b.IsConstant(in.A) {
				in.A, in.B, in.Cond = in.B, in.A, in.Cond.Swapped()
			}
		case ir.Repeat, ir.Jump, ir.Exit:
			b.end = r
		default:
			if in.Op.Is(ir.Commutes) && b.IsConstant(in.A) {
				in.A, in.B = in.B, in.A
			}
		}
	}
	if b.end == ir.None || (b.code[b.end].Op == ir.Repeat) != (b.loop.start != ir.None) {
		b.err = ErrMalformed
	}
}

// noteEqual lets later accesses do without a loaded address that a guard has shown to be a constant way from another.
func (b *Builder) noteEqual(guard *ir.Instr) {
	loaded, sum := guard.A, guard.B
	if b.code[loaded].Op != ir.Load {
		loaded, sum = sum, loaded
	}
	if guard.Op == ir.Guard && guard.Cond == ir.Eq && b.code[loaded].Op == ir.Load && b.code[sum].Op == ir.Add && b.code[sum].Type == ir.Word {
		b.values[loaded].equal = sum
	}
}

// lowerAddress moves the constant parts of an address into its offset.
func (b *Builder) lowerAddress(in *ir.Instr) {
	absorb := func(operand *ir.Ref, scale uint8) {
		rest, constant := ir.None, *operand
		if sum := &b.code[*operand]; sum.Op == ir.Add && sum.Type != ir.Int {
			rest, constant = sum.A, sum.B
		} else if operand == &in.A {
			return
		}
		if offset := in.K + b.code[constant].K<<scale; b.IsConstant(constant) && offset == int64(int32(offset)) {
			*operand, in.K = rest, offset
		}
	}
	if equal := b.values[in.A].equal; equal != ir.None {
		in.A = equal
	}
	absorb(&in.A, 0)
	absorb(&in.B, in.Access.Scale)
	if index := &b.code[in.B]; index.Op == ir.ZeroExtend && !b.IsConstant(index.A) {
		in.B = index.A // Its register already holds the extension.
	}
}

// canReload reports whether r is a Load that would give the same result in an epoch.
func (b *Builder) canReload(r ir.Ref, epoch uint16) bool {
	in := &b.code[r]
	return in.Op == ir.Load && in.Access.Class != ir.ClassVolatile && b.values[r].epoch == epoch
}

// IsConstant reports whether r is a Const.
func (b *Builder) IsConstant(r ir.Ref) bool { return b.code[r].Op == ir.Const }

// Fold makes an operand part of the instruction being selected, if it is an op that nothing else uses.
// The operand then emits nothing and has no register, and its own operands last until its user.
// A Load never moves past a store or a call, and nothing moves into the loop.
func (b *Builder) Fold(r ir.Ref, op ir.Op) bool {
	v := &b.values[r]
	if b.code[r].Op != op || v.users != 1 || b.loop.holds(b.now) && !b.loop.holds(r) {
		return false
	}
	v.folded = op != ir.Load || v.epoch == b.values[b.now].epoch
	return v.folded
}

// Folded reports whether r is part of its user.
func (b *Builder) Folded(r ir.Ref) bool { return b.values[r].folded }

// Avoid tells the allocator that the instruction being selected will Claim a register.
func (b *Builder) Avoid(r Register) {
	b.avoided |= r.Set()
	if b.loop.holds(b.now) {
		b.loop.clobbered |= r.Set()
	}
}
