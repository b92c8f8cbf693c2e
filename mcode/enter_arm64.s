#include "go_asm.h"
#include "funcdata.h"
#include "textflag.h"

#define INNER_SHAREABLE $11
#define FULL_SYSTEM $15

// The link register takes the first word of the frame.
#define savedBase (const_upcallSpillSize+8)(RSP)
#define savedResume (const_upcallSpillSize+16)(RSP)

// A write ends with an ISB on the writing thread alone. Go may have moved the goroutine to another since,
// which needs its own before it runs the new code. So there is one whenever the thread or the count of writes
// has changed. The count goes above the thread's 48 bits.
#define RUN_CODE \
	MOVD ·writes(SB), R1; \
	MOVD const_threadOffset(g), R2; \
	ADD R1<<48, R2, R1; \
	MOVD Context_synchronized(R26), R2; \
	CMP R1, R2; \
	BEQ 3(PC); \
	ISB FULL_SYSTEM; \
	MOVD R1, Context_synchronized(R26); \
	MOVD $const_PinnedConstant, R27; \
	CALL (R17)

// func Enter(ctx *Context, code, base uintptr)
TEXT ·Enter(SB), 0, $272-24
	NO_LOCAL_POINTERS
	MOVD ctx+0(FP), R26
	MOVD code+8(FP), R17
	MOVD base+16(FP), R25
	RUN_CODE
	CBNZ R16, upcall
	RET

upcall:
	MOVD R25, savedBase
	MOVD R17, savedResume
	MOVD R26, R0
	CALL (R16)
	MOVD ctx+0(FP), R26
	MOVD savedBase, R25
	MOVD savedResume, R17
	RUN_CODE
	CBNZ R16, upcall
	RET

// func CallMath(ctx *Context, fn uintptr, x, y float64) float64
TEXT ·CallMath(SB), NOSPLIT|NOFRAME, $0-40
	MOVD ctx+0(FP), R0
	MOVD Context_cStack(R0), R1
	CBZ R1, first
	MOVD fn+8(FP), R0
	FMOVD x+16(FP), F0
	FMOVD y+24(FP), F1
	MOVD RSP, R19
	MOVD R30, R20
	MOVD R1, RSP
	CALL (R0)
	MOVD R19, RSP
	MOVD R20, R30
	FMOVD F0, ret+32(FP)
	RET

first:
	JMP ·firstCallMath(SB)

// The two probes are native code that leaves with exit 1 and exit 2.
TEXT probeOne<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVW $1, R0
	MOVW R0, Context_Exit(R26)
	MOVD ZR, R16
	RET

TEXT probeTwo<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVW $2, R0
	MOVW R0, Context_Exit(R26)
	MOVD ZR, R16
	RET

// func probes() (one, two uintptr)
TEXT ·probes(SB), NOSPLIT, $0-16
	MOVD $probeOne<>(SB), R0
	MOVD R0, one+0(FP)
	MOVD $probeTwo<>(SB), R0
	MOVD R0, two+8(FP)
	RET

#define IC_IVAU_R2 WORD $0xd50b7522 // Go's assembler has no IC.

// func flushInstructions(start, end uintptr)
// CTR_EL0 gives the logarithms of the line sizes in words: bits 16-19 for data, 0-3 for instructions.
// Bit 28 (IDC) makes the cleaning needless, and bit 29 (DIC) the invalidation.
TEXT ·flushInstructions(SB), NOSPLIT, $0-16
	MOVD start+0(FP), R0
	MOVD end+8(FP), R1
	MRS CTR_EL0, R3
	MOVD $4, R4
	TBNZ $28, R3, cleaned
	UBFX $16, R3, $4, R5
	LSL R5, R4, R5
	NEG R5, R2
	AND R0, R2

clean:
	DC CVAU, R2
	ADD R5, R2
	CMP R1, R2
	BLO clean

cleaned:
	DSB INNER_SHAREABLE
	TBNZ $29, R3, invalidated
	AND $15, R3, R5
	LSL R5, R4, R5
	NEG R5, R2
	AND R0, R2

invalidate:
	IC_IVAU_R2
	ADD R5, R2
	CMP R1, R2
	BLO invalidate
	DSB INNER_SHAREABLE

invalidated:
	ISB FULL_SYSTEM
	RET
