package lib

import (
	"reflect"
	"strings"

	"moontrace/bytecode"
	"moontrace/heap"
	"moontrace/interp"
)

var debugFunctions = []interp.Builtin{
	{Name: "getregistry", Func: func(vm *interp.VM) int { return vm.Return(vm.Registry.Value()) }},
	{Name: "getmetatable", Func: debugGetmetatable, Intrinsic: interp.RawMetatable},
	{Name: "setmetatable", Func: debugSetmetatable},
	{Name: "getfenv", Func: debugGetfenv},
	{Name: "setfenv", Func: debugSetfenv},
	{Name: "getinfo", Func: debugGetinfo},
	{Name: "getlocal", Func: debugGetlocal},
	{Name: "setlocal", Func: debugSetlocal},
	{Name: "getupvalue", Func: debugGetupvalue},
	{Name: "setupvalue", Func: debugSetupvalue},
	{Name: "upvalueid", Func: debugUpvalueid},
	{Name: "upvaluejoin", Func: debugUpvaluejoin},
	{Name: "sethook", Func: debugSethook},
	{Name: "gethook", Func: debugGethook},
	{Name: "debug", Func: debugDebug},
	{Name: "traceback", Func: debugTraceback},
}

var debugFunctions52 = []interp.Builtin{
	{Name: "getuservalue", Func: debugGetuservalue},
	{Name: "setuservalue", Func: debugSetuservalue},
}

func openDebug(l *Library) {
	if module := l.Register("debug", debugFunctions); l.VM.Lua52Compat {
		l.Define(module, debugFunctions52)
	}
}

func debugGetmetatable(vm *interp.VM) int {
	if meta := vm.Metatable(vm.CheckAny(1)); meta != nil {
		return vm.Return(meta.Value())
	}
	return vm.Return(heap.Nil)
}

func debugSetmetatable(vm *interp.VM) int {
	var meta *heap.Table
	switch v := vm.Arg(2); {
	case v.IsTable():
		meta = v.Table()
	case v != heap.Nil || vm.ArgCount() < 2:
		vm.ArgError(2, "nil or table expected")
	}
	vm.SetMetatableOf(vm.Arg(1), meta)
	if vm.Lua52Compat {
		return vm.Return(vm.Arg(1))
	}
	return vm.Return(heap.True)
}

// EnvironmentOf returns the place of a value's environment, or nil if it has none.
func EnvironmentOf(v heap.Value) *heap.Ptr[heap.Table] {
	switch {
	case v.IsFunction():
		return &v.Function().Env
	case v.IsUserdata():
		return &v.Userdata().Env
	case v.IsThread():
		return &v.Thread().Env
	}
	return nil
}

func debugGetfenv(vm *interp.VM) int {
	if env := EnvironmentOf(vm.CheckAny(1)); env != nil && *env != 0 {
		return vm.Return(env.Get().Value())
	}
	return vm.Return(heap.Nil)
}

func debugSetfenv(vm *interp.VM) int {
	if !SetEnvironment(vm, vm.Arg(1), vm.CheckTable(2)) {
		vm.Errorf("'setfenv' cannot change environment of given object")
	}
	return vm.Return(vm.Arg(1))
}

// SetEnvironment sets a value's environment, or reports that it has none.
func SetEnvironment(vm *interp.VM, v heap.Value, env *heap.Table) bool {
	switch {
	case v.IsFunction():
		vm.SetEnv(v.Function(), env)
	case EnvironmentOf(v) == nil:
		return false
	default:
		*EnvironmentOf(v) = heap.PtrTo(env)
		vm.Barrier(v.Header())
	}
	return true
}

func debugGetuservalue(vm *interp.VM) int {
	if !vm.Arg(1).IsUserdata() {
		return vm.Return(heap.Nil)
	}
	return debugGetfenv(vm)
}

func debugSetuservalue(vm *interp.VM) int {
	if !vm.Arg(1).IsUserdata() {
		vm.TypeError(1, "userdata")
	}
	return debugSetfenv(vm)
}

// optThread returns the thread that the first argument may be, and the number of the argument after it.
func optThread(vm *interp.VM) (thread *heap.Thread, next int) {
	if v := vm.Arg(1); v.IsThread() {
		return v.Thread(), 2
	}
	return vm.Thread.Get(), 1
}

