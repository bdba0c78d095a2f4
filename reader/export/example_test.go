package export_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/files"
	"github.com/sheaf/sheaf/convert/midi"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/export"
	"github.com/sheaf/sheaf/reader/sample"
)

func ExampleFiles() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "speech")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	location, out := filepath.Join(dir, "dataset"), filepath.Join(dir, "restored")
	source := files.New([]string{"../../testdata/speech/low.csv"}, files.Options{List: true, PathColumn: "wav_filename"})
	if _, err := convert.Run(ctx, source, location, convert.Options{}); err != nil {
		log.Fatal(err)
	}

	ds, err := reader.Open(ctx, location, reader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()
	if err := export.Files(ctx, ds, out); err != nil {
		log.Fatal(err)
	}
	entries, err := os.ReadDir(out)
	if err != nil {
		log.Fatal(err)
	}
	for _, entry := range entries {
		fmt.Println(entry.Name())
	}
	// Output:
	// low_one.wav
	// low_three.wav
	// low_two.wav
	// samples.csv
}

func ExampleMIDIText() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "tunes")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	text := strings.NewReader("000000000000\r\n  608000000096\r\n")
	if _, err := convert.Run(ctx, midi.New([]string{"-"}, midi.Options{}), dir, convert.Options{Stdin: text}); err != nil {
		log.Fatal(err)
	}

	ds, err := reader.Open(ctx, dir, reader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()
	if err := export.MIDIText(ctx, ds, os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 000000000000
	// 608000000096
}

// planRows presents the batches of a plan as rows to export.
type planRows struct {
	plan   *sample.Plan[sample.Batch]
	schema format.Schema
}

func (p planRows) Schema() format.Schema { return p.schema }

func (p planRows) Scan(ctx context.Context) iter.Seq2[*format.Batch, error] {
	return func(yield func(*format.Batch, error) bool) {
		for batch, err := range p.plan.Load(ctx) {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(&batch.Batch, nil) {
				return
			}
		}
	}
}

func ExampleRows() {
	ctx := context.Background()
	ds, remove := molecules()
	defer remove()

	plan, err := sample.New(ctx, []*reader.Dataset{ds}, sample.Options{Where: `"Log P" != null`})
	if err != nil {
		log.Fatal(err)
	}
	if err := export.JSON(ctx, planRows{plan, ds.Schema()}, os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output: {"name":"1,4-dioxane","Log P":-0.3}
}
