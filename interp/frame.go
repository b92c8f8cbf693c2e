package interp

import (
	"strconv"

	"moontrace/bytecode"
	"moontrace/heap"
)

// A frame's slots start at its base. Below that are its function and its link: the address of the
// instruction that follows the call, which looks like a tiny number. The call's operand A leads back to the
// caller's base.
//
// A vararg function copies its function and fixed parameters above the arguments. The copy's link is a
// VarargLink, which leads to the frame that the caller made.
const (
	FunctionSlot = -2
	LinkSlot     = -1
	FrameHeader  = 2

	bottomLink heap.Value = 0 // Ends a thread's frames.
)

// LinkTo returns the link that leads to an instruction.
func LinkTo(in *Instr) heap.Value { return heap.Value(in.Address()) }

// LinkTarget is the inverse of LinkTo.
func LinkTarget(link heap.Value) *Instr { return heap.Ptr[Instr](link).Get() }

// Distance returns the value that stands in a frame for a number of slots. It is their size in bytes.
func Distance(slots int) heap.Value { return heap.Value(slots * heap.ValueSize) }

// DistanceSlots is the inverse of Distance.
func DistanceSlots(distance heap.Value) int { return int(distance / heap.ValueSize) }

// Frame is a call in progress, as the debug library sees it. It is good until the stack moves.
type Frame struct {
	vm     *VM
	thread *heap.Thread
	Base   heap.Slots
	top    heap.Slots // Where the next frame starts.
	pc     *Instr
	// nesting is VM.Nesting as it was when the frame last ran.
	nesting uint32
}

// Running returns the running frame.
func (vm *VM) Running() Frame {
	return Frame{vm: vm, thread: vm.Thread.Get(), Base: vm.Base, top: vm.Top, pc: vm.PC.Get(), nesting: vm.Nesting}
}

// Level returns the frame that is some calls below the innermost one of a thread.
func (vm *VM) Level(thread *heap.Thread, level int) (f Frame, ok bool) {
	if f.vm, f.thread = vm, thread; thread == vm.Thread.Get() {
		f.Base, f.top, f.pc, f.nesting = vm.Base, vm.Top, vm.PC.Get(), vm.Nesting
	} else {
		f.Base, f.top, f.pc = thread.Base, thread.Top, heap.Ptr[Instr](thread.PC).Get()
	}
	ok = level >= 0 && f.isCall()
	for ; ok && level > 0; level-- {
		ok = f.toCaller()
	}
	return f, ok
}

// isCall is false for the frame at the bottom of a thread, and for the pretended call of a new coroutine.
func (f *Frame) isCall() bool { return f.Base.At(FunctionSlot).IsFunction() }

// Caller returns the frame that made the call.
func (f Frame) Caller() (Frame, bool) {
	ok := f.toCaller()
	return f, ok
}

// toCaller is Caller in place. Copies of a Frame would take most of a walk's time.
func (f *Frame) toCaller() bool {
	base := f.Base
	if f.isCall() && entry(*base.At(FunctionSlot)).Op == OpVarargFunction && f.pc.Op != OpVarargFunction {
		base -= heap.Slots(*base.At(LinkSlot))
	}
	link := *base.At(LinkSlot)
	if link == bottomLink {
		return false
	}
	f.pc = LinkTarget(link).Plus(-1)
	f.top = base.Plus(FunctionSlot)
	f.Base = f.top.Plus(-int(f.pc.A))
	if f.vm.Fixed.Interrupts(f.pc) {
		f.toInterrupted()
	}
	return f.isCall()
}

// toInterrupted steps from the frame of a metamethod's or Go's call to the one that it interrupts.
func (f *Frame) toInterrupted() {
	if f.pc == &f.vm.Fixed.FromGo[0] {
		f.nesting--
	}
	f.pc, f.top = LinkTarget(*f.Base.At(LinkSlot)), f.Base.Plus(FunctionSlot)
	f.Base -= heap.Slots(*f.top.At(0))
}

// Calls yields the frames of the running thread from the innermost on, wherever the VM has stopped.
func (vm *VM) Calls(yield func(Frame) bool) {
	f := vm.Running()
	if vm.Fixed.Interrupts(f.pc) {
		f.toInterrupted()
	}
	for ok := f.isCall(); ok && yield(f); {
		ok = f.toCaller()
	}
}

// PC returns the instruction that the frame is at.
func (f Frame) PC() *Instr { return f.pc }

