#include "textflag.h"

// func prefetch(objects *[batchSize]Address, n int)
TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVQ objects+0(FP), SI
	MOVQ n+8(FP), CX

next:
	MOVQ       (SI), AX
	PREFETCHT0 (AX)
	PREFETCHT0 64(AX)
	ADDQ       $8, SI
	DECQ       CX
	JGT        next
	RET
