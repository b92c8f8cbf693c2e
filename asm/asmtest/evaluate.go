// Package asmtest checks a back end on the CPU that it is for. It holds a generator of random traces, and
// the tests that compare machine code with the evaluator of package irtest. Only tests import it.
package asmtest

import (
	"math"
	"slices"
	"unsafe"

	"moontrace/heap"
	"moontrace/ir"
	"moontrace/ir/irtest"
)

// evaluator runs a trace on real memory, which machine code can then run on too.
type evaluator struct {
	*ir.Trace
	irtest.Machine
	world *world
	// unspecified says that a result was one which the IR leaves open.
	unspecified bool
}

func newEvaluator(w *world, t *ir.Trace, params []param) *evaluator {
	e := &evaluator{Trace: t, world: w, Machine: irtest.Machine{World: w, State: addressOf(w), Base: w.base()}}
	e.Skip = func(in *ir.Instr, a, b uint64) bool {
		open := isOpen(in, a, b)
		e.unspecified = e.unspecified || open
		return open
	}
	if len(params) > 0 {
		e.Params = map[ir.Location]uint64{}
	}
	for _, p := range params {
		e.Params[p.location] = p.bits
	}
	return e
}

// isOpen reports whether the IR leaves the result of a pure op open.
func isOpen(in *ir.Instr, a, b uint64) bool {
	x, y := math.Float64frombits(a), math.Float64frombits(b)
	switch in.Op {
	case ir.Truncate:
		return !(math.Abs(x) < pick[float64](in.Type == ir.Int, 1<<31, 1<<63))
	case ir.Cast:
		_, ok := irtest.Compute(&ir.Instr{Op: ir.Unbox, Type: in.Type}, ir.Value, a, 0, 0)
		return !ok
	case ir.Add, ir.Mul, ir.Floor, ir.Ceil, ir.Trunc:
		// It is open which of two NaNs comes through, and whether a signalling one is quieted.
		const quiet = 1 << 51
		return in.Type == ir.Float && math.IsNaN(x) && (a&quiet == 0 || math.IsNaN(y) && a != b)
	}
	return false
}

func pick[T any](first bool, x, y T) T {
	if first {
		return x
	}
	return y
}

func pointer[T any](address uint64) *T { return (*T)(unsafe.Add(nil, address)) }

func addressOf[T any](p *T) uint64 { return uint64(uintptr(unsafe.Pointer(p))) }

func bytesAt(address uint64, size int) []byte { return unsafe.Slice(pointer[byte](address), size) }

// The methods of irtest.World.

func (w *world) Load(address uint64, size int) (bits uint64) {
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&bits)), size), bytesAt(address, size))
	return bits
}

func (w *world) Store(address uint64, size int, bits uint64) {
	copy(bytesAt(address, size), unsafe.Slice((*byte)(unsafe.Pointer(&bits)), size))
}

func (w *world) Barrier(object uint64, index int32) {
	if pointer[heap.Header](object).Flags&heap.FlagBarrier != 0 {
		remember(w, object, index)
	}
}

func (w *world) Probe(hash uint64, key heap.Value) uint64 {
	return addressOf(pointer[heap.Hash](hash).Probe(key))
}

func (w *world) Call(callee *ir.Callee, operands []uint64) uint64 {
	i := slices.IndexFunc(functions(), func(f *function) bool { return &f.Callee == callee })
	return functions()[i].evaluate(w, operands)
}

func (w *world) Leave(*ir.Snapshot) bool { return false }
