package lib

import (
	"cmp"
	"container/list"
	"fmt"
	"os"
	"strings"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib/stream"
	"moontrace/number"
)

// File is the Go side of a file handle.
type File struct {
	// Stream is nil once the file is closed. A host may put another in its place.
	Stream stream.Stream

	name     string
	process  stream.Process // At the other end of a pipe, or 0.
	entry    *list.Element  // In openFiles.
	standard bool
	writable bool
}

var ioFunctions = []interp.Builtin{
	{Name: "open", Intrinsic: interp.Leaf, Func: ioOpen},
	{Name: "popen", Intrinsic: interp.Leaf, Func: ioPopen},
	{Name: "tmpfile", Intrinsic: interp.Leaf, Func: ioTmpfile},
	{Name: "close", Intrinsic: interp.Leaf, Func: fileClose},
	{Name: "read", Intrinsic: interp.Leaf, Func: func(vm *interp.VM) int { return returnRead(vm, checkDefault(vm, defaultInput), 1) }},
	{Name: "write", Intrinsic: interp.Leaf, Func: ioWrite},
	{Name: "flush", Intrinsic: interp.Leaf, Func: func(vm *interp.VM) int { return ReturnOutcome(vm, "", checkDefault(vm, defaultOutput).Flush()) }},
	{Name: "input", Func: func(vm *interp.VM) int { return selectDefault(vm, defaultInput, "r") }},
	{Name: "output", Func: func(vm *interp.VM) int { return selectDefault(vm, defaultOutput, "w") }},
	{Name: "lines", Intrinsic: interp.Leaf, Func: ioLines},
	{Name: "type", Intrinsic: interp.Leaf, Func: ioType},
}

var fileMethods = []interp.Builtin{
	{Name: "close", Intrinsic: interp.Leaf, Func: fileClose},
	{Name: "read", Intrinsic: interp.Leaf, Func: func(vm *interp.VM) int { return returnRead(vm, checkOpenFile(vm).Stream, 2) }},
	{Name: "write", Intrinsic: interp.Leaf, Func: func(vm *interp.VM) int { return returnWrite(vm, checkOpenFile(vm).Stream, 2) }},
	{Name: "flush", Intrinsic: interp.Leaf, Func: func(vm *interp.VM) int { return ReturnOutcome(vm, "", checkOpenFile(vm).Stream.Flush()) }},
	{Name: "seek", Intrinsic: interp.Leaf, Func: fileSeek},
	{Name: "setvbuf", Intrinsic: interp.Leaf, Func: fileSetvbuf},
	{Name: "lines", Intrinsic: interp.Leaf, Func: fileLines},
	{Name: "__gc", Func: fileCollect},
	{Name: "__tostring", Func: fileToString},
}

func openIO(l *Library) {
	vm := l.VM
	l.fileMeta = l.NewModule(fileMethods)
	vm.Pin(l.fileMeta.Value())
	vm.Define(l.fileMeta, "__index", l.fileMeta.Value())
	vm.Define(vm.Registry, "FILE*", l.fileMeta.Value())
	module := l.Register("io", ioFunctions)
	for which, name := range [...]string{Stdin: "stdin", Stdout: "stdout", Stderr: "stderr"} {
		vm.Define(module, name, l.fileHandle(l.Standard(Standard(which))))
	}
	l.setDefault(defaultInput, vm.Field(module, "stdin"))
	l.setDefault(defaultOutput, vm.Field(module, "stdout"))
	l.Define(vm.Globals(), fileLoaders)
}

func (l *Library) fileHandle(f *File) heap.Value {
	u := l.VM.NewUserdata(heap.ValueSize, l.fileMeta) // C modules find the FILE there.
	u.Go, u.Meta = l.VM.NewHandle(f), heap.PtrTo(l.fileMeta)
	return u.Value()
}

// adoptFile returns the handle of a file that was just opened with a mode.
func (l *Library) adoptFile(f *File, mode string) heap.Value {
	f.entry, f.writable = l.openFiles.PushFront(f), strings.ContainsAny(mode, "wa+")
	return l.fileHandle(f)
}

func (l *Library) openFile(path, mode string) (heap.Value, error) {
	s, err := stream.Open(path, mode)
	if err != nil {
		return heap.Nil, err
	}
	return l.adoptFile(&File{Stream: s, name: path}, mode), nil
}

// closeStream leaves a pipe's process to be waited for.
func (l *Library) closeStream(f *File) error {
	s := f.Stream
	f.Stream = nil
	l.openFiles.Remove(f.entry)
	return s.Close()
}

// FileOf returns the file that a value is the handle of, or nil.
func FileOf(vm *interp.VM, v heap.Value) *File {
	if !v.IsUserdata() {
		return nil
	}
	f, _ := vm.Resolve(v.Userdata().Go).(*File)
	return f
}

func checkFile(vm *interp.VM) *File {
	f := FileOf(vm, vm.Arg(1))
	if f == nil {
		vm.TypeError(1, "FILE*")
	}
	return f
}

func checkOpenFile(vm *interp.VM) *File { return mustBeOpen(vm, checkFile(vm)) }

func mustBeOpen(vm *interp.VM, f *File) *File {
	if f.Stream == nil {
		vm.Errorf("attempt to use a closed file")
	}
	return f
}

func checkDefault(vm *interp.VM, which hostRoot) stream.Stream {
	s := Of(vm).defaults[which].Stream
	if s == nil {
		vm.Errorf("standard file is closed")
	}
	return s
}

