package interp

import (
	"unsafe"

	"moontrace/heap"
)

// Instr is an instruction as the interpreter runs it: bytecode with its constant, jump and inline cache
// filled in. A function has one for each of its bytecodes, in the same order.
//
// Loop and function headers and calls are also cells: K holds the address of the machine code that runs
// from there. For a call that is the code that follows its return. Compiled code jumps through cells, so
// discarding a trace takes one store, whoever links to it and whichever frames return into it.
type Instr struct {
	Op      Op
	A, C, B uint8 // In a header, C and B together are the hot counter.
	Aux     int32 // A jump's distance in bytes, a cached shape, or as the op says.
	K       heap.Value
}

// InstrSize is the size of an Instr.
const InstrSize = int32(unsafe.Sizeof(Instr{}))

// Plus returns the instruction n further on.
func (in *Instr) Plus(n int) *Instr {
	return (*Instr)(unsafe.Add(unsafe.Pointer(in), n*int(InstrSize)))
}

// Target returns where the instruction jumps to.
func (in *Instr) Target() *Instr { return (*Instr)(unsafe.Add(unsafe.Pointer(in), in.Aux)) }

// After returns where a test leads, given whether its comparison holds.
func (in *Instr) After(holds bool) *Instr {
	if holds != in.Op.Negates() {
		return in.Target()
	}
	return in.Plus(2)
}

// isHot reports whether the counter of a header has run out.
func (in *Instr) isHot() bool { return *in.Counter() == 0 }

// Counter returns the hot counter of a loop or function header. It counts down, and is hot at 0.
func (in *Instr) Counter() *uint16 { return (*uint16)(unsafe.Pointer(&in.C)) }

// Address returns the address of the instruction.
func (in *Instr) Address() heap.Address { return heap.Address(unsafe.Pointer(in)) }

// Op is the operation of an Instr. A, B and C are slots, as in the bytecode, unless a comment says otherwise.
type Op uint8

// The ops.
const (
	// A test goes to Target if it holds, and otherwise skips the jump that follows it.
	// Each even one has its negation after it.
	OpLess Op = iota
	OpNotLess
	OpLessEqual
	OpNotLessEqual
	OpEqual
	OpNotEqual
	OpIs // A is K, a primitive or a short string.
	OpIsNot
	OpEqualK // A equals K, a number or a long string.
	OpNotEqualK
	OpTrueCopy
	OpFalseCopy
	OpTrue
	OpFalse

	OpMove
	OpNot
	OpNegate
	OpLength

	// Arithmetic comes in three forms, each in this order: B with K, K with B, and B with C.
	OpAddK
	OpSubK
	OpMulK
	OpDivK
	OpModK
	OpKAdd
	OpKSub
	OpKMul
	OpKDiv
	OpKMod
	OpAdd
	OpSub
	OpMul
	OpDiv
	OpMod
	OpPow
	OpConcat

	OpBitNot
	OpBitAnd
	OpBitOr
	OpBitXor
	OpShiftLeft
	OpShiftRight
	OpShiftArithmetic

	OpConstant // A = K.
	OpNils
	OpGetUpvalue
	OpSetUpvalue
	OpSetUpvalueK
	OpClose
	OpClosure // K is the address of the heap.Proto, or nil before the first run. Aux is its index among the constants.

	// These two learn how many fields their tables come to have: B is the most seen, and
	// Aux counts down the tables that are still looked at.
	OpNewTable  // K is the size of the array part.
	OpCopyTable // K is the template.

	// These four have the key in K. Tables of the shape Aux keep it in field C.
	OpGetGlobal
	OpSetGlobal
	OpGetField
	OpSetField
	OpGetIndex
	OpSetIndex
	OpGetItem // C is the key itself.
	OpSetItem
	OpSetItems // K is the first index.

	// B is one more than the results wanted, or 0 for all. C counts the fixed arguments.
	OpCall
	OpCallMultiple
	OpIterate
	OpIterateNext
	OpTailCall // B is 1 in a vararg function.
	OpTailCallMultiple
	OpVarargs // C counts the fixed parameters.
	OpStartNext
	OpReturn1 // Not in a vararg function.
	OpReturn  // C counts the fixed results. B is 1 in a vararg function.
	OpReturnMultiple

	OpForPrepare
	OpJump
	// The headers.
	OpForLoop
	OpIteratorLoop
	OpLoop           // Jumps to Target, which for a while or repeat loop is the next instruction.
	OpFunction       // A is the frame's size, and Aux the number of parameters.
	OpVarargFunction // Likewise. It moves the frame. The cell of either is the state after it has run.

	// The rest occur only in FixedCode.
	OpBuiltin
	OpPCall
	OpXPCall
	OpResume // A is 1 if the results start with a status.
	OpYield
	OpReturnTrue    // Returns true and the multiple result at A.
	OpReturnScratch // Returns the multiple result in VM.Scratch. If A is 1, the first two of several are Counts.
	OpFinish        // Ends a coroutine with the multiple result at 0.
	OpContinue      // Ends a metamethod's call. A is 1 if a comparison's result is to be negated.
	OpLeave         // Returns to Go.

	OpCount
)

