package asm_arm64

import (
	"moontrace/asm"
	"moontrace/ir"
)

// family is an operation's forms: with a shifted register, with an immediate, and with the opposite of either.
// A sum has an opposite immediate, and a logical operation an opposite register.
type family struct{ plain, immediate, opposite form }

var families = [...]family{
	ir.Add: {add, addImm, subImm}, ir.AddChecked: {adds, addsImm, subsImm},
	ir.Sub: {sub, subImm, addImm}, ir.SubChecked: {subs, subsImm, addsImm},
	ir.And: {and, andImm, bic}, ir.Or: {orr, orrImm, orn}, ir.Xor: {eor, eorImm, eon},
}

func (m *machine) integerArithmetic(in *ir.Instr) {
	switch in.Op {
	case ir.Add, ir.Sub:
		m.sum(in)
	case ir.AddChecked, ir.SubChecked:
		m.checkedSum(in)
	case ir.And, ir.Or, ir.Xor:
		m.bitwise(in)
	case ir.Mul:
		m.product(in)
	case ir.MulChecked:
		m.op(smull, scratch, m.Use(in.A), plain(m.Use(in.B)))
		m.narrow(m.Result(asm.Any), scratch)
		m.op(subsSigned, zero, scratch, plain(scratch))
		m.exitIf(notEqual)
	case ir.Div, ir.Mod:
		m.divide(in)
	case ir.Shl, ir.Shr, ir.Sar, ir.Rol, ir.Ror:
		m.shift(in)
	default:
		m.unary(in)
	}
}

func (m *machine) unary(in *ir.Instr) {
	t, source := in.Type, m.Use(in.A)
	switch result := m.Result(asm.Any); in.Op {
	case ir.Abs:
		m.op(subsImm.sized(t), zero, source, 0)
		m.op(csneg.sized(t), result, source, greaterOrEqual.choosing(source))
	case ir.Neg:
		m.op(sub.sized(t), result, zero, plain(source))
	case ir.Not:
		m.op(orn.sized(t), result, zero, plain(source))
	default:
		m.op(rev.sized(t), result, source, 0)
	}
}

// sumWith emits a sum or difference with a constant that fitsSum. Its opposite sets the same flags.
func (m *machine) sumWith(op ir.Op, t ir.Type, to, from asm.Register, k int64) {
	f := families[op].immediate
	if k < 0 {
		f = families[op].opposite
	}
	magnitude, _ := arithmetic(asm.Magnitude(k))
	m.op(f.sized(t), to, from, magnitude)
}

func (m *machine) sum(in *ir.Instr) {
	left, term := m.Use(in.A), m.At(in.B)
	if k, ok := m.immediate(in); ok {
		m.sumWith(in.Op, in.Type, m.Result(asm.Any), left, k)
		return
	}
	f, accumulate, extend := add.sized(in.Type), madd, addSigned
	if in.Op == ir.Sub {
		f, accumulate, extend = sub.sized(in.Type), msub, subSigned
	}
	switch {
	case m.Folded(in.B) && term.Op == ir.Mul:
		x, y := m.Use(term.A), m.Use(term.B)
		m.op(accumulate.sized(in.Type), m.Result(asm.Any), x, plain(y)|third(left))
		return
	case m.Folded(in.B) && term.Op == ir.SignExtend:
		f = extend
	}
	right := m.term(in.B)
	m.op(f, m.Result(asm.Any), left, right)
}

// checkedSum may change a Phi's register although the exit needs the old value.
func (m *machine) checkedSum(in *ir.Instr) {
	k, isImmediate := m.immediate(in)
	right := asm.Source{Constant: true, Bits: uint64(k)}
	if !isImmediate {
		right = asm.Source{Location: m.Use(in.B).Location()}
	}
	left := m.Use(in.A)
	result := left
	if !m.ResultInPlace(in, right) {
		result = m.Result(asm.Any)
	}
	m.combine(in.Op, result, left, right)
	m.exitIf(overflow)
}

