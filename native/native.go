// Package native has the extensions of a Lua state that need the C library. Importing it makes a program
// dynamically linked, though it still builds without cgo.
//
// With the FFI or a C module a script can do all that the process can. Neither the memory limit nor a context
// reaches into C code.
package native

import (
	"moontrace/capi"
	"moontrace/ffi"
	"moontrace/ffijit"
	"moontrace/heap"
	"moontrace/inspect"
	"moontrace/jit"
	"moontrace/lib"
	"moontrace/libc"
)

// Math takes ^ and the transcendental functions from the system's libm, so that their digits are LuaJIT's.
// It gives scripts no new power.
func Math(library *lib.Library, _ *jit.Engine) { library.VM.ResolveMath = libc.MathAddress }

// FFI adds the modules ffi and jit. The environment, the locale and the time zone become the C library's.
func FFI(library *lib.Library, engine *jit.Engine) {
	vm := library.VM
	if vm.Foreign != nil {
		return
	}
	Math(library, engine)
	library.System = libc.System{}
	ffijit.Install(ffi.Install(library, ffi.Options{}), engine)
	if vm.Field(library.Loaded, "jit") == heap.Nil {
		engine.Open(library)
	}
}

// Modules lets require and package.loadlib load C modules, in a state that allows moontrace.Files. It includes FFI.
func Modules(library *lib.Library, engine *jit.Engine) {
	FFI(library, engine)
	capi.Install(library, engine, inspect.Install(library, engine))
}
