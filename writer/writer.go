// Package writer turns batches of rows into a committed dataset.
//
// Nothing shows in the dataset's folder until [Writer.Commit] succeeds, and a
// failure or crash at any point leaves the dataset that was there. The same
// rows and options give the same bytes, however the rows are batched and
// however many workers encode them.
package writer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/stage"
	"github.com/sheaf/sheaf/storage"
)

// Options configures a [Writer]. The zero value writes a new dataset of Parquet
// shards under the balanced profile.
type Options struct {
	// Format and Profile choose the shards' layout. An append takes the dataset's.
	Format  format.FileFormat
	Profile format.Profile
	// ShardSize is the most uncompressed bytes in a shard; a larger row gets a
	// shard of its own. The default is 256 MiB.
	ShardSize int64
	// Workers is the number of row groups encoded at once. The default is GOMAXPROCS.
	Workers int

	// SortKey names a column in whose order the rows will come, as
	// [format.Compare] defines it. Write refuses a row that is out of order.
	SortKey string
	// Side gives the schemas of the side tables; see [Writer.WriteSide].
	Side map[string]format.Schema
	// Kind and Options go into the manifest. The default kind is "table", and an
	// append takes the dataset's.
	Kind    string
	Options map[string]string
	// Features describes columns to Hugging Face's datasets; see [format.Manifest.Features].
	Features map[string]json.RawMessage

	// Append adds the rows to the dataset that is there, if any. It drops the
	// dataset's sort key if the new rows break it.
	Append bool
	// Overwrite replaces the dataset that is there, if any, at Commit.
	Overwrite bool

	// Store, if set, is written to in place of the store that the location names.
	Store storage.Store
}

// Writer writes one dataset, and holds its folder's lock until Commit or Abort.
// It is not safe for concurrent use.
//
// A Writer remembers its first failure: every later call returns it, and Commit
// publishes nothing. So `defer w.Abort()` is all the clearing up that it needs.
type Writer struct {
	ctx    context.Context
	folder *stage.Folder
	mode   stage.Mode
	draft  *format.Manifest
	shards *stage.Writer

	schemas map[string]format.Schema
	key     string
	order   stage.Order
	rows    int64
	err     error
}

var errClosed = errors.New("the writer is closed")

// Create starts a dataset at location, which must be a new or empty folder
// unless opts says to append or overwrite. If it holds a dataset the error
// wraps [io/fs.ErrExist], and if another writer is at work [storage.ErrLocked].
// Cancelling ctx fails the writer.
func Create(ctx context.Context, location string, schema format.Schema, opts Options) (*Writer, error) {
	mode, err := stage.ModeOf(opts.Append, opts.Overwrite)
	if err != nil {
		return nil, err
	}
	sizes, err := stage.Sizes{ShardSize: opts.ShardSize, Workers: opts.Workers}.Resolve()
	if err != nil {
		return nil, err
	}
	folder, err := stage.Open(ctx, opts.Store, location)
	if err != nil {
		return nil, err
	}
	draft, err := begin(ctx, folder, mode, schema, opts)
	if err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	w := &Writer{ctx: ctx, folder: folder, mode: mode, draft: draft, key: draft.SortKey,
		schemas: map[string]format.Schema{}}
	for name, t := range stage.Tables(draft) {
		w.schemas[name] = t.Schema
	}
	w.shards = folder.NewWriter(ctx, draft, sizes)
	return w, nil
}

func begin(
	ctx context.Context, folder *stage.Folder, mode stage.Mode, schema format.Schema, opts Options,
) (*format.Manifest, error) {
	if err := folder.Allows(mode); err != nil {
		return nil, err
	}
	draft, err := folder.Draft(format.Manifest{
		Kind: opts.Kind, Format: opts.Format, Profile: opts.Profile, SortKey: opts.SortKey, Options: opts.Options,
		Table: format.Table{Schema: schema}, Features: opts.Features,
	}, opts.Side, mode)
	if err != nil {
		return nil, err
	}
	return draft, folder.Prune(ctx, nil)
}

// Write adds the rows of b, which must have the writer's schema. It copies them,
// so the caller may reuse b.
func (w *Writer) Write(b *format.Batch) error {
	if w.err == nil {
		w.err = w.write(b)
	}
	return w.err
}

func (w *Writer) write(b *format.Batch) error {
	if err := stage.CheckBatch(b, w.schemas[stage.Main]); err != nil {
		return fmt.Errorf("the batch that starts at row %d: %w", w.rows, err)
	}
	if w.key != "" {
		if row := w.order.Check(b.Column(w.key)); row >= 0 {
			return fmt.Errorf("row %d is out of order by the sort key %q; sort the rows first, or set no sort key",
				w.rows+int64(row), w.key)
		}
	}
	w.rows += int64(b.Len())
	return w.shards.Write(stage.Main, b, 0, b.Len(), nil)
}

// WriteSide is like Write, for a side table. The first column of a side table
// is the id by which rows of the main table refer to its rows, so the caller
// should write each id once.
func (w *Writer) WriteSide(table string, b *format.Batch) error {
	if w.err == nil {
		w.err = w.writeSide(table, b)
	}
	return w.err
}

func (w *Writer) writeSide(table string, b *format.Batch) error {
	schema, ok := w.schemas[table]
	if !ok || table == stage.Main {
		return fmt.Errorf("there is no side table %q; give its schema in Options.Side", table)
	}
	if err := stage.CheckBatch(b, schema); err != nil {
		return fmt.Errorf("side table %q: %w", table, err)
	}
	return w.shards.Write(table, b, 0, b.Len(), nil)
}

// Commit makes all the rows durable, publishes them and closes the writer.
func (w *Writer) Commit() error {
	defer w.Abort()
	if w.err == nil {
		w.err = w.shards.Close()
	}
	if w.err == nil {
		_, w.err = w.folder.Publish(w.ctx, w.draft, nil, w.mode)
	}
	if w.err != nil {
		return w.err
	}
	folder := w.folder
	w.folder, w.err = nil, errClosed
	return folder.Close()
}

// Abort discards the rows and closes the writer. After Commit it does nothing.
func (w *Writer) Abort() {
	if w.folder == nil {
		return
	}
	w.shards.Abort()
	// What these fail to remove, the next writer does.
	_ = w.folder.Prune(w.ctx, nil)
	_ = w.folder.Close()
	w.folder = nil
	if w.err == nil {
		w.err = errClosed
	}
}
