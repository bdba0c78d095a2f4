package preview

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"html"
	"image"
	"image/color"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/images"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
	"github.com/sheaf/sheaf/internal/testutil/testenv"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/writer"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func render(t *testing.T, dir string, opts Options) string {
	t.Helper()
	ds, err := reader.Open(t.Context(), dir, reader.Options{})
	check(t, err)
	defer ds.Close()
	var page strings.Builder
	check(t, Write(t.Context(), ds, &page, opts))
	return page.String()
}

func renderStructs[T any](t *testing.T, opts Options, rows ...T) string {
	t.Helper()
	dir := t.TempDir()
	check(t, writer.WriteStructs(t.Context(), dir, rows, writer.Options{}))
	return render(t, dir, opts)
}

func renderSaliency(t *testing.T, opts Options) string {
	t.Helper()
	dir := t.TempDir()
	source := images.New([]string{testenv.Path(t, "testdata/saliency/stimuli")}, images.Options{
		Fixations: testenv.Path(t, "testdata/saliency/fixations.csv"), Centerbias: testenv.Path(t, "testdata/saliency/template.npy"),
	})
	_, err := convert.Run(t.Context(), source, dir, convert.Options{})
	check(t, err)
	return render(t, dir, opts)
}

var tags = regexp.MustCompile(`(?s)(<style>.*?</style>|<[^>]*>|\s)+`)

// wantText checks for phrases in the page as it reads, with one space for tags.
func wantText(t *testing.T, page string, phrases ...string) {
	t.Helper()
	text := html.UnescapeString(tags.ReplaceAllString(page, " "))
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("no %q in: %.3000s", phrase, text)
		}
	}
}

func TestSummaries(t *testing.T) {
	type row struct {
		ID     int64
		Score  *float64
		Label  string
		Tokens []int32
	}
	rows := make([]row, 100)
	for i := range rows {
		rows[i] = row{ID: 1<<60 + int64(i), Score: new(float64(i)), Label: []string{"cat", "cat", "cat", ""}[i%4], Tokens: make([]int32, i)}
	}
	rows[0].Score, rows[1].Score = nil, new(math.Inf(1))
	wantText(t, renderStructs(t, Options{}, rows...),
		"rows 100 columns 4 shards 1",
		"12 of 100 rows, evenly spaced.",
		"From all rows.",
		"ID int64 1152921504606846976 1152921504606847075 median 1152921504606847025",
		"Score float64 2 99 median 50 mean 50.5 not finite 1.0% null 1.0%",
		`Label string cat 75 75.0% "" 25 25.0% distinct 2 empty 25.0% null 0%`,
		"Tokens list<int32> 0 elements 0 median length 49 lengths 0 to 99",
		"Length buckets By the elements in Tokens. 0 1 1.0% 1 1 1.0% 2 to 3 2 2.0%", "64 to 99 36 36.0%",
		"part-00000000.parquet 100 rows")
}

func TestHistogramOfWholeNumbersIsEven(t *testing.T) {
	values := make([]float64, 30)
	for i := range values {
		values[i] = float64(i - 5)
	}
	h := newHistogram(values, true, formatNumber, "row")
	if len(h.Bars) != 15 || h.Bars[0] != (bar{100, "-5 to -4: 2 rows"}) || h.Bars[14] != (bar{100, "23 to 24: 2 rows"}) {
		t.Errorf("the bars are %v", h.Bars)
	}
}

func TestAnyDatasetHasAPage(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	wide := make(format.Schema, maxColumns+3)
	for i := range wide {
		wide[i] = format.Field{Name: fmt.Sprint("c", i), Type: format.Int8}
	}
	for i, rows := range []int{2, 0, 1, 3, 100} {
		schema := formattest.AllTypes()
		if i == 0 {
			schema = wide
		}
		dir := t.TempDir()
		w, err := writer.Create(t.Context(), dir, schema, writer.Options{})
		check(t, err)
		check(t, w.Write(formattest.Batch(rng, schema, rows)))
		check(t, w.Commit())
		page := render(t, dir, Options{Sample: 40, Rows: 3})
		last := schema[len(schema)-1]
		wantText(t, page, last.Name+" "+last.Type.String())
		// ZgotmplZ is what html/template puts for a value that it refuses.
		if bad := regexp.MustCompile(`ZgotmplZ|(NaN|Inf)%`).FindString(page); bad != "" || page != render(t, dir, Options{Sample: 40, Rows: 3}) {
			t.Errorf("the page of %d rows changes from run to run, or holds %q", rows, bad)
		}
	}
}

