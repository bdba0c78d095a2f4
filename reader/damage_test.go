package reader_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard/checksum"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
	"github.com/sheaf/sheaf/internal/testutil/noiseset"
	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/storage"
	"github.com/sheaf/sheaf/writer"
)

func sweepRows(blobBytes int) *format.Batch {
	b := formattest.Batch(rand.New(rand.NewPCG(3, 0)), format.Schema{
		{Name: "n", Type: format.Int64}, {Name: "s", Type: format.String}, {Name: "l", Type: format.ListOf(format.Int16)},
	}, 24)
	blobs := b.AddColumn(format.Field{Name: "blob", Type: format.Binary})
	for i := range b.Len() {
		blobs.AppendBytes(storagetest.Noise(uint64(i), blobBytes))
	}
	return b
}

// expectDamage checks that each read of a damaged dataset fails or is right, and
// that Verify names the shard. It returns the number of reads that were right.
func expectDamage(t *testing.T, dir, shard string, all *format.Batch) (right int) {
	t.Helper()
	ds, err := reader.Open(t.Context(), dir, reader.Options{Workers: 1})
	check(t, err)
	defer ds.Close()
	named := func(err error) bool { return errors.Is(err, format.ErrCorrupt) && strings.Contains(err.Error(), shard) }
	if err := ds.Verify(t.Context()); !named(err) {
		t.Fatalf("Verify: %v", err)
	}
	got := new(format.Batch)
	for _, rows := range [][]int64{{0}, {23, 3, 11}} {
		if err := ds.Take(t.Context(), rows, got); err == nil && formattest.Diff(picked(all, rows), got) == "" {
			right++
		} else if !named(err) || got.Len() > 0 {
			t.Fatalf("rows %v: error %v and %d rows", rows, err, got.Len())
		}
	}
	if err := ds.Slice(t.Context(), 0, ds.Len(), got); !named(err) && (err != nil || formattest.Diff(all, got) != "") {
		t.Fatalf("all rows: error %v", err)
	}
	return right
}

// The manifest has a sweep of its own in package format.
func TestEveryFlippedByteAndCutIsFound(t *testing.T) {
	eachLayout(t, func(t *testing.T, opts writer.Options) {
		if opts.Profile == format.Balanced {
			sweep(t, sweepRows(2), opts, 1)
		}
		// In a shard of several blocks, damage to one spares the rows of others.
		if right := sweep(t, sweepRows(1000), opts, 199); right == 0 && opts.Profile == format.Fast {
			t.Error("damage to one block kept all rows from being read")
		}
	})
}

// sweep damages a shard and its checksums at every stride bytes, and returns the
// number of reads that were right all the same.
func sweep(t *testing.T, all *format.Batch, opts writer.Options, stride int) (right int) {
	dir := writeRows(t, all, opts)
	shard := openRows(t, dir, reader.Options{}).Manifest().Shards[0].Name
	for _, name := range []string{shard, checksum.Name(shard)} {
		path := filepath.Join(dir, name)
		data, err := os.ReadFile(path)
		check(t, err)
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		check(t, err)
		put := func(b []byte, at int) {
			_, err := f.WriteAt(b, int64(at))
			check(t, err)
		}
		for at := 0; at < len(data); at += stride {
			put([]byte{data[at] ^ 1<<(at%8)}, at)
			right += expectDamage(t, dir, shard, all)
			put(data[at:at+1], at)
		}
		for _, size := range []int{len(data) + 1, len(data) - 1, len(data) / 2, 4, 0} {
			check(t, f.Truncate(int64(size)))
			expectDamage(t, dir, shard, all)
		}
		check(t, errors.Join(f.Close(), os.Remove(path)))
		expectDamage(t, dir, shard, all)
		check(t, os.WriteFile(path, data, 0o666))
	}
	return right
}

func TestSwappedShardsAreFound(t *testing.T) {
	all := format.NewBatch(format.Schema{{Name: "n", Type: format.Int64}})
	format.Append[int64](&all.Columns[0], 1, 2, 3, 4)
	dir := writeRows(t, all, writer.Options{Format: format.Arrow, ShardSize: 16})
	ds := openRows(t, dir, reader.Options{})
	a, b := ds.Manifest().Shards[0].Name, ds.Manifest().Shards[1].Name
	check(t, storage.Dir(dir).Move(t.Context(), storage.Move{From: b, To: a}, storage.Move{From: checksum.Name(b), To: checksum.Name(a)}))
	if err := ds.Row(t.Context(), 0, new(format.Batch)); !errors.Is(err, format.ErrCorrupt) {
		t.Errorf("got %v", err)
	}
}

