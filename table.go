package moontrace

import (
	"errors"
	"runtime"

	"moontrace/heap"
)

// Table is a handle of a Lua table. Its methods ignore metamethods, and so run no Lua code.
type Table struct{ handle *handle }

var errInvalidKey = errors.New("a table's key cannot be nil or NaN")

// NewTable returns an empty table.
func (s *State) NewTable() (t Table, err error) {
	err = s.enter(func() error {
		t.handle = s.handles.of(s.vm.NewTable(0, 0).Value())
		return nil
	})
	return t, err
}

// Value returns the table as a Value.
func (t Table) Value() Value { return Value{handle: t.handle} }

// with runs some work on the table, inside its state.
func (t Table) with(work func(*State, *heap.Table) error) error {
	defer runtime.KeepAlive(t.handle)
	s := t.handle.owner()
	return s.enter(func() error { return work(s, t.handle.object.Table()) })
}

// Get returns the value of a key.
func (t Table) Get(key any) (v Value, err error) {
	err = t.with(func(s *State, table *heap.Table) error {
		k, err := s.encode(key)
		v = s.export(s.vm.Get(table, k))
		return err
	})
	return v, err
}

// Set assigns to a key.
func (t Table) Set(key, value any) error {
	return t.with(func(s *State, table *heap.Table) error {
		k, keyErr := s.encode(key)
		v, err := s.encode(value)
		if keyErr != nil || err != nil {
			return errors.Join(keyErr, err)
		}
		return s.store(table, k, v)
	})
}

func (s *State) store(t *heap.Table, key, v heap.Value) error {
	if !heap.IsValidKey(key) {
		return errInvalidKey
	}
	s.vm.Set(t, key, v)
	return nil
}

// Append assigns to the key after the table's length.
func (t Table) Append(value any) error {
	return t.with(func(s *State, table *heap.Table) error {
		v, err := s.encode(value)
		s.vm.SetInt(table, table.Length()+1, v)
		return err
	})
}

// Len returns what Lua's operator # does.
func (t Table) Len() (length int, err error) {
	err = t.with(func(_ *State, table *heap.Table) error {
		length = table.Length()
		return nil
	})
	return length, err
}

// Each calls a function for every entry, in the order of pairs, and stops at its first error. As in Lua, the function
// may change or clear entries, but after it adds one, others may be missed or met again.
func (t Table) Each(visit func(key, value Value) error) error {
	for position := heap.Position(0); ; {
		var key, value Value
		err := t.with(func(s *State, table *heap.Table) error {
			var k, v heap.Value
			k, v, position = s.vm.Next(table, position)
			key, value = s.export(k), s.export(v)
			return nil
		})
		if err != nil || key.IsNil() {
			return err
		}
		if err := visit(key, value); err != nil {
			return err
		}
	}
}

// Metatable returns the table's metatable, or nil.
func (t Table) Metatable() (meta Value, err error) {
	err = t.with(func(s *State, table *heap.Table) error {
		if table.Meta != 0 {
			meta = s.export(table.Meta.Get().Value())
		}
		return nil
	})
	return meta, err
}

// SetMetatable sets the table's metatable to a value that converts to a table, or removes it for nil.
func (t Table) SetMetatable(meta any) error {
	return t.with(func(s *State, table *heap.Table) error {
		switch v, err := s.encode(meta); {
		case err != nil:
			return err
		case v.IsTable():
			s.vm.SetMetatable(table, v.Table())
		case v == heap.Nil:
			s.vm.SetMetatable(table, nil)
		default:
			return mismatch("table or nil", v)
		}
		return nil
	})
}
