package bytecode

// Op is an opcode. Names and numbers are LuaJIT 2.1's.
type Op uint8

// The opcodes. A test (ISLT to ISF) is always followed by a JMP, which is taken when the test holds and
// skipped otherwise. Opcodes without a comment only reserve their number.
const (
	ISLT   Op = iota // A < D
	ISGE             // not (A < D)
	ISLE             // A <= D
	ISGT             // not (A <= D)
	ISEQV            // A == D
	ISNEV            // A ~= D
	ISEQS            // A == string D
	ISNES            // A ~= string D
	ISEQN            // A == number D
	ISNEN            // A ~= number D
	ISEQP            // A == primitive D
	ISNEP            // A ~= primitive D
	ISTC             // D is true; then also A = D
	ISFC             // D is false; then also A = D
	IST              // D is true
	ISF              // D is false
	ISTYPE           // check that A has type D (LuaJIT's builtins only)
	ISNUM            // check that A is a number (LuaJIT's builtins only)
	MOV              // A = D
	NOT              // A = not D
	UNM              // A = -D
	LEN              // A = #D
	ADDVN            // A = B + number C
	SUBVN            // A = B - number C
	MULVN            // A = B * number C
	DIVVN            // A = B / number C
	MODVN            // A = B % number C
	ADDNV            // A = number C + B
	SUBNV            // A = number C - B
	MULNV            // A = number C * B
	DIVNV            // A = number C / B
	MODNV            // A = number C % B
	ADDVV            // A = B + C
	SUBVV            // A = B - C
	MULVV            // A = B * C
	DIVVV            // A = B / C
	MODVV            // A = B % C
	POW              // A = B ^ C
	CAT              // A = B .. B+1 .. up to C
	KSTR             // A = string D
	KCDATA           // A = cdata constant D
	KSHORT           // A = int16(D)
	KNUM             // A = number D
	KPRI             // A = primitive D
	KNIL             // A up to D = nil
	UGET             // A = upvalue D
	USETV            // upvalue A = D
	USETS            // upvalue A = string D
	USETN            // upvalue A = number D
	USETP            // upvalue A = primitive D
	UCLO             // close the upvalues of slots from A on, then jump
	FNEW             // A = closure of child D
	TNEW             // A = table with D&0x7ff array slots (counting index 0) and 2^(D>>11) hash slots, or none
	TDUP             // A = copy of template D
	GGET             // A = environment[string D]
	GSET             // environment[string D] = A
	TGETV            // A = B[C]
	TGETS            // A = B[string C]
	TGETB            // A = B[literal C]
	TGETR            // A = rawget(B, C) (LuaJIT's builtins only)
	TSETV            // B[C] = A
	TSETS            // B[string C] = A
	TSETB            // B[literal C] = A
	TSETM            // (A-1)[n], (A-1)[n+1], ... = A, A+1, ...; n is the low 32 bits of number D's bit pattern
	TSETR            // rawset(B, C, A) (LuaJIT's builtins only)
	CALLM            // B-1 results at A = A(C arguments from A+2, and the pending values); B = 0 keeps all
	CALL             // B-1 results at A = A(C-1 arguments from A+2); B = 0 keeps all
	CALLMT           // return A(D arguments from A+2, and the pending values)
	CALLT            // return A(D-1 arguments from A+2)
	ITERC            // B-1 results at A = (A-3)(A-2, A-1)
	ITERN            // ITERC where the iterator is probably next
	VARG             // B-1 values at A = ...; B = 0 keeps all; C is the parameter count
	ISNEXT           // jump to an ITERN, which may be specialised if A-3 is next, A-2 a table and A-1 nil
	RETM             // return D values from A, and the pending values
	RET              // return D-1 values from A
	RET0             // return
	RET1             // return A
	FORI             // enter a loop (index A, limit A+1, step A+2, copy A+3), or jump past it
	JFORI
	FORL // step the loop, and jump back if it goes on
	IFORL
	JFORL
	ITERL // if A ~= nil then A-1 = A and jump back
	IITERL
	JITERL
	LOOP // head of a loop, which never jumps; slots from A on are free
	ILOOP
	JLOOP
	JMP   // jump; slots from A on are free
	BNOT  // A = ~D
	BAND  // A = B & C
	BOR   // A = B | C
	BXOR  // A = B ~ C
	BSHL  // A = B << C
	BSHR  // A = B >> C
	BSAR  // A = B ~>> C
	FUNCF // header of a function with fixed parameters; A is the frame size
	IFUNCF
	JFUNCF
	FUNCV // header of a vararg function
	IFUNCV
	JFUNCV
	FUNCC
	FUNCCW

	// OpCount is the number of opcodes.
	OpCount
)

