// Package foreigntest makes files as other tools write them, for tests.
package foreigntest

import (
	"bytes"
	"encoding/base64"
	"errors"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/parquet-go/parquet-go"

	"github.com/sheaf/sheaf/format"
)

// Duration returns a file whose column V holds one duration of 5 units. As from
// pandas, a Parquet file has an integer, and the unit in an Arrow schema.
func Duration(t testing.TB, f format.FileFormat, unit arrow.TimeUnit) string {
	t.Helper()
	schema := arrow.NewSchema([]arrow.Field{{Name: "V", Type: &arrow.DurationType{Unit: unit}}}, nil)
	var (
		stream, file bytes.Buffer
		err          error
	)
	if f == format.Arrow {
		b := array.NewRecordBuilder(memory.DefaultAllocator, schema)
		b.Field(0).(*array.DurationBuilder).Append(5)
		w := ipc.NewWriter(&file, ipc.WithSchema(schema))
		err = errors.Join(w.Write(b.NewRecord()), w.Close())
	} else if err = ipc.NewWriter(&stream, ipc.WithSchema(schema)).Close(); err == nil {
		hint := parquet.KeyValueMetadata("ARROW:schema", base64.StdEncoding.EncodeToString(stream.Bytes()))
		err = parquet.Write(&file, []struct{ V int64 }{{5}}, hint)
	}
	if err != nil {
		t.Fatal(err)
	}
	return file.String()
}
