package asmtest

import (
	"errors"
	"strconv"
	"testing"

	"moontrace/asm"
	"moontrace/ir"
	"moontrace/mcode"
)

// Limits checks that traces which ask too much give errors, and leave the back end in working order.
func Limits(t *testing.T, machine asm.Machine) {
	h := newHarness(t, machine)
	fromList := func(code ...ir.Instr) *ir.Trace {
		g := newGenerator(h.world)
		g.Code, g.Snapshots = append(g.Code, code...), make([]ir.Snapshot, 1)
		return g.Trace
	}
	exit, crowd := ir.Instr{Op: ir.Exit}, mcode.SpillSlots+mcode.RegisterCount
	for _, c := range []struct {
		name  string
		trace *ir.Trace
		want  error
	}{
		{"live values", h.crowded(crowd, false), asm.ErrSpills},
		{"Phis", h.crowded(crowd, true), asm.ErrSpills},
		{"arguments", h.longCall(), asm.ErrArguments},
		{"no end", fromList(ir.Instr{Op: ir.Poll}), asm.ErrMalformed},
		{"no loop", fromList(exit, ir.Instr{Op: ir.Repeat}), asm.ErrMalformed},
		{"no such location", fromList(ir.Instr{Op: ir.Param, Type: ir.Word, K: 9999}, ir.Instr{Op: ir.Barrier, A: 1}, exit), asm.ErrMalformed},
	} {
		if _, err := h.backend.Assemble(c.trace, 0); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, err, c.want)
		}
		for _, loops := range []bool{false, true} {
			h.reset(0)
			full := h.compile(h.crowded(mcode.SpillSlots/2, loops))
			h.check(h.evaluate(full, &h.start, nil), full)
		}
	}
}

// FarBranches checks a trace that is too long for short branches, and links it across most of the cache.
func FarBranches(t *testing.T, machine asm.Machine) {
	h := newHarness(t, machine)
	h.reset(0)
	long := func(guards int, set bool) compiled {
		g := newGenerator(h.world)
		g.Snapshots = make([]ir.Snapshot, 1)
		base := g.add(ir.Instr{Op: ir.Base, Type: ir.Word})
		word := g.add(ir.Instr{Op: ir.Load, Type: ir.Word, A: base})
		g.add(ir.Instr{Op: ir.Poll})
		g.add(ir.Instr{Op: ir.Barrier, A: base})
		for i := range guards {
			g.add(ir.Instr{Op: ir.Guard, Cond: pick(set, ir.AnyBit, ir.NoBit), A: word, B: g.constant(ir.Word, 1<<(i%64))})
		}
		g.add(ir.Instr{Op: ir.Exit})
		return h.compile(g.Trace)
	}
	parents := []compiled{long(64, false), long(64, true), long(10000, false), long(10000, true)}
	_, err := h.cache.Allocate(mcode.MaxSize - 2<<20)
	h.must(err)
	side := long(0, false)
	for _, parent := range parents {
		first := h.evaluate(parent, &h.start, nil)
		h.check(first, parent)
		h.must(h.backend.Link(parent.code, first.exit(), side.code.Entry()))
		h.check(h.evaluate(side, &first.memory, nil), parent, side)
		h.must(h.backend.Unlink(parent.code, first.exit()))
		h.check(first, parent)
	}
}

// crowded returns a trace whose exit needs many values. In a loop they go once round a cycle of Phis.
func (h *harness) crowded(count int, loops bool) *ir.Trace {
	g := newGenerator(h.world)
	base := g.add(ir.Instr{Op: ir.Base, Type: ir.Word})
	zero, one := g.constant(ir.Int, 0), g.constant(ir.Int, 1)
	entries := make([]ir.Entry, count)
	for i := range entries {
		entries[i] = ir.Entry{Slot: ir.Slot(i), Ref: g.add(ir.Instr{Op: ir.Load, Type: ir.Value, A: base, K: int64(i)})}
	}
	g.Snapshots = []ir.Snapshot{{Entries: entries}}
	if !loops {
		g.add(ir.Instr{Op: ir.Exit})
		return g.Trace
	}
	first := g.add(ir.Instr{Op: ir.Loop}) + 1
	for i := range entries {
		entries[i].Ref = g.add(ir.Instr{Op: ir.Phi, Type: ir.Value, A: entries[i].Ref, B: first + ir.Ref((i+1)%count)})
	}
	g.add(ir.Instr{Op: ir.Guard, A: g.add(ir.Instr{Op: ir.Phi, Type: ir.Int, A: zero, B: one}), B: zero})
	g.add(ir.Instr{Op: ir.Repeat})
	return g.Trace
}

func (h *harness) longCall() *ir.Trace {
	g := newGenerator(h.world)
	g.Snapshots = make([]ir.Snapshot, 1)
	one := g.constant(ir.Int, 1)
	rest := one
	for range mcode.RegisterCount {
		rest = g.add(ir.Instr{Op: ir.Args, A: one, B: rest})
	}
	g.add(ir.Instr{Op: ir.Call, A: one, B: one, C: rest})
	g.add(ir.Instr{Op: ir.Exit})
	return g.Trace
}

// assembler returns a function that assembles and installs one of some random traces, and their total length.
func (h *harness) assembler(count, size int) (assemble func(i int), instructions int) {
	traces := make([]*ir.Trace, count)
	for i := range traces {
		traces[i] = generate(h.reset(uint64(i)), h.world, nil, size)
		instructions += len(traces[i].Code)
	}
	return func(i int) {
		code, err := h.backend.Assemble(traces[i], 0)
		h.must(err)
		h.must(h.backend.Install(code))
		h.backend.Free(code)
	}, instructions
}

// Allocations checks that a warm back end allocates only the parts of the Code that it returns.
func Allocations(t *testing.T, machine asm.Machine) {
	const traces, parts = 50, 6
	assemble, _ := newHarness(t, machine).assembler(traces, 100)
	for i := range traces {
		if got := testing.AllocsPerRun(3, func() { assemble(i) }); got > parts {
			t.Errorf("seed %d: %v allocations, want at most %d", i, got, parts)
		}
	}
}

// Benchmark times the assembly and installation of random traces of some sizes.
func Benchmark(b *testing.B, machine asm.Machine) {
	for _, size := range []int{10, 100, 300} {
		b.Run(strconv.Itoa(size), func(b *testing.B) { benchmark(b, machine, size) })
	}
}

func benchmark(b *testing.B, machine asm.Machine, size int) {
	const traces = 64
	assemble, instructions := newHarness(b, machine).assembler(traces, size)
	for i := 0; b.Loop(); i++ {
		assemble(i % traces)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)*traces/float64(instructions), "ns/instruction")
	b.ReportMetric(float64(instructions)/traces, "instructions")
}
