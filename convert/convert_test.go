package convert_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
	"github.com/sheaf/sheaf/internal/testutil/stagetest"
	"github.com/sheaf/sheaf/reader"
)

// wantWords checks that the side table has each word of the rows once.
func wantWords(t *testing.T, dir string) {
	t.Helper()
	var want, got []string
	rows, side := stagetest.Rows(t, dir, ""), stagetest.Rows(t, dir, "words")
	for i := range rows.Len() {
		want = append(want, rows.Columns[1].Text(i))
	}
	for i := range side.Len() {
		got = append(got, side.Columns[0].Text(i))
	}
	slices.Sort(want)
	slices.Sort(got)
	if want = slices.Compact(want); !slices.Equal(got, want) {
		t.Errorf("the side table has %q, want %q", got, want)
	}
}

func rejectLines(lines ...int) (text string) {
	for _, line := range lines {
		text += fmt.Sprintf(`{"file":"words.txt","position":%d,"reason":"no number"}`+"\n", line)
	}
	return text
}

func wantRejects(t *testing.T, dir string, lines ...int) {
	t.Helper()
	if got, ok := stagetest.Files(t, dir)["_rejects.jsonl"]; got != rejectLines(lines...) || ok != (len(lines) > 0) {
		t.Errorf("the rejects are %q, want those of lines %v", got, lines)
	}
}

func TestRun(t *testing.T) {
	text, dir := sampleText(0, 30), t.TempDir()
	opts := small()
	var last convert.Progress
	opts.Progress = func(p convert.Progress) { last = p }
	summary, notices := run(t, wordsOf(t, text), dir, opts)

	want := rowsOf(text, format.Int64)
	stagetest.WantRows(t, dir, want)
	wantWords(t, dir)
	wantRejects(t, dir, 6, 15, 24)
	if notices != "line 6 is the first odd one\n" {
		t.Errorf("got the notices %q", notices)
	}
	if summary.Rows != 27 || summary.Rejects != 3 || summary.Shards != 4 || summary.Counts["letters"] != int64(len(want.Columns[1].Data)) {
		t.Errorf("got the summary %+v", summary)
	}
	if size := int64(len(text)); last != (convert.Progress{Phase: convert.Converting, Done: size, Total: size}) {
		t.Errorf("the last progress is %+v", last)
	}
	for _, opts.Workers = range []int{1, 7} {
		other := t.TempDir()
		run(t, wordsOf(t, text), other, opts)
		stagetest.WantFiles(t, other, stagetest.Files(t, dir))
	}
}

func TestFailureLeavesNothing(t *testing.T) {
	text := strings.Repeat("1 a\n", 40) + "oops\n" + strings.Repeat("bad\n", 40)
	dir, opts := filepath.Join(t.TempDir(), "out"), small()
	opts.SkipErrors = false
	_, err := convert.Run(t.Context(), wordsOf(t, text), dir, opts)
	if record := new(convert.RecordError); !errors.As(err, &record) || record.Position != 41 {
		t.Errorf("got %v, want the first bad line", err)
	}
	if _, err := convert.Run(t.Context(), &words{path: "missing"}, dir, opts); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want a missing file", err)
	}
	stagetest.WantFiles(t, filepath.Dir(dir), nil)
}

func TestFaultySourceIsAnError(t *testing.T) {
	for text, task := range map[string]func(*convert.Output) error{
		"panic: at the disco": func(*convert.Output) error { panic("at the disco") },
		"the source made bad rows": func(out *convert.Output) error {
			out.Rows.Columns[1].AppendText("half a row")
			return nil
		},
		"always wrong": func(*convert.Output) error { return &convert.RestartError{Reason: "always wrong"} },
	} {
		source, dir, closed := wordsOf(t, ""), t.TempDir(), 0
		source.edit = func(job *convert.Job, _ convert.Request) {
			closed--
			job.Close = func() error { closed++; return nil }
			job.Tasks = func(yield func(convert.Task, error) bool) {
				yield(convert.Task{Run: func(_ context.Context, out *convert.Output) error { return task(out) }}, nil)
			}
		}
		wantRefusal(t, source, dir, small(), text)
		stagetest.WantFiles(t, dir, nil)
		if closed != 0 {
			t.Errorf("%s: %d jobs are not closed", text, -closed)
		}
	}
}

