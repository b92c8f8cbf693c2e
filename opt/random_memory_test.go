package opt_test

import (
	"maps"
	"slices"

	"moontrace/ir"
)

// The random recorder's actions on memory.

func (g *recorder) load(at ir.Instr, t ir.Type) ir.Ref {
	at.Op, at.Type = ir.Load, t
	return g.emit(at)
}

func (g *recorder) store(at ir.Instr, content ir.Ref) {
	at.Op, at.C = ir.Store, content
	g.emit(at)
}

func (g *recorder) slotAt(slot ir.Slot) ir.Instr {
	return ir.Instr{A: g.op(ir.Base, ir.Word), K: int64(slot) * 8, Access: ir.Access{Class: ir.ClassStack}}
}

func (g *recorder) anySlot() ir.Slot { return ir.Slot(firstSlot + g.IntN(slotCount)) }

func (g *recorder) slot(slot ir.Slot) ir.Ref {
	if g.slots[slot] == ir.None {
		g.slots[slot] = g.load(g.slotAt(slot), ir.Value)
	}
	return g.boxed(g.slots[slot])
}

func (g *recorder) setSlot(slot ir.Slot, r ir.Ref) {
	g.slots[slot], g.dirty[slot], g.branch = r, true, 0
}

func (g *recorder) readSlot() {
	slot := g.anySlot()
	g.unbox(g.slot(slot), slotKind(slot))
}

func (g *recorder) writeSlot() {
	slot := g.anySlot()
	r := g.ofKind(slotKind(slot))
	if g.oneIn(4) {
		r = g.boxed(r)
	}
	g.setSlot(slot, r)
}

// count steps an induction variable.
func (g *recorder) count() {
	slot := ir.Slot(firstSlot) + ir.Slot(anInteger)
	if i := g.keep(g.op(ir.Unbox, ir.Int, g.slot(slot))); i != ir.None {
		if next := g.keep(g.op(pick(g.dice, ir.Add, ir.AddChecked), ir.Int, i, g.int(pick[int32](g.dice, 1, 1, -1)))); next != ir.None {
			g.setSlot(slot, next)
		}
	}
}

// access loads or stores a Value.
func (g *recorder) access(at ir.Instr, k kind) (stored bool) {
	if stored = g.oneIn(2); stored {
		g.store(at, g.boxed(g.ofKind(k)))
	} else {
		g.unbox(g.load(at, ir.Value), k)
	}
	return stored
}

func (g *recorder) fieldAt(table ir.Ref, i int) ir.Instr {
	return ir.Instr{A: table, K: int64(fieldsAt + 8*i), Access: ir.Access{Class: ir.ClassField, Key: uint16(pick(g.dice, 0, i+1, i+1))}}
}

func (g *recorder) field() {
	table, i := g.any(ir.Table), g.IntN(fieldCount)
	if g.access(g.fieldAt(table, i), kind(i)) {
		g.op(ir.Barrier, ir.Void, table)
	}
}

// follow goes from a slot or a recent table to the one that it holds, and uses that.
func (g *recorder) follow() {
	if g.oneIn(2) {
		g.unbox(g.slot(g.tableSlot()), aTable)
	}
	g.access(g.fieldAt(g.any(ir.Table), int(aTable)), aTable)
	g.access(g.fieldAt(g.any(ir.Table), int(aNumber)), aNumber)
}

func (g *recorder) tableSlot() ir.Slot { return firstSlot + ir.Slot(aTable+kindCount*kind(g.IntN(2))) }

func headerAt(table ir.Ref, offset int64) ir.Instr {
	return ir.Instr{A: table, K: offset, Access: ir.Access{Class: ir.ClassHeader}}
}

func (g *recorder) element() {
	root := g.second(ir.Int)
	if g.machine.Result(root) >= arrayLength {
		root = g.op(ir.And, ir.Int, root, g.int(pick[int32](g.dice, 1, 3)))
	}
	for range 1 + g.IntN(3) {
		table, index := g.any(ir.Table), root
		if g.oneIn(2) {
			index = g.op(pick(g.dice, ir.Add, ir.AddChecked), ir.Int, root, g.int(pick[int32](g.dice, -1, 1, 2)))
		}
		size := g.load(headerAt(table, sizeAt), ir.Int)
		if g.emit(ir.Instr{Op: ir.Guard, Cond: ir.ULt, A: index, B: size, Snapshot: g.snapshot(ir.Speculation)}) == ir.None {
			continue
		}
		at := ir.Instr{A: g.load(headerAt(table, arrayAt), ir.Word), B: index, Access: ir.Access{Class: ir.ClassArray, Scale: 3}}
		if g.access(at, pick(g.dice, aNumber, aNumber, aNumber, aTable)) {
			g.op(ir.Barrier, ir.Void, table, index)
		}
	}
}

func (g *recorder) header() {
	switch table := g.any(ir.Table); g.IntN(3) {
	case 0:
		g.store(headerAt(table, sizeAt), g.op(ir.Sub, ir.Int, g.int(arrayLength), g.op(ir.And, ir.Int, g.any(ir.Int), g.int(1))))
	case 1:
		g.store(headerAt(table, arrayAt), g.load(headerAt(g.any(ir.Table), arrayAt), ir.Word))
	default:
		g.keep(g.load(ir.Instr{A: table}, ir.Word))
	}
}

