package windows_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/midi"
	ct "github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/internal/testutil/testenv"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/reader/windows"
)

const opening = "000000000000"

// corpus is MIDI text as pieces of lines, the plain twin of a dataset.
type corpus [][]string

func parse(text string) (c corpus) {
	for _, line := range strings.Fields(text) {
		if line == opening {
			c = append(c, nil)
		} else {
			c[len(c)-1] = append(c[len(c)-1], line)
		}
	}
	return c
}

// window returns n tokens from the opening of a piece, and the latest tick among their notes.
func (c corpus) window(piece, n, shift int) (tokens []int32, latest int) {
	for ; len(tokens) < n; piece++ {
		tokens = append(tokens, 11, 10)
		for _, line := range c[piece%len(c)] {
			if len(tokens) >= n {
				break
			}
			start, end := ct.Must(strconv.Atoi(line[4:8]))+shift, ct.Must(strconv.Atoi(line[8:]))+shift
			for _, digit := range fmt.Sprintf("%s%04d%04d", line[:4], start, end) {
				tokens = append(tokens, digit-'0')
			}
			tokens, latest = append(tokens, 10), max(latest, start, end)
		}
	}
	return tokens[:n], latest
}

func randomText(seed uint64, pieces, ticks int) string {
	var text strings.Builder
	rng := rand.New(rand.NewPCG(seed, 0))
	for range pieces {
		fmt.Fprintln(&text, opening)
		for range rng.IntN(6) {
			fmt.Fprintf(&text, "%02d%02d%04d%04d\n", 20+rng.IntN(80), rng.IntN(100), rng.IntN(ticks), rng.IntN(ticks))
		}
	}
	return text.String()
}

func datasets(t *testing.T, texts ...string) (all []*reader.Dataset) {
	for _, text := range texts {
		all = append(all, ct.Run(t, midi.New([]string{ct.File(t, "a.txt", text)}, midi.Options{}), convert.Options{ShardSize: int64(len(text))/4 + 1}).Dataset)
	}
	return all
}

// check holds every window against the text, and counts the windows by shift.
func check(t *testing.T, texts []string, all []*reader.Dataset, plan sample.Options, opts windows.Options) map[int32]int {
	t.Helper()
	var corpora []corpus
	for _, text := range texts {
		corpora = append(corpora, parse(text))
	}
	shifts := map[int32]int{}
	for b, err := range ct.Must(windows.New(t.Context(), all, plan, opts)).Load(t.Context()) {
		for i, shift := range ct.Must(b, err).Shifts {
			want, latest := corpora[b.Datasets[i]].window(int(b.Rows[i]), opts.Context+1, int(shift))
			if x, y := b.Row(i); !slices.Equal(x, want[:opts.Context]) || !slices.Equal(y, want[1:]) || latest > 9999 {
				t.Fatalf("the window at piece %d, shifted by %d:\n   x %v\n   y %v\nwant %v", b.Rows[i], shift, x, y, want)
			}
			shifts[shift]++
		}
	}
	return shifts
}

func TestWindowsSpellTheText(t *testing.T) {
	texts := []string{randomText(1, 20, 10000), randomText(2, 3, 3073)}
	all := datasets(t, texts...)
	for _, context := range []int{1, 2, 13, 14, 15, 16, 100, 1000} { // The last wraps more than once.
		for _, cache := range []int64{0, 1, -1} { // room for all pieces, for some and for none
			check(t, texts, all, sample.Options{BatchSize: 7}, windows.Options{Context: context, Windows: 40, TimeShift: 0.7, CacheSize: cache})
		}
	}
	check(t, []string{opening}, datasets(t, opening), sample.Options{}, windows.Options{Context: 9})
}

func TestRealSongs(t *testing.T) {
	text := string(ct.Must(os.ReadFile(testenv.RealData(t, "midi/songs.split.txt"))))
	if shifts := check(t, []string{text}, datasets(t, text), sample.Options{}, windows.Options{Context: 8192, Windows: 100, TimeShift: 1}); shifts[768]+shifts[1536] != 100 {
		t.Errorf("shifts %v", shifts)
	}
}

