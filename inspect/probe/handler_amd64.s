#include "textflag.h"

#define SYS_rt_sigreturn 15

// The kernel restores every register afterwards.
TEXT handler<>(SB), NOSPLIT|TOPFRAME, $16-0
	MOVQ SI, 0(SP)
	MOVQ DX, 8(SP)
	CALL ·capture(SB)
	RET

TEXT restorer<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVQ $SYS_rt_sigreturn, AX
	SYSCALL
	UNDEF

// func stubs() (handler, restorer uintptr)
TEXT ·stubs(SB), NOSPLIT, $0-16
	LEAQ handler<>(SB), AX
	MOVQ AX, handler+0(FP)
	LEAQ restorer<>(SB), AX
	MOVQ AX, restorer+8(FP)
	RET

// func enterAddress() uintptr
TEXT ·enterAddress(SB), NOSPLIT, $0-8
	LEAQ moontrace∕mcode·Enter(SB), AX
	MOVQ AX, ret+0(FP)
	RET

// func publish(word *uint64, value uint64)
TEXT ·publish(SB), NOSPLIT, $0-16
	MOVQ word+0(FP), AX
	MOVQ value+8(FP), CX
	MOVQ CX, (AX)
	RET
