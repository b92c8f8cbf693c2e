package heap

import (
	"math/bits"
	"slices"
	"unsafe"
)

// A block holds cells of one size. A cell is free unless it has an old mark or was handed out since the
// last collection, so allocation bumps through the gaps between marks and no object is ever swept.
const (
	blockSize     = 32 << 10
	blockGranules = blockSize / granule

	// MaxInlineCell is the size up to which every multiple of 16 is a size class.
	MaxInlineCell = 512
	maxCell       = 10912

	inlineClasses = MaxInlineCell/granule + 1 // Class 0 is unused.
	classCount    = inlineClasses + len(mediumCells)
)

// mediumCells divide a block well, and include a close fit for arrays and hashes, which are just over a power of two.
var mediumCells = [...]uint16{544, 640, 768, 896, 1056, 1296, 1632, 2176, 2720, 3264, 4096, 4672, 5456, 6544, 8192, maxCell}

// Cursor hands out the cells of one size class from a free run. Compiled code bumps it inline:
// if Next+size <= Limit, the cell is at Next.
type Cursor struct {
	Next, Limit Address
}

type sizeClass uint8

// classOf returns the class for 1 to maxCell bytes.
func classOf(size uintptr) sizeClass {
	if size <= MaxInlineCell {
		return sizeClass((size + granule - 1) / granule)
	}
	i := 0
	for uintptr(mediumCells[i]) < size {
		i++
	}
	return sizeClass(inlineClasses + i)
}

func (c sizeClass) cellSize() uintptr {
	if c < inlineClasses {
		return uintptr(c) * granule
	}
	return uintptr(mediumCells[c-inlineClasses])
}

// CellSize returns the amount by which an allocation of 1 to MaxInlineCell bytes bumps its cursor.
func CellSize(size uintptr) uintptr { return classOf(size).cellSize() }

// CursorOffset returns the place in a Heap of the cursor for 1 to MaxInlineCell bytes.
func CursorOffset(size uintptr) uintptr {
	return unsafe.Offsetof(Heap{}.Cursors) + uintptr(classOf(size))*unsafe.Sizeof(Cursor{})
}

type block Address

type blockMarks [blockGranules / 64]uint64

func (b block) marks(set markSet) *blockMarks {
	return (*blockMarks)(unsafe.Pointer(set.word(Address(b))))
}

func (b block) cellSize() uintptr { return uintptr(*cellSizeAt(Address(b))) }

func (b block) setCellSize(size uintptr) {
	sizes := (*[blockSize / pageSize]uint16)(unsafe.Pointer(cellSizeAt(Address(b))))
	for i := range sizes {
		sizes[i] = uint16(size)
	}
}

// oldBytes returns the size of the block's marked cells.
func (b block) oldBytes() uintptr {
	n := 0
	for _, w := range b.marks(oldMarks) {
		n += bits.OnesCount64(w)
	}
	return uintptr(n) * b.cellSize()
}

// supply is where a size class finds free cells.
type supply struct {
	current block   // The block that the cursor is in, if it may have more runs.
	partial []block // Old blocks with enough free cells.
}

// youngBlock is a block that was allocated from since the last collection.
type youngBlock struct {
	block
	before uintptr // Its oldBytes when it was taken.
}

// space is the memory that a heap owns.
type space struct {
	supplies    [classCount]supply
	youngBlocks []youngBlock
	oldBlocks   []block // All that have marks.
	emptyBlocks []block
	bigs        []Address // Zero where one was released.
	oldBigs     int       // How many of bigs are old. They come first.

	oldBytes   uintptr
	youngBytes uintptr // With all of each cursor's run.
	// checkAt is the value of youngBytes at which to consider a collection.
	checkAt uintptr
}

// Allocate returns size bytes, aligned to 16 and not cleared. They are freed unless an object
// that the next collection reaches is in them or has them as its storage.
func (h *Heap) Allocate(size uintptr) Address {
	if size-1 < MaxInlineCell {
		if cell := h.bump(roundUp(size, granule)); cell != 0 {
			return cell
		}
	}
	return h.Refill(size)
}

// bump is the part of Allocate that inlines. The size is that of an inline class. It returns 0 if Refill is needed.
func (h *Heap) bump(size uintptr) Address {
	c := (*Cursor)(unsafe.Add(unsafe.Pointer(&h.Cursors), size/granule*unsafe.Sizeof(Cursor{})))
	cell := c.Next
	if cell+Address(size) > c.Limit {
		return 0
	}
	c.Next += Address(size)
	return cell
}

// Refill is Allocate for when the cursor has no room.
func (h *Heap) Refill(size uintptr) Address {
	if size > maxCell {
		return h.allocateBig(size)
	}
	class := classOf(max(size, 1))
	c, cell := &h.Cursors[class], Address(class.cellSize())
	if c.Next+cell > c.Limit {
		if h.youngBytes >= h.checkAt {
			h.checkGrowth(0)
		}
		h.findRun(class)
		h.youngBytes += uintptr(c.Limit - c.Next)
	}
	c.Next += cell
	return c.Next - cell
}

