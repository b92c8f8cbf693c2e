package capi

import (
	"moontrace/heap"
	"moontrace/lib"
)

func luaCreatetable(s *state, items, fields cInt) {
	s.pushNew(s.NewTable(max(int(items), 0), max(int(fields), 0)).Value())
}

func luaGettable(s *state, i index) {
	v := s.Index(s.get(i), *s.last(1))
	*s.last(1) = v // The stack may have moved.
}

func luaGetfield(s *state, i index, key cString) { s.Push(s.Index(s.get(i), s.name(key).Value())) }

func luaRawget(s *state, i index) {
	t, key := s.table(i, 1), s.Top.At(-1)
	*key = s.Get(t, *key)
}

func luaRawgeti(s *state, i index, n cInt) { s.Push(s.table(i, 0).GetInt(int(n))) }

func luaSettable(s *state, i index) {
	s.SetIndex(s.get(i), *s.last(2), *s.Top.At(-1))
	s.Pop(2)
}

// luaSetfield takes its key for a literal, since most are, so that a module's objects share their shapes.
func luaSetfield(s *state, i index, name cString) {
	object, key, v := s.get(i), s.name(name), *s.last(1)
	if object.IsTable() && object.Table().Meta == 0 && v != heap.Nil && !key.IsLong() {
		s.SetField(object.Table(), key.Value(), v, heap.Literal)
	} else {
		s.SetIndex(object, key.Value(), v)
	}
	s.Pop(1)
}

func luaRawset(s *state, i index) {
	if t, key, v := s.table(i, 2), *s.Top.At(-2), *s.Top.At(-1); key.IsString() && !key.Str().IsLong() {
		s.SetField(t, key, v, heap.Computed)
	} else {
		s.RawSet(t, key, v)
	}
	s.Top -= 2 * heap.ValueSize
}

func luaRawseti(s *state, i index, n cInt) { s.SetInt(s.table(i, 1), int(n), s.take()) }

func luaNext(s *state, i index) cBool {
	t, key := s.table(i, 1), s.Top.At(-1)
	position, ok := s.PositionAfter(t, *key)
	if !ok {
		s.Throw(s.Str("invalid key to 'next'"))
	}
	var v heap.Value
	if *key, v, _ = s.Next(t, position); *key == heap.Nil {
		s.take()
		return 0
	}
	s.Push(v)
	return 1
}

func luaGetmetatable(s *state, i index) cBool {
	meta := s.Metatable(s.get(i))
	if meta != nil {
		s.Push(meta.Value())
	}
	return boolean(meta != nil)
}

func luaSetmetatable(s *state, i index) cBool {
	var meta *heap.Table
	object := s.get(i)
	if v := s.pop(); v != heap.Nil {
		meta = s.asTable(v)
	}
	s.SetMetatableOf(object, meta)
	return 1
}

func luaGetfenv(s *state, i index) {
	if env := lib.EnvironmentOf(s.get(i)); env != nil && *env != 0 {
		s.Push(env.Get().Value())
	} else {
		s.Push(heap.Nil)
	}
}

func luaSetfenv(s *state, i index) cBool {
	return boolean(lib.SetEnvironment(s.VM, s.get(i), s.asTable(s.pop())))
}
