// Package shard defines what the reader and the writer need from a file format.
package shard

import (
	"context"
	"io"

	"github.com/sheaf/sheaf/format"
)

// Reader reads the columns of one open shard. It is safe for concurrent use.
//
// Columns are numbered as in the table's schema and rows from the start of the
// shard. The caller checks that both are in range, gives dst the column's type,
// and guards against the faults of a mapped file.
type Reader interface {
	// Gather appends the given rows to dst. They ascend, and may repeat.
	Gather(ctx context.Context, dst *format.Column, column int, rows []int64) error
	// Slice appends rows from up to to to dst.
	Slice(ctx context.Context, dst *format.Column, column int, from, to int64) error
	// Groups returns the first row of each row group or record batch, then the
	// number of rows. A scan is cheapest if it slices at these rows.
	Groups() []int64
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
}
