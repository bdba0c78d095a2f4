package csv_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/csv"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/sentencepiece"
	"github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

func source(opts csv.Options, paths ...string) convert.Source {
	return csv.New(paths, opts)
}

func wantValues(t *testing.T, r converttest.Result, column string, want ...any) {
	t.Helper()
	if diff := cmp.Diff(want, converttest.Values(t, r.Dataset, column)); diff != "" {
		t.Errorf("column %s (-want +got):\n%s", column, diff)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error %v, want %q", err, want)
	}
}

// longRows is enough for several chunks, and for rows beyond the sample.
const longRows = 30_000

// long returns a table whose notes hold what looks like further rows.
func long() string {
	var text strings.Builder
	text.WriteString("id,n,note\n")
	for i := range longRows {
		fmt.Fprintf(&text, "%d,%d,\"%s\n%d,0,\"\"x\"\"\r\n\"\n", i, i%7, strings.Repeat("a", 50), i)
	}
	return text.String()
}

func TestLateRowsWidenWithOneRestart(t *testing.T) {
	path := converttest.File(t, "late.csv", long()+"1,2.5,x\nx7,1,x\n")
	r := converttest.Run(t, source(csv.Options{}, path), convert.Options{})
	ids, ns := converttest.Values(t, r.Dataset, "id"), converttest.Values(t, r.Dataset, "n")
	if len(ids) != longRows+2 || ids[12] != "12" || ids[longRows+1] != "x7" || ns[12] != 5.0 || ns[longRows] != 2.5 {
		t.Errorf("the schema is %v, with %d rows", r.Schema(), len(ids))
	}
	want := fmt.Sprintf(`late.csv:%d: column "id": "x7" makes the column text`, 3*longRows+3)
	if !strings.Contains(r.Notices, want) {
		t.Errorf("notices %q, want %q", r.Notices, want)
	}

	// Rows beyond the limit bear on nothing.
	r = converttest.Run(t, source(csv.Options{Limit: longRows, Columns: []string{"n", "id"}}, path), convert.Options{})
	if got := r.Schema().String(); got != "n int64, id int64" || r.Len() != longRows {
		t.Errorf("got %d rows of %s", r.Len(), got)
	}

	_, err := convert.Run(t.Context(), source(csv.Options{}, path), t.TempDir(),
		convert.Options{Part: convert.Part{Index: 2, Count: 3}})
	wantError(t, err, "run every part again with Types=id=string,n=float64")
}

func TestPartsGiveTheRowsOfOneRun(t *testing.T) {
	s := source(csv.Options{}, converttest.File(t, "a.csv", "note;id;n\nx;-1;0\n"),
		converttest.File(t, "b.csv", long()))
	whole, parts := converttest.Run(t, s, convert.Options{}), converttest.InParts(t, s, 5)
	var want, got format.Batch
	if err := whole.Slice(t.Context(), 0, longRows+1, &want); err != nil {
		t.Fatal(err)
	}
	if err := parts.Slice(t.Context(), 0, parts.Len(), &got); err != nil {
		t.Fatal(err)
	}
	if diff := formattest.Diff(&want, &got); diff != "" {
		t.Error(diff)
	}
}

func TestBadRows(t *testing.T) {
	opts := csv.Options{Types: map[string]format.Type{"n": format.Int8}}
	path := converttest.File(t, "bad.csv", "n,s\n1,a\n2\n300,b\n4,c\n5\n")
	wantError(t, converttest.Fails(t, source(opts, path)), "bad.csv:3: the row has 1 field")

	r := converttest.Run(t, source(opts, path), convert.Options{SkipErrors: true})
	wantValues(t, r, "s", "a", "c")
	var lines []int64
	for _, reject := range converttest.Rejects(r.Dataset) {
		lines = append(lines, reject.Position)
	}
	if !slices.Equal(lines, []int64{3, 4, 6}) {
		t.Errorf("rejected lines %v", lines)
	}

	opts.Limit = 1
	wantValues(t, converttest.Run(t, source(opts, path), convert.Options{}), "s", "a")
}

func TestAppendKeepsTheTypes(t *testing.T) {
	dir, appending := t.TempDir(), convert.Options{Append: true}
	add := func(text string) convert.Source { return source(csv.Options{}, converttest.File(t, "a.csv", text)) }
	converttest.RunIn(t, dir, add("n,s\n1,x\n"), appending)
	r := converttest.RunIn(t, dir, add("S|N\n007|2\n"), appending)
	wantValues(t, r, "n", int64(1), int64(2))
	wantValues(t, r, "s", "x", "007")
	_, err := convert.Run(t.Context(), add("n,s\n2.5,y\n"), dir, appending)
	wantError(t, err, `a.csv:2: column "n": "2.5" is not an integer`)
}

// byteTokenizer gives each byte as an id.
type byteTokenizer struct{}

func (byteTokenizer) Encode(dst []int32, text string) []int32 {
	for _, b := range []byte(text) {
		dst = append(dst, int32(b))
	}
	return dst
}

