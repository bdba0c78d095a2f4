package midi_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format/midi"
)

func TestMalformedLines(t *testing.T) {
	for line, want := range map[string]string{
		"60800000009":   "has 11 digits",
		"6080000000960": "has 13 digits",
		"6080000O0096":  "holds more than digits",
		"60 80 0 96":    "holds more than digits",
		"-60800000096":  "holds more than digits",
	} {
		_, err := midi.ParseText([]byte("000000000000\r\n\r608000000096\n" + line + "\n"))
		var bad *midi.LineError
		if !errors.As(err, &bad) || bad.Line != 4 || !strings.Contains(bad.Reason, want) {
			t.Errorf("%q: %v; want line 4 and %q", line, err, want)
		}
	}
}

func TestDecode(t *testing.T) {
	piece := []midi.Note{{60, 80, 0, 96}, {99, 99, 9999, 9999}}
	tokens := midi.Encode(nil, piece)
	for n := range len(tokens) + 1 {
		var want [][]midi.Note
		if n > 0 { // A line counts once its digits are there.
			want = [][]midi.Note{append([]midi.Note(nil), piece[:(n-1)/13]...)}
		}
		if got, err := midi.Decode(tokens[:n]); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("the first %d tokens: %v, %v; want %v", n, got, err, want)
		}
	}
	for _, bad := range [][]int32{{12}, {-1}, {1, 2, 10}, {11, 11, 10}} {
		if _, err := midi.Decode(bad); err == nil {
			t.Errorf("%v was decoded", bad)
		}
	}
}

func TestDraw(t *testing.T) {
	ln := func(p float64) float32 { return float32(math.Log(p)) + 50 }
	logits := []float32{ln(0.1), ln(0.4), ln(0), ln(0.2), ln(0.2), ln(0.1)}
	for opts, want := range map[midi.DrawOptions][]float64{
		{}:                          {0.1, 0.4, 0, 0.2, 0.2, 0.1},
		{TopK: 1}:                   {0, 1, 0, 0, 0, 0},
		{TopK: 2}:                   {0, 2. / 3, 0, 1. / 3, 0, 0},
		{TopK: 3, Temperature: 0.5}: {0, 4. / 6, 0, 1. / 6, 1. / 6, 0},
		{Temperature: 1e-300}:       {0, 1, 0, 0, 0, 0},
	} {
		const draws = 10000
		rng, got := rand.New(rand.NewPCG(1, 2)), make([]float64, len(logits))
		for range draws {
			token, err := midi.Draw(rng, logits, opts)
			if err != nil {
				t.Fatal(err)
			}
			got[token] += 1. / draws
		}
		if !slices.EqualFunc(got, want, func(g, w float64) bool { return math.Abs(g-w) <= min(w, 0.02) }) {
			t.Errorf("%+v: shares %.3f, want %.3f", opts, got, want)
		}
	}
	for _, bad := range [][]float32{nil, {ln(0)}, {1, ln(-1)}, {ln(math.Inf(1))}} {
		if _, err := midi.Draw(nil, bad, midi.DrawOptions{}); err == nil {
			t.Errorf("drew from %v", bad)
		}
	}
	for _, bad := range []midi.DrawOptions{{TopK: -1}, {Temperature: -1}, {Temperature: math.NaN()}} {
		if _, err := midi.Draw(nil, logits, bad); err == nil {
			t.Errorf("drew with %+v", bad)
		}
	}
}

func FuzzParseText(f *testing.F) {
	f.Add([]byte("000000000000\n608000000096\n000000000000\n000000000000\n999999999999\n"))
	f.Add([]byte("\uFEFF608000000096 \r\n\r\t000000000000"))
	f.Fuzz(func(t *testing.T, text []byte) {
		pieces, err := midi.ParseText(text)
		if err != nil {
			return
		}
		var clean []byte
		var tokens []int32
		for _, piece := range pieces {
			clean, tokens = midi.AppendText(clean, piece), midi.Encode(tokens, piece)
		}
		if spelled, _ := midi.DecodeText(tokens); string(spelled) != string(clean) {
			t.Fatalf("the tokens spell %q, want %q", spelled, clean)
		}
		if again, err := midi.ParseText(clean); err != nil || !reflect.DeepEqual(again, pieces) {
			t.Fatalf("%v became %v, %v", pieces, again, err)
		}
	})
}

func ExampleEncode() {
	piece := []midi.Note{{Pitch: 60, Velocity: 80, Start: 96, End: 1234}}
	fmt.Printf("%s", midi.AppendText(nil, piece))
	fmt.Println(midi.Encode(nil, piece))
	// Output:
	// 000000000000
	// 608000961234
	// [11 10 6 0 8 0 0 0 9 6 1 2 3 4 10]
}

func ExampleDraw() {
	rng := rand.New(rand.NewPCG(7, 0))
	logits := []float32{0.1, 0.3, 9.5, 0.2}
	token, err := midi.Draw(rng, logits, midi.DrawOptions{TopK: 2, Temperature: 0.8})
	fmt.Println(token, err)
	// Output: 2 <nil>
}
