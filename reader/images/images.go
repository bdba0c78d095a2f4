// Package images loads a dataset made by convert/images for a training loop, as
// decoded pixels with their centerbias and fixations: one item an image with
// [New], or one item a fixation with [NewFixations].
//
// [New] also takes any other dataset that holds image files.
//
// All items of a batch have one height and width: their own, or one that they
// are scaled and cropped to. Shuffling, ranks, splits and
// checkpoints are those of package sample.
package images

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
)

// Average says what counts equally in a mean that uses [Batch.Weights].
type Average string

// The averages.
const (
	ByFixation Average = "fixation" // an image weighs its number of fixations, and a fixation 1
	ByImage    Average = "image"    // an image weighs 1, which its fixations share
)

// Mask is a form for the number of fixations on each pixel.
type Mask string

// The masks.
const (
	Dense  Mask = "dense"  // in [Batch.Mask]
	Sparse Mask = "sparse" // in [Batch.Cells]
)

// DefaultCacheSize is the default of [Options.CacheSize].
const DefaultCacheSize = 1 << 30

// DefaultStep is the default of [Options.Step].
const DefaultStep = 64

// Shape is the size of an image.
type Shape struct{ Height, Width int }

// Crop says which part of a scaled image is kept.
type Crop string

// The crops.
const (
	Center Crop = "center"
	Random Crop = "random"
)

// maxHistory is the most entries that a history may have, and the furthest back it may reach.
const maxHistory = 1 << 16

// Options says what a batch holds. The zero value gives 8-bit pixels, weights
// by fixation, no mask, and a history of two fixations.
type Options struct {
	// Average decides the weights. The default is [ByFixation].
	Average Average
	// Mask, if set, adds a fixation mask to each item.
	Mask Mask
	// Float gives the pixels in [Batch.Floats].
	Float bool
	// ImageColumn names the column of image files, binary or a struct with a field bytes, in a
	// dataset that convert/images did not make. The default is the only one that can be meant.
	// Without Size, a plan reads all of it first, to learn the shapes.
	ImageColumn string
	// Orient applies the rotation that EXIF or else XMP gives, to a dataset that was converted without
	// it. Such a dataset must have no fixations or centerbias, which lie on the
	// image as it is stored.
	Orient bool

	// Size, if set, scales each image until it covers that shape, and crops it.
	Size Shape
	// Area does the same with one of several shapes: the one nearest in aspect whose sides are
	// multiples of Step, and that has at most the pixels of Area and at least three quarters of them.
	Area Shape
	Step int
	// Crop is [Center] by default. Fixations, masks and the centerbias follow the image, and
	// the map is renormalized. A fixation that is cut off is left out of an image's item.
	// As an item of its own it has the weight 0 and the position -1, -1.
	Crop Crop
	// Flip is the probability that an image is mirrored left to right.
	Flip float64

	// History picks earlier fixations of the scanpath for [NewFixations]: -1 is the
	// previous one. The default is -1, -2.
	History []int
	// RequireHistory leaves out the fixations whose history would have a gap.
	RequireHistory bool

	// CacheSize bounds the bytes of maps, and for [NewFixations] of decoded images,
	// that are kept for reuse. The default is [DefaultCacheSize]; a negative size
	// keeps only the last one used.
	CacheSize int64

	// Notice, if set, is told of what may spoil a result, one line at a time.
	Notice func(text string)
}

// Validate reports what is wrong with the options, alone or beside those of the
// plan, whatever the datasets hold. Making a plan calls it.
func (o Options) Validate(sample.Options) error {
	switch {
	case !slices.Contains([]Average{"", ByFixation, ByImage}, o.Average):
		return option.Errorf("{Average} is %q; use fixation or image", o.Average)
	case !slices.Contains([]Mask{"", Dense, Sparse}, o.Mask):
		return option.Errorf("{Mask} is %q; use dense or sparse", o.Mask)
	case o.Size != Shape{} && o.Area != Shape{}:
		return option.Errorf("{Size} and {Area} are different ways to scale; choose one")
	case o.scales() && !cmp.Or(o.Size, o.Area).valid():
		return option.Errorf("{Size} and {Area} take a height and a width from 1 to %d", maxSide)
	case o.Step != 0 && (o.Step < 0 || o.Area == Shape{}):
		return option.Errorf("{Step} is a number above 0, and needs {Area}")
	case !slices.Contains([]Crop{"", Center, Random}, o.Crop):
		return option.Errorf("{Crop} is %q; use center or random", o.Crop)
	case o.Crop != "" && !o.scales():
		return option.Errorf("{Crop} needs {Size} or {Area}")
	case !(o.Flip >= 0 && o.Flip <= 1):
		return option.Errorf("{Flip} is %v; it is a probability, from 0 to 1", o.Flip)
	case len(o.History) > maxHistory:
		return option.Errorf("{History} has %d entries and the limit is %d", len(o.History), maxHistory)
	}
	for _, back := range o.History {
		if back >= 0 || back < -maxHistory {
			return option.Errorf("{History} has %d; it counts back from -1, the previous fixation, as far as %d",
				back, -maxHistory)
		}
	}
	_, err := o.areaShapes()
	return err
}

