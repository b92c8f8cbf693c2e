package heap

import (
	"math"
	"unsafe"
)

// Value is a Lua value in eight NaN-boxed bytes. A number is its own IEEE bits.
// Anything else has a Tag in its top 17 bits and a payload in the other 47.
//
// Seen as a float64, every non-number is a NaN, so arithmetic on a non-number yields NaN.
type Value uint64

// Tag is the top 17 bits of a Value that is not a number.
type Tag uint32

// TagShift is the position of the tag, and so the width of an address.
const TagShift = 47

// The tags. They lie above the two NaNs that hardware produces, and collectable ones are adjacent.
const (
	TagString Tag = 0x1fff8 + iota
	TagTable
	TagFunction
	TagUserdata
	TagThread
	TagCdata
	TagLightUserdata
	TagPrimitive
)

// The primitives. As signed integers they are -1, -2 and -3, which fit any instruction's immediate.
const (
	Nil   Value = math.MaxUint64
	False Value = Nil - 1
	True  Value = Nil - 2
)

const (
	// FirstTagged is the lowest Value that is not a number.
	FirstTagged = Value(TagString) << TagShift
	// PayloadMask selects the address in a Value.
	PayloadMask = 1<<TagShift - 1
	// ValueSize is the size of a Value in bytes.
	ValueSize = 8

	canonicalNaN Value = 0xfff8 << 48
)

// Type is a Lua type, as the function `type` tells them apart, with light userdata on its own.
type Type uint8

// The types. The first seven are in the order of their tags.
const (
	TypeString Type = iota
	TypeTable
	TypeFunction
	TypeUserdata
	TypeThread
	TypeCdata
	TypeLightUserdata
	TypeNil
	TypeBoolean
	TypeNumber
	TypeCount
)

var typeNames = [TypeCount]string{
	TypeString: "string", TypeTable: "table", TypeFunction: "function", TypeUserdata: "userdata",
	TypeThread: "thread", TypeCdata: "cdata", TypeLightUserdata: "userdata",
	TypeNil: "nil", TypeBoolean: "boolean", TypeNumber: "number",
}

func (t Type) String() string { return typeNames[t] }

// Number boxes the result of arithmetic on Lua numbers. Use ForeignNumber for any other float.
func Number(f float64) Value { return Value(math.Float64bits(f)) }

// ForeignNumber boxes a float from outside, whose NaN payload could pass for a tag.
func ForeignNumber(f float64) Value {
	if math.IsNaN(f) {
		return canonicalNaN
	}
	return Number(f)
}

// Int boxes an integer as a number.
func Int(i int) Value { return Number(float64(i)) }

// Bool boxes a boolean.
func Bool(b bool) Value {
	if b {
		return True
	}
	return False
}

// Tagged boxes an address.
func Tagged(tag Tag, address Address) Value { return Value(tag)<<TagShift | Value(address) }

// Tag returns the top bits of v, which mean nothing for a number.
func (v Value) Tag() Tag { return Tag(v >> TagShift) }

// Type returns the Lua type of v.
func (v Value) Type() Type {
	switch {
	case v.IsNumber():
		return TypeNumber
	case v == True || v == False:
		return TypeBoolean
	}
	return Type(v.Tag() - TagString)
}

// Truthy reports whether v is neither nil nor false.
func (v Value) Truthy() bool { return v < False }

// IsNumber reports whether v is a number.
func (v Value) IsNumber() bool { return v < FirstTagged }

// IsString reports whether v is a string.
func (v Value) IsString() bool { return v.Tag() == TagString }

// IsTable reports whether v is a table.
func (v Value) IsTable() bool { return v.Tag() == TagTable }

// IsFunction reports whether v is a function.
func (v Value) IsFunction() bool { return v.Tag() == TagFunction }

// IsUserdata reports whether v is a full userdata.
func (v Value) IsUserdata() bool { return v.Tag() == TagUserdata }

// IsThread reports whether v is a coroutine.
func (v Value) IsThread() bool { return v.Tag() == TagThread }

// IsCollectable reports whether v refers to an object in the heap.
func (v Value) IsCollectable() bool { return v.Tag()-TagString <= TagCdata-TagString }

// Float returns the number in v, or NaN when v is no number.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v)) }

// Address returns the payload of a value that is not a number.
func (v Value) Address() Address { return Address(v & PayloadMask) }

// Header returns the object that a collectable value refers to.
func (v Value) Header() *Header { return (*Header)(v.Address().Pointer()) }

// Str returns the string in v, which must be one.
func (v Value) Str() *String { return (*String)(v.Address().Pointer()) }

// Table returns the table in v, which must be one.
func (v Value) Table() *Table { return (*Table)(v.Address().Pointer()) }

// Function returns the function in v, which must be one.
func (v Value) Function() *Function { return (*Function)(v.Address().Pointer()) }

// Userdata returns the userdata in v, which must be one.
func (v Value) Userdata() *Userdata { return (*Userdata)(v.Address().Pointer()) }

// Thread returns the coroutine in v, which must be one.
func (v Value) Thread() *Thread { return (*Thread)(v.Address().Pointer()) }

// RawEqual compares two values without metamethods.
func RawEqual(a, b Value) bool {
	switch {
	case a.IsNumber():
		return a.Float() == b.Float()
	case a == b:
		return true
	}
	return a.IsString() && b.IsString() && a.Str().IsLong() && a.Str().View() == b.Str().View()
}

// Address is a place in memory that Go's collector does not manage.
type Address uintptr

// Pointer turns the address into a pointer. Never compare that with nil: the compiler takes it for unequal.
//
//go:nocheckptr
func (a Address) Pointer() unsafe.Pointer { return unsafe.Add(nil, a) }

// Ptr is a typed Address. Objects hold these, not Go pointers, so that storing one runs no Go write barrier.
type Ptr[T any] Address

// PtrTo returns the address of an object in the heap.
func PtrTo[T any](p *T) Ptr[T] { return Ptr[T](unsafe.Pointer(p)) }

// Get returns the object, or nil for the zero Ptr.
func (p Ptr[T]) Get() *T { return (*T)(convert(p)) }

// convert is Address.Pointer for an address that may be 0, or that is to start a slice: Go's compiler has
// crashed on a copy of constant size through the result of unsafe.Add(nil, a).
//
//go:nocheckptr
func convert[A ~uintptr](a A) unsafe.Pointer { return unsafe.Pointer(a) }

// Slots is the address of a run of values: a frame, an array part or a table's fields.
type Slots Address

// At returns the place of value i, which may be negative.
func (s Slots) At(i int) *Value { return (*Value)(unsafe.Add(nil, s+Slots(i*ValueSize))) }

// Plus returns the run that starts i values further on.
func (s Slots) Plus(i int) Slots { return s + Slots(i*ValueSize) }

// Minus returns the number of values from other up to s.
func (s Slots) Minus(other Slots) int { return int(s-other) >> 3 }

// First returns the first n values.
func (s Slots) First(n int) []Value { return unsafe.Slice((*Value)(convert(s)), n) }
