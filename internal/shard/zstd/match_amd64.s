//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// This follows findSequencesPortable step by step. Positions are kept less
// const_head, as the table holds them.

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

// COUNT adds one to the count of a stream's code.
#define COUNT(stream, code) INCL (matcher_counts+stream*const_maxCodes*4)(M)(code*4)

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

// func findSequencesBMI(m *matcher, src []byte, from int, literalCodes, matchCodes *[128]lengthCode) (literals, count, pending int)
TEXT ·findSequencesBMI(SB), NOSPLIT, $24-80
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
	MOVQ    AT, RUN
	SUBQ    PENDING, RUN
	CMPL    RUN, AX
	CMOVLLT RUN, AX                // back
	SUBL    AX, RUN
	MOVOU   (SRC)(PENDING*1), X0
	MOVOU   X0, (LITERAL)
	CMPL    RUN, $16
	JA      longRun

copied:
	ADDQ RUN, LITERAL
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
	// EARLIER gathers the extra bits, and R14 their number.
	LZCNTL EARLIER, R14
	XORL   $31, R14
	BZHIL  R14, EARLIER, EARLIER
	MOVB   R14, (sequence_codes+const_offsets)(SEQUENCE)
	COUNT(const_offsets, R14)

	MOVQ matchCodes+48(FP), R15
	CMPL LENGTH, $128
	JAE  longMatchCode
	SHORT_CODE(R15, LENGTH, AX, CX)

matchCoded:
	MOVB  AX, (sequence_codes+const_matchLengths)(SEQUENCE)
	COUNT(const_matchLengths, AX)
	SHLXQ CX, EARLIER, EARLIER
	ORQ   LENGTH, EARLIER
	ADDL  CX, R14

	CMPL RUN, $16
	JAE  runCode

runCoded:
	MOVB RUN, (sequence_codes+const_literalLengths)(SEQUENCE)
	COUNT(const_literalLengths, RUN)
	MOVQ EARLIER, sequence_extra(SEQUENCE)
	MOVB R14, sequence_extraBits(SEQUENCE)
	ADDQ $sequence__size, SEQUENCE
	CMPQ AT, limit-16(SP)
	JLT  probe

done:
	LEAQ matcher_literals(M), AX
	SUBQ AX, LITERAL
	MOVQ LITERAL, literals+56(FP)
	SUBQ matcher_sequences(M), SEQUENCE
	SHRQ $4, SEQUENCE // by sequence__size
	MOVQ SEQUENCE, count+64(FP)
	ADDQ $const_head, PENDING
	MOVQ PENDING, pending+72(FP)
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

longMatchCode:
	LONG_CODE(R15, LENGTH, AX, CX)
	JMP matchCoded

runCode:
	// A shorter run is its own code.
	MOVQ literalCodes+40(FP), R15
	CMPL RUN, $128
	JAE  longRunCode
	SHORT_CODE(R15, RUN, AX, CX)
	JMP  runBits

longRunCode:
	LONG_CODE(R15, RUN, AX, CX)

runBits:
	SHLXQ CX, EARLIER, EARLIER
	ORQ   RUN, EARLIER
	ADDL  CX, R14
	MOVL  AX, RUN
	JMP   runCoded

longRun:
	// This passes the run's end by less than const_tail, on both sides.
	MOVL $16, CX
	LEAQ (SRC)(PENDING*1), R14

copy16:
	MOVOU (R14)(CX*1), X0
	MOVOU X0, (LITERAL)(CX*1)
	ADDL  $16, CX
	CMPL  CX, RUN
	JB    copy16
	JMP   copied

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
