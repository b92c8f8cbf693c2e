package ffijit_test

import (
	"slices"
	"strings"
	"testing"

	"moontrace/ffi"
	"moontrace/ffijit"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/jit"
	"moontrace/lib"
	"moontrace/trace"
)

const prelude = `
local ffi = require "ffi"
ffi.cdef [[
typedef struct { struct { double x, y; } at; unsigned kind : 3; int64_t id; } item;
typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
int abs(int); div_t div(int, int); ldiv_t ldiv(long, long); int toupper(int), isalpha(int);
void qsort(void *, size_t, size_t, int (*)(const int *, const int *));
]]
local C, items, sum, h = ffi.C, ffi.new "item[8]", 0, 1ULL
local vector
vector = ffi.metatype("struct { float x; int16_t y; }", {
  __add = function(a, b) return vector(a.x + b.x, a.y + b.y) end,
  __index = { sum = function(a) return a.x + a.y end },
})
local v, b = vector(), require "string.buffer".new()
`

// run runs a chunk after the prelude, with a JIT that compiles at once.
func run(t *testing.T, source string) *jit.Engine {
	t.Helper()
	vm := interp.New()
	engine := jit.New(vm)
	t.Cleanup(vm.Close)
	err := vm.Protect(heap.Nil, func() {
		library := lib.Open(vm, lib.Options{Package: true})
		ffijit.Install(ffi.Install(library, ffi.Options{OwnsProcess: true}), engine)
		options := engine.Options()
		options.HotLoop, options.Background = 5, 0
		engine.SetOptions(options)
		engine.SetEnabled(true)
		chunk, err := library.Load(prelude+source, "=test", "t")
		if err != nil {
			t.Fatal(err)
		}
		vm.Call(chunk.Value())
	})
	if err != nil {
		t.Fatal(err)
	}
	return engine
}

// costsOfLoop lists the calls and the allocations in the body of the last loop that was compiled.
func costsOfLoop(engine *jit.Engine) (costs []string, found bool) {
	for number := trace.Number(100); number > 0; number-- {
		if t := engine.Trace(number); t != nil && t.Ending == trace.Looped {
			start := slices.IndexFunc(t.IR.Code, func(in ir.Instr) bool { return in.Op == ir.Loop })
			for _, in := range t.IR.Code[start+1:] {
				switch {
				case in.Op == ir.Alloc && !in.Sunk:
					costs = append(costs, "alloc")
				case in.Op == ir.Call:
					name, _, _ := strings.Cut(t.IR.Callees[in.K].Name, ":")
					costs = append(costs, name)
				}
			}
			return slices.Compact(costs), true
		}
	}
	return nil, false
}

func TestCostsOfLoops(t *testing.T) {
	for _, c := range []struct{ body, costs string }{
		{`local p = items[i % 8] p.at.x, p.kind, p.id = p.at.y + i, i, p.id + p.kind`, ""},
		{`h = bit.bxor(h, h >> 7) * 0x100000001b3ULL % 1000003 if h == 0 then break end`, ""},
		{`v = v + vector(i, 1) sum = sum + v:sum()`, ""},
		{`sum = sum + ffi.cast("uint8_t *", items + 1)[i % 8] + ffi.sizeof "item" ffi.fill(items, 20, i)`, ""},
		{`sum = sum + C.abs(i) + C.div(i, 7).rem + ffi.errno()`, "C"},
		{`sum = sum + tonumber(C.ldiv(i, 7).rem)`, "call_c"},
		{`sum = sum + #ffi.string(items, i % 8) items[0].kind = i`, "string"},
		{`sum = sum + ffi.new("item", { { i } }).at.x`, "alloc builtin"},
		{`ffi.copy(items, items + 1, i % 8) ffi.fill(items, i % 8, i)`, "memmove memset"},
		{`b:reserve(8)[0] = i b:commit(8) sum = sum + b:ref()[0]`, "buffer_reserve buffer_room buffer_commit buffer_length buffer_content"},
		{`b:putcdata(items, 4ULL):skip(3)`, "buffer_put buffer_skip"},
		{`if i == 1 then ffi.cast("void (*)()", print) end sum = sum + C.toupper(i) + C.isalpha(i)`, "C call_c"},
	} {
		costs, found := costsOfLoop(run(t, `for i = 1, 100 do `+c.body+` end`))
		if got := strings.Join(costs, " "); !found || got != c.costs {
			t.Errorf("%s: compiled %v, with costs %q instead of %q", c.body, found, got, c.costs)
		}
	}
}

func TestCallbackSurprisesCompiledCall(t *testing.T) {
	run(t, `
local numbers, calls = ffi.new("int[2]"), 0
local compare = ffi.new "int (*[1])(const int *, const int *)"
for i = 1, 300 do
  if i == 100 then compare[0] = function(a, b) calls = calls + 1 collectgarbage() return a[0] - b[0] end end
  numbers[0], numbers[1] = i, 0
  C.qsort(numbers, i > 200 and 2 or 1, 4, compare[0])
  sum = sum + numbers[0] + C.abs(-1)
end
assert(calls == 100 and sum == 200 * 201 / 2 + 300, sum)`)
}

func TestLateDeclarationsReachCompiledCode(t *testing.T) {
	run(t, `
ffi.cdef "struct opaque; struct late { int x; };"
ffi.metatype("struct opaque", { __index = { x = 1 } })
local p, a, b = ffi.cast("struct opaque *", ffi.new("int[1]", 5)), ffi.new "struct late", ffi.new "struct late"
for i = 1, 300 do
  if i == 101 then ffi.cdef "struct opaque { int x; };" end
  if i == 201 then ffi.metatype("struct late", { __eq = function() return true end }) end
  sum = sum + p.x + (a == b and 1000 or 0)
end
assert(sum == 100 + 200 * 5 + 100 * 1000, sum)`)
}
