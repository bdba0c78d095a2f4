package imagerow

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/cast"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/reader"
)

// Maps finds a dataset's centerbias maps by id.
type Maps struct {
	values *reader.Dataset
	rows   map[string]int64
	slots  []cache.Slot[[]float32]
	budget *cache.Budget
}

// OpenMaps reads the ids of the maps of ds. The maps that are asked for are kept
// within the budget.
func OpenMaps(ctx context.Context, ds *reader.Dataset, budget *cache.Budget) (*Maps, error) {
	side, err := ds.Side(imageset.MapTable)
	if err != nil {
		return nil, err
	}
	schema := side.Schema()
	if !slices.Contains(schema, imageset.MapID) || !slices.Contains(schema, imageset.MapValues) {
		err := Mismatch("its table of centerbias maps has the columns " + schema.String())
		return nil, fmt.Errorf("%s: %w", ds.Location(), err)
	}
	ids, idsErr := side.Select(imageset.MapID.Name)
	values, valuesErr := side.Select(imageset.MapValues.Name)
	if err := errors.Join(idsErr, valuesErr); err != nil {
		return nil, err
	}
	t, row := &Maps{values: values, rows: map[string]int64{}, budget: budget}, int64(0)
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

// Of returns the map of a record, which must not be changed.
func (t *Maps) Of(ctx context.Context, r *Record) ([]float32, error) {
	row, ok := t.rows[r.mapID]
	if !ok {
		return nil, Mismatch("its centerbias is not in the dataset")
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
	if len(*values) != r.Height*r.Width {
		return nil, Mismatch("its centerbias has another size")
	}
	return *values, nil
}