func TestLimit(t *testing.T) {
	const text = "1 a\noops\n2 b\n3 c\n4 d\n5 e\noops\n6.5 f\n"
	for limit, rejects := range map[int64][]int{1: nil, 3: {2}, 5: {2}} {
		source, dir := wordsOf(t, text), t.TempDir()
		source.edit = func(job *convert.Job, _ convert.Request) { job.Limit = limit }
		run(t, source, dir, small())
		want := rowsOf(text, format.Int64) // The float lies beyond the limit.
		want.Truncate(int(limit))
		stagetest.WantRows(t, dir, want)
		wantRejects(t, dir, rejects...)
	}
	source := wordsOf(t, text)
	source.edit = func(job *convert.Job, _ convert.Request) { job.Limit = 7 }
	_, notices := run(t, source, t.TempDir(), small())
	wantText(t, notices, "Limit is 7 but the input has only 6 rows")
}

func TestRestartFromStandardInput(t *testing.T) {
	text, dir, opts := sampleText(0, 30)+"2.5 late\n", t.TempDir(), small()
	opts.Stdin = strings.NewReader(text)
	summary, notices := run(t, &words{path: "-"}, dir, opts)
	wantText(t, notices, "2.5 is no integer; starting over")
	stagetest.WantRows(t, dir, rowsOf(text, format.Float64))
	wantWords(t, dir)
	if summary.Rejects != 3 {
		t.Errorf("got %d rejects, want 3", summary.Rejects)
	}
	before := stagetest.Files(t, dir)
	if _, err := os.Stat(filepath.Join(dir, "_staging")); !errors.Is(err, fs.ErrNotExist) {
		t.Error("_staging is left behind")
	}
	opts.Stdin = strings.NewReader(text)
	if summary, _ := run(t, &words{path: "-"}, dir, opts); !summary.NothingToDo {
		t.Error("the same input was converted again")
	}
	stagetest.WantFiles(t, dir, before)
}

func sorted(b *format.Batch) *format.Batch {
	order := make([]int, b.Len())
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return int(b.Columns[0].Int(i) - b.Columns[0].Int(j)) })
	out := format.NewBatch(b.Schema())
	out.AppendRows(b, order)
	return out
}

func TestSort(t *testing.T) {
	for _, text := range []string{"", sampleText(0, 40)} {
		for _, memory := range []int64{1, 500, 0} {
			dir, opts := t.TempDir(), small()
			opts.SortBy, opts.Memory = "NUMBER", memory
			summary, _ := run(t, wordsOf(t, text), dir, opts)
			stagetest.WantRows(t, dir, sorted(rowsOf(text, format.Int64)))
			wantWords(t, dir)
			if summary.Manifest.SortKey != "number" {
				t.Errorf("the sort key is %q", summary.Manifest.SortKey)
			}
		}
	}
}

func TestSourceOrderIsChecked(t *testing.T) {
	for text, want := range map[string]string{"1 b\n2 a\n": "number", "2 a\n1 b\n": ""} {
		source := wordsOf(t, text)
		source.edit = func(job *convert.Job, _ convert.Request) { job.SortKey = "number" }
		if summary, _ := run(t, source, t.TempDir(), convert.Options{ShardSize: 1}); summary.Manifest.SortKey != want {
			t.Errorf("%q has the sort key %q, want %q", text, summary.Manifest.SortKey, want)
		}
	}
}

