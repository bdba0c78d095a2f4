package sample_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/export"
	"github.com/sheaf/sheaf/reader/sample"
)

func ExampleShuffled() {
	ctx := context.Background()
	ds, err := reader.Open(ctx, molecules, reader.Options{Columns: []string{"name", "logp"}})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()

	plan, err := sample.Shuffled(ds, sample.Options{BatchSize: 256, Seed: 7, Rank: 1, World: 2})
	if err != nil {
		log.Fatal(err)
	}
	for batch, err := range plan.Load(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(batch.Number, batch.Len(), batch.Rows[:3], format.Values[float64](batch.Column("logp"))[:3])
	}
	// Output:
	// 1 256 [1388 38 37] [4 4 3.5]
	// 3 256 [934 943 631] [2 1.5 0.5]
	// 5 220 [1025 1224 610] [2.5 2 0]
}

// A run on four ranks stops, and goes on with two.
func ExampleCheckpoint() {
	ctx := context.Background()
	ds, err := reader.Open(ctx, molecules, reader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()

	opts := sample.Options{BatchSize: 200, Seed: 7, World: 4}
	plan, err := sample.Shuffled(ds, opts)
	if err != nil {
		log.Fatal(err)
	}
	var saved []byte
	for step := range plan.First(1).Steps() {
		saved, _ = json.Marshal(step.Checkpoint)
	}

	opts.World = 2
	if err := json.Unmarshal(saved, &opts.Resume); err != nil {
		log.Fatal(err)
	}
	if plan, err = sample.Shuffled(ds, opts); err != nil {
		log.Fatal(err)
	}
	for epoch := plan.Start().Epoch; epoch < 2; epoch++ {
		if plan, err = plan.Epoch(epoch); err != nil {
			log.Fatal(err)
		}
		for step := range plan.Steps() {
			fmt.Println("epoch", epoch, "batch", step.Number)
		}
	}
	// Output:
	// epoch 0 batch 4
	// epoch 0 batch 6
	// epoch 1 batch 0
	// epoch 1 batch 2
	// epoch 1 batch 4
	// epoch 1 batch 6
}

// Noisy is a batch of targets with noise added.
type Noisy struct {
	sample.Step
	Targets []float32
}

func (b *Noisy) Bytes() int { return 4 * len(b.Targets) }

func ExampleTransform() {
	ctx := context.Background()
	ds, err := reader.Open(ctx, molecules, reader.Options{Columns: []string{"logp"}})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()

	rows, err := sample.New(ctx, []*reader.Dataset{ds}, sample.Options{BatchSize: 3, NoShuffle: true, Where: "logp >= 3"})
	if err != nil {
		log.Fatal(err)
	}
	noisy := sample.Transform(rows, func(_ context.Context, in *sample.Batch, out *Noisy) error {
		out.Targets = out.Targets[:0]
		for i, logp := range format.Values[float64](&in.Columns[0]) {
			out.Targets = append(out.Targets, float32(logp+out.Rand(i).Float64()/10))
		}
		return nil
	})
	for batch, err := range noisy.First(2).Load(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.2f\n", batch.Targets)
	}
	// Output:
	// [3.04 3.52 4.08]
	// [4.56 3.08 3.56]
}

// A table has the columns that the command prints, whatever the view. With
// export.Arrow in place of export.CSV, this is the stream that the Python loader reads.
func ExamplePlan_Table() {
	ctx := context.Background()
	ds, err := reader.Open(ctx, molecules, reader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()

	plan, err := sample.Shuffled(ds, sample.Options{BatchSize: 2, Seed: 7})
	if err != nil {
		log.Fatal(err)
	}
	table, err := plan.First(2).Table("logp")
	if err != nil {
		log.Fatal(err)
	}
	if err := export.CSV(ctx, table, os.Stdout, export.CSVOptions{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// logp,_batch,_row
	// 4.5,0,259
	// 3.0,0,796
	// 4.5,1,1159
	// 3.0,1,626
}
