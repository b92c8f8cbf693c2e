package ffijit

import (
	"math/bits"
	"unsafe"

	"moontrace/ctype"
	"moontrace/ffi"
	"moontrace/heap"
	"moontrace/ir"
)

// place is the memory at base + index<<scale + offset.
type place struct {
	base, index ir.Ref
	scale       uint8
	offset      int
	class       ir.Class
}

func raw(address ir.Ref) place { return place{base: address, class: ir.ClassRaw} }

func (p place) plus(offset int) place {
	p.offset += offset
	return p
}

// indexed returns the place some elements further on. It must have no index yet.
func (r rule) indexed(p place, index ir.Ref, stride int) place {
	const maxScale = 3
	index = r.short(index)
	scale := min(bits.TrailingZeros(uint(stride)), maxScale)
	if stride != 1<<scale {
		index = r.op(ir.Mul, r.wide(index), r.Word(uint64(stride>>scale)))
	} else if r.ceiling(index) > ctype.MaxSize {
		index = r.wide(index)
	}
	p.index, p.scale = index, uint8(scale)
	return p
}

func (r rule) address(p place) ir.Ref {
	if p.index != ir.None {
		p.base = r.op(ir.Add, p.base, r.shift(ir.Shl, r.wide(p.index), int(p.scale)))
	}
	if p.offset == 0 {
		return p.base
	}
	return r.op(ir.Add, p.base, r.Word(uint64(p.offset)))
}

var forms = [...]struct {
	ir.Type
	ir.Width
}{
	ffi.I8: {ir.Int, ir.Signed8}, ffi.U8: {ir.Int, ir.Unsigned8}, ffi.I16: {ir.Int, ir.Signed16}, ffi.U16: {ir.Int, ir.Unsigned16},
	ffi.I32: {Type: ir.Int}, ffi.U32: {Type: ir.Int}, ffi.I64: {Type: ir.Word}, ffi.U64: {Type: ir.Word},
	ffi.F32: {ir.Float, ir.Float32}, ffi.F64: {Type: ir.Float},
}

func (p place) access(op ir.Op, s ffi.Scalar) ir.Instr {
	return ir.Instr{Op: op, A: p.base, B: p.index, K: int64(p.offset), Access: ir.Access{Class: p.class, Width: forms[s].Width, Scale: p.scale}}
}

func (r rule) load(p place, s ffi.Scalar) ir.Ref {
	in := p.access(ir.Load, s)
	if in.Type = forms[s].Type; s == ffi.U32 {
		return r.wrap(s, r.Emit(in))
	}
	return r.Emit(in)
}

func (r rule) store(p place, s ffi.Scalar, word ir.Ref) {
	in := p.access(ir.Store, s)
	if r.At(p.base).Op == ir.Alloc {
		word = r.wrap(s, word) // So that a load can be forwarded, and the object sunk.
	}
	switch forms[s].Type {
	case ir.Int:
		in.C = r.low(word)
	case ir.Word:
		in.C = r.wide(word)
	default:
		in.C = word
	}
	r.Emit(in)
}

const wordSize = 8

// chunks yields the offsets and forms of the fewest accesses that cover some bytes.
func chunks(size int) func(yield func(int, ffi.Scalar) bool) {
	return func(yield func(int, ffi.Scalar) bool) {
		for offset := 0; offset < size; {
			s := [...]ffi.Scalar{ffi.U8, ffi.U16, ffi.U32, ffi.U64}[bits.Len(uint(min(size-offset, wordSize)))-1]
			if !yield(offset, s) {
				return
			}
			offset += s.Size()
		}
	}
}

// loadBytes returns up to a word's bytes, as a Word.
func (r rule) loadBytes(p place, size int) ir.Ref {
	word := r.Word(0)
	for offset, s := range chunks(size) {
		word = r.op(ir.Or, word, r.shift(ir.Shl, r.wide(r.load(p.plus(offset), s)), 8*offset))
	}
	return word
}

func (r rule) storeBytes(p place, size int, word ir.Ref) {
	for offset, s := range chunks(size) {
		r.store(p.plus(offset), s, r.shift(ir.Shr, r.wide(word), 8*offset))
	}
}

func (r rule) loadBits(p place, b ctype.Bits, t *ctype.Type) ir.Ref {
	declineUnless(b.Span <= wordSize)
	word := r.loadBytes(p, int(b.Span))
	if t.Unsigned {
		return r.short(r.op(ir.And, r.shift(ir.Shr, word, int(b.Shift)), r.Word(1<<b.Width-1)))
	}
	word = r.shift(ir.Sar, r.shift(ir.Shl, word, int(64-b.Width-b.Shift)), int(64-b.Width))
	if b.Width <= 32 {
		return r.low(word)
	}
	return word
}

