#include "textflag.h"

#define SYS_rt_sigreturn 15

TEXT flagHandler<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVQ ·flagged+0(SB), AX
	MOVL ·flagged+8(SB), CX
	LOCK
	ORL CX, (AX)
	RET

TEXT restorer<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVQ $SYS_rt_sigreturn, AX
	SYSCALL
	UNDEF

// func flagCode() (handler, restorer uintptr)
TEXT ·flagCode(SB), NOSPLIT, $0-16
	LEAQ flagHandler<>(SB), AX
	MOVQ AX, handler+0(FP)
	LEAQ restorer<>(SB), AX
	MOVQ AX, restorer+8(FP)
	RET
