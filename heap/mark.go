package heap

import (
	"slices"
	"unsafe"
)

// Marker finds the objects that are reachable. An object is marked soon after it is first seen, which touches
// only the bitmap, and then waits among the gray ones to be scanned.
type Marker struct {
	heap  *Heap
	set   markSet
	gray  []Address
	tails []tail
	weak  []weakTable
	work  uintptr // Since begin.
	// strong is the last metatable that was found to have no mode.
	strong Ptr[Table]
	// report, if set, gets the roots instead.
	report func(Address)

	edges     [maxEdges]Address // Objects that were seen and are not marked yet.
	edgeCount uint
}

// tail is what remains to scan of a table with a big part. It starts at an index of both parts.
type tail struct {
	table Ptr[Table]
	from  int
	mode  weakness
}

const (
	// tailStep is how many slots and nodes of a tail are scanned at a time.
	tailStep = 512
	// batchSize is how many objects are fetched from memory side by side.
	batchSize = 16
	maxEdges  = 128
	// objectCost is the work of scanning an object, apart from its values.
	objectCost = 48
)

// Value reports a root.
func (m *Marker) Value(v Value) {
	if v.IsCollectable() {
		m.Object(v.Header())
	}
}

// Values reports some roots.
func (m *Marker) Values(values []Value) {
	for _, v := range values {
		m.Value(v)
	}
}

// Object reports a root, which may be nil. A thread's stack is scanned even if no Barrier asked for that.
func (m *Marker) Object(o *Header) {
	switch {
	case o == nil:
	case m.report != nil:
		m.report(o.Address())
	default:
		if m.set == oldMarks && o.Kind == KindThread {
			m.heap.Barrier(o)
		}
		m.visit(o.Address())
	}
}

// begin must come after the program has run and before any scanning.
func (m *Marker) begin() { m.work, m.strong = 0, 0 }

// Reached reports whether an object is marked.
func (m *Marker) Reached(object *Header) bool { return m.reached(object.Address()) }

func (m *Marker) reached(a Address) bool {
	if m.heap.isBig(a) {
		return bigOf(a).marked[m.set]
	}
	return *m.set.word(a)&markBit(a) != 0
}

// mark marks an object or storage, and reports whether that is news.
func (m *Marker) mark(a Address) bool {
	if m.heap.isBig(a) {
		was := bigOf(a).marked[m.set]
		bigOf(a).marked[m.set] = true
		return !was
	}
	word, bit := m.set.word(a), markBit(a)
	if *word&bit != 0 {
		return false
	}
	*word |= bit
	return true
}

// visit marks an object, or 0, and has it scanned.
func (m *Marker) visit(a Address) {
	if a != 0 && m.mark(a) {
		m.gray = append(m.gray, a)
	}
}

func (m *Marker) visitValue(v Value) {
	if v.IsCollectable() {
		m.visit(v.Address())
	}
}

// visitArray is visitValues for an array part, which may have long runs of numbers or nil.
func (m *Marker) visitArray(values Slots, n int) {
	const run, collectable = 8, Value(TagCdata-TagString+1) << TagShift
	for ; n >= 2*run; values, n = values.Plus(run), n-run {
		v := (*[run]Value)(unsafe.Pointer(values.At(0)))
		if min(min(v[0]-FirstTagged, v[1]-FirstTagged), min(v[2]-FirstTagged, v[3]-FirstTagged),
			min(min(v[4]-FirstTagged, v[5]-FirstTagged), min(v[6]-FirstTagged, v[7]-FirstTagged))) < collectable {
			m.visitValues(values, run)
		} else {
			m.work += run * ValueSize
		}
	}
	m.visitValues(values, n)
}

// visitValues notes the objects among some values, for markEdges. No branch depends on a value.
func (m *Marker) visitValues(values Slots, n int) {
	m.work += uintptr(n) * ValueSize
	count := m.edgeCount
	for end := values.Plus(n); values < end; values += ValueSize {
		v := *values.At(0)
		m.edges[count%maxEdges] = v.Address()
		if count += oneIf(v.IsCollectable()); count == maxEdges {
			m.markEdges(count)
			count = 0
		}
	}
	m.edgeCount = count
}

