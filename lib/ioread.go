package lib

import (
	"math"
	"strings"

	"moontrace/heap"
	"moontrace/interp"
	"moontrace/lib/stream"
	"moontrace/number"
)

// returnRead reads with the formats in the arguments from the first on.
func returnRead(vm *interp.VM, s stream.Stream, first int) int {
	n, err := pushReads(vm, s, first)
	if err != nil {
		vm.Poll() // Ctrl-C may be the cause.
		return returnFailure(vm, "", err)
	}
	return n
}

// pushReads pushes a value for each format, up to the first that gives nil, and returns their number.
func pushReads(vm *interp.VM, s stream.Stream, first int) (int, error) {
	last := vm.ArgCount()
	if last < first {
		line, err := readLine(vm, s, false)
		return vm.Return(line), err
	}
	for n := first; ; n++ {
		v, err := readFormat(vm, s, n)
		vm.Push(v)
		if v == heap.Nil || err != nil || n == last {
			return n - first + 1, err
		}
	}
}

// readFormat reads as argument n says.
func readFormat(vm *interp.VM, s stream.Stream, n int) (heap.Value, error) {
	format := vm.Arg(n)
	if format.IsNumber() {
		if chunk, err := s.Peek(); chunk == "" {
			return heap.Nil, err
		}
		return readUpTo(vm, s, int(uint32(vm.CheckInt(n))))
	}
	if !format.IsString() {
		vm.ArgError(n, "invalid option")
	}
	if name := strings.TrimPrefix(format.Str().View(), "*"); name != "" {
		switch name[0] {
		case 'l', 'L':
			return readLine(vm, s, name[0] == 'L')
		case 'a':
			return readUpTo(vm, s, math.MaxInt)
		case 'n':
			return readNumber(vm, s)
		}
	}
	vm.ArgError(n, "invalid format")
	return heap.Nil, nil
}

// readLine returns the next line, or nil at the end.
func readLine(vm *interp.VM, s stream.Stream, keepEnd bool) (heap.Value, error) {
	var line *heap.String
	for {
		chunk, err := s.Peek()
		if chunk == "" {
			if line == nil {
				return heap.Nil, err
			}
			return line.Value(), err
		}
		used, end := len(chunk), strings.IndexByte(chunk, '\n')
		if end >= 0 {
			used, chunk = end+1, chunk[:end+1]
			if !keepEnd {
				chunk = chunk[:end]
			}
		}
		if line == nil {
			line = vm.NewString(chunk)
		} else {
			line = vm.Concat(line, chunk)
		}
		s.Discard(used)
		if end >= 0 {
			return line.Value(), nil
		}
	}
}

// ReadLine returns the next line of the standard input, without its end. It is false if there is none.
func (l *Library) ReadLine() (string, bool) {
	line, _ := readLine(l.VM, l.Standard(Stdin).Stream, false)
	return TextOf(line)
}

// readUpTo returns the next limit bytes, or all that are left. They gather in the heap, whose limit so applies.
func readUpTo(vm *interp.VM, s stream.Stream, limit int) (heap.Value, error) {
	const worthMeasuring = 4096
	if limit == 0 {
		return vm.Empty, nil
	}
	chunk, err := s.Peek()
	if len(chunk) >= limit || chunk == "" {
		chunk = chunk[:min(len(chunk), limit)]
		s.Discard(len(chunk))
		return vm.Str(chunk), err
	}
	text := vm.Empty.Str()
	if limit > worthMeasuring && len(chunk) >= worthMeasuring {
		text, err = readExpected(vm, s, min(s.Remaining(), limit))
	}
	for err == nil && text.Len() < limit {
		if chunk, err = s.Peek(); chunk == "" {
			break
		}
		chunk = chunk[:min(len(chunk), limit-text.Len())]
		text = vm.Concat(text, chunk)
		s.Discard(len(chunk))
	}
	return text.Value(), err
}

// readExpected reads up to n bytes that are likely to be there, straight into their string.
func readExpected(vm *interp.VM, s stream.Stream, n int) (*heap.String, error) {
	room := vm.BeginString(n)
	for len(room) > 0 {
		chunk, err := s.Peek()
		if chunk == "" {
			return vm.Sub(vm.EndString(), 0, n-len(room)), err
		}
		copied := copy(room, chunk)
		s.Discard(copied)
		room = room[copied:]
	}
	return vm.EndString(), nil
}

// numeralReader consumes what may be the start of a numeral, with one byte of lookahead, as C's scanf does.
type numeralReader struct {
	*Library
	stream stream.Stream
	text   []byte
	ended  bool
	err    error
}

