#include "textflag.h"

// func lines(p unsafe.Pointer, n int64)
TEXT ·lines(SB), NOSPLIT, $0-16
	MOVD p+0(FP), R0
	MOVD n+8(FP), R1
	ADD  R0, R1
	AND  $-64, R0

line:
	PRFM (R0), PLDL1KEEP
	ADD  $64, R0
	CMP  R1, R0
	BLO  line
	RET

// func ranges(data []byte, rs []storage.Range, most int64)
TEXT ·ranges(SB), NOSPLIT, $0-56
	MOVD data_base+0(FP), R2
	MOVD data_len+8(FP), R6
	MOVD rs_base+24(FP), R3
	MOVD rs_len+32(FP), R4
	MOVD most+48(FP), R5
	B    more

next:
	LDP.P 16(R3), (R0, R1)
	CMP   R6, R0
	BHS   more
	CMP   R5, R1
	CSEL  HI, R5, R1, R1
	ADD   R2, R0
	ADD   R0, R1
	AND   $-64, R0

line:
	PRFM (R0), PLDL1KEEP
	ADD  $64, R0
	CMP  R1, R0
	BLO  line

more:
	SUBS $1, R4
	BGE  next
	RET
