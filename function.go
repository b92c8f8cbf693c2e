package moontrace

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"moontrace/heap"
	"moontrace/interp"
)

// Function is a handle of a Lua function.
type Function struct{ handle *handle }

// Value returns the function as a Value.
func (f Function) Value() Value { return Value{handle: f.handle} }

// Call calls the function. It stops with the context's cause soon after that ends, whatever the script does.
func (f Function) Call(ctx context.Context, args ...any) (results []Value, err error) {
	s := f.handle.owner()
	err = s.run(ctx, func() error {
		results, err = s.call(f.handle.object, args)
		return err
	})
	runtime.KeepAlive(f.handle)
	return onlyIfFine(results, err)
}

// Apply is Call for the first result only. It allocates nothing for numbers and booleans, and so is quicker.
func (f Function) Apply(ctx context.Context, args ...Value) (Value, error) {
	s, result := f.handle.owner(), Value{}
	err := s.run(ctx, func() error {
		var few [4]heap.Value
		restored := few[:0]
		for i := range args {
			v, err := s.restore(args[i])
			if err != nil {
				return badArgument(i, err)
			}
			restored = append(restored, v)
		}
		result = s.export(s.vm.Call1(f.handle.object, restored...))
		return nil
	})
	if runtime.KeepAlive(f.handle); err != nil {
		return Value{}, err
	}
	return result, nil
}

// Call calls a global function.
func (s *State) Call(ctx context.Context, name string, args ...any) (results []Value, err error) {
	err = s.run(ctx, func() error {
		f := s.vm.Field(s.globals(), name)
		if !f.IsFunction() && s.vm.Metamethod(f, interp.MetaCall) == heap.Nil {
			return fmt.Errorf("attempt to call global '%s' (a %s value)", name, f.Type())
		}
		results, err = s.call(f, args)
		return err
	})
	return onlyIfFine(results, err)
}

func (s *State) call(f heap.Value, args []any) (results []Value, err error) {
	var few [4]heap.Value
	encoded := few[:]
	if len(args) > len(few) {
		encoded = make([]heap.Value, len(args))
	}
	for i, arg := range args {
		if encoded[i], err = s.encode(arg); err != nil {
			return nil, badArgument(i, err)
		}
	}
	return s.exportAll(s.vm.Pop(s.vm.Call(f, encoded[:len(args)]...))), nil
}

func badArgument(i int, err error) error { return fmt.Errorf("argument #%d: %w", i+1, err) }

// exportAll lets results share an allocation with those of other calls, if they keep nothing large alive.
func (s *State) exportAll(values []heap.Value) (results []Value) {
	const shared = 16
	n := len(values)
	switch {
	case n == 0:
		return nil
	case n > shared/4 || slices.ContainsFunc(values, isWeighty):
		results = make([]Value, n)
	case s.room == nil || s.roomUsed+n > shared:
		s.room, s.roomUsed = make([]Value, shared), 0
		fallthrough
	default:
		s.roomUsed += n
		results = s.room[s.roomUsed-n : s.roomUsed : s.roomUsed]
	}
	for i, v := range values {
		if isScalar(v) {
			results[i].inverted = ^v // It spares the barriers of a whole Value.
		} else {
			results[i] = s.export(v)
		}
	}
	return results
}

func isWeighty(v heap.Value) bool { return !isScalar(v) && (!v.IsString() || v.Str().IsLong()) }

// Func is the form of a Go function that Lua calls quickest, and that takes and returns any number of values.
// Its error is raised in Lua, and so is a panic.
type Func func(*Call) error

// Call is a call from Lua to a [Func]. It is used again once that has returned.
type Call struct {
	// State is the caller's. The function may use it, and may call Lua.
	State *State
	Args  []Value

	ctx     context.Context //nolint:containedctx // A call is its scope.
	results []any
}

// Context returns that of the call from Go which led here.
func (c *Call) Context() context.Context { return c.ctx }

// Arg returns argument n, counted from 1, or nil if it is missing.
func (c *Call) Arg(n int) Value {
	if n < 1 || n > len(c.Args) {
		return Value{}
	}
	return c.Args[n-1]
}

// Scan decodes the arguments into what some pointers point to. Its error is an [*ArgumentError].
func (c *Call) Scan(targets ...any) error {
	for i, target := range targets {
		if err := c.Arg(i + 1).Decode(target); err != nil {
			return &ArgumentError{i + 1, err}
		}
	}
	return nil
}

// Return sets the results. It returns nil, so that a function can end with it.
func (c *Call) Return(results ...any) error {
	c.results = append(c.results[:0], results...)
	return nil
}

// ArgumentError is raised as Lua's library reports a bad argument, with the name of the function.
type ArgumentError struct {
	Position int // From 1.
	Err      error
}

