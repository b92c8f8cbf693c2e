package inspect

import (
	"cmp"
	_ "embed" // For the page.
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/jit"
	"moontrace/lib"
)

var (
	//go:embed page/report.html
	pageBody string
	//go:embed page/report.css
	pageStyle string
	//go:embed page/report.js
	pageScript string
)

var reportFunctions = []interp.Builtin{
	{Name: "start", Func: func(vm *interp.VM) int { return restart(vm, "report", (*Inspector).report) }},
	{Name: "stop", Func: func(vm *interp.VM) int { return stop(vm, "report") }},
}

// sourceLine is a line of a chunk.
type sourceLine struct {
	chunk  string
	number int
}

func lineOf(p place) sourceLine { return sourceLine{p.proto.Source, p.line()} }

func (l sourceLine) compare(other sourceLine) int {
	return cmp.Or(cmp.Compare(l.chunk, other.chunk), l.number-other.number)
}

// The data that the page's script shows. Times are in milliseconds. Lines, Texts and Traces are named by their
// indexes, and -1 is none.
type (
	pageData struct {
		Title   string
		Time    float64
		Stats   jit.Stats
		States  []pageState
		Hot     []pageHotLine
		Changes []pageChange
		Flame   *pageFlame
		Traces  []pageTrace
		Lines   []pageLine
		Texts   []string
	}
	pageState struct {
		Name string
		Time float64
	}
	pageLine struct {
		File, Text, Function string
		Number               int
		Time                 float64
	}
	pageHotLine struct {
		Line    int
		Reasons []string
		Traces  []int
	}
	pageChange struct {
		Line, Traces int
		What         string
	}
	pageFlame struct {
		Name     string
		Time     float64
		Builtin  bool
		Children []*pageFlame
	}
	pageTrace struct {
		Number, Start, Parent, Exit, Link, Size int
		Ending, Discarded                       string
		Time                                    float64
		Exits                                   []pageExit // Those that were taken.
		// Each line of a listing is three numbers: its text, its source line, and its offset or -1.
		Bytecode, IR, Machine []int
	}
	pageExit struct {
		Number, Line, Count int
		Why                 string
	}
)

// reporter gathers -jreport while the program runs, and does all that takes time at its end.
type reporter struct {
	evidence
	samples   tally
	listings  []*listing
	discards  map[*record]string
	page      pageData
	titles    titles
	lineIndex map[sourceLine]int
	textIndex map[string]int
	indexes   map[*record]int
}

func (in *Inspector) report() *tool {
	out := createOutput(in.vm, strings.Clone(in.vm.OptString(1, "luajit-report.html")))
	r := &reporter{
		evidence: evidence{in, map[place]*site{}, map[change]int{}}, samples: tally{}, discards: map[*record]string{},
		titles: titles{}, lineIndex: map[sourceLine]int{}, textIndex: map[string]int{}, indexes: map[*record]int{},
	}
	r.page.Title = "Lua"
	if arg := in.vm.Field(in.vm.Globals(), "arg"); arg.IsTable() && arg.Table().GetInt(0) != heap.Nil {
		r.page.Title = strings.Clone(lib.Message(arg.Table().GetInt(0)))
	}
	return &tool{
		passive: true, interval: fineInterval, sampled: r.samples.add, exited: r.exited,
		stepped: func(*record) { r.look() },
		installed: func(t *record) {
			r.installed(t)
			r.indexes[t] = len(r.listings)
			r.listings = append(r.listings, in.journal.list(t, t.IR))
		},
		discarded: func(t *record, reason string) {
			r.discards[t] = in.describeChange(reason)
			r.discarded(reason)
		},
		finish: func() error {
			r.write(out)
			return out.Close()
		},
	}
}

func (r *reporter) write(out *output) {
	r.page.Stats = r.engine.Stats
	reasons := r.guardReasons()
	for _, l := range r.listings {
		r.addTrace(l)
	}
	r.addTimes(reasons)
	for _, c := range r.sortedChanges() {
		r.page.Changes = append(r.page.Changes, pageChange{r.line(c.where, place{}), r.changes[c], c.what})
	}
	out.printf("<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>%s: where the time went</title>\n<style>\n%s</style>\n%s",
		escapeHTML(strings.ToValidUTF8(r.page.Title, "?")), pageStyle, pageBody)
	out.print(`<script type="application/json" id="data">`)
	out.print(string(appendJSON(nil, reflect.ValueOf(&r.page))))
	out.print("</script>\n<script>\n" + pageScript + "</script>\n")
}

// line returns the index of a line. The place, if it is known, is one in the line.
func (r *reporter) line(l sourceLine, p place) int {
	i, known := r.lineIndex[l]
	if !known {
		i, r.lineIndex[l] = len(r.page.Lines), len(r.page.Lines)
		r.page.Lines = append(r.page.Lines, pageLine{File: fileOf(l.chunk, false), Number: l.number, Text: r.sources.text(l)})
	}
	if line := &r.page.Lines[i]; line.Function == "" && p.proto != nil {
		line.Function, _, _ = strings.Cut(r.title(r.titles, p), " (")
	}
	return i
}

func (r *reporter) lineAt(p place) int {
	if p.proto == nil {
		return -1
	}
	return r.line(lineOf(p), p)
}

