package bytecode

// span is the slots from first up to but not including end.
type span struct{ first, end int }

func slot(n int) span { return span{n, n + 1} }

// effect is what an instruction does to its frame.
type effect struct {
	reads    [3]span
	writes   span // on every way out of the instruction
	onBranch span // written only when the instruction, or the JMP of a test, jumps
	onSkip   span // written only when it does not jump
}

// effectOf counts only the fixed operands of an instruction that also takes pending values, and the
// instruction that leaves those values writes none.
func effectOf(ins Instruction) (e effect) {
	a, b, c, d := ins.A(), ins.B(), ins.C(), ins.D()
	results := span{a, a + max(b-1, 0)}
	switch op := ins.Op(); op {
	case ISTC, ISFC:
		e.reads[0], e.onBranch = slot(d), slot(a)
	case CAT:
		e.reads[0], e.writes = span{b, c + 1}, slot(a)
	case KNIL:
		e.writes = span{a, d + 1}
	case TSETM:
		e.reads[0] = slot(a - 1)
	case CALL:
		e.reads, e.writes = [3]span{slot(a), {a + 2, a + 1 + c}}, results
	case CALLM:
		e.reads, e.writes = [3]span{slot(a), {a + 2, a + 2 + c}}, results
	case CALLT:
		e.reads = [3]span{slot(a), {a + 2, a + 1 + d}}
	case CALLMT:
		e.reads = [3]span{slot(a), {a + 2, a + 2 + d}}
	case ITERC, ITERN:
		e.reads[0], e.writes = span{a - 3, a}, results
	case ISNEXT:
		e.reads[0] = span{a - 3, a}
	case VARG:
		e.writes = results
	case RETM:
		e.reads[0] = span{a, a + d}
	case RET, RET1:
		e.reads[0] = span{a, a + d - 1}
	case FORI:
		e.reads[0], e.onSkip = span{a, a + 3}, slot(a+3)
	case FORL:
		e.reads[0], e.onBranch = span{a, a + 3}, slot(a+3)
	case ITERL:
		e.reads[0], e.onBranch = slot(a), slot(a-1)
	default:
		info := op.Info()
		switch info.A {
		case ModeDest:
			e.writes = slot(a)
		case ModeSlot:
			e.reads[0] = slot(a)
		default:
		}
		if info.B == ModeSlot {
			e.reads[1] = slot(b)
		}
		if info.CD == ModeSlot {
			e.reads[2] = slot(ins.CD())
		}
	}
	return e
}

// Successors returns where control can go after the instruction at pc: by its jump, and by not jumping.
// Either is 0 if there is no such way. A test stands for itself and its JMP.
func (p *Prototype) Successors(pc int) (branch, next int) {
	ins := p.Code[pc]
	switch op := ins.Op(); {
	case op.IsTest():
		return p.Code[pc+1].Target(pc + 1), pc + 2
	case op.IsReturn():
		return 0, 0
	case op == JMP || op == UCLO || op == ISNEXT:
		return ins.Target(pc), 0
	case op == FORI || op == FORL || op == ITERL:
		return ins.Target(pc), pc + 1
	}
	return 0, pc + 1
}
