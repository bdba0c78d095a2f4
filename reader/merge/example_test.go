package merge_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/merge"
	"github.com/sheaf/sheaf/writer"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "corpora")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	type clip struct {
		Seconds float64 `sheaf:"duration"`
	}
	var corpora []*reader.Dataset
	for i, clips := range [][]clip{{{1.5}, {4}}, {{0.5}, {4}, {9}}} {
		location := filepath.Join(dir, fmt.Sprint(i))
		if err := writer.WriteStructs(ctx, location, clips, writer.Options{SortKey: "duration"}); err != nil {
			log.Fatal(err)
		}
		ds, err := reader.Open(ctx, location, reader.Options{})
		if err != nil {
			log.Fatal(err)
		}
		defer ds.Close()
		corpora = append(corpora, ds)
	}

	run, err := merge.New(corpora, merge.Options{Reverse: true})
	if err != nil {
		log.Fatal(err)
	}
	for batch, err := range run.Scan(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		for i, seconds := range format.Values[float64](batch.Column("duration")) {
			fmt.Println(seconds, "from corpus", batch.Datasets[i])
		}
	}
	// Output:
	// 9 from corpus 1
	// 4 from corpus 0
	// 4 from corpus 1
	// 1.5 from corpus 0
	// 0.5 from corpus 1
}

func ExampleSorted() {
	length := func(word string) int { return len(word) }
	for word, err := range merge.Sorted(length, sequence("a", "sheaf", "of wheat"), sequence("is", "bound")) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Print(word, " ")
	}
	// Output: a is sheaf bound of wheat
}
