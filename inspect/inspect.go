// Package inspect shows what the JIT did and where the time went. It owns -jv, -jdump, the profilers and the
// report, and the Lua modules jit.util, jit.bc and their kin. docs/inspecting.md is its manual.
//
// Nothing listens to the engine, and no timer runs, until a tool is started.
//
// It may import jit and all the stages below it.
package inspect

import (
	"errors"
	"slices"
	"time"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/jit"
	"moontrace/lib"
)

// Inspector holds the tools of one VM.
type Inspector struct {
	vm      *interp.VM
	library *lib.Library
	engine  *jit.Engine
	self    heap.Value // What its builtins capture.

	tools   []*tool // Those that are running.
	journal *journal
	names   names
	sources sources
	zones   zones
	profile profile
	events  events
	vmdef   vmdef
	lost    error // What tools that have stopped could not write.
}

// tool is a running tool. It hears of the events for which it has a function.
type tool struct {
	name string
	// passive says that it must not change what it measures. Compilation then stays in the background.
	passive bool

	loaded    func(*interp.Proto)
	started   func(*record)
	stepped   func(*record)
	optimized func(r *record, pass string, code *ir.Trace)
	installed func(*record)
	aborted   func(r *record, reason string)
	exited    func(r *record, exit int)
	discarded func(r *record, reason string)
	flushed   func()
	// sampled is called under the sampler's lock, on any goroutine, for about each interval of CPU time.
	sampled  func(s sample, weight time.Duration)
	interval time.Duration
	// finish writes what is left to write.
	finish func() error
}

// modules lists what require finds. Most have only functions.
var modules = [...]struct {
	name      string
	functions []interp.Builtin
	complete  func(*Inspector, *heap.Table)
}{
	{"jit.v", verboseFunctions, nil},
	{"jit.dump", dumpFunctions, nil},
	{"jit.bc", bytecodeFunctions, nil},
	{"jit.util", utilFunctions, nil},
	{"jit.vmdef", nil, (*Inspector).completeVMDef},
	{"jit.profile", profileFunctions, nil},
	{"jit.p", topFunctions, nil},
	{"jit.zone", zoneFunctions, (*Inspector).completeZone},
	{"jit.stats", statsFunctions, nil},
	{"jit.perf", perfFunctions, nil},
	{"jit.pprof", pprofFunctions, nil},
	{"jit.report", reportFunctions, nil},
}

// Install makes the modules known to a library that has the module jit.
func Install(l *lib.Library, engine *jit.Engine) *Inspector {
	vm := l.VM
	in := &Inspector{vm: vm, library: l, engine: engine}
	self := vm.NewUserdata(0, nil)
	self.Go = vm.NewHandle(in)
	in.self = self.Value()
	vm.Pin(in.self)
	l.Define(vm.Field(l.Loaded, "jit").Table(), attachFunctions, in.self)
	for i := range modules {
		m := &modules[i]
		l.Preload(m.name, func(*interp.VM) heap.Value {
			module := l.NewModule(m.functions, in.self)
			if m.complete != nil {
				m.complete(in, module)
			}
			return module.Value()
		})
	}
	return in
}

// inspectorOf returns what the running builtin has captured.
func inspectorOf(vm *interp.VM) *Inspector {
	return vm.Resolve(vm.Callee().Captured()[0].Userdata().Go).(*Inspector)
}

// restart is the body of a builtin that starts a tool, which finds its settings among the arguments.
func restart(vm *interp.VM, name string, start func(*Inspector) *tool) int {
	in := inspectorOf(vm)
	in.stop(name)
	in.start(name, start(in))
	return 0
}

// stop is the body of a builtin that stops a tool.
func stop(vm *interp.VM, name string) int {
	inspectorOf(vm).stop(name)
	return 0
}

func (in *Inspector) start(name string, t *tool) {
	t.name = name
	in.tools = append(in.tools, t)
	if err := in.openJournal().sampler.serve(in.journal, in.tools); err != nil {
		t.finish = nil
		in.stop(name)
		in.vm.Errorf("%v", err)
	}
	in.resumeZone()
	in.listen()
}

// stop does nothing about a tool that is not running.
func (in *Inspector) stop(name string) {
	i := slices.IndexFunc(in.tools, func(t *tool) bool { return t.name == name })
	if i < 0 {
		return
	}
	t := in.tools[i]
	in.tools = slices.Concat(in.tools[:i], in.tools[i+1:])
	in.lost = errors.Join(in.lost, in.journal.sampler.serve(in.journal, in.tools))
	if t.finish != nil {
		in.lost = errors.Join(in.lost, t.finish())
	}
	in.listen()
}

// listen gives the engine the kind of listener that the running tools need.
func (in *Inspector) listen() {
	if len(in.tools) == 0 {
		in.engine.Listener, in.vm.OnCode, in.journal = nil, nil, nil
		return
	}
	j := in.openJournal()
	in.engine.Listener = passiveJournal{j}
	if slices.ContainsFunc(in.tools, func(t *tool) bool { return !t.passive }) {
		in.engine.Listener = j
	}
}

// Finish stops all tools, which makes the profilers write their results. It returns what could not be written.
func (in *Inspector) Finish() error {
	if len(in.tools) > 0 {
		in.lost = errors.Join(in.lost, in.journal.sampler.serve(in.journal, nil))
	}
	for _, t := range in.tools {
		if t.finish != nil {
			in.lost = errors.Join(in.lost, t.finish())
		}
	}
	in.tools = nil
	in.listen()
	return in.lost
}
