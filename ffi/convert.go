package ffi

import (
	"math"

	"moontrace/ctype"
	"moontrace/heap"
	"moontrace/number"
)

// Method is the step from an operand to a C type.
type Method uint8

// The methods. Those before CopyBytes give a word, which storing narrows.
const (
	Keep             Method = iota
	Truncate                // A double, toward zero, to 64 signed bits.
	TruncateUnsigned        // Likewise, but from 2^63 on it is first lessened by 2^64.
	FromSigned              // To a double.
	FromUnsigned
	TestInteger // 1 unless it is 0.
	TestFloat
	NameToEnum  // The constant that a string names.
	NewCallback // From a Lua function.

	CopyBytes     // From the operand's place.
	CopyText      // With its zero, as far as there is room.
	FillFromTable // See Initializers.
	MakeComplex   // The real part by Part, and the imaginary one from a complex operand, or else 0.
	Splat         // Every element of a vector by Part.
)

// Conversion is the plan for making a C value of a Lua value.
type Conversion struct {
	Method Method
	// Scalar is the form of the result, if the method gives a word.
	Scalar Scalar
	From   Operand
	To     *ctype.Type
	Part   *Conversion
}

// Force says whether a conversion is a cast.
type Force uint8

// The forces.
const (
	Implicit Force = iota
	Cast
)

// PlanConversion returns nil if values of the class do not convert.
func (f *FFI) PlanConversion(to *ctype.Type, from Class, force Force) *Conversion {
	key := keyOf(Class(to.ID), from, uint8(force))
	c := f.conversions.find(key)
	if c == nil {
		if c = f.newConversion(to, from, force); c != nil {
			f.conversions.keep(key, c)
		}
	}
	return c
}

func (f *FFI) newConversion(to *ctype.Type, from Class, force Force) *Conversion {
	c := &Conversion{Scalar: ScalarOf(to), From: f.PlanOperand(from), To: to}
	var ok bool
	switch {
	case c.From.Fetch == FetchNothing:
		c.Method, ok = objectMethod(to, heap.Type(from))
	case c.Scalar == NoScalar:
		ok = f.planCompound(c, from)
	case to.IsPointer():
		c.Method, ok = pointerMethod(to, &c.From, force)
	default:
		c.Method, ok = numberMethod(to, &c.From, force)
	}
	if !ok {
		return nil
	}
	return c
}

func objectMethod(to *ctype.Type, from heap.Type) (Method, bool) {
	if from == heap.TypeFunction {
		return NewCallback, IsFunctionPointer(to) && !to.Elem.Variadic
	}
	return FillFromTable, from == heap.TypeTable && (hasElements(to) || to.IsRecord() && to.Size != ctype.Unknown)
}

func hasElements(t *ctype.Type) bool {
	return t.Kind == ctype.KindArray || t.Kind == ctype.KindVector || t.Kind == ctype.KindComplex
}

// IsFunctionPointer reports whether t points to a function.
func IsFunctionPointer(t *ctype.Type) bool {
	return t.IsPointer() && t.Size == ctype.PointerSize && t.Elem.Kind == ctype.KindFunction
}

// isAddress reports whether the operand's word is a pointer, or the address of an array.
func (o *Operand) isAddress() bool {
	return o.Type != nil && (o.Type.Kind == ctype.KindPointer || o.Type.Kind == ctype.KindArray)
}

// isNumber reports whether the operand's word is a number, or the real part of one.
func (o *Operand) isNumber() bool { return o.Scalar != NoScalar && !o.isAddress() }

func numberMethod(to *ctype.Type, from *Operand, force Force) (Method, bool) {
	float := from.Scalar.IsFloat()
	switch {
	case to.Kind == ctype.KindEnum && from.Fetch == FetchText:
		return NameToEnum, true
	case !from.isNumber():
		return Keep, force == Cast && from.isAddress() && to.Kind != ctype.KindFloat && to.Kind != ctype.KindBool
	case to.Kind == ctype.KindBool && float:
		return TestFloat, from.Type.Kind != ctype.KindComplex
	case to.Kind == ctype.KindBool:
		return TestInteger, true
	case float == (to.Kind == ctype.KindFloat):
		return Keep, true
	case float && ScalarOf(to) == U64:
		return TruncateUnsigned, true
	case float:
		return Truncate, true
	case from.Scalar == U64:
		return FromUnsigned, true
	}
	return FromSigned, true
}

