package arrowfile

import (
	"bytes"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/ipc"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/arrowconv"
	"github.com/sheaf/sheaf/internal/testutil/shardtest"
)

var shards = shardtest.Format{NewEncoder: NewEncoder, Open: Open, Reference: readWithArrow}

func TestRoundTrip(t *testing.T) { shards.RoundTrip(t) }

func FuzzRead(f *testing.F) { shards.Fuzz(f) }

func readWithArrow(t *testing.T, file []byte, schema format.Schema) *format.Batch {
	r, err := ipc.NewFileReader(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	all, one := format.NewBatch(schema), new(format.Batch)
	for i := range r.NumRecords() {
		record, err := r.RecordAt(i)
		if err == nil {
			err = arrowconv.FromRecord(one, record)
		}
		if err != nil {
			t.Fatal(err)
		}
		all.AppendRange(one, 0, one.Len())
	}
	return all
}

func TestBytesIgnoreWhatNullRowsHold(t *testing.T) {
	write := func(hidden int64) []byte {
		b := format.NewBatch(format.Schema{{Name: "n", Type: format.Int64}})
		format.Append(&b.Columns[0], 1, hidden)
		b.Columns[0].Nulls = []bool{false, true}
		return shards.Write(t, b, format.Fast, 2)
	}
	if !bytes.Equal(write(0), write(7)) {
		t.Error("the value under a null reached the file")
	}
}
