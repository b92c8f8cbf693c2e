package lib

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"sync"

	"moontrace/bytecode"
	"moontrace/heap"
	"moontrace/interp"
)

var stringFunctions = []interp.Builtin{
	{Name: "len", Func: stringLen, Intrinsic: interp.StringLen},
	{Name: "byte", Func: stringByte, Intrinsic: interp.StringByte},
	{Name: "char", Func: stringChar, Intrinsic: interp.StringChar},
	{Name: "sub", Func: stringSub, Intrinsic: interp.StringSub},
	{Name: "rep", Func: stringRep, Intrinsic: interp.Leaf},
	{Name: "reverse", Func: stringReverse, Intrinsic: interp.Leaf},
	{Name: "lower", Func: func(vm *interp.VM) int { return vm.Return(lower(vm, vm.CheckString(1)).Value()) }, Intrinsic: interp.StringMap, Direct: lower},
	{Name: "upper", Func: func(vm *interp.VM) int { return vm.Return(upper(vm, vm.CheckString(1)).Value()) }, Intrinsic: interp.StringMap, Direct: upper},
	{Name: "dump", Func: stringDump, Intrinsic: interp.Leaf},
	{Name: "find", Func: stringFind, Intrinsic: interp.StringFind, Direct: findDirectly},
	{Name: "match", Func: stringMatch, Intrinsic: interp.StringMatch, Direct: matchDirectly},
	{Name: "gmatch", Func: stringGMatch, Intrinsic: interp.Leaf},
	{Name: "gsub", Func: stringGSub, Intrinsic: interp.StringGSub, Direct: gsubDirectly},
	{Name: "format", Func: stringFormat, Intrinsic: interp.Leaf},
}

func openString(l *Library) {
	vm := l.VM
	meta := vm.NewTable(0, 1)
	vm.Define(meta, "__index", l.Register("string", stringFunctions).Value())
	vm.SetMetatableOf(vm.Empty, meta)
	l.matcher.Poll, l.directMatcher.Poll = vm.Poll, refuseLongSearch
	l.Preload("string.buffer", openBuffer)
}

func stringLen(vm *interp.VM) int {
	fillArguments(vm, 1)
	return vm.Return(heap.Int(vm.CheckString(1).Len()))
}

// quickInt is for the hottest builtins: it inlines, and does the work of CheckInt if a value is a 32-bit integer.
func quickInt(v heap.Value) (int, bool) {
	i := int32(v.Float())
	return int(i), float64(i) == v.Float()
}

// byteCodes has the number of each byte. A load is quicker than a conversion.
var byteCodes = sync.OnceValue(func() *[256]heap.Value {
	codes := new([256]heap.Value)
	for i := range codes {
		codes[i] = heap.Int(i)
	}
	return codes
})

func stringByte(vm *interp.VM) int {
	s, first := vm.CheckString(1), vm.OptInt(2, 1)
	from, to := s.Span(first, vm.OptInt(3, first))
	switch text := s.View()[from:to]; {
	case len(text) == 1:
		vm.Return(heap.Int(int(text[0])))
	case len(text) > maxResults:
		vm.Errorf("string slice too long")
	default:
		room, codes := pushRoom(vm, len(text))[:len(text)], byteCodes()
		for i := range room {
			room[i] = codes[text[i]]
		}
	}
	return to - from
}

func stringChar(vm *interp.VM) int {
	room := vm.BeginString(vm.ArgCount())
	for i := range room {
		code, ok := quickInt(*vm.Base.At(i))
		if !ok {
			code = vm.CheckInt(i + 1)
		}
		if room[i] = byte(code); int(room[i]) != code {
			vm.ArgError(i+1, "invalid value")
		}
	}
	return vm.Return(vm.EndString().Value())
}

