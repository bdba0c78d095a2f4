//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The two searches follow their portable twins step by step.

#define M        DI
#define SRC      SI
#define AT       DX
#define PENDING  R8
#define SHIFT    R9
#define LITERAL  R10 // where the next literal goes
#define SEQUENCE R11 // and the next sequence
#define EARLIER  BX  // and then the offset
#define LENGTH   R12
#define RUN      R13

// COUNT adds one to the count of a stream's code. Both matchers start with their counts.
#define COUNT(stream, code) INCL (stream*const_maxCodes*4)(M)(code*4)

// LONG_CODE is codeOf for a length n that is not in the table. It leaves the
// extra bits in n, the code in code and the number of bits in bits.
#define LONG_CODE(table, n, code, bits) \
	BSRL    n, bits                           \
	BTRL    bits, n                           \
	MOVBLZX (127*4+lengthCode_code)(table), code \
	LEAL    -6(code)(bits*1), code

// SHORT_CODE does the same for a length that is in the table.
#define SHORT_CODE(table, n, code, bits) \
	MOVBLZX lengthCode_code(table)(n*4), code \
	MOVBLZX lengthCode_bits(table)(n*4), bits \
	MOVWLZX lengthCode_extra(table)(n*4), n

// COPY_RUN copies the pending literals, but for the last AX, by which the match extends
// backwards if that many are pending. It leaves the two numbers in RUN and AX.
#define COPY_RUN \
	MOVQ    AT, RUN              \
	SUBQ    PENDING, RUN         \
	CMPL    RUN, AX              \
	CMOVLLT RUN, AX              \
	SUBL    AX, RUN              \
	VMOVDQU (SRC)(PENDING*1), X0 \
	VMOVDQU X0, (LITERAL)        \
	CMPL    RUN, $16             \
	JA      longRun              \
copied:                          \
	ADDQ RUN, LITERAL

// EMIT is sequence.set and sequence.count for RUN, LENGTH less 3 and the coded offset in
// EARLIER. That register then gathers the extra bits, and R14 their number.
#define EMIT \
	LZCNTL EARLIER, R14                                       \
	XORL   $31, R14                                           \
	BZHIL  R14, EARLIER, EARLIER                              \
	MOVB   R14, (sequence_codes+const_offsets)(SEQUENCE)      \
	COUNT(const_offsets, R14)                                 \
	LEAQ ·matchCodes(SB), R15                                 \
	CMPL LENGTH, $128                                         \
	JAE  longMatchCode                                        \
	SHORT_CODE(R15, LENGTH, AX, CX)                           \
matchCoded:                                                   \
	MOVB  AX, (sequence_codes+const_matchLengths)(SEQUENCE)   \
	COUNT(const_matchLengths, AX)                             \
	SHLXQ CX, EARLIER, EARLIER                                \
	ORQ   LENGTH, EARLIER                                     \
	ADDL  CX, R14                                             \
	CMPL RUN, $16                                             \
	JAE  runCode                                              \
runCoded:                                                     \
	MOVB RUN, (sequence_codes+const_literalLengths)(SEQUENCE) \
	COUNT(const_literalLengths, RUN)                          \
	MOVQ EARLIER, sequence_extra(SEQUENCE)                    \
	MOVB R14, sequence_extraBits(SEQUENCE)                    \
	ADDQ $sequence__size, SEQUENCE

// LONG_CASES holds the rare branches of COPY_RUN and EMIT. A run below 16 is its own code.
// The copy of a longer one passes its end by less than 16 bytes, on both sides.
#define LONG_CASES \
longMatchCode:                     \
	LONG_CODE(R15, LENGTH, AX, CX) \
	JMP matchCoded                 \
runCode:                           \
	LEAQ ·literalCodes(SB), R15    \
	CMPL RUN, $128                 \
	JAE  longRunCode               \
	SHORT_CODE(R15, RUN, AX, CX)   \
	JMP  runBits                   \
longRunCode:                       \
	LONG_CODE(R15, RUN, AX, CX)    \
runBits:                           \
	SHLXQ CX, EARLIER, EARLIER     \
	ORQ   RUN, EARLIER             \
	ADDL  CX, R14                  \
	MOVL  AX, RUN                  \
	JMP   runCoded                 \
longRun:                           \
	MOVL $16, CX                   \
	LEAQ (SRC)(PENDING*1), R14     \
copy16:                            \
	VMOVDQU (R14)(CX*1), X0        \
	VMOVDQU X0, (LITERAL)(CX*1)    \
	ADDL  $16, CX                  \
	CMPL  CX, RUN                  \
	JB    copy16                   \
	JMP   copied

