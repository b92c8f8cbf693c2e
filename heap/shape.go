package heap

import (
	"slices"
	"unsafe"
)

// ShapeID names the string keys of a table and the field that each one has. Tables that gained
// the same keys in the same order share a shape. A field set to nil keeps its place.
type ShapeID uint32

// The shapes that always exist. No table has shape 0, so an empty inline cache never hits.
const (
	// Dictionary tables have no fields, and keep their string keys in the hash part.
	Dictionary ShapeID = 1
	// EmptyShape has no keys.
	EmptyShape ShapeID = 2
	// WatchedBit is set in the ShapeID of a table whose string keys compiled code assumes to be
	// constant. No store cache holds such an ID, so all stores reach Heap.OnWatchedStore.
	WatchedBit ShapeID = 1 << 31
)

// Limits past which a table becomes a dictionary. Computed keys get less rope than keys that are
// written in the source, because they may never repeat.
const (
	MaxFields         = 250
	maxComputedFields = 16
	maxComputedFanOut = 32
	maxShapes         = 1 << 18
)

// shape is a node in the tree of shapes.
type shape struct {
	keys     []Value // By field. A prefix is shared with the parent.
	parent   ShapeID
	computed uint16 // How many children were made for computed keys.
	origin   KeyOrigin
	extended bool // A child already uses the spare capacity of keys.
}

// Where compiled code finds the keys of a shape: in a slice within an element of the heap's slice of shapes.
const (
	ShapesOffset    = unsafe.Offsetof(Heap{}.shapes) + unsafe.Offsetof(shapeTree{}.all)
	ShapeSize       = unsafe.Sizeof(shape{})
	ShapeKeysOffset = unsafe.Offsetof(shape{}.keys)
)

type transition struct {
	from ShapeID
	key  Value
}

// shapeTree holds a heap's shapes.
type shapeTree struct {
	all         []shape // By ShapeID.
	free        []ShapeID
	transitions map[transition]ShapeID

	reached   []bool // By ShapeID, during a collection that sweeps shapes.
	requests  int    // For new shapes since the last sweep, even those refused for lack of room.
	survivors int    // Of the last sweep.
}

// Lookup is an entry of the cache that says where a shape has a key.
type Lookup struct {
	Key   Value
	Shape ShapeID
	Place Place
}

// Place is a field's index if it is below Absent. Otherwise the shape lacks the key: the low byte is
// the field that it would get, and the rest the shape that follows, or Dictionary if that is not known.
type Place uint32

// Absent is the lowest Place that is not a field.
const Absent Place = 1 << 8

// Field returns the field that the key has, or would get.
func (p Place) Field() int { return int(uint8(p)) }

// Next returns the shape that adding an absent key leads to.
func (p Place) Next() ShapeID { return ShapeID(p >> 8) }

// The cache is direct-mapped. An entry's byte offset is (key + shape*LookupStride) & LookupMask.
// A stale key is harmless: a string that reuses its address is not in the shape either.
const (
	LookupStride = 0x9e30
	LookupMask   = (lookupCount - 1) * unsafe.Sizeof(Lookup{})
	lookupCount  = 1 << 12
	lookupBytes  = lookupCount * unsafe.Sizeof(Lookup{})
)

// LookupEntry returns the one cache entry that may describe the shape and key.
func (h *Heap) LookupEntry(id ShapeID, key Value) *Lookup {
	return (*Lookup)((h.Lookups + Address((uintptr(key)+uintptr(id)*LookupStride)&LookupMask)).Pointer())
}

// Place finds an interned string in a shape other than Dictionary.
func (h *Heap) Place(id ShapeID, key Value) Place {
	if entry := h.LookupEntry(id, key); entry.Key == key && entry.Shape == id {
		return entry.Place
	}
	return h.FillLookup(id, key)
}

// FillLookup is Place for a miss in the cache.
func (h *Heap) FillLookup(id ShapeID, key Value) Place {
	keys := h.ShapeKeys(id)
	place := Place(len(keys)) | Place(Dictionary)<<8
	if field := slices.Index(keys, key); field >= 0 {
		place = Place(field)
	}
	*h.LookupEntry(id, key) = Lookup{key, id, place}
	return place
}

// ShapeKeys returns a shape's keys in the order of their fields.
func (h *Heap) ShapeKeys(id ShapeID) []Value { return h.shapes.all[id&^WatchedBit].keys }

// ShapeKey returns the key of a field that a shape has. It checks no bounds, so that it makes no call.
func (h *Heap) ShapeKey(id ShapeID, field int) Value {
	s := (*shape)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(h.shapes.all)), uintptr(id&^WatchedBit)*ShapeSize))
	return *(*Value)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s.keys)), field*ValueSize))
}

// KeyOrigin says whether a key was written in the source.
type KeyOrigin bool

// The origins.
const (
	Literal  KeyOrigin = true
	Computed KeyOrigin = false
)

// ShapeWith returns the shape that follows from adding an absent key, which may be Dictionary.
func (h *Heap) ShapeWith(id ShapeID, key Value, origin KeyOrigin) ShapeID {
	watched := id & WatchedBit
	tree, step := &h.shapes, transition{id &^ WatchedBit, key}
	next, ok := tree.transitions[step]
	if !ok {
		if next = tree.extend(step, origin); next == Dictionary {
			return next | watched
		}
		h.newRoots = append(h.newRoots, key)
	}
	tree.reach(next)
	if watched == 0 {
		*h.LookupEntry(id, key) = Lookup{key, id, Place(len(tree.all[id].keys)) | Place(next)<<8}
	}
	return next | watched
}

func (tree *shapeTree) extend(step transition, origin KeyOrigin) ShapeID {
	parent := &tree.all[step.from]
	if len(parent.keys) >= MaxFields || origin == Computed &&
		(len(parent.keys) >= maxComputedFields || parent.computed >= maxComputedFanOut || step.key.Str().IsLong()) {
		return Dictionary
	}
	if tree.requests++; tree.count() >= maxShapes {
		return Dictionary
	}
	if origin == Computed {
		parent.computed++
	}
	keys := parent.keys
	if parent.extended {
		keys = slices.Clip(keys)
	}
	parent.extended = true
	child := shape{keys: append(keys, step.key), parent: step.from, origin: origin}

	id := ShapeID(len(tree.all))
	if n := len(tree.free); n > 0 {
		id, tree.free = tree.free[n-1], tree.free[:n-1]
		tree.all[id] = child
	} else {
		tree.all = append(tree.all, child)
	}
	tree.transitions[step] = id
	return id
}

func newShapeTree() shapeTree {
	const expected = 224 // About what the library makes.
	return shapeTree{all: make([]shape, EmptyShape+1, expected), transitions: make(map[transition]ShapeID, expected)}
}
