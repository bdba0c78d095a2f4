package delimited

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/option"
)

func init() { option.AsFlags = true }

// trial is one way of reading some files.
type trial struct {
	dialect              Dialect
	opts                 Options
	chunkBytes, rowBytes int
	parts                int
}

// outcome is all that a trial gave.
type outcome struct {
	batch    *format.Batch
	notices  []string
	rejects  []string
	restarts int
	err      error
}

func (o *outcome) Reject(file string, line int64, reason string) error {
	o.rejects = append(o.rejects, fmt.Sprintf("%s:%d: %s", file, line, reason))
	return nil
}

func (o *outcome) Notice(_, text string)      { o.notices = append(o.notices, text) }
func (o *outcome) Count(what string, _ int64) { o.notices = append(o.notices, what) }

// writeInputs saves texts as the files a, b and so on.
func writeInputs(t testing.TB, texts ...string) []Input {
	t.Helper()
	dir := t.TempDir()
	inputs := make([]Input, len(texts))
	for i, text := range texts {
		name := string(rune('a' + i))
		inputs[i] = Input{name, filepath.Join(dir, name)}
		if err := os.WriteFile(inputs[i].Path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return inputs
}

// read does what a conversion does: each part is read with the types of a sample, and again after a mismatch.
func (tr trial) read(t testing.TB, inputs []Input) *outcome {
	t.Helper()
	o := new(outcome)
	table, err := Open(inputs, tr.dialect, func(text string) { o.Notice("", text) })
	if o.err = err; err != nil {
		return o
	}
	if tr.chunkBytes > 0 {
		table.chunkBytes = tr.chunkBytes
	}
	if tr.rowBytes > 0 {
		table.rowBytes = tr.rowBytes
	}
	var end int64
	for part := range max(1, tr.parts) {
		opts, before := tr.opts, len(o.rejects)
		if n := int64(tr.parts); n > 0 {
			opts.Share = func(total int64) (int64, int64) { return total * int64(part) / n, total * int64(part+1) / n }
		}
		opts.FromSample, opts.Workers = true, 1
		batch, span, err := o.pass(t, table, opts)
		if _, ok := errors.AsType[*SchemaMismatchError](err); ok {
			opts.FromSample, o.rejects = false, o.rejects[:before]
			o.restarts++
			batch, span, err = o.pass(t, table, opts)
		}
		if o.err = err; err != nil {
			return o
		}
		if span.From != end || span.To < span.From || part == max(1, tr.parts)-1 && span.To != span.Total {
			t.Fatalf("part %d covers %+v, after one that ends at %d", part, span, end)
		}
		if end = span.To; o.batch == nil {
			o.batch = batch
		} else if !batch.Schema().Equal(o.batch.Schema()) {
			t.Fatalf("part %d has %v, and the first has %v", part, batch.Schema(), o.batch.Schema())
		} else {
			o.batch.AppendRange(batch, 0, batch.Len())
		}
	}
	return o
}

func (o *outcome) pass(t testing.TB, table *Table, opts Options) (*format.Batch, Span, error) {
	r, err := table.Reader(t.Context(), opts)
	if err != nil {
		return nil, Span{}, err
	}
	batch := format.NewBatch(r.Schema())
	for c, err := range r.Chunks() {
		if err == nil {
			err = r.Parse(c, batch, o)
		}
		if opts.Limit > 0 && int64(batch.Len()) >= opts.Limit {
			batch.Truncate(int(opts.Limit))
			o.rejects = nil // The cases have none before the limit.
			break
		}
		if err != nil {
			return nil, Span{}, err
		}
	}
	if err := errors.Join(batch.Schema().Validate(), batch.Validate()); err != nil {
		t.Fatal(err)
	}
	return batch, r.Span(), nil
}

// show writes a batch as `n int64: 1 null; s string: "a" "b"`.
func show(b *format.Batch) string {
	var columns []string
	for i := range b.Columns {
		c := &b.Columns[i]
		line := fmt.Sprintf("%s %s:", c.Name, c.Type)
		for row := range c.Len() {
			switch v := c.Value(row).(type) {
			case nil:
				line += " null"
			case time.Time:
				line += " " + strings.TrimSuffix(v.Format("2006-01-02T15:04:05.999999"), "T00:00:00")
			case []byte:
				line += fmt.Sprintf(" %q", v)
			default:
				if c.Type == format.String {
					v = fmt.Sprintf("%q", v)
				}
				line += fmt.Sprint(" ", v)
			}
		}
		columns = append(columns, line)
	}
	return strings.Join(columns, "; ")
}

// tableCase is some files and what reading them must give.
type tableCase struct {
	name    string
	text    string
	more    []string // further files
	dialect Dialect
	opts    Options

	want    string   // see show
	notice  string   // part of some notice; if it is "-", there must be none
	rejects []string // part of each reject
	err     string
}

// runCases reads each case whole, and with a sample of one row, so that every
// later row is outside the sample and lies at the edge of a chunk.
func runCases(t *testing.T, cases []tableCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			inputs := writeInputs(t, append([]string{c.text}, c.more...)...)
			for _, chunkBytes := range []int{1 << 12, 1} {
				o := trial{dialect: c.dialect, opts: c.opts, chunkBytes: chunkBytes}.read(t, inputs)
				c.check(t, o, chunkBytes > 1)
			}
		})
	}
}

func (c *tableCase) check(t *testing.T, o *outcome, whole bool) {
	t.Helper()
	if c.err != "" || o.err != nil {
		if c.err == "" || o.err == nil || !strings.Contains(o.err.Error(), c.err) {
			t.Fatalf("whole=%v: error %v, want %q", whole, o.err, c.err)
		}
		return
	}
	if got := show(o.batch); got != c.want {
		t.Errorf("whole=%v:\n got %s\nwant %s", whole, got, c.want)
	}
	notices := strings.Join(o.notices, "\n")
	if whole && (c.notice == "-" && notices != "" || c.notice != "-" && !strings.Contains(notices, c.notice)) {
		t.Errorf("notices %q, want %q", notices, c.notice)
	}
	if len(o.rejects) != len(c.rejects) {
		t.Fatalf("whole=%v: rejects %q, want %q", whole, o.rejects, c.rejects)
	}
	for i, want := range c.rejects {
		if !strings.Contains(o.rejects[i], want) {
			t.Errorf("whole=%v: reject %q, want %q", whole, o.rejects[i], want)
		}
	}
}
