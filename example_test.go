package moontrace_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"sync"
	"testing/fstest"
	"time"

	"moontrace"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](result T, err error) T {
	check(err)
	return result
}

func Example() {
	state := must(moontrace.New(moontrace.Options{}))
	defer state.Close()
	ctx := context.Background()

	check(state.SetGlobal("shout", strings.ToUpper))
	must(state.Run(ctx, `function greet(name) return shout("hello, " .. name), #name end`))
	fmt.Println(must(state.Call(ctx, "greet", "moon")))
	// Output: [HELLO, MOON 4]
}

func ExampleValue_Decode() {
	state := must(moontrace.New(moontrace.Options{}))
	defer state.Close()

	config := struct {
		Hosts   []string `lua:"hosts"`
		Port    uint16   `lua:"port"`
		Retries int      `lua:"retries"`
	}{Retries: 3}
	results := must(state.Run(context.Background(), `return {hosts = {"a", "b"}, port = 8000 + 80}, {hosts = {"a", 2}}`))
	check(results[0].Decode(&config))
	fmt.Println(config)
	fmt.Println(results[1].Decode(&config))
	// Output:
	// {[a b] 8080 3}
	// at hosts: at 2: string expected, got number
}

func ExampleFunc() {
	state := must(moontrace.New(moontrace.Options{}))
	defer state.Close()

	check(state.SetModule("twice", func(c *moontrace.Call) error {
		var f moontrace.Function
		if err := c.Scan(&f); err != nil {
			return err
		}
		v, err := f.Apply(c.Context(), c.Arg(2))
		if err == nil {
			v, err = f.Apply(c.Context(), v)
		}
		if err != nil {
			return err
		}
		return c.Return(v)
	}))
	must(state.Run(context.Background(), `print(require "twice" (function(x) return x * x end, 3))`))
	// Output: 81
}

func ExampleDefineType() {
	state := must(moontrace.New(moontrace.Options{}))
	defer state.Close()

	check(moontrace.DefineType[*strings.Builder](state, map[string]any{
		"write": (*strings.Builder).WriteString,
		"__len": (*strings.Builder).Len,
	}))
	var text strings.Builder
	must(state.Run(context.Background(), `local b = ...; b:write "abc"; b:write(tostring(#b))`, &text))
	fmt.Println(text.String())
	// Output: abc3
}

func ExampleOptions() {
	state := must(moontrace.New(moontrace.Options{
		MemoryLimit: 8 << 20,
		Modules:     fstest.MapFS{"shapes/square.lua": {Data: []byte(`return function(x) return x * x end`)}},
	}))
	defer state.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second/10)
	defer cancel()

	fmt.Println(must(state.Run(context.Background(), `return require "shapes.square" (7), io.open, os.execute`)))
	_, err := state.Run(context.Background(), `local t = {} while true do t[#t + 1] = {} end`)
	fmt.Println(errors.Is(err, moontrace.ErrOutOfMemory))
	_, err = state.Run(ctx, `while true do end`)
	fmt.Println(err)
	// Output:
	// [49 nil nil]
	// true
	// context deadline exceeded
}

func ExampleError() {
	state := must(moontrace.New(moontrace.Options{}))
	defer state.Close()

	main := must(state.LoadString("area.lua", "local function area(box)\n return box.size.x\nend\narea {}"))
	_, err := main.Call(context.Background())
	if failure, ok := errors.AsType[*moontrace.Error](err); ok {
		fmt.Println(failure.Message)
		fmt.Println(failure.Traceback)
	}
	// Output:
	// area.lua:2: attempt to index field 'size' (a nil value)
	// stack traceback:
	// 	area.lua:2: in function 'area'
	// 	area.lua:4: in main chunk
}

func ExampleCompile() {
	program := must(moontrace.Compile("sum.lua", `local sum = 0; for i = 1, ... do sum = sum + i end; return sum`))

	sums := make([]moontrace.Value, 3)
	var group sync.WaitGroup
	for i := range sums {
		group.Go(func() {
			state := must(moontrace.New(moontrace.Options{}))
			defer state.Close()
			sums[i] = must(must(state.Load(program)).Call(context.Background(), 1000*(i+1)))[0]
		})
	}
	group.Wait()
	fmt.Println(sums)
	// Output: [500500 2001000 4501500]
}
