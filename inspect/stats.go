package inspect

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"moontrace/interp"
	"moontrace/lib"
)

var statsFunctions = []interp.Builtin{
	{Name: "start", Func: func(vm *interp.VM) int { return restart(vm, "stats", (*Inspector).stats) }},
	{Name: "stop", Func: func(vm *interp.VM) int { return stop(vm, "stats") }},
}

// fineInterval asks for a sample on each of the kernel's ticks.
const fineInterval = time.Millisecond

// otherThreadsTime returns the CPU time of all threads but the caller's.
func otherThreadsTime() time.Duration {
	var thread, process unix.Timespec
	// Both clocks always exist.
	_, _ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &thread), unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &process)
	return time.Duration(process.Nano() - thread.Nano())
}

func percent(part, whole time.Duration) float64 { return 100 * float64(part) / float64(max(whole, 1)) }

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// statesInOrder yields the states as tables list them.
func statesInOrder(yield func(state) bool) {
	for s := range stateCount {
		if !yield((s + 1) % stateCount) {
			return
		}
	}
}

// stats prints at the end the share of each state, and the engine's counts.
func (in *Inspector) stats() *tool {
	out := in.openOutput(1, "", lib.Stderr)
	var times [stateCount]time.Duration
	var total time.Duration
	before, elsewhere := in.engine.Stats, otherThreadsTime()
	return &tool{
		passive: true, interval: fineInterval,
		sampled: func(s sample, weight time.Duration) { times[s.state], total = times[s.state]+weight, total+weight },
		finish: func() error {
			now, text := in.engine.Stats, "---- JIT statistics\n"
			for s := range statesInOrder {
				text += fmt.Sprintf("%-14s %5.1f%% %8.0f ms\n", states[s].name, percent(times[s], total), milliseconds(times[s]))
			}
			text += fmt.Sprintf("%-21s %8.0f ms\n", "other threads", milliseconds(max(otherThreadsTime()-elsewhere, 0)))
			out.printf("%straces %d, aborts %d, exits %d, invalidations %d, evictions %d, flushes %d\n", text,
				now.Traces-before.Traces, now.Aborts-before.Aborts, now.Exits-before.Exits,
				now.Invalidations-before.Invalidations, now.Evictions-before.Evictions, now.Flushes-before.Flushes)
			out.printf("machine code %d bytes, optimized and assembled in %.1f ms\n",
				now.CodeBytes-before.CodeBytes, milliseconds(now.CompileTime-before.CompileTime))
			return out.Close()
		},
	}
}
