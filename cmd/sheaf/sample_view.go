package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
)

// view is one or more choices of "sample --as". Each registers itself from its own file.
type view struct {
	names []string
	// setup defines the view's flags, which the other views then refuse.
	setup func(flags *pflag.FlagSet) viewFunc
}

// viewFunc returns a plan whose batches have the schema and one row an item.
type viewFunc func(ctx context.Context, req viewRequest) (*sample.Plan[sample.Batch], format.Schema, error)

// viewRequest is what the flags that all views share have asked for.
type viewRequest struct {
	as       string            // which of the view's names
	datasets []*reader.Dataset // with the chosen columns if the view is rows, else with all
	columns  []string          // as given to --columns
	opts     sample.Options
}

var views = []view{{
	names: []string{rowsView},
	setup: func(*pflag.FlagSet) viewFunc {
		return func(ctx context.Context, req viewRequest) (*sample.Plan[sample.Batch], format.Schema, error) {
			plan, err := sample.New(ctx, req.datasets, req.opts)
			return plan, req.datasets[0].Schema(), err
		}
	},
}}

func registerView(v view) { views = append(views, v) }

// checkView makes wrong usage of a count that is not positive, which options
// would take for their default, or else of what the options' check found.
func checkView(flags *pflag.FlagSet, invalid error, counts ...string) error {
	for _, name := range counts {
		if v := flags.Lookup(name).Value.String(); flags.Changed(name) && (v == "" || v == "0" || v[0] == '-') {
			return usagef("--%s must be more than 0", name)
		}
	}
	if invalid != nil {
		return usagef("%w", invalid)
	}
	return nil
}
