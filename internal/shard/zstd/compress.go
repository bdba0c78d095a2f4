// Package zstd compresses and decompresses the pages and buffers of shards, as
// standard Zstandard frames (RFC 8878).
//
// Decoding is klauspost/compress's. Encoding is our own, because that library's
// fastest level took two thirds of a conversion's time. This encoder does less:
// one greedy pass, one repeat offset, and a Huffman code that neighbouring pages
// share. BenchmarkCompress compares the two. On amd64 the two inner loops are
// assembly, which gives the same bytes as their portable twins.
package zstd

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/klauspost/compress/huff0"
)

var le = binary.LittleEndian

const (
	frameMagic = 0xFD2FB528
	windowLog  = 20
	window     = 1 << windowLog // Input is matched in independent pieces of this size.
	blockSize  = 128 << 10
)

// The types of a block, and of its literals.
const (
	typeRaw = iota
	typeRLE
	typeCompressed
	typeRepeat // literals or sequences that use the last tables again
)

// Search tunes the search for matches. Any of them suits any input.
type Search int

// The searches.
const (
	Binary Search = iota
	Text
	None // Bytes are only given a Huffman code, which is the quickest to decode.
)

// Compressor reuses its memory from frame to frame. The zero value is ready for use.
type Compressor struct {
	matcher
	tables [streams]fseTable
	search Search

	huffman      huff0.Scratch
	huffmanTable []byte // the description of huffman's last code
	huffmanLeft  int    // the bytes of input for which that code may still be used
}

// huffmanLifetime is the bytes of input after which a new code is built. For
// small pages, building one costs more than using it.
const huffmanLifetime = 64 << 10

// Reset makes the next frames independent of those before. Any frame can be
// decoded alone, but its bytes depend on the frames since the last Reset.
func (c *Compressor) Reset(search Search) { c.huffmanLeft, c.search = 0, search }

// Compress appends src to dst as one frame.
func (c *Compressor) Compress(dst, src []byte) []byte {
	dst = appendFrameHeader(dst, len(src))
	for {
		piece := src[:min(window, len(src))]
		src = src[len(piece):]
		c.start(len(piece), c.search)
		for from := 0; from == 0 || from < len(piece); from += blockSize {
			to := min(from+blockSize, len(piece))
			dst = c.appendBlock(dst, piece[:to], from, to == len(piece) && len(src) == 0)
		}
		if len(src) == 0 {
			return dst
		}
	}
}

func appendFrameHeader(dst []byte, size int) []byte {
	const singleSegment = 1 << 5 // The window is the whole content.
	dst = le.AppendUint32(dst, frameMagic)
	switch {
	case size < 256:
		return append(dst, singleSegment, byte(size))
	case size < 256+1<<16:
		return le.AppendUint16(append(dst, 1<<6|singleSegment), uint16(size-256))
	case size <= window:
		return le.AppendUint32(append(dst, 2<<6|singleSegment), uint32(size))
	}
	return le.AppendUint64(append(dst, 3<<6, (windowLog-10)<<3), uint64(size))
}

// appendBlock appends src[from:], which may refer to all of src, as one block.
func (c *Compressor) appendBlock(dst, src []byte, from int, last bool) []byte {
	start, kind := len(dst)+3, typeCompressed
	literals, sequences := src[from:], []sequence(nil)
	if c.search != None {
		literals, sequences = c.match(src, from)
	}
	dst = c.appendLiterals(append(dst, 0, 0, 0), literals)
	dst = c.appendSequences(dst, sequences)
	c.huffmanLeft -= len(src) - from
	if len(dst)-start >= len(src)-from {
		dst, kind = append(dst[:start], src[from:]...), typeRaw
	}
	setBlockHeader(dst[start-3:], kind, last)
	return dst
}

// setBlockHeader fills in the first three bytes of a block.
func setBlockHeader(block []byte, kind int, last bool) {
	header := (len(block)-3)<<3 | kind<<1
	if last {
		header |= 1
	}
	block[0], block[1], block[2] = byte(header), byte(header>>8), byte(header>>16)
}

// fewLiterals is the number below which a Huffman code cannot earn its description.
const fewLiterals = 64

func (c *Compressor) appendLiterals(dst, literals []byte) []byte {
	n := len(literals)
	if n < fewLiterals {
		return append(appendPlainHeader(dst, typeRaw, n), literals...)
	}
	h := &c.huffman
	h.Reuse, h.TableLog, h.WantLogLess = huff0.ReusePolicyPrefer, 11, 4
	if n < 16<<10 { // A decoder fills a table of this size before it starts.
		h.TableLog = 9
	}
	if c.huffmanLeft <= 0 {
		h.Reuse = huff0.ReusePolicyNone
	}
	_, reused, err := huff0.Compress4X(literals, h)
	switch {
	case errors.Is(err, huff0.ErrUseRLE):
		return append(appendPlainHeader(dst, typeRLE, n), literals[0])
	case err != nil:
		c.huffmanLeft = 0
		return append(appendPlainHeader(dst, typeRaw, n), literals...)
	case !reused:
		c.huffmanTable, c.huffmanLeft = append(c.huffmanTable[:0], h.OutTable...), huffmanLifetime
	}
	start, size := len(dst), len(c.huffmanTable)+len(h.OutData)
	form := fourStreamForm(max(n, size))
	dst = append(dst, 0, 0, 0, 0, 0)[:start+codedHeaderSize(form)]
	setCodedHeader(dst[start:], typeCompressed, form, n, size)
	return append(append(dst, c.huffmanTable...), h.OutData...)
}

// The header of Huffman-coded literals holds their number and their coded size. Its
// form is 0 for one stream and 10 bits for each, or 1 to 3 for four streams and 10,
// 14 or 18 bits.

func fourStreamForm(largest int) int { return max(1, (bits.Len(uint(largest))-3)/4) }
func codedHeaderSize(form int) int   { return 2 + max(1, form) }
func codedSizeBits(form int) int     { return 6 + 4*max(1, form) }

func setCodedHeader(dst []byte, kind, form, n, size int) {
	header := uint64(kind|form<<2|n<<4) | uint64(size)<<(4+codedSizeBits(form))
	for i := range codedHeaderSize(form) {
		dst[i] = byte(header >> (8 * i))
	}
}

// appendPlainHeader appends the header of n raw or repeated literals.
func appendPlainHeader(dst []byte, kind, n int) []byte {
	switch {
	case n < 1<<5:
		return append(dst, byte(kind|n<<3))
	case n < 1<<12:
		return le.AppendUint16(dst, uint16(kind|1<<2|n<<4))
	}
	return append(dst, byte(kind|3<<2|n<<4), byte(n>>4), byte(n>>12))
}
