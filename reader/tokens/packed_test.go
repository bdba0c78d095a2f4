package tokens_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sheaf/sheaf/format"
	ct "github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/reader/tokens"
	"github.com/sheaf/sheaf/writer"
)

func TestPackedValues(t *testing.T) {
	rows := table([]int64{5, 6, 7}, nil, []int64{8, 9}, []int64{1, 2, 3, 4, 5})
	labels := rows.AddColumn(format.Field{Name: "labels", Type: format.ListOf(format.Int32)})
	for _, list := range [][]int32{{15, -100, 17}, {}, {18, 19}, {11, 12, 13, 14, 15}} {
		format.AppendList(labels, list)
	}
	sets := []*reader.Dataset{ct.Write(t, rows, writer.Options{})}
	for pack, want := range map[tokens.Pack]string{
		tokens.Split: "[5 6 7 8 9 1 2 3 4 5 99 99] [0 1 2 0 0 0 1 2 0 1 0 0] [-100 -100 17 -100 -100 -100 12 13 -100 15 -100 -100]",
		tokens.Fit:   "[1 2 3 4 5 6 7 5 8 9 99 99] [0 1 2 3 0 1 2 0 0 1 0 0] [-100 12 13 14 -100 -100 17 -100 -100 19 -100 -100]",
	} {
		opts := tokens.PackedOptions{Options: tokens.Options{PadID: 99}, Context: 4, Pack: pack}
		var got string
		for b, err := range ct.Must(tokens.NewPacked(t.Context(), sets, sample.Options{NoShuffle: true}, opts)).Load(t.Context()) {
			got += fmt.Sprint(ct.Must(b, err).InputIDs, b.PositionIDs, b.Labels)
		}
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", pack, got, want)
		}
	}
}

// numbered returns documents whose tokens count up from 1, and the number of each token's document.
func numbered(t *testing.T, documents int, random *rand.Rand) (*reader.Dataset, []int) {
	lists, owners := make([][]int64, documents), []int{-1}
	for i := range lists {
		for range int(random.ExpFloat64() * 12) {
			lists[i], owners = append(lists[i], int64(len(owners))), append(owners, i)
		}
	}
	return ct.Write(t, table(lists...), writer.Options{}), owners
}

// sequences returns the sequences of all ranks by batch, without the batches that pad, and the checkpoint after them.
func sequences(ds *reader.Dataset, plan sample.Options, opts tokens.PackedOptions, steps int64, into map[int64][]int32) (end sample.Checkpoint) {
	ctx := context.Background()
	for plan.Rank = range plan.World {
		p := ct.Must(tokens.NewPacked(ctx, []*reader.Dataset{ds}, plan, opts)).First(steps)
		for b, err := range p.Load(ctx) {
			if !ct.Must(b, err).Pad {
				into[b.Number] = append(into[b.Number], b.InputIDs...)
			}
		}
		end = p.End()
	}
	return end
}

func TestPackingGivesEachTokenOnceAcrossWorldsAndStops(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 40 {
		ds, owners := numbered(t, []int{1, 30, 300, 9000}[trial%4], random)
		opts := tokens.PackedOptions{Context: 1 + random.IntN(60), Pack: []tokens.Pack{tokens.Split, tokens.Fit}[random.IntN(2)]}
		plan := sample.Options{BatchSize: 1 + random.IntN(40), Seed: random.Int64(), World: 1, Where: "target != 7"}
		whole, resumed := map[int64][]int32{}, map[int64][]int32{}
		sequences(ds, plan, opts, 1<<40, whole)
		for _, steps := range []int64{random.Int64N(4), random.Int64N(4), 1 << 40} {
			plan.World = 1 + random.IntN(4)
			plan.Resume = new(sequences(ds, plan, opts, steps, resumed))
		}
		times, padding, first := make([]int, len(owners)), 0, map[int]int{}
		for number := range int64(len(whole)) {
			if !slices.Equal(whole[number], resumed[number]) || len(whole) != len(resumed) {
				t.Fatalf("trial %d: batch %d differs after a resume", trial, number)
			}
			for i, id := range whole[number] {
				sequence := int(number)*plan.BatchSize + i/opts.Context
				if times[id]++; id == 0 {
					padding++
				} else if at, ok := first[owners[id]]; !ok {
					first[owners[id]] = sequence
				} else if at != sequence && opts.Pack == tokens.Fit && !longer(owners, int(id), opts.Context) {
					t.Fatalf("trial %d: fit cuts document %d, which has room in a sequence", trial, owners[id])
				}
			}
		}
		for id, n := range times[1:] {
			if (n == 1) == (owners[id+1] == 7) || n > 1 {
				t.Fatalf("trial %d: token %d of document %d comes %d times", trial, id+1, owners[id+1], n)
			}
		}
		if opts.Pack == tokens.Split && padding >= opts.Context || len(owners) > 50_000 && padding > len(owners)/50 {
			t.Errorf("trial %d: %+v pads %d tokens with %d", trial, opts, len(owners), padding)
		}
	}
}

// longer reports whether a token's document has more than n tokens.
func longer(owners []int, id, n int) bool {
	start, _ := slices.BinarySearch(owners, owners[id])
	return start+n < len(owners) && owners[start+n] == owners[id]
}

func TestEndlessPackingGivesEachTokenOnceACycle(t *testing.T) {
	ds, owners := numbered(t, 200, rand.New(rand.NewPCG(3, 4)))
	for _, pack := range []tokens.Pack{tokens.Split, tokens.Fit} {
		batches, plan := map[int64][]int32{}, sample.Options{Endless: true, BatchSize: 5}
		for plan.World = 1; plan.World <= 3; plan.World++ {
			plan.Resume = new(sequences(ds, plan, tokens.PackedOptions{Context: 32, Pack: pack}, 10, batches))
		}
		var ids []int32
		for number := range int64(len(batches)) {
			ids = append(ids, slices.DeleteFunc(batches[number], func(id int32) bool { return id == 0 })...)
		}
		cycles := slices.Collect(slices.Chunk(ids, len(owners)-1))
		if len(cycles) < 3 || slices.Equal(cycles[0], cycles[1]) {
			t.Fatalf("%s: there are %d cycles, or two have one order", pack, len(cycles))
		}
		for i, cycle := range cycles {
			if len(slices.Compact(slices.Sorted(slices.Values(cycle)))) != len(cycle) {
				t.Errorf("%s: cycle %d repeats a token", pack, i)
			}
		}
	}
}
