package jit

import (
	"fmt"
	"strings"
	"testing"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/lib"
	"moontrace/trace"
)

// world is a VM whose JIT compiles at once, so that it always makes the same traces.
type world struct {
	*testing.T
	*Engine
	library *lib.Library
}

func newWorld(t *testing.T, settings ...string) world {
	t.Helper()
	if trace.Stress {
		t.Skip("traces come and go at random")
	}
	vm := interp.New()
	t.Cleanup(vm.Close)
	w := world{t, New(vm), lib.Open(vm, lib.Options{})}
	for _, setting := range append(settings, "background=0") {
		if !w.options.Apply(setting) {
			t.Fatalf("bad setting %s", setting)
		}
	}
	w.SetEnabled(true)
	return w
}

// eval runs a chunk that returns a number.
func (w world) eval(source string) float64 {
	w.Helper()
	f, err := w.library.Load(source, "=test", "t")
	if err != nil {
		w.Fatal(err)
	}
	var result heap.Value
	if err := w.vm.Protect(heap.Nil, func() { result = w.vm.Call1(f.Value()) }); err != nil {
		w.Fatal(err)
	}
	return result.Float()
}

func (w world) expect(want float64, source string) {
	w.Helper()
	if got := w.eval(source); got != want {
		w.Errorf("got %v, want %v from %s", got, want, source)
	}
}

// loopBody lists what the only loop does in each round: its ops, with the class of each load and store.
func (w world) loopBody() (body string, listing *strings.Builder) {
	w.Helper()
	var ops []string
	listing = new(strings.Builder)
	for _, t := range w.traces {
		if t.Ending != trace.Looped {
			continue
		}
		if err := ir.Print(listing, t.IR, ir.PrintOptions{}); err != nil {
			w.Fatal(err)
		}
		inBody := false
		for _, in := range t.IR.Code {
			switch {
			case !inBody || in.Sunk || in.Op == ir.Phi || in.Op == ir.Repeat:
				inBody = inBody || in.Op == ir.Loop
			case in.Op == ir.Load || in.Op == ir.Store:
				ops = append(ops, fmt.Sprintf("%v.%v", in.Op, in.Access.Class))
			case in.Op == ir.Guard:
				ops = append(ops, in.Cond.String())
			default:
				ops = append(ops, in.Op.String())
			}
		}
	}
	return strings.Join(ops, " "), listing
}

func TestLoopsBecomeLittleIR(t *testing.T) {
	const round = "LT ADD " // for i = 1, 1000
	for _, c := range []struct {
		name, setup, body string
		sum               float64
		want              string
	}{
		{"hoisted guards", "local t = {x = 0.5, list = {2}}", "sum = sum + t.x * t.list[1]", 1000, round + "ADD"},
		{"sunk table", "", "local p = {x = sum, y = 0.5} sum = p.x + p.y", 500, round + "ADD"},
		{"sunk closure", "", "local k = sum local function f(x) return k + x end sum = f(0.5)", 500, round + "ADD"},
		{"assumed globals", "step = 0.5 function add(a) return a + math.abs(step) end", "sum = add(sum)", 500, round + "ADD"},
		{
			"method on a known shape",
			`local Class = {} Class.__index = Class function Class:get() return self.x end
			local o = setmetatable({x = 0.5}, Class) o.next = o`,
			"sum = sum + o:get() o = o.next", 500,
			round + "LOAD.header EQ LOAD.meta EQ LOAD.header LOAD.field UNBOX ADD ADD EQ LOAD.field UNBOX",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			w.expect(c.sum, fmt.Sprintf("%s local sum = 0 for i = 1, 1000 do %s end return sum", c.setup, c.body))
			if got, listing := w.loopBody(); got != c.want {
				t.Errorf("the loop is\n%s, want\n%s\n%s", got, c.want, listing)
			}
		})
	}
}

func TestEveryStoreRevokesAnAssumedGlobal(t *testing.T) {
	for _, store := range []string{
		"f = g", "_G['' .. 'f'] = g", "rawset(_G, 'f', g)", "setfenv(total, {f = g})",
		"f = nil setmetatable(_G, {__index = {f = g}})", "for i = 1, 500 do _G[i < 500 and 'other' or 'f'] = g end",
	} {
		t.Run(store, func(t *testing.T) {
			w := newWorld(t)
			w.expect(1000, `function f() return 1 end function g() return 2 end
				function total() local sum = 0 for i = 1, 1000 do sum = sum + f() end return sum end
				return total()`)
			if body, listing := w.loopBody(); body == "" || strings.Contains(body, "LOAD") {
				t.Fatalf("f is not assumed:\n%s", listing)
			}
			if w.expect(2000, store+" return total()"); w.Stats.Invalidations != 1 {
				t.Errorf("%d invalidations, want 1", w.Stats.Invalidations)
			}
		})
	}
}

