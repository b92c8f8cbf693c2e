package trace

import (
	"unsafe"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

// A switch ends the trace with a return from the frame in which the other thread waits. The usual resume and
// yield are inline, and the rest is left to VM.SwitchCoroutine.

// maxPassed bounds the values that an inline switch passes.
const maxPassed = 8

func threadMember(offset uintptr, content ir.Type) field {
	return member(offset, content, ir.ClassVolatile)
}

var (
	threadStatus  = byteMember(unsafe.Offsetof(heap.Thread{}.Status), ir.ClassVolatile)
	threadNesting = threadMember(unsafe.Offsetof(heap.Thread{}.Nesting), ir.Int)
	threadStack   = threadMember(unsafe.Offsetof(heap.Thread{}.Stack), ir.Word)
	threadEnd     = threadMember(unsafe.Offsetof(heap.Thread{}.End), ir.Word)
	threadBase    = threadMember(unsafe.Offsetof(heap.Thread{}.Base), ir.Word)
	threadTop     = threadMember(unsafe.Offsetof(heap.Thread{}.Top), ir.Word)
	threadPC      = threadMember(unsafe.Offsetof(heap.Thread{}.PC), ir.Word)
	threadParent  = threadMember(unsafe.Offsetof(heap.Thread{}.Parent), ir.Word)
	vmNesting     = threadMember(unsafe.Offsetof(interp.VM{}.Nesting), ir.Int)
)

func (r *Recorder) switchCoroutine() {
	inline := r.vm.Results <= maxPassed && r.failed(ir.GuessValue) < manyShapes && r.failed(ir.GuessCount) < manyShapes
	switch {
	case inline && r.in.Op == interp.OpResume && r.resume():
	case inline && r.in.Op == interp.OpYield && r.yield():
	default:
		r.flush()
		r.jumpAfter(switchCallee)
	}
}

func hasRoom(t *heap.Thread, values int) bool { return t.Base.Plus(values+interp.StackMargin) <= t.End }

func (r *Recorder) resume() bool {
	values := r.gather(0, r.count())
	var to value
	switch f := r.get(interp.FunctionSlot); {
	case r.in.A == 0:
		captured := member(heap.FunctionSize(0), ir.Value, ir.ClassVolatile)
		to = value{r.load(r.typed(f).ref, captured), f.seen.Function().Captured()[0]}
	case len(values) == 0:
		return false
	default:
		to, values = r.get(0), values[1:]
	}
	if !to.seen.IsThread() || to.seen.Thread().Status != heap.Suspended || !hasRoom(to.seen.Thread(), len(values)) {
		return false
	}
	thread := r.typed(to).ref
	r.guard(ir.Eq, r.load(thread, threadStatus), r.Int(int32(heap.Suspended)))
	r.switchTo(thread, values, func(from ir.Ref) {
		r.store(thread, threadStatus, r.Int(int32(heap.Active)))
		r.store(thread, threadParent, from)
		r.store(thread, threadNesting, r.load(r.State(), vmNesting))
	})
	return true
}

func (r *Recorder) yield() bool {
	to := r.vm.Thread.Get().Parent.Get()
	if !r.vm.CanYield() || !hasRoom(to, r.count()+1) {
		return false
	}
	values, from := r.gather(0, r.count()), r.load(r.State(), vmThread)
	parent := r.load(from, threadParent)
	r.guard(ir.Ne, parent, r.Word(0))
	r.guard(ir.Eq, r.load(from, threadNesting), r.load(r.State(), vmNesting))
	r.guard(ir.Eq, r.load(parent, threadPC), r.Word(uint64(to.PC)))
	if heap.Ptr[interp.Instr](to.PC).Get().A != 0 {
		values = append(results(r.Value(heap.True)), values...)
	}
	r.switchTo(parent, values, func(ir.Ref) {
		r.store(from, threadStatus, r.Int(int32(heap.Suspended)))
		r.store(from, threadParent, r.Word(0))
	})
	return true
}

// switchTo parks the running thread, has relate update the two, and hands some values to the other.
func (r *Recorder) switchTo(to ir.Ref, values []ir.Ref, relate func(from ir.Ref)) {
	base := r.load(to, threadBase)
	limit := r.offset(r.load(to, threadEnd), -interp.StackMargin*heap.ValueSize)
	r.guard(ir.ULe, r.offset(base, int64(len(values))*heap.ValueSize), limit)
	r.guard(ir.ULe, r.op(ir.Sub, ir.Word, limit, r.load(to, threadStack)), r.Word(interp.MaxStack*heap.ValueSize))
	r.discardFrom(0)
	r.flush()
	from := r.load(r.State(), vmThread)
	r.store(from, threadBase, r.address(r.base))
	r.store(from, threadTop, r.address(r.base))
	r.store(from, threadPC, r.Word(uint64(r.in.Address())))
	r.op(ir.Barrier, ir.Void, from, ir.None)
	relate(from)
	r.store(r.State(), threadMember(uintptr(vmThread.offset), ir.Word), to)
	r.store(r.State(), threadMember(uintptr(vmLimit.offset), ir.Word), limit)
	r.returnFrom(base, values)
}
