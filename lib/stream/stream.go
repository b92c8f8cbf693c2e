// Package stream has the files and pipes under Lua's io module. They behave as C's stdio does, so that a real
// FILE can take the place of any of them.
//
// It imports nothing else of Moontrace.
package stream

import (
	"io"
	"strings"
	"syscall"
)

// Stream is a buffered source and sink of bytes. Its errors from the system are of type syscall.Errno.
type Stream interface {
	io.StringWriter
	io.Seeker
	io.Closer
	// Peek returns the input that is buffered, after waiting for some if there is none. The result is empty at
	// the end of the input or with an error, and good until the next call of a method other than Discard.
	Peek() (string, error)
	// Discard consumes the first n bytes of what Peek returned.
	Discard(n int)
	// Remaining estimates how many bytes are left to read. It is 0 if that is not known.
	Remaining() int
	// Flush writes the output that is buffered, and gives unread input back to a file that can seek.
	Flush() error
	SetBuffering(Buffering) error
}

// Buffering says when output is written.
type Buffering uint8

// The kinds of buffering.
const (
	Full       Buffering = iota // When the buffer is full.
	Line                        // Also after each line.
	Unbuffered                  // At once.
	undecided                   // Line for a terminal, and Full for the rest.
)

// ReadAll returns the rest of a stream's input, or ENOMEM if that needs a buffer of a size that it may not have.
func ReadAll(s Stream, mayHave func(size int) bool) (string, error) {
	var text strings.Builder
	for {
		chunk, err := s.Peek()
		if chunk == "" {
			return text.String(), err
		}
		if len(chunk) > text.Cap()-text.Len() {
			more := len(chunk)
			if more >= smallBuffer { // Less is likely to be all, and asking takes system calls.
				more = max(more, s.Remaining())
			}
			if !mayHave(2*text.Cap() + more) {
				return "", syscall.ENOMEM
			}
			text.Grow(more)
		}
		text.WriteString(chunk)
		s.Discard(len(chunk))
	}
}

// Write is WriteString for bytes. A Stream keeps no reference to what it is given.
func Write(s Stream, data []byte) error {
	_, err := s.WriteString(view(data))
	return err
}
