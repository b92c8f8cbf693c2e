package opt_test

import (
	"maps"
	"math"
	"slices"

	"moontrace/heap"
	"moontrace/ir"
	"moontrace/ir/irtest"
)

// recorder makes a random trace with no optimization at all. Like the real one it runs what it
// emits, and picks the guards that pass. The trace keeps the IR's preconditions in every world.
type recorder struct {
	dice
	ir.Trace
	machine *irtest.Machine
	pools   [ir.TypeCount][]ir.Ref
	slots   map[ir.Slot]ir.Ref
	dirty   map[ir.Slot]bool
	upvalue ir.Ref
	branch  ir.SnapshotID // The last Branch snapshot, while guards can share it.

	iteration ir.Ref
}

var actions = []func(*recorder){
	(*recorder).intArithmetic, (*recorder).wordArithmetic, (*recorder).floatArithmetic, (*recorder).integerTree,
	(*recorder).conversion, (*recorder).comparison, (*recorder).choice, (*recorder).readSlot, (*recorder).writeSlot,
	(*recorder).count, (*recorder).field, (*recorder).element, (*recorder).header, (*recorder).allocate,
	(*recorder).rawAccess, (*recorder).hashAccess, (*recorder).call, (*recorder).rarity,
}

func record(seed uint64) *ir.Trace {
	g := &recorder{dice: newDice(seed, 0), machine: newWorld(seed, 0).machine(), slots: map[ir.Slot]ir.Ref{}, dirty: map[ir.Slot]bool{}}
	g.Code, g.Snapshots = []ir.Instr{{}}, []ir.Snapshot{{}}
	if g.oneIn(4) {
		g.keep(g.emit(ir.Instr{Op: ir.Param, Type: ir.Int}))
		g.keep(g.emit(ir.Instr{Op: ir.Param, Type: ir.Float, K: 1}))
	}
	counter := ir.Instr{A: g.op(ir.State, ir.Word), K: counterAt, Access: ir.Access{Class: ir.ClassVolatile}}
	g.iteration = g.op(ir.Add, ir.Int, g.load(counter, ir.Int), g.int(1))
	g.store(counter, g.iteration)
	g.guard(ir.Lt, g.iteration, g.int(7))

	// A few kinds of action to each trace make their rules meet more often than all would.
	chosen := []func(*recorder){(*recorder).readSlot, (*recorder).writeSlot}
	for range 1 + g.IntN(7) {
		chosen = append(chosen, pick(g.dice, actions...))
	}
	switch g.IntN(4) {
	case 0:
		chosen = append(chosen, (*recorder).allocate, (*recorder).field, (*recorder).follow)
	case 1:
		g.count()
		g.unbox(g.slot(firstSlot+ir.Slot(anInteger+kindCount)), anInteger)
		chosen = []func(*recorder){(*recorder).integerTree, (*recorder).intArithmetic, pick(g.dice, actions...)}
	}
	for range 2 + g.IntN(pick(g.dice, 6, 15, 40)) {
		pick(g.dice, chosen...)(g)
		// Without a user, a wrong result would go unnoticed.
		if last := ir.Ref(len(g.Code) - 1); g.At(last).Type == ir.Int && g.oneIn(2) {
			g.invoke(ir.Instr{Op: ir.Call, A: last}, logging)
		}
	}
	for range g.IntN(4) {
		g.writeSlot()
	}
	g.upvalue = ir.None
	g.Code = append(g.Code, ir.Instr{Op: ir.Exit, Snapshot: g.snapshot(ir.Safepoint)})
	if !g.oneIn(5) {
		g.Code = append(g.Code, ir.Instr{Op: ir.Repeat})
	}
	return &g.Trace
}

