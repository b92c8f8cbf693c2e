package heap

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

type testHeap struct {
	Heap
	roots       []Value
	shapesFreed int
	protosFreed []any
}

func newTestHeap(t testing.TB) *testHeap {
	h := &testHeap{}
	h.Init(Hooks{
		Roots:       func(m *Marker) { m.Values(h.roots) },
		ShapesFreed: func() { h.shapesFreed++ },
		ProtoFreed:  func(info any) { h.protosFreed = append(h.protosFreed, info) },
	})
	t.Cleanup(h.Close)
	return h
}

func (h *testHeap) rootTable() *Table {
	t := h.NewTable(0, 0)
	h.roots = append(h.roots, t.Value())
	return t
}

func (h *testHeap) withMeta(key string, v Value) *Table {
	meta := h.rootTable()
	h.Set(meta, h.Str(key), v)
	return meta
}

func (h *testHeap) weakTable(mode string) *Table {
	t := h.rootTable()
	h.SetMetatable(t, h.withMeta("__mode", h.Str(mode)))
	return t
}

func (h *testHeap) finalizable(id int) *Userdata {
	u := h.NewUserdata(0, nil)
	u.Meta, u.Go = PtrTo(h.withMeta("__gc", True)), h.NewHandle(id)
	return u
}

func (h *testHeap) finalized() (ids []any) {
	for u := h.NextFinalizer(); u != nil; u = h.NextFinalizer() {
		ids = append(ids, h.Resolve(u.Go))
	}
	return ids
}

func (h *testHeap) safepoint() bool { return h.Pending == 0 || h.Step() }

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func panicOf(f func()) (err error) {
	defer func() { err, _ = recover().(error) }()
	f()
	return nil
}

func TestGarbageIsFreedWithoutPromotion(t *testing.T) {
	h := newTestHeap(t)
	h.Collect()
	before := h.InUse()
	for i := range 200_000 {
		h.NewTable(2, 2)
		h.Str(fmt.Sprint("garbage", i))
		if i%100 == 0 {
			h.safepoint()
		}
		if h.InUse() > before+2*maxNursery {
			t.Fatalf("%d bytes in use", h.InUse())
		}
	}
	h.Step()
	expect(t, "bytes in use", h.InUse(), before)
	expect(t, "pending", h.Pending, 0)
}

func TestStepKeepsTheOwnersPendingBits(t *testing.T) {
	h := newTestHeap(t)
	h.Pending = 6 | PendingCollection
	epoch := h.Epoch
	h.Step()
	expect(t, "pending", h.Pending, 6)
	expect(t, "new epoch", h.Epoch != epoch, true)
}

func TestStopAndRestart(t *testing.T) {
	h := newTestHeap(t)
	h.Step()
	h.Stop()
	for range 2 * maxNursery / 1000 {
		h.Allocate(1000)
	}
	expect(t, "pending while stopped", h.Pending, 0)
	h.Restart()
	h.Allocate(100_000)
	expect(t, "pending after restart", h.Pending, PendingCollection)
	expect(t, "pause", h.SetPause(150), 200)
	expect(t, "step multiplier", h.SetStepMultiplier(400), 200)
}

func TestFinalizersRunNewestFirstAndOnce(t *testing.T) {
	h := newTestHeap(t)
	holder := h.rootTable()
	for id := 1; id <= 4; id++ {
		h.SetInt(holder, id, h.finalizable(id).Value())
		if id == 2 {
			h.Collect()
		}
	}
	kept := h.finalizable(5).Value()
	h.roots = append(h.roots, kept)
	h.Clear(holder)
	h.Collect()
	expect(t, "order", fmt.Sprint(h.finalized()), "[4 3 2 1]")
	expect(t, "handles while finalizers run", h.handles.count(), 5)
	h.Collect()
	expect(t, "second time", len(h.finalized()), 0)
	expect(t, "handles afterwards", h.handles.count(), 1)
	h.finalizable(6)
	h.FinalizeAll()
	expect(t, "at close", fmt.Sprint(h.finalized()), "[6 5]")
}

func TestFinalizersThatComeDueDuringOthersWait(t *testing.T) {
	h := newTestHeap(t)
	first := h.finalizable(1)
	h.Collect()
	expect(t, "first", h.NextFinalizer(), first)
	h.finalizable(2)
	h.Collect()
	expect(t, "end of the round", h.NextFinalizer(), nil)
	expect(t, "next round", fmt.Sprint(h.finalized()), "[2]")
}

func TestFinalizedUserdataStaysAWeakKeyOnly(t *testing.T) {
	for name, collect := range map[string]func(*testHeap){"minor": func(h *testHeap) { h.collectYoung(false) }, "full": (*testHeap).Collect} {
		h := newTestHeap(t)
		keys, values, u := h.weakTable("k"), h.weakTable("v"), h.finalizable(1)
		h.Set(keys, u.Value(), True)
		h.SetInt(values, 1, u.Value())
		h.SetInt(values, 2, h.Str("strings are values"))
		collect(h)
		expect(t, name+" finalizer", h.NextFinalizer(), u)
		expect(t, name+" key", h.Get(keys, u.Value()), True)
		expect(t, name+" value", values.GetInt(1), Nil)
		expect(t, name+" string", values.GetInt(2).Str().View(), "strings are values")
		h.Collect()
		expect(t, name+" keys left", keys.hashedCount(), 0)
	}
}

