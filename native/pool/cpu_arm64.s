#include "textflag.h"

TEXT ·setDefaultFloatMode(SB), NOSPLIT, $0-0
	MSR ZR, FPCR
	RET

TEXT ·relax(SB), NOSPLIT, $0-0
	YIELD
	RET
