package trace

import (
	"slices"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
)

// Assume, then invalidate. A trace holds a lease on each fact that it takes for granted without a guard, and
// every store that could change such a fact revokes the leases first. A key that has changed is not assumed again.

// Number names a trace.
type Number int32

// Lease is a trace's claim on its assumptions.
type Lease struct {
	Trace   Number
	Revoked bool
}

// The facts about an object that are not the value of a string key.
const (
	// wholeObject is a table's metatable, an upvalue's value, a function's environment or a prototype's life.
	// When it changes, all other facts about the object go too.
	wholeObject = heap.Nil
	onlyClosure = heap.True  // A prototype has one closure.
	unwatched   = heap.False // A table may be stored into without a look at its watch.
	// soleMetatable says that only one metatable has been seen with the table for its __index.
	soleMetatable = heap.Value(0)
)

// A table whose assumed keys keep changing gets less and less trust.
const (
	strikesForData    = 6 // From here on only functions are assumed.
	strikesForAll     = 40
	wholeObjectStrike = 10
	// maxVolatile bounds the keys of a table that are noted as changing before any trace has assumed them.
	maxVolatile = 512
)

// watch is the state of one object.
type watch struct {
	leases   map[heap.Value][]*Lease
	volatile map[heap.Value]struct{}
	strikes  int
	// reachedBy is the first metatable seen with the table for its __index, and shared tells of a second.
	reachedBy heap.Address
	shared    bool
}

// Watches holds the assumptions of one VM's traces. An entry may outlive its object, which is harmless: by
// then its leases have been revoked, since a trace goes when one of its constants does.
type Watches struct {
	// Revoke is called for each lease that a change revokes.
	Revoke func(*Lease)
	// Cause is the change for which Revoke is being called.
	Cause Change

	vm      *interp.VM
	objects map[heap.Address]*watch
	kept    int // By the last sweep.
}

const minSwept = 4096

func newWatches(vm *interp.VM) *Watches { return &Watches{vm: vm, objects: map[heap.Address]*watch{}} }

// Sweep drops the entries that no trace depends on, if their number has doubled since it last did.
func (w *Watches) Sweep() {
	if len(w.objects) < 2*w.kept+minSwept {
		return
	}
	defer func() { w.kept = len(w.objects) }()
	for address, entry := range w.objects {
		for key, leases := range entry.leases {
			if entry.leases[key] = slices.DeleteFunc(leases, isRevoked); len(entry.leases[key]) == 0 {
				delete(entry.leases, key)
			}
		}
		if len(entry.leases) == 0 {
			delete(w.objects, address)
		}
	}
}

func isRevoked(lease *Lease) bool { return lease.Revoked }

func (w *Watches) of(object *heap.Header) *watch {
	entry := w.objects[object.Address()]
	if entry == nil {
		entry = &watch{leases: map[heap.Value][]*Lease{}}
		w.objects[object.Address()] = entry
	}
	return entry
}

func (w *Watches) assume(lease *Lease, object *heap.Header, fact heap.Value) {
	entry := w.of(object)
	leases := entry.leases[fact]
	if n := len(leases); n > 0 && leases[n-1] == lease {
		return
	} else if n == cap(leases) {
		leases = slices.Grow(slices.DeleteFunc(leases, isRevoked), n/2)
	}
	entry.leases[fact] = append(leases, lease)
}

// Depend notes that a trace holds addresses in a prototype's code.
func (w *Watches) Depend(lease *Lease, p *interp.Proto) {
	w.assume(lease, &p.Object.Header, wholeObject)
}

func (w *Watches) isAssumed(t *heap.Table, key heap.Value) bool {
	entry := w.objects[t.Address()]
	return entry != nil && len(entry.leases[w.vm.Interned(key.Str()).Value()]) > 0
}

// Changed revokes the leases on a fact about an object, or for nil on all facts.
func (w *Watches) Changed(object *heap.Header, fact heap.Value) {
	entry := w.objects[object.Address()]
	w.Cause.Object, w.Cause.Whole = object.Address(), fact == wholeObject
	switch {
	case entry == nil:
	case fact == wholeObject:
		for fact := range entry.leases {
			w.revoke(entry, fact)
		}
		entry.strikes += wholeObjectStrike
	case !fact.IsString():
		w.revoke(entry, fact)
	case w.revoke(entry, fact):
		entry.strikes++
		entry.distrust(fact)
	case len(entry.volatile) < maxVolatile && w.vm.GetField(heap.Ptr[heap.Table](object.Address()).Get(), fact) != heap.Nil:
		entry.distrust(fact)
	}
}

