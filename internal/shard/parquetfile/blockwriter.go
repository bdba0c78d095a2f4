package parquetfile

import (
	"bytes"
	"encoding/binary"
	"math"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard/zstd"
)

// blockWriter cuts the pages of a chunk into blocks, compresses them if the layout
// says so, and builds their [blockIndex].
type blockWriter struct {
	layout     layout
	compressor zstd.BlockCompressor

	// These describe the last page.
	page       blockedPage
	cuts, ends []int // where the head and each block end in its body, and in what it stores
	frame      []byte

	tables           []zstd.Description
	records, entries []byte
}

func (w *blockWriter) reset(l layout) {
	w.layout, w.tables, w.records, w.entries = l, w.tables[:0], w.records[:0], w.entries[:0]
	w.compressor.Reset(l.search)
}

// store returns what a page stores for its body, which holds rows [from, to) of c after
// levelBytes of levels. It returns false if the page is to have no blocks.
func (w *blockWriter) store(body []byte, levelBytes int, c *format.Column, from, to int) ([]byte, bool) {
	w.page = blockedPage{}
	if w.layout.blockBytes == 0 || to-from == 1 || len(body) > zstd.MaxAddressable {
		return nil, false
	}
	compressed, headRows := w.layout.codec == meta.Zstd, 0
	if compressed && w.layout.search != zstd.None {
		headRows = rowsThatFit(c, from, to, c.Size(from, to)/headShare)
	}
	// Blocks have equal numbers of rows, so a reader finds one by a division.
	rows, valueBytes := to-from, max(1, len(body)-levelBytes)
	blockRows := min(max(1, (w.layout.blockBytes*rows+valueBytes/2)/valueBytes), rows)
	stored := storedWidth(c.Type)
	at := levelBytes + plainSize(c, stored, from, from+headRows)
	w.cuts = append(w.cuts[:0], at)
	for row := from + headRows; row < to; row += blockRows {
		at += plainSize(c, stored, row, min(row+blockRows, to))
		w.cuts = append(w.cuts, at)
	}

	page := blockedPage{headRows: uint16(headRows), blockRows: uint16(blockRows)}
	if w.ends = append(w.ends[:0], w.cuts...); compressed {
		w.frame = w.compressor.Compress(w.frame[:0], body, w.cuts, headRows > 0, w.ends)
		body, page.headStart, page.tables = w.frame, zstd.HeadStart, w.numberTables()
	}
	if len(body) > math.MaxUint16-maxHeaderSize {
		return nil, false
	}
	w.page = page
	return body, true
}

// numberTables returns the number of the tables that the compressor used last.
func (w *blockWriter) numberTables() uint16 {
	used, last := w.compressor.Tables(), len(w.tables)-1
	if last < 0 || !bytes.Equal(used.Huffman, w.tables[last].Huffman) || !bytes.Equal(used.FSE, w.tables[last].FSE) {
		w.tables = append(w.tables, used)
	}
	return uint16(len(w.tables) - 1)
}

// endPage adds the last page to the index, now that the size of its header is known.
func (w *blockWriter) endPage(headerSize int) {
	p := w.page
	if p.blockRows > 0 {
		p.headStart, p.headEnd = p.headStart+uint16(headerSize), uint16(headerSize+w.ends[0])
		for i, end := range w.ends {
			w.entries = le.AppendUint16(w.entries, uint16(headerSize+end))
			if p.headRows > 0 {
				w.entries = le.AppendUint16(w.entries, uint16(w.cuts[i]))
			}
		}
	}
	for _, field := range p.fields() {
		w.records = le.AppendUint16(w.records, *field)
	}
}

// appendIndex appends the index of the pages since reset, unless none has blocks.
func (w *blockWriter) appendIndex(dst []byte) []byte {
	if len(w.entries) == 0 {
		return dst
	}
	dst = binary.AppendUvarint(dst, uint64(len(w.tables)))
	for _, t := range w.tables {
		dst = append(binary.AppendUvarint(dst, uint64(len(t.Huffman))), t.Huffman...)
		dst = append(binary.AppendUvarint(dst, uint64(len(t.FSE))), t.FSE...)
	}
	return append(append(dst, w.records...), w.entries...)
}

// trial returns the compressed size of the blocks of a sample, after a head of the given size.
func (w *blockWriter) trial(sample []byte, head, blockBytes int) int {
	w.cuts = w.cuts[:0]
	for at := head; at < len(sample); at += blockBytes {
		w.cuts = append(w.cuts, at)
	}
	w.cuts = append(w.cuts, len(sample))
	w.ends = append(w.ends[:0], w.cuts...)
	w.frame = w.compressor.Compress(w.frame[:0], sample, w.cuts, head > 0, w.ends)
	return len(w.frame) - w.ends[0]
}
