package asm_amd64

import (
	"moontrace/asm"
	"moontrace/ir"
)

// family is an operation's forms: with an operand, and with an immediate of one or four bytes.
type family struct{ plain, short, long form }

var (
	adding      = family{add, addShort, addLong}
	subtracting = family{sub, subShort, subLong}
	multiplying = family{imul, imulShort, imulLong}
	masking     = family{and, andShort, andLong}
	comparing   = family{cmp, cmpShort, cmpLong}
)

var families = [...]*family{
	ir.Add: &adding, ir.AddChecked: &adding, ir.Sub: &subtracting, ir.SubChecked: &subtracting,
	ir.Mul: &multiplying, ir.MulChecked: &multiplying,
	ir.And: &masking, ir.Or: {or, orShort, orLong}, ir.Xor: {xor, xorShort, xorLong},
}

// with returns the shortest form that holds an immediate.
func (f *family) with(k int64, t ir.Type) form {
	if fits8(k) {
		return f.short.sized(t)
	}
	return f.long.sized(t)
}

func (m *machine) integerArithmetic(in *ir.Instr) {
	switch t := in.Type; in.Op {
	case ir.Add:
		m.sum(in)
	case ir.Mul:
		m.product(in)
	case ir.AddChecked, ir.SubChecked, ir.MulChecked:
		if !m.checkedInPlace(in) {
			m.binary(in)
		}
		m.exitIf(overflow)
	case ir.Div, ir.Mod:
		m.divide(in)
	case ir.Min, ir.Max:
		right := m.operand(in.B)
		result, replace := m.ResultFrom(in.A), greater
		if in.Op == ir.Max {
			replace = less
		}
		m.op(cmp.sized(t), result, right)
		m.opIf(cmovcc.sized(t), replace, result, right)
	case ir.Abs:
		result := m.ResultFrom(in.A)
		m.get(scratch, direct(result))
		m.opOn(neg.sized(t), scratch)
		m.opIf(cmovcc.sized(t), negative.not(), result, direct(scratch))
	case ir.Neg:
		m.opOn(neg.sized(t), m.ResultFrom(in.A))
	case ir.Not:
		m.opOn(not.sized(t), m.ResultFrom(in.A))
	case ir.ByteSwap:
		m.opOn(bswap.sized(t), m.ResultFrom(in.A))
	case ir.Shl, ir.Shr, ir.Sar, ir.Rol, ir.Ror:
		m.shift(in)
	default:
		m.binary(in)
	}
}

// binary emits an op that has a family, and leaves its flags.
func (m *machine) binary(in *ir.Instr) {
	forms := families[in.Op]
	k, ok := m.immediate(in.B)
	switch {
	case !ok:
		result, right := m.twoAddress(in, m.operand(in.B))
		m.op(forms.plain.sized(in.Type), result, right)
	case forms == &multiplying:
		left := m.operand(in.A)
		m.encode(forms.with(k, in.Type), 0, m.Result(asm.Any), none, left, k)
	case in.Op == ir.And && k == 0xff:
		left := m.operand(in.A)
		m.op(movzx8, m.Result(asm.Any), left)
	case in.Op == ir.And && k == 0xffff:
		left := m.operand(in.A)
		m.op(movzx16, m.Result(asm.Any), left)
	default:
		m.opImm(forms.with(k, in.Type), direct(m.ResultFrom(in.A)), k)
	}
}

// sum uses LEA wherever ADD would need a move or a shift first.
func (m *machine) sum(in *ir.Instr) {
	k, isImmediate := m.immediate(in.B)
	term := m.At(in.B)
	if m.Folded(in.B) && term.Op == ir.Load {
		m.binary(in)
		return
	}
	address := at(m.Use(in.A), 0)
	switch {
	case isImmediate:
		address.offset = int32(k)
	case m.Folded(in.B):
		address.index, address.scale = m.Use(term.A), uint8(m.At(term.B).K)
	default:
		address.index = m.read(in.B, scratch)
	}
	switch result := m.Result(asm.Any); {
	case result == address.base && isImmediate:
		m.opImm(adding.with(k, in.Type), direct(result), k)
	case result == address.base && address.scale == 0:
		m.op(add.sized(in.Type), result, direct(address.index))
	case result == address.index && address.scale == 0:
		m.op(add.sized(in.Type), result, direct(address.base))
	default:
		m.op(lea.sized(in.Type), result, address)
	}
}

