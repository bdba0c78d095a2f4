package blocks_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/raw"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	ct "github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/internal/testutil/storagetest"
	"github.com/sheaf/sheaf/internal/testutil/testenv"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/blocks"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/writer"
)

func noise(n int) string { return string(storagetest.Noise(uint64(n), n)) }

func dataset(t *testing.T, files map[string]string, chunk int64, opts convert.Options) []*reader.Dataset {
	return []*reader.Dataset{ct.Run(t, raw.New([]string{ct.Folder(t, files)}, raw.Options{ChunkSize: chunk}), opts).Dataset}
}

// check loads a plan, holds each slice against its file, and returns where each block starts.
func check(t *testing.T, files map[string]string, datasets []*reader.Dataset, plan sample.Options, opts blocks.Options) (starts []string) {
	t.Helper()
	var (
		names []string
		next  []int64
		done  = opts.BlockSize
	)
	for b, err := range ct.Must(blocks.New(t.Context(), datasets, plan, opts)).Load(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		if b.First != (done == opts.BlockSize) {
			t.Fatalf("First is %v after %d bytes of a block", b.First, done)
		}
		if b.First {
			names, next, done = slices.Clone(b.Names), slices.Clone(b.Offsets), 0
		}
		if b.Len() != plan.BatchSize || b.Width != min(opts.SliceSize, opts.BlockSize-done) {
			t.Fatalf("%d rows of %d bytes after %d bytes of a block", b.Len(), b.Width, done)
		}
		for i, name := range names {
			if b.Names[i] != name || b.Offsets[i] != next[i] || string(b.Row(i)) != files[name][next[i]:][:b.Width] {
				t.Fatalf("batch %d: row %d is not %s from %d", b.Number, i, name, next[i])
			}
			if b.First {
				starts = append(starts, fmt.Sprint(name, "@", next[i]))
			}
			next[i] += int64(b.Width)
		}
		done += b.Width
	}
	if done != opts.BlockSize {
		t.Fatalf("the last round ends after %d bytes", done)
	}
	return starts
}

func TestBlocksEqualTheSource(t *testing.T) {
	files := map[string]string{"a": noise(100_001), "b": "", "c": noise(70), "d": noise(80_000)}
	for _, layout := range []convert.Options{{}, {Profile: format.Fast}, {Format: format.Arrow}} {
		layout.ShardSize = 20_000
		datasets := dataset(t, files, 1000, layout)
		for _, opts := range []blocks.Options{{1, 1, 3}, {70, 500, 3}, {5000, 200, 3}, {2500, 999, 3}, {80_000, 3000, 3}, {100_001, 40_000, 3}} {
			if n := len(check(t, files, datasets, sample.Options{BatchSize: 10, Workers: 4}, opts)); n != 30 {
				t.Errorf("%+v: %d blocks", opts, n)
			}
		}
	}
}

func TestRealText(t *testing.T) {
	files := map[string]string{"moby": string(ct.Must(os.ReadFile(testenv.RealData(t, "text/moby-dick.txt"))))}
	check(t, files, dataset(t, files, 0, convert.Options{ShardSize: 64 << 10}), sample.Options{BatchSize: 100}, blocks.Options{5000, 200, 20})
}

func TestEveryStartIsEquallyLikely(t *testing.T) {
	first, second := map[string]string{"a": "12345678", "short": "123"}, map[string]string{"b": "abcd", "c": "ABCDE"}
	datasets := append(dataset(t, first, 3, convert.Options{}), dataset(t, second, 4, convert.Options{})...)
	counts := map[string]int{}
	for _, start := range check(t, map[string]string{"a": first["a"], "b": second["b"], "c": second["c"]}, datasets,
		sample.Options{BatchSize: 100}, blocks.Options{4, 4, 80}) {
		counts[start]++
	}
	for _, start := range strings.Fields("a@0 a@1 a@2 a@3 a@4 b@0 c@0 c@1") {
		if n := counts[start]; n < 880 || n > 1120 { // four standard deviations
			t.Errorf("%s was drawn %d times, want about 1000", start, n)
		}
	}
}

func TestManySmallFiles(t *testing.T) {
	files, rows := map[string]string{}, format.NewBatch(kinds.RawSchema)
	for i := range 700 {
		name := fmt.Sprint(i)
		files[name] = noise(i%5 + 1)
		for at := 0; at < len(files[name]); at += 2 {
			rows.Columns[0].AppendText(name)
			format.Append(&rows.Columns[1], int64(at))
			rows.Columns[2].AppendText(files[name][at:min(at+2, len(files[name]))])
		}
	}
	ds := ct.Write(t, rows, writer.Options{Options: map[string]string{kinds.ChunkSizeOption: "2"}})
	starts := check(t, files, []*reader.Dataset{ds}, sample.Options{BatchSize: 3000}, blocks.Options{5, 5, 1})
	if n := len(slices.Compact(slices.Sorted(slices.Values(starts)))); n != 140 {
		t.Errorf("blocks from %d files, want all 140 that have five bytes", n)
	}
}

