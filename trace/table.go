package trace

import (
	"unsafe"

	"moontrace/heap"
	"moontrace/ir"
)

// Raw access to tables. The table operand is always typed.

// inlineFields is the guess that a table's fields follow it.
const inlineFields = ir.GuessCount

// lookup is a search of a shape that the trace has already made.
type lookup struct{ shape, key, place ir.Ref }

// isName reports whether a key is a constant, interned string.
func (r *Recorder) isName(key value) bool {
	return key.seen.IsString() && r.isConstant(key.ref) &&
		(!key.seen.Str().IsLong() || r.vm.FindInterned(key.seen.Str()) == key.seen.Str())
}

// rawGet returns t[key]. A class is a table that was reached through a metatable.
func (r *Recorder) rawGet(t, key value, isClass bool) value {
	table := t.seen.Table()
	seen := r.vm.Get(table, key.seen)
	switch {
	case r.isName(key):
		return r.getField(t, key, isClass)
	case isLong(key.seen) || r.failed(ir.GuessValue) >= manyKinds:
		return value{r.callGo(getCallee, ir.Value, t.ref, r.box(key.ref)), seen}
	case key.seen.IsString():
		return r.getField(t, r.shortString(key), false)
	case isInArray(table, key.seen):
		index := r.integer(key, anyZeroes)
		return value{r.loadAt(r.arrayWith(t.ref, index), index, arrayItem), seen}
	}
	return value{r.getHashed(t, r.hashKey(t, key)), seen}
}

func isInArray(t *heap.Table, key heap.Value) bool {
	i, ok := exactInt(key)
	return ok && uint32(i) < t.ArraySize
}

// arrayWith guards that an index is in a table's array part, and returns that.
func (r *Recorder) arrayWith(t, index ir.Ref) ir.Ref {
	r.guard(ir.ULt, index, r.load(t, tableArraySize))
	return r.load(t, tableArray)
}

// getField is rawGet for an interned string.
func (r *Recorder) getField(t, key value, isClass bool) value {
	table := t.seen.Table()
	seen := r.vm.GetField(table, key.seen)
	if r.isConstant(t.ref) && r.isConstant(key.ref) && r.assumeField(table, key.seen, seen, isClass) {
		return r.constant(seen)
	}
	if table.IsDictionary() {
		r.guard(ir.Eq, r.maskedShape(t.ref), r.shape(heap.Dictionary))
		return value{r.getHashed(t, r.box(key.ref)), seen}
	}
	if index, place, present := r.findField(t, key); present {
		fields := r.load(t.ref, tableFields)
		// Following links takes one load less for each, if the fields are known to be in the table's own cell.
		if heap.Address(table.Fields) == table.Address()+heap.Address(heap.TableSize) && seen.IsTable() && !r.isConstant(t.ref) &&
			r.isLoopRoot() && r.failed(inlineFields) == 0 {
			r.guess(inlineFields, ir.Eq, fields, r.offset(t.ref, int64(heap.TableSize)))
		}
		return value{r.loadAt(fields, index, place), seen}
	}
	return r.literal(heap.Nil)
}

// findField guards where a table that is no dictionary has a key, or that it has none.
func (r *Recorder) findField(t, key value) (index ir.Ref, f field, present bool) {
	table := t.seen.Table()
	place := r.vm.Place(table.Shape, key.seen)
	present, f = place < heap.Absent, anyField
	shape := r.load(t.ref, tableShape)
	switch named := r.isConstant(key.ref); {
	case named && present && r.isConstant(t.ref):
		// A key keeps its field until the table becomes a dictionary, which has no fields.
		r.guard(ir.UGt, r.load(t.ref, tableFieldRoom), r.Int(int32(place)))
	case named && (r.isConstant(shape) || r.failed(ir.GuessShape) < manyShapes):
		r.guess(ir.GuessShape, ir.Eq, shape, r.shape(table.Shape))
	default:
		index = r.placeOf(t.ref, shape, r.box(key.ref))
		if r.expect(present, ir.ULt, index, r.Int(int32(heap.Absent))); named {
			f = namedField(key.seen, 0)
		}
		return index, f, present
	}
	return ir.None, namedField(key.seen, place.Field()), present
}

