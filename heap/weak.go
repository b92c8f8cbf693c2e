package heap

import (
	"strings"
	"unsafe"
)

// weakness says which references of a table keep nothing alive. As in Lua 5.1, a
// value is held strongly under a weak key, even if it refers to that key.
type weakness uint8

const (
	strong     weakness = 0
	weakKeys   weakness = 1
	weakValues weakness = 2
)

// weakTable is a table to clear of dead entries once marking is complete.
type weakTable struct {
	table       Ptr[Table]
	onlyChanges bool // Only its dirty cards can refer to the dead.
}

func (h *Heap) weaknessOf(t *Table) (mode weakness) {
	if t.Meta == 0 || !h.modeIsUsed {
		return strong
	}
	v := h.GetField(t.Meta.Get(), h.modeKey)
	if !v.IsString() {
		return strong
	}
	if strings.IndexByte(v.Str().View(), 'k') >= 0 {
		mode |= weakKeys
	}
	if strings.IndexByte(v.Str().View(), 'v') >= 0 {
		mode |= weakValues
	}
	return mode
}

// listWeak lists a table if it is weak. A major collection may scan one many times.
func (m *Marker) listWeak(t *Table, mode weakness, onlyChanges bool) {
	if mode == strong {
		return
	}
	if m.set == majorMarks {
		if t.Flags&flagWeak != 0 {
			return
		}
		t.Flags |= flagWeak
	}
	m.weak = append(m.weak, weakTable{PtrTo(t), onlyChanges})
}

func (m *Marker) isDead(v Value) bool { return v.IsCollectable() && !m.reached(v.Address()) }

// isGone tells whether a table loses a value. A finalizer can still find its userdata among keys, but not among weak values.
func (m *Marker) isGone(v Value, mode weakness) bool {
	return m.isDead(v) || v.IsUserdata() && mode&weakValues != 0 && v.Header().Flags&flagFinalized != 0
}

// clearWeak removes the dead from the listed tables. It looks at keys and values alike, since a mode may have changed.
func (m *Marker) clearWeak() {
	for _, weak := range m.weak {
		t := weak.table.Get()
		if m.set == majorMarks {
			t.Flags &^= flagWeak
		}
		var array, hash carded
		if weak.onlyChanges {
			array, hash = t.cardedArray(), t.cardedHash()
		}
		mode := m.heap.weaknessOf(t)
		m.clearValues(t.Fields.First(int(t.FieldRoom)), mode)
		for from, to := range array.changes(int(t.ArraySize)) {
			m.clearValues(t.ArrayPart()[from:to], mode)
		}
		for from, to := range hash.changes(t.nodeCount()) {
			for i := from; i < to; i++ {
				if node := t.Hash.Get().Node(uintptr(i)); node.Value != Nil && (m.isDead(node.Key) || m.isGone(node.Value, mode)) {
					node.Value = Nil
				}
			}
		}
	}
	m.weak = m.weak[:0]
}

func (m *Marker) clearValues(values []Value, mode weakness) {
	for i, v := range values {
		if m.isGone(v, mode) {
			values[i] = Nil
		}
	}
}

// as returns an object as the type that its Kind names.
func as[T any](o *Header) *T { return (*T)(unsafe.Pointer(o)) }
