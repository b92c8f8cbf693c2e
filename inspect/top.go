package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"moontrace/interp"
	"moontrace/lib"
)

var topFunctions = []interp.Builtin{
	{Name: "start", Func: func(vm *interp.VM) int { return restart(vm, "p", (*Inspector).top) }},
	{Name: "stop", Func: func(vm *interp.VM) int { return stop(vm, "p") }},
}

// top writes -jp: the samples grouped by one key, and within that perhaps by a second.
type top struct {
	*Inspector
	out      *output
	letters  string
	interval time.Duration
	least    int // Percent.
	depth    int
}

const (
	topLetters   = "fFlspvzraAG-"
	defaultLeast = 3
	graphDepth   = 100
	// excerptLines is how many lines an excerpt has on either side of a hot one.
	excerptLines = 3
)

func (t *top) has(letters string) bool { return strings.ContainsAny(t.letters, letters) }

// precedes reports whether the mode has one of some letters before one of some others.
func (t *top) precedes(first, second string) bool {
	return t.has(first) && strings.IndexAny(t.letters, first) < strings.LastIndexAny(t.letters, second)
}

func (t *top) parse(mode string) {
	mode, t.interval = cutInterval(mode)
	mode, t.least = cutNumber(mode, "m", defaultLeast)
	t.depth = 1
	if at := strings.IndexAny(mode, "0123456789"); at >= 0 {
		mode, t.depth = cutNumber(mode[:at]+"#"+mode[at:], "#", 1)
	}
	if t.letters = mode; strings.Trim(mode, topLetters) != "" {
		t.vm.Errorf("unknown mode '%c' for -jp: there are %s, i, m and a depth", strings.Trim(mode, topLetters)[0], topLetters)
	}
	if t.has("s") {
		t.depth = max(t.depth, 2)
	}
	if t.has("G") {
		t.depth, t.least = graphDepth, 0
	}
	if t.has("-G") {
		t.depth = -t.depth
	}
	if !t.has("fFlvz") {
		t.letters += "f"
	}
}

func (in *Inspector) top() *tool {
	t := &top{Inspector: in}
	t.parse(strings.Clone(in.vm.OptString(1, "f")))
	t.out = in.openOutput(2, "LUAJIT_PROFILEFILE", lib.Stdout)
	samples := tally{}
	return &tool{passive: true, interval: t.interval, sampled: samples.add, finish: func() error {
		switch {
		case len(samples) == 0 && !t.has("G"):
			t.out.print("[No samples collected]\n")
		case t.has("aA"):
			t.annotate(samples)
		default:
			t.list(samples)
		}
		return t.out.Close()
	}}
}

// keys returns what a sample counts for, and how a row of the second level starts. Either key may be empty.
func (t *top) keys(s sample) (first, second, indent string) {
	kind := ""
	if t.has("z") {
		kind = t.zones.name(s.zone)
	} else if t.has("v") {
		kind = states[s.state].coarse
	}
	if !t.has("fFl") {
		return kind, "", ""
	}
	places := slices.Collect(s.stack.frames)
	lines := t.precedes("fF", "l") && !t.has("sG")
	format, separator, indent := "f", " < ", "  <- "
	if t.has("l") && !lines {
		format = "l"
	} else if t.has("F") {
		format = "F"
	}
	if t.has("p") {
		format = "p" + format
	}
	if t.has("G") {
		separator = ";"
	} else if t.depth < 0 {
		separator, indent = " > ", "  -> "
	}
	first = cmp.Or(t.formatStack(places, format+"Z"+separator, t.depth), "(unknown)")
	switch head, rest, isDeep := strings.Cut(first, separator); {
	case t.has("s") && isDeep && !t.has("G"):
		return head, rest, indent
	case lines:
		return first, t.formatStack(places, "l", 1), "  -- "
	case t.precedes("vz", "fFl") && !t.has("s"):
		return kind, first, "  -- "
	}
	return first, kind, indent
}

// group is the time of one key.
type group struct {
	time   time.Duration
	parts  map[string]*group
	indent string // Of its parts.
}

func (g *group) part(key string, weight time.Duration) *group {
	if g.parts == nil {
		g.parts = map[string]*group{}
	}
	if g.parts[key] == nil {
		g.parts[key] = &group{}
	}
	g.parts[key].time += weight
	return g.parts[key]
}

func (t *top) list(samples tally) {
	all := &group{}
	for s, weight := range samples {
		first, second, indent := t.keys(s)
		all.time += weight
		if g := all.part(first, weight); second != "" {
			g.indent = indent
			g.part(second, weight)
		}
	}
	t.rows(all)
}

func (t *top) count(d time.Duration) int { return max(int((d+t.interval/2)/t.interval), 1) }

func roundedPercent(part, whole time.Duration) int { return int(math.Round(percent(part, whole))) }

func (t *top) rows(g *group) {
	byTime := func(a, b string) int { return cmp.Or(cmp.Compare(g.parts[b].time, g.parts[a].time), cmp.Compare(a, b)) }
	for _, key := range slices.SortedFunc(maps.Keys(g.parts), byTime) {
		part := g.parts[key]
		switch share := roundedPercent(part.time, g.time); {
		case share < t.least:
			return
		case t.has("G"):
			t.out.printf("%s %d\n", key, t.count(part.time))
		case t.has("r"):
			t.out.printf("%s%5d  %s\n", g.indent, t.count(part.time), key)
		default:
			t.out.printf("%s%2d%%  %s\n", g.indent, share, key)
		}
		t.rows(part)
	}
}

// annotate shows source files with the share of each line. A builtin's time goes to the line that calls it.
func (t *top) annotate(samples tally) {
	all := &group{}
	for s, weight := range samples {
		if all.time += weight; s.stack.lua().proto != nil {
			p := s.stack.lua()
			all.part(p.proto.Source, weight).part(strconv.Itoa(p.line()), weight)
		}
	}
	for _, chunk := range slices.Sorted(maps.Keys(all.parts)) {
		marks := map[int]string{}
		for key, g := range all.parts[chunk].parts {
			line, _ := strconv.Atoi(key) // It was a number.
			if share := roundedPercent(g.time, all.time); share >= t.least && t.has("r") {
				marks[line] = strconv.Itoa(t.count(g.time))
			} else if share >= t.least {
				marks[line] = fmt.Sprintf("%d%%", share)
			}
		}
		if len(marks) > 0 {
			t.annotateFile(chunk, marks)
		}
	}
}

func (t *top) annotateFile(chunk string, marks map[int]string) {
	path, isFile := strings.CutPrefix(chunk, "@")
	lines := t.sources.lines(chunk)
	switch {
	case !isFile:
		t.out.printf("\n====== %s ======\n[Cannot annotate non-file]\n", fileOf(chunk, true))
		return
	case lines == nil:
		t.out.printf("====== ERROR: %s: cannot read it as source\n", path)
		return
	}
	t.out.printf("\n====== %s ======\n", path)
	showing := false
	for i, text := range lines {
		near := t.has("A")
		for line := i + 1 - excerptLines; line <= i+1+excerptLines; line++ {
			near = near || marks[line] != ""
		}
		if near && !showing && !t.has("A") {
			t.out.printf("@@ %d @@\n", i+1)
		}
		if showing = near; near {
			t.out.printf("%5s | %s\n", marks[i+1], text)
		}
	}
}
