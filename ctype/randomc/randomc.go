// Package randomc generates C types from a seed and runs gcc, for the tests that compare Moontrace with it.
package randomc

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"moontrace/ctype"
)

// Prelude declares the types that generated ones are made of.
const Prelude = `
typedef float v2f __attribute__((vector_size(8)));
typedef int v4i __attribute__((vector_size(16)));
typedef enum { minus = -1, plus = 100 } sign;
typedef void *pointer;
`

// Leaf is a scalar within a value.
type Leaf struct {
	// Path leads to it, in a notation that C and Lua share.
	Path string
	Type string
	// Bits is the width of an integer that can be a bit field, or else 0.
	Bits int
}

// Member is a named member of a record, at the top or within unnamed members.
type Member struct {
	Name       string
	IsBitField bool
}

// Type is a scalar or a generated record.
type Type struct {
	Name    string
	Members []Member
	// Leaves do not overlap: those of a union are within one of its members.
	Leaves []Leaf
}

// Generator makes types, and collects their declarations.
type Generator struct {
	*rand.Rand
	Source  strings.Builder
	Records []Type
	names   int
}

// New returns a generator whose Source starts with the Prelude.
func New(seed uint64) *Generator {
	g := &Generator{Rand: rand.New(rand.NewPCG(seed, seed))}
	g.Source.WriteString(Prelude)
	return g
}

func pick[T any](g *Generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *Generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *Generator) integer() Leaf {
	return pick(g, Leaf{"", "_Bool", 1}, Leaf{"", "char", 8}, Leaf{"", "signed char", 8}, Leaf{"", "unsigned char", 8},
		Leaf{"", "short", 16}, Leaf{"", "unsigned short", 16}, Leaf{"", "int", 32}, Leaf{"", "unsigned", 32},
		Leaf{"", "long", 64}, Leaf{"", "unsigned long long", 64})
}

func scalar(leaf Leaf) Type { return Type{Name: leaf.Type, Leaves: []Leaf{leaf}} }

// Any returns a scalar, or one of the smaller records so far.
func (g *Generator) Any() Type {
	switch n := g.IntN(10); {
	case n < 3 && len(g.Records) > 0:
		if record := pick(g, g.Records...); len(record.Leaves) <= 8 {
			return record
		}
	case n < 6:
		return scalar(g.integer())
	case n < 7:
		return scalar(Leaf{Type: pick(g, "pointer", "sign", "v2f", "v4i", "float _Complex", "double _Complex")})
	}
	return scalar(Leaf{Type: pick(g, "float", "double")})
}

func (g *Generator) attribute() string {
	switch g.IntN(16) {
	case 0:
		return " __attribute__((packed))"
	case 1:
		return fmt.Sprintf(" __attribute__((aligned(%d)))", 1<<g.IntN(6))
	}
	return ""
}

// Record declares a new struct or union.
func (g *Generator) Record() Type {
	t := Type{Name: fmt.Sprint("record", len(g.Records))}
	declaration := fmt.Sprintf("typedef %s %s;\n", g.body(&t), t.Name)
	if g.oneIn(8) {
		declaration = fmt.Sprintf("#pragma pack(push, %d)\n%s#pragma pack(pop)\n", 1<<g.IntN(4), declaration)
	}
	g.Source.WriteString(declaration)
	g.Records = append(g.Records, t)
	return t
}

func (g *Generator) body(t *Type) string {
	keyword, count := pick(g, "struct", "struct", "struct", "union"), 1+g.IntN(pick(g, 2, 4, 6))
	text, chosen := keyword+" { ", g.IntN(count)
	// Records of one type are the interesting ones for floating-point registers.
	member := g.Any
	if g.oneIn(4) {
		only := g.Any()
		member = func() Type { return only }
	}
	for i := range count {
		before := len(t.Leaves)
		text += g.member(t, member(), keyword == "struct") + "; "
		if keyword == "union" && i != chosen {
			t.Leaves = t.Leaves[:before]
		}
	}
	return text + "}" + g.attribute()
}

func (g *Generator) member(t *Type, of Type, mayPad bool) string {
	g.names++
	name := fmt.Sprint("m", g.names)
	switch g.IntN(12) {
	case 0:
		return g.body(t)
	case 1, 2:
		leaf, padding := g.integer(), ""
		if unit := g.integer(); mayPad && g.oneIn(3) {
			padding = fmt.Sprintf("%s :%d; ", unit.Type, pick(g, 0, g.IntN(unit.Bits+1)))
		}
		leaf.Path, leaf.Bits = "."+name, 1+g.IntN(leaf.Bits)
		t.Members, t.Leaves = append(t.Members, Member{name, true}), append(t.Leaves, leaf)
		return fmt.Sprintf("%s%s %s:%d%s", padding, leaf.Type, name, leaf.Bits, g.attribute())
	}
	t.Members = append(t.Members, Member{Name: name})
	paths := []string{"." + name}
	if g.oneIn(6) {
		paths = make([]string, 1+g.IntN(3))
		for i := range paths {
			paths[i] = fmt.Sprintf(".%s[%d]", name, i)
		}
		name += fmt.Sprintf("[%d]", len(paths))
	}
	for _, path := range paths {
		for _, leaf := range of.Leaves {
			t.Leaves = append(t.Leaves, Leaf{path + leaf.Path, leaf.Type, leaf.Bits})
		}
	}
	return of.Name + " " + name + g.attribute()
}

// Tool returns the path of a program, or skips the test.
func Tool(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("nothing is compared with gcc, because %s is not installed", name)
	}
	return path
}

// Machine returns the name that GNU tools give to an ABI's CPU.
func Machine(abi ctype.ABI) string {
	return [...]string{ctype.SystemV: "x86_64", ctype.AAPCS64: "aarch64"}[abi]
}

// Compile builds C source for an ABI and returns the path of the result. It skips the test without gcc.
func Compile(t *testing.T, abi ctype.ABI, source string, flags ...string) string {
	t.Helper()
	output := filepath.Join(t.TempDir(), "compiled")
	flags = append(flags, "-w", "-Wno-psabi", "-Wno-packed-bitfield-compat", "-xc", "-", "-o", output)
	gcc := exec.CommandContext(t.Context(), Tool(t, Machine(abi)+"-linux-gnu-gcc"), flags...)
	gcc.Stdin = strings.NewReader(source)
	if messages, err := gcc.CombinedOutput(); err != nil {
		t.Fatalf("gcc: %v\n%.2000s", err, messages)
	}
	return output
}