// func findSequencesBMI(m *matcher, src []byte, from int) (literals, count, pending int)
//
// Positions are kept less const_head, as the table holds them.
TEXT ·findSequencesBMI(SB), NOSPLIT, $24-64
	MOVQ    m+0(FP), M
	MOVQ    src_base+8(FP), SRC
	ADDQ    $const_head, SRC
	MOVQ    src_len+16(FP), AX
	SUBQ    $const_head, AX
	MOVQ    AX, end-8(SP)
	SUBQ    $const_tail, AX
	MOVQ    AX, limit-16(SP)
	MOVQ    $0, lastOffset-24(SP)
	MOVQ    matcher_hashShift(M), SHIFT
	LEAQ    matcher_literals(M), LITERAL
	MOVQ    matcher_sequences(M), SEQUENCE
	MOVQ    from+32(FP), PENDING
	SUBQ    $const_head, PENDING
	MOVL    $1, AT
	CMPQ    PENDING, AT
	CMOVQGT PENDING, AT
	JMP     more

	PCALIGN $32

miss:
	MOVQ AT, AX
	SUBQ PENDING, AX
	INCQ AT
	CMPQ AX, $32
	JAE  hurry

more:
	CMPQ AT, limit-16(SP)
	JGE  done

probe:
	MOVQ  (SRC)(AT*1), AX
	MOVQ  AX, CX
	IMULQ matcher_multiplier(M), CX
	SHRXQ SHIFT, CX, CX
	MOVL  matcher_table(M)(CX*4), EARLIER
	MOVL  AT, matcher_table(M)(CX*4)
	XORQ  (SRC)(EARLIER*1), AX
	TESTL AX, AX
	JNZ   miss

	MOVQ    8(SRC)(AT*1), CX
	XORQ    8(SRC)(EARLIER*1), CX
	TZCNTQ  CX, CX
	ADDL    $64, CX
	TZCNTQ  AX, LENGTH
	CMOVLCS CX, LENGTH
	SHRL    $3, LENGTH
	CMPL    LENGTH, $16
	JEQ     longMatch

measured:
	MOVQ    -8(SRC)(AT*1), AX
	XORQ    -8(SRC)(EARLIER*1), AX
	LZCNTQ  AX, AX
	SHRL    $3, AX
	COPY_RUN
	NEGL EARLIER
	ADDL AT, EARLIER
	ADDQ LENGTH, AT
	MOVQ AT, PENDING
	LEAL -3(LENGTH)(AX*1), LENGTH
	CMPQ EARLIER, lastOffset-24(SP)
	JEQ  sameOffset
	MOVQ EARLIER, lastOffset-24(SP)

newOffset:
	ADDL $3, EARLIER

coded:
	EMIT
	CMPQ AT, limit-16(SP)
	JLT  probe

done:
	LEAQ matcher_literals(M), AX
	SUBQ AX, LITERAL
	MOVQ LITERAL, literals+40(FP)
	SUBQ matcher_sequences(M), SEQUENCE
	SHRQ $4, SEQUENCE // by sequence__size
	MOVQ SEQUENCE, count+48(FP)
	ADDQ $const_head, PENDING
	MOVQ PENDING, pending+56(FP)
	RET

hurry:
	SHRQ $5, AX
	ADDQ AX, AT
	JMP  more

sameOffset:
	TESTL RUN, RUN
	JZ    newOffset
	MOVL  $1, EARLIER
	JMP   coded

	LONG_CASES

longMatch:
	// R14 and R15 point at the two copies, and CX is the greatest length.
	LEAQ (SRC)(AT*1), R14
	LEAQ (SRC)(EARLIER*1), R15
	MOVQ end-8(SP), CX
	SUBQ AT, CX

compareWord:
	LEAQ 8(LENGTH), AX
	CMPQ AX, CX
	JA   compareByte
	MOVQ (R14)(LENGTH*1), AX
	XORQ (R15)(LENGTH*1), AX
	JNZ  wordDiffers
	ADDL $8, LENGTH
	JMP  compareWord

wordDiffers:
	TZCNTQ AX, AX
	SHRL   $3, AX
	ADDL   AX, LENGTH
	JMP    measured

compareByte:
	CMPQ LENGTH, CX
	JEQ  measured
	MOVB (R14)(LENGTH*1), AX
	CMPB AX, (R15)(LENGTH*1)
	JNE  measured
	INCL LENGTH
	JMP  compareByte

// CANDIDATE leaves in length how many of the const_compared bytes at AT, which Y1
// holds, are also at position.
#define CANDIDATE(position, length) \
	VPCMPEQB  (SRC)(position*1), Y1, Y2 \
	VPMOVMSKB Y2, length                \
	NOTL      length                    \
	TZCNTL    length, length

// IN_HEAD limits a length to the end of the head, and puts it above its position.
#define IN_HEAD(position, length) \
	MOVQ    headMatcher_headEnd(M), CX \
	SUBL    position, CX               \
	CMPL    CX, length                 \
	CMOVLLT CX, length                 \
	SHLL    $16, length                \
	ORL     position, length

#define MULTIPLIER R9