func (l *Library) setDefault(which hostRoot, handle heap.Value) {
	l.defaults[which] = FileOf(l.VM, handle)
	l.setRoot(which, handle)
}

// openArgument opens the file that the first argument names, or raises an error.
func openArgument(vm *interp.VM, mode string) heap.Value {
	path := checkCText(vm, 1)
	handle, err := Of(vm).openFile(path, mode)
	if err != nil {
		vm.ArgError(1, path+": "+ErrorText(err))
	}
	return handle
}

func selectDefault(vm *interp.VM, which hostRoot, mode string) int {
	l := Of(vm)
	switch v := vm.Arg(1); {
	case v.IsUserdata():
		checkOpenFile(vm)
		l.setDefault(which, v)
	case v != heap.Nil:
		l.setDefault(which, openArgument(vm, mode))
	}
	return vm.Return(l.root(which))
}

func ioOpen(vm *interp.VM) int {
	path := checkCText(vm, 1)
	handle, err := Of(vm).openFile(path, optCText(vm, 2, "r"))
	if err != nil {
		return returnFailure(vm, path+": ", err)
	}
	return vm.Return(handle)
}

func ioPopen(vm *interp.VM) int {
	l, command, mode := Of(vm), checkCText(vm, 1), optCText(vm, 2, "r")
	_ = l.FlushFiles() // The command may read any of them. A loss is reported again at the exit.
	s, process, err := stream.Pipe(command, mode, l.system().Environment())
	if err != nil {
		return returnFailure(vm, command+": ", err)
	}
	return vm.Return(l.adoptFile(&File{Stream: s, name: command, process: process}, mode))
}

func ioTmpfile(vm *interp.VM) int {
	s, path, err := stream.Temporary(temporaryPrefix)
	if err != nil {
		return returnFailure(vm, "", err)
	}
	_ = os.Remove(path) // At worst the file stays behind.
	return vm.Return(Of(vm).adoptFile(&File{Stream: s, name: path}, "w+"))
}

func ioType(vm *interp.VM) int {
	switch f := FileOf(vm, vm.CheckAny(1)); {
	case f == nil:
		return vm.Return(heap.Nil)
	case f.Stream == nil:
		return vm.Return(vm.Str("closed file"))
	}
	return vm.Return(vm.Str("file"))
}

func ioWrite(vm *interp.VM) int { return returnWrite(vm, checkDefault(vm, defaultOutput), 1) }

// returnWrite writes the arguments from the first on. Any before that is the file's handle.
func returnWrite(vm *interp.VM, s stream.Stream, first int) int {
	var failure error
	for i, v := range vm.Args()[first-1:] {
		if !isText(v) {
			vm.TypeError(first+i, "string")
		}
		if failure == nil {
			failure = writeText(vm, s, v)
		}
	}
	switch {
	case failure != nil || !vm.Lua52Compat:
		return ReturnOutcome(vm, "", failure)
	case first == 1:
		return vm.Return(Of(vm).root(defaultOutput))
	}
	return vm.Return(vm.Arg(1))
}

// writeText writes a string or number.
func writeText(vm *interp.VM, s stream.Stream, v heap.Value) (err error) {
	if v.IsString() {
		_, err = s.WriteString(v.Str().View())
		return err
	}
	l := Of(vm)
	l.numeral = number.Append(l.numeral[:0], v.Float())
	return stream.Write(s, l.numeral)
}

func fileClose(vm *interp.VM) int {
	l := Of(vm)
	f := l.defaults[defaultOutput]
	if vm.ArgCount() > 0 {
		f = checkFile(vm)
	}
	if mustBeOpen(vm, f).standard {
		return vm.ReturnAll(heap.Nil, vm.Str("cannot close standard file"))
	}
	err := l.closeStream(f)
	if f.process != 0 {
		status, waiting := f.process.Wait()
		if err = cmp.Or(waiting, err); vm.Lua52Compat {
			return ReturnExitStatus(vm, status, err)
		}
	}
	return ReturnOutcome(vm, "", err)
}

// abandon closes a file that no script will use again.
func (l *Library) abandon(f *File) {
	if err := l.closeStream(f); err != nil {
		l.lose(f, err)
	}
	if f.process != 0 {
		_, _ = f.process.Wait() // Nobody asks how it ended.
	}
}

func fileCollect(vm *interp.VM) int {
	if f := checkFile(vm); f.Stream != nil && !f.standard {
		Of(vm).abandon(f)
	}
	return 0
}

func fileSeek(vm *interp.VM) int {
	s, whence, offset := checkOpenFile(vm).Stream, vm.CheckOption(2, "cur", "set", "cur", "end"), 0.0
	if vm.Arg(3) != heap.Nil {
		offset = vm.CheckNumber(3)
	}
	at, err := s.Seek(number.Truncate(offset), whence)
	if err != nil {
		return returnFailure(vm, "", err)
	}
	return vm.Return(heap.Int(int(at)))
}

func fileSetvbuf(vm *interp.VM) int {
	s, buffering := checkOpenFile(vm).Stream, stream.Buffering(vm.CheckOption(2, "", "full", "line", "no"))
	vm.OptInt(3, 0) // A size, which glibc ignores too.
	return ReturnOutcome(vm, "", s.SetBuffering(buffering))
}

func fileToString(vm *interp.VM) int {
	if checkFile(vm).Stream == nil {
		return vm.Return(vm.Str("file (closed)"))
	}
	return vm.Return(vm.Str(fmt.Sprintf("file (%#08x)", vm.Arg(1).Address())))
}