// placeOf does what Heap.Place does.
func (r *Recorder) placeOf(t, shape, key ir.Ref) ir.Ref {
	for _, earlier := range r.lookups {
		if earlier.shape == shape && earlier.key == key {
			return earlier.place
		}
	}
	r.guard(ir.Ne, r.maskedShape(t), r.shape(heap.Dictionary))
	bits := r.convert(ir.Bits, ir.Word, key)
	spread := r.op(ir.Add, ir.Int, r.op(ir.Mul, ir.Int, shape, r.Int(heap.LookupStride)), r.convert(ir.Narrow, ir.Int, bits))
	offset := r.convert(ir.ZeroExtend, ir.Word, r.op(ir.And, ir.Int, spread, r.Int(int32(heap.LookupMask))))
	entry := r.op(ir.Add, ir.Word, offset, r.load(r.State(), vmLookups))
	otherKey := r.op(ir.Xor, ir.Word, r.load(entry, lookupKey), bits)
	otherShape := r.convert(ir.ZeroExtend, ir.Word, r.op(ir.Xor, ir.Int, r.load(entry, lookupShape), shape))
	r.callIf(r.test(ir.Ne, r.op(ir.Or, ir.Word, otherKey, otherShape), r.Word(0)), fillLookupCallee, shape, key)
	place := r.load(entry, lookupPlace)
	r.lookups = append(r.lookups, lookup{shape, key, place})
	return place
}

// rawSet does t[key] = v.
func (r *Recorder) rawSet(t, key, v value, origin heap.KeyOrigin) {
	table := t.seen.Table()
	present := r.vm.Get(table, key.seen) != heap.Nil
	switch {
	case !heap.IsValidKey(key.seen):
		r.leave()
	case r.isName(key):
		r.setField(r.willStore(t, key.seen), key, v, origin)
	case isLong(key.seen) || r.failed(ir.GuessValue) >= manyKinds || key.seen.IsString() && table.IsWatched():
		r.setInGo(setCallee, t, key, v, origin)
	case key.seen.IsString():
		if key = r.shortString(key); r.isName(key) {
			t = r.willStore(t, key.seen)
		}
		r.setField(t, key, v, origin)
	case isInArray(table, key.seen):
		r.setItem(t, r.integer(key, anyZeroes), v, !present)
	case isInt(key.seen) && v.seen != heap.Nil && r.vm.GrowArrayFor(table, int(key.seen.Float())):
		r.expectNil(v)
		r.growFor(t.ref, r.integer(key, anyZeroes))
		r.setItem(t, r.integer(key, anyZeroes), v, false)
	case present:
		r.setHashed(t, r.hashKey(t, key), v)
	case isInt(key.seen) && v.seen == heap.Nil && r.narrows():
		r.expectNil(v)
		r.expectNil(value{r.getHashed(t, r.hashKey(t, value{r.integer(key, anyZeroes), key.seen})), heap.Nil})
	case r.mayAdd(table, v) && (key.seen.IsCollectable() || isInt(key.seen) && uint32(int32(key.seen.Float())) > max(table.ArraySize, 1)):
		if key.seen.IsNumber() { // The key that follows the array part would make that grow.
			key.ref = r.integer(key, anyZeroes)
			r.guard(ir.UGt, key.ref, r.op(ir.Max, ir.Int, r.load(t.ref, tableArraySize), r.Int(1)))
		} else {
			key = r.typed(key)
		}
		r.addHashed(t, r.box(key.ref), v)
	default:
		if r.guard(ir.Ne, r.tagOf(key.ref), r.Word(uint64(heap.TagString))); isInt(key.seen) && r.failed(ir.GuessValue) == 0 {
			r.hashKey(t, key) // The array part may yet grow to cover such keys.
		}
		r.setInGo(setHashedCallee, t, key, v, origin)
	}
}

