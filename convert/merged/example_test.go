package merged_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/sheaf/sheaf/convert/merged"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/merge"
	"github.com/sheaf/sheaf/writer"
)

func ExampleWrite() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "corpora")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	type clip struct{ Duration float64 }
	var corpora []*reader.Dataset
	for name, clips := range map[string][]clip{"a": {{1.5}, {4}}, "b": {{0.5}, {9}}} {
		location := filepath.Join(dir, name)
		if err := writer.WriteStructs(ctx, location, clips, writer.Options{SortKey: "Duration"}); err != nil {
			log.Fatal(err)
		}
		ds, err := reader.Open(ctx, location, reader.Options{})
		if err != nil {
			log.Fatal(err)
		}
		defer ds.Close()
		corpora = append(corpora, ds)
	}

	run, err := merge.New(corpora, merge.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := merged.Write(ctx, run, filepath.Join(dir, "all"), writer.Options{}); err != nil {
		log.Fatal(err)
	}
	all, err := reader.Open(ctx, filepath.Join(dir, "all"), reader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer all.Close()
	fmt.Println(all.Len(), "rows, sorted by", all.Manifest().SortKey)
	// Output: 4 rows, sorted by Duration
}
