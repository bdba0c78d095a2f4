// Package shard defines what the reader and the writer need from a file format.
package shard

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/sheaf/sheaf/format"
)

// Reader reads the columns of one open shard. It is safe for concurrent use.
//
// Columns are numbered as in the table's schema and rows from the start of the
// shard. The caller checks that both are in range, gives dst the column's type,
// and guards against the faults of a mapped file. It may leave fields of structs out
// of that type, as [format.Path.Fill] does, and those are then not read.
type Reader interface {
	// Gather appends the given rows to dst. They ascend, and may repeat.
	Gather(ctx context.Context, dst *format.Column, column int, rows []int64) error
	// Slice appends rows [from, to) to dst.
	Slice(ctx context.Context, dst *format.Column, column int, from, to int64) error
	// Groups returns the first row of each row group or record batch, then the
	// number of rows. A scan is cheapest if it slices at these rows.
	Groups() []int64
}

// FlatGatherer is a [Reader] that can gather several columns in one go, so that their
// waits for memory or the disk overlap even if the rows are few.
type FlatGatherer interface {
	// GatherFlat is Gather for each of the columns, none of which is nested.
	GatherFlat(ctx context.Context, dst []format.Column, columns []format.Path, rows []int64) error
}

// Encoder turns row groups into the bytes of shards.
type Encoder interface {
	// Encode encodes one row group of valid rows. It is safe for concurrent use,
	// and the result depends on the values alone and shares no memory with rows.
	Encode(rows *format.Batch) (Group, error)
	// Begin starts a shard in w.
	Begin(w io.Writer) (Assembler, error)
}

// Group is an encoded row group that has no place in a file yet.
type Group interface {
	// Release gives the group's memory back to its Encoder.
	Release()
}

// Assembler writes encoded groups into one shard.
type Assembler interface {
	// Add appends a group from the same Encoder.
	Add(g Group) error
	// Finish writes the indexes and the footer. A shard may have no groups.
	Finish() error
	// Version returns the lowest format version that describes the groups so far.
	Version() int
}

// The keys under which a Parquet footer may hold an Arrow schema, in base64. It has the
// shapes of tensors. pyarrow follows the first, but then fails on a tensor that is null, so
// a shard that may have one uses the second.
const (
	ArrowSchemaKey        = "ARROW:schema"
	PrivateArrowSchemaKey = "sheaf.arrow_schema"
)

// HasTensor reports whether a field is a tensor or has one inside.
func HasTensor(f format.Field) bool {
	return f.Type.IsTensor() || f.Type.IsList() && HasTensor(format.Field{Type: f.Type.Elem()}) ||
		slices.ContainsFunc(f.Type.Fields(), HasTensor)
}

// GroupBytes returns the [format.Batch.Size] at which row groups are cut. Small
// groups bound the memory of writers and scans; wide tables get larger ones, so
// that their footers stay small.
func GroupBytes(schema format.Schema) int {
	return min(max(8<<20, schema.Leaves()*(128<<10)), 32<<20)
}

// GroupOf returns the group that holds row, given the result of [Reader.Groups].
// It tries the group hint and the next few first.
func GroupOf(groups []int64, row int64, hint int) int {
	for g := hint; g < hint+4 && groups[g] <= row; g++ {
		if row < groups[g+1] {
			return g
		}
	}
	after, _ := slices.BinarySearch(groups, row+1)
	return after - 1
}

// PadNulls completes the Nulls of a column whose values were appended straight
// to its buffers.
func PadNulls(c *format.Column) {
	c.Walk(func(c *format.Column) {
		if n := len(c.Nulls); n > 0 {
			c.Nulls = slices.Grow(c.Nulls, c.Len()-n)[:c.Len()]
			clear(c.Nulls[n:])
		}
	})
}

// Footprint returns the bytes of memory that a column holds.
func Footprint(c *format.Column) (bytes int) {
	if c != nil {
		c.Walk(func(c *format.Column) { bytes += cap(c.Nulls) + cap(c.Data) + 8*cap(c.Offsets) })
	}
	return bytes
}

// Unknownf returns an error that wraps [format.ErrVersion], for a part of one of
// Sheaf's own shards that matches its checksum but that no known release writes.
func Unknownf(what string, args ...any) error {
	return fmt.Errorf("%w: it has %s, which this release cannot read; upgrade Sheaf",
		format.ErrVersion, fmt.Sprintf(what, args...))
}

// Corruptf returns an error that wraps [format.ErrCorrupt].
func Corruptf(why string, args ...any) error {
	return fmt.Errorf("%w: %s", format.ErrCorrupt, fmt.Sprintf(why, args...))
}
