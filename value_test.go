package moontrace_test

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"moontrace"
)

type point struct {
	X, Y   int
	Label  *string `lua:"label"`
	Secret string  `lua:"-"`
}

func TestRoundTrip(t *testing.T) {
	s := open(t, moontrace.Options{})
	for _, value := range []any{
		true, -3, uint8(255), uint64(1 << 63), float32(0.5), math.Inf(-1), "", "a\x00b", strings.Repeat("long", 99), []byte{1, 2},
		[]string{"a", "b"}, [2]bool{true, false}, [][]int{{1}, {}}, map[string]int{"a": 1}, map[float64][]any{0.5: {1.0, "x"}},
		point{X: 1, Label: new("p")}, &point{Y: 2}, (*point)(nil), must(s.NewTable()), must(s.LoadString("f", "")), must(s.ValueOf("v")),
	} {
		back := reflect.New(reflect.TypeOf(value))
		if err := must(s.Run(t.Context(), `return ...`, value))[0].Decode(back.Interface()); err != nil || !reflect.DeepEqual(back.Elem().Interface(), value) {
			t.Errorf("%#v came back as %#v, %v", value, back.Elem(), err)
		}
	}
	expect(t, s, "[1 p nil]", `local p = ...; return p.X, p.label, p.Secret`, point{X: 1, Label: new("p"), Secret: "s"})
	// The bits of this NaN are those of a table.
	expect(t, s, "[number number]", `local a, b = ...; return type(a), type(b[1])`,
		math.Float64frombits(0xfffc800000001000), []float64{math.Float64frombits(0xfffc800000001000)})
}

func TestRefusedConversions(t *testing.T) {
	s := open(t, moontrace.Options{})
	cycle := []any{nil}
	cycle[0] = cycle
	expect(t, s, "argument #1: a Go chan int has no Lua value", ``, make(chan int))
	expect(t, s, "contains itself", ``, cycle)
	expect(t, s, "cannot be nil or NaN", ``, map[float64]int{math.NaN(): 1})

	type tree []tree
	for _, c := range []struct {
		source string
		target any
		want   string
	}{
		{`return 256`, new(uint8), "256 does not fit uint8"},
		{`return 0.5`, new(int), "0.5 does not fit int"},
		{`return -1`, new(uint), "-1 does not fit uint"},
		{`return "1"`, new(int), "number expected, got string"},
		{`return print`, new(moontrace.Table), "table expected, got function"},
		{`return {1}`, new([2]int), "2 items expected, got 1"},
		{`return {X = {}}`, new(point), "at X: number expected, got table"},
		{`return 1`, 1, "cannot decode into int, which points to nothing"},
		{`local t = {} t[1] = t return t`, new(tree), "the value is nested too deeply, or contains itself"},
		{`local t = {} for i = 1, 99 do t = {t, t} end return t`, new(tree), "the copy of the value would be far larger than the Lua heap"},
	} {
		if err := must(s.Run(t.Context(), c.source))[0].Decode(c.target); err == nil || err.Error() != c.want {
			t.Errorf("%s: got %v, want %s", c.source, err, c.want)
		}
	}
}

func TestGoFunctions(t *testing.T) {
	s := open(t, moontrace.Options{})
	expect(t, s, "[1-a]", `return (...)("%v-%v", 1, "a")`, fmt.Sprintf)
	expect(t, s, "[a b true]", `return (...)("a=b", "=")`, strings.Cut)
	expect(t, s, "bad argument #2 to 'times' (number expected, got nil)", `local times = ...; times "a"`, strings.Repeat)
	expect(t, s, "result #1: a Go chan int has no Lua value", `(...)()`, func() chan int { return nil })
	expect(t, s, "[1000]", `return select("#", (...)())`, func(c *moontrace.Call) error { return c.Return(make([]any, 1000)...) })
	expect(t, s, "attempt to yield across C-call boundary", `coroutine.wrap(...)(coroutine.yield)`,
		func(f moontrace.Function) error { return failure(f.Call(t.Context())) })
}

