package asmtest

import (
	"math"
	"math/rand/v2"
	"slices"

	"moontrace/heap"
	"moontrace/ir"
	"moontrace/ir/irtest"
)

// generator makes a random trace. It evaluates each instruction as it adds it, as a recorder would, so
// that it can choose guards that hold on the first pass.
type generator struct {
	*evaluator
	random   *rand.Rand
	pools    [ir.TypeCount][]ir.Ref // What later instructions may use.
	pointers []ir.Ref
	snapshot ir.SnapshotID
	// The style of a trace: how far back its operands reach, and the percentages of guards, calls and floats.
	reach, guards, calls, floats int
}

// param is a value that a trace takes over from its parent.
type param struct {
	t        ir.Type
	location ir.Location
	bits     uint64
}

// newGenerator starts a trace that has all the functions as its callees.
func newGenerator(w *world, params ...param) *generator {
	t := &ir.Trace{Code: []ir.Instr{{}}, Runtime: w.runtime()}
	for _, f := range functions() {
		t.Callees = append(t.Callees, &f.Callee)
	}
	g := &generator{evaluator: newEvaluator(w, t, params)}
	for _, p := range params {
		g.keep(g.emit(ir.Instr{Op: ir.Param, Type: p.t, K: int64(p.location)}))
	}
	return g
}

// generate returns a trace of about a size. It changes the world.
func generate(random *rand.Rand, w *world, params []param, size int) *ir.Trace {
	g := newGenerator(w, params...)
	g.random, g.reach, g.floats = random, choose(random, 2, 6, 15, 40), choose(random, 5, 30, 80)
	g.guards, g.calls = choose(random, 0, 5, 25), choose(random, 0, 0, 3, 15)
	state := g.emit(ir.Instr{Op: ir.State, Type: ir.Word})
	g.pointers = []ir.Ref{
		g.emit(ir.Instr{Op: ir.Base, Type: ir.Word}), g.constant(ir.Word, w.place(64)),
		g.binary(ir.Add, ir.Word, state, g.constant(ir.Word, w.place(512)-addressOf(w))),
	}
	g.takeSnapshot()
	g.statements(random.IntN(size))
	switch g.random.IntN(4) {
	case 0, 1:
		g.loop(size)
	case 2:
		g.takeSnapshot()
		g.emit(ir.Instr{Op: ir.Exit})
	default:
		g.jump(state)
	}
	return g.Trace
}

func (g *generator) chance(percent int) bool { return g.random.IntN(100) < percent }

// try adds an instruction, unless its result is unspecified or, most times, if it would leave the trace.
func (g *generator) try(in ir.Instr) (ir.Ref, bool) {
	r := g.add(in)
	if g.unspecified = false; g.Step(g.Trace, r) && !g.unspecified || !g.unspecified && g.chance(3) {
		return r, true
	}
	g.Code = g.Code[:r]
	return ir.None, false
}

func (g *generator) emit(in ir.Instr) ir.Ref {
	r := g.add(in)
	g.Step(g.Trace, r)
	return r
}

func (g *generator) add(in ir.Instr) ir.Ref {
	if in.Op.Is(ir.Guards) {
		in.Snapshot = g.snapshot
	}
	g.Code = append(g.Code, in)
	return ir.Ref(len(g.Code) - 1)
}

func (g *generator) keep(r ir.Ref) {
	if t := g.At(r).Type; t != ir.Void {
		g.pools[t] = append(g.pools[t], r)
	}
}

func (g *generator) constant(t ir.Type, bits uint64) ir.Ref {
	for r := range g.Code {
		if in := &g.Code[r]; in.Op == ir.Const && in.Type == t && in.K == irtest.Signed(t, bits) {
			return ir.Ref(r)
		}
	}
	return g.emit(ir.Instr{Op: ir.Const, Type: t, K: irtest.Signed(t, bits)})
}

func (g *generator) binary(op ir.Op, t ir.Type, a, b ir.Ref) ir.Ref {
	return g.emit(ir.Instr{Op: op, Type: t, A: a, B: b})
}

func (g *generator) unary(op ir.Op, t ir.Type, a ir.Ref) ir.Ref { return g.binary(op, t, a, ir.None) }

