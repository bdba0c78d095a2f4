//go:build !purego

#include "go_asm.h"
#include "textflag.h"
#include "huffman_amd64.h"

// Both functions keep the block in DI and slots in R9.

// BEGIN copies the band to the frame, and starts to read the stream.
#define BEGIN \
	MOVQ s+0(FP), AX                        \
	MOVQ band_last(AX), BX                  \
	MOVQ BX, last-8(SP)                     \
	MOVQ band_emptyBlocks(AX), BX           \
	MOVQ BX, emptyBlocks-16(SP)             \
	MOVQ band_first(AX), BX                 \
	MOVQ BX, first-24(SP)                   \
	MOVQ band_shift(AX), R12                \
	MOVQ ac+8(FP), R8                       \
	MOVQ blocks_base+16(FP), DI             \
	MOVQ blocks_len+24(FP), AX              \
	SHLQ $7, AX                             \
	ADDQ DI, AX                             \
	MOVQ AX, blocksEnd-32(SP)               \
	MOVQ stream_base+64(FP), SI             \
	MOVQ stream_len+72(FP), AX              \
	LEAQ (8-const_slack)(SI)(AX*1), AX      \
	MOVQ AX, limit-40(SP)                   \
	LEAQ ·slots(SB), R9                     \
	MOVQ at+88(FP), DX                      \
	SEEK

// NEXT goes on to the next block, if there is one, or else leaves the position in DX.
#define NEXT \
	CMPQ SI, limit-40(SP)         \
	JA   fail                     \
	ADDQ $128, DI                 \
	CMPQ DI, blocksEnd-32(SP)     \
	JB   block                    \
	MOVQ s+0(FP), AX              \
	MOVQ emptyBlocks-16(SP), CX   \
	MOVQ CX, band_emptyBlocks(AX) \
	MOVQ stream_base+64(FP), AX   \
	TELL(AX)

// OTHER follows a symbol whose advance, added to CX, led beyond the band. It
// retries a long code from found, fails, or reads an end of block and goes on.
#define OTHER \
	CMPL    R10, $const_longCode   \
	JNE     short                  \
	SUBQ    R10, CX                \
	LOOKUP_LONG                    \
	JMP     found                  \
short:                             \
	CMPL    R10, $const_endOfBlock \
	JB      fail                   \
	VALUE                          \
	MOVWLZX DX, DX                 \
	MOVQ    DX, emptyBlocks-16(SP)

// func readBandsBMI(s *band, ac *huffman, blocks []block, nonzero []uint64, stream []byte, at uint) uint
//
// R12 is the shift, CX the last coefficient's index, R13 the address of the
// block's nonzero, and R15 its value.
TEXT ·readBandsBMI(SB), NOSPLIT, $40-104
	BEGIN
	MOVQ nonzero_base+40(FP), R13

block:
	SUBQ $1, emptyBlocks-16(SP)
	JCC  next
	MOVQ $0, emptyBlocks-16(SP)
	MOVQ (R13), R15
	MOVQ first-24(SP), CX
	DECQ CX

symbol:
	REFILL
	LOOKUP

found:
	ADDQ    R10, CX
	CMPQ    CX, last-8(SP)
	JA      other
	VALUE
	XORL    R11, R11
	TESTW   DX, DX
	SETNE   R11
	SHLXQ   CX, R11, R11
	ORQ     R11, R15
	SHLXL   R12, DX, DX
	MOVBLZX (R9)(CX*1), R11
	MOVW    DX, (DI)(R11*2)
	CMPQ    CX, last-8(SP)
	JB      symbol
	JMP     done

other:
	OTHER

done:
	MOVQ R15, (R13)

next:
	ADDQ $8, R13
	NEXT
	MOVQ DX, ret+96(FP)
	RET

fail:
	MOVQ $-1, ret+96(FP)
	RET

// LIST appends to the list at R10 the places of the bits in the low byte of R11,
// given that byte's own place in each byte of R14.
#define LIST \
	MOVBLZX R11, DX          \
	MOVQ    (R13)(DX*8), R15 \
	ADDQ    R14, R15         \
	MOVQ    R15, (R10)       \
	POPCNTL DX, DX           \
	ADDQ    DX, R10          \
	ADDQ    CX, R14          \
	SHRQ    $8, R11

