// Bench times Lua programs on Moontrace beside other Lua executables, and checks that their outputs agree.
// See docs/benchmarks.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"moontrace/internal/command"
)

// settings are the choices of the command line.
type settings struct {
	runner
	subject           string
	others, names     []string
	interpreted, list bool
	jsonPath, svgPath string
}

func main() {
	s, err := parseArguments(os.Args[1:], os.Stderr)
	if errors.Is(err, flag.ErrHelp) {
		return
	}
	if err != nil {
		os.Exit(2)
	}
	if err := s.run(os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseArguments(arguments []string, stderr io.Writer) (*settings, error) {
	s := new(settings)
	flags := flag.NewFlagSet("go run ./bench [options] [names or Lua files]", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.StringVar(&s.subject, "luajit", "", "the `command` to measure, with any options (default: build ./cmd/luajit)")
	flags.Func("lua", "a `command` to compare with; may be repeated (default: those on PATH)", func(text string) error {
		s.others = append(s.others, text)
		return nil
	})
	flags.BoolVar(&s.interpreted, "joff", false, "pass -joff to every engine that has a JIT")
	flags.IntVar(&s.runs, "runs", 3, "runs of each benchmark on each engine")
	flags.BoolVar(&s.quick, "quick", false, "do the least work that checks the outputs")
	flags.DurationVar(&s.timeout, "timeout", 2*time.Minute, "the limit for one run")
	flags.StringVar(&s.jsonPath, "json", "", "write the results as JSON to this `file`, or - for stdout")
	flags.StringVar(&s.svgPath, "svg", "", "draw the ratios in this `file`, or - for stdout")
	flags.BoolVar(&s.list, "list", false, "print the names of the benchmarks")
	// Options may follow names.
	for {
		if err := flags.Parse(arguments); err != nil || flags.NArg() == 0 {
			return s, err
		}
		s.names, arguments = append(s.names, flags.Arg(0)), flags.Args()[1:]
	}
}

func (s *settings) run(stdout, stderr io.Writer) (err error) {
	if s.runs < 1 {
		return errors.New("-runs must be at least 1")
	}
	if s.directory, err = os.MkdirTemp("", "bench"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(s.directory)) }()
	benchmarks, err := s.benchmarks()
	if err != nil {
		return err
	}
	if s.list {
		for _, b := range benchmarks {
			fmt.Fprintln(stdout, b.name)
		}
		return nil
	}
	if err := s.findEngines(); err != nil {
		return err
	}
	tableOut := stdout
	if s.jsonPath == "-" || s.svgPath == "-" {
		tableOut = stderr
	}
	r := s.measureAll(benchmarks, tableOut, stderr)
	if count := r.faults(); count > 0 {
		err = fmt.Errorf("%d of %d benchmarks failed or gave different outputs", count, len(benchmarks))
	}
	return errors.Join(err, save(s.jsonPath, r.json, stdout), save(s.svgPath, r.svg, stdout))
}

func (s *settings) benchmarks() ([]benchmark, error) {
	all, err := install(s.directory)
	switch {
	case err != nil || s.list && s.names == nil:
		return all, err
	case s.names == nil:
		return choose(all, []string{groupPrograms})
	}
	return choose(all, s.names)
}

func (s *settings) findEngines() error {
	for _, text := range s.others {
		e, err := parseEngine(text)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(s.engines, func(other engine) bool { return other.Name == e.Name }) {
			e.Name = text
		}
		s.engines = append(s.engines, e)
	}
	if s.others == nil {
		s.engines = enginesOnPath()
	}
	if len(s.engines) == 0 && s.svgPath != "" {
		return errors.New("a chart needs another Lua to compare with; name one with -lua")
	}
	subject, err := s.subjectEngine()
	if err != nil {
		return err
	}
	s.engines = slices.Insert(s.engines, 0, subject)
	for i := range s.engines {
		if e := &s.engines[i]; s.interpreted && e.hasJIT() {
			e.Name, e.Command = e.Name+" -joff", append(e.Command, "-joff")
		}
	}
	return nil
}

func (s *settings) subjectEngine() (engine, error) {
	if s.subject != "" {
		e, err := parseEngine(s.subject)
		e.Name = s.subject
		return e, err
	}
	path, err := command.Build(s.directory)
	return engine{Name: "Moontrace", Command: []string{path}}, err
}

func (s *settings) measureAll(benchmarks []benchmark, out, progress io.Writer) *report {
	r, t := &report{Engines: s.engines}, table{out: out, engines: s.engines, nameWidth: len("benchmark")}
	for _, b := range benchmarks {
		t.nameWidth = max(t.nameWidth, len(b.name))
	}
	// Without a terminal, the rows are the only sign of progress.
	if !isTerminal(progress) {
		progress = io.Discard
	}
	const clearLine = "\r\x1b[K"
	t.header()
	for i, b := range benchmarks {
		measured := s.measure(b, func(run int, e engine) {
			fmt.Fprintf(progress, "%s[%d/%d] %s, run %d of %d, %s", clearLine, i+1, len(benchmarks), b.name, run+1, s.runs, e.Name)
		})
		fmt.Fprint(progress, clearLine)
		t.result(measured)
		r.Results = append(r.Results, measured)
	}
	r.Geomeans = geomeans(r.Engines, r.Results)
	t.footer(r.Geomeans)
	return r
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

func save(path string, render func() ([]byte, error), stdout io.Writer) error {
	if path == "" {
		return nil
	}
	data, err := render()
	if err != nil {
		return err
	}
	if path == "-" {
		_, err = stdout.Write(data)
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
