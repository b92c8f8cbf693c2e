#include "go_asm.h"
#include "textflag.h"
#include "stubs.h"

// R16 is the thunk, and R17 becomes the VM. The assembler borrows R27, which C expects back, for a constant or
// an address that an instruction cannot hold, so those go through a register here.

#define SYS_rt_sigaction 134

#define OWNER(thread) MOVD const_threadOwner(thread), R11; MOVD state_VM(R11), R17
#define GLOBAL(name, register) MOVD $name(SB), register; MOVD (register), register

// UPCALL runs the thunk's function with R11 as its first argument, or else goes on in callback.
#define UPCALL \
	MOVD $callback<>(SB), R12; \
	MOVD const_thunkFirst(R16), R10; \
	MOVD $moontrace∕mcode·upcallEntry(SB), R9; \
	JMP (R9)

STUB(onStack)
	OWNER(R0)
	MOVD const_vmThread(R17), R9
	CMP R0, R9
	BNE other
	UPCALL

other:
	JMP callback<>(SB)

STUB(onThread)
	OWNER(R0)
	MOVD R0, R11
	UPCALL

STUB(onBuffer)
	MOVD buffer_l(R0), R11
	OWNER(R11)
	MOVD R0, R11
	UPCALL

STUB(variadic)
	OWNER(R0)
	JMP callback<>(SB)

// CALL_BACK goes to the callback of the state in R11.
#define CALL_BACK \
	MOVD R16, state_called(R11); \
	MOVD state_callback(R11), R9; \
	JMP (R9)

STUB(callback)
	MRS TPIDR_EL0, R9
	MOVD const_vmCThread(R17), R10
	CMP R9, R10
	BNE other
	MOVD const_vmMain(R17), R11
	MOVD const_threadOwner(R11), R11
	CALL_BACK

other:
	JMP stateless<>(SB)

// FIND_HOST calls back the state that has called C on this thread, if there is one.
#define FIND_HOST \
	MRS TPIDR_EL0, R9; \
	GLOBAL(·seats, R10); \
	B test; \
next: \
	MOVD seat_next(R10), R10; \
test: \
	CBZ R10, none; \
	MOVD seat_state(R10), R11; \
	CBZ R11, next; \
	MOVD state_VM(R11), R17; \
	MOVD const_vmCThread(R17), R12; \
	CMP R9, R12; \
	BNE next; \
	CALL_BACK; \
none:

STUB(stateless)
	FIND_HOST
	MOVD RSP, R9
	SUB $REGISTERS, R9, R10
	MOVD R10, RSP
	MOVD R9, const_registersStack(R10)
	MOVD R30, const_registersSize(R10)
	STP (R0, R1), 0(R10)
	STP (R2, R3), 16(R10)
	STP (R4, R5), 32(R10)
	STP (R6, R7), 48(R10)
	ADD $FLOATING(0), R10, R11
	FSTPQ (F0, F1), 0(R11)
	FSTPQ (F2, F3), 32(R11)
	FSTPQ (F4, F5), 64(R11)
	FSTPQ (F6, F7), 96(R11)
	MOVD R10, R0
	MOVD R16, R1
	GLOBAL(·foreignEntry, R9)
	CALL (R9)
	MOVD RSP, R10
	MOVD (R10), R0
	FMOVD FLOATING(0)(R10), F0
	MOVD const_registersSize(R10), R30
	ADD $REGISTERS, R10
	MOVD R10, RSP
	RET

STUB(interposed)
	FIND_HOST
	MOVD const_thunkFirst(R16), R17
	JMP (R17)

// OTHERWISE_OWN is OTHERWISE for a stub that a module may call without a thunk.
#define OTHERWISE_OWN(field) \
otherwise: \
	MOVD $·ownThunks(SB), R16; \
	MOVD field(R16), R16; \
	JMP onStack<>(SB)

// RUNNING puts the top of the stack in R9.
#define RUNNING \
	OWNER(R0); \
	MOVD const_vmThread(R17), R9; \
	CMP R0, R9; \
	BNE otherwise; \
	MOVD const_vmTop(R17), R9

