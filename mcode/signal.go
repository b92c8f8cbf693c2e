package mcode

import (
	"sync/atomic"
	"unsafe"
)

// flagged is what flagHandler sets.
var flagged struct {
	word *uint32
	bits uint32
}

// FlagHandler returns a signal handler that only sets some bits of a word, and the restorer that the kernel wants
// with it. Unlike package os/signal it needs no thread, so it costs nothing at start-up and works in a child of
// fork. A process has one such word.
func FlagHandler(word *uint32, bits uint32) (handler, restorer uintptr) {
	atomic.StorePointer((*unsafe.Pointer)(unsafe.Pointer(&flagged.word)), unsafe.Pointer(word))
	atomic.StoreUint32(&flagged.bits, bits)
	return flagCode()
}

func flagCode() (handler, restorer uintptr)