func (o Options) scales() bool { return o.Size != Shape{} || o.Area != Shape{} }

// New returns a plan with one item for each image.
func New(
	ctx context.Context, datasets []*reader.Dataset, plan sample.Options, opts Options,
) (*sample.Plan[Batch], error) {
	if len(opts.History) > 0 || opts.RequireHistory {
		return nil, option.Errorf("{History} and {RequireHistory} apply only to {NewFixations|as fixations}")
	}
	v, err := newView(ctx, datasets, plan, opts)
	if err != nil {
		return nil, err
	}
	return v.plan(ctx, datasets, plan, sample.View[Batch]{Name: "images", Fill: v.fillImages})
}

// NewFixations returns a plan with one item for each fixation. The fixations of an
// image stay on one side of a split. The plan takes memory for each image, but
// not for each fixation, and decodes an image once for as long as it is cached.
func NewFixations(
	ctx context.Context, datasets []*reader.Dataset, plan sample.Options, opts Options,
) (*sample.Plan[Batch], error) {
	if opts.History = slices.Clone(opts.History); len(opts.History) == 0 {
		opts.History = []int{-1, -2}
	}
	v, err := newView(ctx, datasets, plan, opts)
	if err != nil {
		return nil, err
	}
	if !v.hasFixations {
		return nil, noFixations(datasets[0], "{NewFixations|as fixations}")
	}
	counts, err := v.countFixations(ctx)
	if err != nil {
		return nil, err
	}
	return v.plan(ctx, datasets, plan, sample.View[Batch]{Name: "fixations", Counts: counts, Fill: v.fillFixations})
}

func noFixations(ds *reader.Dataset, mention string) error {
	return option.Errorf("%s has no fixations, which "+mention+" needs; convert it with {Fixations}", ds.Location())
}

func (v *view) plan(
	ctx context.Context, datasets []*reader.Dataset, opts sample.Options, of sample.View[Batch],
) (*sample.Plan[Batch], error) {
	if err := v.measure(ctx); err != nil {
		return nil, err
	}
	if v.media == nil && !v.scales() {
		opts.BucketBy = append([]string{imageset.Height.Name, imageset.Width.Name}, opts.BucketBy...)
		if v.turn {
			opts.BucketBy = append(opts.BucketBy, imageset.Orientation.Name)
		}
	} else {
		of.Shapes = v.shapeOf
	}
	of.Settings = fmt.Sprintf("average=%s history=%v require=%t orient=%t",
		cmp.Or(v.Average, ByFixation), v.History, v.RequireHistory, v.turn)
	if v.transforms() || v.media != nil {
		of.Settings += fmt.Sprintf(" size=%v area=%v step=%d crop=%s flip=%v column=%v",
			v.Size, v.Area, cmp.Or(v.Step, DefaultStep), cmp.Or(v.Crop, Center), v.Flip, v.media[:min(len(v.media), 1)])
	}
	for _, ds := range datasets {
		if m := ds.Manifest(); opts.Split != "" && m.Options[imageset.OptionCenterbias] == "fit" &&
			m.Options[kinds.FoldsOption] == "" {
			v.notice("%s: its centerbias was fitted to both sides of this split, so validation scores will "+
				"be too good; "+
				"convert it with {Folds 5} and choose the sides with {Where}, as in \"fold = 0\"", ds.Location())
		}
	}
	of.Columns, of.Weigh = v.tableColumns(), v.weigh
	return sample.NewView(ctx, datasets, opts, of)
}
