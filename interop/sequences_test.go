//go:build interop

package interop

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/files"
	"github.com/sheaf/sheaf/convert/midi"
	"github.com/sheaf/sheaf/format"
	notes "github.com/sheaf/sheaf/format/midi"
	"github.com/sheaf/sheaf/format/sentencepiece"
	ct "github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/internal/testutil/testenv"
	"github.com/sheaf/sheaf/reader/export"
)

// sequencesPeer runs a function of testdata/sequences.py and decodes what it prints.
func sequencesPeer[T any](t *testing.T, args ...string) (result T) {
	t.Helper()
	if err := json.Unmarshal([]byte(testenv.Python(t, append([]string{"testdata/sequences.py"}, args...)...)), &result); err != nil {
		t.Fatal(err)
	}
	return result
}

// matchSentencePiece trains a model on a corpus, and compares the ids of its
// lines and of mixtures of its words with awkward text.
func matchSentencePiece(t *testing.T, corpus, settings string) {
	t.Helper()
	text := string(ct.Must(os.ReadFile(corpus)))
	texts, words := strings.Split(text, "\n"), strings.Fields(text)
	awkward := []string{
		" ", " ", "   ", "\t", "\u00a0", "\u3000", "\u200b", "\x00", "\x7f", "\uFFFD", "▁", "é", "e\u0301", "naïve", "Ångström", "ＷＨＡＬＥ１２",
		"ﬁ", "½", "™", "¨", "ﷺ", "日本語", "ｶﾞ", "한글", "\u1112\u1161\u11ab", "🐋", "αβγ", "<unk>", "</s>", "<0x41>", "ＡＢ", "the tide", "0000000",
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var mixed string
		for range rng.IntN(12) {
			from := [][]string{words, awkward}[rng.IntN(2)]
			mixed += from[rng.IntN(len(from))]
		}
		texts = append(texts, mixed)
	}
	path := filepath.Join(t.TempDir(), "m.model")
	want := sequencesPeer[[][]int32](t, "train", corpus, path, settings, ct.File(t, "texts.json", string(ct.Must(json.Marshal(texts)))))
	model := ct.Must(sentencepiece.Parse(ct.Must(os.ReadFile(path))))
	for i, text := range texts {
		if got := model.Encode(nil, text); !slices.Equal(got, want[i]) {
			t.Fatalf("%s: %q:\n got %v\nwant %v", settings, text, got, want[i])
		}
	}
}

func TestSentencePieceOnMobyDick(t *testing.T) {
	matchSentencePiece(t, testenv.RealData(t, "text/moby-dick.txt"), `{"vocab_size": 4000}`)
}

func TestSentencePieceSettings(t *testing.T) {
	corpus := testenv.Path(t, "testdata/text/harbour.txt")
	for _, setting := range []string{
		`"normalization_rule_name": "nmt_nfkc_cf", "user_defined_symbols": ["ＡＢ", "the tide", "00", "000", "he"], "control_symbols": ["é"]`,
		`"normalization_rule_name": "identity", "add_dummy_prefix": false, "remove_extra_whitespaces": false`,
		`"treat_whitespace_as_suffix": true, "split_by_whitespace": false, "unk_id": 3, "pad_id": 0`,
		`"byte_fallback": true, "split_digits": true, "normalization_rule_name": "nfkc"`,
	} {
		matchSentencePiece(t, corpus, `{"vocab_size": 500, "hard_vocab_limit": false, `+setting+`}`)
	}
}

func TestSentencePieceOtherTypesAreRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.model")
	sequencesPeer[[]any](t, "train", testenv.Path(t, "testdata/text/harbour.txt"), path, `{"vocab_size": 99, "model_type": "word"}`, ct.File(t, "none", "[]"))
	if _, err := sentencepiece.Parse(ct.Must(os.ReadFile(path))); !errors.Is(err, format.ErrUnsupported) || !strings.Contains(err.Error(), "word") {
		t.Errorf("a word model: %v", err)
	}
}

// matchMido converts a folder of songs, compares the text with what mido's
// reading gives, and has mido read the exported files.
func matchMido(t *testing.T, songs string) {
	t.Helper()
	ds, dir := ct.Run(t, midi.New([]string{songs}, midi.Options{}), convert.Options{}), t.TempDir()
	var text strings.Builder
	if err := errors.Join(export.MIDIText(t.Context(), ds.Dataset, &text), export.MIDIFiles(t.Context(), ds.Dataset, dir)); err != nil {
		t.Fatal(err)
	}
	if want := testenv.Python(t, "testdata/sequences.py", "text", songs); text.String() != want || want == "" {
		t.Fatalf("%s gives %d bytes of text that differ from mido's %d", songs, text.Len(), len(want))
	}
	var want [][][]int16
	for _, piece := range ct.Must(notes.ParseText([]byte(text.String()))) {
		var events [][]int16
		for _, n := range piece {
			events = append(events, []int16{n.Start, 1, n.Pitch, n.Velocity}, []int16{n.End, 0, n.Pitch, 0})
		}
		slices.SortFunc(events, slices.Compare)
		want = append(want, events)
	}
	if got := sequencesPeer[[][][]int16](t, "events", dir); !reflect.DeepEqual(got, want) {
		t.Errorf("mido finds other events in the %d files exported from %s", len(got), songs)
	}
}

func TestMidoOnRandomSongs(t *testing.T) {
	dir := t.TempDir()
	testenv.Python(t, "testdata/sequences.py", "compose", dir)
	matchMido(t, dir)
}

func TestMidoOnRealSongs(t *testing.T) {
	matchMido(t, testenv.RealData(t, "midi/songs"))
	matchMido(t, testenv.RealData(t, "midi/format-cases"))
}

func TestWAVDurations(t *testing.T) {
	dir := t.TempDir()
	want := sequencesPeer[[]any](t, "record", dir)
	if got := ct.Values(t, ct.Run(t, files.New([]string{dir}, files.Options{}), convert.Options{}).Dataset, "duration"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
