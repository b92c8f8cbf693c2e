package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"moontrace/internal/command"
)

func testGrammar(t *testing.T) *grammar {
	t.Helper()
	g, err := parseGrammar(grammarText)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestProgramsAreValidAndFollowFromTheirSeed(t *testing.T) {
	g, seen := testGrammar(t), map[string]bool{}
	for seed := range uint64(1000) {
		p := g.generate(seed)
		text := p.root.String()
		if err := p.syntaxError(); err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		if seen[text] || g.generate(seed).root.String() != text {
			t.Fatalf("program %d repeats another, or changes from run to run", seed)
		}
		seen[text] = true
	}
}

func runTester(t *testing.T, subject mode, count int, shrinkTime, patience time.Duration) (*tester, string) {
	t.Helper()
	var out strings.Builder
	run, err := newTester(settings{
		subject: subject, seed: 1, count: count, batch: 20, workers: 1, maxFailures: 1,
		patience: patience, shrinkTime: shrinkTime, directory: t.TempDir(),
	}, &out)
	if err != nil {
		t.Fatal(err)
	}
	run.test()
	return run, out.String()
}

// faulty returns a luajit that runs a chunk first, except with -joff. Its JIT is off in every mode.
func faulty(t *testing.T, luajit, chunk string) mode {
	t.Helper()
	path := filepath.Join(t.TempDir(), "faulty")
	script := fmt.Sprintf("test $1 = -joff && exec '%s' \"$@\"\nexec '%[1]s' -joff -e '%s' \"$@\"\n", luajit, chunk)
	if err := os.WriteFile(path, []byte(script), 0o644); err != nil {
		t.Fatal(err)
	}
	return mode{"sh", path}
}

func TestWithTheCommand(t *testing.T) {
	luajit, err := command.Build(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Run("the JIT agrees with the interpreter", func(t *testing.T) {
		const count = 200
		if run, report := runTester(t, mode{luajit}, count, 20*time.Second, time.Minute); run.done != count || run.failures != nil {
			t.Errorf("after %d programs:%s", run.done, report)
		}
	})
	t.Run("programs run to their end", func(t *testing.T) {
		run, _ := runTester(t, mode{luajit}, 0, 0, time.Minute)
		programs := make([]program, 200)
		for i := range programs {
			programs[i] = run.grammar.generate(uint64(i))
		}
		result := run.run(run.reference, sourceOf(programs), len(programs))
		if result.fault != faultNone {
			t.Fatal(result.detail)
		}
		for i, trace := range result.traces {
			if last := trace[strings.LastIndex(trace, "\n")+1:]; last != "nil" {
				t.Errorf("program %d ends with the error %s", i, last)
			}
		}
	})
	for kind, chunk := range map[faultKind]string{
		faultDifference: "math.sqrt = function() return 42 end",
		faultCrash:      "math.sqrt = function() os.exit(3) end",
	} {
		t.Run("a "+string(kind)+" is found and shrunk", func(t *testing.T) {
			run, report := runTester(t, faulty(t, luajit, chunk), 200, time.Minute, time.Minute)
			if len(run.failures) != 1 || run.failures[0].kind != kind {
				t.Fatalf("got %q", report)
			}
			if source := sourceOf(run.failures[0].programs); !strings.Contains(source, "math.sqrt") || strings.Count(source, "\n") > 15 {
				t.Errorf("shrunk to\n%s", source)
			}
		})
	}
}

func TestUnderStress(t *testing.T) {
	for tag, count := range map[string]int{"jitstress": 40, "stress": 8} {
		t.Run(tag, func(t *testing.T) {
			t.Parallel()
			luajit, err := command.Build(t.TempDir(), "-tags=verify,"+tag)
			if err != nil {
				t.Fatal(err)
			}
			var report strings.Builder
			run, err := newTester(settings{
				subject: mode{luajit}, seed: 1, count: count, batch: count / 4, workers: 1, maxFailures: 1, single: true,
				patience: 5 * time.Minute, shrinkTime: 20 * time.Second, directory: t.TempDir(),
			}, &report)
			if err != nil {
				t.Fatal(err)
			}
			if run.test(); run.done != count || run.failures != nil {
				t.Errorf("after %d programs:%s", run.done, &report)
			}
		})
	}
}

func TestHangIsFound(t *testing.T) {
	run, report := runTester(t, mode{"sh", "-c", "exec sleep 60", "sh"}, 1, 0, 20*time.Millisecond)
	if len(run.failures) != 1 || run.failures[0].kind != faultHang {
		t.Errorf("got %q", report)
	}
}
