package heap

import (
	"math"
	"unsafe"
)

// Table is a Lua table. String keys live in fields that its shape names, the integers below ArraySize
// in the array part, and all other keys in the hash part. Small fields and arrays start out inside the
// table's own cell.
type Table struct {
	Header
	FieldRoom uint8 // The capacity of Fields. Fields past the shape's last are nil.
	ArrayRoom uint8 // The capacity of Array if that exceeds ArraySize. The excess is nil.
	Shape     ShapeID
	Meta      Ptr[Table]
	Array     Slots  // Index 0 included.
	ArraySize uint32 // Follows LuaJIT's sizes, because they decide the length of a table with holes.
	Border    uint32 // The last length found inside the array part, as a hint. It is below ArraySize, or 0.
	Fields    Slots
	Hash      Ptr[Hash]
}

// TableSize is the size of a table without inline storage.
const TableSize = unsafe.Sizeof(Table{})

// MaxInline is the most fields, and the most array slots, that a table's own cell holds.
const MaxInline = 24

// Value boxes the table.
func (t *Table) Value() Value { return Tagged(TagTable, t.Address()) }

// IsDictionary reports whether the string keys are in the hash part.
func (t *Table) IsDictionary() bool { return t.Shape&^WatchedBit == Dictionary }

// IsWatched reports whether compiled code assumes something about the table.
func (t *Table) IsWatched() bool { return t.Shape&WatchedBit != 0 }

// ArrayPart returns the array part, from index 0. A store into it needs a BarrierAt.
func (t *Table) ArrayPart() []Value { return t.Array.First(int(t.ArraySize)) }

// NewTable returns an empty table with room for the keys 1 to items, and for some string keys.
func (h *Heap) NewTable(items, fields int) *Table {
	if items > 0 {
		items++
	}
	return h.NewSizedTable(items, fields)
}

// InlineRoom returns how many array slots and fields the cell of a new table holds. Cells come in
// multiples of two values, and the odd one goes to whichever part is in use.
func InlineRoom(arraySize, fields int) (arrayRoom, fieldRoom int) {
	if arraySize <= MaxInline {
		arrayRoom = arraySize
	}
	if fields <= MaxInline {
		fieldRoom = fields
	}
	if odd := (arrayRoom + fieldRoom) & 1; fieldRoom > 0 {
		fieldRoom += odd
	} else {
		arrayRoom += odd
	}
	return arrayRoom, fieldRoom
}

// NewSizedTable is NewTable for an exact size of the array part, index 0 included.
func (h *Heap) NewSizedTable(arraySize, fields int) *Table {
	arrayRoom, fieldRoom := InlineRoom(arraySize, fields)
	size := TableSize + uintptr(arrayRoom+fieldRoom)*ValueSize
	cell := h.bump(size)
	if cell == 0 || arrayRoom < arraySize || fieldRoom < fields {
		return h.newTableSlowly(cell, arraySize, fields)
	}
	return initTable(cell, arraySize, arrayRoom, fieldRoom)
}

// initTable makes a table that has only inline storage.
func initTable(cell Address, arraySize, arrayRoom, fieldRoom int) *Table {
	t, inline := (*Table)(cell.Pointer()), Slots(cell+Address(TableSize))
	// Go would build a full literal on its stack, and copying that stalls on the narrow stores.
	*t = Table{}
	t.Kind, t.Shape, t.ArraySize = KindTable, EmptyShape, uint32(arraySize)
	t.FieldRoom, t.ArrayRoom = uint8(fieldRoom), uint8(arrayRoom)
	if fieldRoom > 0 {
		t.Fields = inline
	}
	if arrayRoom > 0 {
		t.Array = inline.Plus(fieldRoom)
	}
	for end := inline.Plus(arrayRoom + fieldRoom); inline < end; inline += 2 * ValueSize {
		*inline.At(0), *inline.At(1) = Nil, Nil
	}
	return t
}

// newTableSlowly finishes NewSizedTable when it has no cell yet, or needs more storage.
func (h *Heap) newTableSlowly(cell Address, arraySize, fields int) *Table {
	arrayRoom, fieldRoom := InlineRoom(arraySize, fields)
	if cell == 0 {
		cell = h.Refill(TableSize + uintptr(arrayRoom+fieldRoom)*ValueSize)
	}
	t := initTable(cell, arraySize, arrayRoom, fieldRoom)
	if fields > MaxFields {
		t.Shape, t.Hash = Dictionary, PtrTo(h.newHash(fields))
	} else if fields > fieldRoom {
		t.Fields, t.FieldRoom = h.newSlots(fields), uint8(fields)
	}
	if arraySize > arrayRoom {
		t.Array = h.newSlots(arraySize)
	}
	return t
}

