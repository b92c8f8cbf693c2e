package asm_amd64

import (
	"moontrace/asm"
	"moontrace/ir"
	"moontrace/mcode"
)

func (m *machine) call(in *ir.Instr) {
	if callee := m.Callee(in); callee.C {
		retry := m.Here()
		m.ToRareCall(m.jumpIf(m.loadCStack()), retry, asm.NoRegister)
		m.LoadConstant(cCallee, uint64(callee.Address))
		m.callC()
	} else {
		m.LoadConstant(upcallee, uint64(callee.Address))
		m.upcall()
	}
	switch {
	case m.Unused():
	case in.Type == ir.Float:
		m.get(m.Result(0), direct(xmm0))
	default: // Neither convention clears the upper half of a 32-bit result.
		m.op(mov.sized(in.Type), m.Result(0), direct(rax))
	}
}

// upcall returns into mcode.Enter, which calls the Go function in upcallee and then the next instruction.
func (m *machine) upcall() {
	next := m.loadCodeAddress(resume)
	m.opOn(ret, none)
	m.landSite(next)
}

// cCallee holds the address of a C function. It carries no argument, and need not be preserved.
const cCallee = r11

// loadCStack puts the top of the C stack in the scratch register, and returns the condition that there is none.
func (m *machine) loadCStack() condition {
	m.get(scratch, at(state, mcode.CStackOffset))
	m.op(test64, scratch, direct(scratch))
	return equal
}

// callC calls cCallee on the stack that loadCStack found.
func (m *machine) callC() {
	m.put(at(state, mcode.GoStackOffset), rsp)
	m.get(rsp, direct(scratch))
	m.LoadConstant(rax, cFloatArguments) // A variadic function wants a bound on the float arguments.
	m.opOn(callTo, cCallee)
	m.get(rsp, at(state, mcode.GoStackOffset))
}

func (m *machine) rareCallIf(c condition) {
	site := m.jumpIf(c)
	m.ToRareCall(site, m.Here(), asm.NoRegister)
}

// RareCall implements asm.Machine. It describes the call in the Context, with the return address in the
// scratch register. The stub comes back with the result there.
func (m *machine) RareCall(call *asm.RareCall) {
	for offset, source := range call.Description {
		m.putSource(at(state, offset), source)
	}
	back := m.loadCodeAddress(scratch)
	m.ToStub(m.Jump(), call.Stub)
	if call.Result == asm.NoRegister {
		m.ToOffset(back, call.Resume)
		return
	}
	m.landSite(back)
	m.get(call.Result, direct(scratch))
	m.ToOffset(m.Jump(), call.Resume)
}

func (m *machine) putSource(to operand, source asm.Source) {
	switch {
	case source.Constant && fits32(int64(source.Bits)):
		m.opImm(storeImm64, to, int64(source.Bits))
	case source.Constant || asm.IsSlot(source.Location):
		m.CopySource(scratch, source)
		m.put(to, scratch)
	default:
		m.put(to, asm.Register(source.Location))
	}
}

// jumpThroughCell leaves the cell in the scratch register, for StubInterpret.
func (m *machine) jumpThroughCell(in *ir.Instr) {
	switch cell := m.At(in.A); {
	case !m.Folded(in.A):
		m.Copy(scratch, in.A)
	case cell.Op == ir.Add:
		m.op(lea64, scratch, at(m.read(cell.A, scratch), int32(m.At(cell.B).K)))
	default:
		m.get(scratch, m.address(cell))
	}
	if sum := m.At(in.B); m.Folded(in.B) {
		m.op(lea64, base, at(m.read(sum.A, base), int32(m.At(sum.B).K)))
	} else {
		m.Copy(base, in.B)
	}
	m.op(jmpTo, none, at(scratch, ir.JumpCellOffset))
}
