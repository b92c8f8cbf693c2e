package heap

import (
	"errors"
	"time"
)

// ErrOutOfMemory is the value with which an allocation panics when the system refuses memory,
// or when the heap is far past its limit. The heap stays usable.
var ErrOutOfMemory = errors.New("not enough memory")

// PendingCollection is the bit of Heap.Pending that asks for a call of Step.
const PendingCollection = 1

// Hooks connect a heap to its owner. Any may be nil. They run inside a collection and must not allocate in the heap.
type Hooks struct {
	// Roots reports all that the owner refers to. It runs in every collection, so it should be short.
	Roots func(*Marker)
	// ShapesFreed, which is rare, says that ShapeIDs will be reused, so all that holds one, other than a table, must drop it.
	ShapesFreed func()
	// Marked comes at the end of each marking, when Marker.Reached tells which objects live on. After a minor
	// collection's, only objects made since the one before can be dead.
	Marked func(m *Marker, major bool)
	// ProtoFreed gets the Info of a prototype that has died.
	ProtoFreed func(info any)
}

// Stats describe the collector's work so far.
type Stats struct {
	Minors, Majors int
	Allocated      uintptr // Bytes, up to the last minor collection.
	Promoted       uintptr // Bytes that survived a minor collection.
	Time           time.Duration
	LongestPause   time.Duration
}

// Heap is one state's memory. It must not be copied after Init.
type Heap struct {
	// Pending is not zero when the owner should stop at its next safepoint. All bits but
	// PendingCollection are the owner's, and all changes are atomic.
	Pending uint32
	// Epoch changes with every collection, after which any unrooted object may be gone.
	Epoch uint32
	// Lookups is the cache of lookups in shapes: lookupBytes, at first zero.
	Lookups Address
	// Cursors hand out cells, by size class.
	Cursors [classCount]Cursor
	// Empty is the empty string.
	Empty Value
	// Bytes holds the strings of one byte.
	Bytes [256]Value
	// OnWatchedStore is called before a watched table changes under a string key, or, for Nil, in any way.
	OnWatchedStore func(t *Table, key Value)
	// Stats is for reading.
	Stats Stats

	hooks   Hooks
	shapes  shapeTree
	strings stringSet
	handles handleTable
	space
	collector
}

// Init readies a zero Heap.
func (h *Heap) Init(hooks Hooks) {
	h.hooks = hooks
	h.shapes = newShapeTree()
	h.initCollector()
	h.Lookups = pool.takeZeroed(lookupBytes)
	populate(h.Lookups, lookupBytes) // Opening the library would fault twice on each page, to read and to write.
	pool.heaps.Add(1)
	h.initStrings()
	h.modeKey, h.gcKey = h.Str("__mode"), h.Str("__gc")
	h.Pin(h.modeKey)
	h.Pin(h.gcKey)
}

// Close returns all memory to the process's pool, and leaves a zero Heap. It runs no finalizers and no hooks.
func (h *Heap) Close() {
	if h.Lookups == 0 {
		return
	}
	h.releaseSpace()
	h.strings.old.release()
	h.strings.young.release()
	pool.give(h.Lookups, lookupBytes)
	pool.heaps.Add(-1)
	pool.trim(minRetained, unlimited)
	*h = Heap{}
}
