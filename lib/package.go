package lib

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"moontrace/heap"
	"moontrace/interp"
)

// The default search paths cover what Debian's LuaJIT searches, and so LuaRocks' system tree.
const (
	DefaultPath = "./?.lua;/usr/local/share/lua/5.1/?.lua;/usr/local/share/lua/5.1/?/init.lua;" +
		"/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua"
	defaultNativePath = "./?.so;/usr/local/lib/lua/5.1/?.so;/usr/lib/%s-linux-gnu/lua/5.1/?.so;/usr/lib/lua/5.1/?.so;" +
		"/usr/local/lib/lua/5.1/loadall.so"
)

// DefaultNativePath returns the default of package.cpath.
func DefaultNativePath() string {
	machine := "x86_64"
	if runtime.GOARCH == "arm64" {
		machine = "aarch64"
	}
	return strings.Replace(defaultNativePath, "%s", machine, 1)
}

var packageFunctions = []interp.Builtin{
	{Name: "loadlib", Func: packageLoadlib},
	{Name: "searchpath", Func: packageSearchpath},
	{Name: "seeall", Func: packageSeeall},
}

var packageGlobals = []interp.Builtin{
	{Name: "module", Func: baseModule},
	{Name: "require", Func: baseRequire},
}

var packageLoaders = []interp.Builtin{
	{Name: "preload", Func: findPreloaded},
	{Name: "lua", Func: findSource},
	{Name: "c", Func: findNative},
	{Name: "croot", Func: findInNativeRoot},
}

func openPackage(l *Library) {
	vm := l.VM
	module := l.Register("package", packageFunctions)
	l.setRoot(packageModule, module.Value())
	loaders := vm.NewTable(len(packageLoaders), 0)
	for i := range packageLoaders {
		vm.SetInt(loaders, i+1, vm.NewFunction(&packageLoaders[i]).Value())
	}
	vm.Define(module, "loaders", loaders.Value())
	if vm.Lua52Compat {
		vm.Define(module, "searchers", loaders.Value())
	}
	ignoreEnvironment := vm.Field(vm.Registry, "LUA_NOENV").Truthy()
	searchPath := func(variable, standard string) heap.Value {
		if path, ok := os.LookupEnv(variable); ok && !ignoreEnvironment {
			return vm.Str(strings.ReplaceAll(path, ";;", ";"+standard+";"))
		}
		return vm.Str(standard)
	}
	vm.Define(module, "path", searchPath("LUA_PATH", DefaultPath))
	vm.Define(module, "cpath", searchPath("LUA_CPATH", DefaultNativePath()))
	vm.Define(module, "config", vm.Str("/\n;\n?\n!\n-\n"))
	vm.Define(module, "loaded", l.Loaded.Value())
	vm.Define(module, "preload", l.Preloaded.Value())
	l.Define(vm.Globals(), packageGlobals)
}

func packageField(vm *interp.VM, name string) heap.Value {
	return vm.Index(Of(vm).root(packageModule), vm.Str(name))
}

func packageTable(vm *interp.VM, name string) *heap.Table {
	v := packageField(vm, name)
	if !v.IsTable() {
		vm.Errorf("'package.%s' must be a table", name)
	}
	return v.Table()
}

// searchPath returns the first readable file that a template of the path gives for the name, or else
// a line for each one tried.
func searchPath(name, path string) (result string, found bool) {
	var tried strings.Builder
	for template := range strings.SplitSeq(path, ";") {
		if template == "" {
			continue
		}
		file := strings.ReplaceAll(template, "?", name)
		if unix.Access(file, unix.R_OK) == nil {
			return file, true
		}
		tried.WriteString("\n\tno file '" + file + "'")
	}
	return tried.String(), false
}

