package main

import (
	"context"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/reader"
)

// datasetReaders lists the commands that read datasets, and so have the flags of [withReadFlags].
var datasetReaders = strings.Fields("info get cat sample merge export verify preview")

// readOptionsKey is the key in a command's context of the options that its flags have set.
type readOptionsKey struct{}

// withReadFlags defines the flags that apply wherever a dataset is read. The
// action that it returns hands them to [openDataset].
func withReadFlags(_ *pflag.FlagSet, act action) action {
	var opts reader.Options
	return func(ctx context.Context, args []string) error {
		return act(context.WithValue(ctx, readOptionsKey{}, opts), args)
	}
}

// openDataset opens the named columns of a dataset, or all if none are named.
func openDataset(ctx context.Context, location string, columns []string) (*reader.Dataset, error) {
	opts, _ := ctx.Value(readOptionsKey{}).(reader.Options)
	opts.Columns = columns
	return reader.Open(ctx, location, opts)
}

// openReadable is like openDataset, but "all" leaves out the columns of other
// tools' files that cannot be read.
func openReadable(ctx context.Context, location string, columns []string) (*reader.Dataset, error) {
	opts, _ := ctx.Value(readOptionsKey{}).(reader.Options)
	opts.SkipUnsupported = true
	return openDataset(context.WithValue(ctx, readOptionsKey{}, opts), location, columns)
}

// openDatasets opens all the datasets or none.
func openDatasets(ctx context.Context, locations, columns []string) ([]*reader.Dataset, error) {
	var datasets []*reader.Dataset
	for _, location := range locations {
		ds, err := openDataset(ctx, location, columns)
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
