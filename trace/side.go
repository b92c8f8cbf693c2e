package trace

import (
	"moontrace/asm"
	"moontrace/ir"
)

// Parent is the exit from which a side trace starts.
type Parent struct {
	Trace    *ir.Trace
	Snapshot *ir.Snapshot
	Values   []asm.Value
	Heritage Heritage
}

// BeginSide starts a trace at an exit that the VM has just taken. It refuses if too many have begun there in a row.
func (r *Recorder) BeginSide(parent Parent, lease *Lease) bool {
	r.begin(lease)
	resume := parent.Snapshot.Resume
	r.floor, r.base, r.results = parent.Heritage.floor, int(resume.Base), int(resume.Results)
	r.rootPolls = parent.Heritage.rootPolls
	if resume.Reason == ir.Speculation {
		if r.Heritage.site = r.site(); parent.Heritage.site == r.site() {
			r.failures = parent.Heritage.failures
		}
		if r.failures[resume.Guess]++; r.failures[resume.Guess] > tooManyFailures {
			return false
		}
		r.site().failures[resume.Guess] = max(r.failed(resume.Guess), r.failures[resume.Guess])
	}
	r.RawFloats = parent.Trace.RawFloats
	r.scratch = append(r.scratch, make([]ir.Ref, len(parent.Trace.Code))...)
	heir := heir{r, parent.Trace, r.scratch}
	for _, v := range parent.Values {
		heir.copies[v.Ref] = r.Emit(ir.Instr{Op: ir.Param, Type: parent.Trace.At(v.Ref).Type, K: int64(v.Location)})
	}
	for _, entry := range parent.Snapshot.Entries {
		if ref := heir.take(entry.Ref); entry.Upvalue {
			r.pending = append(r.pending, capture{int(entry.Slot), ref})
		} else {
			r.put(int(entry.Slot), slot{ref, true})
		}
	}
	for _, ref := range parent.Snapshot.Stores {
		heir.replay(ref)
	}
	r.trustFrame()
	if len(parent.Snapshot.Stores) > 0 {
		r.allocates() // What was sunk in the parent may be real here.
	}
	return true
}

// heir brings a parent's values into a side trace.
type heir struct {
	*Recorder
	parent *ir.Trace
	copies []ir.Ref
}

func (h heir) take(ref ir.Ref) ir.Ref {
	if ref == ir.None {
		return ref
	}
	if h.copies[ref] == ir.None {
		h.copies[ref] = h.replay(ref)
	}
	return h.copies[ref]
}

// replay emits a constant or a sunk instruction again.
func (h heir) replay(ref ir.Ref) ir.Ref {
	in := *h.parent.At(ref)
	in.A, in.B, in.C, in.Sunk = h.take(in.A), h.take(in.B), h.take(in.C), false
	return h.Emit(in)
}
