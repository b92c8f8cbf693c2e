package heap

// Handle names a Go value that an object stands for. Zero is none.
type Handle uint32

type handleTable struct {
	values []any // By Handle, less one.
	free   []Handle
	young  int     // How many were made since the last collection.
	bytes  uintptr // Of their burdens.
}

func (t *handleTable) count() int { return len(t.values) - len(t.free) }

// NewHandle returns a handle for one Proto or Userdata to carry. It is freed when that object dies.
func (h *Heap) NewHandle(value any) Handle {
	t := &h.handles
	if burdened, ok := value.(Burdened); ok {
		h.bear(burdened.Burden())
	}
	// The value may be a file, and a process runs out of those long before a nursery is full.
	if t.young++; t.young >= maxYoungHandles {
		h.requestStep()
	}
	if last := len(t.free) - 1; last >= 0 {
		handle := t.free[last]
		t.free, t.values[handle-1] = t.free[:last], value
		return handle
	}
	t.values = append(t.values, value)
	return Handle(len(t.values))
}

// Resolve returns the value of a handle, or nil for none.
func (h *Heap) Resolve(handle Handle) any {
	if handle == 0 {
		return nil
	}
	return h.handles.values[handle-1]
}

func (t *handleTable) release(handle Handle) {
	if handle != 0 {
		if burdened, ok := t.values[handle-1].(Burdened); ok {
			b := burdened.Burden()
			if b.handles--; b.handles == 0 {
				t.bytes -= b.Bytes
			}
		}
		t.values[handle-1] = nil
		t.free = append(t.free, handle)
	}
}
