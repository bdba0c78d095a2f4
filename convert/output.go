package convert

import (
	"fmt"
	"sync"

	"github.com/sheaf/sheaf/format"
)

// Output collects what one [Task] makes. The pipeline reuses it, so a task must
// neither keep it nor put memory of its own into the batches: append to them.
type Output struct {
	// Rows starts empty, with the job's schema.
	Rows *format.Batch

	side       map[string]*format.Batch
	stored     *sync.Map // the sideIDs that earlier tasks have had stored
	skipErrors bool
	rejects    rejectLog
	notices    []notice
	counts     map[string]int64
}

// sideID names a row of a side table.
type sideID struct{ table, id string }

type notice struct {
	Key  string `json:"key"`
	Text string `json:"text"`
}

// Side returns the batch for rows of the named side table of the job. Of the
// rows that have one id, only the first is stored. A task must add each row
// that its own rows refer to, unless [Output.HasSide] is true.
func (o *Output) Side(table string) *format.Batch { return o.side[table] }

// HasSide reports whether a side table is already known to hold the row whose
// id has these bytes, so that the task need not make it.
func (o *Output) HasSide(table string, id []byte) bool {
	_, ok := o.stored.Load(sideID{table, string(id)})
	return ok
}

// Reject reports a bad piece of input. If errors are skipped, it is noted for
// the rejects file and Reject returns nil; the task must leave no half-made row
// behind. Otherwise Reject returns a *[RecordError], which the task returns.
func (o *Output) Reject(file string, position int64, reason string) error {
	e := RecordError{File: file, Position: position, Reason: reason}
	if !o.skipErrors {
		return new(e)
	}
	o.rejects.add(e, o.Rows.Len())
	return nil
}

// Notice tells the user something in one line. Of the notices that share a key,
// only the first in input order is shown.
func (o *Output) Notice(key, text string) {
	for _, n := range o.notices {
		if n.Key == key {
			return
		}
	}
	o.notices = append(o.notices, notice{key, text})
}

// Count adds n to a total in [Summary.Counts]. The command prints each total
// that is not zero as "what: total", so what reads like "notes dropped for their pitch".
func (o *Output) Count(what string, n int64) {
	if o.counts == nil {
		o.counts = map[string]int64{}
	}
	o.counts[what] += n
}

// RecordError is a piece of input that cannot be converted, and a line of the
// rejects file.
type RecordError struct {
	File string `json:"file"`
	// Position is the line, counted from 1, or in a file without lines the row or
	// byte. It is 0 if the whole file is at fault.
	Position int64  `json:"position"`
	Reason   string `json:"reason"`
}

// Error returns "file:position: reason".
func (e *RecordError) Error() string {
	if e.Position == 0 {
		return fmt.Sprintf("%s: %s", e.File, e.Reason)
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Position, e.Reason)
}
