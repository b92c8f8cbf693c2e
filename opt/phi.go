package opt

import "moontrace/ir"

// addPhis makes the copy of a loop's body, with the snapshots from firstSnapshot on, refer to the
// previous iteration through Phis.
func (o *Optimizer) addPhis(firstSnapshot int) {
	b, p := &o.work, &o.peeler
	end := ir.Ref(len(b.Code))
	p.carried, p.phis, p.header = zeroed(p.carried, int(b.loop)), p.phis[:0], p.header[:0]
	for r := b.loop + 1; r < end; r++ {
		in := o.carryOperands(b.Code[r])
		b.Code[r] = in
	}
	for _, snapshot := range b.Snapshots[firstSnapshot:] {
		for i := range snapshot.Entries {
			snapshot.Entries[i].Ref = o.carry(snapshot.Entries[i].Ref)
		}
	}
	// The next value of one Phi may be the current value of another.
	for i := 0; i < len(p.phis); i++ { //nolint:intrange // The list grows.
		next := o.carry(p.copies[b.Code[p.phis[i]].A])
		b.Code[p.phis[i]].B = next
	}
	order := appendRefs(o.list[:0], 0, b.loop+1)
	order = append(append(order, p.phis...), p.header...)
	o.list = appendRefs(order, b.loop+1, end)
	o.loop = b.loop
	o.reorder(o.list)
}

func (o *Optimizer) carryOperands(in ir.Instr) ir.Instr {
	in.A, in.B, in.C = o.carry(in.A), o.carry(in.B), o.carry(in.C)
	return in
}

// carry returns what holds the value that r has inside the loop.
func (o *Optimizer) carry(r ir.Ref) ir.Ref {
	if r > o.work.loop || o.peeler.copies[r] == r {
		return r
	}
	return o.carryVariant(r)
}

func (o *Optimizer) carryVariant(r ir.Ref) ir.Ref {
	b, p := &o.work, &o.peeler
	if p.carried[r] != ir.None {
		return p.carried[r]
	}
	in, f := b.Code[r], b.facts[r]
	switch {
	case in.Op == ir.Alloc && o.flags&Sink != 0 && !f.pinned:
		o.carryFields(r)
	case in.Op == ir.Box || isCount(&in) || in.Op == ir.ToFloat || in.Op == ir.Args || in.Op == ir.Add && f.object != ir.None:
		in = o.carryOperands(in)
		if p.carried[r] == ir.None { // An object's fields may have needed it already.
			p.carried[r] = o.addToHeader(in)
		}
	default:
		p.carried[r] = o.add(ir.Instr{Op: ir.Phi, Type: in.Type, A: r})
		p.phis = append(p.phis, p.carried[r])
	}
	return p.carried[r]
}

func (o *Optimizer) addToHeader(in ir.Instr) ir.Ref {
	r := o.add(in)
	o.peeler.header = append(o.peeler.header, r)
	return r
}

// carryFields carries an object that only stack slots and others like it can reach, by building it again
// from Phis of its fields. Nobody can tell it from the original, and with no Phi of their own both can be sunk.
func (o *Optimizer) carryFields(object ir.Ref) {
	b := &o.work
	o.peeler.carried[object] = o.addToHeader(b.Code[object])
	for r := object; r < b.loop; r++ {
		if in := b.Code[r]; in.Op == ir.Store && b.facts[in.A].object == object {
			o.addToHeader(o.carryOperands(in))
		}
	}
}
