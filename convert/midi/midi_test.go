package midi_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/midi"
	"github.com/sheaf/sheaf/format"
	ct "github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/internal/testutil/testenv"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/export"
)

const (
	opening = "000000000000\n"
	// clean has an empty piece, twelve zeros across two lines, and a note that ends before it starts.
	clean = opening + "608000000096\n999999999999\n" + opening + opening + "100000000000\n000100960001\n"
)

var song = string(ct.Must(os.ReadFile("../../testdata/midi/round.mid")))

func source(inputs ...string) convert.Source { return midi.New(inputs, midi.Options{}) }

func text(t *testing.T, ds *reader.Dataset) string {
	t.Helper()
	var b strings.Builder
	if err := export.MIDIText(t.Context(), ds, &b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func gzipped(s string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	ct.Must(w.Write([]byte(s)))
	w.Close()
	return b.String()
}

func TestColumns(t *testing.T) {
	ds := ct.Run(t, source(ct.File(t, "a.txt", clean)), convert.Options{})
	for column, want := range map[string]string{
		"pitch": "[[60 99] [] [10 0]]", "velocity": "[[80 99] [] [0 1]]", "start": "[[0 9999] [] [0 96]]",
		"end":        "[[96 9999] [] [0 1]]",
		"num_tokens": "[28 2 28]", "song": "[<nil> <nil> <nil>]",
	} {
		if got := fmt.Sprint(ct.Values(t, ds.Dataset, column)); got != want {
			t.Errorf("%s = %s, want %s", column, got, want)
		}
	}
	if n := ds.Counts["notes kept although they end before they start"]; n != 1 {
		t.Errorf("counts: %v", ds.Counts)
	}
}

func TestUntidyText(t *testing.T) {
	ends := func(end string) string { return strings.ReplaceAll(clean, "\n", end) }
	for name, variant := range map[string]string{
		"clean":           clean,
		"BOM":             "\uFEFF" + clean,
		"BOM on each":     ends("\n\uFEFF"),
		"CRLF":            ends("\r\n"),
		"CR":              ends("\r"),
		"blank lines":     "\n" + ends("\n\n  \n"),
		"spaces":          ends(" \t\n "),
		"no first marker": clean[len(opening):],
		"no last newline": clean[:len(clean)-1],
		"Ctrl-Z":          clean + "\x1a",
		"UTF-16": ct.Must(unicode.UTF16(unicode.LittleEndian,
			unicode.UseBOM).NewEncoder().String(ends("\r\n"))),
		"gzip": gzipped(clean),
		"zstd": string(ct.Must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))).EncodeAll([]byte(clean),
			nil)),
	} {
		if got := text(t, ct.Run(t, source("-"),
			convert.Options{Stdin: strings.NewReader(variant)}).Dataset); got != clean {
			t.Errorf("%s gives %q", name, got)
		}
	}
}

// Tasks are cut near each MiB, so this text has a piece across a cut and one longer than a task.
func TestLongText(t *testing.T) {
	long := strings.Repeat(opening+strings.Repeat("100000000000\n000000000001\n", 50), 900) +
		opening + strings.Repeat("608000000096\n", 90000) + clean
	untidy := strings.ReplaceAll(long, "\n", " \r\n")
	if ds := ct.InParts(t, source(ct.File(t, "a.txt", untidy)), 2); text(t, ds) != long ||
		len(ds.Manifest().Shards) != 2 {
		t.Errorf("two parts give other pieces, or not a shard each: %v", ds.Manifest().Shards)
	}
	var bad *convert.RecordError
	if err := ct.Fails(t, source(ct.File(t, "a.txt", untidy+"oops"))); !errors.As(err, &bad) ||
		bad.Position != int64(strings.Count(long, "\n")+1) {
		t.Errorf("a bad last line: %v", err)
	}
}

func TestBadInput(t *testing.T) {
	dir := ct.Folder(t, map[string]string{
		"line.txt": opening + "608000000096\n60800000009\n618000000096\n", "cut.mid": song[:100], "page.mid": "<html>",
		"empty.txt": "",
		"photo.txt": "\xff\xd8\xff\xe0\x00\x10JFIF\x00", "cut.txt.gz": gzipped(clean)[:30],
	})
	var paths []string
	want := map[string]int64{"line.txt": 3, "cut.mid": 22, "page.mid": 0, "empty.txt": 0, "photo.txt": 0,
		"cut.txt.gz": 0}
	for name, position := range want {
		var bad *convert.RecordError
		paths = append(paths, filepath.Join(dir, name))
		if err := ct.Fails(t, source(filepath.Join(dir, name))); !errors.As(err, &bad) || bad.Position != position ||
			!strings.Contains(bad.File, name) {
			t.Errorf("%s: %v; want position %d", name, err, position)
		}
	}
	ds, got := ct.Run(t, source(paths...), convert.Options{SkipErrors: true}), map[string]int64{}
	for _, r := range ct.Rejects(ds.Dataset) {
		got[r.File] = r.Position
	}
	if kept := text(t, ds.Dataset); !maps.Equal(got, want) || kept != opening+"608000000096\n618000000096\n" {
		t.Errorf("rejects %v and text %q", got, kept)
	}
}