// combine emits a sum or difference of Ints, with a constant that fitsSum or another register.
func (m *machine) combine(op ir.Op, to, left asm.Register, right asm.Source) {
	if right.Constant {
		m.sumWith(op, ir.Int, to, left, int64(right.Bits))
	} else {
		m.op(families[op].plain, to, left, plain(asm.Register(right.Location)))
	}
}

func (m *machine) bitwise(in *ir.Instr) {
	t, forms := in.Type, families[in.Op]
	if m.Folded(in.A) {
		shift := m.At(in.A)
		_, first := m.constantShift(shift)
		count, _ := asm.Log2(m.At(in.B).K + 1)
		source := m.Use(shift.A)
		m.op(ubfm.sized(t), m.Result(asm.Any), source, bitField(first, min(first+count, asm.Width(t))-1))
		return
	}
	left, f := m.Use(in.A), forms.plain
	var right fields
	if k, ok := m.immediate(in); ok {
		f = forms.immediate
		right, _ = logical(uint64(k), t)
	} else if right = m.term(in.B); m.Folded(in.B) && m.At(in.B).Op == ir.Not {
		f = forms.opposite
	}
	m.op(f.sized(t), m.Result(asm.Any), left, right)
}

func (m *machine) product(in *ir.Instr) {
	t, left := in.Type, m.Use(in.A)
	k, ok := m.immediate(in)
	if !ok {
		right := m.Use(in.B)
		m.op(mul.sized(t), m.Result(asm.Any), left, plain(right))
	} else if exponent, isPower := asm.Log2(k); isPower {
		m.shiftBy(lsl, t, m.Result(asm.Any), left, exponent)
	} else {
		exponent, _ = asm.Log2(k - 1)
		m.op(add.sized(t), m.Result(asm.Any), left, shifted(left, lsl, exponent))
	}
}

var shifts = [...]struct {
	kind       shift
	byRegister form
}{ir.Shl: {lsl, lslv}, ir.Shr: {lsr, lsrv}, ir.Sar: {asr, asrv}, ir.Rol: {ror, rorv}, ir.Ror: {ror, rorv}}

// constantShift returns what a shift or rotation by a constant does.
func (m *machine) constantShift(in *ir.Instr) (kind shift, amount uint8) {
	count := m.At(in.B).K
	if in.Op == ir.Rol {
		count = -count
	}
	return shifts[in.Op].kind, uint8(count) & (asm.Width(in.Type) - 1)
}

func (m *machine) shift(in *ir.Instr) {
	source := m.Use(in.A)
	if m.IsConstant(in.B) {
		kind, amount := m.constantShift(in)
		m.shiftBy(kind, in.Type, m.Result(asm.Any), source, amount)
		return
	}
	count := m.Use(in.B)
	if in.Op == ir.Rol {
		m.op(sub, scratch, zero, plain(count))
		count = scratch
	}
	m.op(shifts[in.Op].byRegister.sized(in.Type), m.Result(asm.Any), source, plain(count))
}

func (m *machine) shiftBy(kind shift, t ir.Type, to, from asm.Register, amount uint8) {
	switch last := asm.Width(t) - 1; kind {
	case lsl:
		m.op(ubfm.sized(t), to, from, bitField(-amount&last, last-amount))
	case lsr:
		m.op(ubfm.sized(t), to, from, bitField(amount, last))
	case asr:
		m.op(sbfm.sized(t), to, from, bitField(amount, last))
	case ror:
		m.op(extr.sized(t), to, from, plain(from)|bitField(0, amount))
	}
}

func (m *machine) signExtend(to, from asm.Register) { m.op(sbfm64, to, from, bitField(0, 31)) }

// mask keeps the bits of a constant that is a logical immediate.
func (m *machine) mask(t ir.Type, to, from asm.Register, k uint64) {
	encoded, _ := logical(k, t)
	m.op(andImm.sized(t), to, from, encoded)
}
