package reader_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/npy"
	"github.com/sheaf/sheaf/format/sentencepiece"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/blocks"
	"github.com/sheaf/sheaf/reader/export"
	"github.com/sheaf/sheaf/reader/images"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/reader/tokens"
	"github.com/sheaf/sheaf/reader/windows"
)

// TestFrozenVersion1 holds the datasets of testdata/v1, which are never made
// again, against the files that they were converted from.
func TestFrozenVersion1(t *testing.T) {
	for name, c := range map[string]struct {
		kind  string
		check func(*testing.T, *reader.Dataset)
	}{
		"types-balanced": {"csv", checkFrozenTypes},
		"types-fast":     {"csv", checkFrozenTypes},
		"types-compact":  {"csv", checkFrozenTypes},
		"tokens":         {"csv", checkFrozenTokens},
		"raw":            {"raw", checkFrozenBlocks},
		"files":          {"files", checkFrozenFiles},
		"midi":           {"midi", checkFrozenWindows},
		"images":         {"images", checkFrozenImages},
		"indexed":        {"table", checkFrozenOrders},
	} {
		for _, f := range []format.FileFormat{format.Parquet, format.Arrow} {
			t.Run(string(f)+"/"+name, func(t *testing.T) {
				ds := openRows(t, filepath.Join("../testdata/v1", string(f), name), reader.Options{})
				m := ds.Manifest()
				wantEqual(t, "manifest", []any{m.Version, m.Kind, m.Format, m.Shards[0].Checksum != ""}, []any{1, c.kind, f, true})
				check(t, ds.Verify(t.Context()))

				all, err := scanAll(t.Context(), ds)
				check(t, err)
				rows, taken := []int64{ds.Len() - 1, 0, ds.Len() / 2}, new(format.Batch)
				check(t, ds.Take(t.Context(), rows, taken))
				wantEqual(t, "random rows against the scan", formattest.Diff(picked(all, rows), taken), "")
				c.check(t, ds)
			})
		}
	}
}

func wantEqual(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func sourceFile(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("../testdata", name))
	check(t, err)
	return data
}

// sourceRows returns the rows of a CSV file, without its header.
func sourceRows(t *testing.T, name string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(bytes.NewReader(sourceFile(t, name))).ReadAll()
	check(t, err)
	return rows[1:]
}

// eachBatch visits the batches of a plan, which must give the stated number of items.
func eachBatch[B any](t *testing.T, plan *sample.Plan[B], items int, visit func(*B) int) {
	t.Helper()
	seen := 0
	for b, err := range plan.Load(t.Context()) {
		check(t, err)
		seen += visit(b)
	}
	wantEqual(t, "items", seen, items)
}

func csvOf(t *testing.T, ds *reader.Dataset) string {
	t.Helper()
	var text strings.Builder
	check(t, export.CSV(t.Context(), ds, &text, export.CSVOptions{}))
	return text.String()
}

func checkFrozenTypes(t *testing.T, ds *reader.Dataset) {
	wantEqual(t, "schema", ds.Schema().String(), "flag bool, tiny int8, short int16, medium int32, long int64, "+
		"single float32, double float64, price decimal(9,2), amount decimal(18,6), huge decimal(38,10), text string, bytes binary, "+
		"day date, local timestamp, instant timestamp_utc, numbers list<int32>, words list<string>")
	header, rows, _ := strings.Cut(string(sourceFile(t, "types.csv")), "\n")
	wantEqual(t, "rows", csvOf(t, ds), header+"\n"+strings.Repeat(rows, 16))
}

func checkFrozenOrders(t *testing.T, ds *reader.Dataset) {
	wantEqual(t, "rows", csvOf(t, ds), `id,item,kilos,placed,year
1,flour,25.0,2023-03-01T08:15:00,2023
2,yeast,0.5,2023-07-19T06:00:00,2023
3,flour,50.0,2023-11-30T17:45:00,2023
4,salt,,2024-01-02T09:30:00,2024
5,rye,12.5,2024-02-29T12:00:00,2024
6,yeast,1.0,2024-06-21T05:20:00,2024
`)
}

func checkFrozenTokens(t *testing.T, ds *reader.Dataset) {
	model, err := sentencepiece.Parse(sourceFile(t, "tokenizer/tiny.model"))
	check(t, err)
	molecules := sourceRows(t, "molecules.csv")
	plan, err := tokens.New(t.Context(), []*reader.Dataset{ds}, sample.Options{MaxTokens: 200}, tokens.Options{})
	check(t, err)
	eachBatch(t, plan, len(molecules), func(b *tokens.Batch) int {
		for i, row := range b.Rows {
			name := molecules[row][1]
			ids := model.Encode(nil, name)
			wantEqual(t, "name", b.Other.Column("name").Text(i), name)
			wantEqual(t, name, b.InputIDs[i*b.Width:][:b.Width], append(ids, make([]int32, b.Width-len(ids))...))
		}
		return b.Len()
	})
}

func checkFrozenBlocks(t *testing.T, ds *reader.Dataset) {
	text := sourceFile(t, "text/harbour.txt")
	for _, size := range []int{300, len(text)} {
		plan, err := blocks.New(t.Context(), []*reader.Dataset{ds}, sample.Options{BatchSize: 8}, blocks.Options{BlockSize: size})
		check(t, err)
		eachBatch(t, plan, 8, func(b *blocks.Batch) int {
			for i, offset := range b.Offsets {
				wantEqual(t, "block", b.Names[i]+string(b.Row(i)), "harbour.txt"+string(text[offset:][:size]))
			}
			return b.Len()
		})
	}
}