// Freed revokes the leases on a prototype that has died.
func (w *Watches) Freed(p *interp.Proto) {
	w.Changed(&p.Object.Header, wholeObject)
	delete(w.objects, p.Object.Address())
}

func (entry *watch) distrust(key heap.Value) {
	if entry.volatile == nil {
		entry.volatile = map[heap.Value]struct{}{}
	}
	entry.volatile[key] = struct{}{}
}

func (w *Watches) revoke(entry *watch, fact heap.Value) (revoked bool) {
	leases := entry.leases[fact]
	if len(leases) == 0 {
		return false
	}
	delete(entry.leases, fact)
	w.Cause.Fact, w.Cause.Current = fact, true
	defer func() { w.Cause.Current = false }()
	for _, lease := range leases {
		if !lease.Revoked {
			lease.Revoked, revoked = true, true
			w.Revoke(lease)
		}
	}
	return revoked
}

// watchTable starts to watch a table, and returns nil for one that cannot be trusted.
func (r *Recorder) watchTable(t *heap.Table) *watch {
	if !t.IsWatched() {
		if r.vm.Metamethod(t.Value(), interp.MetaMode) != heap.Nil {
			return nil // The collector changes a weak table without telling.
		}
		r.Watches.Changed(&t.Header, unwatched)
		delete(r.Watches.objects, t.Address())
		t.Shape |= heap.WatchedBit
	}
	if entry := r.Watches.of(&t.Header); entry.strikes < strikesForAll {
		return entry
	}
	return nil
}

// assumeField tries to take the value of a constant key in a constant table for a constant. Functions, tables and
// all that is in a class are worth a watch; other values are assumed once there is one.
func (r *Recorder) assumeField(t *heap.Table, key, v heap.Value, isClass bool) bool {
	isMap := r.in.Op == interp.OpGetIndex // A watch would slow down its stores.
	if (isMap || !v.IsFunction() && !v.IsTable()) && !isClass && !t.IsWatched() {
		return false
	}
	if v.IsUserdata() && t.Meta != 0 {
		return false // The table may become weak, and would then lose a finalized userdata that is not yet dead.
	}
	entry := r.watchTable(t)
	if entry == nil || entry.strikes >= strikesForData && !v.IsFunction() && !isClass {
		return false
	}
	if _, changes := entry.volatile[key]; changes {
		return false
	}
	r.Watches.assume(r.lease, &t.Header, key)
	return true
}

// assumeWhole tries to take the metatable of a watched table, or the environment of a function, for a constant.
func (r *Recorder) assumeWhole(object *heap.Header) bool {
	if r.Watches.of(object).strikes >= 2*wholeObjectStrike {
		return false
	}
	r.Watches.assume(r.lease, object, wholeObject)
	return true
}

// isOneOfMany reports whether a metatable looks like that of one object, made as {__index = class}.
// A trace had then better know the object by its class.
func (r *Recorder) isOneOfMany(meta *heap.Table) bool {
	class := r.vm.GetField(meta, r.vm.Names[interp.MetaIndex])
	if !class.IsTable() || class.Table() == meta {
		return false
	}
	entry := r.watchTable(class.Table())
	switch {
	case entry == nil:
		return false
	case entry.reachedBy == 0 || entry.reachedBy == meta.Address() && !entry.shared:
		entry.reachedBy = meta.Address()
		r.Watches.assume(r.lease, class.Header(), soleMetatable)
	default:
		entry.shared = true
		r.Watches.Changed(class.Header(), soleMetatable)
	}
	return entry.shared
}

// willStore comes before code that stores under a constant string key. It returns the table, as a constant if
// it is watched: such a store is safe only for a table whose key is known never to be assumed.
func (r *Recorder) willStore(t value, key heap.Value) value {
	table := t.seen.Table()
	switch {
	case table.IsWatched():
		t = r.pin(t)
		r.Watches.Changed(&table.Header, key)
		r.Watches.of(&table.Header).distrust(key)
		r.Watches.assume(r.lease, &table.Header, unwatched) // Keeps the entry.
	case r.isConstant(t.ref):
		r.Watches.assume(r.lease, &table.Header, unwatched)
	}
	return t
}

// maskedShape returns a table's shape without its WatchedBit.
func (r *Recorder) maskedShape(t ir.Ref) ir.Ref {
	return r.op(ir.And, ir.Int, r.load(t, tableShape), r.shape(^heap.WatchedBit))
}

func (r *Recorder) shape(id heap.ShapeID) ir.Ref { return r.Int(int32(id)) }
