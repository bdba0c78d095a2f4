package images

import (
	"context"
	"math"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/picture"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/reader/internal/imagerow"
)

// skipped returns how many fixations at the start of each scanpath are no items.
func (v *view) skipped() int {
	if v.RequireHistory {
		return -slices.Min(v.History)
	}
	return 0
}

// countFixations returns the number of items in each row of each dataset, and
// makes room to cache the rows.
func (v *view) countFixations(ctx context.Context) ([][]int64, error) {
	counts, skipped := make([][]int64, len(v.datasets)), v.skipped()
	for d, ds := range v.datasets {
		scanpaths, err := ds.Select(imageset.Scanpaths.Name)
		if err != nil {
			return nil, err
		}
		for b, err := range scanpaths.Scan(ctx) {
			if err != nil {
				return nil, err
			}
			for i := range b.Len() {
				var items int64
				for _, length := range format.List[int32](&b.Columns[0], i) {
					items += int64(max(0, int(length)-skipped))
				}
				counts[d] = append(counts[d], items)
			}
		}
		v.decoded = append(v.decoded, make([]cache.Slot[imagerow.Record], len(counts[d])))
	}
	return counts, nil
}

// find returns the position in r.X of an item, and of its scanpath's start.
func find(r *imagerow.Record, item, skipped int) (at, start int) {
	for _, length := range r.Scanpaths {
		items := max(0, int(length)-skipped)
		if item < items {
			break
		}
		item, start = item-items, start+int(length)
	}
	return start + skipped + item, start
}

func (v *view) fillFixations(ctx context.Context, b *Batch) error {
	b.begin()
	err := v.eachItem(ctx, b, taskPixels, func(i int) (err error) {
		slot := &v.decoded[b.Datasets[i]][b.Rows[i]]
		b.records[i], err = slot.Load(v.budget, func() (*imagerow.Record, int, error) { return v.decodeRow(ctx, b, i) })
		return err
	})
	if err != nil {
		return err
	}
	skipped := v.skipped()
	for i, r := range b.records {
		at, start := find(r, int(b.Items[i]), skipped)
		weight := 1.0
		if v.Average == ByImage {
			weight /= float64(len(r.X))
		}
		b.addFixations(r.X[at:at+1], r.Y[at:at+1], weight)
		for _, back := range v.History {
			x, y := math.NaN(), math.NaN()
			if at+back >= start {
				x, y = r.X[at+back], r.Y[at+back]
			}
			b.XHist, b.YHist = append(b.XHist, x), append(b.YHist, y)
		}
	}
	return v.finish(ctx, b, true)
}

// decodeRow returns the image of an item with its pixels decoded, and its size in memory.
func (v *view) decodeRow(ctx context.Context, b *Batch, item int) (*imagerow.Record, int, error) {
	var row format.Batch
	if err := v.datasets[b.Datasets[item]].Row(ctx, b.Rows[item], &row); err != nil {
		return nil, 0, err
	}
	r, err := v.record(b, item, &row, 0)
	if err != nil {
		return nil, 0, err
	}
	if r.File != nil {
		r.Pixels = make([]byte, 3*r.Height*r.Width)
		if err := r.Decode(r.Pixels); err != nil {
			return nil, 0, v.locate(b, item, r, err)
		}
		r.File, r.Turn = nil, picture.Upright
	}
	const overhead = 256 // the record itself, and its name and id
	return r, overhead + len(r.Pixels) + 16*len(r.X) + 4*len(r.Scanpaths), nil
}