// CloneTable returns a copy of a constructor's template, with room for at least some fields.
func (h *Heap) CloneTable(template *Table, fields int) *Table {
	count := len(h.ShapeKeys(template.Shape))
	t := h.NewSizedTable(int(template.ArraySize), max(count, fields))
	t.Shape = template.Shape
	copySlots(t.Fields, template.Fields, count)
	if n := int(template.ArraySize); n > MaxInline {
		copy(t.ArrayPart(), template.ArrayPart())
	} else {
		copySlots(t.Array, template.Array, n)
	}
	if hash := template.Hash.Get(); hash != nil {
		clone := (*Hash)(h.Allocate(hashSize(int(hash.Mask) + 1)).Pointer())
		*clone = *hash
		copy(clone.Nodes(), hash.Nodes())
		t.Hash = PtrTo(clone)
	}
	return t
}

// Get returns t[key], without metamethods.
func (h *Heap) Get(t *Table, key Value) Value {
	switch {
	case key.IsString():
		if key.Str().IsLong() {
			interned := h.FindInterned(key.Str())
			if interned == nil {
				return Nil
			}
			key = interned.Value()
		}
		return h.GetField(t, key)
	case key.IsNumber():
		if i := int32(key.Float()); float64(i) == key.Float() {
			return t.GetInt(int(i))
		}
	}
	return t.getHashed(key)
}

// GetField is Get for an interned string.
func (h *Heap) GetField(t *Table, key Value) Value {
	if t.IsDictionary() {
		return t.getHashed(key)
	}
	if place := h.Place(t.Shape, key); place < Absent {
		return *t.Fields.At(int(place))
	}
	return Nil
}

// GetInt is Get for an integer.
func (t *Table) GetInt(i int) Value {
	if uint(i) < uint(t.ArraySize) {
		return *t.Array.At(i)
	}
	return t.getHashedInt(i)
}

//go:noinline
func (t *Table) getHashedInt(i int) Value { return t.getHashed(Int(i)) }

func (t *Table) getHashed(key Value) Value {
	if t.Hash == 0 {
		return Nil
	}
	return t.Hash.Get().Probe(key).Value
}

// IsValidKey reports whether a value can be a key, as all but nil and NaN can.
func IsValidKey(key Value) bool { return key != Nil && (!key.IsNumber() || !math.IsNaN(key.Float())) }

// Set does t[key] = v for a valid key, without metamethods.
func (h *Heap) Set(t *Table, key, v Value) {
	switch {
	case key.IsString():
		if key.Str().IsLong() {
			key = h.Interned(key.Str()).Value()
		}
		h.SetField(t, key, v, Computed)
		return
	case key.IsNumber():
		if i := int32(key.Float()); float64(i) == key.Float() {
			h.SetInt(t, int(i), v)
			return
		}
	}
	h.setHashed(t, key, v)
}

// SetInt is Set for an integer.
func (h *Heap) SetInt(t *Table, i int, v Value) {
	if uint(i) >= uint(t.ArraySize) && (v == Nil || !h.GrowArrayFor(t, i)) {
		h.setHashed(t, Int(i), v)
		return
	}
	*t.Array.At(i) = v
	if v.IsCollectable() {
		h.BarrierAt(&t.Header, i)
	}
}

// SetField is Set for an interned string.
func (h *Heap) SetField(t *Table, key, v Value, origin KeyOrigin) {
	if key == h.modeKey {
		h.modeIsUsed = true
	}
	if t.IsWatched() && h.GetField(t, key) != v {
		h.OnWatchedStore(t, key)
	}
	if !t.IsDictionary() {
		place := h.Place(t.Shape, key)
		if place >= Absent && v == Nil && (origin == Computed || !KeepsNilField(place)) {
			return
		}
		// A literal key gets its field even for nil, so that objects agree on their shape.
		if place < Absent || h.addField(t, key, place, origin) {
			*t.Fields.At(place.Field()) = v
			if v.IsCollectable() {
				h.Barrier(&t.Header)
			}
			return
		}
	}
	h.setHashed(t, key, v)
}

