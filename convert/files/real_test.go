package files_test

import (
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
