package syntax

import (
	"math"
	"math/bits"
	"slices"

	"moontrace/bytecode"
)

// item is a constant key or value. Unlike a bytecode.Item it holds no pointer, and is quick to compare.
type item struct {
	bits uint64 // of a number, or the symbol of a string
	kind kind
}

// entry is a constant field of a constructor. A string key whose value is not constant has a nil value.
type entry struct{ key, value item }

func (e *expression) item() item {
	if e.kind == kindString {
		return item{uint64(e.index), kindString}
	}
	if e.kind == kindNumber {
		return item{e.bits, kindNumber}
	}
	return item{kind: e.kind}
}

func (e entry) isAbsent() bool { return e.value.kind == kindNil && e.key.kind != kindString }

func (p *parser) export(i item) bytecode.Item {
	switch i.kind {
	case kindFalse:
		return bytecode.Item{Kind: bytecode.ItemFalse}
	case kindTrue:
		return bytecode.Item{Kind: bytecode.ItemTrue}
	case kindNumber:
		return bytecode.Item{Kind: bytecode.ItemNumber, Number: math.Float64frombits(i.bits)}
	case kindString:
		return bytecode.Item{Kind: bytecode.ItemString, String: p.textOf(symbolID(i.bits))}
	default:
		return bytecode.Item{}
	}
}

// hashBits returns the logarithm of the hash size for count keys; 0 stands for no hash part.
func hashBits(count int) int {
	if count <= 1 {
		return count
	}
	return bits.Len(uint(count - 1))
}

func hashCapacity(count int) int {
	if count == 0 {
		return 0
	}
	return 1 << hashBits(count)
}

// arrayIndex returns key as an index that an array part could hold, or none.
func arrayIndex(key item) int {
	const arrayLimit = 1 << 27
	if n := math.Float64frombits(key.bits); key.kind == kindNumber && n >= 0 && n <= arrayLimit && n == float64(int(n)) {
		return int(n)
	}
	return none
}

// grownArraySize returns the size that the array part of a LuaJIT table has after entries are stored in it one
// by one. The size decides which border # finds in a constructor with holes, and programs lean on that.
//
// When a key finds no room, the array becomes the largest 2^n+1 slots of which more than a quarter are in use.
func grownArraySize(entries []entry, initial tableSize) int {
	var census [32]int // census[n] counts the indexes that first fit in 2^(n+1)+1 slots
	size, room, keys := initial.arraySlots(), hashCapacity(initial.keyed), 0
	for _, e := range entries {
		index := arrayIndex(e.key)
		count := func(n int) {
			if keys += n; index != none {
				census[bits.Len(uint(max(index, 2)-1))-1] += n
			}
		}
		count(1)
		if (index == none || index >= size) && room == 0 {
			inArray, sum := 0, 0
			size = 0
			for n := 0; 2*keys > 1<<n; n++ {
				if sum += census[n]; census[n] > 0 && 2*sum > 1<<n {
					size, inArray = 2<<n+1, sum
				}
			}
			room = hashCapacity(keys-inArray) - (keys - inArray)
			if index == none || index >= size {
				room++
			}
		}
		switch {
		case e.isAbsent():
			count(-1)
		case index == none || index >= size:
			room--
		}
	}
	return size
}

// fillTemplate sorts a constructor's constant fields into array and hash parts. Of equal keys the last one wins.
func (p *parser) fillTemplate(b *tableBuilder) {
	entries := p.entries[b.firstEntry:]
	p.entries = p.entries[:b.firstEntry]
	size := b.arraySlots()
	if slices.ContainsFunc(entries, func(e entry) bool { return e.key.kind == kindNumber }) {
		size = max(size, grownArraySize(entries, b.sizeBefore))
	}
	array := p.items[:0]
	hash := entries[:0]
	var others map[item]int32 // where the keys that are not strings are in hash
	for _, e := range entries {
		if index := arrayIndex(e.key); index != none && index < size {
			for len(array) <= index {
				array = extend(array, item{kind: kindNil})
			}
			array[index] = e.value
			continue
		}
		// A position left over from another constructor is told by the key that is there.
		var position int32
		if e.key.kind == kindString {
			position = p.symbols[e.key.bits].position
		} else {
			position = others[e.key]
		}
		if int(position) < len(hash) && hash[position].key == e.key {
			hash[position] = e
			continue
		}
		if e.key.kind == kindString {
			p.symbols[e.key.bits].position = int32(len(hash))
		} else {
			if others == nil {
				others = map[item]int32{}
			}
			others[e.key] = int32(len(hash))
		}
		hash = append(hash, e)
	}
	p.items = array
	p.fn.constants[b.template] = bytecode.TemplateConstant(p.encodeTemplate(array, slices.DeleteFunc(hash, entry.isAbsent)), size)
}

func (p *parser) encodeTemplate(array []item, hash []entry) string {
	for len(array) > 0 && array[len(array)-1].kind == kindNil {
		array = array[:len(array)-1]
	}
	encoded := bytecode.AppendTemplate(p.encoded[:0], len(array), len(hash))
	for _, value := range array {
		encoded = bytecode.AppendValue(encoded, p.export(value))
	}
	for _, e := range hash {
		encoded = bytecode.AppendValue(bytecode.AppendKey(encoded, p.export(e.key)), p.export(e.value))
	}
	p.encoded = encoded
	return p.copyBytes(encoded)
}
