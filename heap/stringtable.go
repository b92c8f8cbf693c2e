package heap

import (
	"math/bits"
	"sync/atomic"
	"unsafe"
)

// stringTable is an open-addressed table in groups of eight slots. Each slot has a control byte, so a search takes
// no branch that is hard to predict. Those bytes lie apart, where they mostly stay in the cache: a search for a new
// string reads nothing else.
type stringTable struct {
	groups []control
	slots  unsafe.Pointer // They follow the groups.
	pages  Address        // That hold the groups, or 0.
	shift  uint8          // A hash's first group is hash >> shift.
	count  int
	room   int // How many more slots may be taken before a rebuild.
}

// control has a byte for each slot of a group: free, deleted, or taken with seven bits of the hash.
type control uint64

const (
	groupSlots = 8

	slotFree    = 0x00
	slotDeleted = 0x02
	slotTaken   = 0x80

	lowBits  control = 0x0101010101010101
	highBits control = 0x8080808080808080
)

// matches has the high bit of each slot that may hold a string with the hash.
func (c control) matches(hash uint64) control {
	x := c ^ lowBits*control(uint8(hash)|slotTaken)
	return (x - lowBits) &^ x & highBits
}

// hasFree tells whether a search ends at this group.
func (c control) hasFree() bool { return ^(c|c<<6)&highBits != 0 }

// first returns the slot with the lowest bit.
func (c control) first() uintptr { return uintptr(bits.TrailingZeros64(uint64(c))) / 8 }

// stringSlot has a string's address, and above it the top of its hash, so that a rebuild need not visit the string.
type stringSlot uint64

const (
	slotAddressBits = TagShift - 4
	slotAddressMask = 1<<slotAddressBits - 1
)

func (slot stringSlot) get() *String { return Ptr[String](slot & slotAddressMask * granule).Get() }

func stringTableSize(groups int) uintptr {
	return roundUp(uintptr(groups)*(1+groupSlots)*8, systemPageSize())
}

func newStringTable(groups int) stringTable {
	t := stringTable{
		pages: takeBig(stringTableSize(groups)),
		shift: uint8(64 - bits.TrailingZeros(uint(groups))),
		room:  groups * groupSlots * 3 / 4,
	}
	if t.pages == 0 && stringTableSize(groups) > maxRun {
		t.pages = mapRegardless(stringTableSize(groups))
	}
	if t.pages == 0 {
		// A collection cannot fail halfway, and Go's heap has address space in hand.
		t.lay(make([]control, groups*(1+groupSlots)), groups)
		return t
	}
	stringTableBytes.Add(int64(stringTableSize(groups)))
	t.lay(unsafe.Slice((*control)(convert(t.pages)), groups*(1+groupSlots)), groups)
	t.clear()
	return t
}

func (t *stringTable) lay(words []control, groups int) {
	t.groups, t.slots = words[:groups], unsafe.Pointer(&words[groups])
}

func (t *stringTable) capacity() int { return len(t.groups) * groupSlots }

func (t *stringTable) clear() {
	clear(t.groups)
	t.count, t.room = 0, t.capacity()*3/4
}

func (t *stringTable) release() {
	if t.pages != 0 {
		stringTableBytes.Add(-int64(stringTableSize(len(t.groups))))
		giveBig(t.pages, stringTableSize(len(t.groups)))
	}
}

func (t *stringTable) control(group uintptr) *control {
	return (*control)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(t.groups)), group*8))
}

func (t *stringTable) slot(group, i uintptr) *stringSlot {
	return (*stringSlot)(unsafe.Add(t.slots, (group*groupSlots+i)*8))
}

func (t *stringTable) firstGroup(hash uint64) uintptr { return uintptr(hash >> (t.shift & 63)) }

func (t *stringTable) nextGroup(group uintptr) uintptr {
	return (group + 1) & uintptr(len(t.groups)-1)
}

// candidate returns the first string in the first group that may have a hash, or 0.
func (t *stringTable) candidate(hash uint64) Ptr[String] {
	group := t.firstGroup(hash)
	if found := t.control(group).matches(hash); found != 0 {
		// The processor runs ahead to this load, and so fetches the slots while it waits for their control bytes.
		atomic.LoadUint64((*uint64)(t.slot(group, 0)))
		return Ptr[String](*t.slot(group, found.first()) & slotAddressMask * granule)
	}
	return 0
}

// put enters a string that is absent. The table must have room.
func (t *stringTable) put(s *String, hash uint64) {
	group := t.firstGroup(hash)
	for ^*t.control(group)&highBits == 0 {
		group = t.nextGroup(group)
	}
	c := t.control(group)
	i := (^*c & highBits).first()
	if uint8(*c>>(i*8&63)) == slotFree {
		t.room--
	}
	t.count++
	*c = *c&^(0xff<<(i*8&63)) | control(uint8(hash)|slotTaken)<<(i*8&63)
	*t.slot(group, i) = stringSlot(hash&^slotAddressMask) | stringSlot(s.Address()/granule)
}

// remove empties the slots of a group whose high bits are set.
func (t *stringTable) remove(group uintptr, slots control) {
	c, n := t.control(group), bits.OnesCount64(uint64(slots))
	var mark control = slotDeleted
	if c.hasFree() {
		mark = slotFree
		t.room += n
	}
	t.count -= n
	*c = *c&^(slots>>7*0xff) | slots>>7*mark
}

const minStringGroups = 64

// findLong returns the table's string that equals a long one, or nil.
func (t *stringTable) findLong(s *String, hash uint64) *String {
	for group := t.firstGroup(hash); ; group = t.nextGroup(group) {
		c := *t.control(group)
		for found := c.matches(hash); found != 0; found &= found - 1 {
			if twin := t.slot(group, found.first()).get(); twin.Length == s.Length && twin.long().hash == hash && twin.View() == s.View() {
				return twin
			}
		}
		if c.hasFree() {
			return nil
		}
	}
}