func (r *Recorder) tagOf(v ir.Ref) ir.Ref {
	if t := r.typeOf(v); t.IsObject() {
		return r.Word(uint64(t.Tag()))
	} else if t != ir.Value {
		return r.Word(0)
	}
	return r.op(ir.Shr, ir.Word, r.convert(ir.Bits, ir.Word, v), r.Int(heap.TagShift))
}

func (r *Recorder) setInGo(callee *ir.Callee, t, key, v value, origin heap.KeyOrigin) {
	r.allocates()
	watches := r.Word(uint64(uintptr(unsafe.Pointer(r.Watches))))
	done := r.callGo(callee, ir.Int, t.ref, r.box(key.ref), r.box(v.ref), watches, r.Int(truthOf(bool(origin))))
	r.guardTo(r.in, ir.Safepoint, ir.Ne, done, r.Int(0))
}

func (r *Recorder) growFor(t, index ir.Ref) {
	r.allocates()
	r.callIf(r.test(ir.UGe, index, r.load(t, tableArraySize)), growArrayCallee, t, index)
}

// setItem stores into the array part. A push or a pop also moves the table's hint at its length.
func (r *Recorder) setItem(t value, index ir.Ref, v value, isNew bool) {
	last, sum := r.lastLength, r.At(index)
	pushes := last.table == t.ref && (sum.Op == ir.Add || sum.Op == ir.AddChecked) && sum.A == last.length && sum.B == r.Int(1)
	if isNew && v.seen != heap.Nil && (pushes || r.failed(ir.GuessValue) > 0) {
		r.expectNil(v)
		r.growFor(t.ref, index)
	}
	r.storeAt(r.arrayWith(t.ref, index), index, arrayItem, r.box(v.ref))
	r.barrier(t.ref, index, v.ref)
	switch {
	case pushes:
		r.store(t.ref, tableBorder, index)
	case last.table == t.ref && last.length == index && v.seen == heap.Nil:
		r.store(t.ref, tableBorder, r.op(ir.Max, ir.Int, r.plus(index, -1), r.Int(0)))
	}
}

func (r *Recorder) setField(t, key, v value, origin heap.KeyOrigin) {
	table := t.seen.Table()
	named := r.isConstant(key.ref)
	if table.IsDictionary() {
		r.setInDictionary(t, key, v, origin)
		return
	}
	if place := r.vm.Place(table.Shape, key.seen); place >= heap.Absent {
		if !named || r.failed(ir.GuessShape) >= manyShapes && !r.isConstant(r.load(t.ref, tableShape)) || !r.addField(t, key, v, place, origin) {
			r.setInGo(setCallee, t, key, v, origin)
		}
		return
	}
	index, place, _ := r.findField(t, key)
	if index != ir.None {
		r.guard(ir.Ge, r.load(t.ref, tableShape), r.Int(0)) // It is not watched.
	}
	r.storeAt(r.load(t.ref, tableFields), index, place, r.box(v.ref))
	r.barrier(t.ref, ir.None, v.ref)
}

// addField gives a table a new key, unless that would make it a dictionary.
func (r *Recorder) addField(t, key, v value, place heap.Place, origin heap.KeyOrigin) bool {
	table := t.seen.Table()
	if v.seen == heap.Nil && (origin == heap.Computed || !heap.KeepsNilField(place)) {
		return false
	}
	next := r.vm.ShapeWith(table.Shape, key.seen, origin)
	if next&^heap.WatchedBit == heap.Dictionary {
		return false
	}
	r.guess(ir.GuessShape, ir.Eq, r.load(t.ref, tableShape), r.shape(table.Shape))
	room, index := r.load(t.ref, tableFieldRoom), r.Int(int32(place.Field()))
	if place.Field() < int(table.FieldRoom) && !r.isConstant(room) && r.failed(ir.GuessValue) == 0 {
		r.guard(ir.UGt, room, index)
	} else {
		r.allocates()
		r.callIf(r.test(ir.ULe, room, index), growFieldsCallee, t.ref, ir.None)
	}
	r.store(t.ref, tableShape, r.shape(next))
	r.store(r.load(t.ref, tableFields), namedField(key.seen, place.Field()), r.box(v.ref))
	r.op(ir.Barrier, ir.Void, t.ref, ir.None)
	return true
}
