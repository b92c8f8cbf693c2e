package main

import (
	"encoding/json"
	"encoding/xml"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"moontrace/internal/command"
)

func bench(t *testing.T, arguments ...string) (r report, table string, err error) {
	t.Helper()
	var stdout, stderr strings.Builder
	s, err := parseArguments(append(arguments, "-json", "-", "-runs", "1", "-quick"), &stderr)
	if err != nil {
		t.Fatal(err)
	}
	err = s.run(&stdout, &stderr)
	if stdout.Len() > 0 {
		if err := json.Unmarshal([]byte(stdout.String()), &r); err != nil {
			t.Fatal(err)
		}
	}
	return r, stderr.String(), err
}

func TestWithTheCommand(t *testing.T) {
	luajit, err := command.Build(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	engines := []string{"-luajit", luajit, "-lua", luajit + " -joff"}

	t.Run("all benchmarks agree with the interpreter", func(t *testing.T) {
		r, table, err := bench(t, slices.Concat(engines, []string{groupPrograms, groupFFI, groupFeatures})...)
		if err != nil || len(r.Geomeans) != 3 || r.Geomeans[0].Count+r.Geomeans[1].Count+r.Geomeans[2].Count != len(r.Results) {
			t.Errorf("%v\n%s", err, table)
		}
	})

	t.Run("faults are reported", func(t *testing.T) {
		for source, want := range map[string]string{
			"print((jit.status()))": "output differs", "error('broken')": "broken",
		} {
			path := filepath.Join(t.TempDir(), "program.lua")
			if err := os.WriteFile(path, []byte(source), 0o644); err != nil {
				t.Fatal(err)
			}
			r, table, err := bench(t, slices.Concat(engines, []string{path})...)
			if err == nil || !strings.Contains(table, want) || len(r.Geomeans) != 0 {
				t.Errorf("%s: %v\n%s", source, err, table)
			}
		}
	})

	t.Run("every library function is timed", func(t *testing.T) {
		names, err := exec.Command(luajit, "-e", `
			for library in ("_G string table math bit coroutine io os package debug"):gmatch "%S+" do
				for name, value in pairs(_G[library]) do
					if type(value) == "function" then print(library == "_G" and name or library .. "." .. name) end
				end
			end`).Output()
		if err != nil {
			t.Fatal(err)
		}
		for name := range strings.FieldsSeq(string(names)) {
			endsOrPrompts := name == "os.exit" || name == "debug.debug"
			if !endsOrPrompts && !strings.Contains(featuresText, name+"(") && !strings.Contains(featuresText, "("+name+",") {
				t.Errorf("no feature calls %s", name)
			}
		}
	})
}

func TestChoose(t *testing.T) {
	all := []benchmark{{name: "programs/json"}, {name: "features/string/rep/small"}, {name: "features/language/repeat/small"}}
	if got, err := choose(all, []string{"rep", "json", "string/rep"}); err != nil || !slices.Equal(got, []benchmark{all[1], all[0]}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := choose(all, []string{"jso"}); err == nil {
		t.Error("an unknown name was accepted")
	}
}

func TestStatisticsAndChart(t *testing.T) {
	r := report{Engines: []engine{{Name: "ours"}, {Name: "<theirs>"}}}
	for _, theirs := range [][]float64{{15, 17}, {1}, nil} {
		timings := []timing{{Seconds: []float64{4, 1, 2}}, {Seconds: theirs}}
		summarize(timings)
		r.Results = append(r.Results, result{Name: "a&b", Group: groupPrograms, Timings: timings})
	}
	if first := r.Results[0].Timings; first[0].Median != 2 || first[0].Spread != 1.5 || first[1].Ratio != 8 {
		t.Errorf("got %#v", first)
	}
	r.Geomeans = geomeans(r.Engines, r.Results)
	if len(r.Geomeans) != 1 || r.Geomeans[0].Count != 2 || math.Abs(r.Geomeans[0].Ratio-2) > 1e-12 {
		t.Errorf("got %+v", r.Geomeans)
	}
	data, err := r.svg()
	if err != nil {
		t.Fatal(err)
	}
	var chart struct {
		Labels []string `xml:"text"`
	}
	if err := xml.Unmarshal(data, &chart); err != nil {
		t.Fatal(err)
	}
	for _, label := range []string{"a&b", "8.00×", "0.50×", "<theirs>, geomean of programs 2.00×"} {
		if !slices.Contains(chart.Labels, label) {
			t.Errorf("no %q in %q", label, chart.Labels)
		}
	}
}