func (g *generator) integerType() ir.Type { return choose(g.random, ir.Int, ir.Int, ir.Word) }

func (g *generator) numberType() ir.Type { return pick(g.chance(g.floats), ir.Float, g.integerType()) }

func (g *generator) anyType() ir.Type { return pick(g.chance(15), ir.Value, g.numberType()) }

func (g *generator) objectType() ir.Type { return ir.String + ir.Type(g.random.IntN(7)) }

// operand returns an earlier value, a constant, or a new instruction that a back end may fold.
func (g *generator) operand(t ir.Type) ir.Ref {
	pool := g.pools[t]
	switch {
	case t.IsObject() && (len(pool) == 0 || g.chance(20)):
		return g.unary(ir.Bits, t, g.pointer())
	case t.IsObject(), len(pool) > 0 && g.chance(65):
		return choose(g.random, pool[max(len(pool)-g.reach, 0):]...)
	case g.chance(45):
		return g.constant(t, sample(g.random, t))
	case t == ir.Value && g.chance(50):
		return g.unary(ir.Box, t, g.operand(choose(g.random, ir.Int, ir.Float, g.objectType())))
	case t == ir.Int && g.chance(15):
		return g.emit(g.comparison(ir.Test, ir.Int))
	case (t == ir.Int || t == ir.Word) && g.chance(40):
		return g.term(t)
	}
	return g.emit(g.access(ir.Load, t))
}

// term returns an integer op that some CPU can do as part of another.
func (g *generator) term(t ir.Type) ir.Ref {
	switch op := choose(g.random, ir.Shl, ir.Shl, ir.Shr, ir.Sar, ir.Rol, ir.Ror, ir.Not, ir.Mul, ir.And, ir.SignExtend); {
	case op == ir.Not:
		return g.unary(op, t, g.operand(t))
	case op == ir.And:
		shifted := g.binary(ir.Shr, t, g.operand(t), g.constant(ir.Int, g.random.Uint64N(64)))
		return g.binary(op, t, shifted, g.constant(t, math.MaxUint64>>g.random.IntN(64)))
	case op == ir.SignExtend && t == ir.Word:
		return g.unary(choose(g.random, op, ir.ZeroExtend), t, g.operand(ir.Int))
	case op == ir.Mul, op == ir.SignExtend:
		return g.binary(ir.Mul, t, g.operand(t), g.operand(t))
	default:
		return g.binary(op, t, g.operand(t), g.constant(ir.Int, g.random.Uint64N(choose[uint64](g.random, 5, 70))))
	}
}

func (g *generator) pointer() ir.Ref {
	return choose(g.random, g.pointers[max(len(g.pointers)-g.reach-2, 0):]...)
}

// access returns a Load, or a Store that still lacks its content.
func (g *generator) access(op ir.Op, t ir.Type) ir.Instr {
	in := ir.Instr{Op: op, Type: pick(op == ir.Load, t, ir.Void), A: g.pointer(), K: 8 * (g.random.Int64N(48) - 20)}
	in.Access.Class = choose(g.random, ir.ClassRaw, ir.ClassRaw, ir.ClassVolatile)
	if t == ir.Int && g.chance(40) {
		in.Access.Width = ir.Unsigned8 + ir.Width(g.random.IntN(4))
	} else if t == ir.Float && g.chance(10) {
		in.Access.Width = ir.Float32
	}
	switch index := g.integerType(); g.random.IntN(12) {
	case 0:
		in.A = g.binary(ir.Add, ir.Word, in.A, g.constant(ir.Word, 8*g.random.Uint64N(8)))
	case 1:
		const far = 1 << 40
		in.A, in.K = g.binary(ir.Sub, ir.Word, in.A, g.constant(ir.Word, far)), in.K+far
	case 2:
		in.B = g.constant(index, g.random.Uint64N(16))
	case 3:
		in.B = g.unary(ir.ZeroExtend, ir.Word, g.small(ir.Int))
	case 4:
		in.B = g.binary(ir.Add, index, g.small(index), g.constant(index, 2))
	case 5, 6:
		in.B = g.small(index)
	}
	if in.B != ir.None {
		in.Access.Scale = uint8(pick(g.chance(50), 3, g.random.IntN(4)))
	}
	return in
}