// snapshot gives each snapshot a PC of its own.
func (g *recorder) snapshot(reason ir.Reason) ir.SnapshotID {
	if reason == ir.Branch && g.branch != 0 && g.oneIn(2) {
		return g.branch
	}
	id := ir.SnapshotID(len(g.Snapshots))
	snapshot := ir.Snapshot{Resume: ir.Resume{PC: uintptr(id), Reason: reason}}
	for _, slot := range slices.Sorted(maps.Keys(g.dirty)) {
		snapshot.Entries = append(snapshot.Entries, ir.Entry{Slot: slot, Ref: g.slots[slot]})
	}
	if g.upvalue != ir.None {
		snapshot.Entries = append(snapshot.Entries, ir.Entry{Slot: 1, Ref: g.upvalue, Upvalue: true})
	}
	if g.Snapshots = append(g.Snapshots, snapshot); reason == ir.Branch {
		g.branch = id
	}
	return id
}

// emit appends and runs an instruction, unless it would leave the trace.
func (g *recorder) emit(in ir.Instr) ir.Ref {
	if in.Op.Is(ir.Guards) && in.Snapshot == 0 {
		reason := ir.Branch
		if in.Type == ir.Int && (in.Op == ir.ToInt || in.Op == ir.Unbox) {
			reason = ir.Speculation
		}
		in.Snapshot = g.snapshot(reason)
	}
	r := ir.Ref(len(g.Code))
	g.Code = append(g.Code, in)
	if !g.machine.Step(&g.Trace, r) {
		g.Code = g.Code[:r]
		return ir.None
	}
	return r
}

func (g *recorder) op(op ir.Op, t ir.Type, operands ...ir.Ref) ir.Ref {
	operands = append(operands, ir.None, ir.None, ir.None)
	return g.emit(ir.Instr{Op: op, Type: t, A: operands[0], B: operands[1], C: operands[2]})
}

func (g *recorder) guard(cond ir.Cond, x, y ir.Ref) bool {
	return g.emit(ir.Instr{Op: ir.Guard, Cond: cond, A: x, B: y}) != ir.None
}

func (g *recorder) constant(t ir.Type, bits uint64) ir.Ref {
	return g.emit(ir.Instr{Op: ir.Const, Type: t, K: int64(bits)})
}

func (g *recorder) int(i int32) ir.Ref     { return g.constant(ir.Int, uint64(i)) }
func (g *recorder) float(f float64) ir.Ref { return g.constant(ir.Float, math.Float64bits(f)) }

func (g *recorder) keep(r ir.Ref) ir.Ref {
	if t := g.At(r).Type; t != ir.Void {
		g.pools[t] = append(g.pools[t], r)
	}
	return r
}

// any returns a recent result of a type, or a constant.
func (g *recorder) any(t ir.Type) ir.Ref {
	if pool := g.pools[t]; len(pool) > 0 && !g.oneIn(6) {
		return pool[len(pool)-1-g.IntN(min(len(pool), pick(g.dice, 1, 3, 8)))]
	}
	return g.anyConstant(t)
}

func (g *recorder) anyConstant(t ir.Type) ir.Ref {
	switch t {
	case ir.Int:
		return g.int(g.integer())
	case ir.Float:
		return g.float(g.number())
	case ir.Word:
		return g.constant(t, uint64(g.integer())<<pick(g.dice, 0, 0, 32))
	case ir.Table:
		return g.constant(t, g.oldTable())
	}
	return g.constant(t, uint64(g.value(anything)))
}

func (g *recorder) second(t ir.Type) ir.Ref {
	if g.oneIn(2) {
		return g.anyConstant(t)
	}
	return g.any(t)
}

func (g *recorder) ofKind(k kind) ir.Ref {
	if k == anything || g.oneIn(40) {
		return g.any(pick(g.dice, ir.Value, ir.Value, ir.Int, ir.Float, ir.Table))
	}
	return g.any([...]ir.Type{aNumber: pick(g.dice, ir.Float, ir.Float, ir.Int), aTable: ir.Table, anInteger: ir.Int}[k])
}

func (g *recorder) boxed(r ir.Ref) ir.Ref {
	if g.At(r).Type == ir.Value {
		return r
	}
	return g.op(ir.Box, ir.Value, r)
}

