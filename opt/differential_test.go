package opt_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"moontrace/ir"
	"moontrace/opt"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first seed of the random traces")
	seedCount = flag.Uint64("seeds", 4000, "how many random traces to run")
)

// compiler is reused from trace to trace, as in the JIT.
type compiler struct {
	builder   opt.Builder
	optimizer opt.Optimizer
	renamed   []ir.Ref
	snapshots []ir.SnapshotID
}

// build emits a raw trace through the Builder.
func (c *compiler) build(raw *ir.Trace, flags opt.Flags) *ir.Trace {
	b := &c.builder
	b.Reset(flags, nil)
	c.renamed, c.snapshots = c.renamed[:0], append(c.snapshots[:0], make([]ir.SnapshotID, len(raw.Snapshots))...)
	var current ir.SnapshotID
	b.Snapshot = func() ir.SnapshotID {
		if c.snapshots[current] == 0 {
			snapshot := raw.Snapshots[current]
			snapshot.Entries = slices.Clone(snapshot.Entries)
			for i := range snapshot.Entries {
				snapshot.Entries[i].Ref = c.renamed[snapshot.Entries[i].Ref]
			}
			b.Snapshots = append(b.Snapshots, snapshot)
			c.snapshots[current] = ir.SnapshotID(len(b.Snapshots))
		}
		return c.snapshots[current] - 1
	}
	c.renamed = append(c.renamed, ir.None)
	for _, in := range raw.Code[1:] {
		in.A, in.B, in.C = c.renamed[in.A], c.renamed[in.B], c.renamed[in.C]
		if in.Op == ir.Call || in.Op == ir.CallIf {
			in.K = b.Callee(raw.Callees[in.K])
		}
		current, in.Snapshot = in.Snapshot, 0
		c.renamed = append(c.renamed, b.Emit(in))
	}
	built := b.Trace // The Builder will use its buffers again.
	built.Code, built.Snapshots, built.Callees = slices.Clone(b.Code), slices.Clone(b.Snapshots), slices.Clone(b.Callees)
	return &built
}

// compile verifies the trace at every stage.
func (c *compiler) compile(t *testing.T, raw *ir.Trace, flags opt.Flags) *ir.Trace {
	verify := func(pass string, trace *ir.Trace) {
		if err := ir.Verify(trace); err != nil {
			t.Fatalf("flags %#x, after %s: %v\n%s", flags, pass, err, listing(trace))
		}
	}
	recording := c.build(raw, flags)
	verify("building", recording)
	return c.optimizer.Run(recording, flags, verify)
}

func listing(t *ir.Trace) string {
	var text strings.Builder
	if err := ir.Print(&text, t, ir.PrintOptions{}); err != nil {
		return err.Error()
	}
	return text.String()
}

// outcome is where a trace left, and what it left behind.
type outcome struct {
	resume    ir.Resume
	iteration uint64
	contents  []uint64
}

func run(t *ir.Trace, w *world) outcome {
	m := w.machine()
	exit := m.Run(t)
	for t.At(exit).Op == ir.Jump {
		exit = m.Run(t)
	}
	resume := t.Snapshots[t.At(exit).Snapshot].Resume
	var upvalues map[ir.Slot]uint64
	if resume.Reason != ir.Handover {
		upvalues = m.Restore(exit)
	}
	return outcome{resume, w.iteration(), w.contents(upvalues)}
}

// compare runs both traces in one world. The optimized one may give up a speculation early, and polls at
// other times, but must then leave what the raw one would at that place.
func compare(raw, optimized *ir.Trace, flags opt.Flags, seed, variant uint64) (outcome, error) {
	w, reference := newWorld(seed, variant), newWorld(seed, variant)
	if variant == 1 {
		w.leave = func(s *ir.Snapshot) bool { return s.Resume.Reason == ir.Safepoint && w.iteration() > seed%4 }
	}
	got := run(optimized, w)
	if reason := got.resume.Reason; reason == ir.Safepoint || reason == ir.Speculation && flags&(opt.Narrow|opt.ABC) != 0 {
		reference.leave = func(s *ir.Snapshot) bool { return s.Resume == got.resume && reference.iteration() == got.iteration }
	}
	switch want := run(raw, reference); {
	case got.resume != want.resume || got.iteration != want.iteration:
		return got, fmt.Errorf("left at %v in iteration %d, want %v in %d", got.resume, got.iteration, want.resume, want.iteration)
	case !slices.Equal(got.contents, want.contents):
		return got, fmt.Errorf("at %v in iteration %d memory is\n%x, want\n%x", got.resume, got.iteration, got.contents, want.contents)
	case !maps.Equal(w.remembered, reference.remembered):
		return got, fmt.Errorf("remembered %x, want %x", slices.Collect(maps.Keys(w.remembered)), slices.Collect(maps.Keys(reference.remembered)))
	}
	return got, nil
}

func TestOptimizedTracesMatchRawOnes(t *testing.T) {
	var c compiler
	var peeled, repeated, sunk uint64
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		raw := record(seed)
		if err := ir.Verify(raw); err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, listing(raw))
		}
		subsets := []opt.Flags{opt.All, opt.Flags(newDice(seed, 9).Uint32()) & opt.All}
		for off := opt.Flags(1); off < opt.All; off <<= 1 {
			subsets = append(subsets, opt.All&^off)
		}
		for i, flags := range subsets {
			optimized := c.compile(t, raw, flags)
			variants := []uint64{0, 1 + (seed+uint64(i))%4}
			if i == 0 {
				variants = []uint64{0, 1, 2, 3, 4, 5}
			}
			for _, variant := range variants {
				got, err := compare(raw, optimized, flags, seed, variant)
				if err != nil {
					t.Fatalf("seed %d, flags %#x, variant %d: %v\nraw:\n%s\noptimized:\n%s", seed, flags, variant, err, listing(raw), listing(optimized))
				}
				if i == 0 && variant == 0 {
					loops := slices.ContainsFunc(optimized.Code, func(in ir.Instr) bool { return in.Op == ir.Phi })
					peeled += count(loops)
					repeated += count(loops && got.iteration > 3)
					sunk += count(slices.ContainsFunc(optimized.Code, func(in ir.Instr) bool { return in.Sunk }))
				}
			}
		}
	}
	t.Logf("of %d traces, %d have Phis, %d went round them twice, %d sink", *seedCount, peeled, repeated, sunk)
	if *seedCount >= 1000 && min(repeated, sunk) < *seedCount/20 {
		t.Error("too few random traces reach the loop and sink passes")
	}
}

func count(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
