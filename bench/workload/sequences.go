package workload

import (
	"io"
	"math/rand/v2"

	"github.com/sheaf/sheaf/format/midi"
)

// MIDIText writes pieces of 50 to 430 notes, which make about 3 KB each.
func MIDIText(w io.Writer, pieces int, seed uint64) error {
	rng := rand.New(rand.NewPCG(seed, 0))
	var text []byte
	for range pieces {
		piece := make([]midi.Note, 50+rng.IntN(381))
		for i := range piece {
			start := i * 128 / len(piece) * 24
			end := min(start+24<<rng.IntN(4), midi.SegmentTicks)
			piece[i] = midi.Note{Pitch: int16(30 + rng.IntN(60)), Velocity: int16(60 + rng.IntN(40)), Start: int16(start), End: int16(end)}
		}
		text = midi.AppendText(text[:0], piece)
		if _, err := w.Write(text); err != nil {
			return err
		}
	}
	return nil
}
