package syntax

import (
	"math"

	"moontrace/bytecode"
)

// kind says what state an expression is in, and so what its index means.
type kind uint8

const (
	kindNil       kind = iota // the first three equal their bytecode.Primitive
	kindFalse                 //
	kindTrue                  //
	kindString                // index is a symbol
	kindNumber                // in bits
	kindCdata                 // in bits; index is a bytecode.ConstantKind
	kindLocal                 // index is a register
	kindUpvalue               // index is an upvalue
	kindGlobal                // index is a symbol
	kindIndexed               // index is the table's register
	kindCondition             // index is the jump that is taken when a comparison holds
	kindOpen                  // index is an instruction whose destination is yet to be chosen
	kindRegister              // index is a register
	kindCall                  // index is a call or VARG, whose number of results is yet to be chosen
	kindSafeCall              // index is a call that ?. may skip; a JMP and the loading of nil follow it
	kindStripped              // a call that was left out
	kindAbsent                // an empty list of expressions
)

// keyForm says how the key of an indexed expression is given.
type keyForm uint8

const (
	keyInRegister keyForm = iota
	keyString
	keyByte
)

var (
	loadByKey  = [...]bytecode.Op{keyInRegister: bytecode.TGETV, keyString: bytecode.TGETS, keyByte: bytecode.TGETB}
	storeByKey = [...]bytecode.Op{keyInRegister: bytecode.TSETV, keyString: bytecode.TSETS, keyByte: bytecode.TSETB}
)

// expression is a value whose code is emitted as late as possible, when it is known where the value is wanted.
type expression struct {
	kind     kind
	keyForm  keyForm
	key      uint8
	variable int32 // of a local or upvalue
	index    int
	bits     uint64
	// whenTrue and whenFalse are the jumps that leave an and/or chain early.
	whenTrue, whenFalse jumpList
}

func (e *expression) set(k kind, index int) {
	*e = expression{kind: k, index: index, whenTrue: noJump, whenFalse: noJump}
}

// become changes the state of an expression and keeps its jumps.
func (e *expression) become(k kind, index int) { e.kind, e.index = k, index }

func (e *expression) setNumber(n float64) {
	e.set(kindNumber, 0)
	e.bits = math.Float64bits(n)
}

func (e *expression) number() float64    { return math.Float64frombits(e.bits) }
func (e *expression) register() register { return register(e.index) }
func (e *expression) hasJumps() bool     { return e.whenTrue != noJump || e.whenFalse != noJump }
func (e *expression) isConstant() bool   { return e.kind <= kindNumber && !e.hasJumps() }
func (e *expression) isNumber() bool     { return e.kind == kindNumber && !e.hasJumps() }

// callBase returns the register of a call's first result.
func (p *parser) callBase(e *expression) register { return register(p.fn.code[e.index].A()) }

// keepAllResults makes a call leave all its results for the instruction that follows.
func (p *parser) keepAllResults(e *expression) { p.fn.code[e.index] = p.fn.code[e.index].WithB(0) }

// load reads a variable, and cuts a call down to one result.
func (p *parser) load(e *expression) {
	switch e.kind {
	case kindLocal:
		e.kind = kindRegister
	case kindUpvalue:
		e.become(kindOpen, p.emitAD(bytecode.UGET, 0, e.index))
	case kindGlobal:
		e.become(kindOpen, p.emitAD(bytecode.GGET, 0, p.stringConstant(symbolID(e.index))))
	case kindIndexed:
		if e.keyForm == keyInRegister {
			p.release(register(e.key))
		}
		p.release(e.register())
		p.loadField(e)
	case kindCall, kindSafeCall:
		e.become(kindRegister, int(p.callBase(e)))
	case kindStripped:
		e.kind = kindNil
	default:
	}
}

// loadField reads an indexed expression and leaves the registers of its table and key reserved.
func (p *parser) loadField(e *expression) {
	e.become(kindOpen, p.emitABC(loadByKey[e.keyForm], 0, e.index, int(e.key)))
}

