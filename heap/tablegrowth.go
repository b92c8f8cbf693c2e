package heap

import (
	"math"
	"math/bits"
	"slices"
)

// MaxArraySize bounds the array part. Larger integer keys go to the hash part.
const MaxArraySize = 1<<27 + 1

// The capacity that fields and arrays get when they first leave a table's own cell.
const (
	minFieldRoom = 4
	minArrayRoom = 6
)

// smallSparse is the number of keys up to which the hash part of a table without fields fills up when LuaJIT's does. That decides
// when the array part changes, and so the length of a table with holes.
const smallSparse = 16

// addField gives the table a field for an absent key, or else makes it a dictionary and returns false.
func (h *Heap) addField(t *Table, key Value, place Place, origin KeyOrigin) bool {
	next := place.Next()
	if next == Dictionary {
		next = h.ShapeWith(t.Shape, key, origin)
	}
	if next&^WatchedBit == Dictionary {
		h.makeDictionary(t)
		return false
	}
	if place.Field() >= int(t.FieldRoom) {
		h.GrowFields(t)
	}
	t.Shape = next
	return true
}

// NextFieldRoom returns the capacity to which full fields grow.
func NextFieldRoom(room int) int { return min(max(minFieldRoom, room*2), MaxFields) }

// GrowFields makes room for at least one more field.
func (h *Heap) GrowFields(t *Table) {
	room := NextFieldRoom(int(t.FieldRoom))
	fields := h.newSlots(room)
	copySlots(fields, t.Fields, int(t.FieldRoom))
	t.Fields, t.FieldRoom = fields, uint8(room)
	h.Barrier(&t.Header)
}

func (h *Heap) makeDictionary(t *Table) {
	keys := h.ShapeKeys(t.Shape)
	h.rebuildHash(t, t.hashedCount()+len(keys)+1)
	for i, key := range keys {
		if v := *t.Fields.At(i); v != Nil {
			t.Hash.Get().add(key, v)
		}
	}
	t.Shape, t.Fields, t.FieldRoom = Dictionary|t.Shape&WatchedBit, 0, 0
}

// Reserve enters a key of a constructor's template, even when its value is nil.
func (h *Heap) Reserve(t *Table, key, v Value) {
	if key.IsString() {
		h.SetField(t, h.Interned(key.Str()).Value(), v, Literal)
	} else {
		h.Set(t, key, v)
	}
}

// setHashed stores under a normalized key that belongs in the hash part, as things stand.
func (h *Heap) setHashed(t *Table, key, v Value) {
	if hash := t.Hash.Get(); hash != nil {
		node := hash.Probe(key)
		if node.Key != Nil || v != Nil && hash.Room > 0 {
			if node.Key == Nil {
				hash.Room--
			}
			*node = Node{key, v}
			if t.Flags&FlagBarrier != 0 && (key.IsCollectable() || v.IsCollectable()) {
				h.Remember(&t.Header, NodeIndex(hash.indexOf(node)))
			}
			return
		}
	}
	if v == Nil {
		return
	}
	h.rehash(t, key)
	if i, ok := arrayIndex(key); ok && i < int(t.ArraySize) {
		h.SetInt(t, i, v)
	} else {
		t.Hash.Get().add(key, v)
	}
}

// arrayIndex returns the key as an index that an array part could hold.
func arrayIndex(key Value) (int, bool) {
	f := key.Float()
	if !(f >= 0 && f < MaxArraySize) {
		return 0, false
	}
	return int(f), math.Trunc(f) == f
}

// census counts integer keys. Bin b has those that an array part of size 2<<b + 1 holds and no smaller one does.
type census [28]int

func bin(index int) int { return max(bits.Len(uint(max(index-1, 0)))-1, 0) }

func (c *census) addArray(array []Value) {
	for b, start := 0, 0; start < len(array); b++ {
		end := min(2<<b+1, len(array))
		c[b] += countPresent(array[start:end])
		start = end
	}
}

func countPresent(values []Value) (n int) {
	for _, v := range values {
		if v != Nil {
			n++
		}
	}
	return n
}

// isHalfFull trusts some samples of a large array, if none is nil.
func isHalfFull(array []Value) bool {
	const samples = 16
	i := len(array) - 1
	for len(array) > 4*samples && i > 0 && array[i] != Nil {
		i -= len(array)/samples | 1
	}
	return i <= 0 || 2*countPresent(array) >= len(array)
}

// bestSize returns the largest size whose top half is in use and that is over a quarter full, and how many keys it holds.
func (c *census) bestSize() (size, held int) {
	sum := 0
	for b, n := range c {
		if sum += n; n > 0 && 2*sum > 1<<b {
			size, held = 2<<b+1, sum
		}
	}
	return size, held
}

// GrowArrayFor grows the array part if index i comes right after it and it is well filled.
func (h *Heap) GrowArrayFor(t *Table, i int) bool {
	size := int(t.ArraySize)
	if i != size && (size != 0 || i != 1) || i >= MaxArraySize {
		return false
	}
	if t.Hash != 0 && t.Hash.Get().Probe(Int(i)).Key != Nil {
		return false // Assigning to a key that exists must not disturb a traversal.
	}
	if t.Hash != 0 && size <= smallSparse && t.Hash.Get().Mask < 2*smallSparse && t.Shape == EmptyShape {
		return false // LuaJIT's array grows only when its hash part is full.
	}
	if size > minArrayRoom && !isHalfFull(t.ArrayPart()) {
		return false
	}
	h.ResizeArray(t, sizeToHold(i))
	return true
}