func debugGetinfo(vm *interp.VM) int {
	thread, n := optThread(vm)
	options := vm.OptString(n+1, "flnSu")
	var frame interp.Frame
	var function *heap.Function
	level, inCall := interp.ToNumber(vm.Arg(n))
	switch {
	case inCall:
		var ok bool
		if frame, ok = vm.Level(thread, interp.ToInt(level)); !ok {
			return vm.Return(heap.Nil)
		}
		function = frame.Function()
	case vm.Arg(n).IsFunction():
		function = vm.Arg(n).Function()
	default:
		vm.ArgError(n, "function or level expected")
	}
	const usualFields = 13
	info, proto := vm.NewTable(0, min(5*len(options), usualFields)), vm.ProtoOf(function)
	for _, option := range []byte(options) {
		switch option {
		case 'S':
			describeSource(vm, info, proto)
		case 'l':
			line := -1
			if inCall {
				line = frame.Line()
			}
			vm.Define(info, "currentline", heap.Int(line))
		case 'u':
			describeVariables(vm, info, function)
		case 'n':
			var kind, name string
			if inCall {
				kind, name = frame.Name()
			}
			if vm.Define(info, "namewhat", vm.Str(kind)); kind != "" {
				vm.Define(info, "name", vm.Str(name))
			}
		case 'f':
			vm.Define(info, "func", function.Value())
		case 'L':
			vm.Define(info, "activelines", ActiveLines(vm, proto))
		default:
			vm.ArgError(n+1, "invalid option")
		}
	}
	return vm.Return(info.Value())
}

// Origin tells where a prototype, or for nil a builtin, was defined.
func Origin(p *interp.Proto) (source, what string, first, last int) {
	switch {
	case p == nil:
		return "=[C]", "C", -1, -1
	case p.FirstLine == 0 && p.LineCount != 0:
		return p.Source, "main", 0, p.LineCount
	}
	return p.Source, "Lua", p.FirstLine, p.FirstLine + p.LineCount
}

func describeSource(vm *interp.VM, info *heap.Table, p *interp.Proto) {
	source, what, first, last := Origin(p)
	vm.Define(info, "source", vm.Str(source))
	vm.Define(info, "short_src", vm.Str(bytecode.ShortSource(source)))
	vm.Define(info, "linedefined", heap.Int(first))
	vm.Define(info, "lastlinedefined", heap.Int(last))
	vm.Define(info, "what", vm.Str(what))
}

func describeVariables(vm *interp.VM, info *heap.Table, f *heap.Function) {
	params, vararg := 0, true
	if p := vm.ProtoOf(f); p != nil {
		params, vararg = int(p.Params), p.IsVararg()
	}
	vm.Define(info, "nups", heap.Int(int(f.UpvalueCount)))
	vm.Define(info, "nparams", heap.Int(params))
	vm.Define(info, "isvararg", heap.Bool(vararg))
}

// ActiveLines returns the set of a prototype's lines that have code, or nil for a builtin.
func ActiveLines(vm *interp.VM, p *interp.Proto) heap.Value {
	if p == nil {
		return heap.Nil
	}
	lines := vm.NewTable(0, 0)
	for pc := 1; p.Debug != "" && pc < len(p.Code); pc++ {
		vm.SetInt(lines, p.Line(pc), heap.True)
	}
	return lines.Value()
}

func checkLevel(vm *interp.VM, thread *heap.Thread, n int) interp.Frame {
	frame, ok := vm.Level(thread, vm.CheckInt(n))
	if !ok {
		vm.ArgError(n, "level out of range")
	}
	return frame
}

func debugGetlocal(vm *interp.VM) int {
	thread, n := optThread(vm)
	local := vm.CheckInt(n + 1)
	if f := vm.Arg(n); f.IsFunction() {
		name, ok := "", false
		if p := vm.ProtoOf(f.Function()); p != nil && local > 0 {
			name, ok = p.LocalName(0, local-1)
		}
		return returnText(vm, name, ok)
	}
	if name, place := checkLevel(vm, thread, n).Local(local); place != nil {
		return return2(vm, vm.Str(name), *place)
	}
	return vm.Return(heap.Nil)
}

func debugSetlocal(vm *interp.VM) int {
	thread, n := optThread(vm)
	frame, v := checkLevel(vm, thread, n), vm.CheckAny(n+2)
	name, place := frame.Local(vm.CheckInt(n + 1))
	if place != nil {
		frame.SetLocal(place, v)
	}
	return returnText(vm, name, place != nil)
}

// optUpvalue returns the function in argument n, and the index from 0 that the next argument gives, if it is in range.
func optUpvalue(vm *interp.VM, n int) (f *heap.Function, index int, ok bool) {
	index, f = vm.CheckInt(n+1)-1, vm.CheckFunction(n)
	return f, index, index >= 0 && index < int(f.UpvalueCount)
}

func checkUpvalue(vm *interp.VM, n int) (f *heap.Function, index int) {
	vm.CheckFunction(n)
	f, index, ok := optUpvalue(vm, n)
	if !ok {
		vm.ArgError(n+1, "index out of range")
	}
	return f, index
}

// Upvalue returns the name and value of a function's upvalue i, counted from 0.
func Upvalue(vm *interp.VM, f *heap.Function, i int) (name string, v heap.Value) {
	if f.IsClosure() {
		return vm.ProtoOf(f).UpvalueName(i), *f.Upvalue(i).Get().Place.At(0)
	}
	return "", f.Captured()[i]
}

// SetUpvalue assigns to a function's upvalue i, and returns its name.
func SetUpvalue(vm *interp.VM, f *heap.Function, i int, v heap.Value) (name string) {
	if f.IsClosure() {
		vm.SetUpvalue(f.Upvalue(i).Get(), v)
		return vm.ProtoOf(f).UpvalueName(i)
	}
	f.Captured()[i] = v
	vm.Barrier(&f.Header)
	return ""
}

