package ctype

import (
	"math"
)

// tagged parses a struct, union or enum specifier. A body takes the layout attributes that came before it.
func (p *parser) tagged(outer *attributes) *Type {
	kind := [...]Kind{KindStruct, KindUnion, KindEnum}[p.token-tokenStruct]
	p.next()
	own := attributes{packed: outer.packed, align: outer.align}
	p.attributes(&own)
	t := p.tag(kind)
	if p.token != '{' {
		return t
	}
	if t.Size != Unknown || t.defining {
		p.fail(redefinition, t.Tag)
	}
	t.defining, p.begun = true, append(p.begun, t)
	p.descend()
	p.next()
	if kind == KindEnum {
		p.enumBody(t, &own)
	} else {
		p.recordBody(t, &own)
	}
	p.depth--
	outer.qualifiers |= own.qualifiers
	return t
}

// tag returns the type that an optional tag names, which may be new.
func (p *parser) tag(kind Kind) *Type {
	if p.token == '{' {
		return p.add(Type{Kind: kind, Size: Unknown, Align: 1, Body: &Body{}})
	}
	if p.token != tokenName {
		p.failExpected(tokenName)
	}
	t := p.tags[p.text]
	switch {
	case t == nil && !p.mayAddTags:
		p.fail("undeclared or implicit tag '%s'", p.text)
	case t == nil:
		t = p.add(Type{Kind: kind, Size: Unknown, Align: 1, Body: &Body{Tag: p.text}})
		p.tags[t.Tag], p.newTags = t, append(p.newTags, t.Tag)
	case t.Kind != kind:
		p.fail(redefinition, p.text)
	}
	p.next()
	return t
}

func (p *parser) enumBody(t *Type, own *attributes) {
	var value, least, greatest int64
	for {
		constant := &Symbol{Kind: Constant, Name: p.name()}
		if p.symbols[constant.Name] != nil {
			p.fail(redefinition, constant.Name)
		}
		if p.attributes(&attributes{}); p.accept('=') {
			value = p.integer().value
		}
		constant.Value, constant.Type = value, p.integerFor(min(value, -1), value, 4)
		if value > math.MaxInt32 {
			constant.Type = p.integerFor(0, value, 4)
		}
		p.define(constant)
		t.Constants = append(t.Constants, constant)
		least, greatest = min(least, value), max(greatest, value)
		value++
		if !p.accept(',') || p.token == '}' {
			break
		}
	}
	p.expect('}')
	p.attributes(own)
	size := 4
	if own.packed {
		size = 1
	}
	underlying := p.integerFor(least, greatest, size)
	t.Unsigned = underlying.Unsigned
	t.complete(underlying.Size, underlying.Align)
}

// integerFor returns the first integer type from a size on that holds a range, unsigned if it can be.
func (p *parser) integerFor(least, greatest int64, size int) *Type {
	for id := Int8; ; id += Int16 - Int8 {
		t := p.Type(id)
		if least >= 0 {
			t = p.Type(id + Uint8 - Int8)
		}
		if t.Size >= size && t.Wrap(least) == least && t.Wrap(greatest) == greatest {
			return t
		}
	}
}

func (p *parser) recordBody(t *Type, own *attributes) {
	bottom := len(p.fields)
	for p.token != '}' {
		switch p.token {
		case '#':
			p.directive()
			continue
		case ';':
		default:
			base := p.specifiers(tokenStatic)
			for more := true; more; more = p.accept(',') {
				if last := len(p.fields) - 1; last >= bottom && isOpenEnded(p.fields[last].of) {
					p.failExpected('}')
				}
				p.memberDeclarator(t, base)
			}
		}
		p.expect(';')
	}
	p.next()
	p.attributes(own)
	if !p.layOut(t, p.fields[bottom:], own) {
		p.fail(invalidSize)
	}
	p.fields = p.fields[:bottom]
}

// isOpenEnded reports whether t is an array without a fixed length, which only a last field can be.
func isOpenEnded(t *Type) bool { return t.Kind == KindArray && t.Length == Unknown }

func (p *parser) memberDeclarator(record *Type, base declared) {
	if base.storage == tokenStatic {
		record.Constants = append(record.Constants, p.constant(p.declarator(base, named)))
		return
	}
	d := p.declarator(base, named|abstract|withWidth)
	switch t := d.of; {
	case d.width != Unknown:
		if !t.IsIntegral() || t.Size > 8 || d.width > 8*t.Size || t.Kind == KindBool && d.width > 1 || d.width == 0 && d.name != "" {
			panic(&Error{Message: invalidValue, Token: ":", Line: p.line})
		}
	case d.name == "" && t.Kind == KindEnum:
		record.Constants = append(record.Constants, t.Constants...)
		return
	case d.name == "" && (!t.IsRecord() || t.Variable):
		p.failExpected(tokenName)
	case (t.Size == Unknown || t.Variable) && (!isOpenEnded(t) || record.Kind == KindUnion):
		p.fail(invalidSize)
	}
	p.fields = append(p.fields, declaredField{name: d.name, of: d.of, width: d.width, align: d.align, packed: d.packed})
}
