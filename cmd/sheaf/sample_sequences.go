package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/reader/blocks"
	"github.com/sheaf/sheaf/reader/tokens"
	"github.com/sheaf/sheaf/reader/windows"
)

func init() {
	registerView(view{names: []string{"blocks"}, setup: setupSampleBlocks})
	registerView(view{names: []string{"windows"}, setup: setupSampleWindows})
	registerView(view{names: []string{"tokens", "packed"}, borrows: []string{"context"}, setup: setupSampleTokens})
}

func setupSampleBlocks(flags *pflag.FlagSet) viewFunc {
	var opts blocks.Options
	sizeVar(flags, &opts.BlockSize, "block-size", 0, "bytes in each random block (default 5000)")
	sizeVar(flags, &opts.SliceSize, "slice-size", 0, "bytes of each block in one batch (default the whole block)")
	flags.Int64Var(&opts.Rounds, "rounds", 1, "draw the blocks `N` times in an epoch")
	return viewOf(&opts, blocks.New)
}

func setupSampleWindows(flags *pflag.FlagSet) viewFunc {
	var opts windows.Options
	flags.IntVar(&opts.Context, "context", windows.DefaultContext,
		"`N` tokens in each window, or each sequence of --as packed")
	flags.Int64Var(&opts.Windows, "windows", 0, "`N` windows in an epoch (default one for each piece)")
	flags.Float64Var(&opts.TimeShift, "time-shift", 0,
		"the probability `P` of moving a window's notes 768 or 1,536 ticks later")
	cacheVar(flags, &opts.CacheSize, "note-cache", windows.DefaultCacheSize, "keep this much of decoded notes")
	return viewOf(&opts, windows.New)
}

func setupSampleTokens(flags *pflag.FlagSet) viewFunc {
	var opts tokens.PackedOptions
	choiceVar(flags, &opts.Pack, "pack", tokens.Split,
		"cut documents where a sequence ends, or only those longer than one",
		tokens.Split, tokens.Fit)
	flags.Int32Var(&opts.PadID, "pad-id", tokens.PadID, "pad with the id `N`")
	flags.IntVar(&opts.MaxLength, "max-length", 0, "cut each row to its first `N` tokens")
	return func(ctx context.Context, req viewRequest) (*viewPlan, error) {
		if opts.Context, _ = flags.GetInt("context"); req.as == "packed" {
			return viewOf(&opts, tokens.NewPacked)(ctx, req)
		} else if flags.Changed("pack") {
			return nil, usagef("--pack needs --as packed")
		}
		if len(req.columns) == 0 {
			req.columns = req.datasets[0].Schema().Names()
		}
		// The table reads the other columns. If there are no ids, New says how to get them.
		if ids, err := kinds.SelectEach(req.datasets, kinds.InputIDs.Name); err == nil {
			req.datasets = ids
		}
		return viewOf(&opts.Options, tokens.New)(ctx, req)
	}
}
