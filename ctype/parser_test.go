package ctype_test

import (
	"fmt"
	"strings"
	"testing"

	"moontrace/ctype"
	"moontrace/ctype/randomc"
)

const header = `
typedef struct point { int x, y; static const int most = 7; enum { red = 5, green }; } point;
typedef int (*handler)(const char *, ...);
typedef int row[4];
struct later;
extern point origin;
static inline int twice(int n) { return n * 2.0f; }
int renamed(void) __asm__("other" "name") __attribute__((nonnull(1), deprecated("(")));
`

func declared(t testing.TB, abi ctype.ABI, source string) *ctype.Registry {
	t.Helper()
	r := ctype.NewRegistry(abi)
	if err := r.Declare(source); err != nil {
		t.Fatal(err)
	}
	return r
}

func parsed(t testing.TB, r *ctype.Registry, source string, arguments ...ctype.Argument) *ctype.Type {
	t.Helper()
	result, _, err := r.Parse(source, arguments...)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return result
}

func TestTypes(t *testing.T) {
	r := declared(t, ctype.SystemV, header)
	for source, want := range map[string]string{
		"long unsigned int":                   "uint64_t 8 8",
		"ch\\\nar /* c */ const // d":         "const char 1 1",
		"long double":                         "long double 16 16",
		"float _Complex":                      "complex float 8 4",
		"int (*(*[1][2])[3][4])[5][6]":        "int (*(*[1][2])[3][4])[5][6] 16 8",
		"const row *volatile":                 "const int (*volatile)[4] 8 8",
		"handler const":                       "int (*const)() 8 8",
		"point &":                             "struct point & 8 8",
		"struct later":                        "struct later -1 1",
		"short[?]":                            "short [?] -1 2",
		"int *__ptr32":                        "int *__ptr32 4 4",
		"char __declspec(align(8))":           "char 1 8",
		"int __attribute__((mode(__word__)))": "int64_t 8 8",
		"float __attribute__((mode(V4SF)))":   "float __attribute__((vector_size(16))) 16 16",
	} {
		result := parsed(t, r, source)
		if got := fmt.Sprint(r.Spell(result), " ", result.Size, " ", result.Align); got != want {
			t.Errorf("%s is %s, want %s", source, got, want)
		}
	}
	if link := r.Lookup("renamed").Link; link != "othername" {
		t.Errorf("asm name is %q", link)
	}
	if parsed(t, r, "int (*)(char const x[3], ...)") != r.Lookup("handler").Type {
		t.Error("equal function pointers are different types")
	}
}

func TestConstantExpressions(t *testing.T) {
	r := declared(t, ctype.SystemV, header)
	for source, want := range map[string]int64{
		"1 + 2 * 3 - 8 / 3 % 5": 5, "1 << 2 + 1 | 1": 9, "-7 / 2": -3, "-7 % 2": -1, "0xffffffff >> 31": 1,
		"(int)0xffffffff >> 31": -1, "-1 < 1u": 0, "-1L < 1u": 1, "1ull << 40": 1 << 40, "(unsigned char)257": 1,
		"0 && 1 / 0": 0, "1 ? 2 : 1 / 0": 2, "0 ? 1 : 0 ? 2 : 3": 3, "!5 + ~0": -1, "'\\x41' + '\\101' + '\\n'": 140,
		"010 + 0b11": 11, `sizeof "ab" "c"`: 4, "sizeof(row) + __alignof__(point)": 20, "sizeof origin.x": 4,
		"((point *)0)->most + origin.green + red": 18, "sizeof(*&origin)": 8, "(_Bool)256": 1,
	} {
		if got := parsed(t, r, fmt.Sprintf("enum { k%d = %s }", r.Count(), source)).Constants[0].Value; got != want {
			t.Errorf("%s is %d, want %d", source, got, want)
		}
	}
}

var faults = map[string]string{
	"int a;\nint b c;":                       "';' expected near 'c' at line 2",
	"# 40 \"x.h\" 3\n\nfoo x;":               "declaration specifier expected near 'foo' at line 41",
	"#pragma once\nenum { a,\n#line 7\n1 };": "'<identifier>' expected near '1' at line 7",
	"int a[1x];":                             "malformed number near '1x'",
	"int a[-1];":                             "size of C type is unknown or too large",
	"int a[1 / 0];":                          "invalid value",
	"struct point { int z; };":               "attempt to redefine 'point'",
	"enum { red };":                          "attempt to redefine 'red'",
	"struct { int a:33; };":                  "invalid value near ':'",
	"struct { int a[]; int b; };":            "'}' expected near 'b'",
	"struct { struct later x; };":            "size of C type is unknown or too large",
	"int f(void)[2];":                        "invalid C type",
	"int f(static int);":                     "bad storage class near 'static'",
	"int $;":                                 "wrong number of type parameters",
	"#define X":                              "unexpected symbol near 'define'",
	"int f(void) asm(\"x":                    "unfinished string near '<eof>'",
	"int a[origin.z];":                       "'struct point' has no member named 'z'",
	"int \x01":                               "'<identifier>' expected near 'char(1)'",
	"int a[" + strings.Repeat("(", 10000):    "chunk has too many syntax levels",
}

