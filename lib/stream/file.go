package stream

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A buffer starts at the size that C's has, and grows while data flows fast. So a slow writer's output
// appears as promptly as C's.
const (
	smallBuffer = 4 << 10
	largeBuffer = 64 << 10
	briefPause  = 10 * time.Millisecond
)

// smallBuffers spares Go's collector the buffers of files that are open only briefly.
var smallBuffers = sync.Pool{New: func() any { return new([smallBuffer]byte) }}

func newSmallBuffer() []byte { return smallBuffers.Get().(*[smallBuffer]byte)[:] }

// Access says which ways a File's data may go.
type Access uint8

// The directions.
const (
	Readable Access = 1 << iota
	Writable
)

// File is a Stream on a file descriptor. At most one of in and out holds data.
type File struct {
	out       []byte // Not yet written.
	in        []byte // Not yet consumed: a part of inBuffer.
	inBuffer  []byte
	fd        int
	access    Access
	buffering Buffering
	inputFull bool // The last read filled inBuffer.
	regular   bool // Reading is known never to wait.
	lastSpill time.Time
	// Tied, if line-buffered, is flushed before this file waits for input, so that a prompt shows.
	Tied *File
}

// New returns a File that owns a descriptor.
func New(fd int, access Access) *File { return &File{fd: fd, access: access, buffering: undecided} }

// Open opens a file with a mode of fopen.
func Open(path, mode string) (*File, error) {
	var flags int
	access := Writable
	switch mode[:min(len(mode), 1)] {
	case "r":
		access = Readable
	case "w":
		flags = unix.O_WRONLY | unix.O_CREAT | unix.O_TRUNC
	case "a":
		flags = unix.O_WRONLY | unix.O_CREAT | unix.O_APPEND
	default:
		return nil, unix.EINVAL
	}
	if strings.Contains(mode, "+") {
		flags, access = flags&^unix.O_ACCMODE|unix.O_RDWR, Readable|Writable
	}
	if strings.Contains(mode, "x") {
		flags |= unix.O_EXCL
	}
	fd, err := retryUntilInterrupted(func() (int, error) { return unix.Open(path, flags|unix.O_CLOEXEC, 0o666) }) // A named pipe may wait.
	if err != nil {
		return nil, err
	}
	if flags&unix.O_APPEND != 0 && access == Writable {
		_, _ = unix.Seek(fd, 0, io.SeekEnd) // Only for the position that Seek reports; a pipe has none.
	}
	return New(fd, access), nil
}

