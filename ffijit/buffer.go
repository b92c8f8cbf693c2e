package ffijit

// The rules for the methods of string.buffer that go with pointers, and their helpers.

import (
	"moontrace/ctype"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/lib"
	"moontrace/lib/buffer"
)

var (
	reserveCallee  = effect("buffer_reserve", reserveInBuffer, rawMemory)
	roomCallee     = pure("buffer_room", roomOfBuffer, rawMemory)
	measureCallee  = pure("buffer_length", measureBuffer, rawMemory)
	contentCallee  = pure("buffer_content", contentOfBuffer, rawMemory)
	commitCallee   = effect("buffer_commit", commitToBuffer, rawMemory)
	skipCallee     = effect("buffer_skip", skipInBuffer, rawMemory)
	putBytesCallee = effect("buffer_put", putInBuffer, rawMemory)
)

// bufferFor returns nil if the userdata is no buffer, or a number of bytes is too great for one.
func bufferFor(vm *interp.VM, u *heap.Userdata, n int) *buffer.Buffer {
	if n > heap.MaxStringLength {
		return nil
	}
	return lib.Of(vm).BufferOf(u.Value())
}

// reserveInBuffer and measureBuffer return one more than the size of a span. The next two then give its address.
func reserveInBuffer(vm *interp.VM, u *heap.Userdata, n int) int32 {
	b := bufferFor(vm, u, n)
	if b == nil {
		return 0
	}
	if n >= len(b.Room()) {
		defer func() { heap.Refuse(recover()) }()
		b.Reserve(&vm.Heap, n)
	}
	return int32(len(b.Room())) + 1
}

func measureBuffer(vm *interp.VM, u *heap.Userdata) int32 {
	if b := bufferFor(vm, u, 0); b != nil {
		return int32(b.Len()) + 1
	}
	return 0
}

func contentOfBuffer(_ *interp.VM, u *heap.Userdata, _ int32) heap.Address {
	return buffer.In(u).Address()
}

func roomOfBuffer(_ *interp.VM, u *heap.Userdata, _ int32) heap.Address {
	return buffer.In(u).Address() + heap.Address(buffer.In(u).Len())
}

func commitToBuffer(vm *interp.VM, u *heap.Userdata, n int) (done int32) {
	if b := bufferFor(vm, u, n); b != nil && n <= len(b.Room()) {
		b.Commit(n)
		return 1
	}
	return 0
}

func skipInBuffer(vm *interp.VM, u *heap.Userdata, n int) (done int32) {
	if b := bufferFor(vm, u, n); b != nil {
		b.Skip(n)
		return 1
	}
	return 0
}

func putInBuffer(vm *interp.VM, u *heap.Userdata, from heap.Address, n int) (done int32) {
	b := bufferFor(vm, u, n)
	if b == nil {
		return 0
	}
	if n > len(b.Room()) {
		defer func() { heap.Refuse(recover()) }()
	}
	b.WriteMemory(&vm.Heap, from, n)
	return 1
}

// bufferRule returns the rule for a method, or nil.
func bufferRule(name string) builtinRule {
	switch name {
	case "reserve":
		return func(r rule, args []operand) { r.returnSpan(args[0], reserveCallee, roomCallee, r.byteCount(args, 1)) }
	case "ref":
		return func(r rule, args []operand) { r.returnSpan(args[0], measureCallee, contentCallee) }
	case "commit":
		return func(r rule, args []operand) { r.changeBuffer(args[0], commitCallee, r.byteCount(args, 1)) }
	case "skip":
		return func(r rule, args []operand) { r.changeBuffer(args[0], skipCallee, r.byteCount(args, 1)) }
	case "putcdata":
		return rule.putBytes
	}
	return nil
}

func (r rule) putBytes(args []operand) {
	n := r.byteCount(args, 2)
	declineUnless(args[1].Seen.IsCdata())
	from := r.address(r.memoryAt(r.BytesType(), args[1]))
	r.Allocates()
	r.changeBuffer(args[0], putBytesCallee, from, n)
}

// byteCount converts an argument that is a whole number, or a 64-bit integer.
func (r rule) byteCount(args []operand, i int) ir.Ref {
	declineUnless(i < len(args))
	v := r.Integer(args[i])
	if v.Seen.IsCdata() {
		wide, ok := r.Unbox(v.Seen)
		declineUnless(ok && wide.Kind != heap.WideComplex)
	} else {
		declineUnless(r.typeOf(v.Ref) == ir.Int)
	}
	return r.length(v)
}

// returnSpan returns a pointer and a size. The address takes the size as an operand only to stay behind its check.
func (r rule) returnSpan(u operand, measure, locate *ir.Callee, args ...ir.Ref) {
	r.Allocates()
	object := r.Typed(u).Ref
	size := r.Call(measure, ir.Int, append([]ir.Ref{object}, args...)...)
	r.Insist(size)
	start := r.box(r.Types.PointerTo(r.Types.Type(ctype.Uint8)), r.Call(locate, ir.Word, object, size))
	r.Return(start, r.op(ir.Sub, size, r.Int(1)))
}

func (r rule) changeBuffer(u operand, change *ir.Callee, args ...ir.Ref) {
	object := r.Typed(u).Ref
	r.Insist(r.Call(change, ir.Int, append([]ir.Ref{object}, args...)...))
	r.Return(object)
}
