//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// This follows encodeSequencesPortable step by step.

#define TABLES   SI
#define SEQUENCE DX
#define OUT      DI // with the next two, a bitWriter
#define HELD     R8
#define N        R9

// ADD is bitWriter.add. It changes v.
#define ADD(v, n) \
	SHLXQ N, v, v \
	ORQ   v, HELD \
	ADDL  n, N

// FLUSH is bitWriter.flush.
#define FLUSH \
	MOVQ  HELD, (OUT)    \
	MOVL  N, AX          \
	ANDL  $56, AX        \
	SHRXQ AX, HELD, HELD \
	SHRL  $3, AX         \
	ADDQ  AX, OUT        \
	ANDL  $7, N

// ENCODE is fseTable.encode.
#define ENCODE(stream, state) \
	MOVBLZX (sequence_codes+stream)(SEQUENCE), AX                                     \
	MOVL    (stream*fseTable__size+fseTable_codes+fseCode_bits)(TABLES)(AX*8), BX     \
	ADDL    state, BX                                                                 \
	SHRL    $16, BX                                                                   \
	BZHIL   BX, state, CX                                                             \
	SHRXL   BX, state, state                                                          \
	ADDL    (stream*fseTable__size+fseTable_codes+fseCode_first)(TABLES)(AX*8), state \
	MOVWLZX (stream*fseTable__size+fseTable_next)(TABLES)(state*2), state             \
	ADD(CX, BX)

// func encodeSequencesBMI(dst []byte, w *bitWriter, states *[3]uint32, t *[3]fseTable, sequences []sequence)
TEXT ·encodeSequencesBMI(SB), NOSPLIT, $0-72
	MOVQ   w+24(FP), AX
	MOVQ   bitWriter_held(AX), HELD
	MOVQ   bitWriter_n(AX), N
	MOVQ   bitWriter_at(AX), OUT
	ADDQ   dst_base+0(FP), OUT
	MOVQ   states+32(FP), AX
	MOVL   (const_literalLengths*4)(AX), R10
	MOVL   (const_offsets*4)(AX), R11
	MOVL   (const_matchLengths*4)(AX), R12
	MOVQ   t+40(FP), TABLES
	MOVQ   sequences_base+48(FP), R13
	MOVQ   sequences_len+56(FP), SEQUENCE
	IMUL3Q $sequence__size, SEQUENCE, SEQUENCE
	ADDQ   R13, SEQUENCE
	JMP    more

	PCALIGN $32

next:
	SUBQ    $sequence__size, SEQUENCE
	ENCODE(const_offsets, R11)
	ENCODE(const_matchLengths, R12)
	ENCODE(const_literalLengths, R10)
	MOVBLZX sequence_extraBits(SEQUENCE), BX
	CMPL    BX, $const_mostExtraBits
	JA      makeRoom

extra:
	MOVQ sequence_extra(SEQUENCE), CX
	ADD(CX, BX)
	FLUSH

more:
	CMPQ SEQUENCE, R13
	JA   next

	MOVQ w+24(FP), AX
	MOVQ HELD, bitWriter_held(AX)
	MOVQ N, bitWriter_n(AX)
	SUBQ dst_base+0(FP), OUT
	MOVQ OUT, bitWriter_at(AX)
	MOVQ states+32(FP), AX
	MOVL R10, (const_literalLengths*4)(AX)
	MOVL R11, (const_offsets*4)(AX)
	MOVL R12, (const_matchLengths*4)(AX)
	RET

makeRoom:
	FLUSH
	JMP extra
