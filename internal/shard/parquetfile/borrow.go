package parquetfile

import (
	"context"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/sheaf/sheaf/format"
)

// Borrow implements [shard.Lender].
func (r *reader) Borrow(ctx context.Context, dst [][]byte, f format.Field, column int, rows []int64) (bool, error) {
	if !r.file.Mapped() {
		return false, nil
	}
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.window, s.lent.Field, s.targets = nil, f, append(s.targets[:0], target{r.leaves.First(column), &s.lent})
	if err := r.locate(ctx, s, rows); err != nil {
		return false, err
	}
	for i := range s.spots {
		if c := s.spots[i].chunk; c.compressed || c.hasNulls || meta.Encoding(c.encoding) != meta.Plain {
			return false, nil
		}
	}
	defer r.file.Expect(ctx, s.ranges).Done()
	// Only the values' lengths are read here, so only the start of each range is prefetched.
	r.file.Hint(s.ranges, maxHeaderSize)
	for i := range s.spots {
		var err error
		if dst[i], err = r.borrowValue(ctx, s, &s.spots[i]); err != nil {
			return false, err
		}
	}
	return true, nil
}

// borrowValue returns the byte array at p, in a page that is PLAIN, uncompressed and without nulls.
func (r *reader) borrowValue(ctx context.Context, s *scratch, p *spot) (value []byte, err error) {
	if err = r.openPage(ctx, s, p); err == nil && p.blocks != nil {
		err = r.openBlock(ctx, s, p, p.row, p.row+1)
	}
	if err != nil {
		return nil, err
	}
	data := s.plain.data
	for range p.row - s.row + 1 { // Each value follows its length.
		if len(data) < 4 || int64(le.Uint32(data)) > int64(len(data)-4) {
			return nil, errShortPage
		}
		end := 4 + int(le.Uint32(data))
		value, data = data[4:end:end], data[end:]
	}
	return value, nil
}
