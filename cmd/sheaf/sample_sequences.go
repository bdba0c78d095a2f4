package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/reader/blocks"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/reader/tokens"
	"github.com/sheaf/sheaf/reader/windows"
)

func init() {
	registerView(view{names: []string{"blocks"}, setup: setupSampleBlocks})
	registerView(view{names: []string{"windows"}, setup: setupSampleWindows})
	registerView(view{names: []string{"tokens"}, setup: setupSampleTokens})
}

func setupSampleBlocks(flags *pflag.FlagSet) viewFunc {
	var opts blocks.Options
	sizeVar(flags, &opts.BlockSize, "block-size", 0, "bytes in each random block (default 5000)")
	sizeVar(flags, &opts.SliceSize, "slice-size", 0, "bytes of each block in one batch (default the whole block)")
	flags.Int64Var(&opts.Rounds, "rounds", 1, "draw the blocks `N` times in an epoch")
	return func(ctx context.Context, req viewRequest) (*sample.Plan[sample.Batch], format.Schema, error) {
		if err := checkView(flags, opts.Validate(req.opts), "block-size", "slice-size", "rounds"); err != nil {
			return nil, nil, err
		}
		plan, err := blocks.New(ctx, req.datasets, req.opts, opts)
		if err != nil {
			return nil, nil, err
		}
		return tabulate(plan, req, []viewColumn[blocks.Batch]{
			{"data", format.Binary, func(c *format.Column, b *blocks.Batch, i int) { c.AppendBytes(b.Row(i)) }},
			{"name", format.String, func(c *format.Column, b *blocks.Batch, i int) { c.AppendText(b.Names[i]) }},
			{"offset", format.Int64, func(c *format.Column, b *blocks.Batch, i int) { format.Append(c, b.Offsets[i]) }},
			{"first", format.Bool, func(c *format.Column, b *blocks.Batch, _ int) { format.Append(c, b.First) }},
		})
	}
}

func setupSampleWindows(flags *pflag.FlagSet) viewFunc {
	var opts windows.Options
	flags.IntVar(&opts.Context, "context", windows.DefaultContext, "`N` tokens in each window")
	flags.Int64Var(&opts.Windows, "windows", 0, "`N` windows in an epoch (default one for each piece)")
	flags.Float64Var(&opts.TimeShift, "time-shift", 0, "the probability `P` of moving a window's notes 768 or 1,536 ticks later")
	cacheVar(flags, &opts.CacheSize, "note-cache", windows.DefaultCacheSize, "keep this much of decoded notes")
	return func(ctx context.Context, req viewRequest) (*sample.Plan[sample.Batch], format.Schema, error) {
		if err := checkView(flags, opts.Validate(req.opts), "context", "windows"); err != nil {
			return nil, nil, err
		}
		plan, err := windows.New(ctx, req.datasets, req.opts, opts)
		if err != nil {
			return nil, nil, err
		}
		return tabulate(plan, req, []viewColumn[windows.Batch]{
			tokenColumn("x", func(b *windows.Batch) ([]int32, int) { return b.X, b.Width }),
			tokenColumn("y", func(b *windows.Batch) ([]int32, int) { return b.Y, b.Width }),
			{"shift", format.Int32, func(c *format.Column, b *windows.Batch, i int) { format.Append(c, b.Shifts[i]) }},
		})
	}
}

func setupSampleTokens(flags *pflag.FlagSet) viewFunc {
	var opts tokens.Options
	flags.IntVar(&opts.MaxLength, "max-length", 0, "cut each row to its first `N` tokens")
	return func(ctx context.Context, req viewRequest) (*sample.Plan[sample.Batch], format.Schema, error) {
		if err := checkView(flags, opts.Validate(req.opts), "max-length"); err != nil {
			return nil, nil, err
		}
		made := []string{"input_ids", "labels", "attention_mask"}
		if len(req.columns) == 0 {
			req.columns = req.datasets[0].Schema().Names()
		}
		req.columns = append(made, slices.DeleteFunc(req.columns, func(name string) bool { return slices.Contains(made, strings.ToLower(name)) })...)

		// tabulate reads the other columns. If there are no ids, New says how to get them.
		datasets := req.datasets
		if ids, err := kinds.SelectEach(datasets, made[0]); err == nil {
			datasets = ids
		}
		plan, err := tokens.New(ctx, datasets, req.opts, opts)
		if err != nil {
			return nil, nil, err
		}
		return tabulate(plan, req, []viewColumn[tokens.Batch]{
			tokenColumn(made[0], func(b *tokens.Batch) ([]int32, int) { return b.InputIDs, b.Width }),
			tokenColumn(made[1], func(b *tokens.Batch) ([]int32, int) { return b.Labels, b.Width }),
			tokenColumn(made[2], func(b *tokens.Batch) ([]int32, int) { return b.AttentionMask, b.Width }),
		})
	}
}

// tokenColumn returns a column of the rows of a matrix, which matrixOf gives with its width.
func tokenColumn[B any](name string, matrixOf func(*B) ([]int32, int)) viewColumn[B] {
	return viewColumn[B]{name, format.ListOf(format.Int32), func(c *format.Column, b *B, i int) {
		matrix, width := matrixOf(b)
		format.AppendList(c, matrix[i*width:][:width])
	}}
}
