package ctype

import (
	"encoding/binary"
	"slices"
)

// SymbolKind says what a name stands for.
type SymbolKind uint8

// The kinds of symbols.
const (
	Typedef SymbolKind = iota
	Constant
	// External is a function or a variable in some library.
	External
)

// Symbol is a declared name.
type Symbol struct {
	Kind SymbolKind
	Name string
	Type *Type
	// Value is that of a Constant.
	Value int64
	// Link is the name of an External in its library.
	Link string
}

// Registry holds the types and names of one Lua state. It serves one goroutine at a time.
type Registry struct {
	// ABI is the platform whose layout the types have.
	ABI ABI

	types     []*Type // By ID.
	spare     []Type
	derived   map[derivation]*Type
	functions map[string]*Type // By the IDs of result and parameters.
	symbols   map[string]*Symbol
	tags      map[string]*Type
}

// derivation identifies a plain type that has no body and no signature.
type derivation struct {
	elem               ID
	kind               Kind
	unsigned, variable bool
	size, length       int32
}

// NewRegistry returns a registry that knows the predefined types.
func NewRegistry(abi ABI) *Registry {
	r := &Registry{
		ABI: abi, types: []*Type{nil},
		derived: map[derivation]*Type{}, functions: map[string]*Type{},
		symbols: map[string]*Symbol{}, tags: map[string]*Type{},
	}
	// These follow the order of the constant IDs.
	r.add(Type{Kind: KindVoid, Size: Unknown, Align: 1})
	r.scalar(KindBool, 1, true)
	for size := 1; size <= 8; size *= 2 {
		r.scalar(KindInteger, size, false)
		r.scalar(KindInteger, size, true)
	}
	float, double := r.scalar(KindFloat, 4, false), r.scalar(KindFloat, 8, false)
	r.complexOf(float)
	r.complexOf(double)
	r.PointerTo(r.Type(Void))
	text := r.add(Type{Kind: KindPointer, Size: PointerSize, Align: PointerSize})
	r.add(Type{Kind: KindEnum, Size: 4, Align: 4, Body: &Body{}})
	text.Elem = r.Qualified(r.scalar(KindInteger, 1, abi.unsignedChar()), Const)
	text.Elem.pointer = text
	r.predefine()
	return r
}

func (r *Registry) predefine() {
	define := func(t *Type, names ...string) {
		for _, name := range names {
			r.symbols[name] = &Symbol{Kind: Typedef, Name: name, Type: t}
		}
	}
	for i, name := range []string{"int8_t", "int16_t", "int32_t", "int64_t", "int128_t"} {
		define(r.scalar(KindInteger, 1<<i, false), name)
		define(r.scalar(KindInteger, 1<<i, true), "u"+name)
	}
	define(r.Type(VoidPointer), "va_list", "__builtin_va_list", "__gnuc_va_list")
	define(r.Type(Int64), "ptrdiff_t", "intptr_t", "ssize_t")
	define(r.Type(Uint64), "size_t", "uintptr_t")
	define(r.scalar(KindInteger, 4, r.ABI.unsignedChar()), "wchar_t")
}

// Type returns the type with an ID.
func (r *Registry) Type(id ID) *Type { return r.types[id] }

// Count returns the lowest ID that no type has yet.
func (r *Registry) Count() int { return len(r.types) }

// Lookup returns the symbol with a name, or nil.
func (r *Registry) Lookup(name string) *Symbol { return r.symbols[name] }

func (r *Registry) add(template Type) *Type {
	if len(r.spare) == 0 {
		r.spare = make([]Type, 64)
	}
	t := &r.spare[0]
	r.spare, *t = r.spare[1:], template
	t.ID = ID(len(r.types))
	if t.Plain == nil {
		t.Plain = t
	}
	r.types = append(r.types, t)
	return t
}

func (r *Registry) intern(t Type) *Type {
	key := derivation{kind: t.Kind, unsigned: t.Unsigned, variable: t.Variable, size: int32(t.Size), length: int32(t.Length)}
	if t.Elem != nil {
		key.elem = t.Elem.ID
	}
	found := r.derived[key]
	if found == nil {
		found = r.add(t)
		r.derived[key] = found
	}
	return found
}

func (r *Registry) scalar(kind Kind, size int, unsigned bool) *Type {
	return r.intern(Type{Kind: kind, Size: size, Align: min(size, maxNaturalAlign), Unsigned: unsigned})
}

