// Package buffer owns the memory of string.buffer's objects, and LuaJIT's serialization format.
//
// It may import heap.
package buffer

import (
	"strings"
	"unsafe"

	"moontrace/heap"
)

// Buffer is a queue of bytes. It is the content of a userdata, whose environment keeps alive what it refers to.
// The bytes are in the Lua heap, so that they count towards collections and limits, and C may point at them.
type Buffer struct {
	// The unread bytes are those from read to write. Borrowed bytes are never written, and have no capacity.
	data                  heap.Address
	read, write, capacity int
	anchors               heap.Ptr[heap.Table]
}

// Where compiled code finds the members of a Buffer, from the start of its userdata.
const (
	DataOffset     = unsafe.Sizeof(heap.Userdata{}) + unsafe.Offsetof(Buffer{}.data)
	ReadOffset     = unsafe.Sizeof(heap.Userdata{}) + unsafe.Offsetof(Buffer{}.read)
	WriteOffset    = unsafe.Sizeof(heap.Userdata{}) + unsafe.Offsetof(Buffer{}.write)
	CapacityOffset = unsafe.Sizeof(heap.Userdata{}) + unsafe.Offsetof(Buffer{}.capacity)
	AnchorsOffset  = unsafe.Sizeof(heap.Userdata{}) + unsafe.Offsetof(Buffer{}.anchors)
)

// The indices of the anchors.
const (
	storageAnchor = iota
	keysAnchor
	metatablesAnchor
	anchorCount
)

// New returns the userdata of an empty buffer.
func New(h *heap.Heap, dictionaries Dictionaries) *heap.Userdata {
	anchors := h.NewSizedTable(anchorCount, 0)
	if dictionaries.Keys != nil {
		h.SetInt(anchors, keysAnchor, dictionaries.Keys.Value())
	}
	if dictionaries.Metatables != nil {
		h.SetInt(anchors, metatablesAnchor, dictionaries.Metatables.Value())
	}
	u := h.NewUserdata(unsafe.Sizeof(Buffer{}), anchors)
	*In(u) = Buffer{anchors: u.Env}
	return u
}

// In returns the buffer in a userdata that New made. For most others it returns nil.
func In(u *heap.Userdata) *Buffer {
	if u.Size != unsafe.Sizeof(Buffer{}) {
		return nil
	}
	return (*Buffer)(u.Data().Pointer())
}

// IsIntact reports whether the userdata still has the environment that keeps its buffer's bytes alive.
func IsIntact(u *heap.Userdata) bool { return In(u) != nil && In(u).anchors == u.Env }

// Dictionaries returns what New was given.
func (b *Buffer) Dictionaries() (d Dictionaries) {
	if keys := b.anchors.Get().GetInt(keysAnchor); keys.IsTable() {
		d.Keys = keys.Table()
	}
	if metatables := b.anchors.Get().GetInt(metatablesAnchor); metatables.IsTable() {
		d.Metatables = metatables.Table()
	}
	return d
}

func (b *Buffer) at(offset int) *byte { return (*byte)((b.data + heap.Address(offset)).Pointer()) }

// Len returns the number of unread bytes.
func (b *Buffer) Len() int { return b.write - b.read }

// Address returns the place of the unread bytes.
func (b *Buffer) Address() heap.Address { return b.data + heap.Address(b.read) }

// View returns the unread bytes. They are good until the buffer is written or a collection runs.
func (b *Buffer) View() string { return unsafe.String(b.at(b.read), b.Len()) }

// Skip consumes up to n bytes.
func (b *Buffer) Skip(n int) {
	if b.read += n; b.read >= b.write {
		b.read, b.write = 0, 0
	}
}

// Take consumes up to n bytes, and returns them.
func (b *Buffer) Take(h *heap.Heap, n int) *heap.String {
	s := h.NewString(b.View()[:min(n, b.Len())])
	b.Skip(s.Len())
	return s
}

// Borrow makes the content some bytes that are not the buffer's own, and that an owner, unless nil, keeps alive.
func (b *Buffer) Borrow(h *heap.Heap, owner heap.Value, data heap.Address, length int) {
	h.SetInt(b.anchors.Get(), storageAnchor, owner)
	b.data, b.read, b.write, b.capacity = data, 0, length, 0
}

// Room returns the bytes after the content that may be written.
func (b *Buffer) Room() []byte { return unsafe.Slice(b.at(b.write), max(b.capacity-b.write, 0)) }

// Commit adds to the content the first n bytes of the room.
func (b *Buffer) Commit(n int) { b.write += n }

// Reserve makes room for at least n bytes.
func (b *Buffer) Reserve(h *heap.Heap, n int) {
	const minCapacity = 32
	if b.write+n <= b.capacity {
		return
	}
	content := b.View()
	needed := len(content) + n
	if needed > heap.MaxStringLength {
		panic(heap.ErrOutOfMemory)
	}
	// Moving the content to the front must free enough to pay for the move.
	if needed > b.capacity || b.read < len(content)/4 {
		capacity := min(max(needed, 2*b.capacity, minCapacity), heap.MaxStringLength)
		storage := h.NewUserdata(uintptr(capacity), b.anchors.Get())
		b.Borrow(h, storage.Value(), storage.Data(), 0)
		b.capacity = capacity
	}
	b.read, b.write = 0, 0
	b.Commit(copy(b.Room(), content))
}

// WriteString adds a text, which must not be part of the buffer's own storage.
func (b *Buffer) WriteString(h *heap.Heap, text string) {
	if b.write+len(text) > b.capacity {
		b.Reserve(h, len(text))
	}
	b.write += copy(unsafe.Slice(b.at(b.write), len(text)), text)
}

// WriteMemory is WriteString for the bytes at an address, which may be the buffer's own.
func (b *Buffer) WriteMemory(h *heap.Heap, address heap.Address, length int) {
	text := unsafe.String((*byte)(address.Pointer()), length)
	if address-b.data < heap.Address(b.capacity) {
		text = strings.Clone(text)
	}
	b.WriteString(h, text)
}

// Write is WriteString for bytes.
func (b *Buffer) Write(h *heap.Heap, text []byte) {
	b.WriteString(h, unsafe.String(unsafe.SliceData(text), len(text)))
}
