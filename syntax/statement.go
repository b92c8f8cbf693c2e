package syntax

import "moontrace/bytecode"

// statements compiles statements up to the end of a block.
func (p *parser) statements() {
	p.enter()
	for last := false; !last && !p.token.endsBlock(); {
		last = p.statement()
		p.accept(';')
		p.fn.free = p.locals()
	}
	p.depth--
}

// scopedStatements compiles a block with a scope of its own.
func (p *parser) scopedStatements() {
	p.openBlock()
	p.statements()
	p.closeBlock()
}

// statement compiles one statement, and reports whether it must be the last of its block.
func (p *parser) statement() (last bool) {
	switch open := p.here(); {
	case p.token == tokenName:
		return p.nameStatement()
	case p.token == tokenLocal:
		p.localStatement(false)
	case p.token == tokenIf:
		p.ifStatement(open)
	case p.token == tokenReturn:
		p.returnStatement()
		return true
	case p.token == tokenFunction:
		p.functionStatement(open)
	case p.token == tokenFor:
		p.forStatement(open)
	case p.token == tokenWhile:
		p.whileStatement(open)
	case p.token == tokenRepeat:
		p.repeatStatement(open)
	case p.token == tokenDo:
		p.next()
		p.scopedStatements()
		p.expectClosing(tokenEnd, open)
	case p.token == tokenBreak:
		p.next()
		p.emitGoto(name{symbolBreak, open.offset})
		return !p.options.Lua52Compat
	case p.token == tokenLabel:
		p.labelStatement()
	case p.token == tokenGoto && (p.options.Lua52Compat || p.isName(p.peek())):
		p.gotoStatement()
	case p.token == ';' && p.options.Lua52Compat:
		p.next()
	default:
		p.callOrAssignment()
	}
	return false
}

// nameStatement compiles a statement that starts with a name, which may be a soft keyword.
func (p *parser) nameStatement() (last bool) {
	switch word, offset := p.textOf(p.symbol), p.start; {
	case word == "continue" && p.peek().endsBlock():
		p.next()
		p.emitGoto(name{symbolContinue, offset})
		return true
	case word == "const" && (p.isName(p.peek()) || p.peek() == tokenFunction):
		p.localStatement(true)
	default:
		p.callOrAssignment()
	}
	return false
}

// condition compiles an expression and returns the jumps that are taken if it is false.
func (p *parser) condition() jumpList {
	var e expression
	if p.expression(&e); e.kind == kindNil {
		e.kind = kindFalse // the value is not needed, and loading nil could merge with an earlier load
	}
	p.jumpIf(&e, false)
	return e.whenFalse
}

func (p *parser) ifStatement(open opening) {
	done := noJump
	for {
		p.next()
		otherwise := p.condition()
		p.expect(tokenThen)
		p.scopedStatements()
		if p.token != tokenElseif && p.token != tokenElse {
			done = p.join(otherwise, done)
			break
		}
		done = p.join(p.jump(), done)
		p.patchHere(otherwise)
		if p.accept(tokenElse) {
			p.scopedStatements()
			break
		}
	}
	p.patchHere(done)
	p.expectClosing(tokenEnd, open)
}

func (p *parser) localStatement(constant bool) {
	p.next()
	first := len(p.variables)
	if open := p.here(); p.accept(tokenFunction) {
		p.declareLocal(first, constant)
		slot := p.reserve(1)
		p.activate(first, 1)
		var closure expression
		open.line = p.line
		p.functionBody(&closure, open, false)
		p.place(&closure, slot)
		p.variables[first].Start = int32(p.pc()) // debug information shows it only once it has its value
		return
	}
	for more := true; more; more = p.accept(',') {
		p.declareLocal(first, constant)
	}
	wanted, given := len(p.variables)-first, 0
	var last expression
	if last.set(kindAbsent, 0); p.accept('=') {
		given = p.expressionList(&last)
	}
	p.adjust(wanted, given, &last)
	p.activate(first, wanted)
}

// declareLocal reads and declares one name of a statement whose variables begin at first.
func (p *parser) declareLocal(first int, constant bool) {
	n := p.expectName()
	for i := first; constant && i < len(p.variables); i++ {
		if p.variables[i].symbol == n.symbol {
			p.failRedeclared(n)
		}
	}
	p.declare(n)
	p.variables[len(p.variables)-1].constant = constant
}

func (p *parser) functionStatement(open opening) {
	p.next()
	var target, closure expression
	n := p.expectName()
	p.resolve(&target, n.symbol)
	for p.token == '.' {
		p.dotted(&target)
	}
	isMethod := p.token == ':'
	if isMethod {
		p.dotted(&target)
	}
	p.checkAssignable(&target, n.offset)
	p.functionBody(&closure, open, isMethod)
	p.store(&target, &closure)
	p.fn.lines[p.pc()-1] = int32(open.line)
}

func (p *parser) returnStatement() {
	p.next()
	var last expression
	count := 0
	if !p.token.endsBlock() && p.token != ';' {
		count = p.expressionList(&last)
	}
	p.emitReturn(&last, count)
}

// emitReturn returns count values, of which all but the last have been pushed.
func (p *parser) emitReturn(last *expression, count int) {
	f, first := p.fn, int(p.locals())
	var ins bytecode.Instruction
	switch {
	case count == 0:
		ins = bytecode.AD(bytecode.RET0, 0, 1)
	case last.kind == kindCall && count == 1 && f.code[last.index].Op() != bytecode.VARG:
		call, op := f.code[last.index], bytecode.CALLT
		if call.Op() == bytecode.CALLM {
			op = bytecode.CALLMT
		}
		p.truncate(last.index)
		ins = bytecode.AD(op, call.A(), call.C())
	case last.kind == kindCall:
		p.keepAllResults(last)
		ins = bytecode.AD(bytecode.RETM, first, count-1)
	case count == 1:
		ins = bytecode.AD(bytecode.RET1, int(p.inRegister(last)), 2)
	default:
		p.push(last)
		ins = bytecode.AD(bytecode.RET, first, count+1)
	}
	if f.flags&bytecode.FlagChildren != 0 {
		p.emit(bytecode.AJ(bytecode.UCLO, 0, 0))
	}
	p.emit(ins)
	f.hasReturn = true
}
