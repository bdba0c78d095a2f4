package foreign

import (
	"context"
	"iter"
	"sort"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/arrowmeta"
)

// A file may hold a value once and refer to it from any number of rows, so that its size says
// nothing of theirs. This file bounds what a row can come to, from the longest such value.

// PieceBytes is the most that the repeated values in a piece come to, unless it is one row.
const PieceBytes = 8 << 20

// Pieces divides rows [from, to), which lie between two of r's Groups, so that the given columns of
// each piece repeat only some megabytes of values. It yields the start and end of each.
// A fault in the file is left for the read to report.
func Pieces(ctx context.Context, r shard.Reader, columns []format.Path, from, to int64) iter.Seq2[int64, int64] {
	rowBytes := 1.0
	if r, ok := r.(*Reader); ok {
		g := &r.groups[sort.Search(len(r.groups), func(i int) bool { return r.groups[i].to > from })]
		for _, p := range columns {
			if p.Column >= len(r.fields) || r.fields[p.Column].constant != nil {
				continue
			}
			for _, c := range g.chunks[r.fields[p.Column].position] {
				rowBytes += c.repeatedBytes(ctx) / float64(g.len())
			}
		}
	}
	step := max(1, int64(PieceBytes/rowBytes))
	return func(yield func(from, to int64) bool) {
		for at := from; at < to && yield(at, min(at+step, to)); at += step { //nolint:revive // The condition does the work.
		}
	}
}

func (c *parquetChunk) repeatedBytes(ctx context.Context) float64 {
	if c.raw != format.Binary {
		return 0
	} else if longest := c.longest.Load(); longest != nil {
		return float64(*longest) * float64(c.values)
	}
	var dictionary *page
	dir, err := c.directory(ctx)
	if err == nil && dir.dictionary.Len > 0 {
		dictionary, _ = c.dictionary(ctx, dir)
	}
	longest := 0
	switch {
	case dictionary == nil:
	case dictionary.placed == nil:
		longest = widestGap(dictionary.rows.Offsets)
	default:
		longest = max(dictionary.placed.width, widestGap(dictionary.placed.starts))
	}
	c.longest.Store(&longest)
	return float64(longest) * float64(c.values)
}

func widestGap[T int | uint32](offsets []T) (widest int) {
	for i := 1; i < len(offsets); i++ {
		widest = max(widest, int(offsets[i]-offsets[i-1]))
	}
	return widest
}

func (a *array) repeatedBytes(ctx context.Context) float64 {
	for a.inner != nil && !a.indexed {
		a = a.inner
	}
	c, longest := &cursor{ctx: ctx}, int64(0)
	if kind := a.field.Kind; kind == arrowmeta.Utf8View || kind == arrowmeta.BinaryView || a.codec != nil &&
		a.offsetWidth() > 0 {
		longest = a.longestValue(c) // Views may share their bytes, and a codec hides them.
	}
	for _, part := range a.dictionary {
		longest = max(longest, part.longestValue(c))
	}
	return float64(longest) * float64(a.length)
}

// longestValue returns about the bytes of the array's longest value.
func (a *array) longestValue(c *cursor) (longest int64) {
	if known := a.longest.Load(); known != nil {
		return *known
	}
	switch kind, width := a.field.Kind, a.offsetWidth(); {
	case kind == arrowmeta.Utf8View || kind == arrowmeta.BinaryView:
		views, _ := a.items(c, 1, span{0, a.length}, 16)
		for i := range int64(len(views) / 16) {
			longest = max(longest, offsetAt(views, 4*i, 4))
		}
	case width > 0:
		offsets, _ := a.items(c, 1, span{0, a.length + 1}, width)
		for i := int64(1); i < int64(len(offsets))/width; i++ {
			longest = max(longest, offsetAt(offsets, i, width)-offsetAt(offsets, i-1, width))
		}
	default:
		longest = int64(max(a.field.Bits/8, a.field.Size, 1))
	}
	if a.inner != nil {
		longest = min(longest, 1<<31) * min(a.inner.longestValue(c), 1<<31)
	}
	a.longest.Store(&longest)
	return longest
}