func TestErrors(t *testing.T) {
	r := declared(t, ctype.SystemV, header)
	for source, want := range faults {
		if err := r.Declare(source); err == nil || err.Error() != want {
			t.Errorf("%.40s: got %v, want %s", source, err, want)
		}
	}
}

func TestFailureLeavesNoNames(t *testing.T) {
	r := declared(t, ctype.SystemV, header)
	before := parsed(t, r, "const struct later")
	if r.Declare("typedef int kept; struct later { char c; static const int k = 1; oops") == nil || r.Lookup("kept") != nil {
		t.Fatal("a failed declaration took effect")
	}
	if err := r.Declare("struct later { double d; };"); err != nil || before.Size != 8 || len(before.Constants) != 0 {
		t.Errorf("completed to size %d with %d constants: %v", before.Size, len(before.Constants), err)
	}
}

func TestArguments(t *testing.T) {
	r := declared(t, ctype.SystemV, header)
	record := parsed(t, r, "struct { char c; $ $[$]; }", ctype.Argument{Type: r.Type(ctype.Double)}, ctype.Argument{Name: "point"}, ctype.Argument{Number: 3})
	if field, _ := r.Member(record, "point"); field.Offset != 8 || record.Size != 32 {
		t.Errorf("field at %d of %d", field.Offset, record.Size)
	}
}

func TestClassify(t *testing.T) {
	const types = `typedef struct { double d; int i; } mixed; typedef struct { float a, b, c; } three;
		typedef struct { long a[3]; } large;`
	for _, c := range []struct {
		abi             ctype.ABI
		signature, want string
	}{
		{ctype.SystemV, "mixed (three, char)", "F0:8 G0:8, F0:8 F1:4, G0:1"},
		{ctype.SystemV, "large (large, int)", "&G0:8, S0:24, G1:4"},
		{ctype.SystemV, "int (int, int, int, int, int, __int128, int)", "G0:4, G0:4, G1:4, G2:4, G3:4, G4:4, S0:16, G5:4"},
		{ctype.AAPCS64, "mixed (three, char)", "G0:8 G1:8, F0:4 F1:4 F2:4, G0:1"},
		{ctype.AAPCS64, "large (large, __int128)", "&G8:8, &G0:8, G2:8 G3:8"},
		{ctype.AAPCS64, "float (three, three, three, float)", "F0:4, F0:4 F1:4 F2:4, F3:4 F4:4 F5:4, S0:12, S16:4"},
	} {
		function := parsed(t, declared(t, c.abi, types), c.signature)
		call, err := c.abi.Classify(function.Elem, function.Parameters)
		if err != nil {
			t.Fatal(err)
		}
		var places []string
		for _, passing := range append([]ctype.Passing{call.Result}, call.Arguments...) {
			text := map[bool]string{true: "&"}[passing.Indirect]
			for _, piece := range passing.Pieces {
				text += fmt.Sprintf("%c%d:%d ", "GFS"[piece.Bank], piece.Index, piece.Size)
			}
			places = append(places, strings.TrimSpace(text))
		}
		if got := strings.Join(places, ", "); got != c.want {
			t.Errorf("%s: got %s, want %s", c.signature, got, c.want)
		}
	}
}

// FuzzDeclare checks that any text ends in an error or in types that can be spelled, indexed and passed.
func FuzzDeclare(f *testing.F) {
	g := randomc.New(2)
	for range 6 {
		g.Record()
	}
	f.Add(header)
	f.Add(g.Source.String())
	for source := range faults {
		f.Add(source[:min(len(source), 400)])
	}
	f.Fuzz(func(t *testing.T, source string) {
		for _, abi := range []ctype.ABI{ctype.SystemV, ctype.AAPCS64} {
			r := ctype.NewRegistry(abi)
			_ = r.Declare(source)
			_, _, _ = r.Parse(source)
			for id := range r.Count() - 1 {
				c := r.Type(ctype.ID(id + 1))
				r.Member(c, "x")
				_, _ = abi.Classify(c, []*ctype.Type{c})
				if r.Spell(c) == "" || c.Size < ctype.Unknown || c.Size > ctype.MaxSize || c.Align&(c.Align-1) != 0 {
					t.Fatalf("%q has size %d and alignment %d", r.Spell(c), c.Size, c.Align)
				}
			}
		}
	})
}

func BenchmarkDeclare(b *testing.B) {
	g := randomc.New(3)
	for range 1000 {
		g.Record()
	}
	b.SetBytes(int64(g.Source.Len()))
	for b.Loop() {
		declared(b, ctype.SystemV, g.Source.String())
	}
}
