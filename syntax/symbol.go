package syntax

import (
	"hash/maphash"
	"slices"
)

// symbolID stands for a distinct name or string of the chunk.
type symbolID int32

// The symbols that no source text spells.
const (
	symbolBreak symbolID = iota
	symbolContinue
	symbolHidden // a for loop's hidden variables
	reservedSymbols
)

// none marks an absent index.
const none = -1

// symbol holds what a name means at the current point, so that the parser never searches for it.
// Whatever shadows one of these fields remembers the old value and restores it.
type symbol struct {
	text     string
	hash     uint32
	variable int32 // the innermost variable in scope with this name
	label    int32 // the innermost label with this name
	lastGoto int32 // the latest unresolved goto with this name
	position int32 // among the keys of the last template that had this one
	constant constantSlot
}

// constantSlot says where a string is among the constants of the open function at some nesting depth.
type constantSlot struct{ depth, index int32 }

// symbolTable interns names and strings. It copies their text, so prototypes do not keep the source alive.
type symbolTable struct {
	symbols []symbol
	buckets []symbolID // open addressing; 0 is free
	seed    maphash.Seed
	textStore
}

func (t *symbolTable) reset() {
	const initialBuckets = 64
	t.symbols = t.symbols[:0]
	for range reservedSymbols {
		t.add("", 0)
	}
	t.resize(initialBuckets)
}

func (t *symbolTable) add(text string, hash uint32) symbolID {
	t.symbols = extend(t.symbols, symbol{text: text, hash: hash, variable: none, label: none, lastGoto: none})
	return symbolID(len(t.symbols) - 1)
}

func (t *symbolTable) resize(size int) {
	t.buckets = slices.Grow(t.buckets[:0], size)[:size]
	clear(t.buckets)
	mask := uint32(size - 1)
	for id := reservedSymbols; int(id) < len(t.symbols); id++ {
		i := t.symbols[id].hash & mask
		for t.buckets[i] != 0 {
			i = (i + 1) & mask
		}
		t.buckets[i] = id
	}
}

func (t *symbolTable) intern(text string) symbolID {
	hash := uint32(maphash.String(t.seed, text))
	mask := uint32(len(t.buckets) - 1)
	i := hash & mask
	for ; t.buckets[i] != 0; i = (i + 1) & mask {
		if s := &t.symbols[t.buckets[i]]; s.hash == hash && s.text == text {
			return t.buckets[i]
		}
	}
	id := t.add(t.copyText(text), hash)
	t.buckets[i] = id
	if 2*len(t.symbols) > len(t.buckets) {
		t.resize(4 * len(t.buckets))
	}
	return id
}