// markEdges visits the noted objects. No branch depends on a mark, so that the bitmap's cache misses overlap.
func (m *Marker) markEdges(count uint) {
	m.gray = slices.Grow(m.gray, maxEdges)
	gray, n, set := m.gray[:cap(m.gray)], uint(len(m.gray)), m.set
	for _, a := range m.edges[:count] {
		gray[n] = a
		if mayBeBig(a) {
			n += oneIf(m.mark(a))
			continue
		}
		word, bit := set.word(a), markBit(a)
		n += oneIf(*word&bit == 0)
		*word |= bit
	}
	m.gray, m.edgeCount = m.gray[:n], 0
}

func oneIf(condition bool) uint {
	if condition {
		return 1
	}
	return 0
}

// prefetch starts loading the first bytes of n objects.
//
//go:noescape
func prefetch(objects *[batchSize]Address, n int)

// drain scans until the work reaches a budget. It reports whether nothing is left.
func (m *Marker) drain(budget uintptr) bool {
	// One batch is scanned while the next is on its way from memory.
	var batches [2][batchSize]Address
	var fetched []Address
	for turn := 0; ; turn ^= 1 {
		if m.edgeCount > 0 {
			m.markEdges(m.edgeCount)
		}
		if len(fetched)+len(m.gray)+len(m.tails) == 0 {
			return true
		}
		if m.work >= budget {
			m.gray = append(m.gray, fetched...)
			return false
		}
		ready, batch := fetched, &batches[turn&1]
		switch n := len(m.gray); {
		case n == 0:
			fetched = nil
			if last := len(m.tails) - 1; last >= 0 && !m.advanceTail(&m.tails[last]) {
				m.tails = m.tails[:last]
			}
		case n == 1 && len(ready) == 0: // A linked list.
			batch[0], ready, m.gray = m.gray[0], batch[:1], m.gray[:0]
		default:
			rest := max(n-batchSize, 0)
			fetched, m.gray = batch[:copy(batch[:], m.gray[rest:])], m.gray[:rest]
			prefetch(batch, len(fetched))
		}
		for _, object := range ready {
			m.scan((*Header)(object.Pointer()))
		}
	}
}

// scan visits all that an object refers to.
func (m *Marker) scan(o *Header) {
	m.work += objectCost
	young := o.Flags&flagOld == 0
	if young {
		o.Flags |= flagOld | FlagBarrier
	}
	switch p := unsafe.Pointer(o); o.Kind {
	case KindTable:
		m.scanTable((*Table)(p))
	case KindString:
		m.scanString((*String)(p), young)
	case KindFunction:
		m.scanFunction((*Function)(p))
	case KindUpvalue:
		m.visitValue(*(*Upvalue)(p).Place.At(0))
	case KindUserdata:
		m.visit(Address((*Userdata)(p).Meta))
		m.visit(Address((*Userdata)(p).Env))
	case KindThread:
		m.scanThread((*Thread)(p))
	case KindProto:
		m.scanProto((*Proto)(p))
	case KindCdata:
	default:
		panic(corruption("%#x is reachable but is no object", o.Address()))
	}
}

func (m *Marker) scanString(s *String, young bool) {
	interned := s.Length > 1
	if s.IsLong() {
		interned = s.long().twin == PtrTo(s)
		m.visit(Address(s.long().twin))
		if s.isShared() {
			m.mark(Address(PtrTo(s.buffer())))
			m.visit(Address(s.shared().terminated))
		}
	}
	if young && interned {
		m.heap.promote(s)
	}
}

func (m *Marker) scanFunction(f *Function) {
	m.visit(Address(f.Env))
	if !f.IsClosure() {
		m.visitValues(Slots(unsafe.Pointer(f.Upvalue(0))), int(f.UpvalueCount))
		return
	}
	m.visit(Address(f.Proto))
	for i := range int(f.UpvalueCount) {
		m.visit(Address(*f.Upvalue(i)))
	}
}

func (m *Marker) scanProto(p *Proto) {
	if p.Code != 0 {
		m.mark(p.Code)
	}
	if p.ConstantCount == 0 {
		return
	}
	m.mark(Address(p.Constants))
	m.work += uintptr(p.ConstantCount) * ValueSize
	for _, constant := range p.Constants.First(int(p.ConstantCount)) {
		if constant.IsNumber() {
			m.visit(Address(constant))
		} else {
			m.visitValue(constant)
		}
	}
}

