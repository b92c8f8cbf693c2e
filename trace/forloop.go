package trace

import (
	"math"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

// The numeric for loop, which is counted or general as in the interpreter. One that has been both is made
// general, so that a single trace serves it.

const (
	// maxLoopLimit is what a general loop's root makes sure of once, so that an Int index needs no check for overflow.
	maxLoopLimit = 1 << 30
	// maxUnrolled bounds the bytecodes that unrolling a loop repeats.
	maxUnrolled = 160
	// manyRounds is how many pay for working out beforehand how far a loop can run unchecked.
	manyRounds = 8
	// loopKind is the guess at whether a loop is counted.
	loopKind = ir.GuessClass
)

// control is the hidden variables of a numeric for loop. Index and step are both Int or both Float.
type control struct {
	index, limit, step ir.Ref
	down, counted      bool
	long               bool // It is the root of the trace, counts up, and has many rounds to go.
}

func (r *Recorder) control(index, limit, step value) control {
	c := control{down: int64(step.seen) < 0}
	if !isInt(index.seen) || !isInt(step.seen) || !r.narrows() {
		c.index, c.limit, c.step = r.float(index), r.float(limit), r.float(step)
		r.expect(c.down, ir.Lt, r.convert(ir.Bits, ir.Word, c.step), r.Word(0))
		return c
	}
	c.index, c.step = r.integer(index, exactly), r.integer(step, exactly)
	r.expect(c.down, ir.Lt, c.step, r.Int(0))
	if isInt(limit.seen) {
		c.limit = r.integer(limit, anyZeroes)
	} else {
		c.limit = r.float(limit)
	}
	return c
}

// inRange goes to another instruction unless the index is, or is not, within the limit.
func (r *Recorder) inRange(other *interp.Instr, holds bool, c control) {
	cond := ir.Le
	if c.down {
		cond = ir.Ge
	}
	if r.typeOf(c.index) != r.typeOf(c.limit) {
		c.index = r.convert(ir.ToFloat, ir.Float, c.index)
	}
	if !c.long {
		r.fork(other, holds, cond, c.index, c.limit)
		return
	}
	saved := r.exit
	r.exit = exit{pc: other, reason: ir.Branch, guess: ir.GuessCount}
	r.guard(cond, c.index, c.limit)
	r.exit = saved
}

func (r *Recorder) forPrepare() {
	first, header := int(r.in.A), r.in.Target().Plus(-1)
	index, limit, step := r.get(first), r.get(first+1), r.get(first+2)
	if !isNumeric(index.seen) || !isNumeric(limit.seen) || !isNumeric(step.seen) {
		r.leave()
	}
	index, limit, step = r.coerce(index), r.coerce(limit), r.coerce(step)
	c := r.control(index, limit, step)
	if !interp.InRange(index.seen.Float(), limit.seen.Float(), step.seen) {
		r.inRange(r.in, false, c)
		return
	}
	rounds := math.Floor((limit.seen.Float()-index.seen.Float())/step.seen.Float()) + 1
	c.counted = interp.CanCount(index.seen, limit.seen, step.seen) && r.typeOf(c.index) == ir.Int && r.typeOf(c.limit) == ir.Int
	switch body := float64(r.in.Aux / interp.InstrSize); {
	case r.typeOf(c.index) == ir.Float:
		r.set(first, c.index, c.limit, c.step, c.index)
		r.inRange(r.in.Target(), true, c)
	case r.isConstant(c.index) && r.isConstant(c.limit) && r.isConstant(c.step) && r.unrolled == nil &&
		rounds <= float64(r.Limits.Unroll) && rounds*body <= maxUnrolled:
		r.unrolled = header
		r.setControl(first, c)
		r.set(first+3, c.index)
	default:
		if c.counted = c.counted && !r.site().uncounted; c.counted {
			r.guardCountable(c)
		}
		// One step back, the loop's own trace can run the first round too.
		c.index = r.op(ir.SubChecked, ir.Int, c.index, c.step)
		r.setControl(first, c)
		r.in = header
		r.prune(math.MaxInt16)
		r.link(header)
	}
}

// guardCountable does what interp.CanCount does for Ints.
func (r *Recorder) guardCountable(c control) {
	from, to, by := c.index, c.limit, r.plus(c.step, -1)
	if c.down {
		from, to, by = to, from, r.plus(c.step, interp.StepLimit)
	}
	r.guess(loopKind, ir.ULt, by, r.Int(interp.StepLimit))
	r.guess(loopKind, ir.ULt, from, r.Int(interp.CountLimit))
	r.guess(loopKind, ir.Lt, to, r.Int(interp.CountLimit))
}

func (r *Recorder) setControl(first int, c control) {
	if c.counted {
		r.set(first, r.countOf(c.index), r.countOf(c.limit), r.op(ir.Or, ir.Value, r.countOf(c.step), r.Value(interp.StepTag)))
	} else {
		r.set(first, c.index, c.limit, c.step)
	}
}

// countOf gives an Int the form of an interp.Count.
func (r *Recorder) countOf(i ir.Ref) ir.Ref { return r.convert(ir.ZeroExtend, ir.Value, i) }

// counted returns the Int in an interp.Count, which is known to lie between two bounds.
func (r *Recorder) counted(count ir.Ref, lo, hi int32) ir.Ref {
	return r.Emit(ir.Instr{Op: ir.Narrow, Type: ir.Int, A: count, K: ir.Bounds(lo, hi)})
}

// loopConstant returns a loop's step or limit, if the code before the loop shows that it is a constant.
func (r *Recorder) loopConstant(slot int) (heap.Value, bool) {
	at := r.in.Target().Plus(-1)
	for i := int(r.in.A) + 2; i >= slot; i-- {
		if r.proto.LoopChanged || r.proto.Flow().IsJoin(r.proto.Index(at)) {
			return heap.Nil, false
		}
		held := *r.vm.Base.At(i)
		if interp.IsCounted(*r.vm.Base.At(int(r.in.A) + 2)) {
			held = heap.Int(int(int32(held)))
		}
		if at = at.Plus(-1); at.Op != interp.OpConstant || int(at.A) != i || at.K != held {
			return heap.Nil, false
		}
	}
	return at.K, true
}

// countedControl takes up the hidden slots of a counted loop.
func (r *Recorder) countedControl(first int) control {
	step := r.get(first + 2)
	c := control{down: int32(step.seen) < 0, counted: true}
	least, most := int32(1), int32(interp.StepLimit)
	if _, constant := r.loopConstant(first + 2); constant {
		least, most = int32(step.seen), int32(step.seen)
		r.guess(loopKind, ir.Eq, r.box(step.ref), r.Value(step.seen))
	} else {
		if c.down {
			least, most = -most, -least
		}
		above := r.op(ir.Sub, ir.Word, r.convert(ir.Bits, ir.Word, r.box(step.ref)), r.Word(uint64(interp.StepTag|interp.Count(least))))
		r.guess(loopKind, ir.ULt, above, r.Word(interp.StepLimit))
	}
	c.step = r.counted(r.box(step.ref), least, most)
	// The index may be one step short of the loop's start.
	if index, limit := r.box(r.get(first).ref), r.box(r.get(first+1).ref); c.down {
		c.index, c.limit = r.counted(index, math.MinInt32-most, interp.CountLimit-least), r.counted(limit, 0, interp.CountLimit)
	} else {
		c.index, c.limit = r.counted(index, -most, interp.CountLimit), r.counted(limit, math.MinInt32, interp.CountLimit)
	}
	if limit, constant := r.loopConstant(first + 1); constant {
		c.limit = r.Int(int32(limit.Float()))
	}
	return c
}

// generalControl takes up the hidden slots of any other.
func (r *Recorder) generalControl(first int) control {
	if step := r.get(first + 2); r.typeOf(step.ref) == ir.Value {
		r.guess(loopKind, ir.Ne, r.op(ir.Shr, ir.Word, r.convert(ir.Bits, ir.Word, step.ref), r.Int(32)), r.Word(uint64(interp.StepTag>>32)))
	}
	get := func(slot int) value {
		if k, constant := r.loopConstant(slot); constant {
			return r.literal(k)
		}
		return r.get(slot)
	}
	index, limit, step := r.get(first), get(first+1), get(first+2)
	if !index.seen.IsNumber() || !limit.seen.IsNumber() || !step.seen.IsNumber() {
		r.leave()
	}
	if !isInt(heap.Number(index.seen.Float() + step.seen.Float())) {
		r.site().floats = true
	}
	c := r.control(index, limit, step)
	if r.in == r.root && r.typeOf(c.limit) == ir.Int && !c.down && limit.seen.Float() < maxLoopLimit {
		r.guard(ir.Lt, c.limit, r.Int(maxLoopLimit))
	}
	return c
}

func (r *Recorder) forLoop() {
	first := int(r.in.A)
	loop := r.vm.Base.Plus(first)
	// The slots are as the trace has made them, or as a root had better find them.
	if step := r.get(first + 2); r.typeOf(step.ref) != ir.Value || r.in == r.root && r.site().uncounted {
		interp.Uncount(loop)
	}
	var c control
	var goesOn bool
	if step := *loop.At(2); interp.IsCounted(step) {
		c = r.countedControl(first)
		goesOn = interp.InRange(float64(int32(*loop.At(0))+int32(step)), float64(int32(*loop.At(1))), heap.Int(int(int32(step))))
		if r.site().uncounted && r.in != r.unrolled {
			c.counted = false
			r.setControl(first, c)
			r.exit = exit{pc: r.in}
			interp.Uncount(loop)
		}
		c.long = r.in == r.root && !c.down && (int(int32(*loop.At(1)))-int(int32(*loop.At(0))))/int(int32(step)) >= manyRounds
		c.index = r.op(ir.Add, ir.Int, c.index, c.step)
	} else {
		c, goesOn = r.generalControl(first), interp.InRange(loop.At(0).Float()+step.Float(), loop.At(1).Float(), step)
		if r.typeOf(c.index) == ir.Float {
			c.index = r.op(ir.Add, ir.Float, c.index, c.step)
		} else {
			c.index = r.op(ir.AddChecked, ir.Int, c.index, c.step)
		}
	}
	if goesOn {
		r.inRange(r.in.Plus(1), true, c)
	}
	if r.set(first+3, c.index); c.counted {
		r.set(first, r.countOf(c.index))
	} else {
		r.set(first, c.index)
	}
	if !goesOn {
		r.inRange(r.in.Target(), false, c)
		r.unrolled = nil
	}
}
