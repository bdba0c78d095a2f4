package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/stage"
)

func init() {
	register(command{
		name:    "convert",
		args:    "KIND INPUT... -o DIR",
		summary: "Convert tables, files, images or music into a dataset",
		about: `Nothing shows in DIR until the dataset is whole. If a conversion is interrupted,
the same command continues it; if it has finished, the command does nothing.`,
		examples: `sheaf convert csv testdata/molecules.csv -o molecules`,
	})
}

// converter is one kind of 'sheaf convert'. Its fields are those of [command].
type converter struct {
	kind     string
	args     string // the inputs alone; the default is "INPUT..."
	summary  string
	about    string
	examples string
	// setup defines the kind's own flags and returns what makes its source.
	setup func(flags *pflag.FlagSet) func(inputs []string) (convert.Source, error)
}

// registerConverter adds the command for a kind, with the flags that all kinds share.
func registerConverter(c converter) {
	if c.args == "" {
		c.args = "INPUT..."
	}
	register(command{
		name: "convert " + c.kind, args: c.args + " -o DIR", summary: c.summary, about: c.about, examples: c.examples,
		setup: func(flags *pflag.FlagSet) action {
			newSource := c.setup(flags)
			heading(flags, "Input")
			common := convertFlags(flags)
			return func(ctx context.Context, inputs []string) error {
				if err := common.resolve(flags); err != nil {
					return err
				}
				source, err := newSource(inputs)
				if err != nil {
					return err
				}
				return common.run(ctx, source)
			}
		},
	})
}

// conversion holds the flags that all kinds share.
type conversion struct {
	convert.Options
	output, onError, part string
}

func convertFlags(flags *pflag.FlagSet) *conversion {
	c := new(conversion)
	flags.StringVarP(&c.output, "output", "o", "", "write the dataset to the folder or s3:// location `DIR`")
	choiceVar(flags, &c.Format, "format", format.Parquet, "format of the shards", format.Parquet, format.Arrow)
	choiceVar(flags, &c.Profile, "profile", format.Balanced,
		"layout: for shuffled reads, for reads at memory speed, or for size",
		format.Balanced, format.Fast, format.Compact)
	sizeVar(flags, &c.ShardSize, "shard-size", stage.DefaultShardSize, "most uncompressed bytes in a shard")
	flags.StringVar(&c.SortBy, "sort-by", "", "sort the rows by the column `COL`, stably, with NaN and then nulls last")
	flags.IntVar(&c.Folds, "folds", 0, "add the column fold, from 0 to `K`-1, for cross-validation")
	flags.BoolVar(&c.Append, "append", false, "add to the dataset in DIR")
	flags.BoolVar(&c.Overwrite, "overwrite", false, "replace the dataset in DIR once the new one is whole")
	flags.BoolVar(&c.Force, "force", false, "convert again although there is nothing to do")
	heading(flags, "Output")
	choiceVar(flags, &c.onError, "on-error", "fail",
		"on bad input, stop, or leave it out and list it in DIR/"+stage.RejectsName, "fail", "skip")
	flags.IntVar(&c.Workers, "workers", 0, "parse and encode on `N` cores (default all)")
	sizeVar(flags, &c.Memory, "memory", convert.DefaultMemory,
		"memory for sorting rows and fixations, and for decoding images")
	flags.StringVar(&c.part, "part", "",
		"convert share `I/N` of the input, with I from 0, for 'sheaf commit' to publish")
	heading(flags, "Running")
	return c
}

// resolve checks the flags and completes the options.
func (c *conversion) resolve(flags *pflag.FlagSet) (err error) {
	switch {
	case c.Append && c.Overwrite:
		return usagef("--append and --overwrite exclude each other; choose one")
	case c.ShardSize < 1:
		return usagef("--shard-size must be at least one byte")
	case c.Memory < 1:
		return usagef("--memory must be at least one byte")
	case flags.Changed("folds") && c.Folds < 2:
		return usagef("--folds must be at least 2")
	case flags.Changed("workers") && c.Workers < 1:
		return usagef("--workers must be at least 1")
	}
	if flags.Changed("part") {
		if c.Part, err = convert.ParsePart(c.part); err != nil {
			return usagef("--part: %w", err)
		}
	}
	// An append takes from the dataset what the command line does not give.
	if !flags.Changed("memory") {
		c.Memory = 0
	}
	if !flags.Changed("format") {
		c.Format = ""
	}
	if !flags.Changed("profile") {
		c.Profile = ""
	}
	c.SkipErrors = c.onError == "skip"
	return nil
}

// conversionGCPercent keeps a long conversion's memory near a short one's. The
// heap is mostly buffers without pointers, so collecting often costs little.
const conversionGCPercent = 25

func (c *conversion) run(ctx context.Context, source convert.Source) error {
	if os.Getenv("GOGC") == "" {
		defer debug.SetGCPercent(debug.SetGCPercent(conversionGCPercent))
	}
	start, bar := time.Now(), newProgressBar()
	c.Notice, c.Progress = bar.notice, bar.update
	summary, err := convert.Run(ctx, source, c.output, c.Options)
	bar.clear()
	switch _, badRecord := errors.AsType[*convert.RecordError](err); {
	case badRecord && !c.SkipErrors && !strings.Contains(err.Error(), "--on-error"):
		return fmt.Errorf("%w (--on-error skip leaves it out)", err)
	case err != nil:
		return err
	case summary.NothingToDo && summary.Manifest == nil:
		notice("nothing to do: part %s of %s is already converted", c.Part, c.output)
	case summary.NothingToDo:
		notice("nothing to do: %s already holds these inputs (--force converts them again)", c.output)
	case summary.Manifest == nil:
		printSummary(summary, "staged part "+c.Part.String()+" of "+c.output, c.output, start)
		notice("when all %d parts are staged, publish them with 'sheaf commit %s'", c.Part.Count, c.output)
	default:
		if m := summary.Manifest; m.Kind == kinds.Raw && c.SortBy != "" && !strings.EqualFold(c.SortBy, "name") {
			notice("blocks and export need each file's chunks together and in order, " +
				"which only --sort-by name is sure to keep")
		}
		printSummary(summary, "wrote "+c.output, c.output, start)
	}
	return nil
}

// printSummary closes a conversion or a commit.
func printSummary(s *convert.Summary, did, output string, start time.Time) {
	for _, what := range slices.Sorted(maps.Keys(s.Counts)) {
		if n := s.Counts[what]; n != 0 {
			notice("%s: %s", what, humanize.Number(n))
		}
	}
	if s.Rejects > 0 {
		notice("skipped %s; see %s/%s",
			humanize.Count(s.Rejects, "bad record"), strings.TrimSuffix(output, "/"), stage.RejectsName)
	}
	total := ""
	if s.Manifest != nil && s.Manifest.Rows() != s.Rows {
		total = "; it now has " + humanize.Count(s.Manifest.Rows(), "row")
	}
	notice("%s: %s in %s, %s, in %.1f s%s", did, humanize.Count(s.Rows, "row"), humanize.Count(s.Shards, "shard"),
		humanize.Size(s.Bytes), time.Since(start).Seconds(), total)
}
