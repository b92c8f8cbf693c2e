package opt

import (
	"slices"

	"moontrace/ir"
)

// Sinking. Forwarding has already removed the loads from an object that stays inside the trace. What
// keeps it alive is its own stores and the snapshots, so the exits can build it instead.

func (o *Optimizer) sink() bool {
	if !o.findObjects() || !o.sinkObjects() {
		return o.sinkConversions()
	}
	o.dropCollectorChecks()
	o.sinkConversions()
	o.listSunkStores()
	o.swept = false
	return true
}

// sinkObjects marks the objects that need not exist, with their stores, and reports whether there are any.
func (o *Optimizer) sinkObjects() (found bool) {
	t := &o.work.Trace
	o.marks = zeroed(o.marks, len(t.Code))
	o.marks[ir.None] = true
	for r := range t.Code {
		if in := &t.Code[r]; o.cells[r].object == ir.None {
			o.keep(o.cells[in.A].object)
			o.keep(o.cells[in.B].object)
			o.keep(o.cells[in.C].object)
		}
	}
	for r, c := range o.cells {
		if !o.marks[c.object] {
			t.Code[r].Sunk, found = true, true
		}
	}
	return found
}

// keep marks an object as real, and with it those stored in it.
func (o *Optimizer) keep(object ir.Ref) {
	if o.marks[object] {
		return
	}
	o.marks[object] = true
	for store := o.cells[object].previous; store != ir.None; store = o.cells[store].previous {
		o.keep(o.cells[o.work.At(store).C].object)
	}
}

// dropCollectorChecks removes the guards that stop for the collector, if nothing is left that could allocate.
func (o *Optimizer) dropCollectorChecks() {
	t := &o.work.Trace
	if t.Runtime == nil || t.Runtime.Pending == 0 || slices.ContainsFunc(t.Code, func(in ir.Instr) bool {
		return in.Op == ir.Alloc && !in.Sunk || in.Op == ir.CallIf || in.Op == ir.Call && !t.Callees[in.K].C
	}) {
		return
	}
	for r := range t.Code {
		if load := t.At(t.Code[r].A); t.Code[r].Op == ir.Guard && load.Op == ir.Load && t.At(load.A).Op == ir.State && load.K == t.Runtime.Pending {
			t.Code[r], *load = ir.Instr{}, ir.Instr{}
		}
	}
}

// sinkConversions marks those that only snapshots and sunk stores use, and reports whether there are any.
func (o *Optimizer) sinkConversions() (found bool) {
	code := o.work.Code
	o.marks = zeroed(o.marks, len(code))
	used := o.marks
	for r := range code {
		if code[r].Op == ir.Phi {
			used[code[r].B] = true
		}
	}
	for r := len(code) - 1; r > 0; r-- {
		in := &code[r]
		if !used[r] && (in.Op == ir.Box || isCount(in) || in.Op == ir.ToFloat && code[in.A].Type == ir.Int) {
			in.Sunk, found = true, true
		}
		if !in.Sunk {
			used[in.A], used[in.B], used[in.C] = true, true, true
		}
	}
	return found
}

// listSunkStores gives each guard a snapshot with the stores that its sunk objects have had so far.
func (o *Optimizer) listSunkStores() {
	t := &o.work.Trace
	o.renamed = zeroed(o.renamed, len(t.Code))
	o.snapshotIDs = o.snapshotIDs[:0]
	for id := range t.Snapshots {
		o.snapshotIDs = append(o.snapshotIDs, ir.SnapshotID(id))
	}
	for r := range t.Code {
		in := &t.Code[r]
		if !in.Op.Is(ir.Guards) {
			continue
		}
		latest := &o.snapshotIDs[in.Snapshot]
		snapshot, start := t.Snapshots[*latest], len(o.stores)
		for _, entry := range snapshot.Entries {
			o.collectStores(entry.Ref, ir.Ref(r))
		}
		stores := o.stores[start:]
		slices.Sort(stores)
		if slices.Equal(stores, snapshot.Stores) {
			o.stores = o.stores[:start]
		} else {
			snapshot.Stores, *latest = stores, ir.SnapshotID(len(t.Snapshots))
			t.Snapshots = append(t.Snapshots, snapshot)
		}
		in.Snapshot = *latest
	}
}

// collectStores appends the stores that fill the sunk objects which a value reaches at a guard.
func (o *Optimizer) collectStores(value, guard ir.Ref) {
	object, lastSeenAt := o.cells[value].object, o.renamed
	if !o.work.At(object).Sunk || lastSeenAt[object] == guard {
		return
	}
	lastSeenAt[object] = guard
	for store := o.cells[object].previous; store != ir.None; store = o.cells[store].previous {
		if overwritten := o.cells[store].overwritten; store < guard && (overwritten == ir.None || overwritten > guard) {
			o.stores = append(o.stores, store)
			o.collectStores(o.work.At(store).C, guard)
		}
	}
}
