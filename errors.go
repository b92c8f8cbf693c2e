package moontrace

import (
	"errors"
	"fmt"
	"strings"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib"
)

// The errors for a misuse of the API. None of them harms the state.
var (
	ErrClosed     = errors.New("the Lua state is closed")
	ErrBusy       = errors.New("the Lua state is in use")
	ErrNoState    = errors.New("the handle belongs to no Lua state")
	ErrOtherState = errors.New("the value belongs to another Lua state")

	errNilContext    = errors.New("the context is nil")
	errNegativeLimit = errors.New("the memory limit is negative")
)

// ErrBroken says that runtime.Goexit, or a panic in one of the readers, writers or file systems of [Options],
// has cut a call short. The state can only be closed.
var ErrBroken = errors.New("the Lua state was abandoned in the middle of a call")

// ErrOutOfMemory is the cause of an [Error] that the memory limit or the system brought about. The state stays usable.
var ErrOutOfMemory = heap.ErrOutOfMemory

// Error is a Lua error that reached Go.
type Error struct {
	// Message is the error's text. That of a table or userdata comes from its __tostring.
	Message string
	// Value is what was raised.
	Value Value
	// Traceback lists the calls that were under way. It is empty after ErrOutOfMemory.
	Traceback string

	cause error
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the Go error that was raised, if any: that of a Go function, the cause of the end of the
// context, or ErrOutOfMemory.
func (e *Error) Unwrap() error { return e.cause }

// SyntaxError is a fault in source code.
type SyntaxError struct {
	// Message starts with the chunk's name and the line.
	Message string
	Line    int
	// Excerpt shows the place in the source.
	Excerpt string
	// Incomplete says that more input could mend it.
	Incomplete bool
}

func (e *SyntaxError) Error() string { return e.Message }

// PanicError is the cause of an [Error] that was a panic in a Go function.
type PanicError struct {
	Value any
	Stack []byte // Go's.
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic: %v", e.Value) }

// incident is what is known of the error under way, beyond its value.
type incident struct {
	message, traceback string
	// cause is the last Go error that was raised, and text its message.
	cause error
	text  string
	// passed is the last error that came out of Lua and went back in.
	passed *Error
}

// errorHandler runs where an error on its way to Go was raised. It captures the state.
var errorHandler = interp.Builtin{Name: "traceback", Func: func(vm *interp.VM) int {
	s, _ := hidden(vm).(*State)
	v := vm.Arg(1)
	if passed := s.incident.passed; passed != nil && passed.Value.is(v) {
		return vm.Return(v)
	}
	traceback, message := vm.Traceback(vm.Thread.Get(), 1), ""
	if handler := vm.Metamethod(v, interp.MetaToString); handler != heap.Nil && !interp.IsText(v) {
		_ = vm.Protect(heap.Nil, func() { message, _ = lib.TextOf(vm.Call1(handler, v)) }) // A failure leaves the plain text.
	}
	s.incident.message, s.incident.traceback = message, traceback
	return vm.Return(v)
}}

// errorOf describes an error that has just been caught.
func (s *State) errorOf(raised *interp.Error) *Error {
	known := s.incident
	if s.incident = (incident{}); known.passed != nil && known.passed.Value.is(raised.Value) {
		return known.passed
	}
	e := &Error{Message: raised.Error(), Traceback: known.traceback}
	if known.message != "" {
		e.Message = known.message
	}
	switch {
	case known.cause != nil && strings.HasSuffix(e.Message, known.text): // Positions may have been put in front.
		e.cause = known.cause
	case e.Message == ErrOutOfMemory.Error():
		e.cause = ErrOutOfMemory
	}
	_ = s.vm.Protect(heap.Nil, func() { e.Value = s.export(raised.Value) }) // Without memory for a handle it is nil.
	return e
}

// raise turns a Go error, whose message is given, into a Lua one. An error that came from Lua goes on as it was.
func (s *State) raise(err error, message string) {
	s.incident.cause, s.incident.text = err, message
	if e, ok := err.(*Error); ok && e != nil { //nolint:errorlint // A wrapped one has a new text.
		if _, ok := e.cause.(*ExitError); ok { //nolint:errorlint // Likewise.
			s.startExit(e)
		}
		if v, err := s.restore(e.Value); err == nil && v != heap.Nil {
			s.incident.passed = e
			s.vm.Throw(v)
		}
	}
	s.vm.Errorf("%s", message)
}
