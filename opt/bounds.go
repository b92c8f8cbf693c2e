package opt

import (
	"slices"

	"moontrace/ir"
)

// Bounds checks in loops. One check ahead of the loop for its last index would fail on every entry to a
// loop that ends early or grows its array. Instead, all checks of one index plus constants against
// invariant sizes become one, against a limit computed ahead of the loop. That check fails only in an
// iteration that would have left the trace anyway.

// boundsCheck is a guard that root + offset is below an invariant size.
type boundsCheck struct {
	guard, root ir.Ref
	offset      int64
}

func (o *Optimizer) mergeBoundsChecks() bool {
	if o.loop == ir.None {
		return false
	}
	t := &o.work.Trace
	end := ir.Ref(len(t.Code))
	checks := o.checks[:0]
	for r := o.loop; r < end; r++ {
		if check, ok := o.boundsCheckAt(r); ok {
			checks = append(checks, check)
		}
	}
	o.checks = checks
	slices.SortStableFunc(checks, func(x, y boundsCheck) int { return int(x.root) - int(y.root) })
	for len(checks) > 0 {
		n := 1
		for n < len(checks) && checks[n].root == checks[0].root {
			n++
		}
		if n > 1 {
			o.mergeChecks(checks[:n])
		}
		checks = checks[n:]
	}
	if int(end) == len(t.Code) {
		return false
	}
	o.placeChecks(end)
	return true
}

// boundsCheckAt wants a Speculation snapshot, as only that is right for a guard that fails early.
func (o *Optimizer) boundsCheckAt(r ir.Ref) (check boundsCheck, ok bool) {
	t := &o.work.Trace
	in := t.At(r)
	if in.Op != ir.Guard || t.At(in.A).Type != ir.Int || t.Snapshots[in.Snapshot].Resume.Reason != ir.Speculation {
		return check, false
	}
	if in.Cond == ir.UGt {
		in.A, in.B, in.Cond = in.B, in.A, ir.ULt
	}
	root, offset := splitConstant(t, in.A)
	return boundsCheck{r, root, offset}, in.Cond == ir.ULt && (in.B < o.loop || t.At(in.B).Op == ir.Const)
}

// mergeChecks lets the first guard check the lowest index against the least room that any array has.
func (o *Optimizer) mergeChecks(checks []boundsCheck) {
	t := &o.work.Trace
	first := checks[0]
	lowest := slices.MinFunc(checks, func(x, y boundsCheck) int { return int(x.offset - y.offset) }).offset
	guard, limit := t.Code[first.guard], ir.None
	for _, check := range checks {
		room := t.At(check.guard).B
		if check.offset != lowest {
			room = o.compute(ir.Add, room, o.constant(lowest-check.offset))
		}
		if limit != ir.None {
			room = o.compute(ir.Min, limit, room)
		}
		limit, t.Code[check.guard] = room, ir.Instr{}
	}
	guard.B = o.compute(ir.Max, limit, o.constant(0))
	switch lowest {
	case first.offset:
	case 0:
		guard.A = first.root
	default:
		guard.A = o.compute(ir.Add, first.root, o.constant(lowest))
	}
	t.Code[first.guard] = guard
}

func (o *Optimizer) constant(k int64) ir.Ref {
	return o.add(ir.Instr{Op: ir.Const, Type: ir.Int, K: k})
}

// compute adds an operation on Ints, unless its result is plain.
func (o *Optimizer) compute(op ir.Op, x, y ir.Ref) ir.Ref {
	left, leftKnown := o.work.Constant(x)
	right, rightKnown := o.work.Constant(y)
	switch {
	case leftKnown && rightKnown:
		result, _ := evaluateInteger(op, ir.Int, left, right)
		return o.constant(int64(int32(result)))
	case op == ir.Add && rightKnown && right == 0:
		return x
	case leftKnown && op == ir.Min:
		x, y = y, x
	}
	return o.add(ir.Instr{Op: op, Type: ir.Int, A: x, B: y})
}

// placeChecks puts each instruction from end on before the guard whose index it is, or else before the loop.
func (o *Optimizer) placeChecks(end ir.Ref) {
	code := o.work.Code
	o.marks = zeroed(o.marks, len(code))
	for _, check := range o.checks {
		o.marks[code[check.guard].A] = true
	}
	order := appendRefs(o.list[:0], 0, o.loop)
	for r := end; int(r) < len(code); r++ {
		if !o.marks[r] {
			order = append(order, r)
		}
	}
	for r := o.loop; r < end; r++ {
		if code[r].A >= end {
			order = append(order, code[r].A)
		}
		order = append(order, r)
	}
	o.list = order
	o.reorder(order)
}

// mergeSizeChecks makes one of the checks of a size against constants, as long as no branch comes between them.
func (o *Optimizer) mergeSizeChecks() (merged bool) {
	const recent = 8
	t := &o.work.Trace
	var buffer [recent]ir.Ref
	open := buffer[:0]
	for r := range t.Code {
		switch in := &t.Code[r]; {
		case in.Op == ir.Loop || in.Op.Is(ir.Guards) && t.Snapshots[in.Snapshot].Resume.Reason == ir.Branch:
			open = open[:0]
		case in.Op != ir.Guard || in.Cond != ir.UGt || t.At(in.B).Op != ir.Const || t.At(in.A).Access.Class != ir.ClassExtent ||
			t.Snapshots[in.Snapshot].Resume.Reason != ir.Speculation:
		default:
			i := slices.IndexFunc(open, func(first ir.Ref) bool { return t.At(first).A == in.A })
			if i < 0 || uint32(t.At(in.B).K) < uint32(t.At(t.At(open[i]).B).K) {
				open = append(open[:min(len(open), recent-1)], ir.Ref(r))
			} else {
				t.At(open[i]).B, *in, merged = in.B, ir.Instr{}, true
			}
		}
	}
	return merged
}
