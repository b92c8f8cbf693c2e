package moontrace_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"moontrace"
)

func open(tb testing.TB, options moontrace.Options) *moontrace.State {
	tb.Helper()
	s := must(moontrace.New(options))
	tb.Cleanup(func() { _ = s.Close() })
	return s
}

// expect runs source code and compares its results, or its error, as text.
func expect(t *testing.T, s *moontrace.State, want, source string, args ...any) {
	t.Helper()
	results, err := s.Run(t.Context(), source, args...)
	got := fmt.Sprint(results)
	if err != nil {
		got = err.Error()
	}
	if !strings.HasSuffix(got, want) {
		t.Errorf("%s\n got %s\nwant %s", source, got, want)
	}
}

func expectError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got the error %v, want %v", got, want)
	}
}

func failure[T any](_ T, err error) error { return err }

func TestPermissions(t *testing.T) {
	const probe = `
		local found = {}
		for _, name in ipairs {"io.open", "io.lines", "io.input", "io.output", "io.tmpfile", "os.remove", "os.rename", "os.tmpname",
			"_G.dofile", "_G.loadfile", "package.loadlib", "package.searchpath", "package.path",
			"io.popen", "os.execute", "os.getenv", "os.exit", "_G.debug", "_G.jit"} do
			local module, field = name:match "(.*)%.(.*)"
			found[#found + 1] = _G[module][field] and field or nil
		end
		return table.concat(found, " "), #package.loaders, loadstring(string.dump(function() end)) ~= nil, (pcall(require, "ffi"))`
	for allowed, want := range map[moontrace.Permission]string{
		0:                      "[ 1 false false]",
		moontrace.Files:        "[open lines input output tmpfile remove rename tmpname dofile loadfile loadlib searchpath path 4 false false]",
		moontrace.Processes:    "[popen execute getenv exit 1 false false]",
		moontrace.Debug:        "[debug jit 1 false false]",
		moontrace.BinaryChunks: "[ 1 true false]",
	} {
		expect(t, open(t, moontrace.Options{Allow: allowed}), want, probe)
	}
}

func TestSandboxFindsNoModuleOnDisk(t *testing.T) {
	folder := t.TempDir()
	check(os.WriteFile(filepath.Join(folder, "outside.lua"), []byte("return 1"), 0o600))
	const source = `package.path = ... .. "/?.lua"; return (pcall(require, "outside"))`
	expect(t, open(t, moontrace.Options{}), "[false]", source, folder)
	expect(t, open(t, moontrace.Options{Allow: moontrace.Files}), "[true]", source, folder)
}

func TestModules(t *testing.T) {
	dump := must(open(t, moontrace.Options{}).Run(t.Context(), `return string.dump(function() end)`))[0].String()
	s := open(t, moontrace.Options{Modules: fstest.MapFS{
		"a/init.lua": {Data: []byte("return ...")}, "bad.lua": {Data: []byte("x =")}, "binary.lua": {Data: []byte(dump)},
	}})
	expect(t, s, "[a]", `return require "a"`)
	expect(t, s, "bad.lua:1: unexpected symbol near '<eof>'", `require "bad"`)
	expect(t, s, "attempt to load a binary chunk", `require "binary"`)
	expect(t, s, "no file '///x/init.lua' in the host's modules", `require "../x"`)
	if failure(s.LoadString("dump", dump)) == nil || failure(moontrace.Compile("dump", dump)) == nil {
		t.Error("bytecode was accepted")
	}
}

type failingWriter struct{}

func (failingWriter) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestStreams(t *testing.T) {
	var out, errs strings.Builder
	s := open(t, moontrace.Options{Stdin: strings.NewReader("one\n2 rest"), Stdout: &out, Stderr: &errs})
	expect(t, s, "[one 2  rest nil]", `print(1, nil) io.write "a"; (...)() io.write "c" io.stderr:write "e"; return io.read("*l", "*n", "*a", 1)`,
		func() { out.WriteString("b") })
	if out.String() != "1\tnil\nabc" || errs.String() != "e" {
		t.Errorf("got %q and %q", &out, &errs)
	}

	s = open(t, moontrace.Options{Stdout: failingWriter{}})
	expect(t, s, "[nil]", `print "lost"; return io.read()`)
	if err := s.Close(); err == nil || err.Error() != "cannot write stdout: short write" {
		t.Errorf("Close returned %v", err)
	}
}

