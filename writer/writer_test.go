package writer_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
	"github.com/sheaf/sheaf/internal/testutil/stagetest"
	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/storage"
	"github.com/sheaf/sheaf/writer"
)

var numberSchema = format.Schema{{Name: "n", Type: format.Int64}}

func numbers(values ...int64) *format.Batch {
	b := format.NewBatch(numberSchema)
	format.Append(&b.Columns[0], values...)
	return b
}

func tryWrite(ctx context.Context, dir string, opts writer.Options, batches ...*format.Batch) error {
	w, err := writer.Create(ctx, dir, batches[0].Schema(), opts)
	if err != nil {
		return err
	}
	defer w.Abort()
	for _, b := range batches {
		if err := w.Write(b); err != nil {
			return err
		}
	}
	return w.Commit()
}

func write(t *testing.T, dir string, opts writer.Options, batches ...*format.Batch) {
	t.Helper()
	if err := tryWrite(t.Context(), dir, opts, batches...); err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

// split cuts b into batches of random lengths, some of them empty.
func split(rng *rand.Rand, b *format.Batch) (batches []*format.Batch) {
	for from := 0; from < b.Len() || batches == nil; {
		to := min(from+rng.IntN(b.Len()/3+2), b.Len())
		piece := format.NewBatch(b.Schema())
		piece.AppendRange(b, from, to)
		batches, from = append(batches, piece), to
	}
	return batches
}

func TestBytesDependOnRowsAlone(t *testing.T) {
	for seed := range uint64(24) {
		rng := rand.New(rand.NewPCG(seed, 0))
		rows := formattest.Batch(rng, formattest.Schema(rng), rng.IntN(600))
		opts := writer.Options{
			Format:    []format.FileFormat{format.Parquet, format.Arrow}[seed%2],
			Profile:   []format.Profile{format.Balanced, format.Fast, format.Compact}[seed%3],
			ShardSize: int64(1 + rows.Size(0, rows.Len())/(1+rng.IntN(5))),
			Workers:   1,
		}
		whole, pieces := t.TempDir(), t.TempDir()
		write(t, whole, opts, rows)
		opts.Workers = 2 + rng.IntN(6)
		write(t, pieces, opts, split(rng, rows)...)
		stagetest.WantFiles(t, pieces, stagetest.Files(t, whole))
		stagetest.WantRows(t, whole, rows)

		from := 0
		for _, s := range stagetest.Manifest(t, whole).Shards {
			to := from + int(s.Rows)
			if s.Rows > 1 && int64(rows.Size(from, to)) > opts.ShardSize || to < rows.Len() && int64(rows.Size(from, to+1)) <= opts.ShardSize {
				t.Errorf("seed %d: %s has rows %d to %d, which is not as many as fit in %d bytes", seed, s.Name, from, to, opts.ShardSize)
			}
			from = to
		}
	}
}

func TestRowGroupsDependOnRowsAlone(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	rows := format.NewBatch(format.Schema{{Name: "blob", Type: format.Binary}})
	for _, kib := range []int{3000, 1, 4000, 2000, 9000, 0, 700} { // One is larger than a group.
		rows.Columns[0].AppendBytes(slices.Repeat([]byte{byte(kib)}, kib<<10))
	}
	whole, pieces := t.TempDir(), t.TempDir()
	write(t, whole, writer.Options{Profile: format.Fast, Workers: 1}, rows)
	write(t, pieces, writer.Options{Profile: format.Fast, Workers: 4}, split(rng, rows)...)
	stagetest.WantFiles(t, pieces, stagetest.Files(t, whole))
	stagetest.WantRows(t, whole, rows)
}

func TestLayout(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "dataset")
	w, err := writer.Create(t.Context(), dir, numberSchema, writer.Options{
		ShardSize: 16, Side: map[string]format.Schema{"maps": numberSchema, "unused": numberSchema},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Abort()
	if err := errors.Join(w.Write(numbers(1, 2, 3)), w.WriteSide("maps", numbers(7)), w.Commit()); err != nil {
		t.Fatal(err)
	}
	want := []string{"_manifest.json", ".huggingface.yaml"}
	for _, name := range []string{"part-00000000.parquet", "part-00000001.parquet", "_maps/part-00000000.parquet", "_unused/part-00000000.parquet"} {
		want = append(want, name, "_checksums/"+name+".crc32c")
	}
	slices.Sort(want)
	if diff := cmp.Diff(want, stagetest.Names(t, dir)); diff != "" {
		t.Error(diff)
	}
	if diff := formattest.Diff(numbers(7), stagetest.Rows(t, dir, "maps")); diff != "" {
		t.Error(diff)
	}
	wantError(t, w.Write(numbers(4)), "closed")
	wantError(t, w.Commit(), "closed")
}

func TestEmptyDatasetHasOneShard(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, writer.Options{}, numbers())
	write(t, dir, writer.Options{Append: true}, numbers())
	if m := stagetest.Manifest(t, dir); len(m.Shards) != 1 || m.Rows() != 0 {
		t.Errorf("got shards %v, want one of no rows", m.Shards)
	}
	stagetest.WantRows(t, dir, numbers())
}

func TestBadOptionsLeaveNothing(t *testing.T) {
	listSchema := format.Schema{{Name: "n", Type: format.ListOf(format.Int8)}}
	for text, opts := range map[string]writer.Options{
		`unknown format "orc"`:     {Format: "orc"},
		`unknown profile "tiny"`:   {Profile: "tiny"},
		"shard size is -1":         {ShardSize: -1},
		"workers is -2":            {Workers: -2},
		"exclude each other":       {Append: true, Overwrite: true},
		`no column "m"`:            {SortKey: "m"},
		"single values":            {SortKey: "N"},
		`"../x" cannot name`:       {Side: map[string]format.Schema{"../x": numberSchema}},
		`"staging" cannot name`:    {Side: map[string]format.Schema{"staging": numberSchema}},
		"cannot be nested":         {Side: map[string]format.Schema{"maps": listSchema}},
		"the schema has no column": {Side: map[string]format.Schema{"maps": nil}},
	} {
		dir := filepath.Join(t.TempDir(), "out")
		_, err := writer.Create(t.Context(), dir, listSchema, opts)
		wantError(t, err, text)
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: the folder was left behind", text)
		}
	}
}

