package heap

import (
	"bytes"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
)

// Go's runtime ends the process when the system refuses it memory. So under a resource limit the heaps leave it
// some room, and whoever is about to take much of Go's memory for a script asks first.
const (
	// goArena is the unit in which Go's heap grows.
	goArena = 64 << 20
	// runtimeRoom also covers the stacks of some threads.
	runtimeRoom = goArena + 48<<20
	// heapRoom is what Go's growth must leave beyond that, so that the heaps have some even after one more arena.
	heapRoom = goArena + 16<<20
	// petty is how much of Go's memory may be taken without asking.
	petty = 2 << 20
)

// stringTableBytes is the size of all tables of interned strings. A collection must be able to double them.
var stringTableBytes atomic.Int64

// resourceLimits pairs the limits on mappings with the fields of /proc/self/statm that they apply to.
var resourceLimits = [...]struct{ resource, field int }{{syscall.RLIMIT_AS, 0}, {syscall.RLIMIT_DATA, 5}}

// SystemRoom returns how many more bytes the process may map, and whether it has such a limit.
func SystemRoom() (room uintptr, limited bool) {
	room = unlimited
	for _, kind := range &resourceLimits {
		var limit syscall.Rlimit
		if syscall.Getrlimit(kind.resource, &limit) == nil && uintptr(limit.Cur) < unlimited {
			room = min(room, uintptr(limit.Cur)-min(uintptr(limit.Cur), mappedBytes(kind.field)))
		}
	}
	return room, room < unlimited
}

// mappedBytes returns a field of /proc/self/statm, or 0. It avoids package os, which would start Go's poller.
func mappedBytes(field int) uintptr {
	file, err := syscall.Open("/proc/self/statm", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer syscall.Close(file)
	var line [160]byte
	n, _ := syscall.Read(file, line[:])
	fields := bytes.Fields(line[:max(n, 0)])
	if field >= len(fields) {
		return 0
	}
	pages, _ := strconv.ParseUint(string(fields[field]), 10, 64)
	return uintptr(pages) * systemPageSize()
}

// SpareRoom returns how many more bytes may be mapped so that enough is left for what cannot fail.
func SpareRoom() uintptr {
	room, _ := SystemRoom()
	return room - min(room, runtimeRoom+2*uintptr(stringTableBytes.Load()))
}

func hasRoom(size uintptr) bool { return size <= SpareRoom() }

// CanAfford reports whether a builtin may work in some bytes of Go's memory. That is up to twice the limit.
func (h *Heap) CanAfford(size int) bool {
	if size <= petty {
		return true
	}
	if (uintptr(size)+h.held)/2 > h.limit {
		return false
	}
	// Go takes address space in whole arenas and never returns it, so a large text must leave the heaps some.
	needed := uintptr(size) + min(4*uintptr(size), heapRoom)
	if hasRoom(needed) {
		return true
	}
	h.shedBlocks(0)
	pool.trim(0, unlimited)
	return hasRoom(needed) || goHasIdle(uintptr(size))
}

// goHasIdle reports whether Go can most likely find some bytes in what it has mapped, and survives if not.
func goHasIdle(size uintptr) bool {
	if room, _ := SystemRoom(); room < size+goArena || pool.alone.Load() {
		return false
	}
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return uintptr(stats.HeapIdle) >= 3*size
}

// Afford panics with ErrOutOfMemory unless CanAfford agrees.
func (h *Heap) Afford(size int) {
	if size > petty && !h.CanAfford(size) {
		h.outOfMemory()
	}
}

// GrowText makes room for n more bytes in a text that is being built in Go's memory, or panics with ErrOutOfMemory.
func (h *Heap) GrowText(text []byte, n int) []byte {
	const slack = 1 << 10 // Callers ask for a little more than they need.
	longest := int(min(max(h.limit, petty), MaxStringLength)) + slack
	if len(text)+n > longest {
		h.outOfMemory()
	}
	size := min(2*len(text)+n, longest)
	h.Afford(size)
	return slices.Grow(text[:len(text):len(text)], size-len(text))
}

// Holding runs a function, during which some bytes of Go's memory stay in use. Calls of it may nest deeply.
func (h *Heap) Holding(size int, body func()) {
	before := h.held
	defer func() { h.held = before }()
	if h.held += uintptr(size); h.held/petty > before/petty && before > 0 && (h.held/2 > h.limit || !hasRoom(heapRoom)) {
		h.outOfMemory()
	}
	body()
}

// A Burden is memory of Go's that some handles keep alive together. It counts as in use until the last is freed.
type Burden struct {
	Bytes   uintptr
	handles int
}

// Burdened is a value whose handle has a Burden.
type Burdened interface{ Burden() *Burden }

// bear counts the burden of a new handle.
func (h *Heap) bear(b *Burden) {
	if b.handles == 0 {
		t := &h.handles
		if (t.bytes+b.Bytes)/petty > t.bytes/petty {
			if h.requestStep(); !hasRoom(heapRoom) {
				h.outOfMemory()
			}
		}
		if t.bytes += b.Bytes; h.oldBytes+t.bytes > h.limit {
			h.requestStep()
		}
	}
	b.handles++
}
