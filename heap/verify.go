package heap

import "fmt"

// poisoned fills freed memory under stress. It is no Kind, and as a Value it is a table at an unmapped address.
const poisoned = Value(TagTable)<<TagShift | 0xdead_dead

func corruption(format string, args ...any) error {
	return fmt.Errorf("heap is corrupt: "+format, args...)
}

func poison(start Address, size uintptr) {
	words := Slots(start).First(int(size / ValueSize))
	for i := range words {
		words[i] = poisoned
	}
}

// poison overwrites the block's free cells.
func (b block) poison() {
	for c := (Cursor{Address(b), Address(b)}); b.nextRun(&c, int(b.cellSize()/granule)); {
		poison(c.Next, uintptr(c.Limit-c.Next))
	}
}

// verifier walks the heap without the marker's code, its marks or the remembered list.
type verifier struct {
	*Heap
	marker *Marker
	seen   map[Address]bool
	todo   []Address
	holder *Header // The object that is being looked into, or nil for the roots.
}

// verify panics unless a marker that has finished has reached all that is reachable.
// The usual cause is a store without a barrier.
func (h *Heap) verify(m *Marker) {
	v := verifier{Heap: h, marker: m, seen: map[Address]bool{}}
	h.markRoots(&Marker{report: v.object})
	h.markTinyStrings(&Marker{report: v.object})
	v.values(h.pinned...)
	for _, s := range h.shapes.all {
		v.values(s.keys[max(len(s.keys)-1, 0):]...)
	}
	for len(v.todo) > 0 {
		last := len(v.todo) - 1
		v.holder, v.todo = (*Header)(v.todo[last].Pointer()), v.todo[:last]
		v.contents(v.holder)
	}
}

func (v *verifier) fail(a Address, problem string) {
	if v.holder == nil {
		panic(corruption("root %#x %s", a, problem))
	}
	panic(corruption("%#x, held by %#x of kind %d, %s", a, v.holder.Address(), v.holder.Kind, problem))
}

func (v *verifier) storage(a Address) {
	if a != 0 && !v.marker.reached(a) {
		v.fail(a, "has no mark: a barrier or a root is missing")
	}
}

func (v *verifier) object(a Address) {
	if a == 0 || v.seen[a] {
		return
	}
	v.storage(a)
	if o := (*Header)(a.Pointer()); o.Kind < KindString || o.Kind > KindProto || o.Flags&(FlagBarrier|flagOld|flagRemembered) != FlagBarrier|flagOld {
		v.fail(a, "is no old object with a barrier")
	}
	v.seen[a], v.todo = true, append(v.todo, a)
}

var kindOfTag = [...]Kind{KindString, KindTable, KindFunction, KindUserdata, KindThread, KindCdata}

func (v *verifier) values(values ...Value) {
	for _, value := range values {
		if value == poisoned {
			v.fail(value.Address(), "was read from freed memory")
		}
		if !value.IsCollectable() {
			continue
		}
		if v.object(value.Address()); value.Header().Kind != kindOfTag[value.Tag()-TagString] {
			v.fail(value.Address(), "is not of the kind that its tag says")
		}
	}
}

func (v *verifier) contents(o *Header) {
	switch o.Kind {
	case KindString:
		v.text(as[String](o))
	case KindTable:
		v.table(as[Table](o))
	case KindFunction:
		v.function(as[Function](o))
	case KindUpvalue:
		v.values(*as[Upvalue](o).Place.At(0))
	case KindUserdata:
		v.object(Address(as[Userdata](o).Meta))
		v.object(Address(as[Userdata](o).Env))
	case KindThread:
		t := as[Thread](o)
		v.storage(Address(t.Stack))
		v.object(Address(t.Env))
		v.object(Address(t.Parent))
		v.values(t.Stack.First(t.Size())...)
		for u := t.Open; u != 0; u = u.Get().Next {
			v.object(Address(u))
		}
	case KindProto:
		v.proto(as[Proto](o))
	case KindCdata:
	}
}

func (v *verifier) text(s *String) {
	if !s.IsLong() {
		if v.NewString(s.View()) != s {
			v.fail(s.Address(), "is not interned")
		}
		return
	}
	v.object(Address(s.long().twin))
	if s.isShared() {
		v.storage(Address(PtrTo(s.buffer())))
		v.object(Address(s.shared().terminated))
	}
}

func (v *verifier) table(t *Table) {
	for _, part := range [...]Address{Address(t.Fields), Address(t.Array), Address(t.Hash)} {
		if part-t.Address() >= Address(*cellSizeAt(t.Address())) {
			v.storage(part)
		}
	}
	v.object(Address(t.Meta))
	v.values(t.Fields.First(int(t.FieldRoom))...)
	for key, value, at := v.Next(t, 0); key != Nil; key, value, at = v.Next(t, at) {
		v.values(key, value)
	}
}

func (v *verifier) function(f *Function) {
	v.object(Address(f.Env))
	if !f.IsClosure() {
		v.values(f.Captured()...)
		return
	}
	v.object(Address(f.Proto))
	for i := range int(f.UpvalueCount) {
		v.object(Address(*f.Upvalue(i)))
	}
}

func (v *verifier) proto(p *Proto) {
	v.storage(p.Code)
	v.storage(Address(p.Constants))
	for _, constant := range p.Constants.First(int(p.ConstantCount)) {
		if constant.IsNumber() {
			v.object(Address(constant))
		} else {
			v.values(constant)
		}
	}
}