func TestContextStopsEverything(t *testing.T) {
	for name, source := range map[string]string{
		"loop":      `while true do end`,
		"tail call": `local function f() return f() end f()`,
		"pcall":     `while true do pcall(function() while true do end end) end`,
		"recursion": `local function f() while true do xpcall(f, f) end end f()`,
		"swallowed": `pcall(function() while true do end end) return 1`,
		"coroutine": `while true do coroutine.resume(coroutine.create(function() while true do end end)) end`,
		"pattern":   `("a"):rep(100):find(("a*"):rep(30) .. "b")`,
		"finalizer": `getmetatable(newproxy(true)).__gc = function() while true do end end collectgarbage()`,
		"nested":    `while true do pcall(detached, function() while true do end end) end`,
	} {
		for _, disabled := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " ", disabled), func(t *testing.T) {
				s := open(t, moontrace.Options{DisableJIT: disabled, Stderr: io.Discard})
				check(s.SetGlobal("detached", func(f moontrace.Function) error { return failure(f.Call(context.Background())) }))
				ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
				defer cancel()
				expectError(t, failure(s.Run(ctx, source)), context.DeadlineExceeded)
				expectError(t, failure(s.Run(ctx, `return 1`)), context.DeadlineExceeded)
				expect(t, s, "[200000]", `local n = 0 for i = 1, 2e5 do n = n + 1 end return n`)
			})
		}
	}
}

func TestContextStopsCompiledLoopWithSlowRounds(t *testing.T) {
	s := open(t, moontrace.Options{})
	expect(t, s, "[0]", `function count(text, rounds)
			local texts, n = {text .. "a", text .. "b"}, 0
			for i = 1, rounds do
				if texts[i % 2 + 1] < text then n = n + 1 end
			end
			return n
		end
		return count(("x"):rep(50), 1e4)`)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	start := time.Now()
	expectError(t, failure(s.Run(ctx, `count(("x"):rep(8e6), 1e9)`)), context.DeadlineExceeded)
	if took := time.Since(start); took > 10*time.Second {
		t.Errorf("it stopped after %v", took)
	}
}

func TestContextThatEndsBetweenCallsStopsNoOther(t *testing.T) {
	s := open(t, moontrace.Options{})
	for range 50 {
		ctx, cancel := context.WithCancel(t.Context())
		must(s.Run(ctx, `return`))
		cancel()
		must(s.Run(context.Background(), `for i = 1, 1000 do tostring(i) end`))
		expectError(t, failure(s.Run(ctx, `return`)), context.Canceled)
	}
}

func TestInnerContextLeavesOuterCallRunning(t *testing.T) {
	expect(t, open(t, moontrace.Options{}), "[true 3]", `return (...)(function() while true do end end), #tostring(123)`,
		func(ctx context.Context, f moontrace.Function) bool {
			ctx, cancel := context.WithTimeout(ctx, time.Millisecond)
			defer cancel()
			return errors.Is(failure(f.Call(ctx)), context.DeadlineExceeded)
		})
}

func TestShutdownStopsFinalizersAndClosesFiles(t *testing.T) {
	s, path := open(t, moontrace.Options{Allow: moontrace.Files, Stderr: io.Discard}), filepath.Join(t.TempDir(), "file")
	expect(t, s, "[]", `file = io.open(..., "w"); file:write "kept"
		proxy = newproxy(true); getmetatable(proxy).__gc = function() while true do end end`, path)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	expectError(t, s.Shutdown(ctx), context.DeadlineExceeded)
	if got := must(os.ReadFile(path)); string(got) != "kept" {
		t.Errorf("the file has %q", got)
	}
}

func TestMemoryLimit(t *testing.T) {
	s := open(t, moontrace.Options{MemoryLimit: 4 << 20})
	for _, source := range []string{
		`local t = {} for i = 1, 1e9 do t[i] = i end`,
		`local list while true do list = {list} end`,
		`local s = "x" while true do s = s .. s end`,
		`return ("x"):rep(1e9)`,
		`return ("x"):rep(1e6):gsub(".", ("y"):rep(1000))`,
		`local t = {("x"):rep(1000)} for i = 1, 20 do t = {t, t} end require "string.buffer".encode(t)`,
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		expectError(t, failure(s.Run(t.Context(), source)), moontrace.ErrOutOfMemory)
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 64<<20 {
			t.Errorf("%s took %d bytes of Go's heap", source, after.TotalAlloc-before.TotalAlloc)
		}
		expect(t, s, "[100]", `local t for i = 1, 1e5 do t = {100} end return t[1]`)
	}
	expectError(t, s.SetGlobal("big", make([]byte, 32<<20)), moontrace.ErrOutOfMemory)
}

