#include "textflag.h"

// These follow the C convention, and match the models in world.go. Each ends by ruining every register
// that it may, and traps on a misaligned stack, which an emulator would let pass.

TEXT finish<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVD RSP, R1
	TST $15, R1
	BEQ aligned
	UNDEF

aligned:
#define RUIN(a, b, c, d) MOVD R1, a; MOVD R1, b; MOVD R1, c; MOVD R1, d
	RUIN(R2, R3, R4, R5)
	RUIN(R6, R7, R8, R9)
	RUIN(R10, R11, R12, R13)
	RUIN(R14, R15, R16, R17)
#define RUIN_FLOATS(a, b, c, d) FMOVD R1, a; FMOVD R1, b; FMOVD R1, c; FMOVD R1, d
	RUIN_FLOATS(F1, F2, F3, F4)
	RUIN_FLOATS(F4, F5, F6, F7)
	RUIN_FLOATS(F16, F17, F18, F19)
	RUIN_FLOATS(F20, F21, F22, F23)
	RUIN_FLOATS(F24, F25, F26, F27)
	RUIN_FLOATS(F28, F29, F30, F31)
	RET

TEXT words<>(SB), NOSPLIT|NOFRAME, $0-0
	SUB R1, R0
	EOR R2, R0
	ADD R3, R0
	EOR R4, R0
	SUB R5, R0
	FMOVD ZR, F0
	JMP finish<>(SB)

TEXT floats<>(SB), NOSPLIT|NOFRAME, $0-0
	CMPW $0, R0
	FCSELD LT, F0, F1, F0
	JMP finish<>(SB)

TEXT accumulate<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVD (R0), R2
	ADD R1, R2
	MOVD R2, (R0)
	FMOVD ZR, F0
	JMP finish<>(SB)

// func cAddresses() (words, floats, accumulate uintptr)
TEXT ·cAddresses(SB), NOSPLIT, $0-24
	MOVD $words<>(SB), R0
	MOVD R0, words+0(FP)
	MOVD $floats<>(SB), R0
	MOVD R0, floats+8(FP)
	MOVD $accumulate<>(SB), R0
	MOVD R0, accumulate+16(FP)
	RET
