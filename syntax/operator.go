package syntax

import (
	"math"

	"moontrace/bytecode"
)

// operatorClass groups the binary operators that compile alike.
type operatorClass uint8

const (
	classArithmetic operatorClass = iota + 1
	classRegisters                // takes no constant operand
	classConcat
	classEquality
	classOrder
	classAnd
	classOr
	classCoalesce
)

// operator describes a binary operator.
type operator struct {
	class       operatorClass
	left, right uint8       // how tightly it binds on each side
	op          bytecode.Op // the form with two registers
	opposite    bool        // an equality is negated, an order has its operands swapped
	assigns     bool        // it forms a compound assignment with '='
}

const unaryPriority = 12

var operators = [tokenCount]operator{
	tokenOr:           {class: classOr, left: 1, right: 1},
	tokenOrOr:         {class: classOr, left: 1, right: 1},
	tokenCoalesce:     {class: classCoalesce, left: 1, right: 1},
	tokenAnd:          {class: classAnd, left: 2, right: 2},
	tokenAndAnd:       {class: classAnd, left: 2, right: 2},
	'<':               {class: classOrder, left: 3, right: 3, op: bytecode.ISLT},
	'>':               {class: classOrder, left: 3, right: 3, op: bytecode.ISLT, opposite: true},
	tokenLessEqual:    {class: classOrder, left: 3, right: 3, op: bytecode.ISLE},
	tokenGreaterEqual: {class: classOrder, left: 3, right: 3, op: bytecode.ISLE, opposite: true},
	tokenEqual:        {class: classEquality, left: 3, right: 3},
	tokenNotEqual:     {class: classEquality, left: 3, right: 3, opposite: true},
	tokenBangEqual:    {class: classEquality, left: 3, right: 3, opposite: true},
	'|':               {class: classRegisters, left: 4, right: 4, op: bytecode.BOR, assigns: true},
	'~':               {class: classRegisters, left: 5, right: 5, op: bytecode.BXOR},
	'&':               {class: classRegisters, left: 6, right: 6, op: bytecode.BAND, assigns: true},
	tokenShiftLeft:    {class: classRegisters, left: 7, right: 7, op: bytecode.BSHL, assigns: true},
	tokenShiftRight:   {class: classRegisters, left: 7, right: 7, op: bytecode.BSHR, assigns: true},
	tokenShiftSigned:  {class: classRegisters, left: 7, right: 7, op: bytecode.BSAR, assigns: true},
	tokenConcat:       {class: classConcat, left: 9, right: 8, assigns: true},
	'+':               {class: classArithmetic, left: 10, right: 10, op: bytecode.ADDVV, assigns: true},
	'-':               {class: classArithmetic, left: 10, right: 10, op: bytecode.SUBVV, assigns: true},
	'*':               {class: classArithmetic, left: 11, right: 11, op: bytecode.MULVV, assigns: true},
	'/':               {class: classArithmetic, left: 11, right: 11, op: bytecode.DIVVV, assigns: true},
	'%':               {class: classArithmetic, left: 11, right: 11, op: bytecode.MODVV, assigns: true},
	'^':               {class: classRegisters, left: 14, right: 13, op: bytecode.POW},
}

// prepareLeft emits what must come before the code of o's right operand.
func (p *parser) prepareLeft(o *operator, left *expression) {
	switch o.class {
	case classAnd, classOr:
		p.jumpIf(left, o.class == classOr)
	case classCoalesce:
		r := p.push(left)
		left.whenTrue = p.testAndJump(bytecode.ISNEP, r, int(bytecode.PrimitiveNil))
		p.release(r)
	case classConcat:
		p.push(left)
	case classEquality:
		if !left.isConstant() {
			p.inRegister(left)
		}
	default:
		if !left.isNumber() {
			p.inRegister(left)
		}
	}
}

// combine applies o and leaves the result in left.
func (p *parser) combine(o *operator, left, right *expression) {
	switch o.class {
	case classAnd, classOr:
		p.load(right)
		right.whenTrue = p.join(right.whenTrue, left.whenTrue)
		right.whenFalse = p.join(right.whenFalse, left.whenFalse)
		*left = *right
	case classCoalesce:
		p.push(right)
		p.patchHere(left.whenTrue)
		*left = *right
	case classConcat:
		p.concatenate(left, right)
	case classEquality:
		if left.isConstant() {
			*left, *right = *right, *left
		}
		a := p.inRegister(left)
		p.settle(right)
		op, d := p.operandByKind(right, equalityTests)
		p.compare(testFor(op, !o.opposite), a, d, left, right)
	case classOrder:
		d, a := p.inRegister(right), p.inRegister(left)
		if o.opposite {
			a, d = d, a
		}
		p.compare(o.op, a, int(d), left, right)
	default:
		if !left.isNumber() || !right.isNumber() || !p.fold(o.op, left, right.number()) {
			p.calculate(o, left, right)
		}
	}
}

func (p *parser) compare(op bytecode.Op, a register, d int, left, right *expression) {
	p.discard(left)
	p.discard(right)
	left.set(kindCondition, int(p.testAndJump(op, a, d)))
}

