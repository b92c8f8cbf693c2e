// Package moontrace runs Lua in a Go program, with a tracing JIT and without cgo.
//
// A [State] is one Lua world. By default its scripts can only compute and print: [Options] grants more, and sets
// a memory limit. Go values go in as they are, and Lua values come out as a [Value]. The package never loads
// the C library; package native does, for hosts that want the FFI or C modules.
package moontrace

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"reflect"
	"sync/atomic"
	"time"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/jit"
	"moontrace/lib"
)

// Options configure a state. The zero value is a sandbox that prints to the process's standard output.
type Options struct {
	// Allow grants scripts what reaches outside the state.
	Allow Permission
	// MemoryLimit bounds the Lua heap, in bytes. Zero is no limit.
	MemoryLimit int
	// Modules is where require looks first: for "a.b", at a/b.lua and a/b/init.lua.
	Modules fs.FS
	// Stdin is empty by default.
	Stdin io.Reader
	// Stdout and Stderr are the process's by default. They get whole lines, and the rest before Go code runs again.
	Stdout, Stderr io.Writer
	// DisableJIT keeps all code in the interpreter, so that the state maps no executable memory.
	DisableJIT bool
	// Lua52Compat selects the behaviour of LuaJIT's LUAJIT_ENABLE_LUA52COMPAT build.
	Lua52Compat bool
	// Extensions come from package native.
	Extensions []Extension
}

// Extension adds to a new state what this package does not link.
type Extension func(*lib.Library, *jit.Engine)

// State is a Lua state. One goroutine at a time may use it and its handles; another gets [ErrBusy].
// Different states run in parallel. A state keeps its memory until it is closed.
type State struct {
	// turn is odd while a goroutine is inside the state. It goes up by one on every way in, and on every way out
	// to a Go function, and down again on the way back.
	turn atomic.Uint32
	// unusable is ErrClosed or ErrBroken.
	unusable error

	vm       *interp.VM
	library  *lib.Library
	outputs  [2]*output
	handles  handleSet
	types    map[reflect.Type]*heap.Table // The metatables of DefineType.
	calls    []*Call                      // By depth, for reuse.
	room     []Value                      // For results.
	roomUsed int
	copies   copySet

	ctx      context.Context //nolint:containedctx // That of the innermost call, while it runs.
	watch    *watch          // That of the innermost call that has one.
	spare    *watch          // That of an earlier call, since a host tends to use one context for many.
	handler  heap.Value      // Of the errors that reach Go.
	incident incident
	exit     *exit // While os.exit is ending a call.
}

// New returns a state with the standard library.
func New(options Options) (s *State, err error) {
	if options.MemoryLimit < 0 {
		return nil, errNegativeLimit
	}
	defer func() {
		if recovered := recover(); recovered != nil {
			if err, _ = recovered.(error); !errors.Is(err, ErrOutOfMemory) {
				panic(recovered)
			}
			s = nil
		}
	}()
	s = &State{vm: interp.New(), ctx: context.Background()}
	if failure := s.vm.Protect(heap.Nil, func() { s.open(&options) }); failure != nil {
		s.vm.Close()
		return nil, errors.New(failure.Error())
	}
	return s, nil
}

func (s *State) open(options *Options) {
	vm := s.vm
	s.openLibrary(options)
	s.handles.open(s)
	s.handler = vm.NewFunction(&errorHandler, s.hide(s)).Value()
	vm.Pin(s.handler)
	vm.OnFinalizerError = func(err *interp.Error) { s.library.Print(lib.Stderr, "ERROR in finalizer: "+err.Error()+"\n") }

	engine := jit.New(vm)
	if options.Allow&Debug != 0 {
		engine.Open(s.library)
	}
	for _, extend := range options.Extensions {
		extend(s.library, engine)
	}
	engine.SetEnabled(!options.DisableJIT)
	vm.SetLimit(uintptr(options.MemoryLimit))
}

// enter runs some work inside the state, and turns a Lua error into a Go one. The work must not run Lua code.
func (s *State) enter(work func() error) error { return s.visit(nil, work) } //nolint:staticcheck // See visit.

// run is enter for work that may run Lua code, which stops when the context ends.
func (s *State) run(ctx context.Context, work func() error) error {
	if ctx == nil {
		return errNilContext
	}
	return s.visit(ctx, work)
}

// visit is run, or without a context enter.
func (s *State) visit(ctx context.Context, work func() error) (err error) {
	if s == nil {
		return ErrNoState
	}
	turn := s.turn.Load()
	if turn&1 != 0 || !s.turn.CompareAndSwap(turn, turn+1) {
		return ErrBusy
	}
	if s.unusable != nil || s.vm == nil {
		err = cmp.Or(s.unusable, ErrNoState)
		s.turn.Store(turn)
		return err
	}
	vm, outer, outerWatch, completed := s.vm, s.ctx, s.watch, false
	defer func() {
		if s.watch != outerWatch {
			s.release(s.watch)
		}
		s.ctx, s.watch = outer, outerWatch
		if !completed { // A panic or runtime.Goexit has passed through the frames of the VM.
			if s.unusable != nil {
				_ = recover() // It is that of callGo, not the host's.
			}
			s.unusable, err = ErrBroken, ErrBroken
		}
		s.turn.Store(turn)
	}()
	if ctx != nil {
		err = s.follow(ctx)
	}
	if epoch, outerExit := vm.Epoch, s.exit; err == nil {
		vm.CollectIfDue()
		if raised := vm.Protect(s.handler, func() { err = work() }); raised != nil {
			err = s.errorOf(raised)
		}
		if s.exit != outerExit {
			err = s.endExit()
		}
		if vm.Epoch != epoch { // Only work that has allocated much can have left much behind.
			vm.ClearAboveTop()
		}
		if s.flushOutputs(); ctx != nil && s.watch != nil && s.watch.stopped != nil {
			err = s.watch.stopped
		}
	}
	completed = true
	return err
}