// hugeArray is the size past which an array grows by a quarter of a power of two. It has its own mapping by then, so
// growing copies nothing.
const hugeArray = 1 << 20

// sizeToHold returns the size to which an array grows when it needs index i.
func sizeToHold(i int) int {
	if i <= hugeArray {
		return doubledSize(i)
	}
	return int(roundUp(uintptr(i), 1<<bin(i)/4)) + 1
}

// doubledSize returns the size that LuaJIT's array has when it needs index i.
func doubledSize(i int) int { return 2<<bin(i) + 1 }

// ResizeArray grows the array part to an exact size, and moves in the keys that it now covers.
func (h *Heap) ResizeArray(t *Table, size int) {
	old := int(t.ArraySize)
	if array := t.cardedArray(); array.count > 0 && array.isExact() {
		restore := array.save()
		h.reallocateArray(t, size)
		restore(t.cardedArray())
	} else if size > int(t.ArrayRoom) {
		h.reallocateArray(t, size)
	}
	t.ArraySize = uint32(size)
	h.Barrier(&t.Header)
	if t.Hash == 0 {
		return
	}
	hash := t.Hash.Get()
	move := func(node *Node) {
		if i, ok := arrayIndex(node.Key); ok && i < size && node.Value != Nil {
			h.SetInt(t, i, node.Value)
			node.Value = Nil
		}
	}
	if size-old < int(hash.Mask) {
		for i := old; i < size; i++ {
			move(hash.Probe(Int(i)))
		}
		return
	}
	for i := range hash.Nodes() {
		move(hash.Node(uintptr(i)))
	}
}

func (h *Heap) reallocateArray(t *Table, size int) {
	old, room := int(t.ArraySize), max(size, minArrayRoom)
	if old <= MaxInline {
		array := Slots(h.Allocate(uintptr(room) * ValueSize))
		copySlots(array, t.Array, old)
		t.Array = array
	} else {
		t.Array = Slots(h.Reallocate(Address(t.Array), uintptr(old)*ValueSize, uintptr(room)*ValueSize))
	}
	if added := uintptr(room-old) * ValueSize; added > maxRun {
		prepareToFill(Address(t.Array.Plus(old)), added)
	}
	fillNil(t.Array.First(room)[old:])
	t.ArraySize, t.ArrayRoom = uint32(size), 0
	if room > size {
		t.ArrayRoom = uint8(room)
	}
}

func (t *Table) hashedCount() (n int) {
	if hash := t.Hash.Get(); hash != nil {
		for _, node := range hash.Nodes() {
			n += int(oneIf(node.Value != Nil))
		}
	}
	return n
}

// arrayPerKey is how many slots of the array part earn the hash part room for one more key. So counting a large
// array again is paid for by the insertions before it.
const arrayPerKey = 64

// rehash makes room for one more key. An integer key may change which part holds which keys.
func (h *Heap) rehash(t *Table, newKey Value) {
	keys := t.hashedCount() + 1
	index, isIndex := arrayIndex(newKey)
	if !isIndex {
		if hash := t.Hash.Get(); hash != nil {
			keys = max(keys, min(int(t.ArraySize)/arrayPerKey, int(hash.Mask)/2))
		}
		h.rebuildHash(t, keys+keys/4)
		return
	}
	var counts census
	counts.addArray(t.ArrayPart())
	for _, n := range counts {
		keys += n
	}
	counts[bin(index)]++
	if hash := t.Hash.Get(); hash != nil {
		for _, node := range hash.Nodes() {
			if i, ok := arrayIndex(node.Key); ok && node.Value != Nil {
				counts[bin(i)]++
			}
		}
	}
	size, held := counts.bestSize()
	keys -= held
	old := t.ArrayPart()
	if size > len(old) {
		h.ResizeArray(t, size)
	}
	if keys > 0 && size == len(old) {
		keys += size / arrayPerKey
	}
	if keys > 0 && keys <= smallSparse && t.Shape == EmptyShape {
		room := max(1<<bits.Len(uint(keys-1)), 2)
		h.rebuildHash(t, room)
		t.Hash.Get().Room -= int32(hashNodes(room)/4*3 - room)
	} else {
		h.rebuildHash(t, keys+keys/4)
	}
	if size < len(old) {
		h.shrinkArray(t, size)
	}
}

// shrinkArray moves the end of the array part into the hash part, which must have room.
func (h *Heap) shrinkArray(t *Table, size int) {
	old := t.ArrayPart()
	for i, v := range old[size:] {
		if v != Nil {
			t.Hash.Get().add(Int(size+i), v)
		}
	}
	var array Slots
	if size > 0 {
		array = Slots(h.Allocate(uintptr(size) * ValueSize))
		copy(array.First(size), old)
	}
	h.Release(Address(t.Array), uintptr(len(old))*ValueSize)
	t.Array, t.ArraySize, t.ArrayRoom, t.Border = array, uint32(size), 0, 0
}

// rebuildHash replaces the hash part by one with room for some keys, and drops the cleared ones.
func (h *Heap) rebuildHash(t *Table, keys int) {
	old := t.Hash.Get()
	var hash *Hash
	if keys > 0 {
		hash = h.newHash(keys)
	}
	t.Hash = PtrTo(hash)
	h.Barrier(&t.Header)
	if old == nil {
		return
	}
	for nodes := range slices.Chunk(old.Nodes(), batchSize) {
		if keys > cachedKeys {
			hash.prefetchFor(nodes)
		}
		for _, node := range nodes {
			if node.Value != Nil {
				hash.add(node.Key, node.Value)
			}
		}
	}
	h.Release(Address(PtrTo(old)), hashSize(int(old.Mask)+1))
}
