package lib

import (
	"math"
	"math/bits"
	"strconv"
	"strings"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib/format"
	"moontrace/number"
)

// isText reports whether a value is a string, or a number that can stand for one.
func isText(v heap.Value) bool { return v.IsString() || v.IsNumber() }

// wideInteger returns the bits of an int64_t or a uint64_t.
func wideInteger(vm *interp.VM, v heap.Value) (uint64, bool) {
	if !v.IsCdata() {
		return 0, false
	}
	wide, ok := vm.Foreign.Unbox(v)
	return wide.Words[0], ok && wide.Kind != heap.WideComplex
}

// beforeZero returns as much of a text as C would see.
func beforeZero(text string) string {
	text, _, _ = strings.Cut(text, "\x00")
	return text
}

func baseToNumber(vm *interp.VM) int {
	const decimal, maxBase = 10, 36
	var f float64
	var ok bool
	if v := vm.Arg(1); v.IsString() && vm.ArgCount() == 1 {
		f, ok = number.Parse(v.Str().View())
	} else if base := vm.OptInt(2, decimal); base == decimal {
		if v := vm.Arg(1); v.IsCdata() {
			return vm.Return(vm.Foreign.Number(v))
		}
		f, ok = interp.ToNumber(vm.CheckAny(1))
	} else {
		text := vm.CheckString(1).View()
		if base < 2 || base > maxBase {
			vm.ArgError(2, "base out of range")
		}
		f, ok = parseInBase(text, base)
	}
	if !ok {
		return vm.Return(heap.Nil)
	}
	return vm.Return(heap.Number(f))
}

// parseInBase reads a whole number with an optional sign. Its size stops growing at 64 bits.
func parseInBase(text string, base int) (float64, bool) {
	text, negative := strings.CutPrefix(skipSpaces(text), "-")
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	if base == 16 && (strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0X")) {
		text = text[2:]
	}
	size, length := uint64(0), 0
	for ; length < len(text) && digitValue(text[length]) < base; length++ {
		high, low := bits.Mul64(size, uint64(base))
		if size = low + uint64(digitValue(text[length])); high != 0 || size < low {
			size = math.MaxUint64
		}
	}
	rest := skipSpaces(text[length:])
	ok := length > 0 && (rest == "" || rest[0] == 0)
	if negative {
		return -float64(size), ok
	}
	return float64(size), ok
}

func skipSpaces(text string) string {
	for text != "" && (text[0] == ' ' || '\t' <= text[0] && text[0] <= '\r') {
		text = text[1:]
	}
	return text
}

// digitValue returns what a digit or letter is worth, and more than any for other bytes.
func digitValue(c byte) int {
	if '0' <= c && c <= '9' {
		return int(c - '0')
	}
	return int(c|('a'-'A')-'a') + 10
}

func baseToString(vm *interp.VM) int {
	v := vm.CheckAny(1)
	if handler := vm.Metamethod(v, interp.MetaToString); handler != heap.Nil {
		vm.Pop(vm.ArgCount() - 1)
		return vm.TailCall(handler)
	}
	return vm.Return(RawString(vm, v).Value())
}

// RawString returns what tostring makes of a value that has no __tostring.
func RawString(vm *interp.VM, v heap.Value) *heap.String {
	switch {
	case v.IsString():
		return v.Str()
	case v.IsNumber():
		return vm.NumberString(v.Float())
	case v == heap.Nil:
		return vm.TypeNames[heap.TypeNil].Str()
	case v == heap.True || v == heap.False:
		return vm.NewString(strconv.FormatBool(v == heap.True))
	}
	var room [heap.MaxShortString]byte
	text := append(append(room[:0], v.Type().String()...), ": "...)
	if v.IsFunction() && !v.Function().IsClosure() && v.Function().UpvalueCount == 0 && v.Function().CFunction() == 0 {
		return vm.NewStringBytes(strconv.AppendUint(append(text, "builtin#"...), uint64(v.Function().Builtin), 10))
	}
	return vm.NewStringBytes(format.AppendPointer(text, PointerOf(v)))
}

// PointerOf returns the address that %p shows for a value, or 0.
func PointerOf(v heap.Value) uintptr {
	switch {
	case v.IsUserdata():
		return uintptr(v.Userdata().Data())
	case v.IsCdata():
		return uintptr(v.Cdata().Data())
	case v.Tag() == heap.TagLightUserdata:
		return uintptr(v.Light())
	case v.IsCollectable():
		return uintptr(v.Address())
	}
	return 0
}
