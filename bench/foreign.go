package main

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"os"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/writer"
)

func init() { suites["foreign"] = foreignFiles }

// foreignFiles reads media from pyarrow's file, beside the same rows in Sheaf's own shards.
// At the default number of rows, each file is larger than the reader's cache.
func foreignFiles(s *session) error {
	for _, size := range []int{1_000, 10_000, 100_000} {
		rows := 80*s.rows/size + 1
		own, err := s.write(fmt.Sprint("media-", size), mediaRows(rows, size), writer.Options{})
		if err != nil {
			return err
		}
		theirs := own + "-pyarrow"
		if _, err := s.python(toolsEnv, "media.py", own, theirs); err != nil {
			return err
		}
		// Both sides then check their checksums.
		if _, err := reader.Index(s.ctx, theirs, reader.IndexOptions{}); err != nil {
			return err
		}
		t := newTakes(min(100_000, 1_000_000_000/size), rows, batchRows)
		results, err := s.race(s.sheafTakes(t, theirs, reader.Options{}, 1), s.sheafTakes(t, own, reader.Options{}, 1))
		if err != nil {
			return err
		}
		inPlace, native := results[0].Seconds, results[1].Seconds
		report(fmt.Sprintf("Shuffled values of %d kB from uncompressed Parquet", size/1000),
			duration(inPlace), "Sheaf's own shards "+duration(native), ratio(inPlace/native)+" the time")
		for _, dir := range []string{own, theirs} {
			if err := os.RemoveAll(dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// mediaRows yields values of about the given size that do not compress, as JPEG and MP3 files do not.
func mediaRows(rows, size int) iter.Seq[*format.Batch] {
	return func(yield func(*format.Batch) bool) {
		noise, b := rand.NewChaCha8([32]byte{}), new(format.Batch)
		rng, value := rand.New(noise), make([]byte, size*3/2)
		for left := rows; left > 0; left -= batchRows {
			b.Reset(format.Schema{{Name: "bytes", Type: format.Binary}})
			for range min(left, batchRows) {
				value = value[:size/2+rng.IntN(size)]
				_, _ = noise.Read(value) // It never fails.
				b.Columns[0].AppendBytes(value)
			}
			if !yield(b) {
				return
			}
		}
	}
}
