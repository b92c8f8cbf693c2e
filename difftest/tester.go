package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// tester runs a range of programs in all modes, and reports failures.
type tester struct {
	settings
	grammar    *grammar
	reference  mode // what the other modes must agree with
	thresholds []mode
	passes     []mode
	driver     string // the path of driver.lua
	out        io.Writer
	mutex      sync.Mutex // guards out and the fields below
	next       int        // the first program that no worker has taken
	done       int
	failures   []failure
	lastReport time.Time
}

func newTester(s settings, out io.Writer) (*tester, error) {
	g, err := parseGrammar(grammarText)
	if err != nil {
		return nil, err
	}
	t := &tester{
		settings: s, grammar: g, reference: s.subject.with("-joff"), thresholds: thresholdModes(s.subject),
		passes: passModes(s.subject), driver: filepath.Join(s.directory, "driver.lua"), out: out, lastReport: time.Now(),
	}
	return t, os.WriteFile(t.driver, driverSource, 0o644)
}

// test runs until all programs are done or enough have failed.
func (t *tester) test() {
	var workers sync.WaitGroup
	for range t.workers {
		workers.Go(func() {
			for first, count := t.take(); count > 0; first, count = t.take() {
				t.testBatch(first, count)
			}
		})
	}
	workers.Wait()
}

func (t *tester) take() (first, count int) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if len(t.failures) >= t.maxFailures {
		return 0, 0
	}
	first, count = t.next, min(t.batch, t.count-t.next)
	t.next += count
	return first, count
}

// modesOf returns the modes that a batch runs in besides the reference.
func (t *tester) modesOf(batch int) []mode {
	inTurn := func(modes []mode, turn int) []mode { return modes[turn%len(modes):][:1] }
	modes := slices.Concat(t.thresholds, t.passes)
	switch {
	case t.single:
		round := len(t.thresholds) + 1
		modes = inTurn(slices.Concat(t.thresholds, inTurn(t.passes, batch/round)), batch)
	case t.rotate:
		modes = slices.Concat(t.thresholds, inTurn(t.passes, batch))
	}
	if len(t.peer) > 0 {
		return slices.Concat([]mode{t.peer.with("-joff")}, modes)
	}
	return modes
}

func (t *tester) testBatch(first, count int) {
	programs := make([]program, count)
	for i := range programs {
		programs[i] = t.grammar.generate(t.seed + uint64(first+i))
	}
	for len(programs) > 0 {
		finished := len(programs)
		f := t.check(programs, t.modesOf(first/t.batch))
		if f != nil {
			finished = len(f.programs)
			*f = t.shrink(*f)
		}
		if programs = programs[finished:]; !t.record(finished, f) {
			return
		}
	}
}

// record counts finished programs, of which the last may have failed, and reports whether to go on.
func (t *tester) record(finished int, f *failure) bool {
	const reportEvery = 10 * time.Second
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.done += finished
	if f != nil {
		t.failures = append(t.failures, *f)
		t.describe(f)
	}
	if time.Since(t.lastReport) > reportEvery {
		t.lastReport = time.Now()
		fmt.Fprintf(t.out, "%d of %d programs, %d failures\n", t.done, t.count, len(t.failures))
	}
	return len(t.failures) < t.maxFailures
}

func (t *tester) describe(f *failure) {
	const longestShown = 4000
	seed, source := f.programs[len(f.programs)-1].seed, sourceOf(f.programs)
	fmt.Fprintf(t.out, "\n%s in program %d: %s\n\n%.*s\n", f.kind, seed, f.detail, longestShown, source)
	path := filepath.Join(t.directory, fmt.Sprintf("%d.lua", seed))
	if err := os.WriteFile(path, []byte(source), 0o644); err != nil {
		fmt.Fprintln(t.out, err)
		return
	}
	fmt.Fprintf(t.out, "To repeat: %v\n", f.mode.with(t.driver, path))
}