func TestTokenize(t *testing.T) {
	first, second := converttest.File(t, "a.csv", "Text,n\n12,1\nbad\n,2\n"),
		converttest.File(t, "b.csv", "n,text\n3,A\n")
	for _, columns := range [][]string{nil, {"n"}, {"n", "text"}} {
		opts := csv.Options{Columns: columns, Tokenize: "text", Tokenizer: byteTokenizer{}, TokenizerName: "bytes"}
		dir, appending := t.TempDir(), convert.Options{SkipErrors: true, Append: true}
		converttest.RunIn(t, dir, source(opts, first), appending)
		r := converttest.RunIn(t, dir, source(opts, second), appending)
		wantValues(t, r, "input_ids", []any{int64('1'), int64('2')}, []any{}, []any{int64('A')})
		wantValues(t, r, "num_tokens", int64(2), int64(0), int64(1))
		wantValues(t, r, "n", int64(1), int64(2), int64(3))
		if _, err := r.Schema().Find("text"); (err != nil) != (len(columns) == 1) {
			t.Errorf("columns %q give %v", columns, r.Schema())
		}

		third := converttest.File(t, "c.csv", "n,text\n4,B\n")
		opts.TokenizerName = "other"
		_, err := convert.Run(t.Context(), source(opts, third), dir, appending)
		wantError(t, err, "tokenizer")
		_, err = convert.Run(t.Context(), source(csv.Options{}, third), dir, appending)
		wantError(t, err, "Tokenize")
	}
	opts := csv.Options{Tokenize: "a", Tokenizer: byteTokenizer{}}
	wantError(t, converttest.Fails(t, source(opts, first)), `Tokenize: no column "a"`)
	wantError(t, converttest.Fails(t, source(opts, converttest.File(t, "a.csv", "a,Num_Tokens\n"))), "has already")
}

func lines(t *testing.T, name string) []string {
	text := string(converttest.Must(os.ReadFile(testenv.RealData(t, name))))
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

func TestRealNames(t *testing.T) {
	rows, ids := lines(t, "iupac/names.txt")[1:], lines(t, "iupac/names.ids.txt")
	data := converttest.Must(os.ReadFile(testenv.RealData(t, "iupac/iupac_spm.model")))
	model := converttest.Must(sentencepiece.Parse(data))
	opts := csv.Options{Tokenize: "pubchem_iupac_name", Tokenizer: converttest.Must(model.Preset("iupac"))}
	r := converttest.Run(t, source(opts, testenv.RealData(t, "iupac/names.txt")), convert.Options{})
	var b format.Batch
	if err := r.Slice(t.Context(), 0, r.Len(), &b); err != nil || b.Len() != len(rows) {
		t.Fatalf("%d rows, want %d: %v", b.Len(), len(rows), err)
	}
	for i, want := range rows {
		got, gotIDs := b.Columns[0].Text(i)+"|"+b.Columns[1].Text(i),
			fmt.Sprint(format.List[int32](b.Column("input_ids"), i))
		if got != want || gotIDs != "["+ids[i]+"]" {
			t.Fatalf("row %d is %s %s, want %s %s", i, got, gotIDs, want, ids[i])
		}
	}
}

func TestRealSpectrum(t *testing.T) {
	dir := testenv.RealData(t, "csv/csv-spectrum")
	paths, _ := filepath.Glob(filepath.Join(dir, "csvs", "*.csv"))
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".csv")
		var want []map[string]string
		data := converttest.Must(os.ReadFile(filepath.Join(dir, "json", name+".json")))
		if err := json.Unmarshal(data, &want); err != nil {
			t.Fatal(err)
		}
		// Git may have stripped the carriage returns that these cases are about.
		text := string(converttest.Must(os.ReadFile(path)))
		if strings.HasSuffix(name, "_crlf") && !strings.Contains(text, "\r") {
			path = converttest.File(t, name, strings.ReplaceAll(text, "\n", "\r\n"))
		}
		r := converttest.Run(t, source(csv.Options{DefaultType: format.String}, path), convert.Options{})
		got := make([]map[string]string, r.Len())
		for _, column := range r.Schema().Names() {
			for i, v := range converttest.Values(t, r.Dataset, column) {
				if got[i] == nil {
					got[i] = map[string]string{}
				}
				got[i][column] = v.(string)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestRealNullWords(t *testing.T) {
	r := converttest.Run(t, source(csv.Options{}, testenv.RealData(t, "csv/real/penguins_raw.csv")), convert.Options{})
	mass, length := converttest.Values(t, r.Dataset, "Body Mass (g)"),
		converttest.Values(t, r.Dataset, "Culmen Length (mm)")
	if len(mass) != 344 || mass[0] != int64(3750) || mass[3] != nil || length[0] != 39.1 || length[3] != nil {
		t.Errorf("penguins have masses %v and lengths %v", mass[:4], length[:4])
	}
	r = converttest.Run(t, source(csv.Options{}, testenv.RealData(t, "csv/real/country-codes.csv")), convert.Options{})
	namibia := slices.Index(converttest.Values(t, r.Dataset, "official_name_en"), any("Namibia"))
	if code := converttest.Values(t, r.Dataset, "ISO3166-1-Alpha-2")[namibia]; code != "NA" {
		t.Errorf("Namibia has the code %v", code)
	}
}
