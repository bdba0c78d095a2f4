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
	"github.com/sheaf/sheaf/internal/shard/dremel"
	"github.com/sheaf/sheaf/storage"
)

type reader struct {
	file       *checksum.File
	budget     *cache.Budget
	groups     []int64
	leaves     dremel.Index
	arrays     [][]array // by leaf, then by record batch
	compressed bool
}

// array locates the buffers of one branch of a column in one record batch.
type array struct {
	validity storage.Range // empty if there are no nulls
	offsets  storage.Range
	values   storage.Range
	rows     int64
	inner    *array // the elements of a list, or the field of a struct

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
	r := &reader{file: f, budget: budget, groups: []int64{0}, leaves: dremel.NewIndex(schema)}
	for i, field := range schema {
		if footer.Fields[i].Name != field.Name {
			return nil, errColumns
		}
	}
	for range schema.Leaves() {
		r.arrays = append(r.arrays, make([]array, len(footer.Batches)))
	}
	var branches []*array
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
		branches = branches[:0]
		for leaf := range r.arrays {
			branches = append(branches, &r.arrays[leaf][i])
		}
		if !takeFields(b, branches, schema, b.Rows) {
			return nil, errColumns
		}
		if len(b.Nodes)+len(b.Buffers)+len(b.Variadic) > 0 {
			return nil, shard.Unknownf("another layout of arrays in record batch %d", i)
		}
		r.groups = append(r.groups, r.groups[i]+b.Rows)
	}
	return r, nil
}

var errColumns = shard.Corruptf("its columns are not those of the manifest")

// takeFields calls take for each of the fields, which must have the given rows.
func takeFields(b *arrowmeta.Batch, branches []*array, fields format.Schema, rows int64) bool {
	for _, f := range fields {
		if !take(b, branches[:f.Type.Leaves()], f.Type) || branches[0].rows != rows {
			return false
		}
		branches = branches[f.Type.Leaves():]
	}
	return true
}

// take sets an array for each leaf of t from the first nodes and buffers of b, and
// removes those.
func take(b *arrowmeta.Batch, branches []*array, t format.Type) bool {
	a := branches[0]
	buffers := []*storage.Range{&a.validity, &a.offsets, &a.values}
	switch {
	case t.IsStruct() || t.IsTensor():
		buffers = buffers[:1]
	case t.IsList():
		buffers = buffers[:2]
	case t.Width() > 0:
		buffers = slices.Delete(buffers, 1, 2)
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
	if !t.IsNested() {
		return true
	}
	inner := make([]*array, len(branches))
	for i, branch := range branches {
		inner[i] = new(array)
		branch.validity, branch.offsets, branch.rows, branch.inner = a.validity, a.offsets, a.rows, inner[i]
	}
	if t.IsStruct() {
		return takeFields(b, inner, t.Fields(), a.rows)
	}
	return take(b, inner, t.Elem()) && (!t.IsTensor() || a.inner.rows == a.rows*int64(t.FixedLen()))
}

func (r *reader) Groups() []int64 { return r.groups }

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (r *reader) Gather(ctx context.Context, dst *format.Column, column int, rows []int64) error {
	return r.leaves.Read(dst, column, func(leaf int, dst *format.Column) error {
		return r.gather(ctx, dst, leaf, rows)
	})
}

func (r *reader) Slice(ctx context.Context, dst *format.Column, column int, from, to int64) error {
	return r.leaves.Read(dst, column, func(leaf int, dst *format.Column) error {
		return r.slice(ctx, dst, leaf, from, to)
	})
}

func (r *reader) gather(ctx context.Context, dst *format.Column, leaf int, rows []int64) error {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.spans = slices.Grow(s.spans[:0], len(rows))[:len(rows)]
	spans, arrays, group := s.spans, r.arrays[leaf], 0
	for i, row := range rows {
		group = shard.GroupOf(r.groups, row, group)
		p := &spans[i]
		p.array, p.from = &arrays[group], row-r.groups[group]
		p.to = p.from + 1
	}
	return r.read(ctx, s, dst)
}

func (r *reader) slice(ctx context.Context, dst *format.Column, leaf int, from, to int64) error {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.spans = s.spans[:0]
	for group := 0; from < to; from = r.groups[group+1] {
		group = shard.GroupOf(r.groups, from, group)
		first := r.groups[group]
		s.spans = append(s.spans, span{&r.arrays[leaf][group], from - first, min(to, r.groups[group+1]) - first})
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
