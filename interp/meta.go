package interp

import (
	"strconv"
	"unsafe"

	"moontrace/heap"
	"moontrace/number"
)

// Event is a key of a metatable.
type Event uint8

// The events. Those of arithmetic are in the order of their ops.
const (
	MetaIndex Event = iota
	MetaNewIndex
	MetaCall
	MetaEq
	MetaLt
	MetaLe
	MetaLen
	MetaUnm
	MetaAdd
	MetaSub
	MetaMul
	MetaDiv
	MetaMod
	MetaPow
	MetaConcat
	MetaGC
	MetaMode
	MetaMetatable
	MetaToString
	MetaPairs
	MetaIPairs
	outOfMemory // No event, but a string that must exist before it is needed.
	EventCount
)

var eventNames = [EventCount]string{
	MetaIndex: "__index", MetaNewIndex: "__newindex", MetaCall: "__call", MetaEq: "__eq", MetaLt: "__lt",
	MetaLe: "__le", MetaLen: "__len", MetaUnm: "__unm", MetaAdd: "__add", MetaSub: "__sub", MetaMul: "__mul",
	MetaDiv: "__div", MetaMod: "__mod", MetaPow: "__pow", MetaConcat: "__concat", MetaGC: "__gc",
	MetaMode: "__mode", MetaMetatable: "__metatable", MetaToString: "__tostring", MetaPairs: "__pairs",
	MetaIPairs: "__ipairs", outOfMemory: "not enough memory",
}

// ArithmeticEvent returns the event of an arithmetic op.
func ArithmeticEvent(op Op) Event {
	if op == OpNegate {
		return MetaUnm
	}
	return MetaAdd + Event(op.Arithmetic()-OpAdd)
}

// OrderEvent returns the event of OpLess, OpLessEqual or their negations.
func OrderEvent(op Op) Event { return MetaLt + Event((op-OpLess)/2) }

// MaxIndexChain bounds a chain of __index or __newindex tables.
const MaxIndexChain = 100

// Metatable returns a value's metatable, or nil.
func (vm *VM) Metatable(v heap.Value) *heap.Table {
	switch {
	case v.IsTable():
		return v.Table().Meta.Get()
	case v.IsUserdata():
		return v.Userdata().Meta.Get()
	}
	return vm.typeMeta[v.Type()]
}

// SetMetatableOf sets or removes the metatable of a table, a userdata, or all values of another type.
func (vm *VM) SetMetatableOf(v heap.Value, meta *heap.Table) {
	switch {
	case v.IsTable():
		vm.SetMetatable(v.Table(), meta)
	case v.IsUserdata():
		v.Userdata().Meta = heap.PtrTo(meta)
		vm.Barrier(v.Header())
	case vm.typeMeta[v.Type()] != meta:
		vm.flushTraces()
		vm.typeMeta[v.Type()] = meta
	}
}

// Metamethod returns a value's handler for an event, or nil.
func (vm *VM) Metamethod(v heap.Value, event Event) heap.Value {
	var meta *heap.Table
	if v.IsTable() {
		meta = v.Table().Meta.Get()
	} else {
		meta = vm.Metatable(v)
	}
	if meta == nil {
		return heap.Nil
	} else if handler := vm.cachedField(meta, vm.Names[event]); handler != unknown {
		return handler
	}
	return vm.GetField(meta, vm.Names[event])
}

// unknown is no value that Lua code can hold. A quick way returns it to have the full way taken.
const unknown = heap.True - 1

// cachedField returns a table's value for an interned string if the cache of lookups knows its place, or else unknown.
func (vm *VM) cachedField(t *heap.Table, key heap.Value) heap.Value {
	entry := vm.LookupEntry(t.Shape, key)
	if entry.Key != key || entry.Shape != t.Shape {
		return unknown
	}
	if entry.Place < heap.Absent {
		return *(*heap.Value)(unsafe.Add(nil, t.Fields+heap.Slots(entry.Place)*heap.ValueSize)) // Slots.At would keep this from inlining.
	}
	return heap.Nil
}

// lookup follows __index. It returns the result and nil, or else the object and the function to call on it.
func (vm *VM) lookup(object, key heap.Value, slot int) (result, handler heap.Value) {
	for range MaxIndexChain {
		if object.IsTable() {
			v := vm.cachedField(object.Table(), key)
			if v == unknown || !isShortString(key) {
				v = vm.Get(object.Table(), key)
			}
			if v != heap.Nil || object.Table().Meta == 0 {
				return v, heap.Nil
			}
		}
		switch handler = vm.Metamethod(object, MetaIndex); {
		case handler.IsFunction():
			return object, handler
		case handler != heap.Nil:
			object, slot = handler, noSlot
		case object.IsTable():
			return heap.Nil, heap.Nil
		default:
			vm.operandError("index", object, slot)
		}
	}
	vm.runtimeError("loop in gettable")
	return
}

// assign follows __newindex. It stores and returns a nil handler, or else returns an object and the function to call on it.
func (vm *VM) assign(object, key, v heap.Value, origin heap.KeyOrigin, slot int) (target, handler heap.Value) {
	for range MaxIndexChain {
		handler = vm.Metamethod(object, MetaNewIndex)
		switch {
		case object.IsTable() && (handler == heap.Nil || vm.Get(object.Table(), key) != heap.Nil):
			if origin == heap.Literal {
				vm.SetField(object.Table(), key, v, origin)
			} else {
				vm.RawSet(object.Table(), key, v)
			}
			return object, heap.Nil
		case handler == heap.Nil:
			vm.operandError("index", object, slot)
		case handler.IsFunction():
			return object, handler
		}
		object, slot = handler, noSlot
	}
	vm.runtimeError("loop in settable")
	return
}

