package lib

import (
	"moontrace/heap"
	"moontrace/interp"
	"moontrace/syntax"
)

// luaLoop is the part of a builtin that is written in Lua, so that its callback may yield and be compiled into it.
type luaLoop struct {
	root              hostRoot
	chunkName, source string
}

var (
	eachPair = luaLoop{eachPairLoop, "=[builtin:foreach]", `return function(t, f, next)
		for key, value in next, t do
			local result = f(key, value)
			if result ~= nil then return result end
		end
	end`}
	eachItem = luaLoop{eachItemLoop, "=[builtin:foreachi]", `return function(t, f, rawget, length)
		for i = 1, length do
			local result = f(i, (rawget(t, i)))
			if result ~= nil then return result end
		end
	end`}
)

// run checks a table and a callback, and passes the call on with some more arguments.
func (loop *luaLoop) run(vm *interp.VM, more ...heap.Value) int {
	l := Of(vm)
	vm.CheckFunction(2)
	if l.root(loop.root) == heap.Nil {
		chunk, err := syntax.Compile(loop.source, loop.chunkName, syntax.Options{})
		raiseIf(vm, err)
		function := *chunk.Constants[0].Child
		function.Debug = "" // Its lines and names would mean nothing to a script.
		l.setRoot(loop.root, vm.Instantiate(&function, vm.Globals()).Value())
	}
	vm.Pop(vm.ArgCount() - 2)
	vm.ReturnAll(more...)
	return vm.TailCall(l.root(loop.root))
}

func tableForEach(vm *interp.VM) int {
	fillArguments(vm, 2)
	vm.CheckTable(1)
	return eachPair.run(vm, vm.NextFunction)
}

func tableForEachIndex(vm *interp.VM) int {
	fillArguments(vm, 2)
	return eachItem.run(vm, Of(vm).root(rawGetFunction), heap.Int(vm.CheckTable(1).Length()))
}
