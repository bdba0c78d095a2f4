// Package audio loads the WAV and FLAC files in any dataset for a training loop, as padded
// samples. Shuffling, ranks, splits and checkpoints are those of package sample.
package audio

import (
	"context"
	"math"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/reader"
)

// TotalSeconds adds up the durations of the WAV files in ds, whichever columns it
// was opened with. It reads only the column duration. ok is false if the
// dataset is not one of sound files.
func TotalSeconds(ctx context.Context, ds *reader.Dataset) (seconds float64, ok bool, err error) {
	if m := ds.Manifest(); m.Kind != kinds.Files || !slices.Contains(m.Schema, kinds.Duration) {
		return 0, false, nil
	}
	view, err := ds.Select(kinds.Duration.Name)
	if err != nil {
		return 0, false, err
	}
	for b, err := range view.Scan(ctx) {
		if err != nil {
			return 0, false, err
		}
		for _, duration := range format.Values[float64](&b.Columns[0]) { // A null holds zero.
			seconds += duration
		}
	}
	if math.IsNaN(seconds) || seconds < 0 || seconds > math.MaxInt64/1000 {
		return 0, false, nil // Another writer made a column of that name which holds something else.
	}
	return seconds, true, nil
}
