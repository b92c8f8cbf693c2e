package trace

import (
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

// Pattern searches are called without a frame. How many results one has is known only once it has run, so it is
// recorded a step late. A search with another outcome leaves the trace with its results, and is not repeated.

// searchArguments returns the running function and its arguments, or nil unless it is a search that can be so called.
func (r *Recorder) searchArguments(row *interp.Builtin) []value {
	kind, args := row.Intrinsic, []value{r.get(interp.FunctionSlot)}
	if kind < interp.StringFind || kind > interp.GMatchStep || r.failed(ir.GuessValue) >= manyShapes {
		return nil
	}
	if kind == interp.GMatchStep {
		return args
	}
	for i := range r.count() {
		args = append(args, r.get(i))
	}
	third := r.optional(args, 3).seen
	switch {
	case len(args) < 3 || !args[1].seen.IsString() || !args[2].seen.IsString():
	case kind != interp.StringGSub && (third == heap.Nil || isInt(third)):
		return args
	case kind == interp.StringGSub && len(args) == 4 && (third.IsString() || third.IsFunction() || third.IsTable()):
		return args
	}
	return nil
}

// returnFromSearch comes when the VM has returned, and the trace has not. It declines if gsub has found something.
func (r *Recorder) returnFromSearch() bool {
	row, args, count := r.builtin, r.search, int(r.vm.Results)
	if row.Intrinsic == interp.StringGSub && *r.searchBase.At(interp.FunctionSlot + 1) != heap.Int(0) || count > interp.ScratchSize {
		return false
	}
	operands := make([]ir.Ref, 0, 4)
	switch start, plain := r.intValue(1), r.optional(args, 4); row.Intrinsic {
	case interp.GMatchStep:
		operands = append(operands, r.typed(args[0]).ref)
	case interp.StringGSub:
		r.typed(args[3])
		operands = append(operands, r.typed(args[1]).ref, r.typed(args[2]).ref)
	default:
		start, _ = r.position(args, 3, start)
		r.expectTruth(plain)
		operands = append(operands, r.typed(args[1]).ref, r.typed(args[2]).ref, start.ref, r.Int(truthOf(plain.seen.Truthy())))
	}
	r.allocates()
	r.reach(count)
	found := r.callGo(r.directOf(row, true, 0), ir.Int, operands...)
	r.guard(ir.Ne, found, r.Int(interp.Refused))

	r.builtin, r.in = nil, &r.vm.Fixed.Searched[truthOf(row.Intrinsic == interp.StringFind)]
	r.discardFrom(0)
	r.results = unknownCount
	r.store(r.State(), vmResults, found)
	r.guardTo(r.in, ir.Branch, ir.Eq, found, r.Int(int32(count)))
	r.results = count
	r.returnScratch()
	return true
}

func (r *Recorder) returnScratch() {
	values := make([]ir.Ref, r.count())
	r.reach(len(values))
	for i := range values {
		if values[i] = r.load(r.State(), vmScratch.plus(i)); r.in.A != 0 && len(values) > 1 && i < 2 {
			values[i] = r.counted(values[i], 0, heap.MaxStringLength+1)
		}
	}
	r.returnValues(true, values...)
}
