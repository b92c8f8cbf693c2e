package jit

import (
	"runtime"
	"slices"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib"
)

// The release of LuaJIT that Moontrace stands in for.
const (
	Version       = "LuaJIT 2.1.1787165859"
	VersionNumber = 20199
)

// Arch returns LuaJIT's name for the CPU.
func Arch() string {
	if runtime.GOARCH == "amd64" {
		return "x64"
	}
	return runtime.GOARCH
}

var moduleFunctions = []interp.Builtin{
	{Name: "on", Func: func(vm *interp.VM) int { return enable(vm, true) }},
	{Name: "off", Func: func(vm *interp.VM) int { return enable(vm, false) }},
	{Name: "flush", Func: jitFlush},
	{Name: "status", Func: jitStatus},
	{Name: "security", Func: jitSecurity},
}

var optFunctions = []interp.Builtin{{Name: "start", Func: optStart}}

// Open registers the modules jit and jit.opt.
func (e *Engine) Open(l *lib.Library) {
	vm := l.VM
	// The engine is not always the VM's Compiler, so the functions capture it.
	self := vm.NewUserdata(0, nil)
	self.Go = vm.NewHandle(e)
	module, options := l.Register("jit", moduleFunctions, self.Value()), l.NewModule(optFunctions, self.Value())
	vm.Define(module, "os", vm.Str("Linux"))
	vm.Define(module, "arch", vm.Str(Arch()))
	vm.Define(module, "version_num", heap.Int(VersionNumber))
	vm.Define(module, "version", vm.Str(Version))
	vm.Define(module, "opt", options.Value())
	vm.Define(l.Loaded, "jit.opt", options.Value())
}

func capturedEngine(vm *interp.VM) *Engine {
	return vm.Resolve(vm.Callee().Captured()[0].Userdata().Go).(*Engine)
}

// forSelected visits the prototypes that the arguments of jit.on, jit.off and jit.flush select. The first is a
// function, or true for the caller. A second one of true adds the nested functions, and false takes only those.
func forSelected(vm *interp.VM, visit func(*interp.Proto)) {
	var root *interp.Proto
	switch v := vm.Arg(1); {
	case v.IsFunction():
		root = vm.ProtoOf(v.Function())
	case v == heap.True:
		if caller, ok := vm.Running().Caller(); ok {
			root = caller.Proto()
		}
	}
	if root == nil {
		vm.TypeError(1, "function")
	}
	if vm.Arg(2) != heap.False {
		visit(root)
	}
	if vm.Arg(2).Type() == heap.TypeBoolean {
		ForDescendants(root, visit)
	}
}

// ForDescendants visits the prototypes that are nested in one, at any depth.
func ForDescendants(p *interp.Proto, visit func(*interp.Proto)) {
	for child := range p.Children {
		visit(child)
		ForDescendants(child, visit)
	}
}

func enable(vm *interp.VM, on bool) int {
	if e := capturedEngine(vm); vm.Arg(1) == heap.Nil {
		e.SetEnabled(on)
	} else {
		forSelected(vm, func(p *interp.Proto) { e.SetProtoEnabled(p, on) })
	}
	return 0
}

func jitFlush(vm *interp.VM) int {
	// A number asks for one trace to go, which is among all.
	if e := capturedEngine(vm); vm.Arg(1) == heap.Nil || vm.Arg(1).IsNumber() {
		e.Flush()
	} else {
		forSelected(vm, e.Forget)
	}
	return 0
}

// Status returns the names of the CPU features and the optimizations in use.
func (e *Engine) Status() []string {
	options := e.Options()
	return slices.Concat(e.Features(), options.FlagNames())
}

func jitStatus(vm *interp.VM) int {
	e := capturedEngine(vm)
	names := e.Status()
	vm.Push(heap.Bool(e.Enabled() && e.prepare())) // Only trying tells whether there is executable memory.
	for _, name := range names {
		vm.Push(vm.Str(name))
	}
	return 1 + len(names)
}

// jitSecurity answers as LuaJIT's default build does. Here too the seeds of hashes come from the system, and no
// page is writable and executable at once.
func jitSecurity(vm *interp.VM) int {
	vm.CheckOption(1, "", "prng", "strhash", "strid", "mcode")
	return vm.Return(heap.Int(1))
}

func optStart(vm *interp.VM) int {
	e := capturedEngine(vm)
	options := e.Options()
	if vm.ArgCount() == 0 {
		options.setLevel(defaultLevel)
	}
	for n := 1; n <= vm.ArgCount(); n++ {
		if setting := vm.CheckString(n).View(); !options.Apply(setting) {
			vm.Errorf("unknown or malformed optimization flag '%s'", setting)
		}
	}
	e.SetOptions(options)
	return 0
}
