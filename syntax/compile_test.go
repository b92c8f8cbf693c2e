package syntax_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"moontrace/bytecode"
	"moontrace/syntax"
)

// samples name the programs in testdata. NAME.dump and NAME.listing are LuaJIT's -bgd and -bl output for NAME.lua.
var samples = []string{"expressions", "statements", "extensions"}

func read(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func compile(t testing.TB, source, name string, options syntax.Options) *bytecode.Prototype {
	t.Helper()
	proto, err := syntax.Compile(source, name, options)
	if err != nil {
		t.Fatal(err)
	}
	return proto
}

func failure(t testing.TB, source string, options syntax.Options) *syntax.Error {
	t.Helper()
	var e *syntax.Error
	if _, err := syntax.Compile(source, "=t", options); !errors.As(err, &e) {
		t.Fatalf("%.80q: got %v, want a syntax error", source, err)
	}
	return e
}

func listing(t testing.TB, proto *bytecode.Prototype) string {
	t.Helper()
	var out strings.Builder
	if err := bytecode.List(&out, proto); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func dump(proto *bytecode.Prototype) []byte {
	return bytecode.Dump(proto, bytecode.DumpOptions{Deterministic: true})
}

// numbered repeats text, with the count in place of each #.
func numbered(text string, count int) string {
	var out strings.Builder
	for i := range count {
		out.WriteString(strings.ReplaceAll(text, "#", strconv.Itoa(i)))
	}
	return out.String()
}

func TestSamplesCompileAsInLuaJIT(t *testing.T) {
	for _, name := range samples {
		proto := compile(t, read(t, name+".lua"), "@"+name+".lua", syntax.Options{})
		if got := listing(t, proto); got != read(t, name+".listing") {
			t.Errorf("%s: the listing differs:\n%s", name, got)
		}
		if string(dump(proto)) != read(t, name+".dump") {
			t.Errorf("%s: the dump differs", name)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, name := range samples {
		source := "\n" + read(t, name+".lua") + "-- é"
		want := dump(compile(t, source, "=t", syntax.Options{}))
		for variant, text := range map[string]string{
			"CRLF":    strings.ReplaceAll(source, "\n", "\r\n"),
			"CR":      strings.ReplaceAll(source, "\n", "\r"),
			"BOM":     "\xef\xbb\xbf" + source,
			"shebang": "#!/usr/bin/env luajit" + source,
			"both":    "\xef\xbb\xbf#!luajit\r" + source,
		} {
			if !bytes.Equal(dump(compile(t, text, "=t", syntax.Options{})), want) {
				t.Errorf("%s compiles differently with %s", name, variant)
			}
		}
	}
}

func TestLua52Compat(t *testing.T) {
	compat := syntax.Options{Lua52Compat: true}
	for _, source := range []string{";;f();;", "while a do break f() end", "f\n(1)"} {
		compile(t, source, "=t", compat)
		_ = failure(t, source, syntax.Options{})
	}
	compile(t, "goto = 1", "=t", syntax.Options{})
	_ = failure(t, "goto = 1", compat)
}

func TestPowersFoldOnlyWhenExact(t *testing.T) {
	for source, folds := range map[string]bool{"return 2^-3": true, "return 10^15": true, "return 10^33": false, "return 2^.5": false} {
		if text := listing(t, compile(t, source, "=t", syntax.Options{})); strings.Contains(text, "POW") == folds {
			t.Errorf("%s:\n%s", source, text)
		}
	}
	options := syntax.Options{Pow: func(_, _ float64) float64 { return 1.5 }}
	if numbers := compile(t, "return 10^33", "=t", options).Numbers; len(numbers) != 1 || numbers[0] != 1.5 {
		t.Errorf("the given power function gave the constants %v", numbers)
	}
}

func TestLastOfEqualKeysWins(t *testing.T) {
	proto := compile(t, "return {b=0, a=0}, {a=1, b=2, [.5]=3, a=4, [.5]=5, [true]=6, [true]=nil}", "=t", syntax.Options{})
	var got []string
	template := proto.Constants[1].Template()
	for range template.Entries {
		key, value := template.Next(), template.Next()
		got = append(got, fmt.Sprint(key.String, key.Number, value.Number))
	}
	if want := "a0 4,b0 2,0.5 5"; strings.Join(got, ",") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestStrippedCallsLeaveNoTrace(t *testing.T) {
	const unchanged = "="
	options := syntax.Options{StripCalls: []string{"print", "log.debug"}}
	for source, equivalent := range map[string]string{
		"print(1, 'two', {3}) f()":                         "f()",
		"print 's' print {} log.debug(...) print?.(1)":     "",
		"local a\nprint(function()\na = 1 end)\nreturn a":  "local a\n\n\nreturn a",
		"local a return function() print(a, 1LL, a|1) end": "local a return function() end",
		"x = print(1) or 2":                                "x = nil or 2",
		"return f(log.debug(1))":                           "return f(nil)",
		"local print = f print(1)":                         unchanged,
		"local log log.debug(1)":                           unchanged,
		"x = print log\n.info(1) log.debug.x(2)":           unchanged,
		"t.print(1) log:debug(2) log.debug = 3":            unchanged,
	} {
		if equivalent == unchanged {
			equivalent = source
		}
		got, want := compile(t, source, "=t", options), compile(t, equivalent, "=t", syntax.Options{})
		if !bytes.Equal(dump(got), dump(want)) {
			t.Errorf("%q gives\n%swant\n%s", source, listing(t, got), listing(t, want))
		}
	}
	if got := failure(t, "print(function()\nx = end)", options).Error(); got != "t:2: unexpected symbol near 'end'" {
		t.Errorf("an error in stripped arguments reads %q", got)
	}
}

// FuzzCompile checks that any text gives either a printable error or code that survives the loader's checks.
func FuzzCompile(f *testing.F) {
	for _, name := range samples {
		f.Add(read(f, name+".lua"), false)
	}
	f.Add("print(a.b(function() return ... end)).x = a.b?.c", true)
	f.Fuzz(func(t *testing.T, source string, variant bool) {
		var options syntax.Options
		if variant {
			options = syntax.Options{Lua52Compat: true, StripCalls: []string{"print", "a.b"}}
		}
		proto, err := syntax.Compile(source, "=t", options)
		if err != nil {
			excerpt := failure(t, source, options).Excerpt()
			if strings.ContainsFunc(excerpt, func(r rune) bool { return r < ' ' && r != '\n' }) {
				t.Fatalf("control character in %q", excerpt)
			}
			return
		}
		loaded, err := bytecode.Load(dump(proto), "=t")
		if err != nil {
			t.Fatalf("%v\n%s", err, listing(t, proto))
		}
		if !bytes.Equal(dump(loaded), dump(proto)) {
			t.Fatal("the dump changes on loading")
		}
	})
}

func BenchmarkCompileAndLoad(b *testing.B) {
	for _, shape := range []struct{ name, before, repeated, after string }{
		{"functions", "", "function f#(a, b) local c = a.x + b if c > 0 then return g(c) end end\n", ""},
		{"array", "return {", "#.5,", "}"},
		{"records", "return {", "{id = #, name = 'n#'},", "}"},
		{"labels", "", "goto l# f() ::l#::", ""},
	} {
		for _, count := range []int{100, 10_000} {
			source := shape.before + numbered(shape.repeated, count) + shape.after
			data := dump(compile(b, source, "=t", syntax.Options{}))
			b.Run(fmt.Sprint("compile/", shape.name, "/", count), func(b *testing.B) {
				b.SetBytes(int64(len(source)))
				for b.Loop() {
					compile(b, source, "=t", syntax.Options{})
				}
			})
			b.Run(fmt.Sprint("load/", shape.name, "/", count), func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					if _, err := bytecode.Load(data, "=t"); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
