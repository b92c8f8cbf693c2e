package ir

// Op is the operation of an instruction.
type Op uint8

// The ops. Unless a comment says otherwise, operands have the instruction's type.
const (
	Nop   Op = iota
	Const    // K holds the bits.
	State    // The address of the VM, which starts with an mcode.Context.
	Base     // The Lua stack base with which the trace was entered.
	Param    // A value that the parent trace left in Location K. Params precede all that computes.

	Loop // Starts the body of a peeled loop. Its Phis follow at once.
	Phi  // A on entry to the loop, B after each iteration. All Phis move in parallel.

	Add // Int and Word wrap around. An address plus a Word is a Word.
	Sub
	Mul
	Div // Float, or a signed integer division that truncates. B is neither 0 nor -1.
	Mod // Int: the floored remainder, for B > 0.
	Neg
	Min // A < B ? A : B, so B when unordered.
	Max // A > B ? A : B, so B when unordered.
	Abs
	Sqrt
	Floor
	Ceil
	Trunc

	AddChecked // Int; leaves the trace on overflow.
	SubChecked
	MulChecked

	And
	Or
	Xor
	Not
	Shl // B is an Int, taken modulo the width of A.
	Shr
	Sar
	Rol
	Ror
	ByteSwap

	ToFloat    // From an Int or a signed Word.
	ToInt      // From a Float; leaves the trace unless exact. K = 1 lets -0 pass as 0.
	Truncate   // From a Float, toward zero, to an Int or Word that can hold the result.
	ToBit      // From a Float, as bit.tobit: the low 32 bits of A + (2^52 + 2^51).
	SignExtend // From an Int to a Word.
	ZeroExtend // From an Int to a Word, or to a Value that is only ever narrowed again.
	Narrow     // The low half of any 64-bit operand in a general register, as an Int. K is 0, or its known Bounds.
	Bits       // The same 64 bits under another type.

	Box   // To a Value, from a Float, Int or object type.
	Unbox // From a Value; leaves the trace on any other type. As Int it wants an exact one that is not -0.
	Cast  // As Unbox, for a Value whose type is known. Not to Int.

	Guard  // Leaves the trace unless Cond holds for A and B.
	Test   // The Int 1 if Cond holds for A and B, or 0.
	Select // A if the Int C is not 0, or else B.
	Poll   // Leaves the trace when Go's scheduler wants the goroutine to stop.

	Load  // See Access.
	Store // Stores C; see Access.
	// Alloc takes an uninitialized cell of K bytes from the heap. It never collects.
	Alloc
	// Barrier calls Runtime.Remember(A, B) if the object A has heap.FlagBarrier set. It goes with a
	// store of a possibly collectable value; B is the Int array index stored to, or absent (passed as -1).
	Barrier
	// Probe searches the heap.Hash at A for the Value B. It gives the address of the heap.Node that has
	// that key, or of the free node that ends the search.
	Probe

	Call   // Calls Callees[K] with the operands that are present. C may be an Args.
	Args   // Two or more further operands of a Call: A, then B, which may be another Args.
	CallIf // If the Int C is not 0, which is rare, calls Callees[K] with A and B. It has no result.

	// The last instruction is one of these.

	Repeat // Goes back to Loop.
	Jump   // Makes B the base and jumps to the address stored at A + JumpCellOffset.
	Exit   // Leaves the trace as a failing guard does.

	OpCount
)

// JumpCellOffset is where a cell, the operand of Jump, keeps the address of its machine code.
const JumpCellOffset = 8

// Traits are the facts about an op that passes rely on.
type Traits uint8

// The traits.
const (
	// Pure ops depend on their operands alone. They may be merged, and dropped when unused unless they guard.
	Pure Traits = 1 << iota
	// Guards marks an op that can leave the trace, and so has a snapshot.
	Guards
	// Commutes marks an op whose A and B may be swapped.
	Commutes
	// Effect marks an op that stays even when nothing uses it.
	Effect
	// Ends marks a last instruction.
	Ends
)

