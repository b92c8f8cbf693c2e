package asm_amd64

import (
	"moontrace/asm"
	"moontrace/ir"
	"moontrace/mcode"
)

// PrepareExit implements asm.Machine. The id goes in the scratch register.
func (m *machine) PrepareExit(id mcode.ExitID, undo *asm.Undo) {
	switch undo.Op {
	case ir.AddChecked:
		m.combine(&subtracting, undo.Result, undo.Operand)
	case ir.SubChecked:
		m.combine(&adding, undo.Result, undo.Operand)
	}
	m.LoadConstant(scratch, uint64(id))
}

// Stub implements asm.Machine.
func (m *machine) Stub(stub asm.Stub) {
	switch stub {
	case asm.StubExit:
		m.save(allocatable)
		m.op(store, scratch, at(state, mcode.ExitOffset))
		m.leave()
	case asm.StubInterpret:
		m.put(at(state, mcode.CellOffset), scratch)
		m.opImm(storeImm, at(state, mcode.ExitOffset), int64(mcode.NoExit))
		m.leave()
	case asm.StubRareGo:
		m.rareStub(allocatable, m.rareUpcall)
	case asm.StubRareGoWords:
		m.rareStub(allocatable&asm.Words, m.rareUpcall)
	case asm.StubRareC:
		m.rareStub(allocatable, m.rareCCall)
	}
}

func (m *machine) save(set asm.Set) {
	for register := range set.All {
		m.put(inContext(register.Location()), register)
	}
}

func (m *machine) leave() {
	m.put(at(state, mcode.BaseOffset), base)
	m.LoadConstant(upcallee, 0)
	m.opOn(ret, none)
}

func (m *machine) rareStub(kept asm.Set, call func()) {
	m.put(at(state, mcode.RareResumeOffset), scratch)
	m.save(kept)
	call()
	for register := range kept.All {
		m.get(register, inContext(register.Location()))
	}
	m.op(jmpTo, none, at(state, mcode.RareResumeOffset))
}

func (m *machine) loadRareCall(callee asm.Register, convention *asm.Convention) {
	for offset, register := range convention.RareDescription(callee) {
		m.get(register, at(state, offset))
	}
}

func (m *machine) rareUpcall() {
	m.loadRareCall(upcallee, &registers.Go)
	m.upcall()
}

func (m *machine) rareCCall() {
	mapped := m.skipIf(m.loadCStack().not())
	m.LoadConstant(upcallee, uint64(m.MapCStack()))
	m.upcall()
	m.loadCStack()
	m.land(mapped)
	m.loadRareCall(cCallee, &registers.C)
	m.callC()
}
