package bytecode

import (
	"fmt"
	"math"
	"sync"
)

// Verify checks that every operand of p is in range and of the right kind, that instructions which work
// together stand together, and that control stays inside the code. It does not descend into children.
func (p *Prototype) Verify() error {
	if len(p.Code) < 2 || p.Code[0] != p.Header() || p.Params > p.FrameSize {
		return fmt.Errorf("%w: bad function header", ErrMalformed)
	}
	if pc := p.firstInvalid(); pc != 0 {
		return fmt.Errorf("%w: bad %v at %04d", ErrMalformed, p.Code[pc].Op(), pc)
	}
	for i := range p.Constants {
		if child := p.Constants[i].Child; child != nil && !p.canSupply(child.Upvalues) {
			return fmt.Errorf("%w: bad upvalue in a child", ErrMalformed)
		}
	}
	return nil
}

func (p *Prototype) canSupply(upvalues []Upvalue) bool {
	for _, u := range upvalues {
		if u.Local && u.Index >= p.FrameSize || !u.Local && int(u.Index) >= len(p.Upvalues) {
			return false
		}
	}
	return true
}

// isEmitted reports whether a compiler emits op. The others exist only inside a running LuaJIT.
func (op Op) isEmitted() bool {
	switch op {
	case ISTYPE, ISNUM, TGETR, TSETR, JFORI, IFORL, JFORL, IITERL, JITERL, ILOOP, JLOOP:
		return false
	default:
		return op < FUNCF
	}
}

// modeRefused is the mode of an operand that no value fits. As a mask it spares a bounds check.
const modeRefused = ModeCdata + 1

// rule is what the opcode table says of an op, in the form that is quickest to check.
type rule struct {
	a, b, cd   Mode
	isConstant bool   // cd is an index into Constants
	hasContext bool   // validContext has more to check
	cdMask     uint16 // selects C or D
}

var rules = sync.OnceValue(func() *[256]rule {
	table := new([256]rule)
	for i := range table {
		op := Op(i)
		if !op.isEmitted() {
			table[i].a = modeRefused
			continue
		}
		info := op.Info()
		table[i] = rule{
			a: info.A, b: info.B, cd: info.CD, cdMask: uint16(AD(op, 0, math.MaxUint16).CD()),
			isConstant: info.CD == ModeString || info.CD == ModeFunction || info.CD == ModeTable || info.CD == ModeCdata,
			hasContext: info.A == ModeBase || info.A == ModeReadBase || op.IsTest() || op == CAT || op == TNEW,
		}
	}
	return table
})

// constantModes gives the mode of the operands that may name each kind of constant.
var constantModes = [...]Mode{
	ConstantString: ModeString, ConstantChild: ModeFunction, ConstantTemplate: ModeTable,
	ConstantInt64: ModeCdata, ConstantUint64: ModeCdata, ConstantImaginary: ModeCdata,
}

// firstInvalid returns the pc of the first instruction that is not valid, or 0.
func (p *Prototype) firstInvalid() int {
	const unlimited = 1 << 16 // or checked in another way
	slots, constants := int32(p.FrameSize), int32(len(p.Constants))
	limits := [modeRefused + 1]int32{ // the first value that is out of range
		ModeNone: unlimited, ModeBase: unlimited, ModeReadBase: unlimited,
		ModeLiteral: unlimited, ModeSigned: unlimited, ModeJump: unlimited,
		ModeDest: slots, ModeSlot: slots, ModeUpvalue: int32(len(p.Upvalues)),
		ModePrimitive: int32(PrimitiveTrue) + 1, ModeNumber: int32(len(p.Numbers)),
		ModeString: constants, ModeTable: constants, ModeFunction: constants, ModeCdata: constants,
	}
	table, code := rules(), p.Code
	if last := len(code) - 1; !code[last].Op().IsReturn() {
		return last
	}
	for pc := 1; pc < len(code); pc++ {
		ins := code[pc]
		r := &table[ins.Op()]
		operand := int32(uint16(ins.D()) & r.cdMask)
		if int32(ins.A()) >= limits[r.a&modeRefused] || int32(ins.B()) >= limits[r.b&modeRefused] ||
			operand >= limits[r.cd&modeRefused] ||
			r.isConstant && constantModes[p.Constants[operand].Kind] != r.cd || r.hasContext && !p.validContext(pc) {
			return pc
		}
	}
	return 0
}

func (p *Prototype) validJump(pc int) bool {
	target := p.Code[pc].Target(pc)
	return target > 0 && target < len(p.Code)
}

// pendingBase returns the slot where the instruction expects a variable number of values to start.
func (i Instruction) pendingBase() (int, bool) {
	switch i.Op() {
	case CALLM, CALLMT:
		return i.A() + 2 + i.CD(), true
	case RETM:
		return i.A() + i.D(), true
	case TSETM:
		return i.A(), true
	default:
		return 0, false
	}
}

// validResults checks the results of a call or a VARG. If their number is variable, the next instruction takes them.
func (p *Prototype) validResults(pc int) bool {
	ins, following := p.Code[pc], p.Code[pc+1]
	if ins.B() != 0 {
		return ins.A()+ins.B()-1 <= int(p.FrameSize)
	}
	if following.Op() == UCLO && p.validJump(pc+1) {
		following = p.Code[following.Target(pc+1)]
	}
	base, ok := following.pendingBase()
	return ok && base == ins.A() && base < int(p.FrameSize)
}

// validContext checks jumps, ranges of slots and neighbours. The last instruction is known to be a return.
func (p *Prototype) validContext(pc int) bool {
	const largestHashBits = 26
	ins := p.Code[pc]
	a, c, d, size := ins.A(), ins.C(), ins.D(), int(p.FrameSize)
	switch ins.Op() {
	case CAT:
		return ins.B() < c && c < size
	case KNIL:
		return a <= d+1 && d < size
	case TNEW:
		return d>>11 <= largestHashBits
	case TSETM:
		return a >= 1 && a <= size
	case CALL:
		return c >= 1 && a+1+c <= size && p.validResults(pc)
	case CALLM:
		return a+2+c <= size && p.validResults(pc)
	case CALLT:
		return d >= 1 && a+1+d <= size
	case CALLMT:
		return a+2+d <= size
	case VARG:
		return p.IsVararg() && c == int(p.Params) && p.validResults(pc)
	case RETM:
		return a+d <= size
	case RET:
		return d >= 1 && a+d-1 <= size
	case RET0:
		return d == 1
	case RET1:
		return d == 2 && a < size
	case FORI, FORL:
		return a+4 <= size && p.validJump(pc)
	case ITERC, ITERN:
		following := p.Code[pc+1]
		return following.Op() == ITERL && following.A() == a && ins.B() >= 2 && c == 3 &&
			a >= 3 && a+4 <= size && p.validResults(pc)
	case ITERL:
		return a >= 1 && a < size && p.validJump(pc)
	case ISNEXT:
		if a < 3 || a > size || !p.validJump(pc) {
			return false
		}
		target := p.Code[ins.Target(pc)]
		return target.Op() == ITERN && target.A() == a
	case JMP, LOOP, UCLO:
		return p.validJump(pc)
	default: // a test
		return p.Code[pc+1].Op() == JMP && pc+2 < len(p.Code)
	}
}
