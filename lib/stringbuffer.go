package lib

import (
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib/buffer"
	"moontrace/number"
)

var bufferFunctions = []interp.Builtin{
	{Name: "new", Func: bufferNew},
	{Name: "encode", Func: bufferEncode, Intrinsic: interp.Leaf},
	{Name: "decode", Func: bufferDecode, Intrinsic: interp.Leaf},
}

var bufferMethods = []interp.Builtin{
	{Name: "free", Func: bufferFree, Intrinsic: interp.Leaf},
	{Name: "reset", Func: bufferReset, Intrinsic: interp.BufferReset},
	{Name: "skip", Func: bufferSkip, Intrinsic: interp.BufferSkip},
	{Name: "set", Func: bufferSet, Intrinsic: interp.Leaf},
	{Name: "put", Func: bufferPut, Intrinsic: interp.BufferPut},
	{Name: "putf", Func: bufferPutFormatted, Intrinsic: interp.Leaf},
	{Name: "putcdata", Func: bufferPutCdata, Intrinsic: interp.Leaf},
	{Name: "reserve", Func: bufferReserve, Intrinsic: interp.Leaf},
	{Name: "commit", Func: bufferCommit, Intrinsic: interp.Leaf},
	{Name: "ref", Func: func(vm *interp.VM) int { b := CheckBuffer(vm); return returnSpan(vm, b.Address(), b.Len()) }},
	{Name: "get", Func: bufferGet, Intrinsic: interp.BufferGet},
	{Name: "encode", Func: bufferPutEncoded, Intrinsic: interp.Leaf},
	{Name: "decode", Func: bufferGetDecoded, Intrinsic: interp.Leaf},
	{Name: "tostring", Func: bufferToString, Intrinsic: interp.Leaf},
	{Name: "__tostring", Func: bufferToString, Intrinsic: interp.Leaf},
	{Name: "__len", Func: bufferLength, Intrinsic: interp.BufferLength},
}

func openBuffer(vm *interp.VM) heap.Value {
	l := Of(vm)
	l.BufferMetatable()
	return l.NewModule(bufferFunctions).Value()
}

// BufferMetatable returns the metatable of string buffers, which also holds their methods.
func (l *Library) BufferMetatable() *heap.Table {
	if l.bufferMeta == nil {
		l.bufferMeta = l.VM.NewTable(0, len(bufferMethods)+2)
		l.Define(l.bufferMeta, bufferMethods, l.bufferMeta.Value())
		l.VM.Pin(l.bufferMeta.Value())
		l.VM.Define(l.bufferMeta, "__index", l.bufferMeta.Value())
		l.VM.Define(l.bufferMeta, "__metatable", l.VM.Str("buffer"))
	}
	return l.bufferMeta
}

// BufferOf returns the string buffer that a value is, or nil.
func (l *Library) BufferOf(v heap.Value) *buffer.Buffer {
	if v.IsUserdata() && l.bufferMeta != nil && v.Userdata().Meta.Get() == l.bufferMeta && buffer.IsIntact(v.Userdata()) {
		return buffer.In(v.Userdata())
	}
	return nil
}

// CheckBuffer returns the first argument, which must be a string buffer.
func CheckBuffer(vm *interp.VM) *buffer.Buffer {
	b := Of(vm).BufferOf(vm.Arg(1))
	if b == nil {
		vm.TypeError(1, "buffer")
	}
	return b
}

// CheckSize returns argument n, a number of bytes.
func CheckSize(vm *interp.VM, n int) int {
	if size, ok := quickInt(vm.Arg(n)); ok && uint(size) <= heap.MaxStringLength {
		return size
	}
	size, wide := wideInteger(vm, vm.Arg(n))
	if !wide {
		if !vm.Arg(n).IsNumber() {
			vm.TypeError(n, "number")
		}
		size = uint64(vm.CheckInt(n))
	}
	if size > heap.MaxStringLength {
		vm.ArgError(n, "number out of range")
	}
	return int(size)
}

// checkExactString is CheckString without the conversion of numbers.
func checkExactString(vm *interp.VM, n int) *heap.String {
	if !vm.Arg(n).IsString() {
		vm.TypeError(n, "string")
	}
	return vm.Arg(n).Str()
}

func raiseIf(vm *interp.VM, err error) {
	if err != nil {
		vm.Errorf("%v", err)
	}
}

func bufferNew(vm *interp.VM) int {
	size, optionsAt := 0, 1
	if first := vm.Arg(1); !first.IsTable() {
		if optionsAt++; first != heap.Nil {
			size = CheckSize(vm, 1)
		}
	}
	var dictionaries buffer.Dictionaries
	if optionsAt <= vm.ArgCount() {
		options := vm.CheckTable(optionsAt)
		dictionaries.Keys = optionalDictionary(vm, vm.Field(options, "dict"), heap.TypeString)
		dictionaries.Metatables = optionalDictionary(vm, vm.Field(options, "metatable"), heap.TypeTable)
	}
	u := buffer.New(&vm.Heap, dictionaries)
	u.Meta = heap.PtrTo(Of(vm).bufferMeta)
	buffer.In(u).Reserve(&vm.Heap, size)
	return vm.Return(u.Value())
}

