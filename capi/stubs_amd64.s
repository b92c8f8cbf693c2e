#include "go_asm.h"
#include "textflag.h"
#include "stubs.h"

// R11 is the thunk, and R10 becomes the VM.

#define SYS_rt_sigaction 13

#define OWNER(thread) MOVQ const_threadOwner(thread), AX; MOVQ state_VM(AX), R10

// UPCALL runs the thunk's function with AX as its first argument, or else goes on in callback.
#define UPCALL \
	LEAQ callback<>(SB), R9; \
	MOVQ R9, -8(SP); \
	MOVQ const_thunkFirst(R11), R9; \
	JMP moontrace∕mcode·upcallEntry(SB)

STUB(onStack)
	OWNER(DI)
	CMPQ DI, const_vmThread(R10)
	JNE other
	UPCALL

other:
	JMP callback<>(SB)

STUB(onThread)
	OWNER(DI)
	MOVQ DI, AX
	UPCALL

STUB(onBuffer)
	MOVQ buffer_l(DI), AX
	OWNER(AX)
	MOVQ DI, AX
	UPCALL

STUB(variadic)
	OWNER(DI)
	JMP callback<>(SB)

// CALL_BACK goes to the callback of the state in AX.
#define CALL_BACK \
	MOVQ R11, state_called(AX); \
	MOVQ state_callback(AX), AX; \
	JMP AX

STUB(callback)
	MOVQ 0(FS), AX
	CMPQ AX, const_vmCThread(R10)
	JNE other
	MOVQ const_vmMain(R10), AX
	MOVQ const_threadOwner(AX), AX
	CALL_BACK

other:
	JMP stateless<>(SB)

// FIND_HOST calls back the state that has called C on this thread, if there is one.
#define FIND_HOST \
	MOVQ 0(FS), AX; \
	MOVQ AX, -8(SP); \
	MOVQ ·seats(SB), R10; \
	JMP test; \
next: \
	MOVQ seat_next(R10), R10; \
test: \
	TESTQ R10, R10; \
	JZ none; \
	MOVQ seat_state(R10), AX; \
	TESTQ AX, AX; \
	JZ next; \
	MOVQ state_VM(AX), AX; \
	MOVQ const_vmCThread(AX), AX; \
	CMPQ AX, -8(SP); \
	JNE next; \
	MOVQ seat_state(R10), AX; \
	CALL_BACK; \
none:

STUB(stateless)
	FIND_HOST
	LEAQ 8(SP), AX
	SUBQ $(REGISTERS+8), SP
	MOVQ AX, const_registersStack(SP)
	MOVQ DI, 0(SP)
	MOVQ SI, 8(SP)
	MOVQ DX, 16(SP)
	MOVQ CX, 24(SP)
	MOVQ R8, 32(SP)
	MOVQ R9, 40(SP)
	MOVSD X0, FLOATING(0)(SP)
	MOVSD X1, FLOATING(1)(SP)
	MOVSD X2, FLOATING(2)(SP)
	MOVSD X3, FLOATING(3)(SP)
	MOVSD X4, FLOATING(4)(SP)
	MOVSD X5, FLOATING(5)(SP)
	MOVSD X6, FLOATING(6)(SP)
	MOVSD X7, FLOATING(7)(SP)
	MOVQ SP, DI
	MOVQ R11, SI
	MOVQ ·foreignEntry(SB), AX
	CALL AX
	MOVQ 0(SP), AX
	MOVSD FLOATING(0)(SP), X0
	ADDQ $(REGISTERS+8), SP
	RET

STUB(interposed)
	FIND_HOST
	MOVQ const_thunkFirst(R11), AX
	JMP AX

// OTHERWISE_OWN is OTHERWISE for a stub that a module may call without a thunk.
#define OTHERWISE_OWN(field) \
otherwise: \
	MOVQ ·ownThunks+field(SB), R11; \
	JMP onStack<>(SB)

// RUNNING puts the top of the stack in R9.
#define RUNNING \
	OWNER(DI); \
	CMPQ DI, const_vmThread(R10); \
	JNE otherwise; \
	MOVQ const_vmTop(R10), R9

