package stage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/arrowfile"
	"github.com/sheaf/sheaf/internal/shard/checksum"
	"github.com/sheaf/sheaf/internal/shard/parquetfile"
	"github.com/sheaf/sheaf/storage"
)

// newEncoder returns the encoder of one of a draft's tables.
func newEncoder(m *format.Manifest, table string) shard.Encoder {
	schema, metadata := Tables(m)[table].Schema, shardMetadata(m, table)
	if m.Format == format.Arrow {
		return arrowfile.NewEncoder(schema, m.Profile, metadata)
	}
	return parquetfile.NewEncoder(schema, m.Profile, m.Version, metadata)
}

// shardFile is a shard being written.
type shardFile struct {
	store     storage.Store
	name      string
	upload    storage.Upload
	sums      *checksum.Writer
	assembler shard.Assembler
	rows      int64
}

func createShard(ctx context.Context, store storage.Store, name string, encoder shard.Encoder) (*shardFile, error) {
	upload, err := store.Create(ctx, name)
	if err != nil {
		return nil, err
	}
	s := &shardFile{store: store, name: name, upload: upload, sums: checksum.NewWriter(upload, checksum.BlockSize)}
	if s.assembler, err = encoder.Begin(s.sums); err != nil {
		upload.Abort()
		return nil, err
	}
	return s, nil
}

func (s *shardFile) add(g shard.Group, rows int) error {
	s.rows += int64(rows)
	return s.assembler.Add(g)
}

// finish makes the shard and its checksum table durable.
func (s *shardFile) finish(ctx context.Context) (format.Shard, error) {
	defer s.upload.Abort()
	if err := s.assembler.Finish(); err != nil {
		return format.Shard{}, err
	}
	if err := s.upload.Commit(); err != nil {
		return format.Shard{}, err
	}
	table := s.sums.Table()
	entry := format.Shard{Name: s.name, Rows: s.rows, Bytes: s.sums.Size(), Checksum: checksum.Digest(table)}
	if version := s.assembler.Version(); version > firstVersion {
		entry.Version = version
	}
	return entry, storage.WriteFile(ctx, s.store, SumsName(s.name), table)
}

// stageEmpty writes a shard of no rows.
func (f *Folder) stageEmpty(ctx context.Context, m *format.Manifest, table string) (format.Shard, error) {
	name := path.Join(f.Dir, shardName(table, 0, m.Format))
	s, err := createShard(ctx, f.Store, name, newEncoder(m, table))
	if err != nil {
		return format.Shard{}, err
	}
	return s.finish(ctx)
}

// withShard gives use the checked bytes of a staged or published shard.
func (f *Folder) withShard(ctx context.Context, s format.Shard, use func(*checksum.File) error) error {
	table, err := storage.ReadFile(ctx, f.Store, SumsName(s.Name), maxFileBytes)
	if err != nil {
		return err
	}
	file, err := f.Store.Open(ctx, s.Name)
	if err != nil {
		return err
	}
	defer file.Close()
	if file.Size() != s.Bytes || checksum.Digest(table) != s.Checksum {
		return fmt.Errorf("%s: %w: its size or its checksum table is wrong", s.Name, format.ErrCorrupt)
	}
	// Hiding Map keeps a single pass from filling memory or faulting.
	checked, err := checksum.Open(struct{ storage.File }{file}, table)
	if err == nil {
		err = use(checked)
	}
	if errors.Is(err, format.ErrCorrupt) {
		return fmt.Errorf("%s: %w", s.Name, err)
	}
	return err
}

// Verify checks every byte of a staged or published shard.
func (f *Folder) Verify(ctx context.Context, s format.Shard) error {
	return f.withShard(ctx, s, func(file *checksum.File) error { return file.Verify(ctx) })
}

// Scan passes the rows of a staged or published shard to use, a row group at a
// time, in a reused batch that has the columns numbered [from, to).
func (f *Folder) Scan(ctx context.Context, fileFormat format.FileFormat, schema format.Schema, s format.Shard,
	from, to int,
	use func(*format.Batch) error,
) error {
	const indexCache = 16 << 20
	open := parquetfile.Open
	if fileFormat == format.Arrow {
		open = arrowfile.Open
	}
	return f.withShard(ctx, s, func(file *checksum.File) error {
		r, err := open(ctx, file, schema, cache.NewBudget(indexCache))
		if err != nil {
			return err
		}
		var b format.Batch
		for groups := r.Groups(); len(groups) > 1; groups = groups[1:] {
			b.Reset(schema[from:to])
			for i := range b.Columns {
				if err := r.Slice(ctx, &b.Columns[i], from+i, groups[0], groups[1]); err != nil {
					return err
				}
			}
			if err := use(&b); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

// Copy writes the whole of a stored file to w.
func (f *Folder) Copy(ctx context.Context, w io.Writer, name string) error {
	file, err := f.Store.Open(ctx, name)
	if err != nil {
		return err
	}
	defer file.Close()
	buf := make([]byte, min(file.Size(), 1<<20))
	for off := int64(0); off < file.Size(); off += int64(len(buf)) {
		buf = buf[:min(int64(len(buf)), file.Size()-off)]
		if err := file.ReadAt(ctx, buf, off); err != nil {
			return err
		}
		if _, err := w.Write(buf); err != nil {
			return err
		}
	}
	return nil
}