func (r *Registry) complexOf(part *Type) *Type {
	return r.intern(Type{Kind: KindComplex, Size: 2 * part.Size, Align: part.Align, Elem: part, Length: 2})
}

func (r *Registry) vectorOf(elem *Type, size int) *Type {
	return r.intern(Type{Kind: KindVector, Size: size, Align: min(size, maxNaturalAlign), Elem: elem, Length: size / elem.Size})
}

func (r *Registry) arrayOf(elem *Type, length int, variable bool) *Type {
	size := Unknown
	if length != Unknown {
		size = length * elem.Size
	}
	return r.intern(Type{
		Kind: KindArray, Qualifiers: elem.Qualifiers, Variable: variable,
		Size: size, Align: elem.Align, Elem: elem, Length: length,
	})
}

// PointerTo returns the type of a pointer to t.
func (r *Registry) PointerTo(t *Type) *Type {
	if t.pointer == nil {
		t.pointer = r.add(Type{Kind: KindPointer, Size: PointerSize, Align: PointerSize, Elem: t})
	}
	return t.pointer
}

// ReferenceTo returns the type of a reference to t.
func (r *Registry) ReferenceTo(t *Type) *Type {
	if t.reference == nil {
		t.reference = r.add(Type{Kind: KindReference, Qualifiers: Const, Size: PointerSize, Align: PointerSize, Elem: t})
	}
	return t.reference
}

// Decayed returns the pointer that an array or a function stands for, and any other type as it is.
func (r *Registry) Decayed(t *Type) *Type {
	switch t.Kind {
	case KindArray:
		return r.PointerTo(t.Elem)
	case KindFunction:
		return r.PointerTo(t)
	default:
		return t
	}
}

// FunctionOf returns a function type. It does not keep the slice.
func (r *Registry) FunctionOf(result *Type, parameters []*Type, variadic bool) *Type {
	key := binary.LittleEndian.AppendUint32(make([]byte, 0, 64), uint32(result.ID))
	for _, parameter := range parameters {
		key = binary.LittleEndian.AppendUint32(key, uint32(parameter.ID))
	}
	if variadic {
		key = append(key, 0)
	}
	t := r.functions[string(key)]
	if t == nil {
		signature := &Signature{Parameters: slices.Clone(parameters), Variadic: variadic}
		t = r.add(Type{Kind: KindFunction, Size: Unknown, Align: 1, Elem: result, Signature: signature})
		r.functions[string(key)] = t
	}
	return t
}

// Qualified returns t with more qualifiers.
func (r *Registry) Qualified(t *Type, qualifiers Qualifiers) *Type {
	switch {
	case qualifiers&^t.Qualifiers == 0 || t.Kind == KindFunction || t.Kind == KindReference:
		return t
	case t.Kind == KindArray:
		return r.aligned(r.arrayOf(r.Qualified(t.Elem, qualifiers), t.Length, t.Variable), t.forcedAlign)
	}
	return r.variant(t.Plain, t.Qualifiers|qualifiers, t.forcedAlign)
}

func (r *Registry) aligned(t *Type, align int) *Type {
	if align == 0 || t.Kind == KindFunction || t.Kind == KindReference {
		return t
	}
	return r.variant(t.Plain, t.Qualifiers, align)
}

func (r *Registry) variant(plain *Type, qualifiers Qualifiers, align int) *Type {
	for _, v := range plain.variants {
		if v.Qualifiers == qualifiers && v.forcedAlign == align {
			return v
		}
	}
	v := r.add(Type{
		Kind: plain.Kind, Qualifiers: qualifiers, forcedAlign: align,
		Length: plain.Length, Elem: plain.Elem, Plain: plain, Body: plain.Body,
	})
	v.followPlain()
	plain.variants = append(plain.variants, v)
	return v
}

// followPlain gives a variant the layout of its plain type.
func (t *Type) followPlain() {
	t.Size, t.Align, t.Unsigned, t.Variable = t.Plain.Size, t.Plain.Align, t.Plain.Unsigned, t.Plain.Variable
	if t.forcedAlign != 0 {
		t.Align = t.forcedAlign
	}
}

// complete gives a struct, union or enum its size.
func (t *Type) complete(size, align int) {
	t.Size, t.Align, t.defining = size, align, false
	for _, v := range t.variants {
		v.followPlain()
	}
}