func (r *reporter) pack(lines []line) []int {
	packed := make([]int, 0, 3*len(lines))
	for _, l := range lines {
		i, known := r.textIndex[l.text]
		if !known {
			i, r.textIndex[l.text] = len(r.page.Texts), len(r.page.Texts)
			r.page.Texts = append(r.page.Texts, l.text)
		}
		packed = append(packed, i, r.lineAt(l.from), l.offset-1)
	}
	return packed
}

// relocate takes the addresses out of a listing of machine code, which leaves few different lines.
func relocate(l *listing, lines []line) []line {
	entry := l.record.code.Entry()
	for i := range lines {
		if _, text, ok := strings.Cut(lines[i].text, "  "); ok {
			lines[i].text = text
		}
		text := lines[i].text
		before, after, _ := strings.Cut(text, " 0x")
		digits, label, _ := strings.Cut(after, "\t")
		if target, ok := parseAddress(digits); ok && target-entry < uintptr(len(l.record.code.Bytes())) {
			text = before + " " + cmp.Or(label, fmt.Sprintf("%04x", target-entry))
		}
		lines[i].text = strings.ReplaceAll(text, "\t", " ")
	}
	return lines
}

func (r *reporter) indexOf(t *record) int {
	if i, ok := r.indexes[t]; ok {
		return i
	}
	return -1
}

func (r *reporter) addTrace(l *listing) {
	var bytecode []line
	for _, s := range l.steps {
		bytecode = append(bytecode, r.bytecodeOf(s)...)
	}
	_, how := l.ending(l.record)
	t := pageTrace{
		Number: int(l.number), Start: r.lineAt(l.start), Parent: r.indexOf(l.parent), Exit: l.Exit,
		Link: r.indexOf(l.linked(l.record)), Size: len(l.record.code.Bytes()), Ending: how, Discarded: r.discards[l.record],
		Bytecode: r.pack(bytecode), IR: r.pack(l.irLines(l.IR, false, true)), Machine: r.pack(relocate(l, l.machineLines())),
	}
	if t.Link == len(r.page.Traces) {
		t.Link = -1
	}
	for i := range l.Exits {
		if taken := int(l.Exits[i].Taken); taken > 0 {
			p := l.exitStep(i).source()
			t.Exits = append(t.Exits, pageExit{i, r.lineAt(p), taken, r.explainExit(l.exitReason(i), p)})
		}
	}
	r.page.Traces = append(r.page.Traces, t)
}

func (r *reporter) explainExit(reason ir.Reason, p place) string {
	switch {
	case reason == ir.Branch:
		return "The branch went the other way, or the loop ended."
	case reason == ir.Safepoint:
		return "The collector, the scheduler or the interpreter had work to do."
	case r.sites[p] != nil && r.explain(p, r.sites[p]) != "":
		return r.explain(p, r.sites[p])
	}
	return "A guess about a value was wrong."
}

// lineTime is where the time of one line went.
type lineTime struct {
	activities map[string]time.Duration
	traces     map[int]time.Duration
}

func (r *reporter) addTimes(reasons map[sourceLine][]string) {
	var byState [stateCount]time.Duration
	totals, details, where := map[int]time.Duration{}, map[int]lineTime{}, map[int]sourceLine{}
	r.page.Flame = &pageFlame{Name: "all"}
	for s, weight := range r.samples {
		byState[s.state] += weight
		r.addFlame(s, milliseconds(weight))
		trace := r.indexOf(s.trace)
		if trace >= 0 {
			r.page.Traces[trace].Time += milliseconds(weight)
		}
		i := r.lineAt(s.stack.lua())
		if i < 0 {
			continue
		}
		if totals[i] += weight; totals[i] == weight {
			details[i], where[i] = lineTime{map[string]time.Duration{}, map[int]time.Duration{}}, lineOf(s.stack.lua())
		}
		r.page.Lines[i].Time += milliseconds(weight)
		if details[i].activities[r.activity(s)] += weight; trace >= 0 {
			details[i].traces[trace] += weight
		}
	}
	r.page.Time = r.page.Flame.Time
	for s := range statesInOrder {
		r.page.States = append(r.page.States, pageState{states[s].name, milliseconds(byState[s])})
	}
	const hotLines, tracesOfLine, guardsOfLine = 30, 4, 3
	for _, i := range firstOf(longestFirst(totals), hotLines) {
		all := append(timeReasons(details[i].activities, totals[i]), firstOf(reasons[where[i]], guardsOfLine)...)
		if len(all) == 0 {
			all = []string{"It runs as machine code, and no guard fails often. It costs this much because it runs so often or waits for memory."}
		}
		r.page.Hot = append(r.page.Hot, pageHotLine{i, all, firstOf(longestFirst(details[i].traces), tracesOfLine)})
	}
}

func firstOf[T any](list []T, n int) []T { return list[:min(len(list), n)] }

func (r *reporter) addFlame(s sample, weight float64) {
	node := r.page.Flame
	node.Time += weight
	descend := func(name string, builtin bool) {
		i, found := slices.BinarySearchFunc(node.Children, name, func(f *pageFlame, name string) int { return cmp.Compare(f.Name, name) })
		if !found {
			node.Children = slices.Insert(node.Children, i, &pageFlame{Name: name, Builtin: builtin})
		}
		node = node.Children[i]
		node.Time += weight
	}
	if s.cut {
		descend("(callers too far up)", true)
	}
	for _, p := range slices.Backward(slices.Collect(s.stack.frames)) {
		descend(r.title(r.titles, p), p.proto == nil)
	}
}