// UpvalueID returns an address that is the same for all functions that share upvalue i.
func UpvalueID(f *heap.Function, i int) heap.Address {
	if f.IsClosure() {
		return heap.Address(*f.Upvalue(i))
	}
	return heap.Address(heap.PtrTo(f.Upvalue(i)))
}

// Light boxes a pointer as a light userdata, or raises an error.
func Light(vm *interp.VM, pointer heap.Address) heap.Value {
	v, ok := heap.LightUserdata(pointer)
	if !ok {
		vm.Errorf("bad light userdata pointer")
	}
	return v
}

func debugGetupvalue(vm *interp.VM) int {
	f, i, ok := optUpvalue(vm, 1)
	if !ok {
		return 0
	}
	name, v := Upvalue(vm, f, i)
	return return2(vm, vm.Str(name), v)
}

func debugSetupvalue(vm *interp.VM) int {
	v := vm.CheckAny(3)
	f, i, ok := optUpvalue(vm, 1)
	if !ok {
		return 0
	}
	return vm.Return(vm.Str(SetUpvalue(vm, f, i, v)))
}

func debugUpvalueid(vm *interp.VM) int { return vm.Return(Light(vm, UpvalueID(checkUpvalue(vm, 1)))) }

func debugUpvaluejoin(vm *interp.VM) int {
	closureUpvalue := func(n int) (*heap.Function, int) {
		if !vm.CheckFunction(n).IsClosure() {
			vm.ArgError(n, "Lua function expected")
		}
		return checkUpvalue(vm, n)
	}
	f, i := closureUpvalue(1)
	other, j := closureUpvalue(3)
	vm.JoinUpvalue(f, i, other.Upvalue(j).Get())
	return 0
}

// hookEvents has the name of each event, and its letter in a mask, if any.
var hookEvents = [...]struct {
	event        interp.HookMask
	name, letter string
}{
	{interp.HookCall, "call", "c"}, {interp.HookReturn, "return", "r"}, {interp.HookLine, "line", "l"}, {interp.HookCount, "count", ""},
}

// callLuaHook is the VM's hook while one written in Lua is set.
func callLuaHook(vm *interp.VM, event interp.HookMask, line int) {
	lineValue := heap.Nil
	if line >= 0 {
		lineValue = heap.Int(line)
	}
	for _, e := range &hookEvents {
		if e.event == event {
			vm.Call1(Of(vm).root(hookFunction), vm.Str(e.name), lineValue)
		}
	}
}

func debugSethook(vm *interp.VM) int {
	_, n := optThread(vm) // All threads share one hook.
	if vm.Arg(n) == heap.Nil {
		Of(vm).setRoot(hookFunction, heap.Nil)
		vm.SetHook(nil, 0, 0)
		return 0
	}
	letters, hook, count := vm.CheckString(n+1).View(), vm.CheckFunction(n), vm.OptInt(n+2, 0)
	var mask interp.HookMask
	for _, e := range &hookEvents {
		if strings.Contains(letters, e.letter) && (e.event != interp.HookCount || count > 0) {
			mask |= e.event
		}
	}
	Of(vm).setRoot(hookFunction, hook.Value())
	vm.SetHook(callLuaHook, mask, count)
	return 0
}

func debugGethook(vm *interp.VM) int {
	hook, mask, count := vm.Hook()
	function, letters := Of(vm).root(hookFunction), ""
	if hook != nil && reflect.ValueOf(hook).Pointer() != reflect.ValueOf(callLuaHook).Pointer() {
		function = vm.Str("external hook")
	}
	for _, e := range &hookEvents {
		if mask&e.event != 0 {
			letters += e.letter
		}
	}
	return vm.ReturnAll(function, vm.Str(letters), heap.Int(count))
}

func debugDebug(vm *interp.VM) int {
	l := Of(vm)
	say := func(text string) { l.Print(Stderr, text) }
	for {
		say("lua_debug> ")
		line, ok := l.ReadLine()
		if !ok || line == "cont" {
			return 0
		}
		f, err := l.Load(line+"\n", "=(debug command)", "t")
		if err != nil {
			say(err.Error() + "\n")
		} else if failure := vm.Protect(heap.Nil, func() { vm.Call1(f.Value()) }); failure != nil {
			say(Message(failure.Value) + "\n")
		}
	}
}

// Message returns the text that reports an error value.
func Message(v heap.Value) string {
	if text, ok := TextOf(v); ok {
		return text
	}
	return "(error object is not a string)"
}

func debugTraceback(vm *interp.VM) int {
	thread, n := optThread(vm)
	message, isText := TextOf(vm.Arg(n))
	switch {
	case isText:
		message += "\n"
	case vm.ArgCount() >= n:
		return vm.Return(vm.Arg(n))
	}
	level := 0
	if thread == vm.Thread.Get() {
		level = 1
	}
	return vm.Return(vm.Str(message + vm.Traceback(thread, vm.OptInt(n+1, level))))
}
