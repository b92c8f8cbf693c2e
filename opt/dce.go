package opt

import "moontrace/ir"

// removeDeadCode turns into Nops the instructions that no effect, guard or snapshot needs.
func (o *Optimizer) removeDeadCode() bool {
	if o.swept {
		return false
	}
	o.swept = true
	t := &o.work.Trace
	o.marks, o.visited = zeroed(o.marks, len(t.Code)), zeroed(o.visited, len(t.Snapshots))
	live := o.marks
	for r := len(t.Code) - 1; r > 0; r-- {
		in := &t.Code[r]
		if !live[r] && !mustStay(t, in) {
			continue
		}
		live[r] = true
		if in.Op == ir.Phi {
			o.revive(in.B)
		}
		live[in.A], live[in.B], live[in.C] = true, true, true
		if in.Op.Is(ir.Guards) && !o.visited[in.Snapshot] {
			o.visited[in.Snapshot] = true
			snapshot := &t.Snapshots[in.Snapshot]
			for _, entry := range snapshot.Entries {
				live[entry.Ref] = true
			}
			for _, store := range snapshot.Stores {
				live[store] = true
			}
		}
	}
	for r := range t.Code {
		if !live[r] {
			t.Code[r] = ir.Instr{}
		}
	}
	return true
}

// revive marks what a Phi's next value needs, which the backward sweep has already passed.
func (o *Optimizer) revive(r ir.Ref) {
	if !o.marks[r] {
		o.marks[r] = true
		in := o.work.At(r)
		o.revive(in.A)
		o.revive(in.B)
		o.revive(in.C)
	}
}

func mustStay(t *ir.Trace, in *ir.Instr) bool {
	if in.Op == ir.Call {
		return t.Callees[in.K].Effect
	}
	return in.Op.Is(ir.Effect|ir.Guards) && !in.Sunk || in.Op == ir.Param
}
