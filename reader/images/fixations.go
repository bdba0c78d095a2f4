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
	"github.com/sheaf/sheaf/reader/internal/resample"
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
		columns := []string{imageset.Scanpaths.Name}
		if imageset.Stores(ds.Manifest(), imageset.HistoryOnly) {
			columns = append(columns, imageset.HistoryOnly.Name)
		}
		scanpaths, err := ds.Select(columns...)
		if err != nil {
			return nil, err
		}
		for b, err := range scanpaths.Scan(ctx) {
			if err != nil {
				return nil, err
			}
			for i := range b.Len() {
				r := imagerow.Record{Scanpaths: format.List[int32](&b.Columns[0], i)}
				if len(columns) > 1 {
					r.HistoryOnly = format.List[bool](&b.Columns[1], i)
				}
				counts[d] = append(counts[d], countItems(&r, skipped))
			}
		}
		v.decoded = append(v.decoded, make([]cache.Slot[decoded], len(counts[d])))
	}
	return counts, nil
}

// countItems returns how many fixations of a record are items. Loading the row checks its lists.
func countItems(r *imagerow.Record, skipped int) (items int64) {
	start := 0
	for _, length := range r.Scanpaths {
		items += int64(max(0, int(length)-skipped))
		for at := start + skipped; at < min(start+int(length), len(r.HistoryOnly)); at++ {
			if r.HistoryOnly[at] {
				items--
			}
		}
		start += max(0, int(length))
	}
	return items
}

// decoded is a record whose pixels are decoded, with the places of its items.
type decoded struct {
	*imagerow.Record
	items []place
	count int // of the fixations that are more than history
}

// place is the position of a fixation in a record's lists, and of its scanpath's start.
type place struct{ at, start int32 }

func (v *view) fillFixations(ctx context.Context, b *Batch) error {
	v.begin(b)
	rows := make([]*decoded, b.Len())
	err := v.eachItem(ctx, b, taskPixels, func(i int) (err error) {
		slot := &v.decoded[b.Datasets[i]][b.Rows[i]]
		rows[i], err = slot.Load(v.budget, func() (*decoded, int, error) { return v.decodeRow(ctx, b, i) })
		return err
	})
	if err != nil {
		return err
	}
	for i, r := range rows {
		b.records[i], b.crops[i] = r.Record, v.crop(b, i, r.Record)
		crop, p := &b.crops[i], r.items[b.Items[i]]
		x, y, inside := crop.Pixel(r.X[p.at], r.Y[p.at])
		weight := 1.0
		if !inside {
			x, y, weight = cutOff, cutOff, 0
		} else if v.Average == ByImage {
			weight /= float64(v.countInside(r, crop))
		}
		b.addFixation(r.Record, int(p.at), x, y)
		b.endItem(weight)
		for _, back := range v.History {
			at := int(p.at) + back
			b.addHistory(r.Record, crop, at, at >= int(p.start))
		}
	}
	return v.finish(ctx, b, true)
}

// countInside returns how many of an image's fixations a crop keeps.
func (v *view) countInside(r *decoded, crop *resample.Crop) (n int) {
	if !v.scales() {
		return r.count
	}
	for i := range r.X {
		if _, _, inside := crop.Pixel(r.X[i], r.Y[i]); inside && r.IsItem(i) {
			n++
		}
	}
	return n
}

// addHistory adds a record's fixation to the histories, or NaN if there is no such fixation.
func (b *Batch) addHistory(r *imagerow.Record, crop *resample.Crop, at int, exists bool) {
	x, y := math.NaN(), math.NaN()
	if exists {
		x, y = crop.Point(r.X[at], r.Y[at])
	}
	b.XHist, b.YHist = append(b.XHist, x), append(b.YHist, y)
	for k := range r.Attributes {
		values, value := r.Attributes[k].Elems, math.NaN()
		switch i := r.Attributes[k].Offsets[r.Row] + at; {
		case !isNumber(values.Type):
			continue
		case !exists || values.IsNull(i):
		case values.Type.IsFloat():
			value = values.Float(i)
		default:
			value = float64(values.Int(i))
		}
		b.Histories[k] = append(b.Histories[k], value)
	}
}

// decodeRow returns the image of an item with its pixels decoded, and its size in memory.
func (v *view) decodeRow(ctx context.Context, b *Batch, item int) (*decoded, int, error) {
	var row format.Batch
	if err := v.datasets[b.Datasets[item]].Row(ctx, b.Rows[item], &row); err != nil {
		return nil, 0, err
	}
	r, err := v.record(b, item, &row, 0)
	if err != nil {
		return nil, 0, err
	}
	size := row.Size(0, 1) - len(r.File)
	if r.File != nil {
		err := v.gate.Run(ctx, r.Header.Memory(), func() error {
			r.Pixels = make([]byte, 3*r.Height*r.Width)
			return r.Decode(r.Pixels)
		})
		if err != nil {
			return nil, 0, v.locate(b, item, r, err)
		}
		r.File, r.Turn, size = nil, picture.Upright, size+len(r.Pixels)
	}
	r.Attributes = slices.Clone(r.Attributes) // This lets go of the file's column.
	d, start, skipped := &decoded{Record: r}, int32(0), int32(v.skipped())
	for _, length := range r.Scanpaths {
		for at := start; at < start+length; at++ {
			if !r.IsItem(int(at)) {
				continue
			}
			if d.count++; at-start >= skipped {
				d.items = append(d.items, place{at, start})
			}
		}
		start += length
	}
	const overhead = 512 // the record itself, and its columns
	return d, overhead + size + 8*cap(d.items), nil
}
