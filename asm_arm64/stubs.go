package asm_arm64

import (
	"moontrace/asm"
	"moontrace/ir"
	"moontrace/mcode"
)

// PrepareExit implements asm.Machine. The id goes in the scratch register.
func (m *machine) PrepareExit(id mcode.ExitID, undo *asm.Undo) {
	switch undo.Op {
	case ir.AddChecked:
		m.combine(ir.Sub, undo.Result, undo.Result, undo.Operand)
	case ir.SubChecked:
		m.combine(ir.Add, undo.Result, undo.Result, undo.Operand)
	}
	m.LoadConstant(scratch, uint64(id))
}

// Stub implements asm.Machine.
func (m *machine) Stub(stub asm.Stub) {
	switch stub {
	case asm.StubExit:
		m.transfer(allocatable, true)
		m.leave()
	case asm.StubInterpret:
		m.put(inState(mcode.CellOffset), scratch)
		m.LoadConstant(scratch, uint64(mcode.NoExit))
		m.leave()
	case asm.StubRareGo:
		m.rareStub(allocatable, m.rareUpcall)
	case asm.StubRareGoWords:
		m.rareStub(allocatable&asm.Words, m.rareUpcall)
	case asm.StubRareC:
		m.rareStub(allocatable&^registers.C.Preserved, m.rareCCall)
	}
}

// transfer saves or restores some registers. It goes through the spare one, from which pairs can reach them all.
func (m *machine) transfer(set asm.Set, saves bool) {
	m.sumWith(ir.Add, ir.Word, spare, state, int64(mcode.RegistersOffset))
	for register := range set.All {
		if place := at(spare, wordSize*int64(register)); saves {
			m.put(place, register)
		} else {
			m.get(register, place)
		}
	}
}

const _ = uint(1<<12 - 1 - mcode.RegistersOffset) // Fails to compile unless the offset is an immediate.

// leave returns from Enter, with the exit's id in the scratch register.
func (m *machine) leave() {
	m.access(strw, scratch, inState(mcode.ExitOffset))
	m.put(inState(mcode.BaseOffset), base)
	m.LoadConstant(upcallee, 0)
	m.op(ret, none, link, 0)
}

func (m *machine) rareStub(kept asm.Set, call func()) {
	m.put(inState(mcode.RareResumeOffset), scratch)
	m.transfer(kept, true)
	call()
	m.move(scratch, x0)
	m.transfer(kept, false)
	m.get(spare, inState(mcode.RareResumeOffset))
	m.op(br, none, spare, 0)
}

func (m *machine) loadRareCall(convention *asm.Convention) {
	for offset, register := range convention.RareDescription(scratch) {
		m.get(register, inState(offset))
	}
}

func (m *machine) rareUpcall() {
	m.loadRareCall(&registers.Go)
	m.upcall()
}

func (m *machine) rareCCall() {
	again := m.Here()
	m.get(spare, inState(mcode.CStackOffset))
	mapped := m.site(cbnz64, spare, 0)
	m.transfer(registers.C.Preserved, true)
	m.loadParts(upcallee, uint64(m.MapCStack()), ir.Word) // A stub has no literals.
	m.upcall()
	m.transfer(registers.C.Preserved, false)
	m.aim(m.Jump(), again)
	m.land(mapped)
	m.enterCStack()
	m.loadRareCall(&registers.C)
	m.callC()
}
