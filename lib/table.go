package lib

import (
	"moontrace/heap"
	"moontrace/interp"
)

var tableFunctions = []interp.Builtin{
	{Name: "foreachi", Func: tableForEachIndex},
	{Name: "foreach", Func: tableForEach},
	{Name: "getn", Func: tableGetN, Intrinsic: interp.TableGetN},
	{Name: "maxn", Func: tableMaxN, Intrinsic: interp.Leaf},
	{Name: "insert", Func: tableInsert, Intrinsic: interp.TableInsert},
	{Name: "remove", Func: tableRemove, Intrinsic: interp.TableRemove},
	{Name: "move", Func: tableMove, Intrinsic: interp.TableMove},
	{Name: "concat", Func: tableConcat, Intrinsic: interp.Leaf},
	{Name: "sort", Func: tableSort},
}

var tableFunctions52 = []interp.Builtin{{Name: "pack", Func: tablePack, Intrinsic: interp.Leaf}}

// tableExtras join the module when they are required.
var tableExtras = []interp.Builtin{
	{Name: "new", Func: tableNew, Intrinsic: interp.TableNew},
	{Name: "clear", Func: tableClear},
}

func openTable(l *Library) {
	module := l.Register("table", tableFunctions)
	l.VM.Pin(module.Value())
	l.setRoot(rawGetFunction, l.VM.Field(l.VM.Globals(), "rawget"))
	if l.VM.Lua52Compat {
		l.Define(module, tableFunctions52)
		l.VM.Define(module, "unpack", l.VM.Field(l.VM.Globals(), "unpack"))
	}
	for i := range tableExtras {
		l.Preload("table."+tableExtras[i].Name, func(vm *interp.VM) heap.Value {
			l.Define(module, tableExtras[i:i+1])
			return vm.Field(module, tableExtras[i].Name)
		})
	}
}

// fillArguments makes nil of those of the first n arguments that are missing. The functions that LuaJIT
// has written in Lua say "got nil" for them, not "got no value".
func fillArguments(vm *interp.VM, n int) {
	for vm.ArgCount() < n {
		vm.Push(heap.Nil)
	}
}

func tableGetN(vm *interp.VM) int {
	fillArguments(vm, 1)
	return vm.Return(heap.Int(vm.CheckTable(1).Length()))
}

func tableMaxN(vm *interp.VM) int {
	t := vm.CheckTable(1)
	items := t.ArrayPart()
	for n := len(items); n >= 4 && items[n-1]&items[n-2]&items[n-3]&items[n-4] == heap.Nil; n -= 4 { // Only nil has all bits set.
		items = items[:n-4]
	}
	for len(items) > 0 && items[len(items)-1] == heap.Nil {
		items = items[:len(items)-1]
	}
	largest := float64(max(len(items)-1, 0))
	for key, _, next := vm.Next(t, heap.Position(t.ArraySize)); key != heap.Nil; key, _, next = vm.Next(t, next) {
		if key.Float() > largest {
			largest = key.Float()
		}
	}
	return vm.Return(heap.Number(largest))
}

func tableInsert(vm *interp.VM) int {
	t := vm.CheckTable(1)
	end := t.Length() + 1
	switch vm.ArgCount() {
	case 2:
		vm.SetInt(t, end, vm.Arg(2))
	case 3:
		position := vm.CheckInt(2)
		if position < end {
			vm.SetInt(t, end, t.GetInt(end-1)) // The table grows first.
			moveItems(vm, t, position+1, t, position, end-1-position)
		}
		vm.SetInt(t, position, vm.Arg(3))
	default:
		vm.Errorf("wrong number of arguments to 'insert'")
	}
	return 0
}

func tableRemove(vm *interp.VM) int {
	fillArguments(vm, 1)
	t := vm.CheckTable(1)
	last := t.Length()
	position := vm.OptInt(2, last)
	if position < 1 || position > last {
		return 0
	}
	vm.Push(t.GetInt(position))
	if position < last {
		moveItems(vm, t, position, t, position+1, last-position)
	}
	vm.SetInt(t, last, heap.Nil)
	return 1
}

