package heap

import "errors"

// Compiled code keeps no state from which an error could be raised, so its small allocations must not fail. They
// draw on a reserve instead: some room past the limit's margin, and a chunk that the process holds back from
// the pool. The owner hears of that at once, and runs no more such code until the shortage is over.

// MaxUnfailing is the size up to which an allocation can draw on the reserve.
const MaxUnfailing = maxCell

const reserveSize = chunkSize

// Refuse is given what a function that compiled code calls has recovered. It lets the function return zero
// if that is the failure of a larger allocation.
func Refuse(recovered any) {
	if err, _ := recovered.(error); recovered != nil && !errors.Is(err, ErrOutOfMemory) {
		panic(recovered)
	}
}

// KeepReserve makes the heap call a function, in the middle of an allocation, when it starts to use its reserve.
func (h *Heap) KeepReserve(onShortage func()) {
	h.onShortage, h.short = onShortage, !pool.keepReserve()
}

// IsShort reports whether the reserve is in use.
func (h *Heap) IsShort() bool { return h.short }

// drawOnReserve reports whether there is one.
func (h *Heap) drawOnReserve() bool {
	if h.onShortage == nil {
		return false
	}
	h.starved = true
	if h.requestStep(); !h.short {
		h.short = true
		h.onShortage()
	}
	return true
}

// restoreReserve follows a collection.
func (h *Heap) restoreReserve() {
	h.short = h.short && (h.InUse() > h.limit || !pool.keepReserve())
}

func (p *pagePool) keepReserve() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.reserve == 0 {
		p.reserve = mapMemory(reserveSize)
	}
	return p.reserve != 0
}

// spendReserve puts the chunk that was held back into use.
func (p *pagePool) spendReserve() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.add(p.reserve)
	p.reserve = 0
}

// IsOverLimit reports whether the next Step may fail.
func (h *Heap) IsOverLimit() bool { return h.limit != unlimited && h.InUse() > h.limit }
