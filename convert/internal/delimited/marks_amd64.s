//go:build !purego

#include "textflag.h"

// SPREAD fills the vector y, whose lower half is x, with the low byte of AX.
#define SPREAD(x, y) \
	VMOVD        AX, x \
	VPBROADCASTB x, y

// MARK sets a bit of r for each of the 32 bytes at offset(SI) that is in Y0 to Y3.
#define MARK(offset, r) \
	VMOVDQU   offset(SI), Y4 \
	VPCMPEQB  Y4, Y0, Y5     \
	VPCMPEQB  Y4, Y1, Y6     \
	VPCMPEQB  Y4, Y2, Y7     \
	VPCMPEQB  Y4, Y3, Y4     \
	VPOR      Y5, Y6, Y5     \
	VPOR      Y7, Y4, Y4     \
	VPOR      Y5, Y4, Y4     \
	VPMOVMSKB Y4, r

// func markBlocksAVX2(marks []uint64, text []byte, sep, quote byte)
TEXT ·markBlocksAVX2(SB), NOSPLIT, $0-50
	MOVQ    marks_base+0(FP), DI
	MOVQ    marks_len+8(FP), CX
	MOVQ    text_base+24(FP), SI
	MOVBLZX sep+48(FP), AX
	SPREAD(X0, Y0)
	MOVBLZX quote+49(FP), AX
	SPREAD(X1, Y1)
	MOVL    $0x0a, AX
	SPREAD(X2, Y2)
	MOVL    $0x0d, AX
	SPREAD(X3, Y3)
	TESTQ   CX, CX
	JZ      done

loop:
	MARK(0, AX)
	MARK(32, BX)
	MOVL AX, (DI)
	MOVL BX, 4(DI)
	ADDQ $64, SI
	ADDQ $8, DI
	DECQ CX
	JNZ  loop

done:
	VZEROUPPER
	RET
