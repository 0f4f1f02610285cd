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

// Steps of 16 bytes reach every cache line, whose size some systems do not let a program read.
TEXT ·publishCode(SB), NOSPLIT, $0-24
	MOVD pages_base+0(FP), R0
	MOVD pages_len+8(FP), R1
	ADD  R0, R1
	MOVD R0, R2

clean:
	DC  CVAU, R2
	ADD $16, R2
	CMP R1, R2
	BLO clean
	DSB $11

invalidate:
	WORD $0xd50b7520 // IC IVAU, R0, which the assembler lacks
	ADD  $16, R0
	CMP  R1, R0
	BLO  invalidate
	DSB  $11
	ISB  $15
	RET