// findRun points a spent cursor at a run of whole free cells.
func (h *Heap) findRun(class sizeClass) {
	c, s, size := &h.Cursors[class], &h.supplies[class], class.cellSize()
	for s.current == 0 || !s.current.nextRun(c, int(size/granule)) {
		s.current = 0
		last := len(s.partial) - 1
		if last < 0 {
			b := h.emptyBlock()
			b.setCellSize(size)
			h.youngBlocks = append(h.youngBlocks, youngBlock{block: b})
			*c = Cursor{Address(b), Address(b) + Address(blockSize/uint32(size)*uint32(size))}
			return
		}
		s.current, s.partial = s.partial[last], s.partial[:last]
		h.youngBlocks = append(h.youngBlocks, youngBlock{s.current, s.current.oldBytes()})
		*c = Cursor{Address(s.current), Address(s.current)}
	}
}

// nextRun moves a cursor to the block's next free run, if there is one. Cells are step granules long.
func (b block) nextRun(c *Cursor, step int) bool {
	marks := b.marks(oldMarks)
	for from := int(c.Limit-Address(b)) / granule; from+step <= blockGranules; from += step {
		if marks[uint(from)/64%uint(len(marks))]>>(from&63)&1 != 0 {
			continue
		}
		to := nextBit(marks[:], from, 0)
		if to == blockGranules {
			to -= int(blockGranules % uint32(step))
		}
		*c = Cursor{Address(b) + Address(from*granule), Address(b) + Address(to*granule)}
		return true
	}
	return false
}

func (h *Heap) emptyBlock() block {
	if last := len(h.emptyBlocks) - 1; last >= 0 {
		b := h.emptyBlocks[last]
		h.emptyBlocks = h.emptyBlocks[:last]
		return b
	}
	start, _ := pool.take(blockSize)
	if start == 0 && h.drawOnReserve() {
		pool.spendReserve()
		start, _ = pool.take(blockSize)
	}
	if start == 0 {
		h.outOfMemory()
	}
	return block(start)
}

// InUse returns the number of bytes that are allocated and not yet found dead, burdens included.
func (h *Heap) InUse() uintptr { return h.oldBytes + h.youngInUse() + h.handles.bytes }

func (h *Heap) youngInUse() uintptr {
	n := h.youngBytes
	for i := range h.Cursors {
		n -= uintptr(h.Cursors[i].Limit - h.Cursors[i].Next)
	}
	return n
}

// offer lets allocation fill the gaps of an old block, unless they are so few that most runs would be one cell.
func (h *Heap) offer(b block, used uintptr) {
	if size := b.cellSize(); used <= blockSize*3/4 && used+size <= blockSize {
		s := &h.supplies[classOf(size)]
		s.partial = append(s.partial, b)
	}
}

// sweepYoung ends a minor collection. It returns the size of the survivors.
func (h *Heap) sweepYoung() uintptr {
	before := h.oldBytes
	clear(h.Cursors[:])
	for i := range h.supplies {
		h.supplies[i].current = 0
	}
	// Backwards, so that blocks are used again in the same order, which tends to be that of their addresses.
	for _, young := range slices.Backward(h.youngBlocks) {
		if stress {
			young.poison()
		}
		used := young.oldBytes()
		if used == 0 {
			h.emptyBlocks = append(h.emptyBlocks, young.block)
			continue
		}
		if young.before == 0 {
			h.oldBlocks = append(h.oldBlocks, young.block)
		}
		h.oldBytes += used - young.before
		h.offer(young.block, used)
	}
	h.youngBlocks, h.youngBytes = h.youngBlocks[:0], 0
	h.sweepBigs(h.oldBigs, oldMarks)
	return h.oldBytes - before
}

// sweepOld ends a major collection, when nothing is young: its marks replace the old ones.
func (h *Heap) sweepOld() {
	for i := range h.supplies {
		h.supplies[i].partial = h.supplies[i].partial[:0]
	}
	h.oldBytes = 0
	kept := h.oldBlocks[:0]
	for _, b := range h.oldBlocks {
		*b.marks(oldMarks) = *b.marks(majorMarks)
		*b.marks(majorMarks) = blockMarks{}
		if stress {
			b.poison()
		}
		used := b.oldBytes()
		if used == 0 {
			h.emptyBlocks = append(h.emptyBlocks, b)
			continue
		}
		kept = append(kept, b)
		h.oldBytes += used
		h.offer(b, used)
	}
	h.oldBlocks = kept
	h.sweepBigs(0, majorMarks)
}

// shedBlocks returns empty blocks to the pool, all but keep bytes of them.
func (h *Heap) shedBlocks(keep uintptr) {
	n := min(int(keep/blockSize), len(h.emptyBlocks))
	for _, b := range h.emptyBlocks[n:] {
		b.release()
	}
	h.emptyBlocks = h.emptyBlocks[:n]
}

func (b block) release() { pool.give(Address(b), blockSize) }

func (h *Heap) releaseSpace() {
	for _, young := range h.youngBlocks {
		if young.before == 0 {
			young.release()
		}
	}
	for _, b := range h.oldBlocks {
		*b.marks(oldMarks), *b.marks(majorMarks) = blockMarks{}, blockMarks{}
		b.release()
	}
	h.shedBlocks(0)
	for _, a := range h.bigs {
		if a != 0 {
			bigOf(a).release()
		}
	}
}
