//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// OUTPUTS finishes two mirrored outputs of PASS, from their even part in first
// and the weights of their odd part.
#define OUTPUTS(offset, shift, first, second) \
	VPMADDWD offset(R8), Y10, Y8    \
	VPMADDWD offset+32(R8), Y11, Y9 \
	VPADDD   Y9, Y8, Y8             \
	VPSUBD   Y8, first, second      \
	VPADDD   Y8, first, first       \
	VPSRAD   $shift, first, first   \
	VPSRAD   $shift, second, second

// PASS does eight transforms side by side. It takes pairs of 16-bit inputs, (0, 4)
// in Y8, (2, 6) in Y9, (1, 3) in Y10 and (5, 7) in Y11, and leaves 16-bit outputs
// 0 and 1 in Y0, 2 and 3 in Y2, and so on.
#define PASS(bias, shift) \
	VPMADDWD  (R8), Y8, Y4   \
	VPMADDWD  32(R8), Y8, Y5 \
	VPMADDWD  64(R8), Y9, Y6 \
	VPMADDWD  96(R8), Y9, Y7 \
	VPADDD    bias, Y4, Y4   \
	VPADDD    bias, Y5, Y5   \
	VPADDD    Y6, Y4, Y0     \
	VPADDD    Y7, Y5, Y1     \
	VPSUBD    Y7, Y5, Y2     \
	VPSUBD    Y6, Y4, Y3     \
	OUTPUTS(128, shift, Y0, Y7) \
	OUTPUTS(192, shift, Y1, Y6) \
	OUTPUTS(256, shift, Y2, Y5) \
	OUTPUTS(320, shift, Y3, Y4) \
	VPACKSSDW Y1, Y0, Y0     \
	VPACKSSDW Y3, Y2, Y2     \
	VPACKSSDW Y5, Y4, Y4     \
	VPACKSSDW Y7, Y6, Y6

// A shuffle that transposes 4 by 4 bytes.
DATA transpose<>+0(SB)/8, $0x0d0905010c080400
DATA transpose<>+8(SB)/8, $0x0f0b07030e0a0602
GLOBL transpose<>(SB), RODATA|NOPTR, $16

// func inverseDCTAVX2(dst []byte, stride, gap int, blocks []block, step int, quant *block)
TEXT ·inverseDCTAVX2(SB), NOSPLIT, $0-80
	MOVQ           dst_base+0(FP), DI
	MOVQ           stride+24(FP), BX
	LEAQ           (BX)(BX*2), R11
	MOVQ           blocks_base+40(FP), SI
	MOVQ           blocks_len+48(FP), CX
	SHLQ           $7, CX
	ADDQ           SI, CX                 // the end of blocks
	MOVQ           step+64(FP), R10
	SHLQ           $7, R10
	MOVQ           quant+72(FP), R9
	LEAQ           ·weights(SB), R8
	MOVL           $const_columnBias, AX
	VMOVD          AX, X12
	VPBROADCASTD   X12, Y12
	MOVL           $const_rowBias, AX
	VMOVD          AX, X13
	VPBROADCASTD   X13, Y13
	VBROADCASTI128 transpose<>(SB), Y14

loop:
	VMOVDQU (SI), Y8
	VMOVDQU 32(SI), Y9
	VMOVDQU 64(SI), Y10
	VMOVDQU 96(SI), Y11
	VPMULLW (R9), Y8, Y8
	VPMULLW 32(R9), Y9, Y9
	VPMULLW 64(R9), Y10, Y10
	VPMULLW 96(R9), Y11, Y11
	PASS(Y12, const_columnShift)

	// The columns are already in pairs. Gather each pair from the eight rows.
	VSHUFPS    $0x88, Y2, Y0, Y1
	VSHUFPS    $0xdd, Y2, Y0, Y3
	VSHUFPS    $0x88, Y6, Y4, Y5
	VSHUFPS    $0xdd, Y6, Y4, Y7
	VPERM2I128 $0x20, Y5, Y1, Y8
	VPERM2I128 $0x20, Y7, Y3, Y9
	VPERM2I128 $0x31, Y5, Y1, Y10
	VPERM2I128 $0x31, Y7, Y3, Y11
	PASS(Y13, const_rowShift)

	// Clamp to bytes, and turn columns into rows.
	VPACKUSWB    Y2, Y0, Y0
	VPACKUSWB    Y6, Y4, Y4
	VPSHUFB      Y14, Y0, Y0
	VPSHUFB      Y14, Y4, Y4
	VPUNPCKLDQ   Y4, Y0, Y1       // rows 0, 1, 4 and 5
	VPUNPCKHDQ   Y4, Y0, Y2       // rows 2, 3, 6 and 7
	VEXTRACTI128 $1, Y1, X3
	VEXTRACTI128 $1, Y2, X4
	LEAQ         (DI)(BX*4), DX
	VMOVQ        X1, (DI)
	VMOVHPS      X1, (DI)(BX*1)
	VMOVQ        X2, (DI)(BX*2)
	VMOVHPS      X2, (DI)(R11*1)
	VMOVQ        X3, (DX)
	VMOVHPS      X3, (DX)(BX*1)
	VMOVQ        X4, (DX)(BX*2)
	VMOVHPS      X4, (DX)(R11*1)

	ADDQ gap+32(FP), DI
	ADDQ R10, SI
	CMPQ SI, CX
	JB   loop
	VZEROUPPER
	RET
