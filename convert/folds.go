package convert

import (
	"context"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
)

// This file implements [Options.Folds].

// Fold returns the fold of the rows that a file of this name gives, or 0 if there are no folds.
func (r Request) Fold(name string) int { return int(xxh3.HashString(name) % uint64(max(r.Folds, 1))) }

type foldingSource struct{ Source }

func (s foldingSource) Open(ctx context.Context, req Request) (_ *Job, err error) {
	added := addedColumns{format.Schema{kinds.Fold}, "{Folds}"}
	if req.Base, err = added.without(req.Base); err != nil {
		return nil, err
	}
	return openAndExtend(ctx, s.Source, req, func(job *Job) error {
		name := slices.Index(job.Schema, format.Field{Name: "name", Type: format.String})
		byName := name >= 0 && !kinds.IsPlain(job.Kind)
		options := map[string]string{kinds.FoldsOption: strconv.Itoa(req.Folds)}
		return added.addTo(job, job.Schema, options, func(rows *format.Batch, added []format.Column) {
			var key []byte
			for i := range rows.Len() {
				if byName {
					key = append(key[:0], rows.Columns[name].Bytes(i)...)
				} else {
					key = appendValues(key[:0], rows.Columns[:len(rows.Columns)-1], i)
				}
				format.Append(&added[0], int32(xxh3.Hash(key)%uint64(req.Folds)))
			}
		})
	})
}

// appendValues appends bytes that tell row i of the columns from any other. Stored folds depend on them.
func appendValues(key []byte, columns []format.Column, i int) []byte {
	for c := range columns {
		key = appendValue(key, &columns[c], i)
	}
	return key
}

func appendValue(key []byte, c *format.Column, i int) []byte {
	switch width := c.Type.Width(); {
	case c.IsNull(i):
		return append(key, 0)
	case c.Type.IsStruct():
		return appendValues(append(key, 1), c.Children, i)
	case c.Type.IsList():
		key = binary.AppendUvarint(key, uint64(c.Offsets[i+1]-c.Offsets[i])+1)
		for j := c.Offsets[i]; j < c.Offsets[i+1]; j++ {
			key = appendValue(key, c.Elems, j)
		}
		return key
	case width == 0:
		return append(binary.AppendUvarint(key, uint64(len(c.Bytes(i)))+1), c.Bytes(i)...)
	default:
		return append(append(key, 1), c.Data[i*width:][:width]...)
	}
}
