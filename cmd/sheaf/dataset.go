package main

import (
	"context"

	"github.com/sheaf/sheaf/reader"
)

// openDataset opens the named columns of a dataset, or all if none are named.
func openDataset(ctx context.Context, location string, columns []string) (*reader.Dataset, error) {
	return reader.Open(ctx, location, reader.Options{Columns: columns})
}

// openReadable is like openDataset, but "all" leaves out the columns of other
// tools' files that cannot be read.
func openReadable(ctx context.Context, location string, columns []string) (*reader.Dataset, error) {
	return reader.Open(ctx, location, reader.Options{Columns: columns, SkipUnsupported: true})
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
