package stream

import (
	"errors"

	"golang.org/x/sys/unix"
)

// Interrupted reports whether all waits for input in the process are to fail with EINTR. It may be nil.
var Interrupted func() bool

// retryUntilInterrupted is retry for a call that loses nothing by failing.
func retryUntilInterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) || Interrupted != nil && Interrupted() {
			return n, err
		}
	}
}

// AwaitInput returns when a read would not wait, or with EINTR once Interrupted says so.
func AwaitInput(fd int) error {
	// A signal ends the wait at once, unless it comes just before it or on another thread.
	const longestWait = 500 // Milliseconds.
	if Interrupted == nil {
		return nil
	}
	waits := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
	if n, _ := unix.Poll(waits, 0); n > 0 {
		return nil
	}
	if flags, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0); flags&unix.O_NONBLOCK != 0 {
		return nil
	}
	for !Interrupted() {
		if n, err := unix.Poll(waits, longestWait); n != 0 && !errors.Is(err, unix.EINTR) {
			return err
		}
	}
	return unix.EINTR
}
