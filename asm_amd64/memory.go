package asm_amd64

import (
	"moontrace/asm"
	"moontrace/heap"
	"moontrace/ir"
)

// narrowForms gives the load, the store and the store of an immediate for each width of an Int.
var narrowForms = [...]struct{ load, store, storeImmediate form }{
	ir.Natural:   {mov, store, storeImm},
	ir.Unsigned8: {movzx8, store8, storeImm8}, ir.Signed8: {movsx8, store8, storeImm8},
	ir.Unsigned16: {movzx16, store16, storeImm16}, ir.Signed16: {movsx16, store16, storeImm16},
}

func (m *machine) load(in *ir.Instr) {
	address := m.address(in)
	switch result := m.Result(asm.Any); {
	case in.Type == ir.Int:
		m.op(narrowForms[in.Access.Width].load, result, address)
	case in.Access.Width == ir.Float32:
		m.op(loadss, result, address)
		m.threeAddress(cvtss2sd, result, result, direct(result))
	default:
		m.get(result, address)
	}
}

func (m *machine) store(in *ir.Instr) {
	address, content := m.address(in), m.At(in.C)
	isImmediate := content.Op == ir.Const && storesImmediate(in, content)
	switch {
	case isImmediate && content.Type == ir.Int:
		m.opImm(narrowForms[in.Access.Width].storeImmediate, address, content.K)
	case isImmediate:
		m.opImm(storeImm64, address, content.K)
	case content.Type == ir.Int:
		m.op(narrowForms[in.Access.Width].store, m.read(in.C, scratch), address)
	case in.Access.Width == ir.Float32:
		source := m.read(in.C, floatScratch)
		m.threeAddress(cvtsd2ss, floatScratch, source, direct(source))
		m.op(storess, floatScratch, address)
	case m.Folded(in.C):
		m.put(address, m.boxInScratch(content).base)
	default:
		m.put(address, m.read(in.C, scratch))
	}
}

func (m *machine) allocate(in *ir.Instr) {
	cell := m.Result(0)
	var refill asm.Site
	if cursor, step, ok := m.Cursor(in); ok {
		m.get(cell, at(state, cursor+asm.CursorNext))
		m.op(lea64, scratch, at(cell, step))
		m.op(cmp64, scratch, at(state, cursor+asm.CursorLimit))
		refill = m.jumpIf(above)
		m.put(at(state, cursor+asm.CursorNext), scratch)
	} else {
		refill = m.Jump()
	}
	m.ToRareCall(refill, m.Here(), cell)
}

func (m *machine) barrier(in *ir.Instr) {
	m.opImm(testByte, at(m.read(in.A, scratch), asm.ObjectFlags), int64(heap.FlagBarrier))
	m.rareCallIf(notEqual)
}

// probe follows heap.Hash.Probe, with the node's index in the scratch register.
func (m *machine) probe(in *ir.Instr) {
	if !m.has(BMI2) {
		m.Claim(rcx)
	}
	hash, key := m.Use(in.A), m.Use(in.B)
	node := m.Result(0)
	if k := m.At(in.B); k.Op == ir.Const {
		m.LoadConstant(scratch, uint64(k.K)^uint64(k.K)>>32)
	} else {
		m.get(scratch, direct(key))
		m.opImm(shr64, direct(scratch), 32)
		m.op(xor64, scratch, direct(key))
	}
	m.op(imul64, scratch, at(hash, asm.HashMultiplier))
	if m.has(BMI2) {
		m.op(movzx8, node, at(hash, asm.HashShift))
		m.encode(shrx64, 0, scratch, node, direct(scratch), 0)
	} else {
		m.op(movzx8, rcx, at(hash, asm.HashShift))
		m.opOn(shrCL64, scratch)
	}
	again := m.Here()
	const halfNodeScale = 3
	_ = [1]struct{}{}[heap.NodeSize-2<<halfNodeScale] // Fails to compile unless a node has that size.
	m.op(lea64, node, indexed(scratch, scratch, 0, 0))
	m.op(lea64, node, indexed(hash, node, halfNodeScale, asm.HashNodes))
	m.op(cmp64, key, at(node, asm.NodeKey))
	found := m.skipIf(equal)
	m.opImm(addShort, direct(scratch), 1)
	m.op(and, scratch, at(hash, asm.HashMask))
	free := heap.Nil
	m.opImm(cmpShort64, at(node, asm.NodeKey), int64(free))
	m.aim(m.skipIf(notEqual), again)
	m.land(found)
}