func TestShiftOdds(t *testing.T) {
	for _, c := range []struct {
		end  int
		p    float64
		want [3]int // of 2,000 windows: not shifted, by 768, by 1,536
	}{
		{96, 0, [3]int{2000, 0, 0}},
		{96, 0.5, [3]int{1000, 500, 500}},
		{9999 - 1536, 1, [3]int{0, 1000, 1000}},
		{9999 - 768, 1, [3]int{1000, 1000, 0}},
		{9999 - 767, 1, [3]int{2000, 0, 0}},
	} {
		// The second note is beyond the window, so it does not hold the shift back.
		text := fmt.Sprintf("%s\n60800000%04d\n608099999999\n", opening, c.end)
		shifts := check(t, []string{text}, datasets(t, text), sample.Options{}, windows.Options{Context: 14, Windows: 2000, TimeShift: c.p})
		for i, want := range c.want {
			if got := shifts[int32(768*i)]; got < want*85/100 || got > want*115/100 {
				t.Errorf("a note to %d with P = %v: shifts %v, want about %v", c.end, c.p, shifts, c.want)
			}
		}
	}
}

func TestPiecesAreDrawnUniformly(t *testing.T) {
	text := opening + "\n" + strings.Repeat("608000000096\n", 500) + opening + "\n" + opening + "\n608000000096\n"
	var counts [3]int
	for step := range ct.Must(windows.New(t.Context(), datasets(t, text), sample.Options{}, windows.Options{Windows: 3000})).Steps() {
		for _, row := range step.Rows {
			counts[row]++
		}
	}
	if counts[0]+counts[1]+counts[2] != 3000 || slices.Min(counts[:]) < 900 {
		t.Errorf("the pieces were drawn %v times", counts)
	}
}

func TestWindowsStayOnTheirSideOfASplit(t *testing.T) {
	var text string
	for pitch := 20; pitch < 40; pitch++ {
		text += fmt.Sprintf("%s\n%d8000000096\n", opening, pitch)
	}
	sides, all := map[int32]sample.Split{}, datasets(t, text)
	for _, side := range []sample.Split{sample.Train, sample.Val} {
		plan := ct.Must(windows.New(t.Context(), all, sample.Options{Split: side, ValFraction: 0.3}, windows.Options{Context: 15 * 20}))
		for b, err := range plan.Load(t.Context()) {
			for piece := range slices.Chunk(ct.Must(b, err).X, 15) {
				if pitch := 10*piece[2] + piece[3]; sides[pitch] == "" {
					sides[pitch] = side
				} else if sides[pitch] != side {
					t.Fatalf("the piece with pitch %d is on both sides", pitch)
				}
			}
		}
	}
	if len(sides) != 20 {
		t.Errorf("%d of 20 pieces were seen", len(sides))
	}
}

func TestRanksAndResumeKeepTheShifts(t *testing.T) {
	all := datasets(t, randomText(3, 30, 3073))
	load := func(plan sample.Options) (batches []string) {
		plan.BatchSize = 4
		for b, err := range ct.Must(windows.New(t.Context(), all, plan, windows.Options{Context: 40, Windows: 24, TimeShift: 0.5})).Load(t.Context()) {
			batches = append(batches, fmt.Sprint(ct.Must(b, err).X))
		}
		return batches
	}
	whole := load(sample.Options{})
	if got := load(sample.Options{Start: 2, Rank: 1, World: 2, Workers: 1}); !slices.Equal(got, []string{whole[3], whole[5]}) {
		t.Error("rank 1 of 2, from batch 2, has other windows than batches 3 and 5")
	}
	if slices.Equal(load(sample.Options{Epoch: 1}), whole) {
		t.Error("two epochs are the same")
	}
}

func TestImpossibleWindows(t *testing.T) {
	some := datasets(t, randomText(4, 2, 100))
	for _, opts := range []windows.Options{{Context: -1}, {Context: 1 << 30}, {Windows: -1}, {TimeShift: 1.5}} {
		if _, err := windows.New(t.Context(), some, sample.Options{}, opts); err == nil {
			t.Errorf("%+v was accepted", opts)
		}
	}
	if _, err := windows.New(t.Context(), some, sample.Options{Where: "num_tokens < 0"}, windows.Options{Windows: 1}); err == nil {
		t.Error("windows of no kept pieces")
	}
	if _, err := windows.New(t.Context(), datasets(t, "\n"), sample.Options{}, windows.Options{}); err == nil || !strings.Contains(err.Error(), "no piece") {
		t.Errorf("windows of no pieces: %v", err)
	}
}