func checkFrozenFiles(t *testing.T, ds *reader.Dataset) {
	const headerBytes, bytesPerSecond = 44, 16_000
	wantEqual(t, "sort key", ds.Manifest().SortKey, "duration")
	plan, err := sample.New(t.Context(), []*reader.Dataset{ds}, sample.Options{MergeBy: "duration"})
	check(t, err)
	eachBatch(t, plan, 3, func(b *sample.Batch) int {
		for i, word := range []string{"two", "one", "three"} {
			name := "low_" + word + ".wav"
			file := sourceFile(t, "speech/"+name)
			var got []any
			for _, column := range []string{"name", "size", "data", "duration", "transcript"} {
				got = append(got, b.Column(column).Value(i))
			}
			wantEqual(t, name, got, []any{name, int64(len(file)), file, float64(len(file)-headerBytes) / bytesPerSecond, word})
		}
		return b.Len()
	})
}

func checkFrozenWindows(t *testing.T, ds *reader.Dataset) {
	var stream []int32
	var openings []int
	for line := range strings.Lines(string(sourceFile(t, "midi/tunes.txt"))) {
		if line == "000000000000\n" {
			stream, openings = append(stream, 11, 10), append(openings, len(stream))
			continue
		}
		for _, c := range line {
			stream = append(stream, int32(strings.IndexRune("0123456789\n", c)))
		}
	}
	n, looped := len(stream), slices.Concat(stream, stream)
	plan, err := windows.New(t.Context(), []*reader.Dataset{ds}, sample.Options{}, windows.Options{Context: n, Windows: 8})
	check(t, err)
	eachBatch(t, plan, 8, func(b *windows.Batch) int {
		for i, piece := range b.Rows {
			x, y := b.Row(i)
			wantEqual(t, "window", fmt.Sprint(x, y), fmt.Sprint(looped[openings[piece]:][:n], looped[openings[piece]+1:][:n]))
		}
		return b.Len()
	})
}

func checkFrozenImages(t *testing.T, ds *reader.Dataset) {
	all, err := scanAll(t.Context(), ds)
	check(t, err)
	for i := range all.Len() {
		name := all.Column("name").Text(i)
		wantEqual(t, name, all.Column("image").Text(i), string(sourceFile(t, "saliency/stimuli/"+name)))
	}

	plan, err := images.New(t.Context(), []*reader.Dataset{ds}, sample.Options{BatchSize: 1}, images.Options{})
	check(t, err)
	eachBatch(t, plan, 5, func(b *images.Batch) int {
		name := b.Names[0]
		for i, want := range resizedTemplate(t, b.Height, b.Width) {
			if got := float64(b.Centerbias[i]); !(math.Abs(got-want) < 1e-5) {
				t.Fatalf("%s: the centerbias has %v at %d, want %v", name, got, i, want)
			}
		}
		if strings.HasSuffix(name, ".png") {
			wantEqual(t, name, string(b.Pixels), planesOfPNG(t, sourceFile(t, "saliency/stimuli/"+name)))
		}
		return 1
	})

	fixations := sourceRows(t, "saliency/fixations.csv") // image, subject, index, x, y
	var got, want []string
	for i, f := range fixations {
		x, _ := strconv.ParseFloat(f[3], 64)
		y, _ := strconv.ParseFloat(f[4], 64)
		previous := "NaN"
		if f[2] != "0" {
			previous = fixations[i-1][3]
		}
		want = append(want, fmt.Sprint(f[0], " ", int(x), int(y), " ", previous))
	}
	plan, err = images.NewFixations(t.Context(), []*reader.Dataset{ds}, sample.Options{BatchSize: 1}, images.Options{})
	check(t, err)
	eachBatch(t, plan, len(fixations), func(b *images.Batch) int {
		got = append(got, fmt.Sprintf("%s %d %d %.1f", b.Names[0], b.X[0], b.Y[0], b.XHist[0]))
		return 1
	})
	slices.Sort(got)
	slices.Sort(want)
	wantEqual(t, "fixations", got, want)
}

// resizedTemplate returns the centerbias of an image by nearest neighbours.
func resizedTemplate(t *testing.T, height, width int) (logs []float64) {
	t.Helper()
	template, err := npy.Parse(sourceFile(t, "saliency/template.npy"))
	check(t, err)
	nearest := func(i, in, out int) int { return int(float64(float64(i)*(float64(in-1)/float64(out-1))) + 0.5) }
	sum := 0.0
	for y := range height {
		for x := range width {
			v := template.Values[nearest(y, template.Shape[0], height)*template.Shape[1]+nearest(x, template.Shape[1], width)]
			logs, sum = append(logs, v), sum+math.Exp(v)
		}
	}
	for i := range logs {
		logs[i] -= math.Log(sum)
	}
	return logs
}

func planesOfPNG(t *testing.T, file []byte) string {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(file))
	check(t, err)
	var red, green, blue []byte
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			r, g, b, _ := picture.At(x, y).RGBA()
			red, green, blue = append(red, byte(r>>8)), append(green, byte(g>>8)), append(blue, byte(b>>8))
		}
	}
	return string(slices.Concat(red, green, blue))
}
