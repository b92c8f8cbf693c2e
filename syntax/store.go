package syntax

import (
	"strings"

	"moontrace/bytecode"
)

// supply hands out parts of shared arrays, to save an allocation for each. The arrays grow with what was taken.
type supply[T any] struct {
	free  []T
	taken int
}

func (s *supply[T]) take(n int) []T {
	const largestArray = 256
	if n > len(s.free) {
		if n > largestArray/2 {
			return make([]T, n)
		}
		s.free = make([]T, max(n, min(s.taken, largestArray)))
	}
	s.taken += n
	return bytecode.Carve(&s.free, n)
}

func (s *supply[T]) copyOf(items []T) []T {
	part := s.take(len(items))
	copy(part, items)
	return part
}

// store is the memory of finished prototypes. Chunks share the arrays that hold no pointers, since those
// cannot keep another chunk alive.
type store struct {
	code      supply[bytecode.Instruction]
	numbers   supply[float64]
	upvalues  supply[bytecode.Upvalue]
	constants supply[bytecode.Constant]
	protos    supply[bytecode.Prototype]
}

func (s *store) endChunk() {
	s.constants, s.protos = supply[bytecode.Constant]{}, supply[bytecode.Prototype]{}
}

// textStore copies short strings into shared blocks.
type textStore struct{ block strings.Builder }

// largestShared is the length of the longest string that goes into a block.
const largestShared = 256

// room returns a builder that has room for n more bytes, and its length.
func (t *textStore) room(n int) (*strings.Builder, int) {
	const blockSize = 1024
	if t.block.Cap()-t.block.Len() < n {
		t.block.Reset()
		t.block.Grow(blockSize)
	}
	return &t.block, t.block.Len()
}

func (t *textStore) copyText(text string) string {
	if len(text) > largestShared {
		return strings.Clone(text)
	}
	block, start := t.room(len(text))
	block.WriteString(text)
	return block.String()[start:]
}

func (t *textStore) copyBytes(text []byte) string {
	if len(text) > largestShared {
		return string(text)
	}
	block, start := t.room(len(text))
	block.Write(text)
	return block.String()[start:]
}
