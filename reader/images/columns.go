package images

import (
	"sort"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/reader/internal/tensor"
	"github.com/sheaf/sheaf/reader/sample"
)

// tableColumns returns the columns that the datasets and the options provide.
func (v *view) tableColumns() []sample.Column[Batch] {
	columns := []sample.Column[Batch]{
		tensor.Column("name", format.String, func(c *format.Column, b *Batch, i int) { c.AppendText(b.Names[i]) }),
		{Field: imageset.Pixels, Append: func(c *format.Column, b *Batch) {
			c.Data, b.Pixels = b.Pixels, c.Data // They may take gigabytes, so the two swap their memory.
			for i := range b.Len() {
				c.Offsets = append(c.Offsets, (i+1)*3*b.Height*b.Width)
			}
		}},
		tensor.Values("height", format.Int32, func(b *Batch, _ int) int32 { return int32(b.Height) }),
		tensor.Values("width", format.Int32, func(b *Batch, _ int) int32 { return int32(b.Width) }),
	}
	add := func(more ...sample.Column[Batch]) { columns = append(columns, more...) }
	if v.maps != nil {
		add(tensor.Lists("centerbias", format.Float32, func(b *Batch) []float32 { return b.Centerbias }))
	}
	if v.hasFixations {
		add(v.fixationColumns()...)
		add(v.attributeColumns()...)
	}
	if v.other != nil {
		add(tensor.Stored(v.other[0].Schema(), func(b *Batch) *format.Batch { return &b.Other })...)
	}
	return columns
}

// attributeColumns returns the other columns of the fixation table, and the histories of those that hold numbers.
func (v *view) attributeColumns() (columns []sample.Column[Batch]) {
	for k, f := range v.attributes {
		column := tensor.Column(f.Name, f.Type, func(c *format.Column, b *Batch, i int) {
			c.AppendRange(&b.Attributes.Columns[k], i, i+1)
		})
		if len(v.History) == 0 {
			column = tensor.Column(f.Name, format.ListOf(f.Type), func(c *format.Column, b *Batch, i int) {
				c.Elems.AppendRange(&b.Attributes.Columns[k], b.Offsets[i], b.Offsets[i+1])
				c.EndRow()
			})
		}
		if f.Name == imageset.Subject.Name || f.Name == imageset.Index.Name { // These names stand for the stored lists.
			column.Name, column.OnRequest = imageset.AttributePrefix+f.Name, true
		}
		columns = append(columns, column)
		if _, taken := v.attributes.Find(f.Name + "_hist"); len(v.History) > 0 && isNumber(f.Type) && taken != nil {
			history := tensor.Lists(f.Name+"_hist", format.Float64, func(b *Batch) []float64 { return b.Histories[k] })
			history.OnRequest = !f.Type.IsFloat()
			columns = append(columns, history)
		}
	}
	return columns
}

func isNumber(t format.Type) bool { return t.IsInt() || t.IsFloat() }

// fixationColumns returns the positions, weights and masks.
func (v *view) fixationColumns() (columns []sample.Column[Batch]) {
	add := func(more ...sample.Column[Batch]) { columns = append(columns, more...) }
	if itemsAreFixations := len(v.History) > 0; itemsAreFixations {
		add(tensor.Values("x", format.Int32, func(b *Batch, i int) int32 { return b.X[i] }),
			tensor.Values("y", format.Int32, func(b *Batch, i int) int32 { return b.Y[i] }),
			tensor.Lists("x_hist", format.Float64, func(b *Batch) []float64 { return b.XHist }),
			tensor.Lists("y_hist", format.Float64, func(b *Batch) []float64 { return b.YHist }))
	} else {
		add(positionColumn("x", func(b *Batch) []int32 { return b.X }),
			positionColumn("y", func(b *Batch) []int32 { return b.Y }))
	}
	add(tensor.Values("weight", format.Float64, func(b *Batch, i int) float64 { return b.Weights[i] }))
	switch v.Mask {
	case Dense:
		add(tensor.Lists("mask", format.Int32, func(b *Batch) []int32 { return b.Mask }))
	case Sparse:
		add(cellColumn("mask_y", func(c Cell) int32 { return c.Y }),
			cellColumn("mask_x", func(c Cell) int32 { return c.X }),
			cellColumn("mask_count", func(c Cell) int32 { return c.Count }))
	}
	return columns
}

// positionColumn lists one coordinate of all the fixations of each image.
func positionColumn(name string, positions func(*Batch) []int32) sample.Column[Batch] {
	return tensor.Column(name, format.ListOf(format.Int32), func(c *format.Column, b *Batch, i int) {
		format.AppendList(c, positions(b)[b.Offsets[i]:b.Offsets[i+1]])
	})
}

// cellColumn lists one field of the cells of each item's sparse mask.
func cellColumn(name string, field func(Cell) int32) sample.Column[Batch] {
	return tensor.Column(name, format.ListOf(format.Int32), func(c *format.Column, b *Batch, i int) {
		first := sort.Search(len(b.Cells), func(j int) bool { return int(b.Cells[j].Item) >= i })
		for j := first; j < len(b.Cells) && int(b.Cells[j].Item) == i; j++ {
			format.Append(c.Elems, field(b.Cells[j]))
		}
		c.EndRow()
	})
}
