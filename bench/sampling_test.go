package main

import (
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/sheaf/sheaf/bench/workload"
	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/csv"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/testenv"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/merge"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/writer"
)

// The benchmarks of plans, the loader and merging:
//
//	go test ./bench -run NONE -bench Sampling

func openDir(b *testing.B, dir string) *reader.Dataset {
	fatalOn(b, warm(dir))
	ds, err := reader.Open(b.Context(), dir, reader.Options{})
	fatalOn(b, err)
	b.Cleanup(func() { _ = ds.Close() })
	return ds
}

func generated(b *testing.B, batches iter.Seq[*format.Batch], opts writer.Options) *reader.Dataset {
	s := session{ctx: b.Context(), scratch: b.TempDir()}
	dir, err := s.write("dataset", batches, opts)
	fatalOn(b, err)
	return openDir(b, dir)
}

func mustShuffle(b *testing.B, ds *reader.Dataset, opts sample.Options) *sample.Plan[sample.Batch] {
	plan, err := sample.Shuffled(ds, opts)
	fatalOn(b, err)
	return plan
}

// drain runs a loop over batches that does nothing with them.
func drain[T any](b *testing.B, batches iter.Seq2[T, error]) {
	for _, err := range batches {
		fatalOn(b, err)
	}
}

// inTurn runs two sides in turn, and reports the median time a row of each and
// the first's rate as a share of the second's.
func inTurn(b *testing.B, rows int64, ours, baseline func()) {
	var nanos [2][]float64
	for b.Loop() {
		for i, run := range []func(){ours, baseline} {
			start := time.Now()
			run()
			nanos[i] = append(nanos[i], float64(time.Since(start))/float64(rows))
		}
	}
	median := func(x []float64) float64 { return slices.Sorted(slices.Values(x))[len(x)/2] }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(nanos[0]), "ns/row")
	b.ReportMetric(median(nanos[1]), "baseline-ns/row")
	b.ReportMetric(median(nanos[1])/median(nanos[0]), "of-baseline-rate")
}

// Opening a billion rows, planning them and loading the first batch. The manifest
// lists one file of a million rows a thousand times, and each entry opens on its own.
func BenchmarkSamplingBillion(b *testing.B) {
	ids := format.NewBatch(format.Schema{{Name: "id", Type: format.Int64}})
	format.Append(&ids.Columns[0], workload.Rows(1_000_000, 1<<40, 1)...)
	one := generated(b, slices.Values([]*format.Batch{ids}), writer.Options{})
	m := *one.Manifest()
	m.Shards = slices.Repeat(m.Shards, 1000)
	data, err := m.Encode()
	fatalOn(b, err)
	fatalOn(b, os.WriteFile(filepath.Join(one.Location(), format.ManifestName), data, 0o666))

	for _, work := range []string{"plan", "plan and read"} {
		b.Run(work, func(b *testing.B) {
			for b.Loop() {
				ds, err := reader.Open(b.Context(), one.Location(), reader.Options{})
				fatalOn(b, err)
				plan := mustShuffle(b, ds, sample.Options{BatchSize: batchRows}).First(1)
				if work != "plan" {
					drain(b, plan.Load(b.Context()))
				} else if steps := slices.Collect(plan.Steps()); len(steps[0].Rows) != batchRows {
					b.Fatal("the first batch is short")
				}
				b.StopTimer()
				fatalOn(b, ds.Close())
				b.StartTimer()
			}
		})
	}
}

// Bucketing ten million rows. The bytes are all that planning allocates, which is
// more than it ever holds.
func BenchmarkSamplingBuckets(b *testing.B) {
	const rows = 10_000_000
	shapes := format.NewBatch(format.Schema{{Name: "height", Type: format.Int32}, {Name: "width", Type: format.Int32}})
	rng := rand.New(rand.NewPCG(1, 1))
	for range rows {
		format.Append(&shapes.Columns[0], 256+32*rng.Int32N(25))
		format.Append(&shapes.Columns[1], 256+32*rng.Int32N(25))
	}
	ds := generated(b, slices.Values([]*format.Batch{shapes}), writer.Options{})
	for name, opts := range map[string]sample.Options{
		"shape": {BucketBy: []string{"height", "width"}}, "length": {MaxTokens: 4096, Length: "width"},
	} {
		b.Run(name, func(b *testing.B) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			for b.Loop() {
				mustShuffle(b, ds, opts)
			}
			runtime.ReadMemStats(&after)
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(b.N)/rows, "bytes/row")
		})
	}
}

