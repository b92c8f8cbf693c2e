#include "go_asm.h"
#include "textflag.h"

#define SYS_write 1
#define SYS_exit_group 231

#define GENERAL(n) (CRegisters_General+8*n)
#define FLOATING(n) (CRegisters_Floating+16*n)
#define SAVED(n) (callbackFrame_saved+8*n)

// With the return address, this keeps SP aligned to 16.
#define FRAME (callbackFrame__size|8)

#define BACK_TO_GO(ctx) \
	MOVQ $0, (Context_crossing+crossing_thread)(ctx); \
	MOVQ (Context_crossing+crossing_goFrame)(ctx), BP; \
	MOVQ Context_goStack(ctx), SP; \
	RET

// func runC(ctx *Context, fn, sp uintptr)
TEXT ·runC(SB), NOSPLIT|NOFRAME, $0-24
	MOVQ ctx+0(FP), BX
	MOVQ fn+8(FP), R11
	MOVQ sp+16(FP), CX
	MOVQ SP, Context_goStack(BX)
	MOVQ BP, (Context_crossing+crossing_goFrame)(BX)
	MOVQ 0(FS), AX
	MOVQ AX, (Context_crossing+crossing_thread)(BX)
	MOVQ CX, SP
	TESTQ R11, R11
	JZ resume

	LEAQ (Context_crossing+crossing_C)(BX), R12
	MOVQ GENERAL(0)(R12), DI
	MOVQ GENERAL(1)(R12), SI
	MOVQ GENERAL(2)(R12), DX
	MOVQ GENERAL(3)(R12), CX
	MOVQ GENERAL(4)(R12), R8
	MOVQ GENERAL(5)(R12), R9
	MOVQ GENERAL(6)(R12), AX
	TESTQ AX, AX
	JZ call

	// In halves, because a wide load would have to wait for the narrower store before it.
#define LOAD(n, register) MOVQ FLOATING(n)(R12), register; MOVHPS (FLOATING(n)+8)(R12), register
	LOAD(0, X0)
	LOAD(1, X1)
	LOAD(2, X2)
	LOAD(3, X3)
	LOAD(4, X4)
	LOAD(5, X5)
	LOAD(6, X6)
	LOAD(7, X7)

call:
	CALL R11
	MOVQ AX, GENERAL(0)(R12)
	MOVQ DX, GENERAL(1)(R12)
	MOVUPS X0, FLOATING(0)(R12)
	MOVUPS X1, FLOATING(1)(R12)
	MOVQ $0, (Context_crossing+crossing_suspended)(BX)
	BACK_TO_GO(BX)

resume:
	MOVQ GENERAL(0)(CX), AX
	MOVQ GENERAL(1)(CX), DX
	MOVUPS FLOATING(0)(CX), X0
	MOVUPS FLOATING(1)(CX), X1
	MOVQ SAVED(0)(CX), BX
	MOVQ SAVED(1)(CX), BP
	MOVQ SAVED(2)(CX), R12
	MOVQ SAVED(3)(CX), R13
	MOVQ SAVED(4)(CX), R14
	MOVQ SAVED(5)(CX), R15
	LEAQ FRAME(CX), SP
	RET

TEXT thunk<>(SB), NOSPLIT|NOFRAME, $0-0
	LEAQ thunk<>(SB), R11
	MOVQ thunk_entry(R11), AX
	JMP AX

// suspend returns to Go where an upcall is refused. The callbackFrame is above the return address.
TEXT suspend<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVQ SP, AX
	ADDQ $8, AX
	MOVQ AX, (Context_crossing+crossing_suspended)(R10)
	BACK_TO_GO(R10)

TEXT entry<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVQ thunk_context(R11), R10
	MOVQ 0(FS), AX
	CMPQ AX, (Context_crossing+crossing_thread)(R10)
	JNE stray
	MOVQ SP, AX
	SUBQ $FRAME, AX
	MOVQ AX, SP
	MOVQ DI, GENERAL(0)(AX)
	MOVQ SI, GENERAL(1)(AX)
	MOVQ DX, GENERAL(2)(AX)
	MOVQ CX, GENERAL(3)(AX)
	MOVQ R8, GENERAL(4)(AX)
	MOVQ R9, GENERAL(5)(AX)
	MOVUPS X0, FLOATING(0)(AX)
	MOVUPS X1, FLOATING(1)(AX)
	MOVUPS X2, FLOATING(2)(AX)
	MOVUPS X3, FLOATING(3)(AX)
	MOVUPS X4, FLOATING(4)(AX)
	MOVUPS X5, FLOATING(5)(AX)
	MOVUPS X6, FLOATING(6)(AX)
	MOVUPS X7, FLOATING(7)(AX)
	MOVQ BX, SAVED(0)(AX)
	MOVQ BP, SAVED(1)(AX)
	MOVQ R12, SAVED(2)(AX)
	MOVQ R13, SAVED(3)(AX)
	MOVQ R14, SAVED(4)(AX)
	MOVQ R15, SAVED(5)(AX)
	LEAQ (FRAME+8)(AX), CX
	MOVQ CX, CRegisters_Stack(AX)
	MOVQ thunk_index(R11), CX
	MOVQ CX, callbackFrame_index(AX)
	MOVQ R10, SI
	MOVQ ·serveFrame(SB), R9
	LEAQ suspend<>(SB), CX
	MOVQ CX, -16(SP)
	CALL ·upcallEntry(SB)
	MOVQ SP, CX
	MOVQ GENERAL(0)(CX), AX
	MOVQ GENERAL(1)(CX), DX
	MOVUPS FLOATING(0)(CX), X0
	MOVUPS FLOATING(1)(CX), X1
	LEAQ FRAME(CX), SP
	RET

stray:
	MOVL $2, DI
	MOVQ ·strayCallback+0(SB), SI
	MOVQ ·strayCallback+8(SB), DX
	MOVL $SYS_write, AX
	SYSCALL
	MOVL $1, DI
	MOVL $SYS_exit_group, AX
	SYSCALL
	UNDEF

// func callbackCode() (template *[16]byte, entry uintptr)
TEXT ·callbackCode(SB), NOSPLIT, $0-16
	LEAQ thunk<>(SB), AX
	MOVQ AX, template+0(FP)
	LEAQ entry<>(SB), AX
	MOVQ AX, entry+8(FP)
	RET
