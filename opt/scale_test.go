package opt_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"moontrace/heap"
	"moontrace/ir"
	"moontrace/opt"
)

// longLoop repeats a step that allocates, guards and stores to a field of its own.
func longLoop(t testing.TB, steps int) *ir.Trace {
	var text strings.Builder
	text.WriteString("t = SLOT tab 0\nx = SLOT num 1\nu = SLOT tab 2\n")
	for i := range steps {
		fmt.Fprintf(&text, `v = LOAD val field[t+%d]
			y = UNBOX num v
			x = ADD num x y
			w = BOX val x
			STORE field[t+%[1]d] w
			u = ALLOC tab #32
			STORE array[u+24] w
			SNAP 1=x 2=u
			LT x 1e9
			`, 8*i)
	}
	return parse(t, text.String()+"EXIT\nREPEAT")
}

func TestLongLoopsArePeeledWhileThereIsRoom(t *testing.T) {
	var c compiler
	for steps, end := range map[int]ir.Op{600: ir.Repeat, opt.MaxLength/8 - 2: ir.Jump} {
		code := c.compile(t, longLoop(t, steps), opt.All).Code
		if got := code[len(code)-1].Op; got != end {
			t.Errorf("a loop of %d steps ends with %v, want %v", steps, got, end)
		}
	}
}

func TestOnlyTheResultIsAllocated(t *testing.T) {
	var c compiler
	for _, steps := range []int{2, 200} {
		recording := c.build(longLoop(t, steps), opt.All)
		// The Trace and its code, snapshots, entries and stores.
		if got := testing.AllocsPerRun(5, func() { c.optimizer.Run(recording, opt.All, nil) }); got > 5 {
			t.Errorf("%d steps take %v allocations", steps, got)
		}
	}
}

func TestTracesShareNothingWithTheCompiler(t *testing.T) {
	var c compiler
	recording := c.build(longLoop(t, 3), opt.All)
	before := listing(recording)
	result := c.optimizer.Run(recording, opt.All, nil)
	after := listing(result)
	for seed := range uint64(20) {
		c.compile(t, record(seed), opt.All)
	}
	if listing(recording) != before || listing(result) != after {
		t.Error("a later compilation changed a finished trace")
	}
}

func TestConstantsAreShared(t *testing.T) {
	var b opt.Builder
	b.Reset(0, nil)
	all := func() []ir.Ref {
		return []ir.Ref{b.Int(0), b.Word(0), b.Float(0), b.Value(heap.Int(0)), b.Object(ir.Table, 0), b.State(), b.Base()}
	}
	if first, second := all(), all(); !slices.Equal(first, second) || len(b.Code) != 1+len(first) {
		t.Errorf("got %v and then %v", first, second)
	}
}

func TestRangeFollowsGuards(t *testing.T) {
	var b opt.Builder
	b.Reset(opt.All, nil)
	b.Snapshot = func() ir.SnapshotID { return 0 }
	i := b.Emit(ir.Instr{Op: ir.Param, Type: ir.Int})
	b.Emit(ir.Instr{Op: ir.Guard, Cond: ir.ULt, A: i, B: b.Int(10)})
	if lo, hi := b.Range(i); lo != 0 || hi != 9 {
		t.Errorf("range is %d to %d, want 0 to 9", lo, hi)
	}
}

func BenchmarkCompile(b *testing.B) {
	for _, steps := range []int{4, 40, 400} {
		b.Run(fmt.Sprint(8*steps, "instructions"), func(b *testing.B) {
			var c compiler
			raw := longLoop(b, steps)
			for b.Loop() {
				c.optimizer.Run(c.build(raw, opt.All), opt.All, nil)
			}
		})
	}
}

func BenchmarkRandomTraces(b *testing.B) {
	var c compiler
	var traces []*ir.Trace
	total := 0
	for seed := range uint64(500) {
		traces = append(traces, record(seed))
		total += len(traces[seed].Code)
	}
	for i := 0; b.Loop(); i++ {
		c.optimizer.Run(c.build(traces[i%len(traces)], opt.All), opt.All, nil)
	}
	b.ReportMetric(float64(total/len(traces)), "instructions/op")
}