func TestRanksAndResume(t *testing.T) {
	files, opts := map[string]string{"a": noise(9000)}, blocks.Options{BlockSize: 50, SliceSize: 20, Rounds: 4}
	datasets := dataset(t, files, 64, convert.Options{})
	all := check(t, files, datasets, sample.Options{BatchSize: 2, Seed: 5}, opts)
	if got := check(t, files, datasets, sample.Options{BatchSize: 2, Seed: 5, Rank: 1, World: 2}, opts); !slices.Equal(got, slices.Concat(all[2:4], all[6:8])) {
		t.Errorf("rank 1 of 2 has %v of %v", got, all)
	}

	load := func(plan sample.Options) (data []string, checkpoints []sample.Checkpoint) {
		plan.BatchSize, plan.Seed = 2, 5
		for b, err := range ct.Must(blocks.New(t.Context(), datasets, plan, opts)).Load(t.Context()) {
			data, checkpoints = append(data, fmt.Sprint(ct.Must(b, err).AppendIDs(nil), b.First)), append(checkpoints, b.Checkpoint)
		}
		return data, checkpoints
	}
	data, checkpoints := load(sample.Options{})
	for i, c := range checkpoints[:len(checkpoints)-1] {
		if rest, _ := load(sample.Options{Resume: &c}); !slices.Equal(rest, data[i+1:]) {
			t.Errorf("resuming after step %d gives other batches", i)
		}
		_, err := blocks.New(t.Context(), datasets, sample.Options{BatchSize: 2, Seed: 5, World: 2, Resume: &c}, opts)
		if between := i%3 == 2; between != (err == nil) {
			t.Errorf("moving to two ranks after step %d: %v", i, err)
		}
	}
}

// The plans share one view, so each finds the spans that the others have left half used.
func TestEpochsAndPartsDoNotMixTheirSlices(t *testing.T) {
	text := noise(9000)
	datasets := dataset(t, map[string]string{"a": text}, 64, convert.Options{Profile: format.Fast})
	plan := ct.Must(blocks.New(t.Context(), datasets, sample.Options{BatchSize: 3}, blocks.Options{100, 20, 1}))
	for i := range 12 {
		part := ct.Must(ct.Must(plan.Epoch(i%3)).Part(i%2, 2))
		for b, err := range part.Load(t.Context()) {
			for row, offset := range ct.Must(b, err).Offsets {
				if string(b.Row(row)) != text[offset:][:b.Width] {
					t.Fatalf("load %d, batch %d: row %d is not the text from %d", i, b.Number, row, offset)
				}
			}
		}
	}
}

func TestAShortChunkInsideAFileIsAnError(t *testing.T) {
	rows := format.NewBatch(kinds.RawSchema)
	for i, chunk := range []string{"ab", "c", "ef"} {
		rows.Columns[0].AppendText("a")
		format.Append(&rows.Columns[1], int64(2*i))
		rows.Columns[2].AppendText(chunk)
	}
	ds := ct.Write(t, rows, writer.Options{Profile: format.Fast, Options: map[string]string{kinds.ChunkSizeOption: "2"}})
	var err error
	plan := ct.Must(blocks.New(t.Context(), []*reader.Dataset{ds}, sample.Options{}, blocks.Options{BlockSize: 6}))
	for _, err = range plan.Load(t.Context()) {
		continue
	}
	if !errors.Is(err, kinds.ErrChunkOrder) {
		t.Errorf("got %v", err)
	}
}

func TestImpossibleBlocks(t *testing.T) {
	files := map[string]string{"a": "123456", "b": "1234567"}
	datasets := dataset(t, files, 2, convert.Options{})
	for opts, want := range map[blocks.Options]string{
		{BlockSize: 8}: "no file holds a block of 8 bytes: the longest has 7", {BlockSize: -1}: "positive",
		{BlockSize: 1 << 30}: "1 GiB", {Rounds: 1 << 62}: "limit",
	} {
		if _, err := blocks.New(t.Context(), datasets, sample.Options{}, opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", opts, err)
		}
	}
	sorted := dataset(t, files, 2, convert.Options{SortBy: "offset"})
	if _, err := blocks.New(t.Context(), sorted, sample.Options{}, blocks.Options{BlockSize: 2}); !errors.Is(err, kinds.ErrChunkOrder) {
		t.Errorf("chunks sorted by offset: %v", err)
	}
}

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "text")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if _, err := convert.Run(ctx, raw.New([]string{"../../testdata/text"}, raw.Options{}), dir, convert.Options{}); err != nil {
		log.Fatal(err)
	}
	ds, err := reader.Open(ctx, dir, reader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()

	plan, err := blocks.New(ctx, []*reader.Dataset{ds}, sample.Options{BatchSize: 4}, blocks.Options{BlockSize: 50, SliceSize: 20})
	if err != nil {
		log.Fatal(err)
	}
	for b, err := range plan.Load(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(b.Len(), "×", b.Width, b.First)
	}
	// Output:
	// 4 × 20 true
	// 4 × 20 false
	// 4 × 10 false
}

// BenchmarkLoad times a block of 5,000 bytes from a file that is larger than the processor's caches.
func BenchmarkLoad(b *testing.B) {
	rows := format.NewBatch(kinds.RawSchema)
	const chunk, size = 4096, 64 << 20
	for at, data := 0, storagetest.Noise(1, size); at < size; at += chunk {
		rows.Columns[0].AppendText("noise")
		format.Append(&rows.Columns[1], int64(at))
		rows.Columns[2].AppendBytes(data[at : at+chunk])
	}
	layout := writer.Options{Profile: format.Fast, Options: map[string]string{kinds.ChunkSizeOption: fmt.Sprint(chunk)}}
	datasets := []*reader.Dataset{ct.Write(b, rows, layout)}
	for rows, err := range datasets[0].Scan(b.Context()) { // It maps and checks the file.
		ct.Must(rows, err)
	}
	for _, slice := range []int{5000, 200} {
		for _, workers := range []int{1, 2} {
			b.Run(fmt.Sprintf("slice=%d/workers=%d", slice, workers), func(b *testing.B) {
				const batchSize = 100
				opts := blocks.Options{SliceSize: slice, Rounds: int64(b.N/batchSize + 1)}
				plan := ct.Must(blocks.New(b.Context(), datasets, sample.Options{BatchSize: batchSize, Workers: workers}, opts))
				for batch, err := range plan.Load(b.Context()) {
					ct.Must(batch, err)
				}
			})
		}
	}
}