// discard gives back the register of a value that has been used.
func (p *parser) discard(e *expression) {
	if e.kind == kindRegister {
		p.release(e.register())
	}
}

// placeLast puts in r the value that e has if none of its jumps is taken.
func (p *parser) placeLast(e *expression, r register) {
	p.load(e)
	switch e.kind {
	case kindNil:
		p.emitNil(r, 1)
	case kindFalse, kindTrue:
		p.emitAD(bytecode.KPRI, r, int(e.kind))
	case kindString:
		p.emitAD(bytecode.KSTR, r, p.stringConstant(symbolID(e.index)))
	case kindNumber:
		if n := e.number(); float64(int16(n)) == n {
			p.emitAD(bytecode.KSHORT, r, int(n))
		} else {
			p.emitAD(bytecode.KNUM, r, p.numberConstant(n))
		}
	case kindCdata:
		p.fn.flags |= bytecode.FlagFFI
		p.emitAD(bytecode.KCDATA, r, p.addConstant(bytecode.CdataConstant(bytecode.ConstantKind(e.index), e.bits)))
	case kindOpen:
		p.fn.code[e.index] = p.fn.code[e.index].WithA(int(r))
	case kindRegister:
		if e.register() != r {
			p.emitAD(bytecode.MOV, r, e.index)
		}
	default:
		return
	}
	e.become(kindRegister, int(r))
}

// place puts the value of e in r.
func (p *parser) place(e *expression, r register) {
	p.placeLast(e, r)
	if e.kind == kindCondition {
		e.whenTrue = p.join(jumpList(e.index), e.whenTrue)
	}
	if e.hasJumps() {
		var loadFalse, loadTrue int
		if !p.allCarryValues(e.whenTrue) || !p.allCarryValues(e.whenFalse) {
			placed := noJump
			if e.kind != kindCondition {
				placed = p.jump()
			}
			loadFalse = p.emitAD(bytecode.KPRI, r, int(bytecode.PrimitiveFalse))
			p.emit(bytecode.AJ(bytecode.JMP, int(p.fn.free), 1))
			loadTrue = p.emitAD(bytecode.KPRI, r, int(bytecode.PrimitiveTrue))
			p.patchHere(placed)
		}
		end := p.markTarget()
		p.patchValues(e.whenFalse, r, end, loadFalse)
		p.patchValues(e.whenTrue, r, end, loadTrue)
	}
	e.set(kindRegister, int(r))
}

// push puts e in the lowest free register and reserves it.
func (p *parser) push(e *expression) register {
	p.load(e)
	p.discard(e)
	r := p.reserve(1)
	p.place(e, r)
	return r
}

// inRegister puts e in any register. A local stays where it is.
func (p *parser) inRegister(e *expression) register {
	p.load(e)
	switch {
	case e.kind == kindRegister && !e.hasJumps():
	case e.kind == kindRegister && e.register() >= p.locals():
		p.place(e, e.register())
	default:
		p.push(e)
	}
	return e.register()
}

// settle makes e a single value with no jumps. A constant stays one.
func (p *parser) settle(e *expression) {
	if e.hasJumps() {
		p.inRegister(e)
	} else {
		p.load(e)
	}
}

// index makes table, which is in a register, into table[key]. The key must be settled.
func (p *parser) index(table, key *expression) {
	table.kind = kindIndexed
	if n := key.number(); key.kind == kindNumber && float64(uint8(n)) == n {
		table.keyForm, table.key = keyByte, uint8(n)
		return
	}
	if key.kind == kindString {
		if constant := p.stringConstant(symbolID(key.index)); constant <= math.MaxUint8 {
			table.keyForm, table.key = keyString, uint8(constant)
			return
		}
	}
	table.keyForm, table.key = keyInRegister, uint8(p.inRegister(key))
}

