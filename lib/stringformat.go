package lib

import (
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib/format"
)

func stringFormat(vm *interp.VM) int {
	l := Of(vm)
	return vm.Return(l.finish(l.appendFormatted(l.scratch(), 1)))
}

// appendFormatted carries out the format in argument n on the arguments after it.
func (l *Library) appendFormatted(out []byte, n int) []byte {
	vm, source := l.VM, l.VM.CheckString(n)
	f := l.formats.peek(vm, source)
	if f == nil {
		f = l.formats.load(vm, source, format.Parse)
	}
	for i := range f.Steps {
		step := &f.Steps[i]
		switch out = appendText(out, step.Literal); step.Kind {
		case format.End:
		case format.Invalid:
			vm.Errorf("invalid option '%s' to 'format'", f.Fault)
		case format.Percent:
			out = append(out, '%')
		default:
			n++
			out = l.appendConverted(out, step.Spec, n)
		}
	}
	return out
}

// appendConverted carries out one conversion on argument n.
func (l *Library) appendConverted(out []byte, spec format.Spec, n int) []byte {
	vm := l.VM
	v := vm.Arg(n)
	if v == heap.Nil {
		vm.CheckAny(n)
	}
	switch spec.Kind {
	case format.Signed, format.Unsigned:
		if i, ok := quickInt(v); ok && i >= 0 {
			return spec.AppendInteger(out, uint64(i))
		}
		if word, ok := wideInteger(vm, v); ok {
			return spec.AppendInteger(out, word)
		}
		return spec.AppendInteger(out, spec.Integer(vm.CheckNumber(n)))
	case format.Float:
		return spec.AppendFloat(out, vm.CheckNumber(n))
	case format.Char:
		return spec.AppendChar(out, byte(vm.CheckInt(n)))
	case format.Pointer:
		if v.IsString() {
			v = vm.Interned(v.Str()).Value() // Equal strings have one address.
		}
		return format.AppendPointer(out, PointerOf(v))
	case format.Quoted:
		const longestEscape = len(`\000`)
		text := l.textOf(v, out)
		vm.Afford(len(text) * longestEscape)
		return format.AppendQuoted(l.withRoom(out, len(text)), text)
	default:
		if v.IsNumber() && spec.Width == 0 && spec.Precision == format.NoPrecision && vm.Metatable(v) == nil {
			return interp.AppendText(out, v)
		}
		if v.IsString() && spec.Width == 0 && spec.Precision == format.NoPrecision {
			return appendText(l.withRoom(out, v.Str().Len()), v.Str().View())
		}
		text := l.textOf(v, out)
		if spec.Precision != format.NoPrecision {
			return spec.AppendText(out, text)
		}
		return spec.AppendText(l.withRoom(out, len(text)), text)
	}
}

// textOf returns what %s shows of a value, to go after out. The text is good until Lua code runs.
func (l *Library) textOf(v heap.Value, out []byte) string {
	if v.IsString() {
		return v.Str().View()
	}
	l.VM.Holding(cap(out), func() { v = l.throughToString(v) })
	if b := l.BufferOf(v); b != nil {
		return b.View()
	}
	return RawString(l.VM, v).View()
}

// throughToString returns the result of a value's __tostring, or else the value. A buffer stands for itself.
func (l *Library) throughToString(v heap.Value) heap.Value {
	if handler := l.VM.Metamethod(v, interp.MetaToString); handler != heap.Nil && l.BufferOf(v) == nil {
		return l.VM.Call1(handler, v)
	}
	return v
}