func pointerMethod(to *ctype.Type, from *Operand, force Force) (Method, bool) {
	switch {
	case from.isAddress():
		return Keep, force == Cast || mayPointAt(to.Elem, from.Type.Elem)
	case from.Type.IsRecord():
		return Keep, force == Cast || mayPointAt(to.Elem, from.Type.Plain)
	case from.Fetch == FetchNumber:
		return Truncate, force == Cast
	}
	return Keep, force == Cast && from.Fetch == FetchLoad && (from.Type.Kind == ctype.KindInteger || from.Type.Kind == ctype.KindEnum)
}

// mayPointAt reports whether a pointer that declares some target may take the address of an object.
func mayPointAt(target, object *ctype.Type) bool {
	return object.Qualifiers&^target.Qualifiers == 0 &&
		(target.Kind == ctype.KindVoid || object.Kind == ctype.KindVoid || ctype.Similar(target, object))
}

// planCompound completes the plan for a type that is no scalar.
func (f *FFI) planCompound(c *Conversion, class Class) bool {
	to, from := c.To, c.From.Type
	c.Method = CopyBytes
	copyable := c.From.isCdata() && to.Size != ctype.Unknown && !to.Variable && to.Size == from.Size
	switch {
	case copyable && (to.Plain == from.Plain || to.Kind == ctype.KindVector && from.Kind == ctype.KindVector):
		return true
	case to.Kind == ctype.KindArray && c.From.Fetch == FetchText:
		c.Method = CopyText
		return to.Elem.Kind == ctype.KindInteger && to.Elem.Size == 1
	case to.Kind == ctype.KindArray:
		return copyable && from.Kind == ctype.KindArray && mayPointAt(to.Elem, from.Elem)
	case to.Kind == ctype.KindComplex:
		c.Method = MakeComplex
	case to.Kind == ctype.KindVector:
		c.Method = Splat
	default:
		return false
	}
	c.Part = f.PlanConversion(to.Elem, class, Implicit)
	return c.Part != nil && c.Part.Scalar != NoScalar && from.Kind != ctype.KindBool
}

// conversion returns the plan for a value, or raises an error about argument n, which may be 0.
func (f *FFI) conversion(to *ctype.Type, v heap.Value, force Force, n int) *Conversion {
	c := f.PlanConversion(to, f.ClassOf(v), force)
	if c == nil {
		f.failConversion(to, v, n)
	}
	return c
}

func (f *FFI) failConversion(to *ctype.Type, v heap.Value, n int) {
	if n == 0 || f.leaveOperator() {
		f.fail("%s", f.cannotConvert(to, v))
	}
	f.vm.ArgError(n, f.cannotConvert(to, v))
}

func (f *FFI) cannotConvert(to *ctype.Type, v heap.Value) string {
	return "cannot convert '" + f.describe(v) + "' to '" + f.Types.Spell(to) + "'"
}

// word runs a conversion to a scalar. The value is argument n of a function, unless n is 0.
func (f *FFI) word(c *Conversion, v heap.Value, n int) uint64 {
	word := uint64(v)
	if c.From.Fetch != FetchNumber {
		word = f.fetch(&c.From, v)
	}
	switch c.Method {
	case Keep:
		return word
	case Truncate:
		return uint64(number.Truncate(math.Float64frombits(word)))
	case TruncateUnsigned:
		return number.TruncateUnsigned(math.Float64frombits(word))
	case FromSigned:
		return math.Float64bits(float64(int64(word)))
	case FromUnsigned:
		return math.Float64bits(float64(word))
	case TestInteger:
		return truth(word != 0)
	case TestFloat:
		return truth(math.Float64frombits(word) != 0)
	case NameToEnum:
		member, ok := f.Types.Member(c.To, v.Str().View())
		if !ok {
			f.failConversion(c.To, v, n)
		}
		return uint64(member.Constant.Value)
	default:
		return uint64(f.callbackFor(c.To, v, n))
	}
}

// unbounded is the room at an address that is not known to lie in any object.
const unbounded = math.MaxInt

