package mcode

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"unsafe"
)

func newTestCache(t *testing.T, options Options) *Cache {
	cache := NewCache(options)
	t.Cleanup(cache.Close)
	return cache
}

func TestBlocksStayApartAndMergeAgain(t *testing.T) {
	const size = 1 << 16
	cache, random := newTestCache(t, Options{Size: size}), rand.New(rand.NewPCG(1, 2))
	type block struct {
		address uintptr
		content []byte
	}
	var blocks []block
	free := func(i int) {
		b := blocks[i]
		if !bytes.Equal(cache.Bytes(b.address, len(b.content)), b.content) {
			t.Fatalf("the block at %#x was overwritten", b.address)
		}
		cache.Free(b.address, len(b.content))
		blocks[i], blocks = blocks[len(blocks)-1], blocks[:len(blocks)-1]
	}
	for i := range 3000 {
		content := bytes.Repeat([]byte{byte(i)}, 1+random.IntN(2000))
		address, err := cache.Allocate(len(content))
		if errors.Is(err, ErrFull) {
			free(random.IntN(len(blocks)))
			continue
		}
		if err = errors.Join(err, cache.Write(address, content)); err != nil || address%Alignment != 0 || !cache.Contains(address) {
			t.Fatalf("got the block %#x, and %v", address, err)
		}
		blocks = append(blocks, block{address, content})
	}
	for len(blocks) > 0 {
		free(random.IntN(len(blocks)))
	}
	if cache.Used() != 0 {
		t.Errorf("%d bytes are still in use", cache.Used())
	}
	if start, err := cache.Allocate(size); err != nil || cache.Contains(start-1) || cache.Contains(start+size) {
		t.Errorf("the whole cache is not one block: %v", err)
	}
}

func TestPatchedCodeRunsAndIsNeverWritable(t *testing.T) {
	for _, mode := range []Mode{Automatic, Protect} {
		cache, ctx := newTestCache(t, Options{Mode: mode}), new(Context)
		page := os.Getpagesize()
		block, err := cache.Allocate(2 * page)
		if err != nil {
			t.Fatal(err)
		}
		entry := block + uintptr(page) - 8 // The code lies across two pages.
		one, two := probes()
		for i, source := range []uintptr{one, two, one} {
			if err := cache.Write(entry, unsafe.Slice((*byte)(unsafe.Add(nil, source)), 16)); err != nil {
				t.Fatal(err)
			}
			if Enter(ctx, entry, 0); ctx.Exit != ExitID(1+i%2) {
				t.Errorf("mode %d, write %d: left by exit %d", mode, i, ctx.Exit)
			}
		}
		if got := permissions(t, entry); got != "r-x" {
			t.Errorf("mode %d: the code's page is %s", mode, got)
		}
		if cache.writable != nil {
			if got := permissions(t, uintptr(unsafe.Pointer(&cache.writable[0]))); got != "rw-" {
				t.Errorf("the second view is %s", got)
			}
		}
	}
}

func permissions(t *testing.T, address uintptr) string {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(maps)) {
		var from, to uintptr
		var flags string
		if _, err := fmt.Sscanf(line, "%x-%x %3s", &from, &to, &flags); err == nil && from <= address && address < to {
			return flags
		}
	}
	return "unmapped"
}

func TestRefusedMemoryIsAnError(t *testing.T) {
	if err := new(mapping).open(Options{Size: 1 << 60}); !errors.Is(err, ErrRefused) {
		t.Errorf("got %v, want %v", err, ErrRefused)
	}
}