func (g *generator) small(t ir.Type) ir.Ref {
	return g.binary(ir.And, t, g.operand(t), g.constant(t, 15))
}

func (g *generator) comparison(op ir.Op, result ir.Type) ir.Instr {
	t := g.anyType()
	cond := ir.Cond(g.random.IntN(int(pick(t == ir.Float, ir.AnyBit, ir.CondCount))))
	return ir.Instr{Op: op, Type: result, Cond: cond, A: g.operand(t), B: g.operand(t)}
}

func (g *generator) statements(count int) {
	for range count {
		var in ir.Instr
		switch {
		case g.chance(g.guards):
			in = g.guard()
		case g.chance(g.calls):
			in = g.call()
		case g.chance(25):
			in = g.effect()
		case g.chance(30):
			in = g.conversion()
		default:
			in = g.arithmetic()
		}
		if r, ok := g.try(in); ok {
			g.keep(r)
			if in.Op == ir.Alloc {
				g.pointers = append(g.pointers, r)
				g.emit(ir.Instr{Op: ir.Store, A: r, C: g.operand(ir.Value)}) // An unused Alloc would be dropped.
			}
		}
	}
}

func (g *generator) arithmetic() ir.Instr {
	t := g.numberType()
	op := choose(g.random, ir.Add, ir.Add, ir.Sub, ir.Mul, ir.Div, ir.Neg, ir.Min, ir.Max, ir.Abs, ir.Select)
	switch {
	case t == ir.Float && g.chance(20):
		op = choose(g.random, ir.Sqrt, ir.Floor, ir.Ceil, ir.Trunc)
	case t != ir.Float && g.chance(50):
		op = choose(g.random, ir.And, ir.Or, ir.Xor, ir.Not, ir.Shl, ir.Shr, ir.Sar, ir.Rol, ir.Ror, ir.ByteSwap)
	case t == ir.Int && g.chance(15):
		op = ir.Mod
	}
	in := ir.Instr{Op: op, Type: t, A: g.operand(t)}
	switch {
	case op.Operands() == 1:
	case op >= ir.Shl && op <= ir.Ror:
		in.B = g.operand(ir.Int)
	case t != ir.Float && (op == ir.Div || op == ir.Mod):
		in.B = g.divisor(t, op == ir.Div)
	case op == ir.Select:
		in.B, in.C = g.operand(t), g.condition()
	default:
		in.B = g.operand(t)
	}
	return in
}

func (g *generator) condition() ir.Ref {
	if g.chance(60) {
		return g.emit(g.comparison(ir.Test, ir.Int))
	}
	return g.operand(ir.Int)
}

func (g *generator) divisor(t ir.Type, mayBeNegative bool) ir.Ref {
	if k := irtest.Signed(t, sample(g.random, t)); (k > 0 || mayBeNegative && k < -1) && g.chance(70) {
		return g.constant(t, uint64(k))
	}
	positive := g.binary(ir.Max, t, g.operand(t), g.constant(t, 2))
	if mayBeNegative && g.chance(40) {
		return g.unary(ir.Neg, t, positive)
	}
	return positive
}

func (g *generator) conversion() ir.Instr {
	from := func(op ir.Op, to, from ir.Type) ir.Instr { return ir.Instr{Op: op, Type: to, A: g.operand(from)} }
	switch g.random.IntN(10) {
	case 0:
		return from(ir.ToFloat, ir.Float, g.integerType())
	case 1:
		in := from(ir.Truncate, g.integerType(), ir.Float)
		in.A = g.binary(ir.Min, ir.Float, in.A, g.constant(ir.Float, math.Float64bits(pick(in.Type == ir.Int, 2e9, 9e18))))
		in.A = g.binary(ir.Max, ir.Float, in.A, g.constant(ir.Float, math.Float64bits(-2e9)))
		return in
	case 2:
		return from(ir.ToBit, ir.Int, ir.Float)
	case 3:
		return from(choose(g.random, ir.SignExtend, ir.ZeroExtend), ir.Word, ir.Int)
	case 4:
		return from(ir.Narrow, ir.Int, choose(g.random, ir.Word, ir.Value))
	case 5:
		return from(ir.Bits, choose(g.random, ir.Word, ir.Float, ir.Value), choose(g.random, ir.Word, ir.Float, ir.Value))
	case 6:
		return from(ir.Box, ir.Value, choose(g.random, ir.Int, ir.Float, g.objectType()))
	case 7:
		return g.unboxing(ir.Cast)
	case 8:
		return g.comparison(ir.Test, ir.Int)
	}
	return g.access(ir.Load, g.anyType())
}