// func findInBlockAVX2(m *headMatcher, found *matchCount, from, to int) (pending int)
TEXT ·findInBlockAVX2(SB), NOSPLIT, $8-40
	MOVQ    m+0(FP), M
	LEAQ    (headMatcher_padded+const_margin)(M), SRC
	MOVQ    found+8(FP), AX
	MOVQ    matchCount_literals(AX), LITERAL
	LEAQ    headMatcher_literals(M)(LITERAL*1), LITERAL
	IMUL3Q  $sequence__size, matchCount_sequences(AX), SEQUENCE
	ADDQ    headMatcher_sequences(M), SEQUENCE
	MOVQ    $const_longMultiplier, MULTIPLIER
	MOVQ    to+24(FP), AX
	SUBQ    $const_minMatch, AX
	MOVQ    AX, limit-8(SP)
	MOVQ    from+16(FP), PENDING
	MOVL    $1, AT
	CMPQ    PENDING, AT
	CMOVQGT PENDING, AT
	JMP     more

	PCALIGN $32

miss:
	MOVQ AT, AX
	SUBQ PENDING, AX
	INCQ AT
	CMPQ AX, $32
	JAE  hurry

more:
	CMPQ AT, limit-8(SP)
	JGT  done

probe:
	// The product of the word gives both hashes, since the multipliers differ by a shift.
	MOVQ    (SRC)(AT*1), AX
	MOVQ    AX, R15
	IMULQ   MULTIPLIER, R15
	RORXQ   $(40-const_headTableLog), R15, CX
	ANDL    $((1<<const_headTableLog)-1), CX
	MOVWLZX headMatcher_short(M)(CX*4), EARLIER
	MOVWLZX (headMatcher_short+2)(M)(CX*4), R14
	MOVW    AT, (headMatcher_short+2)(M)(CX*4)
	MOVL    (SRC)(EARLIER*1), CX
	XORL    AX, CX
	XORL    (SRC)(R14*1), AX
	IMULQ   CX, AX // Only the low half of AX is left, so the product is 0 if either is.
	TESTQ   AX, AX
	JNZ     miss

	VMOVDQU (SRC)(AT*1), Y1
	SHRQ    $(64-const_headTableLog), R15
	MOVWLZX headMatcher_long(M)(R15*2), R15
	CANDIDATE(EARLIER, LENGTH)
	IN_HEAD(EARLIER, LENGTH)
	CANDIDATE(R15, AX)
	IN_HEAD(R15, AX)
	CANDIDATE(R14, RUN)
	SHLL    $16, RUN
	ORL     R14, RUN
	CMPQ    R14, from+16(FP)
	CMOVLLT AX, RUN
	CMPL    AX, RUN
	CMOVLGT AX, RUN
	CMPL    RUN, LENGTH
	CMOVLGT RUN, LENGTH
	MOVWLZX LENGTH, EARLIER
	SHRL    $16, LENGTH

	// R15 is how far the match may extend backwards, and CX the bytes left in the block.
	MOVL    EARLIER, R15
	SUBQ    from+16(FP), R15
	CMOVLLT EARLIER, R15
	MOVQ    to+24(FP), CX
	SUBL    AT, CX
	CMPL    LENGTH, $const_compared
	JEQ     longMatch
	CMPL    CX, LENGTH
	JLT     cut

measured:
	CMPL    LENGTH, $const_minMatch
	JLT     short
	MOVQ    -8(SRC)(AT*1), AX
	XORQ    -8(SRC)(EARLIER*1), AX
	LZCNTQ  AX, AX
	SHRL    $3, AX
	CMPL    R15, AX
	CMOVLLT R15, AX
	COPY_RUN
	NEGL    EARLIER
	LEAL    3(EARLIER)(AT*1), EARLIER
	ADDQ    LENGTH, AT
	MOVQ    AT, PENDING
	LEAL    -3(LENGTH)(AX*1), LENGTH
	EMIT
	CMPQ    AT, limit-8(SP)
	JLE     probe

done:
	VZEROUPPER
	MOVQ found+8(FP), CX
	LEAQ headMatcher_literals(M), AX
	SUBQ AX, LITERAL
	MOVQ LITERAL, matchCount_literals(CX)
	SUBQ headMatcher_sequences(M), SEQUENCE
	SHRQ $4, SEQUENCE // by sequence__size
	MOVQ SEQUENCE, matchCount_sequences(CX)
	MOVQ PENDING, pending+32(FP)
	RET

hurry:
	SHRQ $5, AX
	ADDQ AX, AT
	JMP  more

short:
	INCQ AT
	JMP  more

	LONG_CASES

longMatch:
	// CX becomes the greatest length.
	MOVQ    headMatcher_headEnd(M), AX
	SUBL    EARLIER, AX
	CMOVLLE CX, AX
	CMPL    AX, CX
	CMOVLLT AX, CX

compare:
	CMPL    CX, LENGTH
	JLE     cut
	LEAL    (AT)(LENGTH*1), AX
	VMOVDQU (SRC)(AX*1), Y1
	LEAL    (EARLIER)(LENGTH*1), R14
	CANDIDATE(R14, AX)
	ADDL    AX, LENGTH
	CMPL    AX, $const_compared
	JEQ     compare
	CMPL    CX, LENGTH
	JGE     measured

cut:
	MOVL CX, LENGTH
	JMP  measured
