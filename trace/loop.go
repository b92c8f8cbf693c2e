package trace

import (
	"math"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/opt"
)

const narrowing = opt.Narrow

// endOfLoop returns the first instruction after a loop.
func (r *Recorder) endOfLoop(header *interp.Instr) *interp.Instr {
	if header.Op != interp.OpLoop {
		return header.Plus(1)
	}
	return header.Plus(max(r.proto.Code[r.proto.Index(header)].Jump()+1, 2))
}

// meetLoop is for a loop header in the middle of a recording. Most end it.
func (r *Recorder) meetLoop() {
	in := r.in
	switch {
	case in == r.root && r.base == 0:
		r.closeLoop()
	case in == r.unrolled && r.isConstant(r.get(int(in.A)).ref) && !r.isLong():
	case in.Op == interp.OpIteratorLoop && r.slots[r.base+int(in.A)+slotBias].ref == r.Value(heap.Nil):
	default:
		r.prune(math.MaxInt16)
		r.link(in)
	}
}

func (r *Recorder) closeLoop() {
	r.adoptPending()
	r.exit = exit{pc: r.root, reason: ir.Safepoint}
	r.Emit(ir.Instr{Op: ir.Exit})
	r.Emit(ir.Instr{Op: ir.Repeat})
	r.Ending = Looped
}
