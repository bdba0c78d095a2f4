package foreign

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/parquet-go/parquet-go"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cache"
)

func readSample(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	check(t, err)
	return data
}

// texts returns a column's values as testdata/make_annotated.py spells them.
func texts(c *format.Column) (values []string) {
	for row := range c.Len() {
		switch v := c.Value(row).(type) {
		case nil:
			values = append(values, "NaT")
		case time.Time:
			layout := "2006-01-02 15:04:05.999"
			if c.Type == format.Date {
				layout = time.DateOnly
			}
			values = append(values, v.Format(layout))
		default:
			values = append(values, fmt.Sprint(v))
		}
	}
	return values
}

// The expected values are those that pandas, NumPy and Spark read from the same files.
func TestValuesThatDependOnMetadata(t *testing.T) {
	var files map[string]map[string][]string
	check(t, json.Unmarshal(readSample(t, "annotated.json"), &files))
	for name, want := range files {
		b, err := readAll(t.Context(), readSample(t, name), 100)
		if name == "legacy-berlin.parquet" {
			if !errors.Is(err, format.ErrUnsupported) || !strings.Contains(err.Error(), "legacy calendar") {
				t.Errorf("%s: got %v", name, err)
			}
			continue
		}
		check(t, err)
		if len(b.Columns) != len(want) {
			t.Errorf("%s has the columns %v", name, b.Schema())
		}
		for i := range b.Columns {
			if c := &b.Columns[i]; !slices.Equal(texts(c), want[c.Name]) {
				t.Errorf("%s: column %s\n got %q\nwant %q", name, c.Name, texts(c), want[c.Name])
			}
		}
	}
}

// describedFile returns a file whose column V holds 648, 649 and 650, with one pair of metadata.
func describedFile(t *testing.T, key, value string) []byte {
	var file bytes.Buffer
	check(t, parquet.Write(&file, []struct{ V int64 }{{648}, {649}, {650}}, parquet.KeyValueMetadata(key, value)))
	return file.Bytes()
}

func extensionFile(t *testing.T, name, settings string) []byte {
	metadata := arrow.MetadataFrom(map[string]string{"ARROW:extension:name": name, "ARROW:extension:metadata": settings})
	schema := arrow.NewSchema([]arrow.Field{{Name: "V", Type: arrow.PrimitiveTypes.Int64, Metadata: metadata}}, nil)
	var stream bytes.Buffer
	check(t, ipc.NewWriter(&stream, ipc.WithSchema(schema)).Close())
	return describedFile(t, "ARROW:schema", base64.StdEncoding.EncodeToString(stream.Bytes()))
}

func TestMetadataThatAddsNothingOrCannotBeFollowed(t *testing.T) {
	index := func(name string, stop int) []byte {
		return describedFile(t, "pandas", fmt.Sprintf(
			`{"index_columns": [{"kind": "range", "name": %s, "start": 0, "stop": %d, "step": 1}], "x": NaN}`, name, stop))
	}
	for name, c := range map[string]struct {
		data   []byte
		notice string
	}{
		"an index without a name":  {index("null", 3), ""},
		"an index that is stored":  {index(`"V"`, 3), ""},
		"the index of a whole":     {index(`"id"`, 9), `the pandas index "id" is left out`},
		"another program's pandas": {describedFile(t, "pandas", "yes"), ""},
		"an unknown extension":     {extensionFile(t, "geo.cell", ""), `extension type "geo.cell"`},
		"an unknown frequency":     {extensionFile(t, "pandas.period", `{"freq": "eon"}`), `"pandas.period"`},
	} {
		f, err := Open(t.Context(), &bytesSource{data: c.data}, NewCache(cache.NewBudget(0)))
		check(t, err)
		if got := f.notice + f.columns[0].notice; !strings.Contains(got, c.notice) || c.notice == "" && got != "" {
			t.Errorf("%s: the notice is %q", name, got)
		}
		b, err := readAll(t.Context(), c.data, 100)
		check(t, err)
		if got := fmt.Sprint(b.Schema(), texts(&b.Columns[0])); got != "V int64 [648 649 650]" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

// The first release indexed an extension type as its storage, and such a folder must still open.
func TestAnExtensionReadsAsAnOldIndexHasIt(t *testing.T) {
	src := &bytesSource{data: extensionFile(t, "pandas.period", `{"freq": "M"}`)}
	f, err := Open(t.Context(), src, NewCache(cache.NewBudget(0)))
	check(t, err)
	for as, want := range map[format.Type]string{format.Int64: "648", format.String: "2024-01"} {
		c := format.NewColumn(format.Field{Name: "V", Type: as})
		r, err := f.Reader("", format.Schema{c.Field})
		check(t, err)
		check(t, r.Slice(t.Context(), c, 0, 0, 1))
		if got := texts(c)[0]; got != want {
			t.Errorf("as %v: got %s", as, got)
		}
	}
}

func TestSparksLZ4OfSeveralChunks(t *testing.T) {
	want := format.NewBatch(format.Schema{{Name: "text", Type: format.String}})
	for i := range 5 {
		want.Columns[0].AppendText(fmt.Sprint(strings.Repeat(string(rune('a'+i)), 150_000), i))
	}
	expectRows(t, readSample(t, "hadoop-lz4.parquet"), want)
}
