package mcode

import (
	"cmp"
	"errors"
	"slices"
)

// DefaultSize is the size of a cache's reservation unless Options say otherwise.
const DefaultSize = 64 << 20

// MaxSize bounds the size of a cache, so that one jump of arm64 reaches across it.
const MaxSize = 128 << 20

// Alignment divides the address of every block.
const Alignment = 64

// The errors of a Cache.
var (
	// ErrFull says that no free block is large enough.
	ErrFull = errors.New("machine code cache is full")
	// ErrRefused says that the system gives the process no executable memory.
	ErrRefused = errors.New("executable memory refused")
)

// Options configure a Cache. The zero value gives the defaults.
type Options struct {
	Size int
	Mode Mode
}

// Cache is one contiguous range of executable memory, of which no page is ever both writable and
// executable at one address. It is mapped on first use, and serves one goroutine at a time.
type Cache struct {
	options Options
	mapping
	free []span // By offset. No two touch.
	used int
}

type span struct{ offset, size int }

// NewCache returns an empty cache. It asks nothing of the system yet.
func NewCache(options Options) *Cache {
	options.Size = blockSize(min(cmp.Or(options.Size, DefaultSize), MaxSize))
	return &Cache{options: options}
}

func blockSize(size int) int { return (max(size, 1) + Alignment - 1) &^ (Alignment - 1) }

// Allocate returns the address of a block of at least size bytes.
func (c *Cache) Allocate(size int) (uintptr, error) {
	if c.executable == nil {
		if err := c.open(c.options); err != nil {
			return 0, err
		}
		c.free = append(c.free, span{0, c.options.Size})
	}
	size = blockSize(size)
	i := slices.IndexFunc(c.free, func(s span) bool { return s.size >= size })
	if i < 0 {
		return 0, ErrFull
	}
	found := c.free[i]
	if c.free[i] = (span{found.offset + size, found.size - size}); found.size == size {
		c.free = slices.Delete(c.free, i, i+1)
	}
	c.used += size
	return c.start() + uintptr(found.offset), nil
}

// Free gives back a block, with the size that Allocate was asked for.
func (c *Cache) Free(address uintptr, size int) {
	block := span{c.offset(address), blockSize(size)}
	c.used -= block.size
	from, _ := slices.BinarySearchFunc(c.free, block.offset, func(s span, offset int) int { return s.offset - offset })
	to := from
	if to < len(c.free) && c.free[to].offset == block.offset+block.size {
		block.size += c.free[to].size
		to++
	}
	if from > 0 && c.free[from-1].offset+c.free[from-1].size == block.offset {
		from--
		block = span{c.free[from].offset, c.free[from].size + block.size}
	}
	c.free = slices.Replace(c.free, from, to, block)
}

// Write installs or patches code at an address within a block.
func (c *Cache) Write(address uintptr, code []byte) error { return c.write(c.offset(address), code) }

// Bytes returns a read-only view of installed code.
func (c *Cache) Bytes(address uintptr, size int) []byte {
	return c.executable[c.offset(address):][:size:size]
}

// Contains reports whether an address lies in the cache.
func (c *Cache) Contains(address uintptr) bool {
	return address-c.start() < uintptr(len(c.executable))
}

// Used returns the number of bytes in allocated blocks.
func (c *Cache) Used() int { return c.used }

// Close unmaps the cache. None of its code may run afterwards.
func (c *Cache) Close() {
	c.close()
	c.free, c.used = nil, 0
}

func (c *Cache) offset(address uintptr) int { return int(address - c.start()) }
