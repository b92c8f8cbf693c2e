#include "go_asm.h"
#include "funcdata.h"
#include "textflag.h"

#define savedBase (const_upcallSpillSize+0)(SP)
#define savedResume (const_upcallSpillSize+8)(SP)
#define savedFrame (const_upcallSpillSize+16)(SP)

// func Enter(ctx *Context, code, base uintptr)
TEXT ·Enter(SB), 0, $272-24
	NO_LOCAL_POINTERS
	MOVQ (TLS), DX
	MOVQ ctx+0(FP), R15
	MOVQ code+8(FP), R12
	MOVQ DX, Context_goroutine(R15)
	MOVQ base+16(FP), R14
	CALL R12
	TESTQ DX, DX
	JNZ upcall
	RET

upcall:
	MOVQ R14, savedBase
	MOVQ R12, savedResume
	LEAQ savedFrame, BP
	MOVQ (TLS), R14
	XORPS X15, X15
	MOVQ R15, AX
	CALL DX
	MOVQ ctx+0(FP), R15
	MOVQ R14, Context_goroutine(R15) // The callee may have lent the context to another goroutine.
	MOVQ savedBase, R14
	MOVQ savedResume, R12
	CALL R12
	TESTQ DX, DX
	JNZ upcall
	RET

// func CallMath(ctx *Context, fn uintptr, x, y float64) float64
TEXT ·CallMath(SB), NOSPLIT|NOFRAME, $0-40
	MOVQ ctx+0(FP), AX
	MOVQ Context_cStack(AX), CX
	TESTQ CX, CX
	JZ first
	MOVQ fn+8(FP), AX
	MOVSD x+16(FP), X0
	MOVSD y+24(FP), X1
	MOVQ SP, BX
	MOVQ CX, SP
	CALL AX
	MOVQ BX, SP
	MOVSD X0, ret+32(FP)
	RET

first:
	JMP ·firstCallMath(SB)

// The two probes are native code that leaves with exit 1 and exit 2.
TEXT probeOne<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVL $1, Context_Exit(R15)
	XORL DX, DX
	RET

TEXT probeTwo<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVL $2, Context_Exit(R15)
	XORL DX, DX
	RET

// func probes() (one, two uintptr)
TEXT ·probes(SB), NOSPLIT, $0-16
	LEAQ probeOne<>(SB), AX
	MOVQ AX, one+0(FP)
	LEAQ probeTwo<>(SB), AX
	MOVQ AX, two+8(FP)
	RET

// func flushInstructions(start, end uintptr)
// Instruction fetch sees stores by physical address, and Enter's indirect call orders the two.
TEXT ·flushInstructions(SB), NOSPLIT, $0-16
	RET
