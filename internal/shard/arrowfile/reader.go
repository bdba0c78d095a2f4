package arrowfile

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/arrowmeta"
	"github.com/sheaf/sheaf/internal/shard/checksum"
	"github.com/sheaf/sheaf/storage"
)

type reader struct {
	file       *checksum.File
	budget     *cache.Budget
	groups     []int64
	arrays     [][]array // by column, then by record batch
	compressed bool
}

// array locates the buffers of one column in one record batch.
type array struct {
	validity storage.Range // empty if there are no nulls
	offsets  storage.Range
	values   storage.Range
	rows     int64
	elems    *array

	decoded cache.Slot[format.Column] // of a compressed array
}

// Open reads the metadata of a shard that has the given schema. What the reader
// decompresses for reuse is kept within budget.
func Open(ctx context.Context, f *checksum.File, schema format.Schema, budget *cache.Budget) (shard.Reader, error) {
	footer, err := arrowmeta.ReadFooter(ctx, f)
	if err != nil {
		return nil, err
	}
	if len(footer.Fields) != len(schema) {
		return nil, errColumns
	}
	if len(footer.Dictionaries) > 0 {
		return nil, shard.Unknownf("dictionary-encoded columns")
	}
	r := &reader{file: f, budget: budget, groups: []int64{0}}
	for i, field := range schema {
		if footer.Fields[i].Name != field.Name {
			return nil, errColumns
		}
		r.arrays = append(r.arrays, make([]array, len(footer.Batches)))
	}
	f.Prefetch(ctx, footer.Batches...)
	for i, block := range footer.Batches {
		b, _, err := arrowmeta.ReadBatch(ctx, f, block.Off)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			r.compressed = b.Codec == arrowmeta.Zstd
		}
		if b.Codec != arrowmeta.Uncompressed && b.Codec != arrowmeta.Zstd {
			return nil, shard.Unknownf("a codec other than zstd in record batch %d", i)
		}
		if b.Rows <= 0 || r.compressed != (b.Codec == arrowmeta.Zstd) {
			return nil, shard.Corruptf("record batch %d is empty or has another codec than the first", i)
		}
		for column, field := range schema {
			if a := &r.arrays[column][i]; !a.take(b, field.Type) || a.rows != b.Rows {
				return nil, errColumns
			}
		}
		if len(b.Nodes)+len(b.Buffers)+len(b.Variadic) > 0 {
			return nil, shard.Unknownf("another layout of arrays in record batch %d", i)
		}
		r.groups = append(r.groups, r.groups[i]+b.Rows)
	}
	return r, nil
}

var errColumns = shard.Corruptf("its columns are not those of the manifest")

// take sets a from the first nodes and buffers of b, and removes them.
func (a *array) take(b *arrowmeta.Batch, t format.Type) bool {
	buffers := []*storage.Range{&a.validity, &a.values}
	if t.IsList() {
		buffers = []*storage.Range{&a.validity, &a.offsets}
	} else if t.Width() == 0 {
		buffers = []*storage.Range{&a.validity, &a.offsets, &a.values}
	}
	if len(b.Nodes) == 0 || len(b.Buffers) < len(buffers) || b.Nodes[0].Len < 0 || b.Nodes[0].Len > math.MaxInt32 {
		return false
	}
	for i, buffer := range buffers {
		*buffer = b.Buffers[i]
	}
	if a.rows = b.Nodes[0].Len; b.Nodes[0].Nulls == 0 {
		a.validity = storage.Range{}
	}
	b.Nodes, b.Buffers = b.Nodes[1:], b.Buffers[len(buffers):]
	if t.IsList() {
		a.elems = new(array)
		return a.elems.take(b, t.Elem())
	}
	return true
}

func (r *reader) Groups() []int64 { return r.groups }

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (r *reader) Gather(ctx context.Context, dst *format.Column, column int, rows []int64) error {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.spans = slices.Grow(s.spans[:0], len(rows))[:len(rows)]
	spans, arrays, group := s.spans, r.arrays[column], 0
	for i, row := range rows {
		group = shard.GroupOf(r.groups, row, group)
		p := &spans[i]
		p.array, p.from = &arrays[group], row-r.groups[group]
		p.to = p.from + 1
	}
	return r.read(ctx, s, dst)
}

func (r *reader) Slice(ctx context.Context, dst *format.Column, column int, from, to int64) error {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.spans = s.spans[:0]
	for group := 0; from < to; from = r.groups[group+1] {
		group = shard.GroupOf(r.groups, from, group)
		first := r.groups[group]
		s.spans = append(s.spans, span{&r.arrays[column][group], from - first, min(to, r.groups[group+1]) - first})
	}
	return r.read(ctx, s, dst)
}

// read appends the rows of s.spans to dst.
func (r *reader) read(ctx context.Context, s *scratch, dst *format.Column) error {
	if r.compressed {
		return r.readCompressed(ctx, s.spans, dst)
	}
	return s.read(ctx, r.file, dst)
}