func BenchmarkSamplingPadding(b *testing.B) {
	source := csv.New([]string{testenv.RealData(b, "iupac/names.txt")}, csv.Options{})
	dir := b.TempDir()
	_, err := convert.Run(b.Context(), source, dir, convert.Options{})
	fatalOn(b, err)
	ds := openDir(b, dir)
	var used, padded int
	for epoch := 0; b.Loop(); epoch++ {
		plan := mustShuffle(b, ds, sample.Options{MaxTokens: 4096, Length: ds.Schema()[0].Name, Epoch: epoch})
		for batch, err := range plan.Load(b.Context()) {
			fatalOn(b, err)
			names, longest := &batch.Columns[0], 0
			for i := range names.Len() {
				longest = max(longest, len(names.Bytes(i)))
			}
			used, padded = used+len(names.Data), padded+longest*names.Len()
		}
	}
	b.ReportMetric(100*(1-float64(used)/float64(padded)), "%-padding")
}

// Merging the table from 16 datasets, beside scanning them one after another. Each
// row goes to a random one, so that the merge meets no long runs.
func BenchmarkSamplingMerge(b *testing.B) {
	table := openTable(b, newSession(b), fast, reader.Options{})
	parts := make([]*format.Batch, 16)
	for i := range parts {
		parts[i] = format.NewBatch(table.Schema())
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for batch, err := range table.Scan(b.Context()) {
		fatalOn(b, err)
		for row := range batch.Len() {
			parts[rng.IntN(len(parts))].AppendRange(batch, row, row+1)
		}
	}
	for _, profile := range []format.Profile{format.Balanced, format.Fast, format.Compact} {
		b.Run(string(profile), func(b *testing.B) {
			var datasets []*reader.Dataset
			for part := range slices.Chunk(parts, 1) {
				datasets = append(datasets, generated(b, slices.Values(part), writer.Options{Profile: profile, SortKey: "id"}))
			}
			run, err := merge.New(datasets, merge.Options{})
			fatalOn(b, err)
			inTurn(b, run.Len(), func() { drain(b, run.Scan(b.Context())) }, func() {
				for _, ds := range datasets {
					drain(b, ds.Scan(b.Context()))
				}
			})
		})
	}
}

// The loader beside bare calls of Take on every core, and the command beside the loader.
func BenchmarkSamplingLoader(b *testing.B) {
	s := newSession(b)
	for _, l := range []layout{balanced, fast, arrow} {
		b.Run(l.name(), func(b *testing.B) {
			ds := openTable(b, s, l, reader.Options{})
			plan := mustShuffle(b, ds, sample.Options{BatchSize: batchRows}).First(1000)
			var steps [][]int64
			for step := range plan.Steps() {
				steps = append(steps, slices.Clone(step.Rows))
			}
			rows := plan.Len() * batchRows
			b.Run("against Take", func(b *testing.B) {
				inTurn(b, rows, func() { drain(b, plan.Load(b.Context())) }, func() { takeOnAllCores(b, ds, steps) })
			})
			b.Run("command against library", func(b *testing.B) {
				inTurn(b, rows, func() {
					cmd := s.command(s.sheaf, "sample", ds.Location(), "--emit=arrow", "--batch-size", strconv.Itoa(batchRows), "--steps", fmt.Sprint(plan.Len()))
					cmd.Stdout = io.Discard // through a pipe
					fatalOn(b, cmd.Run())
				}, func() {
					fresh, err := reader.Open(b.Context(), ds.Location(), reader.Options{})
					fatalOn(b, err)
					defer fresh.Close()
					drain(b, mustShuffle(b, fresh, sample.Options{BatchSize: batchRows}).First(plan.Len()).Load(b.Context()))
				})
			})
		})
	}
}

func takeOnAllCores(b *testing.B, ds *reader.Dataset, steps [][]int64) {
	var callers sync.WaitGroup
	for share := range slices.Chunk(steps, len(steps)/runtime.GOMAXPROCS(0)+1) {
		callers.Go(func() {
			var dst format.Batch
			for _, rows := range share {
				if err := ds.Take(b.Context(), rows, &dst); err != nil {
					b.Error(err)
				}
			}
		})
	}
	callers.Wait()
}
