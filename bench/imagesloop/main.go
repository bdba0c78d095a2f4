// Imagesloop is Sheaf's side of the image benchmarks. It is a program of its own
// so that it can be built both with and without the tag libjpeg.
//
//	imagesloop DATASET images|fixations ITEMS
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/images"
	"github.com/sheaf/sheaf/reader/sample"
)

const batchSize = 4

func main() {
	if len(os.Args) != 4 {
		fmt.Fprintln(os.Stderr, "usage: imagesloop DATASET images|fixations ITEMS")
		os.Exit(2)
	}
	if err := run(context.Background(), os.Args[1], os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, "imagesloop:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, location, view, count string) error {
	items, err := strconv.ParseInt(count, 10, 64)
	if err != nil {
		return err
	}
	ds, err := reader.Open(ctx, location, reader.Options{})
	if err != nil {
		return err
	}
	defer ds.Close()
	datasets := []*reader.Dataset{ds}
	digest, err := digestOf(ctx, datasets)
	if err != nil {
		return err
	}

	start, newPlan := time.Now(), images.New
	if view == "fixations" {
		newPlan = images.NewFixations
	}
	plan, err := newPlan(ctx, datasets, sample.Options{BatchSize: batchSize, EpochSize: items}, images.Options{})
	if err != nil {
		return err
	}
	for _, err := range plan.Load(ctx) {
		if err != nil {
			return err
		}
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]any{"seconds": time.Since(start).Seconds() / float64(items), "digest": digest})
}

// digestOf sums the values of all images. It also warms the caches, as the peer's pass does.
func digestOf(ctx context.Context, datasets []*reader.Dataset) (string, error) {
	plan, err := images.New(ctx, datasets, sample.Options{BatchSize: batchSize}, images.Options{})
	if err != nil {
		return "", err
	}
	var (
		pixels, positions int64
		density           float64
	)
	for b, err := range plan.Load(ctx) {
		if err != nil {
			return "", err
		}
		for _, v := range b.Pixels {
			pixels += int64(v)
		}
		for _, v := range b.Centerbias {
			density += float64(v)
		}
		for i := range b.X {
			positions += int64(b.X[i] + 2*b.Y[i])
		}
	}
	return fmt.Sprintf("%d %d %.5e", pixels, positions, density), nil
}
