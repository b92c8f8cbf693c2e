package asm_arm64

import (
	"moontrace/asm"
	"moontrace/ir"
)

// Select implements asm.Machine.
func (m *machine) Select(in *ir.Instr) {
	switch in.Op {
	case ir.Add, ir.Sub, ir.And, ir.Or, ir.Xor, ir.AddChecked, ir.SubChecked:
		switch {
		case in.Type == ir.Float:
		case m.IsConstant(in.B):
			if m.extractsBits(in) {
				m.Fold(in.A, ir.Shr)
			}
		case !m.foldTerm(in, in.B) && in.Op.Is(ir.Commutes) && m.foldTerm(in, in.A):
			in.A, in.B = in.B, in.A
		}
	case ir.Guard, ir.Test:
		m.foldShift(in.B, false)
	case ir.Select, ir.CallIf:
		m.Fold(in.C, ir.Test)
	case ir.Unbox:
		if in.Type == ir.Float && m.At(in.A).Access.Class != ir.ClassVolatile {
			m.Fold(in.A, ir.Load)
		}
	case ir.Store:
		if m.At(m.At(in.C).A).Type == ir.Int {
			m.Fold(in.C, ir.Box)
		}
	case ir.Jump:
		m.Fold(in.A, ir.Load)
		if m.IsConstant(m.At(in.B).B) {
			m.Fold(in.B, ir.Add)
		}
	}
}

// foldTerm folds what the second operand of a sum or a logical instruction can do on its way in.
func (m *machine) foldTerm(in *ir.Instr, r ir.Ref) bool {
	switch term := m.At(r); in.Op {
	case ir.And, ir.Or, ir.Xor:
		return m.foldShift(r, true) || m.Fold(r, ir.Not)
	case ir.Add, ir.Sub:
		if !m.Immediate(term, m.At(term.B)) && m.Fold(r, ir.Mul) || m.Fold(r, ir.SignExtend) || m.Fold(r, ir.ZeroExtend) {
			return true
		}
		return m.foldShift(r, false)
	}
	return false
}

func (m *machine) foldShift(r ir.Ref, orRotation bool) bool {
	in := m.At(r)
	isShift := in.Op == ir.Shl || in.Op == ir.Shr || in.Op == ir.Sar || orRotation && (in.Op == ir.Rol || in.Op == ir.Ror)
	return isShift && m.IsConstant(in.B) && m.Fold(r, in.Op)
}

// extractsBits reports whether an op with a constant is a mask of low bits, on something that has a constant too.
func (m *machine) extractsBits(in *ir.Instr) bool {
	mask := m.At(in.B).K
	_, isLow := asm.Log2(mask + 1)
	return in.Op == ir.And && isLow && mask != 0 && m.IsConstant(m.At(in.A).B)
}

// Immediate implements asm.Machine.
func (m *machine) Immediate(in, k *ir.Instr) bool {
	switch in.Op {
	case ir.Jump, ir.Unbox:
		return true
	case ir.Store:
		return k == m.At(in.C) && k.K == 0
	case ir.Select, ir.Min, ir.Max:
		return k.K == 0 && k.Type != ir.Float
	}
	if k.Op != ir.Const || k != m.At(in.B) {
		return false
	}
	if k.Type == ir.Float {
		return (in.Op == ir.Guard || in.Op == ir.Test) && k.K == 0
	}
	_, isPower := asm.Log2(k.K)
	switch in.Op {
	case ir.Shl, ir.Shr, ir.Sar, ir.Rol, ir.Ror:
		return true
	case ir.Div:
		return m.HasDivisor(in)
	case ir.Mod:
		return isPower
	case ir.Mul:
		_, followsPower := asm.Log2(k.K - 1)
		return isPower || followsPower
	case ir.Add, ir.Sub, ir.AddChecked, ir.SubChecked:
		return fitsSum(k.K)
	case ir.Guard, ir.Test:
		if in.Cond < ir.AnyBit {
			return fitsSum(k.K)
		}
		fallthrough
	case ir.And, ir.Or, ir.Xor:
		_, ok := logical(uint64(k.K), k.Type)
		return ok
	}
	return false
}

func fitsSum(k int64) bool {
	_, ok := arithmetic(asm.Magnitude(k))
	return ok
}

// immediate returns the operand B, if it is a constant that the instruction holds.
func (m *machine) immediate(in *ir.Instr) (k int64, ok bool) {
	b := m.At(in.B)
	return b.K, m.Immediate(in, b)
}

// source is Use for a place where the zero register will do.
func (m *machine) source(r ir.Ref) asm.Register {
	if in := m.At(r); in.Op == ir.Const && in.K == 0 && in.Type != ir.Float {
		return zero
	}
	return m.Use(r)
}

// term returns r as a shifted register.
func (m *machine) term(r ir.Ref) fields {
	in := m.At(r)
	switch {
	case !m.Folded(r):
		return plain(m.Use(r))
	case in.Op >= ir.Shl && in.Op <= ir.Ror:
		kind, amount := m.constantShift(in)
		return shifted(m.Use(in.A), kind, amount)
	}
	return plain(m.Use(in.A)) // The form does the rest.
}

// address returns the memory of a Load or Store of some form. It may use the spare register.
func (m *machine) address(in *ir.Instr, f form) address {
	from := m.Use(in.A)
	if in.B == ir.None {
		return m.reach(from, in.K, f)
	}
	index, scale := m.Use(in.B), in.Access.Scale
	switch {
	case in.K == 0 && (scale == 0 || scale == f.scale()):
		return address{base: from, index: index, scaled: scale != 0}
	case fitsOffset(in.K, f.scale()):
		m.op(add64, spare, from, shifted(index, lsl, scale))
		return at(spare, in.K)
	}
	m.LoadConstant(spare, uint64(in.K))
	m.op(add64, spare, spare, shifted(index, lsl, scale))
	return address{base: from, index: spare}
}

// reach returns the address at any offset from a register. It may use the spare register.
func (m *machine) reach(from asm.Register, offset int64, f form) address {
	if fitsOffset(offset, f.scale()) {
		return at(from, offset)
	}
	m.LoadConstant(spare, uint64(offset))
	return address{base: from, index: spare}
}
