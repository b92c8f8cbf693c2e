package heap

import (
	"math/rand/v2"
	"sync/atomic"
	"syscall"
)

// Mappings go where we ask, because arm64 would otherwise put them above the 47 bits that a Value holds.
const (
	lowestHint = 1 << 44
	hintRange  = 1 << 45
)

// Flags of mremap.
const (
	remapMayMove = 1
	remapFixed   = 2
)

const advisePopulateWrite = 23

var hintOffset atomic.Uintptr

func roundUp(n, unit uintptr) uintptr { return (n + unit - 1) &^ (unit - 1) }

func systemPageSize() uintptr { return uintptr(syscall.Getpagesize()) }

// nextHint returns an address, aligned like a chunk, at which size bytes are likely to be free.
func nextHint(size uintptr, jump bool) uintptr {
	if jump || hintOffset.Load() == 0 {
		hintOffset.Add(uintptr(rand.Uint64N(hintRange/chunkSize)) * chunkSize)
	}
	size = roundUp(size, chunkSize)
	return lowestHint + (hintOffset.Add(size)-size)%hintRange
}

// mapMemory returns zeroed memory that is aligned like a chunk, or 0. The size is in whole system pages.
func mapMemory(size uintptr) Address {
	if !hasRoom(size) {
		return 0
	}
	return mapRegardless(size)
}

// mapRegardless is mapMemory for what may use up the process's last room.
func mapRegardless(size uintptr) Address {
	var slack uintptr
	for attempt := range 16 {
		mapped, _, errno := syscall.Syscall6(syscall.SYS_MMAP, nextHint(size+slack, attempt > 0), size+slack,
			syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON, ^uintptr(0), 0)
		if errno != 0 {
			break
		}
		start, end := roundUp(mapped, chunkSize), mapped+size+slack
		if start+size <= end && end <= PayloadMask {
			unmapMemory(Address(mapped), start-mapped)
			unmapMemory(Address(start+size), end-start-size)
			return Address(start)
		}
		unmapMemory(Address(mapped), size+slack)
		slack = chunkSize // The system may take no hints at all.
	}
	return 0
}

func unmapMemory(start Address, size uintptr) {
	if size > 0 {
		// A failure only leaves the memory mapped.
		_, _, _ = syscall.Syscall(syscall.SYS_MUNMAP, uintptr(start), size, 0)
	}
}

// remapMemory grows a mapping without copying. It returns 0, and leaves the mapping alone, if it cannot.
func remapMemory(old Address, oldSize, size uintptr) Address {
	if !hasRoom(size - oldSize) {
		return 0
	}
	if _, _, errno := syscall.Syscall6(syscall.SYS_MREMAP, uintptr(old), oldSize, size, 0, 0, 0); errno == 0 {
		return old
	}
	if !hasRoom(2*size - oldSize) { // The kernel may count the growth while the target is still mapped.
		return 0
	}
	target := mapRegardless(size)
	if target == 0 {
		return 0
	}
	_, _, errno := syscall.Syscall6(syscall.SYS_MREMAP, uintptr(old), oldSize, size, remapMayMove|remapFixed, uintptr(target), 0)
	if errno != 0 {
		// The target is left as it is: the kernel may have unmapped it, and another thread may own it by now.
		return 0
	}
	return target
}

// advise passes a hint that the system is free to refuse.
func advise(start Address, size, advice uintptr) bool {
	_, _, errno := syscall.Syscall(syscall.SYS_MADVISE, uintptr(start), size, advice)
	return errno == 0
}

func preferHugePages(start Address, size uintptr) { advise(start, size, syscall.MADV_HUGEPAGE) }

// populate faults pages in. It does no harm if they are in use or unmapped by then.
func populate(start Address, size uintptr) { advise(start, size, advisePopulateWrite) }

// discardMemory gives whole system pages back. They read as zero afterwards.
func discardMemory(start Address, size uintptr) bool {
	return advise(start, size, syscall.MADV_DONTNEED)
}