// IsTest reports whether the op is a conditional jump.
func (op Op) IsTest() bool { return op <= OpFalse }

// Negates reports whether a test jumps when its comparison fails.
func (op Op) Negates() bool { return op&1 != 0 }

// IsCall reports whether a frame can return to the instruction after this one.
func (op Op) IsCall() bool { return op >= OpCall && op <= OpIterateNext }

// IsLoop reports whether the op is the header of a loop.
func (op Op) IsLoop() bool { return op >= OpForLoop && op <= OpLoop }

// IsFunction reports whether the op is the header of a Lua function.
func (op Op) IsFunction() bool { return op == OpFunction || op == OpVarargFunction }

// EntersBuiltin reports whether the op is the first of a function written in Go.
func (op Op) EntersBuiltin() bool { return op >= OpBuiltin && op <= OpYield }

// LeavesFunction reports whether the op is a return or a tail call.
func (op Op) LeavesFunction() bool {
	return op == OpTailCall || op == OpTailCallMultiple || op >= OpReturn1 && op <= OpReturnMultiple
}

// IsStore reports whether the op assigns to one key of a table.
func (op Op) IsStore() bool {
	return op == OpSetGlobal || op == OpSetField || op == OpSetIndex || op == OpSetItem
}

// takesResult reports whether the op is done once A has the result of its metamethod.
func (op Op) takesResult() bool { return !op.IsTest() && op != OpConcat && !op.IsStore() }

// UsesResults reports whether a multiple result may be pending at an op of a Lua function.
func (op Op) UsesResults() bool {
	return op == OpCallMultiple || op == OpTailCallMultiple || op == OpReturnMultiple || op == OpSetItems || op == OpClose
}

// Arithmetic returns the form of an arithmetic op that takes two slots.
func (op Op) Arithmetic() Op {
	if op >= OpAddK && op < OpAdd {
		return OpAdd + (op-OpAddK)%(OpKAdd-OpAddK)
	}
	return op
}

// FixedCode is the code of the frames that belong to no Lua function. Because pcall, metamethods and
// coroutines run as such frames, a return is always the same: go to the link, and read the call before it.
type FixedCode struct {
	Builtin, Resume, Wrapped, Yield Instr
	PCall, XPCall                   [3]Instr
	// Searched runs, by its A, in the frame of a builtin whose Direct function has left results.
	Searched [2]Instr
	// Start runs a coroutine. A new one looks as if it had made the first call and yielded.
	Start [3]Instr
	// TailCall runs in the frame of a builtin that passes its call on. It starts at its second instruction.
	TailCall [2]Instr
	// These three run in a frame whose function slot holds its distance from the frame that it interrupts,
	// and whose link is the interrupted instruction.
	Meta, NegatedMeta, FromGo [2]Instr
}

var fixedCode = FixedCode{
	Builtin:     Instr{Op: OpBuiltin},
	Resume:      Instr{Op: OpResume, A: 1},
	Wrapped:     Instr{Op: OpResume},
	Yield:       Instr{Op: OpYield},
	PCall:       [...]Instr{{Op: OpPCall}, {Op: OpCallMultiple}, {Op: OpReturnTrue}},
	XPCall:      [...]Instr{{Op: OpXPCall}, {Op: OpCallMultiple, A: 1}, {Op: OpReturnTrue, A: 1}},
	Searched:    [...]Instr{{Op: OpReturnScratch}, {Op: OpReturnScratch, A: 1}},
	Start:       [...]Instr{{Op: OpCall, A: FrameHeader}, {Op: OpCallMultiple}, {Op: OpFinish}},
	TailCall:    [...]Instr{{Op: OpCall}, {Op: OpTailCallMultiple}},
	Meta:        [...]Instr{{Op: OpCallMultiple, B: 2}, {Op: OpContinue}},
	NegatedMeta: [...]Instr{{Op: OpCallMultiple, B: 2}, {Op: OpContinue, A: 1}},
	FromGo:      [...]Instr{{Op: OpCallMultiple}, {Op: OpLeave}},
}

func (f *FixedCode) entry(intrinsic Intrinsic) *Instr {
	switch intrinsic {
	case PCall:
		return &f.PCall[0]
	case XPCall:
		return &f.XPCall[0]
	case Resume:
		return &f.Resume
	case Wrapped:
		return &f.Wrapped
	case Yield:
		return &f.Yield
	}
	return &f.Builtin
}

func (f *FixedCode) all() []Instr {
	return unsafe.Slice(&f.Builtin, unsafe.Sizeof(*f)/uintptr(InstrSize))
}

// Holds reports whether an instruction is part of the fixed code.
func (f *FixedCode) Holds(in *Instr) bool {
	return uintptr(in.Address()-f.Builtin.Address()) < unsafe.Sizeof(*f)
}

// Interrupts reports whether an instruction runs in a frame that interrupts another.
func (f *FixedCode) Interrupts(in *Instr) bool {
	return f.Holds(in) && in.Address() >= f.Meta[0].Address()
}
