package reader_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path"
	"path/filepath"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/writer"
)

type element struct {
	Symbol string  `sheaf:"symbol"`
	Mass   float64 `sheaf:"mass"`
}

// writeElements returns a new folder that holds a dataset of four rows.
func writeElements(ctx context.Context) string {
	dir, err := os.MkdirTemp("", "elements")
	if err != nil {
		log.Fatal(err)
	}
	rows := []element{{"H", 1.008}, {"He", 4.003}, {"Li", 6.94}, {"Be", 9.012}}
	if err := writer.WriteStructs(ctx, dir, rows, writer.Options{}); err != nil {
		log.Fatal(err)
	}
	return dir
}

func ExampleOpen() {
	ctx := context.Background()
	dir := writeElements(ctx)
	defer os.RemoveAll(dir)

	ds, err := reader.Open(ctx, dir, reader.Options{Columns: []string{"mass"}})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()
	fmt.Println(ds.Len(), "rows of", ds.Schema())
	// Output: 4 rows of mass float64
}

func ExampleDataset_Take() {
	ctx := context.Background()
	dir := writeElements(ctx)
	defer os.RemoveAll(dir)

	ds, err := reader.Open(ctx, dir, reader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()
	var batch format.Batch // Each Take reuses its memory.
	for _, rows := range [][]int64{{3, 0}, {1, 1}} {
		if err := ds.Take(ctx, rows, &batch); err != nil {
			log.Fatal(err)
		}
		fmt.Println(batch.Column("symbol").Text(0), format.Values[float64](batch.Column("mass")))
	}
	// Output:
	// Be [9.012 1.008]
	// He [4.003 4.003]
}

func ExampleDataset_Scan() {
	ctx := context.Background()
	dir := writeElements(ctx)
	defer os.RemoveAll(dir)

	ds, err := reader.Open(ctx, dir, reader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()
	masses, err := ds.Select("mass")
	if err != nil {
		log.Fatal(err)
	}
	total := 0.0
	for batch, err := range masses.Scan(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		for _, mass := range format.Values[float64](batch.Column("mass")) {
			total += mass
		}
	}
	fmt.Printf("%.3f\n", total)
	// Output: 20.963
}

func ExampleTakeStructs() {
	ctx := context.Background()
	dir := writeElements(ctx)
	defer os.RemoveAll(dir)

	ds, err := reader.Open(ctx, dir, reader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()
	elements, err := reader.TakeStructs[element](ctx, ds, []int64{2, 0})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(elements)
	// Output: [{Li 6.94} {H 1.008}]
}

func ExampleScanStructs() {
	ctx := context.Background()
	dir := writeElements(ctx)
	defer os.RemoveAll(dir)

	ds, err := reader.Open(ctx, dir, reader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()
	// Only the column that the struct names is read.
	for e, err := range reader.ScanStructs[struct{ Symbol string }](ctx, ds) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Print(e.Symbol, " ")
	}
	// Output: H He Li Be
}

func ExampleDataset_Verify() {
	ctx := context.Background()
	dir := writeElements(ctx)
	defer os.RemoveAll(dir)

	ds, err := reader.Open(ctx, dir, reader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()
	fmt.Println("whole:", ds.Verify(ctx) == nil)

	shard := filepath.Join(dir, ds.Manifest().Shards[0].Name)
	if err := os.WriteFile(shard, []byte("PAR1"), 0o666); err != nil {
		log.Fatal(err)
	}
	fmt.Println("damaged:", errors.Is(ds.Verify(ctx), format.ErrCorrupt))
	// Output:
	// whole: true
	// damaged: true
}

func ExampleIndex() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "orders")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, os.DirFS("../testdata/orders")); err != nil {
		log.Fatal(err)
	}

	summary, err := reader.Index(ctx, dir, reader.IndexOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, shard := range summary.Manifest.Shards {
		fmt.Println(path.Dir(shard.Name), "adopted:", shard.Adopted)
	}
	// Output:
	// year=2023 adopted: true
	// year=2024 adopted: true
}

func ExampleOpen_otherTools() {
	ctx := context.Background()
	// pandas wrote this folder, in subfolders such as year=2024.
	ds, err := reader.Open(ctx, "../testdata/orders", reader.Options{Columns: []string{"item", "year"}})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()
	var row format.Batch
	if err := ds.Row(ctx, 4, &row); err != nil {
		log.Fatal(err)
	}
	fmt.Println(row.Column("item").Text(0), row.Column("year").Int(0))
	// Output: rye 2024
}
