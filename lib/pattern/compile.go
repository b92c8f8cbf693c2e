// Package pattern compiles and matches Lua's patterns. It imports nothing from this module.
//
// A pattern becomes a chain of items. Each knows the bytes at which the chain from it on can match, which
// lets a search skip ahead and spares most repetitions their backtracking. A fault in a pattern becomes an
// item too, so that it is reported only by a match that gets that far, as in LuaJIT.
package pattern

import (
	"errors"
	"strings"
)

// The faults of a pattern.
var (
	ErrEndsWithEscape    = errors.New("malformed pattern (ends with '%')")
	ErrMissingBracket    = errors.New("malformed pattern (missing ']')")
	ErrFrontier          = errors.New("missing '[' after '%f' in pattern")
	ErrUnbalanced        = errors.New("unbalanced pattern")
	ErrNoOpenCapture     = errors.New("invalid pattern capture")
	ErrCaptureIndex      = errors.New("invalid capture index")
	ErrTooManyCaptures   = errors.New("too many captures")
	ErrUnfinishedCapture = errors.New("unfinished capture")
	ErrTooComplex        = errors.New("pattern too complex")
)

const (
	// MaxCaptures is the most captures that a pattern may have.
	MaxCaptures = 32
	// maxDepth bounds the parentheses, repetitions and options that one match passes.
	maxDepth = 200
)

type op uint8

const (
	opDone       op = iota
	opFault         // Reports the pattern's fault.
	opEnd           // $ at the end.
	opOne           // One byte of the set.
	opLiteral       // The text.
	opOptional      // ?
	opTake          // ? where leaving the byte cannot help.
	opGreedy        // * and +
	opRun           // A repetition where stopping early cannot help.
	opLazy          // -
	opOpen          // (
	opClose         // )
	opPosition      // ()
	opBalance       // %b, with its two bytes as text.
	opFrontier      // %f
	opRepeatText    // %1
)

// scan is the quickest way to find the next of some bytes.
type scan uint8

const (
	scanSet   scan = iota
	scanNever      // There are none.
	scanAny        // All bytes will do.
	scanByte
	scanText // The bytes start a longer text.
)

func scanFor(wanted set) (scan, byte) {
	switch c, single := wanted.only(); {
	case single:
		return scanByte, c
	case wanted == set{}:
		return scanNever, 0
	case wanted == everything:
		return scanAny, 0
	}
	return scanSet, 0
}

type item struct {
	op       op
	least    uint8 // How often a repetition must match.
	capture  uint8
	depth    uint8 // The parentheses and repetitions before it.
	stop     scan  // Finds the end of a repetition.
	stopByte byte
	next     *item
	set      set
	text     string
	entry
}

// entry says where the chain from some item on can match, or report a fault.
type entry struct {
	first     set
	atEnd     bool
	always    bool
	start     scan // Finds the first set.
	startByte byte
	prefix    string
}

// Pattern is a compiled pattern.
type Pattern struct {
	// Captures counts the captures.
	Captures int
	// Anchored is set if the pattern matches only where a search starts.
	Anchored bool
	// Plain is set if string.find takes the source for plain text.
	Plain bool

	first *item
	// leader is a repetition that starts the pattern. When a match fails, so does any that starts later in its run.
	leader     *item
	fault      error
	source     string
	unanchored *Pattern
}

// IsPlain reports whether a text has none of the bytes that make string.find take it for a pattern.
func IsPlain(text string) bool {
	const (
		low  = 1<<'$' | 1<<'%' | 1<<'(' | 1<<'*' | 1<<'+' | 1<<'-' | 1<<'.' | 1<<'?'
		high = 1<<('['-64) | 1<<('^'-64)
	)
	specials := set{low, high}
	for i := range len(text) {
		if specials.has(text[i]) {
			return false
		}
	}
	return true
}

// Compile translates a pattern, which ends at its first zero byte. The result refers to the source.
func Compile(source string) *Pattern {
	c := parse(source)
	c.link()
	return c.Pattern
}

func parse(source string) compiler {
	p := &Pattern{source: source, Plain: IsPlain(source)}
	text, _, _ := strings.Cut(source, "\x00")
	text, p.Anchored = strings.CutPrefix(text, "^")
	c := compiler{Pattern: p, rest: text, items: make([]item, 0, min(len(text)/2+2, 16))}
	for c.rest != "" && p.fault == nil {
		if p.fault = c.parseItem(); c.depth >= maxDepth {
			p.fault = ErrTooComplex
		}
	}
	if p.fault != nil {
		c.emit(item{op: opFault})
	} else {
		c.emit(item{op: opDone})
	}
	return c
}

// Unanchored returns the pattern as string.gmatch reads it, with a leading caret standing for itself.
func (p *Pattern) Unanchored() *Pattern {
	if !p.Anchored {
		return p
	}
	if p.unanchored == nil {
		p.unanchored = Compile("%" + p.source)
	}
	return p.unanchored
}

type compiler struct {
	*Pattern
	rest       string
	items      []item
	kinds      [MaxCaptures]op // The last op of each capture.
	depth      int
	options    int
	repeatText bool
}

func (c *compiler) emit(it item) {
	it.depth = uint8(c.depth)
	c.items = append(c.items, it)
	switch it.op {
	case opOpen, opClose, opPosition:
		c.kinds[it.capture] = it.op
		c.depth++
	case opGreedy, opLazy:
		c.depth++
	case opOptional:
		c.options++
	}
}

func (c *compiler) accept(prefix string) (found bool) {
	c.rest, found = strings.CutPrefix(c.rest, prefix)
	return found
}

