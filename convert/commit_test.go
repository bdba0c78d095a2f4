package convert_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/stagetest"
	"github.com/sheaf/sheaf/storage"
)

func part(index, count int) convert.Options {
	opts := small()
	opts.Part = convert.Part{Index: index, Count: count}
	return opts
}

func commit(t *testing.T, dir string) *convert.Summary {
	t.Helper()
	summary, err := convert.Commit(t.Context(), dir, convert.CommitOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func wantCommitRefusal(t *testing.T, dir, text string) {
	t.Helper()
	before := stagetest.Files(t, dir)
	_, err := convert.Commit(t.Context(), dir, convert.CommitOptions{})
	wantText(t, fmt.Sprint(err), text)
	stagetest.WantFiles(t, dir, before)
}

func TestPartsGiveTheRowsOfOneRun(t *testing.T) {
	text := sampleText(0, 30)
	for _, count := range []int{1, 3, 12} { // There are 8 tasks.
		source, dir := wordsOf(t, text), filepath.Join(t.TempDir(), "out")
		var parts sync.WaitGroup
		for i := range count {
			parts.Go(func() {
				if _, err := convert.Run(t.Context(), source, dir, part(i, count)); err != nil {
					t.Error(err)
				}
			})
		}
		parts.Wait()
		if again, _ := run(t, source, dir, part(0, count)); !again.NothingToDo || len(source.ran) != 8 {
			t.Errorf("%d parts and a repeat ran the tasks %v", count, source.ran)
		}
		if summary := commit(t, dir); summary.Rows != 27 || summary.Rejects != 3 {
			t.Errorf("got %+v", summary)
		}
		stagetest.WantRows(t, dir, rowsOf(text, format.Int64))
		wantWords(t, dir)
		wantRejects(t, dir, 6, 15, 24)

		before := stagetest.Files(t, dir)
		whole, _ := run(t, source, dir, small())
		late, _ := run(t, source, dir, part(count-1, count))
		if !whole.NothingToDo || !late.NothingToDo || !commit(t, dir).NothingToDo {
			t.Error("a repeat after the commit found something to do")
		}
		stagetest.WantFiles(t, dir, before)
	}
}

func TestPartsOfNoRowsAndPartsThatAppend(t *testing.T) {
	dir, all := t.TempDir(), ""
	for _, text := range []string{"", sampleText(0, 9), sampleText(9, 20)} {
		source := wordsOf(t, text)
		for i := range 2 {
			opts := part(i, 2)
			opts.Append = true
			run(t, source, dir, opts)
		}
		commit(t, dir)
		all += text
		stagetest.WantRows(t, dir, rowsOf(all, format.Int64))
		wantWords(t, dir)
	}
}

func TestCommitRefusals(t *testing.T) {
	text := sampleText(0, 30)
	spanning := func(span convert.Span) *words {
		source := wordsOf(t, text)
		source.edit = func(job *convert.Job, _ convert.Request) { job.Span = &span }
		return source
	}
	otherSize := part(1, 2)
	otherSize.ShardSize++
	for _, c := range []struct {
		want   string
		first  *words
		second *words
		opts   convert.Options
	}{
		{"part 1/2 is missing", wordsOf(t, text), wordsOf(t, text), part(0, 2)},
		{"parts of 2 and parts of 3", wordsOf(t, text), wordsOf(t, text), part(1, 3)},
		{"different inputs", wordsOf(t, text), wordsOf(t, strings.Replace(text, "w0", "w9", 1)), part(1, 2)},
		{"different options", wordsOf(t, text), wordsOf(t, text), otherSize},
		{`"number" is int64 in part 0/2 and float64 in part 1/2; run every part again with Types`, wordsOf(t, text+"2.5 x"), wordsOf(t, text+"2.5 x"), part(1, 2)},
		{"starts at 6 but what comes before it ends at 5", spanning(convert.Span{To: 5, Total: 9}), spanning(convert.Span{From: 6, To: 9, Total: 9}), part(1, 2)},
		{"ends at 8 but the input ends at 9", spanning(convert.Span{To: 5, Total: 9}), spanning(convert.Span{From: 5, To: 8, Total: 9}), part(1, 2)},
	} {
		dir := t.TempDir()
		wantCommitRefusal(t, dir, "holds no parts")
		run(t, c.first, dir, part(0, 2))
		run(t, c.second, dir, c.opts)
		wantCommitRefusal(t, dir, c.want)
		wantRefusal(t, c.first, dir, small(), "run `sheaf commit`")
	}
}

func TestPartWithALostShardIsRunAgain(t *testing.T) {
	text, dir := sampleText(0, 30), t.TempDir()
	source := wordsOf(t, text)
	run(t, source, dir, part(0, 1))
	if err := os.Remove(filepath.Join(dir, "_staging", "part-00000-of-00001", "part-00000001.parquet")); err != nil {
		t.Fatal(err)
	}
	wantCommitRefusal(t, dir, "run Part=0/1 again")
	run(t, source, dir, part(0, 1))
	commit(t, dir)
	stagetest.WantRows(t, dir, rowsOf(text, format.Int64))
}

func TestOptionsThatNeedTheWholeInput(t *testing.T) {
	source, sorting := wordsOf(t, "1 a\n"), part(0, 2)
	sorting.SortBy = "number"
	wantRefusal(t, source, t.TempDir(), sorting, "sheaf merge")
	wantRefusal(t, source, t.TempDir(), part(2, 2), "parts count from 0/2 to 1/2")
	source.edit = func(job *convert.Job, _ convert.Request) { job.Limit = 1 }
	wantRefusal(t, source, t.TempDir(), part(0, 2), "Limit")
}

func TestWhoMayWriteAtOnce(t *testing.T) {
	for _, c := range []struct {
		holder, comer convert.Options
		refused       bool
	}{
		{small(), small(), true}, {small(), part(0, 2), true}, {part(0, 2), small(), true},
		{part(0, 2), part(0, 2), true}, {part(0, 2), part(1, 2), false},
	} {
		holder, dir := wordsOf(t, "1 a\n"), t.TempDir()
		holder.edit = func(*convert.Job, convert.Request) { // This runs under the holder's lock.
			if _, err := convert.Run(t.Context(), wordsOf(t, "1 a\n"), dir, c.comer); errors.Is(err, storage.ErrLocked) != c.refused {
				t.Errorf("part %s beside part %s: got %v", c.comer.Part, c.holder.Part, err)
			}
			if _, err := convert.Commit(t.Context(), dir, convert.CommitOptions{}); !errors.Is(err, storage.ErrLocked) {
				t.Errorf("a commit beside part %s: got %v", c.holder.Part, err)
			}
		}
		run(t, holder, dir, c.holder)
	}
}

func TestParsePart(t *testing.T) {
	if p, err := convert.ParsePart("007/8"); err != nil || p != (convert.Part{Index: 7, Count: 8}) {
		t.Errorf("got %v, %v", p, err)
	}
	for _, text := range []string{"", "1", "8/8", "-1/8", "0/0", "a/b", "1/2/3", "0/1000000"} {
		if p, err := convert.ParsePart(text); err == nil {
			t.Errorf("%q is read as %v", text, p)
		}
	}
}
