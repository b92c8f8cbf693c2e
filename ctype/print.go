package ctype

import (
	"slices"
	"strconv"
	"strings"
)

// Spell returns a type in C's notation, as LuaJIT prints it: without parameters, and with the ID in
// place of a missing tag.
func (r *Registry) Spell(t *Type) string {
	var s speller
	for s.derive(t) {
		t = t.Elem
	}
	s.prepend(r.baseName(t))
	s.qualify(t.Qualifiers)
	slices.Reverse(s.left)
	return strings.Join(s.left, "") + s.right.String()
}

// speller grows a declarator outwards from the place of its name.
type speller struct {
	left         []string // From right to left.
	right        strings.Builder
	spaced       bool // The next word needs a space after it.
	afterPointer bool
}

func (s *speller) prepend(word string) {
	if s.spaced {
		word += " "
	}
	s.left, s.spaced = append(s.left, word), true
}

func (s *speller) qualify(qualifiers Qualifiers) {
	if qualifiers&Volatile != 0 {
		s.prepend("volatile")
	}
	if qualifiers&Const != 0 {
		s.prepend("const")
	}
}

func (s *speller) suffix(text string) {
	if s.afterPointer {
		s.left = append(s.left, "(")
		s.right.WriteByte(')')
	}
	s.right.WriteString(text)
	s.spaced, s.afterPointer = true, false
}

// derive spells the outermost level of t, unless it is a base type.
func (s *speller) derive(t *Type) bool {
	switch t.Kind {
	case KindPointer:
		s.qualify(t.Qualifiers)
		if t.Size != PointerSize {
			s.prepend("__ptr32")
		}
		s.left, s.spaced, s.afterPointer = append(s.left, "*"), true, true
	case KindReference:
		s.left, s.spaced, s.afterPointer = append(s.left, "&"), true, true
	case KindArray:
		switch {
		case t.Variable:
			s.suffix("[?]")
		case t.Length == Unknown:
			s.suffix("[]")
		default:
			s.suffix("[" + strconv.Itoa(t.Length) + "]")
		}
	case KindFunction:
		s.suffix("()")
	default:
		return false
	}
	return true
}

func (r *Registry) baseName(t *Type) string {
	switch t.Kind {
	case KindVoid:
		return "void"
	case KindBool:
		return "bool"
	case KindInteger:
		return r.integerName(t)
	case KindFloat:
		return [...]string{4: "float", 8: "double", 16: "long double"}[t.Size]
	case KindComplex:
		return [...]string{4: "complex float", 8: "complex", 16: "complex long double"}[t.Elem.Size]
	case KindVector:
		return r.baseName(t.Elem) + " __attribute__((vector_size(" + strconv.Itoa(t.Size) + ")))"
	default:
		if t.Plain.ID == TypeObject {
			return "ctype"
		}
		tag := t.Tag
		if tag == "" {
			tag = strconv.Itoa(int(t.Plain.ID))
		}
		return [...]string{KindStruct: "struct ", KindUnion: "union ", KindEnum: "enum "}[t.Kind] + tag
	}
}

func (r *Registry) integerName(t *Type) string {
	if t.Size >= 8 {
		name := "int" + strconv.Itoa(8*t.Size) + "_t"
		if t.Unsigned {
			return "u" + name
		}
		return name
	}
	name := [...]string{1: "char", 2: "short", 4: "int"}[t.Size]
	switch {
	case t.Unsigned == (t.Size == 1 && r.ABI.unsignedChar()):
		return name
	case t.Unsigned:
		return "unsigned " + name
	}
	return "signed " + name
}
