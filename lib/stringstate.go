package lib

import (
	"math/bits"
	"strings"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib/format"
	"moontrace/lib/pattern"
	"moontrace/number"
)

// stringState is what the functions on strings keep between calls.
type stringState struct {
	matcher       pattern.Matcher
	directMatcher pattern.Matcher                 // For compiled code.
	captures      [pattern.MaxCaptures]heap.Value // On their way to a replacement function.
	patterns      compiledCache[pattern.Pattern]
	formats       compiledCache[format.Format]
	scratches     [][]byte // By VM.Nesting.
	bufferMeta    *heap.Table
}

// scratch returns an empty buffer for the running builtin. It stays the builtin's own across calls into Lua,
// which nest deeper.
func (l *Library) scratch() []byte {
	if depth := int(l.VM.Nesting); depth < len(l.scratches) {
		return l.scratches[depth]
	}
	return nil
}

// keepScratch keeps for next time a buffer that has grown, unless it is huge.
func (l *Library) keepScratch(out []byte) {
	const maxKept = 4 << 20
	if depth := int(l.VM.Nesting); cap(out) > cap(l.scratch()) && cap(out) <= max(maxKept>>(depth/2), smallText) {
		l.scratches = append(l.scratches, make([][]byte, max(depth+1-len(l.scratches), 0))...)
		l.scratches[depth] = out[:0]
	}
}

// finish returns the string that was built in the scratch buffer.
func (l *Library) finish(out []byte) heap.Value {
	l.keepScratch(out)
	return l.VM.NewStringBytes(out).Value()
}

// withRoom goes before each step that adds n bytes, and perhaps a number, to a text. It raises an error where
// append could take more memory than there is.
func (l *Library) withRoom(out []byte, n int) []byte {
	if n+number.MaxLength > cap(out)-len(out) {
		return l.growText(out, n)
	}
	return out
}

//go:noinline
func (l *Library) growText(out []byte, n int) []byte { return l.VM.GrowText(out, n+number.MaxLength) }

// smallText is the size of a buffer of which every level of nesting may have one.
const smallText = 4 << 10

// textLength returns the length of a string, and 0 for a number.
func textLength(v heap.Value) int {
	if v.IsString() {
		return v.Str().Len()
	}
	return 0
}

const (
	recentBits = 8
	// maxCachedBytes bounds the sources in a cache, counting cacheEntryBytes more for each.
	maxCachedBytes  = 64 << 10
	cacheEntryBytes = 32
	// compiledPerByte is about the most memory that compiling takes for each byte of a pattern or format.
	compiledPerByte = 64
)

// compiledCache remembers what strings compile to. A string's address finds it quickest, but stands for
// the content only until the next collection.
type compiledCache[T any] struct {
	recent   [1 << recentBits]recentSource[T]
	bySource map[string]compiled[T]
	size     int
}

type compiled[T any] struct {
	source string // A copy in Go's heap.
	result *T
}

type recentSource[T any] struct {
	address heap.Ptr[heap.String]
	epoch   uint32
	compiled[T]
}

func (c *compiledCache[T]) slot(source *heap.String) *recentSource[T] {
	const goldenRatio = 0x9e3779b97f4a7c15
	return &c.recent[uint(heap.PtrTo(source))*goldenRatio>>(bits.UintSize-recentBits)]
}

// peek returns the result for a string that was seen since the last collection, or else nil.
func (c *compiledCache[T]) peek(vm *interp.VM, source *heap.String) *T {
	if slot := c.slot(source); slot.address == heap.PtrTo(source) && slot.epoch == vm.Epoch {
		return slot.result
	}
	return nil
}

// load returns the result for any string.
func (c *compiledCache[T]) load(vm *interp.VM, source *heap.String, compile func(string) *T) *T {
	slot, text := c.slot(source), source.View()
	if slot.result == nil || slot.source != text {
		entry, known := c.bySource[text]
		if !known {
			vm.Afford(len(text) * compiledPerByte)
			text = strings.Clone(text)
			entry = compiled[T]{text, compile(text)}
			if c.size += len(text) + cacheEntryBytes; c.bySource == nil || c.size > maxCachedBytes {
				c.bySource, c.size = map[string]compiled[T]{}, len(text)
			}
			c.bySource[text] = entry
		}
		slot.compiled = entry
	}
	slot.address, slot.epoch = heap.PtrTo(source), vm.Epoch
	return slot.result
}
