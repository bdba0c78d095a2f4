package parquetfile

import (
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
)

// recode returns an encoded chunk of a column, and its bytes, with another codec.
//
// Parquet lets each chunk have its own, but parquet-go reads a whole column with
// the codec of its first chunk. So the first row group of a shard decides, and
// the rare later chunk that chose otherwise is decoded and encoded again.
func (e *encoder) recode(l *leaf, from encodedChunk, data []byte, codec meta.CompressionCodec,
) (to encodedChunk, _ []byte, err error) {
	var (
		c          chunk
		d          pageDecoder
		dictionary dictionaryPage
	)
	pages, values := from.pages, format.NewColumn(l.Field)
	err = c.init(&meta.ColumnChunk{MetaData: from.meta}, l, int64(pages[len(pages)-1].row))
	if size := pages[0].offset; err == nil && size > 0 {
		err = dictionary.load(&d, data[:size], &c, l.Field, true)
	}
	for i := 1; i < len(pages) && err == nil; i++ {
		rows := int(pages[i].row - pages[i-1].row)
		if err = d.open(data[pages[i-1].offset:pages[i].offset], rows, &c, &dictionary); err == nil {
			err = d.decode(values, 0, rows)
		}
	}
	if err != nil {
		return to, nil, err
	}
	shard.PadNulls(values)
	chunks := e.chunkEncoders.Get().(*chunkEncoder)
	defer e.chunkEncoders.Put(chunks)
	data, err = chunks.encode(nil, l, values, codec, &to)
	return to, data, err
}
