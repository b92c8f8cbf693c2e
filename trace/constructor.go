package trace

import (
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

// allocate takes a cell and writes its first word, which an object of the right type supplies.
func (r *Recorder) allocate(t ir.Type, size uintptr, first field, word uint64) ir.Ref {
	cell := r.Emit(ir.Instr{Op: ir.Alloc, Type: t, K: int64(heap.CellSize(size))})
	r.store(cell, first, r.Word(word))
	return cell
}

func (r *Recorder) construct() {
	r.allocates()
	in, fields := r.in, int(r.in.B)
	var table ir.Ref
	if in.Op == interp.OpNewTable {
		if table = r.newTable(int(in.K), fields, nil); table == ir.None {
			table = r.made(r.callGo(newTableCallee, ir.Table, r.Int(int32(in.K)), r.Int(int32(fields))))
		}
	} else {
		template := in.K.Table()
		if table = r.newTable(int(template.ArraySize), max(fields, len(r.vm.ShapeKeys(template.Shape))), template); table == ir.None {
			table = r.made(r.callGo(cloneTableCallee, ir.Table, r.literal(in.K).ref, r.Int(int32(fields))))
		}
	}
	r.set(int(in.A), table)
}

// newTable builds a table in one cell, as Heap.NewSizedTable and Heap.CloneTable do. It returns None for one that needs more.
func (r *Recorder) newTable(arraySize, fields int, template *heap.Table) ir.Ref {
	if arraySize > heap.MaxInline || fields > heap.MaxInline || template != nil && (template.Hash != 0 || template.IsDictionary()) {
		return ir.None
	}
	arrayRoom, fieldRoom := heap.InlineRoom(arraySize, fields)
	header := heap.Table{
		Kind: heap.KindTable, FieldRoom: uint8(fieldRoom), ArrayRoom: uint8(arrayRoom), Shape: heap.EmptyShape,
	}
	var keys, values, items []heap.Value
	if template != nil {
		header.Shape, keys, items = template.Shape, r.vm.ShapeKeys(template.Shape), template.ArrayPart()
		values = template.Fields.First(len(keys))
	}
	t := r.allocate(ir.Table, heap.TableSize+uintptr(arrayRoom+fieldRoom)*heap.ValueSize, firstWord(ir.ClassHeader), wordOf(&header))
	r.store(t, tableMeta, r.Object(ir.Table, 0))
	r.store(t, tableSizes, r.Word(uint64(arraySize)))
	r.store(t, tableHash, r.Word(0))
	r.fillPart(t, tableFields, anyField, 0, fieldRoom, values)
	r.fillPart(t, tableArray, arrayItem, fieldRoom, arrayRoom, items)
	return t
}

// fillPart sets up the fields or the array part inside a new table's cell.
func (r *Recorder) fillPart(t ir.Ref, pointer, item field, first, room int, values []heap.Value) {
	part := r.Word(0)
	if room > 0 {
		part = r.offset(t, int64(heap.TableSize)+int64(first)*heap.ValueSize)
	}
	r.store(t, pointer, part)
	for i := range room {
		v := heap.Nil
		if i < len(values) {
			v = values[i]
		}
		r.store(part, item.plus(i), r.Value(v))
	}
}

func (r *Recorder) setItems() {
	first := int(r.in.K)
	values, t := r.gather(int(r.in.A), r.count()), r.get(int(r.in.A)-1)
	if len(values) == 0 {
		return
	}
	if !t.seen.IsTable() || first+len(values) >= heap.MaxArraySize {
		r.leave()
	}
	t = r.typed(t)
	table := t.seen.Table()
	r.guard(ir.Eq, r.load(t.ref, tableArraySize), r.Int(int32(table.ArraySize)))
	if size := interp.ItemsSize(table, first, len(values)); size > int(table.ArraySize) {
		r.allocates()
		r.made(r.callGo(resizeCallee, ir.Table, t.ref, r.Int(int32(size))))
	}
	array := r.load(t.ref, tableArray)
	for i, v := range values {
		r.store(array, arrayItem.plus(first+i), r.box(v))
		r.barrier(t.ref, r.Int(int32(first+i)), v)
	}
}
