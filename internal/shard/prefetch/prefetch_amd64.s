#include "textflag.h"

// func lines(p unsafe.Pointer, n int64)
TEXT ·lines(SB), NOSPLIT, $0-16
	MOVQ p+0(FP), AX
	MOVQ n+8(FP), CX
	ADDQ AX, CX
	ANDQ $-64, AX

line:
	PREFETCHT0 (AX)
	ADDQ       $64, AX
	CMPQ       AX, CX
	JB         line
	RET

// func ranges(data []byte, rs []storage.Range, most int64)
TEXT ·ranges(SB), NOSPLIT, $0-56
	MOVQ data_base+0(FP), DI
	MOVQ data_len+8(FP), R8
	MOVQ rs_base+24(FP), SI
	MOVQ rs_len+32(FP), DX
	MOVQ most+48(FP), BX
	JMP  more

next:
	MOVQ    (SI), AX
	MOVQ    8(SI), CX
	ADDQ    $16, SI
	CMPQ    AX, R8
	JAE     more
	CMPQ    CX, BX
	CMOVQHI BX, CX
	ADDQ    DI, AX
	ADDQ    AX, CX
	ANDQ    $-64, AX

line:
	PREFETCHT0 (AX)
	ADDQ       $64, AX
	CMPQ       AX, CX
	JB         line

more:
	DECQ DX
	JGE  next
	RET
