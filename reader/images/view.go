package images

import (
	"cmp"
	"context"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/parallel"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/internal/imagerow"
	"github.com/sheaf/sheaf/reader/internal/tensor"
	"github.com/sheaf/sheaf/reader/sample"
)

// view fills the batches of a plan.
type view struct {
	Options
	workers  int
	datasets []*reader.Dataset // with just the columns that a record needs
	maps     []*imagerow.Maps  // of each dataset, or nil
	budget   *cache.Budget

	hasFixations, hasPixels bool
	oriented                bool // the conversion applied the EXIF rotation
	turn                    bool // the view applies it

	decoded [][]cache.Slot[imagerow.Record] // of each row of each dataset, for items that are fixations
}

func newView(ctx context.Context, datasets []*reader.Dataset, plan sample.Options, opts Options) (*view, error) {
	if err := cmp.Or(opts.Validate(plan), kinds.Match(datasets)); err != nil {
		return nil, err
	}
	first, m := datasets[0], datasets[0].Manifest()
	v := &view{
		Options: opts, workers: plan.Workers, budget: cache.NewBudget(max(cmp.Or(opts.CacheSize, DefaultCacheSize), 0)),
		hasFixations: imageset.Stores(m, imageset.Scanpaths), hasPixels: imageset.Stores(m, imageset.Pixels),
		oriented: imageset.Oriented(m),
	}
	v.turn = opts.Orient && !v.oriented
	hasMaps := imageset.Stores(m, imageset.Centerbias)
	columns := v.columns(hasMaps)
	for _, ds := range datasets {
		if err := imagerow.Require(ds, columns...); err != nil {
			return nil, err
		}
		if imageset.Oriented(ds.Manifest()) != v.oriented {
			return nil, option.Errorf("only one of %s and %s was converted with {Orient}; convert both the same way",
				first.Location(), ds.Location())
		}
		if hasMaps {
			maps, err := imagerow.OpenMaps(ctx, ds, v.budget)
			if err != nil {
				return nil, err
			}
			v.maps = append(v.maps, maps)
		}
	}
	if v.turn && (v.hasFixations || hasMaps) {
		return nil, option.Errorf("%s has fixations or maps that lie on the unturned images; "+
			"give {Orient} to 'sheaf convert images' instead", first.Location())
	}
	if opts.Mask != "" && !v.hasFixations {
		return nil, noFixations(first, "{Mask}")
	}
	var err error
	v.datasets, err = kinds.SelectEach(datasets, columns.Names()...)
	return v, err
}

func (v *view) columns(hasMaps bool) format.Schema {
	columns := format.Schema{imageset.Image, imageset.Name, imageset.Height, imageset.Width}
	if v.hasPixels {
		columns[0] = imageset.Pixels
	}
	if v.turn {
		columns = append(columns, imageset.Orientation)
	}
	if v.hasFixations {
		columns = append(columns, imageset.Scanpaths, imageset.X, imageset.Y)
	}
	if hasMaps {
		columns = append(columns, imageset.Centerbias)
	}
	return columns
}

// record reads row i of rows, which is the image of item.
func (v *view) record(b *Batch, item int, rows *format.Batch, i int) (*imagerow.Record, error) {
	r, err := imagerow.ReadRecord(rows, i)
	if err == nil {
		err = r.CheckSize(v.oriented)
	}
	return r, v.locate(b, item, r, err)
}

// locate adds the dataset, row and name of an item's image to err, unless that is nil.
func (v *view) locate(b *Batch, item int, r *imagerow.Record, err error) error {
	if err == nil {
		return nil
	}
	return imagerow.RowError(v.datasets[b.Datasets[item]], b.Rows[item], r.Name, err)
}

func (v *view) fillImages(ctx context.Context, b *Batch) (err error) {
	if err := b.Take(ctx, v.datasets, &b.rows); err != nil {
		return err
	}
	b.begin()
	for i := range b.records {
		if b.records[i], err = v.record(b, i, &b.rows, i); err != nil {
			return err
		}
		if r := b.records[i]; v.hasFixations {
			weight := float64(len(r.X))
			if v.Average == ByImage {
				weight = 1
			}
			b.addFixations(r.X, r.Y, weight)
		}
	}
	inPlace := v.hasPixels && !v.turn // The stored pixels are already the batch's tensor.
	if inPlace {
		b.Pixels = b.rows.Column(imageset.Pixels.Name).Data
	}
	return v.finish(ctx, b, !inPlace)
}

// begin empties the lists that items are appended to.
func (b *Batch) begin() {
	b.records = tensor.Resize(b.records, b.Len())
	b.X, b.Y, b.Offsets, b.Weights = b.X[:0], b.Y[:0], b.Offsets[:0], b.Weights[:0]
	b.XHist, b.YHist = b.XHist[:0], b.YHist[:0]
}

// finish makes the tensors of a batch whose records and fixations are set.
func (v *view) finish(ctx context.Context, b *Batch, decode bool) error {
	defer clear(b.records) // so that a batch keeps nothing alive that the cache has dropped
	b.Names = b.Names[:0]
	for i, r := range b.records {
		if b.Names = append(b.Names, r.Name); i == 0 {
			b.Height, b.Width = r.Height, r.Width
		} else if r.Height != b.Height || r.Width != b.Width {
			return v.locate(b, i, r, imagerow.Mismatch("its size is not that of its batch"))
		}
	}
	size := b.Height * b.Width
	b.Pixels = tensor.Resize(b.Pixels, 3*size*b.Len())
	if v.Float {
		b.Floats = tensor.Resize(b.Floats, len(b.Pixels))
	}
	if v.maps != nil {
		b.Centerbias = tensor.Resize(b.Centerbias, size*b.Len())
	}
	b.fillMask(v.Mask)
	return v.eachItem(ctx, b, size, func(i int) error {
		r, pixels := b.records[i], tensor.Row(b.Pixels, i, 3*size)
		if decode {
			if err := r.Decode(pixels); err != nil {
				return v.locate(b, i, r, err)
			}
		}
		if v.Float {
			floats := tensor.Row(b.Floats, i, len(pixels))
			for j, p := range pixels {
				floats[j] = float32(p)
			}
		}
		if v.maps == nil {
			return nil
		}
		values, err := v.maps[b.Datasets[i]].Of(ctx, r)
		copy(tensor.Row(b.Centerbias, i, size), values)
		return v.locate(b, i, r, err)
	})
}

// taskPixels is the work that pays for handing it to another goroutine.
const taskPixels = 1 << 16

// eachItem shares a batch's items among the cores. Batches also load side by
// side, but large ones would fill the read-ahead before they filled the cores.
func (v *view) eachItem(ctx context.Context, b *Batch, pixels int, f func(item int) error) error {
	perTask := max(1, taskPixels/max(pixels, 1))
	run := func(_ context.Context, task int) (_ struct{}, err error) {
		for i := task * perTask; i < min((task+1)*perTask, b.Len()) && err == nil; i++ {
			err = f(i)
		}
		return struct{}{}, err
	}
	tasks := (b.Len() + perTask - 1) / perTask
	if tasks <= 1 {
		_, err := run(ctx, 0)
		return err
	}
	pool := parallel.Options{Workers: v.workers, Items: tasks}
	for _, err := range parallel.Map(ctx, parallel.Range(tasks), pool, run) {
		if err != nil {
			return err
		}
	}
	return nil
}
