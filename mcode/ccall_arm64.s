#include "go_asm.h"
#include "textflag.h"

#define SYS_write 64
#define SYS_exit_group 94

#define GENERAL(n) (CRegisters_General+8*n)
#define FLOATING(n) (CRegisters_Floating+16*n)
#define SAVED(n) (callbackFrame_saved+8*n)
#define FRAME ((callbackFrame__size+15)&~15)

#define BACK_TO_GO(ctx) \
	MOVD ZR, (Context_crossing+crossing_thread)(ctx); \
	MOVD (Context_crossing+crossing_goFrame)(ctx), R29; \
	MOVD (Context_crossing+crossing_goLink)(ctx), R30; \
	MOVD (Context_crossing+crossing_goG)(ctx), g; \
	MOVD Context_goStack(ctx), R9; \
	MOVD R9, RSP; \
	RET

// The assembler borrows R27, which C expects back, for an offset that an instruction cannot hold.
// So the floating-point registers go through a base of their own.

// func runC(ctx *Context, fn, sp uintptr)
TEXT ·runC(SB), NOSPLIT|NOFRAME, $0-24
	MOVD ctx+0(FP), R19
	MOVD fn+8(FP), R16
	MOVD sp+16(FP), R10
	MOVD RSP, R9
	MOVD R9, Context_goStack(R19)
	MOVD R29, (Context_crossing+crossing_goFrame)(R19)
	MOVD R30, (Context_crossing+crossing_goLink)(R19)
	MOVD g, (Context_crossing+crossing_goG)(R19)
	MRS TPIDR_EL0, R9
	MOVD R9, (Context_crossing+crossing_thread)(R19)
	MOVD R10, RSP
	CBZ R16, resume

	ADD $(Context_crossing+crossing_C), R19, R20
	ADD $FLOATING(0), R20, R21
	LDP GENERAL(0)(R20), (R0, R1)
	LDP GENERAL(2)(R20), (R2, R3)
	LDP GENERAL(4)(R20), (R4, R5)
	LDP GENERAL(6)(R20), (R6, R7)
	MOVD GENERAL(8)(R20), R8
	FLDPQ 0(R21), (F0, F1)
	FLDPQ 32(R21), (F2, F3)
	FLDPQ 64(R21), (F4, F5)
	FLDPQ 96(R21), (F6, F7)
	CALL (R16)
	STP (R0, R1), GENERAL(0)(R20)
	FSTPQ (F0, F1), 0(R21)
	FSTPQ (F2, F3), 32(R21)
	MOVD ZR, (Context_crossing+crossing_suspended)(R19)
	BACK_TO_GO(R19)

resume:
	ADD $FLOATING(0), R10, R11
	LDP GENERAL(0)(R10), (R0, R1)
	FLDPQ 0(R11), (F0, F1)
	FLDPQ 32(R11), (F2, F3)
	LDP SAVED(0)(R10), (R19, R20)
	LDP SAVED(2)(R10), (R21, R22)
	LDP SAVED(4)(R10), (R23, R24)
	LDP SAVED(6)(R10), (R25, R26)
	LDP SAVED(8)(R10), (R27, g)
	LDP SAVED(10)(R10), (R29, R30)
	FLDPD SAVED(12)(R10), (F8, F9)
	FLDPD SAVED(14)(R10), (F10, F11)
	FLDPD SAVED(16)(R10), (F12, F13)
	FLDPD SAVED(18)(R10), (F14, F15)
	ADD $FRAME, R10
	MOVD R10, RSP
	RET

TEXT thunk<>(SB), NOSPLIT|NOFRAME, $0-0
self:
	ADR self, R16
	MOVD thunk_entry(R16), R17
	JMP (R17)

// suspend returns to Go where an upcall is refused. The callbackFrame is at SP.
TEXT suspend<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVD RSP, R10
	MOVD R10, (Context_crossing+crossing_suspended)(R17)
	BACK_TO_GO(R17)

TEXT entry<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVD thunk_context(R16), R17
	MRS TPIDR_EL0, R9
	MOVD (Context_crossing+crossing_thread)(R17), R10
	CMP R9, R10
	BNE stray
	MOVD RSP, R9
	SUB $FRAME, R9, R10
	MOVD R10, RSP
	ADD $FLOATING(0), R10, R11
	STP (R0, R1), GENERAL(0)(R10)
	STP (R2, R3), GENERAL(2)(R10)
	STP (R4, R5), GENERAL(4)(R10)
	STP (R6, R7), GENERAL(6)(R10)
	MOVD R8, GENERAL(8)(R10)
	FSTPQ (F0, F1), 0(R11)
	FSTPQ (F2, F3), 32(R11)
	FSTPQ (F4, F5), 64(R11)
	FSTPQ (F6, F7), 96(R11)
	STP (R19, R20), SAVED(0)(R10)
	STP (R21, R22), SAVED(2)(R10)
	STP (R23, R24), SAVED(4)(R10)
	STP (R25, R26), SAVED(6)(R10)
	STP (R27, g), SAVED(8)(R10)
	STP (R29, R30), SAVED(10)(R10)
	FSTPD (F8, F9), SAVED(12)(R10)
	FSTPD (F10, F11), SAVED(14)(R10)
	FSTPD (F12, F13), SAVED(16)(R10)
	FSTPD (F14, F15), SAVED(18)(R10)
	MOVD R9, CRegisters_Stack(R10)
	MOVD thunk_index(R16), R9
	MOVD R9, callbackFrame_index(R10)
	MOVD R10, R11
	MOVD R17, R1
	MOVD $·serveFrame(SB), R10
	MOVD (R10), R10
	MOVD $suspend<>(SB), R12
	CALL ·upcallEntry(SB)
	MOVD RSP, R10
	ADD $FLOATING(0), R10, R11
	LDP GENERAL(0)(R10), (R0, R1)
	FLDPQ 0(R11), (F0, F1)
	FLDPQ 32(R11), (F2, F3)
	LDP SAVED(10)(R10), (R29, R30)
	ADD $FRAME, R10
	MOVD R10, RSP
	RET

stray:
	MOVD $2, R0
	MOVD ·strayCallback+0(SB), R1
	MOVD ·strayCallback+8(SB), R2
	MOVD $SYS_write, R8
	SVC
	MOVD $1, R0
	MOVD $SYS_exit_group, R8
	SVC
	UNDEF

// func callbackCode() (template *[16]byte, entry uintptr)
TEXT ·callbackCode(SB), NOSPLIT, $0-16
	MOVD $thunk<>(SB), R0
	MOVD R0, template+0(FP)
	MOVD $entry<>(SB), R0
	MOVD R0, entry+8(FP)
	RET