func (c *compiler) parseItem() error {
	switch {
	case c.accept("()"):
		return c.open(opPosition)
	case c.accept("("):
		return c.open(opOpen)
	case c.accept(")"):
		return c.close()
	case c.rest == "$":
		c.rest = ""
		c.emit(item{op: opEnd})
		return nil
	case c.accept("%b"):
		if len(c.rest) < 2 {
			return ErrUnbalanced
		}
		c.emit(item{op: opBalance, set: setOf(c.rest[0]), text: c.rest[:2]})
		c.rest = c.rest[2:]
		return nil
	case c.accept("%f"):
		return c.frontier()
	case len(c.rest) > 1 && c.rest[0] == '%' && c.rest[1]-'0' <= 9:
		return c.backReference()
	}
	return c.repetition()
}

func (c *compiler) open(kind op) error {
	if c.Captures == MaxCaptures {
		return ErrTooManyCaptures
	}
	c.emit(item{op: kind, capture: uint8(c.Captures)})
	c.Captures++
	return nil
}

func (c *compiler) close() error {
	for i := c.Captures - 1; i >= 0; i-- {
		if c.kinds[i] == opOpen {
			c.emit(item{op: opClose, capture: uint8(i)})
			return nil
		}
	}
	return ErrNoOpenCapture
}

func (c *compiler) frontier() error {
	if !c.accept("[") {
		return ErrFrontier
	}
	members, rest, err := parseBrackets(c.rest)
	if err == nil {
		c.rest = rest
		c.emit(item{op: opFrontier, set: members})
	}
	return err
}

func (c *compiler) backReference() error {
	capture := c.rest[1] - '1'
	c.rest = c.rest[2:]
	switch {
	case int(capture) >= c.Captures || c.kinds[capture] == opOpen:
		return ErrCaptureIndex
	case c.kinds[capture] == opPosition:
		c.emit(item{op: opOne}) // No text equals a position.
	default:
		c.repeatText = true
		c.emit(item{op: opRepeatText, capture: capture})
	}
	return nil
}

// class reads what stands for one byte.
func (c *compiler) class() (members set, err error) {
	switch {
	case c.accept("."):
		return everything, nil
	case c.accept("["):
		members, c.rest, err = parseBrackets(c.rest)
		return members, err
	case c.rest == "%":
		return members, ErrEndsWithEscape
	case c.accept("%"):
		members = escaped(c.rest[0])
	default:
		members = setOf(c.rest[0])
	}
	c.rest = c.rest[1:]
	return members, nil
}

// repetition reads a class and its suffix, if it has one.
func (c *compiler) repetition() error {
	members, err := c.class()
	if err != nil {
		return err
	}
	it := item{op: opOne, set: members}
	switch {
	case c.accept("?"):
		it.op = opOptional
	case c.accept("*"):
		it.op = opGreedy
	case c.accept("+"):
		it.op, it.least = opGreedy, 1
	case c.accept("-"):
		it.op = opLazy
	default:
		if b, single := members.only(); single {
			c.literal(b)
			return nil
		}
	}
	c.emit(it)
	return nil
}

// literal adds a byte that stands for itself, joining it to those before it.
func (c *compiler) literal(b byte) {
	const maxLiteral = 64 // Keeps the joining linear.
	text := string([]byte{b})
	if n := len(c.items); n > 0 {
		if last := &c.items[n-1]; (last.op == opOne || last.op == opLiteral) && last.text != "" && len(last.text) < maxLiteral {
			last.op, last.text = opLiteral, last.text+text
			return
		}
	}
	c.emit(item{op: opOne, set: setOf(b), text: text})
}

// link chains the items and works out their entries, from the last to the first.
func (c *compiler) link() {
	// Near the limit, options must count how deep they are.
	shallow := c.depth+c.options < maxDepth
	for i := len(c.items) - 1; i >= 0; i-- {
		it := &c.items[i]
		it.next, c.first = c.first, it
		it.entry = it.findEntry()
		if it.prefix != "" {
			it.start = scanText
		} else {
			it.start, it.startByte = scanFor(it.first)
		}
		if it.op == opGreedy || it.op == opLazy || it.op == opOptional && shallow {
			it.dropBacktracking()
		}
	}
	leader := c.first
	for leader.op == opOpen || leader.op == opPosition {
		leader = leader.next
	}
	if !c.repeatText && (leader.op == opGreedy || leader.op == opLazy || leader.op == opRun) {
		c.leader = leader
	}
}

func (it *item) findEntry() entry {
	switch it.op {
	case opDone, opFault:
		return entry{first: everything, atEnd: true, always: true}
	case opEnd:
		return entry{atEnd: true}
	case opOpen, opClose, opPosition:
		return it.next.entry
	case opLiteral:
		return entry{first: it.set, prefix: it.text}
	case opFrontier:
		return entry{first: it.set.intersection(it.next.first), atEnd: it.set.has(0) && it.next.atEnd, prefix: it.next.prefix}
	case opRepeatText:
		return entry{first: everything, atEnd: true}
	case opOptional, opGreedy, opLazy:
		if it.least == 0 {
			return entry{first: it.set.union(it.next.first), atEnd: it.next.atEnd, always: it.next.always}
		}
	}
	return entry{first: it.set}
}

// dropBacktracking simplifies an option or a repetition that can succeed in one way only.
func (it *item) dropBacktracking() {
	it.stop, it.stopByte = scanFor(it.set.complement())
	disjoint := it.set.intersection(it.next.first) == set{}
	switch {
	case !disjoint && (!it.next.always || it.op == opLazy):
	case it.op == opOptional:
		it.op = opTake
	default:
		it.op = opRun
	}
}