func (r rule) storeBits(p place, b ctype.Bits, word ir.Ref) {
	declineUnless(b.Span <= wordSize)
	mask := (uint64(1)<<b.Width - 1) << b.Shift
	others := r.op(ir.And, r.loadBytes(p, int(b.Span)), r.Word(^mask))
	r.storeBytes(p, int(b.Span), r.op(ir.Or, others, r.op(ir.And, r.shift(ir.Shl, r.wide(word), int(b.Shift)), r.Word(mask))))
}

// maxUnrolled bounds the bytes that are copied or filled without a call.
const maxUnrolled = 128

// isUnrolled returns a size if it is constant and small.
func (r rule) isUnrolled(size ir.Ref) (n int, ok bool) {
	k, constant := r.Constant(size)
	return int(k), constant && uint64(k) <= maxUnrolled
}

// copyBytes loads all before it stores any, as the two places may overlap.
func (r rule) copyBytes(to, from place, size ir.Ref) {
	n, unrolled := r.isUnrolled(size)
	if !unrolled {
		r.Call(copyCallee(), ir.Void, r.address(to), r.address(from), r.wide(size))
		return
	}
	var words []ir.Ref
	for offset, s := range chunks(n) {
		words = append(words, r.load(from.plus(offset), s))
	}
	for offset, s := range chunks(n) {
		r.store(to.plus(offset), s, words[0])
		words = words[1:]
	}
}

func (r rule) fillBytes(to place, size, filler ir.Ref) {
	n, unrolled := r.isUnrolled(size)
	if !unrolled {
		r.Call(fillCallee(), ir.Void, r.address(to), r.wide(r.low(filler)), r.wide(size))
		return
	}
	word := r.op(ir.Mul, r.wide(r.wrap(ffi.U8, filler)), r.Word(0x0101010101010101))
	for offset, s := range chunks(n) {
		r.store(to.plus(offset), s, word)
	}
}

// checked leaves a NULL pointer to the interpreter. An object's own bytes need no check.
func (r rule) checked(p place) place {
	root := p.base
	for in := r.At(root); in.Op == ir.Add && r.isConstant(in.B); in = r.At(root) {
		root = in.A
	}
	if !r.typeOf(root).IsObject() {
		r.guard(ir.UGe, p.base, r.Word(ffi.NullPage))
	}
	return p
}

// Where a cdata's header has its members.
const (
	typeOffset     = int(unsafe.Offsetof(heap.Cdata{}.Type))
	distanceOffset = int(unsafe.Offsetof(heap.Cdata{}.Offset))
)

// contents returns the place of an object's own bytes. Nothing can change those of a scalar.
func (r rule) contents(object ir.Ref, t *ctype.Type) place {
	p := place{base: object, class: ir.ClassFixed}
	switch {
	case ffi.IsCompact(t):
		p.offset = heap.CompactCdataOffset
	case t.Align <= heap.SizedCdataOffset:
		p.offset = heap.SizedCdataOffset
	default:
		p.base = r.op(ir.Add, object, r.wide(r.load(p.plus(distanceOffset), ffi.U16)))
	}
	if !isImmutable(t) {
		p.class = ir.ClassRaw
	}
	return p
}

func isImmutable(t *ctype.Type) bool {
	return ffi.ScalarOf(t) != ffi.NoScalar || t.Kind == ctype.KindFunction
}

// isInline reports whether a trace allocates objects of a type itself.
func isInline(t *ctype.Type) bool { return ffi.IsCompact(t) && t.Size <= maxUnrolled }

// allocate returns a new object of a type that is not Variable, and the place of its bytes.
func (r rule) allocate(t *ctype.Type, zeroed bool) (ir.Ref, place) {
	if !isInline(t) {
		declineUnless(!isImmutable(t)) // Its bytes would be written twice.
		return r.allocateInGo(t, r.Word(uint64(t.Size)))
	}
	r.Allocates()
	header := heap.Cdata{Kind: heap.KindCdata, Offset: heap.CompactCdataOffset, Type: uint32(t.ID)}
	object := r.Allocate(header, heap.CompactCdataOffset+max(t.Size, wordSize))
	p := r.contents(object, t)
	if zeroed {
		r.fillBytes(p, r.Int(int32(t.Size+wordSize-1)&^(wordSize-1)), r.Int(0))
	}
	return object, p
}

// allocateInGo returns an object whose bytes are zero.
func (r rule) allocateInGo(t *ctype.Type, size ir.Ref) (ir.Ref, place) {
	r.Allocates()
	object := r.Call(newCallee, ir.Cdata, r.Int(int32(t.ID)), size)
	r.Insist(object)
	return object, r.contents(object, t)
}

// box returns new cdata that holds a scalar.
func (r rule) box(t *ctype.Type, word ir.Ref) ir.Ref {
	object, p := r.allocate(t, false)
	r.store(p, ffi.ScalarOf(t), word)
	return object
}