func TestDroppedHandlesLetGo(t *testing.T) {
	for _, limit := range []int{0, 8 << 20} {
		s := open(t, moontrace.Options{MemoryLimit: limit})
		f := must(s.LoadString("make", `return {("x"):rep(1e6), ...}`))
		kept, _ := must(f.Call(t.Context(), "kept"))[0].Table()
		most := 0
		for range 400 {
			must(f.Call(t.Context()))
			most = max(most, must(s.MemoryUsed()))
		}
		check(s.Collect(t.Context()))
		if left := must(s.MemoryUsed()); most > 300<<20 || left > 3<<20 || must(kept.Get(2)).String() != "kept" {
			t.Errorf("with the limit %d, the heap reached %d bytes and kept %d", limit, most, left)
		}
	}
}

func TestErrorsCross(t *testing.T) {
	s := open(t, moontrace.Options{Allow: moontrace.Processes})
	fail := func() error { return io.EOF }
	expect(t, s, "[false EOF]", `return pcall(...)`, fail)
	expectError(t, failure(s.Run(t.Context(), `coroutine.wrap(function(f) f() end)(...)`, fail)), io.EOF)
	if errors.Is(failure(s.Run(t.Context(), `pcall(...) error "other"`, fail)), io.EOF) {
		t.Error("an error that was caught became the cause of another")
	}
	through := func(ctx context.Context, f moontrace.Function) error { return failure(f.Call(ctx)) }
	expect(t, s, "[true]", `local t = {} return select(2, pcall(..., function() error(t) end)) == t`, through)
	expectError(t, failure(s.Run(t.Context(), `local through, fail = ...; through(fail)`, through, fail)), io.EOF)
	expect(t, s, "stack overflow", `local through = ...; local function f() through(f) end f()`, through)
	expect(t, s, "described", `error(setmetatable({}, {__tostring = function() return "described" end}))`)

	if e, ok := errors.AsType[*moontrace.PanicError](failure(s.Run(t.Context(), `(...)()`, func() { panic("boom") }))); !ok || e.Value != "boom" {
		t.Errorf("a panic gave %v", e)
	}
	if e, ok := errors.AsType[*moontrace.SyntaxError](failure(moontrace.Compile("a.lua", "\nif x then"))); !ok || e.Line != 2 || !e.Incomplete {
		t.Errorf("a syntax error gave %v", e)
	}
}

func TestExitCannotBeCaught(t *testing.T) {
	s := open(t, moontrace.Options{Allow: moontrace.Processes, Stderr: io.Discard})
	through := func(ctx context.Context, f moontrace.Function) error { return failure(f.Call(ctx)) }
	for _, source := range []string{
		`os.exit(3)`,
		`return pcall(os.exit, 3)`,
		`pcall(pcall, os.exit, 3) after = true`,
		`xpcall(function() os.exit(3) end, function() after = true end) after = true`,
		`coroutine.resume(coroutine.create(function() os.exit(3) end)) after = true`,
		`load(function() os.exit(3) end) after = true`,
		`pcall(..., function() os.exit(3) end) after = true`,
		`getmetatable(newproxy(true)).__gc = function() os.exit(3) end collectgarbage() after = true`,
		`for i = 1, 1e4 do pcall(i == 5e3 and os.exit or type, 3) after = i >= 5e3 or nil end`,
	} {
		err := failure(s.Run(t.Context(), source, through))
		if e, ok := errors.AsType[*moontrace.ExitError](err); !ok || e.Status != 3 {
			t.Errorf("%s gave %v", source, err)
		}
		expect(t, s, "[nil]", `return after`)
	}
}