// SLOT_OR is RUNNING, and puts in AX the address of the slot that the second argument indexes. It goes to a label if
// that lies above the top.
#define SLOT_OR(none) \
	RUNNING; \
	MOVQ const_vmBase(R10), R8; \
	MOVLQSX SI, SI; \
	CMPQ SI, $const_registryIndex; \
	JLE otherwise; \
	LEAQ -8(R8), AX; \
	TESTQ SI, SI; \
	CMOVQLE R9, AX; \
	LEAQ (AX)(SI*8), AX; \
	CMPQ AX, R9; \
	JCC none; \
	CMPQ AX, R8; \
	JCS otherwise

// VALUE_OR is SLOT_OR for the value.
#define VALUE_OR(none) SLOT_OR(none); MOVQ (AX), AX
#define VALUE VALUE_OR(otherwise)

// OBJECT is VALUE for an object with some tag, whose address it puts in AX.
#define OBJECT(tag) \
	VALUE; \
	MOVQ $(tag<<const_tagShift), R8; \
	XORQ R8, AX; \
	MOVQ AX, R8; \
	SHRQ $const_tagShift, R8; \
	JNZ otherwise

// NUMBER is VALUE for a number other than NaN, which it puts in a register.
#define NUMBER(register) \
	VALUE; \
	MOVQ AX, register; \
	UCOMISD register, register; \
	JPS otherwise

// RETURN_PUSHED pushes AX and returns.
#define RETURN_PUSHED \
	CMPQ R9, const_vmLimit(R10); \
	JCC otherwise; \
	MOVQ AX, (R9); \
	ADDQ $8, R9; \
	MOVQ R9, const_vmTop(R10); \
	RET

STUB(gettop)
	RUNNING
	MOVQ R9, AX
	SUBQ const_vmBase(R10), AX
	SHRQ $3, AX
	RET
	OTHERWISE_OWN(stubTable_gettop)

// This one only shrinks the stack.
STUB(settop)
	RUNNING
	MOVQ const_vmBase(R10), R8
	MOVLQSX SI, SI
	LEAQ 8(R9), AX
	TESTQ SI, SI
	CMOVQGE R8, AX
	LEAQ (AX)(SI*8), AX
	CMPQ AX, R9
	JHI otherwise
	CMPQ AX, R8
	JCS otherwise
	MOVQ AX, const_vmTop(R10)
	RET
	OTHERWISE_OWN(stubTable_settop)

STUB(checkstack)
	RUNNING
	MOVLQSX SI, SI
	LEAQ (R9)(SI*8), R9
	CMPQ R9, const_vmLimit(R10)
	JHI otherwise
	SUBQ const_vmBase(R10), R9
	CMPQ R9, $(const_maxValues*8)
	JGT otherwise
	MOVL $1, AX
	RET
	OTHERWISE

STUB(typeOf)
	VALUE_OR(none)
	MOVQ AX, CX
	SHRQ $const_tagShift, CX
	SUBL $const_tagString, CX
	JCS number
	CMPQ AX, $const_valueTrue
	JCC primitive
	SHLL $2, CX
	MOVQ $const_typeCodes, AX
	SHRQ CX, AX
	ANDL $15, AX
	RET

number:
	MOVL $const_typeNumber, AX
	RET

none:
	MOVL $const_typeNone, AX
	RET

primitive:
	CMPQ AX, $const_valueNil
	SETNE AX
	MOVBLZX AX, AX
	RET
	OTHERWISE_OWN(stubTable_typeOf)

STUB(pushnil)
	RUNNING
	MOVQ $const_valueNil, AX
	RETURN_PUSHED
	OTHERWISE

STUB(pushnumber)
	RUNNING
	UCOMISD X0, X0
	JPS otherwise
	MOVQ X0, AX
	RETURN_PUSHED
	OTHERWISE

STUB(pushinteger)
	RUNNING
	XORPS X0, X0
	CVTSQ2SD SI, X0
	MOVQ X0, AX
	RETURN_PUSHED
	OTHERWISE

