package asm_amd64

import (
	"math"

	"moontrace/asm"
	"moontrace/ir"
)

// Select implements asm.Machine.
func (m *machine) Select(in *ir.Instr) {
	switch in.Op {
	case ir.Add, ir.Mul, ir.And, ir.Or, ir.Xor, ir.AddChecked, ir.MulChecked:
		if !m.IsConstant(in.B) && !m.foldTerm(in, in.B) && m.foldTerm(in, in.A) {
			in.A, in.B = in.B, in.A
		}
	case ir.Sub, ir.SubChecked, ir.Min, ir.Max:
		m.foldLoad(in.B)
	case ir.Div, ir.Mod:
		if in.Type != ir.Float && m.needsRDX(in) {
			m.Avoid(rdx)
		}
		m.foldLoad(in.B)
	case ir.Shl, ir.Shr, ir.Sar, ir.Rol, ir.Ror:
		if m.needsCL(in) {
			m.Avoid(rcx)
		}
	case ir.Guard, ir.Test:
		m.selectComparison(in)
	case ir.Select, ir.CallIf:
		m.Fold(in.C, ir.Test)
	case ir.Unbox, ir.Cast, ir.Bits, ir.Narrow, ir.SignExtend, ir.ZeroExtend, ir.ToFloat, ir.Truncate:
		m.foldLoad(in.A)
	case ir.Store:
		m.Fold(in.C, ir.Box)
	case ir.Probe:
		if !m.has(BMI2) {
			m.Avoid(rcx)
		}
	case ir.Jump:
		m.foldLoad(in.A)
		for _, r := range [...]ir.Ref{in.A, in.B} {
			if _, ok := m.immediate(m.At(r).B); ok {
				m.Fold(r, ir.Add)
			}
		}
	}
}

func (m *machine) foldLoad(r ir.Ref) bool {
	return m.At(r).Access.Width == ir.Natural && m.Fold(r, ir.Load)
}

// foldTerm folds a load, or in a sum a shift that LEA can do.
func (m *machine) foldTerm(in *ir.Instr, r ir.Ref) bool {
	if count, ok := m.immediate(m.At(r).B); ok && in.Op == ir.Add && count >= 0 && count <= 3 && m.Fold(r, ir.Shl) {
		return true
	}
	return m.foldLoad(r)
}

// selectComparison leaves a folded load in B, or in A if B is an immediate.
func (m *machine) selectComparison(in *ir.Instr) {
	swap := func() { in.A, in.B, in.Cond = in.B, in.A, in.Cond.Swapped() }
	a := m.At(in.A)
	if a.Type == ir.Float {
		// Unordered operands look like "below", so each condition has one order in which a single flag test is right.
		if in.Cond == ir.Lt || in.Cond == ir.Le || in.Cond == ir.UGt || in.Cond == ir.UGe {
			swap()
		}
		m.foldLoad(in.B)
		return
	}
	k, ok := m.immediate(in.B)
	switch {
	case !ok:
		if !m.foldLoad(in.B) && m.foldLoad(in.A) {
			swap()
		}
	case a.Access.Width != ir.Unsigned8 || k < 0 || k > math.MaxUint8:
		m.foldLoad(in.A)
	case m.Fold(in.A, ir.Load) && in.Cond >= ir.Lt && in.Cond < ir.ULt:
		in.Cond += ir.ULt - ir.Lt
	}
}

// Immediate implements asm.Machine.
func (m *machine) Immediate(in, k *ir.Instr) bool {
	small := k.Type != ir.Float && fits32(k.K)
	switch in.Op {
	case ir.Store:
		return k == m.At(in.C) && storesImmediate(in, k)
	case ir.Div, ir.Mod:
		return k == m.At(in.B) && k.Type != ir.Float
	case ir.Jump, ir.Neg, ir.Not:
		return true
	case ir.Load, ir.Select, ir.Min, ir.Max, ir.Probe, ir.Barrier:
		return false
	}
	return small
}

func storesImmediate(store, k *ir.Instr) bool { return fits32(k.K) && store.Access.Width != ir.Float32 }

// immediate returns an integer constant that an instruction can hold.
func (m *machine) immediate(r ir.Ref) (k int64, ok bool) {
	in := m.At(r)
	return in.K, in.Op == ir.Const && in.Type != ir.Float && fits32(in.K)
}

// operand returns r as it is cheapest to read. A general constant may be put in the scratch register.
func (m *machine) operand(r ir.Ref) operand {
	if m.Folded(r) {
		return m.address(m.At(r))
	}
	if register := m.Try(r); register != asm.NoRegister {
		return direct(register)
	}
	switch source := m.Source(r); {
	case !source.Constant:
		return inContext(source.Location)
	case source.Float:
		return literal(source.Bits)
	default:
		m.LoadConstant(scratch, source.Bits)
		return direct(scratch)
	}
}

// place is operand, except that it gives neither a literal nor the scratch register.
func (m *machine) place(r ir.Ref) operand {
	if m.IsConstant(r) {
		return direct(m.Use(r))
	}
	return m.operand(r)
}

// read returns a register that holds r, which is the given spare one unless r deserves its own.
func (m *machine) read(r ir.Ref, spare asm.Register) asm.Register {
	if register := m.Try(r); register != asm.NoRegister {
		return register
	}
	m.Copy(spare, r)
	return spare
}

func inContext(l ir.Location) operand { return at(state, asm.Offset(l)) }

// address returns the memory of a Load or Store. Its offset has room to reach the upper half of a word.
func (m *machine) address(in *ir.Instr) operand {
	address := at(m.Use(in.A), int32(in.K))
	if in.B != ir.None {
		address.index, address.scale = m.Use(in.B), in.Access.Scale
	}
	if !fits32(in.K) || !fits32(in.K+upperHalf) {
		far := m.Temporary(asm.Words)
		m.LoadConstant(far, uint64(in.K))
		m.op(add64, far, direct(address.base))
		address.base, address.offset = far, 0
	}
	return address
}

// upperHalf is the offset of the high 32 bits in a word.
const upperHalf = 4
