#include "textflag.h"

TEXT ·swapFloatMode(SB), NOSPLIT, $0-16
	MRS  FPCR, R0
	MOVD R0, before+8(FP)
	MOVD mode+0(FP), R0
	MSR  R0, FPCR
	RET

TEXT ·relax(SB), NOSPLIT, $0-0
	YIELD
	RET