func TestSampleIsBoundedAndCoversTheDataset(t *testing.T) {
	for _, total := range []int64{1001, 1234, 5_000_000, math.MaxInt64} {
		s := drawSample(total, 1000, 5, 7)
		if !slices.IsSorted(s.rows) || len(slices.Compact(slices.Clone(s.rows))) != 1000 || s.runs > maxRuns {
			t.Fatalf("%d rows: the sample has %d rows in %d runs, or is out of order", total, len(s.rows), s.runs)
		}
		for i, row := range s.rows {
			if math.Abs(float64(row)/float64(total)-float64(i)/1000) > 0.005 || row >= total {
				t.Fatalf("%d rows: row %d of the sample is %d", total, i, row)
			}
		}
	}
}

func TestLargeValuesAreSampledLess(t *testing.T) {
	type row struct{ Blob []byte }
	page := renderStructs(t, Options{Rows: 1}, slices.Repeat([]row{{make([]byte, 1<<20)}}, 20)...)
	wantText(t, page, "from 19 rows, as its values are large", "00 00 00 00 00 00 00 00 00 ........")
}

const markup = `<script>document.title="run"</script><img src=x onerror=alert(1)>"'&`

func renderHostile(t *testing.T) string {
	t.Helper()
	type row struct {
		Text string `sheaf:"<b>name"`
		Data []byte `sheaf:"data"`
		List []string
	}
	return renderStructs(t, Options{Title: markup}, row{markup + "\x1b[2J\u202e", []byte("<svg onload=alert(1)></pre>"), []string{markup}})
}

func TestTextStaysText(t *testing.T) {
	page := renderHostile(t)
	wantText(t, page, markup+`\x1b[2J\u202e`, "<b>name", "<svg onload=alert(1)></pre>")
	if bad := regexp.MustCompile("<script|<img|<b>|<svg|\x1b|\u202e").FindString(page); bad != "" {
		t.Errorf("the page holds %q", bad)
	}
}

// embedded returns the files in the page's data addresses.
func embedded(t *testing.T, page string) (files [][]byte) {
	t.Helper()
	for _, part := range strings.Split(page, ";base64,")[1:] {
		text, _, _ := strings.Cut(part, `"`)
		file, err := base64.StdEncoding.DecodeString(html.UnescapeString(text))
		check(t, err)
		files = append(files, file)
	}
	return files
}

func TestImagesHaveOverlays(t *testing.T) {
	page := renderSaliency(t, Options{})
	wantText(t, page, "JPEG, 48 × 64", "Shape buckets 2 shapes", "48 × 64 3 60.0% 54 × 36 2 40.0%", "side table centerbias 2 rows")
	table, err := os.ReadFile(testenv.Path(t, "testdata/saliency/fixations.csv"))
	check(t, err)
	lines := strings.Fields(string(table))[1:]
	for _, line := range lines {
		var x, y float32
		cells := strings.Split(line, ",")
		_, err := fmt.Sscan(cells[3]+" "+cells[4], &x, &y)
		check(t, err)
		if !strings.Contains(page, fmt.Sprintf(`<circle cx="%g" cy="%g"`, x, y)) {
			t.Errorf("the fixation %s is not drawn", line)
		}
	}
	var sizes []image.Point
	for _, file := range embedded(t, page) {
		config, _, err := image.DecodeConfig(bytes.NewReader(file))
		check(t, err)
		sizes = append(sizes, image.Pt(config.Width, config.Height))
	}
	wide, tall := image.Pt(64, 48), image.Pt(36, 54) // Each image is followed by its map.
	if diff := cmp.Diff([]image.Point{wide, wide, wide, wide, tall, tall, wide, wide, tall, tall}, sizes); diff != "" {
		t.Error(diff)
	}
}