STUB(pushboolean)
	RUNNING
	MOVQ $const_valueTrue, AX
	MOVQ $const_valueFalse, R8
	TESTL SI, SI
	CMOVQEQ R8, AX
	RETURN_PUSHED
	OTHERWISE

STUB(pushvalue)
	VALUE
	RETURN_PUSHED
	OTHERWISE

STUB(tonumber)
	NUMBER(X1)
	MOVAPS X1, X0
	RET
	OTHERWISE

STUB(tointeger)
	NUMBER(X1)
	CVTTSD2SQ X1, AX
	RET
	OTHERWISE

STUB(toboolean)
	VALUE
	CMPQ AX, $const_valueFalse
	SETCS AX
	MOVBLZX AX, AX
	RET
	OTHERWISE

STUB(tolstring)
	OBJECT(const_tagString)
	MOVL const_stringLength(AX), R9
	MOVQ AX, R8
	MOVQ const_stringData(AX), AX
	NEGQ R8
	ADDQ AX, R8
	CMPQ R8, $const_stringOwnBytes
	JHI otherwise
	TESTQ DX, DX
	JZ done
	MOVQ R9, (DX)

done:
	RET
	OTHERWISE

// IS_PLAIN goes on only for a pointer that is its own payload as a light userdata.
#define IS_PLAIN(pointer) \
	MOVQ pointer, R8; \
	SHRQ $const_segmentShift, R8; \
	CMPQ R8, $(1<<(const_tagShift-const_segmentShift)); \
	JCC otherwise; \
	SUBQ $const_firstSegment, R8; \
	CMPQ R8, $const_segmentCount; \
	JCS otherwise

STUB(pushlight)
	RUNNING
	IS_PLAIN(SI)
	MOVQ $(const_tagLight<<const_tagShift), AX
	ORQ SI, AX
	RETURN_PUSHED
	OTHERWISE

STUB(touserdata)
	VALUE
	MOVQ AX, R8
	SHRQ $const_tagShift, R8
	CMPL R8, $const_tagUserdata
	JNE light
	SHLQ $const_tagShift, R8
	XORQ R8, AX
	CMPL const_userdataGo(AX), $0
	JNE otherwise
	ADDQ $const_userdataBytes, AX
	RET

light:
	MOVQ $(const_tagLight<<const_tagShift), R8
	XORQ R8, AX
	IS_PLAIN(AX)
	RET
	OTHERWISE_OWN(stubTable_touserdata)

STUB(optinteger)
	VALUE_OR(none)
	JMP tointeger<>(SB)

none:
	MOVQ DX, AX
	RET
	OTHERWISE

STUB(rawgeti)
	OBJECT(const_tagTable)
	MOVL DX, R8
	CMPL R8, const_tableArraySize(AX)
	JCC otherwise
	MOVQ const_tableArray(AX), AX
	MOVQ (AX)(R8*8), AX
	RETURN_PUSHED
	OTHERWISE_OWN(stubTable_rawgeti)

STUB(insert)
	SLOT_OR(otherwise)
	MOVQ -8(R9), R8

shift:
	MOVQ (AX), CX
	MOVQ R8, (AX)
	MOVQ CX, R8
	ADDQ $8, AX
	CMPQ AX, R9
	JCS shift
	RET
	OTHERWISE

STUB(remove)
	SLOT_OR(otherwise)
	SUBQ $8, R9
	MOVQ R9, const_vmTop(R10)
	JMP test

shift:
	MOVQ 8(AX), R8
	MOVQ R8, (AX)
	ADDQ $8, AX

test:
	CMPQ AX, R9
	JCS shift
	RET
	OTHERWISE

STUB(replace)
	SLOT_OR(otherwise)
	SUBQ $8, R9
	MOVQ R9, const_vmTop(R10)
	MOVQ (R9), R8
	MOVQ R8, (AX)
	RET
	OTHERWISE

