package convert

import (
	"context"
	"encoding/json"
	"iter"

	"github.com/sheaf/sheaf/format"
)

// Source is one kind of input with its settings. Each subpackage makes one.
type Source interface {
	// Open inspects the inputs and describes the work. It may be called again
	// after a [RestartError]. For the same inputs, settings and request it must give
	// the same tasks with the same output, whatever the number of workers.
	Open(ctx context.Context, req Request) (*Job, error)
}

// Request is what a [Source] needs to know about the run.
type Request struct {
	// Location is where the dataset goes. A source that lists folders leaves it out.
	Location string
	// Part is the share of the input to convert. A source may ignore it, and the
	// pipeline then picks the tasks of that share; see [Job.Span].
	Part Part
	// Base is the dataset being appended to, or nil. The job must have its schema.
	Base *format.Manifest
	// Restarted says that a task has returned a [RestartError], in this run or in
	// the interrupted one that it continues.
	Restarted bool
	// SkipErrors says that [Output.Reject] records a bad input and lets the run go on.
	SkipErrors bool
	// Workers is how many goroutines Open itself may keep busy; it is at least 1.
	Workers int
	// Memory and Folds are those of [Options]. The pipeline adds the folds; see [Request.Fold].
	Memory int64
	Folds  int
	// Scratch returns a new folder on disk, which is removed when the run ends.
	Scratch func() (string, error)
	// Notice tells the user of a guess or an oddity, in one line. A text is shown
	// once, however often it is given. It is safe for concurrent use.
	Notice func(text string)
	// Local returns the path of a regular file that holds the input at path. That
	// is path itself, unless it is "-" (standard input) or a pipe, which are
	// copied to disk once and removed when the run ends. For a URL it is a name that
	// only Sheaf's own sources can open.
	Local func(path string) (string, error)
}

// Job describes a conversion.
type Job struct {
	Kind   string                   // for [format.Manifest.Kind]
	Schema format.Schema            // of the main table
	Side   map[string]format.Schema // of the side tables, whose first column is an id

	// SortKey names a column in whose order the tasks are expected to give their
	// rows. The dataset is marked as sorted if that proves true.
	SortKey string

	// Options goes into the manifest, for the views. An append must repeat it.
	Options map[string]string
	// Features goes into the manifest too; see [format.Manifest.Features].
	Features map[string]json.RawMessage
	// Settings holds every other setting that changes the rows, as a value that
	// encoding/json can marshal. Only its digest is stored, to tell whether a run
	// repeats an earlier one, so it should hold no paths.
	Settings any
	// Inputs lists every file that the rows of all parts depend on, in a fixed
	// order. Their digest tells whether a run repeats an earlier one, so a job
	// without inputs is never resumed and never found to be done.
	Inputs []Input

	// Tasks yields the work in the order of its rows. It is ranged over once, on
	// one goroutine. A task may be dropped without being run, because it was done
	// before a crash or belongs to another part, so the costly work belongs in
	// [Task.Run], and no task may depend on another having run.
	Tasks iter.Seq2[Task, error]
	// Bytes is the sum of [Task.Bytes] over Tasks. An estimate will do.
	Bytes int64
	// Limit, if positive, ends the conversion after that many rows.
	Limit int64
	// Span is set by a source whose Tasks cover only the request's part, which
	// saves each part from passing over the tasks of the others. It is read after
	// the last task. If it is nil, Tasks covers the whole input and the pipeline
	// shares it out by Bytes.
	Span *Span

	// Close, if set, is called when no task is running and none will.
	Close func() error

	// unidentified says that the rows depend on something that no digest covers.
	unidentified bool
}

// Input is a file that a conversion reads.
type Input struct {
	// Path is a regular file, as [Request.Local] returns it.
	Path string
	// Name is what the rows call the file. It is empty if they do not depend on its name.
	Name string
	// Stamp, if set, stands for the content of a remote file of the given Size, so that it need
	// not be read to be hashed. It changes whenever the content does. Path is then not opened.
	Stamp string
	Size  int64
}

// Span places a part in the whole input, in any unit. [Commit] checks that the
// first part starts at 0, each other where the one before ends, and that the
// last ends at Total.
type Span struct {
	From  int64 `json:"from"`
	To    int64 `json:"to"`
	Total int64 `json:"total"`
}

// Task is a piece of a [Job]. About a megabyte of rows is a good size.
type Task struct {
	// Bytes is how much of the input the task covers. It drives the progress
	// report, the read-ahead and the sharing among parts.
	Bytes int64
	// Memory, if set, tells how much memory Run will take, for a task that needs much more than
	// Bytes. Such tasks run at the same time only as far as [Options.Memory] allows.
	Memory func() int64
	// Run adds the task's rows to out. Tasks run at the same time on several
	// goroutines. If Run fails, whole rows that it has added still count toward
	// [Job.Limit], and a failure beyond the limit is ignored.
	Run func(ctx context.Context, out *Output) error
}

// RestartError is returned by a task that proves a guess of [Source.Open] wrong,
// as when a late row does not fit its column's type. The pipeline drops its work
// and opens the source once more, with [Request.Restarted] set. A second
// RestartError fails the run.
type RestartError struct {
	// Reason says where and what, as in `a.csv:812: column "id": "x7" is not an integer`.
	// The user is shown it.
	Reason string
}

// Error returns the reason.
func (e *RestartError) Error() string { return e.Reason }
