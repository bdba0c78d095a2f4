package export_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/ipc"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/export"
	"github.com/sheaf/sheaf/writer"
)

// molecules returns a small dataset and the function that removes it.
func molecules() (*reader.Dataset, func()) {
	type molecule struct {
		Name string   `sheaf:"name"`
		LogP *float64 `sheaf:"Log P"`
	}
	dir, err := os.MkdirTemp("", "molecules")
	if err != nil {
		log.Fatal(err)
	}
	rows := []molecule{{"1,4-dioxane", new(-0.3)}, {"argon", nil}}
	if err := writer.WriteStructs(context.Background(), dir, rows, writer.Options{}); err != nil {
		log.Fatal(err)
	}
	ds, err := reader.Open(context.Background(), dir, reader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	return ds, func() {
		ds.Close()
		os.RemoveAll(dir)
	}
}

func ExampleCSV() {
	ds, remove := molecules()
	defer remove()

	if err := export.CSV(context.Background(), ds, os.Stdout, export.CSVOptions{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// name,Log P
	// "1,4-dioxane",-0.3
	// argon,
}

func ExampleJSON() {
	ds, remove := molecules()
	defer remove()

	if err := export.JSON(context.Background(), ds, os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"name":"1,4-dioxane","Log P":-0.3}
	// {"name":"argon","Log P":null}
}

func TestArrow(t *testing.T) {
	ds, remove := molecules()
	defer remove()
	var out bytes.Buffer
	if err := export.Arrow(t.Context(), ds, &out); err != nil {
		t.Fatal(err)
	}
	stream, err := ipc.NewReader(&out)
	if err != nil || !stream.Next() {
		t.Fatalf("the stream has no record: %v", err)
	}
	if got, want := fmt.Sprint(stream.Record().Columns()), `[["1,4-dioxane" "argon"] [-0.3 (null)]]`; got != want {
		t.Errorf("got %s; want %s", got, want)
	}
}

func TestDamageIsNotAnEnd(t *testing.T) {
	ds, remove := molecules()
	defer remove()
	if err := os.Truncate(filepath.Join(ds.Location(), ds.Manifest().Shards[0].Name), 10); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	if err := export.Arrow(t.Context(), ds, &out); !errors.Is(err, format.ErrCorrupt) || out.Len() > 0 {
		t.Errorf("a cut shard gives %d bytes and %v", out.Len(), err)
	}
}
