package moontrace

import (
	"fmt"

	"moontrace/interp"
)

// ExitError is the cause of the [Error] with which os.exit ends the call from Go. A script cannot end the process.
type ExitError struct{ Status int }

func (e *ExitError) Error() string { return fmt.Sprintf("exit status %d", e.Status) }

// exit is an os.exit on its way to Go. A hook raises it again before every instruction, so nothing runs after a pcall
// or a coroutine has caught it.
type exit struct {
	err *Error

	// The script's own hook, to put back.
	hook  interp.Hook
	mask  interp.HookMask
	count int
}

func (s *State) osExit(status int) {
	cause := &ExitError{status}
	s.startExit(&Error{Message: cause.Error(), Traceback: s.vm.Traceback(s.vm.Thread.Get(), 0), cause: cause})
}

// startExit does not return.
func (s *State) startExit(err *Error) {
	if s.exit == nil {
		s.exit = &exit{err: err}
		s.exit.hook, s.exit.mask, s.exit.count = s.vm.Hook()
	}
	raise := func(vm *interp.VM, _ interp.HookMask, _ int) { vm.Throw(vm.Str(err.Message)) }
	s.vm.SetHook(raise, interp.HookCount, 1)
	raise(s.vm, interp.HookCount, -1)
}

// endExit returns the error of the exit under way, and lets Lua code run again.
func (s *State) endExit() error {
	e := s.exit
	s.vm.SetHook(e.hook, e.mask, e.count)
	s.exit = nil
	return e.err
}
