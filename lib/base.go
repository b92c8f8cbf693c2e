package lib

import (
	"moontrace/heap"
	"moontrace/interp"
)

// maxResults is the most values that unpack and string.byte return.
const maxResults = 8000

var baseFunctions = []interp.Builtin{
	{Name: "assert", Func: baseAssert, Intrinsic: interp.Assert},
	{Name: "type", Func: baseType, Intrinsic: interp.Type},
	{Name: "next", Func: baseNext, Intrinsic: interp.Next},
	{Name: "getmetatable", Func: baseGetMetatable, Intrinsic: interp.GetMetatable},
	{Name: "setmetatable", Func: baseSetMetatable, Intrinsic: interp.SetMetatable},
	{Name: "getfenv", Func: baseGetEnv, Intrinsic: interp.Leaf},
	{Name: "setfenv", Func: baseSetEnv},
	{Name: "rawget", Func: baseRawGet, Intrinsic: interp.RawGet},
	{Name: "rawset", Func: baseRawSet, Intrinsic: interp.RawSet},
	{Name: "rawequal", Func: baseRawEqual, Intrinsic: interp.RawEqual},
	{Name: "unpack", Func: baseUnpack, Intrinsic: interp.Unpack},
	{Name: "select", Func: baseSelect, Intrinsic: interp.Select},
	{Name: "tonumber", Func: baseToNumber, Intrinsic: interp.ToNumberFunction},
	{Name: "tostring", Func: baseToString, Intrinsic: interp.ToStringFunction},
	{Name: "print", Func: basePrint, Intrinsic: interp.Leaf},
	{Name: "error", Func: baseError},
	{Name: "pcall", Intrinsic: interp.PCall},
	{Name: "xpcall", Intrinsic: interp.XPCall},
	{Name: "load", Func: baseLoad},
	{Name: "loadstring", Func: baseLoad},
	{Name: "gcinfo", Func: baseGCInfo, Intrinsic: interp.Leaf},
	{Name: "collectgarbage", Func: baseCollectGarbage},
}

var (
	baseFunctions52 = []interp.Builtin{{Name: "rawlen", Func: baseRawLen, Intrinsic: interp.RawLen}}

	pairsRow      = interp.Builtin{Name: "pairs", Func: basePairs, Intrinsic: interp.Pairs}
	ipairsRow     = interp.Builtin{Name: "ipairs", Func: baseIPairs, Intrinsic: interp.IPairs}
	ipairsStepRow = interp.Builtin{Name: "ipairs_step", Func: ipairsStep, Intrinsic: interp.IPairsStep}
	// newProxyRow captures a weak set of the metatables that it has made.
	newProxyRow = interp.Builtin{Name: "newproxy", Func: baseNewProxy}
)

func openBase(l *Library) {
	vm, globals := l.VM, l.VM.Globals()
	vm.Define(globals, "_G", globals.Value())
	vm.Define(globals, "_VERSION", vm.Str("Lua 5.1"))
	vm.Define(l.Loaded, "_G", globals.Value())
	l.Define(globals, baseFunctions)
	if vm.Lua52Compat {
		l.Define(globals, baseFunctions52)
	}
	proxies := vm.NewTable(0, 1)
	define := func(row *interp.Builtin, captured heap.Value) {
		vm.Define(globals, row.Name, vm.NewFunction(row, captured).Value())
	}
	define(&pairsRow, vm.Field(globals, "next"))
	define(&ipairsRow, vm.NewFunction(&ipairsStepRow).Value())
	define(&newProxyRow, proxies.Value())
}

// return2 is vm.Return for two results. The stack's margin has room for them.
func return2(vm *interp.VM, first, second heap.Value) int {
	results := vm.Top.First(2)
	results[0], results[1], vm.Top = first, second, vm.Top.Plus(2)
	return 2
}

func baseAssert(vm *interp.VM) int {
	switch message := vm.Arg(2); {
	case vm.CheckAny(1).Truthy():
	case vm.ArgCount() == 1:
		return vm.Raise(vm.Str(vm.Where(1) + "assertion failed!"))
	case isText(message):
		return vm.Raise(vm.Str(vm.Where(1) + vm.CheckString(2).View()))
	default:
		return vm.Raise(vm.Arg(vm.ArgCount()))
	}
	return vm.ArgCount()
}

