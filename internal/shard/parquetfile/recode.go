package parquetfile

import (
	"slices"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/internal/shard/zstd"
)

// pageWriter appends pages to a column chunk.
type pageWriter struct {
	zstd   zstd.Compressor
	packed []byte
}

// append compresses body with the chunk's codec, appends the page to dst and
// adds it to the chunk's sizes.
func (w *pageWriter) append(dst []byte, m *meta.ColumnMetaData, h pageHeader, body []byte) []byte {
	h.uncompressed = len(body)
	if m.Codec == meta.Zstd {
		w.packed = w.zstd.Compress(w.packed[:0], body)
		body = w.packed
	}
	before := len(dst)
	dst = appendPage(dst, h, body)
	m.TotalCompressedSize += int64(len(dst) - before)
	m.TotalUncompressedSize += int64(len(dst) - before - len(body) + h.uncompressed)
	return dst
}

// recode returns a chunk and its bytes with another codec.
//
// Parquet lets each chunk have its own, but parquet-go reads a whole column with
// the codec of its first chunk. So the first row group of a shard decides, and
// the rare later chunk that chose otherwise is recoded.
func recode(chunk encodedChunk, data []byte, codec meta.CompressionCodec) (encodedChunk, []byte, error) {
	var (
		decoder pageDecoder
		writer  pageWriter
		out     []byte
	)
	m, compressed := &chunk.meta, chunk.meta.Codec == meta.Zstd
	m.Codec, m.TotalCompressedSize, m.TotalUncompressedSize = codec, 0, 0
	chunk.pages = slices.Clone(chunk.pages)
	start := uint32(0) // Before the first data page there may be a dictionary.
	for i, next := range chunk.pages {
		if next.offset > start {
			h, body, err := decoder.unpack(data[start:next.offset], compressed)
			if err != nil {
				return chunk, nil, err
			}
			out = writer.append(out, m, h, body)
		}
		start, chunk.pages[i].offset = next.offset, uint32(len(out))
	}
	return chunk, out, nil
}
