package interp

import "moontrace/heap"

// A numeric for loop has three hidden slots: index, limit and step. Most loops are counted. Their slots hold
// 32-bit integers, which compiled code takes up without converting or checking them. All three still look like
// numbers, and the step tells the two kinds apart: a counted loop's is a NaN that no program can make.

// The bounds of a counted loop. The end of its range that is the lower one, if it runs at all, is not negative.
const (
	CountLimit = 1 << 30
	StepLimit  = 1 << 29
)

// StepTag is the upper half of a counted loop's step.
const StepTag heap.Value = 0x7ff9 << 48

// Count returns the form of an integer in a hidden slot.
func Count(i int32) heap.Value { return heap.Value(uint32(i)) }

// IsCounted tells the kind of a loop from its step.
func IsCounted(step heap.Value) bool { return step>>32 == StepTag>>32 }

// CanCount reports whether a loop that starts with these values is counted.
func CanCount(index, limit, step heap.Value) bool {
	from, to, by := int32(index.Float()), int32(limit.Float()), int32(step.Float())
	if heap.Number(float64(from)) != index || float64(to) != limit.Float() || float64(by) != step.Float() {
		return false
	}
	if by < 0 {
		from, to, by = to, from, -by
	}
	return uint32(by-1) < StepLimit && uint32(from) < CountLimit && to < CountLimit
}

// Uncount turns a loop into the general kind, if it is counted.
func Uncount(loop heap.Slots) {
	if IsCounted(*loop.At(2)) {
		for i := range 3 {
			*loop.At(i) = heap.Int(int(int32(*loop.At(i))))
		}
	}
}

// loops yields the hidden slots of the loops that a frame is in.
func (f Frame) loops(yield func(heap.Slots) bool) {
	p := f.Proto()
	for in := f.pc; p != nil && p.Index(in) < len(p.Code); in = in.Plus(1) {
		if in.Op == OpForLoop && in.Target().Address() <= f.pc.Address() && !yield(f.Base.Plus(int(in.A))) {
			return
		}
	}
}

// uncountLoops makes the hidden slots of a frame fit to be seen and changed.
func (f Frame) uncountLoops() {
	for loop := range f.loops {
		Uncount(loop)
		f.vm.Disturbed = true
	}
}

// noteLoopChange comes when the debug library assigns to a slot. Traces take limits and steps from the code.
func (f Frame) noteLoopChange(place *heap.Value) {
	for loop := range f.loops {
		if p := f.Proto(); !p.LoopChanged && (place == loop.At(1) || place == loop.At(2)) {
			p.LoopChanged = true
			f.vm.flushTraces()
		}
	}
}

func (vm *VM) prepareLoop(in *Instr) {
	loop := vm.Base.Plus(int(in.A))
	for i, name := range [...]string{"initial value", "limit", "step"} {
		f, ok := ToNumber(*loop.At(i))
		if !ok {
			vm.runtimeError("'for' %s must be a number", name)
		}
		*loop.At(i) = heap.Number(f)
	}
	index, limit, step := *loop.At(0), *loop.At(1), *loop.At(2)
	if !InRange(index.Float(), limit.Float(), step) {
		vm.PC = heap.PtrTo(in.Target())
		return
	}
	if *loop.At(3) = index; CanCount(index, limit, step) {
		*loop.At(0), *loop.At(1), *loop.At(2) = Count(int32(index.Float())), Count(int32(limit.Float())), StepTag|Count(int32(step.Float()))
	}
	vm.next()
}

// InRange reports whether a loop of the general kind goes on. The sign bit of the step gives the direction.
func InRange(index, limit float64, step heap.Value) bool {
	if int64(step) < 0 {
		return index >= limit
	}
	return index <= limit
}
