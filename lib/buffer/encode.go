package buffer

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"moontrace/heap"
)

// The tags that start values. A string's is tagString plus its length.
const (
	tagNil = iota
	tagFalse
	tagTrue
	tagNull
	tagPointer32
	tagPointer64
	tagInteger
	tagNumber
	tagTable

	tagMetatable = 0x0e // A dictionary index, and then a table.
	tagKey       = 0x0f // A dictionary index.
	tagWide      = 0x10 // Plus a heap.WideKind.
	tagString    = 0x20
)

// What is added to tagTable for the parts that follow.
const (
	withPairs     = 1
	withItemsAt0  = 2
	withItemsAt1  = 4
	withAnyItems  = withItemsAt0 | withItemsAt1
	maxTableDepth = 100
)

// A count takes one byte below twoByteCounts, two below fiveByteCounts, and else longCount and four more.
const (
	twoByteCounts  = 0xe0
	fiveByteCounts = 0x1fe0
	longCount      = 0xff
)

// The errors that have no details.
var (
	ErrTooDeep      = errors.New("too deep to serialize")
	ErrDuplicateKey = errors.New("duplicate table key")
	ErrTruncated    = errors.New("unexpected end of buffer")
	ErrLeftOver     = errors.New("left-over data in buffer")
	ErrOptions      = errors.New("bad options table")
)

// Dictionaries are lists, which Index has seen, of the table keys and the metatables that are written as
// their positions. Either may be nil.
type Dictionaries struct{ Keys, Metatables *heap.Table }

// Index makes a list of values of some type, with false for retired ones, map each value to its position as well.
func Index(h *heap.Heap, list *heap.Table, of heap.Type) error {
	if key, _, _ := h.Next(list, heap.Position(list.ArraySize)); key != heap.Nil && key.Type() == of {
		return nil // It has been done before.
	}
	for i := range list.Length() {
		if v := list.GetInt(i + 1); v != heap.False && v.Type() != of {
			return ErrOptions
		}
	}
	for i := list.Length(); i > 0; i-- {
		if v := list.GetInt(i); v != heap.False {
			h.Set(list, v, heap.Int(i-1))
		}
	}
	return nil
}

// Encode appends the serialized form of a value. The boxer is nil without the FFI.
func Encode(h *heap.Heap, boxer heap.Boxer, out []byte, v heap.Value, dictionaries Dictionaries) ([]byte, error) {
	e := encoder{Dictionaries: dictionaries, heap: h, boxer: boxer}
	out = e.value(out, v)
	return out, e.err
}

type encoder struct {
	Dictionaries
	heap  *heap.Heap
	boxer heap.Boxer
	depth int
	err   error
}

func appendCount(out []byte, n int) []byte {
	switch {
	case n < twoByteCounts:
		return append(out, byte(n))
	case n < fiveByteCounts:
		return binary.BigEndian.AppendUint16(out, uint16(twoByteCounts<<8+n-twoByteCounts))
	}
	return binary.LittleEndian.AppendUint32(append(out, longCount), uint32(n))
}

// appendShort is append for a text that has room, and is mostly too short to be worth a call.
func appendShort(out []byte, text string) []byte {
	const short = 8
	if len(text) > short {
		return append(out, text...)
	}
	room := out[len(out):][:len(text)]
	for i := range room {
		room[i] = text[i]
	}
	return out[:len(out)+len(text)]
}

func appendNumber(out []byte, v heap.Value) []byte {
	return binary.LittleEndian.AppendUint64(append(out, tagNumber), uint64(v))
}

// usualSize is room for any value but a string's text, a table's contents and a complex number.
const usualSize = 16

