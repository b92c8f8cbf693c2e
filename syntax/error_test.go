package syntax_test

import (
	"strconv"
	"strings"
	"testing"

	"moontrace/syntax"
)

// Each line of errors.txt is a quoted chunk and LuaJIT's message for it.
func TestMessagesAreLuaJITs(t *testing.T) {
	for line := range strings.Lines(read(t, "errors.txt")) {
		quoted, err := strconv.QuotedPrefix(line)
		if err != nil {
			t.Fatal(err)
		}
		source, _ := strconv.Unquote(quoted)
		if got, want := failure(t, source, syntax.Options{}).Error(), strings.TrimSpace(line[len(quoted):]); got != want {
			t.Errorf("%s:\n got %s\nwant %s", quoted, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, limit := range []struct {
		message string
		most    int
		source  func(n int) string
	}{
		{"more than 200 local variables", 200, func(n int) string { return numbered("local a# ", n) }},
		{"more than 60 upvalues", 60, func(n int) string {
			return numbered("local a# ", n) + "return function() " + numbered("f(a#) ", n) + "end"
		}},
		{"too many syntax levels", 198, func(n int) string { return numbered("do ", n) + numbered("end ", n) }},
		{"too complex", 246, func(n int) string { return "f(" + numbered("#,", n) + "0)" }},
		{"more than 65536 constants", 65536, func(n int) string { return numbered("x = #.5 ", n) }},
		{"control structure too long", 32767, func(n int) string { return "local a if a then " + numbered("a = 1 ", n) + "end" }},
	} {
		compile(t, limit.source(limit.most), "=t", syntax.Options{})
		if e := failure(t, limit.source(limit.most+1), syntax.Options{}); !strings.Contains(e.Message, limit.message) {
			t.Errorf("got %q, want %q", e.Message, limit.message)
		}
	}
}

func TestExcerpts(t *testing.T) {
	for source, want := range map[string]string{
		"x = 1\r\n\ty = = 2\r\n": `
t:2:6: expected an expression, found '='
  2 |     y = = 2
    |         ^
`,
		"if a then\n  f()\n": `
t:3:1: expected 'end', found end of file
  3 |
    | ^
t:1:1: note: 'if' opened here
  1 | if a then
    | ^
`,
		"\xef\xbb\xbfs = '日本' .. '\x1b[2J\\q'": `
t:1:18: invalid escape sequence '\q'
  1 | s = '日本' .. '\x1b[2J\q'
    |                       ^
`,
	} {
		if got := failure(t, source, syntax.Options{}).Excerpt(); got != want[1:] {
			t.Errorf("got\n%swant%s", got, want)
		}
	}
}

func TestExcerptOfLongLineIsShort(t *testing.T) {
	padding := strings.Repeat("f() ", 10_000)
	if got := failure(t, padding+"= "+padding, syntax.Options{}).Excerpt(); len(got) > 500 || !strings.HasPrefix(got, "t:1:40001:") {
		t.Errorf("got %.600s", got)
	}
}

func TestUTF16IsNamed(t *testing.T) {
	for _, source := range []string{"\xff\xfex\x00=\x001\x00", "\xfe\xff\x00x\x00=\x001", "x\x00=\x001\x00", "\x00x\x00=\x001"} {
		if e := failure(t, source, syntax.Options{}); !strings.Contains(e.Error(), "UTF-16") {
			t.Errorf("%q: %v", source, e)
		}
	}
}

func TestIncomplete(t *testing.T) {
	for source, want := range map[string]bool{
		"if a then": true, "x = [[": true, "f(1,": true, "x = 1 +": true, "x = )": false, "x = 'a\n": false, "break": false,
	} {
		if got := failure(t, source, syntax.Options{}).Incomplete(); got != want {
			t.Errorf("%q: incomplete is %v", source, got)
		}
	}
}
