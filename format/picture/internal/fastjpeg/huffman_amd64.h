// Macros for reading a stream with a huffman table. They use these registers:
//
//	AX   the next bits of the stream, highest first
//	BX   how many of them count
//	SI   the byte after those
//	R8   the table
//	DX   the address of an entry, and then its value
//	R10  its advance
//	R11  its bits

// REFILL leaves at least 56 bits in AX, with no branch. It changes R11.
#define REFILL \
	MOVQ   (SI), R11    \
	BSWAPQ R11          \
	SHRXQ  BX, R11, R11 \
	ORQ    R11, AX      \
	MOVL   BX, R11      \
	XORL   $63, R11     \
	SHRL   $3, R11      \
	ADDQ   R11, SI      \
	ORL    $56, BX

// SKIP drops n bits.
#define SKIP(n) \
	SHLXQ n, AX, AX \
	SUBL  n, BX

// SEEK starts to read the stream at SI from the position in DX.
#define SEEK \
	MOVQ DX, AX \
	SHRQ $3, AX \
	ADDQ AX, SI \
	XORL AX, AX \
	XORL BX, BX \
	REFILL      \
	ANDL $7, DX \
	SKIP(DX)

// TELL leaves in DX the position in the stream that starts at base.
#define TELL(base) \
	MOVQ SI, DX   \
	SUBQ base, DX \
	SHLQ $3, DX   \
	SUBQ BX, DX

// LOOKUP finds the entry in the short table.
#define LOOKUP \
	MOVQ    AX, DX                                     \
	SHRQ    $(64-const_shortBits), DX                  \
	MOVBLZX huffman_short+entry_bits(R8)(DX*4), R11    \
	MOVBLZX huffman_short+entry_advance(R8)(DX*4), R10 \
	LEAQ    huffman_short(R8)(DX*4), DX

// LOOKUP_LONG finds the entry in the long table, or jumps to fail.
#define LOOKUP_LONG \
	MOVQ    AX, DX                    \
	SHRQ    $(64-const_longBits), DX  \
	SUBQ    huffman_firstLong(R8), DX \
	CMPQ    DX, huffman_long+8(R8)    \
	JAE     fail                      \
	SHLQ    $2, DX                    \
	ADDQ    huffman_long(R8), DX      \
	MOVBLZX entry_bits(DX), R11       \
	MOVBLZX entry_advance(DX), R10

// VALUE drops the entry's bits, and leaves its value in the low half of DX. It changes R11 and R14.
#define VALUE \
	MOVQ    AX, R14            \
	SKIP(R11)                  \
	NEGL    R11                \
	SHRXQ   R11, R14, R14      \
	MOVWLZX entry_bias(DX), DX \
	ADDL    R14, DX
