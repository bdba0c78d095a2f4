package parquetfile

import (
	"encoding/binary"

	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/zstd"
	"github.com/sheaf/sheaf/storage"
)

// blockIndexKey names the entry in a chunk's metadata that holds the offset and the
// length of its block index.
const blockIndexKey = "sheaf.blocks"

// blockIndex locates the blocks of a chunk's pages. Such a page is a head, which holds
// the levels and perhaps the first rows, and then blocks of a few rows each. A block
// can be read with nothing but the head, even if the page is compressed. To other
// readers it is an ordinary page. docs/format.md gives the bytes of the index.
type blockIndex struct {
	pages   []blockedPage
	entries []byte // as stored; those of a mapped file are not copied
	tables  []*zstd.Tables
}

// blockedPage describes the blocks of a page. Its offsets count from the page's header.
type blockedPage struct {
	blockRows, headRows uint16 // A page that has no blocks has a blockRows of 0.
	headStart, headEnd  uint16
	tables              uint16
	firstEntry          uint32 // as an offset in entries
}

// fields returns what the index stores of a page, in order.
func (p *blockedPage) fields() [5]*uint16 {
	return [...]*uint16{&p.blockRows, &p.headRows, &p.headStart, &p.headEnd, &p.tables}
}

// entrySize returns the bytes of each of the page's entries. One holds the offset of a
// block, and if matches may point into the head, its position in the uncompressed body.
func (p *blockedPage) entrySize() int { return 2 + 2*int(min(p.headRows, 1)) }

var errBlockIndex = shard.Corruptf("a block index is malformed")

// parseBlockIndex reads the index of a chunk that has the given pages. It borrows data.
func parseBlockIndex(data []byte, pages []pageStart, compressed bool) (*blockIndex, error) {
	x := &blockIndex{pages: make([]blockedPage, len(pages)-1)}
	data, err := x.cutTables(data)
	if err != nil {
		return nil, err
	}
	size := 0
	for i := range x.pages {
		p, rows := &x.pages[i], int(pages[i+1].row-pages[i].row)
		for _, field := range p.fields() {
			if len(data) < 2 {
				return nil, errBlockIndex
			}
			*field, data = le.Uint16(data), data[2:]
		}
		if p.blockRows == 0 {
			continue
		}
		if p.headStart > p.headEnd || uint32(p.headEnd) > pages[i+1].offset-pages[i].offset ||
			int(p.headRows) > rows || compressed && int(p.tables) >= len(x.tables) {
			return nil, errBlockIndex
		}
		blocks := (rows - int(p.headRows) + int(p.blockRows) - 1) / int(p.blockRows)
		p.firstEntry, size = uint32(size), size+(blocks+1)*p.entrySize()
	}
	if x.entries = data; len(data) != size {
		return nil, errBlockIndex
	}
	return x, nil
}

// cutTables builds the tables with which the index starts.
func (x *blockIndex) cutTables(data []byte) (rest []byte, err error) {
	count, size := binary.Uvarint(data)
	if size <= 0 || count > uint64(len(x.pages)) {
		return nil, errBlockIndex
	}
	data, x.tables = data[size:], make([]*zstd.Tables, count)
	for i := range x.tables {
		var d zstd.Description
		for _, part := range []*[]byte{&d.Huffman, &d.FSE} {
			n, size := binary.Uvarint(data)
			if size <= 0 || n > uint64(len(data)-size) {
				return nil, errBlockIndex
			}
			*part, data = data[size:][:n], data[size:][n:]
		}
		if x.tables[i], err = zstd.NewTables(d); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// footprint returns about the bytes of memory that the index holds, its entries aside.
func (x *blockIndex) footprint() int {
	n := 80 + 16*len(x.pages)
	for _, t := range x.tables {
		n += t.Footprint()
	}
	return n
}

// blockOf returns the number of the block that holds a row of the page, or -1 for the head.
func (p *blockedPage) blockOf(row int) int {
	if row < int(p.headRows) {
		return -1
	}
	return int(uint32(row-int(p.headRows)) / uint32(p.blockRows))
}

// firstRow returns the row of the page with which a block starts.
func (p *blockedPage) firstRow(block int) int { return int(p.headRows) + block*int(p.blockRows) }

// entry returns the entries from that of a block on. The one after the last block gives its end.
func (x *blockIndex) entry(p *blockedPage, block int) []byte {
	return x.entries[int(p.firstEntry)+block*p.entrySize():]
}

// span returns the bytes of blocks [first, end) of a page that lies at start in the file.
func (x *blockIndex) span(p *blockedPage, start int64, first, end int) storage.Range {
	from, to := int64(le.Uint16(x.entry(p, first))), int64(le.Uint16(x.entry(p, end)))
	return storage.Range{Off: start + from, Len: max(0, to-from)}
}

// position returns where a block starts in its page's uncompressed body, if that matters.
func (x *blockIndex) position(p *blockedPage, block int) int {
	if p.headRows == 0 {
		return 0
	}
	return int(le.Uint16(x.entry(p, block)[2:]))
}
