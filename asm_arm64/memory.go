package asm_arm64

import (
	"moontrace/asm"
	"moontrace/heap"
	"moontrace/ir"
)

var narrowForms = [...]struct{ load, store form }{
	ir.Natural:   {ldrw, strw},
	ir.Unsigned8: {ldrb, strb}, ir.Signed8: {ldrsb, strb}, ir.Unsigned16: {ldrh, strh}, ir.Signed16: {ldrsh, strh},
	ir.Float32: {ldrs, strs},
}

// accessForms returns the load and the store of a type.
func accessForms(t ir.Type, width ir.Width) (load, store form) {
	switch {
	case t == ir.Int || width != ir.Natural:
		return narrowForms[width].load, narrowForms[width].store
	case t == ir.Float:
		return ldrd, strd
	}
	return ldrx, strx
}

// accessAlone is access, which leaves a volatile one out of any pair.
func (m *machine) accessAlone(in *ir.Instr, f form, r asm.Register, place address) {
	if in.Access.Class == ir.ClassVolatile {
		m.Join()
		defer m.Join()
	}
	m.access(f, r, place)
}

func (m *machine) load(in *ir.Instr) {
	f, _ := accessForms(in.Type, in.Access.Width)
	place := m.address(in, f)
	result := m.Result(asm.Any)
	switch m.accessAlone(in, f, result, place); f {
	case ldrsb, ldrsh:
		m.narrow(result, result)
	case ldrs:
		m.op(fcvtToD, result, result, 0)
	}
}

func (m *machine) store(in *ir.Instr) {
	content := m.At(in.C)
	_, f := accessForms(content.Type, in.Access.Width)
	source := zero
	switch {
	case content.Op == ir.Const && content.K == 0:
		f = [...]form{strb, strh, strw, strx}[f.scale()]
	case m.Folded(in.C):
		m.op(scvtf, floatScratch, m.Use(content.A), 0)
		f, source = strd, floatScratch
	case f == strs:
		m.op(fcvtToS, floatScratch, m.Use(in.C), 0)
		source = floatScratch
	default:
		source = m.Use(in.C)
	}
	m.accessAlone(in, f, source, m.address(in, f))
}

func (m *machine) allocate(in *ir.Instr) {
	cell := m.Result(0)
	var refill asm.Site
	if cursor, step, ok := m.Cursor(in); ok {
		m.get(cell, m.reach(state, int64(cursor+asm.CursorNext), ldrx))
		m.get(spare, m.reach(state, int64(cursor+asm.CursorLimit), ldrx))
		m.sumWith(ir.Add, ir.Word, scratch, cell, int64(step))
		m.op(subs64, zero, scratch, plain(spare))
		refill = m.jumpIf(above)
		m.put(m.reach(state, int64(cursor+asm.CursorNext), strx), scratch)
	} else {
		refill = m.Jump()
	}
	m.Join()
	m.ToRareCall(refill, m.Here(), cell)
}

const _ uint8 = 1<<12/(heap.MaxInlineCell+1) - 1 // Fails to compile unless a step is an immediate.

func (m *machine) barrier(in *ir.Instr) {
	bit, _ := asm.Log2(int64(heap.FlagBarrier))
	m.access(ldrb, scratch, at(m.Use(in.A), int64(asm.ObjectFlags)))
	m.rareCallAt(m.branchOnBit(scratch, bit, true))
}

// probe follows heap.Hash.Probe, with the node's index in the scratch register.
func (m *machine) probe(in *ir.Instr) {
	hash, key := m.Use(in.A), m.Use(in.B)
	node := m.Result(0)
	nodeScale, _ := asm.Log2(int64(heap.NodeSize))
	m.get(spare, at(hash, int64(asm.HashMultiplier)))
	m.op(eor64, scratch, key, shifted(key, lsr, 32))
	m.op(mul64, scratch, scratch, plain(spare))
	m.access(ldrb, spare, at(hash, int64(asm.HashShift)))
	m.op(lsrv64, scratch, scratch, plain(spare))
	again := m.Here()
	m.op(add64, node, hash, shifted(scratch, lsl, nodeScale))
	m.get(spare, at(node, int64(asm.HashNodes+asm.NodeKey)))
	m.op(subs64, zero, spare, plain(key))
	found := m.jumpIf(equal)
	free := heap.Nil
	m.compareWith(ir.Word, spare, int64(free))
	m.access(ldrw, spare, at(hash, int64(asm.HashMask)))
	m.sumWith(ir.Add, ir.Int, scratch, scratch, 1)
	m.op(and, scratch, scratch, plain(spare))
	m.aim(m.jumpIf(notEqual), again)
	m.land(found)
	m.sumWith(ir.Add, ir.Word, node, node, int64(asm.HashNodes))
}