func TestFirstFailureIsRemembered(t *testing.T) {
	ragged := numbers(1)
	ragged.Columns[0].Data = ragged.Columns[0].Data[:5]
	for text, fail := range map[string]func(*writer.Writer) error{
		"not a whole number of int64": func(w *writer.Writer) error { return w.Write(ragged) },
		`"n" is int64 in the table and int8 in the batch`: func(w *writer.Writer) error {
			return w.Write(format.NewBatch(format.Schema{{Name: "n", Type: format.Int8}}))
		},
		"row 2 is out of order": func(w *writer.Writer) error { return w.Write(numbers(4)) },
		"row 3 is out of order": func(w *writer.Writer) error { return w.Write(numbers(6, 5)) },
		`no side table "maps"`:  func(w *writer.Writer) error { return w.WriteSide("maps", numbers()) },
	} {
		dir := t.TempDir()
		w, err := writer.Create(t.Context(), dir, numberSchema, writer.Options{SortKey: "n", ShardSize: 8})
		if err != nil {
			t.Fatal(err)
		}
		if err := w.Write(numbers(5, 5)); err != nil {
			t.Fatal(err)
		}
		wantError(t, fail(w), text)
		wantError(t, w.Write(numbers(9)), text)
		wantError(t, w.Commit(), text)
		stagetest.WantFiles(t, dir, nil)
	}
}

func TestCancelledWriterPublishesNothing(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w, err := writer.Create(ctx, dir, numberSchema, writer.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if err := w.Write(numbers(1)); err != nil {
		t.Fatal(err)
	}
	cancel()
	if err := w.Commit(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
	stagetest.WantFiles(t, dir, nil)
}

func TestOtherDataIsRefused(t *testing.T) {
	for _, name := range []string{"notes.txt", "part-00000000.parquet", "_staging/mine.csv", "deep/er/.hidden"} {
		for _, opts := range []writer.Options{{}, {Append: true}, {Overwrite: true}} {
			dir := t.TempDir()
			files := map[string]string{name: "precious"}
			stagetest.Put(t, dir, files)
			wantError(t, tryWrite(t.Context(), dir, opts, numbers(1)), "it has "+name)
			wantError(t, tryWrite(t.Context(), filepath.Join(dir, name), opts, numbers(1)), "is a file")
			stagetest.WantFiles(t, dir, files)
		}
	}
}

func TestDatasetIsKeptUnlessToldOtherwise(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, writer.Options{Kind: "midi", Options: map[string]string{"long": "split"}}, numbers(1))
	before := stagetest.Files(t, dir)
	if err := tryWrite(t.Context(), dir, writer.Options{}, numbers(2)); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v, want fs.ErrExist", err)
	}
	for text, opts := range map[string]writer.Options{
		"its format is parquet":      {Format: format.Arrow},
		"its profile is balanced":    {Profile: format.Fast},
		"its kind is midi":           {Kind: "csv"},
		`its option long is "split"`: {Options: map[string]string{"long": "truncate"}},
		`no side table "maps"`:       {Side: map[string]format.Schema{"maps": numberSchema}},
	} {
		opts.Append = true
		wantError(t, tryWrite(t.Context(), dir, opts, numbers(2)), text)
	}
	floats := format.NewBatch(format.Schema{{Name: "n", Type: format.Float64}})
	wantError(t, tryWrite(t.Context(), dir, writer.Options{Append: true}, floats), "int64 in the dataset and float64 in the new rows")
	stagetest.WantFiles(t, dir, before)
}

