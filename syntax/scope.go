package syntax

import "moontrace/bytecode"

// variable is a declared local.
type variable struct {
	bytecode.Local
	symbol   symbolID
	shadowed int32 // the variable that had this name before
	block    int32 // in parser.blocks
	slot     register
	constant bool
	assigned bool
}

type upvalue struct {
	bytecode.Upvalue
	variable int32
}

type block struct {
	locals     register // in scope where the block begins
	firstLabel int
	firstGoto  int
	captured   bool // a closure uses one of its locals
}

type label struct {
	symbol   symbolID
	shadowed int32
	pc       int
	locals   register
}

// pendingGoto is a goto, break or continue. Those of one name form a chain, the latest first.
type pendingGoto struct {
	name
	previous int32
	pc       int
	locals   register // in scope at the jump, not counting blocks that have ended
	resolved bool
}

// locals returns the number of locals in scope, which is also the first temporary register.
func (p *parser) locals() register { return register(len(p.fn.active)) }

func (p *parser) block() *block { return &p.blocks[len(p.blocks)-1] }

// declare adds a variable that is not yet in scope. Declarations waiting for activate are adjacent.
func (p *parser) declare(n name) {
	if visible := p.symbols[n.symbol].variable; visible != none && p.variables[visible].constant {
		p.failRedeclared(n)
	}
	p.addVariable(n.symbol, p.textOf(n.symbol))
}

func (p *parser) failRedeclared(n name) {
	p.failAt(n.offset, "attempt to re-declare const variable '%s'", p.textOf(n.symbol))
}

func (p *parser) addVariable(id symbolID, text string) {
	slot := p.locals()
	if last := len(p.variables) - 1; last >= p.fn.firstVariable && p.variables[last].Start == none {
		slot = p.variables[last].slot + 1
	}
	if slot >= maxLocals {
		p.failLimit(p.fn, maxLocals, "local variables")
	}
	if len(p.variables) >= maxDeclarations {
		p.failAt(p.start, "chunk has more than %d local variables", maxDeclarations)
	}
	p.variables = append(p.variables, variable{Name: text, Start: none, symbol: id, slot: slot})
}

// activate brings count declared variables into scope.
func (p *parser) activate(first, count int) {
	for i := first; i < first+count; i++ {
		v := &p.variables[i]
		s := &p.symbols[v.symbol]
		v.Start, v.block = int32(p.pc()), int32(len(p.blocks)-1)
		v.shadowed, s.variable = s.variable, int32(i)
		p.fn.active = append(p.fn.active, int32(i))
	}
}

// resolve makes e the local, upvalue or global that a name stands for.
func (p *parser) resolve(e *expression, id symbolID) {
	index := p.symbols[id].variable
	switch {
	case index == none:
		e.set(kindGlobal, int(id))
	case int(index) >= p.fn.firstVariable:
		e.set(kindLocal, int(p.variables[index].slot))
	default:
		e.set(kindUpvalue, p.upvalueIndex(p.fn, index))
	}
	e.variable = index
}

// upvalueIndex returns the upvalue through which f reaches a variable of an enclosing function.
func (p *parser) upvalueIndex(f *function, index int32) int {
	if f.discarded {
		return 0
	}
	for i, u := range f.upvalues {
		if u.variable == index {
			return i
		}
	}
	u := upvalue{variable: index}
	if v := &p.variables[index]; int(index) >= f.parent.firstVariable {
		u.Index, u.Local = uint8(v.slot), true
		p.blocks[v.block].captured = true
	} else {
		u.Index = uint8(p.upvalueIndex(f.parent, index))
	}
	if len(f.upvalues) >= maxUpvalues {
		p.failLimit(f, maxUpvalues, "upvalues")
	}
	f.upvalues = append(f.upvalues, u)
	return len(f.upvalues) - 1
}

func (p *parser) openBlock() {
	p.blocks = append(p.blocks, block{locals: p.locals(), firstLabel: len(p.labels), firstGoto: len(p.gotos)})
}

func (p *parser) closeBlock() {
	p.leaveScope()
	p.popBlock()
}

// closeLoop closes the block around a loop, and sends its breaks to what follows.
func (p *parser) closeLoop() {
	p.leaveScope()
	p.landGotos(label{symbol: symbolBreak, pc: p.pc(), locals: p.locals()})
	p.popBlock()
}

// leaveScope ends the locals of the current block.
func (p *parser) leaveScope() {
	f, b := p.fn, p.block()
	for slot := p.locals() - 1; slot >= b.locals; slot-- {
		v := &p.variables[f.active[slot]]
		v.End = int32(p.pc())
		p.symbols[v.symbol].variable = v.shadowed
	}
	f.active, f.free = f.active[:b.locals], b.locals
	// A function's returns close the upvalues of its outermost block.
	if b.captured && len(p.blocks)-1 != f.firstBlock {
		p.emit(bytecode.AJ(bytecode.UCLO, int(b.locals), 0))
	}
}

