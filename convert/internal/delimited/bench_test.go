package delimited

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/bench/workload"
	"github.com/sheaf/sheaf/format"
)

// BenchmarkRead reads the table workload on one core: cutting and parsing into
// typed columns, the survey after a mismatch, and as a yardstick encoding/csv,
// which only splits.
func BenchmarkRead(b *testing.B) {
	var buf bytes.Buffer
	if err := workload.Table(&buf, 300_000, 1); err != nil {
		b.Fatal(err)
	}
	plain := buf.String()
	quoted := `"` + strings.TrimSuffix(strings.NewReplacer("|", `","`, "\n", "\"\r\n\"").Replace(plain), `"`)
	run := func(name, text string, read func(*testing.B, *Table)) {
		b.Run(name, func(b *testing.B) {
			table, err := Open(writeInputs(b, text), Dialect{}, nil)
			if err != nil {
				b.Fatal(err)
			}
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				read(b, table)
			}
		})
	}
	reader := func(b *testing.B, table *Table, fromSample bool) *Reader {
		r, err := table.Reader(b.Context(), Options{FromSample: fromSample, Workers: 1})
		if err != nil {
			b.Fatal(err)
		}
		return r
	}
	batch := new(format.Batch)
	parse := func(b *testing.B, table *Table) {
		r := reader(b, table, true)
		for c, err := range r.Chunks() {
			if batch.Reset(r.Schema()); err != nil || r.Parse(c, batch, new(outcome)) != nil {
				b.Fatal("cannot parse", err)
			}
		}
	}
	run("plain", plain, parse)
	run("quoted", quoted, parse)
	run("prose", "id,text\n"+strings.Repeat("1,\"She said \"\"go\"\", and\nleft the room at once\"\n", 300_000), parse)
	run("survey", plain, func(b *testing.B, table *Table) { reader(b, table, false) })
	run("stdlib", plain, func(b *testing.B, _ *Table) {
		r := csv.NewReader(strings.NewReader(plain))
		r.Comma, r.ReuseRecord = '|', true
		for {
			if _, err := r.Read(); errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				b.Fatal(err)
			}
		}
	})
}