// Mode says how an operand is interpreted.
type Mode uint8

// The operand modes, numbered as jit.util reports them.
const (
	ModeNone      Mode = iota // unused
	ModeDest                  // a slot that is written
	ModeBase                  // the first of several slots that may be written
	ModeSlot                  // a slot that is read
	ModeReadBase              // the first of several slots that are not written
	ModeUpvalue               // index into Upvalues
	ModeLiteral               // unsigned literal
	ModeSigned                // signed literal
	ModePrimitive             // a Primitive
	ModeNumber                // index into Numbers
	ModeString                // index into Constants, of a string
	ModeTable                 // index into Constants, of a template
	ModeFunction              // index into Constants, of a child
	ModeJump                  // biased jump offset
	ModeCdata                 // index into Constants, of a 64-bit or imaginary literal
)

// OpInfo is a row of the opcode table.
type OpInfo struct {
	Name string
	// A, B and CD are the operand modes. If B is ModeNone, CD describes D; otherwise it describes C.
	A, B, CD Mode
	// Metamethod names the metamethod that the instruction may call, if any.
	Metamethod string
}

var opTable = [OpCount]OpInfo{
	ISLT:   {"ISLT", ModeSlot, ModeNone, ModeSlot, "__lt"},
	ISGE:   {"ISGE", ModeSlot, ModeNone, ModeSlot, "__lt"},
	ISLE:   {"ISLE", ModeSlot, ModeNone, ModeSlot, "__le"},
	ISGT:   {"ISGT", ModeSlot, ModeNone, ModeSlot, "__le"},
	ISEQV:  {"ISEQV", ModeSlot, ModeNone, ModeSlot, "__eq"},
	ISNEV:  {"ISNEV", ModeSlot, ModeNone, ModeSlot, "__eq"},
	ISEQS:  {"ISEQS", ModeSlot, ModeNone, ModeString, "__eq"},
	ISNES:  {"ISNES", ModeSlot, ModeNone, ModeString, "__eq"},
	ISEQN:  {"ISEQN", ModeSlot, ModeNone, ModeNumber, "__eq"},
	ISNEN:  {"ISNEN", ModeSlot, ModeNone, ModeNumber, "__eq"},
	ISEQP:  {"ISEQP", ModeSlot, ModeNone, ModePrimitive, "__eq"},
	ISNEP:  {"ISNEP", ModeSlot, ModeNone, ModePrimitive, "__eq"},
	ISTC:   {"ISTC", ModeDest, ModeNone, ModeSlot, ""},
	ISFC:   {"ISFC", ModeDest, ModeNone, ModeSlot, ""},
	IST:    {"IST", ModeNone, ModeNone, ModeSlot, ""},
	ISF:    {"ISF", ModeNone, ModeNone, ModeSlot, ""},
	ISTYPE: {"ISTYPE", ModeSlot, ModeNone, ModeLiteral, ""},
	ISNUM:  {"ISNUM", ModeSlot, ModeNone, ModeLiteral, ""},
	MOV:    {"MOV", ModeDest, ModeNone, ModeSlot, ""},
	NOT:    {"NOT", ModeDest, ModeNone, ModeSlot, ""},
	UNM:    {"UNM", ModeDest, ModeNone, ModeSlot, "__unm"},
	LEN:    {"LEN", ModeDest, ModeNone, ModeSlot, "__len"},
	ADDVN:  {"ADDVN", ModeDest, ModeSlot, ModeNumber, "__add"},
	SUBVN:  {"SUBVN", ModeDest, ModeSlot, ModeNumber, "__sub"},
	MULVN:  {"MULVN", ModeDest, ModeSlot, ModeNumber, "__mul"},
	DIVVN:  {"DIVVN", ModeDest, ModeSlot, ModeNumber, "__div"},
	MODVN:  {"MODVN", ModeDest, ModeSlot, ModeNumber, "__mod"},
	ADDNV:  {"ADDNV", ModeDest, ModeSlot, ModeNumber, "__add"},
	SUBNV:  {"SUBNV", ModeDest, ModeSlot, ModeNumber, "__sub"},
	MULNV:  {"MULNV", ModeDest, ModeSlot, ModeNumber, "__mul"},
	DIVNV:  {"DIVNV", ModeDest, ModeSlot, ModeNumber, "__div"},
	MODNV:  {"MODNV", ModeDest, ModeSlot, ModeNumber, "__mod"},
	ADDVV:  {"ADDVV", ModeDest, ModeSlot, ModeSlot, "__add"},
	SUBVV:  {"SUBVV", ModeDest, ModeSlot, ModeSlot, "__sub"},
	MULVV:  {"MULVV", ModeDest, ModeSlot, ModeSlot, "__mul"},
	DIVVV:  {"DIVVV", ModeDest, ModeSlot, ModeSlot, "__div"},
	MODVV:  {"MODVV", ModeDest, ModeSlot, ModeSlot, "__mod"},
	POW:    {"POW", ModeDest, ModeSlot, ModeSlot, "__pow"},
	CAT:    {"CAT", ModeDest, ModeReadBase, ModeReadBase, "__concat"},
	KSTR:   {"KSTR", ModeDest, ModeNone, ModeString, ""},
	KCDATA: {"KCDATA", ModeDest, ModeNone, ModeCdata, ""},
	KSHORT: {"KSHORT", ModeDest, ModeNone, ModeSigned, ""},
	KNUM:   {"KNUM", ModeDest, ModeNone, ModeNumber, ""},
	KPRI:   {"KPRI", ModeDest, ModeNone, ModePrimitive, ""},
	KNIL:   {"KNIL", ModeBase, ModeNone, ModeBase, ""},
	UGET:   {"UGET", ModeDest, ModeNone, ModeUpvalue, ""},
	USETV:  {"USETV", ModeUpvalue, ModeNone, ModeSlot, ""},
	USETS:  {"USETS", ModeUpvalue, ModeNone, ModeString, ""},
	USETN:  {"USETN", ModeUpvalue, ModeNone, ModeNumber, ""},
	USETP:  {"USETP", ModeUpvalue, ModeNone, ModePrimitive, ""},
	UCLO:   {"UCLO", ModeReadBase, ModeNone, ModeJump, ""},
	FNEW:   {"FNEW", ModeDest, ModeNone, ModeFunction, "__gc"},
	TNEW:   {"TNEW", ModeDest, ModeNone, ModeLiteral, "__gc"},
	TDUP:   {"TDUP", ModeDest, ModeNone, ModeTable, "__gc"},
	GGET:   {"GGET", ModeDest, ModeNone, ModeString, "__index"},
	GSET:   {"GSET", ModeSlot, ModeNone, ModeString, "__newindex"},
	TGETV:  {"TGETV", ModeDest, ModeSlot, ModeSlot, "__index"},
	TGETS:  {"TGETS", ModeDest, ModeSlot, ModeString, "__index"},
	TGETB:  {"TGETB", ModeDest, ModeSlot, ModeLiteral, "__index"},
	TGETR:  {"TGETR", ModeDest, ModeSlot, ModeSlot, "__index"},
	TSETV:  {"TSETV", ModeSlot, ModeSlot, ModeSlot, "__newindex"},
	TSETS:  {"TSETS", ModeSlot, ModeSlot, ModeString, "__newindex"},
	TSETB:  {"TSETB", ModeSlot, ModeSlot, ModeLiteral, "__newindex"},
	TSETM:  {"TSETM", ModeBase, ModeNone, ModeNumber, "__newindex"},
	TSETR:  {"TSETR", ModeSlot, ModeSlot, ModeSlot, "__newindex"},
	CALLM:  {"CALLM", ModeBase, ModeLiteral, ModeLiteral, "__call"},
	CALL:   {"CALL", ModeBase, ModeLiteral, ModeLiteral, "__call"},
	CALLMT: {"CALLMT", ModeBase, ModeNone, ModeLiteral, "__call"},
	CALLT:  {"CALLT", ModeBase, ModeNone, ModeLiteral, "__call"},
	ITERC:  {"ITERC", ModeBase, ModeLiteral, ModeLiteral, "__call"},
	ITERN:  {"ITERN", ModeBase, ModeLiteral, ModeLiteral, "__call"},
	VARG:   {"VARG", ModeBase, ModeLiteral, ModeLiteral, ""},
	ISNEXT: {"ISNEXT", ModeBase, ModeNone, ModeJump, ""},
	RETM:   {"RETM", ModeBase, ModeNone, ModeLiteral, ""},
	RET:    {"RET", ModeReadBase, ModeNone, ModeLiteral, ""},
	RET0:   {"RET0", ModeReadBase, ModeNone, ModeLiteral, ""},
	RET1:   {"RET1", ModeReadBase, ModeNone, ModeLiteral, ""},
	FORI:   {"FORI", ModeBase, ModeNone, ModeJump, ""},
	JFORI:  {"JFORI", ModeBase, ModeNone, ModeJump, ""},
	FORL:   {"FORL", ModeBase, ModeNone, ModeJump, ""},
	IFORL:  {"IFORL", ModeBase, ModeNone, ModeJump, ""},
	JFORL:  {"JFORL", ModeBase, ModeNone, ModeLiteral, ""},
	ITERL:  {"ITERL", ModeBase, ModeNone, ModeJump, ""},
	IITERL: {"IITERL", ModeBase, ModeNone, ModeJump, ""},
	JITERL: {"JITERL", ModeBase, ModeNone, ModeLiteral, ""},
	LOOP:   {"LOOP", ModeReadBase, ModeNone, ModeJump, ""},
	ILOOP:  {"ILOOP", ModeReadBase, ModeNone, ModeJump, ""},
	JLOOP:  {"JLOOP", ModeReadBase, ModeNone, ModeLiteral, ""},
	JMP:    {"JMP", ModeReadBase, ModeNone, ModeJump, ""},
	BNOT:   {"BNOT", ModeDest, ModeNone, ModeSlot, ""},
	BAND:   {"BAND", ModeDest, ModeSlot, ModeSlot, ""},
	BOR:    {"BOR", ModeDest, ModeSlot, ModeSlot, ""},
	BXOR:   {"BXOR", ModeDest, ModeSlot, ModeSlot, ""},
	BSHL:   {"BSHL", ModeDest, ModeSlot, ModeSlot, ""},
	BSHR:   {"BSHR", ModeDest, ModeSlot, ModeSlot, ""},
	BSAR:   {"BSAR", ModeDest, ModeSlot, ModeSlot, ""},
	FUNCF:  {"FUNCF", ModeReadBase, ModeNone, ModeNone, ""},
	IFUNCF: {"IFUNCF", ModeReadBase, ModeNone, ModeNone, ""},
	JFUNCF: {"JFUNCF", ModeReadBase, ModeNone, ModeLiteral, ""},
	FUNCV:  {"FUNCV", ModeReadBase, ModeNone, ModeNone, ""},
	IFUNCV: {"IFUNCV", ModeReadBase, ModeNone, ModeNone, ""},
	JFUNCV: {"JFUNCV", ModeReadBase, ModeNone, ModeLiteral, ""},
	FUNCC:  {"FUNCC", ModeReadBase, ModeNone, ModeNone, ""},
	FUNCCW: {"FUNCCW", ModeReadBase, ModeNone, ModeNone, ""},
}

// Info returns the opcode's row in the opcode table.
func (op Op) Info() *OpInfo { return &opTable[op] }

// String returns the opcode's name.
func (op Op) String() string {
	if op >= OpCount {
		return "???"
	}
	return opTable[op].Name
}

// IsTest reports whether op is a comparison or truth test, which forms a pair with the JMP after it.
func (op Op) IsTest() bool { return op <= ISF }

// Inverse returns the test that holds exactly when the test op does not.
func (op Op) Inverse() Op { return op ^ 1 }

// IsReturn reports whether op leaves the function, by a return or a tail call.
func (op Op) IsReturn() bool {
	return op == RET0 || op == RET1 || op == RET || op == RETM || op == CALLT || op == CALLMT
}
