package audio_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format"
	ct "github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/audio"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/writer"
)

func pcm(rate uint32, channels uint16, samples ...int16) []byte {
	var file []byte
	size := uint32(2 * len(samples))
	for _, v := range []any{[]byte("RIFF"), 36 + size, []byte("WAVEfmt "), uint32(16), uint16(1), channels, rate,
		2 * rate * uint32(channels), 2 * channels, uint16(16), []byte("data"), size, samples} {
		file = ct.Must(binary.Append(file, binary.LittleEndian, v))
	}
	return file
}

// clips returns a dataset of the files, sorted by a column turn that counts up in twos from first.
func clips(t *testing.T, first int64, files ...[]byte) *reader.Dataset {
	rows := format.NewBatch(format.Schema{{Name: "turn", Type: format.Int64}, {Name: "wav", Type: format.Binary}})
	for i, file := range files {
		format.Append(&rows.Columns[0], first+2*int64(i))
		rows.Columns[1].AppendBytes(file)
	}
	return ct.Write(t, rows, writer.Options{SortKey: "turn"})
}

func TestBatchesArePaddedAndOfOneKind(t *testing.T) {
	sets := []*reader.Dataset{clips(t, 0, pcm(8000, 1, 16384), pcm(8000, 2, 1<<13, -1<<15), pcm(8000, 1, 0, -1<<14, 1<<12))}
	var got string
	for b, err := range ct.Must(audio.New(t.Context(), sets, sample.Options{NoShuffle: true, BucketBy: []string{"channels"}}, audio.Options{})).Load(t.Context()) {
		got += fmt.Sprintln(ct.Must(b, err).SampleRate, b.Channels, b.Lengths, b.Samples)
	}
	if want := "8000 1 [1 3] [0.5 0 0 0 -0.5 0.125]\n8000 2 [1] [0.25 -1]\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, err := range ct.Must(audio.New(t.Context(), sets, sample.Options{}, audio.Options{})).Load(t.Context()) {
		if err == nil || !strings.Contains(err.Error(), "sample_rate,channels") {
			t.Errorf("mixed channels give %v", err)
		}
	}
}

func TestMaxTokensKeepsTheMergedOrder(t *testing.T) {
	var files [][]byte
	for i := range 40 {
		files = append(files, pcm(8000, 1, make([]int16, 1+i*37%90)...))
	}
	var turns []int64
	sets, batches := []*reader.Dataset{clips(t, 0, files[:20]...), clips(t, 1, files[20:]...)}, 0
	for b, err := range ct.Must(audio.New(t.Context(), sets, sample.Options{MergeBy: "turn", MaxTokens: 300}, audio.Options{})).Load(t.Context()) {
		if turns, batches = append(turns, format.Values[int64](ct.Must(b, err).Other.Column("turn"))...), batches+1; len(b.Samples) > 300 {
			t.Errorf("a batch has %d samples", len(b.Samples))
		}
	}
	if len(turns) != 40 || !slices.IsSorted(turns) || batches > 14 {
		t.Errorf("%d batches have the turns %v", batches, turns)
	}
}

// The FLAC file holds the samples of the WAV file. Any damage to it is an error, or else changes no sample.
func TestFLACEqualsItsWAV(t *testing.T) {
	flac := ct.Must(os.ReadFile("testdata/tone.flac"))
	files := [][]byte{ct.Must(os.ReadFile("testdata/tone.wav")), flac}
	for at := 100; at < len(flac); at += 23 {
		files = append(files, slices.Clone(flac), flac[:at])
		files[len(files)-2][at] ^= 1 << (at % 8)
	}
	sets := []*reader.Dataset{clips(t, 0, files...)}
	var want []float32
	for row := range int64(len(files)) {
		plan := ct.Must(audio.New(t.Context(), sets, sample.Options{NoShuffle: true, BatchSize: 1, Start: row}, audio.Options{}))
		for b, err := range plan.First(1).Load(t.Context()) {
			if row == 0 {
				want = slices.Clone(ct.Must(b, err).Samples)
			} else if err == nil && !slices.Equal(b.Samples, want) || err != nil && (row == 1 || strings.Contains(err.Error(), "panic")) {
				t.Errorf("file %d gives other samples, or %v", row, err)
			}
		}
	}
}
