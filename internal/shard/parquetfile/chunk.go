package parquetfile

import (
	"bytes"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/rle"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard/dremel"
	"github.com/sheaf/sheaf/internal/shard/zstd"
)

// encodedChunk describes a column chunk within an encoded row group.
type encodedChunk struct {
	meta       meta.ColumnMetaData // without offsets
	pages      []pageStart         // and then the end of the chunk
	blockIndex []byte              // empty if no page has blocks
}

// chunkEncoder encodes column chunks, reusing its buffers.
type chunkEncoder struct {
	profile    format.Profile
	maxVersion int

	leaf       *leaf
	column     *format.Column // its branch
	layout     layout
	dictionary dictionary
	indexes    []int32 // the dictionary's indexes that no page holds yet
	levels     dremel.Entries
	integers   []int64

	frames       zstd.Compressor
	blocks       blockWriter
	body, packed []byte // a page before and after compression
}

// encode appends the pages of c, the branch of a leaf, to dst and describes them in chunk.
// The codec may be anyCodec.
func (e *chunkEncoder) encode(dst []byte, l *leaf, c *format.Column, codec meta.CompressionCodec, chunk *encodedChunk,
) ([]byte, error) {
	e.leaf, e.column = l, c
	defer func() { e.column = nil }()
	e.layout = e.chooseLayout(codec)
	e.frames.Reset(e.layout.search)
	e.blocks.reset(e.layout)

	stored, _ := physical(c.Type)
	m, start := &chunk.meta, len(dst)
	*m = meta.ColumnMetaData{
		Type: stored, Codec: e.layout.codec, PathInSchema: l.path,
		Encoding: []meta.Encoding{meta.Plain, meta.RLE},
	}
	setBounds(&m.Statistics, c)
	switch e.layout.encoding {
	case meta.RLEDictionary:
		h := pageHeader{dictionary: true, values: e.dictionary.size, uncompressed: len(e.dictionary.plain)}
		dst = addPage(dst, m, h, e.compress(e.dictionary.plain))
		m.Encoding, e.indexes = append(m.Encoding, meta.RLEDictionary), e.dictionary.indexes
	case meta.DeltaBinaryPacked:
		m.Encoding[0] = meta.DeltaBinaryPacked
	}

	chunk.pages = chunk.pages[:0]
	var to int
	for from := 0; from < c.Len(); from = to {
		to = e.layout.pageEnd(c, from)
		chunk.pages = append(chunk.pages, pageStart{uint32(len(dst) - start), uint32(from)})
		var err error
		if dst, err = e.appendPage(dst, m, from, to); err != nil {
			return dst, fmt.Errorf("column %q: %w", c.Name, err)
		}
	}
	chunk.pages = append(chunk.pages, pageStart{uint32(len(dst) - start), uint32(c.Len())})
	chunk.blockIndex = e.blocks.appendIndex(chunk.blockIndex[:0])
	return dst, nil
}

// appendPage appends the data page of rows [from, to) to dst, and counts it in m.
func (e *chunkEncoder) appendPage(dst []byte, m *meta.ColumnMetaData, from, to int) ([]byte, error) {
	levels, nulls, err := e.encodeLevels(from, to)
	if err != nil {
		return dst, err
	}
	m.NumValues += int64(levels)
	m.Statistics.NullCount += int64(nulls)

	levelBytes := len(e.body)
	switch e.layout.encoding {
	case meta.RLEDictionary:
		n := levels - nulls
		e.body, e.indexes = e.dictionary.appendIndexes(e.body, e.indexes[:n]), e.indexes[n:]
	case meta.DeltaBinaryPacked:
		e.body = appendDeltas(e.body, e.presentIntegers(from, to))
	default:
		c, first, end := dremel.Values(e.column, from, to)
		if e.body = appendPlain(e.body, c, first, end); len(e.body) > maxPageBytes {
			return dst, fmt.Errorf("a list of %d elements is too long for a Parquet page; split it over several rows",
				end-first)
		}
	}

	stored, hasBlocks := e.blocks.store(e.body, levelBytes, e.column, from, to)
	if !hasBlocks {
		stored = e.compress(e.body)
	}
	start := len(dst)
	dst = addPage(dst, m, pageHeader{values: levels, encoding: e.layout.encoding, uncompressed: len(e.body)}, stored)
	e.blocks.endPage(len(dst) - start - len(stored))
	return dst, nil
}

// maxPageBytes keeps a page's sizes within an int32. Only a list of small
// integers can reach it, since Parquet stores each in four bytes.
const maxPageBytes = format.MaxRowBytes * 3 / 2

// compress returns what a page without blocks stores for its body.
func (e *chunkEncoder) compress(body []byte) []byte {
	if e.layout.codec == meta.Uncompressed {
		return body
	}
	e.packed = e.frames.Compress(e.packed[:0], body)
	return e.packed
}

// addPage appends a page to dst and adds it to the sizes in m.
func addPage(dst []byte, m *meta.ColumnMetaData, h pageHeader, stored []byte) []byte {
	start := len(dst)
	dst = appendPage(dst, h, stored)
	m.TotalCompressedSize += int64(len(dst) - start)
	m.TotalUncompressedSize += int64(len(dst) - start - len(stored) + h.uncompressed)
	return dst
}

// encodeLevels starts e.body with the levels of rows [from, to). It returns their
// number, and how many of them have no value.
func (e *chunkEncoder) encodeLevels(from, to int) (levels, nulls int, err error) {
	c := e.column
	if !c.Type.IsNested() {
		e.body = appendValidity(e.body[:0], c, from, to)
		return to - from, countNulls(c, from, to), nil
	}
	e.body, e.levels.Repetition, e.levels.Definition = e.body[:0], e.levels.Repetition[:0], e.levels.Definition[:0]
	l := e.leaf.levels
	l.Shred(&e.levels, c, from, to)
	if l.MaxRepetition > 0 {
		err = e.appendLevels(e.levels.Repetition, l.MaxRepetition)
	}
	if err == nil {
		err = e.appendLevels(e.levels.Definition, l.MaxDefinition)
	}
	levels = len(e.levels.Definition)
	return levels, levels - bytes.Count(e.levels.Definition, []byte{l.MaxDefinition}), err
}

func (e *chunkEncoder) appendLevels(levels []byte, maxLevel byte) (err error) {
	hybrid := rle.Encoding{BitWidth: levelWidth(maxLevel)}
	e.packed, err = hybrid.EncodeLevels(e.packed[:0], levels)
	e.body = append(le.AppendUint32(e.body, uint32(len(e.packed))), e.packed...)
	return err
}
