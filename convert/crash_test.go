package convert_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/stagetest"
	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/storage"
)

// command is something that a user runs, and runs again if it fails.
type command func(storage.Store) error

func converting(t *testing.T, source *words, edit func(*convert.Options)) command {
	return func(store storage.Store) error {
		opts := small()
		opts.Store = store
		edit(&opts)
		_, err := convert.Run(t.Context(), source, "out", opts)
		return err
	}
}

// isWhole reports whether files has the manifest of dataset, and all that it lists.
func isWhole(files, dataset map[string]string) bool {
	for name, data := range dataset {
		if files[name] != data && name != "_rejects.jsonl" && name != ".huggingface.yaml" { // These follow the manifest.
			return false
		}
	}
	return files[format.ManifestName] == dataset[format.ManifestName]
}

func TestEachStepFails(t *testing.T) {
	plainly := func(*convert.Options) {}
	old := converting(t, wordsOf(t, "9 w1\noops\n"), func(o *convert.Options) { o.SortBy = "number" })
	source := wordsOf(t, sampleText(0, 13))
	inParts := func(store storage.Store) error {
		for i := range 2 {
			if err := converting(t, source, func(o *convert.Options) { o.Part = convert.Part{Index: i, Count: 2} })(store); err != nil {
				return err
			}
		}
		_, err := convert.Commit(t.Context(), "out", convert.CommitOptions{Store: store})
		return err
	}
	for name, c := range map[string]struct{ before, do command }{
		"restart":   {nil, converting(t, wordsOf(t, sampleText(0, 9)+"2.5 x\n"), plainly)},
		"sort":      {nil, converting(t, source, func(o *convert.Options) { o.SortBy, o.Memory = "number", 1 })},
		"append":    {old, converting(t, source, func(o *convert.Options) { o.Append = true })},
		"overwrite": {old, converting(t, source, func(o *convert.Options) { o.Overwrite = true })},
		"parts":     {nil, inParts},
	} {
		t.Run(name, func(t *testing.T) {
			before := newBucket(nil)
			if c.before != nil {
				if err := c.before(before); err != nil {
					t.Fatal(err)
				}
			}
			want := newBucket(before.files)
			if err := c.do(want); err != nil {
				t.Fatal(err)
			}
			for _, fault := range []storagetest.Fault{{}, {Late: true}, {Crash: true}} {
				for fault.Step = 1; ; fault.Step++ {
					got := newBucket(before.files)
					faulty := storagetest.NewFaulty(got, fault)
					err := c.do(copying{faulty})
					if !faulty.Failed() {
						break
					}
					step := faulty.Steps()[fault.Step-1]
					if !errors.Is(err, storagetest.ErrInjected) {
						t.Fatalf("%+v, %s: got %v, want the injected fault", fault, step, err)
					}
					if !isWhole(got.files, before.files) && !isWhole(got.files, want.files) {
						t.Fatalf("%+v, %s: the folder has neither the old dataset nor the new", fault, step)
					}
					if err := c.do(got); err != nil {
						t.Fatalf("%+v, %s: the rerun: %v", fault, step, err)
					}
					if !maps.Equal(got.files, want.files) {
						t.Fatalf("%+v, %s: after the rerun:\n%s", fault, step, cmp.Diff(want.files, got.files))
					}
				}
			}
		})
	}
}

// stopping cancels a conversion once it has begun a file whose name has that suffix.
type stopping struct {
	storage.Store
	suffix string
	cancel func()
}

func (s stopping) Create(ctx context.Context, name string) (storage.Upload, error) {
	if strings.HasSuffix(name, s.suffix) {
		s.cancel()
		return nil, ctx.Err()
	}
	return s.Store.Create(ctx, name)
}

// interrupt converts until the shard numbered 3 is begun.
func interrupt(t *testing.T, source *words, dir string, opts convert.Options) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	opts.Store = stopping{storage.Dir(dir), "work/part-00000003.parquet", cancel}
	if _, err := convert.Run(ctx, source, dir, opts); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want a cancellation", err)
	}
	source.ran = nil
}

func TestResumeSkipsFinishedWork(t *testing.T) {
	// Three shards hold the 21 rows of lines 1 to 23, and line 25 opens task 6.
	for sortBy, wantTasks := range map[string][]int{"": {6, 7}, "number": nil} {
		source, dir, unbroken, opts := wordsOf(t, sampleText(0, 30)), t.TempDir(), t.TempDir(), small()
		opts.SortBy = sortBy
		want, wantNotices := run(t, source, unbroken, opts)
		interrupt(t, source, dir, opts)
		opts.Workers = 1
		got, notices := run(t, source, dir, opts)
		if !slices.Equal(source.ran, wantTasks) {
			t.Errorf("sorting by %q, the second run did the tasks %v, want %v", sortBy, source.ran, wantTasks)
		}
		wantText(t, notices, "resuming")
		wantText(t, notices, wantNotices)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		stagetest.WantFiles(t, dir, stagetest.Files(t, unbroken))
	}
}

func TestResumeNeverMixesOldWithNew(t *testing.T) {
	text := sampleText(0, 30)
	damage := func(name string) func(*words, *convert.Options, string) {
		return func(_ *words, _ *convert.Options, dir string) {
			data := []byte(stagetest.Files(t, dir)[name])
			data[len(data)/2] ^= 1
			stagetest.Put(t, dir, map[string]string{name: string(data)})
		}
	}
	for notice, change := range map[string]func(source *words, opts *convert.Options, dir string){
		"the inputs have changed": func(source *words, _ *convert.Options, _ string) {
			source.path = wordsOf(t, strings.Replace(text, "w0", "w9", 1)).path
		},
		"options have changed":                  func(source *words, _ *convert.Options, _ string) { source.settings = "other" },
		"the options have changed":              func(_ *words, opts *convert.Options, _ string) { opts.ShardSize = 200 },
		"work/part-00000001.parquet: damaged":   damage("_staging/work/part-00000001.parquet"),
		"_words/part-00000000.parquet: damaged": damage("_staging/work/_words/part-00000000.parquet.crc32c"),
		"rejects/00000001.jsonl: damaged":       damage("_staging/work/rejects/00000001.jsonl"),
		"journal/00000001.json: damaged":        damage("_staging/work/journal/00000001.json"),
	} {
		source, dir, unbroken, opts := wordsOf(t, text), t.TempDir(), t.TempDir(), small()
		interrupt(t, source, dir, opts)
		change(source, &opts, dir)
		_, notices := run(t, source, dir, opts)
		wantText(t, notices, notice)
		run(t, source, unbroken, opts)
		stagetest.WantFiles(t, dir, stagetest.Files(t, unbroken))
	}
}

func TestWorkThatProvesUselessIsDropped(t *testing.T) {
	text := sampleText(0, 30)
	source, dir, opts := wordsOf(t, text), t.TempDir(), small()
	interrupt(t, source, dir, opts)
	wantRefusal(t, &words{path: "mistyped"}, dir, opts, "mistyped") // This must not drop it.
	source.perTask = 3
	wantRefusal(t, source, dir, opts, "not cut into the tasks that the interrupted run had")
	stagetest.WantFiles(t, dir, nil)

	opts.SortBy = "number"
	interrupt(t, source, dir, opts)
	const name = "_staging/work/sort/run-000000"
	stagetest.Put(t, dir, map[string]string{name: strings.Replace(stagetest.Files(t, dir)[name], "w1", "w2", 1)})
	wantRefusal(t, source, dir, opts, "run the command again")
	run(t, source, dir, opts)
	stagetest.WantRows(t, dir, sorted(rowsOf(text, format.Int64)))
}
