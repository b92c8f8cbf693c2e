package ffijit

import (
	"sync"

	"moontrace/ctype"
	"moontrace/ffi"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/ir"
	"moontrace/libc"
	"moontrace/mcode"
	"moontrace/trace"
)

// The Go functions that traces call. But for crossToC they do not raise: they refuse by returning zero.

func pure(name string, f any, reads ir.Classes) *ir.Callee {
	return &ir.Callee{Name: name, Address: mcode.FuncAddress(f), Reads: reads}
}

func effect(name string, f any, touches ir.Classes) *ir.Callee {
	return &ir.Callee{Name: name, Address: mcode.FuncAddress(f), Reads: touches, Writes: touches, Effect: true}
}

func foreign(name string, address uintptr) *ir.Callee {
	return &ir.Callee{Name: name, Address: address, C: true, Reads: rawMemory, Writes: rawMemory, Effect: true}
}

// inLibc finds a function that every C library has, when it is first wanted. It is quicker to reach than one of Go.
func inLibc(name string) func() *ir.Callee {
	return sync.OnceValue(func() *ir.Callee {
		address, _ := libc.Global.Symbol(name)
		return foreign(name, address)
	})
}

var (
	rawMemory = ir.ClassRaw.Set()

	newCallee       = effect("new_cdata", newCdata, 0)
	trackCallee     = effect("track_cdata", track, 0)
	finalizerCallee = effect("set_finalizer", setFinalizer, 0)
	terminateCallee = pure("c_string", terminate, 0)
	stringCallee    = pure("string", newString, rawMemory)
	textCallee      = pure("text", newText, rawMemory)

	copyCallee   = inLibc("memmove")
	fillCallee   = inLibc("memset")
	repeatCallee = effect("repeat", repeatMemory, rawMemory)
	peekCallee   = effect("load_volatile", peek, rawMemory)
	pokeCallee   = effect("store_volatile", poke, rawMemory)

	computeCallee         = pure("compute_signed", computeSigned, 0)
	computeUnsignedCallee = pure("compute_unsigned", computeUnsigned, 0)

	crossCallee = effect("call_c", crossToC, ir.AllClasses)
)

// smallSize is a length whose allocation is no more likely to fail than a trace's own.
const smallSize = 1 << 12

func newCdata(vm *interp.VM, id ctype.ID, size int) *heap.Cdata {
	if size > smallSize {
		defer func() { heap.Refuse(recover()) }()
	}
	f := ffi.Of(vm)
	return f.NewZeroed(f.Types.Type(id), size)
}

func track(vm *interp.VM, object *heap.Cdata) { vm.TrackCdata(&object.Header) }

func setFinalizer(vm *interp.VM, object *heap.Cdata, finalizer heap.Value) (done int32) {
	defer func() { heap.Refuse(recover()) }()
	ffi.Of(vm).SetFinalizer(object.Value(), finalizer)
	return 1
}

func terminate(vm *interp.VM, s *heap.String) heap.Address {
	if s.Len() > smallSize {
		defer func() { heap.Refuse(recover()) }()
	}
	return vm.CString(s)
}

func newString(vm *interp.VM, at heap.Address, length int) *heap.String {
	if length > smallSize {
		if length > heap.MaxStringLength {
			return nil
		}
		defer func() { heap.Refuse(recover()) }()
	}
	return vm.NewStringBytes(ffi.BytesAt(at, length))
}

func newText(vm *interp.VM, at heap.Address) *heap.String {
	return newString(vm, at, len(libc.TextAt(uintptr(at))))
}

func repeatMemory(_ *interp.VM, at heap.Address, n, first int) { ffi.Repeat(ffi.BytesAt(at, n), first) }

func peek(_ *interp.VM, at heap.Address, s int32) uint64 { return ffi.Scalar(s).Load(at) }

func poke(_ *interp.VM, at heap.Address, s int32, word uint64) { ffi.Scalar(s).Store(at, word) }

func computeSigned(_ *interp.VM, event int32, x, y uint64) uint64 {
	return ffi.Compute(interp.Event(event), x, y, false)
}

func computeUnsigned(_ *interp.VM, event int32, x, y uint64) uint64 {
	return ffi.Compute(interp.Event(event), x, y, true)
}

// crossToC calls a function whose arguments the trace has put in place.
func crossToC(vm *interp.VM, base heap.Slots, args int32, c *crossing, address uintptr) (disturbed int32) {
	trace.Callout{Base: base, Arguments: args}.Enter(vm)
	if result, count := ffi.Of(vm).CallWith(c.call, address, c.stack); vm.Disturbed {
		return trace.HandOver(vm, result, count)
	}
	return 0
}
