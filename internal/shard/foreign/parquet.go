package foreign

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	pq "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/arrowmeta"
	"github.com/sheaf/sheaf/storage"
)

// ParquetMagic begins and ends a Parquet file.
const ParquetMagic = "PAR1"

var errEncrypted = unsupported("the Parquet file is encrypted; write a plain copy with the tool that has its keys")

// footer is the part of Parquet's FileMetaData that reading needs. Leaving out
// the statistics saves most of the memory, and tolerates faults in them.
type footer struct {
	Schema thrift.Slice[pq.SchemaElement] `thrift:"2,required"`
	Groups []struct {
		Columns []chunkMeta `thrift:"1,required"`
		Rows    int64       `thrift:"3,required"`
	} `thrift:"4,required"`
	Properties thrift.Slice[pq.KeyValue] `thrift:"5,optional"`
	Encryption pq.EncryptionAlgorithm    `thrift:"8,optional"`
}

type chunkMeta struct {
	FilePath string `thrift:"1,optional"`
	Data     struct {
		Type             pq.Type             `thrift:"1,required"`
		Codec            pq.CompressionCodec `thrift:"4,required"`
		Values           int64               `thrift:"5,required"`
		UncompressedSize int64               `thrift:"6,required"`
		CompressedSize   int64               `thrift:"7,required"`
		DataOffset       int64               `thrift:"9,required"`
		DictionaryOffset int64               `thrift:"11,optional"`
	} `thrift:"3,optional"`
	IndexOffset int64 `thrift:"4,optional"`
	IndexSize   int32 `thrift:"5,optional"`
}

func (f *File) openParquet(ctx context.Context, cache *Cache) error {
	f.format = format.Parquet
	meta, err := readFooter(ctx, f.src)
	if err != nil {
		return err
	}
	f.metadata = map[string]string{}
	for _, p := range meta.Properties {
		f.metadata[p.Key] = p.Value
	}
	leaves, leafCount, err := f.parseParquetSchema(meta.Schema, writtenBySpark(f.metadata))
	if err != nil {
		return err
	}
	f.applyArrowSchema(ctx)
	for i := range f.columns {
		if f.columns[i].finish(); f.columns[i].refusal != "" {
			leaves[i] = nil
		}
		for _, l := range leaves[i] {
			l.finish(f.metadata)
		}
	}
	for _, g := range meta.Groups {
		if len(g.Columns) != leafCount {
			return corrupt("a row group has %d columns and the schema has %d", len(g.Columns), leafCount)
		}
		if g.Rows == 0 {
			continue
		}
		chunks, bytes := make([][]chunk, len(leaves)), int64(0)
		for i := range leaves {
			for _, leaf := range leaves[i] {
				c, err := newParquetChunk(&g.Columns[leaf.position], leaf, g.Rows)
				if err != nil {
					return err
				}
				c.src, c.cache, c.column = f.src, cache, i
				chunks[i], bytes = append(chunks[i], c), bytes+min(c.uncompressed, math.MaxInt64>>20)
			}
		}
		if err := f.addGroup(g.Rows, bytes, chunks); err != nil {
			return err
		}
	}
	return nil
}

// applyArrowSchema sets the units of durations, the shapes of tensors and extension types.
// Parquet has none of them, so pandas and polars store an Arrow schema in the file's metadata.
func (f *File) applyArrowSchema(ctx context.Context) {
	// The schema is only a hint, and the file reads without it.
	message, _ := base64.StdEncoding.DecodeString(cmp.Or(f.metadata[shard.ArrowSchemaKey],
		f.metadata[shard.PrivateArrowSchemaKey]))
	schema, _, _ := arrowmeta.ReadStream(ctx, inMemory(message))
	for i := range min(len(schema.Fields), len(f.columns)) {
		if c, field := &f.columns[i], &schema.Fields[i]; c.name == field.Name && c.refusal == "" {
			c.annotate(c.node, field)
		}
	}
}

// inMemory is an [arrowmeta.Source] of bytes that have been read.
type inMemory []byte

func (m inMemory) Size() int64 { return int64(len(m)) }

func (m inMemory) Bytes(_ context.Context, off, n int64, _ *[]byte) ([]byte, error) {
	return m[off : off+n], nil
}

func readFooter(ctx context.Context, src Source) (*footer, error) {
	end := src.Size() - 8
	tail, err := bytesAt(ctx, src, max(end, 0), min(src.Size(), 8), new([]byte))
	if err != nil {
		return nil, err
	}
	if end < 0 || string(tail[4:]) != ParquetMagic {
		return nil, corrupt("the Parquet file has no footer, so it was cut short or is still being written")
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	data, err := bytesAt(ctx, src, end-size, size, new([]byte))
	if err != nil {
		return nil, err
	}
	meta := new(footer)
	if _, err := unmarshal(data, meta); err != nil {
		return nil, corrupt("the footer cannot be decoded: %v", err)
	}
	if meta.Encryption.Value != nil {
		return nil, errEncrypted
	}
	return meta, nil
}

func newParquetChunk(meta *chunkMeta, leaf *leaf, rows int64) (*parquetChunk, error) {
	data := &meta.Data
	codec, known := parquetCodecs[data.Codec]
	switch {
	case meta.FilePath != "":
		return nil, unsupported("the file only describes others, such as %q; name their folder", meta.FilePath)
	case !known:
		return nil, unsupported("the compression %s; write the file with zstd, snappy, gzip, lz4 or brotli", data.Codec)
	case data.Type != leaf.physical || data.UncompressedSize < 0:
		return nil, corrupt("a column chunk does not match the schema")
	case data.Values < rows || !leaf.repeats() && data.Values != rows:
		return nil, corrupt("a column chunk has %d values for %d rows", data.Values, rows)
	}
	// Writers disagree on which offset is that of a dictionary, and use 0 for none.
	start := data.DataOffset
	if data.DictionaryOffset > 0 && (start == 0 || data.DictionaryOffset < start) {
		start = data.DictionaryOffset
	}
	return &parquetChunk{
		leaf: leaf, codec: codec, rows: rows, values: data.Values, uncompressed: data.UncompressedSize,
		place: storage.Range{Off: start, Len: data.CompressedSize},
		index: storage.Range{Off: meta.IndexOffset, Len: int64(meta.IndexSize)},
	}, nil
}
