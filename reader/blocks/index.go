package blocks

import (
	"context"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/reader"
)

// index lists the files of a dataset that hold a block.
type index struct {
	data    *reader.Dataset // the column of chunks alone
	chunk   int64           // bytes in a full chunk
	rows    []int64         // the first row of each file, ascending
	starts  []int64         // at how many offsets a block fits in it
	names   []string
	longest int64 // of all files
}

func (x *index) name(row int64) string {
	i, _ := slices.BinarySearch(x.rows, row)
	return x.names[i]
}

// readIndex finds the files from the end of the dataset backwards: the offset of
// a file's last chunk says where its first is, and the row before that ends
// another file. So the work grows with the number of files and not their size.
func readIndex(ctx context.Context, ds *reader.Dataset, block int64) (*index, error) {
	ds, err := kinds.Select(ds, kinds.Raw, kinds.RawSchema)
	if err != nil {
		return nil, err
	}
	x := &index{chunk: kinds.ChunkSize(ds.Manifest()), rows: []int64{}, starts: []int64{}}
	if key := ds.Manifest().SortKey; x.chunk == 0 || key != "" && key != "name" {
		return nil, fmt.Errorf("%s: %w", ds.Location(), kinds.ErrChunkOrder)
	}
	if x.data, err = ds.Select("data"); err != nil {
		return nil, err
	}
	offsets, err := ds.Select("offset")
	if err != nil {
		return nil, err
	}
	const window = 512
	var rows format.Batch
	for end := ds.Len(); end > 0; {
		from := max(0, end-window)
		if err := offsets.Slice(ctx, from, end, &rows); err != nil {
			return nil, err
		}
		var lasts []int64
		for end > from && int64(len(lasts))*x.chunk < 8<<20 {
			offset := rows.Columns[0].Int(int(end - 1 - from))
			if offset < 0 || offset%x.chunk != 0 || offset/x.chunk >= end {
				return nil, kinds.AtRow(ds, end-1, kinds.ErrChunkOrder)
			}
			lasts = append(lasts, end-1)
			end -= offset/x.chunk + 1
		}
		if err := ds.Take(ctx, lasts, &rows); err != nil {
			return nil, err
		}
		x.add(&rows, lasts, block)
	}
	slices.Reverse(x.rows)
	slices.Reverse(x.starts)
	slices.Reverse(x.names)
	return x, nil
}

// add adds the files whose last chunks are in chunks, at the given rows.
func (x *index) add(chunks *format.Batch, rows []int64, block int64) {
	for i, last := range rows {
		offset := chunks.Columns[1].Int(i)
		size := offset + int64(len(chunks.Columns[2].Bytes(i)))
		if x.longest = max(x.longest, size); size >= block {
			x.rows, x.starts = append(x.rows, last-offset/x.chunk), append(x.starts, size-block+1)
			x.names = append(x.names, chunks.Columns[0].Text(i))
		}
	}
}