// SLOT_OR is RUNNING, and puts in R10 the address of the slot that the second argument indexes. It goes to a label if
// that lies above the top.
#define SLOT_OR(none) \
	RUNNING; \
	MOVD const_vmBase(R17), R11; \
	MOVW R1, R12; \
	MOVD $const_registryIndex, R10; \
	CMP R10, R12; \
	BLE otherwise; \
	SUB $8, R11, R10; \
	CMP $0, R12; \
	CSEL LE, R9, R10, R10; \
	ADD R12<<3, R10; \
	CMP R9, R10; \
	BHS none; \
	CMP R11, R10; \
	BLO otherwise

// VALUE_OR is SLOT_OR for the value.
#define VALUE_OR(none) SLOT_OR(none); MOVD (R10), R10
#define VALUE VALUE_OR(otherwise)

// OBJECT is VALUE for an object with some tag, whose address it puts in R10.
#define OBJECT(tag) \
	VALUE; \
	MOVD $(tag<<const_tagShift), R11; \
	EOR R11, R10; \
	LSR $const_tagShift, R10, R11; \
	CBNZ R11, otherwise

// NUMBER is VALUE for a number other than NaN, which it puts in a register.
#define NUMBER(register) \
	VALUE; \
	FMOVD R10, register; \
	FCMPD register, register; \
	BVS otherwise

// RETURN_PUSHED pushes R10 and returns.
#define RETURN_PUSHED \
	MOVD const_vmLimit(R17), R11; \
	CMP R11, R9; \
	BHS otherwise; \
	MOVD.P R10, 8(R9); \
	MOVD R9, const_vmTop(R17); \
	RET

STUB(gettop)
	RUNNING
	MOVD const_vmBase(R17), R11
	SUB R11, R9
	LSR $3, R9, R0
	RET
	OTHERWISE_OWN(stubTable_gettop)

// This one only shrinks the stack.
STUB(settop)
	RUNNING
	MOVD const_vmBase(R17), R11
	MOVW R1, R12
	ADD $8, R9, R10
	CMP $0, R12
	CSEL GE, R11, R10, R10
	ADD R12<<3, R10
	CMP R9, R10
	BHI otherwise
	CMP R11, R10
	BLO otherwise
	MOVD R10, const_vmTop(R17)
	RET
	OTHERWISE_OWN(stubTable_settop)

STUB(checkstack)
	RUNNING
	MOVW R1, R12
	ADD R12<<3, R9
	MOVD const_vmLimit(R17), R11
	CMP R11, R9
	BHI otherwise
	MOVD const_vmBase(R17), R11
	SUB R11, R9
	MOVD $(const_maxValues*8), R11
	CMP R11, R9
	BGT otherwise
	MOVD $1, R0
	RET
	OTHERWISE

STUB(typeOf)
	VALUE_OR(none)
	LSR $const_tagShift, R10, R12
	MOVD $const_tagString, R11
	SUBS R11, R12
	BLO number
	MOVD $const_valueTrue, R11
	CMP R11, R10
	BHS primitive
	LSL $2, R12
	MOVD $const_typeCodes, R0
	LSR R12, R0
	AND $15, R0
	RET

number:
	MOVD $const_typeNumber, R0
	RET

none:
	MOVD $const_typeNone, R0
	RET

primitive:
	MOVD $const_valueNil, R11
	CMP R11, R10
	CSET NE, R0
	RET
	OTHERWISE_OWN(stubTable_typeOf)

STUB(pushnil)
	RUNNING
	MOVD $const_valueNil, R10
	RETURN_PUSHED
	OTHERWISE

STUB(pushnumber)
	RUNNING
	FCMPD F0, F0
	BVS otherwise
	FMOVD F0, R10
	RETURN_PUSHED
	OTHERWISE

STUB(pushinteger)
	RUNNING
	SCVTFD R1, F0
	FMOVD F0, R10
	RETURN_PUSHED
	OTHERWISE

