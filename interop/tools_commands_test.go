//go:build interop

package interop

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/testenv"
	"github.com/sheaf/sheaf/reader"
)

func runSheaf(t *testing.T, args ...string) string {
	t.Helper()
	return testenv.Run(t, testenv.Binary(t), args...)
}

func readText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// molecules returns testdata/molecules.csv, parsed by the standard library.
func molecules(t *testing.T) *format.Batch {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(readText(t, testenv.Path(t, "testdata/molecules.csv")))).ReadAll()
	must(t, err)
	b := new(format.Batch)
	for i, kind := range []format.Type{format.Int64, format.String, format.String, format.Float64, format.Float64} {
		c := b.AddColumn(format.Field{Name: records[0][i], Type: kind})
		for _, record := range records[1:] {
			switch number, err := strconv.ParseFloat(record[i], 64); {
			case kind == format.String:
				c.AppendText(record[i])
			case err != nil:
				c.AppendNull()
			case kind == format.Int64:
				format.Append(c, int64(number))
			default:
				format.Append(c, number)
			}
		}
	}
	return b
}

// holdsFiles checks that a column holds the files of a folder that another names.
func holdsFiles(folder, names, data string) func(*testing.T, *format.Batch) {
	return func(t *testing.T, b *format.Batch) {
		files := map[string]string{}
		for i := range b.Len() {
			files[filepath.Base(b.Column(names).Text(i))] += b.Column(data).Text(i)
		}
		for name, content := range files {
			if content != readText(t, testenv.Path(t, folder+"/"+name)) {
				t.Errorf("%s has other bytes than its source", name)
			}
		}
	}
}

// The tools must find what Sheaf's reader does, and that is held against the source.
func TestToolsReadEveryConverter(t *testing.T) {
	converters := []struct {
		args        string
		holdsSource func(*testing.T, *format.Batch)
	}{
		{"csv testdata/molecules.csv --tokenize name --tokenizer testdata/tokenizer/tiny.model", func(t *testing.T, b *format.Batch) {
			sameColumns(t, columnsOf(molecules(t)), columnsOf(b)[:5])
		}},
		{"raw testdata/text/harbour.txt", holdsFiles("testdata/text", "name", "data")},
		{"files --list testdata/speech/low.csv --path-column wav_filename", holdsFiles("testdata/speech", "name", "data")},
		{"images testdata/saliency/stimuli --fixations testdata/saliency/fixations.csv --centerbias fit", holdsFiles("testdata/saliency/stimuli", "name", "image")},
		{"midi testdata/midi/tunes.txt", func(t *testing.T, b *format.Batch) {
			var text strings.Builder
			for row := range b.Len() {
				text.WriteString("000000000000\n")
				field := func(name string) []int16 { return format.List[int16](b.Column(name), row) }
				for i, pitch := range field("pitch") {
					fmt.Fprintf(&text, "%02d%02d%04d%04d\n", pitch, field("velocity")[i], field("start")[i], field("end")[i])
				}
			}
			if text.String() != readText(t, testenv.Path(t, "testdata/midi/tunes.txt")) {
				t.Errorf("the notes differ from the source:\n%s", &text)
			}
		}},
		{"parquet testdata/orders", func(t *testing.T, b *format.Batch) {
			want := ask[[]column](t, "read", "pyarrow", testenv.Path(t, "testdata/orders"))
			want[len(want)-1].Type = "int64" // pyarrow makes the folders' key an int32.
			sameColumns(t, want, columnsOf(b))
		}},
	}
	for _, c := range converters {
		args := strings.Fields("convert " + c.args)
		for i, arg := range args {
			if strings.HasPrefix(arg, "testdata/") {
				args[i] = testenv.Path(t, arg)
			}
		}
		t.Run(args[1], func(t *testing.T) {
			eachLayout(t, func(t *testing.T, f format.FileFormat, p format.Profile) {
				dir := t.TempDir()
				runSheaf(t, slices.Concat(args, []string{"-o", dir, "--format", string(f), "--profile", string(p)})...)
				ds := openDataset(t, dir, reader.Options{})
				rows := scanAll(t, ds)
				if c.holdsSource(t, rows); rows.Len() == 0 {
					t.Fatal("no rows")
				}
				toolsRead(t, dir, f, plainPandas, columnsOf(rows))
				for name := range ds.Manifest().Side {
					side, err := ds.Side(name)
					must(t, err)
					toolsRead(t, filepath.Join(dir, "_"+name), f, plainPandas, columnsOf(scanAll(t, side)))
				}
			})
		})
	}
}

