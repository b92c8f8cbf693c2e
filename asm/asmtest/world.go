package asmtest

import (
	"math"
	"math/rand/v2"
	"reflect"
	"sync"
	"unsafe"

	"moontrace/heap"
	"moontrace/ir"
	"moontrace/ir/irtest"
	"moontrace/mcode"
)

// world stands in for the VM.
type world struct {
	native mcode.Context
	memory
}

// memory is all that a trace can change. It is copied to run a trace twice, and compared afterwards.
type memory struct {
	log     uint64 // A hash of the calls so far.
	cursors [heap.MaxInlineCell/cellUnit + 1]heap.Cursor
	cell    [2]uint64
	hash    heap.Hash
	nodes   [hashNodes]heap.Node
	data    [dataWords]uint64
}

const (
	cellUnit  = 16
	hashNodes = 32
	dataWords = 512
	// Every pointer lies at least this many bytes inside the data, and no access reaches as far.
	margin = 1024
)

func (w *world) base() uint64 { return w.place(256) }

// place returns a valid pointer, for an offset of up to the margin.
func (w *world) place(offset uint64) uint64 { return addressOf(&w.data) + margin + offset }

// fill gives the world random contents.
func (w *world) fill(random *rand.Rand, interpret uintptr) {
	w.memory = memory{hash: heap.Hash{Multiplier: random.Uint64() | 1, Mask: hashNodes - 1, Shift: 64 - 5}}
	w.cell[ir.JumpCellOffset/8] = uint64(interpret)
	for i := range w.data {
		w.data[i] = sample(random, [...]ir.Type{ir.Value, ir.Value, ir.Float, ir.Word}[random.IntN(4)])
	}
	for i := range w.nodes {
		w.nodes[i].Key = heap.Nil
	}
	for range hashNodes * 3 / 4 {
		key := heap.Value(sample(random, ir.Value))
		w.hash.Probe(key).Key = key
	}
}

var (
	edgeIntegers = [...]int64{
		0, 1, -1, 2, 3, 4, 5, 7, 8, 9, 10, 31, 32, 63, 64, 127, 128, -128, -129, 255, 256, 4095, 4096, 0xffff, 1000003, 1 << 30,
		math.MaxInt32, math.MinInt32, 1 << 31, math.MaxUint32, 1 << 32, 1 << 47, math.MaxInt64, math.MinInt64,
	}
	edgeFloats = [...]float64{
		0, 0.5, 1, 1.5, 2.5, 1 << 31, 1<<31 - 1, 1<<52 - 0.5, 1 << 53, 1 << 63, 1e300, 5e-324, math.Inf(1), math.NaN(),
	}
)

// sample returns the bits of a value of a type. Edge cases and repeats are common.
func sample(random *rand.Rand, t ir.Type) uint64 {
	kind := random.IntN(4)
	switch {
	case t == ir.Value && kind == 0:
		return uint64(heap.Nil) - random.Uint64N(3)
	case t == ir.Value && kind == 1:
		return irtest.Box(ir.String+ir.Type(random.IntN(7)), pick(random.IntN(4) == 0, random.Uint64()&heap.PayloadMask, 64))
	case t != ir.Float && t != ir.Value:
		return irtest.Fit(t, [...]uint64{
			uint64(choose(random, edgeIntegers[:]...)), uint64(choose(random, edgeIntegers[:]...)),
			uint64(random.Int64N(200) - 100), random.Uint64() >> random.IntN(40),
		}[kind])
	case random.IntN(3) == 0:
		return math.Float64bits(choose(random, edgeFloats[:]...)) | random.Uint64()<<63
	case random.IntN(2) == 0:
		return math.Float64bits(float64(random.IntN(20) - 5))
	}
	return math.Float64bits(random.NormFloat64() * 100)
}