// Temporary creates a file that only its owner can read, with a name that starts with the prefix.
func Temporary(prefix string) (file *File, path string, err error) {
	const base, least = 36, 36 * 36 * 36 * 36 * 36 // Six characters.
	for {
		path = prefix + strconv.FormatInt(least+rand.Int64N(least*(base-1)), base)
		fd, err := unix.Open(path, unix.O_RDWR|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
		if err == nil {
			return New(fd, Readable|Writable), path, nil
		}
		if !errors.Is(err, unix.EEXIST) && !errors.Is(err, unix.EINTR) {
			return nil, "", err
		}
	}
}

// retry repeats a system call for as long as signals interrupt it.
func retry(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err == nil || !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}

// IsTerminal reports whether a descriptor is a terminal.
func IsTerminal(fd int) bool {
	_, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	return err == nil
}

// Descriptor returns the file's descriptor.
func (f *File) Descriptor() int { return f.fd }

// Buffering returns when output is written. It is none of the exported kinds until that has been decided.
func (f *File) Buffering() Buffering { return f.buffering }

// Buffered returns the input that was read but not yet consumed.
func (f *File) Buffered() []byte { return f.in }

// WriteString implements Stream.
func (f *File) WriteString(s string) (int, error) {
	if len(s) < cap(f.out)-len(f.out) && f.buffering == Full && len(f.in) == 0 {
		f.out = append(f.out, s...)
	} else if err := f.writeSlowly(s); err != nil {
		return 0, err
	}
	return len(s), nil
}

func (f *File) writeSlowly(s string) error {
	if s == "" {
		return nil
	}
	if f.access&Writable == 0 {
		return unix.EBADF
	}
	if err := f.unread(); err != nil {
		return err
	}
	if f.buffering == undecided {
		if f.buffering = Full; IsTerminal(f.fd) {
			f.buffering = Line
		}
	}
	if f.buffering == Unbuffered {
		return f.write(s)
	}
	if f.out == nil {
		f.out = newSmallBuffer()[:0]
	}
	if f.buffering == Line {
		if end := strings.LastIndexByte(s, '\n') + 1; end > 0 {
			if err := f.buffer(s[:end]); err != nil {
				return err
			}
			if err := f.drain(); err != nil {
				return err
			}
			s = s[end:]
		}
	}
	return f.buffer(s)
}

// buffer adds to the output, and writes whole buffers of it.
func (f *File) buffer(s string) error {
	if room := cap(f.out) - len(f.out); len(s) > room {
		if len(f.out) > 0 {
			f.out, s = append(f.out, s[:room]...), s[room:]
			if err := f.drain(); err != nil {
				return err
			}
		}
		if cap(f.out) < largeBuffer {
			if time.Since(f.lastSpill) < briefPause {
				f.out = make([]byte, 0, largeBuffer)
			}
			f.lastSpill = time.Now()
		}
		if len(s) >= cap(f.out) {
			return f.write(s)
		}
	}
	f.out = append(f.out, s...)
	return nil
}

// drain empties the output buffer, even if writing fails.
func (f *File) drain() error {
	pending := view(f.out)
	f.out = f.out[:0]
	return f.write(pending)
}

func (f *File) write(s string) error {
	for s != "" {
		n, err := retry(func() (int, error) { return unix.Write(f.fd, unsafe.Slice(unsafe.StringData(s), len(s))) })
		if err != nil {
			return err
		}
		s = s[n:]
	}
	return nil
}

func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Peek implements Stream.
func (f *File) Peek() (string, error) {
	if len(f.in) == 0 {
		if err := f.fill(); err != nil {
			return "", err
		}
	}
	return view(f.in), nil
}

// Discard implements Stream.
func (f *File) Discard(n int) { f.in = f.in[n:] }

func (f *File) fill() error {
	if f.access&Readable == 0 {
		return unix.EBADF
	}
	if err := f.drain(); err != nil {
		return err
	}
	if f.Tied != nil && f.Tied.buffering == Line {
		_ = f.Tied.drain() // Not a failure of this file.
	}
	switch {
	case f.inBuffer == nil:
		f.inBuffer = newSmallBuffer()
		_, f.regular = f.size()
	case f.inputFull && len(f.inBuffer) < largeBuffer:
		size := 4 * len(f.inBuffer)
		f.inBuffer = slices.Grow(f.inBuffer[:0], size)[:size]
	}
	room := f.inBuffer
	if f.buffering == Unbuffered {
		room = room[:1] // The rest may be meant for another process.
	}
	if !f.regular {
		if err := AwaitInput(f.fd); err != nil {
			return err
		}
	}
	n, err := retry(func() (int, error) { return unix.Read(f.fd, room) })
	f.in, f.inputFull = room[:max(n, 0)], n == len(f.inBuffer)
	return err
}

func (f *File) size() (size int64, regular bool) {
	var status unix.Stat_t
	err := unix.Fstat(f.fd, &status)
	return status.Size, err == nil && status.Mode&unix.S_IFMT == unix.S_IFREG
}

// Remaining implements Stream.
func (f *File) Remaining() int {
	if size, regular := f.size(); regular {
		if at, err := f.Seek(0, io.SeekCurrent); err == nil {
			return int(max(size-at, 0))
		}
	}
	return 0
}

// unread moves the descriptor back over the input that was not consumed, if it can seek.
func (f *File) unread() error {
	if len(f.in) == 0 {
		return nil
	}
	_, err := unix.Seek(f.fd, -int64(len(f.in)), io.SeekCurrent)
	switch {
	case err == nil:
		f.in, f.inputFull = nil, false
	case errors.Is(err, unix.ESPIPE):
		return nil
	}
	return err
}

// Flush implements Stream.
func (f *File) Flush() error {
	if err := f.drain(); err != nil {
		return err
	}
	return f.unread()
}

// Seek implements Stream.
func (f *File) Seek(offset int64, whence int) (int64, error) {
	if err := f.drain(); err != nil {
		return 0, err
	}
	if len(f.in) > 0 && (whence == io.SeekCurrent || whence == io.SeekStart && offset > 0) {
		end, err := unix.Seek(f.fd, 0, io.SeekCurrent)
		if err != nil {
			return 0, err
		}
		here := end - int64(len(f.in))
		if whence == io.SeekCurrent {
			offset, whence = here+offset, io.SeekStart
		}
		if offset >= here && offset <= end { // As good as reading up to there.
			f.Discard(int(offset - here))
			return offset, nil
		}
	}
	at, err := unix.Seek(f.fd, offset, whence)
	if err == nil {
		// Reading may go on in small pieces all over the file.
		f.in, f.inputFull, f.inBuffer = nil, false, f.inBuffer[:min(len(f.inBuffer), smallBuffer)]
	}
	return at, err
}

// SetBuffering implements Stream.
func (f *File) SetBuffering(b Buffering) error {
	f.buffering = b
	return f.Flush()
}

// Close implements Stream.
func (f *File) Close() error {
	err := f.drain()
	if closing := unix.Close(f.fd); err == nil {
		err = closing
	}
	for _, buffer := range [...][]byte{f.inBuffer, f.out} {
		if cap(buffer) == smallBuffer {
			smallBuffers.Put((*[smallBuffer]byte)(buffer[:smallBuffer]))
		}
	}
	*f = File{fd: -1}
	return err
}
