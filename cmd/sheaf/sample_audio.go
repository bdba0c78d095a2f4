package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/reader/audio"
)

func init() { registerView(view{names: []string{"audio"}, setup: setupSampleAudio}) }

func setupSampleAudio(flags *pflag.FlagSet) viewFunc {
	var opts audio.Options
	flags.StringVar(&opts.AudioColumn, "audio-column", "",
		"the column `COL` of WAV or FLAC files (default the only one)")
	return func(ctx context.Context, req viewRequest) (*viewPlan, error) {
		plan, err := audio.New(ctx, req.withoutOthers(kinds.Sounds, opts.AudioColumn).datasets, req.opts, opts)
		return tabulate(req, plan, err)
	}
}