// unbox pools a Value, and mostly its content too.
func (g *recorder) unbox(v ir.Ref, k kind) {
	g.keep(v)
	t := ir.Float
	switch {
	case g.oneIn(6):
		return
	case heap.Value(g.machine.Result(v)).IsTable():
		t = ir.Table
	case k == anInteger || g.oneIn(6):
		t = ir.Int
	}
	if g.keep(g.op(ir.Unbox, t, v)) != ir.None && t != ir.Int && g.oneIn(8) {
		g.keep(g.op(ir.Cast, t, v))
	}
}

func (g *recorder) integerArithmetic(t ir.Type) {
	x := g.any(t)
	switch g.IntN(8) {
	case 0:
		g.keep(g.op(pick(g.dice, ir.Neg, ir.Not, ir.Abs, ir.ByteSwap), t, x))
	case 1:
		distance := g.second(ir.Int)
		if g.oneIn(3) {
			distance = g.op(ir.And, ir.Int, distance, g.int(pick[int32](g.dice, 15, 31, 63)))
		}
		g.keep(g.op(pick(g.dice, ir.Shl, ir.Shr, ir.Sar, ir.Rol, ir.Ror), t, x, distance))
	case 3:
		y := g.any(t)
		g.keep(g.op(ir.Sub, t, g.op(ir.Add, t, x, y), pick(g.dice, x, y)))
	case 2:
		op, y := ir.Div, g.second(t)
		if t == ir.Int && g.oneIn(2) {
			op = ir.Mod
		}
		if g.guard(ir.Gt, y, g.constant(t, 0)) || op == ir.Div && g.guard(ir.Lt, y, g.constant(t, math.MaxUint64)) {
			g.keep(g.op(op, t, x, y))
		}
	default:
		g.keep(g.op(pick(g.dice, ir.Add, ir.Add, ir.Sub, ir.Mul, ir.And, ir.And, ir.Or, ir.Xor, ir.Min, ir.Max), t, x, g.second(t)))
	}
}

func (g *recorder) intArithmetic() {
	if g.oneIn(4) {
		g.keep(g.op(pick(g.dice, ir.AddChecked, ir.SubChecked, ir.MulChecked), ir.Int, g.any(ir.Int), g.second(ir.Int)))
		return
	}
	g.integerArithmetic(ir.Int)
}

func (g *recorder) wordArithmetic() {
	if len(g.pools[ir.Word]) == 0 || g.oneIn(4) {
		g.keep(g.op(pick(g.dice, ir.SignExtend, ir.ZeroExtend), ir.Word, g.any(ir.Int)))
	}
	if g.integerArithmetic(ir.Word); g.oneIn(3) {
		g.keep(g.op(ir.Narrow, ir.Int, g.any(ir.Word)))
	}
}

func (g *recorder) floatArithmetic() {
	if g.oneIn(3) {
		g.keep(g.op(pick(g.dice, ir.Neg, ir.Abs, ir.Sqrt, ir.Floor, ir.Floor, ir.Ceil, ir.Trunc), ir.Float, g.any(ir.Float)))
		return
	}
	g.keep(g.op(pick(g.dice, ir.Add, ir.Sub, ir.Mul, ir.Div, ir.Min, ir.Max), ir.Float, g.any(ir.Float), g.second(ir.Float)))
}

func (g *recorder) tree(depth int) ir.Ref {
	switch {
	case depth > 0 && g.oneIn(8):
		return g.op(ir.Neg, ir.Float, g.tree(depth-1))
	case depth > 0 && g.oneIn(7):
		return g.op(ir.Floor, ir.Float, g.op(pick(g.dice, ir.Div, ir.Div, ir.Mul), ir.Float, g.tree(depth-1), g.anyConstant(ir.Float)))
	case depth > 0:
		return g.op(pick(g.dice, ir.Add, ir.Sub, ir.Mul), ir.Float, g.tree(depth-1), g.tree(g.IntN(depth)))
	case g.oneIn(4):
		return g.second(ir.Float)
	case g.oneIn(8):
		return g.op(ir.ToFloat, ir.Float, g.op(pick(g.dice, ir.ZeroExtend, ir.SignExtend), ir.Word, g.any(ir.Int)))
	}
	return g.op(ir.ToFloat, ir.Float, g.any(ir.Int))
}

