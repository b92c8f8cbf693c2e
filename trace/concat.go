package trace

import (
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"slices"
)

func (r *Recorder) concat() { r.concatFrom(r.in, 0, int(r.in.C), r.get(int(r.in.C))) }

// concatFrom goes on with an OpConcat whose frame is some slots from the running one, and whose operands
// end with a value at slot last. It works from the right, as the interpreter does.
func (r *Recorder) concatFrom(in *interp.Instr, frame, last int, right value) {
	first := int(in.B)
	if interp.IsText(right.seen) {
		parts := []value{right}
		for ; last > first && interp.IsText(*r.vm.Base.At(frame + last - 1)); last-- {
			parts = append(parts, r.get(frame+last-1))
		}
		if len(parts) > 1 {
			right = value{r.joinBackward(parts), r.vm.Empty}
		}
	}
	if last == first {
		r.discardFrom(frame + first)
		r.base += frame
		r.set(int(in.A), right.ref)
		return
	}
	left := r.typed(r.get(frame + last - 1))
	right = r.typed(right)
	handler := r.eitherMetamethod(left, right, interp.MetaConcat)
	r.prepareInterrupt(frame+last-1, handler, 2)
	r.prune(last - 1)
	r.base += frame
	r.interrupt(last-1, in, handler, left, right)
}

// joinBackward concatenates strings and numbers that are listed from the last to the first.
func (r *Recorder) joinBackward(parts []value) ir.Ref {
	r.allocates()
	if len(parts) == 2 && parts[0].seen.IsString() && parts[1].seen.IsString() && r.failed(ir.GuessValue) == 0 {
		return r.made(r.callGo(concatCallee, ir.String, r.typed(parts[1]).ref, r.typed(parts[0]).ref))
	}
	for _, part := range parts {
		r.guard(ir.ULt, r.box(part.ref), r.tagLimit(heap.TagString+1))
	}
	joined, n := ir.None, 0
	for i, part := range slices.Backward(parts) {
		if n == 0 && joined != ir.None {
			r.store(r.State(), vmScratch, r.box(joined))
			n++
		}
		r.store(r.State(), vmScratch.plus(n), r.box(part.ref))
		if n++; n == interp.ScratchSize || i == 0 {
			joined, n = r.made(r.callGo(joinCallee, ir.String, r.Int(int32(n)))), 0
		}
	}
	return joined
}

// made leaves the instruction to the interpreter if a helper has found no memory.
func (r *Recorder) made(object ir.Ref) ir.Ref {
	r.guardTo(r.in, ir.Safepoint, ir.Ne, object, r.Object(r.typeOf(object), 0))
	return object
}
