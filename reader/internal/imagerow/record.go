// Package imagerow reads the rows of a dataset of images, and their centerbias maps,
// for the views and the export.
package imagerow

import (
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/picture"
	"github.com/sheaf/sheaf/internal/kinds"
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
	Header        picture.Header // of File
	File, Pixels  []byte         // only one is set; Pixels are not rotated yet
	X, Y          []float64
	Scanpaths     []int32
	HistoryOnly   []bool // nil if no fixation is
	// Attributes has the values of the fixations from Offsets[Row] on, in each of its columns.
	Attributes []format.Column
	Row        int
	mapID      string
}

// ReadEncoded returns the record of a file in any dataset, given a batch of [kinds.MediaColumn.Paths].
func ReadEncoded(b *format.Batch, i int, turn bool) (r *Record, err error) {
	r = &Record{Turn: picture.Upright}
	if r.File, r.Name, err = kinds.MediaAt(b, i); err != nil {
		return r, err
	}
	if r.Header, err = picture.ParseHeader(r.File); turn {
		r.Turn = r.Header.Orientation
	}
	r.Height, r.Width = r.Turn.Size(r.Header.Height, r.Header.Width)
	return r, err
}

// ReadRecord borrows row i of b, from those columns that b has. The last ones are so many
// [imageset.Attributes]. If b has orientations, turned says that its sizes already follow them.
func ReadRecord(b *format.Batch, i, attributes int, turned bool) (*Record, error) {
	r := &Record{Name: b.Column(imageset.Name.Name).Text(i), Turn: picture.Upright, Row: i}
	r.Attributes = b.Columns[len(b.Columns)-attributes:]
	if c := b.Column(imageset.Orientation.Name); c != nil {
		r.Turn = picture.Orientation(c.Int(i))
	}
	r.Height, r.Width = int(b.Column(imageset.Height.Name).Int(i)), int(b.Column(imageset.Width.Name).Int(i))
	if !turned {
		r.Height, r.Width = r.Turn.Size(r.Height, r.Width)
	}
	if c := b.Column(imageset.HistoryOnly.Name); c != nil {
		r.HistoryOnly = format.List[bool](c, i)
	}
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

// IsItem reports whether fixation i counts for more than the history of later ones.
func (r *Record) IsItem(i int) bool { return len(r.HistoryOnly) == 0 || !r.HistoryOnly[i] }

func (r *Record) checkFixations() error {
	total := 0
	for _, n := range r.Scanpaths {
		if total += int(n); n < 1 {
			return Mismatch("a scanpath is empty")
		}
	}
	differs := func(c format.Column) bool { return c.Offsets[r.Row+1]-c.Offsets[r.Row] != total }
	if total != len(r.X) || total != len(r.Y) || len(r.HistoryOnly) > 0 && total != len(r.HistoryOnly) ||
		slices.ContainsFunc(r.Attributes, differs) {
		return Mismatch("its lists of fixations differ in length")
	}
	for i := range r.X {
		if r.IsItem(i) && (!imageset.Inside(r.X[i], r.Width) || !imageset.Inside(r.Y[i], r.Height)) {
			return Mismatch("a fixation is outside the image")
		}
	}
	return nil
}

// CheckSize compares the row's size with its image, before memory is set aside
// for it. If turn is set, the file says how it is turned.
func (r *Record) CheckSize(turn bool) error {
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
	if r.Header = h; turn {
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
	if name == "" {
		return kinds.AtRow(ds, row, err)
	}
	return fmt.Errorf("%s: row %d (%s): %w", ds.Location(), row, name, err)
}
