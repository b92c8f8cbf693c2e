package inspect

// ranges maps ranges of addresses to values. A range replaces all older ones that it overlaps.
type ranges[T any] struct {
	pages map[uintptr][]*span[T] // The spans that touch each page.
}

type span[T any] struct {
	start, end uintptr
	value      T
	replaced   bool
}

const pageBits = 11

func (r *ranges[T]) add(start uintptr, size int, value T) {
	if r.pages == nil {
		r.pages = map[uintptr][]*span[T]{}
	}
	added := &span[T]{start: start, end: start + uintptr(size), value: value}
	for page := start >> pageBits; page <= (added.end-1)>>pageBits; page++ {
		kept := r.pages[page][:0]
		for _, old := range r.pages[page] {
			if old.replaced = old.replaced || old.start < added.end && start < old.end; !old.replaced {
				kept = append(kept, old)
			}
		}
		r.pages[page] = append(kept, added)
	}
}

func (r *ranges[T]) find(address uintptr) (value T, offset int, ok bool) {
	for _, s := range r.pages[address>>pageBits] {
		if s.start <= address && address < s.end && !s.replaced {
			return s.value, int(address - s.start), true
		}
	}
	return value, 0, false
}