func TestRunningTraceSeesInvalidation(t *testing.T) {
	w := newWorld(t)
	w.expect(600+2*400, `function f() return 1 end
		local replacements, sum = {}, 0
		for i = 1, 1000 do replacements[i] = i == 600 and function() f = function() return 2 end end or {} end
		for i = 1, 1000 do sum = sum + f() string.gsub("x", "x", replacements[i]) end
		return sum`)
}

func TestFullCacheEvictsColdCode(t *testing.T) {
	for _, limit := range []string{"maxtrace=40", "maxmcode=16"} {
		t.Run(limit, func(t *testing.T) {
			w := newWorld(t, limit)
			const loop = "local sum = 0 for i = 1, 200 do sum = sum + 1 end return sum"
			w.expect(200, "kept = {} function hot() "+loop+" end return hot()")
			hot := w.Trace(1)
			for range 200 {
				w.expect(400, "local function cold() "+loop+" end kept[cold] = true return cold() + hot()")
				if len(w.traces) > w.options.MaxTrace || w.cache.Used() > w.options.MaxMCode<<10 {
					t.Fatalf("%d traces in %d bytes", len(w.traces), w.cache.Used())
				}
			}
			if w.Stats.Evictions < 100 || w.Stats.Flushes > 0 || hot.Revoked {
				t.Errorf("%+v, and the hot trace has gone: %v", w.Stats, hot.Revoked)
			}
		})
	}
}

func TestTracesGoWithTheirChunk(t *testing.T) {
	w := newWorld(t)
	for range 50 {
		w.expect(200, "local sum = 0 for i = 1, 200 do sum = sum + 1 end return sum")
	}
	if w.expect(0, "return collectgarbage()"); w.Stats.Traces < 50 || len(w.traces) > 1 {
		t.Errorf("%d of %d traces are left", len(w.traces), w.Stats.Traces)
	}
}

func TestExitTableHoldsOnlyLiveTraces(t *testing.T) {
	w := newWorld(t)
	w.expect(0, "function count(n) local sum = 0 for i = 1, n do sum = sum + 1 end return sum end return 0")
	for range 200 {
		w.expect(200, "local sum = 0 for i = 1, 200 do sum = sum + 1 end return sum")
		w.expect(0, "return collectgarbage()")
		w.expect(200, "return count(200)")
	}
	if size := len(w.exits.traces); w.Stats.Traces < 200 || w.Stats.Flushes > 0 || size > 2*len(w.traces)+2 {
		t.Errorf("%d entries for %d of %d traces, after %d flushes", size, len(w.traces), w.Stats.Traces, w.Stats.Flushes)
	}
}

func TestExitNumbersStartAgainWhenTheyRunOut(t *testing.T) {
	w := newWorld(t)
	w.expect(0, "function count(n) local sum = 0 for i = 1, n do sum = sum + 1 end return sum end return 0")
	w.expect(200, "return count(200)")
	w.nextExit = lastExit + 1
	for range 2 { // Enough to have the table rebuilt without them.
		w.expect(200, "local sum = 0 for i = 1, 200 do sum = sum + 1 end return sum")
	}
	w.expect(0, "return collectgarbage()")
	for range 3 {
		w.expect(200, "return count(200)")
	}
	if w.nextExit > lastExit {
		t.Errorf("the next exit is number %d", w.nextExit)
	}
}

// A row of n unbiased branches has 2^n paths.
func TestCodeIsLinearInBranches(t *testing.T) {
	codeBytes := func(branches int) int {
		source := "local x, sum = 1, 0 for i = 1, 20000 do " +
			strings.Repeat("x = x * 16807 % 2147483647 if x > 2^30 then sum = sum + 1 else sum = sum - 2 end ", branches) + "end return sum"
		w, interpreted := newWorld(t, "hotexit=10"), newWorld(t)
		interpreted.SetEnabled(false)
		w.expect(interpreted.eval(source), source)
		if w.Stats.Exits > 2000*branches/10 {
			t.Errorf("%d branches still lead to the interpreter: %+v", branches, w.Stats)
		}
		return w.Stats.CodeBytes
	}
	if few, many := codeBytes(12), codeBytes(48); many > 6*few {
		t.Errorf("12 branches take %d bytes, and 48 take %d", few, many)
	}
}
