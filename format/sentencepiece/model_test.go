package sentencepiece_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format/sentencepiece"
	"github.com/sheaf/sheaf/internal/testenv"
)

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func lines(t testing.TB, path string) []string {
	return strings.Split(strings.TrimSuffix(string(read(t, path)), "\n"), "\n")
}

func load(t testing.TB, path, preset string) *sentencepiece.Model {
	t.Helper()
	m, err := sentencepiece.Parse(read(t, path))
	if err == nil {
		m, err = m.Preset(preset)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func ids(m *sentencepiece.Model, text string) string {
	return strings.Trim(fmt.Sprint(m.Encode(nil, text)), "[]")
}

func TestRealIUPACNames(t *testing.T) {
	m := load(t, testenv.RealData(t, "iupac/iupac_spm.model"), "iupac")
	rows, want := lines(t, testenv.RealData(t, "iupac/names.txt"))[1:], lines(t, testenv.RealData(t, "iupac/names.ids.txt"))
	if len(rows) != 6105 || len(want) != len(rows) {
		t.Fatalf("%d names and %d rows of ids, want 6105 of each", len(rows), len(want))
	}
	for i, row := range rows {
		name, _, _ := strings.Cut(row, "|")
		if got := ids(m, name); got != want[i] {
			t.Fatalf("%s:\n got %s\nwant %s", name, got, want[i])
		}
	}
}
