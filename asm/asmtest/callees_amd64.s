#include "textflag.h"

// These follow the C convention, and match the models in world.go. Each ends by ruining every register
// that it may, and traps on a misaligned stack.

TEXT finish<>(SB), NOSPLIT|NOFRAME, $0-0
	LEAQ 8(SP), CX
	TESTQ $15, CX
	JZ aligned
	UD2

aligned:
	MOVQ CX, DX
	MOVQ CX, SI
	MOVQ CX, DI
	MOVQ CX, R8
	MOVQ CX, R9
	MOVQ CX, R10
	MOVQ CX, R11
#define RUIN(a, b, c) MOVQ CX, a; MOVQ CX, b; MOVQ CX, c
	RUIN(X1, X2, X3)
	RUIN(X4, X5, X6)
	RUIN(X7, X8, X9)
	RUIN(X10, X11, X12)
	RUIN(X13, X14, X15)
	RET

TEXT words<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVQ DI, AX
	SUBQ SI, AX
	XORQ DX, AX
	ADDQ CX, AX
	XORQ R8, AX
	SUBQ R9, AX
	XORPS X0, X0
	JMP finish<>(SB)

TEXT floats<>(SB), NOSPLIT|NOFRAME, $0-0
	TESTL DI, DI
	JMI first
	MOVAPS X1, X0

first:
	JMP finish<>(SB)

TEXT accumulate<>(SB), NOSPLIT|NOFRAME, $0-0
	ADDQ SI, (DI)
	XORPS X0, X0
	JMP finish<>(SB)

// func cAddresses() (words, floats, accumulate uintptr)
TEXT ·cAddresses(SB), NOSPLIT, $0-24
	LEAQ words<>(SB), AX
	MOVQ AX, words+0(FP)
	LEAQ floats<>(SB), AX
	MOVQ AX, floats+8(FP)
	LEAQ accumulate<>(SB), AX
	MOVQ AX, accumulate+16(FP)
	RET
