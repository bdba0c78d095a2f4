package parquetfile

import (
	"bytes"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/rle"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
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

	var useDictionary bool
	chunk.pages, useDictionary, m.Codec = e.chooseLayout(chunk.pages[:0])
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

// encodePage puts the levels and values of rows [from, to) in e.body. It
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
	n := to - from - nulls
	e.body, e.indexes = e.dictionary.appendIndexes(e.body, e.indexes[:n]), e.indexes[n:]
	return to - from, nulls, nil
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