type opInfo struct {
	name     string
	operands uint8 // How many of A, B and C may be present.
	traits   Traits
}

var ops = [OpCount]opInfo{
	Nop:        {"NOP", 0, 0},
	Const:      {"CONST", 0, Pure},
	State:      {"STATE", 0, Pure},
	Base:       {"BASE", 0, Pure},
	Param:      {"PVAL", 0, Pure},
	Loop:       {"LOOP", 0, Effect},
	Phi:        {"PHI", 2, 0},
	Add:        {"ADD", 2, Pure | Commutes},
	Sub:        {"SUB", 2, Pure},
	Mul:        {"MUL", 2, Pure | Commutes},
	Div:        {"DIV", 2, Pure},
	Mod:        {"MOD", 2, Pure},
	Neg:        {"NEG", 1, Pure},
	Min:        {"MIN", 2, Pure},
	Max:        {"MAX", 2, Pure},
	Abs:        {"ABS", 1, Pure},
	Sqrt:       {"SQRT", 1, Pure},
	Floor:      {"FLOOR", 1, Pure},
	Ceil:       {"CEIL", 1, Pure},
	Trunc:      {"TRUNC", 1, Pure},
	AddChecked: {"ADDOV", 2, Pure | Guards | Commutes},
	SubChecked: {"SUBOV", 2, Pure | Guards},
	MulChecked: {"MULOV", 2, Pure | Guards | Commutes},
	And:        {"BAND", 2, Pure | Commutes},
	Or:         {"BOR", 2, Pure | Commutes},
	Xor:        {"BXOR", 2, Pure | Commutes},
	Not:        {"BNOT", 1, Pure},
	Shl:        {"BSHL", 2, Pure},
	Shr:        {"BSHR", 2, Pure},
	Sar:        {"BSAR", 2, Pure},
	Rol:        {"BROL", 2, Pure},
	Ror:        {"BROR", 2, Pure},
	ByteSwap:   {"BSWAP", 1, Pure},
	ToFloat:    {"TONUM", 1, Pure},
	ToInt:      {"TOINT", 1, Pure | Guards},
	Truncate:   {"TRUNCI", 1, Pure},
	ToBit:      {"TOBIT", 1, Pure},
	SignExtend: {"SEXT", 1, Pure},
	ZeroExtend: {"ZEXT", 1, Pure},
	Narrow:     {"NARROW", 1, Pure},
	Bits:       {"BITS", 1, Pure},
	Box:        {"BOX", 1, Pure},
	Unbox:      {"UNBOX", 1, Pure | Guards},
	Cast:       {"CAST", 1, Pure},
	Guard:      {"GUARD", 2, Pure | Guards},
	Test:       {"TEST", 2, Pure},
	Select:     {"SELECT", 3, Pure},
	Poll:       {"POLL", 0, Guards},
	Load:       {"LOAD", 2, 0},
	Store:      {"STORE", 3, Effect},
	Alloc:      {"ALLOC", 0, 0},
	Barrier:    {"TBAR", 2, Effect},
	Probe:      {"HREF", 2, 0},
	Call:       {"CALL", 3, 0},
	Args:       {"CARG", 2, Pure},
	CallIf:     {"CALLIF", 3, Effect},
	Repeat:     {"REPEAT", 0, Effect | Ends},
	Jump:       {"JUMP", 2, Effect | Ends},
	Exit:       {"EXIT", 0, Effect | Ends | Guards},
}

func (o Op) String() string { return ops[o].name }

// Is reports whether the op has any of the traits.
func (o Op) Is(traits Traits) bool { return ops[o].traits&traits != 0 }

// Operands returns how many of A, B and C the op may use.
func (o Op) Operands() int { return int(ops[o].operands) }

// Bounds returns the K that says between which values, both included, the result of a Narrow lies.
func Bounds(lo, hi int32) int64 { return int64(lo)<<32 | int64(uint32(hi)) }
