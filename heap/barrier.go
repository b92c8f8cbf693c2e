package heap

import (
	"iter"
	"math/bits"
	"slices"
	"unsafe"
)

// An old object has FlagBarrier until a store puts it in the remembered list, to be scanned whole. A table
// with a big array or hash part is listed but keeps the flag, so that each store can dirty its card. A card
// is a word after the part, with one bit for each of 64 slots or nodes. A table that takes so many
// stores that scanning it is cheaper than hearing of them loses the flag too.
const (
	cardSlots = 64
	cardSize  = cardSlots * ValueSize
)

// cardState is in the header of a big part.
type cardState struct {
	stores    uint32
	low, high uint32 // The dirty cards lie in this range.
}

// carded is a table's array or hash part. It is zero if that is too small to have cards.
type carded struct {
	storage Address
	cards   Address
	count   int // Of slots or nodes.
}

func (t *Table) hasBigArray() bool { return t.ArraySize > maxCell/ValueSize }

func (t *Table) nodeCount() int {
	if t.Hash == 0 {
		return 0
	}
	return int(t.Hash.Get().Mask) + 1
}

func (t *Table) cardedArray() carded {
	if !t.hasBigArray() {
		return carded{}
	}
	return carded{Address(t.Array), Address(t.Array.Plus(int(t.ArraySize))), int(t.ArraySize)}
}

func (t *Table) cardedHash() carded {
	nodes := t.nodeCount()
	if hashSize(nodes) <= maxCell {
		return carded{}
	}
	return carded{Address(t.Hash), Address(t.Hash) + Address(hashSize(nodes)), nodes}
}

func (c carded) state() *cardState { return &bigOf(c.storage).cards }

func (c carded) card(i uint32) *uint64 { return (*uint64)((c.cards + Address(i)*8).Pointer()) }

// dirty notes a store, and reports whether it is still worth noting them one by one.
func (c carded) dirty(index int) bool {
	state, card := c.state(), uint32(index/cardSlots)
	*c.card(card) |= 1 << (index & (cardSlots - 1))
	if state.stores == 0 {
		state.low = card
	}
	state.low, state.high = min(state.low, card), max(state.high, card+1)
	state.stores++
	return int(state.stores) < c.count/4
}

// changes yields the runs of slots or nodes that may have changed, each as a start and an end.
func (c carded) changes(count int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		if c.count == 0 {
			_ = count > 0 && yield(0, count)
			return
		}
		for card, end := c.state().low, c.state().high; card < end; card++ {
			for dirty := *c.card(card); dirty != 0; {
				start := bits.TrailingZeros64(dirty)
				length := bits.TrailingZeros64(^(dirty >> start))
				if first := int(card)*cardSlots + start; !yield(first, first+length) {
					return
				}
				dirty &= dirty + 1<<start
			}
		}
	}
}

func (c carded) clean(low, high uint32) {
	clear(unsafe.Slice(c.card(low), high-low))
	*c.state(), bigOf(c.storage).exact = cardState{}, true
}

// isExact tells whether the cards show all changes since the last collection. Those of new storage hold garbage.
func (c carded) isExact() bool { return c.count == 0 || bigOf(c.storage).exact }

// save returns a function that gives the same cards to a larger copy of the part, so that growth costs no scan.
func (c carded) save() func(carded) {
	state := *c.state()
	dirty := slices.Clone(unsafe.Slice(c.card(state.low), state.high-state.low))
	return func(grown carded) {
		grown.reset()
		copy(unsafe.Slice(grown.card(state.low), len(dirty)), dirty)
		*grown.state() = state
	}
}

func (c carded) reset() {
	if c.count > 0 {
		c.clean(0, uint32(c.count+cardSlots-1)/cardSlots)
	}
}

// NodeIndex returns the index with which BarrierAt hears of a store into node i of a hash part.
// NoIndex is right too, but makes the next collection scan all the nodes.
func NodeIndex(i int) int { return NoIndex - 1 - i }

