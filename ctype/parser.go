package ctype

import "strings"

const (
	invalidType        = "invalid C type"
	invalidSize        = "size of C type is unknown or too large"
	invalidValue       = "invalid value"
	unexpectedSymbol   = "unexpected symbol"
	redefinition       = "attempt to redefine '%s'"
	wrongArgumentCount = "wrong number of type parameters"

	maxDepth = 200
)

type parser struct {
	lexer
	depth       int
	unevaluated bool
	mayAddTags  bool
	pack        int   // The limit on the alignment of fields, or 0.
	packs       []int // Those that #pragma pack has pushed.

	// Stacks that nested declarations share.
	steps      []step
	parameters []*Type
	fields     []declaredField

	// What a failure must undo.
	newSymbols []string
	newTags    []string
	begun      []*Type
}

// Declare enters a series of declarations. After an error, which is an *Error, none of its names
// is known. The registry keeps parts of the source.
func (r *Registry) Declare(source string, arguments ...Argument) error {
	p := parser{mayAddTags: true}
	return p.run(r, source, arguments, p.declarations)
}

// Parse returns the type that an abstract declaration names. It is repeatable unless the source defines
// a struct, union or enum: parsing it again would yield the same type.
func (r *Registry) Parse(source string, arguments ...Argument) (t *Type, repeatable bool, err error) {
	var p parser
	err = p.run(r, source, arguments, func() {
		if t = p.typeName(); p.token != tokenEnd {
			p.failExpected(tokenEnd)
		}
	})
	return t, len(p.begun) == 0, err
}

func (p *parser) run(r *Registry, source string, arguments []Argument, parse func()) (err error) {
	p.lexer = lexer{Registry: r, source: source, line: 1, arguments: arguments}
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case *Error:
			p.undo()
			err = fault
		default:
			panic(fault)
		}
	}()
	p.next()
	if parse(); len(p.arguments) > 0 {
		p.fail(wrongArgumentCount)
	}
	return nil
}

func (p *parser) undo() {
	for _, name := range p.newSymbols {
		delete(p.symbols, name)
	}
	for _, tag := range p.newTags {
		delete(p.tags, tag)
	}
	for _, t := range p.begun {
		if t.defining {
			*t.Body = Body{Tag: t.Tag}
		}
	}
}

func (p *parser) descend() {
	if p.depth++; p.depth > maxDepth {
		p.fail("chunk has too many syntax levels")
	}
}

// symbol returns what the current token names, or nil.
func (p *parser) symbol() *Symbol {
	if p.token != tokenName || p.literal {
		return nil
	}
	return p.symbols[p.text]
}

// namedType returns the type that the current token stands for, or nil.
func (p *parser) namedType() *Type {
	if p.token == tokenType {
		return p.operand.of
	}
	if symbol := p.symbol(); symbol != nil && symbol.Kind == Typedef {
		return symbol.Type
	}
	return nil
}

func (p *parser) startsType() bool { return p.token >= tokenVoid || p.namedType() != nil }

func (p *parser) name() string {
	name := p.text
	p.expect(tokenName)
	return name
}

// strings joins adjacent string literals.
func (p *parser) strings() string {
	var joined strings.Builder
	for ; p.token == tokenString; p.next() {
		joined.WriteString(p.text)
	}
	return joined.String()
}

// define enters a symbol, unless its name is taken: like LuaJIT, the parser ignores redeclarations.
func (p *parser) define(symbol *Symbol) {
	if p.symbols[symbol.Name] == nil {
		p.symbols[symbol.Name] = symbol
		p.newSymbols = append(p.newSymbols, symbol.Name)
	}
}

func (p *parser) declarations() {
	for first := true; p.token != tokenEnd; {
		if p.token == '#' {
			p.directive()
			continue
		}
		hadBody := p.token != ';' && p.declaration()
		// A lone declaration needs no semicolon.
		if !hadBody && (!first || p.token != tokenEnd) {
			p.expect(';')
		}
		first = false
	}
}

// declaration parses up to a semicolon, or past the body of a function, which it reports.
func (p *parser) declaration() (hadBody bool) {
	base := p.specifiers(tokenTypedef, tokenExtern, tokenStatic)
	if (p.token == ';' || p.token == tokenEnd) && base.of.Body != nil {
		return false
	}
	for {
		d := p.declarator(base, named)
		switch t := p.aligned(d.of, d.align); {
		case base.storage == tokenTypedef:
			p.define(&Symbol{Kind: Typedef, Name: d.name, Type: t})
		case base.storage == tokenStatic && t.Kind != KindFunction:
			p.define(p.constant(d))
		default:
			if d.link == "" {
				d.link = d.name
			}
			p.define(&Symbol{Kind: External, Name: d.name, Type: t, Link: d.link})
		}
		if p.token == '{' && d.of.Kind == KindFunction {
			p.skipBalanced('}')
			p.next()
			return true
		}
		if !p.accept(',') {
			return false
		}
	}
}

// constant parses the initializer of a static const.
func (p *parser) constant(d declared) *Symbol {
	if d.of.Kind != KindInteger || d.of.Qualifiers&Const == 0 || d.of.Size > 4 {
		p.fail(invalidType)
	}
	p.expect('=')
	return &Symbol{Kind: Constant, Name: d.name, Type: d.of.Plain, Value: d.of.Wrap(p.conditional().value)}
}

// directive handles a pragma, which is all that a preprocessor leaves behind but line markers.
func (p *parser) directive() {
	if p.next(); p.text != "pragma" {
		p.failHere(unexpectedSymbol)
	}
	line := p.line
	switch p.next(); {
	case p.line != line:
	case p.text == "pack":
		p.pragmaPack()
	default:
		p.skipLine()
		p.next()
	}
}

func (p *parser) pragmaPack() {
	p.next()
	p.expect('(')
	setsLimit := true
	if p.token == tokenName {
		switch last := len(p.packs) - 1; {
		case p.text == "push":
			p.packs = append(p.packs, p.pack)
		case p.text != "pop":
			p.failHere(unexpectedSymbol)
		case last >= 0:
			p.pack, p.packs = p.packs[last], p.packs[:last]
		}
		p.next()
		setsLimit = p.accept(',')
	}
	if setsLimit {
		if p.pack = 0; p.token == tokenInteger {
			p.pack = powerOfTwo(p.extent())
		}
	}
	p.expect(')')
}
