package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/images"
)

func init() { registerView(view{names: []string{"images", "fixations"}, setup: setupSampleImages}) }

func setupSampleImages(flags *pflag.FlagSet) viewFunc {
	var opts images.Options
	choiceVar(flags, &opts.Average, "average", images.ByFixation, "what the column weight counts equally",
		images.ByFixation, images.ByImage)
	choiceVar(flags, &opts.Mask, "mask", "", "add the number of fixations on each pixel", images.Dense, images.Sparse)
	flags.IntSliceVar(&opts.History, "history", nil,
		"the earlier fixations `A,B` for x_hist and y_hist; -1 is the previous one (default -1,-2)")
	flags.BoolVar(&opts.RequireHistory, "require-history", false, "leave out fixations whose history would hold NaN")
	flags.BoolVar(&opts.Orient, "orient", false, "apply the EXIF rotation, if the conversion did not")
	cacheVar(flags, &opts.CacheSize, "image-cache", images.DefaultCacheSize,
		"keep this much of decoded images and maps")
	return func(ctx context.Context, req viewRequest) (*viewPlan, error) {
		newPlan := images.NewFixations
		if req.as == "images" {
			if newPlan = images.New; len(opts.History) > 0 || opts.RequireHistory {
				return nil, usagef("--history and --require-history are for --as fixations")
			}
		}
		plan, err := viewOf(&opts, newPlan)(ctx, req)
		if err != nil {
			return nil, err
		}
		for _, ds := range req.datasets {
			if !opts.Orient && !imageset.Oriented(ds.Manifest()) {
				noticeRotations(ctx, ds)
			}
		}
		return plan, nil
	}
}

// noticeRotations says how many images are delivered without their EXIF rotation.
func noticeRotations(ctx context.Context, ds *reader.Dataset) {
	codes, err := kinds.Select(ds, imageset.Kind, format.Schema{imageset.Orientation})
	if err != nil {
		return // The batches do not need the column.
	}
	turned := 0
	for b, err := range codes.Scan(ctx) {
		if err != nil {
			return
		}
		for _, code := range format.Values[int8](&b.Columns[0]) {
			if code > 1 {
				turned++
			}
		}
	}
	if turned > 0 {
		notice("%s: images with an EXIF rotation that is not applied (see --orient): %s",
			ds.Location(), humanize.Number(turned))
	}
}
