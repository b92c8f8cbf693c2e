package bytecode

// Instruction is one instruction. From the lowest byte up it holds the opcode, A, C and B; D overlays C and B.
type Instruction uint32

// Primitive is the operand that stands for nil, false or true.
type Primitive uint8

// The values of a ModePrimitive operand.
const (
	PrimitiveNil Primitive = iota
	PrimitiveFalse
	PrimitiveTrue
)

// JumpBias is added to a jump offset to make the D operand.
const JumpBias = 0x8000

// ABC builds an instruction with three 8-bit operands.
func ABC(op Op, a, b, c int) Instruction {
	return Instruction(op) | Instruction(uint8(a))<<8 | Instruction(uint8(c))<<16 | Instruction(uint8(b))<<24
}

// AD builds an instruction with an 8-bit and a 16-bit operand.
func AD(op Op, a, d int) Instruction {
	return Instruction(op) | Instruction(uint8(a))<<8 | Instruction(uint16(d))<<16
}

// AJ builds an instruction that jumps by offset, counted from the next instruction.
func AJ(op Op, a, offset int) Instruction { return AD(op, a, offset+JumpBias) }

// Op returns the opcode.
func (i Instruction) Op() Op { return Op(i) }

// A returns operand A.
func (i Instruction) A() int { return int(uint8(i >> 8)) }

// B returns operand B.
func (i Instruction) B() int { return int(i >> 24) }

// C returns operand C.
func (i Instruction) C() int { return int(uint8(i >> 16)) }

// D returns operand D.
func (i Instruction) D() int { return int(i >> 16) }

// CD returns C or D, whichever the opcode has.
func (i Instruction) CD() int {
	if i.Op().Info().B == ModeNone {
		return i.D()
	}
	return i.C()
}

// Jump returns the jump offset, counted from the next instruction.
func (i Instruction) Jump() int { return i.D() - JumpBias }

// Target returns where the instruction jumps to if it stands at pc.
func (i Instruction) Target(pc int) int { return pc + 1 + i.Jump() }

// WithOp returns the instruction with another opcode.
func (i Instruction) WithOp(op Op) Instruction { return i&^0xff | Instruction(op) }

// WithA returns the instruction with another operand A.
func (i Instruction) WithA(a int) Instruction { return i&^0xff00 | Instruction(uint8(a))<<8 }

// WithB returns the instruction with another operand B.
func (i Instruction) WithB(b int) Instruction { return i&0xffffff | Instruction(uint8(b))<<24 }

// WithD returns the instruction with another operand D.
func (i Instruction) WithD(d int) Instruction { return i&0xffff | Instruction(uint16(d))<<16 }
