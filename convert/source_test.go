package convert_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/stagetest"
)

// words is a source that uses all that the pipeline offers. Each line of its
// file is "NUMBER WORD", and each distinct word goes to a side table. A line of
// another form is rejected, and a NUMBER with a point makes the column a float.
type words struct {
	path     string
	settings string
	perTask  int // lines; the default is 4
	edit     func(*convert.Job, convert.Request)

	mu  sync.Mutex
	ran []int // the tasks that were run
}

var wordSchema = format.Schema{{Name: "word", Type: format.String}, {Name: "length", Type: format.Int32}}

func rowSchema(number format.Type) format.Schema {
	return format.Schema{{Name: "number", Type: number}, {Name: "word", Type: format.String}}
}

func (w *words) Open(_ context.Context, req convert.Request) (*convert.Job, error) {
	path, err := req.Local(w.path)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	job := &convert.Job{
		Kind: "words", Schema: rowSchema(format.Int64), Side: map[string]format.Schema{"words": wordSchema},
		Settings: w.settings, Inputs: []convert.Input{{Path: path}}, Bytes: int64(len(text)),
	}
	if req.Restarted {
		job.Schema = rowSchema(format.Float64)
	}
	job.Tasks = func(yield func(convert.Task, error) bool) {
		perTask := cmp.Or(w.perTask, 4)
		for i, lines := range slices.Collect(slices.Chunk(slices.Collect(strings.Lines(string(text))), perTask)) {
			run := func(_ context.Context, out *convert.Output) error {
				w.mu.Lock()
				w.ran = append(w.ran, i)
				w.mu.Unlock()
				for j, line := range lines {
					if err := w.parse(out, line, int64(i*perTask+j+1)); err != nil {
						return err
					}
				}
				return nil
			}
			if !yield(convert.Task{Bytes: int64(len(strings.Join(lines, ""))), Run: run}, nil) {
				return
			}
		}
	}
	if w.edit != nil {
		w.edit(job, req)
	}
	return job, nil
}

func (w *words) parse(out *convert.Output, line string, position int64) error {
	text, word, _ := strings.Cut(strings.TrimSpace(line), " ")
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		out.Notice("odd", fmt.Sprintf("line %d is the first odd one", position))
		return out.Reject(w.path, position, "no number")
	}
	out.Rows.Columns[1].AppendText(word) // A failure below leaves half a row.
	switch numbers := &out.Rows.Columns[0]; {
	case numbers.Type == format.Float64:
		format.Append(numbers, number)
	case strings.Contains(text, "."):
		return &convert.RestartError{Reason: text + " is no integer"}
	default:
		format.Append(numbers, int64(number))
	}
	if !out.HasSide("words", []byte(word)) {
		side := out.Side("words")
		side.Columns[0].AppendText(word)
		format.Append(&side.Columns[1], int32(len(word)))
	}
	out.Count("letters", int64(len(word)))
	return nil
}

// sampleText returns lines whose numbers and words repeat, and some bad ones.
func sampleText(first, lines int) string {
	var text strings.Builder
	for i := first; i < first+lines; i++ {
		if i%9 == 5 {
			text.WriteString("oops\n")
		} else {
			fmt.Fprintf(&text, "%d w%d\n", i*7%5, i*i%23)
		}
	}
	return text.String()
}

func wordsOf(t testing.TB, text string) *words {
	t.Helper()
	dir := t.TempDir()
	stagetest.Put(t, dir, map[string]string{"words.txt": text})
	return &words{path: filepath.Join(dir, "words.txt")}
}

// rowsOf returns the good lines of text, without the pipeline.
func rowsOf(text string, number format.Type) *format.Batch {
	b := format.NewBatch(rowSchema(number))
	for line := range strings.Lines(text) {
		var n float64
		var word string
		if _, err := fmt.Sscan(line, &n, &word); err != nil {
			continue
		}
		if number == format.Int64 {
			format.Append(&b.Columns[0], int64(n))
		} else {
			format.Append(&b.Columns[0], n)
		}
		b.Columns[1].AppendText(word)
	}
	return b
}

// small makes a shard of about seven rows.
func small() convert.Options {
	return convert.Options{ShardSize: 110, SkipErrors: true, Profile: format.Fast, Workers: 2}
}

// run converts and returns the summary and the notices.
func run(t *testing.T, source convert.Source, dir string, opts convert.Options) (*convert.Summary, string) {
	t.Helper()
	var notices strings.Builder
	opts.Notice = func(text string) { notices.WriteString(text + "\n") }
	summary, err := convert.Run(t.Context(), source, dir, opts)
	if err != nil {
		t.Fatal(err)
	}
	return summary, notices.String()
}

func wantRefusal(t *testing.T, source convert.Source, dir string, opts convert.Options, text string) {
	t.Helper()
	_, err := convert.Run(t.Context(), source, dir, opts)
	wantText(t, fmt.Sprint(err), text)
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Fatalf("got %q, want it to hold %q", got, want)
	}
}
