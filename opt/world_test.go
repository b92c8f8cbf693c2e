package opt_test

import (
	"encoding/binary"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"moontrace/heap"
	"moontrace/ir"
	"moontrace/ir/irtest"
)

// The memory of random traces. A table has a fixed word, a header with the address and size of an array,
// a number, a table and any value as fields, and room for an array, which another table may use.
const (
	fixedAt, arrayAt, sizeAt, fieldsAt, inlineAt = 0, 8, 16, 24, 48
	fieldCount, arrayLength, tableSize           = 3, 4, 80

	slotCount, tableCount, nodeCount, rawSize = 8, 3, 4, 96

	// No integer that a trace computes is likely to look like one of these addresses.
	stateAddress  = 0x7a5a5a500000
	counterAt     = 0  // The volatile count of iterations.
	rawPointersAt = 8  // Two addresses in the raw bytes.
	globalAt      = 24 // A table, as a Value.
	baseAddress   = stateAddress + 48
	firstSlot     = -2
	hashAddress   = baseAddress + slotCount*8
	rawAddress    = hashAddress + nodeCount*16
	tablesAddress = rawAddress + rawSize
	newAddress    = tablesAddress + tableCount*tableSize
)

var (
	edgeInts   = []int32{0, 0, 1, 1, -1, 2, 3, 4, 7, 8, -8, 31, 32, 255, 256, 65535, 1 << 16, 1 << 30, math.MaxInt32 - 1, math.MaxInt32, math.MinInt32, math.MinInt32 + 1}
	edgeFloats = []float64{
		0, math.Copysign(0, -1), 1, -1, 2, 0.5, -0.5, 0.25, 2.5, 3, 1 << 31, -1<<31 - 1, 1 << 32, 1<<51 - 1, 1 << 51, 1 << 52,
		1<<53 - 1, 1 << 53, -1 << 53, 0x1p-1074, 0x1p1023, math.Inf(1), math.Inf(-1),
	}

	hashing   = &ir.Callee{Name: "hashing"}
	getField  = &ir.Callee{Name: "getField", Reads: ir.ClassField.Set()}
	setField  = &ir.Callee{Name: "setField", Reads: ir.ClassState.Set(), Writes: ir.ClassField.Set(), Effect: true}
	rotate    = &ir.Callee{Name: "rotate", Writes: ir.ClassArray.Set() | ir.ClassHash.Set(), Reads: ir.ClassHeader.Set(), Effect: true}
	swapSlots = &ir.Callee{Name: "swapSlots", Writes: ir.ClassStack.Set(), Effect: true}
	logging   = &ir.Callee{Name: "logging", Effect: true}
)

type dice struct{ *rand.Rand }

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }
func (d dice) oneIn(n int) bool        { return d.IntN(n) == 0 }
func pick[T any](d dice, from ...T) T  { return from[d.IntN(len(from))] }

func (d dice) integer() int32 {
	if d.oneIn(3) {
		return pick(d, edgeInts...)
	}
	return d.Int32N(9) - 2
}

func (d dice) number() float64 {
	if d.oneIn(12) {
		return heap.ForeignNumber(math.NaN()).Float()
	}
	if d.oneIn(3) {
		return pick(d, edgeFloats...)
	}
	return float64(d.integer())
}

func (d dice) oldTable() uint64 { return tablesAddress + d.Uint64N(tableCount)*tableSize }

// kind is what a slot or field mostly holds.
type kind uint8

const (
	aNumber kind = iota
	aTable
	anything
	anInteger
	kindCount
)

func slotKind(slot ir.Slot) kind { return kind(slot-firstSlot) % kindCount }

func (d dice) value(k kind) heap.Value {
	switch k {
	case aNumber:
		return heap.Number(d.number())
	case aTable:
		return heap.Tagged(heap.TagTable, heap.Address(d.oldTable()))
	case anInteger:
		return heap.Int(int(d.integer()))
	}
	return pick(d, heap.Nil, heap.False, heap.True, d.value(aNumber), d.value(aTable), d.value(anInteger))
}

type world struct {
	memory     []byte
	remembered map[[2]uint64]bool
	log        []uint64
	leave      func(*ir.Snapshot) bool
}

