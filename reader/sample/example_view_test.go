package sample_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/writer"
)

// letters is a batch whose items are single letters of words.
type letters struct {
	sample.Step
	Text []byte

	rows format.Batch
}

func (b *letters) Bytes() int { return len(b.Text) }

// A view makes several items of each row.
func ExampleNewView() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "words")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := writer.WriteStructs(ctx, dir, []struct{ Word string }{{"rye"}, {"wheat"}}, writer.Options{}); err != nil {
		log.Fatal(err)
	}
	ds, err := reader.Open(ctx, dir, reader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()

	datasets := []*reader.Dataset{ds}
	plan, err := sample.NewView(ctx, datasets, sample.Options{BatchSize: 4, NoShuffle: true}, sample.View[letters]{
		Name:   "letters",
		Counts: [][]int64{{3, 5}},
		Fill: func(ctx context.Context, b *letters) error {
			if err := b.Take(ctx, datasets, &b.rows); err != nil {
				return err
			}
			b.Text = b.Text[:0]
			for i, item := range b.Items {
				b.Text = append(b.Text, b.rows.Column("Word").Bytes(i)[item])
			}
			return nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	for batch, err := range plan.Load(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(string(batch.Text))
	}
	// Output:
	// ryew
	// heat
}
