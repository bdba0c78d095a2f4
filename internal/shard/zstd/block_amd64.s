//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// These are the inner loops of BlockDecoder. The constant lead says why those that
// read streams need no checks.

#define D DI

// A stream of literals is a bit's place in the input, and the bits below that place
// at the top of a register. The lowest of those is replaced by a one, so the trailing
// zeros count the bits that have been used.

#define TABLE SI
#define SHIFT DX
#define OUT   BX

#define START_LITERALS \
	MOVQ   d+0(FP), D                      \
	MOVQ   BlockDecoder_tables(D), AX      \
	MOVQ   Tables_huffman(AX), TABLE       \
	MOVQ   (Tables_huffman+8)(AX), SHIFT   \
	DECQ   SHIFT                           \
	LZCNTQ SHIFT, SHIFT                    \
	LEAQ   BlockDecoder_literals(D), OUT

// REFILL loads at least 56 bits, which is enough for five literals. With held at 1 it starts a stream.
#define REFILL(i, held) \
	TZCNTQ held, held                            \
	MOVQ   (BlockDecoder_streams+8*i)(D), CX     \
	SUBQ   held, CX                              \
	MOVQ   CX, (BlockDecoder_streams+8*i)(D)     \
	LEAQ   -57(CX), AX                           \
	SHRQ   $3, AX                                \
	NEGL   CX                                    \
	ANDL   $7, CX                                \
	MOVQ   BlockDecoder_input(D)(AX*1), held     \
	SHLXQ  CX, held, held                        \
	ORQ    $1, held

#define LITERAL(held, destination) \
	SHRXQ   SHIFT, held, AX                        \
	MOVBLZX huffmanEntry_bits(TABLE)(AX*2), CX     \
	MOVBLZX huffmanEntry_symbol(TABLE)(AX*2), AX   \
	SHLXQ   CX, held, held                         \
	MOVB    AX, destination

// func decodeOneStreamBMI(d *BlockDecoder, n int)
//
// It decodes up to five literals too many, for which there is slack.
TEXT ·decodeOneStreamBMI(SB), NOSPLIT, $0-16
	START_LITERALS
	MOVQ n+8(FP), R9
	ADDQ OUT, R9
	MOVL $1, R8

five:
	REFILL(0, R8)
	LITERAL(R8, 0(OUT))
	LITERAL(R8, 1(OUT))
	LITERAL(R8, 2(OUT))
	LITERAL(R8, 3(OUT))
	LITERAL(R8, 4(OUT))
	ADDQ $5, OUT
	CMPQ OUT, R9
	JB   five
	RET

#define N      R12
#define THIRD  R13 // as OUT is for the first stream
#define LEFT   R14

#define REFILL_FOUR \
	REFILL(0, R8)  \
	REFILL(1, R9)  \
	REFILL(2, R10) \
	REFILL(3, R11)

#define FOUR_LITERALS(at) \
	LITERAL(R8, at(OUT))         \
	LITERAL(R9, at(OUT)(N*1))    \
	LITERAL(R10, at(THIRD))      \
	LITERAL(R11, at(THIRD)(N*1))

// func decodeFourStreamsBMI(d *BlockDecoder, n int)
TEXT ·decodeFourStreamsBMI(SB), NOSPLIT, $0-16
	START_LITERALS
	MOVQ n+8(FP), N
	MOVQ N, LEFT
	LEAQ (OUT)(N*2), THIRD
	MOVL $1, R8
	MOVL $1, R9
	MOVL $1, R10
	MOVL $1, R11

five:
	REFILL_FOUR
	CMPQ LEFT, $5
	JB   one
	FOUR_LITERALS(0)
	FOUR_LITERALS(1)
	FOUR_LITERALS(2)
	FOUR_LITERALS(3)
	FOUR_LITERALS(4)
	ADDQ $5, OUT
	ADDQ $5, THIRD
	SUBQ $5, LEFT
	JMP  five

one:
	DECQ LEFT
	JS   done
	FOUR_LITERALS(0)
	INCQ OUT
	INCQ THIRD
	JMP  one