func tableMove(vm *interp.VM) int {
	fillArguments(vm, 4)
	source, first, last, to := vm.CheckTable(1), vm.CheckInt(2), vm.CheckInt(3), vm.CheckInt(4)
	target := source
	if vm.Arg(5) != heap.Nil {
		target = vm.CheckTable(5)
	}
	moveItems(vm, target, to, source, first, last-first+1)
	return vm.Return(target.Value())
}

// arrayItems returns n items from some index on, if there are any and the array part holds them all.
func arrayItems(t *heap.Table, first, n int) []heap.Value {
	if n <= 0 || first < 0 || first+n > int(t.ArraySize) {
		return nil
	}
	return t.Array.Plus(first).First(n)
}

// moveItems copies n items, which may overlap, between tables that are roots.
func moveItems(vm *interp.VM, target *heap.Table, to int, source *heap.Table, from, n int) {
	const pollInterval = 1 << 16
	if room, items := arrayItems(target, to, n), arrayItems(source, from, n); room != nil && items != nil {
		copy(room, items)
		vm.RememberRange(target, to, to+n-1)
		return
	}
	step := 1
	if target == source && from < to && to < from+n {
		from, to, step = from+n-1, to+n-1, -1
	}
	for ; n > 0; from, to, n = from+step, to+step, n-1 {
		if vm.SetInt(target, to, source.GetInt(from)); n%pollInterval == 0 {
			vm.Poll()
		}
	}
}

func tableConcat(vm *interp.VM) int {
	t, separator := vm.CheckTable(1), vm.OptString(2, "")
	first, last := indexRange(vm, t, 3)
	if joined := joinStrings(vm, arrayItems(t, first, last-first+1), separator); joined != nil {
		return vm.Return(joined.Value())
	}
	l := Of(vm)
	out := l.scratch()
	for i := first; i <= last; i++ {
		v := t.GetInt(i)
		if !isText(v) {
			vm.Errorf("invalid value (%s) at index %d in table for 'concat'", v.Type(), i)
		}
		if out = interp.AppendText(l.withRoom(out, textLength(v)+len(separator)), v); i < last {
			out = appendText(out, separator)
		}
	}
	return vm.Return(l.finish(out))
}

// joinStrings builds the result of table.concat in place, if there are items and all are strings.
func joinStrings(vm *interp.VM, items []heap.Value, separator string) *heap.String {
	if len(items) == 0 {
		return nil
	}
	length := (len(items) - 1) * len(separator)
	for _, v := range items {
		if !v.IsString() {
			return nil
		}
		length += v.Str().Len()
	}
	if len(items) == 1 {
		return items[0].Str()
	}
	room := put(vm.BeginString(length), items[0].Str().View())
	for _, v := range items[1:] {
		if separator != "" {
			room = put(room, separator)
		}
		room = put(room, v.Str().View())
	}
	return vm.EndString()
}

// put copies a text to the start of some room, and returns the rest of the room.
func put(room []byte, text string) []byte {
	if len(text) == 1 {
		room[0] = text[0]
		return room[1:]
	}
	return room[copy(room, text):]
}

func tablePack(vm *interp.VM) int {
	n := vm.ArgCount()
	t := vm.NewTable(n, 1)
	copy(arrayItems(t, 1, n), vm.Args())
	vm.SetField(t, vm.Bytes['n'], heap.Int(n), heap.Literal)
	return vm.Return(t.Value())
}

func tableNew(vm *interp.VM) int {
	const maxFields = 1 << 26
	items, fields := vm.CheckInt(1), vm.CheckInt(2)
	if uint(items+1) > heap.MaxArraySize || uint(fields) > maxFields {
		vm.Throw(vm.Str("table overflow"))
	}
	return vm.Return(vm.NewTable(max(items, 0), fields).Value())
}

func tableClear(vm *interp.VM) int {
	vm.Clear(vm.CheckTable(1))
	return 0
}