func TestRepeatChangesNothing(t *testing.T) {
	text, dir := sampleText(0, 10), t.TempDir()
	run(t, wordsOf(t, text), dir, small())
	before := stagetest.Files(t, dir)
	appending, overwriting, other := small(), small(), small()
	appending.Append, appending.ShardSize, overwriting.Overwrite, other.Profile = true, 0, true, format.Compact
	for _, opts := range []convert.Options{small(), appending, overwriting} {
		source := wordsOf(t, text) // Neither the path nor the time of the file matters.
		if summary, _ := run(t, source, dir, opts); !summary.NothingToDo || len(source.ran) > 0 {
			t.Errorf("%+v: got %+v after %d tasks", opts, summary, len(source.ran))
		}
	}
	otherSettings := wordsOf(t, text)
	otherSettings.settings = "other"
	wantRefusal(t, wordsOf(t, text), dir, other, "from these inputs with other options")
	wantRefusal(t, otherSettings, dir, small(), "from these inputs with other options")
	wantRefusal(t, wordsOf(t, strings.Replace(text, "w0", "w9", 1)), dir, small(), "already holds a dataset")
	stagetest.WantFiles(t, dir, before)

	const shard = "part-00000000.parquet"
	stagetest.Put(t, dir, map[string]string{shard: "cut"})
	wantRefusal(t, wordsOf(t, text), dir, small(), "missing or cut; convert again with Overwrite")
	stagetest.Put(t, dir, map[string]string{shard: strings.Replace(before[shard], "PAR1", "PAR2", 1)})
	run(t, wordsOf(t, text), dir, overwriting)
	stagetest.WantRows(t, dir, rowsOf(text, format.Int64))
}

func TestAppendAndOverwrite(t *testing.T) {
	first, second, dir, opts := sampleText(0, 10), sampleText(10, 20), t.TempDir(), small()
	opts.Append, opts.SortBy = true, "number"
	run(t, wordsOf(t, first), dir, opts)
	opts.SortBy = ""
	summary, notices := run(t, wordsOf(t, second), dir, opts)
	wantText(t, notices, `break the order by "number"`)
	if summary.Rows != 18 || summary.Manifest.SortKey != "" {
		t.Errorf("got %+v with the sort key %q", summary, summary.Manifest.SortKey)
	}
	run(t, wordsOf(t, second), dir, opts)
	run(t, wordsOf(t, first), dir, opts)
	wantRefusal(t, wordsOf(t, "1.5 float\n"), dir, opts, "an append cannot change the schema")

	want := sorted(rowsOf(first, format.Int64))
	want.AppendRange(rowsOf(second, format.Int64), 0, 18)
	stagetest.WantRows(t, dir, want)
	wantWords(t, dir)
	wantRejects(t, dir, 6, 5, 14)

	opts.Append, opts.Overwrite = false, true
	run(t, wordsOf(t, first), dir, opts)
	stagetest.WantRows(t, dir, rowsOf(first, format.Int64))
	wantRejects(t, dir, 6)
	run(t, wordsOf(t, "1 a\n"), dir, opts)
	wantWords(t, dir)
	wantRejects(t, dir)
	if names := stagetest.Names(t, dir); len(names) != 6 {
		t.Errorf("the folder holds %q, want two shards, their checksums, the manifest and the card", names)
	}
}

func TestInputThatChangesUnderTheRun(t *testing.T) {
	for later, wantErr := range map[string]bool{"1 a\n": false, "2 a\n": true, "1 a\n2 b\n": true} {
		source, dir, opts := wordsOf(t, "1 a\n"), t.TempDir(), small()
		opts.Progress = func(p convert.Progress) {
			if p.Phase == convert.Converting {
				if err := errors.Join(os.WriteFile(source.path, []byte(later), 0o666), os.Chtimes(source.path, time.Time{}, time.Unix(1, 0))); err != nil {
					t.Error(err)
				}
			}
		}
		if wantErr {
			wantRefusal(t, source, dir, opts, "an input changed while it was converted")
			stagetest.WantFiles(t, dir, nil)
		} else {
			run(t, source, dir, opts)
		}
	}
}

func TestOpenReaderKeepsItsDatasetDuringAnAppend(t *testing.T) {
	first, dir, opts := sampleText(0, 20), t.TempDir(), small()
	run(t, wordsOf(t, first), dir, opts)
	ds, err := reader.Open(t.Context(), dir, reader.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer ds.Close()
	opts.Append = true
	run(t, wordsOf(t, sampleText(20, 20)), dir, opts)
	var got format.Batch
	if err := ds.Slice(t.Context(), 0, ds.Len(), &got); err != nil {
		t.Fatal(err)
	}
	if diff := formattest.Diff(rowsOf(first, format.Int64), &got); diff != "" {
		t.Error(diff)
	}
}
