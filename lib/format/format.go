// Package format parses the formats of string.format and carries out their conversions. It may import number.
package format

import (
	"math/bits"
	"strconv"
	"strings"
)

// Kind says what a conversion takes.
type Kind uint8

// The kinds.
const (
	End     Kind = iota // Nothing: the format is over.
	Invalid             // Nothing: the format has a fault here.
	Percent             // Nothing: it is written "%%".
	Signed
	Unsigned
	Float
	Text
	Quoted
	Char
	Pointer
)

var kinds = [256]Kind{
	'd': Signed, 'i': Signed, 'o': Unsigned, 'u': Unsigned, 'x': Unsigned, 'X': Unsigned,
	'a': Float, 'A': Float, 'e': Float, 'E': Float, 'f': Float, 'F': Float, 'g': Float, 'G': Float,
	's': Text, 'q': Quoted, 'c': Char, 'p': Pointer,
}

// Flags modify a conversion.
type Flags uint8

// The flags, in the order of flagBytes.
const (
	Left Flags = 1 << iota
	Plus
	Space
	Alternate
	Zero
	Upper // The verb was a capital.
)

const flagBytes = "-+ #0"

// NoPrecision is the precision of a conversion that names none.
const NoPrecision = -1

// Spec is one conversion. With no more than four fields, Go keeps it in registers.
type Spec struct {
	Kind  Kind
	Verb  byte // In lower case.
	Flags Flags
	Size
}

// Size holds the numbers in a conversion.
type Size struct {
	Width     uint8
	Precision int16
}

// Step is some literal text and the conversion after it.
type Step struct {
	Literal string
	Spec
}

// Format is a parsed format.
type Format struct {
	// Steps end with one of kind End or Invalid.
	Steps []Step
	// Fault is the text of the invalid conversion.
	Fault string
}

// Parse splits a format into steps, which refer to the source.
func Parse(source string) *Format {
	f := &Format{Steps: make([]Step, 0, strings.Count(source, "%")+1)}
	for {
		literal, rest, found := strings.Cut(source, "%")
		step := Step{Literal: literal}
		if found {
			step.Spec, source = parseSpec(rest)
		}
		if step.Kind == Invalid {
			f.Fault = "%" + rest[:len(rest)-len(source)]
		}
		if f.Steps = append(f.Steps, step); step.Kind <= Invalid {
			return f
		}
	}
}

// parseSpec reads what follows a percent sign.
func parseSpec(text string) (spec Spec, rest string) {
	if rest, found := strings.CutPrefix(text, "%"); found {
		return Spec{Kind: Percent}, rest
	}
	for ; text != "" && strings.IndexByte(flagBytes, text[0]) >= 0; text = text[1:] {
		spec.Flags |= 1 << strings.IndexByte(flagBytes, text[0])
	}
	spec.Width, text = parseDigits(text)
	spec.Precision = NoPrecision
	if after, found := strings.CutPrefix(text, "."); found {
		var precision uint8
		precision, text = parseDigits(after)
		spec.Precision = int16(precision)
	}
	if text == "" || text[0] < ' ' {
		return Spec{Kind: Invalid}, text
	}
	spec.Kind, spec.Verb = max(kinds[text[0]], Invalid), text[0]|lowerCase
	if spec.Verb != text[0] {
		spec.Flags |= Upper
	}
	return spec, text[1:]
}

const lowerCase = 'a' - 'A'

// parseDigits reads at most two digits.
func parseDigits(text string) (n uint8, rest string) {
	for range 2 {
		if text != "" && text[0]-'0' <= 9 {
			n, text = n*10+text[0]-'0', text[1:]
		}
	}
	return n, text
}

// insert puts some copies of a byte at an offset.
func insert(out []byte, at, count int, filler byte) []byte {
	end := len(out)
	for range count {
		out = append(out, filler)
	}
	for i := end - 1; i >= at && count > 0; i-- {
		out[i+count], out[i] = out[i], filler
	}
	return out
}

// pad widens the field that begins at start with spaces.
func (s Spec) pad(out []byte, start int) []byte {
	missing := int(s.Width) - (len(out) - start)
	if s.Flags&Left != 0 {
		start = len(out)
	}
	return insert(out, start, missing, ' ')
}

// finishNumber gives the right case and width to the field that begins at start. Zeros go before the digits.
func (s Spec) finishNumber(out []byte, start, digits int) []byte {
	if s.Flags&Upper != 0 {
		for i, c := range out[start:] {
			if c >= 'a' {
				out[start+i] = c - lowerCase
			}
		}
	}
	switch {
	case s.Width == 0:
		return out
	case s.Flags&(Zero|Left) == Zero:
		return insert(out, digits, int(s.Width)-(len(out)-start), '0')
	}
	return s.pad(out, start)
}

func (s Spec) appendSign(out []byte, negative bool) []byte {
	switch {
	case negative:
		return append(out, '-')
	case s.Flags&Plus != 0:
		return append(out, '+')
	case s.Flags&Space != 0:
		return append(out, ' ')
	}
	return out
}

// AppendText carries out %s.
func (s Spec) AppendText(out []byte, text string) []byte {
	if s.Precision != NoPrecision {
		text = text[:min(len(text), int(s.Precision))]
	}
	if len(text) >= int(s.Width) {
		return append(out, text...)
	}
	return s.pad(append(out, text...), len(out))
}

// AppendChar carries out %c.
func (s Spec) AppendChar(out []byte, c byte) []byte { return s.pad(append(out, c), len(out)) }

var needsEscape = [256]bool{
	true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true,
	true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true,
	'"': true, '\\': true, 0x7f: true,
}

// AppendQuoted carries out %q.
func AppendQuoted(out []byte, text string) []byte {
	out = append(out, '"')
	for i := range len(text) {
		switch c := text[i]; {
		case !needsEscape[c]:
			out = append(out, c)
		case c == '"' || c == '\\' || c == '\n':
			out = append(out, '\\', c)
		case i+1 < len(text) && text[i+1]-'0' <= 9:
			out = append(out, '\\', '0'+c/100, '0'+c/10%10, '0'+c%10)
		default:
			out = strconv.AppendUint(append(out, '\\'), uint64(c), 10)
		}
	}
	return append(out, '"')
}

// AppendPointer carries out %p: whole bytes, and at least four.
func AppendPointer(out []byte, address uintptr) []byte {
	if address == 0 {
		return append(out, "NULL"...)
	}
	digits := 2 * max((bits.Len64(uint64(address))+7)/8, 4)
	return Spec{Kind: Unsigned, Verb: 'x', Flags: Alternate, Precision: int16(digits)}.AppendInteger(out, uint64(address))
}
