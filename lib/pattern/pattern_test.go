package pattern

import (
	"fmt"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

// describe shows the outcome of a search: an error, "none", or the match and its captures.
func describe(m *Matcher, p *Pattern, subject string) string {
	switch found, err := m.Find(p, subject, 0); {
	case err != nil:
		return err.Error()
	case !found:
		return "none"
	}
	return fmt.Sprint(m.Whole, m.Captures[:p.Captures])
}

func TestFind(t *testing.T) {
	for _, c := range []struct{ pattern, subject, want string }{
		{"", "abc", "{0 0} []"},
		{"b+", "abbc", "{1 3} []"},
		{"^%s*(.-)%s*$", "  a b  ", "{0 7} [{2 5}]"},
		{"(a*(.)%w(%s*))", "aaab  c", "{0 6} [{0 6} {2 3} {4 6}]"},
		{"()ll()", "hello", "{2 4} [{2 -1} {4 -1}]"},
		{"(['\"])(.-)%1", `x "it's" y`, "{2 8} [{2 3} {3 7}]"},
		{"%b()", "f(a(b)c) (", "{1 8} []"},
		{"%f[%w]%w+%f[%W]", "..word", "{2 6} []"},
		{"[]-a]+", "x]^a", "{1 4} []"},
		{"a$b", "a$b", "{0 3} []"},
		{"a\x00b", "xa", "{1 2} []"},
		{"(a", "a", "{0 1} [{0 -2}]"},
		{"a[", "b", "none"},
		{"a[", "ba", ErrMissingBracket.Error()},
		{"a%", "a", ErrEndsWithEscape.Error()},
		{"%fa", "", ErrFrontier.Error()},
		{"%ba", "", ErrUnbalanced.Error()},
		{"a)", "a", ErrNoOpenCapture.Error()},
		{"(a%1)", "aa", ErrCaptureIndex.Error()},
		{strings.Repeat("()", 33), "", ErrTooManyCaptures.Error()},
		{strings.Repeat("a*", 199), "", "{0 0} []"},
		{strings.Repeat("a*", 200), "", ErrTooComplex.Error()},
		{strings.Repeat("a?", 100000), "a", "{0 1} []"},
		{strings.Repeat("a?", 200), strings.Repeat("a", 200), ErrTooComplex.Error()},
	} {
		if got := describe(new(Matcher), Compile(c.pattern), c.subject); got != c.want {
			t.Errorf("%.40q in %q: got %s, want %s", c.pattern, c.subject, got, c.want)
		}
	}
}

func TestClasses(t *testing.T) {
	for name, test := range map[byte]func(rune) bool{
		'a': unicode.IsLetter, 'c': unicode.IsControl, 'd': unicode.IsDigit, 'l': unicode.IsLower,
		's': unicode.IsSpace, 'u': unicode.IsUpper,
		'g': func(c rune) bool { return unicode.IsPrint(c) && c != ' ' },
		'p': func(c rune) bool { return unicode.In(c, unicode.P, unicode.S) },
		'w': func(c rune) bool { return unicode.In(c, unicode.L, unicode.N) },
		'x': func(c rune) bool { return unicode.Is(unicode.ASCII_Hex_Digit, c) },
		'z': func(c rune) bool { return c == 0 },
	} {
		class, opposite := escaped(name), escaped(name-'a'+'A')
		for c := range rune(256) {
			if want := c <= unicode.MaxASCII && test(c); class.has(byte(c)) != want || opposite.has(byte(c)) == want {
				t.Errorf("%%%c is wrong about %q", name, c)
			}
		}
	}
}

func TestFailedRunIsNotTriedAgain(t *testing.T) {
	m := Matcher{Poll: func() { t.Fatal("the search takes an attempt for each byte") }}
	for _, source := range []string{"%s*x$", "(.-)x$", " +y"} {
		if got := describe(&m, Compile(source), strings.Repeat(" ", 1<<17)+"x."); got != "none" {
			t.Errorf("%q: %s", source, got)
		}
	}
}

func TestPollMayUseTheMatcher(t *testing.T) {
	var m Matcher
	polls := 0
	m.Poll = func() {
		polls++
		describe(&m, Compile("(..)"), "other")
	}
	if got := describe(&m, Compile("(b).-a$"), "b"+strings.Repeat("a", 70000)); got != "{0 70001} [{0 1}]" || polls == 0 {
		t.Errorf("got %s after %d polls", got, polls)
	}
}

// compileNaively links the items with no shortcut, so that every position and every length is tried.
func compileNaively(source string) *Pattern {
	c := parse(source)
	for i := len(c.items) - 1; i >= 0; i-- {
		it := &c.items[i]
		it.next, c.first = c.first, it
		it.entry = entry{first: everything, atEnd: true}
	}
	return c.Pattern
}

func checkShortcuts(t rapid.TB, source, subject string) {
	t.Helper()
	m := Matcher{Poll: func() { t.Skip("too much backtracking") }}
	if want, got := describe(&m, compileNaively(source), subject), describe(&m, Compile(source), subject); got != want {
		t.Fatalf("%q in %q: got %s, want %s", source, subject, got, want)
	}
}

func TestShortcutsKeepResults(t *testing.T) {
	pieces := strings.Fields("a b ab . [ab] [^a] %s %S * + - ? * - ( ) () %1 %bab %f[a] %f[%z] ^ $ % [")
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8).Draw(t, "pattern"), "")
		for _, subject := range rapid.SliceOfN(rapid.StringMatching("[ab c]{0,10}"), 20, 20).Draw(t, "subjects") {
			checkShortcuts(t, source, subject)
		}
	})
}

func FuzzFind(f *testing.F) {
	f.Add("^%s*(.-)%s*$", " a ")
	f.Add("(%w+)=%b{}%f[%z]", "k={{}}")
	f.Add("([^,]*),?%1", "a,a")
	f.Fuzz(func(t *testing.T, source, subject string) {
		if len(source) < maxDepth {
			checkShortcuts(t, source, subject)
		}
	})
}
