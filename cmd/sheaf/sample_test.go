package main

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/testutil/testenv"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/blocks"
	"github.com/sheaf/sheaf/reader/export"
	"github.com/sheaf/sheaf/reader/images"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/reader/tokens"
	"github.com/sheaf/sheaf/reader/windows"
)

type tableFunc func(context.Context, []*reader.Dataset, sample.Options) (*sample.Table, error)

// tableOf makes a view's table as a Go program would.
func tableOf[B, O any](
	newPlan func(context.Context, []*reader.Dataset, sample.Options, O) (*sample.Plan[B], error),
	opts O, columns ...string,
) tableFunc {
	return func(ctx context.Context, datasets []*reader.Dataset, planOpts sample.Options) (*sample.Table, error) {
		plan, err := newPlan(ctx, datasets, planOpts, opts)
		if err != nil {
			return nil, err
		}
		return plan.Table(columns...)
	}
}

func TestGoProgramGetsTheCommandsArrowStream(t *testing.T) {
	rows := func(ctx context.Context, ds []*reader.Dataset, o sample.Options, _ any) (*sample.Plan[sample.Batch], error) {
		return sample.New(ctx, ds, o)
	}
	for _, c := range []struct {
		dataset, flags string
		table          tableFunc
	}{
		{"types-fast", "", tableOf(rows, nil)},
		{"types-fast", "--columns words,DAY", tableOf(rows, nil, "words", "DAY")},
		{"tokens", "--as tokens --max-length 9", tableOf(tokens.New, tokens.Options{MaxLength: 9})},
		{"tokens", "--as tokens --columns mass,labels", tableOf(tokens.New, tokens.Options{}, "mass", "labels")},
		{"raw", "--as blocks --block-size 50 --slice-size 20 --rounds 3",
			tableOf(blocks.New, blocks.Options{BlockSize: 50, SliceSize: 20, Rounds: 3})},
		{"midi", "--as windows --context 16 --time-shift 0.5 --columns y,num_tokens,shift",
			tableOf(windows.New, windows.Options{Context: 16, TimeShift: 0.5}, "y", "num_tokens", "shift")},
		{"images", "--as images --mask sparse", tableOf(images.New, images.Options{Mask: images.Sparse})},
		{"images", "--as fixations --mask dense", tableOf(images.NewFixations, images.Options{Mask: images.Dense})},
	} {
		t.Run(c.dataset+" "+c.flags, func(t *testing.T) {
			location := testenv.Path(t, "testdata/v1/parquet/"+c.dataset)
			args := strings.Fields("--emit arrow --batch-size 3 --seed 7 --rank 1 --world 2 " + c.flags)
			want := testenv.Run(t, "sheaf", append([]string{"sample", location, location}, args...)...)

			ds, err := reader.Open(t.Context(), location, reader.Options{})
			if err != nil {
				t.Fatal(err)
			}
			defer ds.Close()
			opts := sample.Options{BatchSize: 3, Seed: 7, Rank: 1, World: 2}
			table, err := c.table(t.Context(), []*reader.Dataset{ds, ds}, opts)
			if err != nil {
				t.Fatal(err)
			}
			var got bytes.Buffer
			if err := export.Arrow(t.Context(), table, &got); err != nil {
				t.Fatal(err)
			}
			if got.String() != want {
				t.Errorf("the program's stream of %d bytes is not the command's of %d", got.Len(), len(want))
			}
		})
	}
}
