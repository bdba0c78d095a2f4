package foreign

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/shard/arrowmeta"
)

func (f *File) openArrowFile(ctx context.Context, cache *Cache) error {
	footer, err := arrowmeta.ReadFooter(ctx, f.src)
	if err != nil {
		return err
	}
	blocks := slices.Concat(footer.Dictionaries, footer.Batches)
	for _, b := range blocks {
		if b.Off < 0 || b.Len < 0 || b.Len > f.src.Size()-b.Off {
			return corrupt("the footer lists a batch outside the file")
		}
	}
	f.src.Prefetch(ctx, blocks...)
	var batches []*arrowmeta.Batch
	var total int64
	for _, b := range blocks {
		batch, end, err := arrowmeta.ReadBatch(ctx, f.src, b.Off)
		if err != nil {
			return err
		}
		if total += end - b.Off; total > f.src.Size() {
			return corrupt("the footer lists batches that overlap")
		}
		batches = append(batches, batch)
	}
	return f.addBatches(footer.Schema, batches, cache)
}

func (f *File) openArrowStream(ctx context.Context, cache *Cache) error {
	schema, batches, err := arrowmeta.ReadStream(ctx, f.src)
	if err != nil {
		return err
	}
	return f.addBatches(schema, batches, cache)
}

// A dictionary is the values of one dictionary-encoded field so far.
type dictionary struct {
	field *arrowmeta.Field
	parts []*array
}

// addBatches sets the columns and groups. A batch uses the dictionaries before it.
func (f *File) addBatches(schema arrowmeta.Schema, batches []*arrowmeta.Batch, cache *Cache) error {
	fields := schema.Fields
	f.format, f.metadata = format.Arrow, schema.Metadata
	b := &arrayBuilder{src: f.src, cache: cache, dictionaries: map[int64]*dictionary{}}
	for i := range fields {
		c := arrowColumn(&fields[i])
		f.columns = append(f.columns, c)
		if c.refusal != "" {
			continue
		}
		if err := b.declare(&fields[i]); err != nil {
			return err
		}
	}
	for _, batch := range batches {
		if batch.Codec > arrowmeta.Zstd {
			return unsupported("a batch has an unknown compression; write the file with zstd, lz4 or none")
		}
		b.batch, b.bytes = *batch, 0
		if batch.IsDictionary {
			if err := b.addDictionary(); err != nil {
				return err
			}
			continue
		}
		chunks := make([][]chunk, len(fields))
		for i := range fields {
			branches, err := b.next(&fields[i], true)
			if err != nil {
				return err
			}
			if rows := branches[0].length; rows != batch.Rows {
				return corrupt("column %q has %d rows in a batch of %d", fields[i].Name, rows, batch.Rows)
			}
			for leaf := 0; leaf < len(branches) && f.columns[i].refusal == ""; leaf++ {
				branches[leaf].setLane(lane{column: i, leaf: leaf})
				chunks[i] = append(chunks[i], branches[leaf])
			}
		}
		if len(b.batch.Nodes) > 0 {
			return corrupt("a batch has more columns than the schema")
		}
		if err := f.addGroup(batch.Rows, b.bytes, chunks); err != nil {
			return err
		}
	}
	return nil
}

// arrayBuilder assigns the nodes and buffers of a batch to its fields, in order.
type arrayBuilder struct {
	src          Source
	cache        *Cache
	dictionaries map[int64]*dictionary

	batch arrowmeta.Batch // what is left of it
	bytes int64           // in the buffers assigned so far
}

// declare notes the dictionaries that a column uses.
func (b *arrayBuilder) declare(field *arrowmeta.Field) error {
	if field.Index != nil {
		if b.dictionaries[field.DictionaryID] != nil {
			return unsupported("two columns share a dictionary; write the file again with pyarrow")
		}
		b.dictionaries[field.DictionaryID] = &dictionary{field: field}
	}
	for i := range field.Children {
		if err := b.declare(&field.Children[i]); err != nil {
			return err
		}
	}
	return nil
}

func (b *arrayBuilder) addDictionary() error {
	d := b.dictionaries[b.batch.DictionaryID]
	if d == nil { // It belongs to a refused column.
		return nil
	}
	branches, err := b.next(d.field, false)
	if err != nil {
		return err
	}
	part := branches[0]
	if part.setLane(lane{column: -1, leaf: int(b.batch.DictionaryID)}); !b.batch.IsDelta {
		d.parts = nil
	} else if n := len(d.parts); n > 0 {
		part.first = d.parts[n-1].first + d.parts[n-1].length
	}
	d.parts = append(d.parts, part)
	return nil
}

