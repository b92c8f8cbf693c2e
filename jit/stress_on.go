//go:build stress || jitstress

package jit

import (
	"io"
	"runtime"
	"runtime/pprof"
	"sync"
	"time"

	"moontrace/interp"
	"moontrace/trace"
)

// stress comes before each entry into machine code, and now and then discards some.
func (e *Engine) stress() {
	const oneIn = 64
	if e.recorder == nil {
		return
	}
	disturbGo()
	switch e.recorder.Dice.Roll(2 * oneIn) {
	case 0:
		e.discardAtRandom()
	case 1:
		e.vm.Request(func(*interp.VM) { e.discardAtRandom() }) // The next safepoint may be under running code.
	}
}

func (e *Engine) discardAtRandom() {
	const oneIn, recent = 16, 32
	dice := &e.recorder.Dice
	switch dice.Roll(oneIn) {
	case 0:
		e.Flush()
	case 1:
		e.evict()
	case 2:
		e.probe()
	default:
		if t := e.traces[e.last-trace.Number(dice.Roll(recent))]; t != nil {
			e.discard(t, "stress")
		}
	}
}

// disturbGo keeps Go's collector and profiler running, which stop goroutines and walk their stacks.
var disturbGo = sync.OnceFunc(func() {
	_ = pprof.StartCPUProfile(io.Discard) // It fails only if the profiler is running anyway.
	go func() {
		for range time.Tick(5 * time.Millisecond) {
			runtime.GC()
		}
	}()
})
