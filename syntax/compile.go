// Package syntax compiles Lua source to bytecode in one pass, with no syntax tree, and explains syntax errors.
// It assigns the registers and picks the instructions that LuaJIT does.
//
// Of this module it imports only bytecode and number; it knows no heap.
package syntax

import (
	"hash/maphash"
	"strconv"
	"sync"

	"moontrace/bytecode"
)

// Options select variants of the language.
type Options struct {
	// Lua52Compat makes goto a reserved word, and allows empty statements, break in mid-block, and a line
	// break before a call's opening bracket.
	Lua52Compat bool
	// StripCalls lists global names and dotted paths whose calls are checked for syntax and then left out.
	StripCalls []string
	// Pow is the run time's ^ operator. Without it only exact powers are folded.
	Pow func(base, exponent float64) float64
}

// Limits of the language.
const (
	maxDepth        = 200
	maxLocals       = 200
	maxUpvalues     = 60
	maxSlots        = 250
	maxConstants    = 1 << 16
	maxDeclarations = 1<<16 - maxUpvalues
	maxInstructions = 1 << 26
)

// parser holds the state of one compilation. Its slices are stacks that nested constructs share,
// and their memory serves the next compilation.
type parser struct {
	lexer
	options Options

	fn        *function
	functions []*function // by nesting depth
	variables []variable  // every declaration of the open functions
	blocks    []block
	labels    []label
	gotos     []pendingGoto
	targets   []expression // left sides of assignments
	entries   []entry      // constant fields of table constructors

	output store
	// Scratch for a template or for debug information.
	encoded  []byte
	items    []item
	names    []string
	declared []bytecode.Local

	depth        int // of nested blocks and expressions
	conditionals int // depth of nested ?: operators
}

var parsers = sync.Pool{New: func() any {
	p := new(parser)
	p.seed = maphash.MakeSeed()
	return p
}}

// Compile compiles a chunk. The result and the error, which is an *Error, keep no reference to the memory
// of source or chunkName.
func Compile(source, chunkName string, options Options) (proto *bytecode.Prototype, err error) {
	p := parsers.Get().(*parser)
	chunkName = p.copyText(chunkName)
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *Error:
			if err = failure; looksLikeUTF16(source) {
				err = utf16Error(chunkName)
			}
		default:
			panic(failure)
		}
		p.recycle()
	}()
	p.options = options
	p.open(source, chunkName)
	return p.mainFunction(), nil
}

// recycle returns the parser to the pool, unless a huge chunk has made it worth freeing.
func (p *parser) recycle() {
	const largestKept = 1 << 20
	if len(p.source) > largestKept {
		return
	}
	p.source, p.options, p.fn, p.depth, p.conditionals = "", Options{}, nil, 0, 0
	p.variables, p.blocks, p.labels, p.gotos = p.variables[:0], p.blocks[:0], p.labels[:0], p.gotos[:0]
	p.targets, p.entries = p.targets[:0], p.entries[:0]
	p.output.endChunk()
	parsers.Put(p)
}

// enter counts a level of nesting; the caller decrements depth when it is done.
func (p *parser) enter() {
	if p.depth++; p.depth >= maxDepth {
		p.failTooDeep()
	}
}

func (p *parser) failTooDeep() { p.failAt(p.start, "chunk has too many syntax levels") }

func (p *parser) failLimit(f *function, limit int, what string) {
	if f.firstLine == 0 {
		p.failAt(p.start, "main function has more than %d %s", limit, what)
	}
	p.failAt(p.start, "function at line %d has more than %d %s", f.firstLine, limit, what)
}

// accept takes the current token if it is t.
func (p *parser) accept(t token) bool {
	if p.token != t {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(t token) {
	if p.token != t {
		p.failExpected(t)
	}
	p.next()
}

// opening is the token that began a block or bracket.
type opening struct {
	token        token
	line, offset int
}

func (p *parser) here() opening { return opening{p.token, p.line, p.start} }

// expectClosing takes the token that ends what began at open.
func (p *parser) expectClosing(t token, open opening) {
	if p.token != t {
		p.failUnclosed(t, open)
	}
	p.next()
}

func (p *parser) failUnclosed(t token, open opening) {
	message := t.quoted() + " expected"
	if open.line != p.line && open.token != '[' {
		message += " (to close " + open.token.quoted() + " at line " + strconv.Itoa(open.line) + ")"
	}
	panic(p.errorNear(message, t.quoted()).openedBy(open.token.String(), p.source, open.offset))
}

func (p *parser) isName(t token) bool {
	return t == tokenName || t == tokenGoto && !p.options.Lua52Compat
}

// name is an identifier and where it stands.
type name struct {
	symbol symbolID
	offset int
}

func (p *parser) expectName() name {
	if !p.isName(p.token) {
		p.failExpected(tokenName)
	}
	n := name{p.symbol, p.start}
	p.next()
	return n
}

func (p *parser) textOf(id symbolID) string { return p.symbols[id].text }
