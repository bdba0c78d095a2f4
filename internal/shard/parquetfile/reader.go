package parquetfile

import (
	"context"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/checksum"
)

type reader struct {
	file   *checksum.File
	budget *cache.Budget
	groups []int64
	chunks [][]chunk // by column, then by row group
}

// chunk is what a reader keeps of a column chunk.
type chunk struct {
	index cache.Slot[pageIndex]

	start      int64
	end        pageStart
	stored     uint8 // see physical
	compressed bool
	hasNulls   bool
	direct     bool // Its values can be addressed in the file.

	levels      int64
	indexStart  int64
	indexLength int32
}

// Open reads the footer of a shard that has the given schema. What the reader
// decodes for reuse is kept within budget.
func Open(ctx context.Context, f *checksum.File, schema format.Schema, budget *cache.Budget) (shard.Reader, error) {
	footer, err := readFooter(ctx, f)
	if err != nil {
		return nil, err
	}
	sameLeaf := func(a, b meta.SchemaElement) bool {
		return a.Name == b.Name && a.Type == b.Type && a.ConvertedType == b.ConvertedType && a.Scale == b.Scale
	}
	if !slices.EqualFunc(footer.Schema, schemaElements(schema), sameLeaf) {
		return nil, shard.Corruptf("its columns are not those of the manifest")
	}
	r := &reader{file: f, budget: budget, groups: make([]int64, 1, len(footer.RowGroups)+1)}
	for i, rg := range footer.RowGroups {
		if len(rg.Columns) != len(schema) || rg.NumRows <= 0 || rg.NumRows > math.MaxInt32 {
			return nil, shard.Corruptf("row group %d has %d rows and %d columns", i, rg.NumRows, len(rg.Columns))
		}
		r.groups = append(r.groups, r.groups[i]+rg.NumRows)
	}
	for column, field := range schema {
		chunks := make([]chunk, len(footer.RowGroups))
		for i, rg := range footer.RowGroups {
			if err := chunks[i].init(&rg.Columns[column], field.Type, rg.NumRows); err != nil {
				return nil, err
			}
		}
		r.chunks = append(r.chunks, chunks)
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

func (c *chunk) init(from *meta.ColumnChunk, t format.Type, rows int64) error {
	m := &from.MetaData
	if m.TotalCompressedSize < 0 || m.TotalCompressedSize > math.MaxUint32 {
		return shard.Corruptf("a column chunk has %d bytes", m.TotalCompressedSize)
	}
	if m.Codec != meta.Uncompressed && m.Codec != meta.Zstd {
		return shard.Unknownf("the codec %d (%v)", m.Codec, m.Codec)
	}
	for _, e := range m.Encoding {
		if e != meta.Plain && e != meta.RLE && e != meta.RLEDictionary {
			return unknownEncoding(e)
		}
	}
	_, stored := physical(t)
	c.start, c.end = m.DataPageOffset, pageStart{uint32(m.TotalCompressedSize), uint32(rows)}
	c.stored, c.compressed, c.hasNulls = uint8(stored), m.Codec == meta.Zstd, m.Statistics.NullCount != 0
	c.direct = stored > 0 && !t.IsList() && !c.compressed && m.DictionaryPageOffset == 0
	c.levels, c.indexStart, c.indexLength = m.NumValues, from.OffsetIndexOffset, from.OffsetIndexLength
	if m.DictionaryPageOffset != 0 {
		c.start = m.DictionaryPageOffset
	}
	return nil
}

func (r *reader) Groups() []int64 { return r.groups }

// pageIndex is a chunk's offset index, at eight bytes a page.
type pageIndex struct {
	pages       []pageStart // and then the end of the chunk
	pagesPerRow float64
	dictionary  *format.Column
	// decoded has a slot for each page if they are too long to decode for every
	// row that is asked of them.
	decoded []cache.Slot[format.Column]
}

// longPageRows and longPageBytes say from where on the pages of a chunk that
// cannot be addressed are worth keeping decoded.
const (
	longPageRows  = 2 * fixedPageRows
	longPageBytes = 4 * smallPageBytes
)

// loadIndex reads a chunk's offset index, and its dictionary if it has one.
func (r *reader) loadIndex(ctx context.Context, c *chunk, f format.Field, s *scratch) (*pageIndex, int, error) {
	data, err := r.file.Bytes(ctx, c.indexStart, int64(c.indexLength), &s.buf)
	if err != nil {
		return nil, 0, err
	}
	pages, err := decodeOffsetIndex(data, c.start, c.end)
	if err != nil {
		return nil, 0, err
	}
	n, rows := len(pages)-1, int(c.end.row)
	x := &pageIndex{pages: pages, pagesPerRow: float64(n) / float64(rows)}
	if n > 1 && int(pages[n-1].row) == (n-1)*fixedPageRows { // The last page would skew the guess.
		x.pagesPerRow = 1.0 / fixedPageRows
	}
	if size := pages[0].offset; size > 0 {
		if data, err = r.file.Bytes(ctx, c.start, int64(size), &s.buf); err != nil {
			return nil, 0, err
		}
		if x.dictionary, err = s.decodeDictionary(data, c, f); err != nil {
			return nil, 0, err
		}
	}
	if c.direct && !c.hasNulls { // Gather will read no header, so the first stands for all.
		if data, err = r.file.Bytes(ctx, c.start, int64(min(maxHeaderSize, c.end.offset)), &s.buf); err != nil {
			return nil, 0, err
		}
		if _, _, err := cutHeader(data); err != nil {
			return nil, 0, err
		}
	}
	if !c.direct && (rows/n >= longPageRows || rows >= 4*n && int(c.end.offset)/n >= longPageBytes) {
		x.decoded = make([]cache.Slot[format.Column], n)
	}
	return x, 8*len(pages) + 16*len(x.decoded) + shard.Footprint(x.dictionary), nil
}

func (r *reader) index(ctx context.Context, c *chunk, f format.Field, s *scratch) (*pageIndex, error) {
	return c.index.Load(r.budget, func() (*pageIndex, int, error) { return r.loadIndex(ctx, c, f, s) })
}

// guess returns the page that would hold a row if all were of one length.
func (x *pageIndex) guess(row uint32) int {
	return min(int(float64(row)*x.pagesPerRow), len(x.pages)-2)
}

// find returns the page that holds a row of the chunk, searching outwards from a guess.
func (x *pageIndex) find(row uint32) int {
	pages := x.pages
	low := x.guess(row)
	high := low + 1
	for step := 1; pages[low].row > row; step *= 2 {
		low, high = max(0, low-step), low
	}
	for step := 1; pages[high].row <= row; step *= 2 {
		low, high = high, min(len(pages)-1, high+step)
	}
	for high-low > 1 {
		if middle := (low + high) / 2; pages[middle].row <= row {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}
