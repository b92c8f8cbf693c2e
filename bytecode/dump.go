package bytecode

import (
	"encoding/binary"
	"math"
	"slices"
)

// A dump is a header, then each prototype after its children and prefixed by its length, then a zero byte.
const (
	dumpSignature = "\x1bLJ"
	dumpVersion   = 2
)

// The flags of a dump's header.
const (
	dumpBigEndian = 0x01
	dumpStripped  = 0x02
	dumpFFI       = 0x04
	dumpTwoSlots  = 0x08
	dumpBitOps    = 0x10
)

// The tags of constants in a dump. A string's tag is tagString plus its length.
const (
	tagChild = iota
	tagTemplate
	tagInt64
	tagUint64
	tagComplex
	tagString
)

var constantTags = [...]byte{
	ConstantChild: tagChild, ConstantTemplate: tagTemplate,
	ConstantInt64: tagInt64, ConstantUint64: tagUint64, ConstantImaginary: tagComplex,
}

// The sizes of elements in a dump.
const (
	instructionSize = 4
	upvalueSize     = 2
)

// The tags of a template's items. The first three are their ItemKind, and strings are tagged as constants are.
const (
	tagInteger = 3
	tagNumber  = 4
)

// The bits of a dumped upvalue, beside its index.
const (
	upvalueLocal     = 0x8000
	upvalueImmutable = 0x4000
)

// hiddenNames are the local names that a dump gives as one byte. Zero ends the list of locals.
var hiddenNames = [...]string{
	1: NameForIndex, NameForLimit, NameForStep, NameForGenerator, NameForState, NameForControl,
}

// DumpOptions select a variant of the dump format.
type DumpOptions struct {
	Strip         bool // leave out the chunk name, lines and variable names
	Deterministic bool // sort the keys of templates as LuaJIT's "d" mode does, instead of keeping source order
}

// IsDump reports whether data is meant to be a dump rather than source. Only the first byte decides.
func IsDump[Data string | []byte](data Data) bool {
	return len(data) > 0 && data[0] == dumpSignature[0]
}

// Dump returns p and its descendants in LuaJIT 2.1's format for little-endian CPUs with two-slot frames.
func Dump(p *Prototype, options DumpOptions) []byte { return AppendDump(nil, p, options) }

// AppendDump is Dump into a buffer.
func AppendDump(to []byte, p *Prototype, options DumpOptions) []byte {
	flags := byte(dumpTwoSlots)
	if options.Strip {
		flags |= dumpStripped
	}
	if p.Flags&FlagFFI != 0 {
		flags |= dumpFFI
	}
	if p.Flags&FlagBitOps != 0 {
		flags |= dumpBitOps
	}
	e := encoder(append(append(to, dumpSignature...), dumpVersion, flags))
	if !options.Strip {
		e = e.text(0, p.Source)
	}
	return append(e.prototype(p, options), 0)
}

// encoder is a buffer that the format's elements are appended to.
type encoder []byte

func (e encoder) count(n int) encoder { return binary.AppendUvarint(e, uint64(uint32(n))) }

func (e encoder) halves(bits uint64) encoder {
	return e.count(int(uint32(bits))).count(int(bits >> 32))
}

func (e encoder) text(tag int, s string) encoder { return append(e.count(tag+len(s)), s...) }

func asInt32(n float64) (int32, bool) {
	i := int32(n)
	return i, math.Float64bits(float64(i)) == math.Float64bits(n)
}

// number writes 33 bits, of which the lowest tells an integer from the low half of a double.
func (e encoder) number(n float64) encoder {
	if i, ok := asInt32(n); ok {
		return binary.AppendUvarint(e, uint64(uint32(i))<<1)
	}
	bits := math.Float64bits(n)
	e = binary.AppendUvarint(e, uint64(uint32(bits))<<1|1)
	return e.count(int(bits >> 32))
}

func (e encoder) code(code []Instruction) encoder {
	start, end := len(e), len(e)+instructionSize*len(code)
	e = slices.Grow(e, end-start)[:end]
	room := e[start:]
	for ; len(code) >= 2 && len(room) >= 2*instructionSize; code, room = code[2:], room[2*instructionSize:] {
		binary.LittleEndian.PutUint64(room, uint64(code[0])|uint64(code[1])<<32)
	}
	if len(code) > 0 {
		binary.LittleEndian.PutUint32(room, uint32(code[0]))
	}
	return e
}

func (e encoder) prototype(p *Prototype, options DumpOptions) encoder {
	for i := range p.Constants {
		if child := p.Constants[i].Child; child != nil {
			e = e.prototype(child, options)
		}
	}
	start := len(e) // The length comes first, and mostly takes one byte.
	e = append(e, 0, byte(p.Flags), p.Params, p.FrameSize, byte(len(p.Upvalues)))
	e = e.count(len(p.Constants)).count(len(p.Numbers)).count(len(p.Code) - 1)
	if !options.Strip {
		if e = e.count(len(p.Debug)); p.Debug != "" {
			e = e.count(p.FirstLine).count(p.LineCount)
		}
	}
	e = e.code(p.Code[1:])
	for _, u := range p.Upvalues {
		e = binary.LittleEndian.AppendUint16(e, u.Bits())
	}
	for i := len(p.Constants) - 1; i >= 0; i-- {
		switch c := &p.Constants[i]; {
		case c.Kind == ConstantString:
			e = e.text(tagString, c.String)
		case c.Kind == ConstantTemplate && options.Deterministic:
			e = append(e, tagTemplate).sortedTemplate(c.Template())
		default:
			e = append(append(e, constantTags[c.Kind]), c.String...)
		}
	}
	for _, n := range p.Numbers {
		e = e.number(n)
	}
	if !options.Strip {
		e = append(e, p.Debug...)
	}
	var room [binary.MaxVarintLen32]byte
	length := encoder(room[:0]).count(len(e) - start - 1)
	if len(length) > 1 {
		e = append(e, length[1:]...)
		copy(e[start+len(length):], e[start+1:])
		copy(e[start:], length)
	}
	e[start] = length[0]
	return e
}

// Bits returns the upvalue as a dump holds it.
func (u Upvalue) Bits() uint16 {
	bits := uint16(u.Index)
	if u.Local {
		bits |= upvalueLocal
	}
	if u.Immutable {
		bits |= upvalueImmutable
	}
	return bits
}
