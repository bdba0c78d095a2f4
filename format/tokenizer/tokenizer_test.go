package tokenizer

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format"
	ct "github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/internal/testutil/testenv"
)

type recorded struct {
	Text       string
	IDs, Plain []int32
}

func readRecorded(t *testing.T, path string) (records []recorded) {
	for line := range strings.Lines(string(ct.Must(os.ReadFile(path)))) {
		var r recorded
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		records = append(records, r)
	}
	return records
}

func tiny(t testing.TB) []byte {
	return ct.Must(os.ReadFile(testenv.Path(t, "testdata/tokenizer/tiny.json")))
}

func TestIDsAreTheLibrarys(t *testing.T) {
	tokenizer := ct.Must(Parse(tiny(t), Options{}))
	records := readRecorded(t, testenv.Path(t, "testdata/tokenizer/tiny.json.ids.jsonl"))
	for _, r := range slices.Repeat(records, 2) { // The second time the words are cached.
		if got := tokenizer.Encode(nil, r.Text); !slices.Equal(got, r.IDs) {
			t.Errorf("%q gives %v, want %v", r.Text, got, r.IDs)
		}
	}
}

func TestRealTokenizers(t *testing.T) {
	dir := testenv.RealData(t, "tokenizers")
	texts, paths := readRecorded(t, filepath.Join(dir, "texts.jsonl")), ct.Must(filepath.Glob(filepath.Join(dir, "*.json.gz")))
	if len(paths) == 0 {
		t.Fatal("there are no tokenizers in", dir)
	}
	for _, path := range paths {
		file := ct.Must(os.ReadFile(path))
		full, plain := ct.Must(Parse(file, Options{})), ct.Must(Parse(file, Options{NoTemplate: true}))
		for i, want := range readRecorded(t, strings.TrimSuffix(path, "tokenizer.json.gz")+"ids.jsonl") {
			if got := full.Encode(nil, texts[i].Text); !slices.Equal(got, want.IDs) || !slices.Equal(plain.Encode(nil, texts[i].Text), want.Plain) {
				t.Errorf("%s: %q gives %v, want %v", filepath.Base(path), texts[i].Text, got, want.IDs)
			}
		}
		// These would not end if the time grew with the square of the length.
		for _, unit := range []string{"a", "ab", " ", "7", "é", "!\n"} {
			if word := strings.Repeat(unit, 1<<19); unit == "ab" && len(plain.Encode(nil, word)) == 0 {
				t.Errorf("%s: a long word gives no ids", filepath.Base(path))
			} else if unit != "ab" {
				plain.Encode(nil, word)
			}
		}
	}
}

func TestPatternsByHandEqualTheirTwins(t *testing.T) {
	parts := []string{" ", " ", "  ", "\n", "\r", "\t", "\u00a0", "\u3000", "\u0085", "\u200b", "'", "s", "S", "ſ", "t", "re", "LL", "d",
		"a", "é", "東", "1", "23", "²", "٣", "!", "-", "😀", "\u0301", "\x00", "\x1c"}
	random := rand.New(rand.NewPCG(1, 2))
	for pattern, wordEnd := range wordEnds {
		twin := ct.Must(regexFinder(pattern))
		for range 3000 {
			var text string
			for range random.IntN(10) {
				text += parts[random.IntN(len(parts))]
			}
			at := 0
			for from, to := range twin(text) {
				if end := wordEnd(text, at); from != at || end != to {
					t.Fatalf("%s on %q: the word at %d ends at %d, and its twin is from %d to %d", pattern, text, at, end, from, to)
				}
				at = to
			}
			if at != len(text) {
				t.Fatalf("%s leaves some of %q", pattern, text)
			}
		}
	}
}

func TestUnknownPartsAreRefusedByName(t *testing.T) {
	for _, member := range []string{"normalizer", "pre_tokenizer", "post_processor", "model"} {
		var file map[string]any
		if err := json.Unmarshal(tiny(t), &file); err != nil {
			t.Fatal(err)
		}
		file[member] = map[string]string{"type": "Novelty"}
		if _, err := Parse(ct.Must(json.Marshal(file)), Options{}); !errors.Is(err, format.ErrUnsupported) || !strings.Contains(err.Error(), "Novelty") {
			t.Errorf("%s: %v", member, err)
		}
	}
}

func TestEndToken(t *testing.T) {
	tokenizer := ct.Must(Parse(tiny(t), Options{EndToken: "0"}))
	for text, want := range map[string][]int32{"": {0}, "a": {65, 0}, "a<|endoftext|>": {65, 0}} {
		if got := tokenizer.Encode(nil, text); !slices.Equal(got, want) {
			t.Errorf("%q gives %v, want %v", text, got, want)
		}
	}
	if tokenizer.Name() == ct.Must(Parse(tiny(t), Options{})).Name() {
		t.Error("the end token does not change the name")
	}
	if _, err := Parse(tiny(t), Options{EndToken: "</s>"}); err == nil {
		t.Error("an unknown end token is taken")
	}
}

func FuzzParse(f *testing.F) {
	f.Add(tiny(f), "it's 12")
	f.Add([]byte(`{"model":{"vocab":[["a",-1],["<unk>",0]],"unk_id":1},"normalizer":{"type":"Precompiled","precompiled_charsmap":"BAAAAAAAAAA="}}`), "ab")
	f.Fuzz(func(t *testing.T, file []byte, text string) {
		if tokenizer, err := Parse(file, Options{}); err == nil && !slices.Equal(tokenizer.Encode(nil, text), tokenizer.Encode(nil, text)) {
			t.Error("the cache changes the ids")
		}
	})
}
