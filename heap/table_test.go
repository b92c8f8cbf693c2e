package heap

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// tableModel is a table beside a map, whose keys are float64, string or bool.
type tableModel struct {
	*testHeap
	t       *testing.T
	random  *rand.Rand
	table   *Table
	entries map[any]Value
	span    int
}

func (m *tableModel) box(key any) Value {
	switch key := key.(type) {
	case float64:
		return Number(key)
	case string:
		return m.Str(key)
	}
	return Bool(key == true)
}

func unbox(key Value) any {
	switch {
	case key.IsNumber():
		return key.Float()
	case key.IsString():
		return strings.Clone(key.Str().View())
	}
	return key == True
}

func (m *tableModel) someKey() any {
	switch n := m.random.IntN(m.span); m.random.IntN(12) {
	case 0:
		return []any{true, false, math.Copysign(0, -1), math.Inf(1), float64(1 << 31), -1.0, 1e100}[n%7]
	case 1:
		return float64(n) / 4
	case 2, 3:
		return fmt.Sprint("key", n)
	case 4:
		return fmt.Sprint(strings.Repeat("long", 11), n)
	case 5, 6, 7:
		return float64(m.table.Length() + n%2)
	default:
		return float64(n)
	}
}

func (m *tableModel) set(key any, v Value) {
	m.Set(m.table, m.box(key), v)
	if m.entries[key] = v; v == Nil {
		delete(m.entries, key)
	}
}

func (m *tableModel) check(key any) {
	want, ok := m.entries[key]
	if !ok {
		want = Nil
	}
	expect(m.t, "value", m.Get(m.table, m.box(key)), want)
	n := float64(m.table.Length())
	_, present := m.entries[n]
	_, next := m.entries[n+1]
	expect(m.t, "length is a border", (n == 0 || present) && !next, true)
}

// traverse goes through the table as next does, clearing and changing entries and collecting on the way.
func (m *tableModel) traverse() {
	seen, count := map[any]bool{}, len(m.entries)
	for key := Nil; ; {
		at, ok := m.PositionAfter(m.table, key)
		expect(m.t, "last key is known", ok, true)
		var v Value
		if key, v, _ = m.Next(m.table, at); key == Nil {
			break
		}
		name := unbox(key)
		expect(m.t, "seen before", seen[name], false)
		expect(m.t, "traversed value", v, m.entries[name])
		seen[name] = true
		m.set(name, []Value{Nil, True, v, v}[m.random.IntN(4)])
		if m.random.IntN(count) == 0 {
			m.roots = append(m.roots[:1], key)
			m.Collect()
		}
	}
	expect(m.t, "entries traversed", len(seen), count)
}

func TestTableAgainstModel(t *testing.T) {
	for seed := range uint64(120) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := &tableModel{testHeap: newTestHeap(t), t: t, random: rand.New(rand.NewPCG(seed, 2)), entries: map[any]Value{}, span: 3 << (seed % 12)}
			m.table = m.NewTable(m.random.IntN(40), m.random.IntN(30)*m.random.IntN(12))
			m.roots = []Value{m.table.Value()}
			for step := range 200 + 3*m.span {
				key := m.someKey()
				switch n := m.random.IntN(100 + m.span); {
				case n == 0:
					m.traverse()
				case n == 1 && seed%3 == 0:
					m.Clear(m.table)
					clear(m.entries)
				case n == 2:
					m.table = m.CloneTable(m.table, m.random.IntN(8))
					m.roots[0] = m.table.Value()
				case n%4 == 3:
					m.set(key, Nil)
				default:
					m.set(key, Int(step))
				}
				m.check(key)
				m.check(m.someKey())
			}
			m.traverse()
		})
	}
}

