package heap

import "math"

// Work is counted in bytes: marking an object costs its size.
const (
	minNursery = 1 << 20
	// The nursery grows past usualNursery only up to half of what the last major collection kept.
	usualNursery = 4 << 20
	maxNursery   = 16 << 20
	// maxMinorWork is the work past which a minor collection takes too long, so that the nursery shrinks.
	maxMinorWork = 6 << 20

	// minGrowth is how much the old generation may grow in any case before a major collection.
	minGrowth = 4 << 20
	// minSlice and maxSlice bound the work of one slice of a major collection. The latter includes its minor.
	minSlice = 1 << 20
	maxSlice = 4 << 20
	// minPurge is the fewest groups of strings that a slice purges.
	minPurge = 16
	// trimEffort is the most memory that one step returns to the system.
	trimEffort = 16 << 20

	// Without promotion, a major collection is due after allocating patience times the old generation.
	minPatience = 8
	maxPatience = 128

	// maxYoungHandles is how many new handles ask for a collection.
	maxYoungHandles = 256
	// maxYoungFinalizable is the same for objects that may have finalizers, and so stand for memory elsewhere.
	maxYoungFinalizable = 4096
	// nurseryPerStringSlot relates the size of the young strings' table to that of the nursery.
	nurseryPerStringSlot = 64

	// minLimitMargin is the least distance between the limit and the point where allocation fails.
	minLimitMargin = 1 << 20

	// stressSlice is the work of a slice, and what a minor collection earns toward a verification, under stress.
	stressSlice = 4 << 10
)

// pacer decides when to collect, and how much.
type pacer struct {
	nursery uintptr
	limit   uintptr
	held    uintptr // See Holding.
	stopped bool
	starved bool // An allocation failed, so the next step collects fully.
	short   bool // The reserve is in use.

	onShortage func()

	pause, stepMultiplier int // Percentages.

	live        uintptr // The size of the old generation after the last major collection.
	liveHandles int
	liveBurdens uintptr
	allocated   uintptr // Since the last major collection.
	patience    uintptr
	debt        uintptr // The work that promotion has called for and slices have not done.
	unverified  uintptr
}

func (h *Heap) initPacer() {
	h.pacer = pacer{nursery: minNursery, limit: unlimited, pause: 200, stepMultiplier: 200, patience: minPatience}
	h.scheduleCheck()
}

// Stop turns automatic collection off, except at the limit.
func (h *Heap) Stop() { h.stopped = true }

// Restart undoes Stop.
func (h *Heap) Restart() {
	h.stopped = false
	h.scheduleCheck()
}

// IsRunning reports whether automatic collection is on.
func (h *Heap) IsRunning() bool { return !h.stopped }

// SetPause sets the size, as a percentage of what survived a major collection, near which the old
// generation peaks in the next. It returns the previous setting.
func (h *Heap) SetPause(percent int) int {
	h.pause, percent = percent, h.pause
	return percent
}

// SetStepMultiplier sets the speed of major collections relative to allocation, as a percentage. With
// 0 they are not incremental. It returns the previous setting.
func (h *Heap) SetStepMultiplier(percent int) int {
	h.stepMultiplier, percent = percent, h.stepMultiplier
	return percent
}

// SetLimit bounds InUse, or for 0 lifts the bound. Step enforces it. Until then allocation may go on
// to twice the limit, since any part of the heap may be garbage, and past that it panics with ErrOutOfMemory.
func (h *Heap) SetLimit(bytes uintptr) {
	if h.limit = min(bytes, unlimited); bytes == 0 {
		h.limit = unlimited
	}
	h.scheduleCheck()
}

// interval returns the allocation between two steps.
func (h *Heap) interval() uintptr {
	switch {
	case stress:
		return 0
	case h.phase != idle && h.debt > 0:
		return minNursery / 2
	case h.phase != idle:
		return min(h.nursery, usualNursery/2)
	}
	return h.nursery
}

func (h *Heap) scheduleCheck() {
	h.checkAt = h.limit - min(h.limit, h.oldBytes+h.handles.bytes)
	if !h.stopped {
		h.checkAt = min(h.checkAt, h.interval())
	}
}

