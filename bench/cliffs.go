package main

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/sheaf/sheaf/bench/measure"
	"github.com/sheaf/sheaf/bench/workload"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/writer"
)

// These suites look for cliffs: cases in which the fast paths stop being fast.
func init() {
	suites["shapes"] = shapes
	suites["wide"] = wideTables
	suites["caches"] = caches
	suites["shards"] = manyShards
}

// write makes a dataset of generated batches.
func (s *session) write(name string, batches iter.Seq[*format.Batch], opts writer.Options) (dir string, err error) {
	dir = filepath.Join(s.scratch, name)
	var w *writer.Writer
	for b := range batches {
		if w == nil {
			if w, err = writer.Create(s.ctx, dir, b.Schema(), opts); err != nil {
				return "", err
			}
			defer w.Abort()
		}
		if err := w.Write(b); err != nil {
			return "", err
		}
	}
	return dir, w.Commit()
}

func shapes(s *session) error {
	for _, c := range []struct {
		work, name string
		generate   func(rows int, seed uint64) iter.Seq[*format.Batch]
		rows, read int
	}{
		{"Shuffled batches, 200 columns", "wide", workload.Wide, s.rows/20 + 1, 2_500},
		{"Shuffled batches, lists of about 1,000 ids", "tokens", workload.Tokens, s.rows/50 + 1, 25_000},
	} {
		dir, err := s.write(fmt.Sprint(c.name, "-", c.rows), c.generate(c.rows, 1), writer.Options{})
		if err != nil {
			return err
		}
		if err := s.compareTakes(c.work, newTakes(c.read, c.rows, batchRows), 1, dir, dir, lances...); err != nil {
			return err
		}
	}
	return nil
}

// wideTables reads a table whose indexes and dictionaries are large, beside a small one.
func wideTables(s *session) error {
	var sides []side
	for _, rows := range []int{s.rows/65 + 1, s.rows*9/25 + 1} {
		dir, err := s.write(fmt.Sprint("measurements-", rows), workload.Measurements(rows, 1), writer.Options{})
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		size, err := diskSize(dir)
		if err != nil {
			return err
		}
		reads := s.sheafTakes(newTakes(5_000, rows, batchRows), dir, reader.Options{}, 1)
		sides = append(sides, side{humanize.Size(size), func() (result, error) {
			r, err := reads.run()
			r.Digest = "" // The two tables differ.
			return r, err
		}})
	}
	r, err := s.race(sides...)
	if err == nil {
		report("Shuffled batches, 1,000 columns, "+r[1].Name, duration(r[1].Seconds),
			r[0].Name+" "+duration(r[0].Seconds), ratio(r[1].Seconds/r[0].Seconds)+" the time")
	}
	return err
}

func caches(s *session) error {
	csv, err := s.tableCSV(s.rows)
	if err != nil {
		return err
	}
	dir, err := s.table(balanced)
	if err != nil {
		return err
	}
	// An index takes 8 bytes for each page of 4 KiB, and a row fills 1/40 of one.
	hot, tenth := newTakes(100_000, s.rows, batchRows), reader.Options{CacheSize: int64(s.rows)*8/40/10 + 1}
	roomy := s.sheafTakes(hot, dir, reader.Options{}, 1)
	roomy.name = "with room for all"
	if err := s.compare("Shuffled batches, a cache for a tenth of the indexes",
		s.sheafTakes(hot, dir, tenth, 1), roomy); err != nil {
		return err
	}

	cold := newTakes(1_000, s.rows, batchRows)
	cold.cold = true
	r, err := s.race(append([]side{s.sheafTakes(cold, dir, reader.Options{}, 1)},
		s.peersTakes(cold, csv, 1, lances)...)...)
	if err != nil {
		return err
	}
	ours, peer := r[0], slices.MinFunc(r[1:], bySeconds)
	reportSpeed("Shuffled batches, cold page cache", ours, peer)
	report("Read from disk for each of those rows",
		fmt.Sprint(ours.ReadBytes>>10, " KiB"), fmt.Sprint(peer.Name, " ", peer.ReadBytes>>10, " KiB"),
		ratio(float64(ours.ReadBytes)/float64(peer.ReadBytes))+" the bytes")
	return nil
}

func manyShards(s *session) error {
	const shards, rowsEach = 10_000, 100
	ids := format.NewBatch(format.Schema{{Name: "id", Type: format.Int64}})
	for id := range int64(shards * rowsEach) {
		format.Append(&ids.Columns[0], id)
	}
	dir, err := s.write("shards", slices.Values([]*format.Batch{ids}), writer.Options{ShardSize: 8 * rowsEach})
	if err != nil {
		return err
	}
	ours := side{"Sheaf", func() (result, error) {
		if err := warm(filepath.Join(dir, format.ManifestName)); err != nil {
			return result{}, err
		}
		start := time.Now()
		return s.withDataset(dir, reader.Options{}, func(ds *reader.Dataset) (result, error) {
			if n := len(ds.Manifest().Shards); n != shards {
				return result{}, fmt.Errorf("the dataset has %d shards, not %d", n, shards)
			}
			var b format.Batch
			err := ds.Row(s.ctx, 0, &b)
			return result{Seconds: each(start, 1), Digest: measure.Digest(&b)}, err
		})
	}}
	return s.compare("Open and first row, 10,000 shards", ours,
		side{"pyarrow", func() (result, error) { return s.python(toolsEnv, "tables.py", "first", dir) }})
}