// store assigns value to target.
func (p *parser) store(target, value *expression) {
	switch target.kind {
	case kindLocal:
		p.variables[target.variable].assigned = true
		p.discard(value)
		p.place(value, target.register())
		return
	case kindUpvalue:
		p.markAssigned(target.variable)
		p.settle(value)
		op, operand := p.operandByKind(value, upvalueStores)
		p.emitAD(op, target.register(), operand)
	case kindGlobal:
		p.emitAD(bytecode.GSET, p.inRegister(value), p.stringConstant(symbolID(target.index)))
	default:
		p.emitABC(storeByKey[target.keyForm], p.inRegister(value), target.index, int(target.key))
	}
	p.discard(value)
}

// markAssigned notes that an upvalue changes, unless the code that does it is to be discarded.
func (p *parser) markAssigned(index int32) {
	for f := p.fn; int(index) < f.firstVariable; f = f.parent {
		if f.discarded {
			return
		}
	}
	p.variables[index].assigned = true
}

// opFamily lists the variants of an instruction whose operand D may be a constant.
type opFamily struct{ primitive, text, number, slot bytecode.Op }

var (
	upvalueStores = opFamily{bytecode.USETP, bytecode.USETS, bytecode.USETN, bytecode.USETV}
	equalityTests = opFamily{bytecode.ISEQP, bytecode.ISEQS, bytecode.ISEQN, bytecode.ISEQV}
)

// operandByKind picks the variant that suits a settled expression, and returns it with its operand.
func (p *parser) operandByKind(e *expression, family opFamily) (bytecode.Op, int) {
	switch e.kind {
	case kindNil, kindFalse, kindTrue:
		return family.primitive, int(e.kind)
	case kindString:
		return family.text, p.stringConstant(symbolID(e.index))
	case kindNumber:
		return family.number, p.numberConstant(e.number())
	default:
		return family.slot, int(p.inRegister(e))
	}
}

// invert makes the jump of a comparison be taken in the opposite case.
func (p *parser) invert(e *expression) {
	test := &p.fn.code[e.index-1]
	*test = test.WithOp(test.Op().Inverse())
}

// jumpIf emits code that jumps if the truth of e is the given one, and otherwise falls through.
// The jumps collect in e.whenTrue or e.whenFalse.
func (p *parser) jumpIf(e *expression, truth bool) {
	p.load(e)
	jump := noJump
	switch {
	case e.kind <= kindNumber:
		if truth == (e.kind >= kindTrue) {
			p.placeLast(e, noRegister)
			jump = p.jump()
		}
	case e.kind == kindCondition:
		if !truth {
			p.invert(e)
		}
		jump = jumpList(e.index)
	case e.kind == kindOpen && p.fn.code[e.index].Op() == bytecode.NOT:
		p.fn.code[e.index] = bytecode.AD(testFor(bytecode.IST, !truth), 0, p.fn.code[e.index].D())
		jump = p.jump()
	default:
		if e.kind != kindRegister {
			p.placeLast(e, p.reserve(1))
		}
		jump = p.testAndJump(testFor(bytecode.ISTC, truth), noRegister, e.index)
		p.discard(e)
	}
	taken, fallen := &e.whenFalse, &e.whenTrue
	if truth {
		taken, fallen = fallen, taken
	}
	*taken = p.join(jump, *taken)
	p.patchHere(*fallen)
	*fallen = noJump
}

// testFor returns test, or its inverse if holds is false.
func testFor(test bytecode.Op, holds bool) bytecode.Op {
	if holds {
		return test
	}
	return test.Inverse()
}

// adjust turns a list of expressions, all pushed but the last, into exactly wanted values in registers.
func (p *parser) adjust(wanted, given int, last *expression) {
	missing := wanted - given
	switch last.kind {
	case kindCall, kindSafeCall:
		results, base, code := max(missing+1, 0), p.callBase(last), p.fn.code[last.index:]
		code[0] = code[0].WithB(results + 1)
		if last.kind == kindSafeCall {
			code[1] = code[1].WithA(int(base) + results)
			code[2] = nilRange(base, base+register(max(missing, 0)))
		}
		p.reserve(max(missing, 0))
	default:
		if last.kind != kindAbsent {
			p.push(last)
		}
		if missing > 0 {
			p.emitNil(p.reserve(missing), missing)
		}
	}
	p.fn.free += register(min(missing, 0))
}
