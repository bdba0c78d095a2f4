//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "huffman_amd64.h"

// STORE reads the entry's value into the block.
#define STORE \
	VALUE                     \
	MOVBLZX 63(R9)(CX*1), R11 \
	MOVW    DX, (DI)(R11*2)

// COEFFICIENT reads one that has a short code and is not the last. One branch
// catches all else, since the other advances lead past the end of the block.
#define COEFFICIENT \
	LOOKUP       \
	ADDQ R10, CX \
	JGE  other   \
	STORE

// func readBlocksBMI(blocks []block, coders []coder, stream []byte, at uint) uint
//
// DI is the block, R13 its coder, CX the last coefficient's index less 63, and R9 slots.
TEXT ·readBlocksBMI(SB), NOSPLIT, $24-88
	MOVQ   blocks_base+0(FP), DI
	MOVQ   blocks_len+8(FP), AX
	SHLQ   $7, AX
	ADDQ   DI, AX
	MOVQ   AX, blocksEnd-8(SP)
	MOVQ   coders_base+24(FP), R13
	MOVQ   coders_len+32(FP), AX
	IMULQ  $coder__size, AX
	ADDQ   R13, AX
	MOVQ   AX, codersEnd-16(SP)
	MOVQ   stream_base+48(FP), SI
	MOVQ   stream_len+56(FP), AX
	LEAQ   (8-const_slack)(SI)(AX*1), AX
	MOVQ   AX, limit-24(SP)                    // SI runs up to 8 bytes ahead of the position.
	LEAQ   ·slots(SB), R9
	VPXOR  Y0, Y0, Y0
	MOVQ   at+72(FP), DX
	SEEK

block:
	VMOVDQU Y0, (DI)
	VMOVDQU Y0, 32(DI)
	VMOVDQU Y0, 64(DI)
	VMOVDQU Y0, 96(DI)
	MOVQ    coder_dc(R13), R8
	REFILL
	LOOKUP
	CMPL    R10, $const_longCode
	JEQ     longDC

dc:
	VALUE
	MOVQ    coder_component(R13), R10
	MOVWLZX component_lastDC(R10), R11
	ADDL    R11, DX
	MOVW    DX, component_lastDC(R10)
	MOVW    DX, (DI)
	MOVQ    coder_ac(R13), R8
	MOVQ    $-63, CX

	// A short code and its value take at most 24 bits, and a long one 31.
	PCALIGN $32

ac:
	REFILL
	COEFFICIENT
	COEFFICIENT
	JMP ac

other:
	CMPL R10, $const_endOfBlock
	JNE  rare
	SKIP(R11)

next:
	CMPQ    SI, limit-24(SP)
	JA      fail
	ADDQ    $coder__size, R13
	CMPQ    R13, codersEnd-16(SP)
	CMOVQEQ coders_base+24(FP), R13
	ADDQ    $128, DI
	CMPQ    DI, blocksEnd-8(SP)
	JB      block
	MOVQ    stream_base+48(FP), AX
	TELL(AX)
	MOVQ    DX, ret+80(FP)
	VZEROUPPER
	RET

rare:
	CMPL R10, $const_longCode
	JNE  last
	SUBQ R10, CX
	LOOKUP_LONG
	ADDQ R10, CX
	JGE  other
	STORE
	JMP  ac

last:
	TESTQ CX, CX
	JNE   fail
	STORE
	JMP   next

longDC:
	LOOKUP_LONG
	JMP dc

fail:
	MOVQ $-1, ret+80(FP)
	VZEROUPPER
	RET