// span consumes up to limit bytes that are in a class, and returns their number.
func (r *numeralReader) span(limit int, in func(byte) bool) int {
	start := len(r.text)
	for limit > 0 && !r.ended {
		var chunk string
		chunk, r.err = r.stream.Peek()
		n := 0
		for n < min(len(chunk), limit) && in(chunk[n]) {
			n++
		}
		r.text, r.ended, limit = append(r.withRoom(r.text, n), chunk[:n]...), chunk == "", limit-n
		r.stream.Discard(n)
		if n < len(chunk) {
			break
		}
	}
	return len(r.text) - start
}

// accept consumes one of two bytes.
func (r *numeralReader) accept(one, other byte) bool {
	return r.span(1, func(c byte) bool { return c == one || c == other }) == 1
}

// word consumes as much as matches of some lower-case letters, in either case.
func (r *numeralReader) word(letters string) bool {
	for _, c := range []byte(letters) {
		if !r.accept(c, c-'a'+'A') {
			return false
		}
	}
	return true
}

func readNumber(vm *interp.VM, s stream.Stream) (heap.Value, error) {
	l := Of(vm)
	r := numeralReader{Library: l, stream: s, text: l.numeral[:0]}
	for r.span(smallText, func(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }) == smallText {
		r.text = r.text[:0]
	}
	r.text = r.text[:0]
	r.accept('+', '-')
	decimal := func(c byte) bool { return c >= '0' && c <= '9' }
	digit, exponent, mantissaEnd := decimal, "e", 0
	switch digits := r.span(1, decimal); {
	case digits == 0 && r.word("i"):
		_ = r.word("nf") && r.word("inity")
	case digits == 0 && r.word("n"):
		r.word("an")
	default:
		if digits == 1 && r.text[len(r.text)-1] == '0' && r.word("x") {
			digit, exponent, digits = func(c byte) bool { return number.HexDigit(c) >= 0 }, "p", 0
		}
		digits += r.span(math.MaxInt, digit)
		if r.accept('.', '.') {
			digits += r.span(math.MaxInt, digit)
		}
		if end := len(r.text); digits > 0 && r.word(exponent) {
			r.accept('+', '-')
			if r.span(math.MaxInt, decimal) == 0 {
				mantissaEnd = end // glibc drops an exponent without digits.
			}
		}
	}
	if l.numeral = r.text; mantissaEnd > 0 {
		r.text = r.text[:mantissaEnd]
	}
	if f, ok := number.Parse(string(r.text)); ok {
		return heap.ForeignNumber(f), r.err
	}
	return heap.Nil, r.err
}

// The iterators of lines capture a file's handle and the formats. One closes the file at its end.
var (
	lineIterator        = interp.Builtin{Name: "lines", Intrinsic: interp.Leaf, Func: func(vm *interp.VM) int { return nextLines(vm, false) }}
	closingLineIterator = interp.Builtin{Name: "lines", Intrinsic: interp.Leaf, Func: func(vm *interp.VM) int { return nextLines(vm, true) }}
)

func fileLines(vm *interp.VM) int {
	checkOpenFile(vm)
	return returnLineIterator(vm, &lineIterator, vm.Arg(1))
}

func ioLines(vm *interp.VM) int {
	if vm.Arg(1) == heap.Nil {
		return returnLineIterator(vm, &lineIterator, Of(vm).root(defaultInput))
	}
	return returnLineIterator(vm, &closingLineIterator, openArgument(vm, "r"))
}

func returnLineIterator(vm *interp.VM, iterator *interp.Builtin, handle heap.Value) int {
	const maxCaptured = 60
	if vm.ArgCount() > maxCaptured {
		vm.Errorf("too many results to unpack")
	}
	if vm.ArgCount() == 0 {
		vm.Push(heap.Nil)
	}
	vm.Args()[0] = handle
	return vm.Return(vm.NewFunction(iterator, vm.Args()...).Value())
}

func nextLines(vm *interp.VM, closeAtEnd bool) int {
	captured := vm.Callee().Captured()
	f := FileOf(vm, captured[0])
	if f == nil { // The debug library has replaced it.
		vm.Errorf("attempt to use a closed file")
	}
	vm.Pop(vm.ArgCount())
	vm.ReturnAll(captured[1:]...)
	n, err := pushReads(vm, mustBeOpen(vm, f).Stream, 1)
	if err != nil {
		vm.Poll()
		vm.Errorf("%s", ErrorText(err))
	}
	if closeAtEnd && vm.Arg(len(captured)) == heap.Nil && f.entry != nil {
		_ = Of(vm).closeStream(f) // It was only read.
		return 0
	}
	return n
}