func (e *encoder) value(out []byte, v heap.Value) []byte {
	size := usualSize
	if v.IsString() {
		size += v.Str().Len()
	}
	if cap(out)-len(out) < size {
		out = e.heap.GrowText(out, size)
	}
	switch {
	case v.IsNumber():
		return appendNumber(out, v)
	case v.IsString():
		return appendShort(appendCount(out, tagString+v.Str().Len()), v.Str().View())
	case v.IsTable():
		return e.table(out, v.Table())
	case v == heap.Nil:
		return append(out, tagNil)
	case v == heap.False:
		return append(out, tagFalse)
	case v == heap.True:
		return append(out, tagTrue)
	case v.Tag() != heap.TagLightUserdata:
		return e.wide(out, v)
	case v.Light() == 0:
		return append(out, tagNull)
	case v.Light() <= math.MaxUint32:
		return binary.LittleEndian.AppendUint32(append(out, tagPointer32), uint32(v.Light()))
	}
	return binary.LittleEndian.AppendUint64(append(out, tagPointer64), uint64(v.Light()))
}

// wide appends a 64-bit integer or a complex number, and fails for any other value.
func (e *encoder) wide(out []byte, v heap.Value) []byte {
	if v.IsCdata() {
		if w, ok := e.boxer.Unbox(v); ok {
			out = binary.LittleEndian.AppendUint64(append(out, tagWide+byte(w.Kind)), w.Words[0])
			if w.Kind == heap.WideComplex {
				out = binary.LittleEndian.AppendUint64(out, w.Words[1])
			}
			return out
		}
	}
	e.err = fmt.Errorf("cannot serialize '%s'", v.Type())
	return out
}

// reference appends a tag and the position of a value, if a dictionary has it.
func (e *encoder) reference(out []byte, tag byte, dictionary *heap.Table, v heap.Value) ([]byte, bool) {
	if position := e.heap.Get(dictionary, v); position.IsNumber() {
		return appendCount(append(out, tag), int(position.Float())), true
	}
	return out, false
}

func (e *encoder) table(out []byte, t *heap.Table) []byte {
	if e.depth == maxTableDepth {
		e.err = ErrTooDeep
		return out
	}
	e.depth++
	if e.Metatables != nil && t.Meta != 0 {
		out, _ = e.reference(out, tagMetatable, e.Metatables, t.Meta.Get().Value())
	}
	key, v, next := e.heap.Next(t, heap.Position(t.ArraySize))
	out, items := appendHeader(out, t.ArrayPart(), key != heap.Nil)
	countAt := len(out) - 1
	for i := 0; i < len(items) && e.err == nil; i++ {
		if items[i].IsNumber() && cap(out)-len(out) >= usualSize {
			out = appendNumber(out, items[i])
		} else {
			out = e.value(out, items[i])
		}
	}
	pairs := 0
	for ; key != heap.Nil && e.err == nil; key, v, next = e.heap.Next(t, next) {
		if e.Keys == nil {
			out = e.value(out, key)
		} else {
			out = e.key(out, key)
		}
		if e.err == nil {
			out = e.value(out, v)
		}
		pairs++
	}
	e.depth--
	if pairs >= twoByteCounts {
		return slices.Replace(out, countAt, countAt+1, appendCount(nil, pairs)...)
	}
	if pairs > 0 {
		out[countAt] = byte(pairs)
	}
	return out
}

func (e *encoder) key(out []byte, key heap.Value) []byte {
	if key.IsString() {
		if out, known := e.reference(out, tagKey, e.Keys, key); known {
			return out
		}
	}
	return e.value(out, key)
}

// appendHeader appends a table's tag and its count of items, and then a byte for its count of pairs, if it has any.
// It returns the items that must follow.
func appendHeader(out []byte, array []heap.Value, hasPairs bool) (_ []byte, items []heap.Value) {
	for len(array) > 0 && array[len(array)-1] == heap.Nil {
		array = array[:len(array)-1]
	}
	tag := len(out)
	switch {
	case len(array) == 0:
		out = append(out, tagTable)
	case array[0] == heap.Nil:
		out, items = appendCount(append(out, tagTable+withItemsAt1), len(array)), array[1:]
	default:
		out, items = appendCount(append(out, tagTable+withItemsAt0), len(array)), array
	}
	if hasPairs {
		out[tag] += withPairs
		out = append(out, 0)
	}
	return out, items
}
