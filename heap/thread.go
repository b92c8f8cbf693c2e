package heap

import "unsafe"

// Status is the state of a coroutine.
type Status uint8

// The states.
const (
	Suspended Status = iota // Not started, or yielded.
	Active                  // Running, or waiting for a coroutine that it resumed.
	Dead                    // Returned.
	Failed                  // Ended by an error. Its frames stay, for tracebacks.
)

// Thread is a coroutine and its stack of Lua frames.
//
// Every word of the stack is a Value: the links between frames look like numbers. The collector marks the
// slots below Top and clears those above, so no slot ever refers to a freed object.
type Thread struct {
	Header
	Status Status
	// Nesting is the depth of calls from Go into Lua at which the thread was resumed. It may yield only there.
	Nesting uint32
	Stack   Slots // Storage.
	End     Slots
	// Base, Top and PC are current while the thread is not running. Top is also current during a collection.
	Base   Slots
	Top    Slots
	PC     Address
	Open   Ptr[Upvalue] // The open upvalues, from the top of the stack down.
	Parent Ptr[Thread]  // The thread that resumed it, while it is active.
	Env    Ptr[Table]   // Its globals.
	// Owner is the C API's state, once C has seen the thread.
	Owner Address
}

// Value boxes the thread.
func (t *Thread) Value() Value { return Tagged(TagThread, t.Address()) }

// Size returns the number of slots in the stack.
func (t *Thread) Size() int { return t.End.Minus(t.Stack) }

// NewThread returns a suspended thread with an empty stack of some slots.
func (h *Heap) NewThread(slots int, env Ptr[Table]) *Thread {
	t := (*Thread)(h.Allocate(unsafe.Sizeof(Thread{})).Pointer())
	stack := h.newSlots(slots)
	*t = Thread{}
	t.Kind, t.Env = KindThread, env
	t.Stack, t.End, t.Base, t.Top = stack, stack.Plus(slots), stack, stack
	h.threads.add(&t.Header)
	return t
}

// ResizeStack moves a thread's stack to storage of another size, which must hold all that is in use.
func (h *Heap) ResizeStack(t *Thread, slots int) {
	old, oldSize := t.Stack, t.Size()
	t.Stack = h.newSlots(slots)
	t.End = t.Stack.Plus(slots)
	copy(t.Stack.First(slots), old.First(oldSize))
	h.Release(Address(old), uintptr(oldSize)*ValueSize)
	moved := t.Stack - old
	t.Base += moved
	t.Top += moved
	for u := t.Open.Get(); u != nil; u = u.Next.Get() {
		u.Place += moved
	}
	h.Barrier(&t.Header)
}

// OpenUpvalue returns the upvalue for a slot of the running thread's stack, making it if need be.
func (h *Heap) OpenUpvalue(t *Thread, slot Slots) *Upvalue {
	link := &t.Open
	for u := link.Get(); u != nil && u.Place >= slot; u = link.Get() {
		if u.Place == slot {
			return u
		}
		link = &u.Next
	}
	u := h.NewUpvalue(Nil)
	u.Place, u.Next, *link = slot, *link, PtrTo(u)
	return u
}

// AdoptUpvalue enters a new open upvalue, whose slot has no other, into the running thread's list.
func (t *Thread) AdoptUpvalue(u *Upvalue) {
	link := &t.Open
	for *link != 0 && link.Get().Place > u.Place {
		link = &link.Get().Next
	}
	u.Next, *link = *link, PtrTo(u)
}

// CloseUpvalues closes the thread's upvalues at and above a slot.
func (h *Heap) CloseUpvalues(t *Thread, from Slots) {
	for u := t.Open.Get(); u != nil && u.Place >= from; u = t.Open.Get() {
		t.closeTopUpvalue()
		h.Barrier(&u.Header)
	}
}

func (t *Thread) closeTopUpvalue() {
	u := t.Open.Get()
	t.Open = u.Next
	u.Closed, u.Place, u.Next = *u.Place.At(0), Slots(unsafe.Pointer(&u.Closed)), 0
}
