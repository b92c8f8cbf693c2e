package capi

import (
	"slices"

	"moontrace/heap"
	"moontrace/interp"
)

// maxValues is how many values lua_checkstack allows a function.
const maxValues = 8000

// lookup returns the value at an index, or nil and false if there is none.
func (s *state) lookup(i index) (heap.Value, bool) {
	if i <= registryIndex {
		return s.pseudo(i)
	}
	if slot := s.slot(i); slot-s.Base < s.Top-s.Base {
		return *slot.At(0), true
	}
	return heap.Nil, false
}

// slot returns where an index of the stack points, which may be outside of the frame.
func (s *state) slot(i index) heap.Slots {
	if i > 0 {
		return s.Base.Plus(int(i) - 1)
	}
	return s.Top.Plus(int(i))
}

func (s *state) pseudo(i index) (heap.Value, bool) {
	switch i {
	case registryIndex:
		return s.Registry.Value(), true
	case environmentIndex:
		return s.environment().Value(), true
	case globalsIndex:
		return s.Globals().Value(), true
	}
	if place := s.upvalue(i); place != nil {
		return *place, true
	}
	return heap.Nil, false
}

func (s *state) upvalue(i index) *heap.Value {
	if n := int(globalsIndex - i); s.inFunction() && !s.Callee().IsClosure() && n <= int(s.Callee().UpvalueCount) {
		return &s.Callee().Captured()[n-1]
	}
	return nil
}

// get returns the value at an index, or nil.
func (s *state) get(i index) heap.Value {
	v, _ := s.lookup(i)
	return v
}

// position returns how far above Base the value at an index of the stack lies.
func (s *state) position(i index) int {
	n := s.slot(i).Minus(s.Base)
	if uint(n) >= uint(s.ArgCount()) {
		s.misuse("invalid index")
	}
	return n
}

// misuse raises an error where LuaJIT would corrupt its memory.
func (s *state) misuse(what string) { s.Errorf("misuse of the C API: %s", what) }

// need checks that the stack has some values.
func (s *state) need(n cInt) {
	if uintptr(n)*heap.ValueSize > uintptr(s.Top-s.Base) {
		s.underflow()
	}
}

//go:noinline
func (s *state) underflow() { s.misuse("not enough values on the stack") }

func (s *state) pop() heap.Value {
	s.need(1)
	return s.take()
}

// last returns the place of the nth value from the top.
func (s *state) last(n cInt) *heap.Value {
	s.need(n)
	return s.Top.At(-int(n))
}

// table returns the table at an index, and checks that the stack has some values.
func (s *state) table(i index, operands cInt) *heap.Table {
	s.need(operands)
	if slot := s.slot(i); i > registryIndex && slot-s.Base < s.Top-s.Base && slot.At(0).IsTable() {
		return slot.At(0).Table()
	}
	return s.asTable(s.get(i))
}

// take is pop for a value that is known to be there.
func (s *state) take() heap.Value {
	s.Top -= heap.ValueSize
	return *s.Top.At(0)
}

func (s *state) asTable(v heap.Value) *heap.Table {
	if !v.IsTable() {
		s.misuse("table expected")
	}
	return v.Table()
}

func (s *state) set(i index, v heap.Value) {
	switch {
	case i > registryIndex:
		*s.Base.At(s.position(i)) = v
	case i == globalsIndex:
		s.Thread.Get().Env = heap.PtrTo(s.asTable(v))
		s.Disturbed = true
	case i == environmentIndex && !s.inFunction():
		s.Errorf("no calling environment")
	case i == environmentIndex:
		s.SetEnv(s.Callee(), s.asTable(v))
	case i == registryIndex:
		s.Registry = s.asTable(v)
	case s.upvalue(i) == nil:
		s.misuse("invalid upvalue index")
	default:
		*s.upvalue(i) = v
		s.Barrier(&s.Callee().Header)
	}
}

// pushNew pushes an object that was just allocated, and then lets the collector run.
func (s *state) pushNew(v heap.Value) {
	if s.Push(v); s.IsPending(heap.PendingCollection) && s.keepsTop() {
		s.Safepoint()
	}
}

// keepsTop is false in a hook and on a suspended thread, where a collection would drop what C has pushed.
func (s *state) keepsTop() bool { return s.PC.Get().Op == interp.OpBuiltin }

func luaGettop(s *state) cInt { return cInt(s.ArgCount()) }

func luaSettop(s *state, i index) {
	if i < 0 {
		s.need(cInt(-i - 1))
		i += index(s.ArgCount()) + 1
	}
	for s.ArgCount() < int(i) {
		s.Push(heap.Nil)
	}
	s.Top = s.Base.Plus(int(i))
}

func luaPushvalue(s *state, i index) { s.Push(s.get(i)) }

func luaRemove(s *state, i index) {
	for at := s.Base.Plus(s.position(i) + 1); at < s.Top; at += heap.ValueSize {
		*at.At(-1) = *at.At(0)
	}
	s.Top -= heap.ValueSize
}

func luaInsert(s *state, i index) {
	at, v := s.Base.Plus(s.position(i)), *s.Top.At(-1)
	for ; at < s.Top; at += heap.ValueSize {
		*at.At(0), v = v, *at.At(0)
	}
}

func luaReplace(s *state, i index) {
	s.set(i, *s.last(1))
	s.pop()
}

func luaCopy(s *state, from, to index) { s.set(to, s.get(from)) }

// luaCheckstack reserves nothing, because every push grows the stack.
func luaCheckstack(s *state, n cInt) cBool {
	return boolean(s.ArgCount()+int(n) <= maxValues && s.CanReserve(int(n)))
}

func auxCheckstack(s *state, n cInt, message cString) {
	if luaCheckstack(s, n) == 0 {
		s.Errorf("stack overflow (%s)", message.or("(null)"))
	}
}

// takeFrom pops some values off any thread. They are no roots.
func (s *state) takeFrom(l luaState, n cInt) (values []heap.Value) {
	s.Visit(l.Get(), func() {
		s.need(n)
		values = slices.Clone(s.Pop(int(n)))
	})
	return values
}

// giveTo pushes values onto any thread.
func (s *state) giveTo(l luaState, values ...heap.Value) {
	s.Visit(l.Get(), func() { s.ReturnAll(values...) })
}

func luaXmove(from, to luaState, n cInt) {
	switch s := stateOf(from.Get()); {
	case stateOf(to.Get()) != s:
		s.misuse("moving values between independent states")
	case from != to:
		s.giveTo(to, s.takeFrom(from, n)...)
	}
}
