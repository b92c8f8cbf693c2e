// Package ctype owns C types: their declarations, their layout, their spelling, and the places that
// the System V and AAPCS64 conventions give to arguments and results.
//
// Types are plain Go data, interned by a Registry, so equal types are one pointer. Both ABIs work on
// any host. The package imports nothing else of Moontrace.
package ctype

// ID numbers a type within its Registry.
type ID uint32

// The types that have the same ID in every Registry.
const (
	Void ID = iota + 1
	Bool
	Int8
	Uint8
	Int16
	Uint16
	Int32
	Uint32
	Int64
	Uint64
	Float
	Double
	ComplexFloat
	ComplexDouble
	VoidPointer
	// Text is const char *.
	Text
	// TypeObject is the type of a value that stands for a type. It holds an ID.
	TypeObject
)

// Kind is the family of a type.
type Kind uint8

// The kinds.
const (
	KindVoid Kind = iota
	KindBool
	KindInteger
	KindEnum
	KindFloat
	KindComplex
	KindVector
	KindPointer
	KindReference
	KindArray
	KindStruct
	KindUnion
	KindFunction
)

// Qualifiers is a set of type qualifiers.
type Qualifiers uint8

// The qualifiers.
const (
	Const Qualifiers = 1 << iota
	Volatile
)

const (
	// Unknown is the size of an incomplete type, and the length of an array that states none.
	Unknown = -1
	// MaxSize is the size of the largest type.
	MaxSize = 1<<31 - 1
	// PointerSize is the size of an ordinary pointer.
	PointerSize = 8

	maxNaturalAlign = 16
)

// Type is a C type. It changes only once, when an incomplete struct, union or enum gets its body.
type Type struct {
	ID   ID
	Kind Kind
	// Qualifiers of an array are those of its elements.
	Qualifiers Qualifiers
	Unsigned   bool
	// Variable marks an array declared with [?], and a struct that ends in one.
	Variable bool
	// Size of a Variable struct leaves out the array.
	Size  int
	Align int
	// Length counts the elements of an array, a vector or a complex number.
	Length int
	// Elem is the type of those elements, the target of a pointer or reference, or a function's result.
	Elem *Type
	// Plain is the type without its own qualifiers and alignment attribute.
	Plain *Type
	// Body is shared by all variants of a struct, union or enum.
	*Body
	// Signature is present in a function type.
	*Signature

	forcedAlign int
	variants    []*Type // Of a Plain type.
	pointer     *Type
	reference   *Type
}

// Body is what stands between the braces of a struct, union or enum.
type Body struct {
	Tag    string
	Fields []Field
	// Constants are an enum's own, or those that a struct declares with static const or an unnamed enum.
	Constants []*Symbol
	// HasConst says that some member, at any depth, is const.
	HasConst bool

	defining bool
	members  map[string]Field
}

// Field is a member of a struct or union. One without a name is padding if it has a Width, and
// otherwise a struct or union whose members count as the outer one's.
type Field struct {
	Name   string
	Type   *Type
	Offset int
	Align  int
	// Constant is set, by Member only, for a name that takes no room.
	Constant *Symbol
	Bits

	// integer marks a bit field that GCC treats as a plain integer of its width.
	integer bool
}

// Bits places a bit field within the Span bytes at its Offset. Width is 0 for any other field.
type Bits struct {
	Shift, Width, Span uint8
}

// Signature holds the parameters of a function.
type Signature struct {
	Parameters []*Type
	Variadic   bool
}

// IsRecord reports whether t is a struct or a union.
func (t *Type) IsRecord() bool { return t.Kind == KindStruct || t.Kind == KindUnion }

// IsAggregate reports whether t is a struct, a union or an array.
func (t *Type) IsAggregate() bool { return t.IsRecord() || t.Kind == KindArray }

// IsIntegral reports whether t is an integer, an enum or bool.
func (t *Type) IsIntegral() bool {
	return t.Kind == KindInteger || t.Kind == KindEnum || t.Kind == KindBool
}

// IsNumber reports whether t is integral or a real floating-point type.
func (t *Type) IsNumber() bool { return t.IsIntegral() || t.Kind == KindFloat }

// IsPointer reports whether t is a pointer or a reference.
func (t *Type) IsPointer() bool { return t.Kind == KindPointer || t.Kind == KindReference }

// IsReadOnly reports whether assigning to an object of the type would change something const.
func (t *Type) IsReadOnly() bool {
	for t.Kind == KindArray {
		t = t.Elem
	}
	return t.Qualifiers&Const != 0 || t.IsRecord() && t.HasConst
}

// Referent returns the target of a reference, and any other type as it is.
func (t *Type) Referent() *Type {
	if t.Kind == KindReference {
		return t.Elem
	}
	return t
}

// SizeFor returns the size of a Variable type with n elements, or Unknown if that is out of range.
func (t *Type) SizeFor(n int) int {
	fixed := 0
	if t.IsRecord() {
		fixed = t.Size
	}
	for t.IsRecord() {
		t = t.Fields[len(t.Fields)-1].Type
	}
	if n < 0 || n > MaxSize || fixed+n*t.Elem.Size > MaxSize {
		return Unknown
	}
	return fixed + n*t.Elem.Size
}

// Wrap reduces an integer to the range of an integral type.
func (t *Type) Wrap(n int64) int64 {
	unused := max(64-8*t.Size, 0)
	if t.Unsigned {
		return int64(uint64(n) << unused >> unused)
	}
	return n << unused >> unused
}

// Member finds a field or constant of a struct, union or enum, also within unnamed members.
func (r *Registry) Member(t *Type, name string) (Field, bool) {
	if t.Body == nil || t.Size == Unknown {
		return Field{}, false
	}
	if t.members == nil {
		t.members = make(map[string]Field, len(t.Fields)+len(t.Constants))
		r.indexMembers(t.members, t.Plain, 0, map[*Body]bool{})
	}
	field, ok := t.members[name]
	return field, ok
}

// indexMembers enters the names of t. The first of a name wins, so a body needs only one visit.
func (r *Registry) indexMembers(members map[string]Field, t *Type, offset int, seen map[*Body]bool) {
	seen[t.Body] = true
	enter := func(field Field) {
		if _, taken := members[field.Name]; !taken {
			members[field.Name] = field
		}
	}
	for _, field := range t.Fields {
		field.Type, field.Offset = r.Qualified(field.Type, t.Qualifiers), offset+field.Offset
		if field.Name != "" {
			enter(field)
		} else if field.Width == 0 && !seen[field.Type.Body] {
			r.indexMembers(members, field.Type, field.Offset, seen)
		}
	}
	for _, constant := range t.Constants {
		enter(Field{Name: constant.Name, Type: constant.Type, Constant: constant})
	}
}

// Similar reports whether two types differ at most in their outermost qualifiers, in signedness, and in the
// signatures of functions. That is how lax LuaJIT is about the targets of pointers.
func Similar(a, b *Type) bool {
	for a.Plain != b.Plain {
		switch {
		case a.Size != b.Size:
			return false
		case a.IsIntegral() && b.IsIntegral():
			return (a.Kind == KindBool) == (b.Kind == KindBool)
		case a.Kind != b.Kind || a.IsRecord():
			return false
		case a.Kind == KindFunction || a.Elem == nil:
			return true
		case a.IsPointer() && a.Elem.Qualifiers != b.Elem.Qualifiers:
			return false
		}
		a, b = a.Elem, b.Elem
	}
	return true
}

func alignUp(n, align int) int { return (n + align - 1) &^ (align - 1) }