func TestAppendKeepsTheSortKeyOnlyIfItHolds(t *testing.T) {
	for _, c := range []struct {
		more []int64
		key  string
	}{{nil, "n"}, {[]int64{3, 3, 9}, "n"}, {[]int64{2, 9}, ""}, {[]int64{4, 6, 5}, ""}, {[]int64{5, 4}, ""}} {
		for _, f := range []format.FileFormat{format.Parquet, format.Arrow} {
			dir := t.TempDir()
			write(t, dir, writer.Options{Format: f, SortKey: "n", ShardSize: 16}, numbers(1, 2, 3))
			old := stagetest.Files(t, dir)
			write(t, dir, writer.Options{Append: true, ShardSize: 16}, numbers(c.more...))
			stagetest.WantRows(t, dir, numbers(append([]int64{1, 2, 3}, c.more...)...))
			if got := stagetest.Manifest(t, dir).SortKey; got != c.key {
				t.Errorf("after %v the sort key is %q, want %q", c.more, got, c.key)
			}
			for name, data := range stagetest.Files(t, dir) {
				if was, ok := old[name]; ok && was != data && name != format.ManifestName {
					t.Errorf("the append changed %s", name)
				}
			}
		}
	}
}

func TestOverwriteRemovesOnlyOurFiles(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, writer.Options{ShardSize: 8}, numbers(1, 2))
	m := stagetest.Manifest(t, dir)
	m.Shards[1].Adopted = true
	manifest, err := m.Encode()
	if err != nil {
		t.Fatal(err)
	}
	stagetest.Put(t, dir, map[string]string{format.ManifestName: string(manifest), "README": "mine"})
	wantError(t, tryWrite(t.Context(), dir, writer.Options{Append: true}, numbers(3)), "another tool wrote")
	for range 2 { // The second must not take the adopted file for an orphan.
		write(t, dir, writer.Options{Overwrite: true}, numbers(3))
	}
	got := slices.DeleteFunc(stagetest.Names(t, dir), func(name string) bool { return name[0] == '_' })
	if diff := cmp.Diff([]string{".huggingface.yaml", "README", "part-00000001.parquet", "part-00000003.parquet"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestOverwriteMendsADamagedManifestButNotANewerOne(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, writer.Options{}, numbers(1))
	stagetest.Put(t, dir, map[string]string{format.ManifestName: `{"format_version": 99}`})
	if err := tryWrite(t.Context(), dir, writer.Options{Overwrite: true}, numbers(2)); !errors.Is(err, format.ErrVersion) {
		t.Errorf("got %v, want ErrVersion", err)
	}
	stagetest.Put(t, dir, map[string]string{format.ManifestName: `{"format_ver`})
	if err := tryWrite(t.Context(), dir, writer.Options{Append: true}, numbers(2)); !errors.Is(err, format.ErrCorrupt) {
		t.Errorf("got %v, want ErrCorrupt", err)
	}
	write(t, dir, writer.Options{Overwrite: true}, numbers(2))
	stagetest.WantRows(t, dir, numbers(2))
}

func TestOrphansAreRemoved(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, writer.Options{}, numbers(1))
	stagetest.Put(t, dir, map[string]string{"part-00000007.parquet": "x", "_checksums/part-00000007.parquet.crc32c": "x"})
	write(t, dir, writer.Options{Append: true}, numbers(2))
	clean := t.TempDir()
	write(t, clean, writer.Options{}, numbers(1))
	write(t, clean, writer.Options{Append: true}, numbers(2))
	stagetest.WantFiles(t, dir, stagetest.Files(t, clean))
}

func TestSecondWriterIsRefused(t *testing.T) {
	dir := t.TempDir()
	w, err := writer.Create(t.Context(), dir, numberSchema, writer.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Abort()
	if err := tryWrite(t.Context(), dir, writer.Options{Overwrite: true}, numbers(2)); !errors.Is(err, storage.ErrLocked) {
		t.Errorf("got %v, want ErrLocked", err)
	}
	if err := errors.Join(w.Write(numbers(1)), w.Commit()); err != nil {
		t.Fatal(err)
	}
	stagetest.WantRows(t, dir, numbers(1))
}

// A writer that reports a failure must not have its rows published later, or a
// program that retries an append would add them twice.
func TestEachStepFails(t *testing.T) {
	base := t.TempDir()
	write(t, base, writer.Options{SortKey: "n"}, numbers(1))
	for _, fault := range []storagetest.Fault{{}, {Crash: true, Late: true}} {
		for fault.Step = 1; ; fault.Step++ {
			dir := t.TempDir()
			stagetest.Put(t, dir, stagetest.Files(t, base))
			store := storagetest.NewFaulty(storage.Dir(dir), fault)
			err := tryWrite(t.Context(), dir, writer.Options{Append: true, Store: store}, numbers(2))
			if !store.Failed() {
				break
			}
			t.Run(fmt.Sprintf("%+v", fault), func(t *testing.T) {
				if !errors.Is(err, storagetest.ErrInjected) {
					t.Fatalf("got %v, want the injected fault", err)
				}
				want := numbers(1, 3)
				if stagetest.Manifest(t, dir).Rows() == 2 {
					wantError(t, err, "publish")
					want = numbers(1, 2, 3)
				}
				write(t, dir, writer.Options{Append: true}, numbers(3))
				stagetest.WantRows(t, dir, want)
			})
		}
	}
}