func TestApply(t *testing.T) {
	s := open(t, moontrace.Options{})
	f, one := must(s.LoadString("last", `return select(select("#", ...), ...)`)), moontrace.NumberValue(1)
	for _, v := range []moontrace.Value{{}, one, moontrace.BoolValue(false), moontrace.StringValue(""), f.Value()} {
		if got := must(f.Apply(t.Context(), one, one, one, one, v)); got != v {
			t.Errorf("%v came back as %v", v, got)
		}
	}
	expectError(t, failure(f.Apply(t.Context(), must(open(t, moontrace.Options{}).NewTable()).Value())), moontrace.ErrOtherState)
}

func TestTable(t *testing.T) {
	s := open(t, moontrace.Options{})
	table := must(s.NewTable())
	check(table.Append("a"))
	check(table.Append("b"))
	check(table.Set("self", table))
	check(table.SetMetatable(map[string]any{"__index": strings.Repeat}))
	if must(table.Len()) != 2 || must(table.Get("self")) != table.Value() || !must(table.Get("absent")).IsNil() {
		t.Error("the table has not what was put into it")
	}
	if table.Set(nil, 1) == nil || table.SetMetatable(1) == nil {
		t.Error("a bad key or metatable was accepted")
	}
	expect(t, s, "[true]", `local t, meta = ...; return getmetatable(t) == meta`, table, must(table.Metatable()))

	var keys []string
	check(table.Each(func(key, _ moontrace.Value) error {
		keys = append(keys, key.String())
		return table.Set(key, nil)
	}))
	if got := fmt.Sprint(keys, must(table.Len())); got != "[1 2 self] 0" {
		t.Errorf("got %s", got)
	}
	check(must(s.Globals()).Set("answer", 42))
	expect(t, s, "[42]", `return answer`)
}

func TestUserdata(t *testing.T) {
	s, p := open(t, moontrace.Options{}), &point{X: 1}
	check(moontrace.DefineType[*point](s, map[string]any{"move": func(p *point, dx int) *point { p.X += dx; return p }}))
	expect(t, s, "[true false *moontrace_test.point]", `local p, q = ...; return p:move(2) == p, p == q, getmetatable(p)`, p, &point{})
	expect(t, s, "(*moontrace_test.point expected, got table)", `(...).move({}, 1)`, p)
	expect(t, s, "(*moontrace_test.point expected, got userdata)", `(...).move(io.stdout, 1)`, p)
	if p.X != 3 {
		t.Errorf("the point is at %d", p.X)
	}

	channel := make(chan int)
	results := must(s.Run(t.Context(), `collectgarbage() return ..., io.stdout`, must(s.NewUserdata(channel))))
	ours, _ := results[0].Userdata()
	file, _ := results[1].Userdata()
	if must(ours.Go()) != channel || must(file.Go()) != nil {
		t.Error("a userdata has the wrong Go value")
	}
	if moontrace.DefineType[int](s, nil) == nil {
		t.Error("int became a userdata")
	}
}

func TestResultsOutliveLaterCalls(t *testing.T) {
	f := must(open(t, moontrace.Options{}).LoadString("pair", `return ..., "#" .. ...`))
	var kept [][]moontrace.Value
	for i := range 100 {
		kept = append(kept, append(must(f.Call(t.Context(), i)), moontrace.BoolValue(true)))
	}
	for i, results := range kept {
		if got, want := fmt.Sprint(results), fmt.Sprintf("[%d #%d true]", i, i); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func BenchmarkNewAndClose(b *testing.B) {
	for b.Loop() {
		check(must(moontrace.New(moontrace.Options{})).Close())
	}
}

func BenchmarkCallLua(b *testing.B) {
	f := must(open(b, moontrace.Options{}).LoadString("add", `local a, b = ...; return a + b`))
	for b.Loop() {
		must(f.Call(context.Background(), 1.5, 2))
	}
}

func BenchmarkApplyLua(b *testing.B) {
	f := must(open(b, moontrace.Options{}).LoadString("add", `local a, b = ...; return a + b`))
	for b.Loop() {
		must(f.Apply(context.Background(), moontrace.NumberValue(1.5), moontrace.NumberValue(2)))
	}
}

func BenchmarkCallGo(b *testing.B) {
	add := func(c *moontrace.Call) error {
		x, _ := c.Arg(1).Number()
		y, _ := c.Arg(2).Number()
		return c.Return(x + y)
	}
	must(open(b, moontrace.Options{}).Run(b.Context(), `local add, n = ...; for i = 1, n do add(i, 1) end`, add, b.N))
}
