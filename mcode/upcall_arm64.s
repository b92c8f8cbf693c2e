#include "go_asm.h"
#include "funcdata.h"
#include "textflag.h"

#define CROSSING(field) (Context_crossing+field)
#define SAVED(n) (upcallFrame_saved+8*n)
#define FRAME ((upcallFrame__size+15)&~15)

TEXT ·upcallEntry(SB), NOSPLIT|NOFRAME, $0-0
	MOVBU CROSSING(crossing_Shared)(R17), R9
	CBNZ R9, refuse
	MRS TPIDR_EL0, R9
	MOVD CROSSING(crossing_thread)(R17), R13
	CMP R9, R13
	BNE refuse
	MOVD RSP, R15
	SUB $FRAME, R15
	AND $-const_cStackAlign, R15, R13
	MOVD Context_cStack(R17), R14
	SUB R13, R14
	MOVD $const_cStackSize, R9
	CMP R9, R14
	BHI refuse

	MOVD R15, RSP
	MOVD R14, upcallFrame_lowered(R15)
	MOVD R13, Context_cStack(R17)
	MOVD CROSSING(crossing_cStackUse)(R17), R9
	ADD R14, R9
	MOVD R9, CROSSING(crossing_cStackUse)(R17)
	STP (R19, R20), SAVED(0)(R15)
	STP (R21, R22), SAVED(2)(R15)
	STP (R23, R24), SAVED(4)(R15)
	STP (R25, R26), SAVED(6)(R15)
	STP (R27, g), SAVED(8)(R15)
	STP (R29, R30), SAVED(10)(R15)
	FSTPD (F8, F9), SAVED(12)(R15)
	FSTPD (F10, F11), SAVED(14)(R15)
	FSTPD (F12, F13), SAVED(16)(R15)
	FSTPD (F14, F15), SAVED(18)(R15)
	MOVD ZR, CROSSING(crossing_thread)(R17)
	MOVD CROSSING(crossing_goFrame)(R17), R29
	MOVD CROSSING(crossing_goLink)(R17), R30
	MOVD CROSSING(crossing_goG)(R17), g
	MOVD Context_goStack(R17), R9
	MOVD R9, RSP
	MOVD R11, R0
	MOVD R10, R26
	JMP ·upcall(SB)

refuse:
	JMP (R12)

// func upcall(ctx *Context, fn, sp uintptr)
// Its arguments are those of the runC that it replaces. The frame has room for the callee to spill its own.
TEXT ·upcall(SB), NOSPLIT, $56-24
	NO_LOCAL_POINTERS
	MOVD R15, 56(RSP)
	MOVD (R26), R9
	CALL (R9)
	MOVD ctx+0(FP), R17
	MOVD 56(RSP), R15
	RET resume<>(SB)

TEXT resume<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVD RSP, R9
	MOVD R9, Context_goStack(R17)
	MOVD R29, CROSSING(crossing_goFrame)(R17)
	MOVD R30, CROSSING(crossing_goLink)(R17)
	MOVD g, CROSSING(crossing_goG)(R17)
	MOVD upcallFrame_lowered(R15), R14
	MOVD Context_cStack(R17), R9
	ADD R14, R9
	MOVD R9, Context_cStack(R17)
	MOVD CROSSING(crossing_cStackUse)(R17), R9
	SUB R14, R9
	MOVD R9, CROSSING(crossing_cStackUse)(R17)
	MRS TPIDR_EL0, R9
	MOVD R9, CROSSING(crossing_thread)(R17)
	LDP SAVED(0)(R15), (R19, R20)
	LDP SAVED(2)(R15), (R21, R22)
	LDP SAVED(4)(R15), (R23, R24)
	LDP SAVED(6)(R15), (R25, R26)
	LDP SAVED(8)(R15), (R27, g)
	LDP SAVED(10)(R15), (R29, R30)
	FLDPD SAVED(12)(R15), (F8, F9)
	FLDPD SAVED(14)(R15), (F10, F11)
	FLDPD SAVED(16)(R15), (F12, F13)
	FLDPD SAVED(18)(R15), (F14, F15)
	ADD $FRAME, R15
	MOVD R15, RSP
	RET
