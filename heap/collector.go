package heap

import (
	"sync/atomic"
	"time"
)

// The collector is generational and never moves an object. Whatever has an old mark is old.
//
// Invariant: an old object refers to a young one only if it is in the remembered list. So a minor
// collection marks from the roots and that list, stops at old marks, and leaves nothing young.
//
// A major collection marks into a second bitmap, in slices that each follow a minor collection. The minor
// shows it the remembered objects that it has already reached, so one barrier serves both. Marking is complete
// when a slice has seen the roots and run out of work. Then dead strings leave the interned set, again in
// slices, and at last the second bitmap replaces the first.
type collector struct {
	minor, major Marker
	phase        phase
	remembered   []Ptr[Header]
	pinned       []Value
	newRoots     []Value // The pins and shape keys since the last collection.
	purged       uintptr // How many groups of the old strings are purged.

	modeKey, gcKey Value
	modeIsUsed     bool             // Some table has had the key __mode. Until then no metatable needs a look.
	gathered       [cardSlots]Value // Scratch for scanChanges.
	mortals
	pacer
}

// phase is the state of the major collection.
type phase uint8

const (
	idle phase = iota
	marking
	purging
)

// purgeCost is the work of purging one group of strings.
const purgeCost = 64

func (h *Heap) initCollector() {
	h.minor = Marker{heap: h, set: oldMarks}
	h.major = Marker{heap: h, set: majorMarks}
	h.initPacer()
}

// Pin keeps a value alive for as long as the heap.
func (h *Heap) Pin(v Value) {
	if v.IsCollectable() && v.Header().Flags&flagPinned == 0 {
		v.Header().Flags |= flagPinned
		h.pinned, h.newRoots = append(h.pinned, v), append(h.newRoots, v)
	}
}

func (h *Heap) requestStep() { atomic.OrUint32(&h.Pending, PendingCollection) }

// Step does the work that PendingCollection asks for, and clears that bit. It returns false if the heap is
// over its limit even after a full collection. The owner should then run finalizers; see NextFinalizer.
func (h *Heap) Step() bool {
	defer h.endPause(time.Now())
	if !h.stopped {
		h.collectYoung(false)
		if h.phase == idle && h.majorIsDue() {
			h.startMajor()
		}
		if h.phase != idle {
			h.advanceMajor(h.sliceBudget())
		}
	}
	if h.starved || h.InUse() > h.limit {
		h.collectAll()
	}
	return h.InUse() <= h.limit
}

// Collect frees all that is unreachable. As in Lua 5.1, it restarts a stopped collector.
func (h *Heap) Collect() {
	defer h.endPause(time.Now())
	h.stopped = false
	h.collectAll()
}

// Advance does the part of a major collection that some kilobytes of allocation would pay for in Lua 5.1, and
// reports whether that finished one. Like Collect, it restarts a stopped collector.
func (h *Heap) Advance(kilobytes int) bool {
	defer h.endPause(time.Now())
	h.stopped = false
	h.collectYoung(false)
	if h.phase == idle {
		h.startMajor()
	}
	h.advanceMajor(h.debt + h.scaled(uintptr(min(max(kilobytes, 1), 1<<30))<<10))
	return h.phase == idle
}

func (h *Heap) endPause(start time.Time) {
	h.shedBlocks(2 * h.nursery)
	pool.trim(h.retained(), trimEffort)
	h.restoreReserve()
	h.scheduleCheck()
	atomic.AndUint32(&h.Pending, ^uint32(PendingCollection))
	pause := time.Since(start)
	h.Stats.Time += pause
	h.Stats.LongestPause = max(h.Stats.LongestPause, pause)
}

func (h *Heap) collectAll() {
	if h.phase == marking {
		h.abandonMajor() // Its marks are on objects that may have died since.
	}
	h.collectYoung(true)
	if h.phase == purging {
		h.advanceMajor(unlimited)
	}
	h.startMajor()
	h.advanceMajor(unlimited)
	h.starved = false
	h.shedBlocks(2 * h.nursery)
	pool.trim(h.retained(), unlimited)
}

