package heap

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"
)

// All heaps of a process draw runs of pages from one pool of aligned chunks. A chunk starts with the side
// data of its pages, so an address leads to its marks by arithmetic. No two pages share a word of side
// data, so heaps on different threads need no lock for it. Free pages have no marks.
const (
	granule    = 16
	pageSize   = 4 << 10
	chunkSize  = 4 << 20
	chunkPages = chunkSize / pageSize
	bitmapSize = chunkSize / granule / 8

	firstPage = int((unsafe.Sizeof(chunkHeader{}) + pageSize - 1) / pageSize)
	endPage   = chunkPages - 1 // The last page stays unused, so that reading past any cell is safe.

	// smallPageChunks is how many chunks go without huge pages. They gain a small heap little, and in a virtual
	// machine that hands free memory to its host, the first touch of one takes several milliseconds.
	smallPageChunks = 8
	// heapsPerChunk is how many heaps earn one more such chunk. A new heap touches little of each of its blocks.
	heapsPerChunk = 4

	// minRetained is how much free memory the pool keeps from the system in any case.
	minRetained = 16 << 20
	unlimited   = ^uintptr(0) >> 2
)

type chunkHeader struct {
	marks     [2][bitmapSize / 8]uint64 // By markSet, a bit for each granule.
	cellSizes [chunkPages]uint16
}

// markSet is one of the two sets of marks.
type markSet uintptr

const (
	// oldMarks are on the objects that have survived a collection. They double as the map of free cells.
	oldMarks markSet = iota
	// majorMarks are on the objects that the major collection under way has reached.
	majorMarks
)

// word returns the word with the mark of a cell, and markBit its bit.
func (set markSet) word(cell Address) *uint64 {
	return (*uint64)((cell&^(chunkSize-1) + Address(set*bitmapSize) + cell&(chunkSize-1)/(64*granule)*8).Pointer())
}

func markBit(cell Address) uint64 { return 1 << (cell / granule & 63) }

// cellSizeAt returns the place of the size of the cells in an address's page.
func cellSizeAt(a Address) *uint16 {
	return &(*chunkHeader)((a &^ (chunkSize - 1)).Pointer()).cellSizes[a/pageSize%chunkPages]
}

func bytesAt(a Address, n uintptr) []byte { return unsafe.Slice((*byte)(convert(a)), n) }

// nextBit returns the first position at or after from whose bit differs from those of skip, or else the end.
func nextBit(words []uint64, from int, skip uint64) int {
	for i := from >> 6; i < len(words); i++ {
		if w := (words[i] ^ skip) >> (from & 63); w != 0 {
			return from + bits.TrailingZeros64(w)
		}
		from = (i + 1) << 6
	}
	return len(words) << 6
}

type pageSet [chunkPages / 64]uint64

// run returns the first run of members at or after a page. At the end it is empty.
func (s *pageSet) run(from int) (start, end int) {
	start = nextBit(s[:], from, 0)
	return start, nextBit(s[:], start, ^uint64(0))
}

// assign adds or removes a run of pages, and returns how many were members.
func (s *pageSet) assign(start, end int, member bool) (were int) {
	for start < end {
		n := min(end-start, 64-start&63)
		mask := ^uint64(0) >> (64 - n) << (start & 63)
		word := &s[start>>6]
		were += bits.OnesCount64(*word & mask)
		if *word &^= mask; member {
			*word |= mask
		}
		start += n
	}
	return were
}

type chunk struct {
	start   Address
	longest int // No free run is longer.
	used    int
	free    pageSet
	dirty   pageSet // The free pages that have been used, and so take up memory.
}

type pagePool struct {
	mutex   sync.Mutex
	chunks  []*chunk // Oldest first, which is the order in which they are filled.
	byStart map[Address]*chunk
	dirty   uintptr // Bytes.
	reserve Address // A chunk that is held back.
	heaps   atomic.Int64
	alone   atomic.Bool // See WorkAlone.
	// searched holds, for the usual numbers of pages, how many of the first chunks have no such run.
	searched [lookupBytes/pageSize + 1]int
}

// wantsHugePages is given the index of a chunk.
func (p *pagePool) wantsHugePages(i int) bool {
	return i >= smallPageChunks+int(p.heaps.Load())/heapsPerChunk
}

