package syntax

import (
	"math"

	"moontrace/bytecode"
)

// register is a slot of the frame.
type register int32

// noRegister stands in operand A of an instruction whose result may turn out not to be needed.
const noRegister register = 255

// jumpList is a set of jumps whose target is not known yet: the pc of the first, whose offset leads to the next.
type jumpList int32

const noJump jumpList = -1

// endOfList is the offset in a list's last jump.
const endOfList = -1

func (p *parser) pc() int { return len(p.fn.code) }

// emit appends an instruction and returns its pc.
func (p *parser) emit(ins bytecode.Instruction) int {
	f := p.fn
	pc := len(f.code)
	if f.pending != noJump {
		p.patchValues(f.pending, noRegister, pc, pc)
		f.pending = noJump
	}
	if pc >= maxInstructions {
		p.failLimit(f, maxInstructions, "bytecode instructions")
	}
	f.code = extend(f.code, ins)
	f.lines = extend(f.lines, int32(p.lastLine))
	return pc
}

func (p *parser) emitAD(op bytecode.Op, a register, d int) int {
	return p.emit(bytecode.AD(op, int(a), d))
}

func (p *parser) emitABC(op bytecode.Op, a register, b, c int) int {
	return p.emit(bytecode.ABC(op, int(a), b, c))
}

// emitOnLine emits an instruction that belongs to an earlier line than the last token.
func (p *parser) emitOnLine(ins bytecode.Instruction, line int) int {
	pc := p.emit(ins)
	p.fn.lines[pc] = int32(line)
	return pc
}

// truncate takes back the instructions from pc on.
func (p *parser) truncate(pc int) { p.fn.code, p.fn.lines = p.fn.code[:pc], p.fn.lines[:pc] }

// nilRange returns the instruction that sets the registers from first to last to nil.
func nilRange(first, last register) bytecode.Instruction {
	if first == last {
		return bytecode.AD(bytecode.KPRI, int(first), int(bytecode.PrimitiveNil))
	}
	return bytecode.AD(bytecode.KNIL, int(first), int(last))
}

// emitNil sets count registers to nil, by widening the previous instruction if it can.
func (p *parser) emitNil(first register, count int) {
	f, last := p.fn, first+register(count)-1
	if p.pc() > f.lastTarget {
		previous := &f.code[p.pc()-1]
		low, high := register(previous.A()), register(previous.A())
		if previous.Op() == bytecode.KNIL {
			high = register(previous.D())
		}
		if *previous == nilRange(low, high) && low <= first && first <= high+1 {
			*previous = nilRange(low, max(high, last))
			return
		}
	}
	p.emit(nilRange(first, last))
}

// needSlots makes the frame hold count registers above those in use.
func (p *parser) needSlots(count int) {
	f := p.fn
	if size := f.free + register(count); size > f.frameSize {
		if size >= maxSlots {
			p.failNear("function or expression too complex", "")
		}
		f.frameSize = size
	}
}

// reserve takes count registers and returns the first.
func (p *parser) reserve(count int) register {
	p.needSlots(count)
	first := p.fn.free
	p.fn.free += register(count)
	return first
}

// release gives back r if it is a temporary. Temporaries form a stack.
func (p *parser) release(r register) {
	if r >= p.locals() {
		p.fn.free--
	}
}

// markTarget notes that a jump leads to the next instruction, and returns its pc.
func (p *parser) markTarget() int {
	p.fn.lastTarget = p.pc()
	return p.pc()
}

// jump emits a jump. Jumps that led to it join its list, so that they go straight to its target.
func (p *parser) jump() jumpList {
	f := p.fn
	arriving := f.pending
	f.pending = noJump
	pc := p.pc() - 1
	if pc >= f.lastTarget && f.code[pc].Op() == bytecode.UCLO {
		f.code[pc] = f.code[pc].WithD(endOfList + bytecode.JumpBias)
		p.markTarget()
	} else {
		pc = p.emit(bytecode.AJ(bytecode.JMP, int(f.free), endOfList))
	}
	return p.join(jumpList(pc), arriving)
}

// testAndJump emits a test and its jump.
func (p *parser) testAndJump(op bytecode.Op, a register, d int) jumpList {
	p.emitAD(op, a, d)
	return p.jump()
}

func (p *parser) nextJump(list jumpList) jumpList {
	offset := p.fn.code[list].Jump()
	if offset == endOfList {
		return noJump
	}
	return list + 1 + jumpList(offset)
}

// join unites two lists, in time that depends only on the first.
func (p *parser) join(short, long jumpList) jumpList {
	if short == noJump {
		return long
	}
	if long != noJump {
		last := short
		for next := p.nextJump(last); next != noJump; next = p.nextJump(last) {
			last = next
		}
		p.aim(int(last), int(long))
	}
	return short
}

// aim sets the target of the one instruction at pc.
func (p *parser) aim(pc, target int) {
	offset := target - (pc + 1)
	if offset < math.MinInt16 || offset > math.MaxInt16 {
		p.failNear("control structure too long", "")
	}
	p.fn.code[pc] = p.fn.code[pc].WithD(offset + bytecode.JumpBias)
}

// patchHere sends a list to the next instruction.
func (p *parser) patchHere(list jumpList) {
	p.markTarget()
	p.fn.pending = p.join(p.fn.pending, list)
}

func (p *parser) patch(list jumpList, target int) {
	if target == p.pc() {
		p.patchHere(list)
	} else {
		p.patchValues(list, noRegister, target, target)
	}
}

// A jump out of an and/or chain carries a value if the instruction before it has noRegister for its destination.
// That is a copying test, or the load of a constant. The jump of a comparison carries none.

func (p *parser) carriesValue(jump jumpList) bool {
	return register(p.fn.code[jump-1].A()) == noRegister
}

func (p *parser) allCarryValues(list jumpList) bool {
	for ; list != noJump; list = p.nextJump(list) {
		if !p.carriesValue(list) {
			return false
		}
	}
	return true
}

// deliver makes a jump that carries a value put it in r, or drop it if r is noRegister.
func (p *parser) deliver(jump jumpList, r register) {
	code := p.fn.code
	source, hint := code[jump-1], code[jump].A()
	isTest, wanted := source.Op().IsTest(), r != noRegister
	switch {
	case isTest && wanted && int(r) != source.D():
		source = source.WithA(int(r))
	case source.Op() == bytecode.ISTC:
		source = bytecode.AD(bytecode.IST, 0, source.D())
	case source.Op() == bytecode.ISFC:
		source = bytecode.AD(bytecode.ISF, 0, source.D())
	case wanted:
		source = source.WithA(int(r))
		code[jump] = code[jump].WithA(max(hint, int(r)+1))
	default:
		source = bytecode.AJ(bytecode.JMP, hint, 0)
	}
	code[jump-1] = source
}

func (p *parser) dropValues(list jumpList) {
	for ; list != noJump; list = p.nextJump(list) {
		if p.carriesValue(list) {
			p.deliver(list, noRegister)
		}
	}
}

// patchValues sends the jumps that carry a value to withValue, with that value in r, and the others to without.
func (p *parser) patchValues(list jumpList, r register, withValue, without int) {
	for list != noJump {
		next, target := p.nextJump(list), without
		if p.carriesValue(list) {
			p.deliver(list, r)
			target = withValue
		}
		p.aim(int(list), target)
		list = next
	}
}