func optionalDictionary(vm *interp.VM, list heap.Value, of heap.Type) *heap.Table {
	if !list.IsTable() {
		return nil
	}
	raiseIf(vm, buffer.Index(&vm.Heap, list.Table(), of))
	return list.Table()
}

func bufferFree(vm *interp.VM) int {
	CheckBuffer(vm).Borrow(&vm.Heap, heap.Nil, 0, 0)
	return vm.Return(vm.Arg(1))
}

func bufferReset(vm *interp.VM) int {
	CheckBuffer(vm).Skip(heap.MaxStringLength)
	return vm.Return(vm.Arg(1))
}

func bufferSkip(vm *interp.VM) int {
	CheckBuffer(vm).Skip(CheckSize(vm, 2))
	return vm.Return(vm.Arg(1))
}

func bufferSet(vm *interp.VM) int {
	if vm.Arg(2).IsCdata() {
		b := CheckBuffer(vm)
		address, length := checkSpan(vm)
		b.Borrow(&vm.Heap, vm.Arg(2), address, length)
		return vm.Return(vm.Arg(1))
	}
	b, s := CheckBuffer(vm), checkExactString(vm, 2)
	b.Borrow(&vm.Heap, s.Value(), s.Data, s.Len())
	return vm.Return(vm.Arg(1))
}

// writeScratch adds to a buffer what was built in the scratch buffer, and returns the first argument.
func (l *Library) writeScratch(b *buffer.Buffer, out []byte) int {
	b.Write(&l.VM.Heap, out)
	l.keepScratch(out)
	return l.VM.Return(l.VM.Arg(1))
}

func appendToBuffer(vm *interp.VM, b *buffer.Buffer, v heap.Value) {
	if v.IsString() {
		b.WriteString(&vm.Heap, v.Str().View())
		return
	}
	if len(b.Room()) < number.MaxLength {
		b.Reserve(&vm.Heap, number.MaxLength)
	}
	b.Commit(len(number.Append(b.Room()[:0], v.Float())))
}

func bufferPut(vm *interp.VM) int {
	l, b := Of(vm), CheckBuffer(vm)
	for n := 2; n <= vm.ArgCount(); n++ {
		v := vm.Arg(n)
		if isText(v) {
			appendToBuffer(vm, b, v)
			continue
		}
		v = l.throughToString(v)
		switch other := l.BufferOf(v); {
		case isText(v):
			appendToBuffer(vm, b, v)
		case other == b:
			vm.ArgError(n, "cannot put buffer into itself")
		case other != nil:
			b.WriteString(&vm.Heap, other.View())
		default:
			vm.Args()[n-1] = v
			vm.TypeError(n, "string/number/__tostring")
		}
	}
	return vm.Return(vm.Arg(1))
}

func bufferPutFormatted(vm *interp.VM) int {
	l := Of(vm)
	return l.writeScratch(CheckBuffer(vm), l.appendFormatted(l.scratch(), 2))
}

func bufferGet(vm *interp.VM) int {
	b := CheckBuffer(vm)
	fillArguments(vm, 2)
	for n := 2; n <= vm.ArgCount(); n++ {
		length := b.Len()
		if vm.Arg(n) != heap.Nil {
			length = CheckSize(vm, n)
		}
		vm.Args()[n-1] = b.Take(&vm.Heap, length).Value()
	}
	return vm.ArgCount() - 1
}

func bufferToString(vm *interp.VM) int { return vm.Return(vm.Str(CheckBuffer(vm).View())) }

func bufferLength(vm *interp.VM) int { return vm.Return(heap.Int(CheckBuffer(vm).Len())) }

// encoded serializes argument n into the scratch buffer.
func (l *Library) encoded(n int, dictionaries buffer.Dictionaries) []byte {
	out, err := buffer.Encode(&l.VM.Heap, l.VM.Foreign, l.scratch(), l.VM.CheckAny(n), dictionaries)
	raiseIf(l.VM, err)
	return out
}

func bufferEncode(vm *interp.VM) int {
	l := Of(vm)
	return vm.Return(l.finish(l.encoded(1, buffer.Dictionaries{})))
}

func bufferPutEncoded(vm *interp.VM) int {
	l, b := Of(vm), CheckBuffer(vm)
	return l.writeScratch(b, l.encoded(2, b.Dictionaries()))
}

func bufferDecode(vm *interp.VM) int {
	input := checkExactString(vm, 1).View()
	v, length, err := buffer.Decode(&vm.Heap, vm.Foreign, input, buffer.Dictionaries{})
	if err == nil && length < len(input) {
		err = buffer.ErrLeftOver
	}
	raiseIf(vm, err)
	return vm.Return(v)
}

func bufferGetDecoded(vm *interp.VM) int {
	b := CheckBuffer(vm)
	v, length, err := buffer.Decode(&vm.Heap, vm.Foreign, b.View(), b.Dictionaries())
	raiseIf(vm, err)
	b.Skip(length)
	return vm.Return(v)
}
