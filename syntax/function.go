package syntax

import (
	"math"
	"slices"

	"moontrace/bytecode"
)

// function is the state of a function being compiled.
type function struct {
	parent *function
	depth  int32 // 1 for the main function

	code        []bytecode.Instruction
	lines       []int32
	numbers     []float64
	numberIndex map[float64]int // only once there are too many numbers to search
	constants   []bytecode.Constant
	borrowed    []borrowedSlot
	upvalues    []upvalue
	captures    []capture
	active      []int32 // the variable in each slot

	firstVariable int // in parser.variables
	firstBlock    int // in parser.blocks
	firstLine     int
	params        int
	flags         bytecode.Flags

	free       register // the lowest register not in use
	frameSize  register
	lastTarget int      // the highest pc that a jump leads to; instructions are not merged across it
	pending    jumpList // jumps to the next instruction

	hasReturn    bool
	earlyReturns bool // a return was emitted before the first closure, so it closes no upvalues yet
	discarded    bool // holds the arguments of a stripped call
}

// borrowedSlot is what a symbol's constant slot was before this function claimed it.
type borrowedSlot struct {
	symbol   symbolID
	previous constantSlot
}

// capture is a child's upvalue whose Immutable flag is known only when the variable's function ends.
type capture struct {
	upvalue  *bytecode.Upvalue
	variable int32
}

func (p *parser) openFunction(line int) *function {
	depth := 0
	if p.fn != nil {
		depth = int(p.fn.depth)
	}
	if depth == len(p.functions) {
		p.functions = append(p.functions, new(function))
	}
	f := p.functions[depth]
	*f = function{
		parent: p.fn, depth: int32(depth + 1),
		code: append(f.code[:0], 0), lines: append(f.lines[:0], int32(line)),
		numbers: f.numbers[:0], constants: f.constants[:0], borrowed: f.borrowed[:0],
		upvalues: f.upvalues[:0], captures: f.captures[:0], active: f.active[:0],
		firstVariable: len(p.variables), firstBlock: len(p.blocks), firstLine: line,
		frameSize: 1, pending: noJump,
	}
	p.fn = f
	p.openBlock()
	return f
}

// closeFunction ends the current function at the current line.
func (p *parser) closeFunction() *bytecode.Prototype {
	f := p.fn
	end := p.pc()
	if end <= f.lastTarget || !f.code[end-1].Op().IsReturn() {
		if p.block().captured {
			p.emit(bytecode.AJ(bytecode.UCLO, 0, 0))
		}
		p.emit(bytecode.AD(bytecode.RET0, 0, 1))
	}
	p.closeBlock()
	if f.earlyReturns {
		p.closeUpvaluesAtEarlyReturns()
	}
	if max(len(f.numbers), len(f.constants)) > maxConstants {
		p.failLimit(f, maxConstants, "constants")
	}
	for _, c := range f.captures {
		c.upvalue.Immutable = !p.variables[c.variable].assigned
	}
	for _, b := range f.borrowed {
		p.symbols[b.symbol].constant = b.previous
	}
	proto := p.prototype(f)
	p.variables = p.variables[:f.firstVariable]
	p.fn = f.parent
	return proto
}

// closeUpvaluesAtEarlyReturns moves each return that precedes the first closure to the end of the code, and
// leaves a UCLO that jumps there. A loop may reach such a return after it has made closures.
func (p *parser) closeUpvaluesAtEarlyReturns() {
	f := p.fn
	for pc := 1; f.code[pc].Op() != bytecode.FNEW; pc++ {
		if !f.code[pc].Op().IsReturn() {
			continue
		}
		moved := p.emit(f.code[pc])
		f.lines[moved] = f.lines[pc]
		if moved-(pc+1) > math.MaxInt16 {
			p.failNear("function too long for return fixup", "")
		}
		f.code[pc] = bytecode.AJ(bytecode.UCLO, 0, moved-(pc+1))
	}
}

// extend appends to a scratch slice. It doubles even a large one, which append would copy five times over.
func extend[T any](items []T, item T) []T {
	if len(items) == cap(items) {
		items = slices.Grow(items, len(items))
	}
	return append(items, item)
}

func (p *parser) prototype(f *function) *bytecode.Prototype {
	s := &p.output
	proto := &s.protos.take(1)[0]
	proto.Code, proto.Numbers, proto.Constants = s.code.copyOf(f.code), s.numbers.copyOf(f.numbers), s.constants.copyOf(f.constants)
	proto.Params, proto.FrameSize, proto.Flags = uint8(f.params), uint8(f.frameSize), f.flags
	proto.Source, proto.FirstLine, proto.LineCount = p.chunkName, f.firstLine, p.line-f.firstLine
	proto.Code[0], proto.Upvalues = proto.Header(), s.upvalues.take(len(f.upvalues))
	p.names, p.declared = p.names[:0], p.declared[:0]
	for i, u := range f.upvalues {
		proto.Upvalues[i], p.names = u.Upvalue, append(p.names, p.variables[u.variable].Name)
		if u.Local {
			f.parent.captures = append(f.parent.captures, capture{&proto.Upvalues[i], u.variable})
		}
	}
	for i := f.firstVariable; i < len(p.variables); i++ {
		p.declared = append(p.declared, p.variables[i].Local)
	}
	p.encoded = proto.AppendDebug(p.encoded[:0], f.lines, p.names, p.declared)
	proto.Debug = p.copyBytes(p.encoded)
	return proto
}

