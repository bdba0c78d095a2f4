package sentencepiece_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/sentencepiece"
	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

const tiny = "../../testdata/tokenizer/tiny.model"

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

// The expected ids are sentencepiece's, recorded by testdata/make_sequences.py.
func TestRecordedIDs(t *testing.T) {
	m := load(t, tiny, "")
	for _, line := range lines(t, "../../testdata/tokenizer/tiny.ids.jsonl") {
		var want struct {
			Text string
			IDs  []int32
		}
		if err := json.Unmarshal([]byte(line), &want); err != nil {
			t.Fatal(err)
		}
		// An unknown id that is already in dst must not swallow the text's own.
		if got := m.Encode([]int32{2}, want.Text); got[0] != 2 || !slices.Equal(got[1:], want.IDs) {
			t.Errorf("%q:\n got %v\nwant %v", want.Text, got[1:], want.IDs)
		}
	}
}

func TestIUPACPreset(t *testing.T) {
	plain, iupac := load(t, tiny, ""), load(t, tiny, "iupac")
	want := slices.Concat([]int32{9, 2}, plain.Encode(nil, "4-chlorobenzoic_acid")[1:], []int32{1})
	if got := iupac.Encode([]int32{9}, "4-chlorobenzoic acid"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := ids(iupac, ""); got != "2 1" {
		t.Errorf("the empty name gives %s, want 2 1", got)
	}
	if _, err := plain.Preset("smiles"); err == nil {
		t.Error("an unknown preset was accepted")
	}
}

func TestRefusals(t *testing.T) {
	model := read(t, tiny)
	for n := range len(model) {
		if _, err := sentencepiece.Parse(model[:n]); !errors.Is(err, sentencepiece.ErrNotModel) {
			t.Fatalf("the first %d bytes: %v", n, err)
		}
	}
	for _, other := range []string{`{"model": {"type": "Unigram"}}`, "<pad>\t0\n</s>\t0\n", "PK\x03\x04"} {
		if _, err := sentencepiece.Parse([]byte(other)); !errors.Is(err, sentencepiece.ErrNotModel) || !strings.Contains(err.Error(), "byte ") {
			t.Errorf("%q: %v", other, err)
		}
	}
	for code, name := range map[byte]string{3: "word", 4: "char"} {
		_, err := sentencepiece.Parse(append(slices.Clip(model), 2<<3|2, 2, 3<<3, code)) // trainer_spec { model_type }
		if !errors.Is(err, format.ErrUnsupported) || !strings.Contains(err.Error(), name) {
			t.Errorf("a %s model: %v", name, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(read(f, tiny), " the  cafe\u0301 \xff methyl\x00")
	f.Add([]byte("\n\x05\n\x01?\x18\x02\n\x05\n\x01\xe2\x18\x04\x1a\x00"), "▁\xe2")
	f.Fuzz(func(t *testing.T, model []byte, text string) {
		m, err := sentencepiece.Parse(model)
		if err != nil {
			return
		}
		for _, id := range m.Encode(nil, text) {
			if id < 0 || int(id) >= m.Len() {
				t.Fatalf("id %d of %d pieces", id, m.Len())
			}
		}
	})
}

func Example() {
	file, err := os.ReadFile("../../testdata/tokenizer/tiny.model")
	if err != nil {
		log.Fatal(err)
	}
	model, err := sentencepiece.Parse(file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Encode(nil, "2-methylpropan-1-ol"))
	// Output: [7 155 22 4 78 13 69 65 22 89 22 15 25]
}