// markRoots reports the roots that change without notice.
func (h *Heap) markRoots(m *Marker) {
	if h.hooks.Roots != nil {
		h.hooks.Roots(m)
	}
	h.doomedUserdata.report(m)
	h.doomedCdata.report(m)
}

func (h *Heap) markTinyStrings(m *Marker) {
	m.Value(h.Empty)
	m.Values(h.Bytes[:])
}

// collectYoung is a minor collection. If a full one follows, that gets to decide on
// finalizers, so that they run in one order whatever the age of their objects.
func (h *Heap) collectYoung(beforeFull bool) {
	m, allocated := &h.minor, h.youngInUse()
	h.Epoch++
	if h.phase == purging {
		h.mirrorYoungMarks()
	}
	m.begin()
	h.major.begin()
	h.markRoots(m)
	if h.Empty.Header().Flags&flagOld == 0 {
		h.markTinyStrings(m)
	}
	m.Values(h.newRoots)
	if h.phase == marking {
		h.major.Values(h.newRoots)
	}
	h.newRoots = h.newRoots[:0]
	h.scanRemembered()
	m.drain(unlimited)
	h.settle(m, beforeFull)
	h.forgetRemembered()
	if h.phase == purging {
		h.mirrorYoungMarks()
	}
	h.enterPromoted()
	h.strings.forgetYoung(h.nursery)
	h.handles.young = 0
	h.accountMinor(allocated, h.sweepYoung(), m.work)
	if stress && h.verificationIsDue() {
		h.verify(m)
	}
}

// settle ends a marking: it deals with finalizers and weak tables, and with what the dead own outside the heap.
func (h *Heap) settle(m *Marker, spare bool) {
	h.markFinalizable(m, spare)
	m.drain(unlimited)
	m.clearWeak()
	h.buryDead(m)
	if h.hooks.Marked != nil {
		h.hooks.Marked(m, m == &h.major)
	}
}

// mirrorYoungMarks, called before and after a minor collection, gives its survivors major marks too.
// The two exclusive ors cancel but for the marks that came in between.
func (h *Heap) mirrorYoungMarks() {
	for _, young := range h.youngBlocks {
		major := young.marks(majorMarks)
		for i, word := range young.marks(oldMarks) {
			major[i] ^= word
		}
	}
	for _, a := range h.bigs[h.oldBigs:] {
		if a != 0 {
			bigOf(a).marked[majorMarks] = bigOf(a).marked[oldMarks]
		}
	}
}

func (h *Heap) startMajor() {
	h.phase, h.debt = marking, 0
	h.markRoots(&h.major)
	h.major.Values(h.pinned)
	h.markTinyStrings(&h.major)
	h.markShapeKeys()
}

func (h *Heap) abandonMajor() {
	for _, b := range h.oldBlocks {
		*b.marks(majorMarks) = blockMarks{}
	}
	for _, a := range h.bigs {
		if a != 0 {
			bigOf(a).marked[majorMarks] = false
		}
	}
	for _, weak := range h.major.weak {
		weak.table.Get().Flags &^= flagWeak
	}
	h.major = Marker{heap: h, set: majorMarks}
	h.phase, h.shapes.reached = idle, nil
}

// advanceMajor does about budget bytes' worth of the major collection. Nothing may be young.
func (h *Heap) advanceMajor(budget uintptr) {
	m := &h.major
	m.begin()
	h.debt -= min(h.debt, budget)
	if !m.drain(budget) {
		return
	}
	if h.phase == marking {
		h.markRoots(m)
		if !m.drain(budget) {
			return
		}
		h.finishMarking()
	}
	if h.purgeStrings((budget-min(budget, m.work))/purgeCost + minPurge) {
		h.sweepOld()
		h.phase, h.major = idle, Marker{heap: h, set: majorMarks}
		h.accountMajor()
	}
}

func (h *Heap) finishMarking() {
	m := &h.major
	h.markOrphanedUpvalues()
	m.drain(unlimited)
	h.settle(m, false)
	if stress {
		h.verify(m)
	}
	h.sweepShapes()
	h.phase, h.purged = purging, 0
}
