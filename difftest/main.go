// Difftest generates Lua programs and checks that the JIT and the interpreter agree on them.
// It shrinks each program that differs, crashes or hangs. See docs/testing.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"moontrace/internal/command"
)

// settings are the choices of the command line.
type settings struct {
	subject, peer        mode
	seed                 uint64
	count, batch         int
	workers, maxFailures int
	rotate, single       bool
	patience, shrinkTime time.Duration
	directory            string // for the driver and the failing programs
}

// Set reads a mode from the command line.
func (m *mode) Set(text string) error {
	if *m = strings.Fields(text); len(*m) == 0 {
		return errors.New("no command")
	}
	_, err := exec.LookPath((*m)[0])
	return err
}

func main() {
	var s settings
	flag.Var(&s.subject, "luajit", "the `command` to test, with any options (default: build ./cmd/luajit)")
	flag.Var(&s.peer, "peer", "another LuaJIT `command`, whose interpreter must agree too")
	flag.Uint64Var(&s.seed, "seed", 1, "the seed of the first program; the others count on from it")
	flag.IntVar(&s.count, "n", 1000, "the number of programs")
	flag.IntVar(&s.batch, "batch", 50, "programs that share a process")
	flag.IntVar(&s.workers, "workers", runtime.NumCPU(), "processes that run at once")
	flag.IntVar(&s.maxFailures, "failures", 3, "stop after this many failures")
	flag.BoolVar(&s.rotate, "rotate", false, "turn off only one pass for each batch, in turn")
	flag.BoolVar(&s.single, "single", false, "run each batch in only one mode of the JIT, in turn")
	flag.DurationVar(&s.patience, "timeout", 10*time.Second, "the time after which a program counts as hung")
	flag.DurationVar(&s.shrinkTime, "shrink", time.Minute, "the time to spend on shrinking a failure")
	show := flag.Bool("print", false, "print the programs instead of running them")
	flag.Parse()
	if flag.NArg() > 0 || min(s.count, s.batch, s.workers, s.maxFailures) < 1 || s.patience <= 0 {
		fmt.Fprintln(os.Stderr, "difftest takes only options, and counts and the timeout must be positive")
		flag.Usage()
		os.Exit(2)
	}
	action := testPrograms
	if *show {
		action = printPrograms
	}
	if err := action(s); err != nil {
		fmt.Fprintln(os.Stderr, "difftest:", err)
		os.Exit(1)
	}
}

func printPrograms(s settings) error {
	g, err := parseGrammar(grammarText)
	for i := 0; err == nil && i < s.count; i++ {
		_, err = fmt.Print(sourceOf([]program{g.generate(s.seed + uint64(i))}))
	}
	return err
}

func testPrograms(s settings) (err error) {
	if s.directory, err = os.MkdirTemp("", "difftest"); err != nil {
		return err
	}
	keep := false
	defer func() {
		if !keep {
			err = errors.Join(err, os.RemoveAll(s.directory))
		}
	}()
	if s.subject == nil {
		path, err := command.Build(s.directory)
		if err != nil {
			return err
		}
		s.subject = mode{path}
	}
	t, err := newTester(s, os.Stdout)
	if err != nil {
		return err
	}
	start := time.Now()
	t.test()
	if keep = len(t.failures) > 0; keep {
		return fmt.Errorf("%d of %d programs failed; they are in %s", len(t.failures), t.done, s.directory)
	}
	fmt.Printf("%d programs agree (%v)\n", t.done, time.Since(start).Round(time.Second))
	return nil
}
