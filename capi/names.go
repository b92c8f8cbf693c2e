package capi

import "moontrace/heap"

// knownName is the short string that an address held lately. Most C strings are literals, and comparing one
// is quicker than measuring, hashing and finding it.
type knownName struct {
	address cString
	text    heap.Ptr[heap.String]
	epoch   uint32 // The string is no root, so it is good until the next collection.
	// While the registry has this shape, it has the name in this field.
	shape heap.ShapeID
	field uint32
}

const (
	nameBits   = 7
	knownNames = 1 << nameBits
	leastPage  = 4096
)

func (s *state) knownName(c cString) *knownName { return &s.names[(c^c>>nameBits)%knownNames] }

// name returns the string for a C string.
func (s *state) name(c cString) *heap.String {
	known := s.knownName(c)
	if known.address == c && known.epoch == s.Epoch && c != 0 && holds(c, known.text.Get()) {
		return known.text.Get()
	}
	text := s.NewString(c.view())
	if !text.IsLong() && c%leastPage <= leastPage-2*heap.MaxShortString { // Then holds stays within the page.
		*known = knownName{address: c, text: heap.PtrTo(text), epoch: s.Epoch}
	}
	return text
}

// registered returns what the registry has under a name, and notes where for the stub of luaL_testudata.
func (s *state) registered(c cString) heap.Value {
	key, known := s.name(c), s.knownName(c)
	if known.text.Get() == key && !s.Registry.IsDictionary() {
		if place := s.Place(s.Registry.Shape, key.Value()); place < heap.Absent {
			known.shape, known.field = s.Registry.Shape, uint32(place)
		}
	}
	return s.Get(s.Registry, key.Value())
}

// holds compares a C string with a short string, which is padded with zeros, a word at a time.
func holds(c cString, text *heap.String) bool {
	theirs, ours, last := heap.Ptr[uint64](c), heap.Ptr[uint64](text.Data), text.Len()/8
	differences := (element(theirs, last) ^ element(ours, last)) << (56 - text.Length%8*8)
	for i := range last {
		differences |= element(theirs, i) ^ element(ours, i)
	}
	return differences == 0
}
