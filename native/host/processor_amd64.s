#include "textflag.h"

TEXT ·swapFloatMode(SB), NOSPLIT, $8-16
	STMXCSR (SP)
	MOVL    (SP), AX
	MOVQ    AX, before+8(FP)
	MOVQ    mode+0(FP), AX
	MOVL    AX, (SP)
	LDMXCSR (SP)
	RET

TEXT ·relax(SB), NOSPLIT, $0-0
	PAUSE
	RET
