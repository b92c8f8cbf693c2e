package syntax

import "moontrace/bytecode"

// controlVariables is the number of hidden variables that a for loop has.
const controlVariables = 3

func (p *parser) whileStatement(open opening) {
	p.next()
	start := p.markTarget()
	exit := p.condition()
	p.openBlock()
	p.expect(tokenDo)
	loop := p.emitAD(bytecode.LOOP, p.locals(), 0)
	p.scopedStatements()
	p.patch(p.jump(), start)
	p.landContinues(start)
	p.expectClosing(tokenEnd, open)
	p.closeLoop()
	p.patchHere(exit)
	p.aim(loop, p.pc())
}

func (p *parser) repeatStatement(open opening) {
	start := p.markTarget()
	p.openBlock()
	p.openBlock()
	p.next()
	p.emitAD(bytecode.LOOP, p.locals(), 0)
	p.statements()
	p.expectClosing(tokenUntil, open)
	p.landContinues(p.pc())
	again := p.condition()
	if p.block().captured {
		// Both ways out must close the upvalues, and only after the condition has used them.
		p.emitGoto(name{symbol: symbolBreak})
		p.patchHere(again)
		p.closeBlock()
		again = p.jump()
	} else {
		p.closeBlock()
	}
	p.patch(again, start)
	p.aim(start, p.pc())
	p.closeLoop()
}

func (p *parser) forStatement(open opening) {
	p.openBlock()
	p.next()
	switch n := p.expectName(); p.token {
	case '=':
		p.numericFor(n, open.line)
	case ',', tokenIn:
		p.genericFor(n)
	default:
		p.failNear("'=' or 'in' expected", "'=' or 'in'")
	}
	p.expectClosing(tokenEnd, open)
	p.closeLoop()
}

// declareLoop declares a for loop's hidden variables and its first visible one, and returns where they begin.
func (p *parser) declareLoop(hidden [controlVariables]string, visible name) int {
	first := len(p.variables)
	for _, text := range hidden {
		p.addVariable(symbolHidden, text)
	}
	p.declare(visible)
	return first
}

// forBody compiles from 'do' to before 'end'. It emits the instruction that enters the loop and returns its pc.
func (p *parser) forBody(enter bytecode.Op, base register, first int) int {
	visible := len(p.variables) - first - controlVariables
	p.activate(first, controlVariables)
	p.expect(tokenDo)
	entry := p.emitAD(enter, base, 0)
	p.openBlock()
	p.activate(first+controlVariables, visible)
	p.reserve(visible)
	p.scopedStatements()
	p.closeBlock()
	p.landContinues(p.pc())
	return entry
}

func (p *parser) numericFor(index name, line int) {
	base := p.fn.free
	first := p.declareLoop([...]string{bytecode.NameForIndex, bytecode.NameForLimit, bytecode.NameForStep}, index)
	p.next()
	p.pushExpression()
	p.expect(',')
	p.pushExpression()
	if p.accept(',') {
		p.pushExpression()
	} else {
		p.emitAD(bytecode.KSHORT, p.reserve(1), 1)
	}
	entry := p.forBody(bytecode.FORI, base, first)
	p.aim(p.emitOnLine(bytecode.AD(bytecode.FORL, int(base), 0), line), entry+1)
	p.aim(entry, p.pc())
}

func (p *parser) genericFor(key name) {
	const iteratorFrame = 4 // the function, the frame's second slot, and two arguments
	base, start := p.fn.free+controlVariables, p.pc()
	first := p.declareLoop([...]string{bytecode.NameForGenerator, bytecode.NameForState, bytecode.NameForControl}, key)
	visible := 1
	for ; p.accept(','); visible++ {
		p.declare(p.expectName())
	}
	p.expect(tokenIn)
	line := p.line
	var last expression
	p.adjust(controlVariables, p.expressionList(&last), &last)
	p.needSlots(iteratorFrame)
	enter, iterate := bytecode.JMP, bytecode.ITERC
	if visible <= 2 && start < p.pc() && p.loadsPairsOrNext(p.fn.code[start]) {
		enter, iterate = bytecode.ISNEXT, bytecode.ITERN
	}
	entry := p.forBody(enter, base, first)
	p.aim(entry, p.emitOnLine(bytecode.ABC(iterate, int(base), visible+1, controlVariables), line))
	p.aim(p.emitOnLine(bytecode.AD(bytecode.ITERL, int(base), 0), line), entry+1)
}

// loadsPairsOrNext guesses by name whether a loop will iterate with next. ISNEXT checks the guess.
func (p *parser) loadsPairsOrNext(ins bytecode.Instruction) bool {
	f, text := p.fn, ""
	switch op, d := ins.Op(), ins.D(); {
	case op == bytecode.GGET:
		text = f.constants[d].String
	case op == bytecode.UGET && d < len(f.upvalues):
		text = p.variables[f.upvalues[d].variable].Name
	case op == bytecode.MOV && d < len(f.active):
		text = p.variableIn(register(d)).Name
	}
	return text == "pairs" || text == "next"
}
