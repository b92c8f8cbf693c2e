package moontrace

import (
	"runtime"
	"weak"

	"moontrace/heap"
)

// An object that has a handle is a key of a pinned table. The state holds the handle weakly, and removes the key
// some time after Go's collector has freed the handle. That collector does not see how much Lua memory hangs on
// dropped handles, so the state starts it when the Lua heap has doubled, and before it gives up at its limit.

// handle is Go's hold on an object.
type handle struct {
	state  *State
	object heap.Value
}

// owner returns the handle's state, which for a zero handle is nil.
func (h *handle) owner() *State {
	if h == nil {
		return nil
	}
	return h.state
}

type handleSet struct {
	state   *State
	anchors *heap.Table
	known   map[heap.Value]weak.Pointer[handle]
	sweepAt int  // The size of known at which to look for dropped handles.
	fresh   bool // Some were handed out since Go's collector was last started.

	epoch  uint32  // When the heap was last measured.
	lowest uintptr // Its least size since Go's collector was last started.
}

const (
	minSweep = 256
	// minPressure is how much the heap may grow in any case before Go's collector is started.
	minPressure = 64 << 20
)

func (set *handleSet) open(s *State) {
	*set = handleSet{state: s, anchors: s.vm.NewTable(0, 0), known: map[heap.Value]weak.Pointer[handle]{}, sweepAt: minSweep}
	s.vm.Pin(set.anchors.Value())
	s.vm.Reclaim = func() bool { return set.fresh && set.reclaim() }
}

// of returns the one handle of an object.
func (set *handleSet) of(object heap.Value) *handle {
	if h := set.known[object].Value(); h != nil {
		set.fresh = true
		return h
	}
	set.tidy()
	h := &handle{set.state, object}
	set.state.vm.Set(set.anchors, object, heap.True)
	set.known[object], set.fresh = weak.Make(h), true
	return h
}

func (set *handleSet) tidy() {
	if vm := set.state.vm; vm.Epoch != set.epoch {
		size := vm.InUse()
		if set.epoch, set.lowest = vm.Epoch, min(set.lowest, size); size > set.lowest+max(set.lowest, minPressure) {
			set.reclaim()
		}
	}
	if len(set.known) >= set.sweepAt {
		set.sweep()
	}
}

// reclaim lets go of all objects whose handles were dropped, and reports whether there were any.
func (set *handleSet) reclaim() bool {
	set.fresh, set.lowest = false, set.state.vm.InUse()
	if len(set.known) == 0 {
		return false
	}
	runtime.GC()
	return set.sweep()
}

// sweep is reclaim for the handles that Go's collector has found so far.
func (set *handleSet) sweep() bool {
	before := len(set.known)
	for object, h := range set.known {
		if h.Value() == nil {
			delete(set.known, object)
			set.state.vm.Set(set.anchors, object, heap.Nil)
		}
	}
	set.sweepAt = len(set.known) + len(set.known)/4 + minSweep
	return len(set.known) < before
}
