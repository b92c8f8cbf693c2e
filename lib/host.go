package lib

import (
	"container/list"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib/stream"
)

// hostState is the state of the modules that reach outside the VM. A host may set the exported fields after Open.
type hostState struct {
	// System is where the environment, the locale and the time zone come from. Nil stands for GoSystem.
	System System
	// OnExit ends the process for os.exit. It must call FlushFiles. If it is nil, os.exit does both itself.
	OnExit func(status int)
	// LoadNative returns the function that a shared library has under a symbol. For the symbol "*" it only makes
	// the library's symbols global. If it is nil, C modules cannot be loaded.
	LoadNative func(path, symbol string) (heap.Value, error)
	// Errno is the number of the last failure that io or os has returned. OnErrno, unless nil, is told of each.
	Errno   syscall.Errno
	OnErrno func(syscall.Errno)

	standard  [3]*File
	openFiles list.List // Of *File, newest first.
	fileMeta  *heap.Table
	defaults  [2]*File    // The default input and output.
	hostRoots *heap.Table // Indexed by hostRoot.
	lost      error       // What FlushFiles reports.
	numeral   []byte
}

// hostRoot names a value that the library keeps alive.
type hostRoot int

const (
	defaultInput hostRoot = iota
	defaultOutput
	packageModule
	hookFunction
	rawGetFunction
	eachPairLoop
	eachItemLoop
	hostRootCount
)

func (l *Library) root(r hostRoot) heap.Value {
	if l.hostRoots == nil {
		return heap.Nil
	}
	return l.hostRoots.GetInt(int(r))
}

func (l *Library) setRoot(r hostRoot, v heap.Value) {
	if l.hostRoots == nil {
		l.hostRoots = l.VM.NewTable(int(hostRootCount), 0)
		l.VM.Pin(l.hostRoots.Value())
	}
	l.VM.SetInt(l.hostRoots, int(r), v)
}

func (l *Library) system() System {
	if l.System == nil {
		return GoSystem{}
	}
	return l.System
}

// Standard names a standard stream by its descriptor.
type Standard int

// The standard streams.
const (
	Stdin Standard = iota
	Stdout
	Stderr
)

// Standard returns the file of a standard stream.
func (l *Library) Standard(which Standard) *File {
	if l.standard[which] == nil {
		l.openStandard()
	}
	return l.standard[which]
}

func (l *Library) openStandard() {
	in, out, errs := stream.New(int(Stdin), stream.Readable), stream.New(int(Stdout), stream.Writable), stream.New(int(Stderr), stream.Writable)
	in.Tied = out
	_ = errs.SetBuffering(stream.Unbuffered) // There is nothing to flush yet.
	l.standard = [...]*File{
		Stdin:  {Stream: in, name: "stdin", standard: true},
		Stdout: {Stream: out, name: "stdout", standard: true, writable: true},
		Stderr: {Stream: errs, name: "stderr", standard: true, writable: true},
	}
}

// lose notes that output was lost where no script can hear of it.
func (l *Library) lose(f *File, err error) {
	if l.lost == nil && !errors.Is(err, unix.EPIPE) { // A reader that has left wants no more.
		l.lost = fmt.Errorf("cannot write %s: %s", f.name, ErrorText(err))
	}
}

// FlushFiles writes the buffered output of all open files. It returns the first loss of output that no script
// was told of: here, in print, or when a file was collected.
func (l *Library) FlushFiles() error {
	for e := l.openFiles.Front(); e != nil; e = e.Next() {
		l.flushUnasked(e.Value.(*File))
	}
	for _, f := range l.standard {
		l.flushUnasked(f)
	}
	return l.lost
}

// CloseFiles is FlushFiles, and closes all but the standard ones.
func (l *Library) CloseFiles() error {
	for l.openFiles.Len() > 0 {
		l.abandon(l.openFiles.Front().Value.(*File))
	}
	return l.FlushFiles()
}

func (l *Library) flushUnasked(f *File) {
	if f != nil && (f.writable || f.standard) {
		if err := f.Stream.Flush(); err != nil && f.writable {
			l.lose(f, err)
		}
	}
}

func (l *Library) exit(status int) {
	if l.OnExit != nil {
		l.OnExit(status)
	}
	_ = l.FlushFiles() // There is nobody to tell.
	os.Exit(status)
}

// ErrorText words an error of the system as C's strerror does.
func ErrorText(err error) string {
	if code, ok := errors.AsType[syscall.Errno](err); ok {
		text := code.Error()
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return err.Error()
}

// returnFailure returns nil, a message that starts with the prefix, and the error's number.
func returnFailure(vm *interp.VM, prefix string, err error) int {
	code, _ := errors.AsType[syscall.Errno](err)
	l := Of(vm)
	if l.Errno = code; l.OnErrno != nil {
		l.OnErrno(code)
	}
	return vm.ReturnAll(heap.Nil, vm.Str(prefix+ErrorText(err)), heap.Int(int(code)))
}

// ReturnOutcome returns true if there is no error.
func ReturnOutcome(vm *interp.VM, prefix string, err error) int {
	if err != nil {
		return returnFailure(vm, prefix, err)
	}
	return vm.Return(heap.True)
}

// ReturnExitStatus returns how a process ended, as Lua 5.2 does.
func ReturnExitStatus(vm *interp.VM, status unix.WaitStatus, err error) int {
	switch {
	case err != nil:
		return returnFailure(vm, "", err)
	case status.Signaled():
		return vm.ReturnAll(heap.Nil, vm.Str("signal"), heap.Int(int(status.Signal())))
	case status.ExitStatus() != 0:
		return vm.ReturnAll(heap.Nil, vm.Str("exit"), heap.Int(status.ExitStatus()))
	}
	return vm.ReturnAll(heap.True, vm.Str("exit"), heap.Int(0))
}

// checkCText returns a copy of string argument n as C would see it: up to its first zero byte.
func checkCText(vm *interp.VM, n int) string {
	return strings.Clone(beforeZero(vm.CheckString(n).View()))
}

// optCText is checkCText with a default for nil.
func optCText(vm *interp.VM, n int, otherwise string) string {
	if vm.Arg(n) == heap.Nil {
		return otherwise
	}
	return checkCText(vm, n)
}

// TextOf returns a copy of a string, or the text of a number.
func TextOf(v heap.Value) (string, bool) {
	if !isText(v) {
		return "", false
	}
	return string(interp.AppendText(nil, v)), true
}
