package foreign

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
)

// With room in the cache only for where the values are, a row must still cost no more than itself.
func TestALargePlainValueIsReadAlone(t *testing.T) {
	type row struct {
		Required []byte   `parquet:"Required,plain"`
		Optional *string  `parquet:"Optional,plain"`
		Entry    []byte   `parquet:"Entry,dict"`
		Frames   [][]byte `parquet:"Frames,list"`
	}
	const size = 20 << 10
	rng, rows := rand.New(rand.NewPCG(3, 4)), make([]row, 40)
	for i := range rows {
		value := bytes.Repeat([]byte{byte('0' + i)}, size+rng.IntN(100))
		rows[i] = row{value, []*string{nil, new(string(value))}[min(i%5, 1)], value, [][]byte{value}[i%3/2:]}
	}
	all := new(format.Batch)
	check(t, format.AppendStructs(all, rows))
	for version := 1; version <= 2; version++ {
		var file bytes.Buffer
		check(t, parquet.Write(&file, rows, parquet.DataPageVersion(version), parquet.PageBufferSize(1<<22),
			parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain)))
		src := &bytesSource{data: file.Bytes()}
		r, schema, err := openAll(t.Context(), src, size)
		check(t, err)
		got, want := format.NewBatch(schema), format.NewBatch(schema)
		for n, row := range rng.Perm(len(rows)) {
			want.AppendRange(all, row, row+1)
			for i := range schema {
				src.read = 0
				check(t, r.Gather(t.Context(), &got.Columns[i], i, []int64{int64(row)}))
				if n > 0 && src.read > size+200 {
					t.Fatalf("version %d: a row of %s took %d bytes", version, schema[i].Name, src.read)
				}
			}
		}
		if diff := formattest.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}
