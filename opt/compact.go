package opt

import (
	"slices"

	"moontrace/ir"
)

func appendRefs(list []ir.Ref, from, to ir.Ref) []ir.Ref {
	for r := from; r < to; r++ {
		list = append(list, r)
	}
	return list
}

// reorder puts the instructions in a new order, which lists each once. No snapshots may share entries.
func (o *Optimizer) reorder(order []ir.Ref) {
	t := &o.work.Trace
	o.renamed = zeroed(o.renamed, len(t.Code))
	for i, r := range order {
		o.renamed[r] = ir.Ref(i)
	}
	code := slices.Grow(o.code[:0], len(order))
	for _, r := range order {
		code = o.appendRenamed(code, r)
	}
	o.code, t.Code, o.loop = t.Code, code, o.renamed[o.loop]
	o.renameSnapshots(t.Snapshots)
}

func (o *Optimizer) appendRenamed(code []ir.Instr, r ir.Ref) []ir.Instr {
	code = append(code, o.work.Code[r])
	in := &code[len(code)-1]
	in.A, in.B, in.C = o.renamed[in.A], o.renamed[in.B], o.renamed[in.C]
	return code
}

func (o *Optimizer) renameSnapshots(snapshots []ir.Snapshot) {
	for i := range snapshots {
		entries, stores := snapshots[i].Entries, snapshots[i].Stores
		for j := range entries {
			entries[j].Ref = o.renamed[entries[j].Ref]
		}
		for j := range stores {
			stores[j] = o.renamed[stores[j]]
		}
	}
}

// compact returns the finished trace, without Nops and unused snapshots. Each call has its own Args
// right before it, so a back end never sees them shared.
func (o *Optimizer) compact() *ir.Trace {
	work := &o.work.Trace
	o.renamed = zeroed(o.renamed, len(work.Code))
	code := zeroed(o.code, 1)
	place := func(r int) {
		code = o.appendRenamed(code, ir.Ref(r))
		o.renamed[r] = ir.Ref(len(code) - 1)
	}
	for r := 1; r < len(work.Code) && work.Code[r].Op <= ir.Param; r++ {
		if work.Code[r].Op == ir.Param {
			place(r)
		}
	}
	for r := range work.Code {
		if op := work.Code[r].Op; op != ir.Nop && op <= ir.Base {
			place(r)
		}
	}
	for r := range work.Code {
		if in := &work.Code[r]; in.Op > ir.Param && in.Op != ir.Args {
			if in.Op == ir.Call {
				code = o.appendArgs(code, in.C)
			}
			place(r)
		}
	}
	for r := o.loop + 1; o.loop != ir.None && (work.Code[r].Op == ir.Phi || work.Code[r].Op == ir.Nop); r++ {
		code[o.renamed[r]].B = o.renamed[work.Code[r].B]
	}
	o.code = code
	result := &ir.Trace{Code: slices.Clone(code), Callees: slices.Clone(work.Callees), Runtime: work.Runtime, RawFloats: work.RawFloats}
	o.compactSnapshots(result)
	return result
}

func (o *Optimizer) appendArgs(code []ir.Instr, r ir.Ref) []ir.Instr {
	if in := o.work.At(r); in.Op == ir.Args {
		code = o.appendRenamed(o.appendArgs(code, in.B), r)
		o.renamed[r] = ir.Ref(len(code) - 1)
	}
	return code
}

// compactSnapshots gives the result the snapshots that it uses, numbered in the order of their first use.
func (o *Optimizer) compactSnapshots(result *ir.Trace) {
	old := o.work.Snapshots
	o.snapshotIDs = zeroed(o.snapshotIDs, len(old))
	numbers, count := o.snapshotIDs, ir.SnapshotID(0) // From 1, so that 0 means unused.
	for r := range result.Code {
		if in := &result.Code[r]; in.Op.Is(ir.Guards) {
			if numbers[in.Snapshot] == 0 {
				count++
				numbers[in.Snapshot] = count
			}
			in.Snapshot = numbers[in.Snapshot] - 1
		}
	}
	result.Snapshots = make([]ir.Snapshot, count)
	for id, number := range numbers {
		if number != 0 {
			result.Snapshots[number-1] = old[id]
		}
	}
	detachSnapshots(result.Snapshots)
	o.renameSnapshots(result.Snapshots)
}

// detachSnapshots gives each snapshot lists of its own.
func detachSnapshots(snapshots []ir.Snapshot) {
	var entryCount, storeCount int
	for i := range snapshots {
		entryCount += len(snapshots[i].Entries)
		storeCount += len(snapshots[i].Stores)
	}
	entries, stores := make([]ir.Entry, entryCount), make([]ir.Ref, storeCount)
	for i := range snapshots {
		snapshot := &snapshots[i]
		n, m := copy(entries, snapshot.Entries), copy(stores, snapshot.Stores)
		snapshot.Entries, entries = entries[:n:n], entries[n:]
		snapshot.Stores, stores = stores[:m:m], stores[m:]
	}
}