func baseError(vm *interp.VM) int {
	if level := vm.OptInt(2, 1); level > 0 && isText(vm.Arg(1)) {
		return vm.Raise(vm.Concat2(vm.NewString(vm.Where(level)), vm.CheckString(1)).Value())
	}
	return vm.Raise(vm.Arg(1))
}

func baseType(vm *interp.VM) int { return vm.Return(vm.TypeNames[vm.CheckAny(1).Type()]) }

func baseNext(vm *interp.VM) int {
	t, position, ok := vm.CheckTable(1), heap.Position(0), true
	if key := vm.Arg(2); key != heap.Nil {
		position, ok = vm.PositionAfter(t, key)
	}
	if !ok {
		vm.Throw(vm.Str("invalid key to 'next'"))
	}
	key, v, _ := vm.Next(t, position)
	if key == heap.Nil {
		return vm.Return(heap.Nil)
	}
	return return2(vm, key, v)
}

func basePairs(vm *interp.VM) int { return startIteration(vm, interp.MetaPairs, heap.Nil) }

func baseIPairs(vm *interp.VM) int { return startIteration(vm, interp.MetaIPairs, heap.Int(0)) }

func startIteration(vm *interp.VM, event interp.Event, control heap.Value) int {
	v := vm.CheckAny(1)
	if vm.Lua52Compat || v.Tag() == heap.TagCdata {
		if handler := vm.Metamethod(v, event); handler.IsFunction() && handler.Function().IsClosure() {
			vm.Pop(vm.ArgCount() - 1)
			return vm.TailCall(handler) // It may yield.
		} else if handler != heap.Nil {
			return vm.Call(handler, v)
		}
	}
	if !v.IsTable() {
		vm.TypeError(1, "table")
	}
	return vm.Return(vm.Callee().Captured()[0]) + return2(vm, v, control)
}

func ipairsStep(vm *interp.VM) int {
	t, i := vm.CheckTable(1), vm.CheckInt(2)+1
	if v := t.GetInt(i); v != heap.Nil {
		return return2(vm, heap.Int(i), v)
	}
	return 0
}

func baseGetMetatable(vm *interp.VM) int {
	meta := vm.Metatable(vm.CheckAny(1))
	if meta == nil {
		return vm.Return(heap.Nil)
	}
	if mask := vm.GetField(meta, vm.Names[interp.MetaMetatable]); mask != heap.Nil {
		return vm.Return(mask)
	}
	return vm.Return(meta.Value())
}

func baseSetMetatable(vm *interp.VM) int {
	t := vm.CheckTable(1)
	var meta *heap.Table
	if v := vm.Arg(2); v.IsTable() {
		meta = v.Table()
	} else if v != heap.Nil || vm.ArgCount() < 2 {
		vm.ArgError(2, "nil or table expected")
	}
	if t.Meta != 0 && vm.Metamethod(t.Value(), interp.MetaMetatable) != heap.Nil {
		vm.Errorf("cannot change a protected metatable")
	}
	vm.SetMetatable(t, meta)
	return vm.Return(t.Value())
}

// functionAtLevel returns the function that runs at the level that the first argument gives.
func functionAtLevel(vm *interp.VM, level int) *heap.Function {
	if f := vm.CallingFunction(); level == 1 && f != nil {
		return f
	}
	frame, ok := vm.Level(vm.Thread.Get(), level)
	if !ok {
		vm.ArgError(1, "invalid level")
	}
	return frame.Function()
}

func baseGetEnv(vm *interp.VM) int {
	f := vm.Arg(1)
	if !f.IsFunction() {
		f = functionAtLevel(vm, vm.OptInt(1, 1)).Value()
	}
	if !f.Function().IsClosure() {
		return vm.Return(vm.Globals().Value())
	}
	return vm.Return(f.Function().Env.Get().Value())
}

func baseSetEnv(vm *interp.VM) int {
	f, env := vm.Arg(1), vm.CheckTable(2)
	if !f.IsFunction() {
		level := vm.CheckInt(1)
		if level == 0 {
			thread := vm.Thread.Get()
			thread.Env = heap.PtrTo(env)
			vm.Barrier(&thread.Header)
			return 0
		}
		f = functionAtLevel(vm, level).Value()
	}
	if !f.Function().IsClosure() {
		vm.Errorf("'setfenv' cannot change environment of given object")
	}
	vm.SetEnv(f.Function(), env)
	return vm.Return(f)
}

func baseRawGet(vm *interp.VM) int { return vm.Return(vm.Get(vm.CheckTable(1), vm.CheckAny(2))) }

