package images

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/picture"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/cast"
	"github.com/sheaf/sheaf/internal/imageset"
	"github.com/sheaf/sheaf/reader"
)

// stores reports whether a dataset has a column, with its type.
func stores(ds *reader.Dataset, f format.Field) bool { return slices.Contains(ds.Manifest().Schema, f) }

// require returns an error unless ds is a dataset of images that has the columns.
func require(ds *reader.Dataset, columns ...format.Field) error {
	for _, f := range columns {
		if !stores(ds, f) {
			return fmt.Errorf("%s is no dataset of images: it has no column %q of type %s; make one with 'sheaf convert images'", ds.Location(), f.Name, f.Type)
		}
	}
	return nil
}

// record is a row of a dataset of images, whose parts have been checked against each other.
type record struct {
	name          string
	height, width int // after the turn
	turn          picture.Orientation
	file, pixels  []byte // one of them; stored pixels are not turned yet
	xs, ys        []float64
	scanpaths     []int32
	mapID         string
}

// readRecord borrows row i of b, with what columns it has.
func readRecord(b *format.Batch, i int) (*record, error) {
	r := &record{name: b.Column(imageset.Name.Name).Text(i), turn: picture.Upright}
	if c := b.Column(imageset.Orientation.Name); c != nil {
		r.turn = picture.Orientation(c.Int(i))
	}
	r.height, r.width = r.turn.Size(int(b.Column(imageset.Height.Name).Int(i)), int(b.Column(imageset.Width.Name).Int(i)))
	if c := b.Column(imageset.Pixels.Name); c != nil {
		r.pixels = c.Bytes(i)
	} else {
		r.file = b.Column(imageset.Image.Name).Bytes(i)
	}
	if c := b.Column(imageset.Scanpaths.Name); c != nil {
		r.scanpaths = format.List[int32](c, i)
		r.xs, r.ys = format.List[float64](b.Column(imageset.X.Name), i), format.List[float64](b.Column(imageset.Y.Name), i)
	}
	if c := b.Column(imageset.Centerbias.Name); c != nil {
		r.mapID = c.Text(i)
	}
	return r, r.checkFixations()
}

func (r *record) checkFixations() error {
	total := 0
	for _, n := range r.scanpaths {
		if total += int(n); n < 1 {
			return mismatch("a scanpath is empty")
		}
	}
	if total != len(r.xs) || total != len(r.ys) {
		return mismatch("its lists of fixations differ in length")
	}
	for i := range r.xs {
		if !imageset.Inside(r.xs[i], r.width) || !imageset.Inside(r.ys[i], r.height) {
			return mismatch("a fixation is outside the image")
		}
	}
	return nil
}

// checkSize compares the row's size with its image, before memory is set aside
// for it. In a dataset that was converted with --orient, the size is the turned one.
func (r *record) checkSize(oriented bool) error {
	if r.file == nil {
		if r.height < 1 || r.width < 1 || len(r.pixels)%3 != 0 || len(r.pixels)/3 != r.height*r.width {
			return mismatch("its pixels do not fill its height and width")
		}
		return nil
	}
	h, err := picture.ReadHeader(r.file)
	if err != nil {
		return err
	}
	if oriented {
		r.turn = h.Orientation
	}
	if height, width := r.turn.Size(h.Height, h.Width); height != r.height || width != r.width {
		return mismatch("its height and width are not those of its image")
	}
	return nil
}

func mismatch(what string) error { return fmt.Errorf("%w: %s", format.ErrCorrupt, what) }

// decode writes the pixels to dst.
func (r *record) decode(dst []byte) error {
	switch {
	case r.file != nil:
		return r.turn.Decode(dst, r.file)
	case r.turn == picture.Upright:
		copy(dst, r.pixels)
	default:
		height, width := r.turn.Size(r.height, r.width) // A second turn gives the stored size back.
		r.turn.Apply(dst, r.pixels, height, width)
	}
	return nil
}

// mapTable finds a dataset's centerbias maps by id.
type mapTable struct {
	values *reader.Dataset
	rows   map[string]int64
	slots  []cache.Slot[[]float32]
	budget *cache.Budget
}

func openMaps(ctx context.Context, ds *reader.Dataset, budget *cache.Budget) (*mapTable, error) {
	side, err := ds.Side(imageset.MapTable)
	if err != nil {
		return nil, err
	}
	if schema := side.Schema(); !slices.Contains(schema, imageset.MapID) || !slices.Contains(schema, imageset.MapValues) {
		return nil, fmt.Errorf("%s: %w", ds.Location(), mismatch("its table of centerbias maps has the columns "+schema.String()))
	}
	ids, idsErr := side.Select(imageset.MapID.Name)
	values, valuesErr := side.Select(imageset.MapValues.Name)
	if err := errors.Join(idsErr, valuesErr); err != nil {
		return nil, err
	}
	t, row := &mapTable{values: values, rows: map[string]int64{}, budget: budget}, int64(0)
	for b, err := range ids.Scan(ctx) {
		if err != nil {
			return nil, err
		}
		for i := range b.Len() {
			t.rows[b.Columns[0].Text(i)] = row
			row++
		}
	}
	t.slots = make([]cache.Slot[[]float32], row)
	return t, nil
}

// of returns the map of a record, which must not be changed.
func (t *mapTable) of(ctx context.Context, r *record) ([]float32, error) {
	row, ok := t.rows[r.mapID]
	if !ok {
		return nil, mismatch("its centerbias is not in the dataset")
	}
	values, err := t.slots[row].Load(t.budget, func() (*[]float32, int, error) {
		var b format.Batch
		if err := t.values.Row(ctx, row, &b); err != nil {
			return nil, 0, err
		}
		return new(cast.Slice[float32](b.Columns[0].Data)), cap(b.Columns[0].Data), nil
	})
	if err != nil {
		return nil, err
	}
	if len(*values) != r.height*r.width {
		return nil, mismatch("its centerbias has another size")
	}
	return *values, nil
}

// rowError says which image an error is about.
func rowError(ds *reader.Dataset, row int64, name string, err error) error {
	return fmt.Errorf("%s: row %d (%s): %w", ds.Location(), row, name, err)
}