func packageSearchpath(vm *interp.VM) int {
	name, path := checkCText(vm, 1), checkCText(vm, 2)
	if separator, replacement := optCText(vm, 3, "."), optCText(vm, 4, "/"); separator != "" {
		name = strings.ReplaceAll(name, separator, replacement)
	}
	result, found := searchPath(name, path)
	if !found {
		return vm.ReturnAll(heap.Nil, vm.Str(result))
	}
	return vm.Return(vm.Str(result))
}

// findModule is a loader that looks for a name along a path of the package module, and loads what it finds.
func findModule(vm *interp.VM, name, pathField string, load func(file string) (heap.Value, error)) int {
	path, ok := TextOf(packageField(vm, pathField))
	if !ok {
		vm.Errorf("'package.%s' must be a string", pathField)
	}
	result, found := searchPath(strings.ReplaceAll(name, ".", "/"), path)
	if !found {
		return vm.Return(vm.Str(result))
	}
	loader, err := load(result)
	if err != nil {
		vm.Errorf("error loading module '%s' from file '%s':\n\t%s", checkCText(vm, 1), result, err)
	}
	return vm.Return(loader)
}

func findPreloaded(vm *interp.VM) int {
	name := checkCText(vm, 1)
	if loader := vm.Index(packageTable(vm, "preload").Value(), vm.Str(name)); loader != heap.Nil {
		return vm.Return(loader)
	}
	return vm.Return(vm.Str("\n\tno field package.preload['" + name + "']"))
}

func findSource(vm *interp.VM) int {
	return findModule(vm, checkCText(vm, 1), "path", func(file string) (heap.Value, error) {
		f, err := Of(vm).LoadFile(file, "bt")
		if err != nil {
			return heap.Nil, err
		}
		return f.Value(), nil
	})
}

// SymbolError is the error of LoadNative for a library that lacks the symbol.
type SymbolError string

func (e SymbolError) Error() string { return string(e) }

var errNoNative = errors.New("this host cannot load C modules")

func (l *Library) loadNative(path, symbol string) (heap.Value, error) {
	if l.LoadNative == nil {
		return heap.Nil, errNoNative
	}
	return l.LoadNative(path, symbol)
}

// openerSymbol returns the name of the function that opens a C module.
func openerSymbol(module string) string {
	if _, rest, ok := strings.Cut(module, "-"); ok {
		module = rest
	}
	return "luaopen_" + strings.ReplaceAll(module, ".", "_")
}

func findNative(vm *interp.VM) int {
	name := checkCText(vm, 1)
	return findModule(vm, name, "cpath", func(file string) (heap.Value, error) {
		return Of(vm).loadNative(file, openerSymbol(name))
	})
}

func findInNativeRoot(vm *interp.VM) int {
	name := checkCText(vm, 1)
	root, _, nested := strings.Cut(name, ".")
	if !nested {
		return 0
	}
	return findModule(vm, root, "cpath", func(file string) (heap.Value, error) {
		loader, err := Of(vm).loadNative(file, openerSymbol(name))
		if errors.As(err, new(SymbolError)) {
			return vm.Str(fmt.Sprintf("\n\tno module '%s' in file '%s'", name, file)), nil
		}
		return loader, err
	})
}

func packageLoadlib(vm *interp.VM) int {
	f, err := Of(vm).loadNative(checkCText(vm, 1), checkCText(vm, 2))
	switch {
	case err == nil:
		return vm.Return(f)
	case errors.As(err, new(SymbolError)):
		return vm.ReturnAll(heap.Nil, vm.Str(err.Error()), vm.Str("init"))
	}
	return vm.ReturnAll(heap.Nil, vm.Str(err.Error()), vm.Str("open"))
}

// beingLoaded stands in package.loaded for a module that is loading, or has failed to. It is LuaJIT's tiny number.
const beingLoaded heap.Value = 0x81<<56 | 's'

