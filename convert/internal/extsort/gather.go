package extsort

import (
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
)

// gather appends the rows to dst. Each row misses the processor's cache, so the
// common types have loops short enough for many misses to overlap.
func (s *rowSet) gather(dst *format.Batch, refs []ref) {
	columns := make([]*format.Column, len(s.batches))
	for i := range dst.Columns {
		for j, b := range s.batches {
			columns[j] = &b.Columns[i]
		}
		switch c := &dst.Columns[i]; {
		case c.Type.Width() == 4:
			gatherNulls(c, columns, refs)
			gatherFixed[int32](c, columns, refs)
		case c.Type.Width() == 8:
			gatherNulls(c, columns, refs)
			gatherFixed[int64](c, columns, refs)
		case c.Type == format.String || c.Type == format.Binary:
			gatherNulls(c, columns, refs)
			gatherBytes(c, columns, refs)
		default:
			for _, r := range refs {
				c.AppendRange(columns[r.batch], int(r.row), int(r.row)+1)
			}
		}
	}
}

// gatherNulls must come before the values are appended.
func gatherNulls(dst *format.Column, src []*format.Column, refs []ref) {
	if len(dst.Nulls) == 0 && !slices.ContainsFunc(src, func(c *format.Column) bool { return len(c.Nulls) > 0 }) {
		return
	}
	dst.Nulls = append(dst.Nulls, make([]bool, dst.Len()-len(dst.Nulls))...)
	for _, r := range refs {
		dst.Nulls = append(dst.Nulls, src[r.batch].IsNull(int(r.row)))
	}
}

func gatherFixed[T int32 | int64](dst *format.Column, src []*format.Column, refs []ref) {
	start, size := len(dst.Data), len(refs)*dst.Type.Width()
	dst.Data = slices.Grow(dst.Data, size)[:start+size]
	out := cast.Slice[T](dst.Data[start:])
	for i, r := range refs {
		out[i] = cast.Slice[T](src[r.batch].Data)[r.row]
	}
}

func gatherBytes(dst *format.Column, src []*format.Column, refs []ref) {
	var values [64][]byte
	for group := range slices.Chunk(refs, len(values)) {
		for i, r := range group {
			values[i] = src[r.batch].Bytes(int(r.row))
		}
		for _, value := range values[:len(group)] {
			dst.Data = append(dst.Data, value...)
			dst.Offsets = append(dst.Offsets, len(dst.Data))
		}
	}
}
