package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/reader/sample"
)

func setupSample(flags *pflag.FlagSet) action {
	s := &sampler{flags: flags, viewFuncs: map[string]viewFunc{}, flagViews: map[string][]string{}}
	o := &s.opts

	var names []string
	for _, v := range views {
		names = append(names, v.names...)
	}
	flags.IntVar(&o.BatchSize, "batch-size", 0, "at most `N` rows a batch (default 32, or no limit with --max-tokens)")
	flags.Var((*seedValue)(&o.Seed), "seed", "the number `S` that fixes everything random")
	flags.IntVar(&o.Epoch, "epoch", 0, "the epoch `E`, from 0; each has a new order")
	flags.Int64Var(&s.steps, "steps", 0, "stop after `N` batches (default the rest of the epoch)")
	choiceVar(flags, &s.as, "as", rowsView, "what a batch holds", names...)
	s.out = outputFlags(flags, emitPlan)
	heading(flags, "Most runs need only these")

	flags.BoolVar(&o.DropShort, "drop-short", false, "leave out batches that are not full")
	flags.StringSliceVar(&o.BucketBy, "bucket-by", nil,
		"give all rows of a batch the same values in the columns `COL,...`")
	flags.IntVar(&o.MaxTokens, "max-tokens", 0,
		"batch rows of like length, so that rows times the longest is at most `N`")
	flags.StringVar(&o.Length, "length", "", "the column `COL` that gives the length: a number, list, string or binary")
	flags.Float64Var(&o.LengthUnit, "length-unit", 0,
		"round lengths up to multiples of `U`, such as 0.01 for seconds (default 1)")
	heading(flags, "Batches")

	flags.BoolVar(&o.NoShuffle, "no-shuffle", false, "keep the stored order")
	flags.BoolVar(&o.Replace, "replace", false, "draw rows with replacement")
	flags.IntVar(&o.ShardWindow, "shard-window", 0, "shuffle within a moving window of `N` shards, for remote datasets")
	flags.StringVar(&o.MergeBy, "merge-by", "", "merge datasets that are sorted by the column `COL`")
	flags.BoolVar(&o.Reverse, "reverse", false, "with --merge-by, start at the largest key")
	heading(flags, "Order")

	whereVar(flags, &o.Where)
	choiceVar(flags, &o.Split, "split", "", "keep one side of a seeded split", sample.Train, sample.Val)
	flags.Float64Var(&o.ValFraction, "val-fraction", 0, "the share `F` of rows on the val side")
	flags.Var((*seedValue)(&s.splitSeed), "split-seed", "split by the seed `S`, whatever --seed is")
	flags.Float64SliceVar(&o.Weights, "weights", nil, "mix the datasets in the proportions `A,B`")
	flags.BoolVar(&o.Endless, "endless", false, "no epochs; a resume may change the weights and add or drop datasets")
	flags.Int64Var(&o.EpochSize, "epoch-size", 0, "`N` rows an epoch (default as many as there are)")
	flags.Float64Var(&o.Ratio, "ratio", 1, "use the share `F` of each epoch's batches")
	heading(flags, "Rows")

	flags.IntVar(&o.Rank, "rank", 0, "take batches `R`, R+W, R+2W and so on")
	flags.IntVar(&o.World, "world", 1, "the number `W` of ranks")
	choiceVar(flags, &o.Tail, "tail", "", "if the last batches do not go round (default keep for one rank, else pad)",
		sample.Pad, sample.Drop, sample.Keep)
	flags.StringVar(&s.part, "part", "", "of this rank's steps take every Nth, from the Ith: `I/N`")
	flags.Int64Var(&o.Start, "start", 0, "start at `BATCH`, the count that all ranks together have consumed")
	flags.StringVar(&s.resume, "resume", "", "go on from the checkpoint in `FILE`, or - for standard input")
	flags.StringVar(&s.saveCheckpoint, "save-checkpoint", "", "write the checkpoint after the last batch to `FILE`")
	flags.BoolVar(&s.describe, "describe", false,
		"print only the number of steps and the checkpoint at the start, as JSON")
	heading(flags, "Ranks and resume")

	flags.IntVar(&o.Workers, "workers", 0, "load on `N` goroutines (default one a core)")
	flags.IntVar(&o.Prefetch, "prefetch", 0,
		"load at most `N` batches ahead (default two a worker, more if they are small)")
	sizeVar(flags, &o.PrefetchBytes, "prefetch-bytes", sample.DefaultPrefetchBytes, "stop loading ahead at this size")
	heading(flags, "Loading")

	for _, v := range views {
		f := v.setup(flags)
		for _, name := range v.names {
			s.viewFuncs[name] = f
		}
		for _, name := range v.borrows {
			s.flagViews[name] = slices.Concat(s.flagViews[name], v.names[len(v.names)-1:])
		}
		flags.VisitAll(func(f *pflag.Flag) {
			if f.Annotations[headingKey] == nil {
				s.flagViews[f.Name] = v.names
			}
		})
		heading(flags, "With --as "+strings.Join(v.names, " or "))
	}
	return s.run
}

// checkFlags refuses what is wrong whatever the datasets hold.
func (s *sampler) checkFlags(datasets int) (err error) {
	s.flags.Visit(func(f *pflag.Flag) {
		switch takers, value := s.flagViews[f.Name], f.Value.String(); {
		case takers != nil && !slices.Contains(takers, s.as):
			err = usagef("--%s needs --as %s", f.Name, strings.Join(takers, " or "))
		case (value == "0" || value == "") && slices.Contains(zeroMeansDefault, f.Name): // A size of 0 prints as "".
			err = usagef("--%s must be more than 0", f.Name)
		case value == "" && f.Value.Type() == "string" && takers == nil:
			err = usagef("--%s is empty", f.Name)
		case s.resume != "" && (f.Name == "epoch" || f.Name == "start"):
			err = usagef("--resume holds the epoch and the start; leave out --%s", f.Name)
		}
	})
	if err != nil {
		return err
	}
	if s.steps < 0 {
		return usagef("--steps cannot be %d", s.steps)
	}
	if !s.flags.Changed("prefetch-bytes") {
		s.opts.PrefetchBytes = 0
	}
	if s.flags.Changed("split-seed") {
		s.opts.SplitSeed = &s.splitSeed
	}
	opts := s.opts
	if s.as != rowsView && opts.Length == "" && opts.MaxTokens > 0 {
		opts.Length = "the view's own"
	}
	if err := opts.Validate(datasets); err != nil {
		return usagef("%w", err)
	}
	return nil
}

// zeroMeansDefault lists the flags that must not be 0, because the library would take
// that for the default.
var zeroMeansDefault = []string{
	"batch-size", "max-tokens", "length-unit", "shard-window", "epoch-size", "ratio", "world", "prefetch",
	"block-size", "slice-size", "rounds", "context", "windows", "max-length", "step",
}

// seedValue takes any 64 bits, signed or not, since frameworks hand out seeds of both kinds.
type seedValue int64

func (*seedValue) Type() string     { return "int64" }
func (v *seedValue) String() string { return strconv.FormatInt(int64(*v), 10) }

func (v *seedValue) Set(s string) error {
	if n, err := strconv.ParseUint(s, 10, 64); err == nil {
		*v = seedValue(n)
		return nil
	}
	n, err := strconv.ParseInt(s, 10, 64)
	*v = seedValue(n)
	return err
}
