package files_test

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/files"
	"github.com/sheaf/sheaf/format"
	ct "github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/internal/testutil/testenv"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
)

func TestRealListsMergeBothWays(t *testing.T) {
	var (
		corpora []*reader.Dataset
		want    []float64
	)
	for _, speaker := range []string{"jackson", "nicolas", "theo"} {
		list := testenv.RealData(t, "speech/"+speaker+".csv")
		ds := ct.Run(t, files.New([]string{list}, files.Options{List: true, PathColumn: "wav_filename"}),
			convert.Options{SortBy: "duration"})
		for _, size := range ct.Values(t, ds.Dataset, "wav_filesize") {
			want = append(want, float64(size.(int64)-44)/2/8000) // 16-bit mono at 8 kHz, after a plain header
		}
		corpora = append(corpora, ds.Dataset)
	}
	slices.Sort(want)
	for _, reverse := range []bool{false, true} {
		var got []float64
		for b, err := range ct.Must(sample.New(t.Context(), corpora,
			sample.Options{MergeBy: "duration", Reverse: reverse})).Load(t.Context()) {
			got = append(got, format.Values[float64](ct.Must(b, err).Column("duration"))...)
		}
		if len(got) == 0 || !slices.Equal(got, want) {
			t.Errorf("reverse %v:\n got %v\nwant %v", reverse, got, want)
		}
		slices.Reverse(want)
	}
}

func TestRealDurations(t *testing.T) {
	table := testenv.RealData(t, "audio/durations.json")
	var want map[string]struct {
		Rate    float64 `json:"sample_rate"`
		Frames  float64 `json:"frames"`
		Decoded float64 `json:"mpg123_frames"` // Without a Xing tag, libsndfile only guesses.
	}
	ct.Must(0, json.Unmarshal(ct.Must(os.ReadFile(table)), &want))
	ds := ct.Run(t, files.New([]string{filepath.Dir(table)}, files.Options{}), convert.Options{})
	names, got := ct.Values(t, ds.Dataset, "name"), ct.Values(t, ds.Dataset, "duration")
	for name, w := range want {
		if seconds := got[slices.Index(names, any(name))]; seconds != cmp.Or(w.Decoded, w.Frames)/w.Rate {
			t.Errorf("%s: %v s; want %+v", name, seconds, w)
		}
	}
}
