package asmtest

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"moontrace/asm"
	"moontrace/heap"
	"moontrace/ir"
	"moontrace/mcode"
)

// sketch writes a trace by hand.
type sketch struct{ ir.Trace }

const stack ir.Ref = 1 // The Base of every sketch.

func (s *sketch) add(in ir.Instr) ir.Ref {
	if in.Op.Is(ir.Guards) {
		in.Snapshot = ir.SnapshotID(len(s.Snapshots) - 1)
	}
	s.Code = append(s.Code, in)
	return ir.Ref(len(s.Code) - 1)
}

func (s *sketch) op(op ir.Op, t ir.Type, a, b ir.Ref) ir.Ref {
	return s.add(ir.Instr{Op: op, Type: t, A: a, B: b})
}

func (s *sketch) constant(t ir.Type, k int64) ir.Ref {
	return s.add(ir.Instr{Op: ir.Const, Type: t, K: k})
}

func (s *sketch) load(t ir.Type, from ir.Ref, offset int64) ir.Ref {
	return s.add(ir.Instr{Op: ir.Load, Type: t, A: from, K: offset})
}

func (s *sketch) store(content ir.Ref) { s.add(ir.Instr{Op: ir.Store, A: stack, C: content}) }

func (s *sketch) guard(a ir.Ref, cond ir.Cond, b ir.Ref) {
	s.add(ir.Instr{Op: ir.Guard, Cond: cond, A: a, B: b})
}

func (s *sketch) snapshot(refs ...ir.Ref) {
	var entries []ir.Entry
	for i, r := range refs {
		entries = append(entries, ir.Entry{Slot: ir.Slot(i), Ref: r})
	}
	s.Snapshots = append(s.Snapshots, ir.Snapshot{Entries: entries})
}

var sketches = map[string]func(s *sketch){
	"a field's guards read memory": func(s *sketch) {
		table := s.op(ir.Unbox, ir.Table, s.load(ir.Value, stack, 8), 0)
		s.guard(s.load(ir.Int, table, 4), ir.Eq, s.constant(ir.Int, 7))
		s.guard(s.load(ir.Value, table, 48), ir.Ne, s.constant(ir.Value, -1))
	},
	"a sum over an array stays in registers": func(s *sketch) {
		array, limit, one := s.load(ir.Word, stack, 0), s.load(ir.Int, stack, 8), s.constant(ir.Int, 1)
		half, zero := s.constant(ir.Float, int64(math.Float64bits(0.5))), s.constant(ir.Float, 0)
		s.op(ir.Loop, ir.Void, 0, 0)
		i, sum := s.op(ir.Phi, ir.Int, one, 0), s.op(ir.Phi, ir.Float, zero, 0)
		s.snapshot(i, sum)
		item := s.add(ir.Instr{Op: ir.Load, Type: ir.Value, A: array, B: i, Access: ir.Access{Scale: 3}})
		total := s.op(ir.Add, ir.Float, sum, s.op(ir.Mul, ir.Float, s.op(ir.Unbox, ir.Float, item, 0), half))
		s.snapshot(i, total)
		next := s.op(ir.AddChecked, ir.Int, i, one)
		s.snapshot(next, total)
		s.guard(next, ir.Le, limit)
		s.op(ir.Poll, ir.Void, 0, 0)
		s.op(ir.Repeat, ir.Void, 0, 0)
		s.At(i).B, s.At(sum).B = next, total
	},
	"a constant divisor needs no division": func(s *sketch) {
		s.store(s.op(ir.Mod, ir.Int, s.load(ir.Int, stack, 8), s.constant(ir.Int, 10)))
	},
	"rare paths are out of line": func(s *sketch) {
		cell := s.add(ir.Instr{Op: ir.Alloc, Type: ir.Table, K: 48})
		s.store(s.op(ir.Box, ir.Value, cell, 0))
		s.op(ir.Barrier, ir.Void, s.load(ir.Table, stack, 8), 0)
	},
	"a call saves only what outlives it": func(s *sketch) {
		kept, argument := s.load(ir.Float, stack, 8), s.load(ir.Word, stack, 16)
		s.store(s.op(ir.Add, ir.Float, s.op(ir.Call, ir.Float, argument, 0), kept))
	},
	"a comparison feeds a conditional move": func(s *sketch) {
		x, y := s.load(ir.Int, stack, 8), s.load(ir.Int, stack, 16)
		less := s.add(ir.Instr{Op: ir.Test, Type: ir.Int, Cond: ir.Lt, A: x, B: s.constant(ir.Int, 0)})
		s.store(s.add(ir.Instr{Op: ir.Select, Type: ir.Int, A: s.op(ir.Shl, ir.Int, x, y), B: y, C: less}))
	},
	"a return jumps through its link": func(s *sketch) {
		s.op(ir.Jump, ir.Void, s.load(ir.Word, stack, -8), s.op(ir.Add, ir.Word, stack, s.constant(ir.Word, -32)))
	},
	"shifts and masks join their users": func(s *sketch) {
		x, y := s.load(ir.Int, stack, 8), s.load(ir.Int, stack, 16)
		field := s.op(ir.And, ir.Int, s.op(ir.Shr, ir.Int, x, s.constant(ir.Int, 8)), s.constant(ir.Int, 63))
		mixed := s.op(ir.Xor, ir.Int, s.op(ir.Rol, ir.Int, y, s.constant(ir.Int, 7)), field)
		s.guard(mixed, ir.NoBit, s.constant(ir.Int, 16))
		s.store(s.op(ir.Add, ir.Int, s.op(ir.Mul, ir.Int, x, y), s.op(ir.And, ir.Int, mixed, s.op(ir.Not, ir.Int, x, 0))))
	},
	"a copy of neighbours": func(s *sketch) {
		first, second := s.load(ir.Value, stack, 24), s.load(ir.Value, stack, 16)
		s.store(first)
		s.add(ir.Instr{Op: ir.Store, A: stack, K: 8, C: second})
	},
}

