package images_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/sheaf/sheaf/convert"
	source "github.com/sheaf/sheaf/convert/images"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/images"
	"github.com/sheaf/sheaf/reader/sample"
)

func ExampleNew() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "saliency")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	stimuli := source.New([]string{"../../testdata/saliency/stimuli"}, source.Options{Centerbias: source.Uniform})
	if _, err := convert.Run(ctx, stimuli, dir, convert.Options{}); err != nil {
		log.Fatal(err)
	}

	ds, err := reader.Open(ctx, dir, reader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()
	plan, err := images.New(ctx, []*reader.Dataset{ds}, sample.Options{BatchSize: 1, NoShuffle: true}, images.Options{Float: true})
	if err != nil {
		log.Fatal(err)
	}
	for batch, err := range plan.First(1).Load(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(batch.Names, batch.Height, batch.Width, len(batch.Floats), len(batch.Centerbias))
	}
	// Output: [balloon.jpg] 48 64 9216 3072
}

func ExampleNewFixations() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "saliency")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	files := source.New([]string{"../../testdata/saliency/stimuli"}, source.Options{Fixations: "../../testdata/saliency/fixations.csv"})
	if _, err := convert.Run(ctx, files, dir, convert.Options{}); err != nil {
		log.Fatal(err)
	}

	ds, err := reader.Open(ctx, dir, reader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()
	plan, err := images.NewFixations(ctx, []*reader.Dataset{ds}, sample.Options{BatchSize: 3, NoShuffle: true}, images.Options{History: []int{-1}})
	if err != nil {
		log.Fatal(err)
	}
	for batch, err := range plan.First(1).Load(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(batch.Names[0], batch.Height, batch.Width, batch.X, batch.XHist)
	}
	// Output: balloon.jpg 48 64 [31 45 44] [NaN 31.6 45.6]
}
