package opt

import (
	"slices"

	"moontrace/ir"
)

// Each round of a counted loop polls, tests its limit and checks its bounds. One test can stand for all three: of
// the index against the first value at which any is due. When that fails, the round starts again outside the loop.

const (
	// workPerPoll is about how many instructions a loop may run without a Poll.
	workPerPoll = 1 << 22
	maxStride   = 1 << 29
)

func (o *Optimizer) mergeLoopTests() bool {
	t := &o.work.Trace
	poll, test := o.findLoopTests()
	if test == ir.None || slices.ContainsFunc(t.Code[test:], o.mayTakeLong) {
		return false
	}
	next, limit := t.At(test).A, t.At(test).B
	index, step := t.At(next).A, t.At(next).B
	if t.At(test).Cond != ir.Le || t.At(next).Op != ir.Add || t.At(index).Op != ir.Phi || t.At(index).B != next || !o.areInvariant(step, limit) {
		return false
	}
	end, start := ir.Ref(len(t.Code)), t.At(index).A
	last := limit // The last value of next that needs no test.
	for r := test + 1; r < end; r++ {
		if check, ok := o.boundsCheckAt(r); ok && o.staysAboveZero(check, index) {
			if check.root == index {
				check.offset -= t.At(step).K
			}
			last, t.Code[r] = o.compute(ir.Min, last, o.compute(ir.Add, t.At(r).B, o.constant(-check.offset-1))), ir.Instr{}
		}
	}
	rounds := workPerPoll / int64(end-o.loop)
	stride := o.compute(ir.Mul, o.compute(ir.Min, step, o.constant(maxStride/rounds)), o.constant(rounds))
	stop := o.compute(ir.Min, o.compute(ir.Add, last, o.compute(ir.Sub, o.constant(1), step)), o.compute(ir.Add, start, stride))

	snapshot := t.Snapshots[t.At(poll).Snapshot]
	snapshot.Resume.Reason, snapshot.Entries = ir.Branch, slices.Clone(snapshot.Entries)
	t.Code[poll] = ir.Instr{Op: ir.Guard, Cond: ir.Lt, A: index, B: stop, Snapshot: ir.SnapshotID(len(t.Snapshots)), Origin: t.At(test).Origin}
	t.Code[test], t.Snapshots = ir.Instr{}, append(t.Snapshots, snapshot)
	o.list = appendRefs(appendRefs(appendRefs(o.list[:0], 0, o.loop), end, ir.Ref(len(t.Code))), o.loop, end)
	o.reorder(o.list)
	return true
}

// mayTakeLong is true of every call but those of the C library's mathematics.
func (o *Optimizer) mayTakeLong(in ir.Instr) bool {
	return in.Op == ir.Call && (!o.work.Callees[in.K].C || o.work.Callees[in.K].Effect)
}

func (o *Optimizer) areInvariant(refs ...ir.Ref) bool {
	return !slices.ContainsFunc(refs, func(r ir.Ref) bool { return r > o.loop && o.work.At(r).Op != ir.Const })
}

// findLoopTests returns the Poll that starts the loop's body and the test of its limit, or None.
func (o *Optimizer) findLoopTests() (poll, test ir.Ref) {
	t := &o.work.Trace
	for r := o.loop; r != ir.None && int(r) < len(t.Code); r++ {
		switch in := t.At(r); {
		case !in.Op.Is(ir.Guards):
		case poll == ir.None && in.Op == ir.Poll:
			poll = r
		default:
			resume := t.Snapshots[in.Snapshot].Resume
			if poll == ir.None || resume.Reason != ir.Branch || resume.Guess != ir.GuessCount {
				return ir.None, ir.None
			}
			if in.Cond == ir.Ge {
				in.A, in.B, in.Cond = in.B, in.A, ir.Le
			}
			return poll, r
		}
	}
	return ir.None, ir.None
}

// staysAboveZero reports whether a check follows the loop's index, and one ahead of the loop has passed for a lower value.
func (o *Optimizer) staysAboveZero(check boundsCheck, index ir.Ref) bool {
	t := &o.work.Trace
	if next := t.At(index).B; check.root != next && (check.root != index || t.At(t.At(next).B).Op != ir.Const) {
		return false
	}
	origin, start := splitConstant(t, t.At(index).A)
	for r := range o.loop {
		if earlier, ok := o.boundsCheckAt(r); ok && earlier.root == origin && earlier.offset <= start+check.offset && o.isSize(t.At(r).B) {
			return true
		}
	}
	return false
}

// isSize reports whether an Int cannot be negative.
func (o *Optimizer) isSize(r ir.Ref) bool {
	in := o.work.At(r)
	return in.Op == ir.Const && in.K >= 0 || in.Op == ir.Load && in.Access.Class != ir.ClassRaw
}
