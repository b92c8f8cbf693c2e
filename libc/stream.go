package libc

import (
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"moontrace/lib"
	"moontrace/lib/stream"
)

// fileStream is a stream.Stream on a FILE.
type fileStream struct {
	*Caller
	file uintptr
	// interruptible marks standard input, for which Ctrl-C must end a wait.
	interruptible bool
}

// fileHead is the start of a FILE. It is part of glibc's ABI, because getc_unlocked expands to code that uses it,
// and musl has the same.
type fileHead struct {
	flags     int32
	next, end uintptr // The input that is buffered.
}

// readingPushback is glibc's flag for when more input is buffered behind that from ungetc.
const readingPushback = 0x100

var (
	flushLines = symbol{name: "_flushlbf"}
	fdopen     = symbol{name: "fdopen"}
	fwrite     = symbol{name: "fwrite"}
	fgetc      = symbol{name: "fgetc"}
	ungetc     = symbol{name: "ungetc"}
	ferror     = symbol{name: "ferror"}
	clearerr   = symbol{name: "clearerr"}
	fflush     = symbol{name: "fflush"}
	fseeko     = symbol{name: "fseeko"}
	ftello     = symbol{name: "ftello"}
	setvbuf    = symbol{name: "setvbuf"}
	fclose     = symbol{name: "fclose"}
)

// descriptorOf returns -1 unless a file's stream is one of Go's on a descriptor.
func descriptorOf(file *lib.File) int {
	if s, ok := file.Stream.(*stream.File); ok {
		return s.Descriptor()
	}
	return -1
}

// FileAddress returns the FILE of a file, or 0 if it is closed. The first time, that takes its stream's place.
func (c *Caller) FileAddress(file *lib.File) (uintptr, error) {
	switch s := file.Stream.(type) {
	case nil:
		return 0, nil
	case *fileStream:
		return s.file, nil
	}
	flags, err := unix.FcntlInt(uintptr(descriptorOf(file)), unix.F_GETFL, 0)
	if err != nil {
		return 0, err
	}
	mode := [...]string{unix.O_RDONLY: "r\x00", unix.O_WRONLY: "w\x00", unix.O_RDWR: "r+\x00", unix.O_ACCMODE: "\x00"}[flags&unix.O_ACCMODE]
	address := c.call(&fdopen, uintptr(descriptorOf(file)), uintptr(unsafe.Pointer(unsafe.StringData(mode))))
	if address <= 0 {
		return 0, c.failure()
	}
	c.replace(file, uintptr(address))
	return uintptr(address), nil
}

// replace hands a file over to a FILE on the same descriptor.
func (c *Caller) replace(file *lib.File, address uintptr) {
	old, s := file.Stream.(*stream.File), &fileStream{c, address, descriptorOf(file) == int(lib.Stdin)}
	_ = old.Flush() // The FILE will meet the same fault, and can report it.
	if buffering := old.Buffering(); buffering == stream.Line || buffering == stream.Unbuffered {
		_ = s.SetBuffering(buffering) // A new FILE accepts it.
	}
	for _, unread := range slices.Backward(old.Buffered()) {
		c.call(&ungetc, uintptr(unread), address)
	}
	file.Stream = s
}

func (c *Caller) failure() error { return unix.Errno(max(*c.Errno(), 1)) }

// check calls a function whose int result is 0 for success.
func (s *fileStream) check(function *symbol, args ...uintptr) error {
	if int32(s.call(function, args...)) != 0 {
		return s.failure()
	}
	return nil
}

// WriteString is called through an interface, so its text is never on a goroutine's stack, which may move.
func (s *fileStream) WriteString(text string) (int, error) {
	n := s.call(&fwrite, uintptr(unsafe.Pointer(unsafe.StringData(text))), 1, uintptr(len(text)), s.file)
	runtime.KeepAlive(text)
	if n < len(text) {
		return max(n, 0), s.failure()
	}
	return n, nil
}

func (s *fileStream) head() *fileHead { return (*fileHead)(unsafe.Add(nil, s.file)) }

func (s *fileStream) Peek() (string, error) {
	head := s.head()
	if head.next >= head.end {
		if s.interruptible && head.flags&readingPushback == 0 {
			s.call(&flushLines) // A prompt must show before the wait.
			if err := stream.AwaitInput(int(lib.Stdin)); err != nil {
				return "", err
			}
		}
		s.call(&clearerr, s.file)
		first := int32(s.call(&fgetc, s.file))
		if first < 0 {
			return "", s.check(&ferror, s.file)
		}
		s.call(&ungetc, uintptr(first), s.file)
	}
	return unsafe.String((*byte)(unsafe.Add(nil, head.next)), head.end-head.next), nil
}

func (s *fileStream) Discard(n int) { s.head().next += uintptr(n) }

func (s *fileStream) Remaining() int { return 0 }

func (s *fileStream) Flush() error { return s.check(&fflush, s.file) }

func (s *fileStream) Seek(offset int64, whence int) (int64, error) {
	if err := s.check(&fseeko, s.file, uintptr(offset), uintptr(whence)); err != nil {
		return 0, err
	}
	return int64(s.call(&ftello, s.file)), nil
}

func (s *fileStream) SetBuffering(buffering stream.Buffering) error {
	mode := [...]uintptr{stream.Full: 0, stream.Line: 1, stream.Unbuffered: 2}[buffering]
	return s.check(&setvbuf, s.file, 0, mode, 0)
}

func (s *fileStream) Close() error { return s.check(&fclose, s.file) }