func TestToolsReadRealNames(t *testing.T) {
	source := testenv.RealData(t, "iupac/names.txt")
	var want *format.Batch
	for line := range strings.Lines(readText(t, source)) {
		name, smiles, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "|")
		if want == nil {
			want = format.NewBatch(format.Schema{{Name: name, Type: format.String}, {Name: smiles, Type: format.String}})
			continue
		}
		want.Columns[0].AppendText(name)
		want.Columns[1].AppendText(smiles)
	}
	eachLayout(t, func(t *testing.T, f format.FileFormat, p format.Profile) {
		dir := t.TempDir()
		runSheaf(t, "convert", "csv", source, "-o", dir, "--format", string(f), "--profile", string(p))
		toolsRead(t, dir, f, plainPandas, columnsOf(want))
	})
}

func TestRoundTripThroughSpark(t *testing.T) {
	dir := t.TempDir()
	dataset, filtered, stream := filepath.Join(dir, "molecules"), filepath.Join(dir, "filtered"), filepath.Join(dir, "batches.arrows")
	runSheaf(t, "convert", "csv", testenv.Path(t, "testdata/molecules.csv"), "-o", dataset)
	ask[any](t, "spark_filter", dataset, "mass > 120 and name like '%an%'", filtered)
	must(t, os.WriteFile(stream, []byte(runSheaf(t, "sample", filtered, "--batch-size", "4", "--seed", "7", "--emit", "arrow")), 0o666))

	source := molecules(t)
	var kept []int64
	for i := range source.Len() {
		if source.Column("mass").Float(i) > 120 && strings.Contains(source.Column("name").Text(i), "an") {
			kept = append(kept, int64(i))
		}
	}
	if len(kept) < 8 || len(kept) == source.Len() {
		t.Fatalf("the filter keeps %d of %d rows, which shows nothing", len(kept), source.Len())
	}
	got := ask[[]column](t, "read_stream_in_pandas", stream, source.Schema().Names())
	sameColumns(t, sorted(pick(columnsOf(source), kept)), sorted(got))
}

func TestTheLinesThatInfoPrintsRun(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "it's mine")
	source := testenv.Path(t, "testdata/molecules.csv")
	parquet, arrow, indexed := filepath.Join(dir, "parquet"), filepath.Join(dir, "arrow"), filepath.Join(dir, "indexed")
	runSheaf(t, "convert", "csv", source, "-o", parquet, "--shard-size", "1k")
	runSheaf(t, "convert", "csv", source, "-o", arrow, "--shard-size", "1k", "--format", "arrow")
	must(t, os.CopyFS(indexed, os.DirFS(testenv.Path(t, "testdata/orders"))))
	runSheaf(t, "index", indexed)

	for _, location := range []string{parquet, arrow, indexed, testenv.Path(t, "testdata/orders/year=2023/part-0.parquet")} {
		var info struct {
			OpenWith map[string]string `json:"open_with"`
		}
		must(t, json.Unmarshal([]byte(runSheaf(t, "info", location, "--json")), &info))
		text, want := runSheaf(t, "info", location), columnsOf(scanAll(t, openDataset(t, location, reader.Options{})))
		if len(info.OpenWith) < 3 || location != arrow && len(info.OpenWith) != 6 {
			t.Errorf("%s: too few tools: %v", location, info.OpenWith)
		}
		for tool, line := range info.OpenWith {
			t.Run(filepath.Base(location)+"/"+tool, func(t *testing.T) {
				got, want := ask[[]column](t, "evaluate", line), want
				if tool == "datasets" && location == indexed { // It makes no column of a folder named key=value.
					want = want[:len(want)-1]
				}
				if !strings.Contains(text, line) || len(got) < len(want) {
					t.Fatalf("%s gives %d columns, or is not in:\n%s", line, len(got), text)
				}
				got = got[:len(want)] // Some tools see a key in the path of a single file.
				for i := range got {
					if got[i].Name == "year" { // Each tool has its own integer type for keys.
						got[i].Type = want[i].Type
					}
				}
				sameColumns(t, sorted(want), sorted(got))
			})
		}
	}
}
