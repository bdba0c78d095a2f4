package arrowfile

import (
	"bytes"
	"errors"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	arrays "github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/arrowconv"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/testutil/shardtest"
)

var shards = shardtest.Format{NewEncoder: newPlainEncoder, Open: Open, Reference: readWithArrow}

func newPlainEncoder(schema format.Schema, profile format.Profile) shard.Encoder {
	return NewEncoder(schema, profile, nil)
}

func TestRoundTrip(t *testing.T) { shards.RoundTrip(t) }

func TestNestedRoundTrip(t *testing.T) { shards.NestedRoundTrip(t) }

func FuzzRead(f *testing.F) { shards.Fuzz(f) }

func readWithArrow(t *testing.T, file []byte, schema format.Schema) *format.Batch {
	r, err := ipc.NewFileReader(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	all := format.NewBatch(schema)
	for i := range r.NumRecords() {
		record, err := r.RecordAt(i)
		for c := 0; c < len(schema) && err == nil; c++ {
			err = arrowconv.AppendArray(&all.Columns[c], record.Column(c))
		}
		if err != nil {
			t.Fatal(err)
		}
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

func TestWhatANewerReleaseMayWriteIsErrVersion(t *testing.T) {
	rows := format.NewBatch(format.Schema{{Name: "n", Type: format.Int64}})
	format.Append(&rows.Columns[0], make([]int64, 100)...)
	plain, err := arrowconv.ToRecord(rows)
	if err != nil {
		t.Fatal(err)
	}
	coded := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int64, ValueType: arrow.PrimitiveTypes.Int64}
	dictionary := arrays.NewRecord(arrow.NewSchema([]arrow.Field{{Name: "n", Type: coded}}, nil),
		[]arrow.Array{arrays.NewDictionaryArray(coded, plain.Column(0), plain.Column(0))}, 100)
	for name, c := range map[string]struct {
		record  arrow.Record
		options []ipc.Option
	}{"codec": {plain, []ipc.Option{ipc.WithLZ4()}}, "dictionary": {dictionary, nil}} {
		var file bytes.Buffer
		a, err := (&encoder{options: append(c.options, ipc.WithSchema(c.record.Schema()))}).Begin(&file)
		if err == nil {
			err = errors.Join(a.Add(&group{record: c.record}), a.Finish())
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, err := range shards.ReadErrors(t, file.Bytes(), rows.Schema()) {
			if !errors.Is(err, format.ErrVersion) || errors.Is(err, format.ErrCorrupt) {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}
