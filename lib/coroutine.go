package lib

import (
	"moontrace/heap"
	"moontrace/interp"
)

var coroutineFunctions = []interp.Builtin{
	{Name: "status", Func: coroutineStatus, Intrinsic: interp.CoroutineStatus},
	{Name: "running", Func: coroutineRunning, Intrinsic: interp.Leaf},
	{Name: "isyieldable", Func: coroutineIsYieldable, Intrinsic: interp.Leaf},
	{Name: "create", Func: coroutineCreate, Intrinsic: interp.Leaf},
	{Name: "yield", Intrinsic: interp.Yield},
	{Name: "resume", Intrinsic: interp.Resume},
	{Name: "wrap", Func: coroutineWrap, Intrinsic: interp.Leaf},
}

var wrappedRow = interp.Builtin{Name: "wrapped", Intrinsic: interp.Wrapped}

func openCoroutine(l *Library) { l.Register("coroutine", coroutineFunctions) }

func coroutineStatus(vm *interp.VM) int {
	if !vm.Arg(1).IsThread() {
		vm.ArgError(1, "coroutine expected")
	}
	status := "dead"
	switch thread := vm.Arg(1).Thread(); {
	case thread == vm.Thread.Get():
		status = "running"
	case thread.Status == heap.Active:
		status = "normal"
	case thread.Status == heap.Suspended:
		status = "suspended"
	}
	return vm.Return(vm.Str(status))
}

func coroutineRunning(vm *interp.VM) int {
	switch thread := vm.Thread.Get(); {
	case vm.Lua52Compat:
		return return2(vm, thread.Value(), heap.Bool(thread == vm.Main))
	case thread != vm.Main:
		return vm.Return(thread.Value())
	}
	return vm.Return(heap.Nil)
}

func coroutineIsYieldable(vm *interp.VM) int { return vm.Return(heap.Bool(vm.CanYield())) }

func coroutineCreate(vm *interp.VM) int {
	return vm.Return(vm.NewCoroutine(vm.CheckFunction(1).Value()).Value())
}

func coroutineWrap(vm *interp.VM) int {
	thread := vm.NewCoroutine(vm.CheckFunction(1).Value())
	return vm.Return(vm.NewFunction(&wrappedRow, thread.Value()).Value())
}