STUB(getfenv)
	OBJECT(const_tagUserdata)
	MOVQ const_userdataEnv(AX), R8
	TESTQ R8, R8
	JZ otherwise
	MOVQ $(const_tagTable<<const_tagShift), AX
	ORQ R8, AX
	RETURN_PUSHED
	OTHERWISE

// testudata serves a userdata of the right type, if a knownName has that type's field in the registry.
STUB(testudata)
	OBJECT(const_tagUserdata)
	CMPL const_userdataGo(AX), $0
	JNE otherwise
	MOVQ DX, CX
	SHRQ $const_nameBits, CX
	XORQ DX, CX
	ANDL $(const_knownNames-1), CX
	IMULQ $knownName__size, CX
	ADDQ const_threadOwner(DI), CX
	CMPQ DX, (state_names+knownName_address)(CX)
	JNE otherwise
	MOVL const_vmEpoch(R10), R8
	CMPL R8, (state_names+knownName_epoch)(CX)
	JNE otherwise
	MOVQ const_vmRegistry(R10), R8
	MOVL const_tableShape(R8), R9
	CMPL R9, (state_names+knownName_shape)(CX)
	JNE otherwise
	MOVQ const_tableFields(R8), R8
	MOVL (state_names+knownName_field)(CX), R9
	MOVQ $(const_tagTable<<const_tagShift), R10
	ORQ const_userdataMeta(AX), R10
	CMPQ R10, (R8)(R9*8)
	JNE otherwise

	// The rest is the function holds.
	MOVQ (state_names+knownName_text)(CX), CX
	MOVQ const_stringData(CX), R8
	MOVL const_stringLength(CX), R9
	MOVL R9, CX
	NOTL CX
	SHLL $3, CX
	ANDL $~7, R9

compare:
	MOVQ (DX)(R9*1), R10
	XORQ (R8)(R9*1), R10
	SHLQ CX, R10
	TESTQ R10, R10
	JNZ otherwise
	XORL CX, CX
	SUBQ $8, R9
	JCC compare
	ADDQ $const_userdataBytes, AX
	RET
	OTHERWISE

STUB(sethook)
	OWNER(DI)
	MOVQ SI, (state_hook+hookSetting_code)(AX)
	MOVL DX, (state_hook+hookSetting_mask)(AX)
	MOVL CX, (state_hook+hookSetting_count)(AX)
	LOCK
	ORL $const_pendingSignal, const_vmPending(R10)
	MOVL $1, AX
	RET

// allocate is the default lua_Alloc.
STUB(allocate)
	MOVQ SI, DI
	MOVQ CX, SI
	TESTQ CX, CX
	JZ free
	MOVQ ·cRealloc(SB), AX
	JMP AX

free:
	SUBQ $8, SP
	MOVQ ·cFree(SB), AX
	CALL AX
	ADDQ $8, SP
	XORL AX, AX
	RET

// onSignalStack calls a function that sets a signal's handler, and then has that handler run on the signal stack,
// because a goroutine's has no room for it. The frame is the kernel's struct sigaction, the signal and the result.
STUB(onSignalStack)
	SUBQ $56, SP
	MOVQ DI, 32(SP)
	MOVQ const_thunkFirst(R11), AX
	CALL AX
	MOVQ AX, 40(SP)
	MOVQ 32(SP), DI
	XORL SI, SI
	MOVQ SP, DX
	MOVL $SIGSET_SIZE, R10
	MOVL $SYS_rt_sigaction, AX
	SYSCALL
	TESTQ AX, AX
	JNZ done
	CMPQ 0(SP), $1 // Setting SIG_DFL or SIG_IGN again could discard a signal.
	JLS done
	ORQ $SA_ONSTACK, 8(SP)
	MOVQ SP, SI
	XORL DX, DX
	MOVL $SYS_rt_sigaction, AX
	SYSCALL

done:
	MOVQ 40(SP), AX
	ADDQ $56, SP
	RET

#define FIND(stub, field) LEAQ stub(SB), CX; MOVQ CX, field(AX)

// func findStubs(table *stubTable)
TEXT ·findStubs(SB), NOSPLIT, $0-8
	MOVQ table+0(FP), AX
	FIND_ALL
	RET
