package asm_arm64

import (
	"bytes"
	"math"
	"math/bits"
	"os"
	"strings"
	"testing"

	"moontrace/asm"
	"moontrace/asm_arm64/internal/reference"
	"moontrace/ir"
)

func TestTemplatesAreCurrent(t *testing.T) {
	want, err := reference.Source()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile("templates.go"); err != nil || !bytes.Equal(got, want) {
		t.Errorf("templates.go is out of date: run go generate (%v)", err)
	}
}

func newMachine() *machine {
	m := New().(*machine)
	m.Attach(new(asm.Builder))
	return m
}

// allLogical lists the logical immediates of a width, as Arm's manual defines them.
func allLogical(width int) (all []uint64) {
	for size := 2; size <= width; size *= 2 {
		for ones := 1; ones < size; ones++ {
			var k uint64
			for i := 0; i < 64; i += size {
				k |= (1<<ones - 1) << i
			}
			for rotation := range size {
				all = append(all, bits.RotateLeft64(k, rotation)>>(64-width))
			}
		}
	}
	return all
}

// encodeSample emits the i-th sample of a form, and returns its operands. Every register comes in every field.
func encodeSample(m *machine, index int, f reference.Form, i int, masks []uint64) reference.Arguments {
	const registers = 31
	args := reference.Arguments{D: i % registers, N: (i/2 + 1) % registers, M: (i*3 + 5) % registers, A: (i + 7) % registers}
	t, count := ir.Word, 1+i*37%4095
	if f.Bits == 32 {
		t = ir.Int
	}
	var d, n asm.Register
	var rest fields
	rm, ra := asm.Register(args.M), asm.Register(args.A)
	for _, kind := range f.Operands {
		switch kind {
		case 'd', 'D', 'V', 'p', 'P':
			d = asm.Register(args.D)
		case 'n', 'N':
			n = asm.Register(args.N)
		case 'm', 'M', 'x':
			rest |= plain(rm)
		case 'a':
			rest |= third(ra)
		case 's':
			if args.Shift, args.Amount = i%4, i/3%f.Bits; args.Shift == 3 && (f.Name[:3] == "add" || f.Name[:3] == "sub") {
				args.Shift = 0
			}
			rest |= shifted(rm, shift(args.Shift), uint8(args.Amount))
		case 'i':
			args.Immediate = int64(count) << (12 * (i % 2))
			rest, _ = arithmetic(uint64(args.Immediate))
		case 'l':
			args.Immediate = int64(masks[i%len(masks)])
			rest, _ = logical(uint64(args.Immediate), t)
		case 'w':
			part := i % (f.Bits / 16)
			args.Immediate = int64(count*8+1) << (16 * part) // The assembler refuses a negative one.
			rest = wide(uint64(args.Immediate), part)
		case 'r':
			args.Immediate = int64(count % f.Bits)
			rest |= bitField(uint8(args.Immediate), 0)
		case 'b':
			args.Amount = i % f.Bits
			rest |= bitField(0, uint8(args.Amount))
		case 'k':
			args.Amount = i % f.Bits
			rest |= bitNumber(uint8(args.Amount))
		case 'f':
			args.Immediate = int64(math.Float64bits(math.Ldexp(float64(16+i%16), i/16%8-7))) | int64(i/128)<<63
			rest, _ = smallFloat(uint64(args.Immediate))
		case 'c':
			conditions := [...]condition{
				equal, notEqual, aboveOrEqual, below, negative, overflow, above, belowOrEqual, greaterOrEqual, less, greater, lessOrEqual,
			}
			args.Condition = reference.Conditions[i%len(conditions)].Suffix
			rest |= conditions[i%len(conditions)].choosing(none)
		case 'o':
			args.Immediate = int64(count * f.Bits / 8)
		case 'u':
			args.Immediate = -int64(1 + i%256)
		case 'X':
			args.Amount = i % 2 * (f.Bits / 16)
		case 'q':
			args.Immediate = int64(i%128-64) * wordSize
		case 'J', 'j', 't', 'A':
			args.Immediate = int64(1 + i%40)
		}
	}
	place := at(asm.Register(args.N), args.Immediate)
	switch mode := strings.Index("ouX", strings.Trim(f.Operands, "dD")); {
	case mode >= 0:
		if mode == 2 {
			place.index, place.scaled = rm, args.Amount != 0
		}
		m.access(form(index-mode), d, place)
	case strings.Contains(f.Operands, "q"):
		m.accessPair(form(index), d, ra, place)
	default:
		m.op(form(index), d, n, rest)
	}
	if strings.ContainsAny(f.Operands, "JjtA") {
		m.aim(0, asm.Site(args.Immediate*instructionSize))
	}
	return args
}

func TestEncodingsMatchGolangAsm(t *testing.T) {
	for index, f := range reference.Forms() {
		masks, samples := allLogical(f.Bits), 256
		if f.Operands[0] == 'l' {
			samples = len(masks)
		}
		for i := range samples {
			m := newMachine()
			args := encodeSample(m, index, f, i, masks)
			want, err := f.Assemble(args)
			if err != nil {
				t.Fatal(err)
			}
			if f.Operands[0] == 'L' {
				want, _ = m.Patch(want&^31|uint32(args.D), 0)
			}
			if f.Operands[0] == 'A' { // The assembler leaves this distance out. TestPatchReach checks it.
				want, _ = m.Patch(want, args.Immediate*instructionSize)
			}
			text, _, _ := m.Decode(m.Bytes, 0, nil)
			if got := m.word(0); got != want || strings.HasPrefix(text, ".") {
				t.Fatalf("%s %+v: got %08x (%s), want %08x", f.Name, args, got, text, want)
			}
		}
	}
}

func TestOnlyEncodableImmediatesPass(t *testing.T) {
	for width, kind := range map[int]ir.Type{32: ir.Int, 64: ir.Word} {
		valid := map[uint64]bool{}
		for _, k := range allLogical(width) {
			valid[k] = true
		}
		for k := range valid {
			for bit := range width {
				if _, ok := logical(k^1<<bit, kind); ok != valid[k^1<<bit] {
					t.Fatalf("%#x of %d bits is a logical immediate: %v", k^1<<bit, width, ok)
				}
			}
		}
	}
	for x, want := range map[float64]bool{0.125: true, 31: true, -1.9375: true, 0: false, 0.0625: false, 32: false, 1.03125: false} {
		if _, ok := smallFloat(math.Float64bits(x)); ok != want {
			t.Errorf("%v is a float immediate: %v", x, ok)
		}
	}
}

func TestPatchReach(t *testing.T) {
	m := newMachine()
	for f, reach := range map[form]int64{jump: 128 << 20, bcond: 1 << 20, cbnz64: 1 << 20, ldrdCode: 1 << 20, adr: 1 << 20, tbnz: 32 << 10} {
		for distance, want := range map[int64]bool{reach - 4: true, reach: false, -reach: true, -reach - 4: false} {
			const from = 1 << 30
			m.Bytes = m.Bytes[:0]
			m.aim(m.site(f, none, 0), asm.Site(distance))
			_, _, target := m.Decode(m.Bytes, from, nil)
			if _, ok := m.Patch(templates[f], distance); ok != want || ok && int64(target) != from+distance {
				t.Errorf("form %d, distance %#x: in reach: %v, with the target %#x", f, distance, ok, target)
			}
		}
	}
}
