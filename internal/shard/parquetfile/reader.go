package parquetfile

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/checksum"
	"github.com/sheaf/sheaf/internal/shard/dremel"
)

type reader struct {
	file   *checksum.File
	budget *cache.Budget
	groups []int64
	leaves dremel.Index
	chunks [][]chunk // by row group, then by leaf
}

// chunk is what a reader keeps of a column chunk.
type chunk struct {
	index  cache.Slot[pageIndex]
	nested *dremel.Levels // nil for a flat column

	start      int64
	end        pageStart
	encoding   uint8 // the [meta.Encoding] of its data pages
	stored     uint8 // see physical
	compressed bool
	hasNulls   bool
	direct     bool // Its values, or their dictionary indexes, can be addressed in the file.

	levels           int32
	firstPage        uint32 // the offset of the first data page, after any dictionary
	indexLength      int32  // of the offset index
	blockIndexLength int32
	indexStart       int64
	blockIndexStart  int64
}

// Open reads the footer of a shard that has the given schema. What the reader
// decodes for reuse is kept within budget.
func Open(ctx context.Context, f *checksum.File, schema format.Schema, budget *cache.Budget) (shard.Reader, error) {
	footer, err := readFooter(ctx, f)
	if err != nil {
		return nil, err
	}
	sameElement := func(a, b meta.SchemaElement) bool {
		return a.Name == b.Name && a.Type == b.Type && a.ConvertedType == b.ConvertedType && a.Scale == b.Scale &&
			a.NumChildren.V == b.NumChildren.V
	}
	want := newFileSchema(schema)
	if !slices.EqualFunc(footer.Schema, want.elements, sameElement) {
		return nil, shard.Corruptf("its columns are not those of the manifest")
	}
	r := &reader{file: f, budget: budget, leaves: dremel.NewIndex(schema), groups: make([]int64, 1,
		len(footer.RowGroups)+1)}
	for i, rg := range footer.RowGroups {
		if len(rg.Columns) != len(want.leaves) || rg.NumRows <= 0 || rg.NumRows > math.MaxInt32 {
			return nil, shard.Corruptf("row group %d has %d rows and %d columns", i, rg.NumRows, len(rg.Columns))
		}
		chunks := make([]chunk, len(want.leaves))
		for leaf := range chunks {
			if err := chunks[leaf].init(&rg.Columns[leaf], &want.leaves[leaf], rg.NumRows); err != nil {
				return nil, err
			}
		}
		r.groups, r.chunks = append(r.groups, r.groups[i]+rg.NumRows), append(r.chunks, chunks)
	}
	return r, nil
}

func readFooter(ctx context.Context, f *checksum.File) (*meta.FileMetaData, error) {
	var buf []byte
	const tailSize = 4 + len(magic)
	tailStart := f.Size() - int64(tailSize)
	tail, err := f.Bytes(ctx, tailStart, int64(tailSize), &buf)
	if err != nil {
		return nil, err
	}
	if string(tail[4:]) != magic {
		return nil, shard.Corruptf("it does not end as a Parquet file does")
	}
	size := int64(le.Uint32(tail))
	data, err := f.Bytes(ctx, tailStart-size, size, &buf)
	if err != nil {
		return nil, err
	}
	footer := new(meta.FileMetaData)
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), data, footer); err != nil {
		return nil, shard.Corruptf("its footer is malformed: %v", err)
	}
	return footer, nil
}

func (c *chunk) init(from *meta.ColumnChunk, l *leaf, rows int64) error {
	m := &from.MetaData
	if m.TotalCompressedSize < 0 || m.TotalCompressedSize > math.MaxUint32 {
		return shard.Corruptf("a column chunk has %d bytes", m.TotalCompressedSize)
	}
	if m.Codec != meta.Uncompressed && m.Codec != meta.Zstd {
		return shard.Unknownf("the codec %d (%v)", m.Codec, m.Codec)
	}
	for _, e := range m.Encoding {
		switch e {
		case meta.Plain, meta.RLE:
		case meta.RLEDictionary, meta.DeltaBinaryPacked:
			c.encoding = uint8(e)
		default:
			return unknownEncoding(e)
		}
	}
	c.start = cmp.Or(m.DictionaryPageOffset, m.DataPageOffset)
	c.firstPage, c.end = uint32(m.DataPageOffset-c.start), pageStart{uint32(m.TotalCompressedSize), uint32(rows)}
	if c.stored = uint8(storedWidth(l.Type)); l.Type.IsNested() {
		c.nested = l.levels
	}
	c.compressed, c.hasNulls = m.Codec == meta.Zstd, m.Statistics.NullCount != 0
	c.levels = int32(min(max(m.NumValues, 0), math.MaxInt32))
	c.indexStart, c.indexLength = from.OffsetIndexOffset, from.OffsetIndexLength
	for _, entry := range m.KeyValueMetadata {
		if entry.Key != blockIndexKey {
			continue
		}
		if _, err := fmt.Sscan(entry.Value, &c.blockIndexStart, &c.blockIndexLength); err != nil {
			return errBlockIndex
		}
	}
	return c.checkEncoding(l.Type)
}

// repeats reports whether the chunk's leaf lies in a list.
func (c *chunk) repeats() bool { return c.nested != nil && c.nested.MaxRepetition > 0 }

// checkEncoding checks that Sheaf writes the chunk's encoding for the type, and sets c.direct.
func (c *chunk) checkEncoding(t format.Type) error {
	encoding, known, flat := meta.Encoding(c.encoding), c.blockIndexLength == 0, c.nested == nil
	switch encoding {
	case meta.Plain:
		c.direct, known = !c.compressed && known && flat && c.stored > 0, true
	case meta.RLEDictionary:
		c.direct, known = !c.compressed && flat, known && mayHaveDictionary(t)
	default:
		known = known && flat && !t.IsFloat() && isVerbatim(t, int(c.stored)) && c.stored > 0
	}
	if !known {
		return shard.Unknownf("the encoding %v for a column of type %s", encoding, t)
	}
	return nil
}

func (r *reader) Groups() []int64 { return r.groups }
