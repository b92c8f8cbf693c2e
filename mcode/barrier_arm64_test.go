package mcode

import (
	"runtime"
	"sync"
	"testing"
)

// An emulator needs no barrier, so this checks only when Enter decides on one.
func TestEnterSynchronizesAfterAWriteAndOnAnotherThread(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	ctx, cache := new(Context), newTestCache(t, Options{})
	block, err := cache.Allocate(1)
	if err != nil {
		t.Fatal(err)
	}
	expect := func(when string, want bool) {
		before := ctx.synchronized
		code, _ := probes()
		if Enter(ctx, code, 0); (ctx.synchronized != before) != want {
			t.Errorf("%s, a barrier is due: %v", when, want)
		}
	}
	expect("at first", true)
	expect("with no change", false)
	if err := cache.Write(block, []byte{0}); err != nil {
		t.Fatal(err)
	}
	expect("after a write", true)
	var group sync.WaitGroup
	group.Go(func() { expect("on another thread", true) })
	group.Wait()
	expect("back on the first", true)
}
