package moontrace

import (
	"fmt"
	"strconv"
	"strings"

	"moontrace/heap"
	"moontrace/number"
)

// Type is the type of a Lua value.
type Type uint8

// The types.
const (
	TypeNil Type = iota
	TypeBoolean
	TypeNumber
	TypeString
	TypeTable
	TypeFunction
	TypeUserdata
	TypeThread
	TypeCdata
)

var typeNames = [...]string{"nil", "boolean", "number", "string", "table", "function", "userdata", "thread", "cdata"}

var typesOfHeap = [heap.TypeCount]Type{
	heap.TypeNil: TypeNil, heap.TypeBoolean: TypeBoolean, heap.TypeNumber: TypeNumber, heap.TypeString: TypeString,
	heap.TypeTable: TypeTable, heap.TypeFunction: TypeFunction, heap.TypeUserdata: TypeUserdata,
	heap.TypeLightUserdata: TypeUserdata, heap.TypeThread: TypeThread, heap.TypeCdata: TypeCdata,
}

// String returns what Lua's function `type` does.
func (t Type) String() string {
	if int(t) >= len(typeNames) {
		return "Type(" + strconv.Itoa(int(t)) + ")"
	}
	return typeNames[t]
}

// Value is a Lua value. The zero Value is nil. Nil, booleans, numbers and strings are plain data, good in any state
// and after their own has closed. Anything else is a handle, which keeps its object alive for as long as Go holds it.
// Two handles of one object are ==.
type Value struct {
	// inverted is the complement of a value that is no object, so that zero is nil.
	inverted heap.Value
	text     string
	handle   *handle
}

// anyString stands in a Value for its text.
const anyString = heap.Value(heap.TagString) << heap.TagShift

// BoolValue returns a boolean.
func BoolValue(b bool) Value { return Value{inverted: ^heap.Bool(b)} }

// NumberValue returns a number.
func NumberValue(f float64) Value { return Value{inverted: ^heap.ForeignNumber(f)} }

// StringValue returns a string.
func StringValue(text string) Value { return Value{inverted: ^anyString, text: text} }

func (v Value) bits() heap.Value {
	if v.handle != nil {
		return v.handle.object
	}
	return ^v.inverted
}

// export returns the Value for a value of the VM.
func (s *State) export(v heap.Value) Value {
	switch {
	case isScalar(v):
		return Value{inverted: ^v}
	case v.IsString():
		return StringValue(s.copies.of(v.Str()))
	}
	return Value{handle: s.handles.of(v)}
}

func isScalar(v heap.Value) bool { return v.IsNumber() || v.Tag() == heap.TagPrimitive }

// copySet has the latest copies of short strings, since the same keys and names tend to come out again and again.
type copySet [31]string

func (set *copySet) of(text *heap.String) string {
	if text.IsLong() {
		return strings.Clone(text.View())
	}
	kept := &set[uint32(heap.PtrTo(text))%uint32(len(set))]
	if *kept != text.View() {
		*kept = strings.Clone(text.View())
	}
	return *kept
}

// restore is the inverse of export.
func (s *State) restore(v Value) (heap.Value, error) {
	switch {
	case v.handle != nil && v.handle.state != s:
		return heap.Nil, ErrOtherState
	case v.bits() == anyString:
		return s.vm.Str(v.text), nil
	}
	return v.bits(), nil
}

// is reports whether a value of the VM is the one that v stands for.
func (v Value) is(other heap.Value) bool {
	return v.bits() == other || v.bits() == anyString && other.IsString() && other.Str().View() == v.text
}

// Type returns the value's type.
func (v Value) Type() Type { return typesOfHeap[v.bits().Type()] }

// IsNil reports whether the value is nil.
func (v Value) IsNil() bool { return v.bits() == heap.Nil }

// Truthy reports whether the value is neither nil nor false.
func (v Value) Truthy() bool { return v.bits().Truthy() }

// Number returns the value if it is a number.
func (v Value) Number() (float64, bool) {
	if bits := v.bits(); bits.IsNumber() {
		return bits.Float(), true
	}
	return 0, false
}

// Int returns the value if it is a whole number that an int holds.
func (v Value) Int() (int, bool) {
	f := v.bits().Float()
	if i := number.Truncate(f); float64(i) == f {
		return int(i), true
	}
	return 0, false
}

// Text returns the value if it is a string.
func (v Value) Text() (string, bool) { return v.text, v.bits() == anyString }

// Table returns the value if it is a table.
func (v Value) Table() (Table, bool) { return Table{v.handleOf(TypeTable)}, v.Type() == TypeTable }

// Function returns the value if it is a function.
func (v Value) Function() (Function, bool) {
	return Function{v.handleOf(TypeFunction)}, v.Type() == TypeFunction
}

// Userdata returns the value if it is a userdata.
func (v Value) Userdata() (Userdata, bool) {
	return Userdata{v.handleOf(TypeUserdata)}, v.Type() == TypeUserdata
}

func (v Value) handleOf(wanted Type) *handle {
	if v.Type() != wanted {
		return nil
	}
	return v.handle
}

// String returns what Lua's tostring does, without metamethods.
func (v Value) String() string {
	switch v.Type() {
	case TypeNil:
		return "nil"
	case TypeBoolean:
		return strconv.FormatBool(v.Truthy())
	case TypeNumber:
		return string(number.Append(nil, v.bits().Float()))
	case TypeString:
		return v.text
	}
	return fmt.Sprintf("%s: 0x%08x", v.Type(), v.bits().Address())
}
