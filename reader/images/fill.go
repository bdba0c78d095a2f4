package images

import (
	"context"
	"fmt"
	"sync"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/picture"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/internal/memory"
	"github.com/sheaf/sheaf/internal/parallel"
	"github.com/sheaf/sheaf/reader/internal/imagerow"
	"github.com/sheaf/sheaf/reader/internal/resample"
	"github.com/sheaf/sheaf/reader/internal/tensor"
)

// record reads row i of rows, which is the image of item.
func (v *view) record(b *Batch, item int, rows *format.Batch, i int) (r *imagerow.Record, err error) {
	if v.media != nil {
		r, err = imagerow.ReadEncoded(rows, i, v.turn)
	} else if r, err = imagerow.ReadRecord(rows, i, len(v.attributes), v.oriented); err == nil {
		err = r.CheckSize(v.oriented && rows.Column(imageset.Orientation.Name) == nil)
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

func (v *view) fillImages(ctx context.Context, b *Batch) error {
	if err := b.Take(ctx, v.datasets, &b.rows); err != nil {
		return err
	}
	v.begin(b)
	for i := range b.records {
		r, err := v.record(b, i, &b.rows, i)
		if err != nil {
			return err
		}
		if b.records[i], b.crops[i] = r, v.crop(b, i, r); !v.hasFixations {
			continue
		}
		before := len(b.X)
		for j := range r.X {
			if x, y, inside := b.crops[i].Pixel(r.X[j], r.Y[j]); inside && r.IsItem(j) {
				b.addFixation(r, j, x, y)
			}
		}
		if v.Average == ByImage {
			b.endItem(1)
		} else {
			b.endItem(float64(len(b.X) - before))
		}
	}
	inPlace := v.hasPixels && !v.turn && !v.transforms() // The stored pixels are already the batch's tensor.
	if inPlace {
		stored := b.rows.Column(imageset.Pixels.Name)
		b.Pixels, stored.Data = stored.Data, b.Pixels
	}
	return v.finish(ctx, b, !inPlace)
}

// begin empties the lists that items are appended to.
func (v *view) begin(b *Batch) {
	b.records, b.crops = tensor.Resize(b.records, b.Len()), tensor.Resize(b.crops, b.Len())
	b.X, b.Y, b.Offsets, b.Weights = b.X[:0], b.Y[:0], b.Offsets[:0], b.Weights[:0]
	b.XHist, b.YHist, b.Histories = b.XHist[:0], b.YHist[:0], tensor.Resize(b.Histories, len(v.attributes))
	for k := range b.Histories {
		b.Histories[k] = b.Histories[k][:0]
	}
	b.Attributes.Reset(v.attributes)
}

// finish makes the tensors of a batch whose records, crops and fixations are set.
func (v *view) finish(ctx context.Context, b *Batch, decode bool) error {
	defer clear(b.records) // so that a batch keeps nothing alive that the cache has dropped
	b.Names = b.Names[:0]
	for i, r := range b.records {
		crop := &b.crops[i]
		if b.Names = append(b.Names, r.Name); i == 0 {
			b.Height, b.Width = crop.Y.Size, crop.X.Size
		} else if crop.Y.Size != b.Height || crop.X.Size != b.Width {
			return v.locate(b, i, r, imagerow.Mismatch("its size is not that of its batch"))
		}
	}
	size := b.Height * b.Width
	if err := memory.Afford(int64(b.Len()) * v.itemBytes(Shape{b.Height, b.Width})); err != nil {
		return v.locate(b, 0, b.records[0], fmt.Errorf("its batch has %d images of %d×%d pixels, so %w", b.Len(),
			b.Height, b.Width, err))
	}
	b.Pixels = tensor.Resize(b.Pixels, 3*size*b.Len())
	if v.Float {
		b.Floats = tensor.Resize(b.Floats, len(b.Pixels))
	}
	if v.maps != nil {
		b.Centerbias = tensor.Resize(b.Centerbias, size*b.Len())
	}
	if b.fillMask(v.Mask); v.other != nil {
		if err := b.Take(ctx, v.other, &b.Other); err != nil {
			return err
		}
	}
	work := size
	if v.scales() {
		work = taskPixels
	}
	return v.eachItem(ctx, b, work, func(i int) error {
		r := b.records[i]
		needs := r.Header.Memory()
		if v.maps != nil {
			needs += 4 * int64(r.Height) * int64(r.Width)
		}
		return v.locate(b, i, r, v.gate.Run(ctx, needs, func() error { return v.fillItem(ctx, b, i, decode) }))
	})
}

func (v *view) fillItem(ctx context.Context, b *Batch, i int, decode bool) (err error) {
	size := b.Height * b.Width
	r, crop, pixels := b.records[i], &b.crops[i], tensor.Row(b.Pixels, i, 3*size)
	if !crop.IsWhole() {
		err = decodeAndCrop(pixels, r, crop)
	} else if decode {
		err = r.Decode(pixels)
	}
	if v.Float {
		floats := tensor.Row(b.Floats, i, len(pixels))
		for j, p := range pixels {
			floats[j] = float32(p)
		}
	}
	if err != nil || v.maps == nil {
		return err
	}
	values, err := v.maps[b.Datasets[i]].Of(ctx, r)
	if err == nil {
		crop.LogDensity(tensor.Row(b.Centerbias, i, size), values)
	}
	return err
}

// buffers holds an image on its way to a batch.
type buffers struct {
	stored, turned []byte
	resample.Buffers
}

var spareBuffers = sync.Pool{New: func() any { return new(buffers) }}

func decodeAndCrop(dst []byte, r *imagerow.Record, crop *resample.Crop) (err error) {
	buf := spareBuffers.Get().(*buffers)
	pixels, factor := r.Pixels, 1
	if r.File != nil {
		// The filter does its work as long as the image keeps twice the pixels that are wanted each way.
		most := min(r.Height/crop.Y.Scaled, r.Width/crop.X.Scaled) / 2
		if sides := r.Height | r.Width; r.Turn != picture.Upright { // The turn would move a partial square.
			most = min(most, sides&-sides)
		}
		if buf.stored, factor, err = picture.DecodeSmaller(buf.stored, r.File, most); err != nil {
			return err
		}
		pixels = buf.stored
	}
	if r.Turn != picture.Upright {
		height, width := r.Turn.Size(r.Height/factor, r.Width/factor) // A second turn gives the stored size back.
		buf.turned = tensor.Resize(buf.turned, len(pixels))
		r.Turn.Apply(buf.turned, pixels, height, width)
		pixels = buf.turned
	}
	// The pool would keep larger ones for each core.
	if crop.Planes(dst, pixels, factor, &buf.Buffers); len(pixels) <= 4<<20 {
		spareBuffers.Put(buf)
	}
	return nil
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
