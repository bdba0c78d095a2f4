package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/writer"
)

func init() { suites["plans"] = planStarts }

// lengths writes a table of shapes and lengths. Its lists of ids are empty, since a plan reads only their lengths.
func (s *session) lengths(rows int) (string, error) {
	random := rand.New(rand.NewPCG(1, 5))
	b := format.NewBatch(format.Schema{{Name: "height", Type: format.Int32}, kinds.InputIDs, kinds.NumTokens})
	return s.write(fmt.Sprint("lengths-", rows), func(yield func(*format.Batch) bool) {
		for left := rows; left > 0; left -= b.Len() {
			b.Truncate(0)
			for range min(left, 1<<16) {
				format.Append(&b.Columns[0], 256+32*random.Int32N(25))
				b.Columns[1].EndRow()
				format.Append(&b.Columns[2], 1+min(int32(500*random.ExpFloat64()), 8000))
			}
			if !yield(b) {
				return
			}
		}
	}, writer.Options{Options: map[string]string{kinds.TokenizeOption: "text"}})
}

// planStarts times the command up to its first step, on some rows and on ten times as many.
func planStarts(s *session) error {
	var dirs [2]string
	for i, rows := range []int{10 * s.rows, s.rows} {
		var err error
		if dirs[i], err = s.lengths(rows); err != nil {
			return err
		}
	}
	for _, flags := range []string{
		"--seed 1", "--where height>300", "--bucket-by height", "--bucket-by height --split train --val-fraction 0.1",
		"--max-tokens 65536 --length num_tokens --where height>300", "--as packed", "--as packed --pack fit",
		"--endless --start 10000000",
	} {
		var sides []side
		for _, dir := range dirs {
			sides = append(sides, side{"a tenth of the rows", func() (result, error) {
				start := time.Now()
				_, err := s.output(s.sheaf, append([]string{"sample", dir, "--emit=plan", "--steps=1"},
					strings.Fields(flags)...)...)
				return result{Seconds: each(start, 1)}, err
			}})
		}
		r, err := s.race(sides...)
		if err != nil {
			return err
		}
		report("The start of `"+flags+"`", duration(r[0].Seconds), r[1].Name+" "+duration(r[1].Seconds),
			ratio(r[0].Seconds/r[1].Seconds)+" the time")
	}
	return nil
}
