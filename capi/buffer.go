package capi

import (
	"unsafe"

	"moontrace/heap"
)

// buffer is luaL_Buffer. What does not fit in it is one string on top of the stack, which the heap can extend
// in linear time.
type buffer struct {
	next    pointer
	spilled cBool
	l       luaState
	bytes   [8192]byte
}

func (b *buffer) start() pointer { return pointer(unsafe.Pointer(&b.bytes)) }

func (b *buffer) room() int { return len(b.bytes) - int(b.next-b.start()) }

func (b *buffer) add(more string) {
	if len(more) > b.room() {
		b.spill(more)
		return
	}
	b.next += pointer(copy(b.bytes[b.next-b.start():], more))
}

// spill appends the buffer's bytes, and some more, to the string on the stack.
func (b *buffer) spill(more string) {
	s := stateOf(b.l.Get())
	s.Visit(b.l.Get(), func() {
		first, held := s.Empty, text(b.start(), cSize(b.next-b.start()))
		if b.spilled != 0 {
			if first = s.pop(); !first.IsString() {
				s.misuse("the stack has changed under a luaL_Buffer")
			}
		}
		b.next, b.spilled = b.start(), 1
		s.pushNew(s.Concat(first.Str(), held, more).Value())
	})
}

func auxBuffinit(s *state, b heap.Ptr[buffer]) {
	b.Get().next, b.Get().spilled, b.Get().l = b.Get().start(), 0, s.Thread
}

// The other functions get the buffer in place of the state.

func auxPrepbuffer(b *buffer) pointer {
	if b.next != b.start() {
		b.spill("")
	}
	return b.next
}

func auxAddlstring(b *buffer, start pointer, n cSize) { b.add(text(start, n)) }

func auxAddstring(b *buffer, c cString) { b.add(c.view()) }

func auxAddvalue(b *buffer) {
	s, more := stateOf(b.l.Get()), ""
	s.Visit(b.l.Get(), func() {
		if luaTolstring(s, -1, 0) != 0 {
			more = s.last(1).Str().View()
		}
		s.pop()
	})
	b.add(more)
}

func auxPushresult(b *buffer) { b.spill("") }
