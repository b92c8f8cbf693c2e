package inspect

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"

	"moontrace/asm"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/lib"
	"moontrace/opt"
	"moontrace/trace"
)

var dumpFunctions = []interp.Builtin{{Name: "start", Func: dumpOn}, {Name: "on", Func: dumpOn}, {Name: "off", Func: dumpOff}}

func dumpOn(vm *interp.VM) int  { return restart(vm, "dump", (*Inspector).dump) }
func dumpOff(vm *interp.VM) int { return stop(vm, "dump") }

// The letters of a dump's mode.
const (
	dumpDefaults = "tbim"
	dumpLetters  = "tbirsmxXal"
	dumpFormats  = "TAH"
)

// dumper writes -jdump.
type dumper struct {
	*Inspector
	out    *output
	mode   string
	format byte
	passes []string // After which the IR is shown.
	shown  place    // The source line that was shown last.
}

func (d *dumper) has(letters string) bool { return strings.ContainsAny(d.mode, letters) }

// parse takes letters, which a sign may precede, and then names of passes, each after a colon.
func (d *dumper) parse(mode string) {
	if d.format = 'T'; strings.Contains(os.Getenv("TERM"), "color") || os.Getenv("TERM") == "" && os.Getenv("COLORTERM") != "" {
		d.format = 'A'
	}
	parts := strings.Split(mode, ":")
	known := append(opt.PassNames(), "record", "all")
	d.passes = parts[1:]
	for _, pass := range d.passes {
		if !slices.Contains(known, pass) {
			d.vm.Errorf("unknown pass '%s' for -jdump: there are %s", pass, strings.Join(slices.Compact(slices.Sorted(slices.Values(known))), ", "))
		}
	}
	letters := strings.Map(func(c rune) rune {
		if strings.ContainsRune(dumpFormats, c) {
			d.format = byte(c)
			return -1
		}
		if !strings.ContainsRune(dumpLetters+"+-", c) {
			d.vm.Errorf("unknown mode '%c' for -jdump: there are %s and %s", c, dumpLetters, dumpFormats)
		}
		return c
	}, parts[0])
	switch d.mode = letters; {
	case letters == "" || letters[0] == '+':
		d.mode += dumpDefaults
	case letters[0] == '-':
		d.mode = strings.Map(func(c rune) rune {
			if strings.ContainsRune(letters, c) {
				return -1
			}
			return c
		}, dumpDefaults)
	}
}

func (in *Inspector) dump() *tool {
	d := &dumper{Inspector: in}
	d.parse(strings.Clone(in.vm.OptString(1, "")))
	if d.out = in.openOutput(2, "LUAJIT_DUMPFILE", lib.Stdout); d.format == 'H' {
		d.out.print(dumpStyle)
	}
	t := &tool{finish: d.out.Close}
	if d.has("tbism") || len(d.passes) > 0 {
		t.started, t.optimized, t.installed, t.aborted = d.started, d.optimized, d.installed, d.aborted
		t.flushed = func() { d.block("---- TRACE flush\n\n") }
		t.discarded = func(r *record, reason string) {
			d.block(fmt.Sprintf("---- TRACE %d discard -- %s\n\n", r.number, in.describeChange(reason)))
		}
	}
	if d.has("b") {
		t.stepped = func(r *record) { d.lines(in.bytecodeOf(r.last())) }
	}
	if d.has("xX") {
		t.exited = d.exited
	}
	return t
}

func (d *dumper) escape(text string) string {
	if d.format == 'H' {
		return escapeHTML(text)
	}
	return text
}

// block writes text that is no part of a trace's dump.
func (d *dumper) block(text string) {
	if text = d.escape(text); d.format == 'H' {
		text = `<pre class="ljdump">` + text + "</pre>\n"
	}
	d.out.print(text)
	d.out.flush()
}

func (d *dumper) header(r *record, format string, args ...any) {
	d.shown = place{}
	d.out.print(d.escape(fmt.Sprintf("---- TRACE %d %s\n", r.number, fmt.Sprintf(format, args...))))
}

func (d *dumper) started(r *record) {
	if d.format == 'H' {
		d.out.print("<pre class=\"ljdump\">\n")
	}
	if r.Parent != nil {
		d.header(r, "start %d/%d %s", r.Parent.Trace, r.Exit, d.location(r.start))
	} else {
		d.header(r, "start %s", d.location(r.start))
	}
}

func (d *dumper) end() {
	if d.format == 'H' {
		d.out.print("</pre>\n")
	}
	d.out.print("\n")
	d.out.flush()
}

func (d *dumper) optimized(r *record, pass string, code *ir.Trace) {
	if slices.Contains(d.passes, pass) || slices.Contains(d.passes, "all") {
		d.header(r, "IR after %s", pass)
		d.lines(d.journal.list(r, code).irLines(code, d.has("s"), false))
	}
}

