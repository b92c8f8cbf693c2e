// Command luajit runs Lua programs, and takes the options of LuaJIT's command of that name.
// docs/command.md is its reference.
//
// Go's runtime is not to follow a cgroup's CPU limit, which costs start-up time and two open descriptors.
//
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"moontrace/capi"
	"moontrace/ffi"
	"moontrace/ffijit"
	"moontrace/heap"
	"moontrace/inspect"
	"moontrace/interp"
	"moontrace/jit"
	"moontrace/lib"
	"moontrace/libc"
)

// C libraries keep state for each thread, and some insist on the first one.
func init() { runtime.LockOSThread() } //nolint:gochecknoinits // Only init is sure to run there.

const (
	success = 0
	failure = 1
)

// command is one run of the program.
type command struct {
	options
	name    string // What messages start with.
	vm      *interp.VM
	library *lib.Library
	engine  *jit.Engine
	foreign *ffi.FFI

	inspector *inspect.Inspector

	traceback heap.Value // The handler of errors.
}

func main() {
	startProfile()
	c := &command{name: "luajit"}
	if len(os.Args) > 0 && os.Args[0] != "" {
		c.name = os.Args[0]
	}
	if err := c.parse(os.Args); err != nil {
		fmt.Fprintf(os.Stderr, "%s%s: %v\n", usage(c.name), c.name, err)
		os.Exit(failure)
	}
	restoreSignals()
	saveAddressSpace()
	c.vm = interp.New()
	if err := c.vm.Protect(heap.Nil, c.open); err != nil {
		fmt.Fprintf(os.Stderr, "%s: cannot create state: %v\n", c.name, err)
		os.Exit(failure)
	}
	c.exit(c.runAndFinalize())
}

// saveAddressSpace keeps Go's threads from using up a limit such as ulimit -v. Each takes 8 MB for its stack, and
// glibc would give each 64 MB more for malloc.
func saveAddressSpace() {
	const enoughCores = 2 // One runs Lua, and one compiles.
	if _, limited := heap.SystemRoom(); limited {
		libc.ShareMallocArena()
		runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), enoughCores))
	}
}

// open gives the VM its library and its compiler.
func (c *command) open() {
	vm := c.vm
	vm.ResolveMath = libc.MathAddress
	vm.OnFinalizerError = func(err *interp.Error) { c.write(lib.Stderr, "ERROR in finalizer: "+lib.Message(err.Value)+"\n") }
	if c.ignoreEnvironment {
		vm.Define(vm.Registry, "LUA_NOENV", heap.True)
	}
	c.library = lib.Open(vm, lib.Options{Syntax: c.syntax, IO: true, OS: true, Package: true, Debug: true, BinaryChunks: true})
	c.library.System, c.library.OnExit = libc.System{}, c.exit
	c.foreign = ffi.Install(c.library, ffi.Options{OwnsProcess: true})
	c.engine = jit.New(vm)
	ffijit.Install(c.foreign, c.engine)
	c.engine.SetEnabled(true)
	c.engine.Open(c.library)
	c.inspector = inspect.Install(c.library, c.engine)
	capi.Install(c.library, c.engine, c.inspector)
	c.library.Preload("jit.bcsave", c.openBytecodeSaver)
	c.traceback = vm.NewFunction(&tracebackHandler).Value()
	vm.Pin(c.traceback)

	arg := vm.NewTable(max(len(c.words)-c.script-1, 0), 0)
	for i, word := range c.words {
		vm.SetInt(arg, i-c.script, vm.Str(word))
	}
	vm.Define(vm.Globals(), "arg", arg.Value())
	if c.maxMemory != 0 {
		vm.SetLimit(c.maxMemory)
	}
}

// runAndFinalize returns the exit status.
func (c *command) runAndFinalize() int {
	status := failure
	// Scripts expect a C function below their main chunk.
	body := &interp.Builtin{Name: "main", Func: func(*interp.VM) int {
		if c.run() {
			status = success
		}
		return 0
	}}
	c.protect(heap.Nil, func() { c.vm.Call(c.vm.NewFunction(body).Value()) })
	c.vm.SetHook(nil, 0, 0)
	c.protect(heap.Nil, c.vm.Finalize)
	return status
}

// exit ends the process. Output that could not be written makes it a failure.
func (c *command) exit(status int) {
	if err := errors.Join(c.inspector.Finish(), c.library.FlushFiles()); err != nil {
		c.complain(err.Error())
		if status == success {
			status = failure
		}
	}
	stopProfile()
	c.protect(heap.Nil, func() { c.foreign.Exit(status) })
	os.Exit(status)
}

