package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

//go:embed driver.lua
var driverSource []byte

// mode is a command that runs Lua: an executable and its options.
type mode []string

func (m mode) String() string { return strings.Join(m, " ") }

func (m mode) with(options ...string) mode { return slices.Concat(m, options) }

// thresholdModes returns the ways to run the JIT with all its passes.
func thresholdModes(base mode) []mode {
	return []mode{base.with("-Ohotloop=1", "-Ohotexit=1"), base.with("-Ohotloop=3", "-Ohotexit=2"), base}
}

// passModes returns the ways to run the JIT with one pass off.
func passModes(base mode) []mode {
	var modes []mode
	for _, pass := range []string{"fold", "cse", "dce", "fwd", "dse", "narrow", "loop", "abc", "sink"} {
		modes = append(modes, base.with("-Ohotloop=5", "-Ohotexit=4", "-O-"+pass))
	}
	return modes
}

// outcome is what one process made of a batch.
type outcome struct {
	traces []string // of the programs that finished
	fault  faultKind
	detail string
}

// faultKind is the way in which a run went wrong.
type faultKind string

const (
	faultNone       faultKind = ""
	faultCrash      faultKind = "crash"
	faultHang       faultKind = "hang"
	faultDifference faultKind = "difference"
)

// watchdog collects output, and restarts its timer whenever some arrives.
type watchdog struct {
	output   strings.Builder
	timer    *time.Timer
	patience time.Duration
}

func (w *watchdog) Write(data []byte) (int, error) {
	w.timer.Reset(w.patience)
	return w.output.Write(data)
}

// run runs count programs in one process.
func (t *tester) run(m mode, source string, count int) outcome {
	const longestDetail = 1500
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	dog := watchdog{timer: time.AfterFunc(t.patience, cancel), patience: t.patience}
	defer dog.timer.Stop()
	var stderr strings.Builder
	process := exec.CommandContext(ctx, m[0], m.with(t.driver)[1:]...)
	process.Stdin, process.Stdout, process.Stderr = strings.NewReader(source), &dog, &stderr
	process.Env = append([]string{"GOGC=400"}, os.Environ()...) // Go's collector would take a fifth of the time.
	process.WaitDelay = t.patience
	err := process.Run()
	traces := strings.Split(dog.output.String(), "\n-- done\n")
	result := outcome{traces: traces[:len(traces)-1]}
	switch {
	case err != nil && ctx.Err() != nil:
		result.fault, result.detail = faultHang, fmt.Sprintf("no output for %v", t.patience)
	case err != nil:
		result.fault, result.detail = faultCrash, fmt.Sprintf("%v\n%.*s", err, longestDetail, stderr.String())
	case len(result.traces) != count:
		result.fault, result.detail = faultCrash, fmt.Sprintf("%d traces for %d programs", len(result.traces), count)
	}
	return result
}

// failure is a run that went wrong in the last of its programs.
type failure struct {
	programs []program
	mode     mode
	kind     faultKind
	detail   string
}

// check runs programs in the reference mode and then in the others, and returns the earliest failure, if any.
func (t *tester) check(programs []program, others []mode) *failure {
	source := sourceOf(programs)
	want := t.run(t.reference, source, len(programs))
	earliest := compare(programs, t.reference, want, want)
	for _, m := range others {
		f := compare(programs, m, t.run(m, source, len(programs)), want)
		if f != nil && (earliest == nil || len(f.programs) < len(earliest.programs)) {
			earliest = f
		}
	}
	return earliest
}

func compare(programs []program, m mode, got, want outcome) *failure {
	for i := range min(len(got.traces), len(want.traces), len(programs)) {
		if got.traces[i] != want.traces[i] {
			return &failure{programs[:i+1], m, faultDifference, firstDifference(got.traces[i], want.traces[i])}
		}
	}
	if got.fault != faultNone {
		return &failure{programs[:min(len(got.traces)+1, len(programs))], m, got.fault, got.detail}
	}
	return nil
}

// firstDifference describes how two traces differ, which they must.
func firstDifference(got, want string) string {
	const end = "\n(the end)"
	gotLines, wantLines := strings.Split(got+end, "\n"), strings.Split(want+end, "\n")
	i := 0
	for i < min(len(gotLines), len(wantLines))-1 && gotLines[i] == wantLines[i] {
		i++
	}
	return fmt.Sprintf("value %d is %.300s\nwith -joff it is %.300s", i+1, gotLines[i], wantLines[i])
}
