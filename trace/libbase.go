package trace

import (
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

// The rules of the base and table libraries.

func startsWithTable(args []value) bool { return len(args) > 0 && args[0].seen.IsTable() }

func (r *Recorder) assert(args []value) []ir.Ref {
	if len(args) == 0 || !args[0].seen.Truthy() {
		return nil
	}
	r.expectTruth(args[0])
	return refsOf(args)
}

func (r *Recorder) typeName(args []value) []ir.Ref {
	if len(args) == 0 {
		return nil
	}
	if v := args[0]; v.seen.Type() == heap.TypeBoolean {
		r.guard(ir.UGe, v.ref, r.Value(heap.True))
		r.expectNil(v)
	} else {
		r.typed(v)
	}
	return results(r.literal(r.vm.TypeNames[args[0].seen.Type()]).ref)
}

// pinInt guards that a number is the integer that was seen.
func (r *Recorder) pinInt(v value) int {
	i, _ := exactInt(v.seen)
	r.guard(ir.Eq, r.integer(v, anyZeroes), r.Int(i))
	return int(i)
}

func (r *Recorder) selectArguments(args []value) []ir.Ref {
	switch n := r.optional(args, 0); {
	case n.seen.IsString() && n.seen.Str().View() == "#":
		r.pin(n)
		return results(r.Int(int32(len(args) - 1)))
	case !isInt(n.seen) || n.seen.Float() < 1:
		return nil
	case r.isConstant(n.ref):
		return refsOf(args[min(r.pinInt(n), len(args)):])
	}
	link, linked := r.knownLink()
	if !linked || interp.LinkTarget(link).Plus(-1).B != 2 || len(args) > maxChoices {
		return nil
	}
	index, chosen := r.integer(args[0], anyZeroes), r.Value(heap.Nil)
	r.guard(ir.Gt, index, r.Int(0))
	for i, arg := range args[1:] {
		chosen = r.choose(r.test(ir.Eq, index, r.Int(int32(i+1))), r.box(arg.ref), chosen)
	}
	return results(chosen)
}

// maxChoices bounds the values among which select picks one without a call.
const maxChoices = 9

// maxUnpacked bounds the values that unpack loads without a call.
const maxUnpacked = 16

func (r *Recorder) unpack(args []value) []ir.Ref {
	from, to := r.optional(args, 1), r.optional(args, 2)
	if !startsWithTable(args) || r.failed(ir.GuessValue) >= manyShapes || from.seen != heap.Nil && !isInt(from.seen) || to.seen != heap.Nil && !isInt(to.seen) {
		return nil
	}
	table := args[0].seen.Table()
	first, last := 1, table.Length()
	if from.seen != heap.Nil {
		first = int(from.seen.Float())
	}
	if to.seen != heap.Nil {
		last = int(to.seen.Float())
	}
	if first < 0 || last-first >= maxUnpacked || last >= first && last >= int(table.ArraySize) {
		return nil
	}
	t := r.typed(args[0])
	if r.expectNil(from); from.seen != heap.Nil {
		r.pinInt(from)
	}
	if r.expectNil(to); to.seen == heap.Nil {
		to = r.tableLength(t)
	}
	r.pinInt(to)
	r.reach(last - first + 1)
	values := noResults
	for i := first; i <= last; i++ {
		values = append(values[:len(values):len(values)], r.load(r.arrayWith(t.ref, r.Int(int32(last))), arrayItem.plus(i)))
	}
	return values
}

// pairs is the rule of ipairs too.
func (r *Recorder) pairs(args []value) []ir.Ref {
	event, start := interp.MetaPairs, r.Value(heap.Nil)
	if r.row().Intrinsic == interp.IPairs {
		event, start = interp.MetaIPairs, r.Int(0)
	}
	if !startsWithTable(args) || r.vm.Lua52Compat && r.metamethod(args[0], event).seen != heap.Nil {
		return nil
	}
	return results(r.constant(r.vm.Callee().Captured()[0]).ref, r.typed(args[0]).ref, start)
}

func (r *Recorder) ipairsStep(args []value) []ir.Ref {
	if !startsWithTable(args) || !isSmall(r.optional(args, 1).seen) {
		return nil
	}
	t := r.typed(args[0])
	index := value{r.op(ir.AddChecked, ir.Int, r.integer(args[1], anyZeroes), r.Int(1)), heap.Number(args[1].seen.Float() + 1)}
	v := r.rawGet(t, index, false)
	if r.expectNil(v); v.seen == heap.Nil {
		return noResults
	}
	return results(index.ref, v.ref)
}

// next needs a caller that does not count its results, since at the end there is only one.
func (r *Recorder) next(args []value) []ir.Ref {
	link, linked := r.knownLink()
	if !startsWithTable(args) || !linked || interp.LinkTarget(link).Plus(-1).B == 0 {
		return nil
	}
	done := r.callGo(nextAfterCallee, ir.Int, r.typed(args[0]).ref, r.box(r.optional(args, 1).ref))
	r.guardTo(r.in, ir.Safepoint, ir.Ne, done, r.Int(0))
	return results(r.load(r.State(), vmScratch), r.load(r.State(), vmScratch.plus(1)))
}

func (r *Recorder) getMetatable(args []value) []ir.Ref {
	if len(args) == 0 {
		return nil
	}
	if r.row().Intrinsic == interp.GetMetatable {
		if guardian := r.metamethod(args[0], interp.MetaMetatable); guardian.seen != heap.Nil {
			return results(guardian.ref)
		}
	}
	return results(r.metatable(args[0]).ref)
}

func (r *Recorder) setMetatable(args []value) []ir.Ref {
	if !startsWithTable(args) || len(args) < 2 || !args[1].seen.IsTable() || args[0].seen.Table().IsWatched() ||
		r.metamethod(args[0], interp.MetaMetatable).seen != heap.Nil {
		return nil
	}
	t, meta := r.typed(args[0]), r.typed(args[1])
	r.guard(ir.Ge, r.load(t.ref, tableShape), r.Int(0)) // It is not watched.
	r.store(t.ref, tableMeta, meta.ref)
	r.barrier(t.ref, ir.None, meta.ref)
	return results(t.ref)
}

func (r *Recorder) rawGetCall(args []value) []ir.Ref {
	if !startsWithTable(args) || len(args) < 2 {
		return nil
	}
	return results(r.rawGet(r.typed(args[0]), args[1], false).ref)
}

func (r *Recorder) rawSetCall(args []value) []ir.Ref {
	if !startsWithTable(args) || len(args) < 3 || !heap.IsValidKey(args[1].seen) {
		return nil
	}
	t := r.typed(args[0])
	r.rawSet(t, args[1], args[2], heap.Computed)
	return results(t.ref)
}

func (r *Recorder) rawEqualCall(args []value) []ir.Ref {
	if len(args) < 2 {
		return nil
	}
	c := r.rawEqual(args[0], args[1])
	return results(r.boolean(r.test(c.cond, c.a, c.b)))
}

func (r *Recorder) tableLengthCall(args []value) []ir.Ref {
	if !startsWithTable(args) {
		return nil
	}
	return results(r.tableLength(r.typed(args[0])).ref)
}

func (r *Recorder) toNumber(args []value) []ir.Ref {
	if len(args) != 1 || !interp.IsText(args[0].seen) {
		return nil
	}
	return results(r.coerce(r.typed(args[0])).ref)
}

// passOnToString does what VM.TailCall does for a __tostring, and reports whether there is one.
func (r *Recorder) passOnToString() bool {
	if r.count() == 0 || r.vm.Metamethod(r.get(0).seen, interp.MetaToString) == heap.Nil {
		return false
	}
	object := r.get(0)
	handler := r.metamethod(object, interp.MetaToString)
	r.reach(interp.FrameHeader + 1)
	r.discardFrom(0)
	r.set(0, handler.ref, r.Value(heap.Nil), object.ref)
	r.results = 1
	return true
}

func (r *Recorder) toString(args []value) []ir.Ref {
	if len(args) == 0 || !interp.IsText(args[0].seen) || r.metamethod(args[0], interp.MetaToString).seen != heap.Nil {
		return nil
	}
	if args[0].seen.IsString() {
		return results(r.typed(args[0]).ref)
	}
	r.allocates()
	return results(r.callGo(numberStringCallee, ir.String, r.float(args[0])))
}

func (r *Recorder) tableInsert(args []value) []ir.Ref {
	if !startsWithTable(args) || len(args) != 2 {
		return nil
	}
	t := r.typed(args[0])
	n := r.tableLength(t)
	r.rawSet(t, value{r.op(ir.AddChecked, ir.Int, n.ref, r.Int(1)), heap.Number(n.seen.Float() + 1)}, args[1], heap.Computed)
	return noResults
}

func (r *Recorder) tableRemove(args []value) []ir.Ref {
	if !startsWithTable(args) || len(args) != 1 {
		return nil
	}
	if table := args[0].seen.Table(); table.Length() == 0 || table.Length() >= int(table.ArraySize) {
		return nil
	}
	t := r.typed(args[0])
	n := r.tableLength(t)
	r.guard(ir.Gt, n.ref, r.Int(0))
	v := r.loadAt(r.arrayWith(t.ref, n.ref), n.ref, arrayItem)
	r.setItem(t, n.ref, r.literal(heap.Nil), false)
	return results(v)
}
