#include "textflag.h"

#define SYS_rt_sigreturn 139

// The kernel restores every register afterwards.
TEXT handler<>(SB), NOSPLIT|TOPFRAME, $24-0
	MOVD R1, 8(RSP)
	MOVD R2, 16(RSP)
	CALL ·capture(SB)
	RET

TEXT restorer<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVD $SYS_rt_sigreturn, R8
	SVC
	UNDEF

// func stubs() (handler, restorer uintptr)
TEXT ·stubs(SB), NOSPLIT, $0-16
	MOVD $handler<>(SB), R0
	MOVD R0, handler+0(FP)
	MOVD $restorer<>(SB), R0
	MOVD R0, restorer+8(FP)
	RET

// func enterAddress() uintptr
TEXT ·enterAddress(SB), NOSPLIT, $0-8
	MOVD $moontrace∕mcode·Enter(SB), R0
	MOVD R0, ret+0(FP)
	RET

// func publish(word *uint64, value uint64)
TEXT ·publish(SB), NOSPLIT, $0-16
	MOVD word+0(FP), R0
	MOVD value+8(FP), R1
	STLR R1, (R0)
	RET
