package audio_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/files"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/audio"
	"github.com/sheaf/sheaf/writer"
)

func TestTotalSeconds(t *testing.T) {
	for _, c := range []struct {
		kind, column string
		values       []float64
		want         float64
		ok           bool
	}{
		{"files", "duration", []float64{1.5, 2}, 3.5, true},
		{"files", "duration", nil, 0, true},
		{"files", "duration", []float64{1, math.NaN()}, 0, false},
		{"files", "duration", []float64{-1}, 0, false},
		{"files", "length", []float64{1}, 0, false},
		{"csv", "duration", []float64{1}, 0, false},
	} {
		rows := format.NewBatch(format.Schema{{Name: c.column, Type: format.Float64}})
		format.Append(&rows.Columns[0], c.values...)
		rows.Columns[0].AppendNull()
		got, ok, err := audio.TotalSeconds(t.Context(), converttest.Write(t, rows, writer.Options{Kind: c.kind}))
		if got != c.want || ok != c.ok || err != nil {
			t.Errorf("%+v: got %v, %t, %v", c, got, ok, err)
		}
	}
}

func ExampleTotalSeconds() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "speech")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	clips := []string{"../../testdata/speech/low_two.wav", "../../testdata/speech/high_two.wav"}
	if _, err := convert.Run(ctx, files.New(clips, files.Options{}), dir, convert.Options{}); err != nil {
		log.Fatal(err)
	}

	ds, err := reader.Open(ctx, dir, reader.Options{Columns: []string{"data"}})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()
	seconds, ok, err := audio.TotalSeconds(ctx, ds)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f s, %t\n", seconds, ok)
	// Output: 0.145 s, true
}
