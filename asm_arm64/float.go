package asm_arm64

import (
	"moontrace/asm"
	"moontrace/ir"
)

// floatForms has no fused form: results must be those of the interpreter, and of amd64.
var floatForms = [...]form{
	ir.Add: fadd, ir.Sub: fsub, ir.Mul: fmul, ir.Div: fdiv, ir.Neg: fneg, ir.Abs: fabs,
	ir.Sqrt: fsqrt, ir.Floor: frintm, ir.Ceil: frintp, ir.Trunc: frintz,
}

func (m *machine) floatArithmetic(in *ir.Instr) {
	left, right := m.Use(in.A), none
	if in.B != ir.None {
		right = m.Use(in.B)
	}
	m.op(floatForms[in.Op], m.Result(asm.Any), left, plain(right))
}