// run does all that the command line asks for, and stops at the first failure.
func (c *command) run() bool {
	switch {
	case c.help:
		c.write(lib.Stdout, usage(c.name))
		return true
	case c.check:
		return c.checkFiles(c.words[c.script:])
	case !c.runInit():
		return false
	case c.version:
		c.write(lib.Stdout, versionLine)
	}
	for _, a := range c.actions {
		if !c.perform(a) {
			return false
		}
	}
	hasScript := c.script < len(c.words)
	switch {
	case c.bytecode != nil:
		return c.saveBytecode(c.bytecode)
	case hasScript && !c.runScript():
		return false
	case c.interactive:
		c.interact()
	case hasScript || c.hasChunk || c.version:
	case isTerminal(lib.Stdin):
		c.write(lib.Stdout, versionLine)
		c.interact()
	default:
		return c.runLoaded(c.library.LoadStdin(anyChunk))
	}
	return true
}

// anyChunk is the mode that loads source and bytecode.
const anyChunk = "bt"

func (c *command) runInit() bool {
	chunk, ok := os.LookupEnv("LUA_INIT")
	if !ok || c.ignoreEnvironment {
		return true
	}
	if path, ok := strings.CutPrefix(chunk, "@"); ok {
		return c.runLoaded(c.library.LoadFile(path, anyChunk))
	}
	return c.runLoaded(c.library.Load(chunk, "=LUA_INIT", anyChunk))
}

func (c *command) perform(a action) bool {
	switch a.letter {
	case 'e':
		return c.runLoaded(c.library.Load(a.operand, "=(command line)", anyChunk))
	case 'l':
		return c.callAndDrop(c.global("require"), c.vm.Str(a.operand))
	case 'O':
		return c.control(c.moduleField("jit.opt", "start"), a.operand)
	}
	name, arguments, _ := strings.Cut(a.operand, "=")
	start := c.moduleField("jit", name)
	if !start.IsFunction() {
		var ok bool
		if start, ok = c.requireStart("jit." + name); !ok {
			return false
		}
	}
	return c.control(start, arguments)
}

func (c *command) global(name string) heap.Value {
	return c.vm.Index(c.vm.Globals().Value(), c.vm.Str(name))
}

func (c *command) moduleField(module, name string) heap.Value {
	t := c.vm.Field(c.library.Loaded, module)
	return c.vm.Index(t, c.vm.Str(name))
}

// requireStart returns the function start of a module.
func (c *command) requireStart(module string) (heap.Value, bool) {
	start := heap.Nil
	err := c.vm.Protect(heap.Nil, func() {
		loaded := c.vm.Call1(c.global("require"), c.vm.Str(module))
		start = c.vm.Index(loaded, c.vm.Str("start"))
	})
	switch {
	case err != nil && !strings.HasPrefix(err.Error(), "module '"+module+"' not found"):
		c.report(err)
	case start == heap.Nil:
		c.complain("unknown luaJIT command or jit.* modules not installed")
	}
	return start, start != heap.Nil
}

// control calls a function for -j or -O with a list of arguments, of which the empty ones are nil.
func (c *command) control(f heap.Value, list string) bool {
	var args []heap.Value
	for word := range strings.SplitSeq(list, ",") {
		if word != "" {
			args = append(args, c.vm.Str(word))
		} else if list != "" {
			args = append(args, heap.Nil)
		}
	}
	return c.protect(heap.Nil, func() { c.vm.Call1(f, args...) })
}

func (c *command) runScript() bool {
	path := c.words[c.script]
	load := func(mode string) (*heap.Function, error) { return c.library.LoadFile(path, mode) }
	if path == "-" && c.words[c.script-1] != "--" {
		load = c.library.LoadStdin
	}
	f, err := load(anyChunk)
	if err != nil {
		c.reportLoading(err)
		return false
	}
	c.vm.Push(f.Value())
	var args []heap.Value
	if arg := c.global("arg"); arg.IsTable() { // Earlier chunks may have changed it.
		for i := 1; arg.Table().GetInt(i) != heap.Nil; i++ {
			args = append(args, arg.Table().GetInt(i))
		}
	}
	return c.callAndDrop(f.Value(), args...)
}

// runLoaded takes the results of loading a chunk.
func (c *command) runLoaded(f *heap.Function, err error) bool {
	if err != nil {
		c.reportLoading(err)
		return false
	}
	return c.callAndDrop(f.Value())
}

func (c *command) callAndDrop(f heap.Value, args ...heap.Value) bool {
	results, ok := c.call(f, args...)
	c.vm.Pop(results)
	return ok
}

// call runs a function that Ctrl-C may stop. It pushes the results, or reports an error with a traceback.
func (c *command) call(f heap.Value, args ...heap.Value) (results int, ok bool) {
	interruptibly(c.vm, func() {
		ok = c.protect(c.traceback, func() {
			results = c.vm.Call(f, args...)
			c.vm.Poll()
		})
	})
	if !ok {
		results = 0
	}
	return results, ok
}