func TestTrackedCdataComesBack(t *testing.T) {
	h := newTestHeap(t)
	object := (*Header)(h.Allocate(granule).Pointer())
	*object = Header{Kind: KindCdata}
	finalizers := h.weakTable("k")
	h.Set(finalizers, Tagged(TagCdata, object.Address()), True)
	for range 2 {
		h.TrackCdata(object)
		h.TrackCdata(object)
		h.Collect()
		expect(t, "dead cdata", h.NextCdata(), object)
		expect(t, "another", h.NextCdata(), nil)
		expect(t, "its finalizer", h.Get(finalizers, Tagged(TagCdata, object.Address())), True)
	}
}

func TestOldGarbageIsFoundWithoutPromotion(t *testing.T) {
	h := newTestHeap(t)
	holder := h.rootTable()
	h.SetInt(holder, 1, h.finalizable(1).Value())
	h.Collect()
	h.Clear(holder)
	for allocated := 0; h.NextFinalizer() == nil; allocated += 10_000 {
		if allocated > 2*maxPatience*minGrowth {
			t.Fatal("the finalizer never came due")
		}
		h.Allocate(10_000)
		h.safepoint()
	}
}

func TestProtosKeepConstantsAndReportDeath(t *testing.T) {
	h := newTestHeap(t)
	parent, child := h.NewProto(h.NewHandle("parent"), 2), h.NewProto(h.NewHandle("child"), 0)
	*parent.Constants.At(0), *parent.Constants.At(1) = Value(child.Address()), h.Str("constant")
	parent.Code = h.Allocate(20_000)
	h.NewProto(h.NewHandle("unused"), 0)
	h.roots = []Value{h.NewClosure(parent, 0, 0).Value()}
	h.Collect()
	h.verify(&h.minor)
	expect(t, "freed", fmt.Sprint(h.protosFreed), "[unused]")
	h.roots = nil
	h.Collect()
	expect(t, "freed", fmt.Sprint(h.protosFreed), "[unused parent child]")
	expect(t, "handles", h.handles.count(), 0)
}

func (h *testHeap) finishMajor(kilobytes int) (steps int) {
	for !h.Advance(kilobytes) {
		steps++
	}
	return steps + 1
}

// ballast makes a major collection take many slices.
func (h *testHeap) ballast() {
	list := h.rootTable()
	for i := range 2000 {
		h.SetInt(list, i, h.NewTable(0, 0).Value())
	}
}

func TestUpvalueOutlivesAThreadThatDiesDuringMarking(t *testing.T) {
	h := newTestHeap(t)
	h.ballast()
	weak, thread := h.weakTable("v"), h.NewThread(8, 0)
	thread.Top = thread.Stack.Plus(1)
	f := h.NewClosure(h.NewProto(0, 0), 1, 0)
	u := h.OpenUpvalue(thread, thread.Stack)
	*f.Upvalue(0) = PtrTo(u)
	h.SetInt(weak, 1, thread.Value())
	h.roots = append(h.roots, f.Value(), thread.Value())
	h.Collect()
	h.roots = h.roots[:len(h.roots)-1]
	for !h.major.reached(u.Address()) || slices.Contains(h.major.gray, u.Address()) {
		h.Advance(1)
	}
	*thread.Stack.At(0) = h.Str("assigned late")
	h.Barrier(&thread.Header)
	h.finishMajor(1)
	expect(t, "thread", weak.GetInt(1), Nil)
	expect(t, "open", u.IsOpen(), false)
	expect(t, "value", u.Closed.Str().View(), "assigned late")
	h.verify(&h.minor)
}

func TestStringsFoundOrMadeDuringThePurgeSurvive(t *testing.T) {
	h := newTestHeap(t)
	text := func(i int) string { return fmt.Sprint(strings.Repeat("s", i%2*50), "-", i) }
	set := h.rootTable()
	for i := range 20_000 {
		h.Set(set, h.Str(text(i)), True)
	}
	h.Collect()
	h.Clear(set)
	found := 0
	for !h.Advance(1) {
		for i := 0; h.phase == purging && i < 40; i, found = i+1, found+1 {
			h.Set(set, h.Str(text(found)), Int(found))
		}
	}
	expect(t, "a purge in slices", found > 1000, true)
	h.verify(&h.minor)
	for i := range found {
		expect(t, text(i), h.Get(set, h.Str(text(i))), Int(i))
	}
	expect(t, "the others are purged", h.strings.old.count < found+100, true)
}