// concatenate extends the right operand's CAT if it has one, so that a chain is a single instruction.
func (p *parser) concatenate(left, right *expression) {
	p.settle(right)
	if right.kind == kindOpen && p.fn.code[right.index].Op() == bytecode.CAT {
		p.discard(left)
		p.fn.code[right.index] = p.fn.code[right.index].WithB(left.index)
		*left = *right
		return
	}
	p.push(right)
	p.discard(right)
	p.discard(left)
	left.set(kindOpen, p.emitABC(bytecode.CAT, 0, left.index, right.index))
}

// shortNumber returns the constant's index if e is a number that operand C can name.
func (p *parser) shortNumber(e *expression) (int, bool) {
	if !e.isNumber() {
		return 0, false
	}
	index := p.numberConstant(e.number())
	return index, index <= math.MaxUint8
}

func (p *parser) calculate(o *operator, left, right *expression) {
	op, b, c := p.operands(o, left, right)
	if op >= bytecode.BAND {
		p.fn.flags |= bytecode.FlagBitOps
	}
	p.discard(left)
	p.discard(right)
	left.set(kindOpen, p.emitABC(op, 0, int(b), c))
}

// operands picks the form of an arithmetic or bit instruction, and its operands B and C.
func (p *parser) operands(o *operator, left, right *expression) (bytecode.Op, register, int) {
	if o.class == classArithmetic {
		if constant, ok := p.shortNumber(right); ok {
			return o.op - bytecode.ADDVV + bytecode.ADDVN, p.inRegister(left), constant
		}
		r := p.inRegister(right)
		if constant, ok := p.shortNumber(left); ok {
			return o.op - bytecode.ADDVV + bytecode.ADDNV, r, constant
		}
	}
	c := p.inRegister(right)
	return o.op, p.inRegister(left), int(c)
}

// toBits converts a number as bit.tobit does: the sum's last bits are x, rounded to even, modulo 2^32.
func toBits(x float64) int32 { return int32(math.Float64bits(x + (1<<52 + 1<<51))) }

// fold replaces the number e by e op y, unless the result cannot be a constant.
func (p *parser) fold(op bytecode.Op, e *expression, y float64) bool {
	x, shift := e.number(), toBits(y)&31
	var result float64
	switch op {
	case bytecode.ADDVV:
		result = x + y
	case bytecode.SUBVV:
		result = x - y
	case bytecode.MULVV:
		result = x * y
	case bytecode.DIVVV:
		result = x / y
	case bytecode.MODVV:
		result = x - float64(math.Floor(x/y)*y) // the conversion forbids a fused multiply-add
	case bytecode.BAND:
		result = float64(toBits(x) & toBits(y))
	case bytecode.BOR:
		result = float64(toBits(x) | toBits(y))
	case bytecode.BXOR:
		result = float64(toBits(x) ^ toBits(y))
	case bytecode.BSHL:
		result = float64(toBits(x) << shift)
	case bytecode.BSHR:
		result = float64(int32(uint32(toBits(x)) >> shift))
	case bytecode.BSAR:
		result = float64(toBits(x) >> shift)
	default:
		result = p.power(x, y)
	}
	if math.IsNaN(result) || result == 0 && math.Signbit(result) {
		return false
	}
	e.setNumber(result)
	return true
}

// power returns x^y, or NaN if the run time might round it differently.
func (p *parser) power(x, y float64) float64 {
	if p.options.Pow != nil {
		return p.options.Pow(x, y)
	}
	if result := math.Pow(x, y); y == math.Trunc(y) && x == math.Trunc(x) {
		if x == 2 || y >= 0 && math.Abs(result) < 1<<53 {
			return result
		}
	}
	return math.NaN()
}

// applyUnary applies the unary operator t to e.
func (p *parser) applyUnary(t token, e *expression) {
	op := bytecode.LEN
	switch t {
	case tokenNot, '!':
		p.negate(e)
		return
	case '-':
		if op = bytecode.UNM; foldMinus(e) {
			return
		}
	case '~':
		if op = bytecode.BNOT; e.isNumber() {
			e.setNumber(float64(^toBits(e.number())))
			return
		}
		p.fn.flags |= bytecode.FlagBitOps
	}
	p.inRegister(e)
	p.emitUnary(op, e)
}

func (p *parser) emitUnary(op bytecode.Op, e *expression) {
	p.discard(e)
	e.become(kindOpen, p.emitAD(op, 0, e.index))
}

func foldMinus(e *expression) bool {
	const signBit = 1 << 63
	switch isCdata := e.kind == kindCdata && !e.hasJumps(); {
	case isCdata && bytecode.ConstantKind(e.index) != bytecode.ConstantImaginary:
		e.bits = -e.bits
	case isCdata, e.isNumber() && e.number() != 0:
		e.bits ^= signBit
	default:
		return false
	}
	return true
}

// negate applies not. The early exits of an and/or chain swap roles, and their values no longer matter.
func (p *parser) negate(e *expression) {
	e.whenTrue, e.whenFalse = e.whenFalse, e.whenTrue
	p.dropValues(e.whenTrue)
	p.dropValues(e.whenFalse)
	p.load(e)
	switch {
	case e.kind <= kindFalse:
		e.kind = kindTrue
	case e.kind <= kindCdata:
		e.kind = kindFalse
	case e.kind == kindCondition:
		p.invert(e)
	default:
		if e.kind == kindOpen {
			p.placeLast(e, p.reserve(1))
		}
		p.emitUnary(bytecode.NOT, e)
	}
}
