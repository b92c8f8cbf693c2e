// Package ffijit has the recorder's rules for cdata. They follow the same plans as the interpreted FFI.
//
// A rule guards the class of each operand, which fixes the plan. Then it emits its other guards, and only then
// what a program can see. It may decline until that point, and the trace then calls the interpreter's own code.
//
// A C value is a word, in the cheapest form that the IR has: a Float, a Word, or an Int that stands for its
// sign-extension. A box is an ordinary allocation, which the optimizer sinks.
//
// The package may import ctype, number, heap, mcode, interp, lib, libc, ffi, ir, trace and jit.
package ffijit

import (
	"moontrace/ffi"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/jit"
	"moontrace/trace"
)

// Install lets an engine compile what an FFI does.
func Install(f *ffi.FFI, engine *jit.Engine) {
	engine.Foreign, f.OnFork = &rules{FFI: f}, engine.PrepareFork
}

// rules implements trace.Foreign for one VM.
type rules struct {
	*ffi.FFI
	functions map[uintptr]*ir.Callee
	crossings map[*ffi.Call]*crossing
}

// rule is the recording of one instruction.
type rule struct {
	trace.Emitter
	*rules
}

type operand = trace.Operand

type declined struct{}

// declineUnless gives up on the rule.
func declineUnless(ok bool) {
	if !ok {
		panic(declined{})
	}
}

// acceptDecline, deferred, has a rule that declines return zeros.
func acceptDecline() {
	if recovered := recover(); recovered != nil && recovered != any(declined{}) {
		panic(recovered)
	}
}

// Load implements trace.Foreign.
func (s *rules) Load(e trace.Emitter, object, key operand) ir.Ref {
	defer acceptDecline()
	return rule{e, s}.index(object, key)
}

// Store implements trace.Foreign.
func (s *rules) Store(e trace.Emitter, object, key, v operand) bool {
	defer acceptDecline()
	rule{e, s}.assign(object, key, v)
	return true
}

// Operate implements trace.Foreign.
func (s *rules) Operate(e trace.Emitter, event interp.Event, a, b operand) ir.Ref {
	defer acceptDecline()
	return rule{e, s}.operate(event, a, b)
}

// Compare implements trace.Foreign.
func (s *rules) Compare(e trace.Emitter, event interp.Event, a, b operand) (trace.Comparison, bool) {
	defer acceptDecline()
	return rule{e, s}.compare(event, a, b), true
}

// Bitwise implements trace.Foreign.
func (s *rules) Bitwise(e trace.Emitter, op interp.Op, a, b operand) ir.Ref {
	defer acceptDecline()
	return rule{e, s}.bitOperator(op, a, b)
}

// Builtin implements trace.Foreign.
func (s *rules) Builtin(e trace.Emitter, row *interp.Builtin, args []heap.Value) bool {
	emit := s.ruleFor(row, args)
	if emit == nil {
		return false
	}
	defer acceptDecline()
	emit(rule{e, s}, e.Arguments())
	return true
}
