// Package images loads a dataset made by convert/images for a training loop, as
// decoded pixels with their centerbias and fixations: one item an image with
// [New], or one item a fixation with [NewFixations].
//
// All items of a batch have one height and width. Shuffling, ranks, splits and
// checkpoints are those of package sample.
package images

import (
	"cmp"
	"context"
	"fmt"
	"slices"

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
	// Orient applies the EXIF rotation to a dataset that was converted without
	// it. Such a dataset must have no fixations or centerbias, which lie on the
	// image as it is stored.
	Orient bool

	// History picks earlier fixations of the scanpath for [NewFixations]: -1 is the
	// previous one. The default is -1, -2.
	History []int
	// RequireHistory leaves out the fixations whose history would have a gap.
	RequireHistory bool

	// CacheSize bounds the bytes of maps, and for [NewFixations] of decoded images,
	// that are kept for reuse. The default is [DefaultCacheSize]; a negative size
	// keeps only the last one used.
	CacheSize int64
}

// Validate reports what is wrong with the options, alone or beside those of the
// plan, whatever the datasets hold. Making a plan calls it.
func (o Options) Validate(sample.Options) error {
	switch {
	case !slices.Contains([]Average{"", ByFixation, ByImage}, o.Average):
		return option.Errorf("{Average} is %q; use fixation or image", o.Average)
	case !slices.Contains([]Mask{"", Dense, Sparse}, o.Mask):
		return option.Errorf("{Mask} is %q; use dense or sparse", o.Mask)
	case len(o.History) > maxHistory:
		return option.Errorf("{History} has %d entries and the limit is %d", len(o.History), maxHistory)
	}
	for _, back := range o.History {
		if back >= 0 || back < -maxHistory {
			return option.Errorf("{History} has %d; it counts back from -1, the previous fixation, as far as %d",
				back, -maxHistory)
		}
	}
	return nil
}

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
	opts.BucketBy = append([]string{imageset.Height.Name, imageset.Width.Name}, opts.BucketBy...)
	if v.turn {
		opts.BucketBy = append(opts.BucketBy, imageset.Orientation.Name)
	}
	of.Settings = fmt.Sprintf("average=%s history=%v require=%t orient=%t",
		cmp.Or(v.Average, ByFixation), v.History, v.RequireHistory, v.turn)
	of.Columns = v.tableColumns()
	return sample.NewView(ctx, datasets, opts, of)
}