// popBlock resolves the backward gotos of the current block, and hands the other ones to the enclosing block.
// Both wait until now because only now is it known whether they must close upvalues.
func (p *parser) popBlock() {
	b := p.block()
	for _, target := range p.labels[b.firstLabel:] {
		p.symbols[target.symbol].label = target.shadowed
		for g := p.takeGoto(target.symbol); g != nil; g = p.takeGoto(target.symbol) {
			if b.captured && g.locals > target.locals {
				p.closeUpvaluesAt(g)
			}
			p.aimGoto(g, target)
		}
	}
	p.labels = p.labels[:b.firstLabel]
	needed := b.firstGoto
	for i := b.firstGoto; i < len(p.gotos); i++ {
		g := &p.gotos[i]
		if g.resolved {
			continue
		}
		if len(p.blocks)-1 == p.fn.firstBlock {
			p.failUnresolved(g)
		}
		if g.locals = b.locals; b.captured {
			p.closeUpvaluesAt(g)
		}
		needed = i + 1
	}
	p.gotos = p.gotos[:needed]
	p.blocks = p.blocks[:len(p.blocks)-1]
}

// emitGoto emits a jump that a label of this name will resolve.
func (p *parser) emitGoto(n name) {
	s := &p.symbols[n.symbol]
	p.gotos = append(p.gotos, pendingGoto{name: n, previous: s.lastGoto, pc: int(p.jump()), locals: p.locals()})
	s.lastGoto = int32(len(p.gotos) - 1)
}

// takeGoto removes and returns the latest unresolved goto of a name in the current block, if there is one.
func (p *parser) takeGoto(id symbolID) *pendingGoto {
	s := &p.symbols[id]
	if int(s.lastGoto) < p.block().firstGoto {
		return nil
	}
	g := &p.gotos[s.lastGoto]
	s.lastGoto, g.resolved = g.previous, true
	return g
}

// landGotos resolves the gotos of the current block that were waiting for target.
func (p *parser) landGotos(target label) {
	var intruder *pendingGoto
	for g := p.takeGoto(target.symbol); g != nil; g = p.takeGoto(target.symbol) {
		if g.locals < target.locals {
			intruder = g
		}
		p.aimGoto(g, target)
	}
	if intruder != nil {
		statement := "goto " + p.textOf(target.symbol)
		if target.symbol == symbolContinue {
			statement = "continue"
		}
		p.line = int(p.fn.lines[intruder.pc])
		p.failAt(intruder.offset, "<%s> jumps into the scope of local '%s'", statement, p.variableIn(intruder.locals).Name)
	}
}

// landContinues sends the continue statements of the current loop to pc.
func (p *parser) landContinues(pc int) {
	p.landGotos(label{symbol: symbolContinue, pc: pc, locals: p.locals()})
}

func (p *parser) variableIn(slot register) *variable { return &p.variables[p.fn.active[slot]] }

func (p *parser) aimGoto(g *pendingGoto, target label) {
	p.fn.code[g.pc] = p.fn.code[g.pc].WithA(int(target.locals))
	p.patch(jumpList(g.pc), target.pc)
}

// closeUpvaluesAt turns a goto's JMP into a UCLO. Jumps that were to go straight to its target now go through it.
func (p *parser) closeUpvaluesAt(g *pendingGoto) {
	if p.fn.code[g.pc].Op() == bytecode.JMP {
		p.patch(p.nextJump(jumpList(g.pc)), g.pc)
		p.fn.code[g.pc] = bytecode.AJ(bytecode.UCLO, int(g.locals), endOfList)
	}
}

func (p *parser) failUnresolved(g *pendingGoto) {
	p.line = int(p.fn.lines[g.pc])
	switch g.symbol {
	case symbolBreak:
		p.failAt(g.offset, "no loop to break")
	case symbolContinue:
		p.failAt(g.offset, "no loop to continue")
	}
	p.failAt(g.offset, "undefined label '%s'", p.textOf(g.symbol))
}

// labelInBlock returns the label of a name in the current block, if there is one.
func (p *parser) labelInBlock(id symbolID) *label {
	if index := int(p.symbols[id].label); index >= p.block().firstLabel {
		return &p.labels[index]
	}
	return nil
}

func (p *parser) gotoStatement() {
	p.next()
	n := p.expectName()
	if target := p.labelInBlock(n.symbol); target != nil {
		p.emit(bytecode.AJ(bytecode.LOOP, int(target.locals), -1)) // so that the loop can get hot
	}
	p.emitGoto(n)
}

func (p *parser) labelStatement() {
	p.markTarget()
	p.next()
	n := p.expectName()
	if p.labelInBlock(n.symbol) != nil {
		p.failAt(n.offset, "duplicate label '%s'", p.textOf(n.symbol))
	}
	index, s := len(p.labels), &p.symbols[n.symbol]
	p.labels = append(p.labels, label{symbol: n.symbol, shadowed: s.label, pc: p.pc(), locals: p.locals()})
	s.label = int32(index)
	p.expect(tokenLabel)
	for p.token == tokenLabel || p.token == ';' && p.options.Lua52Compat {
		if !p.accept(';') {
			p.enter()
			p.labelStatement()
			p.depth--
		}
	}
	// A label that ends its block is outside the scope of the block's locals, but until still sees them.
	if p.token.endsBlock() && p.token != tokenUntil {
		p.labels[index].locals = p.block().locals
	}
	p.landGotos(p.labels[index])
}