func (d *dumper) code(r *record, code *ir.Trace) *listing {
	l := d.journal.list(r, code)
	switch {
	case d.has("i"):
		d.header(r, "IR")
		d.lines(l.irLines(code, d.has("s"), d.has("r") && r.code != nil))
	case d.has("s"):
		d.header(r, "snapshots")
		lines := l.irLines(code, true, false)
		for i, line := range lines {
			if _, rest, ok := strings.Cut(line.text, " SNAP   "); ok && strings.HasPrefix(line.text, "....") {
				number, entries, _ := strings.Cut(rest, "[")
				d.out.print(d.escape(number + lines[i+1].text[:len("0000")] + " [" + entries + "\n"))
			}
		}
	}
	return l
}

func (d *dumper) installed(r *record) {
	if l := d.code(r, r.IR); d.has("m") {
		d.header(r, "mcode %d", r.code.MainSize())
		d.lines(l.machineLines())
	}
	if link, how := d.journal.ending(r); link != 0 {
		d.header(r, "stop -> %d", link)
	} else {
		d.header(r, "stop -> %s", strings.TrimPrefix(how, "-> "))
	}
	d.end()
}

func (d *dumper) aborted(r *record, reason string) {
	if d.has("a") && r.Ending >= trace.Abandoned {
		d.code(r, d.engine.Recorded())
	} else if d.has("a") && r.Trace.IR != nil {
		d.code(r, r.Trace.IR)
	}
	d.header(r, "abort %s -- %s", d.location(r.last().place), reason)
	d.end()
}

// registerCount is how many registers the CPU has of each class.
func registerCount() int {
	if runtime.GOARCH == "amd64" {
		return 16
	}
	return 32
}

func (d *dumper) exited(r *record, exit int) {
	const perLine = 4
	var text strings.Builder
	fmt.Fprintf(&text, "---- TRACE %d exit %d\n", r.number, exit)
	for i := 0; d.has("X") && i < 2*registerCount(); i++ {
		if registers := &d.vm.Native.Registers; i < registerCount() {
			fmt.Fprintf(&text, " %016x", registers[i])
		} else {
			fmt.Fprintf(&text, " %+17.14g", math.Float64frombits(registers[int(asm.FirstFloat)+i-registerCount()]))
		}
		if i%perLine == perLine-1 {
			text.WriteByte('\n')
		}
	}
	d.block(text.String())
}

// lines writes lines, in the mode l each run of them after its source line.
func (d *dumper) lines(lines []line) {
	for _, l := range lines {
		if d.has("l") && l.from.proto != nil && (l.from.proto != d.shown.proto || l.from.line() != d.shown.line()) {
			d.shown = l.from
			comment := strings.TrimSpace("-- " + d.location(l.from) + "  " + d.sources.text(lineOf(l.from)))
			d.out.print(d.paint(comment, "source", "2") + "\n")
		}
		before, after, typed := strings.Cut(l.text, " "+l.shown.String()+" ")
		if typed && l.shown != ir.Void && !strings.HasPrefix(before, "....") {
			d.out.print(d.escape(before) + " " + d.paint(l.shown.String(), "irt_"+l.shown.String(), typeColours[l.shown]) + " " + d.escape(after) + "\n")
		} else {
			d.out.print(d.escape(l.text) + "\n")
		}
	}
}

// paint gives text a class of dumpStyle, or a terminal's colour.
func (d *dumper) paint(text, class, colour string) string {
	switch d.format {
	case 'H':
		return `<span class="` + class + `">` + escapeHTML(text) + "</span>"
	case 'A':
		return "\x1b[" + colour + "m" + text + "\x1b[m"
	}
	return text
}

var typeColours = [ir.TypeCount]string{
	ir.Value: "1", ir.Float: "34", ir.Int: "35", ir.Word: "35", ir.String: "32", ir.Table: "31", ir.Function: "1",
	ir.Userdata: "36", ir.Thread: "1", ir.Cdata: "33", ir.LightUserdata: "36",
}

const dumpStyle = `<!doctype html>
<meta charset="utf-8">
<style>
:root { color-scheme: light dark }
pre.ljdump { margin: 1em; padding: .5em; border: 1px solid #8886; background: #8881 }
.source { opacity: .65 }
.irt_val, .irt_fun, .irt_thr { font-weight: bold }
.irt_num { color: light-dark(#1d4ed8, #93c5fd) }
.irt_int, .irt_u64 { color: light-dark(#a21caf, #f0abfc) }
.irt_str { color: light-dark(#15803d, #86efac) }
.irt_tab { color: light-dark(#b91c1c, #fca5a5) }
.irt_udt, .irt_lud { color: light-dark(#0e7490, #67e8f9) }
.irt_cdt { color: light-dark(#a16207, #fde047) }
</style>
`