done:
	RET

// Each of these holds the number of a state, and then the fseState itself.
#define RUN    R8
#define OFFSET R9
#define LENGTH R10
#define BIT    R11
#define PLAN   R12
#define AT     R13 // the place in the frame's content
#define EXTRA  AX
#define SECOND DX

// PEEK loads the bits from BIT upwards.
#define PEEK(word) \
	MOVQ  BIT, CX                           \
	SHRQ  $3, CX                            \
	MOVQ  BlockDecoder_input(D)(CX*1), word \
	MOVL  BIT, CX                           \
	ANDL  $7, CX                            \
	SHRXQ CX, word, word

// VALUE takes a state's extra bits from EXTRA, and leaves the number that they make in R14.
#define VALUE(state) \
	RORXL $8, state, CX     \
	BZHIL CX, EXTRA, R14    \
	SHRXQ CX, EXTRA, EXTRA  \
	RORXQ $32, state, CX    \
	ADDL  CX, R14

// NEXT takes a state's own bits from SECOND, and moves to the next state.
#define NEXT(state) \
	BZHIL state, SECOND, CX     \
	SHRXQ state, SECOND, SECOND \
	SHRL  $16, state            \
	ADDL  CX, state

// func decodeSequencesBMI(d *BlockDecoder, n int)
//
// Unlike its twin, it also prefetches the source of each match in the head.
TEXT ·decodeSequencesBMI(SB), NOSPLIT, $8-16
	MOVQ   d+0(FP), D
	MOVQ   BlockDecoder_decoded(D), PLAN
	MOVQ   n+8(FP), AX
	CMPQ   PLAN, AX
	JGE    done
	MOVQ   AX, BlockDecoder_decoded(D)
	IMUL3Q $plan__size, PLAN, PLAN
	LEAQ   BlockDecoder_plans(D)(PLAN*1), PLAN
	IMUL3Q $plan__size, AX, AX
	LEAQ   BlockDecoder_plans(D)(AX*1), AX
	MOVQ   AX, end-8(SP)
	MOVQ   BlockDecoder_tables(D), TABLE
	MOVQ   Tables_states(TABLE), TABLE
	MOVQ   (BlockDecoder_states+8*const_literalLengths)(D), RUN
	MOVQ   (BlockDecoder_states+8*const_offsets)(D), OFFSET
	MOVQ   (BlockDecoder_states+8*const_matchLengths)(D), LENGTH
	MOVQ   BlockDecoder_bit(D), BIT
	MOVQ   BlockDecoder_position(D), AT
	ADDQ   BlockDecoder_planned(D), AT
	MOVQ   BlockDecoder_head(D), R15

	PCALIGN $32

next:
	MOVQ    (TABLE)(RUN*8), RUN
	MOVQ    (TABLE)(OFFSET*8), OFFSET
	MOVQ    (TABLE)(LENGTH*8), LENGTH
	LEAL    (RUN)(OFFSET*1), BX
	ADDL    LENGTH, BX           // sums both kinds of bits
	MOVBLZX BH, CX
	MOVBLZX BX, SECOND
	SUBQ    CX, BIT
	PEEK(EXTRA)
	SUBQ    SECOND, BIT
	PEEK(SECOND)

	VALUE(RUN)
	MOVL       R14, plan_run(PLAN)
	ADDQ       R14, AT
	MOVL       AT, BX
	VALUE(LENGTH)
	MOVL       R14, plan_length(PLAN)
	ADDQ       R14, AT
	VALUE(OFFSET)
	SUBL       R14, BX
	MOVL       BX, plan_from(PLAN)
	XORL       CX, CX
	CMPL       BX, (BlockDecoder_head+8)(D)
	CMOVLCC    CX, BX
	PREFETCHT0 (R15)(BX*1)

	NEXT(OFFSET)
	NEXT(LENGTH)
	NEXT(RUN)
	ADDQ $plan__size, PLAN
	CMPQ PLAN, end-8(SP)
	JB   next

	MOVQ RUN, (BlockDecoder_states+8*const_literalLengths)(D)
	MOVQ OFFSET, (BlockDecoder_states+8*const_offsets)(D)
	MOVQ LENGTH, (BlockDecoder_states+8*const_matchLengths)(D)
	MOVQ BIT, BlockDecoder_bit(D)
	SUBQ BlockDecoder_position(D), AT
	MOVQ AT, BlockDecoder_planned(D)