// RawSet does t[key] = v without metamethods, and raises the error for a bad key.
func (vm *VM) RawSet(t *heap.Table, key, v heap.Value) {
	switch {
	case heap.IsValidKey(key):
		vm.Set(t, key, v)
	case key == heap.Nil:
		vm.runtimeError("table index is nil")
	default:
		vm.runtimeError("table index is NaN")
	}
}

// Index returns object[key], with metamethods.
func (vm *VM) Index(object, key heap.Value) heap.Value {
	result, handler := vm.lookup(object, key, noSlot)
	if handler != heap.Nil {
		return vm.Call1(handler, result, key)
	}
	return result
}

// SetIndex does object[key] = v, with metamethods.
func (vm *VM) SetIndex(object, key, v heap.Value) {
	if target, handler := vm.assign(object, key, v, heap.Computed, noSlot); handler != heap.Nil {
		vm.Call1(handler, target, key, v)
	}
}

// EitherMetamethod returns the handler of the first operand that has one, or nil.
func (vm *VM) EitherMetamethod(a, b heap.Value, event Event) heap.Value {
	if handler := vm.Metamethod(a, event); handler != heap.Nil {
		return handler
	}
	return vm.Metamethod(b, event)
}

// SharedMetamethod returns the handler that both operands have, or nil.
func (vm *VM) SharedMetamethod(a, b heap.Value, event Event) heap.Value {
	handler := vm.Metamethod(a, event)
	if handler == heap.Nil || a.IsTable() && b.IsTable() && a.Table().Meta == b.Table().Meta || heap.RawEqual(handler, vm.Metamethod(b, event)) {
		return handler
	}
	return heap.Nil
}

// EqualityMetamethod returns the handler that decides a == b, or nil if raw equality does.
func (vm *VM) EqualityMetamethod(a, b heap.Value) heap.Value {
	switch {
	case a == b:
	case isCdata(a):
		return vm.Metamethod(a, MetaEq)
	case isCdata(b):
		return vm.Metamethod(b, MetaEq)
	case a.Tag() == b.Tag() && (a.IsTable() || a.IsUserdata()):
		return vm.SharedMetamethod(a, b, MetaEq)
	}
	return heap.Nil
}

// OrderMetamethod returns the handler for a < b or a <= b, or nil. If swap is set, it is to be called
// with b and a, and its result negated.
func (vm *VM) OrderMetamethod(a, b heap.Value, event Event) (handler heap.Value, swap bool) {
	find := vm.SharedMetamethod
	if vm.Lua52Compat || isCdata(a) || isCdata(b) {
		find = vm.EitherMetamethod
	} else if a.Type() != b.Type() {
		return heap.Nil, false
	}
	if handler = find(a, b, event); handler == heap.Nil && event == MetaLe {
		return find(b, a, MetaLt), true
	}
	return handler, false
}

// order compares two values. If the handler is not nil, it decides, as OrderMetamethod says.
func (vm *VM) order(a, b heap.Value, event Event) (holds bool, handler heap.Value, swap bool) {
	switch {
	case a.IsNumber() && b.IsNumber():
		return a.Float() < b.Float() || event == MetaLe && a.Float() == b.Float(), heap.Nil, false
	case a.IsString() && b.IsString() && event == MetaLe:
		return a.Str().View() <= b.Str().View(), heap.Nil, false
	case a.IsString() && b.IsString():
		return a.Str().View() < b.Str().View(), heap.Nil, false
	}
	if handler, swap = vm.OrderMetamethod(a, b, event); handler == heap.Nil {
		if a.Type().String() == b.Type().String() {
			vm.runtimeError("attempt to compare two %s values", a.Type())
		}
		vm.runtimeError("attempt to compare %s with %s", a.Type(), b.Type())
	}
	return false, handler, swap
}

// Less returns a < b, with metamethods.
func (vm *VM) Less(a, b heap.Value) bool {
	holds, handler, _ := vm.order(a, b, MetaLt)
	if handler != heap.Nil {
		return vm.Call1(handler, a, b).Truthy()
	}
	return holds
}

// ToNumber returns a number, or the number that a string converts to.
func ToNumber(v heap.Value) (float64, bool) {
	if v.IsString() {
		return number.Parse(v.Str().View())
	}
	return v.Float(), v.IsNumber()
}

// NumberString returns the text of a number.
func (vm *VM) NumberString(f float64) *heap.String {
	vm.digits = number.Append(vm.digits[:0], f)
	return vm.NewStringBytes(vm.digits)
}

// AppendText appends a string, or the text of a number.
func AppendText(text []byte, v heap.Value) []byte {
	if v.IsNumber() {
		return number.Append(text, v.Float())
	}
	return append(text, v.Str().View()...)
}

// powerOfTen returns the number that the numeral 1eN stands for.
func powerOfTen(n int) float64 {
	f, _ := number.Parse("1e" + strconv.Itoa(n))
	return f
}
