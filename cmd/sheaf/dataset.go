package main

import (
	"context"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/export"
)

// datasetReaders lists the commands that read datasets, and so have the flags of [withReadFlags].
var datasetReaders = strings.Fields("info get cat sample merge export verify preview index __serve")

// readOptionsKey is the key in a command's context of the options that its flags have set.
type readOptionsKey struct{}

// withReadFlags defines the flags that apply wherever a dataset is read. The
// action that it returns hands them to [openDataset].
func withReadFlags(flags *pflag.FlagSet, act action) action {
	opts := reader.Options{Notice: func(text string) { notice("%s", text) }}
	heading(flags, "Flags")
	subsetVar(flags, &opts.Subset)
	withVar(flags, &opts.With)
	cacheVar(flags, &opts.CacheSize, "cache-size", 0,
		"keep this much of each dataset's indexes, dictionaries and large pages (default 256MiB)")
	heading(flags, "Reading")
	return func(ctx context.Context, args []string) error {
		return act(context.WithValue(ctx, readOptionsKey{}, opts), args)
	}
}

// readOptions returns what those flags have set, or the defaults if the command has none.
func readOptions(ctx context.Context) reader.Options {
	opts, _ := ctx.Value(readOptionsKey{}).(reader.Options)
	return opts
}

// subsetVar defines --subset, which convert parquet has too.
func subsetVar(flags *pflag.FlagSet, p *string) {
	flags.StringVar(p, "subset", "", "read the split `NAME` of a Hugging Face folder, or CONFIG/SPLIT, or all")
}

func withVar(flags *pflag.FlagSet, p *[]string) {
	flags.StringSliceVar(p, "with", nil,
		"add the columns of the dataset `DIR`, which has the same rows; shared columns must agree")
}

func whereVar(flags *pflag.FlagSet, p *string) {
	flags.StringVar(p, "where", "", "keep the rows that pass `EXPR`, as in \"mass < 500 and set in ('train', 'val')\"")
}

// selectRows returns the rows of ds that pass an expression, or all if that is empty.
func selectRows(ds *reader.Dataset, expr string) (export.Rows, error) {
	if expr == "" {
		return ds, nil
	}
	return ds.Where(expr)
}

// openDataset opens the named columns of a dataset, or all if none are named.
func openDataset(ctx context.Context, location string, columns []string) (*reader.Dataset, error) {
	opts := readOptions(ctx)
	opts.Columns = columns
	return reader.Open(ctx, location, opts)
}

// openReadable is like openDataset, but "all" leaves out the columns of other
// tools' files that cannot be read.
func openReadable(ctx context.Context, location string, columns []string) (*reader.Dataset, error) {
	opts := readOptions(ctx)
	opts.SkipUnsupported = true
	return openDataset(context.WithValue(ctx, readOptionsKey{}, opts), location, columns)
}

// openDatasets opens all the datasets or none.
func openDatasets(ctx context.Context, locations, columns []string) ([]*reader.Dataset, error) {
	var datasets []*reader.Dataset
	opts := readOptions(ctx)
	with := opts.With
	if len(locations) > 1 && len(with) > 0 && len(with) != len(locations) {
		return nil, usagef("with %d datasets, give --with once for each, in their order", len(locations))
	}
	for i, location := range locations {
		if opts.Columns = columns; len(with) == len(locations) {
			opts.With = with[i : i+1]
		}
		ds, err := reader.Open(ctx, location, opts)
		if err != nil {
			closeDatasets(datasets)
			return nil, err
		}
		datasets = append(datasets, ds)
	}
	return datasets, nil
}

func closeDatasets(datasets []*reader.Dataset) {
	for _, ds := range datasets {
		ds.Close()
	}
}

// noticeSlowShuffle says of the first dataset that is slow to shuffle how to mend that.
// A failure to tell is left for the reads to report.
func noticeSlowShuffle(ctx context.Context, datasets ...*reader.Dataset) {
	for _, ds := range datasets {
		if why, _ := ds.SlowShuffle(ctx); why != "" {
			notice("%s: shuffling will be slow: %s. %s", ds.Location(), why, repackAdvice(ctx, ds))
			return
		}
	}
}

// repackAdvice says how to make random reads of a dataset fast.
func repackAdvice(ctx context.Context, ds *reader.Dataset) string {
	flags := ""
	if opts := readOptions(ctx); opts.Subset != "" {
		flags = " --subset " + humanize.ShellWord(opts.Subset)
	}
	if m := ds.Manifest(); len(m.Unsupported) > 0 {
		flags += " --columns " + humanize.ShellWord(strings.Join(m.Schema.Names(), ","))
	}
	return "Repack it with: sheaf convert parquet " + humanize.ShellWord(ds.Location()) + flags + " -o NEW"
}