done:
	RET

#define PENDING SI
#define CONTENT R11 // the content's address, less its position
#define FROM    R9

// COPY copies 32 bytes at an offset.
#define COPY(source, destination, offset) \
	VMOVDQU (source)(offset*1), Y0 \
	VMOVDQU Y0, (destination)(offset*1)

// func copyMatchesAVX2(d *BlockDecoder)
//
// It is copyMatch for each plan, and stops at one that is invalid or overlaps its source.
// The caller has checked that the plans fit in the content. Each copy may pass the end of
// its source and its destination by less than const_Slack.
TEXT ·copyMatchesAVX2(SB), NOSPLIT, $0-8
	MOVQ   d+0(FP), D
	MOVQ   BlockDecoder_executed(D), R14
	IMUL3Q $plan__size, R14, PLAN
	LEAQ   BlockDecoder_plans(D)(PLAN*1), PLAN
	MOVQ   BlockDecoder_pending(D), PENDING
	MOVQ   (BlockDecoder_pending+8)(D), R15
	LEAQ   BlockDecoder_content(D), CONTENT
	MOVQ   BlockDecoder_position(D), AT
	SUBQ   AT, CONTENT
	ADDQ   BlockDecoder_size(D), AT

	PCALIGN $32

next:
	// AX becomes the source's buffer, and CX the place at which what it holds ends.
	MOVL    plan_run(PLAN), RUN
	MOVL    plan_length(PLAN), LENGTH
	MOVL    plan_from(PLAN), FROM
	CMPQ    RUN, R15
	JA      done
	MOVQ    CONTENT, AX
	LEAQ    (AT)(RUN*1), CX
	CMPQ    FROM, BlockDecoder_position(D)
	CMOVQLT BlockDecoder_head(D), AX
	CMOVQLT (BlockDecoder_head+8)(D), CX
	SUBQ    FROM, CX
	CMPQ    LENGTH, CX
	JGT     done

	LEAQ    (CONTENT)(AT*1), OUT
	VMOVDQU (PENDING), X0
	VMOVDQU X0, (OUT)
	CMPL    RUN, $16
	JA      longRun

match:
	ADDQ    RUN, PENDING
	SUBQ    RUN, R15
	ADDQ    RUN, OUT
	ADDQ    FROM, AX
	VMOVDQU (AX), Y0
	VMOVDQU Y0, (OUT)
	CMPL    LENGTH, $32
	JA      longMatch

copied:
	ADDQ RUN, AT
	ADDQ LENGTH, AT
	ADDQ $plan__size, PLAN
	INCQ R14
	CMPQ R14, BlockDecoder_decoded(D)
	JLT  next

done:
	VZEROUPPER
	MOVQ R14, BlockDecoder_executed(D)
	SUBQ BlockDecoder_position(D), AT
	MOVQ AT, BlockDecoder_size(D)

	// The slice still points into d, which has slack after it, so the collector need not be told.
	MOVQ PENDING, BlockDecoder_pending(D)
	MOVQ R15, (BlockDecoder_pending+8)(D)
	MOVQ R15, (BlockDecoder_pending+16)(D)
	RET

longRun:
	MOVL $16, CX

moreLiterals:
	COPY(PENDING, OUT, CX)
	ADDL $32, CX
	CMPL CX, RUN
	JB   moreLiterals
	JMP  match

longMatch:
	MOVL $32, CX

moreMatch:
	COPY(AX, OUT, CX)
	ADDL $32, CX
	CMPL CX, LENGTH
	JB   moreMatch
	JMP  copied
