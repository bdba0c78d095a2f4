package convert_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/csv"
	"github.com/sheaf/sheaf/format"
	ct "github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/reader"
)

const fiveRows = "word\na\nbb\nccc\ndddd\neeeee\n"

// editManifest changes a dataset's manifest as another release might have written it.
func editManifest(t *testing.T, dir string, oldAndNew ...string) {
	t.Helper()
	path := filepath.Join(dir, format.ManifestName)
	body, _, _ := strings.Cut(string(ct.Must(os.ReadFile(path))), ",\n  \"sha256\"")
	edited := strings.NewReplacer(oldAndNew...).Replace(body)
	if edited == body {
		t.Fatalf("the manifest has none of %q", oldAndNew)
	}
	if err := os.WriteFile(path, fmt.Appendf(nil, "%s,\n  \"sha256\": \"%x\"\n}\n", edited, sha256.Sum256([]byte(edited))), 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestAppendAfterALimit(t *testing.T) {
	input := []string{ct.File(t, "a.csv", fiveRows)}
	for _, marked := range []bool{true, false} { // The first release did not mark a limited run.
		dir := t.TempDir()
		ct.Must(convert.Run(t.Context(), csv.New(input, csv.Options{Limit: 2}), dir, convert.Options{}))
		if !marked {
			editManifest(t, dir, `"limited": true`, `"limited": false`)
		}
		for _, step := range []struct{ limit, rows int64 }{{2, 2}, {1, 2}, {0, 7}, {0, 7}, {4, 7}} {
			var notices string
			opts := convert.Options{Append: true, Notice: func(text string) { notices += text }}
			s := ct.Must(convert.Run(t.Context(), csv.New(input, csv.Options{Limit: step.limit}), dir, opts))
			if s.Manifest.Rows() != step.rows || strings.Contains(notices, "first 2 rows") == s.NothingToDo {
				t.Errorf("marked %v, %+v: %d rows, notices %q", marked, step, s.Manifest.Rows(), notices)
			}
		}
	}
}

func TestForce(t *testing.T) {
	source, dir := csv.New([]string{ct.File(t, "a.csv", fiveRows)}, csv.Options{}), t.TempDir()
	for i, step := range []struct {
		opts convert.Options
		rows int64 // 0 for a refusal
	}{
		{convert.Options{}, 5}, {convert.Options{}, 5}, {convert.Options{Overwrite: true}, 5},
		{convert.Options{Profile: format.Fast}, 0}, {convert.Options{Append: true}, 10}, {convert.Options{}, 0},
	} {
		step.opts.Force = true
		s, err := convert.Run(t.Context(), source, dir, step.opts)
		if (err != nil) != (step.rows == 0) || err == nil && (s.NothingToDo || s.Manifest.Rows() != step.rows) {
			t.Errorf("step %d: %+v, %v", i, s, err)
		}
	}
}

// scaled is a tokenizer whose one id is the text's length times a factor.
type scaled int32

func (s scaled) Encode(dst []int32, text string) []int32 {
	return append(dst, int32(s)*int32(len(text)))
}

func TestOverwriteWithAnUnnamedTokenizer(t *testing.T) {
	input, dir := []string{ct.File(t, "a.csv", fiveRows)}, t.TempDir()
	for _, factor := range []scaled{1, 10} {
		source := csv.New(input, csv.Options{Tokenize: "word", Tokenizer: factor})
		ct.Must(convert.Run(t.Context(), source, dir, convert.Options{Overwrite: true}))
	}
	ds := ct.Must(reader.Open(t.Context(), dir, reader.Options{}))
	defer ds.Close()
	if got := fmt.Sprint(ct.Values(t, ds, "input_ids")); got != "[[10] [20] [30] [40] [50]]" {
		t.Errorf("the ids are %s", got)
	}
}

func TestAppendKeepsUnknownMembersAndTheVersion(t *testing.T) {
	dir := t.TempDir()
	add := func(table string, opts convert.Options) error {
		_, err := convert.Run(t.Context(), csv.New([]string{ct.File(t, "a.csv", table)}, csv.Options{}), dir, opts)
		return err
	}
	if err := add(fiveRows, convert.Options{SortBy: "word"}); err != nil {
		t.Fatal(err)
	}
	editManifest(t, dir, `"kind":`, `"later": {"n": 12345678901234567890}, "kind":`,
		`"checksum":`, `"of_shard": [1], "checksum":`, `"type":`, `"of_column": "x", "type":`)
	if err := add("word\nb\n", convert.Options{Append: true}); err != nil {
		t.Fatal(err)
	}
	data := ct.Must(os.ReadFile(filepath.Join(dir, format.ManifestName)))
	var compact bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"later":{"n":12345678901234567890}`, `"of_shard":[1]`, `"of_column":"x"`} {
		if strings.Count(compact.String(), want) != 1 {
			t.Errorf("want %s once in %s", want, data)
		}
	}
	if m := ct.Must(format.DecodeManifest(data)); m.SortKey != "" || m.Rows() != 6 || m.Version != 1 {
		t.Errorf("the manifest is %+v", m)
	}

	editManifest(t, dir, `"string"`, `"union<a: string>"`)
	if err := add("word\nc\n", convert.Options{Overwrite: true}); !errors.Is(err, format.ErrVersion) {
		t.Errorf("an unknown type gave %v", err)
	}
}
