package parquetfile

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/dremel"
)

// createdBy has the shape that parquet-mr must be able to parse before it
// trusts the statistics of strings. The version is that of the format.
const createdBy = "sheaf version 1.0.0 (build format1)"

// NewEncoder returns an encoder of Parquet shards that need at most the given format
// version. Their footers hold the given metadata.
func NewEncoder(
	schema format.Schema, profile format.Profile, maxVersion int, metadata map[string]string,
) shard.Encoder {
	e := &encoder{schema: newFileSchema(schema)}
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		e.metadata = append(e.metadata, meta.KeyValue{Key: key, Value: metadata[key]})
	}
	e.chunkEncoders.New = func() any { return &chunkEncoder{profile: profile, maxVersion: maxVersion} }
	return e
}

type encoder struct {
	schema        *fileSchema
	metadata      []meta.KeyValue
	chunkEncoders sync.Pool

	mu   sync.Mutex
	free []*group // A sync.Pool would strand these large buffers on idle cores.
}

// group is an encoded row group.
type group struct {
	encoder *encoder
	rows    int
	data    []byte
	chunks  []encodedChunk
}

func (e *encoder) newGroup() *group {
	e.mu.Lock()
	defer e.mu.Unlock()
	if n := len(e.free) - 1; n >= 0 {
		g := e.free[n]
		e.free = e.free[:n]
		return g
	}
	return &group{encoder: e, chunks: make([]encodedChunk, len(e.schema.leaves))}
}

func (g *group) Release() {
	g.encoder.mu.Lock()
	defer g.encoder.mu.Unlock()
	g.encoder.free = append(g.encoder.free, g)
}

func (e *encoder) Encode(rows *format.Batch) (shard.Group, error) {
	chunks := e.chunkEncoders.Get().(*chunkEncoder)
	defer e.chunkEncoders.Put(chunks)
	g := e.newGroup()
	g.rows, g.data = rows.Len(), g.data[:0]
	if cap(g.data) == 0 { // Room that is never written to costs no memory.
		size := rows.Size(0, g.rows)
		g.data = make([]byte, 0, size+size/16)
	}
	next := 0
	for i := range rows.Columns {
		c := &rows.Columns[i]
		for _, l := range dremel.Leaves(c.Type) {
			var err error
			if g.data, err = chunks.encode(g.data, &e.schema.leaves[next], l.Branch(c), anyCodec,
				&g.chunks[next]); err != nil {
				return nil, err
			}
			next++
		}
	}
	return g, nil
}

func (e *encoder) Begin(w io.Writer) (shard.Assembler, error) {
	a := &assembler{w: w, version: 1, offset: int64(len(magic))}
	a.footer = meta.FileMetaData{
		Version:          1,
		CreatedBy:        createdBy,
		Schema:           e.schema.elements,
		KeyValueMetadata: slices.Clone(e.metadata),
		RowGroups:        []meta.RowGroup{},
		ColumnOrders:     slices.Repeat([]meta.ColumnOrder{{Value: &meta.TypeDefinedOrder{}}}, len(e.schema.leaves)),
	}
	_, err := io.WriteString(w, magic)
	return a, err
}

// assembler writes row groups, then all their block indexes and offset indexes, then the footer.
type assembler struct {
	w       io.Writer
	offset  int64
	version int
	footer  meta.FileMetaData // Until Finish, it counts offset indexes from the first.

	offsetIndexes, blockIndexes []byte
	blockIndexEnds              []int // for each chunk
}

func (a *assembler) Add(encoded shard.Group) error {
	g := encoded.(*group)
	if g.rows == 0 {
		return nil
	}
	rg := meta.RowGroup{NumRows: int64(g.rows), FileOffset: a.offset, Ordinal: int16(len(a.footer.RowGroups))}
	rest := g.data
	for i, chunk := range g.chunks {
		data := rest[:chunk.meta.TotalCompressedSize]
		rest = rest[len(data):]
		if len(a.footer.RowGroups) > 0 {
			if codec := a.footer.RowGroups[0].Columns[i].MetaData.Codec; codec != chunk.meta.Codec {
				var err error
				if chunk, data, err = g.encoder.recode(&g.encoder.schema.leaves[i], chunk, data, codec); err != nil {
					return err
				}
			}
		}
		if chunk.meta.Statistics.NullCount > 0 && shard.HasTensor(g.encoder.schema.leaves[i].Field) {
			a.hideArrowSchema()
		}
		a.place(&rg, chunk)
		if _, err := a.w.Write(data); err != nil {
			return err
		}
	}
	a.footer.RowGroups = append(a.footer.RowGroups, rg)
	a.footer.NumRows += rg.NumRows
	return nil
}

func (a *assembler) hideArrowSchema() {
	for i := range a.footer.KeyValueMetadata {
		if pair := &a.footer.KeyValueMetadata[i]; pair.Key == shard.ArrowSchemaKey {
			pair.Key = shard.PrivateArrowSchemaKey
		}
	}
}

// place gives a chunk the next offset in the file, and adds it to a row group.
func (a *assembler) place(rg *meta.RowGroup, chunk encodedChunk) {
	m, indexStart := chunk.meta, len(a.offsetIndexes)
	if m.DataPageOffset = a.offset + int64(chunk.pages[0].offset); m.DataPageOffset > a.offset {
		m.DictionaryPageOffset = a.offset
	}
	if slices.Contains(m.Encoding, meta.DeltaBinaryPacked) {
		a.version = deltaVersion
	}
	a.blockIndexes = append(a.blockIndexes, chunk.blockIndex...)
	a.blockIndexEnds = append(a.blockIndexEnds, len(a.blockIndexes))
	a.offsetIndexes = appendOffsetIndex(a.offsetIndexes, a.offset, chunk.pages)
	rg.Columns = append(rg.Columns, meta.ColumnChunk{
		MetaData: m, OffsetIndexOffset: int64(indexStart), OffsetIndexLength: int32(len(a.offsetIndexes) - indexStart),
	})
	rg.TotalByteSize += m.TotalUncompressedSize
	rg.TotalCompressedSize += m.TotalCompressedSize
	a.offset += m.TotalCompressedSize
}

func (a *assembler) Version() int { return a.version }

func (a *assembler) Finish() error {
	start, ends := 0, a.blockIndexEnds
	for _, rg := range a.footer.RowGroups {
		for i := range rg.Columns {
			c := &rg.Columns[i]
			c.OffsetIndexOffset += a.offset + int64(len(a.blockIndexes))
			if ends[0] > start {
				place := fmt.Sprint(a.offset+int64(start), ends[0]-start)
				c.MetaData.KeyValueMetadata = []meta.KeyValue{{Key: blockIndexKey, Value: place}}
			}
			start, ends = ends[0], ends[1:]
		}
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &a.footer)
	if err != nil {
		return fmt.Errorf("encoding the Parquet footer: %w", err)
	}
	tail := slices.Concat(a.blockIndexes, a.offsetIndexes, footer)
	_, err = a.w.Write(append(le.AppendUint32(tail, uint32(len(footer))), magic...))
	return err
}
