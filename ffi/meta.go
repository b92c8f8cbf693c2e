package ffi

import (
	"fmt"
	"math"
	"strconv"

	"moontrace/ctype"
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib/format"
	"moontrace/number"
)

// metamethods make the one metatable of all cdata.
var metamethods = []interp.Builtin{
	{Name: "__index", Func: metaIndex},
	{Name: "__newindex", Func: metaNewIndex},
	{Name: "__call", Func: metaCall},
	{Name: "__eq", Func: func(vm *interp.VM) int { return operate(vm, interp.MetaEq) }},
	{Name: "__lt", Func: func(vm *interp.VM) int { return operate(vm, interp.MetaLt) }},
	{Name: "__le", Func: func(vm *interp.VM) int { return operate(vm, interp.MetaLe) }},
	{Name: "__unm", Func: func(vm *interp.VM) int { return operate(vm, interp.MetaUnm) }},
	{Name: "__add", Func: func(vm *interp.VM) int { return operate(vm, interp.MetaAdd) }},
	{Name: "__sub", Func: func(vm *interp.VM) int { return operate(vm, interp.MetaSub) }},
	{Name: "__mul", Func: func(vm *interp.VM) int { return operate(vm, interp.MetaMul) }},
	{Name: "__div", Func: func(vm *interp.VM) int { return operate(vm, interp.MetaDiv) }},
	{Name: "__mod", Func: func(vm *interp.VM) int { return operate(vm, interp.MetaMod) }},
	{Name: "__pow", Func: func(vm *interp.VM) int { return operate(vm, interp.MetaPow) }},
	{Name: "__len", Func: func(vm *interp.VM) int { return Of(vm).deferOperator(interp.MetaLen) }},
	{Name: "__concat", Func: func(vm *interp.VM) int { return Of(vm).deferOperator(interp.MetaConcat) }},
	{Name: "__pairs", Func: func(vm *interp.VM) int { return Of(vm).deferIteration(interp.MetaPairs) }},
	{Name: "__ipairs", Func: func(vm *interp.VM) int { return Of(vm).deferIteration(interp.MetaIPairs) }},
	{Name: "__tostring", Func: metaToString},
}

// checkCdata returns the first argument.
func checkCdata(vm *interp.VM) heap.Value {
	v := vm.Arg(1)
	if !v.IsCdata() {
		vm.TypeError(1, "cdata")
	}
	return v
}

// Owner returns the type whose metatype serves a type: the target of a pointer, or else itself.
func Owner(t *ctype.Type) *ctype.Type {
	if t.IsPointer() {
		return t.Elem
	}
	return t
}

// Metatable returns what ffi.metatype has given a type, or nil. Function pointers have the methods of callbacks.
func (f *FFI) Metatable(t *ctype.Type) *heap.Table {
	if id := int(t.Plain.ID); id < len(f.details) && f.details[id] != nil && f.details[id].metatable != nil {
		return f.details[id].metatable
	}
	if IsFunctionPointer(t) {
		return f.callbacks.methods
	}
	return nil
}

func (f *FFI) handler(t *ctype.Type, name heap.Value) heap.Value {
	if meta := f.Metatable(t); meta != nil {
		return f.vm.GetField(meta, name)
	}
	return heap.Nil
}

func metaCall(vm *interp.VM) int {
	f, v := Of(vm), checkCdata(vm)
	t := f.Denoted(v)
	switch target := Owner(t); {
	case IsTypeObject(v):
		if handler := f.handler(target, f.newKey); handler != heap.Nil {
			return vm.TailCall(handler)
		}
		return vm.Return(f.construct(t))
	case t.Kind == ctype.KindFunction || IsFunctionPointer(t):
		return f.call(target, uintptr(U64.Load(v.Cdata().Data())))
	default:
		handler := f.handler(target, vm.Names[interp.MetaCall])
		if handler == heap.Nil {
			f.fail("'%s' is not callable", f.Types.Spell(target))
		}
		return vm.TailCall(handler)
	}
}

func (f *FFI) deferIteration(event interp.Event) int {
	t, name := Owner(f.TypeOf(checkCdata(f.vm))), f.vm.Names[event]
	handler := f.handler(t, name)
	if handler == heap.Nil {
		f.fail("%s'%s' has no '%s' metamethod", f.vm.Where(2), f.Types.Spell(t), name.Str().View())
	}
	return f.vm.TailCall(handler)
}

func metaToString(vm *interp.VM) int {
	f, v := Of(vm), checkCdata(vm)
	o := f.PlanOperand(f.ClassOf(v))
	var room [heap.MaxShortString]byte
	text := room[:0]
	switch t := o.Type; {
	case IsTypeObject(v):
		text = fmt.Appendf(text, "ctype<%s>", f.Types.Spell(f.Denoted(v)))
	case t.Kind == ctype.KindInteger && o.Scalar == I64:
		text = append(strconv.AppendInt(text, int64(f.fetch(&o, v)), 10), "LL"...)
	case t.Kind == ctype.KindInteger && o.Scalar == U64:
		text = append(strconv.AppendUint(text, f.fetch(&o, v), 10), "ULL"...)
	case t.Kind == ctype.KindComplex && o.Scalar != NoScalar:
		text = appendComplex(text, f.fetch(&o, v), o.Scalar.Load(plus(o.Place(v), t.Elem.Size)))
	case o.isEnum():
		text = fmt.Appendf(text, "cdata<%s>: %d", f.Types.Spell(f.TypeOf(v)), int64(f.fetch(&o, v)))
	default:
		if handler := f.handler(Owner(t), vm.Names[interp.MetaToString]); handler != heap.Nil {
			return vm.TailCall(handler)
		}
		text = fmt.Appendf(text, "cdata<%s>: ", f.Types.Spell(f.TypeOf(v)))
		text = format.AppendPointer(text, uintptr(f.word(f.planIdentity(o), v, 0)))
	}
	return vm.Return(vm.NewStringBytes(text).Value())
}

func appendComplex(text []byte, realBits, imaginaryBits uint64) []byte {
	imaginary := math.Float64frombits(imaginaryBits)
	text = number.Append(text, math.Float64frombits(realBits))
	if !math.Signbit(imaginary) || math.IsNaN(imaginary) {
		text = append(text, '+')
	}
	text = number.Append(text, imaginary)
	if math.IsNaN(imaginary) || math.IsInf(imaginary, 0) {
		return append(text, 'I')
	}
	return append(text, 'i')
}
