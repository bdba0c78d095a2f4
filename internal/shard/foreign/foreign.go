// Package foreign reads Parquet and Arrow IPC files that other tools wrote.
//
// A read has two steps. The file's own format yields values as they are stored,
// at the cost of one page for a row. They are then turned into the type of the
// dataset's column, exactly or not at all.
//
// Nothing in a file is trusted: damage is an error, never a panic, and memory
// grows with what has been decoded and not with what a header claims.
package foreign

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize/filekind"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/arrowmeta"
	"github.com/sheaf/sheaf/storage"
)

// Source is the bytes of a file, as a checksum.File gives them.
type Source interface {
	arrowmeta.Source
	// Mapped reports whether Bytes is as cheap as reading memory.
	Mapped() bool
	// Prefetch says that the ranges will be read soon.
	Prefetch(ctx context.Context, ranges ...storage.Range)
}

// File is an open file of either format. It is safe for concurrent use.
type File struct {
	format  format.FileFormat
	src     Source
	columns []column
	groups  []group // only those that have rows
	cuts    []int64

	metadata map[string]string // the file's key-value pairs, while it is being opened
	notice   string            // what a user should know of the file; or empty
}

// A group is a row group or a record batch.
type group struct {
	span
	bytes  int64     // about how many it holds
	chunks [][]chunk // by column and leaf; nil where the column is refused
}

// A chunk is one leaf of one group.
type chunk interface {
	// read appends the stored values of the rows to a branch. The spans count from the
	// start of the group and are not empty, and their starts ascend.
	read(ctx context.Context, dst *format.Column, spans []span) error
	cost(ctx context.Context) (readCost, error)
	// repeatedBytes bounds what the values come to that the file holds fewer times than they occur.
	repeatedBytes(ctx context.Context) float64
}

// readCost estimates what random reads of a chunk decode. It is zero if they decode nothing.
type readCost struct {
	bytes, rows int64 // to read one row
	whole       int64 // the bytes of the chunk when all is decoded
}

// A span is the rows [from, to).
type span struct{ from, to int64 }

func (s span) len() int64 { return s.to - s.from }

// maxValues is the most nulls and repeated values that a page may hold. They take
// no room in the file, so its size does not bound them.
const maxValues = 1 << 27

// Open reads the metadata of a file. Decoded pages are kept in cache.
func Open(ctx context.Context, src Source, cache *Cache) (*File, error) {
	head, err := bytesAt(ctx, src, 0, min(src.Size(), filekind.HeadBytes), new([]byte))
	if err != nil {
		return nil, err
	}
	f := &File{src: src}
	switch magic := string(head); {
	case strings.HasPrefix(magic, ParquetMagic):
		err = f.openParquet(ctx, cache)
	case strings.HasPrefix(magic, arrowmeta.Magic):
		err = f.openArrowFile(ctx, cache)
	case strings.HasPrefix(magic, arrowmeta.Continuation):
		err = f.openArrowStream(ctx, cache)
	case strings.HasPrefix(magic, "PARE"):
		err = errEncrypted
	case strings.HasPrefix(magic, "FEA1"):
		err = unsupported("the file is Feather version 1; write it again as version 2, which is Arrow IPC")
	default:
		err = otherFormat(head)
	}
	if err != nil {
		return nil, err
	}
	f.addRangeIndex()
	f.findFeatures()
	f.metadata = nil
	tops := make([]*node, len(f.columns))
	for i, c := range f.columns {
		tops[i] = c.node
	}
	nameFields(tops)
	return f, f.cut()
}

// Begins reports whether a file that starts with head is Parquet or Arrow, in any
// form: even one that [Open] then refuses.
func Begins(head []byte) bool {
	magics := []string{ParquetMagic, "PARE", arrowmeta.Magic, arrowmeta.Continuation, "FEA1"}
	return slices.ContainsFunc(magics, func(magic string) bool { return strings.HasPrefix(string(head), magic) })
}

// otherFormat returns the error for a file that is neither Parquet nor Arrow.
func otherFormat(head []byte) error {
	switch kind := filekind.Of(head); {
	case len(head) == 0:
		return corrupt("the file is empty")
	case kind == nil:
		return corrupt("the file does not begin as a Parquet or Arrow file does")
	case kind == filekind.Gzip, kind == filekind.Zstd:
		return unsupported("the file is compressed as a whole; unpack it with gunzip or unzstd")
	case kind == filekind.LFSPointer:
		return corrupt("%v", kind.Mismatch("Parquet or Arrow"))
	default:
		return unsupported("%v", kind.Mismatch("Parquet or Arrow"))
	}
}

// Rows returns the number of rows.
func (f *File) Rows() int64 {
	if len(f.groups) == 0 {
		return 0
	}
	return f.groups[len(f.groups)-1].to
}

func (f *File) addGroup(rows, bytes int64, chunks [][]chunk) error {
	start := f.Rows()
	// A few bytes can hold many repeats, but a count past this is damage.
	if most := (f.src.Size() + 1<<16) << 16; rows < 0 || rows > most-start {
		return corrupt("%d rows cannot be in a file of %d bytes", rows, f.src.Size())
	}
	if rows > 0 {
		f.groups = append(f.groups, group{span{start, start + rows}, bytes, chunks})
	}
	return nil
}

// cut divides the groups, which can be of any size, into pieces for a scan.
func (f *File) cut() error {
	const pieceBytes, pieceRows = 4 << 20, 1 << 16
	for _, g := range f.groups {
		step := min(pieceRows, max(1, g.len()/(1+max(0, g.bytes)/pieceBytes)))
		if int64(len(f.cuts))+g.len()/step > 2*(f.src.Size()+1<<16) {
			return corrupt("%d bytes of values cannot be in a file of %d", g.bytes, f.src.Size())
		}
		for row := g.from; row < g.to; row += step {
			f.cuts = append(f.cuts, row)
		}
	}
	f.cuts = append(f.cuts, f.Rows())
	return nil
}

// read appends the stored values of the rows to dst. It overwrites spans. Their
// starts must ascend, and only the last may reach into a later group.
func (f *File) read(ctx context.Context, dst *format.Column, column, leaf int, spans []span) error {
	for len(spans) > 0 {
		g := &f.groups[sort.Search(len(f.groups), func(i int) bool { return f.groups[i].to > spans[0].from })]
		n := sort.Search(len(spans), func(i int) bool { return spans[i].from >= g.to })
		rest := span{g.to, spans[n-1].to}
		for i, s := range spans[:n] {
			spans[i] = span{s.from - g.from, min(s.to, g.to) - g.from}
		}
		if err := g.chunks[column][leaf].read(ctx, dst, spans[:n]); err != nil {
			return err
		}
		if rest.len() > 0 {
			n--
			spans[n] = rest
		}
		spans = spans[n:]
	}
	return nil
}

// bytesAt is src.Bytes for a range that the file itself has stated.
func bytesAt(ctx context.Context, src Source, off, n int64, buf *[]byte) ([]byte, error) {
	if off < 0 || n < 0 || n > src.Size()-off {
		return nil, corrupt("%d bytes at %d lie outside the file", n, off)
	}
	if n == 0 {
		return nil, nil
	}
	return src.Bytes(ctx, off, n, buf)
}

var corrupt = shard.Corruptf

func unsupported(why string, args ...any) error {
	return fmt.Errorf("%w: %s", format.ErrUnsupported, fmt.Sprintf(why, args...))
}
