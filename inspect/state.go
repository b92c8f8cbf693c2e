package inspect

import (
	"runtime"
	"strings"
)

// state is a kind of work.
type state uint8

// The states. The first is that of a Go function which could be working for any of the others.
const (
	inRuntime state = iota
	inMachineCode
	inHelper
	inExit
	inInterpreter
	inLibrary
	inCollector
	inCompiler
	stateCount
	// inInspector is the time of watching, which no tool is told of.
	inInspector = stateCount
)

// states has the name of each state, and the letter and the name of the nearest that LuaJIT's profiler has.
var states = [stateCount]struct{ name, letter, coarse string }{
	inMachineCode: {"machine code", "N", "Compiled"},
	inHelper:      {"its helpers", "N", "Compiled"},
	inExit:        {"trace exits", "I", "Interpreted"},
	inInterpreter: {"interpreter", "I", "Interpreted"},
	inLibrary:     {"library", "C", "C code"},
	inCollector:   {"collector", "G", "Garbage Collector"},
	inCompiler:    {"compiler", "J", "JIT Compiler"},
	inRuntime:     {"other", "C", "C code"},
}

// goFunction is what the function at some PC says about a sample.
type goFunction struct {
	isGo     bool
	state    state
	dispatch bool // It is the dispatch loop.
}

// workers gives the states of Go functions by the start of their names. The first match counts.
var workers = [...]struct {
	state    state
	prefixes string
}{
	{inCollector, "heap.(*Heap).Step heap.(*Heap).Collect heap.(*Heap).Advance heap.(*Heap).Refill heap.(*Heap).Remember"},
	{inExit, "jit.(*Engine).Hot jit.(*Engine).run jit.(*Engine).arrive jit.(*Engine).exit jit.(*restorer) jit.(*Exit) jit.box asm.Read"},
	{inCompiler, "jit. opt. asm trace.(*Recorder)"},
	{inInspector, "inspect.(*journal)"},
	{inLibrary, "interp.(*VM).RunBuiltin lib ffi. capi. syntax."},
	{inInterpreter, "interp.execute interp.(*VM).run interp.(*VM).slow"},
	{inMachineCode, "mcode.Enter"},
}

func classify(pc uintptr) goFunction {
	f := runtime.FuncForPC(pc)
	if f == nil {
		return goFunction{}
	}
	name, ours := strings.CutPrefix(runtime.FuncForPC(f.Entry()).Name(), "moontrace/")
	for _, w := range &workers {
		for prefix := range strings.FieldsSeq(w.prefixes) {
			if ours && strings.HasPrefix(name, prefix) {
				return goFunction{true, w.state, strings.HasPrefix(name, "interp.execute")}
			}
		}
	}
	return goFunction{isGo: true}
}