var pool pagePool

// take returns a run of whole pages, or 0, and whether it is all zero.
func (p *pagePool) take(size uintptr) (start Address, zero bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	pages := int(size / pageSize)
	usual := min(pages, len(p.searched)-1)
	for i := p.searched[usual]; i < len(p.chunks) || p.grow(); i++ {
		if pages == usual {
			p.searched[usual] = i
		}
		c := p.chunks[i]
		if c.used == 0 && i == len(p.chunks)-1 && p.wantsHugePages(i) && !p.alone.Load() {
			p.growAhead()
		}
		if c.longest < pages {
			continue
		}
		longest := 0
		for from, to := c.free.run(0); from < to; from, to = c.free.run(to) {
			if to-from >= pages {
				c.used += pages
				c.free.assign(from, from+pages, false)
				dirty := c.dirty.assign(from, from+pages, false)
				p.dirty -= uintptr(dirty) * pageSize
				return c.start + Address(from*pageSize), dirty == 0
			}
			longest = max(longest, to-from)
		}
		c.longest = longest
	}
	return 0, false
}

func (p *pagePool) takeZeroed(size uintptr) Address {
	start, zero := p.take(size)
	if start == 0 {
		panic(ErrOutOfMemory)
	}
	if !zero {
		clear(bytesAt(start, size))
	}
	return start
}

func (p *pagePool) grow() bool { return p.add(mapMemory(chunkSize)) }

// add takes a new chunk, unless that is 0.
func (p *pagePool) add(start Address) bool {
	c := &chunk{start: start, longest: chunkPages}
	if c.start == 0 {
		return false
	}
	if p.byStart == nil {
		p.byStart = map[Address]*chunk{}
	}
	if p.wantsHugePages(len(p.chunks)) {
		preferHugePages(c.start, chunkSize)
	}
	if len(p.chunks) > 0 && !p.wantsHugePages(len(p.chunks)) {
		populate(c.start, bitmapSize) // Reading a mark and then setting it would fault twice.
	}
	c.free.assign(firstPage, endPage, true)
	p.chunks, p.byStart[c.start] = append(p.chunks, c), c
	return true
}

// WorkAlone keeps the heaps from starting goroutines. A child of fork has no threads to run them.
func WorkAlone() { pool.alone.Store(true) }

// growAhead adds a chunk before it is needed, and lets another core wait for the system to clear it.
func (p *pagePool) growAhead() {
	if p.grow() {
		c := p.chunks[len(p.chunks)-1]
		c.dirty = c.free
		p.dirty += uintptr(endPage-firstPage) * pageSize
		go populate(c.start, chunkSize)
	}
}

// give takes back a run of pages.
func (p *pagePool) give(start Address, size uintptr) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	c := p.byStart[start&^(chunkSize-1)]
	from, pages := int(start-c.start)/pageSize, int(size/pageSize)
	c.free.assign(from, from+pages, true)
	c.dirty.assign(from, from+pages, true)
	c.used -= pages
	c.longest = chunkPages
	clear(p.searched[:])
	p.dirty += size
}

// trim returns about effort bytes to the system, while more than keep bytes lie unused.
func (p *pagePool) trim(keep, effort uintptr) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	before := p.dirty
	for i := len(p.chunks) - 1; i >= 0 && p.dirty > keep && before-p.dirty < effort; i-- {
		c := p.chunks[i]
		if c.used == 0 {
			p.dirty -= uintptr(c.dirty.assign(0, chunkPages, false)) * pageSize
			unmapMemory(c.start, chunkSize)
			delete(p.byStart, c.start)
			clear(p.searched[:])
			p.chunks = slices.Delete(p.chunks, i, i+1)
			continue
		}
		unit := int(systemPageSize() / pageSize)
		for from, to := c.dirty.run(0); from < to; from, to = c.dirty.run(to) {
			first, end := (from+unit-1)/unit*unit, to/unit*unit
			if first < end && discardMemory(c.start+Address(first*pageSize), uintptr(end-first)*pageSize) {
				p.dirty -= uintptr(c.dirty.assign(first, end, false)) * pageSize
			}
		}
	}
}
