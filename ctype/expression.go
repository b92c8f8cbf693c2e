package ctype

import "cmp"

// operand is the result of a constant expression. Only an integral one has a meaningful value: the
// others exist for sizeof, and for reaching the constants of a struct.
type operand struct {
	value int64
	of    *Type
}

func (p *parser) truth(b bool) operand {
	if b {
		return operand{1, p.Type(Int32)}
	}
	return operand{0, p.Type(Int32)}
}

// integer parses a constant expression of an integral type.
func (p *parser) integer() operand {
	result := p.conditional()
	if !result.of.IsIntegral() {
		p.fail(invalidValue)
	}
	return result
}

// extent parses a length, a width or an alignment.
func (p *parser) extent() int {
	n := p.integer().value
	if n < 0 || n > MaxSize {
		p.fail(invalidSize)
	}
	return int(n)
}

func (p *parser) expression() operand {
	result := p.conditional()
	for p.accept(',') {
		result = p.conditional()
	}
	return result
}

// evaluatedIf parses an operand that counts only under a condition, and otherwise may divide by zero.
func (p *parser) evaluatedIf(condition bool, parse func() operand) operand {
	was := p.unevaluated
	p.unevaluated = was || !condition
	result := parse()
	p.unevaluated = was
	return result
}

func (p *parser) conditional() operand {
	condition := p.binary(1)
	if !p.accept('?') {
		return condition
	}
	p.descend()
	yes := p.evaluatedIf(condition.value != 0, p.expression)
	p.expect(':')
	no := p.evaluatedIf(condition.value == 0, p.conditional)
	p.depth--
	t := p.commonType(yes.of, no.of)
	if condition.value == 0 {
		yes = no
	}
	return operand{t.Wrap(yes.value), t}
}

var precedences = [tokenEllipsis]uint8{
	tokenOr: 1, tokenAnd: 2, '|': 3, '^': 4, '&': 5, tokenEqual: 6, tokenUnequal: 6,
	'<': 7, '>': 7, tokenAtMost: 7, tokenAtLeast: 7, tokenShiftLeft: 8, tokenShiftRight: 8,
	'+': 9, '-': 9, '*': 10, '/': 10, '%': 10,
}

func (p *parser) binary(lowest uint8) operand {
	left := p.unary()
	for p.token < tokenEllipsis && precedences[p.token] >= lowest {
		operator := p.token
		p.next()
		decided := operator == tokenOr && left.value != 0 || operator == tokenAnd && left.value == 0
		right := p.evaluatedIf(!decided, func() operand { return p.binary(precedences[operator] + 1) })
		left = p.operate(operator, left, right)
	}
	return left
}

// promoted applies the integer promotions. A pointer counts as its address.
func (p *parser) promoted(t *Type) *Type {
	switch {
	case !t.IsIntegral():
		return p.Type(Uint64)
	case t.Size < 4:
		return p.Type(Int32)
	}
	return p.scalar(KindInteger, t.Size, t.Unsigned)
}

// commonType applies the usual arithmetic conversions.
func (p *parser) commonType(a, b *Type) *Type {
	a, b = p.promoted(a), p.promoted(b)
	if a.Size > b.Size || a.Size == b.Size && a.Unsigned {
		return a
	}
	return b
}

func (p *parser) operate(operator token, left, right operand) operand {
	t := p.commonType(left.of, right.of)
	a, b := t.Wrap(left.value), t.Wrap(right.value)
	switch operator {
	case tokenOr:
		return p.truth(a != 0 || b != 0)
	case tokenAnd:
		return p.truth(a != 0 && b != 0)
	case tokenShiftLeft, tokenShiftRight:
		return p.shift(operator, left, right.value)
	case '|':
		a |= b
	case '^':
		a ^= b
	case '&':
		a &= b
	case '+':
		a += b
	case '-':
		a -= b
	case '*':
		a *= b
	case '/':
		a = p.quotient(a, b, t)
	case '%':
		a -= b * p.quotient(a, b, t)
	default:
		return p.truth(compare(operator, a, b, t.Unsigned))
	}
	return operand{t.Wrap(a), t}
}

func compare(operator token, a, b int64, unsigned bool) bool {
	order := cmp.Compare(a, b)
	if unsigned {
		order = cmp.Compare(uint64(a), uint64(b))
	}
	switch operator {
	case tokenEqual:
		return order == 0
	case tokenUnequal:
		return order != 0
	case '<':
		return order < 0
	case '>':
		return order > 0
	case tokenAtMost:
		return order <= 0
	default:
		return order >= 0
	}
}

