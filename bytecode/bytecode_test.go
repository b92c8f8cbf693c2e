package bytecode_test

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"moontrace/bytecode"
	"moontrace/syntax"
)

const sample = `local a, t = ..., {1, 2.5, "s", 4, k = true, [-1] = false}
for k, v in pairs(t) do t[k] = a < v and 1LL or -2.5i end
for i = 1, 70000 do a = a .. i | 3ULL end
return function(...) a = {t:m(...)} return a, ... end`

func compile(t testing.TB, source string) *bytecode.Prototype {
	t.Helper()
	p, err := syntax.Compile(source, "=t", syntax.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func find(t *testing.T, p *bytecode.Prototype, op bytecode.Op) int {
	t.Helper()
	pc := slices.IndexFunc(p.Code, func(ins bytecode.Instruction) bool { return ins.Op() == op })
	if pc < 0 {
		t.Fatalf("no %v in\n%s", op, p.Listing())
	}
	return pc
}

func TestLoadRestoresWhatWasDumped(t *testing.T) {
	for _, blankLines := range []int{0, 300, 70_000} { // one for each width of line numbers
		p := compile(t, strings.Repeat("\n", blankLines)+sample)
		loaded, err := bytecode.Load(bytecode.Dump(p, bytecode.DumpOptions{}), "=other")
		if err != nil || !reflect.DeepEqual(loaded, p) {
			t.Errorf("after %d blank lines: error %v, or the prototype differs", blankLines, err)
		}
	}
}

func TestStrippedDumpKeepsOnlyCode(t *testing.T) {
	p := compile(t, sample)
	loaded, err := bytecode.Load(bytecode.Dump(p, bytecode.DumpOptions{Strip: true}), "=other")
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(loaded.Code, p.Code) || loaded.Source != "=other" || loaded.Line(1) != 0 || loaded.Debug != "" {
		t.Errorf("got %+v", loaded)
	}
}

func TestLoadSwapsBigEndianCode(t *testing.T) {
	p, err := bytecode.Load("\x1bLJ\x02\x0b\x0f\x02\x00\x01\x00\x00\x00\x02\x01\x02\x00\x29\x00\x02\x00\x4c\x00", "=t")
	if err != nil || !slices.Equal(p.Code, compile(t, "return 258").Code) {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestLoadRefusesDamage(t *testing.T) {
	const headerSize = 5
	data := bytecode.Dump(compile(t, sample), bytecode.DumpOptions{})
	for size := headerSize; size < len(data); size++ {
		if _, err := bytecode.Load(data[:size], "=t"); !errors.Is(err, bytecode.ErrMalformed) {
			t.Fatalf("cut to %d bytes: %v", size, err)
		}
	}
	for _, header := range []string{"\x1bLuaQ", "\x1bLJ\x01\x08", "\x1bLJ\x02\x00", "\x1bLJ\x02\x28"} {
		_, err := bytecode.Load(header+string(data[headerSize:]), "@f.luac")
		if err == nil || err.Error() != "f.luac: cannot load incompatible bytecode" {
			t.Errorf("header %q: %v", header, err)
		}
	}
}

func TestVerify(t *testing.T) {
	const frame = 4
	verify := func(ins bytecode.Instruction) error {
		p := bytecode.Prototype{FrameSize: frame, Constants: []bytecode.Constant{{String: "s"}}}
		end := bytecode.AD(bytecode.RET0, 0, 1)
		p.Code = []bytecode.Instruction{p.Header(), ins, end, end}
		return p.Verify()
	}
	if err := verify(bytecode.AD(bytecode.KSTR, frame-1, 0)); err != nil {
		t.Fatal(err)
	}
	for fault, ins := range map[string]bytecode.Instruction{
		"unknown opcode":       bytecode.AD(255, 0, 0),
		"run-time opcode":      bytecode.AD(bytecode.JLOOP, 0, 0),
		"destination":          bytecode.AD(bytecode.KSTR, frame, 0),
		"slot B":               bytecode.ABC(bytecode.ADDVV, 0, frame, 0),
		"slot D":               bytecode.AD(bytecode.MOV, 0, 256),
		"constant":             bytecode.AD(bytecode.KSTR, 0, 1),
		"kind of constant":     bytecode.AD(bytecode.FNEW, 0, 0),
		"number":               bytecode.AD(bytecode.KNUM, 0, 0),
		"primitive":            bytecode.AD(bytecode.KPRI, 0, 3),
		"upvalue":              bytecode.AD(bytecode.USETV, 0, 0),
		"jump past the end":    bytecode.AJ(bytecode.JMP, 0, 2),
		"jump to the header":   bytecode.AJ(bytecode.JMP, 0, -2),
		"test without jump":    bytecode.AD(bytecode.IST, 0, 0),
		"arguments":            bytecode.ABC(bytecode.CALL, 0, 1, frame),
		"results nobody takes": bytecode.ABC(bytecode.CALL, 0, 0, 1),
		"count of no results":  bytecode.AD(bytecode.RET0, 0, 9),
		"returned range":       bytecode.AD(bytecode.RET, 1, frame+1),
		"concatenated range":   bytecode.ABC(bytecode.CAT, 0, 0, frame),
		"nil range":            bytecode.AD(bytecode.KNIL, 0, frame),
		"loop variables":       bytecode.AJ(bytecode.FORI, 1, 0),
		"varargs":              bytecode.ABC(bytecode.VARG, 0, 2, 0),
	} {
		if err := verify(ins); !errors.Is(err, bytecode.ErrMalformed) {
			t.Errorf("%s: got %v", fault, err)
		}
	}
}

func TestCalleeName(t *testing.T) {
	for source, want := range map[string]string{
		"f()": "global f", "local f f()": "local f", "t.f()": "field f", "t:f()": "method f", "t[1]()": " ",
	} {
		p := compile(t, source)
		if kind, name := p.CalleeName(find(t, p, bytecode.CALL)); kind+" "+name != want {
			t.Errorf("%s: got %s %s, want %s", source, kind, name, want)
		}
	}
}

func TestShortSource(t *testing.T) {
	long := strings.Repeat("x", 70)
	for name, want := range map[string]string{
		"=stdin": "stdin", "@é.lua": "é.lua", "f()": `[string "f()"]`, "f()\ng()": `[string "f()..."]`,
		"=" + long: long[:59], "@" + long: "..." + long[:56], long: `[string "` + long[:45] + `..."]`,
	} {
		if got := bytecode.ShortSource(name); got != want {
			t.Errorf("%q: got %s, want %s", name, got, want)
		}
	}
}

func TestLiveness(t *testing.T) {
	p := compile(t, "local unused, captured, read = ... f = function() return captured end while g do read = read + 1 end")
	pc := find(t, p, bytecode.ADDVN)
	if live := bytecode.Analyze(p).Live(pc); live != (bytecode.SlotSet{0b111}) {
		t.Errorf("with names: %b", live)
	}
	p.Debug = ""
	flow := bytecode.Analyze(p)
	if live := flow.Live(pc); live != (bytecode.SlotSet{0b110}) {
		t.Errorf("without names: %b", live)
	}
	if !flow.IsJoin(find(t, p, bytecode.GGET)) || flow.IsJoin(pc) {
		t.Error("the loop's condition must be a join, and its body not")
	}
}

func inspect(p *bytecode.Prototype) {
	bytecode.Analyze(p)
	for pc, ins := range p.Code {
		p.CalleeName(pc)
		p.SlotName(pc, ins.A())
	}
	for _, c := range p.Constants {
		if c.Child != nil {
			inspect(c.Child)
		}
	}
}

// FuzzLoad checks that whatever loads can be listed, analysed and dumped again.
func FuzzLoad(f *testing.F) {
	for _, strip := range []bool{false, true} {
		f.Add(bytecode.Dump(compile(f, sample), bytecode.DumpOptions{Strip: strip}))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := bytecode.Load(data, "=t")
		if err != nil {
			return
		}
		inspect(p)
		if err := bytecode.List(io.Discard, p); err != nil {
			t.Fatal(err)
		}
		first := bytecode.Dump(p, bytecode.DumpOptions{})
		if p, err = bytecode.Load(first, "=t"); err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(first, bytecode.Dump(p, bytecode.DumpOptions{})) {
			t.Fatal("the dump changes on loading")
		}
	})
}