STUB(pushboolean)
	RUNNING
	MOVD $const_valueTrue, R10
	MOVD $const_valueFalse, R11
	CMPW $0, R1
	CSEL EQ, R11, R10, R10
	RETURN_PUSHED
	OTHERWISE

STUB(pushvalue)
	VALUE
	RETURN_PUSHED
	OTHERWISE

STUB(tonumber)
	NUMBER(F1)
	FMOVD F1, F0
	RET
	OTHERWISE

STUB(tointeger)
	NUMBER(F1)
	FCVTZSD F1, R0
	RET
	OTHERWISE

STUB(toboolean)
	VALUE
	MOVD $const_valueFalse, R11
	CMP R11, R10
	CSET LO, R0
	RET
	OTHERWISE

STUB(tolstring)
	OBJECT(const_tagString)
	MOVD const_stringData(R10), R11
	SUB R10, R11, R12
	CMP $const_stringOwnBytes, R12
	BHI otherwise
	MOVD R11, R0
	CBZ R2, done
	MOVWU const_stringLength(R10), R9
	MOVD R9, (R2)

done:
	RET
	OTHERWISE

// IS_PLAIN goes on only for a pointer that is its own payload as a light userdata.
#define IS_PLAIN(pointer) \
	LSR $const_tagShift, pointer, R11; \
	CBNZ R11, otherwise; \
	LSR $const_segmentShift, pointer, R11; \
	SUB $const_firstSegment, R11; \
	CMP $const_segmentCount, R11; \
	BLO otherwise

STUB(pushlight)
	RUNNING
	IS_PLAIN(R1)
	MOVD $(const_tagLight<<const_tagShift), R10
	ORR R1, R10
	RETURN_PUSHED
	OTHERWISE

STUB(touserdata)
	VALUE
	LSR $const_tagShift, R10, R11
	MOVD $const_tagUserdata, R12
	CMP R12, R11
	BNE light
	EOR R12<<const_tagShift, R10
	MOVWU const_userdataGo(R10), R11
	CBNZ R11, otherwise
	ADD $const_userdataBytes, R10, R0
	RET

light:
	MOVD $(const_tagLight<<const_tagShift), R11
	EOR R11, R10
	IS_PLAIN(R10)
	MOVD R10, R0
	RET
	OTHERWISE_OWN(stubTable_touserdata)

STUB(optinteger)
	VALUE_OR(none)
	JMP tointeger<>(SB)

none:
	MOVD R2, R0
	RET
	OTHERWISE

STUB(rawgeti)
	OBJECT(const_tagTable)
	MOVWU R2, R12
	MOVWU const_tableArraySize(R10), R11
	CMP R11, R12
	BHS otherwise
	MOVD const_tableArray(R10), R10
	MOVD (R10)(R12<<3), R10
	RETURN_PUSHED
	OTHERWISE_OWN(stubTable_rawgeti)

STUB(insert)
	SLOT_OR(otherwise)
	MOVD -8(R9), R11

shift:
	MOVD (R10), R12
	MOVD.P R11, 8(R10)
	MOVD R12, R11
	CMP R9, R10
	BLO shift
	RET
	OTHERWISE

STUB(remove)
	SLOT_OR(otherwise)
	SUB $8, R9
	MOVD R9, const_vmTop(R17)
	JMP test

shift:
	MOVD 8(R10), R11
	MOVD.P R11, 8(R10)

test:
	CMP R9, R10
	BLO shift
	RET
	OTHERWISE

STUB(replace)
	SLOT_OR(otherwise)
	MOVD.W -8(R9), R11
	MOVD R9, const_vmTop(R17)
	MOVD R11, (R10)
	RET
	OTHERWISE

STUB(getfenv)
	OBJECT(const_tagUserdata)
	MOVD const_userdataEnv(R10), R11
	CBZ R11, otherwise
	MOVD $(const_tagTable<<const_tagShift), R10
	ORR R11, R10
	RETURN_PUSHED
	OTHERWISE

