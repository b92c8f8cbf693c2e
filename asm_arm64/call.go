package asm_arm64

import (
	"moontrace/asm"
	"moontrace/ir"
	"moontrace/mcode"
)

func (m *machine) call(in *ir.Instr) {
	if callee := m.Callee(in); callee.C {
		m.Join()
		retry := m.Here()
		m.get(spare, inState(mcode.CStackOffset))
		m.ToRareCall(m.site(cbz64, spare, 0), retry, asm.NoRegister)
		m.enterCStack()
		m.loadLiteral(scratch, uint64(callee.Address))
		m.callC()
	} else {
		m.loadLiteral(upcallee, uint64(callee.Address))
		m.upcall()
	}
	switch {
	case m.Unused():
	case in.Type == ir.Float:
		m.move(m.Result(0), d0)
	case in.Type == ir.Int: // Neither convention clears the upper half of a 32-bit result.
		m.narrow(m.Result(0), x0)
	default:
		m.move(m.Result(0), x0)
	}
}

// upcall returns into mcode.Enter, which calls the Go function in upcallee and then the next instruction.
func (m *machine) upcall() {
	next := m.site(adr, resume, 0)
	m.op(ret, none, link, 0)
	m.land(next)
}

// enterCStack moves to the stack whose top is in the spare register. Go's SP and the way back to Enter go
// there, in a frame that keeps SP aligned to 16 bytes.
func (m *machine) enterCStack() {
	m.op(addImm64, scratch, sp, 0)
	m.sumWith(ir.Sub, ir.Word, sp, spare, 2*wordSize)
	m.accessPair(stpx, scratch, link, at(sp, 0))
}

// callC calls the function in the scratch register, and goes back to Go's stack.
func (m *machine) callC() {
	m.op(blr, none, scratch, 0)
	m.accessPair(ldpx, scratch, link, at(sp, 0))
	m.op(addImm64, sp, scratch, 0)
}

func (m *machine) callIf(in *ir.Instr) {
	if m.Folded(in.C) {
		m.rareCallAt(m.branch(m.At(in.C), true))
	} else {
		m.rareCallAt(m.site(cbnz, m.Use(in.C), 0))
	}
}

func (m *machine) rareCallAt(site asm.Site) { m.ToRareCall(site, m.Here(), asm.NoRegister) }

// RareCall implements asm.Machine. It describes the call in the Context, with the return address in the
// scratch register. The stub comes back with the result there.
func (m *machine) RareCall(call *asm.RareCall) {
	for offset, source := range call.Description {
		from := asm.Register(source.Location)
		if source.Constant || asm.IsSlot(source.Location) {
			m.CopySource(scratch, source)
			from = scratch
		}
		m.put(inState(offset), from)
	}
	back := m.site(adr, scratch, 0)
	m.ToStub(m.Jump(), call.Stub)
	if call.Result == asm.NoRegister {
		m.ToOffset(back, call.Resume)
		return
	}
	m.land(back)
	m.move(call.Result, scratch)
	m.ToOffset(m.Jump(), call.Resume)
}

// jumpThroughCell leaves the cell in the scratch register, for StubInterpret.
func (m *machine) jumpThroughCell(in *ir.Instr) {
	if m.Folded(in.A) {
		m.get(scratch, m.address(m.At(in.A), ldrx))
	} else {
		m.Copy(scratch, in.A)
	}
	sum := m.At(in.B)
	switch k := m.At(sum.B).K; {
	case !m.Folded(in.B):
		m.Copy(base, in.B)
	case fitsSum(k):
		m.sumWith(ir.Add, ir.Word, base, m.Use(sum.A), k)
	default:
		m.op(add64, base, m.Use(sum.A), plain(m.Use(sum.B)))
	}
	m.get(spare, at(scratch, ir.JumpCellOffset))
	m.op(br, none, spare, 0)
}
