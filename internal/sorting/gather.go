package sorting

import (
	"slices"

	"github.com/sheaf/sheaf/format"
)

// Pick points at a row of one of several batches.
type Pick struct{ Batch, Row int32 }

// Gatherer copies rows from several batches into one, reusing its memory. The zero
// value is ready for use.
type Gatherer struct {
	rows   []int         // the picked rows, batch after batch
	joined format.Column // the values of those rows
	places []int         // for each pick, its place in rows and in joined
}

// Gather appends the picked rows of batches to dst, which has their first columns.
func (g *Gatherer) Gather(dst *format.Batch, batches []*format.Batch, picks []Pick) {
	// A counting sort by batch. It leaves the rows of batch i in g.rows[starts[i]:starts[i+1]].
	starts := make([]int, len(batches)+2)
	for _, p := range picks {
		starts[p.Batch+2]++
	}
	for i := range batches {
		starts[i+2] += starts[i+1]
	}
	g.rows, g.places = slices.Grow(g.rows[:0], len(picks))[:len(picks)], g.places[:0]
	for _, p := range picks {
		place := starts[p.Batch+1]
		starts[p.Batch+1]++
		g.rows[place], g.places = int(p.Row), append(g.places, place)
	}
	for column := range dst.Columns {
		g.joined.Reset(dst.Columns[column].Field)
		for i, b := range batches {
			if rows := g.rows[starts[i]:starts[i+1]]; len(rows) > 0 {
				g.joined.AppendRows(&b.Columns[column], rows)
			}
		}
		dst.Columns[column].AppendRows(&g.joined, g.places)
	}
}
