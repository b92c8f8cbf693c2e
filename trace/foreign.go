package trace

import (
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/opt"
)

// Foreign has the rules for cdata. A rule that declines returns None or false, having changed nothing.
type Foreign interface {
	// Load, Store, Operate and Compare decline whatever those of interp.Foreign leave to a metamethod.
	Load(e Emitter, object, key Operand) ir.Ref
	Store(e Emitter, object, key, v Operand) bool
	Operate(e Emitter, event interp.Event, a, b Operand) ir.Ref
	Compare(e Emitter, event interp.Event, a, b Operand) (Comparison, bool)
	Bitwise(e Emitter, op interp.Op, a, b Operand) ir.Ref
	// Builtin is offered each call of a builtin. It ends with Return or PassOn.
	Builtin(e Emitter, row *interp.Builtin, args []heap.Value) bool
}

// Operand is a Lua value in the IR, with what it holds while it is being recorded.
type Operand struct {
	Ref  ir.Ref
	Seen heap.Value
}

func (v value) operand() Operand { return Operand{v.ref, v.seen} }

func (o Operand) value() value { return value{o.Ref, o.Seen} }

// Comparison is a condition, and whether it holds while it is being recorded.
type Comparison struct {
	Holds bool
	Cond  ir.Cond
	A, B  ir.Ref
}

// Emitter is what a foreign rule sees of the Recorder. Its guards run the instruction again.
type Emitter struct {
	*opt.Builder
	r *Recorder
}

func (r *Recorder) emitter() Emitter { return Emitter{&r.Builder, r} }

// triesForeign reports whether the instruction's guesses about cdata are still worth making.
func (r *Recorder) triesForeign(a, b value) bool {
	return (isCdata(a.seen) || isCdata(b.seen)) && r.Foreign != nil && r.failed(ir.GuessValue) < manyCounts
}

// assignForeign puts a rule's result in slot A, unless it has declined.
func (r *Recorder) assignForeign(result ir.Ref) bool {
	if result != ir.None {
		r.set(int(r.in.A), result)
	}
	return r.skipFrame(result != ir.None)
}

// skipFrame has the interpreter run the instruction as it was recorded: without its metamethod, or with it.
func (r *Recorder) skipFrame(skips bool) bool {
	r.vm.Frameless = skips
	return skips
}

func (r *Recorder) indexForeign(object, key value) bool {
	switch {
	case !r.triesForeign(object, object):
		return false
	case r.in.Op.IsStore():
		return r.skipFrame(r.Foreign.Store(r.emitter(), object.operand(), key.operand(), r.get(int(r.in.A)).operand()))
	}
	return r.assignForeign(r.Foreign.Load(r.emitter(), object.operand(), key.operand()))
}

func (r *Recorder) operateForeign(a, b value) bool {
	return r.triesForeign(a, b) &&
		r.assignForeign(r.Foreign.Operate(r.emitter(), interp.ArithmeticEvent(r.in.Op), a.operand(), b.operand()))
}

func (r *Recorder) bitwiseForeign(a, b value) bool {
	return r.triesForeign(a, b) && r.assignForeign(r.Foreign.Bitwise(r.emitter(), r.in.Op, a.operand(), b.operand()))
}

func (r *Recorder) compareForeign(event interp.Event, a, b value) bool {
	if !r.triesForeign(a, b) {
		return false
	}
	c, done := r.Foreign.Compare(r.emitter(), event, a.operand(), b.operand())
	if done {
		r.branch(comparison{c.Holds, c.Cond, c.A, c.B})
	}
	return r.skipFrame(done)
}

func (r *Recorder) callForeign(row *interp.Builtin) bool {
	return r.Foreign != nil && r.failed(ir.GuessValue) < manyCounts &&
		r.Foreign.Builtin(r.emitter(), row, r.vm.Base.First(int(r.vm.Results)))
}

// Failures counts the traces in a row that have begun at the instruction because a guard had failed.
func (e Emitter) Failures() int { return int(e.r.failed(ir.GuessValue)) }

// Typed guards that a value has the Lua type that was seen. Nil, false and true become constants.
func (e Emitter) Typed(v Operand) Operand { return e.r.typed(v.value()).operand() }

// Pin guards that a value is the one that was seen, and returns it as a constant.
func (e Emitter) Pin(v Operand) Operand { return e.r.pin(v.value()).operand() }

// Known returns a value as a constant. The trace is discarded if that dies.
func (e Emitter) Known(v heap.Value) Operand { return e.r.constant(v).operand() }