func baseRawSet(vm *interp.VM) int {
	if vm.ArgCount() < 3 {
		_, _, _ = vm.CheckTable(1), vm.CheckAny(2), vm.CheckAny(3)
	}
	vm.RawSet(vm.CheckTable(1), vm.Arg(2), vm.Arg(3))
	return vm.Return(vm.Arg(1))
}

func baseRawEqual(vm *interp.VM) int {
	return vm.Return(heap.Bool(heap.RawEqual(vm.CheckAny(1), vm.CheckAny(2))))
}

func baseRawLen(vm *interp.VM) int {
	if v := vm.Arg(1); v.IsString() {
		return vm.Return(heap.Int(v.Str().Len()))
	}
	return vm.Return(heap.Int(vm.CheckTable(1).Length()))
}

// indexRange returns the indices in argument n and the next. By default they are 1 and the table's length.
func indexRange(vm *interp.VM, t *heap.Table, n int) (first, last int) {
	if vm.ArgCount() < n {
		return 1, t.Length()
	}
	first = vm.OptInt(n, 1)
	if vm.Arg(n+1) == heap.Nil {
		return first, t.Length()
	}
	return first, vm.CheckInt(n + 1)
}

// pushRoom returns n new slots on top of the stack, for the caller to fill.
func pushRoom(vm *interp.VM, n int) []heap.Value {
	vm.Reserve(n)
	room := vm.Top.First(n)
	vm.Top = vm.Top.Plus(n)
	return room
}

func baseUnpack(vm *interp.VM) int {
	t := vm.CheckTable(1)
	first, last := indexRange(vm, t, 2)
	n := max(last-first+1, 0)
	if n > maxResults || n > vm.Limit.Minus(vm.Top) && !vm.CanReserve(n) {
		vm.Errorf("too many results to unpack")
	}
	room := pushRoom(vm, n)
	if items := arrayItems(t, first, n); items != nil {
		for i, v := range items { //nolint:staticcheck // Quicker than copy for the usual few.
			room[i] = v
		}
		return n
	}
	for i := range room {
		room[i] = t.GetInt(first + i)
	}
	return n
}

func baseSelect(vm *interp.VM) int {
	n := vm.ArgCount()
	if v := vm.Arg(1); v.IsString() && v.Str().Length > 0 && v.Str().View()[0] == '#' {
		return vm.Return(heap.Int(n - 1))
	}
	i := vm.CheckInt(1)
	if i < 0 {
		i += n
	}
	if i < 1 {
		vm.ArgError(1, "index out of range")
	}
	return max(n-i, 0)
}

const kilobyte = 1024

func baseGCInfo(vm *interp.VM) int { return vm.Return(heap.Int(int(vm.InUse() / kilobyte))) }

var collectorOptions = []string{"collect", "count", "step", "stop", "restart", "setpause", "setstepmul", "isrunning"}

func baseCollectGarbage(vm *interp.VM) int {
	option, amount := collectorOptions[vm.CheckOption(1, "collect", collectorOptions...)], vm.OptInt(2, 0)
	result := heap.Int(0)
	switch option {
	case "collect":
		vm.CollectGarbage()
	case "count":
		result = heap.Number(float64(vm.InUse()) / kilobyte)
	case "step":
		result = heap.Bool(vm.StepGarbage(amount))
	case "stop":
		vm.Stop()
	case "restart":
		vm.Restart()
	case "setpause":
		result = heap.Int(vm.SetPause(amount))
	case "setstepmul":
		result = heap.Int(vm.SetStepMultiplier(amount))
	case "isrunning":
		result = heap.Bool(vm.IsRunning())
	}
	return vm.Return(result)
}

func baseNewProxy(vm *interp.VM) int {
	known := vm.Callee().Captured()[0].Table()
	var meta *heap.Table
	if model := vm.Arg(1); model == heap.True {
		if known.Meta == 0 { // Not before: the collector is faster while nothing is weak.
			vm.Define(known, "__mode", vm.Str("k"))
			vm.SetMetatable(known, known)
		}
		meta = vm.NewTable(0, 0)
		vm.Set(known, meta.Value(), heap.True)
	} else if model.Truthy() {
		if meta = vm.Metatable(model); meta == nil || vm.Get(known, meta.Value()) == heap.Nil {
			vm.ArgError(1, "boolean or proxy expected")
		}
	}
	proxy := vm.NewUserdata(0, vm.Globals()).Value()
	vm.SetMetatableOf(proxy, meta)
	return vm.Return(proxy)
}
