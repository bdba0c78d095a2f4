package parquet_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/parquet"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/internal/testutil/foreigntest"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
	"github.com/sheaf/sheaf/internal/testutil/stagetest"
	"github.com/sheaf/sheaf/writer"
)

func source(inputs ...string) convert.Source { return parquet.New(inputs, parquet.Options{}) }

func fileOf[T any](t *testing.T, name string, rows ...T) string {
	t.Helper()
	var file bytes.Buffer
	if err := parquetgo.Write(&file, rows); err != nil {
		t.Fatal(err)
	}
	return converttest.File(t, name, file.String())
}

func expect(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("want %s, got %v", want, got)
	}
}

func TestRepackingKeepsEveryValue(t *testing.T) {
	rows := formattest.Batch(rand.New(rand.NewPCG(1, 2)), formattest.AllTypes(), 400)
	location := converttest.Write(t, rows, writer.Options{ShardSize: 40 << 10}).Location()
	for _, opts := range []convert.Options{
		{Format: format.Arrow, Profile: format.Compact, Workers: 1}, {Profile: format.Compact, ShardSize: 50 << 10}, {Format: format.Arrow}, {Workers: 5},
	} {
		location = converttest.Run(t, source(location), opts).Location()
		stagetest.WantRows(t, location, rows)
	}
}

func TestADatasetKeepsItsKindOrderAndSideTables(t *testing.T) {
	rows, maps := new(format.Batch), new(format.Batch)
	type row struct{ ID, Text string }
	if format.AppendStructs(rows, []row{{"a", "x"}, {"b", "y"}, {"b", "z"}}) != nil || format.AppendStructs(maps, []row{{"a", "one"}, {"b", "two"}}) != nil {
		t.Fatal("making rows")
	}
	dir := t.TempDir()
	w := converttest.Must(writer.Create(t.Context(), dir, rows.Schema(), writer.Options{
		Kind: "atlas", Options: map[string]string{"scale": "2"}, SortKey: "ID", Side: map[string]format.Schema{"maps": maps.Schema()},
	}))
	defer w.Abort()
	if w.Write(rows) != nil || w.WriteSide("maps", maps) != nil || w.Commit() != nil {
		t.Fatal("writing the dataset")
	}
	for _, location := range []string{
		converttest.Run(t, source(dir), convert.Options{Format: format.Arrow}).Location(),
		converttest.InParts(t, source(dir), 3).Location(),
		converttest.RunIn(t, dir, source(dir), convert.Options{Profile: format.Compact, Overwrite: true}).Location(),
	} {
		m := stagetest.Manifest(t, location)
		expect(t, []any{m.Kind, m.Options, m.SortKey}, "atlas map[scale:2] ID")
		stagetest.WantRows(t, location, rows)
		if diff := formattest.Diff(maps, stagetest.Rows(t, location, "maps")); diff != "" {
			t.Error(diff)
		}
	}
	twice := converttest.Run(t, source(dir, dir), convert.Options{}).Manifest()
	expect(t, []any{twice.Kind, twice.Rows(), twice.Side["maps"].Rows(), twice.SortKey}, "[atlas 6 2 ]")

	part := converttest.Run(t, parquet.New([]string{dir}, parquet.Options{Columns: []string{"text"}}), convert.Options{})
	expect(t, []any{part.Manifest().Kind, part.Manifest().Side, part.Schema()}, "[table map[] Text string]")
	expect(t, part.Notices, `not of the kind "atlas"`)
}

func TestFilesWithOtherColumnsBecomeOneTable(t *testing.T) {
	type (
		first struct {
			N  int32
			At int64 `parquet:"At,timestamp(nanosecond)"`
		}
		second struct {
			Lower string `parquet:"n"`
			N     int64
		}
	)
	a, b := fileOf(t, "a.parquet", first{1, 5}), fileOf(t, "b.parquet", second{"x", 1 << 40})
	r := converttest.Run(t, source(a, b), convert.Options{})
	expect(t, r.Schema(), "N int64, At string, n_2 string")
	expect(t, []any{converttest.Values(t, r.Dataset, "N"), converttest.Values(t, r.Dataset, "At"), converttest.Values(t, r.Dataset, "n_2")},
		"[1 1099511627776] [1970-01-01T00:00:00.000000005Z <nil>] [<nil> x]")
	expect(t, r.Notices, `"At" is kept as text`)
	expect(t, r.Notices, `"n" is named "n_2"`)
}