func (g *recorder) integerTree() {
	f := g.keep(g.tree(g.IntN(4)))
	g.keep(g.emit(pick(g.dice, ir.Instr{Op: ir.ToBit, Type: ir.Int, A: f}, ir.Instr{Op: ir.ToInt, Type: ir.Int, A: f, K: g.Int64N(2)})))
}

func (g *recorder) conversion() {
	switch f := g.any(ir.Float); g.IntN(5) {
	case 0:
		g.keep(g.op(ir.ToFloat, ir.Float, g.any(pick(g.dice, ir.Int, ir.Int, ir.Word))))
	case 1:
		g.keep(g.emit(ir.Instr{Op: ir.ToInt, Type: ir.Int, A: f, K: g.Int64N(2)}))
	case 2:
		if g.guard(ir.Lt, g.op(ir.Abs, ir.Float, f), g.float(1<<31)) {
			g.keep(g.op(ir.Truncate, pick(g.dice, ir.Int, ir.Word), f))
		}
	case 3:
		g.keep(g.op(ir.Bits, ir.Float, g.op(ir.Bits, ir.Word, f)))
	default:
		g.unbox(g.boxed(g.ofKind(anything)), pick(g.dice, aNumber, anInteger))
	}
}

// condition depends on neither the address of a new table nor the bits of a NaN.
func (g *recorder) condition() ir.Instr {
	t := pick(g.dice, ir.Int, ir.Int, ir.Int, ir.Float, ir.Float, ir.Word, ir.Table, ir.Value)
	in := ir.Instr{A: g.any(t), B: g.second(t), Cond: ir.Cond(g.IntN(int(ir.CondCount)))}
	switch {
	case t == ir.Float:
		in.Cond %= ir.AnyBit
	case t == ir.Table:
		in.Cond %= ir.Lt
	case t == ir.Value && g.oneIn(2):
		in.Cond, in.B = pick(g.dice, ir.ULt, ir.UGe, ir.Eq, ir.Ne), g.constant(t, uint64(pick(g.dice, heap.False, heap.Nil, heap.FirstTagged)))
	case t == ir.Value:
		in.Cond, in.B = in.Cond%ir.Lt, pick(g.dice, g.boxed(g.any(ir.Int)), g.boxed(g.any(ir.Table)), g.constant(t, 1<<63))
	}
	if g.oneIn(4) {
		in.A, in.B, in.Cond = in.B, in.A, in.Cond.Swapped()
	}
	return in
}

func (g *recorder) comparison() {
	in := g.condition()
	for range 1 + g.IntN(2) {
		if !g.guard(in.Cond, in.A, in.B) {
			g.guard(in.Cond.Not(g.At(in.A).Type), in.A, in.B)
		}
		if t := g.At(in.A).Type; t == ir.Int || t == ir.Float || t == ir.Word {
			in.Cond = ir.Cond(g.IntN(int(ir.CondCount)))
		}
		if g.At(in.A).Type == ir.Float {
			in.Cond %= ir.AnyBit
		}
	}
}

func (g *recorder) choice() {
	in := g.condition()
	in.Op, in.Type = ir.Test, ir.Int
	g.keep(g.emit(in))
	t := pick(g.dice, ir.Int, ir.Float, ir.Value, ir.Table)
	chosen := g.keep(g.op(ir.Select, t, g.second(t), g.second(t), g.any(ir.Int)))
	if g.oneIn(2) {
		g.guard(pick(g.dice, ir.Eq, ir.Ne), g.any(ir.Int), g.int(g.Int32N(2)))
	} else if t != ir.Value {
		g.guard(pick(g.dice, ir.Eq, ir.Ne), chosen, g.At(chosen).A)
	}
}
