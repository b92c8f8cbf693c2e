#include "textflag.h"

#define SYS_rt_sigreturn 139

TEXT flagHandler<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVD ·flagged+0(SB), R0
	MOVWU ·flagged+8(SB), R1

again:
	LDAXRW (R0), R2
	ORRW R1, R2
	STLXRW R2, (R0), R3
	CBNZW R3, again
	RET

TEXT restorer<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVD $SYS_rt_sigreturn, R8
	SVC
	UNDEF

// func flagCode() (handler, restorer uintptr)
TEXT ·flagCode(SB), NOSPLIT, $0-16
	MOVD $flagHandler<>(SB), R0
	MOVD R0, handler+0(FP)
	MOVD $restorer<>(SB), R0
	MOVD R0, restorer+8(FP)
	RET
