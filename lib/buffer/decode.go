package buffer

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"moontrace/heap"
)

// The errors for values that a table or a Value cannot hold.
var (
	ErrNilKey  = errors.New("table index is nil")
	ErrNaNKey  = errors.New("table index is NaN")
	ErrPointer = errors.New("bad light userdata pointer")
)

// Decode reads one value, and returns the number of bytes that it took.
func Decode(h *heap.Heap, boxer heap.Boxer, input string, dictionaries Dictionaries) (v heap.Value, length int, err error) {
	d := decoder{Dictionaries: dictionaries, heap: h, boxer: boxer, input: input, unclaimed: len(input)}
	v = d.value()
	return v, d.at, d.err
}

type decoder struct {
	Dictionaries
	heap  *heap.Heap
	boxer heap.Boxer
	input string
	at    int
	// unclaimed is how many more entries the input could hold. It keeps memory in proportion to the input.
	unclaimed int
	depth     int
	err       error // The first one.
}

func (d *decoder) fail(err error) heap.Value {
	if d.err == nil {
		d.err, d.at = err, len(d.input)
	}
	return heap.Nil
}

// take consumes n bytes. Past the end it returns eight zeros.
func (d *decoder) take(n int) string {
	if n > len(d.input)-d.at {
		d.truncated()
		return "\x00\x00\x00\x00\x00\x00\x00\x00"
	}
	d.at += n
	return d.input[d.at-n : d.at]
}

//go:noinline
func (d *decoder) truncated() { d.fail(ErrTruncated) }

func (d *decoder) uint32() uint32 { return binary.LittleEndian.Uint32([]byte(d.take(4))) }

func (d *decoder) uint64() uint64 { return binary.LittleEndian.Uint64([]byte(d.take(8))) }

func (d *decoder) count() int {
	switch first := int(d.take(1)[0]); {
	case first < twoByteCounts:
		return first
	case first < longCount:
		return (first-twoByteCounts)<<8 + int(d.take(1)[0]) + twoByteCounts
	}
	return int(d.uint32())
}

func (d *decoder) value() heap.Value {
	tag := d.count()
	if tag >= tagString {
		return d.heap.Str(d.take(tag - tagString))
	}
	switch tag {
	case tagNil:
		return heap.Nil
	case tagFalse, tagTrue:
		return heap.Bool(tag == tagTrue)
	case tagNull:
		return d.pointer(0)
	case tagPointer32:
		return d.pointer(uint64(d.uint32()))
	case tagPointer64:
		return d.pointer(d.uint64())
	case tagInteger:
		return heap.Int(int(int32(d.uint32())))
	case tagNumber:
		return heap.ForeignNumber(math.Float64frombits(d.uint64()))
	case tagWide + int(heap.WideSigned), tagWide + int(heap.WideUnsigned), tagWide + int(heap.WideComplex):
		if d.boxer != nil {
			w := heap.Wide{Kind: heap.WideKind(tag - tagWide), Words: [2]uint64{d.uint64()}}
			if w.Kind == heap.WideComplex {
				w.Words[1] = d.uint64()
			}
			return d.boxer.Box(w)
		}
	case tagKey:
		return d.reference(d.Keys, heap.TypeString)
	case tagMetatable:
		meta := d.reference(d.Metatables, heap.TypeTable)
		t := d.table(d.count())
		if d.err == nil {
			d.heap.SetMetatable(t.Table(), meta.Table())
		}
		return t
	}
	return d.table(tag)
}

func (d *decoder) pointer(address uint64) heap.Value {
	v, ok := heap.LightUserdata(heap.Address(address))
	if !ok {
		return d.fail(ErrPointer)
	}
	return v
}

func (d *decoder) reference(dictionary *heap.Table, of heap.Type) heap.Value {
	index := d.count() + 1
	if dictionary == nil || dictionary.GetInt(index).Type() != of {
		return d.fail(fmt.Errorf("cannot deserialize dictionary index %d", index))
	}
	return dictionary.GetInt(index)
}

func (d *decoder) table(tag int) heap.Value {
	if tag < tagTable || tag >= tagMetatable {
		return d.fail(fmt.Errorf("cannot deserialize tag 0x%02x", tag))
	}
	if d.depth == maxTableDepth {
		return d.fail(ErrTooDeep)
	}
	var size, pairs int
	if tag&withAnyItems != 0 {
		size = d.count()
	}
	if tag&withPairs != 0 {
		pairs = d.count()
	}
	first := tag & withItemsAt1 / withItemsAt1
	if d.unclaimed -= max(size-first, 0) + pairs; d.unclaimed < 0 || size > heap.MaxArraySize {
		return d.fail(ErrTruncated)
	}
	d.depth++
	t := d.heap.NewSizedTable(size, pairs)
	for i := first; i < size && d.err == nil; i++ {
		*t.Array.At(i) = d.value()
	}
	for ; pairs > 0 && d.err == nil; pairs-- {
		d.pair(t)
	}
	d.depth--
	return t.Value()
}

func (d *decoder) pair(t *heap.Table) {
	switch key := d.value(); {
	case key == heap.Nil:
		d.fail(ErrNilKey)
	case !heap.IsValidKey(key):
		d.fail(ErrNaNKey)
	case d.heap.Get(t, key) != heap.Nil:
		d.fail(ErrDuplicateKey)
	default:
		d.heap.Set(t, key, d.value())
	}
}
