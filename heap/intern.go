package heap

import (
	"math/bits"
	"math/rand/v2"
	"unsafe"
)

// stringSet holds the interned strings of two bytes or more. Young ones have a table of their own. A minor
// collection enters the survivors into the old table as it marks them, and so never looks at a dead string.
type stringSet struct {
	old, young stringTable
	seeds      [2]uint64
	// promoted holds survivors until there are enough to fetch their places in the old table side by side.
	promoted [batchSize]hashedString
	waiting  int

	draft       Ptr[String] // What BeginString began, if it is long.
	draftLength int
	draftBytes  [MaxShortString]byte
	joined      [2 * MaxShortString]byte // Where short strings are concatenated.
}

type hashedString struct {
	text Ptr[String]
	hash uint64
}

// rebuild gives a table the size that suits its count.
func (set *stringSet) rebuild(t *stringTable) {
	old := *t
	*t = newStringTable(max(minStringGroups, 1<<bits.Len(uint(old.count*2/groupSlots))))
	for group := range old.groups {
		c := old.groups[group]
		for taken := c & highBits; taken != 0; taken &= taken - 1 {
			slot := *old.slot(uintptr(group), taken.first())
			hash := uint64(slot&^slotAddressMask) | uint64(uint8(c>>(taken.first()*8)))
			if t.shift < slotAddressBits {
				hash = set.hashOf(slot.get())
			}
			t.put(slot.get(), hash)
		}
	}
	old.release()
}

// words is 16 bytes of a string.
type words struct{ low, high uint64 }

