package syntax

import (
	"math"

	"moontrace/bytecode"
)

// tableSize counts the fields of a constructor.
type tableSize struct {
	positional int
	keyed      int
	hasArray   bool // there is a positional field or the key 0
}

// arraySlots counts the slot for index 0, as TNEW and templates do.
func (s tableSize) arraySlots() int {
	if !s.hasArray {
		return 0
	}
	return s.positional + 1
}

// tableBuilder is the state of one table constructor.
type tableBuilder struct {
	tableSize
	table register
	pc    int // of the TNEW or TDUP

	template   int       // among the constants; none until a field is constant
	sizeBefore tableSize // when the template was begun
	firstEntry int       // in parser.entries

	lastCall int // the pc of the call that is the last field so far, or none
}

func (p *parser) constructor(e *expression) {
	open := p.here()
	b := tableBuilder{pc: p.emitAD(bytecode.TNEW, p.fn.free, 0), firstEntry: len(p.entries), lastCall: none, template: none}
	b.table = p.reserve(1)
	p.next()
	for p.token != '}' {
		p.tableField(&b)
		p.fn.free = b.table + 1
		if !p.accept(',') && !p.accept(';') {
			break
		}
	}
	p.expectClosing('}', open)
	if b.lastCall != none {
		p.storeAllResults(&b)
	}
	if b.template != none {
		p.fillTemplate(&b)
	} else {
		p.fn.code[b.pc] = p.fn.code[b.pc].WithD(newTableOperand(b.tableSize))
	}
	if b.pc == p.pc()-1 {
		p.release(b.table)
		e.set(kindOpen, b.pc)
	} else {
		e.set(kindRegister, int(b.table))
	}
}

func newTableOperand(size tableSize) int {
	const arrayBits, smallestArray = 11, 3
	slots := size.arraySlots()
	if slots > 0 {
		slots = min(max(slots, smallestArray), 1<<arrayBits-1)
	}
	return hashBits(size.keyed)<<arrayBits | slots
}

func (p *parser) tableField(b *tableBuilder) {
	var target, key, value expression
	target.set(kindRegister, int(b.table))
	positional := false
	switch {
	case p.token == '[':
		p.bracketedKey(&key)
		if !key.isConstant() {
			p.index(&target, &key)
		}
		if key.isNumber() && key.number() == 0 {
			b.hasArray = true
		} else {
			b.keyed++
		}
		p.expect('=')
	case p.isName(p.token) && p.peek() == '=':
		key.set(kindString, int(p.expectName().symbol))
		b.keyed++
		p.next()
	default:
		b.positional++
		b.hasArray, positional = true, true
		key.setNumber(float64(b.positional))
	}
	p.expression(&value)
	b.lastCall = none
	switch {
	case key.isConstant() && key.kind != kindNil && value.isConstant():
		p.addToTemplate(b, key.item(), value.item())
		return
	case key.kind == kindString:
		p.addToTemplate(b, key.item(), item{})
	case positional && value.kind == kindCall:
		b.lastCall = value.index
	}
	p.inRegister(&value)
	if key.isConstant() {
		p.index(&target, &key)
	}
	p.store(&target, &value)
}

func (p *parser) addToTemplate(b *tableBuilder, key, value item) {
	if b.template == none {
		b.template, b.sizeBefore = p.addConstant(bytecode.Constant{}), b.tableSize
		p.fn.code[b.pc] = bytecode.AD(bytecode.TDUP, int(b.table), b.template)
	}
	p.entries = extend(p.entries, entry{key, value})
}

// storeAllResults replaces the store of a final call's first result by a TSETM.
func (p *parser) storeAllResults(b *tableBuilder) {
	f := p.fn
	line := int(f.lines[b.lastCall+1])
	p.truncate(b.lastCall + 1)
	f.code[b.lastCall] = f.code[b.lastCall].WithB(0)
	start := math.Float64frombits(math.Float64bits(1<<52) | uint64(b.positional))
	p.emitOnLine(bytecode.AD(bytecode.TSETM, int(b.table)+1, p.numberConstant(start)), line)
}