// Remember is the slow path of BarrierAt.
func (h *Heap) Remember(object *Header, index int) {
	if object.Flags&flagRemembered == 0 {
		object.Flags |= flagRemembered
		h.remembered = append(h.remembered, PtrTo(object))
	}
	if object.Kind != KindTable || !(*Table)(unsafe.Pointer(object)).noteStore(index) {
		object.Flags &^= FlagBarrier
	}
}

// noteStore dirties a card if the store needs that. It returns false if the table had better be scanned whole.
func (t *Table) noteStore(index int) bool {
	if array := t.cardedArray(); uint(index) < uint(array.count) {
		return array.dirty(index)
	}
	hash := t.cardedHash()
	switch node := NodeIndex(index); {
	case hash.count == 0:
		return t.hasBigArray()
	case uint(node) < uint(hash.count):
		return hash.dirty(node)
	}
	return index >= 0
}

// RememberRange is BarrierAt for stores into an array part at the indexes from one to another, inclusive.
func (h *Heap) RememberRange(t *Table, from, to int) {
	from, to = max(from, 0), min(to, int(t.ArraySize)-1)
	if t.Flags&FlagBarrier == 0 || from > to {
		return
	}
	h.Remember(&t.Header, from)
	array := t.cardedArray()
	if to-from >= array.count/4 {
		t.Flags &^= FlagBarrier
	}
	for i := from + 1; i <= to && t.Flags&FlagBarrier != 0; i++ {
		if !array.dirty(i) {
			t.Flags &^= FlagBarrier
		}
	}
}

// scanRemembered starts a minor collection's marking, and shows a major one what has changed behind it.
func (h *Heap) scanRemembered() {
	minor, major := &h.minor, &h.major
	for _, entry := range h.remembered {
		object := entry.Get()
		again := h.phase == marking && major.reached(object.Address())
		if t := (*Table)(unsafe.Pointer(object)); object.Flags&FlagBarrier != 0 && t.cardedArray().isExact() && t.cardedHash().isExact() {
			minor.scanChanges(t)
			if again {
				major.scanChanges(t)
			}
			continue
		}
		object.Flags &^= FlagBarrier
		minor.scan(object)
		if again {
			major.rescan(object)
		}
	}
}

// rescan is scan, but leaves no tail, which a table that keeps changing would never get to the end of.
func (m *Marker) rescan(object *Header) {
	before := len(m.tails)
	m.scan(object)
	for more := len(m.tails) > before; more; {
		more = m.advanceTail(&m.tails[before])
	}
	m.tails = m.tails[:before]
}

// scanChanges is scanTable for a table whose cards are exact.
func (m *Marker) scanChanges(t *Table) {
	mode := m.scanFrame(t)
	m.listWeak(t, mode, m.set == oldMarks)
	m.visitHeld(t.Fields, int(t.FieldRoom), mode)
	// Scattered slots are gathered first, so that their cache misses overlap.
	gathered, n := &m.heap.gathered, 0
	for from, to := range t.cardedArray().changes(int(t.ArraySize)) {
		if to > from+1 {
			m.visitHeld(t.Array.Plus(from), to-from, mode)
			continue
		}
		gathered[n] = *t.Array.At(from)
		if n++; n == len(gathered) {
			m.visitHeld(Slots(PtrTo(gathered)), n, mode)
			n = 0
		}
	}
	m.visitHeld(Slots(PtrTo(gathered)), n, mode)
	for from, to := range t.cardedHash().changes(t.nodeCount()) {
		m.visitNodes(t.Hash.Get().Nodes()[from:to], mode)
	}
}

// forgetRemembered arms the barriers again at the end of a minor collection.
func (h *Heap) forgetRemembered() {
	for _, entry := range h.remembered {
		object := entry.Get()
		if t := (*Table)(unsafe.Pointer(object)); object.Flags&FlagBarrier != 0 {
			for _, part := range [...]carded{t.cardedArray(), t.cardedHash()} {
				if part.count > 0 {
					part.clean(part.state().low, part.state().high)
				}
			}
		}
		object.Flags = object.Flags&^flagRemembered | FlagBarrier
	}
	h.remembered = h.remembered[:0]
}