func (p *parser) addConstant(c bytecode.Constant) int {
	p.fn.constants = extend(p.fn.constants, c)
	return len(p.fn.constants) - 1
}

func (p *parser) stringConstant(id symbolID) int {
	f, s := p.fn, &p.symbols[id]
	if s.constant.depth != f.depth {
		f.borrowed = append(f.borrowed, borrowedSlot{id, s.constant})
		s.constant = constantSlot{f.depth, int32(p.addConstant(bytecode.Constant{String: s.text}))}
	}
	return int(s.constant.index)
}

// numberConstant relies on constants being neither NaN nor -0, which folding never produces.
func (p *parser) numberConstant(n float64) int {
	const searchLimit = 32
	f := p.fn
	if i := slices.Index(f.numbers[:min(len(f.numbers), searchLimit)], n); i >= 0 {
		return i
	}
	if len(f.numbers) >= searchLimit {
		if i, ok := f.numberIndex[n]; ok {
			return i
		}
		if f.numberIndex == nil {
			f.numberIndex = map[float64]int{}
		}
		f.numberIndex[n] = len(f.numbers)
	}
	f.numbers = append(f.numbers, n)
	return len(f.numbers) - 1
}

func (p *parser) mainFunction() *bytecode.Prototype {
	p.openFunction(0).flags = bytecode.FlagVararg
	p.next()
	p.statements()
	if p.token != tokenEOF {
		p.failNear(tokenEOF.quoted()+" expected", "end of file")
	}
	return p.closeFunction()
}

// functionBody compiles '(' parameters ')' block 'end'.
func (p *parser) functionBody(e *expression, open opening, isMethod bool) {
	p.openFunction(open.line)
	bracket := p.here()
	p.expect('(')
	if isMethod {
		p.declare(name{p.intern("self"), bracket.offset})
	}
	p.parameters(')')
	if p.token != ')' {
		panic(p.errorNear("')' expected", "')'").openedBy("(", p.source, bracket.offset))
	}
	p.next()
	p.statements()
	if p.token != tokenEnd {
		p.failUnclosed(tokenEnd, open)
	}
	p.closure(e)
	p.next()
}

// parameters reads a parameter list up to its closing token.
func (p *parser) parameters(closing token) {
	for more := p.token != closing; more; more = p.accept(',') {
		if p.accept(tokenDots) {
			p.fn.flags |= bytecode.FlagVararg
			break
		}
		if !p.isName(p.token) {
			p.failNear("<name> or '...' expected", "a name or '...'")
		}
		p.declare(p.expectName())
	}
	p.activateParameters()
}

func (p *parser) activateParameters() {
	f := p.fn
	f.params = len(p.variables) - f.firstVariable
	p.activate(f.firstVariable, f.params)
	p.reserve(f.params)
	for i := range f.params {
		p.variables[f.firstVariable+i].Start = 0
	}
}

// shortFunction compiles '|' parameters '|' or '||', and the rest of a short function.
func (p *parser) shortFunction(e *expression, colons colonRule) {
	p.openFunction(p.line)
	if !p.accept(tokenOrOr) {
		p.next()
		p.parameters('|')
		p.expect('|')
	}
	p.arrowBody(e, colons)
}

// shortFunctionOf compiles the rest of a short function whose one parameter has been read.
func (p *parser) shortFunctionOf(e *expression, parameter name, colons colonRule) {
	p.openFunction(p.line)
	p.declare(parameter)
	p.activateParameters()
	p.arrowBody(e, colons)
}

func (p *parser) arrowBody(e *expression, colons colonRule) {
	p.expect(tokenArrow)
	if open := p.here(); p.accept(tokenDo) {
		p.statements()
		p.expectClosing(tokenEnd, open)
	} else {
		var result expression
		p.conditional(&result, colons)
		p.emitReturn(&result, 1)
	}
	p.closure(e)
}

// closure ends the current function and makes e a closure of it in the enclosing one.
func (p *parser) closure(e *expression) {
	p.lastLine = p.line
	child := p.closeFunction()
	f := p.fn
	index := p.addConstant(bytecode.Constant{Kind: bytecode.ConstantChild, Child: child})
	e.set(kindOpen, p.emit(bytecode.AD(bytecode.FNEW, 0, index)))
	if f.flags&bytecode.FlagChildren == 0 {
		f.earlyReturns = f.hasReturn
	}
	f.flags |= bytecode.FlagChildren | child.Flags&(bytecode.FlagFFI|bytecode.FlagBitOps)
}
