package capi

import (
	"unsafe"

	"moontrace/heap"
	"moontrace/libc"
)

// The types of C. Each fits a register, so that C's arguments reach a Go function as they are.
type (
	cInt      int32
	cBool     = cInt
	cSize     uintptr
	integer   int64 // lua_Integer
	pointer   = heap.Address
	cFunction = heap.Address
	cString   heap.Address
	luaState  = heap.Ptr[heap.Thread]
	// index names a place on the stack, counted from either end, or is a pseudo-index.
	index int32
	// typeCode is one of LUA_TNIL and its kin.
	typeCode int32
	// status is one of LUA_OK and its kin.
	status int32
)

// out is where C wants a result, unless it is NULL.
type out[T any] heap.Ptr[T]

func (o out[T]) set(v T) {
	if o != 0 {
		*heap.Ptr[T](o).Get() = v
	}
}

const (
	registryIndex index = -10000 - iota
	environmentIndex
	globalsIndex // Upvalues follow.
)

const (
	typeNone typeCode = iota - 1
	typeNil
	typeBoolean
	typeLightUserdata
	typeNumber
	typeString
	typeTable
	typeFunction
	typeUserdata
	typeThread
	typeProto
	typeCdata
)

// typeCodes has four bits for each heap.Type.
const typeCodes = uint64(typeString)<<(4*heap.TypeString) | uint64(typeTable)<<(4*heap.TypeTable) |
	uint64(typeFunction)<<(4*heap.TypeFunction) | uint64(typeUserdata)<<(4*heap.TypeUserdata) |
	uint64(typeThread)<<(4*heap.TypeThread) | uint64(typeCdata)<<(4*heap.TypeCdata) |
	uint64(typeLightUserdata)<<(4*heap.TypeLightUserdata) | uint64(typeNil)<<(4*heap.TypeNil) |
	uint64(typeBoolean)<<(4*heap.TypeBoolean) | uint64(typeNumber)<<(4*heap.TypeNumber)

func typeOf(v heap.Value) typeCode { return typeCode(typeCodes >> (4 * v.Type()) & 15) }

var typeNames = [...]string{
	"no value\x00", "nil\x00", "boolean\x00", "userdata\x00", "number\x00", "string\x00", "table\x00", "function\x00",
	"userdata\x00", "thread\x00", "proto\x00", "cdata\x00",
}

func (t typeCode) name() cString {
	if uint(t-typeNone) >= uint(len(typeNames)) {
		t = typeNone
	}
	return literal(typeNames[t-typeNone])
}

const (
	statusOK status = iota
	statusYield
	statusRuntime
	statusSyntax
	statusMemory
	statusHandler
	statusFile
)

// statusOf tells the kind of an error from its value.
func statusOf(raised heap.Value) status {
	if raised.IsString() {
		switch raised.Str().View() {
		case heap.ErrOutOfMemory.Error():
			return statusMemory
		case "error in error handling":
			return statusHandler
		}
	}
	return statusRuntime
}

func boolean(b bool) cBool {
	if b {
		return 1
	}
	return 0
}

// literal returns a constant that ends with a zero as a C string.
func literal(terminated string) cString {
	return cString(unsafe.Pointer(unsafe.StringData(terminated)))
}

// view returns the bytes of a C string without copying them.
func (c cString) view() string { return c.or("") }

// or is view with a default for NULL.
func (c cString) or(otherwise string) string {
	if c == 0 {
		return otherwise
	}
	return libc.TextAt(uintptr(c))
}

// text returns a view of some bytes.
func text(start pointer, n cSize) string { return unsafe.String(heap.Ptr[byte](start).Get(), n) }

// cString returns a string's bytes, which last as long as it does.
func (s *state) cString(v heap.Value) cString { return cString(s.CString(v.Str())) }