func baseRequire(vm *interp.VM) int {
	name, loaded := vm.CheckString(1).Value(), Of(vm).Loaded.Value()
	switch module := vm.Index(loaded, name); {
	case module == beingLoaded:
		vm.Errorf("loop or previous error loading module '%s'", checkCText(vm, 1))
	case module.Truthy():
		return vm.Return(module)
	}
	loader := findLoader(vm, name)
	vm.Push(loader)
	vm.SetIndex(loaded, name, beingLoaded)
	if module := vm.Call1(loader, name); module != heap.Nil {
		vm.SetIndex(loaded, name, module)
	}
	module := vm.Index(loaded, name)
	if module == beingLoaded {
		module = heap.True
		vm.SetIndex(loaded, name, module)
	}
	return vm.Return(module)
}

func findLoader(vm *interp.VM, name heap.Value) heap.Value {
	searchers := packageTable(vm, "loaders")
	vm.Push(searchers.Value())
	var tried strings.Builder
	for i := 1; searchers.GetInt(i) != heap.Nil; i++ {
		result := vm.Call1(searchers.GetInt(i), name)
		if result.IsFunction() {
			return result
		}
		text, _ := TextOf(result)
		tried.WriteString(text)
	}
	vm.Errorf("module '%s' not found:%s", checkCText(vm, 1), tried.String())
	return heap.Nil
}

// ModuleTable returns the table of a module. If none is loaded, it is the global of that dotted name, made if need be.
func (l *Library) ModuleTable(name string) *heap.Table {
	vm := l.VM
	if module := vm.Index(l.Loaded.Value(), vm.Str(name)); module.IsTable() {
		return module.Table()
	}
	module, _ := l.FindTable(vm.Globals(), name)
	if module == nil {
		vm.Errorf("name conflict for module '%s'", name)
	}
	vm.Push(module.Value())
	vm.SetIndex(l.Loaded.Value(), vm.Str(name), module.Value())
	return vm.Pop(1)[0].Table()
}

// FindTable follows a dotted name from a table, and makes the tables that are missing. If another value is in
// the way, it returns nil and the offset of that part of the name.
func (l *Library) FindTable(t *heap.Table, name string) (found *heap.Table, blocked int) {
	vm := l.VM
	for part := range strings.SplitSeq(name, ".") {
		inner := vm.Field(t, part)
		if inner == heap.Nil {
			inner = vm.NewTable(0, 0).Value()
			vm.Push(inner)
			vm.SetIndex(t.Value(), vm.Str(part), inner)
			vm.Pop(1)
		}
		if !inner.IsTable() {
			return nil, blocked
		}
		t, blocked = inner.Table(), blocked+len(part)+1
	}
	return t, 0
}

func baseModule(vm *interp.VM) int {
	name, count := checkCText(vm, 1), vm.ArgCount()
	module := Of(vm).ModuleTable(name).Value()
	vm.Push(module)
	if vm.Index(module, vm.Str("_NAME")) == heap.Nil {
		vm.SetIndex(module, vm.Str("_M"), module)
		vm.SetIndex(module, vm.Str("_NAME"), vm.Str(name))
		vm.SetIndex(module, vm.Str("_PACKAGE"), vm.Str(name[:strings.LastIndexByte(name, '.')+1]))
	}
	caller, ok := vm.Running().Caller()
	if !ok || caller.Proto() == nil {
		vm.Errorf("'module' not called from a Lua function")
	}
	vm.SetEnv(caller.Function(), module.Table())
	for n := 2; n <= count; n++ {
		vm.Call1(vm.Arg(n), module)
	}
	if vm.Lua52Compat {
		return vm.Return(module)
	}
	return 0
}

func packageSeeall(vm *interp.VM) int {
	module := vm.CheckTable(1).Value()
	if vm.Metatable(module) == nil {
		vm.SetMetatableOf(module, vm.NewTable(0, 1))
	}
	vm.SetIndex(vm.Metatable(module).Value(), vm.Names[interp.MetaIndex], vm.Globals().Value())
	return 0
}
