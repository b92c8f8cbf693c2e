package inspect

import (
	"fmt"

	"moontrace/interp"
	"moontrace/lib"
	"moontrace/trace"
)

var verboseFunctions = []interp.Builtin{{Name: "start", Func: verboseOn}, {Name: "on", Func: verboseOn}, {Name: "off", Func: verboseOff}}

func verboseOn(vm *interp.VM) int  { return restart(vm, "v", (*Inspector).verbose) }
func verboseOff(vm *interp.VM) int { return stop(vm, "v") }

// verbose prints a line for each trace.
func (in *Inspector) verbose() *tool {
	out := in.openOutput(1, "LUAJIT_VERBOSEFILE", lib.Stderr)
	say := func(format string, args ...any) {
		out.printf("[TRACE "+format+"]\n", args...)
		out.flush()
	}
	start := func(r *record) string {
		if r.Parent != nil {
			return fmt.Sprintf("(%d/%d) %s", r.Parent.Trace, r.Exit, in.location(r.start))
		}
		return in.location(r.start)
	}
	return &tool{
		installed: func(r *record) {
			link, how := in.journal.ending(r)
			if link != 0 {
				how = fmt.Sprintf("-> %d", link)
			} else if r.Ending == trace.Interpreted {
				how = "-- fallback to interpreter"
			}
			say("%3d %s %s", r.number, start(r), how)
		},
		aborted: func(r *record, reason string) {
			if at := in.location(r.last().place); at != in.location(r.start) {
				reason += " at " + at
			}
			say("--- %s -- %s", start(r), reason)
		},
		discarded: func(r *record, reason string) { say("%3d discarded -- %s", r.number, in.describeChange(reason)) },
		flushed:   func() { say("flush") },
		finish:    out.Close,
	}
}