func choose[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (w *world) Alloc(bytes int64) uint64 {
	size := uint64(bytes)
	if size <= heap.MaxInlineCell {
		if c := &w.cursors[size/cellUnit]; c.Next+heap.Address(size) <= c.Limit {
			c.Next += heap.Address(size)
			return uint64(c.Next) - size
		}
	}
	return refill(w, size)
}

// refill hands out runs so short that many allocations take the rare path.
func refill(w *world, size uint64) uint64 {
	cell := w.place(w.note(size) % 32 * cellUnit)
	if size <= heap.MaxInlineCell {
		w.cursors[size/cellUnit] = heap.Cursor{Next: heap.Address(cell + size), Limit: heap.Address(cell + 3*size)}
	}
	return cell
}

func remember(w *world, object uint64, index int32) { w.note(object, uint64(index)) }

func (w *world) runtime() *ir.Runtime {
	return &ir.Runtime{
		CursorOffset: func(size int64) int64 { return int64(addressOf(&w.cursors[size/cellUnit]) - addressOf(w)) },
		Refill:       &ir.Callee{Name: "refill", Address: mcode.FuncAddress(refill)},
		Remember:     &ir.Callee{Name: "remember", Address: mcode.FuncAddress(remember)},
	}
}

// note adds a call to the log, and ruins the argument registers as a real callee may.
func (w *world) note(arguments ...uint64) uint64 {
	for _, argument := range arguments {
		w.log = (w.log ^ argument ^ argument>>32 + 1) * 0x9e3779b97f4a7c15
	}
	ruin(1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
	return w.log >> 8
}

//go:noinline
func ruin(_, _, _, _, _, _, _, _, _ int, _, _, _, _, _, _, _, _, _, _, _, _, _, _, _ float64) {}

var bitsOf = math.Float64bits

func goNothing(w *world) { w.note(0) }

func goTwo(w *world, a uint64, b int32) { w.note(a, uint64(b)) }

func goMixed(w *world, x float64, a int32) { w.note(bitsOf(x), uint64(a)) }

func goFloats(w *world, x, y float64) float64 { return float64(w.note(bitsOf(x), bitsOf(y)) % 64) }

// goInt leaves junk in the upper half of its result's register.
func goInt(w *world, a int32) int32 { return int32(w.note(uint64(a))) }

func goMany(w *world, a uint64, x float64, b, c uint64, y float64, d int32, e, f, g, h uint64, z float64) uint64 {
	return w.note(a, bitsOf(x), b, c, bitsOf(y), uint64(d), e, f, g, h, bitsOf(z))
}

// The models of the C functions, which are written in assembly.

func cWords(_ *world, a, b, c, d, e, f uint64) uint64 { return ((a - b) ^ c + d) ^ e - f }

func cFloats(_ *world, x float64, a int32, y float64) float64 { return pick(a < 0, x, y) }

func cAccumulate(_ *world, address, x uint64) { *pointer[uint64](address) += x }

func cAddresses() (words, floats, accumulate uintptr)

// function is a callee, with the Go function that does the same.
type function struct {
	ir.Callee
	model      reflect.Value
	parameters []ir.Type
	result     ir.Type
	// takesPointer says that the first parameter must be a valid pointer.
	takesPointer bool
}

// functions returns the callees of every trace, in order.
var functions = sync.OnceValue(func() (all []*function) {
	add := func(model any, cAddress uintptr) *function {
		f := &function{model: reflect.ValueOf(model)}
		f.Callee = ir.Callee{Name: "f", Address: pick(cAddress != 0, cAddress, mcode.FuncAddress(model)), C: cAddress != 0, Effect: true}
		types := map[reflect.Kind]ir.Type{reflect.Uint64: ir.Word, reflect.Int32: ir.Int, reflect.Float64: ir.Float}
		for i := 1; i < f.model.Type().NumIn(); i++ {
			f.parameters = append(f.parameters, types[f.model.Type().In(i).Kind()])
		}
		for result := range f.model.Type().Outs() {
			f.result = types[result.Kind()]
		}
		all = append(all, f)
		return f
	}
	for _, model := range []any{goNothing, goTwo, goMixed, goFloats, goInt, goMany} {
		add(model, 0)
	}
	words, floats, accumulate := cAddresses()
	add(cWords, words)
	add(cFloats, floats)
	add(cAccumulate, accumulate).takesPointer = true
	return all
})

func (f *function) evaluate(w *world, arguments []uint64) (result uint64) {
	values := []reflect.Value{reflect.ValueOf(w)}
	for i := range arguments {
		values = append(values, reflect.NewAt(f.model.Type().In(i+1), unsafe.Pointer(&arguments[i])).Elem())
	}
	for _, value := range f.model.Call(values) {
		reflect.NewAt(value.Type(), unsafe.Pointer(&result)).Elem().Set(value)
	}
	return result
}
