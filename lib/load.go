package lib

import (
	"errors"

	"moontrace/bytecode"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/syntax"
)

func baseLoad(vm *interp.VM) int {
	l := Of(vm)
	optName := func(otherwise string) string { return beforeZero(vm.OptString(2, otherwise)) }
	name, mode := optName(""), vm.OptString(3, "bt")
	var proto *bytecode.Prototype
	var err error
	if b := l.BufferOf(vm.Arg(1)); b != nil {
		proto, err = l.Compile(b.View(), name, mode)
	} else if isText(vm.Arg(1)) {
		source := vm.CheckString(1).View()
		proto, err = l.Compile(source, optName(source), mode)
	} else {
		reader := vm.CheckFunction(1).Value()
		if raised := vm.Protect(heap.Nil, func() { proto, err = l.compilePieces(reader, optName("=(load)"), mode) }); raised != nil {
			return return2(vm, heap.Nil, raised.Value)
		}
	}
	if err != nil {
		return return2(vm, heap.Nil, vm.Str(err.Error()))
	}
	env := vm.Globals()
	if vm.Arg(4).IsTable() {
		env = vm.Arg(4).Table()
	}
	return vm.Return(vm.Instantiate(proto, env).Value())
}

// compilePieces compiles what a function returns, up to an empty piece or nil. So that a syntax error ends the
// reading, it tries the source whenever its length has squared, which at most doubles the work. It skips the
// lengths of a few lines, where the end is likely to be near.
func (l *Library) compilePieces(reader heap.Value, name, mode string) (proto *bytecode.Prototype, err error) {
	const fewWords, manyLines = 32, 4096
	var source []byte
	for tried := 0; ; {
		var piece heap.Value
		l.VM.Holding(cap(source), func() { piece = l.VM.Call1(reader) })
		ended := piece == heap.Nil || piece == l.VM.Empty
		switch {
		case ended && tried > 0 && tried == len(source):
			return proto, err
		case ended:
			return l.Compile(string(source), name, mode)
		case !isText(piece):
			l.VM.Errorf("reader function must return a string")
		}
		source = interp.AppendText(l.withRoom(source, textLength(piece)), piece)
		if n := len(source); n > tried*tried && (n <= fewWords || n >= manyLines) {
			tried = n
			proto, err = l.Compile(string(source), name, mode)
			if fault, ok := errors.AsType[*syntax.Error](err); ok && fault.Final() {
				return nil, err
			}
		}
	}
}
