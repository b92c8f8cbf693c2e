package heap

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// thing is the model's idea of a value.
type thing struct {
	value   Value
	text    string
	entries map[Value]entry // Of a table, by interned key.
	keys    []Value         // Some that the table has or had.
	mode    weakness        // All that the table has ever had.
	meta    *thing
	slots   []*thing // A thread's stack, or a userdata's environment.
	place   **thing  // The variable of a closure's one upvalue.
	epoch   int
}

type entry struct{ key, value *thing }

// world runs a random program against a heap and a model of it.
type world struct {
	*testHeap
	t      *testing.T
	random *rand.Rand
	root   *thing
	proto  *Proto
	metas  []*thing
	epoch  int
}

const worldSlots = 24

var nothing = &thing{value: Nil}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{testHeap: newTestHeap(t), t: t, random: rand.New(rand.NewPCG(seed, 1))}
	w.root = w.newThread(worldSlots)
	w.proto = w.NewProto(0, 0)
	w.Pin(w.NewClosure(w.proto, 0, 0).Value())
	w.roots = []Value{w.root.value}
	for mode, name := range []string{"", "k", "v", "kv"} {
		meta := w.newTable()
		w.set(meta, w.newString("__mode"), w.newString(name))
		w.Pin(meta.value)
		w.metas = append(w.metas, &thing{value: meta.value, mode: weakness(mode)})
	}
	return w
}

func (w *world) newTable() *thing {
	return &thing{value: w.NewTable(w.random.IntN(3)*w.random.IntN(20), w.random.IntN(4)).Value(), entries: map[Value]entry{}}
}

func (w *world) newString(text string) *thing { return &thing{value: w.Str(text), text: text} }

func (w *world) newThread(slots int) *thing {
	thread := w.NewThread(slots+4, 0)
	thread.Top = thread.Stack.Plus(slots)
	made := &thing{value: thread.Value()}
	for range slots {
		made.slots = append(made.slots, nothing)
	}
	return made
}

func (w *world) someText() *thing {
	return w.newString(fmt.Sprint(strings.Repeat("x", w.random.IntN(3)*24), w.random.IntN(300)))
}

func (w *world) fresh() *thing {
	switch w.random.IntN(12) {
	case 0:
		return &thing{value: Int(w.random.IntN(50))}
	case 1, 2:
		return w.someText()
	case 3:
		if base := w.pick(); base.value.IsString() && len(base.text) < 30000 {
			more := strings.Repeat("+", 1+w.random.IntN(3)*w.random.IntN(3000))
			s := w.Concat(base.value.Str(), more)
			w.CString(base.value.Str())
			return &thing{value: s.Value(), text: base.text + more}
		}
	case 4:
		return w.newThread(3)
	case 5:
		if owner := w.pick(); owner.value.IsThread() {
			i, thread := w.random.IntN(len(owner.slots)), owner.value.Thread()
			f := w.NewClosure(w.proto, 1, 0)
			*f.Upvalue(0) = PtrTo(w.OpenUpvalue(thread, thread.Stack.Plus(i)))
			w.Barrier(&thread.Header)
			return &thing{value: f.Value(), place: &owner.slots[i]}
		}
	case 6:
		env := w.newTable()
		return &thing{value: w.NewUserdata(uintptr(w.random.IntN(2)*w.random.IntN(20000)), env.value.Table()).Value(), slots: []*thing{env}}
	}
	return w.newTable()
}

// pick walks from the roots, also through weak references, as a program could.
func (w *world) pick() *thing {
	at := w.root
	for range 1 + w.random.IntN(6) {
		next := nothing
		switch {
		case at.place != nil:
			next = *at.place
		case len(at.slots) > 0:
			next = at.slots[w.random.IntN(len(at.slots))]
		case len(at.keys) > 0:
			if e, ok := at.entries[at.keys[w.random.IntN(len(at.keys))]]; ok {
				next = [...]*thing{e.key, e.value, e.value}[w.random.IntN(3)]
			}
		}
		if next.value.IsCollectable() {
			at = next
		}
	}
	return at
}

func (w *world) some() *thing {
	switch w.random.IntN(8) {
	case 0:
		return nothing
	case 1, 2, 3:
		return w.pick()
	}
	return w.fresh()
}

func (w *world) set(table, key, value *thing) {
	w.Set(table.value.Table(), key.value, value.value)
	if key.value.IsString() {
		key = &thing{value: w.Interned(key.value.Str()).Value(), text: key.text}
	}
	if value == nothing {
		delete(table.entries, key.value)
		return
	}
	if _, had := table.entries[key.value]; !had {
		table.keys = append(table.keys, key.value)
	}
	table.entries[key.value] = entry{key, value}
}

