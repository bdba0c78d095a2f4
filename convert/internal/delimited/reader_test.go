package delimited

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format"
)

func TestAllGivesLinesAndBadRows(t *testing.T) {
	inputs := writeInputs(t, "Title\n\nn,s\r\n1,\"x\r\ny\"\r\n\r\noops,z\n2,z\n3\n4,z", "s,n\nz,5\n")
	table, err := Open(inputs, Dialect{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	r, err := table.Reader(t.Context(), Options{Types: map[string]format.Type{"N": format.Int32}})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for rows, err := range r.All() {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, fmt.Sprint(rows.File, format.Values[int32](rows.Batch.Column("n")), rows.Lines))
		for _, bad := range rows.Bad {
			got = append(got, fmt.Sprintf("line %d after %d", bad.Line, bad.Row))
		}
	}
	if want := []string{"a[1 2 4] [4 8 10]", "line 7 after 1", "line 9 after 2", "b[5] [2]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPartsSayWhichFlagsToPass(t *testing.T) {
	rows := func(row string) string { return strings.Repeat(row+"\n", 30) }
	for text, want := range map[string]string{
		"a,Log P\n" + rows("1,2") + "x7,2.5\n": `a:32: column "Log P": "2.5" is unlike the first rows; ` +
			`all parts must read the table alike, so run every part again with --types 'a=string,Log P=float64'`,
		"a;b\n" + rows("1.234;x") + "2,5;x\n":          "with --decimal ,",
		"a;b\n" + rows("1;x") + "2,5;x\n":              "with --decimal , --types a=float64",
		"a,b\n" + rows("1/2/2024,x") + "1/31/2024,x\n": "with --date-order mdy --types a=date",
		"a|b\n" + rows("1|x") + "2|\"y\n":              "with --quotes none",
	} {
		o := trial{chunkBytes: 32, parts: 3}.read(t, writeInputs(t, text))
		if o.err == nil || !strings.HasSuffix(o.err.Error(), want) {
			t.Errorf("error %v, want %s", o.err, want)
		}
	}
	// What changes no other part's rows needs no flag.
	o := trial{chunkBytes: 32, parts: 3}.read(t, writeInputs(t, "a;b\n"+rows("2.5;")+"1,234.5;1\n1;x\n"))
	if o.err != nil || o.batch.Len() != 32 || o.batch.Columns[0].Float(30) != 1234.5 {
		t.Errorf("got %+v", o)
	}
}

func TestParsingAllocatesNothingForARow(t *testing.T) {
	const rows = 5000
	text := "i,f,s,d,b,n\n" + strings.Repeat("12,0.12345678901234567,plain,2024-01-31,true,NA\n"+
		"-3,,\"a \"\"b\"\"\",,false,\"1,234.5\"\n", rows/2)
	table, err := Open(writeInputs(t, text), Dialect{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	r, err := table.Reader(t.Context(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	batch, schema := new(format.Batch), r.Schema()
	allocs := testing.AllocsPerRun(3, func() {
		batch.Reset(schema)
		for c, err := range r.Chunks() {
			if err != nil || r.Parse(c, batch, new(outcome)) != nil {
				t.Fatal("cannot parse", err)
			}
		}
	})
	if batch.Len() != rows || allocs > 100 {
		t.Errorf("%v allocations for %d rows", allocs, batch.Len())
	}
}
