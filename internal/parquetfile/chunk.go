package parquetfile

import (
	"bytes"
	"fmt"
	"sort"

	"github.com/parquet-go/parquet-go/encoding/rle"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
)

// Where pages are cut. A value that is larger has a page to itself.
const (
	smallPageBytes = 4 << 10 // a random read decodes one of these
	largePageBytes = 1 << 20 // under the compact profile
	// Fixed-width values are addressed, not decoded, so their pages are as long
	// as a bitmap of nulls that is quick to count.
	fixedPageRows = 1024
)

// Compression pays if it leaves at most this many sixteenths of a trial.
const (
	compactSixteenths  = 15
	balancedSixteenths = 12
	blobSixteenths     = 2 // under balanced, for binaries of blobBytes on average, such as pixels
	blobBytes          = 256 << 10
	trialPages         = 4
	trialBytes         = 16 << 10 // of each
)

// encodedChunk describes a column chunk within an encoded row group.
type encodedChunk struct {
	meta  meta.ColumnMetaData // without offsets
	pages []pageStart         // and then the end of the chunk
}

// chunkEncoder encodes column chunks, reusing its buffers.
type chunkEncoder struct {
	profile format.Profile

	column     *format.Column
	dictionary dictionary
	indexes    []int32 // the dictionary's indexes that no page holds yet; nil without one
	levels     listLevels

	pages      pageWriter
	body, runs []byte
}

// encode appends the pages of c to dst and describes them in chunk.
func (e *chunkEncoder) encode(dst []byte, c *format.Column, chunk *encodedChunk) ([]byte, error) {
	e.column, e.indexes = c, nil
	defer func() { e.column = nil }()
	stored, _ := physical(c.Type)
	m, start := &chunk.meta, len(dst)
	*m = meta.ColumnMetaData{Type: stored, PathInSchema: path(c.Field), Encoding: []meta.Encoding{meta.Plain, meta.RLE}}
	setBounds(&m.Statistics, c)
	e.pages.zstd.Reset(c.Type.Elem() == format.String)

	chunk.pages = e.cutPages(chunk.pages[:0])
	useDictionary := e.profile == format.Compact && e.dictionary.build(c)
	if useDictionary || e.compressionPays(chunk.pages) {
		m.Codec = meta.Zstd
	}

	encoding := meta.Plain
	if useDictionary {
		dst = e.pages.append(dst, m, pageHeader{dictionary: true, values: e.dictionary.size, encoding: meta.Plain}, e.dictionary.plain)
		encoding, e.indexes = meta.RLEDictionary, e.dictionary.indexes
		m.Encoding = append(m.Encoding, encoding)
	}
	last := len(chunk.pages) - 1
	for i := range last {
		chunk.pages[i].offset = uint32(len(dst) - start)
		levels, nulls, err := e.encodePage(int(chunk.pages[i].row), int(chunk.pages[i+1].row))
		if err != nil {
			return dst, fmt.Errorf("column %q: %w", c.Name, err)
		}
		dst = e.pages.append(dst, m, pageHeader{values: levels, encoding: encoding}, e.body)
		m.NumValues += int64(levels)
		m.Statistics.NullCount += int64(nulls)
	}
	chunk.pages[last].offset = uint32(len(dst) - start)
	return dst, nil
}

// cutPages appends the first row of each page, then the number of rows.
func (e *chunkEncoder) cutPages(pages []pageStart) []pageStart {
	c, rows := e.column, e.column.Len()
	limit := smallPageBytes
	if e.profile == format.Compact {
		limit = largePageBytes
	} else if width := c.Type.Width(); width > 0 {
		limit = fixedPageRows * width
	}
	for row := 0; row < rows; {
		pages = append(pages, pageStart{row: uint32(row)})
		most := min(rows-row, limit)
		row += max(1, sort.Search(most, func(n int) bool { return c.Size(row, row+n+1) > limit }))
	}
	return append(pages, pageStart{row: uint32(rows)})
}

// compressionPays tries zstd on a few pages spread over the chunk.
func (e *chunkEncoder) compressionPays(pages []pageStart) bool {
	c, sixteenths := e.column, balancedSixteenths
	switch {
	case e.profile == format.Compact:
		sixteenths = compactSixteenths
	case e.profile == format.Fast || c.Type.Width() > 0:
		return false
	case c.Type == format.Binary && len(c.Data) >= c.Len()*blobBytes:
		sixteenths = blobSixteenths
	}
	before, after, n := 0, 0, len(pages)-1
	for i := 0; i < n; i += (n + trialPages - 1) / trialPages {
		trial := middle(c, int(pages[i].row), int(pages[i+1].row))
		e.body = e.pages.zstd.Compress(e.body[:0], trial)
		before, after = before+len(trial), after+len(e.body)
	}
	return after*16 <= before*sixteenths || before == 0 // Only levels and lengths are left.
}

// middle borrows up to trialBytes from the values of rows from up to to. The
// middle of a file says more about it than its header does.
func middle(c *format.Column, from, to int) []byte {
	if c.Type.IsList() {
		c, from, to = c.Elems, c.Offsets[from], c.Offsets[to]
	}
	if w := c.Type.Width(); w > 0 {
		from, to = from*w, to*w
	} else {
		from, to = c.Offsets[from], c.Offsets[to]
	}
	from += max(0, to-from-trialBytes) / 2
	return c.Data[from:min(to, from+trialBytes)]
}

// encodePage puts the levels and values of rows from up to to in e.body. It
// returns the number of levels, and of those that have no value.
func (e *chunkEncoder) encodePage(from, to int) (levels, nulls int, err error) {
	c := e.column
	if c.Type.IsList() {
		return e.encodeListPage(from, to)
	}
	if len(c.Nulls) > 0 {
		nulls = bytes.Count(cast.Slice[byte](c.Nulls[from:to]), []byte{1})
	}
	e.body = appendValidity(e.body[:0], c, from, to)
	if e.indexes == nil {
		e.body = appendPlain(e.body, c, from, to)
		return to - from, nulls, nil
	}
	hybrid, n := rle.Encoding{BitWidth: e.dictionary.bitWidth()}, to-from-nulls
	e.runs, err = hybrid.EncodeInt32(e.runs[:0], e.indexes[:n])
	e.body, e.indexes = append(append(e.body, byte(hybrid.BitWidth)), e.runs...), e.indexes[n:]
	return to - from, nulls, err
}

func (e *chunkEncoder) encodeListPage(from, to int) (levels, nulls int, err error) {
	c := e.column
	e.levels.set(c, from, to)
	e.body = e.body[:0]
	for i, levels := range [][]byte{e.levels.repetition, e.levels.definition} {
		hybrid := rle.Encoding{BitWidth: i + 1}
		if e.runs, err = hybrid.EncodeLevels(e.runs[:0], levels); err != nil {
			return 0, 0, err
		}
		e.body = append(le.AppendUint32(e.body, uint32(len(e.runs))), e.runs...)
	}
	e.body = appendPlain(e.body, c.Elems, c.Offsets[from], c.Offsets[to])
	if len(e.body) > maxPageBytes {
		return 0, 0, fmt.Errorf("a list of %d elements is too long for a Parquet page; split it over several rows", c.Offsets[to]-c.Offsets[from])
	}
	levels = len(e.levels.definition)
	return levels, levels - bytes.Count(e.levels.definition, []byte{presentElement}), nil
}

// maxPageBytes keeps a page's sizes within an int32. Only a list of small
// integers can reach it, since Parquet stores each in four bytes.
const maxPageBytes = format.MaxRowBytes * 3 / 2
