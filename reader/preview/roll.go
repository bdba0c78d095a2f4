package preview

import (
	"fmt"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/midi"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/kinds"
)

// pianoRoll is a piece of music with ticks across and pitches upward.
type pianoRoll struct {
	Ticks, Pitches int
	BlackKeys      string // an SVG path of the lanes to shade
	BarLines       string
	Notes          []rollNote
}

type rollNote struct {
	X, Y, Width int
	Opacity     float32
}

const (
	maxRollNotes = 3000
	ticksPerBar  = 4 * midi.TicksPerQuarter
	minPitches   = 24
)

// drawPiece returns a roll of the notes in b, if it has any, and their columns.
func drawPiece(b *format.Batch) (figure, []string) {
	var lists format.Batch
	for _, f := range kinds.NotesSchema {
		c := column(b, f)
		if c == nil {
			return figure{}, nil
		}
		lists.Columns = append(lists.Columns, *c)
	}
	notes, err := kinds.Piece(nil, &lists, 0)
	if err != nil {
		return figure{}, nil // They are shown as the lists that they are.
	}
	total := len(notes)
	notes = notes[:min(total, maxRollNotes)]
	caption := humanize.Count(total, "note")
	if total > len(notes) {
		caption += "; the first " + humanize.Number(len(notes)) + " are drawn"
	}
	return figure{Roll: newRoll(notes), Caption: caption}, kinds.NotesSchema.Names()
}

func newRoll(notes []midi.Note) *pianoRoll {
	low, high, end := 60, 60, 1
	for i, n := range notes {
		if i == 0 {
			low, high = int(n.Pitch), int(n.Pitch)
		}
		low, high, end = min(low, int(n.Pitch)), max(high, int(n.Pitch)), max(end, int(n.Start)+1, int(n.End))
	}
	margin := max(2, (minPitches-(high-low))/2)
	low, high = low-margin, high+margin
	roll := &pianoRoll{Ticks: (end + ticksPerBar - 1) / ticksPerBar * ticksPerBar, Pitches: high - low + 1}

	var keys, bars strings.Builder
	for pitch := max(0, low); pitch <= high; pitch++ {
		if "-#-#--#-#-#-"[pitch%12] == '#' {
			fmt.Fprintf(&keys, "M0 %dh%dv1H0z", high-pitch, roll.Ticks)
		}
	}
	for tick := ticksPerBar; tick < roll.Ticks; tick += ticksPerBar {
		fmt.Fprintf(&bars, "M%d 0v%d", tick, roll.Pitches)
	}
	roll.BlackKeys, roll.BarLines = keys.String(), bars.String()
	for _, n := range notes {
		width := max(int(n.End-n.Start), roll.Ticks/300) // A drum's note may have no length.
		roll.Notes = append(roll.Notes,
			rollNote{int(n.Start), high - int(n.Pitch), width, float32(35+n.Velocity*2/3) / 100})
	}
	return roll
}
