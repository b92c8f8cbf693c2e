package tests

import (
	"bufio"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"moontrace/internal/command"
)

func TestCommand(t *testing.T) {
	folder := filepath.Dir(binary(t))
	testscript.Run(t, testscript.Params{Dir: "command", RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
		env.Setenv("PATH", folder+string(os.PathListSeparator)+env.Getenv("PATH"))
		return nil
	}, Condition: func(name string) (bool, error) {
		if name != "emulated" {
			return false, fmt.Errorf("unknown condition %q", name)
		}
		return command.IsEmulated()
	}})
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// started runs a chunk until it has printed a line. Its standard input stays open and silent.
func started(t *testing.T, chunk string) (cmd *exec.Cmd, stdout io.ReadCloser, stderr *strings.Builder) {
	t.Helper()
	cmd, stderr = luajit(t, "-e", "function ready() print() io.flush() end "+chunk), new(strings.Builder)
	cmd.Stderr = stderr
	must(cmd.StdinPipe())
	stdout = must(cmd.StdoutPipe())
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	awaitLine(t, stdout)
	return cmd, stdout, stderr
}

func awaitLine(t *testing.T, r io.Reader) {
	t.Helper()
	if _, err := bufio.NewReader(r).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
}

func interrupt(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
}

func wantEnd(t *testing.T, cmd *exec.Cmd, want string) {
	t.Helper()
	if err := cmd.Wait(); err == nil || err.Error() != want {
		t.Errorf("ended with %v, want %s", err, want)
	}
}

func TestInterruptRaises(t *testing.T) {
	for name, chunk := range map[string]string{
		"hot loop":  "local function spin(n) local i = 0 while i < n do i = i + 1 end end spin(1e5) ready() spin(1/0)",
		"recursion": "local function f() return f() end ready() f()",
		"coroutine": "coroutine.wrap(function() ready() repeat until false end)()",
		"switches": `local co = coroutine.wrap(function() for _ = 1, 1e15 do coroutine.yield() end end)
			local function spin(n) for _ = 1, n do co() end end spin(1e6) ready() spin(1e15)`,
		"returns": `local n = 0
			local function f(x)
				if x % 2 == 0 then n = n + 1 end if x % 3 == 0 then n = n + 1 end
				if x % 5 == 0 then n = n + 1 end if x % 7 == 0 then n = n + 1 end
			end
			local function spin(last) for i = 1, last do f(i) end end spin(1e6) ready() spin(1e15)`,
		"read":      "ready() io.read()",
		"C call":    "local ffi = require 'ffi' ffi.cdef 'int usleep(int);' ready() while true do ffi.C.usleep(9e5) end",
		"long scan": "local s = ('x'):rep(1e7) ready() s:find('%bxy')",
		"pattern":   "ready() string.find(('a'):rep(1e4), '.-.-.-.-.-b')",
	} {
		t.Run(name, func(t *testing.T) {
			cmd, _, stderr := started(t, chunk)
			interrupt(t, cmd)
			wantEnd(t, cmd, "exit status 1")
			if !strings.Contains(stderr.String(), "interrupted!\nstack traceback:") {
				t.Errorf("stderr is %q", stderr)
			}
		})
	}
}

func TestSecondInterruptKills(t *testing.T) {
	cmd, stdout, _ := started(t, "while true do pcall(function() ready() while true do end end) end")
	interrupt(t, cmd)
	awaitLine(t, stdout)
	interrupt(t, cmd)
	wantEnd(t, cmd, "signal: "+syscall.SIGINT.String())
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	cmd, stdout, stderr := started(t, "while true do print(1) end")
	if err := stdout.Close(); err != nil {
		t.Fatal(err)
	}
	wantEnd(t, cmd, "signal: "+syscall.SIGPIPE.String())
	if stderr.Len() > 0 {
		t.Errorf("stderr is %q", stderr)
	}
}

func TestObjectFileHoldsTheDump(t *testing.T) {
	dump := must(luajit(t, "-be", "return 1", "-").Output())
	for arch, machine := range map[string]elf.Machine{
		"x64": elf.EM_X86_64, "x86": elf.EM_386, "arm64": elf.EM_AARCH64, "arm64be": elf.EM_AARCH64, "ppc": elf.EM_PPC,
	} {
		object := must(luajit(t, "-b", "-t", "obj", "-a", arch, "-n", "a.b", "-e", "return 1", "-").Output())
		file := must(elf.NewFile(strings.NewReader(string(object))))
		symbol := must(file.Symbols())[0]
		data := must(file.Sections[symbol.Section].Data())
		if file.Machine != machine || symbol.Name != "luaJIT_BC_a_b" || elf.ST_BIND(symbol.Info) != elf.STB_GLOBAL ||
			string(data[symbol.Value:][:symbol.Size]) != string(dump) {
			t.Errorf("%s: %v has %+v in %q", arch, file.Machine, symbol, data)
		}
	}
}
