package parquetfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/testutil/shardtest"
)

var shards = shardtest.Format{NewEncoder: newLatestEncoder, Open: Open, Reference: readWithParquetGo}

func newLatestEncoder(schema format.Schema, profile format.Profile) shard.Encoder {
	return NewEncoder(schema, profile, format.Version, nil)
}

func TestRoundTrip(t *testing.T) { shards.RoundTrip(t) }

func TestNestedRoundTrip(t *testing.T) { shards.NestedRoundTrip(t) }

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
				var leaves [][]parquet.Value
				row.Range(func(_ int, values []parquet.Value) bool {
					leaves = append(leaves, values)
					return true
				})
				appendFields(b.Columns, leaves, 0, 0, false)
			}
		}
		if err := rows.Close(); err != nil {
			t.Fatal(err)
		}
	}
	return b
}

// appendFields and appendCell are a plain twin of package dremel. They are given the
// entries of one value in each of its leaves, and the levels of the value's parent.
func appendFields(fields []format.Column, leaves [][]parquet.Value, defined, lists int, firstRequired bool) {
	for i := range fields {
		n := fields[i].Type.Leaves()
		appendCell(&fields[i], leaves[:n], defined, lists, firstRequired && i == 0)
		leaves = leaves[n:]
	}
}

func appendCell(c *format.Column, leaves [][]parquet.Value, defined, lists int, required bool) {
	if !required {
		defined++
	}
	level := leaves[0][0].DefinitionLevel()
	switch {
	case level < defined:
		c.AppendNull()
		return
	case !c.Type.IsNested():
		appendScalar(c, leaves[0][0])
		return
	case c.Type.IsStruct():
		appendFields(c.Children, leaves, defined, lists, false)
	}
	for rest := slices.Clone(leaves); c.Type.IsList() && level > defined && len(rest[0]) > 0; {
		elem := make([][]parquet.Value, len(rest))
		for i, values := range rest {
			n := 1
			for n < len(values) && values[n].RepetitionLevel() > lists+1 {
				n++
			}
			elem[i], rest[i] = values[:n], values[n:]
		}
		if c.Type.IsMap() {
			appendFields(c.Elems.Children, elem, defined+1, lists+1, true)
			c.Elems.EndRow()
		} else {
			appendCell(c.Elems, elem, defined+1, lists+1, false)
		}
	}
	c.EndRow()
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
