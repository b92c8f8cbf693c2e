package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// engine is a Lua executable with its options.
type engine struct {
	Name    string   `json:"name"`
	Command []string `json:"command"`
}

func parseEngine(text string) (engine, error) {
	words := strings.Fields(text)
	if len(words) == 0 {
		return engine{}, fmt.Errorf("%q is no command", text)
	}
	path, err := exec.LookPath(words[0])
	if err != nil {
		return engine{}, err
	}
	words[0], err = filepath.Abs(path)
	return engine{Name: strings.Join(slices.Concat([]string{filepath.Base(path)}, words[1:]), " "), Command: words}, err
}

func (e engine) hasJIT() bool {
	return exec.Command(e.Command[0], "-joff", "-e", "").Run() == nil
}

// enginesOnPath finds the usual names of Lua executables, and takes each file once.
func enginesOnPath() []engine {
	var found []engine
	seen := map[string]bool{}
	for _, name := range []string{"luajit", "lua5.1", "lua5.2", "lua5.3", "lua5.4", "lua5.5", "lua"} {
		e, err := parseEngine(name)
		if err != nil {
			continue
		}
		if file, err := filepath.EvalSymlinks(e.Command[0]); err == nil && !seen[file] {
			seen[file] = true
			found = append(found, e)
		}
	}
	return found
}

// sample is one run of a benchmark.
type sample struct {
	output  string
	seconds float64
	peakKiB int
}

// runner times benchmarks. Its first engine is the one that the others are compared with.
type runner struct {
	engines   []engine
	directory string // holds the installed Lua files, and what features write
	runs      int
	quick     bool
	timeout   time.Duration
}

func (r *runner) runOnce(b benchmark, e engine) (sample, error) {
	ctx, cancel := context.WithTimeout(context.Background(), r.timeout)
	defer cancel()
	var stdout, stderr strings.Builder
	process := exec.CommandContext(ctx, e.Command[0], e.Command[1:]...)
	process.Stdout, process.Stderr, process.WaitDelay = &stdout, &stderr, time.Second
	if b.source != "" {
		b.path, process.Dir, process.Stdout = "feature.lua", r.directory, nil
		if err := os.WriteFile(filepath.Join(r.directory, b.path), []byte(b.source), 0o644); err != nil {
			return sample{}, err
		}
	}
	process.Args = append(process.Args, filepath.Join(r.directory, "lua", "launch.lua"), b.path)
	if r.quick && b.group() != groupFiles {
		process.Args = append(process.Args, "1")
	}
	start := time.Now()
	err := process.Run()
	s := sample{output: stdout.String(), seconds: time.Since(start).Seconds()}
	switch {
	case ctx.Err() != nil:
		return s, fmt.Errorf("not finished after %v", r.timeout)
	case err != nil:
		firstLine, _, _ := strings.Cut(stderr.String(), "\n")
		return s, fmt.Errorf("%w: %s", err, firstLine)
	}
	return s, s.readNotes(stderr.String())
}

// readNotes takes in the lines that launch.lua and measure.lua write to stderr.
func (s *sample) readNotes(stderr string) (err error) {
	for line := range strings.SplitSeq(stderr, "\n") {
		if text, ok := strings.CutPrefix(line, "bench: output "); ok {
			s.output = text
		} else if text, ok := strings.CutPrefix(line, "bench: seconds "); ok {
			s.seconds, err = strconv.ParseFloat(text, 64)
		} else if text, ok := strings.CutPrefix(line, "bench: peak "); ok {
			s.peakKiB, err = strconv.Atoi(text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// timing sums up the runs of one benchmark on one engine.
type timing struct {
	Seconds []float64 `json:"seconds,omitempty"`
	Median  float64   `json:"median,omitempty"`
	Spread  float64   `json:"spread"` // the range of Seconds, as a share of Median
	PeakKiB int       `json:"peakKiB,omitempty"`
	Ratio   float64   `json:"ratio,omitempty"` // Median over the first engine's
	Error   string    `json:"error,omitempty"`
	Differs bool      `json:"differs,omitempty"` // the output is not that of the first run
}

// result is a benchmark's timing on each engine.
type result struct {
	Name    string   `json:"name"`
	Group   string   `json:"group"`
	Timings []timing `json:"timings"`
}

// measure lets the engines take turns, so that a slow spell of the machine hits them alike.
func (r *runner) measure(b benchmark, progress func(run int, e engine)) result {
	timings := make([]timing, len(r.engines))
	var first *sample
	for run := range r.runs {
		for i, e := range r.engines {
			t := &timings[i]
			if t.Error != "" {
				continue
			}
			progress(run, e)
			s, err := r.runOnce(b, e)
			if first == nil && err == nil {
				first = &s
			}
			switch {
			case err != nil:
				*t = timing{Error: err.Error()}
			case s.output != first.output:
				*t = timing{Differs: true, Error: describeDifference(s.output, first.output)}
			default:
				t.Seconds, t.PeakKiB = append(t.Seconds, s.seconds), max(t.PeakKiB, s.peakKiB)
			}
		}
	}
	summarize(timings)
	return result{Name: b.name, Group: b.group(), Timings: timings}
}

func describeDifference(got, want string) string {
	const context = 20
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	from := max(same-context, 0)
	return fmt.Sprintf("output differs at byte %d: %.60q, but the first run gave %.60q", same+1, got[from:], want[from:])
}

func summarize(timings []timing) {
	for i := range timings {
		t := &timings[i]
		sorted := slices.Sorted(slices.Values(t.Seconds))
		if n := len(sorted); n > 0 {
			t.Median = (sorted[(n-1)/2] + sorted[n/2]) / 2
			t.Spread = (sorted[n-1] - sorted[0]) / t.Median
		}
		if timings[0].Median > 0 {
			t.Ratio = t.Median / timings[0].Median
		}
	}
}

// geomean is the geometric mean of one engine's ratios in a group.
type geomean struct {
	Group  string  `json:"group"`
	Engine string  `json:"engine"`
	Ratio  float64 `json:"ratio"`
	Count  int     `json:"count"` // of the benchmarks that have a ratio
}

func geomeans(engines []engine, results []result) []geomean {
	means := []geomean{}
	for _, group := range []string{groupPrograms, groupFFI, groupFeatures, groupFiles} {
		for i := 1; i < len(engines); i++ {
			sum, count := 0.0, 0
			for _, r := range results {
				if r.Group == group && r.Timings[i].Ratio > 0 {
					sum += math.Log(r.Timings[i].Ratio)
					count++
				}
			}
			if count > 0 {
				means = append(means, geomean{group, engines[i].Name, math.Exp(sum / float64(count)), count})
			}
		}
	}
	return means
}
