package asmtest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"moontrace/asm"
	"moontrace/ir"
	"moontrace/mcode"
)

// harness runs traces both ways, from the same memory.
type harness struct {
	tb       testing.TB
	cache    *mcode.Cache
	backend  *asm.Backend
	world    *world
	start    memory
	nextExit mcode.ExitID
	name     string // Of the case, for messages.
}

// compiled is an installed trace.
type compiled struct {
	trace *ir.Trace
	code  *asm.Code
}

// outcome is how the evaluator left a trace.
type outcome struct {
	compiled
	*evaluator
	end    ir.Ref
	memory memory
}

func newHarness(tb testing.TB, machine asm.Machine) *harness {
	h := &harness{tb: tb, world: new(world), cache: mcode.NewCache(mcode.Options{Size: mcode.MaxSize})}
	tb.Cleanup(h.cache.Close)
	tb.Cleanup(h.world.native.Close)
	var err error
	if h.backend, err = asm.NewBackend(machine, h.cache, h.world.runtime()); err != nil {
		tb.Fatal(err)
	}
	return h
}

// reset starts a case with random memory.
func (h *harness) reset(seed uint64) *rand.Rand {
	random := rand.New(rand.NewPCG(seed, 0))
	h.name = fmt.Sprint("seed ", seed)
	h.world.fill(random, h.backend.Interpret())
	h.start = h.world.memory
	return random
}

func (h *harness) must(err error) {
	if err != nil {
		h.tb.Helper()
		h.tb.Fatalf("%s: %v", h.name, err)
	}
}

func (h *harness) compile(t *ir.Trace) compiled {
	h.must(ir.Verify(t))
	code, err := h.backend.Assemble(t, h.nextExit)
	h.must(err)
	h.must(h.backend.Install(code))
	h.nextExit += mcode.ExitID(len(code.Exits))
	return compiled{t, code}
}

func (h *harness) evaluate(c compiled, from *memory, params []param) *outcome {
	h.world.memory = *from
	e := newEvaluator(h.world, c.trace, params)
	end := e.Run(c.trace)
	return &outcome{c, e, end, h.world.memory}
}

// exit returns the index of the exit that was taken, or -1 for a Jump.
func (o *outcome) exit() int {
	return slices.IndexFunc(o.code.Exits, func(e asm.Exit) bool { return e.Guard == o.end })
}

// params returns what a side trace takes over.
func (o *outcome) params() (params []param) {
	for _, v := range o.code.Exits[o.exit()].Values {
		params = append(params, param{o.At(v.Ref).Type, v.Location, o.Result(v.Ref)})
	}
	return params
}

// check runs the first of some linked traces, and expects an outcome.
func (h *harness) check(want *outcome, chain ...compiled) {
	h.tb.Helper()
	native := &h.world.native
	for polled := true; polled; {
		h.world.memory = h.start
		native.Constants = asm.Constants
		mcode.Enter(native, chain[0].code.Entry(), uintptr(h.world.base()))
		polled = slices.ContainsFunc(chain, func(c compiled) bool { return c.polled(native.Exit) })
	}
	if problem := h.difference(want); problem != "" {
		var listing strings.Builder
		for _, c := range chain {
			h.must(ir.Print(&listing, c.trace, ir.PrintOptions{}))
			fmt.Fprintln(&listing, strings.Join(h.backend.Disassemble(c.code, nil), "\n"))
		}
		h.tb.Fatalf("%s: %s\n%s", h.name, problem, &listing)
	}
}

// polled reports whether Go's scheduler caused an exit, which the evaluator cannot foresee.
func (c compiled) polled(id mcode.ExitID) bool {
	i := int(id - c.code.FirstExit)
	return i < len(c.code.Exits) && c.trace.At(c.code.Exits[i].Guard).Op == ir.Poll
}

func (h *harness) difference(want *outcome) string {
	native, end := &h.world.native, want.At(want.end)
	id, base := mcode.NoExit, h.world.base()
	if end.Op == ir.Jump {
		base = want.Result(end.B)
	} else {
		id = want.code.FirstExit + mcode.ExitID(want.exit())
	}
	switch {
	case native.Exit != id:
		return fmt.Sprintf("left by exit %d, want %d at %04d", native.Exit-want.code.FirstExit, want.exit(), want.end)
	case uint64(native.Base) != base:
		return fmt.Sprintf("the base is %#x, want %#x", native.Base, base)
	case end.Op == ir.Jump && uint64(native.Cell) != want.Result(end.A):
		return fmt.Sprintf("the cell is %#x, want %#x", native.Cell, want.Result(end.A))
	case h.world.memory != want.memory:
		return fmt.Sprintf("memory differs after leaving at %04d", want.end)
	case end.Op == ir.Jump:
		return ""
	}
	var problem string
	values := want.code.Exits[want.exit()].Values
	want.Needs(&want.Snapshots[end.Snapshot], func(r ir.Ref) {
		// Reading all 64 bits also checks that an Int's upper half is zero.
		if i := slices.IndexFunc(values, func(v asm.Value) bool { return v.Ref == r }); i < 0 {
			problem = fmt.Sprintf("the exit at %04d lacks %04d", want.end, r)
		} else if got := asm.Read(native, values[i].Location, ir.Word); got != want.Result(r) {
			problem = fmt.Sprintf("at %04d, %04d in %s is %#x, want %#x",
				want.end, r, h.backend.LocationName(values[i].Location), got, want.Result(r))
		}
	})
	return problem
}

// RandomTraces compares machine code with the evaluator on a trace for each of some seeds. Each gets side
// traces, which are linked and then unlinked.
func RandomTraces(t *testing.T, machine asm.Machine, firstSeed, count uint64) {
	h := newHarness(t, machine)
	var seen [ir.OpCount]int // How many of each op were in the traces that ran.
	for seed := firstSeed; seed < firstSeed+count; seed++ {
		for _, o := range h.randomChain(seed) {
			for _, in := range o.Code {
				seen[in.Op]++
			}
		}
	}
	if op := slices.Index(seen[:], 0); op >= 0 {
		t.Errorf("no trace had a %s", ir.Op(op))
	}
}

func (h *harness) randomChain(seed uint64) (outcomes []*outcome) {
	const longestChain = 3
	random := h.reset(seed)
	if seed%8 == 0 {
		h.world.native.Close() // The next call to C must map its stack.
	}
	var (
		chain  []compiled
		params []param
	)
	for from := &h.start; len(chain) < longestChain; {
		h.world.memory = *from
		next := h.compile(generate(random, h.world, params, choose(random, 4, 12, 40, 120)))
		defer h.backend.Free(next.code)
		want := h.evaluate(next, from, params)
		if want.unspecified {
			break
		}
		if len(chain) > 0 {
			parent := outcomes[len(outcomes)-1]
			h.must(h.backend.Link(parent.code, parent.exit(), next.code.Entry()))
		}
		chain, outcomes = append(chain, next), append(outcomes, want)
		if h.check(want, chain...); want.exit() < 0 {
			break
		}
		from, params = &want.memory, want.params()
	}
	for i := len(outcomes) - 2; i >= 0; i-- {
		h.must(h.backend.Unlink(outcomes[i].code, outcomes[i].exit()))
		h.check(outcomes[i], chain...)
	}
	return outcomes
}
