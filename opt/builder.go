package opt

import (
	"math"
	"slices"

	"moontrace/heap"
	"moontrace/ir"
)

// Builder appends instructions to a trace, simplifying each on the way. Call Reset first.
type Builder struct {
	ir.Trace
	// Snapshot gives the snapshot for a guarding instruction that is about to be appended. It may emit
	// constants. Reset keeps it.
	Snapshot func() ir.SnapshotID
	// Origin goes into each instruction that is appended.
	Origin ir.Origin

	flags   Flags
	facts   []facts
	buckets [1 << bucketBits]ir.Ref
	memory  memory
	loop    ir.Ref // While a loop's body is copied, the Loop instruction.
	doomed  bool   // Some guard can never pass.
}

// facts is what is known about a result. A trace has no joins, so a fact holds from where it is learned
// to the end.
type facts struct {
	interval
	next ir.Ref // The previous instruction in its hash bucket, or for a Store in its class.
	// exact is the same value in a more specific type: the unboxed form of a Value or the Int of a Float.
	exact ir.Ref
	// wrapped is the Int that a Float is modulo 2^32, if it is known to be an integer within whole.
	wrapped ir.Ref
	whole   interval
	// object is the Alloc that this is, boxes or points into.
	object    ir.Ref
	invariant bool // It is the same in every iteration of the loop.

	// The rest is for an Alloc.

	pinned   bool       // It has escaped or is compared, read or indexed, so it must exist.
	holds    ir.Ref     // The head of a chain, through this field, of the stores that put new objects in it.
	escaped  ir.Ref     // The first instruction that lets other code get at it.
	interior ir.Classes // Where it holds pointers to itself.
}

// Reset starts a new trace.
func (b *Builder) Reset(flags Flags, runtime *ir.Runtime) {
	b.Trace = ir.Trace{Code: b.Code[:0], Snapshots: b.Snapshots[:0], Callees: b.Callees[:0], Runtime: runtime}
	b.Code, b.Origin = append(b.Code, ir.Instr{}), 0
	b.analyze(flags)
}

// analyze rebuilds what is known about the instructions in Code.
func (b *Builder) analyze(flags Flags) {
	b.flags, b.facts, b.memory, b.loop, b.doomed = flags, b.facts[:0], memory{}, ir.None, false
	clear(b.buckets[:])
	for r := range b.Code {
		b.note(ir.Ref(r))
	}
}

// Emit adds an instruction and returns its result, which may be a constant or an earlier instruction
// but always has the type asked for. It returns None for a guard, store, barrier or CallIf that is
// not needed. A guard that can never pass is appended like any other.
func (b *Builder) Emit(in ir.Instr) ir.Ref {
	switch in.Op {
	case ir.Const, ir.State, ir.Base:
		return b.intern(&in)
	case ir.Guard, ir.Test:
		return b.compare(&in)
	case ir.Load:
		return b.load(&in)
	case ir.Store:
		return b.store(&in)
	case ir.Barrier:
		return b.barrier(&in)
	case ir.Probe:
		return b.probe(&in)
	case ir.Call, ir.CallIf:
		return b.call(&in)
	}
	if !in.Op.Is(ir.Pure) || in.Op == ir.Param {
		return b.append(&in)
	}
	if b.on(Fold) {
		if r := b.fold(&in); r != ir.None {
			return r
		}
	}
	if b.on(Narrow) {
		if r := b.narrow(&in); r != ir.None {
			return r
		}
	}
	if r := b.common(&in); r != ir.None {
		return r
	}
	return b.append(&in)
}

func (b *Builder) on(flag Flags) bool { return b.flags&flag != 0 }

func (b *Builder) unary(op ir.Op, t ir.Type, x ir.Ref) ir.Ref {
	return b.Emit(ir.Instr{Op: op, Type: t, A: x})
}

func (b *Builder) binary(op ir.Op, t ir.Type, x, y ir.Ref) ir.Ref {
	return b.Emit(ir.Instr{Op: op, Type: t, A: x, B: y})
}

func (b *Builder) append(in *ir.Instr) ir.Ref {
	if in.Op.Is(ir.Guards) {
		in.Snapshot = b.Snapshot()
	}
	r := ir.Ref(len(b.Code))
	in.Origin = b.Origin
	b.Code = append(b.Code, *in)
	b.note(r)
	return r
}

// note records what the instruction r tells about itself, its operands and memory.
func (b *Builder) note(r ir.Ref) {
	in := b.At(r)
	if in.Op == ir.Const {
		b.facts = append(b.facts, facts{interval: point(in.Type, in.K)})
		b.remember(r)
		return
	}
	b.facts = append(b.facts, facts{interval: b.resultInterval(in)})
	switch in.Op {
	case ir.Nop, ir.Poll:
		return
	case ir.Guard:
		b.learnCondition(in)
	case ir.Unbox, ir.Cast, ir.ToInt:
		b.learnConversion(r)
	case ir.Load, ir.Store, ir.Call, ir.CallIf:
		b.noteMemory(r)
	case ir.Alloc:
		b.facts[r].object = r
		return
	}
	if b.facts[in.A].object|b.facts[in.B].object|b.facts[in.C].object != ir.None {
		b.noteEscapes(r)
	}
	if in.Op != ir.Store {
		b.remember(r)
	}
}

// definition returns the instruction behind an operand, for a rule that would use its operands instead.
// A value from the previous iteration reads as a Nop, as each of those operands would need a Phi.
func (b *Builder) definition(r ir.Ref) ir.Instr {
	if r < b.loop && !b.facts[r].invariant {
		return ir.Instr{}
	}
	return b.Code[r]
}

func (b *Builder) typeOf(r ir.Ref) ir.Type { return b.Code[r].Type }

func (b *Builder) constant(t ir.Type, bits int64) ir.Ref {
	if t == ir.Int {
		bits = int64(int32(bits))
	}
	return b.intern(&ir.Instr{Op: ir.Const, Type: t, K: bits})
}

// Int returns an Int constant.
func (b *Builder) Int(i int32) ir.Ref { return b.constant(ir.Int, int64(i)) }

// Word returns a Word constant.
func (b *Builder) Word(w uint64) ir.Ref { return b.constant(ir.Word, int64(w)) }

// Float returns a Float constant.
func (b *Builder) Float(f float64) ir.Ref { return b.constant(ir.Float, int64(math.Float64bits(f))) }

// Value returns a Value constant.
func (b *Builder) Value(v heap.Value) ir.Ref { return b.constant(ir.Value, int64(v)) }

// Object returns the constant address of an object of type t.
func (b *Builder) Object(t ir.Type, address heap.Address) ir.Ref {
	return b.constant(t, int64(address))
}

// State returns the address of the VM.
func (b *Builder) State() ir.Ref { return b.intern(&ir.Instr{Op: ir.State, Type: ir.Word}) }

// Base returns the stack base with which the trace was entered.
func (b *Builder) Base() ir.Ref { return b.intern(&ir.Instr{Op: ir.Base, Type: ir.Word}) }

// Callee returns the K with which a Call or CallIf names a function.
func (b *Builder) Callee(callee *ir.Callee) int64 {
	i := slices.Index(b.Callees, callee)
	if i < 0 {
		i = len(b.Callees)
		b.Callees = append(b.Callees, callee)
	}
	return int64(i)
}

// Range returns the least and the greatest value that an Int can have after the guards so far.
func (b *Builder) Range(r ir.Ref) (lo, hi int64) { return b.facts[r].lo, b.facts[r].hi }