func TestAShardThatShrinksWhileMappedIsAnError(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not let a mapped file shrink")
	}
	eachLayout(t, func(t *testing.T, opts writer.Options) {
		dir := writeRows(t, sweepRows(330), opts)
		ds := openRows(t, dir, reader.Options{})
		_, err := scanAll(t.Context(), ds)
		check(t, err)
		check(t, os.Truncate(filepath.Join(dir, ds.Manifest().Shards[0].Name), 0))
		_, scanErr := scanAll(t.Context(), ds)
		for _, err := range []error{scanErr, ds.Take(t.Context(), []int64{9, 1, 20, 5}, new(format.Batch))} {
			if !errors.Is(err, format.ErrCorrupt) {
				t.Errorf("got %v", err)
			}
		}
	})
}

func TestVerifyReportsOrphansAndEachDamagedShard(t *testing.T) {
	dir := writeRows(t, sweepRows(330), writer.Options{ShardSize: 2 << 10})
	ds := openRows(t, dir, reader.Options{})
	shards := ds.Manifest().Shards
	faulty := []string{shards[0].Name, shards[2].Name, "part-99999999.parquet"}
	for _, name := range slices.Concat(faulty, []string{"_notes.txt", ".DS_Store"}) {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte("x"), 0o666))
	}
	lines := strings.Split(ds.Verify(t.Context()).Error(), "\n")
	if !slices.EqualFunc(lines, faulty, strings.Contains) {
		t.Errorf("want a line for each of %v, got %q", faulty, lines)
	}
}

func TestAFailedReadIsNotCalledDamageAndIsNotKept(t *testing.T) {
	all := sweepRows(330)
	dir := writeRows(t, all, writer.Options{})
	for step := 3; ; step++ { // Two steps read the manifest.
		store := storagetest.NewFaulty(storage.Dir(dir), storagetest.Fault{Step: step})
		ds := openRows(t, dir, reader.Options{Store: store, Workers: 1})
		_, err := scanAll(t.Context(), ds)
		if !store.Failed() {
			break
		}
		if !errors.Is(err, storagetest.ErrInjected) || errors.Is(err, format.ErrCorrupt) {
			t.Fatalf("step %d: %v", step, err)
		}
		got, err := scanAll(t.Context(), ds)
		if err != nil || formattest.Diff(all, got) != "" {
			t.Fatalf("step %d, second try: %v", step, err)
		}
	}
}

func TestReplacedDatasetIsNotCalledDamaged(t *testing.T) {
	for name, test := range map[string]struct {
		next writer.Options
		want error
	}{
		"overwritten":                 {writer.Options{Overwrite: true}, storage.ErrChanged},
		"appended to, then part lost": {writer.Options{Append: true}, format.ErrCorrupt},
	} {
		dir := t.TempDir()
		noiseset.Write(t, dir, 0, 10, writer.Options{})
		ds := noiseset.Open(t, dir)
		noiseset.Write(t, dir, 10, 10, test.next)
		if err := storage.Dir(dir).Remove(t.Context(), ds.Manifest().Shards[0].Name); err != nil {
			t.Fatal(err)
		}
		for _, err := range []error{ds.Row(t.Context(), 0, new(format.Batch)), ds.Verify(t.Context())} {
			if !errors.Is(err, test.want) || errors.Is(err, storage.ErrChanged) == errors.Is(err, format.ErrCorrupt) {
				t.Errorf("%s: got %v, want only %v", name, err, test.want)
			}
		}
	}
}

// buggyStore panics when a shard is opened.
type buggyStore struct{ storage.Store }

func (s buggyStore) Open(ctx context.Context, name string) (storage.File, error) {
	if name != format.ManifestName {
		panic("a bug")
	}
	return s.Store.Open(ctx, name)
}

func TestABugIsNotCalledDamage(t *testing.T) {
	dir := writeRows(t, sweepRows(2), writer.Options{})
	ds := openRows(t, dir, reader.Options{Store: buggyStore{storage.Dir(dir)}, Workers: 1})
	for name, read := range map[string]func() error{
		"Row":    func() error { return ds.Row(t.Context(), 0, new(format.Batch)) },
		"Verify": func() error { return ds.Verify(t.Context()) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if p := recover(); p != "a bug" {
					t.Errorf("the panic is %v", p)
				}
			}()
			t.Errorf("the read returned %v", read())
		})
	}
}
