package syntax

import (
	"math"

	"moontrace/bytecode"
	"moontrace/number"
)

// colonRule says what a colon means after an expression.
type colonRule bool

const (
	colonCallsMethod colonRule = false
	colonEndsArm     colonRule = true // between ? and :
)

func (p *parser) expression(e *expression) { p.conditional(e, colonCallsMethod) }

// expressionList pushes all expressions of a list but the last, and returns how many there are.
func (p *parser) expressionList(last *expression) int {
	p.expression(last)
	count := 1
	for ; p.accept(','); count++ {
		p.push(last)
		p.expression(last)
	}
	return count
}

func (p *parser) pushExpression() {
	var e expression
	p.expression(&e)
	p.push(&e)
}

// conditional compiles a binary expression, or c ? a : b.
func (p *parser) conditional(e *expression, colons colonRule) {
	p.binary(e, 0, colons)
	if p.token != '?' {
		return
	}
	// No jump could span more of them, and the limit bounds the recursion.
	if p.conditionals++; p.conditionals > math.MaxInt16 {
		p.failTooDeep()
	}
	p.next()
	p.jumpIf(e, false)
	otherwise := e.whenFalse
	p.conditional(e, colonEndsArm)
	r := p.push(e)
	done := p.jump()
	p.release(r)
	p.patchHere(otherwise)
	p.expect(':')
	p.expression(e)
	p.push(e)
	p.patchHere(done)
	p.conditionals--
}

// binary compiles an expression whose operators all bind tighter than priority.
func (p *parser) binary(e *expression, priority uint8, colons colonRule) {
	p.enter()
	switch t := p.token; t {
	case tokenNot, '!', '-', '#', '~':
		p.next()
		p.binary(e, unaryPriority, colons)
		p.applyUnary(t, e)
	default:
		p.operand(e, colons)
	}
	for o := &operators[p.token]; o.left > priority; o = &operators[p.token] {
		p.next()
		p.prepareLeft(o, e)
		var right expression
		p.binary(&right, o.right, colons)
		p.combine(o, e, &right)
	}
	p.depth--
}

func (p *parser) operand(e *expression, colons colonRule) {
	switch p.token {
	case tokenNumber:
		e.setLiteral(p.literal)
	case tokenString:
		e.set(kindString, int(p.symbol))
	case tokenNil:
		e.set(kindNil, 0)
	case tokenTrue:
		e.set(kindTrue, 0)
	case tokenFalse:
		e.set(kindFalse, 0)
	case tokenDots:
		if p.fn.flags&bytecode.FlagVararg == 0 {
			p.failNear("cannot use '...' outside a vararg function", "")
		}
		e.set(kindCall, p.emitABC(bytecode.VARG, p.reserve(1), 2, p.fn.params))
	case '{':
		p.constructor(e)
		return
	case tokenFunction:
		open := p.here()
		p.next()
		open.line = p.line
		p.functionBody(e, open, false)
		return
	case '|', tokenOrOr:
		p.shortFunction(e, colons)
		return
	default:
		p.chainOperand(e, colons)
		return
	}
	p.next()
}

func (e *expression) setLiteral(literal number.Literal) {
	e.setNumber(literal.Float)
	switch literal.Kind {
	case number.Float:
	case number.Imaginary:
		e.become(kindCdata, int(bytecode.ConstantImaginary))
	case number.Int64:
		e.become(kindCdata, int(bytecode.ConstantInt64))
		e.bits = literal.Integer
	case number.Uint64:
		e.become(kindCdata, int(bytecode.ConstantUint64))
		e.bits = literal.Integer
	}
}

// chainOperand compiles a name or bracketed expression with its suffixes, or a short function of one parameter.
func (p *parser) chainOperand(e *expression, colons colonRule) {
	if p.isName(p.token) {
		n := p.expectName()
		if p.token == tokenArrow {
			p.shortFunctionOf(e, n, colons)
			return
		}
		p.named(e, n.symbol)
	} else {
		p.bracketed(e, "an expression")
	}
	if c := p.suffixes(e, colons, inExpression); c.skipped != noJump {
		p.endSafeChain(e, c)
	}
	if e.kind == kindStripped {
		e.kind = kindNil
	}
}

// prefix compiles the name or bracketed expression that starts a statement or an assignment's target.
func (p *parser) prefix(e *expression, expected string) {
	if p.isName(p.token) {
		p.named(e, p.expectName().symbol)
	} else {
		p.bracketed(e, expected)
	}
}

func (p *parser) named(e *expression, id symbolID) {
	p.resolve(e, id)
	if e.kind == kindGlobal && len(p.options.StripCalls) > 0 {
		p.stripCall(e)
	}
}

func (p *parser) bracketed(e *expression, expected string) {
	open := p.here()
	if !p.accept('(') {
		p.failNear("unexpected symbol", expected)
	}
	p.expression(e)
	p.expectClosing(')', open)
	p.load(e)
}