// newWorld fills memory from a seed. Each variant but 0 changes some of it.
func newWorld(seed, variant uint64) *world {
	w := &world{memory: make([]byte, newAddress-stateAddress), remembered: map[[2]uint64]bool{}}
	usual, other := newDice(seed, 1), newDice(seed, 1+variant)
	set := func(address uint64, content func(dice) uint64) {
		bits := content(usual)
		if variant != 0 && other.oneIn(8) {
			bits = content(other)
		}
		w.Store(address, 8, bits)
	}
	setValue := func(address uint64, k kind) { set(address, func(d dice) uint64 { return uint64(d.value(k)) }) }
	for i := range uint64(2) {
		set(stateAddress+rawPointersAt+8*i, func(d dice) uint64 { return rawAddress + d.Uint64N(9) })
	}
	setValue(stateAddress+globalAt, aTable)
	for slot := ir.Slot(firstSlot); slot < firstSlot+slotCount; slot++ {
		setValue(baseAddress+uint64(slot)*8, slotKind(slot))
	}
	for i := range uint64(nodeCount * 2) {
		setValue(hashAddress+8*i, anInteger)
	}
	for i := range uint64(rawSize / 8) {
		set(rawAddress+8*i, dice.Uint64)
	}
	for table := uint64(tablesAddress); table < newAddress; table += tableSize {
		set(table+fixedAt, dice.Uint64)
		set(table+arrayAt, func(d dice) uint64 { return d.oldTable() + inlineAt })
		set(table+sizeAt, func(d dice) uint64 { return pick[uint64](d, arrayLength, arrayLength, arrayLength, 3, 2) })
		for i := range uint64(fieldCount) {
			setValue(table+fieldsAt+8*i, kind(i))
		}
		for i := range uint64(arrayLength) {
			setValue(table+inlineAt+8*i, aNumber)
		}
	}
	return w
}

func (w *world) machine() *irtest.Machine {
	return &irtest.Machine{World: w, State: stateAddress, Base: baseAddress, Params: map[ir.Location]uint64{0: 5, 1: math.Float64bits(1.5)}}
}

func (w *world) Load(address uint64, size int) uint64 {
	var word [8]byte
	copy(word[:], w.memory[address-stateAddress:][:size])
	return binary.LittleEndian.Uint64(word[:])
}

func (w *world) Store(address uint64, size int, bits uint64) {
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], bits)
	copy(w.memory[address-stateAddress:][:size], word[:])
}

func (w *world) Alloc(size int64) uint64 {
	address := stateAddress + uint64(len(w.memory))
	w.memory = append(w.memory, slices.Repeat([]byte{0xcc}, int(size))...)
	return address
}

func (w *world) Barrier(object uint64, index int32) {
	if object < newAddress {
		w.remembered[[2]uint64{object, uint64(index)}] = true
	}
}

func (w *world) Probe(hash uint64, key heap.Value) uint64 {
	node := hash
	for node < hash+(nodeCount-1)*16 && w.Load(node, 8) != uint64(key) {
		node += 16
	}
	return node
}

func (w *world) swap(p, q uint64) {
	old := w.Load(p, 8)
	w.Store(p, 8, w.Load(q, 8))
	w.Store(q, 8, old)
}

func (w *world) Call(callee *ir.Callee, operands []uint64) (result uint64) {
	switch callee {
	case hashing:
		for _, x := range operands {
			result = result*31 + x
		}
	case getField:
		return w.Load(operands[0]+fieldsAt, 8)
	case setField:
		w.Store(operands[0]+fieldsAt+16, 8, operands[1])
		w.swap(operands[0]+fieldsAt, w.Load(stateAddress+globalAt, 8)&heap.PayloadMask+fieldsAt)
	case rotate:
		array := w.Load(operands[0]+arrayAt, 8)
		w.swap(array, array+8)
		w.swap(hashAddress, hashAddress+16)
	case swapSlots:
		w.swap(baseAddress, baseAddress+uint64(kindCount)*8)
	case logging:
		w.log = append(w.log, operands...)
	}
	return result
}

func (w *world) Leave(snapshot *ir.Snapshot) bool { return w.leave != nil && w.leave(snapshot) }
func (w *world) iteration() uint64                { return w.Load(stateAddress+counterAt, 4) }

// contents lists all that a program could see. New tables are numbered as they are reached, and all NaNs are one.
func (w *world) contents(upvalues map[ir.Slot]uint64) []uint64 {
	var words, reached []uint64
	add := func(bits uint64) {
		address := bits & heap.PayloadMask
		switch v := heap.Value(bits); {
		case v.IsNumber() && math.IsNaN(v.Float()):
			bits = math.Float64bits(math.NaN())
		case address >= newAddress && address < stateAddress+uint64(len(w.memory)):
			table := address - (address-newAddress)%tableSize
			if !slices.Contains(reached, table) {
				reached = append(reached, table)
			}
			bits += newAddress + uint64(slices.Index(reached, table))*tableSize - table
		}
		words = append(words, bits)
	}
	for address := uint64(stateAddress); address < newAddress; address += 8 {
		add(w.Load(address, 8))
	}
	for _, slot := range slices.Sorted(maps.Keys(upvalues)) {
		add(upvalues[slot])
	}
	for i := 0; i < len(reached); i++ { //nolint:intrange // The list grows.
		for offset := uint64(0); offset < tableSize; offset += 8 {
			add(w.Load(reached[i]+offset, 8))
		}
	}
	return append(words, w.log...)
}
