package main

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
)

// view is one or more choices of "sample --as". Each registers itself from its own file.
type view struct {
	names []string
	// borrows lists the flags of earlier views that the last of names takes too.
	borrows []string
	// setup defines the view's flags, which the other views then refuse.
	setup func(flags *pflag.FlagSet) viewFunc
}

// viewFunc makes the plan of a view, and passes it to [tabulate].
type viewFunc func(ctx context.Context, req viewRequest) (*viewPlan, error)

// viewRequest is what the flags that all views share have asked for.
type viewRequest struct {
	as       string            // which of the view's names
	datasets []*reader.Dataset // with the chosen columns if the view is rows, else with all
	columns  []string          // as given to --columns
	opts     sample.Options
	steps    int64  // from --steps, or -1 for all
	part     string // from --part
}

// withoutOthers keeps a view from reading the columns beside its files, if the table has been told which to read.
func (req viewRequest) withoutOthers(medium kinds.Medium, column string) viewRequest {
	if found, err := medium.Find("", req.datasets[0].Manifest().Schema, column); err == nil && len(req.columns) > 0 {
		// Otherwise the view says what is wrong.
		if files, err := kinds.SelectEach(req.datasets, found.Column); err == nil {
			req.datasets = files
		}
	}
	return req
}

// viewPlan is a plan of any type of batch, with its table.
type viewPlan struct {
	anyPlan
	table *sample.Table
}

// anyPlan is the methods of [sample.Plan] that do not depend on its type of batch.
type anyPlan interface {
	Len() int64
	Round() int
	Start() sample.Checkpoint
	End() sample.Checkpoint
	Steps() iter.Seq[*sample.Step]
}

// tabulate applies --steps, --part and --columns to a new plan, unless making it failed.
func tabulate[B any](req viewRequest, plan *sample.Plan[B], err error) (*viewPlan, error) {
	if err != nil {
		return nil, err
	}
	if req.steps >= 0 {
		plan = plan.First(req.steps)
	}
	if req.part != "" {
		var i, n int
		if _, err := fmt.Sscanf(req.part+"\n", "%d/%d\n", &i, &n); err != nil {
			return nil, usagef("--part: %q is not of the form I/N, as in 0/4", req.part)
		}
		if plan, err = plan.Part(i, n); err != nil {
			return nil, usagef("--part: %w", err)
		}
	}
	table, err := plan.Table(req.columns...)
	if bad, ok := errors.AsType[*format.OptionError](err); ok && bad.Option == "Columns" {
		return nil, usagef("%w", err)
	}
	return &viewPlan{plan, table}, err
}

var views = []view{{
	names: []string{rowsView},
	setup: func(*pflag.FlagSet) viewFunc {
		return func(ctx context.Context, req viewRequest) (*viewPlan, error) {
			plan, err := sample.New(ctx, req.datasets, req.opts)
			return tabulate(req, plan, err)
		}
	},
}}

func registerView(v view) { views = append(views, v) }

// viewOf returns the viewFunc of a package whose options the view's flags set.
func viewOf[O interface{ Validate(sample.Options) error }, B any](
	opts *O, newPlan func(context.Context, []*reader.Dataset, sample.Options, O) (*sample.Plan[B], error),
) viewFunc {
	return func(ctx context.Context, req viewRequest) (*viewPlan, error) {
		if err := (*opts).Validate(req.opts); err != nil {
			return nil, usagef("%w", err)
		}
		plan, err := newPlan(ctx, req.datasets, req.opts, *opts)
		return tabulate(req, plan, err)
	}
}
