package moontrace

import (
	"cmp"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"

	"moontrace/lib"
	"moontrace/lib/stream"
)

// streamChunk is the most that is read or written at a time.
const streamChunk = 32 << 10

func (s *State) openStreams(options *Options) {
	s.library.Standard(lib.Stdin).Stream = &input{reader: options.Stdin, before: s.flushOutputs}
	s.outputs = [...]*output{
		{writer: cmp.Or[io.Writer](options.Stdout, os.Stdout), buffering: stream.Line},
		{writer: cmp.Or[io.Writer](options.Stderr, os.Stderr), buffering: stream.Line},
	}
	s.library.Standard(lib.Stdout).Stream, s.library.Standard(lib.Stderr).Stream = s.outputs[0], s.outputs[1]
}

// flushOutputs comes before Go code runs, so that what it prints keeps its place.
func (s *State) flushOutputs() {
	for _, o := range &s.outputs {
		if len(o.pending) > 0 {
			o.unreported = o.Flush()
		}
	}
}

// oneWay is a stream that can do nothing, for one that can do a little to build on.
type oneWay struct{}

func (oneWay) WriteString(string) (int, error)     { return 0, syscall.EBADF }
func (oneWay) Seek(int64, int) (int64, error)      { return 0, syscall.ESPIPE }
func (oneWay) Close() error                        { return nil }
func (oneWay) Peek() (string, error)               { return "", syscall.EBADF }
func (oneWay) Discard(int)                         {}
func (oneWay) Remaining() int                      { return 0 }
func (oneWay) Flush() error                        { return nil }
func (oneWay) SetBuffering(stream.Buffering) error { return nil }

// output is the stream of a Writer. That gets a copy, and so never sees the Lua heap.
type output struct {
	oneWay
	writer     io.Writer
	buffering  stream.Buffering
	pending    []byte
	unreported error // Of a flush that no script asked for. The next one returns it.
}

func (o *output) WriteString(text string) (int, error) {
	for rest := text; rest != ""; {
		n := min(len(rest), streamChunk)
		if o.pending, rest = append(o.pending, rest[:n]...), rest[n:]; len(o.pending) >= streamChunk {
			if err := o.Flush(); err != nil {
				return 0, err
			}
		}
	}
	if o.buffering == stream.Unbuffered || o.buffering == stream.Line && strings.HasSuffix(text, "\n") {
		return len(text), o.Flush()
	}
	return len(text), nil
}

func (o *output) Flush() error {
	err := o.unreported
	if len(o.pending) > 0 {
		_, failure := o.writer.Write(o.pending)
		err = cmp.Or(err, failure)
	}
	o.pending, o.unreported = o.pending[:0], nil
	return err
}

func (o *output) SetBuffering(buffering stream.Buffering) error {
	o.buffering = buffering
	return o.Flush()
}

// input is the stream of a Reader, or an empty one.
type input struct {
	oneWay
	reader  io.Reader
	before  func() // Shows a prompt.
	room    []byte
	pending string
}

func (in *input) Peek() (string, error) {
	if in.reader == nil || in.pending != "" {
		return in.pending, nil
	}
	if in.before(); in.room == nil {
		in.room = make([]byte, streamChunk)
	}
	n, err := io.ReadAtLeast(in.reader, in.room, 1)
	if in.pending = string(in.room[:n]); errors.Is(err, io.EOF) {
		err = nil
	}
	return in.pending, err
}

func (in *input) Discard(n int) { in.pending = in.pending[n:] }
