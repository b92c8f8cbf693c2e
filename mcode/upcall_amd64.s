#include "go_asm.h"
#include "funcdata.h"
#include "textflag.h"

#define CROSSING(field) (Context_crossing+field)
#define SAVED(n) (upcallFrame_saved+8*n)

// The frame has the six registers that C preserves, and the word below SP. It fits in the red zone.
#define FRAME (upcallFrame_saved+7*8)

TEXT ·upcallEntry(SB), NOSPLIT|NOFRAME, $0-0
	CMPB CROSSING(crossing_Shared)(R10), $0
	JNE refuse
	MOVQ BX, (SAVED(0)-FRAME)(SP)
	MOVQ 0(FS), BX
	CMPQ BX, CROSSING(crossing_thread)(R10)
	JNE restore
	LEAQ -FRAME(SP), BX
	ANDQ $-const_cStackAlign, BX
	NEGQ BX
	ADDQ Context_cStack(R10), BX
	CMPQ BX, $const_cStackSize
	JHI restore

	LEAQ -FRAME(SP), R11
	MOVQ BX, upcallFrame_lowered(R11)
	SUBQ BX, Context_cStack(R10)
	ADDQ BX, CROSSING(crossing_cStackUse)(R10)
	MOVQ BP, SAVED(1)(R11)
	MOVQ R12, SAVED(2)(R11)
	MOVQ R13, SAVED(3)(R11)
	MOVQ R14, SAVED(4)(R11)
	MOVQ R15, SAVED(5)(R11)
	MOVQ $0, CROSSING(crossing_thread)(R10)
	MOVQ CROSSING(crossing_goFrame)(R10), BP
	MOVQ Context_goStack(R10), SP
	MOVQ SI, BX
	MOVQ CX, DI
	MOVQ DX, CX
	MOVQ R8, SI
	MOVQ R9, DX
	JMP ·upcall(SB)

restore:
	MOVQ (SAVED(0)-FRAME)(SP), BX

refuse:
	MOVQ -8(SP), AX
	JMP AX

// func upcall(ctx *Context, fn, sp uintptr)
// Its arguments are those of the runC that it replaces. The frame has room for the callee to spill its own.
TEXT ·upcall(SB), NOSPLIT, $56-24
	NO_LOCAL_POINTERS
	MOVQ R11, 48(SP)
	MOVQ (TLS), R14
	XORPS X15, X15
	MOVQ (DX), R12
	CALL R12
	MOVQ ctx+0(FP), R10
	MOVQ 48(SP), R11
	RET resume<>(SB)

TEXT resume<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVQ SP, Context_goStack(R10)
	MOVQ BP, CROSSING(crossing_goFrame)(R10)
	MOVQ upcallFrame_lowered(R11), BX
	ADDQ BX, Context_cStack(R10)
	SUBQ BX, CROSSING(crossing_cStackUse)(R10)
	MOVQ 0(FS), BX
	MOVQ BX, CROSSING(crossing_thread)(R10)
	MOVQ SAVED(0)(R11), BX
	MOVQ SAVED(1)(R11), BP
	MOVQ SAVED(2)(R11), R12
	MOVQ SAVED(3)(R11), R13
	MOVQ SAVED(4)(R11), R14
	MOVQ SAVED(5)(R11), R15
	LEAQ FRAME(R11), SP
	RET
