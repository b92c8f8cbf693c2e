package trace

import (
	"slices"
	"unsafe"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/lib/buffer"
	"moontrace/number"
)

// The rules of string buffers.

var (
	bufferData     = member(buffer.DataOffset, ir.Word, ir.ClassVolatile)
	bufferRead     = member(buffer.ReadOffset, ir.Word, ir.ClassVolatile)
	bufferWrite    = member(buffer.WriteOffset, ir.Word, ir.ClassVolatile)
	bufferCapacity = member(buffer.CapacityOffset, ir.Word, ir.ClassVolatile)
	bufferAnchors  = member(buffer.AnchorsOffset, ir.Table, ir.ClassVolatile)
	rawWord        = field{0, ir.Word, ir.Access{Class: ir.ClassRaw}}

	reserveCallee   = effect("buffer_reserve", reserveRoom, 0, classes(ir.ClassRaw))
	skipCallee      = effect("buffer_skip", skipBytes, 0, 0)
	takeCallee      = effect("buffer_get", takeBytes, classes(ir.ClassRaw), 0)
	putStringCallee = effect("put_string", putString, 0, classes(ir.ClassRaw))
	putNumberCallee = effect("put_number", putNumber, 0, classes(ir.ClassRaw))
)

func reserveRoom(vm *interp.VM, u *heap.Userdata, n int) {
	defer func() { heap.Refuse(recover()) }()
	buffer.In(u).Reserve(&vm.Heap, n)
}

func skipBytes(_ *interp.VM, u *heap.Userdata, n int32) { buffer.In(u).Skip(int(n)) }

func takeBytes(vm *interp.VM, u *heap.Userdata, n int32) *heap.String {
	return buffer.In(u).Take(&vm.Heap, int(n))
}

func putString(_ *interp.VM, to *byte, s *heap.String) { copy(unsafe.Slice(to, s.Len()), s.View()) }

func putNumber(_ *interp.VM, to *[number.MaxLength]byte, f float64) int {
	return len(number.Append(to[:0], f))
}

func (r *Recorder) startsWithBuffer(args []value) bool {
	if len(args) == 0 || !args[0].seen.IsUserdata() {
		return false
	}
	u := args[0].seen.Userdata()
	return u.Meta.Get() == r.vm.Callee().Captured()[0].Table() && buffer.IsIntact(u)
}

// buffer guards what startsWithBuffer has seen.
func (r *Recorder) buffer(object value) ir.Ref {
	u := r.typed(object).ref
	r.guard(ir.Eq, r.load(u, userdataMeta), r.constant(r.vm.Callee().Captured()[0]).ref)
	r.guard(ir.Eq, r.load(u, userdataSize), r.Word(uint64(object.seen.Userdata().Size)))
	r.guard(ir.Eq, r.load(u, bufferAnchors), r.load(u, userdataEnv))
	return u
}

// copiedWords of a string are copied without a call, and whatever its length, which heap.String allows.
const copiedWords = 2

// bufferPut first makes room for all its arguments, so that nothing can fail halfway.
func (r *Recorder) bufferPut(args []value) []ir.Ref {
	if !r.startsWithBuffer(args) || slices.ContainsFunc(args[1:], func(v value) bool { return !interp.IsText(v.seen) }) {
		return nil
	}
	const copied = copiedWords * heap.ValueSize
	u, needed := r.buffer(args[0]), r.Word(copied)
	parts, lengths := make([]value, len(args)-1), make([]ir.Ref, len(args)-1)
	for i, arg := range args[1:] {
		if parts[i], lengths[i] = r.typed(arg), r.Word(uint64(number.MaxLength)); arg.seen.IsString() {
			lengths[i] = r.convert(ir.ZeroExtend, ir.Word, r.stringLength(parts[i]))
		}
		needed = r.op(ir.Add, ir.Word, needed, lengths[i])
	}
	r.allocates()
	end := func() ir.Ref { return r.op(ir.Add, ir.Word, r.load(u, bufferWrite), needed) }
	r.callIf(r.test(ir.UGt, end(), r.load(u, bufferCapacity)), reserveCallee, u, needed)
	r.guardTo(r.in, ir.Safepoint, ir.ULe, end(), r.load(u, bufferCapacity))
	data, write := r.load(u, bufferData), r.load(u, bufferWrite)
	for i, part := range parts {
		switch to := r.op(ir.Add, ir.Word, data, write); {
		case part.seen.IsNumber():
			lengths[i] = r.callGo(putNumberCallee, ir.Word, to, r.float(part))
		case part.seen.Str().Len() > copied:
			r.callGo(putStringCallee, ir.Void, to, part.ref)
		default:
			for word := range copiedWords {
				r.store(to, rawWord.plus(word), r.load(r.load(part.ref, stringData), rawWord.plus(word)))
			}
			r.callIf(r.test(ir.UGt, lengths[i], r.Word(copied)), putStringCallee, to, part.ref)
		}
		write = r.op(ir.Add, ir.Word, write, lengths[i])
	}
	r.store(u, bufferWrite, write)
	return results(u)
}

func (r *Recorder) bufferReset(args []value) []ir.Ref {
	if !r.startsWithBuffer(args) {
		return nil
	}
	u := r.buffer(args[0])
	r.store(u, bufferRead, r.Word(0))
	r.store(u, bufferWrite, r.Word(0))
	return results(u)
}

func (r *Recorder) bufferLength(args []value) []ir.Ref {
	if !r.startsWithBuffer(args) {
		return nil
	}
	u := r.buffer(args[0])
	return results(r.counted(r.op(ir.Sub, ir.Word, r.load(u, bufferWrite), r.load(u, bufferRead)), 0, heap.MaxStringLength))
}

// bufferConsume is the rule of skip and get, for a number of bytes whose string cannot fail to be allocated.
func (r *Recorder) bufferConsume(args []value) []ir.Ref {
	if !r.startsWithBuffer(args) || len(args) != 2 || !isInt(args[1].seen) || uint32(int32(args[1].seen.Float())) > smallSize {
		return nil
	}
	u, n := r.buffer(args[0]), r.integer(args[1], anyZeroes)
	if r.guard(ir.ULe, n, r.Int(smallSize)); r.row().Intrinsic == interp.BufferSkip {
		r.callGo(skipCallee, ir.Void, u, n)
		return results(u)
	}
	r.allocates()
	return results(r.callGo(takeCallee, ir.String, u, n))
}