// next returns the arrays of a field, one for the branch to each of its leaves. If the
// field has a dictionary, indexes says whether the batch holds its indexes or its values.
func (b *arrayBuilder) next(field *arrowmeta.Field, indexes bool) (branches []*array, err error) {
	a := &array{field: field, src: b.src, cache: b.cache, longest: new(atomic.Pointer[int64])}
	if indexes && field.Index != nil {
		a.field, a.indexed = field.Index, true
		if d := b.dictionaries[field.DictionaryID]; d != nil && d.field == field {
			a.dictionary = d.parts
		}
	}
	batch, buffers := &b.batch, int64(a.field.Buffers())
	if kind := a.field.Kind; kind == arrowmeta.BinaryView || kind == arrowmeta.Utf8View {
		if len(batch.Variadic) == 0 || batch.Variadic[0] < 0 || batch.Variadic[0] > int64(len(batch.Buffers)) {
			return nil, corrupt("a batch does not say where the values of %q are", field.Name)
		}
		buffers, batch.Variadic = buffers+batch.Variadic[0], batch.Variadic[1:]
	}
	if len(batch.Nodes) == 0 || buffers > int64(len(batch.Buffers)) {
		return nil, corrupt("a batch ends before column %q", field.Name)
	}
	a.length, a.hasNulls, a.buffers = batch.Nodes[0].Len, batch.Nodes[0].Nulls > 0, batch.Buffers[:buffers]
	batch.Nodes, batch.Buffers = batch.Nodes[1:], batch.Buffers[buffers:]
	a.codec = [...]codec{arrowmeta.LZ4Frame: unlz4Frame, arrowmeta.Zstd: unzstd}[batch.Codec]
	if a.codec != nil {
		a.plain = make([]cache.Slot[[]byte], len(a.buffers))
	}
	for _, buffer := range a.buffers {
		b.bytes += buffer.Len
	}
	if len(a.field.Children) == 0 {
		return []*array{a}, nil
	}
	for i := range a.field.Children {
		inner, err := b.next(&a.field.Children[i], true)
		if err != nil {
			return nil, err
		}
		if entries := inner[0]; a.field.Kind == arrowmeta.Map && (entries.hasNulls || entries.inner != nil &&
			entries.inner.hasNulls) {
			return nil, corrupt("the map %q has a null key", field.Name)
		}
		for _, child := range inner {
			branch := *a
			branch.inner = child
			branches = append(branches, &branch)
		}
	}
	return branches, nil
}

func isArrowList(f *arrowmeta.Field) bool {
	switch f.Kind {
	case arrowmeta.List, arrowmeta.LargeList, arrowmeta.FixedSizeList, arrowmeta.ListView, arrowmeta.LargeListView,
		arrowmeta.Map:
		return true
	}
	return false
}

func arrowColumn(field *arrowmeta.Field) column {
	var c column
	if c.node = c.arrowNode(field, 0); c.refusal == "" {
		c.annotate(c.node, field)
	}
	c.finish()
	return c
}

var refusedKinds = map[arrowmeta.Kind]string{
	arrowmeta.Struct: emptyStruct, arrowmeta.Union: "a union", arrowmeta.Interval: "an interval",
	arrowmeta.RunEndEncoded: "a run-end encoded array",
}

// arrowNode returns the node of a field at some depth in c, and sets c's refusal if it has none.
func (c *column) arrowNode(field *arrowmeta.Field, depth int) *node {
	n, ok := &node{name: field.Name}, true
	for i := range field.Children {
		n.children = append(n.children, c.arrowNode(&field.Children[i], depth+1))
	}
	switch {
	case field.Kind == arrowmeta.Struct && len(n.children) > 0:
		n.kind = structNode
	case field.Kind == arrowmeta.Map && len(n.children) == 1:
		n = newMap(field.Name, n.children[0])
	case isArrowList(field) && len(n.children) == 1 && field.Size >= 0:
		n.kind = listNode
	default:
		n.stored, ok = arrowStored(field)
		ok = ok && len(n.children) == 0
	}
	if field.Index != nil && len(slices.Collect(n.leaves())) > 1 {
		c.refusal = refusedType(depth, "a dictionary of structs")
	} else if !ok || !validIndex(field) {
		c.refusal = refusedType(depth, cmp.Or(refusedKinds[field.Kind], "an Arrow type that Sheaf does not read"))
	}
	return n
}

func validIndex(f *arrowmeta.Field) bool { return f.Index == nil || intOfBits(f.Index.Bits) != 0 }

func intOfBits(bits int) format.Type {
	s, _ := integer(0, bits, true)
	return s.natural
}

func arrowStored(f *arrowmeta.Field) (stored, bool) {
	raw := intOfBits(f.Bits)
	switch f.Kind {
	case arrowmeta.Null:
		return encoded(format.Bool, format.String, nothing, 0), true
	case arrowmeta.Bool:
		return plain(format.Bool, format.Bool), true
	case arrowmeta.Int:
		return integer(raw, f.Bits, f.Signed)
	case arrowmeta.Duration:
		return plain(raw, raw), true
	case arrowmeta.Float:
		switch f.Bits {
		case 16:
			return encoded(format.Binary, format.Float32, half, 0), true
		case 32:
			return plain(format.Float32, format.Float32), true
		}
		return plain(format.Float64, format.Float64), true
	case arrowmeta.Utf8, arrowmeta.LargeUtf8, arrowmeta.Utf8View:
		return plain(format.Binary, format.String), true
	case arrowmeta.Binary, arrowmeta.LargeBinary, arrowmeta.BinaryView:
		return plain(format.Binary, format.Binary), true
	case arrowmeta.FixedSizeBinary:
		return plain(format.Binary, format.Binary), f.Size > 0
	case arrowmeta.Decimal:
		s, ok := decimal(format.Binary, decimalLittle, f.Precision, f.Scale)
		return s, ok && slices.Contains([]int{32, 64, 128, 256}, f.Bits)
	case arrowmeta.Date:
		if raw == format.Int32 {
			return plain(raw, format.Date), true
		}
		return encoded(raw, format.Date, dateMillis, 0), true
	case arrowmeta.Time:
		return encoded(raw, format.String, timeOfDay, f.Scale), raw != 0
	case arrowmeta.Timestamp:
		return timestamp(raw, instant, f.Scale, f.Zone != ""), true
	}
	return stored{}, false
}
