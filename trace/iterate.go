package trace

import (
	"math"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

// The generic for loop.

func (r *Recorder) iteratorLoop() {
	key := r.get(int(r.in.A))
	if key.seen != heap.Nil {
		r.fork(r.in.Plus(1), true, ir.Ne, r.box(key.ref), r.Value(heap.Nil))
	}
	r.set(int(r.in.A)-1, key.ref)
	if key.seen == heap.Nil {
		r.fork(r.in.Target(), false, ir.Ne, key.ref, r.Value(heap.Nil))
	}
}

func (r *Recorder) startNext() {
	first := int(r.in.A) - 3
	generator, state, key := r.get(first), r.get(first+1), r.get(first+2)
	switch {
	case generator.seen.IsNumber():
		r.leave()
	case generator.seen != r.vm.NextFunction:
		r.guard(ir.Ne, r.box(r.typed(generator).ref), r.Value(r.vm.NextFunction))
	default:
		r.pin(generator)
		r.expectNil(key)
		if r.typed(state); state.seen.IsTable() && key.seen == heap.Nil {
			r.set(first, r.Value(interp.Count(0)))
		}
	}
}

func (r *Recorder) iterate() {
	first := int(r.in.A)
	generator, state := r.get(first-3), r.get(first-2)
	if r.in.Op == interp.OpIterateNext && generator.seen.IsNumber() {
		if !state.seen.IsTable() {
			r.leave()
		}
		r.guard(ir.ULt, r.box(generator.ref), r.tagLimit(heap.TagString))
		position, key, v := r.nextEntry(r.typed(state), r.counted(r.box(generator.ref), 0, math.MaxInt32-1), heap.Position(generator.seen))
		r.set(first-3, r.countOf(position))
		r.set(first, key, v)
		r.fillNil(first+2, first+int(r.in.B)-1)
		return
	}
	if r.in.Op == interp.OpIterateNext {
		generator = r.typed(generator)
	}
	r.callValue(generator, []ir.Ref{state.ref, r.get(first - 1).ref})
}

// nextEntry steps through a table. A run of the array part, of the fields or of the hash part, and the end of a
// table without a hash part, have code of their own.
func (r *Recorder) nextEntry(t value, position ir.Ref, seen heap.Position) (next, key, v ir.Ref) {
	table := t.seen.Table()
	array := table.ArrayPart()
	if r.isConstant(position) && seen == 0 && len(array) > 1 && array[0] == heap.Nil && array[1] != heap.Nil && !r.isRetry() {
		r.guard(ir.UGt, r.load(t.ref, tableArraySize), r.Int(1))
		r.guard(ir.Eq, r.load(r.load(t.ref, tableArray), arrayItem), r.Value(heap.Nil))
		position, seen = r.Int(1), 1
	}
	field, keys := int(seen)-len(array), r.vm.ShapeKeys(table.Shape)
	switch size, nothing := r.load(t.ref, tableArraySize), r.Value(heap.Nil); {
	case r.failed(ir.GuessValue) >= manyParts:
	case field < 0 && array[seen] != heap.Nil:
		v = r.loadAt(r.arrayWith(t.ref, position), position, arrayItem)
		r.guard(ir.Ne, v, nothing)
		return r.plus(position, 1), position, v
	case field >= 0 && field < len(keys) && *table.Fields.At(field) != heap.Nil:
		index := r.op(ir.Sub, ir.Int, position, size)
		r.guard(ir.ULt, index, r.load(t.ref, tableFieldRoom))
		v = r.loadAt(r.load(t.ref, tableFields), index, anyField)
		r.guard(ir.Ne, v, nothing) // Those past the shape's last are nil.
		return r.plus(position, 1), r.convert(ir.Cast, ir.String, r.loadAt(r.load(r.shapeOf(t.ref), shapeKeys), index, shapeKey)), v
	case field >= len(keys) && table.Hash == 0:
		r.guard(ir.Ge, r.op(ir.Sub, ir.Int, position, size), r.load(r.shapeOf(t.ref), shapeKeyCount))
		r.guard(ir.Eq, r.load(t.ref, tableHash), r.Word(0))
		return position, nothing, nothing
	case field >= len(keys) && table.Hash.Get().NextTaken(field-len(keys)) <= int(table.Hash.Get().Mask):
		first := r.op(ir.Add, ir.Int, size, r.load(r.shapeOf(t.ref), shapeKeyCount))
		index, node := r.nextNode(t.ref, r.op(ir.Sub, ir.Int, position, first))
		return r.op(ir.Add, ir.Int, index, r.plus(first, 1)), r.load(node, nodeKey), r.load(node, nodeValue)
	}
	next = r.callGo(nextCallee, ir.Int, t.ref, position)
	key, v = r.load(r.State(), vmScratch), r.load(r.State(), vmScratch.plus(1))
	if last, _, _ := r.vm.Next(table, seen); last == heap.Nil && r.isRetry() && r.failed(ir.GuessValue) < manyParts {
		r.guard(ir.Eq, key, r.Value(heap.Nil))
		key = r.Value(heap.Nil)
	}
	return next, key, v
}

// shapeOf returns the address of the record of a table's shape.
func (r *Recorder) shapeOf(t ir.Ref) ir.Ref {
	offset := r.op(ir.Mul, ir.Int, r.maskedShape(t), r.Int(int32(heap.ShapeSize)))
	return r.op(ir.Add, ir.Word, r.convert(ir.ZeroExtend, ir.Word, offset), r.load(r.State(), vmShapes))
}
