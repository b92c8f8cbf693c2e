package bytecode

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// The errors that Load wraps.
var (
	ErrIncompatible = errors.New("cannot load incompatible bytecode")
	ErrMalformed    = errors.New("cannot load malformed bytecode")
)

// Load reads a dump in LuaJIT 2.1's format. The chunk name serves errors and stripped dumps.
// The result keeps no reference to the memory of the arguments.
//
// Operands, jumps and constants are checked against their ranges and kinds. What the code does with its
// values is not, so a dump from an untrusted source is no safer here than in LuaJIT.
func Load[Data string | []byte](data Data, chunkName string) (*Prototype, error) {
	// One copy backs every string of the result.
	var own strings.Builder
	own.Grow(len(data))
	own.WriteString(string(data))
	var l loader
	p, err := l.chunk(decoder{data: own.String()}, chunkName)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", errorName(chunkName), err)
	}
	return p, nil
}

func errorName(chunkName string) string {
	switch {
	case IsDump(chunkName):
		return "(binary)"
	case strings.HasPrefix(chunkName, "@"), strings.HasPrefix(chunkName, "="):
		return chunkName[1:]
	}
	return chunkName
}

// loader holds one array for each kind of element in a chunk, which its prototypes divide among them.
type loader struct {
	bigEndian, stripped bool

	code      []Instruction
	numbers   []float64
	constants []Constant
	upvalues  []Upvalue
}

// orphan is a prototype whose parent has not been read yet.
type orphan struct {
	*Prototype
	height int // levels of descendants
}

func (l *loader) chunk(d decoder, chunkName string) (*Prototype, error) {
	const knownFlags = dumpBigEndian | dumpStripped | dumpFFI | dumpTwoSlots | dumpBitOps
	if d.take(len(dumpSignature)) != dumpSignature || d.take(1) != string(rune(dumpVersion)) {
		return nil, ErrIncompatible
	}
	flags := d.count()
	if flags&^knownFlags != 0 || flags&dumpTwoSlots == 0 {
		return nil, ErrIncompatible
	}
	l.bigEndian, l.stripped = flags&dumpBigEndian != 0, flags&dumpStripped != 0
	var source string
	switch {
	case !l.stripped:
		source = d.take(d.count())
	case strings.HasPrefix(d.data, chunkName): // as when loadstring is given no name
		source = d.data[:len(chunkName)]
	default:
		source = strings.Clone(chunkName)
	}
	protos := l.allocate(d)
	orphans := make([]orphan, 0, 8) // on the stack, for a small chunk
	if len(protos) > cap(orphans) {
		orphans = make([]orphan, 0, len(protos))
	}
	for i := 0; i < len(protos) && !d.failed; i++ {
		body := decoder{data: d.take(d.count())}
		protos[i].Source = source
		orphans = l.prototype(&body, &protos[i], orphans)
		d.require(body.finished())
	}
	if d.count() != 0 || !d.finished() || len(orphans) != 1 {
		return nil, ErrMalformed
	}
	return &protos[len(protos)-1], nil
}

// sizes counts the elements of one or more prototypes.
type sizes struct{ upvalues, constants, numbers, code int }

// header reads the bytes for the flags, the parameters and the frame size, and the sizes that follow them.
func (d *decoder) header() (string, sizes) {
	fixed := d.take(4)
	if fixed == "" {
		return "", sizes{}
	}
	n := sizes{int(fixed[3]), d.count(), d.count(), d.count()}
	d.require(upvalueSize*n.upvalues+n.constants+n.numbers+instructionSize*n.code <= d.left())
	return fixed, n
}

// allocate looks ahead at the headers of the prototypes, and makes room for those before the first fault.
func (l *loader) allocate(d decoder) []Prototype {
	var total sizes
	count := 0
	for ; ; count++ {
		body := decoder{data: d.take(d.count())}
		_, n := body.header()
		if body.failed || n.code == 0 {
			break
		}
		total = sizes{total.upvalues + n.upvalues, total.constants + n.constants, total.numbers + n.numbers, total.code + n.code + 1}
	}
	l.code, l.numbers = list[Instruction](total.code), list[float64](total.numbers)
	l.constants, l.upvalues = list[Constant](total.constants), list[Upvalue](total.upvalues)
	return list[Prototype](count)
}

// list spares a call of the allocator for no elements.
func list[T any](n int) []T {
	if n == 0 {
		return nil
	}
	return make([]T, n)
}

