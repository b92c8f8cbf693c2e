package moontrace

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib"
)

// Permission is a set of things that scripts may do.
type Permission uint8

// The permissions.
const (
	// Files allows io's files, os.remove, os.rename, os.tmpname, loadfile, dofile, and require along package.path.
	Files Permission = 1 << iota
	// Processes allows os.execute, io.popen, os.getenv, os.setlocale and os.exit.
	Processes
	// Debug opens the modules debug and jit. With them a script can break out of the sandbox.
	Debug
	// BinaryChunks allows loading bytecode, with which a script can break out too.
	BinaryChunks

	// Everything is for scripts that are as trusted as the host.
	Everything = Files | Processes | Debug | BinaryChunks
)

// guardedModules lists the fields that need no permission, and those that need Processes. Any other needs Files.
var guardedModules = [...]struct {
	name            string
	free, processes []string
}{
	{"io", []string{"read", "write", "flush", "close", "type", "stdin", "stdout", "stderr"}, []string{"popen"}},
	{"os", []string{"clock", "date", "time", "difftime"}, []string{"execute", "getenv", "setlocale", "exit"}},
	{"package", []string{"loaded", "preload", "loaders", "searchers", "seeall", "config"}, nil},
}

func (s *State) openLibrary(options *Options) {
	vm, allows := s.vm, func(p Permission) bool { return options.Allow&p != 0 }
	vm.Lua52Compat = options.Lua52Compat
	s.library = lib.Open(vm, lib.Options{IO: true, OS: true, Package: true, Debug: allows(Debug), BinaryChunks: allows(BinaryChunks)})
	s.library.OnExit = s.osExit
	s.openStreams(options)

	for _, module := range &guardedModules {
		t := vm.Field(s.library.Loaded, module.name).Table()
		for key, _, next := vm.Next(t, 0); key != heap.Nil; key, _, next = vm.Next(t, next) {
			needed := Files
			if slices.Contains(module.processes, key.Str().View()) {
				needed = Processes
			}
			if !allows(needed) && !slices.Contains(module.free, key.Str().View()) {
				vm.Set(t, key, heap.Nil)
			}
		}
	}

	loaders := vm.Field(vm.Field(s.library.Loaded, "package").Table(), "loaders").Table()
	list := slices.Clone(loaders.ArrayPart()[1 : loaders.Length()+1])
	if !allows(Files) {
		vm.Define(vm.Globals(), "loadfile", heap.Nil)
		vm.Define(vm.Globals(), "dofile", heap.Nil)
		list = list[:1] // The one for package.preload.
	}
	if options.Modules != nil {
		list = slices.Insert(list, 1, vm.NewFunction(&moduleLoader, s.hide(options.Modules)).Value())
	}
	vm.Clear(loaders)
	vm.SetItems(loaders, 1, list)
}

// moduleLoader captures Options.Modules.
var moduleLoader = interp.Builtin{Name: "modules", Func: func(vm *interp.VM) int {
	modules, _ := hidden(vm).(fs.FS)
	name, tried := strings.Clone(vm.CheckString(1).View()), ""
	stem := strings.ReplaceAll(name, ".", "/")
	for _, path := range [...]string{stem + ".lua", stem + "/init.lua"} {
		source, err := []byte(nil), fs.ErrNotExist
		if fs.ValidPath(path) {
			source, err = fs.ReadFile(modules, path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			tried += "\n\tno file '" + path + "' in the host's modules"
			continue
		}
		var f *heap.Function
		if err == nil {
			f, err = lib.Of(vm).Load(string(source), "@"+path, anyChunk)
		}
		if err != nil {
			vm.Errorf("error loading module '%s' from file '%s':\n\t%s", name, path, err)
		}
		return vm.Return(f.Value())
	}
	return vm.Return(vm.Str(tried))
}}
