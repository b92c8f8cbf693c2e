package stream

import (
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Process is a shell command that has started.
type Process int

// Start runs a shell command on this process's standard descriptors.
func Start(command string, environment []string) (Process, error) {
	return start(command, environment, []uintptr{0, 1, 2})
}

func start(command string, environment []string, descriptors []uintptr) (Process, error) {
	id, err := syscall.ForkExec("/bin/sh", []string{"sh", "-c", "--", command}, &syscall.ProcAttr{Env: environment, Files: descriptors})
	return Process(id), err
}

// Wait returns how the process ended.
func (p Process) Wait() (status unix.WaitStatus, err error) {
	_, err = retry(func() (int, error) { return unix.Wait4(int(p), &status, 0, nil) })
	return status, err
}

// Pipe runs a shell command, and returns its output for the mode "r" or its input for the mode "w".
// The caller must close the file and then wait for the process.
func Pipe(command, mode string, environment []string) (*File, Process, error) {
	// A pipe's ends are numbered as the standard descriptors are: 0 is read, and 1 is written.
	theirs, access := 1, Readable
	switch strings.ReplaceAll(mode, "e", "") {
	case "r":
	case "w":
		theirs, access = 0, Writable
	default:
		return nil, 0, unix.EINVAL
	}
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, 0, err
	}
	defer unix.Close(ends[theirs])
	descriptors := []uintptr{0, 1, 2}
	descriptors[theirs] = uintptr(ends[theirs])
	process, err := start(command, environment, descriptors)
	if err != nil {
		_ = unix.Close(ends[1-theirs])
		return nil, 0, err
	}
	return New(ends[1-theirs], access), process, nil
}