func (w *world) mutateTable(target *thing) {
	switch n := w.random.IntN(400); {
	case n < 2:
		for i := range 1400 + w.random.IntN(3000) {
			w.set(target, &thing{value: Number(float64(i) + float64(n)/2)}, &thing{value: True})
		}
	case n < 20:
		target.meta = w.metas[w.random.IntN(len(w.metas))]
		target.mode |= target.meta.mode
		w.SetMetatable(target.value.Table(), target.meta.value.Table())
	case n < 30 && target.value.Table().ArraySize > 100:
		t, from := target.value.Table(), w.random.IntN(30)
		for i := from; i < from+70; i++ {
			v := w.newTable()
			*t.Array.At(i), target.entries[Int(i)] = v.value, entry{&thing{value: Int(i)}, v}
		}
		w.RememberRange(t, from, from+69)
	case n < 200 && len(target.keys) > 0:
		for range 1 + len(target.keys)/500 {
			if e, ok := target.entries[target.keys[w.random.IntN(len(target.keys))]]; ok {
				w.set(target, e.key, w.some())
			}
		}
	default:
		if key := w.some(); key != nothing {
			w.set(target, key, w.some())
		}
	}
}

func (w *world) mutate() {
	switch target := w.pick(); {
	case target.value.IsTable():
		w.mutateTable(target)
	case target.value.IsFunction():
		u := target.value.Function().Upvalue(0).Get()
		*target.place = w.some()
		*u.Place.At(0) = (*target.place).value
		w.Barrier(&u.Header)
	case target.value.IsThread() && (target != w.root || w.random.IntN(4) == 0):
		i := w.random.IntN(len(target.slots))
		target.slots[i] = w.some()
		*target.value.Thread().Stack.At(i) = target.slots[i].value
		if target != w.root {
			w.Barrier(target.value.Header())
		}
		if thread := target.value.Thread(); w.random.IntN(20) == 0 {
			w.ResizeStack(thread, len(target.slots)+w.random.IntN(3000))
		}
	}
}

// walk visits what the model reaches, with or without weak references.
func (w *world) walk(visit func(*thing), weakToo bool) {
	w.epoch++
	todo := []*thing{w.root}
	follow := func(x *thing, weak bool) {
		if x.epoch != w.epoch && x.value.IsCollectable() && (!weak || weakToo || x.value.IsString()) {
			x.epoch, todo = w.epoch, append(todo, x)
		}
	}
	for w.root.epoch = w.epoch; len(todo) > 0; {
		x := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		visit(x)
		for _, slot := range x.slots {
			follow(slot, false)
		}
		if x.place != nil {
			follow(*x.place, false)
		}
		for _, e := range x.entries {
			follow(e.key, x.meta != nil && x.meta.mode&weakKeys != 0)
			follow(e.value, x.meta != nil && x.meta.mode&weakValues != 0)
		}
	}
}

// check compares the heap with the model after a collection, and drops from the model what weak tables have lost.
func (w *world) check(full bool) {
	var lost, kept []entry
	w.walk(func(x *thing) {
		w.compare(x)
		for key, e := range x.entries {
			switch got := w.Get(x.value.Table(), key); {
			case got == Nil && x.mode != strong:
				delete(x.entries, key)
				lost = append(lost, e)
			case got != e.value.value:
				w.t.Fatalf("table has %#x under %#x, want %#x", got, key, e.value.value)
			case full:
				kept = append(kept, e)
			}
		}
	}, true)
	w.walk(func(*thing) {}, false)
	held := func(x *thing) bool { return x.epoch == w.epoch || !x.value.IsCollectable() || x.value.IsString() }
	for _, e := range lost {
		expect(w.t, "a weak table lost a live entry", held(e.key) && held(e.value), false)
	}
	for _, e := range kept {
		expect(w.t, "an entry that a full collection kept is live", held(e.key) && held(e.value), true)
	}
	w.verify(&w.minor)
}

func (w *world) compare(x *thing) {
	var ok bool
	switch v := x.value; {
	case v.IsString():
		ok = v.Str().View() == x.text && (v.Str().IsLong() || w.Str(x.text) == v)
	case v.IsFunction():
		ok = *v.Function().Upvalue(0).Get().Place.At(0) == (*x.place).value
	case v.IsUserdata():
		ok = v.Userdata().Env.Get().Value() == x.slots[0].value
	case v.IsThread():
		ok = true
		for i, slot := range x.slots {
			ok = ok && *v.Thread().Stack.At(i) == slot.value
		}
	default:
		ok = v.Header().Kind == KindTable
	}
	if !ok {
		w.t.Fatalf("the %s at %#x differs from its model", x.value.Type(), x.value.Address())
	}
}

func TestCollectorAgainstModel(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := newWorld(t, seed)
			for range 250 {
				for range w.random.IntN(60) {
					w.mutate()
				}
				n := w.random.IntN(100)
				switch {
				case n == 0:
					w.Collect()
					w.Collect() // For the values under the weak keys that the first one cleared.
				case n < 20:
					w.collectYoung(false)
				default:
					w.Advance(1 + w.random.IntN(8))
				}
				w.check(n == 0)
			}
			if w.Stats.Majors < 5 {
				t.Errorf("only %d major collections", w.Stats.Majors)
			}
		})
	}
}
