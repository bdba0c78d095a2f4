package stage

import (
	"context"
	"errors"
	"slices"

	"github.com/sheaf/sheaf/format"
)

// Order checks that the keys of successive batches ascend. The zero Order has
// seen no key.
type Order struct{ last format.Column }

// Check returns the first row of keys that comes before its predecessor, or -1.
func (o *Order) Check(keys *format.Column) int {
	n := keys.Len()
	if n == 0 {
		return -1
	}
	if o.last.Len() > 0 && format.Compare(&o.last, 0, keys, 0) > 0 {
		return 0
	}
	for i := 1; i < n; i++ {
		if format.Compare(keys, i-1, keys, i) > 0 {
			return i
		}
	}
	o.last.Reset(keys.Field)
	o.last.AppendRange(keys, n-1, n)
	return -1
}

var errUnsorted = errors.New("out of order")

// keyAfterAppend returns the old sort key if the staged rows keep its order.
func (f *Folder) keyAfterAppend(ctx context.Context, draft *format.Manifest) (string, error) {
	old := f.Old
	switch {
	case old.Rows() == 0 && draft.SortKey != "":
		return draft.SortKey, nil
	case old.SortKey == "" || len(draft.Shards) == 0:
		return old.SortKey, nil
	}
	// Only a dataset's first shard can be empty, so its last row is in its last.
	return f.KeyIfSorted(ctx, old, old.SortKey, slices.Concat(old.Shards[max(0, len(old.Shards)-1):], draft.Shards))
}

// KeyIfSorted returns key if the rows of shards, which have the format and the
// schema of m, are in the order of that column. Otherwise it returns "".
func (f *Folder) KeyIfSorted(
	ctx context.Context, m *format.Manifest, key string, shards []format.Shard,
) (string, error) {
	path, missing := m.Schema.Lookup(key)
	if isKey := missing == nil && path.Name == key && !path.Type.IsNested(); !isKey {
		return "", nil
	}
	column := path.Column
	var order Order
	for _, s := range shards {
		err := f.Scan(ctx, m.Format, m.Schema, s, column, column+1, func(b *format.Batch) error {
			if order.Check(b.Column(key)) >= 0 {
				return errUnsorted
			}
			return nil
		})
		if errors.Is(err, errUnsorted) {
			return "", nil
		} else if err != nil {
			return "", err
		}
	}
	return key, nil
}