// unboxing mostly expects the type that the value has now.
func (g *generator) unboxing(op ir.Op) ir.Instr {
	in := ir.Instr{Op: op, A: g.operand(ir.Value), Type: pick(op == ir.Unbox && g.chance(40), ir.Int, ir.Float)}
	if v := heap.Value(g.Result(in.A)); g.chance(10) {
		in.Type = g.objectType()
	} else if !v.IsNumber() && v.Tag() != heap.TagPrimitive {
		in.Type = ir.ObjectType(v.Tag())
	}
	return in
}

func (g *generator) guard() ir.Instr {
	if g.chance(50) {
		g.takeSnapshot()
	}
	switch g.random.IntN(10) {
	case 0:
		return ir.Instr{Op: ir.Poll}
	case 1:
		return ir.Instr{Op: ir.ToInt, Type: ir.Int, A: g.operand(ir.Float), K: g.random.Int64N(2)}
	case 2, 3:
		return g.unboxing(ir.Unbox)
	case 4, 5:
		op := choose(g.random, ir.AddChecked, ir.SubChecked, ir.MulChecked)
		return ir.Instr{Op: op, Type: ir.Int, A: g.operand(ir.Int), B: g.operand(ir.Int)}
	}
	return g.comparison(ir.Guard, ir.Void)
}

func (g *generator) effect() ir.Instr {
	switch g.random.IntN(12) {
	case 0:
		return ir.Instr{Op: ir.Alloc, Type: ir.Word, K: choose[int64](g.random, 16, 48, 48, 144, 1024)}
	case 1:
		return ir.Instr{Op: ir.Barrier, A: g.pointer(), B: pick(g.chance(50), g.operand(ir.Int), ir.None)}
	case 2:
		hash := g.constant(ir.Word, addressOf(&g.world.hash))
		return ir.Instr{Op: ir.Probe, Type: ir.Word, A: hash, B: g.operand(ir.Value)}
	case 3:
		for {
			if in := g.call(); in.Type == ir.Void && in.C == ir.None {
				in.Op, in.C = ir.CallIf, g.condition()
				return in
			}
		}
	}
	in := g.storeOf(g.operand(g.anyType()))
	if g.chance(30) { // Neighbours may become a pair.
		neighbour := in
		neighbour.K += choose[int64](g.random, -8, 8)
		if t := g.At(in.C).Type; g.chance(50) {
			neighbour.C = g.operand(t)
		} else {
			in.Op, in.Type, in.C, neighbour.Op, neighbour.Type, neighbour.C = ir.Load, t, ir.None, ir.Load, t, ir.None
		}
		g.keep(g.emit(neighbour))
	}
	return in
}

func (g *generator) storeOf(content ir.Ref) ir.Instr {
	in := g.access(ir.Store, g.At(content).Type)
	in.C = content
	return in
}

func (g *generator) call() ir.Instr {
	index := g.random.IntN(len(functions()))
	f := functions()[index]
	operands := make([]ir.Ref, max(len(f.parameters), 3))
	for i, t := range f.parameters {
		operands[i] = g.operand(t)
	}
	if f.takesPointer {
		operands[0] = g.pointer()
	}
	rest := operands[len(operands)-1]
	for _, r := range slices.Backward(operands[2 : len(operands)-1]) {
		rest = g.binary(ir.Args, ir.Void, r, rest)
	}
	return ir.Instr{Op: ir.Call, Type: f.result, K: int64(index), A: operands[0], B: operands[1], C: rest}
}