// testudata serves a userdata of the right type, if a knownName has that type's field in the registry.
STUB(testudata)
	OBJECT(const_tagUserdata)
	MOVWU const_userdataGo(R10), R11
	CBNZ R11, otherwise
	EOR R2>>const_nameBits, R2, R11
	AND $(const_knownNames-1), R11
	MOVD $knownName__size, R12
	MOVD const_threadOwner(R0), R13
	MADD R12, R13, R11, R13
	MOVD (state_names+knownName_address)(R13), R11
	CMP R2, R11
	BNE otherwise
	MOVD $const_vmEpoch, R11
	MOVWU (R17)(R11), R11
	MOVWU (state_names+knownName_epoch)(R13), R12
	CMP R11, R12
	BNE otherwise
	MOVD $const_vmRegistry, R9
	MOVD (R17)(R9), R9
	MOVWU const_tableShape(R9), R11
	MOVWU (state_names+knownName_shape)(R13), R12
	CMP R11, R12
	BNE otherwise
	MOVD const_tableFields(R9), R9
	MOVWU (state_names+knownName_field)(R13), R11
	MOVD (R9)(R11<<3), R9
	MOVD $(const_tagTable<<const_tagShift), R11
	MOVD const_userdataMeta(R10), R12
	ORR R12, R11
	CMP R9, R11
	BNE otherwise

	// The rest is the function holds.
	MOVD (state_names+knownName_text)(R13), R13
	MOVD const_stringData(R13), R14
	MOVWU const_stringLength(R13), R9
	MVN R9, R13
	LSL $3, R13
	AND $~7, R9

compare:
	MOVD (R2)(R9), R11
	MOVD (R14)(R9), R12
	EOR R12, R11
	LSL R13, R11
	CBNZ R11, otherwise
	MOVD $0, R13
	SUBS $8, R9
	BHS compare
	ADD $const_userdataBytes, R10, R0
	RET
	OTHERWISE

STUB(sethook)
	OWNER(R0)
	MOVD R1, (state_hook+hookSetting_code)(R11)
	MOVW R2, (state_hook+hookSetting_mask)(R11)
	MOVW R3, (state_hook+hookSetting_count)(R11)
	MOVD $const_vmPending, R9
	ADD R17, R9

again:
	LDAXRW (R9), R10
	ORRW $const_pendingSignal, R10
	STLXRW R10, (R9), R11
	CBNZW R11, again
	MOVD $1, R0
	RET

// allocate is the default lua_Alloc.
STUB(allocate)
	MOVD R1, R0
	MOVD R3, R1
	CBZ R3, free
	GLOBAL(·cRealloc, R17)
	JMP (R17)

free:
	MOVD.W R30, -16(RSP)
	GLOBAL(·cFree, R17)
	CALL (R17)
	MOVD.P 16(RSP), R30
	MOVD ZR, R0
	RET

// onSignalStack calls a function that sets a signal's handler, and then has that handler run on the signal stack,
// because a goroutine's has no room for it. The frame is the link, the signal, the result and, from 32 on, the
// kernel's struct sigaction.
STUB(onSignalStack)
	MOVD.W R30, -64(RSP)
	MOVD R0, 8(RSP)
	MOVD const_thunkFirst(R16), R17
	CALL (R17)
	MOVD R0, 16(RSP)
	MOVD 8(RSP), R0
	MOVD ZR, R1
	ADD $32, RSP, R2
	MOVD $SIGSET_SIZE, R3
	MOVD $SYS_rt_sigaction, R8
	SVC
	CBNZ R0, done
	LDP (R2), (R9, R10)
	CMP $1, R9 // Setting SIG_DFL or SIG_IGN again could discard a signal.
	BLS done
	ORR $SA_ONSTACK, R10
	MOVD R10, 8(R2)
	MOVD 8(RSP), R0
	MOVD R2, R1
	MOVD ZR, R2
	SVC

done:
	MOVD 16(RSP), R0
	MOVD.P 64(RSP), R30
	RET

#define FIND(stub, field) MOVD $stub(SB), R1; MOVD R1, field(R0)

// func findStubs(table *stubTable)
TEXT ·findStubs(SB), NOSPLIT, $0-8
	MOVD table+0(FP), R0
	FIND_ALL
	RET
