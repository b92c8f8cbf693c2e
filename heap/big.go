package heap

import "unsafe"

// big comes before an allocation that is too large for a cell. Together they are a run of the pool's
// pages or, past maxRun, a mapping of their own. After the bytes asked for there is room for their cards.
type big struct {
	size   uintptr // Of all its pages.
	index  int     // In Heap.bigs.
	cards  cardState
	exact  bool    // See carded.isExact.
	marked [2]bool // By markSet.
}

const (
	bigHeaderSize = unsafe.Sizeof(big{})
	maxRun        = chunkSize/2 + 64<<10
	maxAllocation = 1 << 40
)

func bigOf(a Address) *big { return (*big)((a - Address(bigHeaderSize)).Pointer()) }

func (b *big) start() Address { return Address(unsafe.Pointer(b)) }

// mayBeBig is a quick test that nearly all cells fail.
func mayBeBig(a Address) bool { return a%pageSize == Address(bigHeaderSize) }

// isBig tells whether an allocation is big. For a cell it reads a neighbour's bytes, which no entry of bigs confirms.
func (h *Heap) isBig(a Address) bool {
	return mayBeBig(a) && uint(bigOf(a).index) < uint(len(h.bigs)) && h.bigs[bigOf(a).index] == a
}

// bigSize returns the size of the pages for an allocation.
func (h *Heap) bigSize(size uintptr) uintptr {
	if size > maxAllocation {
		h.outOfMemory()
	}
	total := roundUp(bigHeaderSize+size+(size/cardSize+1)*8+granule, pageSize)
	if total > maxRun {
		return roundUp(total, systemPageSize())
	}
	return total
}

func (h *Heap) allocateBig(size uintptr) Address {
	total := h.bigSize(size)
	h.checkGrowth(total)
	start := takeBig(total)
	if start == 0 {
		h.shedBlocks(0)
		pool.trim(0, unlimited)
		if start = takeBig(total); start == 0 {
			h.outOfMemory()
		}
	}
	return h.enterBig(start, total)
}

func takeBig(size uintptr) Address {
	if size <= maxRun {
		start, _ := pool.take(size)
		return start
	}
	start := mapMemory(size)
	if start != 0 {
		preferHugePages(start, size)
	}
	return start
}

func (h *Heap) enterBig(start Address, size uintptr) Address {
	*(*big)(start.Pointer()) = big{size: size, index: len(h.bigs)}
	h.bigs = append(h.bigs, start+Address(bigHeaderSize))
	h.youngBytes += size
	return start + Address(bigHeaderSize)
}

// forgetBig takes an allocation off the books.
func (h *Heap) forgetBig(b big) {
	h.bigs[b.index] = 0
	if b.index < h.oldBigs {
		h.oldBytes -= b.size
		return
	}
	h.youngBytes -= b.size
	if b.index == len(h.bigs)-1 {
		h.bigs = h.bigs[:b.index]
	}
}

func (b *big) release() { giveBig(b.start(), b.size) }

func giveBig(start Address, size uintptr) {
	if size > maxRun {
		unmapMemory(start, size)
		return
	}
	if stress {
		poison(start, size)
	}
	pool.give(start, size)
}

// Release frees outgrown storage at once if it is large. Small storage is left to the collector.
func (h *Heap) Release(storage Address, size uintptr) {
	if size > maxCell {
		h.forgetBig(*bigOf(storage))
		bigOf(storage).release()
	}
}

// Reallocate returns storage of another size with the contents of the old, which it releases.
// The old storage may be 0, or part of a table's cell. Its owner needs a Barrier.
func (h *Heap) Reallocate(old Address, oldSize, size uintptr) Address {
	if oldSize > maxRun && size > oldSize {
		was, total := *bigOf(old), h.bigSize(size)
		h.checkGrowth(total - min(total, was.size))
		if start := remapMemory(bigOf(old).start(), was.size, total); start != 0 {
			h.forgetBig(was)
			return h.enterBig(start, total)
		}
	}
	storage := h.Allocate(size)
	copy(bytesAt(storage, size), bytesAt(old, oldSize))
	h.Release(old, oldSize)
	return storage
}

// sweepBigs frees the allocations, from one on, that lack a mark. The others are old afterwards.
func (h *Heap) sweepBigs(from int, set markSet) {
	kept := h.bigs[:from]
	for _, a := range h.bigs[from:] {
		if a == 0 {
			continue
		}
		b := bigOf(a)
		if !b.marked[set] {
			b.release()
			continue
		}
		if set == majorMarks {
			b.marked[majorMarks] = false
		}
		b.index = len(kept)
		kept = append(kept, a)
		h.oldBytes += b.size
	}
	h.bigs, h.oldBigs = kept, len(kept)
}

// prepareToFill faults in fresh pages all at once, the later half on another core.
func prepareToFill(start Address, size uintptr) {
	page := systemPageSize()
	start, size = Address(roundUp(uintptr(start), page)), (size-page)/2&^(page-1)
	if !pool.alone.Load() {
		go populate(start+Address(size), size)
	}
	populate(start, size)
}