func (p *parser) shift(operator token, left operand, count int64) operand {
	t := p.promoted(left.of)
	count &= int64(8*t.Size - 1)
	switch {
	case operator == tokenShiftLeft:
		return operand{t.Wrap(left.value << count), t}
	case t.Unsigned:
		return operand{int64(uint64(left.value) >> count), t}
	}
	return operand{left.value >> count, t}
}

func (p *parser) quotient(a, b int64, t *Type) int64 {
	switch {
	case b == 0 || !t.Unsigned && b == -1 && a != 0 && t.Wrap(-a) == a:
		if !p.unevaluated {
			p.fail(invalidValue)
		}
		return 0
	case t.Unsigned:
		return int64(uint64(a) / uint64(b))
	}
	return a / b
}

func (p *parser) unary() (result operand) {
	p.descend()
	switch operator := p.token; operator {
	case '+', '-', '~', '!', '*', '&':
		p.next()
		result = p.prefix(operator, p.unary())
	case tokenSizeof, tokenAlignof:
		p.next()
		result = p.measure(operator)
	case '(':
		if p.next(); p.startsType() {
			result = p.cast()
		} else {
			result = p.parenthesized()
		}
	default:
		result = p.postfix(p.primary())
	}
	p.depth--
	return result
}

func (p *parser) parenthesized() operand {
	inner := p.expression()
	p.expect(')')
	return p.postfix(inner)
}

func (p *parser) cast() operand {
	t := p.typeName()
	p.expect(')')
	value := p.unary().value
	if t.Kind == KindBool {
		value = p.truth(value != 0).value
	}
	return operand{t.Wrap(value), t}
}

func (p *parser) prefix(operator token, x operand) operand {
	t := p.promoted(x.of)
	switch operator {
	case '-':
		return operand{t.Wrap(-x.value), t}
	case '~':
		return operand{t.Wrap(^x.value), t}
	case '!':
		return p.truth(x.value == 0)
	case '*':
		return operand{of: p.target(x.of)}
	case '&':
		return operand{of: p.PointerTo(x.of)}
	default:
		return operand{x.value, t}
	}
}

func (p *parser) measure(operator token) operand {
	t := p.evaluatedIf(false, func() operand {
		if !p.accept('(') {
			return p.unary()
		}
		if !p.startsType() {
			return p.parenthesized()
		}
		named := p.typeName()
		p.expect(')')
		return operand{of: named}
	}).of.Referent()
	if operator == tokenAlignof {
		return operand{int64(t.Align), p.Type(Uint64)}
	}
	if t.Size == Unknown {
		p.fail(invalidSize)
	}
	return operand{int64(t.Size), p.Type(Uint64)}
}

func (p *parser) primary() (result operand) {
	if p.token == tokenString {
		return operand{of: p.arrayOf(p.Type(Text).Elem, len(p.strings())+1, false)}
	}
	if symbol := p.symbol(); symbol != nil && symbol.Kind != Typedef {
		result = operand{symbol.Value, symbol.Type}
	} else if result = p.operand; p.token != tokenInteger {
		p.failHere(unexpectedSymbol)
	}
	p.next()
	return result
}

func (p *parser) target(t *Type) *Type {
	if t = t.Referent(); t.Elem == nil || t.Kind == KindFunction {
		p.fail("'%s' cannot be indexed", p.Spell(t))
	}
	return t.Elem
}

func (p *parser) postfix(x operand) operand {
	for {
		switch {
		case p.accept('['):
			if index := p.expression(); x.of.IsIntegral() {
				x = index
			}
			x = operand{of: p.target(x.of)}
			p.expect(']')
		case p.accept('.'):
			x = p.member(x.of.Referent())
		case p.accept(tokenArrow):
			x = p.member(p.target(x.of))
		default:
			return x
		}
	}
}

func (p *parser) member(t *Type) operand {
	name := p.name()
	field, ok := p.Member(t, name)
	if !ok || field.Width != 0 {
		p.fail("'%s' has no member named '%s'", p.Spell(t), name)
	}
	if field.Constant != nil {
		return operand{field.Constant.Value, field.Type}
	}
	return operand{of: field.Type}
}
