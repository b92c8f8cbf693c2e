package trace

import (
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

func (r *Recorder) length() {
	v := r.typed(r.get(int(r.in.C)))
	handler, second := r.literal(heap.Nil), r.literal(heap.Nil)
	if r.vm.Lua52Compat {
		second = v
	}
	if !v.seen.IsString() && (!v.seen.IsTable() || r.vm.Lua52Compat) {
		handler = r.metamethod(v, interp.MetaLen)
	}
	switch {
	case v.seen.IsString():
		r.set(int(r.in.A), r.stringLength(v))
	case v.seen.IsTable() && handler.seen == heap.Nil:
		r.set(int(r.in.A), r.tableLength(v).ref)
	default:
		r.callMetamethod(handler, v, second)
	}
}

func (r *Recorder) stringLength(s value) ir.Ref {
	if r.isConstant(s.ref) {
		return r.Int(int32(s.seen.Str().Length))
	}
	return r.load(s.ref, stringLength)
}

// tableLength has code for the two usual cases, a full array part and a hint that is right, and calls Go for the rest.
func (r *Recorder) tableLength(t value) value {
	table := t.seen.Table()
	wasRight := table.IsBorder(int(table.Border))
	n, array := table.Length(), table.ArrayPart()
	size, items, nothing := r.load(t.ref, tableArraySize), r.load(t.ref, tableArray), r.Value(heap.Nil)
	var length ir.Ref
	switch {
	case r.failed(ir.GuessValue) >= manyKinds:
	case len(array) == 0 && table.Hash == 0:
		r.guard(ir.Eq, size, r.Int(0))
		r.guard(ir.Eq, r.load(t.ref, tableHash), r.Word(0))
		length = r.Int(0)
	case n == len(array)-1 && n > 0 && table.Hash == 0:
		r.guard(ir.Gt, size, r.Int(1))
		length = r.plus(size, -1)
		r.guard(ir.Ne, r.loadAt(items, length, arrayItem), nothing)
		r.guard(ir.Eq, r.load(t.ref, tableHash), r.Word(0))
	case n < len(array) && table.IsBorder(n) && (wasRight || !r.isRetry()) && !r.isConstant(r.load(t.ref, tableBorder)):
		length = r.load(t.ref, tableBorder)
		r.guard(ir.ULt, r.plus(length, -1), r.plus(size, -2))
		r.guard(ir.Ne, r.loadAt(items, length, arrayItem), nothing)
		r.guard(ir.Eq, r.loadAt(items, length, arrayItem.plus(1)), nothing)
		r.guard(ir.Eq, r.loadAt(items, size, arrayItem.plus(-1)), nothing)
	}
	if length == ir.None {
		length = r.callGo(lengthCallee, ir.Int, t.ref)
	}
	r.lastLength.table, r.lastLength.length = t.ref, length
	return value{length, heap.Int(n)}
}
