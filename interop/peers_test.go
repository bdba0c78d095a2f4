//go:build interop

package interop

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/testenv"
	"github.com/sheaf/sheaf/reader"
)

// peers is testdata/peers.py. The first test that needs it starts it, and it ends
// when the test program does, which closes its input.
var peers struct {
	sync.Mutex
	requests *json.Encoder
	replies  *json.Decoder
	log      *os.File
}

func startPeers(t *testing.T) {
	t.Helper()
	cmd := exec.Command(testenv.Tool(t, "python"), "-B", testenv.Path(t, "interop/testdata/peers.py"))
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	peers.log, err = os.CreateTemp("", "sheaf-peers-*.log")
	must(t, err)
	os.Remove(peers.log.Name())
	cmd.Stderr = peers.log
	must(t, cmd.Start())
	peers.requests, peers.replies = json.NewEncoder(in), json.NewDecoder(out)
}

// ask calls a function of testdata/peers.py.
func ask[T any](t *testing.T, function string, args ...any) T {
	t.Helper()
	peers.Lock()
	defer peers.Unlock()
	if peers.requests == nil {
		startPeers(t)
	}
	var reply struct {
		Result T
		Error  string
	}
	err := peers.requests.Encode(map[string]any{"call": function, "args": args})
	if err == nil {
		err = peers.replies.Decode(&reply)
	}
	if err != nil {
		log := make([]byte, 1<<16)
		n, _ := peers.log.ReadAt(log, 0)
		t.Fatalf("peers.py: %v\n%s", err, log[:n])
	}
	if reply.Error != "" {
		t.Fatalf("%s: %s", function, reply.Error)
	}
	return reply.Result
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// column is a column in a form that Go and Python both make and can compare.
type column struct {
	Name, Type string
	Cells      []any
}

func columnsOf(b *format.Batch) []column {
	columns := make([]column, len(b.Columns))
	for i := range b.Columns {
		c := &b.Columns[i]
		columns[i] = column{c.Name, c.Type.String(), cells(c, 0, c.Len())}
	}
	return columns
}

func cells(c *format.Column, from, to int) []any {
	out := make([]any, to-from)
	for i := range out {
		out[i] = cell(c, from+i)
	}
	return out
}

// cell spells a value exactly: floats as their bits, and long values as a hash.
func cell(c *format.Column, i int) any {
	switch t := c.Type; {
	case c.IsNull(i):
		return nil
	case t.IsStruct():
		fields := make([]any, len(c.Children))
		for f := range fields {
			fields[f] = cell(&c.Children[f], i)
		}
		return fields
	case t.IsList():
		return cells(c.Elems, c.Offsets[i], c.Offsets[i+1])
	case t.IsFloat() && math.IsNaN(c.Float(i)):
		return "NaN"
	case t.IsFloat():
		return fmt.Sprintf("%016x", math.Float64bits(c.Float(i)))
	case t == format.Date || t == format.Timestamp || t == format.TimestampUTC:
		return fmt.Sprint(c.Int(i))
	case t.Width() == 0 && len(c.Bytes(i)) > 1000:
		return fmt.Sprintf("%x", sha256.Sum256(c.Bytes(i)))
	case t == format.Binary:
		return hex.EncodeToString(c.Bytes(i))
	}
	return fmt.Sprint(c.Value(i))
}

// sameColumns reports the first difference in each column.
func sameColumns(t *testing.T, want, got []column) {
	t.Helper()
	if len(want) != len(got) {
		t.Fatalf("want %d columns, got %d", len(want), len(got))
	}
	for c, w := range want {
		g := got[c]
		if w.Name != g.Name || w.Type != g.Type || len(w.Cells) != len(g.Cells) {
			t.Errorf("want %d rows of %q %s, got %d of %q %s", len(w.Cells), w.Name, w.Type, len(g.Cells), g.Name, g.Type)
			continue
		}
		for i := range w.Cells {
			if !reflect.DeepEqual(w.Cells[i], g.Cells[i]) {
				t.Errorf("row %d of %q %s: want %.200q, got %.200q", i, w.Name, w.Type, fmt.Sprint(w.Cells[i]), fmt.Sprint(g.Cells[i]))
				break
			}
		}
	}
}

// pick returns the given rows of the columns.
func pick(columns []column, rows []int64) []column {
	picked := slices.Clone(columns)
	for c := range picked {
		picked[c].Cells = make([]any, len(rows))
		for i, row := range rows {
			picked[c].Cells[i] = columns[c].Cells[row]
		}
	}
	return picked
}

// sorted orders the rows by their values, for tools that promise no order.
func sorted(columns []column) []column {
	keys := make([]string, len(columns[0].Cells))
	rows := make([]int64, len(keys))
	for i := range rows {
		rows[i] = int64(i)
		for _, c := range columns {
			keys[i] += fmt.Sprintf("%#v", c.Cells[i])
		}
	}
	slices.SortFunc(rows, func(a, b int64) int { return strings.Compare(keys[a], keys[b]) })
	return pick(columns, rows)
}

// scanAll returns all the rows of a dataset.
func scanAll(t *testing.T, ds *reader.Dataset) *format.Batch {
	t.Helper()
	all := format.NewBatch(ds.Schema())
	for b, err := range ds.Scan(t.Context()) {
		must(t, err)
		all.AppendRange(b, 0, b.Len())
	}
	must(t, all.Validate())
	return all
}

func openDataset(t *testing.T, location string, opts reader.Options) *reader.Dataset {
	t.Helper()
	ds, err := reader.Open(t.Context(), location, opts)
	must(t, err)
	t.Cleanup(func() { ds.Close() })
	return ds
}
