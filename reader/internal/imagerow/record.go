// Package imagerow reads the rows of a dataset of images, and their centerbias maps,
// for the views and the export.
package imagerow

import (
	"fmt"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/picture"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/reader"
)

// Require returns an error unless ds is a dataset of images that has the columns.
func Require(ds *reader.Dataset, columns ...format.Field) error {
	for _, f := range columns {
		if !imageset.Stores(ds.Manifest(), f) {
			return fmt.Errorf("%s is no dataset of images: it has no column %q of type %s; "+
				"make one with 'sheaf convert images'", ds.Location(), f.Name, f.Type)
		}
	}
	return nil
}

// Record is a row of a dataset of images, whose parts have been checked against each other.
type Record struct {
	Name          string
	Height, Width int // after the rotation
	Turn          picture.Orientation
	File, Pixels  []byte // only one is set; Pixels are not rotated yet
	X, Y          []float64
	Scanpaths     []int32
	mapID         string
}

// ReadRecord borrows row i of b, from those columns that b has.
func ReadRecord(b *format.Batch, i int) (*Record, error) {
	r := &Record{Name: b.Column(imageset.Name.Name).Text(i), Turn: picture.Upright}
	if c := b.Column(imageset.Orientation.Name); c != nil {
		r.Turn = picture.Orientation(c.Int(i))
	}
	height, width := b.Column(imageset.Height.Name).Int(i), b.Column(imageset.Width.Name).Int(i)
	r.Height, r.Width = r.Turn.Size(int(height), int(width))
	if c := b.Column(imageset.Pixels.Name); c != nil {
		r.Pixels = c.Bytes(i)
	} else {
		r.File = b.Column(imageset.Image.Name).Bytes(i)
	}
	if c := b.Column(imageset.Scanpaths.Name); c != nil {
		r.Scanpaths = format.List[int32](c, i)
		r.X = format.List[float64](b.Column(imageset.X.Name), i)
		r.Y = format.List[float64](b.Column(imageset.Y.Name), i)
	}
	if c := b.Column(imageset.Centerbias.Name); c != nil {
		r.mapID = c.Text(i)
	}
	return r, r.checkFixations()
}

func (r *Record) checkFixations() error {
	total := 0
	for _, n := range r.Scanpaths {
		if total += int(n); n < 1 {
			return Mismatch("a scanpath is empty")
		}
	}
	if total != len(r.X) || total != len(r.Y) {
		return Mismatch("its lists of fixations differ in length")
	}
	for i := range r.X {
		if !imageset.Inside(r.X[i], r.Width) || !imageset.Inside(r.Y[i], r.Height) {
			return Mismatch("a fixation is outside the image")
		}
	}
	return nil
}

// CheckSize compares the row's size with its image, before memory is set aside
// for it. In a dataset that was converted with Orient, the size is the rotated one.
func (r *Record) CheckSize(oriented bool) error {
	if r.File == nil {
		if r.Height < 1 || r.Width < 1 || len(r.Pixels)%3 != 0 || len(r.Pixels)/3 != r.Height*r.Width {
			return Mismatch("its pixels do not fill its height and width")
		}
		return nil
	}
	h, err := picture.ParseHeader(r.File)
	if err != nil {
		return err
	}
	if oriented {
		r.Turn = h.Orientation
	}
	if height, width := r.Turn.Size(h.Height, h.Width); height != r.Height || width != r.Width {
		return Mismatch("its height and width are not those of its image")
	}
	return nil
}

// Mismatch reports that the parts of a row contradict each other.
func Mismatch(what string) error { return fmt.Errorf("%w: %s", format.ErrCorrupt, what) }

// Decode writes the pixels to dst.
func (r *Record) Decode(dst []byte) error {
	switch {
	case r.File != nil:
		return r.Turn.Decode(dst, r.File)
	case r.Turn == picture.Upright:
		copy(dst, r.Pixels)
	default:
		height, width := r.Turn.Size(r.Height, r.Width) // A second turn gives the stored size back.
		r.Turn.Apply(dst, r.Pixels, height, width)
	}
	return nil
}

// RowError says which image an error is about.
func RowError(ds *reader.Dataset, row int64, name string, err error) error {
	return fmt.Errorf("%s: row %d (%s): %w", ds.Location(), row, name, err)
}
