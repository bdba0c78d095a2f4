package main

import (
	"context"
	"time"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/convert"
)

func init() {
	register(command{
		name:    "commit",
		args:    "DIR",
		summary: "Publish the parts of a distributed conversion",
		about: `Checks that every part made by 'sheaf convert --part I/N' is finished, that the
parts meet exactly and that they agree on inputs, options and schema. If not,
it says what to run again and the parts stay.`,
		examples: `sheaf convert csv testdata/molecules.csv -o molecules --part 0/2
sheaf convert csv testdata/molecules.csv -o molecules --part 1/2
sheaf commit molecules`,
		setup: func(*pflag.FlagSet) action { return commitParts },
	})
}

func commitParts(ctx context.Context, args []string) error {
	location, start := args[0], time.Now()
	opts := convert.CommitOptions{Notice: func(text string) { notice("%s", text) }}
	summary, err := convert.Commit(ctx, location, opts)
	switch {
	case err != nil:
		return err
	case summary.NothingToDo:
		notice("nothing to do: %s is a dataset with no parts waiting", location)
	default:
		printSummary(summary, "committed "+location, location, start)
	}
	return nil
}