func TestMisuse(t *testing.T) {
	s, other := open(t, moontrace.Options{}), open(t, moontrace.Options{})
	table, f := must(s.NewTable()), must(s.LoadString("f", ""))
	expectError(t, other.SetGlobal("t", table), moontrace.ErrOtherState)
	expectError(t, other.SetGlobal("t", []any{f}), moontrace.ErrOtherState)
	expectError(t, moontrace.Table{}.Set(1, 1), moontrace.ErrNoState)
	expectError(t, failure(moontrace.Function{}.Call(t.Context())), moontrace.ErrNoState)
	expectError(t, new(moontrace.State).SetGlobal("a", 1), moontrace.ErrNoState)
	expect(t, s, "the Lua state is in use", `(...)()`, s.Close)

	text := must(s.Run(t.Context(), `return ("long"):rep(20)`))[0]
	check(s.Close())
	check(s.Close())
	expectError(t, table.Set(1, 1), moontrace.ErrClosed)
	expectError(t, failure(f.Call(t.Context())), moontrace.ErrClosed)
	expectError(t, table.Value().Decode(new([]int)), moontrace.ErrClosed)
	expect(t, other, "[true]", `return ... == ("long"):rep(20)`, text)
}

func TestGoexitBreaksTheState(t *testing.T) {
	s := open(t, moontrace.Options{})
	elsewhere := func(f moontrace.Function) {
		var group sync.WaitGroup
		group.Go(func() { _, _ = f.Call(t.Context()) })
		group.Wait()
	}
	expectError(t, failure(s.Run(t.Context(), `pcall(...) print "unreachable"`, elsewhere, runtime.Goexit)), moontrace.ErrBroken)
	expectError(t, s.SetGlobal("a", 1), moontrace.ErrBroken)
	expectError(t, s.Close(), moontrace.ErrBroken)
	expectError(t, s.SetGlobal("a", 1), moontrace.ErrClosed)
}

func TestGoroutinesThatShareAStateTakeTurns(t *testing.T) {
	s := open(t, moontrace.Options{})
	check(s.SetGlobal("pause", runtime.Gosched))
	expect(t, s, "[]", `count = 0; function work() for i = 1, 100 do local t = {i}; pause(); count = count + t[1] / i end end`)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for done := 0; done < 10; runtime.Gosched() {
				if _, err := s.Call(t.Context(), "work"); err == nil {
					done++
				} else {
					expectError(t, err, moontrace.ErrBusy)
				}
			}
		})
	}
	group.Wait()
	expect(t, s, "[4000]", `return count`)
}

func TestCompiledCodeSeesWhatGoChanges(t *testing.T) {
	s := open(t, moontrace.Options{})
	expect(t, s, "[15000]", `step = 1; local sum, visit = 0, ...; for i = 1, 10000 do sum = sum + step; visit(i) end return sum`, func(i int) error {
		if i != 5000 {
			return nil
		}
		return s.SetGlobal("step", 2)
	})
}

func residentBytes() int {
	var size, pages int
	must(fmt.Sscan(string(must(os.ReadFile("/proc/self/statm"))), &size, &pages))
	return pages * os.Getpagesize()
}

func TestManyStates(t *testing.T) {
	program := must(moontrace.Compile("count", `n = 0; for i = 1, ... do n = n + 1 end`))
	round := func(count int) {
		states := make([]*moontrace.State, count)
		for i := range states {
			states[i] = must(moontrace.New(moontrace.Options{}))
			must(must(states[i].Load(program)).Call(t.Context(), i))
		}
		for i, s := range states {
			if n, _ := must(s.Global("n")).Int(); n != i {
				t.Fatalf("state %d counted to %d", i, n)
			}
			check(s.Close())
		}
	}
	mappings := func() int { return strings.Count(string(must(os.ReadFile("/proc/self/maps"))), "\n") }
	round(250)
	bytes, mapped := residentBytes(), mappings()
	for range 4 {
		round(250)
		runtime.GC()
	}
	if grown := residentBytes() - bytes; grown > 100<<20 || mappings() > mapped+200 {
		t.Errorf("closed states kept %d bytes and %d mappings", grown, mappings()-mapped)
	}
}

func TestNeedsNoCLibrary(t *testing.T) {
	imports := string(must(exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()))
	if !strings.Contains(imports, "moontrace/interp") || strings.Contains(imports, "purego") || strings.Contains(imports, "runtime/cgo") {
		t.Errorf("the package imports:\n%s", imports)
	}
}