func stringSub(vm *interp.VM) int {
	s := vm.Arg(1)
	first, firstOK := quickInt(vm.Arg(2))
	last, lastOK := -1, true
	if v := vm.Arg(3); v != heap.Nil {
		last, lastOK = quickInt(v)
	}
	if !s.IsString() || !firstOK || !lastOK {
		s, first, last = vm.CheckString(1).Value(), vm.CheckInt(2), vm.OptInt(3, -1)
	}
	from, to := s.Str().Span(first, last)
	return vm.Return(substring(vm, s.Str(), from, to))
}

func substring(vm *interp.VM, s *heap.String, from, to int) heap.Value {
	if to == from+1 {
		return vm.Bytes[s.View()[from]]
	}
	return vm.Sub(s, from, to).Value()
}

func stringRep(vm *interp.VM) int {
	const maxCopy = 16 << 10 // So that the source of each copy stays in the cache.
	text, count, separator := vm.CheckString(1).View(), vm.CheckInt(2), vm.OptString(3, "")
	if count <= 0 {
		return vm.Return(vm.Empty)
	}
	room := vm.BeginString(count*(len(text)+len(separator)) - len(separator))
	done := copy(room, text)
	done += copy(room[done:], separator)
	for period := done; done < len(room); {
		if done += copy(room[done:], room[:period]); done <= maxCopy {
			period = done
		}
	}
	return vm.Return(vm.EndString().Value())
}

const wordSize = 8

func stringReverse(vm *interp.VM) int {
	text := vm.CheckString(1).View()
	room := vm.BeginString(len(text))
	for ; len(text) >= wordSize; text, room = text[:len(text)-wordSize], room[wordSize:] {
		binary.LittleEndian.PutUint64(room, bits.ReverseBytes64(loadWord(text[len(text)-wordSize:])))
	}
	for i := range room {
		room[i] = text[len(text)-1-i]
	}
	return vm.Return(vm.EndString().Value())
}

func loadWord(text string) uint64 { return binary.LittleEndian.Uint64([]byte(text[:wordSize])) }

func lower(vm *interp.VM, s *heap.String) *heap.String { return flipCase(vm, s.View(), 'A') }

func upper(vm *interp.VM, s *heap.String) *heap.String { return flipCase(vm, s.View(), 'a') }

// flipCase returns the first argument with the other case for the 26 letters from some letter on.
func flipCase(vm *interp.VM, text string, first byte) *heap.String {
	const (
		letters  = 26
		caseBit  = 'a' - 'A'
		eachByte = 0x0101010101010101
		topBits  = 0x80 * eachByte
	)
	room := vm.BeginString(len(text))
	// Adding these to seven bits carries into the eighth from the first letter on, and after the last.
	fromFirst, afterLast := uint64(0x80-first)*eachByte, uint64(0x80-first-letters)*eachByte
	for ; len(text) >= wordSize; text, room = text[wordSize:], room[wordSize:] {
		word := loadWord(text)
		low := word &^ topBits
		isLetter := (low + fromFirst) &^ (low + afterLast) &^ word & topBits
		binary.LittleEndian.PutUint64(room, word^isLetter/(0x80/caseBit))
	}
	for i := range room {
		c := text[i]
		if c-first < letters {
			c ^= caseBit
		}
		room[i] = c
	}
	return vm.EndString()
}

func stringDump(vm *interp.VM) int {
	proto := vm.ProtoOf(vm.CheckFunction(1))
	if proto == nil {
		vm.Errorf("unable to dump given function")
	}
	options := bytecode.DumpOptions{Strip: vm.Arg(2).Truthy()}
	if mode := vm.Arg(2); mode.IsString() {
		options.Strip = strings.Contains(mode.Str().View(), "s")
		options.Deterministic = strings.Contains(mode.Str().View(), "d")
	}
	l := Of(vm)
	dump := bytecode.AppendDump(l.scratch(), proto.Prototype, options)
	l.keepScratch(dump)
	return vm.Return(vm.NewStringBytes(dump).Value())
}
