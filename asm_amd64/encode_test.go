package asm_amd64

import (
	"bytes"
	"encoding/binary"
	"os"
	"strings"
	"testing"

	"golang.org/x/arch/x86/x86asm"

	"moontrace/asm"
	"moontrace/asm_amd64/internal/reference"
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

// argumentsOf returns every pair of registers for a form, and every base and index with each size of offset.
func argumentsOf(f reference.Form) (all []reference.Arguments) {
	for i := range 16 * 16 {
		args := reference.Arguments{Reg: i % 16, RM: i / 16, Extra: (i + i/16*3) % 16}
		if !strings.ContainsAny(f.Operands, "rxR") {
			args.Reg = 0
		}
		if !strings.ContainsAny(f.Operands, "vy") {
			args.Extra = 0
		}
		if !strings.ContainsAny(f.Operands, "mwBMo") {
			return []reference.Arguments{{}}
		}
		if !strings.Contains(f.Operands, "M") {
			all = append(all, args)
		}
		if !strings.Contains(f.Operands, "o") {
			args.Memory, args.Offset = true, [...]int32{0, 127, -128, 128, -129}[i%5]
			if args.Index = i % 16; args.Index != int(rsp) && i%3 != 0 {
				args.Scale = 1 << (i / 3 % 4)
			}
			all = append(all, args)
		}
	}
	return all
}

func encodeWith(features Features, f form, args reference.Arguments, immediate int64) []byte {
	m := NewWith(features).(*machine)
	m.Attach(new(asm.Builder))
	rm := direct(asm.Register(args.RM))
	if args.Memory {
		rm = at(rm.base, args.Offset)
	}
	if scale, ok := asm.Log2(int64(args.Scale)); ok {
		rm.index, rm.scale = asm.Register(args.Index), scale
	}
	m.encode(f, 0, asm.Register(args.Reg), asm.Register(args.Extra), rm, immediate)
	return m.Bytes
}

// Some instructions have two encodings, such as a short one for RAX. Those must disassemble alike.
func TestEncodingsMatchGolangAsm(t *testing.T) {
	for i, f := range reference.Forms() {
		for _, features := range []Features{0, AVX} {
			if features == AVX && f.AVX == "" {
				continue
			}
			for _, args := range argumentsOf(f) {
				if f.Name == "movSigned" && !args.Memory {
					continue // The assembler makes a 32-bit move of a positive one.
				}
				if strings.Contains(f.Operands, "R") && args.Reg == int(rsp) || strings.Contains(f.Operands, "B") && args.RM == int(rsp) && !args.Memory {
					continue // The assembler has no name for the low byte of RSP.
				}
				want, err := f.Assemble(features == AVX, args)
				if err != nil {
					t.Fatal(err)
				}
				immediate, _ := f.Immediate()
				if strings.ContainsAny(f.Operands, "jJ") {
					immediate = int64(binary.LittleEndian.Uint32(append(want[len(want)-int(templates[i].immediate):], 0, 0, 0)))
				}
				got := encodeWith(features, form(i), args, immediate)
				if gotText, wantText := listing(t, got), listing(t, want); gotText != wantText || len(got) > len(want)+1 {
					t.Fatalf("%s %+v: got % x (%s), want % x (%s)", f.Name, args, got, gotText, want, wantText)
				}
			}
		}
	}
}

func listing(t *testing.T, code []byte) string {
	instruction, err := x86asm.Decode(code, 64)
	if err != nil || instruction.Len != len(code) {
		t.Fatalf("% x is not one instruction: %v, %v", code, instruction, err)
	}
	return x86asm.IntelSyntax(instruction, 0, nil)
}

func TestPatchReach(t *testing.T) {
	for distance, want := range map[int64]bool{1<<31 + 3: true, 1<<31 + 4: false, -1<<31 + 4: true, -1<<31 + 3: false} {
		if _, ok := NewWith(0).Patch(0, distance); ok != want {
			t.Errorf("a distance of %#x is in reach: %v, want %v", distance, ok, want)
		}
	}
}
