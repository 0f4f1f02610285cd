#include "textflag.h"

TEXT ·setDefaultFloatMode(SB), NOSPLIT, $8-0
	MOVL    $0x1f80, (SP)
	LDMXCSR (SP)
	RET

TEXT ·relax(SB), NOSPLIT, $0-0
	PAUSE
	RET
