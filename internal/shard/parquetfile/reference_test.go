package parquetfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/testutil/shardtest"
)

var shards = shardtest.Format{NewEncoder: newLatestEncoder, Open: Open, Reference: readWithParquetGo}

func newLatestEncoder(schema format.Schema, profile format.Profile) shard.Encoder {
	return NewEncoder(schema, profile, format.Version)
}

func TestRoundTrip(t *testing.T) { shards.RoundTrip(t) }

func FuzzRead(f *testing.F) { shards.Fuzz(f) }

func openWithParquetGo(t *testing.T, file []byte) *parquet.File {
	t.Helper()
	f, err := parquet.OpenFile(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// readWithParquetGo also checks each page's own CRC, since parquet-go does.
func readWithParquetGo(t *testing.T, file []byte, schema format.Schema) *format.Batch {
	b := format.NewBatch(schema)
	for _, group := range openWithParquetGo(t, file).RowGroups() {
		rows, buf := group.Rows(), make([]parquet.Row, 64)
		for err := error(nil); !errors.Is(err, io.EOF); {
			var n int
			if n, err = rows.ReadRows(buf); err != nil && !errors.Is(err, io.EOF) {
				t.Fatal(err)
			}
			for _, row := range buf[:n] {
				row.Range(func(column int, values []parquet.Value) bool {
					appendCell(&b.Columns[column], values)
					return true
				})
			}
		}
		if err := rows.Close(); err != nil {
			t.Fatal(err)
		}
	}
	return b
}

func appendCell(c *format.Column, values []parquet.Value) {
	switch level := values[0].DefinitionLevel(); {
	case level == 0:
		c.AppendNull()
	case !c.Type.IsList():
		appendScalar(c, values[0])
	case level == 1:
		c.EndRow()
	default:
		for _, v := range values {
			appendScalar(c.Elems, v)
		}
		c.EndRow()
	}
}

func appendScalar(c *format.Column, v parquet.Value) {
	switch t := c.Type; {
	case v.IsNull():
		c.AppendNull()
	case t == format.Bool:
		format.Append(c, v.Boolean())
	case t == format.Float32:
		format.Append(c, v.Float())
	case t == format.Float64:
		format.Append(c, v.Double())
	case t.Width() == 0:
		c.AppendBytes(v.ByteArray())
	case t.Width() == 1:
		format.Append(c, int8(v.Int32()))
	case t.Width() == 2:
		format.Append(c, int16(v.Int32()))
	case t.Width() == 4:
		format.Append(c, v.Int32())
	case t.Width() == 8:
		format.Append(c, v.Int64())
	case v.Kind() == parquet.Int32:
		format.Append(c, format.Int128Of(int64(v.Int32())))
	case v.Kind() == parquet.Int64:
		format.Append(c, format.Int128Of(v.Int64()))
	default:
		b := v.ByteArray()
		format.Append(c, format.Int128{Hi: int64(binary.BigEndian.Uint64(b)), Lo: binary.BigEndian.Uint64(b[8:])})
	}
}