// SetMetatable sets or, for nil, removes a table's metatable.
func (h *Heap) SetMetatable(t, meta *Table) {
	if t.IsWatched() && t.Meta != PtrTo(meta) {
		h.OnWatchedStore(t, Nil)
	}
	t.Meta = PtrTo(meta)
	h.Barrier(&t.Header)
}

// Clear removes all entries and keeps the room for them.
func (h *Heap) Clear(t *Table) {
	if t.IsWatched() {
		h.OnWatchedStore(t, Nil)
	}
	fillNil(t.ArrayPart())
	fillNil(t.Fields.First(int(t.FieldRoom)))
	if hash := t.Hash.Get(); hash != nil {
		hash.init(int(hash.Mask) + 1)
	}
}

// Length returns a border of the table: the result of #t.
func (t *Table) Length() int {
	last := int(t.ArraySize) - 1
	if last > 0 && *t.Array.At(last) == Nil {
		// Most changes since the last time are a single push or pop.
		hint := int(t.Border)
		if hint > 0 && *t.Array.At(hint) == Nil {
			hint--
		} else if hint > 0 && *t.Array.At(hint + 1) != Nil {
			hint++
		}
		if hint == 0 || *t.Array.At(hint) == Nil || *t.Array.At(hint + 1) != Nil {
			hint = t.borderBetween(0, t.searchEnd())
		}
		t.Border = uint32(hint)
		return hint
	}
	present := max(last, 0)
	if t.Hash == 0 {
		return present
	}
	absent := present + 1
	for t.GetInt(absent) != Nil {
		if present, absent = absent, absent*2; absent > math.MaxInt32 {
			// Only a table built to defeat the doubling gets here.
			for present = 0; t.GetInt(present+1) != Nil; {
				present++
			}
			return present
		}
	}
	return t.borderBetween(present, absent)
}

// searchEnd returns the last index that LuaJIT's array would have, so that both find the same border among holes.
func (t *Table) searchEnd() int {
	last := int(t.ArraySize) - 1
	if last > hugeArray && t.Hash == 0 && last+1 == sizeToHold(last) {
		return doubledSize(last) - 1
	}
	return last
}

func (t *Table) borderBetween(present, absent int) int {
	for absent-present > 1 {
		if middle := (present + absent) >> 1; t.GetInt(middle) == Nil {
			absent = middle
		} else {
			present = middle
		}
	}
	return present
}

// Position counts through a table's array part, fields and hash part, in that order. It starts at 0.
type Position uint32

// Next returns the first entry at or after a position, and the position after it. The key is nil at the end.
func (h *Heap) Next(t *Table, from Position) (key, v Value, next Position) {
	i, first := int(from), int(t.ArraySize)
	for ; i < first; i++ {
		if v := *t.Array.At(i); v != Nil {
			return Int(i), v, Position(i + 1)
		}
	}
	keys := h.ShapeKeys(t.Shape)
	for ; i-first < len(keys); i++ {
		if v := *t.Fields.At(i - first); v != Nil {
			return keys[i-first], v, Position(i + 1)
		}
	}
	if hash := t.Hash.Get(); hash != nil {
		first += len(keys)
		if i = first + hash.NextTaken(i-first); i-first <= int(hash.Mask) {
			node := hash.Node(uintptr(i - first))
			return node.Key, node.Value, Position(i + 1)
		}
	}
	return Nil, Nil, Position(i)
}

// PositionAfter returns where a traversal goes on after a key, or false if the table never had it.
func (h *Heap) PositionAfter(t *Table, key Value) (Position, bool) {
	switch {
	case key == Nil:
		return 0, true
	case key.IsNumber():
		if i := int32(key.Float()); float64(i) == key.Float() {
			if uint32(i) < t.ArraySize {
				return Position(i + 1), true
			}
			key = Int(int(i))
		}
	case key.IsString():
		if key.Str().IsLong() {
			key = h.Interned(key.Str()).Value()
		}
		if !t.IsDictionary() {
			place := h.Place(t.Shape, key)
			return Position(t.ArraySize) + Position(place) + 1, place < Absent
		}
	}
	hash := t.Hash.Get()
	if hash == nil {
		return 0, false
	}
	node := hash.Probe(key)
	return Position(int(t.ArraySize) + len(h.ShapeKeys(t.Shape)) + hash.indexOf(node) + 1), node.Key != Nil
}

// copySlots is quicker than copy for a few values.
func copySlots(to, from Slots, n int) {
	for i := range n {
		*to.At(i) = *from.At(i)
	}
}
