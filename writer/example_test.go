package writer_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/writer"
)

func ExampleCreate() {
	dir, err := os.MkdirTemp("", "squares")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := writeSquares(context.Background(), dir); err != nil {
		fmt.Println(err)
	}
	// Output: 4 rows of square int64
}

func writeSquares(ctx context.Context, dir string) error {
	schema := format.Schema{{Name: "square", Type: format.Int64}}
	w, err := writer.Create(ctx, dir, schema, writer.Options{SortKey: "square"})
	if err != nil {
		return err
	}
	defer w.Abort()

	batch := format.NewBatch(schema)
	format.Append[int64](batch.Column("square"), 0, 1, 4, 9)
	if err := w.Write(batch); err != nil {
		return err
	}
	if err := w.Commit(); err != nil {
		return err
	}

	ds, err := reader.Open(ctx, dir, reader.Options{})
	if err != nil {
		return err
	}
	defer ds.Close()
	fmt.Println(ds.Len(), "rows of", ds.Schema())
	return nil
}
