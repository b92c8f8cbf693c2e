package bytecode

import "unsafe"

// Size estimates the bytes that a main chunk's prototype takes, with its name and all the functions in it.
func (p *Prototype) Size() uintptr { return uintptr(len(p.Source)) + p.treeSize() }

func sliceSize[T any](items []T) uintptr {
	var item T
	return uintptr(len(items)) * unsafe.Sizeof(item)
}

func (p *Prototype) treeSize() uintptr {
	size := unsafe.Sizeof(*p) + sliceSize(p.Code) + sliceSize(p.Numbers) + sliceSize(p.Constants) + sliceSize(p.Upvalues) +
		uintptr(len(p.Debug))
	for i := range p.Constants {
		c := &p.Constants[i]
		if size += uintptr(len(c.String)); c.Child != nil {
			size += c.Child.treeSize()
		}
	}
	return size
}
