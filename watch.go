package moontrace

import (
	"context"

	"moontrace/interp"
)

// watch stops a call when its context ends. It raises an error at the next safepoint and at every later one
// until the call is over, so a script that catches the error gains nothing.
type watch struct {
	ctx       context.Context //nolint:containedctx // It is what is watched.
	done      <-chan struct{}
	stop      func() bool
	requested chan struct{}
	active    bool
	stopped   error // Once it has raised.
}

// follow makes a context that of the call that is starting, unless it has ended.
func (s *State) follow(ctx context.Context) error {
	done := ctx.Done()
	if s.ctx = ctx; done == nil {
		return nil
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case s.watch != nil && s.watch.done == done:
	case s.spare != nil && s.spare.done == done:
		s.watch, s.spare = s.spare, nil
	default:
		s.watch = newWatch(ctx, s.vm)
	}
	s.watch.active = true
	return nil
}

// release puts a watch to rest. It goes on listening, for the case that the next call has the same context.
func (s *State) release(w *watch) {
	s.spare.end()
	s.spare, w.active = w, false
}

func newWatch(ctx context.Context, vm *interp.VM) *watch {
	w := &watch{ctx: ctx, done: ctx.Done(), requested: make(chan struct{})}
	w.stop = context.AfterFunc(ctx, func() {
		vm.Request(w.raise)
		close(w.requested)
	})
	return w
}

func (w *watch) raise(vm *interp.VM) {
	if !w.active {
		return
	}
	if cause := context.Cause(w.ctx); w.stopped == nil {
		w.stopped = &Error{Message: cause.Error(), Traceback: vm.Traceback(vm.Thread.Get(), 0), cause: cause}
	}
	vm.Request(w.raise)
	vm.Throw(vm.Str(w.stopped.Error()))
}

// end makes sure that the watch, if there is one, touches the VM no more.
func (w *watch) end() {
	if w != nil && !w.stop() {
		<-w.requested
	}
}