// Carve cuts n elements off the front of an array that prototypes share. It gives nil for none.
func Carve[T any](array *[]T, n int) []T {
	if n == 0 {
		return nil
	}
	part := (*array)[:n:n]
	*array = (*array)[n:]
	return part
}

// integers takes n integers of one width, and returns them little-endian.
func (l *loader) integers(d *decoder, n, width int) string {
	taken := d.take(n * width)
	if !l.bigEndian {
		return taken
	}
	swapped := []byte(taken)
	for integer := range slices.Chunk(swapped, width) {
		slices.Reverse(integer)
	}
	return string(swapped)
}

// prototype reads p, which adopts the last of the orphans as its children and then joins the rest.
func (l *loader) prototype(d *decoder, p *Prototype, orphans []orphan) []orphan {
	const (
		knownFlags = FlagChildren | FlagVararg | FlagFFI | FlagBitOps
		maxHeight  = 250 // above the compiler's limit on nesting; it bounds every recursion over children
	)
	fixed, n := d.header()
	p.Flags, p.Params, p.FrameSize = Flags(fixed[0])&knownFlags, fixed[1], fixed[2]
	p.Upvalues, p.Constants = Carve(&l.upvalues, n.upvalues), Carve(&l.constants, n.constants)
	p.Numbers, p.Code = Carve(&l.numbers, n.numbers), Carve(&l.code, n.code+1)
	debugSize := 0
	if !l.stripped {
		if debugSize = d.count(); debugSize > 0 {
			p.FirstLine, p.LineCount = d.count(), d.count()
			d.require(p.FirstLine+p.LineCount <= math.MaxInt32)
		}
	}
	l.codeAndUpvalues(d, p)
	height := 0
	for i := len(p.Constants) - 1; i >= 0; i-- {
		switch tag, c := d.count(), &p.Constants[i]; {
		case tag >= tagString:
			c.String = d.take(tag - tagString)
		case tag != tagChild:
			*c = d.encodedConstant(tag)
		case len(orphans) == 0:
			d.require(false)
		default:
			child := orphans[len(orphans)-1]
			orphans, height = orphans[:len(orphans)-1], max(height, child.height+1)
			c.Kind, c.Child = ConstantChild, child.Prototype
		}
	}
	for i := range p.Numbers {
		p.Numbers[i] = d.number()
	}
	if debugSize > 0 {
		l.debugInfo(d, p, debugSize)
	}
	d.require(!d.failed && height <= maxHeight && p.Verify() == nil)
	return append(orphans, orphan{p, height})
}

func (l *loader) codeAndUpvalues(d *decoder, p *Prototype) {
	code := p.Code[1:]
	p.Code[0] = p.Header()
	for i, words := 0, l.integers(d, len(code), instructionSize); i < len(code) && len(words) >= instructionSize; i++ {
		code[i], words = Instruction(littleEndian(words[:instructionSize])), words[instructionSize:]
	}
	if len(p.Upvalues) == 0 {
		return
	}
	for i, words := 0, l.integers(d, len(p.Upvalues), upvalueSize); words != ""; i, words = i+1, words[upvalueSize:] {
		word := littleEndian(words[:upvalueSize])
		d.require(word&^(upvalueLocal|upvalueImmutable) <= math.MaxUint8)
		local := word&upvalueLocal != 0
		p.Upvalues[i] = Upvalue{Index: uint8(word), Local: local, Immutable: local && word&upvalueImmutable != 0}
	}
}

// encodedConstant checks a template or a cdata literal.
func (d *decoder) encodedConstant(tag int) Constant {
	start, kind := d.at, ConstantInt64
	switch tag {
	case tagTemplate:
		return d.template()
	case tagUint64:
		kind = ConstantUint64
	case tagComplex:
		kind = ConstantImaginary
		d.require(d.halves() == 0)
	}
	d.halves()
	return Constant{Kind: kind, String: d.data[start:d.at]}
}

// debugInfo checks the debug information and leaves it encoded.
func (l *loader) debugInfo(d *decoder, p *Prototype, size int) {
	p.Debug = d.take(size)
	debug := decoder{data: p.Debug}
	if lines := l.integers(&debug, len(p.Code)-1, lineWidth(p.LineCount)); l.bigEndian {
		p.Debug = lines + p.Debug[debug.at:]
	}
	for range p.Upvalues {
		debug.name()
	}
	for start := 0; debug.hasLocal(); {
		debug.localName()
		start += debug.count()
		debug.require(start+debug.count() <= len(p.Code))
	}
	d.require(debug.left() == 1)
}
