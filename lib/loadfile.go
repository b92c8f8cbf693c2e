package lib

import (
	"fmt"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib/stream"
)

var fileLoaders = []interp.Builtin{
	{Name: "loadfile", Func: baseLoadfile},
	{Name: "dofile", Func: baseDofile},
}

// Source is the contents of a file of Lua source or bytecode.
type Source struct{ Text, ChunkName string }

// ReadSource reads a file.
func (l *Library) ReadSource(path string) (Source, error) {
	s, err := stream.Open(path, "r")
	if err != nil {
		return Source{}, fmt.Errorf("cannot open %s: %s", path, ErrorText(err))
	}
	defer s.Close()
	return l.readSource(s, "@"+path)
}

// ReadStdinSource reads the rest of the standard input.
func (l *Library) ReadStdinSource() (Source, error) {
	return l.readSource(l.Standard(Stdin).Stream, "=stdin")
}

func (l *Library) readSource(s stream.Stream, chunkName string) (Source, error) {
	text, err := stream.ReadAll(s, func(size int) bool { return size <= heap.MaxStringLength && l.VM.CanAfford(size) })
	if err != nil {
		return Source{}, fmt.Errorf("cannot read %s: %s", chunkName[1:], ErrorText(err))
	}
	return Source{text, chunkName}, nil
}

// LoadFile is Load for a file.
func (l *Library) LoadFile(path, mode string) (*heap.Function, error) {
	source, err := l.ReadSource(path)
	if err != nil {
		return nil, err
	}
	return l.Load(source.Text, source.ChunkName, mode)
}

// LoadStdin is Load for the standard input.
func (l *Library) LoadStdin(mode string) (*heap.Function, error) {
	source, err := l.ReadStdinSource()
	if err != nil {
		return nil, err
	}
	return l.Load(source.Text, source.ChunkName, mode)
}

// loadFileArgument loads the file that the first argument names, or else the standard input.
func loadFileArgument(vm *interp.VM, mode string) (*heap.Function, error) {
	if vm.Arg(1) == heap.Nil {
		return Of(vm).LoadStdin(mode)
	}
	return Of(vm).LoadFile(checkCText(vm, 1), mode)
}

func baseLoadfile(vm *interp.VM) int {
	f, err := loadFileArgument(vm, vm.OptString(2, "bt"))
	if err != nil {
		return vm.ReturnAll(heap.Nil, vm.Str(err.Error()))
	}
	if env := vm.Arg(3); env.IsTable() {
		vm.SetEnv(f, env.Table())
	}
	return vm.Return(f.Value())
}

func baseDofile(vm *interp.VM) int {
	f, err := loadFileArgument(vm, "bt")
	if err != nil {
		vm.Throw(vm.Str(err.Error()))
	}
	return vm.Call(f.Value())
}
