package ctype

import "slices"

// declared is a type with what else its specifiers and its declarator have said.
type declared struct {
	of      *Type
	name    string
	storage token
	width   int // Of a bit field, or Unknown.
	attributes
}

// words collects the keywords that make up a basic type.
type words struct {
	seen  uint16 // By token, from tokenVoid.
	size  int
	longs int
}

func (w words) has(t token) bool { return w.seen&(1<<(t-tokenVoid)) != 0 }

// specifiers parses the part of a declaration that its declarators share.
func (p *parser) specifiers(allowedStorage ...token) declared {
	d := declared{width: Unknown}
	var w words
	for {
		p.attributes(&d.attributes)
		switch t := p.token; {
		case t >= tokenTypedef:
			if !slices.Contains(allowedStorage, t) {
				p.failHere("bad storage class")
			}
			d.storage = t
		case d.of != nil:
			return d
		case t >= tokenVoid && t <= tokenUnsigned && (p.size == 0 || w.size == 0):
			w.seen |= 1 << (t - tokenVoid)
			w.size += p.size
			if t == tokenLong {
				w.longs++
			}
		case w.seen != 0:
			d.of = p.basicType(w)
			return d
		case t >= tokenStruct:
			d.of = p.tagged(&d.attributes)
			continue
		default:
			if d.of = p.namedType(); d.of == nil {
				p.failHere("declaration specifier expected")
			}
		}
		p.next()
	}
}

func (p *parser) basicType(w words) *Type {
	switch {
	case w.has(tokenVoid):
		return p.Type(Void)
	case w.has(tokenComplex) || w.has(tokenFloat):
		return p.floatingType(w)
	case w.has(tokenBool):
		if w.has(tokenChar) || w.has(tokenShort) || w.longs > 0 {
			p.fail(invalidType)
		}
		return p.scalar(KindBool, max(w.size, 1), true)
	}
	id := Int32
	switch {
	case w.has(tokenChar) && !w.has(tokenSigned) && !w.has(tokenUnsigned):
		return p.Type(Text).Elem.Plain
	case w.has(tokenChar):
		id = Int8
	case w.has(tokenShort):
		id = Int16
	case w.longs > 0:
		id = Int64
	case w.size != 0 && w.size != 4:
		return p.scalar(KindInteger, w.size, w.has(tokenUnsigned))
	}
	if w.has(tokenUnsigned) {
		id++
	}
	return p.Type(id)
}

func (p *parser) floatingType(w words) *Type {
	t := p.Type(Double)
	if w.longs > 0 {
		t = p.scalar(KindFloat, 16, false)
	} else if w.size == 4 {
		t = p.Type(Float)
	}
	if w.has(tokenComplex) {
		return p.complexOf(t)
	}
	return t
}

// form says which declarators a place allows.
type form uint8

const (
	named form = 1 << iota
	abstract
	withWidth
)

// step derives a pointer, a reference, an array or a function from a type.
type step struct {
	kind       Kind
	qualifiers Qualifiers
	// open marks an array of variable length, or a function with a variable number of arguments.
	open bool
	// size is that of a pointer, the length of an array, or the number of parameters.
	size int
}

func (p *parser) typeName() *Type {
	d := p.declarator(p.specifiers(), abstract)
	return p.aligned(d.of, d.align)
}

// declarator parses one declarator. C writes the steps around the name, so they are stacked from the
// name outwards and then applied in reverse. The alignment attribute is left to the caller.
func (p *parser) declarator(d declared, allowed form) declared {
	bottom, qualifiers := len(p.steps), d.qualifiers
	p.stackSteps(&d, allowed)
	if allowed&withWidth != 0 && p.accept(':') {
		d.width = p.extent()
		p.attributes(&d.attributes)
	}
	d.of = p.resized(p.Qualified(d.of, qualifiers), &d.attributes)
	for _, s := range slices.Backward(p.steps[bottom:]) {
		d.of = p.derive(d.of, s)
	}
	p.steps = p.steps[:bottom]
	return d
}

func (p *parser) stackSteps(d *declared, allowed form) {
	p.descend()
	switch {
	case p.accept('*'):
		d.qualifiers = 0
		p.attributes(&d.attributes)
		pointer := step{kind: KindPointer, qualifiers: d.qualifiers, size: d.pointerSize}
		d.pointerSize = 0
		p.stackSteps(d, allowed)
		p.steps = append(p.steps, pointer)
	case p.accept('&') || p.accept(tokenAnd):
		p.attributes(&d.attributes)
		p.stackSteps(d, allowed)
		p.steps = append(p.steps, step{kind: KindReference})
	default:
		p.stackCore(d, allowed)
		p.stackSuffixes()
		p.attributes(&d.attributes)
	}
	p.depth--
}

// stackCore parses a name, a declarator in parentheses, or nothing.
func (p *parser) stackCore(d *declared, allowed form) {
	switch {
	case p.accept('('):
		var leading attributes
		p.attributes(&leading)
		if allowed&abstract != 0 && (p.token == ')' || p.token == tokenEllipsis || p.startsType()) {
			p.stackFunction(leading.qualifiers)
			return
		}
		p.stackSteps(d, allowed)
		p.expect(')')
	case p.token == tokenName && allowed&named == 0:
		p.failExpected(tokenEnd)
	case p.token == tokenName || allowed&abstract == 0:
		d.name = p.name()
	}
}

func (p *parser) stackSuffixes() {
	for {
		switch {
		case p.accept('['):
			array := step{kind: KindArray, size: Unknown}
			p.accept(tokenStatic)
			p.attributes(&attributes{})
			if array.open = p.accept('?'); !array.open && p.token != ']' {
				array.size = p.extent()
			}
			p.expect(']')
			p.steps = append(p.steps, array)
		case p.accept('('):
			p.stackFunction(0)
		default:
			return
		}
	}
}

// stackFunction parses parameters after their opening parenthesis, and any qualifiers of the first.
func (p *parser) stackFunction(first Qualifiers) {
	function := step{kind: KindFunction}
	for more := p.token != ')'; more; more, first = p.accept(','), 0 {
		if function.open = p.accept(tokenEllipsis); function.open {
			break
		}
		base := p.specifiers(tokenRegister)
		base.qualifiers |= first
		t := p.declarator(base, named|abstract).of
		if t.Kind == KindVoid {
			break
		}
		p.parameters = append(p.parameters, p.Decayed(t).Plain)
		function.size++
	}
	p.expect(')')
	p.steps = append(p.steps, function)
}

func (p *parser) derive(t *Type, s step) *Type {
	if s.kind == KindFunction {
		if t.Kind == KindFunction || t.Kind == KindArray {
			p.fail(invalidType)
		}
		bottom := len(p.parameters) - s.size
		t = p.FunctionOf(t.Plain, p.parameters[bottom:], s.open)
		p.parameters = p.parameters[:bottom]
		return t
	}
	switch {
	case t.Kind == KindReference:
		p.fail(invalidType)
	case s.kind == KindReference:
		return p.ReferenceTo(t)
	case s.kind == KindPointer && s.size == 4:
		return p.Qualified(p.intern(Type{Kind: KindPointer, Size: 4, Align: 4, Elem: t}), s.qualifiers)
	case s.kind == KindPointer:
		return p.Qualified(p.PointerTo(t), s.qualifiers)
	case t.Variable || t.Size == Unknown || t.Size*s.size > MaxSize:
		p.fail(invalidSize)
	}
	return p.arrayOf(t, s.size, s.open)
}