// Function returns the function that the frame runs.
func (f Frame) Function() *heap.Function { return f.Base.At(FunctionSlot).Function() }

// Proto returns the prototype of a Lua function's frame, or nil.
func (f Frame) Proto() *Proto {
	if !f.isCall() {
		return nil
	}
	return f.vm.ProtoOf(f.Function())
}

// Line returns the line that the frame is at, or -1 in a builtin.
func (f Frame) Line() int {
	if p := f.Proto(); p != nil {
		return p.Line(p.Index(f.pc))
	}
	return -1
}

// Name returns how the caller names the frame's function. The kind is empty if that is not known.
func (f Frame) Name() (kind, name string) {
	if caller, ok := f.Caller(); ok {
		if p := caller.Proto(); p != nil {
			return p.CalleeName(p.Index(caller.pc))
		}
	}
	return "", ""
}

// Local returns the name and place of local n, counted from 1, or of vararg -n. The place is nil if there is none.
func (f Frame) Local(n int) (name string, place *heap.Value) {
	p := f.Proto()
	if n < 0 {
		if p == nil || !p.IsVararg() || f.pc.Op == OpVarargFunction {
			return "", nil
		}
		if varargs := Varargs(f.Base, int(p.Params)); -n <= len(varargs) {
			return "(*vararg)", &varargs[-n-1]
		}
		return "", nil
	}
	if n == 0 {
		return "", nil
	}
	if p != nil {
		f.uncountLoops()
		if name, ok := p.LocalName(p.Index(f.pc), n-1); ok {
			return name, f.Base.At(n - 1)
		}
	}
	if n <= f.top.Minus(f.Base) {
		return "(*temporary)", f.Base.At(n - 1)
	}
	return "", nil
}

// SetLocal assigns to a place that Local returned.
func (f Frame) SetLocal(place *heap.Value, v heap.Value) {
	for u := f.thread.Open.Get(); u != nil; u = u.Next.Get() {
		if u.Place.At(0) == place {
			f.vm.SetUpvalue(u, v)
		}
	}
	*place = v
	f.noteLoopChange(place)
	f.vm.Disturbed = true
	f.vm.Barrier(&f.thread.Header)
}

// Varargs returns the extra arguments of the vararg function whose frame is at base.
func Varargs(base heap.Slots, params int) []heap.Value {
	count := max(DistanceSlots(*base.At(LinkSlot))-FrameHeader-params, 0)
	return base.Plus(FunctionSlot - count).First(count)
}

// Where returns the "chunk:line: " that starts an error at some level, or nothing if it has no line.
func (vm *VM) Where(level int) string {
	f, ok := vm.Level(vm.Thread.Get(), level)
	if !ok || f.Proto() == nil {
		return ""
	}
	return bytecode.ShortSource(f.Proto().Source) + ":" + strconv.Itoa(f.Line()) + ": "
}

// A long traceback shows its first levels and its last.
const (
	tracebackHead = 12
	tracebackTail = 10
)

// Traceback describes a thread's frames from some level down, starting with "stack traceback:".
func (vm *VM) Traceback(thread *heap.Thread, level int) string {
	first, found := vm.Level(thread, level)
	count, f := 0, first
	for ok := found; ok; ok = f.toCaller() {
		count++
	}
	const usualSize = 512
	text, head := append(make([]byte, 0, usualSize), "stack traceback:"...), max(tracebackHead-level, 0)
	f = first
	for i := range count {
		switch {
		case i < head || i >= count-tracebackTail || count <= head+tracebackTail+1:
			text = f.describe(append(text, "\n\t"...))
		case i == head:
			text = append(text, "\n\t..."...)
		}
		f.toCaller()
	}
	return string(text)
}

// describe appends the frame's line of a traceback.
func (f Frame) describe(text []byte) []byte {
	p, source := f.Proto(), "[C]"
	if p != nil {
		source = bytecode.ShortSource(p.Source)
	}
	add := func(parts ...string) []byte {
		for _, part := range parts {
			text = append(text, part...)
		}
		return text
	}
	add(source, ":")
	if line := f.Line(); line > 0 {
		add(strconv.Itoa(line), ":")
	}
	switch kind, name := f.Name(); {
	case kind != "":
		return add(" in function '", name, "'")
	case p == nil:
		return add(" at 0x", strconv.FormatUint(uint64(f.Function().Address()), 16))
	case p.FirstLine == 0:
		return add(" in main chunk")
	}
	return add(" in function <", source, ":", strconv.Itoa(p.FirstLine), ">")
}