func (e *ArgumentError) Error() string {
	return fmt.Sprintf("bad argument #%d (%v)", e.Position, e.Err)
}

func (e *ArgumentError) Unwrap() error { return e.Err }

// hide returns a userdata for a builtin to capture a Go value in.
func (s *State) hide(value any) heap.Value {
	u := s.vm.NewUserdata(0, s.globals())
	u.Go = s.vm.NewHandle(value)
	return u.Value()
}

// hidden returns what the running builtin has captured by hide.
func hidden(vm *interp.VM) any { return vm.Resolve(vm.Callee().Captured()[0].Userdata().Go) }

// goFunctionRow captures the Go function that does its work.
var goFunctionRow = interp.Builtin{Name: "go", Func: func(vm *interp.VM) int {
	work, _ := hidden(vm).(func() int)
	return work()
}}

func (s *State) newFunction(body Func) heap.Value {
	if body == nil {
		return heap.Nil
	}
	return s.vm.NewFunction(&goFunctionRow, s.hide(func() int { return s.callGo(body) })).Value()
}

// callGo runs a Go function as the running builtin.
func (s *State) callGo(body Func) int {
	vm, depth := s.vm, int(s.turn.Load()/2)
	for len(s.calls) <= depth {
		s.calls = append(s.calls, new(Call))
	}
	c := s.calls[depth]
	c.State, c.ctx, c.Args, c.results = s, s.ctx, c.Args[:0], c.results[:0]
	for _, v := range vm.Args() {
		c.Args = append(c.Args, s.export(v))
	}
	s.flushOutputs()
	message, err := s.outside(body, c)
	if s.unusable != nil {
		panic(s.unusable) // The frames above this one were abandoned, so no Lua code may run.
	}
	for i := range c.Args { //nolint:modernize // A call of clear costs more.
		c.Args[i].handle = nil
	}
	if err != nil {
		if bad, ok := err.(*ArgumentError); ok && bad != nil { //nolint:errorlint // A wrapped one has a new text.
			s.incident.cause, s.incident.text = err, "("+message+")"
			vm.ArgError(bad.Position, message)
		}
		s.raise(err, message)
	}
	for i, result := range c.results {
		v, err := s.encode(result)
		if c.results[i] = nil; err != nil {
			s.raise(err, fmt.Sprintf("result #%d: %v", i+1, err))
		}
		vm.Push(v)
	}
	return len(c.results)
}

// outside leaves the state open to others while the host's code runs, which includes the wording of its error.
func (s *State) outside(body Func, c *Call) (message string, err error) {
	turn := s.turn.Add(1)
	defer func() {
		if recovered := recover(); recovered != nil {
			err = &PanicError{recovered, debug.Stack()}
			message = err.Error()
		}
		// Another goroutine may have gone in meanwhile. Its frames lie above these.
		for !s.turn.CompareAndSwap(turn, turn-1) {
			time.Sleep(time.Millisecond)
		}
	}()
	if err = body(c); err == nil {
		return "", nil
	}
	if bad, ok := err.(*ArgumentError); ok { //nolint:errorlint // As in callGo.
		return bad.Err.Error(), err
	}
	return err.Error(), err
}

var (
	contextType = reflect.TypeFor[context.Context]()
	errorType   = reflect.TypeFor[error]()
)

// adapt returns the Func that calls a Go function of any other type.
func adapt(f reflect.Value) Func {
	t := f.Type()
	first, fixed, results := 0, t.NumIn(), t.NumOut()
	if fixed > 0 && t.In(0) == contextType {
		first++
	}
	if t.IsVariadic() {
		fixed--
	}
	if results > 0 && t.Out(results-1) == errorType {
		results--
	}
	return func(c *Call) error {
		count := fixed
		if t.IsVariadic() {
			count = max(fixed, first+len(c.Args))
		}
		in := make([]reflect.Value, count)
		for i := range in {
			switch {
			case i < first:
				in[i] = reflect.ValueOf(c.ctx)
				continue
			case i < fixed:
				in[i] = reflect.New(t.In(i)).Elem()
			default:
				in[i] = reflect.New(t.In(fixed).Elem()).Elem()
			}
			if err := c.Arg(i - first + 1).decodeInto(in[i]); err != nil {
				return &ArgumentError{i - first + 1, err}
			}
		}
		out := f.Call(in)
		for _, v := range out[:results] {
			c.results = append(c.results, v.Interface())
		}
		if results < len(out) && !out[results].IsNil() {
			err, _ := reflect.TypeAssert[error](out[results])
			return err
		}
		return nil
	}
}

// mismatch returns the error for a value of the wrong type.
func mismatch(expected string, got heap.Value) error {
	return errors.New(expected + " expected, got " + got.Type().String())
}