func TestStoresIntoBigPartsAreScannedAlone(t *testing.T) {
	h := newTestHeap(t)
	big := h.rootTable()
	for i := range 100_000 {
		h.SetInt(big, i, big.Value())
		h.SetInt(big, -1-i, big.Value())
	}
	h.Collect()
	for _, i := range []int{5, 63, 64, 99_999, -7} {
		h.SetInt(big, i, h.NewTable(0, 0).Value())
	}
	h.collectYoung(false)
	h.verify(&h.minor)
	if h.minor.work > 1000 {
		t.Errorf("five stores cost %d bytes of work", h.minor.work)
	}
}

func TestGrowingABigArrayKeepsItsCards(t *testing.T) {
	h := newTestHeap(t)
	big := h.rootTable()
	h.ResizeArray(big, 2000)
	h.Collect()
	for size := 4000; size < 2_000_000; size *= 2 {
		h.SetInt(big, size/2-1, h.NewTable(0, 0).Value())
		h.ResizeArray(big, size)
		h.SetInt(big, size/2, h.NewTable(0, 0).Value())
		h.collectYoung(false)
		h.verify(&h.minor)
		expect(t, "little work", h.minor.work < 1000, true)
	}
}

func TestVerifierFindsAMissingBarrier(t *testing.T) {
	h := newTestHeap(t)
	old := h.rootTable()
	h.SetInt(old, 1, True)
	h.Collect()
	*old.Array.At(1) = h.NewTable(0, 0).Value()
	err := panicOf(func() {
		h.collectYoung(false)
		h.verify(&h.minor)
	})
	expect(t, fmt.Sprint(err), err != nil && strings.Contains(err.Error(), "barrier"), true)
}

func TestShapesAreSweptRarely(t *testing.T) {
	h := newTestHeap(t)
	h.ballast()
	kept, a, b := h.rootTable(), h.Str("alpha"), h.Str("beta")
	h.SetField(kept, a, Int(1), Literal)
	h.ShapeWith(kept.Shape, b, Literal)
	h.Collect()
	expect(t, "early sweeps", h.shapesFreed, 0)
	for i := range minShapeSweep {
		h.SetField(h.NewTable(0, 1), h.Str(fmt.Sprint("key", i)), True, Literal)
	}
	for h.Advance(1); !h.major.reached(kept.Address()) || slices.Contains(h.major.gray, kept.Address()); {
		h.Advance(1)
	}
	h.SetField(kept, b, Int(2), Literal)
	h.finishMajor(1)
	expect(t, "told of the sweep", h.shapesFreed > 0, true)
	expect(t, "shapes left", h.shapes.count(), int(EmptyShape)+1+2)
	for i := range 100 {
		h.SetField(h.NewTable(0, 1), h.Str(fmt.Sprint("other", i)), True, Literal)
	}
	expect(t, "first field", h.Get(kept, a), Int(1))
	expect(t, "field added during the sweep", h.Get(kept, b), Int(2))
}

func TestLimit(t *testing.T) {
	const limit = 2 << 20
	h := newTestHeap(t)
	h.SetLimit(limit)
	h.Stop()
	for range 1000 {
		h.Allocate(50_000)
		expect(t, "garbage fits", h.safepoint(), true)
	}
	list := h.rootTable()
	for i := 0; h.safepoint(); i++ {
		h.SetInt(list, i, h.NewTable(100, 0).Value())
	}
	expect(t, "stopped near the limit", h.InUse() > limit && h.InUse() < limit+limit/8, true)
	expect(t, "past the margin", errors.Is(panicOf(func() { h.Allocate(2 * limit) }), ErrOutOfMemory), true)
	h.Clear(list)
	expect(t, "recovered", h.safepoint() && h.InUse() < limit/8, true)
	h.SetLimit(0)
	expect(t, "absurd size", errors.Is(panicOf(func() { h.Allocate(1 << 50) }), ErrOutOfMemory), true)
}

func TestMemoryGoesBackAfterASpike(t *testing.T) {
	h := newTestHeap(t)
	list := h.rootTable()
	for i := range 20_000 {
		h.SetInt(list, i, h.NewTable(500, 0).Value())
	}
	h.Collect()
	expect(t, "chunks at the peak", len(pool.chunks) > 80<<20/chunkSize-2, true)
	h.Clear(list)
	h.Collect()
	resident := pool.dirty
	for _, c := range pool.chunks {
		resident += uintptr(c.used) * pageSize
	}
	if resident > 3*minRetained {
		t.Errorf("%d bytes are still resident", resident)
	}
}

func TestAdvanceIsProportional(t *testing.T) {
	h := newTestHeap(t)
	h.ballast()
	steps := func(kilobytes int) int {
		h.Collect()
		return h.finishMajor(kilobytes)
	}
	expect(t, "many small steps", steps(0) > 10, true)
	expect(t, "fewer large steps", steps(6) < steps(2), true)
	expect(t, "huge steps", steps(10_000), 1)
}
