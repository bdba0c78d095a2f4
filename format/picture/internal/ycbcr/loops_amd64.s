//go:build !purego

#include "textflag.h"

// SPLAT fills a vector, named as X and Y, with a 32-bit constant.
#define SPLAT(value, X, Y) \
	MOVL         $value, AX \
	VMOVD        AX, X      \
	VPBROADCASTD X, Y

// BETWEEN takes 16 pairs of neighbours, from offset on, and leaves in out the two
// pixels between each pair. One multiplication weighs and adds both neighbours.
#define BETWEEN(offset, out) \
	VMOVDQU    offset(SI)(AX*1), Y2 \
	VMOVDQU    offset(DX)(AX*1), Y3 \
	VPMADDUBSW Y10, Y2, out         \
	VPMADDUBSW Y11, Y3, Y4          \
	VPMADDUBSW Y12, Y2, Y2          \
	VPMADDUBSW Y13, Y3, Y3          \
	VPADDW     Y4, out, out         \
	VPADDW     Y3, Y2, Y2           \
	VPADDW     Y8, out, out         \
	VPADDW     Y9, Y2, Y2           \
	VPSRLW     $4, out, out         \
	VPSLLW     $4, Y2, Y2           \
	VPAND      Y14, Y2, Y2          \
	VPOR       Y2, out, out

// func interpolateAVX2(dst, near, far []byte, first, second uint16)
TEXT ·interpolateAVX2(SB), NOSPLIT, $0-76
	MOVQ         dst_base+0(FP), DI
	MOVQ         near_base+24(FP), SI
	MOVQ         far_base+48(FP), DX
	MOVQ         near_len+32(FP), CX
	SUBQ         $33, CX              // where the last vector starts
	MOVWLZX      first+72(FP), AX
	VMOVD        AX, X8
	VPBROADCASTW X8, Y8
	MOVWLZX      second+74(FP), AX
	VMOVD        AX, X9
	VPBROADCASTW X9, Y9
	SPLAT(0x03090309, X10, Y10)       // the first pixel's weights in near: 9 and 3
	SPLAT(0x01030103, X11, Y11)       // and in far: 3 and 1
	SPLAT(0x09030903, X12, Y12)       // the second pixel's
	SPLAT(0x03010301, X13, Y13)
	SPLAT(0xff00ff00, X14, Y14)
	XORQ         AX, AX

loop:
	CMPQ         AX, CX
	CMOVQGT      CX, AX
	BETWEEN(0, Y0)
	BETWEEN(1, Y1)
	VPUNPCKLWD   Y1, Y0, Y2
	VPUNPCKHWD   Y1, Y0, Y3
	VMOVDQU      X2, (DI)(AX*2)
	VMOVDQU      X3, 16(DI)(AX*2)
	VEXTRACTI128 $1, Y2, 32(DI)(AX*2)
	VEXTRACTI128 $1, Y3, 48(DI)(AX*2)
	CMPQ         AX, CX
	LEAQ         32(AX), AX
	JLT          loop
	VZEROUPPER
	RET

// COLOURS converts 16 pixels, held as words with chroma centred on 0. It leaves
// green in luma, blue in cb and red in cr. libjpeg's factors, in 65536ths, do not
// fit in a word, so each is split into a whole number and a part that does:
//
//	red   = luma + cr + cr·13173/32768, which rounds as cr·91881/65536 does for every cr
//	blue  = luma + cb + cb·25297/32768
//	green = luma - cr + (cr·18734 - cb·22554)/65536
#define COLOURS(luma, cb, cr) \
	VPUNPCKLWD cr, cb, Y6     \
	VPUNPCKHWD cr, cb, Y7     \
	VPMADDWD   Y12, Y6, Y6    \
	VPMADDWD   Y12, Y7, Y7    \
	VPSRAD     $15, Y6, Y6    \
	VPSRAD     $15, Y7, Y7    \
	VPACKSSDW  Y7, Y6, Y6     \
	VPMULHRSW  Y13, Y6, Y6    \
	VPSUBW     cr, Y6, Y6     \
	VPMULHRSW  Y10, cr, Y7    \
	VPADDW     luma, cr, cr   \
	VPADDW     Y7, cr, cr     \
	VPMULHRSW  Y11, cb, Y7    \
	VPADDW     luma, cb, cb   \
	VPADDW     Y7, cb, cb     \
	VPADDW     Y6, luma, luma

// WIDEN loads 32 samples as words, in the order that VPACKUSWB undoes.
#define WIDEN(base, low, high) \
	VMOVDQU    (base)(AX*1), high \
	VPUNPCKLBW Y8, high, low      \
	VPUNPCKHBW Y8, high, high

// func toRGBAVX2(r, g, b, luma, cb, cr []byte)
TEXT ·toRGBAVX2(SB), NOSPLIT, $0-144
	MOVQ  r_base+0(FP), R8
	MOVQ  g_base+24(FP), R9
	MOVQ  b_base+48(FP), R10
	MOVQ  luma_base+72(FP), SI
	MOVQ  cb_base+96(FP), BX
	MOVQ  cr_base+120(FP), DX
	MOVQ  r_len+8(FP), CX
	SUBQ  $32, CX               // where the last vector starts
	VPXOR Y8, Y8, Y8
	SPLAT(0x00800080, X9, Y9)   // 128
	SPLAT(0x33753375, X10, Y10) // 13173
	SPLAT(0x62d162d1, X11, Y11) // 25297
	SPLAT(0x492ea7e6, X12, Y12) // -22554 and 18734
	SPLAT(0x40004000, X13, Y13) // one half
	XORQ  AX, AX

loop:
	CMPQ      AX, CX
	CMOVQGT   CX, AX
	WIDEN(SI, Y0, Y3)
	WIDEN(BX, Y1, Y4)
	WIDEN(DX, Y2, Y5)
	VPSUBW    Y9, Y1, Y1
	VPSUBW    Y9, Y2, Y2
	VPSUBW    Y9, Y4, Y4
	VPSUBW    Y9, Y5, Y5
	COLOURS(Y0, Y1, Y2)
	COLOURS(Y3, Y4, Y5)
	VPACKUSWB Y5, Y2, Y2
	VPACKUSWB Y3, Y0, Y0
	VPACKUSWB Y4, Y1, Y1
	VMOVDQU   Y2, (R8)(AX*1)
	VMOVDQU   Y0, (R9)(AX*1)
	VMOVDQU   Y1, (R10)(AX*1)
	CMPQ      AX, CX
	LEAQ      32(AX), AX
	JLT       loop
	VZEROUPPER
	RET
