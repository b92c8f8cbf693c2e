package opt_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"moontrace/ir"
	"moontrace/ir/irtest"
	"moontrace/opt"
)

var update = flag.Bool("update", false, "rewrite the expected IR in testdata")

func parse(t testing.TB, text string) *ir.Trace {
	t.Helper()
	raw, err := irtest.Parse(text, hashing, getField, setField, swapSlots)
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

// TestCases runs the files of testdata. A case is "=== name", a recording, "---" and the IR it must become.
func TestCases(t *testing.T) {
	files, err := filepath.Glob("testdata/*.ir")
	if err != nil || len(files) == 0 {
		t.Fatal("no cases:", err)
	}
	var c compiler
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		var updated []string
		for _, entry := range strings.Split(string(text), "=== ")[1:] {
			name, rest, _ := strings.Cut(entry, "\n")
			source, want, _ := strings.Cut(rest, "---\n")
			t.Run(filepath.Base(file)+"/"+name, func(t *testing.T) {
				got := listing(c.compile(t, parse(t, source), opt.All))
				updated = append(updated, "=== "+name+"\n"+source+"---\n"+got)
				if strings.TrimSpace(got) != strings.TrimSpace(want) && !*update {
					t.Errorf("%s\nbecame\n%s\nwant\n%s", source, got, want)
				}
			})
		}
		if *update && !t.Failed() && len(updated) == strings.Count(string(text), "=== ") {
			if err := os.WriteFile(file, []byte(strings.Join(updated, "\n")), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}