// takeSnapshot starts a snapshot of some recent values, and perhaps of a sunk object.
func (g *generator) takeSnapshot(always ...ir.Ref) {
	var snapshot ir.Snapshot
	enter := func(r ir.Ref) {
		entry := ir.Entry{Slot: ir.Slot(len(snapshot.Entries)), Ref: r, Upvalue: g.At(r).Type == ir.Word}
		snapshot.Entries = append(snapshot.Entries, entry)
	}
	density := choose(g.random, 10, 50, 90)
	for _, pool := range g.pools {
		for _, r := range pool[max(len(pool)-g.reach, 0):] {
			if g.chance(density) {
				enter(r)
			}
		}
	}
	for _, r := range always {
		enter(r)
	}
	if g.chance(15) {
		object := g.emit(ir.Instr{Op: ir.Alloc, Type: ir.Table, K: cellUnit, Sunk: true})
		field := g.emit(ir.Instr{Op: ir.Box, Type: ir.Value, A: g.operand(ir.Float), Sunk: true})
		snapshot.Stores = []ir.Ref{g.emit(ir.Instr{Op: ir.Store, A: object, C: field, Sunk: true})}
		enter(object)
	}
	g.snapshot = ir.SnapshotID(len(g.Snapshots))
	g.Snapshots = append(g.Snapshots, snapshot)
}

func (g *generator) jump(state ir.Ref) {
	for range g.reach {
		g.emit(g.storeOf(g.operand(g.anyType())))
	}
	cell := g.constant(ir.Word, addressOf(&g.world.cell))
	if g.chance(50) {
		g.emit(ir.Instr{Op: ir.Store, A: g.pointers[0], C: cell})
		cell = g.emit(ir.Instr{Op: ir.Load, Type: ir.Word, A: g.pointers[0]})
	} else if g.chance(50) {
		cell = g.binary(ir.Add, ir.Word, state, g.constant(ir.Word, addressOf(&g.world.cell)-addressOf(g.world)))
	}
	base := g.pointer()
	if g.chance(50) {
		base = g.binary(ir.Add, ir.Word, base, g.constant(ir.Word, sample(g.random, ir.Word)))
	}
	g.emit(ir.Instr{Op: ir.Jump, A: cell, B: base})
}

// loop ends the trace with a loop that counts a few iterations, up to a limit or to an overflow.
func (g *generator) loop(size int) {
	iterations := 1 + g.random.Uint64N(5)
	first := pick(g.chance(30), math.MaxInt32-iterations, 0)
	entries := []ir.Ref{g.constant(ir.Int, first), g.pointer()}
	for range g.random.IntN(g.reach + 1) {
		entries = append(entries, g.operand(g.anyType()))
	}
	g.add(ir.Instr{Op: ir.Loop})
	var phis []ir.Ref
	for _, entry := range entries {
		phi := g.emit(ir.Instr{Op: ir.Phi, Type: g.At(entry).Type, A: entry})
		phis = append(phis, phi)
		g.keep(phi)
	}
	g.pointers = append(g.pointers, phis[1])
	g.takeSnapshot()
	g.statements(g.random.IntN(size))
	next := []ir.Ref{ir.None, g.pointer()}
	for _, phi := range phis[2:] {
		t := g.At(phi).Type
		next = append(next, g.operand(t))
		if t != ir.Value && g.chance(40) {
			op := choose(g.random, ir.Add, ir.Sub, pick(t == ir.Int, ir.SubChecked, ir.Mul))
			if r, ok := g.try(ir.Instr{Op: op, Type: t, A: phi, B: next[len(next)-1]}); ok {
				next[len(next)-1] = r
			}
		}
	}
	g.takeSnapshot(phis[0])
	next[0] = g.binary(ir.AddChecked, ir.Int, phis[0], g.constant(ir.Int, 1))
	if first == 0 {
		g.takeSnapshot(next...)
		g.emit(ir.Instr{Op: ir.Guard, Cond: ir.Le, A: next[0], B: g.constant(ir.Int, iterations)})
	}
	if g.chance(30) {
		g.try(g.guard())
	}
	for i, phi := range phis {
		g.At(phi).B = next[i]
	}
	g.add(ir.Instr{Op: ir.Repeat})
}