// checkGrowth asks for a step if one is due once some more bytes are allocated.
func (h *Heap) checkGrowth(more uintptr) {
	young := h.youngBytes + more
	if young < h.checkAt {
		return
	}
	total, most := h.oldBytes+young, h.limit+max(h.limit, minLimitMargin)
	if total > most && (more > 0 || !h.drawOnReserve() || total > most+reserveSize) {
		h.outOfMemory()
	}
	if !h.stopped || h.InUse()+more > h.limit {
		h.requestStep()
	}
}

func (h *Heap) outOfMemory() {
	h.starved = true
	h.requestStep()
	panic(ErrOutOfMemory)
}

// accountMinor adapts the nursery. A larger one gives objects longer to die, and a smaller one stays in the cache.
func (h *Heap) accountMinor(allocated, promoted, work uintptr) {
	h.Stats.Minors++
	h.Stats.Allocated += allocated
	h.Stats.Promoted += promoted
	h.allocated += allocated
	if h.phase != idle {
		h.debt = min(h.debt+h.scaled(2*promoted), unlimited)
	}
	switch {
	case allocated < h.nursery/4:
	case work > maxMinorWork:
		h.nursery = max(h.nursery/4*3, min(h.nursery, usualNursery))
	case promoted > allocated/8*7 && h.oldBytes > 8*maxNursery:
		h.nursery = max(h.nursery/4*3, usualNursery/2) // Nothing dies young, so only the pause matters.
	case work > maxMinorWork/2:
	case work > allocated/32:
		h.nursery = min(2*h.nursery, maxNursery, max(usualNursery, h.live/2))
	case work < allocated/128:
		h.nursery = max(h.nursery-h.nursery/8, minNursery)
	}
}

func (h *Heap) accountMajor() {
	h.Stats.Majors++
	if h.oldBytes < h.live-h.live/4 || h.oldBytes > h.live+h.live/4 {
		h.patience = minPatience
	} else {
		h.patience = min(2*h.patience, maxPatience)
	}
	h.live, h.liveHandles, h.allocated, h.debt = h.oldBytes, h.handles.count(), 0, 0
	h.liveBurdens = h.handles.bytes
}

// growth returns how much the old generation may grow between two major collections. A quarter
// of what the pause allows is left for the time that marking takes.
func (h *Heap) growth() uintptr {
	percent := uintptr(min(max(h.pause, 100), math.MaxInt16) - 100)
	return max(h.live/4*3, minGrowth) / 100 * percent
}

// majorIsDue also covers programs that promote nothing, since they may wait for a finalizer or have dropped much.
func (h *Heap) majorIsDue() bool {
	return stress || h.oldBytes >= h.live+h.growth() || h.allocated/h.patience >= max(h.oldBytes, minGrowth) ||
		h.handles.count() >= 2*h.liveHandles+maxYoungHandles || h.handles.bytes >= 2*h.liveBurdens+minGrowth ||
		h.shapes.sweepIsDue()
}

// scaled applies the step multiplier.
func (h *Heap) scaled(work uintptr) uintptr {
	if h.stepMultiplier <= 0 {
		return unlimited / 2
	}
	return work * uintptr(min(h.stepMultiplier, math.MaxInt16)) / 100
}

// sliceBudget keeps slices short, unless the heap is outgrowing them.
func (h *Heap) sliceBudget() uintptr {
	switch {
	case stress:
		return stressSlice + h.debt
	case h.stepMultiplier <= 0:
		return unlimited
	case h.oldBytes > 2*(h.live+h.growth())+2*maxNursery:
		return max(h.debt, maxSlice)
	}
	return max(min(h.debt, maxSlice-min(maxSlice, h.minor.work)), minSlice)
}

// retained returns how much free memory is worth keeping, because the heap will soon use it again.
func (h *Heap) retained() uintptr {
	goal := h.live + h.growth()/3*4
	return minRetained + goal - min(goal, h.oldBytes)
}

// verificationIsDue spaces out the verifications of a large heap, so that they take constant time a step.
func (h *Heap) verificationIsDue() bool {
	if h.unverified += stressSlice; h.unverified < h.oldBytes {
		return false
	}
	h.unverified = 0
	return true
}