func (m *machine) product(in *ir.Instr) {
	k, ok := m.immediate(in.B)
	if exponent, isPower := asm.Log2(k); ok && isPower {
		m.shiftLeft(in, exponent)
	} else if exponent, isPower := asm.Log2(k - 1); ok && isPower && exponent <= 3 {
		left := m.read(in.A, scratch)
		m.op(lea.sized(in.Type), m.Result(asm.Any), indexed(left, left, exponent, 0))
	} else {
		m.binary(in)
	}
}

// checkedInPlace adds to or subtracts from a Phi's register although the exit needs the old value.
func (m *machine) checkedInPlace(in *ir.Instr) bool {
	if in.Op == ir.MulChecked || m.Folded(in.B) {
		return false
	}
	k, isImmediate := m.immediate(in.B)
	right := asm.Source{Constant: true, Bits: uint64(k)}
	if !isImmediate {
		right = asm.Source{Location: m.Use(in.B).Location()}
	}
	left := m.Try(in.A)
	if !m.ResultInPlace(in, right) {
		return false
	}
	m.combine(families[in.Op], left, right)
	return true
}

// combine applies an operation on Ints to a register, with a constant or another register.
func (m *machine) combine(forms *family, left asm.Register, right asm.Source) {
	if k := int64(right.Bits); right.Constant {
		m.opImm(forms.with(k, ir.Int), direct(left), k)
	} else {
		m.op(forms.plain, left, direct(asm.Register(right.Location)))
	}
}

// shifts gives the forms that count by an immediate, by CL, and with BMI2 by any register.
var shifts = [...]struct{ immediate, byCL, byAny form }{
	ir.Shl: {shl, shlCL, shlx}, ir.Shr: {shr, shrCL, shrx}, ir.Sar: {sar, sarCL, sarx},
	ir.Rol: {immediate: rol, byCL: rolCL}, ir.Ror: {immediate: ror, byCL: rorCL},
}

func rotates(op ir.Op) bool { return op == ir.Rol || op == ir.Ror }

func (m *machine) needsCL(in *ir.Instr) bool {
	return !m.IsConstant(in.B) && (rotates(in.Op) || !m.has(BMI2))
}

func (m *machine) shift(in *ir.Instr) {
	forms, t := shifts[in.Op], in.Type
	mask := int64(asm.Width(t) - 1)
	count := m.At(in.B).K & mask
	switch {
	case m.needsCL(in):
		m.Claim(rcx)
		m.Copy(rcx, in.B)
		m.opOn(forms.byCL.sized(t), m.ResultFrom(in.A))
	case !m.IsConstant(in.B):
		left, right := m.operand(in.A), m.Use(in.B)
		m.encode(forms.byAny.sized(t), 0, m.Result(asm.Any), right, left, 0)
	case in.Op == ir.Shl:
		m.shiftLeft(in, uint8(count))
	case rotates(in.Op) && m.has(BMI2):
		if in.Op == ir.Rol {
			count = -count & mask
		}
		left := m.operand(in.A)
		m.encode(rorx.sized(t), 0, m.Result(asm.Any), none, left, count)
	default:
		m.opImm(forms.immediate.sized(t), direct(m.ResultFrom(in.A)), count)
	}
}

func (m *machine) shiftLeft(in *ir.Instr, count uint8) {
	if count == 1 {
		left := m.read(in.A, scratch)
		m.op(lea.sized(in.Type), m.Result(asm.Any), indexed(left, left, 0, 0))
		return
	}
	m.opImm(shl.sized(in.Type), direct(m.ResultFrom(in.A)), int64(count))
}
