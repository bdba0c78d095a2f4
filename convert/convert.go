// Package convert runs conversions. It parses the tasks of a [Source] on all
// cores, writes their rows in input order or sorted, and publishes a dataset.
// Each subpackage is the source for one kind of input.
//
// A conversion keeps a journal, so that after a crash the same call continues
// from the last finished shard and ends with the same bytes. Repeating a
// finished conversion changes nothing.
package convert

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/memory"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/stage"
	"github.com/sheaf/sheaf/storage"
)

// DefaultMemory is the default of [Options.Memory].
const DefaultMemory = 512 << 20

// Options configures [Run]. The zero value writes a new dataset of Parquet
// shards under the balanced profile, on all cores.
type Options struct {
	// Format and Profile choose the shards' layout. An append takes the dataset's.
	Format  format.FileFormat
	Profile format.Profile
	// ShardSize is the most uncompressed bytes in a shard; a larger row gets a
	// shard of its own. The default is 256 MiB.
	ShardSize int64
	// Workers is the number of tasks run, and of row groups encoded, at once. The
	// default is GOMAXPROCS. It does not change the output.
	Workers int

	// SortBy names a column to sort the rows by, stably, in the order of [format.Compare].
	SortBy string
	// Memory is how many bytes of rows a sort holds at once, and how many the images
	// that are being decoded take. The default is [DefaultMemory], or less under a low GOMEMLIMIT.
	Memory int64
	// Folds, if positive, adds the column fold, from 0 to Folds-1, for cross-validation. It is
	// a hash of the file's name in a dataset of files, and else of the row's values. So a row
	// keeps its fold whatever is converted with it, and equal rows share one.
	Folds int

	// Append adds the rows to the dataset that is there, if any. It drops the
	// dataset's sort key if the new rows break it.
	Append bool
	// Overwrite replaces the dataset that is there, if any, once the new one is whole.
	Overwrite bool
	// Force converts again although the dataset already holds these inputs. With
	// Append their rows are added once more; otherwise they are replaced.
	Force bool
	// SkipErrors leaves bad pieces of input out and lists them in _rejects.jsonl.
	SkipErrors bool
	// Part converts one share of the input, and leaves publishing to [Commit].
	Part Part

	// Store, if set, is written to in place of the store that the location names.
	Store storage.Store
	// Stdin is read for the input "-". The default is standard input.
	Stdin io.Reader
	// Notice, if set, is told of guesses and oddities, one line at a time.
	Notice func(text string)
	// Progress, if set, is told how far the run is. It is called often, but never
	// at the same time as itself or Notice.
	Progress func(Progress)
}

// Phase is a stretch of a conversion.
type Phase string

// The phases, in their order. A restart repeats Converting.
const (
	Checking   Phase = "checking"   // the inputs are hashed; counted in bytes
	Converting Phase = "converting" // counted in bytes of input
	Merging    Phase = "merging"    // sorted rows are written; counted in rows
)

// Progress says how far a phase is. Total may be an estimate.
type Progress struct {
	Phase       Phase
	Done, Total int64
}

// Summary describes what a conversion, a part or a commit added.
type Summary struct {
	// NothingToDo says that an earlier run had done all the work.
	NothingToDo bool
	// Rows and Shards count the main table, and Bytes the side tables too.
	Rows, Bytes int64
	Shards      int
	// Rejects is the number of lines added to the rejects file.
	Rejects int64
	// Counts holds the totals of [Output.Count].
	Counts map[string]int64
	// Manifest describes the whole dataset. It is nil for a part that awaits its commit.
	Manifest *format.Manifest
}

// Run converts source into a dataset at location, which must be a new or empty
// folder unless opts says to append or overwrite. If it holds another dataset
// the error wraps [io/fs.ErrExist], and if another writer is at work
// [storage.ErrLocked].
//
// If Run fails or ctx is cancelled, the folder keeps the dataset that it had,
// and finished shards stay staged for the next Run.
func Run(ctx context.Context, source Source, location string, opts Options) (*Summary, error) {
	r := &run{source: source, opts: opts, reporter: newReporter(opts)}
	if err := r.resolve(); err != nil {
		return nil, err
	}
	var err error
	if opts.Part == (Part{}) {
		r.folder, err = stage.Open(ctx, opts.Store, location)
	} else {
		r.folder, err = stage.OpenPart(ctx, opts.Store, location, opts.Part.Index, opts.Part.Count)
	}
	if err != nil {
		return nil, err
	}
	r.spool = newSpool(r.folder, opts.Stdin)
	summary, err := r.do(ctx)
	if err = errors.Join(err, r.closeJob(), r.spool.remove(ctx), r.folder.Close()); err != nil {
		return nil, err
	}
	return summary, nil
}

// resolve checks the options and fills in the defaults.
func (r *run) resolve() (err error) {
	o := &r.opts
	if r.mode, err = stage.ModeOf(o.Append, o.Overwrite); err != nil {
		return err
	}
	if r.sizes, err = (stage.Sizes{ShardSize: o.ShardSize, Workers: o.Workers}).Resolve(); err != nil {
		return err
	}
	if o.Memory = cmp.Or(o.Memory, memory.Budget(DefaultMemory)); o.Memory < 0 {
		return option.Errorf("{Memory} is %d and cannot be negative", o.Memory)
	}
	if o.Folds < 0 || o.Folds == 1 || o.Folds > math.MaxInt32 {
		return option.Errorf("{Folds} is %d; cross-validation needs 2 or more", o.Folds)
	} else if o.Folds > 0 {
		r.source = foldingSource{r.source}
	}
	if o.Part == (Part{}) {
		return nil
	}
	if o.SortBy != "" {
		return option.Errorf("{SortBy} needs the whole input, so it cannot go with {Part}; " +
			"commit the parts unsorted, then run `sheaf convert parquet DIR -o SORTED` with {SortBy}, " +
			"or sort shares of the input into datasets of their own and `sheaf merge` them")
	}
	return o.Part.validate()
}
