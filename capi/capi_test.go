package capi

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"moontrace/ctype"
	"moontrace/ctype/randomc"
	"moontrace/ffi"
	"moontrace/heap"
	"moontrace/inspect"
	"moontrace/internal/command"
	"moontrace/interp"
	"moontrace/jit"
	"moontrace/lib"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// run returns all that a command prints. It must succeed.
func run(t *testing.T, folder string, words ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Dir = folder
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%.4000s", words, err, output)
	}
	return string(output)
}

// buildModule compiles the test module, with some bytecode in it, and makes require find it.
func buildModule(t *testing.T, luajit string, flags ...string) (path string) {
	t.Helper()
	gcc, folder := randomc.Tool(t, randomc.Machine(ctype.Host())+"-linux-gnu-gcc"), t.TempDir()
	path = filepath.Join(folder, "check.so")
	run(t, folder, luajit, "-b", "-n", "check.linked", "-e", "return 'from bytecode'", "linked.c")
	run(t, "testdata", slices.Concat([]string{gcc, "-O1", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-I../include", "-o", path},
		flags, []string{"values.c", "calls.c", "debug.c", "process.c", filepath.Join(folder, "linked.c")})...)
	t.Setenv("LUA_CPATH", filepath.Join(folder, "?.so"))
	return path
}

func TestModules(t *testing.T) {
	luajit := must(command.Build(t.TempDir()))
	t.Run("command", func(t *testing.T) {
		// With these flags the module's bindings are read-only once it has loaded.
		buildModule(t, luajit, "-fno-plt", "-Wl,-z,relro,-z,now")
		t.Setenv("GOGC", "5")
		if got := run(t, "testdata", luajit, "api.lua"); got != "done\n" {
			t.Error(got)
		}
		if got := run(t, ".", luajit, "-e", "require('check').at_exit 'for i = 1, 500 do loadstring(i) end return 1 +'"); got != "1.5\n" {
			t.Errorf("at the exit: %s", got)
		}
		lost := exec.CommandContext(t.Context(), luajit, "-e", "require('check').unprotected()")
		if got, _ := lost.CombinedOutput(); string(got) != "PANIC: unprotected error in call to Lua API (seven 7)\n" || lost.ProcessState.ExitCode() != 1 {
			t.Errorf("%v: %s", lost.ProcessState, got)
		}
	})
	t.Run("embedded", func(t *testing.T) {
		checkCoverage(t, buildModule(t, luajit))
		t.Chdir("testdata")
		if got := runEmbedded(t, "api.lua"); got != "done" {
			t.Error(got)
		}
	})
	t.Run("Debian", func(t *testing.T) {
		script := must(filepath.Abs("testdata/debian.lua"))
		if missing := run(t, ".", luajit, script, "missing"); missing != "" {
			t.Skipf("these modules are not installed: %s", strings.Fields(missing))
		}
		if got, want := run(t, t.TempDir(), luajit, script), string(must(os.ReadFile("testdata/debian.out"))); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	})
}

// runEmbedded returns what a script prints in a VM that shares this process.
func runEmbedded(t *testing.T, script string) string {
	t.Helper()
	var printed []string
	vm := interp.New()
	defer vm.Close()
	if err := vm.Protect(heap.Nil, func() {
		library, engine := lib.Open(vm, lib.Options{IO: true, OS: true, Package: true, Debug: true, BinaryChunks: true}), jit.New(vm)
		ffi.Install(library, ffi.Options{})
		engine.SetEnabled(true)
		engine.Open(library)
		Install(library, engine, inspect.Install(library, engine))
		library.Define(vm.Globals(), []interp.Builtin{{Name: "print", Func: func(vm *interp.VM) int {
			for _, v := range vm.Args() {
				printed = append(printed, lib.Message(v))
			}
			return 0
		}}})
		vm.Call(must(library.LoadFile(script, "t")).Value(), vm.Str("embedded"))
	}); err != nil {
		t.Fatal(err)
	}
	return strings.Join(printed, "\n")
}

func exportedNames() (names []string) {
	for _, f := range exports() {
		if f.kind != interposed {
			names = append(names, f.name)
		}
	}
	return slices.Sorted(slices.Values(names))
}

func checkCoverage(t *testing.T, module string) {
	t.Helper()
	file := must(elf.Open(module))
	defer file.Close()
	imported := must(file.DynamicSymbols())
	for _, name := range exportedNames() {
		if !slices.ContainsFunc(imported, func(s elf.Symbol) bool { return s.Name == name }) {
			t.Errorf("the test module does not use %s", name)
		}
	}
}

func TestHeadersDeclareTheExports(t *testing.T) {
	var headers string
	for _, path := range must(filepath.Glob("include/*.h")) {
		headers += string(must(os.ReadFile(path)))
	}
	var declared []string
	for _, match := range regexp.MustCompile(`(?m)^LUA(?:LIB)?_API .*?\b(lua\w+)\(|^#define LUAJIT_VERSION_SYM (\w+)`).FindAllStringSubmatch(headers, -1) {
		declared = append(declared, match[1]+match[2])
	}
	if slices.Sort(declared); !slices.Equal(declared, exportedNames()) {
		t.Errorf("declared %s\nexported %s", declared, exportedNames())
	}
	for _, text := range []string{jit.Version, strings.Replace(lib.DefaultPath, "init.lua;", "init.lua;\" \\\n  \"", 1)} {
		if !strings.Contains(headers, `"`+text+`"`) {
			t.Errorf("the headers lack %q", text)
		}
	}
}
