package asmtest

import (
	"fmt"
	"math"
	"testing"

	"moontrace/asm"
	"moontrace/heap"
	"moontrace/ir"
	"moontrace/ir/irtest"
)

// EveryOp runs each op that computes, with each of its types and conditions, on all pairs of edge cases.
// B comes both from memory and as a constant.
func EveryOp(t *testing.T, machine asm.Machine) {
	h := newHarness(t, machine)
	h.reset(0)
	types := []ir.Type{ir.Void, ir.Value, ir.Float, ir.Int, ir.Word, ir.Table}
	for op := ir.Add; op <= ir.Test; op++ {
		tried := 0
		for i := range len(types) * len(types) * len(types) {
			n := len(types)
			s := signature{ir.Instr{Op: op, Type: types[i%n]}, types[i/n%n], types[i/n/n]}
			if (s.Type == ir.Table || s.a == ir.Table || s.b == ir.Table) && (op < ir.Box || op > ir.Cast) {
				continue
			}
			for ; s.Cond < pick(op >= ir.Guard, ir.CondCount, 1); s.Cond++ {
				for s.K = 0; s.K <= pick[int64](op == ir.ToInt, 1, 0); s.K++ {
					if ir.Verify(h.single(s, nil)) == nil {
						h.everyPair(s)
						tried++
					}
				}
			}
		}
		if tried == 0 {
			t.Errorf("%s has no valid types", op)
		}
	}
}

// signature is an instruction with the types of its operands.
type signature struct {
	ir.Instr
	a, b ir.Type
}

// single returns a trace that performs one instruction on the first two stack slots, or a slot and a constant.
func (h *harness) single(s signature, constant *uint64) *ir.Trace {
	g := newGenerator(h.world)
	g.Snapshots = make([]ir.Snapshot, 1)
	base := g.add(ir.Instr{Op: ir.Base, Type: ir.Word})
	s.A = g.add(ir.Instr{Op: ir.Load, Type: s.a, A: base})
	if constant != nil {
		s.B = g.constant(s.b, *constant)
	} else if s.b != ir.Void {
		s.B = g.add(ir.Instr{Op: ir.Load, Type: s.b, A: base, K: heap.ValueSize})
	}
	if result := g.add(s.Instr); s.Type != ir.Void {
		g.add(ir.Instr{Op: ir.Store, A: base, C: result})
	}
	g.add(ir.Instr{Op: ir.Exit})
	return g.Trace
}

func (h *harness) everyPair(s signature) {
	general, slots := h.compile(h.single(s, nil)), heap.Slots(h.world.base())
	defer h.backend.Free(general.code)
	for _, b := range edges(s.b) {
		divisor := irtest.Signed(s.b, b)
		if s.Op == ir.Mod && divisor <= 0 || s.Op == ir.Div && s.b != ir.Float && (divisor == 0 || divisor == -1) {
			continue
		}
		variants := []compiled{general}
		if s.b != ir.Void {
			variants = append(variants, h.compile(h.single(s, &b)))
			defer h.backend.Free(variants[1].code)
		}
		for _, a := range edges(s.a) {
			*slots.At(0), *slots.At(1) = heap.Value(a), heap.Value(b)
			h.start, h.name = h.world.memory, fmt.Sprintf("%#x and %#x", a, b)
			for _, c := range variants {
				if want := h.evaluate(c, &h.start, nil); !want.unspecified {
					h.check(want, c)
				}
			}
		}
	}
}

func edges(t ir.Type) (all []uint64) {
	switch t {
	case ir.Void:
		return []uint64{0}
	case ir.Table:
		return []uint64{cellUnit, heap.PayloadMask}
	case ir.Value:
		all = []uint64{uint64(heap.Nil), uint64(heap.True), uint64(heap.FirstTagged), uint64(heap.FirstTagged - 1)}
		all = append(all, irtest.Box(ir.Table, 0), irtest.Box(ir.Table, heap.PayloadMask), irtest.Box(ir.Function, 0))
		fallthrough
	case ir.Float:
		for _, x := range edgeFloats {
			all = append(all, math.Float64bits(x), math.Float64bits(-x))
		}
	default:
		for _, k := range edgeIntegers {
			all = append(all, irtest.Fit(t, uint64(k)))
		}
	}
	return all
}