func (m *Marker) scanThread(t *Thread) {
	m.visit(Address(t.Env))
	m.visit(Address(t.Parent))
	m.mark(Address(t.Stack))
	m.visitValues(t.Stack, t.Top.Minus(t.Stack))
	fillNil(t.Top.First(max(t.End.Minus(t.Top), 0)))
	for u := t.Open; u != 0; u = u.Get().Next {
		m.visit(Address(u))
	}
}

func (m *Marker) scanTable(t *Table) {
	mode := m.scanFrame(t)
	if mode == strong && t.Hash == 0 && !t.hasBigArray() {
		if t.FieldRoom > 0 {
			m.visitValues(t.Fields, int(t.FieldRoom))
		}
		if t.ArraySize > MaxInline {
			m.visitArray(t.Array, int(t.ArraySize))
		} else if t.ArraySize > 0 {
			m.visitValues(t.Array, int(t.ArraySize))
		}
		return
	}
	m.listWeak(t, mode, false)
	m.visitHeld(t.Fields, int(t.FieldRoom), mode)
	if m.set == oldMarks {
		t.cardedArray().reset()
		t.cardedHash().reset()
	}
	if rest := (tail{PtrTo(t), 0, mode}); m.advanceTail(&rest) {
		m.tails = append(m.tails, rest)
	}
}

// scanFrame marks all of a table but its entries, and returns their weakness.
func (m *Marker) scanFrame(t *Table) weakness {
	// Storage that is absent or in the table's own cell needs no mark.
	start, size := t.Address(), Address(*cellSizeAt(t.Address()))
	if fields := Address(t.Fields); fields != 0 && fields-start >= size {
		m.mark(fields)
	}
	if array := Address(t.Array); array != 0 && array-start >= size {
		m.mark(array)
	}
	if hash := Address(t.Hash); hash != 0 && hash-start >= size {
		m.mark(hash)
	}
	if m.set == majorMarks {
		m.heap.shapes.reach(t.Shape)
	}
	if t.Meta == 0 || t.Meta == m.strong {
		return strong
	}
	m.visit(Address(t.Meta))
	mode := m.heap.weaknessOf(t)
	if mode == strong {
		m.strong = t.Meta
	}
	return mode
}

// advanceTail scans some more of a tail, and reports whether any is left. The table may have
// changed since the last time, but whatever moved in it has passed the barrier.
func (m *Marker) advanceTail(rest *tail) bool {
	t, from, to := rest.table.Get(), rest.from, rest.from+tailStep
	size, nodes := int(t.ArraySize), t.nodeCount()
	if from < size {
		m.visitHeld(t.Array.Plus(from), min(to, size)-from, rest.mode)
	}
	if from < nodes {
		m.visitNodes(t.Hash.Get().Nodes()[from:min(to, nodes)], rest.mode)
	}
	rest.from = to
	return to < max(size, nodes)
}

// visitHeld visits values of a table. Strings are never held weakly.
func (m *Marker) visitHeld(values Slots, n int, mode weakness) {
	if mode&weakValues == 0 {
		m.visitArray(values, n)
		return
	}
	m.work += uintptr(n) * ValueSize
	for i := range n {
		if v := *values.At(i); v.IsString() {
			m.visit(v.Address())
		}
	}
}

func (m *Marker) visitNodes(nodes []Node, mode weakness) {
	m.work += uintptr(len(nodes)) * NodeSize
	for _, node := range nodes {
		if node.Value == Nil {
			continue
		}
		if m.edgeCount >= maxEdges-2 {
			m.markEdges(m.edgeCount)
		}
		if mode&weakKeys == 0 || node.Key.IsString() {
			m.note(node.Key)
		}
		if mode&weakValues == 0 || node.Value.IsString() {
			m.note(node.Value)
		}
	}
}

// note is visitValues for one value, when the edges are known to have room.
func (m *Marker) note(v Value) {
	m.edges[m.edgeCount%maxEdges] = v.Address()
	m.edgeCount += oneIf(v.IsCollectable())
}