// positions matches what depends on where code lies: a line's address, a target, a literal's distance.
var positions = regexp.MustCompile(`(?m)^[0-9a-f]+  |,? 0x[0-9a-f]{9,12}\b|(rip)\+0x[0-9a-f]+`)

// Listings checks the instructions that each of the sketches becomes. It runs on any CPU.
func Listings(t *testing.T, machine asm.Machine, want map[string]string) {
	cache := mcode.NewCache(mcode.Options{})
	defer cache.Close()
	callee := &ir.Callee{Address: 0x1234}
	runtime := &ir.Runtime{CursorOffset: func(size int64) int64 { return int64(heap.CellSize(uintptr(size))) }, Refill: callee, Remember: callee}
	backend, err := asm.NewBackend(machine, cache, runtime)
	if err != nil {
		t.Fatal(err)
	}
	names := map[uintptr]string{callee.Address: "callee"}
	for name, build := range sketches {
		s := &sketch{ir.Trace{Code: []ir.Instr{{}, {Op: ir.Base, Type: ir.Word}}, Callees: []*ir.Callee{callee}}}
		s.snapshot()
		if build(s); !s.Code[len(s.Code)-1].Op.Is(ir.Ends) {
			s.op(ir.Exit, ir.Void, 0, 0)
		}
		if err := ir.Verify(&s.Trace); err != nil {
			t.Fatal(name, err)
		}
		code, err := backend.Assemble(&s.Trace, 0)
		if err == nil {
			err = backend.Install(code)
		}
		if err != nil {
			t.Fatal(name, err)
		}
		lines := backend.Disassemble(code, func(address uintptr) string { return names[address] })
		got := strings.ReplaceAll(positions.ReplaceAllString(strings.Join(lines, "\n"), "$1"), "\t", " ")
		if !slices.Equal(strings.Fields(got), strings.Fields(want[name])) {
			t.Errorf("%s: got\n%s\nwant%s", name, got, want[name])
		}
	}
}
