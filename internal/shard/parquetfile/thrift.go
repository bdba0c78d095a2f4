package parquetfile

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/bits"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/internal/shard"
)

// Page headers and offset indexes are on the path of every row, where
// parquet-go's reflection costs more than the rest of a read. Sheaf writes each
// with the same fields in the same order, so this file spells out their bytes in
// Thrift's compact protocol.

// A field starts with the step from the last field's number, and its type.
const (
	stop        = 0x00
	nextI32     = 0x15
	nextI64     = 0x16
	nextList    = 0x19
	nextStruct  = 0x1c
	thirdStruct = 0x3c
	structType  = 0x0c
)

// maxHeaderSize bounds the length of an encoded pageHeader.
const maxHeaderSize = 40

type pageHeader struct {
	dictionary   bool // a dictionary page, not a data page
	uncompressed int
	compressed   int
	values       int // levels in a data page, entries in a dictionary
	encoding     meta.Encoding
}

// appendPage appends the header and then body, which is what the page stores.
func appendPage(dst []byte, h pageHeader, body []byte) []byte {
	field := func(v int) { dst = binary.AppendVarint(append(dst, nextI32), int64(v)) }
	kind, details := meta.DataPage, byte(nextStruct)
	if h.dictionary {
		kind, details = meta.DictionaryPage, thirdStruct
	}
	field(int(kind))
	field(h.uncompressed)
	field(len(body))
	field(int(int32(crc32.ChecksumIEEE(body))))
	dst = append(dst, details)
	field(h.values)
	field(int(h.encoding))
	if !h.dictionary {
		field(int(meta.RLE)) // definition levels
		field(int(meta.RLE)) // repetition levels
	}
	return append(append(dst, stop, stop), body...)
}

// cutHeader reads the header with which page starts.
func cutHeader(page []byte) (h pageHeader, rest []byte, err error) {
	var padded [maxHeaderSize + 8]byte
	head := &padded
	if len(page) >= len(padded) {
		head = (*[len(padded)]byte)(page)
	} else {
		copy(padded[:], page)
	}
	at, bad, levels := 0, uint64(0), rleLevels
	// field reads a tag and a varint of up to five bytes from one word, with no branch.
	field := func() int {
		word := le.Uint64(head[min(at, maxHeaderSize):])
		v := word >> 8
		size := bits.TrailingZeros64(^v&0x8080808080|1<<47)>>3 + 1
		at, bad = at+1+size, bad|word&0xff^nextI32|uint64(size)/6
		v &= 1<<(8*size&63) - 1
		return int(v&0x7f|v>>1&(0x7f<<7)|v>>2&(0x7f<<14)|v>>3&(0x7f<<21)|v>>4&(0xf<<28)) >> 1
	}
	expect := func(b byte) { at, bad = at+1, bad|uint64(head[min(at, maxHeaderSize)]^b) }

	kind := meta.PageType(field())
	if h.dictionary = kind == meta.DictionaryPage; bad == 0 && !h.dictionary && kind != meta.DataPage {
		return h, nil, shard.Unknownf("a page of type %d", kind)
	}
	h.uncompressed, h.compressed = field(), field()
	field() // The CRC is for other readers; block checksums cover more.
	if h.dictionary {
		expect(thirdStruct)
		h.values, h.encoding = field(), meta.Encoding(field())
	} else {
		expect(nextStruct)
		h.values, h.encoding = field(), meta.Encoding(field())
		levels = le.Uint32(head[min(at, maxHeaderSize):])
		at += 4
	}
	expect(stop)
	expect(stop)
	if bad != 0 || at > min(len(page), maxHeaderSize) {
		return h, nil, shard.Corruptf("a page header is malformed")
	}
	if levels != rleLevels {
		return h, nil, shard.Unknownf("levels that are not run-length encoded")
	}
	known := h.encoding == meta.RLEDictionary || h.encoding == meta.DeltaBinaryPacked
	if h.encoding != meta.Plain && (h.dictionary || !known) {
		return h, nil, unknownEncoding(h.encoding)
	}
	return h, page[at:], nil
}

// rleLevels is the two fields of a data page's header that give its levels' encodings.
const rleLevels = (nextI32 | uint32(meta.RLE)<<9) * 0x10001

func unknownEncoding(e meta.Encoding) error { return shard.Unknownf("the page encoding %d (%v)", e, e) }

// pageStart locates a data page within its column chunk.
type pageStart struct{ offset, row uint32 }

// appendOffsetIndex encodes the index of a chunk that starts at base. The last
// entry of pages is the end of the chunk.
func appendOffsetIndex(dst []byte, base int64, pages []pageStart) []byte {
	if n := len(pages) - 1; n < 15 {
		dst = append(dst, nextList, byte(n<<4|structType))
	} else {
		dst = binary.AppendUvarint(append(dst, nextList, 0xf0|structType), uint64(n))
	}
	for i, p := range pages[:len(pages)-1] {
		dst = binary.AppendVarint(append(dst, nextI64), base+int64(p.offset))
		dst = binary.AppendVarint(append(dst, nextI32), int64(pages[i+1].offset-p.offset))
		dst = binary.AppendVarint(append(dst, nextI64), int64(p.row))
		dst = append(dst, stop)
	}
	return append(dst, stop)
}

// decodeOffsetIndex undoes appendOffsetIndex. The chunk has the given end.
func decodeOffsetIndex(data []byte, base int64, end pageStart) ([]pageStart, error) {
	t := thriftReader{data: data}
	t.expect(nextList)
	n := uint64(t.byte() >> 4)
	if n == 15 {
		n = t.uvarint()
	}
	if n == 0 || n > uint64(len(data)) {
		return nil, shard.Corruptf("an offset index claims %d pages", n)
	}
	pages := make([]pageStart, 0, n+1)
	nextOffset, lastRow := int64(0), int64(-1)
	for i := range n {
		offset, size, row := t.field(nextI64)-base, t.count(), t.field(nextI64)
		t.expect(stop)
		first := i == 0 && offset >= 0 && row == 0 // A dictionary may come before it.
		follows := i > 0 && offset == nextOffset && row > lastRow
		if t.bad || !first && !follows || offset > int64(end.offset)-int64(size) || row >= int64(end.row) {
			return nil, shard.Corruptf("an offset index is malformed at page %d", i)
		}
		pages = append(pages, pageStart{uint32(offset), uint32(row)})
		nextOffset, lastRow = offset+int64(size), row
	}
	if nextOffset != int64(end.offset) {
		return nil, shard.Corruptf("an offset index does not cover its column chunk")
	}
	return append(pages, end), nil
}

// thriftReader reads zeros and sets bad once the data is not as expected.
type thriftReader struct {
	data []byte
	at   int
	bad  bool
}

func (t *thriftReader) byte() byte {
	if t.at >= len(t.data) {
		t.bad = true
		return 0
	}
	t.at++
	return t.data[t.at-1]
}

func (t *thriftReader) expect(b byte) {
	if t.byte() != b {
		t.bad = true
	}
}

func (t *thriftReader) uvarint() (v uint64) {
	for shift := 0; shift < 64; shift += 7 {
		b := t.byte()
		if v |= uint64(b&0x7f) << shift; b < 0x80 {
			return v
		}
	}
	t.bad = true
	return 0
}

func (t *thriftReader) field(start byte) int64 {
	t.expect(start)
	return unzigzag(t.uvarint())
}

// count reads an i32 field that cannot be negative.
func (t *thriftReader) count() int {
	v := t.field(nextI32)
	if v < 0 || v > math.MaxInt32 {
		t.bad = true
		return 0
	}
	return int(v)
}