func (g *recorder) allocate() {
	table := g.emit(ir.Instr{Op: ir.Alloc, Type: ir.Table, K: tableSize})
	g.store(ir.Instr{A: table, K: fixedAt}, g.any(ir.Word))
	g.store(headerAt(table, arrayAt), g.op(ir.Add, ir.Word, table, g.constant(ir.Word, inlineAt)))
	g.store(headerAt(table, sizeAt), g.int(arrayLength))
	for i := range fieldCount {
		content := g.constant(ir.Value, uint64(g.value(kind(i))))
		if !g.oneIn(3) {
			content = g.boxed(g.ofKind(kind(i)))
		}
		g.store(g.fieldAt(table, i), content)
	}
	for i := range int64(arrayLength) {
		g.store(ir.Instr{A: table, K: inlineAt + 8*i, Access: ir.Access{Class: ir.ClassArray}}, g.boxed(g.second(ir.Float)))
	}
	if g.keep(table); g.oneIn(2) {
		g.setSlot(g.tableSlot(), table)
	}
}

func (g *recorder) rawAccess() {
	at := ir.Instr{A: g.constant(ir.Word, rawAddress), K: pick[int64](g.dice, 0, 0, 1, 2, 4, 8), Access: ir.Access{Class: ir.ClassRaw}}
	if !g.oneIn(3) {
		at.A = g.load(ir.Instr{A: g.op(ir.State, ir.Word), K: rawPointersAt + 8*g.Int64N(2), Access: ir.Access{Class: ir.ClassState}}, ir.Word)
	}
	if g.oneIn(4) {
		at.A = g.op(ir.Add, ir.Word, at.A, g.constant(ir.Word, g.Uint64N(9)))
	}
	if g.oneIn(3) {
		t := pick(g.dice, ir.Int, ir.Word)
		at.B = g.op(ir.Add, t, g.op(ir.And, t, g.any(t), g.constant(t, 3)), g.constant(t, g.Uint64N(4)))
		at.Access.Scale = uint8(g.IntN(4))
	}
	for range 1 + g.IntN(3) {
		t := pick(g.dice, ir.Int, ir.Int, ir.Word, ir.Float)
		at.Access.Width = map[ir.Type]ir.Width{ir.Int: ir.Width(g.IntN(int(ir.Float32))), ir.Float: pick(g.dice, ir.Natural, ir.Float32)}[t]
		notNaN := func(r ir.Ref) ir.Ref {
			if t == ir.Float {
				return g.op(ir.Min, t, r, g.float(1e300))
			}
			return r
		}
		if g.oneIn(2) {
			g.store(at, notNaN(g.second(t)))
		} else {
			g.keep(notNaN(g.load(at, t)))
		}
	}
}

func (g *recorder) hashAccess() {
	key := g.boxed(g.any(ir.Int))
	node := g.op(ir.Probe, ir.Word, g.constant(ir.Word, hashAddress), key)
	if g.oneIn(4) {
		g.store(ir.Instr{A: node, Access: ir.Access{Class: ir.ClassHash}}, g.boxed(g.any(ir.Int)))
	}
	g.access(ir.Instr{A: node, K: 8, Access: ir.Access{Class: ir.ClassHash, Key: 1}}, anInteger)
}

func (g *recorder) call() {
	in, callee := ir.Instr{Op: ir.Call, A: g.any(ir.Table)}, pick(g.dice, hashing, getField, setField, rotate, logging)
	switch callee {
	case hashing:
		in.Type, in.A, in.B = ir.Int, g.any(ir.Int), g.any(ir.Word)
		in.C = g.op(ir.Args, ir.Void, g.any(ir.Int), g.op(ir.Args, ir.Void, g.any(ir.Int), g.any(ir.Word)))
	case getField:
		in.Type = ir.Value
	case setField:
		in.B = g.boxed(g.ofKind(anything))
	case logging:
		in.A = g.any(ir.Int)
	}
	if in.Type == ir.Void && g.oneIn(2) {
		in.Op, in.C = ir.CallIf, g.any(ir.Int)
	}
	if r := g.invoke(in, callee); in.Type == ir.Value {
		g.unbox(r, aNumber)
	} else {
		g.keep(r)
	}
}

func (g *recorder) invoke(in ir.Instr, callee *ir.Callee) ir.Ref {
	in.K, g.Callees = int64(len(g.Callees)), append(g.Callees, callee)
	return g.emit(in)
}

func (g *recorder) rarity() {
	switch g.IntN(7) {
	case 0:
		g.upvalue, g.branch = g.any(ir.Table), 0
	case 1:
		g.store(ir.Instr{A: g.op(ir.State, ir.Word), K: globalAt, Access: ir.Access{Class: ir.ClassState}}, g.boxed(g.any(ir.Table)))
	case 2:
		g.unbox(g.load(ir.Instr{A: g.op(ir.State, ir.Word), K: globalAt, Access: ir.Access{Class: ir.ClassState}}, ir.Value), aTable)
	case 3:
		g.emit(ir.Instr{Op: ir.Poll, Snapshot: g.snapshot(ir.Safepoint)})
	case 4:
		if len(g.dirty) == 0 && g.upvalue == ir.None {
			g.emit(ir.Instr{Op: ir.Guard, Cond: ir.Ne, A: g.iteration, B: g.int(3), Snapshot: g.snapshot(ir.Handover)})
		}
	case 5:
		if slot := g.anySlot(); !g.dirty[slot] {
			at := g.slotAt(slot)
			if g.oneIn(2) {
				at.A, at.K = g.op(ir.Add, ir.Word, at.A, g.constant(ir.Word, 8)), at.K-8
			}
			g.unbox(g.op(ir.Bits, ir.Value, g.load(at, pick(g.dice, ir.Word, ir.Value))), slotKind(slot))
		}
	default:
		for _, slot := range slices.Sorted(maps.Keys(g.dirty)) {
			g.store(g.slotAt(slot), g.boxed(g.slots[slot]))
		}
		clear(g.dirty)
		if g.branch = 0; g.oneIn(2) {
			g.invoke(ir.Instr{Op: ir.Call}, swapSlots)
			clear(g.slots)
		}
	}
}