func TestHeatPeaksWhereTheDensityDoes(t *testing.T) {
	const height, width = 96, 192
	density := slices.Repeat([]float32{-100}, height*width)
	for y := range 2 {
		density[(20+y)*width+150], density[(20+y)*width+151] = -1, -1
	}
	url, err := drawDensity(density, height, width)
	check(t, err)
	heat, _, err := image.Decode(bytes.NewReader(embedded(t, string(url))[0]))
	check(t, err)
	if got := []color.Color{heat.At(75, 10), heat.At(10, 10)}; got[0] != heatRamp[4] || got[1] != heatRamp[0] {
		t.Errorf("the peak and the plain are %v", got)
	}
}

// silence returns a WAV file of 16-bit samples at 8 kHz.
func silence(seconds int) []byte {
	size := uint32(16000 * seconds)
	file := binary.LittleEndian.AppendUint32([]byte("RIFF"), 36+size)
	file = append(file, "WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x80\x3e\x00\x00\x02\x00\x10\x00data"...)
	return append(binary.LittleEndian.AppendUint32(file, size), make([]byte, size)...)
}

func renderFiles(t *testing.T) string {
	t.Helper()
	type file struct {
		Data []byte `sheaf:"data"`
	}
	return renderStructs(t, Options{}, file{silence(1)}, file{silence(100)}, file{[]byte("αβ\r\nγ")[1:]},
		file{[]byte{0, 1, 'A', 0xff}}, file{[]byte("\x89PNG\r\n\x1a\ncut short")}, file{silence(1)[:100]})
}

func TestBytesAreDrawnAsWhatTheyAre(t *testing.T) {
	page := renderFiles(t)
	wantText(t, page, "WAV, 1.00 s, 8,000 Hz, 1 channel", "WAV, 100.00 s", "the first 65.5 s play",
		"β γ 7 B", "00 00 01 41 ff ..A. 4 B", "17 B; not drawn: ", "100 B; not drawn: ")
	if sounds := embedded(t, page); len(sounds) != 2 || !bytes.Equal(sounds[0], silence(1)) || len(sounds[1]) != 44+maxSoundBytes {
		t.Errorf("the page has %d sounds, or they are not the files", len(sounds))
	}
}

func FuzzDrawBytes(f *testing.F) {
	for _, seed := range [][]byte{nil, []byte("α text"), {0x80, 0x80, 0x80}, silence(0), append(silence(0)[:40], "\x04\x00\x00\x00abcd"...)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		drawn := drawBytes(data, true)
		if drawn.Image == nil && drawn.Sound == nil && (drawn.Bytes == nil || humanize.Text(drawn.Bytes.Text) != drawn.Bytes.Text) {
			t.Errorf("%q is drawn as %+v", data, drawn)
		}
	})
}

func TestImageIsTurnedOnlyIfAsked(t *testing.T) {
	photo, err := os.ReadFile(testenv.Path(t, "testdata/saliency/stimuli/moon.jpg"))
	check(t, err)
	const quarterTurn = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	photo = slices.Insert(photo, 2, []byte(quarterTurn)...)
	for turn, width := range map[bool]int{false: 64, true: 48} {
		drawn := drawBytes(photo, turn).Image
		config, _, err := image.DecodeConfig(bytes.NewReader(embedded(t, string(drawn.Source))[0]))
		if err != nil || config.Width != width || drawn.Width != width {
			t.Errorf("turn %t: the picture is %d wide in a frame of %d: %v", turn, config.Width, drawn.Width, err)
		}
	}
}

func renderPiece(t *testing.T) string {
	t.Helper()
	type piece struct {
		Pitch    []int16 `sheaf:"pitch"`
		Velocity []int16 `sheaf:"velocity"`
		Start    []int16 `sheaf:"start"`
		End      []int16 `sheaf:"end"`
	}
	return renderStructs(t, Options{}, piece{[]int16{48, 72}, []int16{99, 30}, []int16{0, 96}, []int16{96, 400}})
}

func TestPianoRoll(t *testing.T) {
	page := renderPiece(t)
	for _, want := range []string{`viewBox="0 0 768 29"`, `<rect x="0" y="26" width="96"`, `<rect x="96" y="2" width="304"`} {
		if !strings.Contains(page, want) {
			t.Errorf("the roll has no %s", want)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for _, opts := range []Options{{Rows: -1}, {Rows: maxRows + 1}, {Sample: -1}} {
		if err := Write(t.Context(), nil, io.Discard, opts); err == nil {
			t.Errorf("%+v is accepted", opts)
		}
	}
}