func TestAnAppendTakesTheDatasetsOrderAndTypes(t *testing.T) {
	type (
		wide struct {
			N    int64
			Text string
		}
		narrow struct {
			Text string
			N    int32
		}
	)
	dir := converttest.Run(t, source(fileOf(t, "a.parquet", wide{1, "a"})), convert.Options{}).Location()
	r := converttest.RunIn(t, dir, source(fileOf(t, "b.parquet", narrow{"b", 2})), convert.Options{Append: true})
	expect(t, []any{converttest.Values(t, r.Dataset, "N"), converttest.Values(t, r.Dataset, "Text")}, "[1 2] [a b]")
}

func TestAnAppendKeepsTheUnitOfDurations(t *testing.T) {
	in := func(unit arrow.TimeUnit) convert.Source {
		return source(converttest.File(t, "a.parquet", foreigntest.Duration(t, format.Parquet, unit)))
	}
	r := converttest.Run(t, in(arrow.Second), convert.Options{})
	expect(t, r.Manifest().Options, "unit:V:seconds")
	_, err := convert.Run(t.Context(), in(arrow.Nanosecond), r.Location(), convert.Options{Append: true})
	expect(t, err, "nanoseconds")
}

func TestRepackedDurationsMustShareTheirUnit(t *testing.T) {
	repacked := func(unit arrow.TimeUnit) string {
		file := converttest.File(t, "a.parquet", foreigntest.Duration(t, format.Parquet, unit))
		return converttest.Run(t, source(file), convert.Options{}).Location()
	}
	seconds, nanoseconds := repacked(arrow.Second), repacked(arrow.Nanosecond)
	expect(t, converttest.Run(t, source(seconds, seconds), convert.Options{}).Manifest().Options, "unit:V:seconds")
	_, err := convert.Run(t.Context(), source(seconds, nanoseconds), t.TempDir(), convert.Options{})
	expect(t, err, `column "V" is in nanoseconds, but in seconds in another input`)
}

func TestBadInput(t *testing.T) {
	type row struct{ Text string }
	const union = "../../internal/shard/foreign/testdata/union.arrow"
	mixed, csv := fileOf(t, "mixed.parquet", row{"a"}, row{"\xff"}, row{"c"}), converttest.File(t, "table.csv", "a,b\n1,2\n")
	for input, want := range map[string]string{
		mixed:                              `mixed.parquet: column "Text": damaged data: the string "\xff" is not UTF-8`,
		csv:                                "table.csv: damaged data: the file does not begin as a Parquet or Arrow file does",
		union:                              `column "either" is a union; choose among the others, as in Columns=id`,
		filepath.Join(t.TempDir(), "gone"): "gone: ",
		t.TempDir():                        "no Parquet or Arrow files",
		"s3://bucket/folder":               "import that subpackage",
	} {
		expect(t, converttest.Fails(t, source(input)), want)
	}

	r := converttest.Run(t, source(csv, mixed), convert.Options{SkipErrors: true})
	expect(t, converttest.Values(t, r.Dataset, "Text"), "[a c]")
	rejects := converttest.Rejects(r.Dataset)
	if len(rejects) != 2 || rejects[0].File != "table.csv" || rejects[1].File != "mixed.parquet" || rejects[1].Position != 2 {
		t.Errorf("rejects: %v", rejects)
	}
}

func TestRepackingChecksTheChecksums(t *testing.T) {
	rows := format.NewBatch(format.Schema{{Name: "text", Type: format.String}})
	rows.Columns[0].AppendText("right")
	ds := converttest.Write(t, rows, writer.Options{Format: format.Arrow})
	name := ds.Manifest().Shards[0].Name
	stagetest.Put(t, ds.Location(), map[string]string{name: strings.Replace(stagetest.Files(t, ds.Location())[name], "right", "wrong", 1)})
	expect(t, converttest.Fails(t, source(ds.Location())), "do not match their checksum")
}

func Example() {
	dir, err := os.MkdirTemp("", "orders")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	source := parquet.New([]string{"../../testdata/orders"}, parquet.Options{Columns: []string{"year", "item", "kilos"}})
	summary, err := convert.Run(context.Background(), source, dir, convert.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Rows, "rows:", summary.Manifest.Schema)
	// Output: 6 rows: year int64, item string, kilos float64
}