// TAKE moves n correction bits from the stream to R13, which holds R15 of them,
// highest first. The second XOR takes back the bits that follow those n.
#define TAKE(n) \
	SHRXQ R15, AX, R11 \
	XORQ  R11, R13     \
	SKIP(n)            \
	ADDL  n, R15       \
	SHRXQ R15, AX, R11 \
	XORQ  R11, R13

// GATHER takes R10 correction bits, refilling if they are more than the 24 that any symbol leaves.
#define GATHER(again, few) \
again:            \
	CMPL R10, $24 \
	JBE  few      \
	MOVL $24, R14 \
	TAKE(R14)     \
	SUBL R14, R10 \
	REFILL        \
	JMP  again    \
few:              \
	TAKE(R10)

// func refineBandsBMI(s *band, ac *huffman, blocks []block, nonzero []uint64, stream []byte, at uint) uint
//
// It lists the places of a block's zeros, so that a run of any length is one
// load. The list starts at index first, and CX is the index of the last zero
// passed, so a zero's place less its index is the known coefficients before it.
TEXT ·refineBandsBMI(SB), NOSPLIT, $160-104
	BEGIN
	MOVQ  nonzero_base+40(FP), DX
	MOVQ  DX, nonzeroAt-48(SP)
	MOVQ  last-8(SP), CX
	MOVL  $2, DX
	SHLXQ CX, DX, DX
	MOVQ  first-24(SP), CX
	MOVL  $1, R10
	SHLXQ CX, R10, R10
	SUBQ  R10, DX
	MOVQ  DX, mask-56(SP)

block:
	MOVQ nonzeroAt-48(SP), DX
	MOVQ (DX), R11
	ANDQ mask-56(SP), R11
	MOVQ R11, known-64(SP)
	XORL R13, R13
	XORL R15, R15
	SUBQ $1, emptyBlocks-16(SP)
	JCC  correct
	MOVQ $0, emptyBlocks-16(SP)

	XORQ mask-56(SP), R11
	LEAQ list-160(SP), R10
	ADDQ first-24(SP), R10
	LEAQ ·bitPlaces(SB), R13
	MOVQ $0x0808080808080808, CX
	XORL R14, R14
	LIST; LIST; LIST; LIST; LIST; LIST; LIST; LIST
	LEAQ list-160(SP), DX
	SUBQ DX, R10
	MOVQ R10, listEnd-72(SP)
	XORL R13, R13
	XORL R15, R15
	MOVQ first-24(SP), CX
	DECQ CX

symbol:
	REFILL
	LOOKUP

found:
	ADDQ    R10, CX
	CMPQ    CX, listEnd-72(SP)
	JAE     other
	VALUE
	LEAL    1(DX), R11
	CMPW    R11, $2
	JA      fail
	MOVBLZX list-160(SP)(CX*1), R10
	SHLXL   R12, DX, R14
	MOVBLZX (R9)(R10*1), R11
	MOVW    R14, (DI)(R11*2)
	ANDL    $1, DX
	SHLXQ   R10, DX, DX
	MOVQ    nonzeroAt-48(SP), R11
	ORQ     DX, (R11)
	MOVL    R10, DX
	SUBL    CX, R10
	SUBL    R15, R10
	GATHER(passed, fewPassed)
	CMPQ    DX, last-8(SP)
	JB      symbol
	JMP     correct

other:
	OTHER

correct:
	MOVQ    known-64(SP), CX
	POPCNTQ CX, R10
	JEQ     next
	SUBL    R15, R10
	REFILL
	GATHER(left, fewLeft)
	MOVL    $1, R15
	SHLXL   R12, R15, R15

apply:
	TZCNTQ  CX, R10
	MOVBLZX (R9)(R10*1), R10
	MOVWLSX (DI)(R10*2), DX
	ADDQ    R13, R13
	SBBL    R11, R11
	ANDL    R15, R11         // the correction
	MOVL    DX, R14
	SARL    $31, R14
	XORL    R14, R11
	SUBL    R14, DX
	ADDL    R11, DX          // away from 0
	MOVW    DX, (DI)(R10*2)
	BLSRQ   CX, CX
	JNE     apply

next:
	ADDQ $8, nonzeroAt-48(SP)
	NEXT
	MOVQ DX, ret+96(FP)
	RET

fail:
	MOVQ $-1, ret+96(FP)
	RET
