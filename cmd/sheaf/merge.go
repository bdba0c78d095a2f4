package main

import (
	"context"
	"slices"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/convert/merged"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/stage"
	"github.com/sheaf/sheaf/reader/merge"
	"github.com/sheaf/sheaf/writer"
)

func init() {
	register(command{
		name:    "merge",
		args:    "DIR... --by COL",
		summary: "Interleave sorted datasets in the order of a column",
		about: `Each dataset must be sorted by the column, as 'convert --sort-by' leaves it.
Ties go to the earlier dataset, also with --reverse. The rows are printed, or
with -o stored as a new dataset.`,
		examples: `sheaf convert files --list testdata/speech/low.csv --path-column wav_filename --sort-by duration -o low
sheaf convert files --list testdata/speech/high.csv --path-column wav_filename --sort-by duration -o high
sheaf merge low high --by duration --reverse --columns name,duration
sheaf merge low high --by duration -o both`,
		setup: setupMerge,
	})
}

func setupMerge(flags *pflag.FlagSet) action {
	var (
		opts     merge.Options
		location string
		store    writer.Options
	)
	flags.StringVar(&opts.By, "by", "", "the column `COL` by which each dataset is sorted")
	flags.BoolVar(&opts.Reverse, "reverse", false, "start at the largest key")
	heading(flags, "Order")
	out := outputFlags(flags)
	flags.StringVarP(&location, "output", "o", "", "store the rows as a dataset in `DIR`")
	heading(flags, "Output")
	choiceVar(flags, &store.Format, "format", format.Parquet, "format of its shards", format.Parquet, format.Arrow)
	choiceVar(flags, &store.Profile, "profile", format.Balanced, "their layout",
		format.Balanced, format.Fast, format.Compact)
	sizeVar(flags, &store.ShardSize, "shard-size", stage.DefaultShardSize, "most uncompressed bytes in a shard")
	flags.BoolVar(&store.Overwrite, "overwrite", false, "replace the dataset in DIR once the new one is whole")
	heading(flags, "With -o")

	return func(ctx context.Context, locations []string) error {
		refused, why := []string{"format", "profile", "shard-size", "overwrite"}, "needs -o DIR"
		if location != "" {
			refused, why = []string{"emit", "escape-formulas"}, "is for printing, and does not go with -o"
		}
		if i := slices.IndexFunc(refused, flags.Changed); i >= 0 {
			return usagef("--%s %s", refused[i], why)
		}
		if flags.Changed("output") && location == "" {
			return usagef("-o is empty")
		}
		if store.ShardSize < 1 {
			return usagef("--shard-size must be at least one byte")
		}
		datasets, err := openDatasets(ctx, locations, out.columns)
		if err != nil {
			return err
		}
		defer closeDatasets(datasets)
		run, err := merge.New(datasets, opts)
		if err != nil {
			return err
		}
		if location == "" {
			return printMerge(ctx, run, out)
		}
		if err := merged.Write(ctx, run, location, store); err != nil {
			return err
		}
		notice("wrote %s: %s", location, humanize.Count(run.Len(), "row"))
		return nil
	}
}

func printMerge(ctx context.Context, run *merge.Run, out *rowOutput) error {
	w, err := out.open(run.Schema())
	if err != nil {
		return err
	}
	for b, err := range run.Scan(ctx) {
		if err != nil {
			return err
		}
		if err := w.Write(&b.Batch); err != nil {
			return err
		}
	}
	return w.Close()
}
