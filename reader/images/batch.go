package images

import (
	"cmp"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader/internal/imagerow"
	"github.com/sheaf/sheaf/reader/internal/resample"
	"github.com/sheaf/sheaf/reader/internal/tensor"
	"github.com/sheaf/sheaf/reader/sample"
)

// cutOff is the position of a fixation that a crop has left out.
const cutOff = -1

// Batch is N items of one shape, as flat tensors in C order. It is valid until
// the plan yields the next one, and until then the caller may change it.
//
// What the dataset or the options do not provide is empty.
type Batch struct {
	sample.Step
	Height, Width int
	Names         []string // of each item's image

	Pixels     []uint8   // [N, 3, Height, Width], RGB
	Floats     []float32 // the same values, from 0 to 255, with [Options.Float]
	Centerbias []float32 // [N, Height, Width], natural-log densities

	// X and Y are the column and row of each fixation. Those of item i are
	// [Offsets[i], Offsets[i+1]); in a batch of [NewFixations] that is just i.
	X, Y    []int32
	Offsets []int
	// XHist and YHist are [N, len(History)] in a batch of [NewFixations]: earlier
	// positions, which may lie outside a crop, and NaN before the scanpath's start.
	XHist, YHist []float64
	Weights      []float64 // [N]
	// Attributes has the other columns of the fixation table, such as subject or duration, with a
	// row for each entry of X. Histories is like XHist for each of them, or nil if it holds no numbers.
	Attributes format.Batch
	Histories  [][]float64

	Mask  []int32 // [N, Height, Width], the item's fixations on each pixel
	Cells []Cell  // the entries of that mask that are not 0, in its order

	// Other holds the chosen columns that the view has no use of its own for, such as label or a caption.
	Other format.Batch

	rows    format.Batch
	crops   []resample.Crop
	records []*imagerow.Record
}

// Cell is an entry of a sparse fixation mask.
type Cell struct{ Item, Y, X, Count int32 }

// Len returns the number of items.
func (b *Batch) Len() int { return len(b.Rows) }

// Bytes returns about how much memory the batch holds.
func (b *Batch) Bytes() int {
	return len(b.Pixels) + 4*(len(b.Floats)+len(b.Centerbias)+len(b.Mask)+2*len(b.X)+4*len(b.Cells)) + 16*len(b.XHist) +
		b.Attributes.Size(0, b.Attributes.Len()) + b.Other.Size(0, b.Other.Len())
}

// addFixation adds fixation i of a record, at the given pixel, to the item that is being made.
func (b *Batch) addFixation(r *imagerow.Record, i int, x, y int32) {
	b.X, b.Y = append(b.X, x), append(b.Y, y)
	for c := range r.Attributes {
		at := r.Attributes[c].Offsets[r.Row] + i
		b.Attributes.Columns[c].AppendRange(r.Attributes[c].Elems, at, at+1)
	}
}

// endItem ends the item that has the fixations added since the last.
func (b *Batch) endItem(weight float64) {
	if len(b.Offsets) == 0 {
		b.Offsets = append(b.Offsets, 0)
	}
	b.Offsets, b.Weights = append(b.Offsets, len(b.X)), append(b.Weights, weight)
}

// fillMask counts the fixations of all items.
func (b *Batch) fillMask(form Mask) {
	size := b.Height * b.Width
	switch form {
	case Dense:
		b.Mask = tensor.Resize(b.Mask, b.Len()*size)
		clear(b.Mask)
		for item := range b.Len() {
			for i := b.Offsets[item]; i < b.Offsets[item+1]; i++ {
				if b.X[i] != cutOff {
					b.Mask[item*size+int(b.Y[i])*b.Width+int(b.X[i])]++
				}
			}
		}
	case Sparse:
		all := b.Cells[:0]
		for item := range b.Len() {
			for i := b.Offsets[item]; i < b.Offsets[item+1]; i++ {
				if b.X[i] != cutOff {
					all = append(all, Cell{int32(item), b.Y[i], b.X[i], 1})
				}
			}
		}
		order := func(p, q Cell) int {
			return cmp.Or(cmp.Compare(p.Item, q.Item), cmp.Compare(p.Y, q.Y), cmp.Compare(p.X, q.X))
		}
		slices.SortFunc(all, order)
		b.Cells = all[:0]
		for _, c := range all {
			if last := len(b.Cells) - 1; last >= 0 && order(b.Cells[last], c) == 0 {
				b.Cells[last].Count++
			} else {
				b.Cells = append(b.Cells, c)
			}
		}
	}
}
