package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/reader/images"
)

func init() { registerView(view{names: []string{"images", "fixations"}, setup: setupSampleImages}) }

func setupSampleImages(flags *pflag.FlagSet) viewFunc {
	opts := images.Options{Notice: func(text string) { notice("%s", text) }}
	flags.Var((*shapeValue)(&opts.Size), "size", "scale each image until it covers this shape, and crop it")
	shapeFlags(flags, &opts)
	choiceVar(flags, &opts.Crop, "crop", "", "which part of a scaled image to keep (default center)", images.Center,
		images.Random)
	flags.Float64Var(&opts.Flip, "flip", 0, "the probability `P` of mirroring an image left to right")
	choiceVar(flags, &opts.Average, "average", images.ByFixation, "what the column weight counts equally",
		images.ByFixation, images.ByImage)
	choiceVar(flags, &opts.Mask, "mask", "", "add the number of fixations on each pixel", images.Dense, images.Sparse)
	flags.IntSliceVar(&opts.History, "history", nil,
		"the earlier fixations `A,B` for x_hist and y_hist; -1 is the previous one (default -1,-2)")
	flags.BoolVar(&opts.RequireHistory, "require-history", false, "leave out fixations whose history would hold NaN")
	cacheVar(flags, &opts.CacheSize, "image-cache", images.DefaultCacheSize,
		"keep this much of decoded images and maps")
	return func(ctx context.Context, req viewRequest) (*viewPlan, error) {
		newPlan := images.NewFixations
		if req.as == "images" {
			if newPlan = images.New; len(opts.History) > 0 || opts.RequireHistory {
				return nil, usagef("--history and --require-history are for --as fixations")
			}
		}
		if !flags.Changed("image-cache") {
			opts.CacheSize = 0
		}
		return viewOf(&opts, newPlan)(ctx, req.withoutOthers(kinds.Pictures, opts.ImageColumn))
	}
}

// shapeFlags defines the flags that decide which shape an image gets, but for --size.
func shapeFlags(flags *pflag.FlagSet, opts *images.Options) {
	flags.Var((*shapeValue)(&opts.Area), "area",
		"scale and crop to the shape nearest in aspect that has about this many pixels")
	flags.IntVar(&opts.Step, "step", 0, "the sides of those shapes are multiples of `N` (default 64)")
	flags.StringVar(&opts.ImageColumn, "image-column", "",
		"the column `COL` of image files, in any dataset (default the only one)")
	flags.BoolVar(&opts.Orient, "orient", false, "apply the EXIF or XMP rotation, if the conversion did not")
}

// shapeValue takes a height and a width, or one number for both.
type shapeValue images.Shape

func (*shapeValue) Type() string { return "HxW" }

func (v *shapeValue) String() string {
	if *v == (shapeValue{}) {
		return ""
	}
	return images.Shape(*v).String()
}

func (v *shapeValue) Set(s string) error {
	sides := strings.FieldsFunc(s, func(r rune) bool { return strings.ContainsRune("xX×,", r) })
	if len(sides) == 1 || len(sides) == 2 {
		v.Height, _ = strconv.Atoi(sides[0]) // What is no number gives 0.
		v.Width, _ = strconv.Atoi(sides[len(sides)-1])
	}
	if v.Height < 1 || v.Width < 1 {
		return fmt.Errorf("%q is not a height and a width, as in 224x224", s)
	}
	return nil
}