// Boxed returns a value as a Value.
func (e Emitter) Boxed(v Operand) ir.Ref { return e.r.box(v.Ref) }

// Integer guards that a number is an Int, if it was one and that has been a good guess. Otherwise it is Typed.
func (e Emitter) Integer(v Operand) Operand {
	if isInt(v.Seen) && e.Failures() == 0 && e.r.narrows() {
		return Operand{e.r.integer(v.value(), anyZeroes), v.Seen}
	}
	return e.Typed(v)
}

// Text returns the length of a string, and the address of its bytes.
func (e Emitter) Text(s Operand) (length, data ir.Ref) {
	typed := e.r.typed(s.value())
	return e.r.stringLength(typed), e.r.load(typed.ref, stringData)
}

// Field returns a table's value for a constant, short string, and guards whether that is nil.
func (e Emitter) Field(table Operand, name heap.Value) Operand {
	v := e.r.getField(e.r.typed(table.value()), e.r.literal(name), true)
	e.r.expectNil(v)
	return v.operand()
}

// Metamethod returns a value's handler for an event. If there was none, that is guarded.
func (e Emitter) Metamethod(object Operand, event interp.Event) Operand {
	return e.r.metamethod(object.value(), event).operand()
}

// Allocates must come before a rule that may allocate has changed anything.
func (e Emitter) Allocates() { e.r.allocates() }

// Allocate takes a cell for cdata, and writes its header.
func (e Emitter) Allocate(header heap.Cdata, size int) ir.Ref {
	return e.r.allocate(ir.Cdata, uintptr(size), firstWord(ir.ClassFixed), wordOf(&header))
}

// Insist leaves the instruction to the interpreter if a helper has refused it by returning zero.
func (e Emitter) Insist(result ir.Ref) {
	e.r.guardTo(e.r.in, ir.Safepoint, ir.Ne, result, e.Emit(ir.Instr{Op: ir.Const, Type: e.At(result).Type}))
}

// Call calls a helper or a C function.
func (e Emitter) Call(callee *ir.Callee, result ir.Type, args ...ir.Ref) ir.Ref {
	return e.r.callGo(callee, result, args...)
}

// Arguments returns those of the running builtin.
func (e Emitter) Arguments() []Operand {
	args := make([]Operand, e.r.count())
	for i := range args {
		args[i] = e.r.get(i).operand()
	}
	return args
}

// Function returns the running builtin.
func (e Emitter) Function() Operand { return e.r.get(interp.FunctionSlot).operand() }

// Return returns from the running builtin.
func (e Emitter) Return(values ...ir.Ref) { e.r.returnValues(true, values...) }

// PassOn does what VM.TailCall does.
func (e Emitter) PassOn(handler Operand) {
	args := e.r.gather(0, e.r.count())
	e.r.reach(interp.FrameHeader + len(args))
	e.r.set(0, handler.Ref, e.Value(heap.Nil))
	e.r.set(interp.FrameHeader, args...)
}

// CallOut calls a helper that may run Lua code or raise an error. No guard may follow. The helper takes a Callout's
// two fields ahead of its own operands, starts with Enter, and returns 0, or what HandOver returns.
func (e Emitter) CallOut(callee *ir.Callee, args ...ir.Ref) {
	r := e.r
	r.flush()
	r.Peel = false
	disturbed := r.callGo(callee, ir.Int, append([]ir.Ref{r.address(r.base), r.Int(int32(r.count()))}, args...)...)
	r.guardTo(r.in, ir.Handover, ir.Eq, disturbed, r.Int(0))
}

// Callout is the frame of a builtin whose rule has used CallOut.
type Callout struct {
	Base      heap.Slots
	Arguments int32
}

// Enter makes the VM what the builtin would have found.
func (c Callout) Enter(vm *interp.VM) {
	vm.Base, vm.Top, vm.PC = c.Base, c.Base.Plus(int(c.Arguments)), heap.PtrTo(&vm.Fixed.Builtin)
	vm.Results, vm.Disturbed = c.Arguments, false
}

// HandOver returns from the builtin with no result or one, because the VM is disturbed.
func HandOver(vm *interp.VM, result heap.Value, count int32) (disturbed int32) {
	vm.Scratch[ReturnedTo] = *vm.Base.At(interp.LinkSlot)
	*vm.Base.At(interp.FunctionSlot), vm.Results = result, count
	return 1
}