// Run compiles source code and runs it. The arguments are its `...`.
func (s *State) Run(ctx context.Context, source string, args ...any) (results []Value, err error) {
	err = s.run(ctx, func() error {
		f, err := s.library.Load(source, source, anyChunk)
		if err != nil {
			return loadError(err)
		}
		results, err = s.call(f.Value(), args)
		return err
	})
	return onlyIfFine(results, err)
}

// Globals returns the table of global variables.
func (s *State) Globals() (globals Table, err error) {
	err = s.enter(func() error {
		globals = Table{s.handles.of(s.globals().Value())}
		return nil
	})
	return globals, err
}

func (s *State) globals() *heap.Table { return s.vm.Main.Env.Get() }

// Global returns a global variable, without metamethods.
func (s *State) Global(name string) (v Value, err error) {
	err = s.enter(func() error {
		v = s.export(s.vm.Field(s.globals(), name))
		return nil
	})
	return v, err
}

// SetGlobal assigns to a global variable, without metamethods.
func (s *State) SetGlobal(name string, value any) error {
	return s.enter(func() error { return s.define(s.globals(), name, value) })
}

// SetModule makes a value the result of require for a name.
func (s *State) SetModule(name string, value any) error {
	return s.enter(func() error { return s.define(s.library.Loaded, name, value) })
}

func (s *State) define(t *heap.Table, name string, value any) error {
	v, err := s.encode(value)
	if err == nil {
		s.vm.Define(t, name, v)
	}
	return err
}

// ValueOf converts a Go value to a Lua one, as it is converted wherever this package takes an `any`:
//
//   - nil, booleans, numbers, strings and []byte become their Lua kin, and a nil pointer, map or function nil.
//   - A [Value] or a handle of this state stands for itself.
//   - A value whose type was given to [DefineType] becomes a userdata.
//   - A slice, array, map or struct is copied into a new table. A pointer stands for what it points to. A struct's
//     exported fields go by their names, or by a tag such as `lua:"name"`; `lua:"-"` leaves one out.
//   - A function becomes a Lua function. Unless it is a [Func], its arguments are converted by [Value.Decode].
//     A first parameter of type context.Context gets the call's context, and a last result of type error is raised.
func (s *State) ValueOf(value any) (v Value, err error) {
	err = s.enter(func() error {
		encoded, err := s.encode(value)
		v = s.export(encoded)
		return err
	})
	return v, err
}

// MemoryUsed returns the size of the Lua heap in bytes, with the garbage that is not yet collected.
func (s *State) MemoryUsed() (bytes int, err error) {
	err = s.enter(func() error {
		bytes = int(s.vm.InUse())
		return nil
	})
	return bytes, err
}

// Collect runs a full collection and the finalizers that it finds due. If the state has handed out
// handles, Go's collector runs first, to find those that were dropped.
func (s *State) Collect(ctx context.Context) error {
	return s.run(ctx, func() error {
		s.handles.reclaim()
		s.vm.CollectGarbage()
		return nil
	})
}

// closingTime is how long Close lets finalizers run.
const closingTime = 5 * time.Second

// Close is [State.Shutdown] with five seconds for the finalizers.
func (s *State) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closingTime)
	defer cancel()
	return s.Shutdown(ctx)
}

// Shutdown runs the state's finalizers until the context ends, closes its files and gives its memory back.
// It returns the first failure to write output that no script was told of. Closing again does nothing.
// A state that is running is not closed, and the error is [ErrBusy].
func (s *State) Shutdown(ctx context.Context) error {
	switch {
	case s == nil:
		return ErrNoState
	case ctx == nil:
		return errNilContext
	case s.turn.Load() != 0:
		return ErrBusy
	}
	stopped := s.run(ctx, func() error {
		s.vm.Finalize()
		return nil
	})
	if !s.turn.CompareAndSwap(0, 1) {
		return ErrBusy
	}
	defer s.turn.Store(0)
	if s.vm == nil {
		return nil
	}
	s.spare.end()
	vm, library := s.vm, s.library
	s.unusable, s.vm, s.library, s.handles, s.types, s.calls = ErrClosed, nil, nil, handleSet{}, nil, nil
	s.outputs, s.spare, s.incident = [2]*output{}, nil, incident{}
	defer vm.Discard()
	return errors.Join(stopped, library.CloseFiles())
}

// onlyIfFine drops the results that come with an error.
func onlyIfFine(results []Value, err error) ([]Value, error) {
	if err != nil {
		return nil, err
	}
	return results, nil
}
