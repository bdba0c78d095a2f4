package images

import (
	"cmp"
	"context"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/internal/memory"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/internal/imagerow"
	"github.com/sheaf/sheaf/reader/sample"
)

// view fills the batches of a plan.
type view struct {
	Options
	workers  int
	datasets []*reader.Dataset // with just the columns that a record needs
	other    []*reader.Dataset // with those of Batch.Other, or nil
	maps     []*imagerow.Maps  // of each dataset, or nil
	budget   *cache.Budget
	gate     *memory.Gate // for decoding

	// the paths of the files and their names, unless convert/images made the datasets
	media                   []string
	attributes              format.Schema // of Batch.Attributes
	hasFixations, hasPixels bool
	oriented                bool // the conversion applied the rotation
	turn                    bool // the view applies it

	shapes  []Shape                 // that batches have
	shapeOf [][]uint32              // the place there for each row of each dataset; nil with Size
	decoded [][]cache.Slot[decoded] // of each row of each dataset, for items that are fixations
}

func newView(ctx context.Context, datasets []*reader.Dataset, plan sample.Options, opts Options) (*view, error) {
	err := cmp.Or(opts.Validate(plan), kinds.Match(datasets))
	if err != nil {
		return nil, err
	}
	v := &view{
		Options: opts, workers: plan.Workers,
		budget: cache.NewBudget(max(cmp.Or(opts.CacheSize, memory.Budget(DefaultCacheSize)), 0)),
		gate:   memory.NewGate(max(cmp.Or(plan.PrefetchBytes, memory.Budget(sample.DefaultPrefetchBytes)), 1)),
	}
	first, m := datasets[0], datasets[0].Manifest()
	var own kinds.Reserved
	if imagerow.Require(first, imageset.Name, imageset.Height, imageset.Width) == nil &&
		(imageset.Stores(m, imageset.Image) || imageset.Stores(m, imageset.Pixels)) &&
		cmp.Or(opts.ImageColumn, imageset.Image.Name) == imageset.Image.Name {
		own, err = v.useConverted(ctx, datasets)
	} else {
		own, err = v.useFiles(datasets)
	}
	if err != nil {
		return nil, err
	}
	if opts.Mask != "" && !v.hasFixations {
		return nil, noFixations(first, "{Mask}")
	}
	v.other, err = kinds.Others(datasets, own)
	return v, err
}

// useFiles prepares for datasets that only hold image files. It returns the names that the view takes up.
func (v *view) useFiles(datasets []*reader.Dataset) (own kinds.Reserved, err error) {
	found, err := kinds.Pictures.Find(datasets[0].Location(), datasets[0].Manifest().Schema, v.ImageColumn)
	if err != nil {
		return own, err
	}
	own.Names = append(format.Schema{imageset.Name, imageset.Pixels, imageset.Height, imageset.Width}.Names(),
		found.Column)
	v.media, v.turn = found.Paths, v.Orient
	v.datasets, err = kinds.SelectEach(datasets, found.Paths...)
	return own, err
}

// useConverted is like useFiles for datasets that convert/images made.
func (v *view) useConverted(ctx context.Context, datasets []*reader.Dataset) (own kinds.Reserved, err error) {
	first, m := datasets[0], datasets[0].Manifest()
	v.hasFixations, v.hasPixels = imageset.Stores(m, imageset.Scanpaths), imageset.Stores(m, imageset.Pixels)
	v.oriented = imageset.Oriented(m)
	v.turn = v.Orient && !v.oriented
	hasMaps := imageset.Stores(m, imageset.Centerbias)
	columns := v.columns(m)
	for _, ds := range datasets {
		if err := imagerow.Require(ds, columns...); err != nil {
			return own, err
		}
		if imageset.Oriented(ds.Manifest()) != v.oriented {
			return own, option.Errorf("only one of %s and %s was converted with {Orient}; convert both the same way",
				first.Location(), ds.Location())
		}
		if hasMaps {
			maps, err := imagerow.OpenMaps(ctx, ds, v.budget)
			if err != nil {
				return own, err
			}
			v.maps = append(v.maps, maps)
		}
	}
	if v.turn && (v.hasFixations || hasMaps) {
		return own, option.Errorf("%s has fixations or maps that lie on the unturned images; "+
			"give {Orient} to 'sheaf convert images' instead", first.Location())
	}
	own = imageset.Reserved(v.hasFixations)
	own.Names = append(own.Names, columns.Names()...)
	v.datasets, err = kinds.SelectEach(datasets, columns.Names()...)
	return own, err
}

// columns returns what a record needs of a dataset, and sets v.attributes.
func (v *view) columns(m *format.Manifest) format.Schema {
	columns := format.Schema{imageset.Image, imageset.Name, imageset.Height, imageset.Width}
	if v.hasPixels {
		columns[0] = imageset.Pixels
	}
	// A conversion's own reading of the rotation holds, whatever a later release finds in the file.
	if v.turn || v.oriented && !v.hasPixels && imageset.Stores(m, imageset.Orientation) {
		columns = append(columns, imageset.Orientation)
	}
	if imageset.Stores(m, imageset.Centerbias) {
		columns = append(columns, imageset.Centerbias)
	}
	if !v.hasFixations {
		return columns
	}
	if columns = append(columns, imageset.Scanpaths, imageset.X, imageset.Y); imageset.Stores(m, imageset.HistoryOnly) {
		columns = append(columns, imageset.HistoryOnly)
	}
	for _, f := range imageset.Attributes(m) {
		v.attributes = append(v.attributes, format.Field{Name: f.Name, Type: f.Type.Elem()})
	}
	return slices.Concat(columns, imageset.Attributes(m))
}

func (v *view) transforms() bool { return v.scales() || v.Flip > 0 }

func (v *view) notice(text string, args ...any) {
	if v.Notice != nil {
		v.Notice(option.Sprintf(text, args...))
	}
}