// store converts a value into memory. The room there limits an array of unknown length.
func (f *FFI) store(to *ctype.Type, at heap.Address, room int, v heap.Value, n int) {
	c := f.conversion(to, v, Implicit, n)
	switch c.Method {
	case CopyBytes:
		copy(BytesAt(at, to.Size), f.checkedBytes(c.From.Place(v), to.Size))
	case CopyText:
		if to.Size > 0 {
			room = to.Size
		}
		memory := BytesAt(at, min(room, v.Str().Len()+1))
		clear(memory[copy(memory, v.Str().View()):])
	case FillFromTable:
		f.fillFromTable(to, at, room, v.Table(), n)
	case MakeComplex:
		first, imaginary := f.word(c.Part, v, n), uint64(0)
		if from := &c.From; from.Type.Kind == ctype.KindComplex {
			imaginary = from.Scalar.Load(plus(from.Place(v), from.Type.Elem.Size))
		}
		c.Part.Scalar.Store(at, first)
		c.Part.Scalar.Store(plus(at, to.Elem.Size), imaginary)
	case Splat:
		c.Part.Scalar.Store(at, f.word(c.Part, v, n))
		Repeat(BytesAt(at, to.Size), to.Elem.Size)
	default:
		c.Scalar.Store(at, f.word(c, v, n))
	}
}

// storeField is store for what may be a bit field.
func (f *FFI) storeField(to *ctype.Type, bits ctype.Bits, at heap.Address, room int, v heap.Value, n int) {
	if bits.Width == 0 {
		f.store(to, at, room, v, n)
	} else {
		storeBits(at, bits, f.word(f.conversion(to, v, Implicit, n), v, n))
	}
}

// Result is what a C value becomes in Lua.
type Result uint8

// The results.
const (
	AsNothing Result = iota // It has no size, or is a long double.
	AsNumber
	AsBoolean
	AsBoxedWord // Cdata that holds the scalar.
	AsCopy      // Cdata that holds a copy of the bytes.
	AsReference // Cdata that holds the address.
)

// Reading is the plan for making a Lua value of a C value in memory.
type Reading struct {
	Result Result
	Scalar Scalar
	// Box is the type of any cdata.
	Box *ctype.Type
}

// PlanReading returns the plan for a type. Aggregates are read by reference.
func (f *FFI) PlanReading(t *ctype.Type) Reading {
	r := Reading{Result: AsNumber, Scalar: ScalarOf(t), Box: t.Plain}
	switch {
	case t.IsAggregate() || t.Kind == ctype.KindFunction:
		r.Result, r.Box = AsReference, f.Types.ReferenceTo(t)
	case t.Size == ctype.Unknown || t.Kind == ctype.KindFloat && r.Scalar == NoScalar:
		r.Result = AsNothing
	case r.Scalar == NoScalar:
		r.Result = AsCopy
	case t.Kind == ctype.KindBool:
		r.Result = AsBoolean
	case t.Kind != ctype.KindFloat && (t.Kind != ctype.KindInteger || t.Size == 8):
		r.Result = AsBoxedWord
	}
	return r
}

func (f *FFI) read(r *Reading, at heap.Address) heap.Value {
	switch r.Result {
	case AsReference:
		return f.boxWord(r.Box, uint64(at))
	case AsCopy:
		object := f.allocate(r.Box, r.Box.Size)
		copy(BytesAt(object.Data(), r.Box.Size), f.checkedBytes(at, r.Box.Size))
		return object.Value()
	case AsNothing:
		f.fail("cannot convert '%s' to 'double'", f.Types.Spell(r.Box))
	}
	return f.wordValue(r, r.Scalar.Load(f.checked(at)))
}

func (f *FFI) wordValue(r *Reading, word uint64) heap.Value {
	switch {
	case r.Result == AsBoxedWord:
		return f.boxWord(r.Box, word)
	case r.Result == AsBoolean:
		return heap.Bool(word != 0)
	case r.Scalar.IsFloat():
		return heap.ForeignNumber(math.Float64frombits(word))
	}
	return heap.Int(int(word))
}

// constantValue returns a number, unless the constant needs 64 bits.
func (f *FFI) constantValue(constant *ctype.Symbol) heap.Value {
	r := f.PlanReading(constant.Type)
	return f.wordValue(&r, uint64(constant.Value))
}
