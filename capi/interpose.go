package capi

// Some functions of the C library would upset Go's runtime. A library that was loaded globally cannot take their
// place, so a module's bindings to them are changed after it has loaded.

import (
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"moontrace/heap"
	"moontrace/libc"
)

const threadStarter = "pthread_create"

// linkMap is the public part of what a handle from dlopen points to.
type linkMap struct {
	base    pointer
	_       cString
	dynamic heap.Ptr[elfDynamic]
	next    heap.Ptr[linkMap]
}

var interposing struct {
	sync.Mutex
	// makesStates says that a module may run Lua on threads of its own.
	makesStates bool
}

// interpose covers a module, and the libraries that were loaded for it.
func interpose(module libc.Library) {
	interposing.Lock()
	defer interposing.Unlock()
	for name := range heap.Ptr[linkMap](module).Get().bindings {
		interposing.makesStates = interposing.makesStates || name == "luaL_newstate" || name == "lua_newstate"
	}
	for m := heap.Ptr[linkMap](module).Get(); m != nil; m = m.next.Get() {
		for name, slot := range m.bindings {
			if standIn := exported.standIns[name]; standIn != 0 && (name != threadStarter || interposing.makesStates) {
				m.rebind(slot, standIn)
			} else if stub := exported.shortcuts[*slot.Get()]; stub != 0 {
				m.rebind(slot, stub)
			}
		}
	}
}

// bindings yields the name of each function that a library imports, and the slot that holds its address.
func (m *linkMap) bindings(yield func(string, heap.Ptr[uintptr]) bool) {
	var values [dynamicCalls + 1]pointer
	for i := 0; element(m.dynamic, i).Tag != 0; i++ {
		if entry := element(m.dynamic, i); entry.Tag < uint64(len(values)) {
			values[entry.Tag] = pointer(entry.Value)
		}
	}
	address := func(tag int) pointer {
		if values[tag] < m.base { // Only glibc relocates these.
			return values[tag] + m.base
		}
		return values[tag]
	}
	for _, table := range [...][2]int{{dynamicCalls, dynamicCallsSize}, {dynamicRelocations, dynamicRelocationsSize}} {
		for i := range int(uintptr(values[table[1]]) / unsafe.Sizeof(elfRelocation{})) {
			r := element(heap.Ptr[elfRelocation](address(table[0])), i)
			if r.Type != hostCPU().address && r.Type != hostCPU().call {
				continue
			}
			symbol := element(heap.Ptr[elfSymbol](address(dynamicSymbols)), int(r.Symbol))
			name := cString(address(dynamicStrings) + pointer(symbol.Name))
			if symbol.Section == 0 && !yield(name.view(), heap.Ptr[uintptr](m.base+pointer(r.Offset))) {
				return
			}
		}
	}
}

// rebind changes a slot, unless the system refuses.
func (m *linkMap) rebind(slot heap.Ptr[uintptr], target uintptr) {
	header, pageMask := heap.Ptr[elfHeader](m.base).Get(), pointer(os.Getpagesize()-1)
	if header == nil || *slot.Get() == target {
		return
	}
	for i := range int(header.Count) {
		segment := element(heap.Ptr[elfSegment](m.base+pointer(header.Segments)), i)
		start := m.base + pointer(segment.Address)
		if segment.Type == segmentReadOnly && pointer(slot) >= start && pointer(slot) < (start+pointer(segment.Size))&^pageMask {
			page := unsafe.Slice(heap.Ptr[byte](pointer(slot)&^pageMask).Get(), pageMask+1)
			if unix.Mprotect(page, unix.PROT_READ|unix.PROT_WRITE) != nil {
				return
			}
			defer unix.Mprotect(page, unix.PROT_READ) //nolint:errcheck // It works without.
		}
	}
	*slot.Get() = target
}

func aroundExit(s *state, exit cFunction, status pointer) {
	s.foreign.AroundExit(func() { s.callC(exit, status) })
}

func aroundFork(s *state, fork cFunction, a, b, c, d pointer) (result pointer) {
	s.foreign.AroundFork(func() { result = s.callC(fork, a, b, c, d) })
	return result
}

// beforeThread lets Go's runtime serve other threads from now on, while this one waits in C.
func beforeThread(s *state, start cFunction, a, b, c, d pointer) pointer {
	s.Native.Shared = true
	return s.callC(start, a, b, c, d)
}