func TestFolders(t *testing.T) {
	dir := ct.Folder(t, map[string]string{
		"songs/b.MID": song, "songs/a.midi": song, "songs/._a.midi": "junk", "songs/.DS_Store": "junk",
		"songs/LICENSE.txt": "free",
		"text/2.txt":        clean, "text/1.TXT": "608000000096", "text/Thumbs.db": "junk",
	})
	in := func(name string) string { return filepath.Join(dir, name) }
	for _, inputs := range [][]string{{in("songs")}, {in("songs/b.MID"), in("songs/a.midi")}} {
		ds := ct.Run(t, source(inputs...), convert.Options{})
		if got := fmt.Sprint(ct.Values(t, ds.Dataset, "song")); got != "[a.midi a.midi b.MID b.MID]" {
			t.Errorf("%v gives pieces of %s", inputs, got)
		}
	}
	ds := ct.Run(t, source(in("text")), convert.Options{})
	ds = ct.RunIn(t, ds.Location(), source(in("text/2.txt")), convert.Options{Append: true})
	if got := text(t, ds.Dataset); got != opening+"608000000096\n"+clean+clean {
		t.Errorf("a folder of text, and then a file, give %q", got)
	}
}

func TestTruncateCounts(t *testing.T) {
	// The melody has 20 notes of 192 ticks, of which every fifth is too high; the loud bass has 8 of 480.
	ds := ct.Run(t, midi.New([]string{ct.File(t, "song", song)}, midi.Options{Truncate: true}), convert.Options{})
	maps.DeleteFunc(ds.Counts, func(_ string, n int64) bool { return n == 0 })
	want := map[string]int64{
		"notes dropped for a pitch outside 20 to 99": 4, "notes dropped for starting after the first segment": 3 + 1,
		"notes with their velocity capped at 99": 7, "notes cut at the end of their segment": 1,
	}
	if ds.Len() != 1 || !maps.Equal(ds.Counts, want) {
		t.Errorf("%d pieces, %v", ds.Len(), ds.Counts)
	}
}

func TestExportedFilesConvertBack(t *testing.T) {
	const tunes = "../../testdata/midi/tunes.txt"
	dir := t.TempDir()
	if err := export.MIDIFiles(t.Context(), ct.Run(t, source(tunes), convert.Options{Format: format.Arrow}).Dataset,
		dir); err != nil {
		t.Fatal(err)
	}
	if names := slices.Sorted(maps.Keys(ct.Contents(t,
		dir))); fmt.Sprint(names) != "[000000.mid 000001.mid 000002.mid]" {
		t.Errorf("files %q", names)
	}
	if got := text(t, ct.Run(t, source(dir), convert.Options{}).Dataset); got != string(ct.Must(os.ReadFile(tunes))) {
		t.Errorf("the files hold %q", got)
	}
}

func TestRealSongs(t *testing.T) {
	for _, rule := range []string{"split", "truncate"} {
		path := testenv.RealData(t, "midi/songs."+rule+".txt")
		for _, input := range []string{testenv.RealData(t, "midi/songs"), path} {
			ds := ct.Run(t, midi.New([]string{input}, midi.Options{Truncate: rule == "truncate"}),
				convert.Options{ShardSize: 32 << 10})
			if text(t, ds.Dataset) != string(ct.Must(os.ReadFile(path))) {
				t.Errorf("%s does not give %s", input, path)
			}
		}
	}
}

func TestNoticesSayWhatWasTolerated(t *testing.T) {
	const (
		head   = "MThd\x00\x00\x00\x06\x00\x02\x00\x02\x00\x60"
		drum   = "MTrk\x00\x00\x00\x0c\x00\x99\x24\x5a\x00\x89\x24\x00\x60\xff\x2f\x00"
		padded = "MTrk\x00\x00\x00\x0e\x00\x90\x32\x3c\x60\x80\x32\x00\x00\xff\x2f\x00\x00\x00"
	)
	ds := ct.Run(t, source(ct.File(t, "a.mid", head+drum+padded)), convert.Options{})
	if got := text(t, ds.Dataset); got != opening+"506000960192\n" {
		t.Errorf("the text is %q", got)
	}
	maps.DeleteFunc(ds.Counts, func(_ string, n int64) bool { return n == 0 })
	want := map[string]int64{
		"notes dropped for having no length": 1, "files read in spite of a fault": 1,
		"files of format 2, whose tracks were played in turn": 1,
	}
	if !maps.Equal(ds.Counts, want) || !strings.Contains(ds.Notices, "a.mid: a track goes on after its End of Track") {
		t.Errorf("counts %v, notices %q", ds.Counts, ds.Notices)
	}
}

func TestOtherKindsOfFileAreNamed(t *testing.T) {
	for _, name := range []string{"a.mid", "a.hdf5"} {
		err := ct.Fails(t, source(ct.File(t, name, "\x89HDF\r\n\x1a\n\x00")))
		if !strings.Contains(err.Error(), "an HDF5 file, not MIDI") ||
			!strings.Contains(err.Error(), "as a .mid file") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func Example() {
	dir, err := os.MkdirTemp("", "music")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	source := midi.New([]string{"../../testdata/midi/round.mid"}, midi.Options{})
	summary, err := convert.Run(context.Background(), source, dir, convert.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Rows, "pieces;", summary.Counts["notes dropped for a pitch outside 20 to 99"],
		"notes too high or low")
	// Output: 2 pieces; 4 notes too high or low
}