// prefixMasks holds, at offset 16-n, the mask for n bytes.
var prefixMasks = [32]byte{255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

// digest returns the hash of a text that is not empty, and its last len(text)%16 bytes, padded with zeros.
//
//go:nocheckptr
//go:norace
func (set *stringSet) digest(text string) (hash uint64, tail words) {
	start, n := unsafe.Pointer(unsafe.StringData(text)), uintptr(len(text))
	hash = set.startHash(n)
	whole := n &^ 15
	for i := uintptr(0); i < whole; i += 16 {
		hash = set.addHash(hash, *(*words)(unsafe.Add(start, i)))
	}
	if mayReadOn(start, n) {
		tail = tailOf(start, n)
	} else {
		for i := n; i > whole; i-- {
			tail = words{tail.low<<8 | uint64(*(*byte)(unsafe.Add(start, i-1))), tail.high<<8 | tail.low>>56}
		}
	}
	return set.endHash(hash, tail), tail
}

// mayReadOn reports whether the 16 bytes after a text are in the same page as its end, so that reading them cannot fault.
func mayReadOn(start unsafe.Pointer, n uintptr) bool {
	return (uintptr(start)+n-1)%pageSize < pageSize-16
}

// tailOf needs mayReadOn.
//
//go:nocheckptr
//go:norace
func tailOf(start unsafe.Pointer, n uintptr) words {
	w, mask := (*words)(unsafe.Add(start, n&^15)), (*words)(unsafe.Pointer(&prefixMasks[16-n&15]))
	return words{w.low & mask.low, w.high & mask.high}
}

func (set *stringSet) addHash(hash uint64, w words) uint64 {
	return mix(w.low^set.seeds[0], w.high^hash)
}

func (set *stringSet) startHash(length uintptr) uint64 { return set.seeds[1] + uint64(length)<<56 }

func (set *stringSet) endHash(hash uint64, tail words) uint64 {
	return mix(mix(tail.low^set.seeds[0], tail.high^hash), 0x9e3779b97f4a7c15)
}

func (set *stringSet) hashOf(s *String) uint64 {
	if s.IsLong() && s.long().hash != 0 {
		return s.long().hash
	}
	hash, _ := set.digest(s.View())
	if s.IsLong() {
		s.long().hash = hash
	}
	return hash
}

// shortWords returns the bytes of a short string from an offset that is a multiple of 16.
func (s *String) shortWords(offset uintptr) *words {
	return (*words)(unsafe.Add(unsafe.Pointer(s), shortHeaderSize+offset))
}

// intern returns the string for a text of 2 to MaxShortString bytes.
//
//go:nocheckptr
//go:norace
func (h *Heap) intern(text string) *String {
	set, start, n := &h.strings, unsafe.Pointer(unsafe.StringData(text)), uintptr(len(text))
	if n >= 32 || !mayReadOn(start, n) {
		hash, tail := set.digest(text)
		return h.internDigested(start, n, hash, tail)
	}
	hash, head, tail := set.startHash(n), *(*words)(start), tailOf(start, n)
	if n >= 16 {
		hash = set.addHash(hash, head)
	} else {
		head = tail
	}
	hash = set.endHash(hash, tail)
	// Most strings that exist are the first candidate in one of the tables.
	s := set.old.candidate(hash)
	if s == 0 {
		s = set.young.candidate(hash)
	}
	if s := s.Get(); s != nil && uintptr(s.Length) == n && *s.shortWords(0) == head && *s.shortWords(n &^ 15) == tail && h.phase != purging {
		return s
	}
	return h.internDigested(start, n, hash, tail)
}

// with appends to the first bytes of some words, within 15 in all. Joining in registers is quicker, because
// loading words from bytes that were just stored stalls the processor.
func (w words) with(length uint32, more words) words {
	shift := length * 8
	return words{w.low | more.low<<shift, w.high | more.high<<shift | more.low>>(64-shift) | more.low<<(shift-64)}
}

// internWords is intern for a text of under 16 bytes.
func (h *Heap) internWords(text words, n uintptr) *String {
	return h.internDigested(nil, n, h.strings.endHash(h.strings.startHash(n), text), text)
}

//go:nocheckptr
func (h *Heap) internDigested(start unsafe.Pointer, n uintptr, hash uint64, tail words) *String {
	set := &h.strings
	for t := &set.old; ; t = &set.young {
		for group := t.firstGroup(hash); ; group = t.nextGroup(group) {
			c := *t.control(group)
			for found := c.matches(hash); found != 0; found &= found - 1 {
				slot := *t.slot(group, found.first())
				if s := slot.get(); (uint64(slot)^hash)>>slotAddressBits == 0 && uintptr(s.Length) == n && *s.shortWords(n &^ 15) == tail &&
					(n < 16 || *s.shortWords(0) == *(*words)(start) && (n < 32 || *s.shortWords(16) == *(*words)(unsafe.Add(start, 16)))) {
					if h.phase == purging {
						h.revive(s)
					}
					return s
				}
			}
			if c.hasFree() {
				break
			}
		}
		if t == &set.young {
			break
		}
	}
	s := h.newShort(n)
	for i := uintptr(0); i < n&^15; i += 16 {
		*s.shortWords(i) = *(*words)(unsafe.Add(start, i))
	}
	*s.shortWords(n &^ 15) = tail
	if set.young.room == 0 {
		h.growYoungStrings()
	}
	set.young.put(s, hash)
	return s
}

func (h *Heap) newShort(n uintptr) *String {
	size := shortHeaderSize + n&^15 + granule
	cell := h.bump(size)
	if cell == 0 {
		cell = h.Refill(size)
	}
	s := (*String)(cell.Pointer())
	*s = String{Kind: KindString, Length: uint32(n), Data: cell + Address(shortHeaderSize)}
	return s
}

// growYoungStrings makes room in the young table. Once that is large, collecting soon is cheaper than missing the cache.
func (h *Heap) growYoungStrings() {
	t := &h.strings.young
	if slots := t.capacity(); uintptr(slots)*nurseryPerStringSlot >= h.nursery && t.count < slots*13/16 {
		t.room = slots*13/16 - t.count
		h.requestStep()
		return
	}
	h.strings.rebuild(t)
}

// forgetYoung empties the young table at the end of a minor collection.
func (set *stringSet) forgetYoung(nursery uintptr) {
	t := &set.young
	if groups := len(t.groups); groups > minStringGroups && uintptr(t.capacity())*nurseryPerStringSlot > 4*nursery {
		t.release()
		*t = newStringTable(groups / 2)
	} else if t.count > 0 {
		t.clear()
	}
}

// promote has a string entered into the old table, by enterPromoted at the latest.
func (h *Heap) promote(s *String) {
	set := &h.strings
	set.promoted[set.waiting] = hashedString{PtrTo(s), set.hashOf(s)}
	if set.waiting++; set.waiting == len(set.promoted) {
		h.enterPromoted()
	}
}

func (h *Heap) enterPromoted() {
	set, t := &h.strings, &h.strings.old
	if set.waiting == 0 {
		return
	}
	if t.room < set.waiting {
		set.rebuild(t)
		h.purged = 0
	}
	var places [batchSize]Address
	for i, s := range set.promoted[:set.waiting] {
		places[i] = Address(PtrTo(t.slot(t.firstGroup(s.hash), 0)))
	}
	prefetch(&places, set.waiting)
	for _, s := range set.promoted[:set.waiting] {
		t.put(s.text.Get(), s.hash)
	}
	set.waiting = 0
}

// revive keeps a string that a search has found from being purged.
func (h *Heap) revive(s *String) {
	if s.Flags&flagOld != 0 {
		h.major.visit(s.Address())
	}
}

// purgeStrings removes the strings that a major collection did not reach from some more groups
// of the old table. It reports whether it has done them all.
func (h *Heap) purgeStrings(groups uintptr) bool {
	t := &h.strings.old
	for end := min(h.purged+groups, uintptr(len(t.groups))); h.purged < end; h.purged++ {
		// No branch depends on a mark, so that many are fetched at once.
		var dead control
		for taken := *t.control(h.purged) & highBits; taken != 0; taken &= taken - 1 {
			a := t.slot(h.purged, taken.first()).get().Address()
			if !mayBeBig(a) {
				dead |= taken & -taken & control(*majorMarks.word(a)>>(a/granule&63)&1-1)
			} else if !h.major.reached(a) {
				dead |= taken & -taken
			}
		}
		t.remove(h.purged, dead)
	}
	if h.purged < uintptr(len(t.groups)) {
		return false
	}
	if len(t.groups) > minStringGroups && t.count < t.capacity()/32 {
		h.strings.rebuild(t)
	}
	return true
}

// FindInterned is Interned, but returns nil if no equal string is interned, in which case no table has the key.
func (h *Heap) FindInterned(s *String) *String {
	if !s.IsLong() {
		return s
	}
	long := s.long()
	if long.twin == 0 {
		hash := h.strings.hashOf(s)
		twin := h.strings.old.findLong(s, hash)
		if twin == nil {
			if twin = h.strings.young.findLong(s, hash); twin == nil {
				return nil
			}
		}
		if h.phase == purging {
			h.revive(twin)
		}
		long.twin = PtrTo(twin)
		h.Barrier(&s.Header)
	}
	return long.twin.Get()
}

// Interned returns the one string that stands for all that equal s as a table's key.
func (h *Heap) Interned(s *String) *String {
	if twin := h.FindInterned(s); twin != nil {
		return twin
	}
	s.long().twin = PtrTo(s)
	if s.Flags&flagOld != 0 {
		h.promote(s)
		h.enterPromoted()
		return s
	}
	if h.strings.young.room == 0 {
		h.growYoungStrings()
	}
	h.strings.young.put(s, s.long().hash)
	return s
}

func (h *Heap) initStrings() {
	set := &h.strings
	set.old, set.young = newStringTable(minStringGroups), newStringTable(minStringGroups)
	set.seeds = [2]uint64{rand.Uint64(), rand.Uint64()}
	tiny := func(n uintptr, b int) Value {
		s := h.newShort(n)
		*s.shortWords(0) = words{low: uint64(b)}
		return s.Value()
	}
	h.Empty = tiny(0, 0)
	for b := range h.Bytes {
		h.Bytes[b] = tiny(1, b)
	}
}