// The lengths are those that LuaJIT 2.1 gives.
func TestBordersOfTablesWithHoles(t *testing.T) {
	for _, test := range []struct {
		constructor string // A dot is a nil item.
		stores      []int  // A negative one stores nil.
		want        int
	}{
		{"x.x", nil, 3},
		{"..x", nil, 3},
		{"x.x.", nil, 1},
		{"xx.x..", nil, 2},
		{".x.", nil, 0},
		{"x..x.x..", nil, 6},
		{"xxx", []int{-2}, 3},
		{"xxx", []int{5}, 3},
		{"xxxx", []int{5, -3}, 5},
		{"", []int{2}, 2},
		{"", []int{1, 3}, 1},
		{"", []int{1, 2, 4}, 4},
		{"", []int{1, 2, 3, 4, -2}, 4},
		{"", []int{1, 2, 3, -2}, 1},
		{"", []int{1, 2, 3, 4, 5, -3}, 5},
		{"", []int{1, 2, 3, 4, 5, 8}, 8},
		{"", []int{3, 2, 1}, 3},
		{"", []int{1, 2, 3, 4, 5, 6, -4}, 3},
		{"", []int{1, 2, 3, 4, 5, 6, 7, 8, -1}, 8},
		{"x", []int{2, 4}, 4},
		{"", []int{2, 4, 1}, 4},
		{"", []int{1, 2, 5, 6}, 2},
		{"", []int{1, 3, 4}, 4},
	} {
		h := newTestHeap(t)
		table := h.NewTable(len(test.constructor), 0)
		for i, item := range test.constructor {
			if item != '.' {
				h.SetInt(table, i+1, True)
			}
		}
		for _, i := range test.stores {
			if i < 0 {
				h.SetInt(table, -i, Nil)
			} else {
				h.SetInt(table, i, True)
			}
		}
		if got := table.Length(); got != test.want {
			t.Errorf("{%s} then %v: length %d, want %d", test.constructor, test.stores, got, test.want)
		}
	}
}

func TestHugeArraysGrowByQuarters(t *testing.T) {
	const n = hugeArray + 1000
	// The lengths are those that LuaJIT 2.1 gives.
	for hole, want := range map[int]int{hugeArray: hugeArray - 1, hugeArray / 8 * 5: n} {
		h := newTestHeap(t)
		table := h.NewTable(0, 0)
		for i := range n {
			h.SetInt(table, i+1, True)
		}
		if table.ArraySize != hugeArray/4*5+1 {
			t.Errorf("%d elements take %d slots", n, table.ArraySize)
		}
		h.SetInt(table, hole, Nil)
		if got := table.Length(); got != want {
			t.Errorf("with a hole at %d: length %d, want %d", hole, got, want)
		}
	}
}

func TestWatchedTablesReportChanges(t *testing.T) {
	h := newTestHeap(t)
	var changes []Value
	h.OnWatchedStore = func(_ *Table, key Value) { changes = append(changes, key) }
	table, a, b := h.rootTable(), h.Str("a"), h.Str("b")
	h.Set(table, a, True)
	table.Shape |= WatchedBit
	h.Set(table, a, True)
	h.SetInt(table, 1, True)
	h.Set(table, a, False)
	h.Set(table, b, True)
	h.SetMetatable(table, table)
	h.Clear(table)
	expect(t, "changes", fmt.Sprint(changes), fmt.Sprint([]Value{a, b, Nil, Nil}))
	expect(t, "still watched", table.IsWatched(), true)
}

func TestEvenlySpacedKeysDoNotPileUp(t *testing.T) {
	h, random := newTestHeap(t), rand.New(rand.NewPCG(4, 4))
	for log := 4; log <= 15; log++ {
		for _, stride := range []int{1, 32, 48, 64, 80} {
			keys, probes, rounds := 1<<log*2/3, 0, 1+2048>>log
			for range rounds {
				hash, base := h.newHash(keys), lowestHint+random.IntN(hintRange)&^(granule-1)
				for i := range keys {
					key := Tagged(TagTable, Address(base+i*stride))
					if stride == 1 {
						key = Int(base>>24 + i)
					}
					hash.add(key, True)
					probes += 1 + (hash.indexOf(hash.Probe(key))-int(uint64(key^key>>32)*hash.Multiplier>>hash.Shift))&int(hash.Mask)
				}
			}
			if mean := float64(probes) / float64(keys*rounds); mean > 3 {
				t.Errorf("2^%d nodes, keys %d apart: %.1f probes a search", log, stride, mean)
			}
		}
	}
}