// chain tells what ?. did in a run of suffixes.
type chain struct {
	skipped  jumpList // taken when a tested value is nil
	lastSafe bool     // the last suffix came right after ?.
}

// chainPlace says where a run of suffixes stands.
type chainPlace uint8

const (
	inExpression chainPlace = iota
	atStatementStart
	inLaterTarget // after a comma in an assignment, where ?. is not allowed
)

// suffixes compiles the indexing and calls that follow a prefix.
func (p *parser) suffixes(e *expression, colons colonRule, where chainPlace) chain {
	c, allowSafe := chain{skipped: noJump}, where != inLaterTarget
	for {
		safe := p.token == tokenSafe && allowSafe
		if safe {
			p.skipIfNil(&c, e)
		}
		switch t := p.token; {
		case t == '[':
			var key expression
			p.inRegister(e)
			p.bracketedKey(&key)
			p.index(e, &key)
		case t == ':' && colons == colonCallsMethod:
			p.next()
			p.method(e, p.expectName().symbol)
			if p.token == tokenSafe && allowSafe {
				p.skipIfNil(&c, e)
			}
			p.call(e)
		case t.startsArguments():
			p.push(e)
			p.reserve(1)
			p.call(e)
		case t == ':' && safe:
			p.failNear("unexpected symbol", "a name, '[' or arguments (put a method call in brackets here)")
		case safe:
			p.field(e, p.expectName().symbol)
		case t == '.':
			p.dotted(e)
		default:
			return c
		}
		if c.lastSafe = safe; safe && where == inExpression && e.kind == kindIndexed {
			p.load(e) // now, so that the instruction gets the line of its key
		}
	}
}

// skipIfNil compiles the token ?. applied to e.
func (p *parser) skipIfNil(c *chain, e *expression) {
	p.next()
	c.skipped = p.join(p.testAndJump(bytecode.ISEQP, p.inRegister(e), int(bytecode.PrimitiveNil)), c.skipped)
}

// endSafeChain emits the nil that a skipped chain gives. A final plain index is still applied to it.
func (p *parser) endSafeChain(e *expression, c chain) {
	var first register
	switch {
	case e.kind == kindCall:
		e.kind, first = kindSafeCall, p.callBase(e)
	case c.lastSafe:
		first = p.push(e)
	default:
		first = e.register()
	}
	done := p.jump()
	p.patchHere(c.skipped)
	p.emit(nilRange(first, p.fn.free-1)) // with the key's register, which would otherwise be stale
	p.patchHere(done)
}

// dotted compiles a dot or colon and the name after it as an index into e.
func (p *parser) dotted(e *expression) {
	p.next()
	p.inRegister(e)
	p.field(e, p.expectName().symbol)
}

// field indexes e, which is in a register, with a name.
func (p *parser) field(e *expression, id symbolID) {
	var key expression
	key.set(kindString, int(id))
	p.index(e, &key)
}

func (p *parser) bracketedKey(key *expression) {
	open := p.here()
	p.next()
	p.expression(key)
	p.settle(key)
	p.expectClosing(']', open)
}

// method lays out the start of a call: e's method, the frame's second slot, and e.
func (p *parser) method(e *expression, id symbolID) {
	object := p.inRegister(e)
	p.discard(e)
	base := p.fn.free
	p.emitAD(bytecode.MOV, base+2, int(object))
	p.reserve(3)
	p.field(e, id)
	if e.keyForm == keyInRegister {
		p.release(register(e.key))
	}
	p.loadField(e)
	p.place(e, base)
}

// call compiles the arguments for the function in e's register, and the call.
func (p *parser) call(e *expression) {
	var last expression
	line, base := p.line, e.index
	p.arguments(&last)
	var ins bytecode.Instruction
	if last.kind == kindCall {
		p.keepAllResults(&last)
		ins = bytecode.ABC(bytecode.CALLM, base, 2, int(p.callBase(&last))-base-2)
	} else {
		if last.kind != kindAbsent {
			p.push(&last)
		}
		ins = bytecode.ABC(bytecode.CALL, base, 2, int(p.fn.free)-base-1)
	}
	e.set(kindCall, p.emitOnLine(ins, line))
	p.fn.free = register(base + 1)
}

// arguments pushes all arguments of a call but the last.
func (p *parser) arguments(last *expression) {
	switch open := p.here(); p.token {
	case '(':
		if p.line != p.lastLine && !p.options.Lua52Compat {
			p.failNear("ambiguous syntax (function call x new statement)", "")
		}
		p.next()
		if last.set(kindAbsent, 0); p.token != ')' {
			p.expressionList(last)
		}
		p.expectClosing(')', open)
	case '{':
		p.constructor(last)
	case tokenString:
		last.set(kindString, int(p.symbol))
		p.next()
	default:
		p.failNear("function arguments expected", "function arguments")
	}
}
