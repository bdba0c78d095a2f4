package sample_test

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
)

func TestCheckpointFitsOnlyItsOwnPlan(t *testing.T) {
	seed := int64(5)
	variants := []sample.Options{
		{}, {Seed: 1}, {BatchSize: 8}, {DropShort: true}, {NoShuffle: true}, {Replace: true}, {ShardWindow: 2}, {ShardWindow: 3},
		{MergeBy: "time"}, {MergeBy: "id"}, {MergeBy: "id", Reverse: true}, {Where: "logp > 1"}, {Where: "logp >= 1"},
		{Split: sample.Val, ValFraction: 0.5}, {Split: sample.Train, ValFraction: 0.5}, {Split: sample.Train, ValFraction: 0.4},
		{Split: sample.Train, ValFraction: 0.4, SplitSeed: &seed}, {Weights: []float64{1, 2}}, {Weights: []float64{2, 1}},
		{EpochSize: 50}, {Ratio: 0.5}, {BucketBy: []string{"height"}}, {BucketBy: []string{"colour"}},
		{MaxTokens: 200, Length: "name"}, {MaxTokens: 300, Length: "name"}, {MaxTokens: 300, Length: "logp"},
	}
	for i, made := range variants {
		checkpoint := mustPlan(t, datasets[:2], made).First(1).End()
		for j, opts := range variants {
			opts.Resume = &checkpoint
			if _, err := sample.New(t.Context(), datasets[:2], opts); i == j && err != nil || i != j && !errors.Is(err, sample.ErrCheckpoint) {
				t.Errorf("made with %q and resumed with variant %d: %v", checkpoint.Options, j, err)
			}
		}
	}

	checkpoint := mustPlan(t, datasets[:2], sample.Options{Seed: 7}).Start()
	_, err := sample.New(t.Context(), datasets[:2], sample.Options{Seed: 8, Resume: &checkpoint})
	if err == nil || !strings.Contains(err.Error(), "other options: seed=7, where this run has seed=8") {
		t.Errorf("another seed gives %v", err)
	}
	for _, others := range [][]*reader.Dataset{datasets[:1], {datasets[1], datasets[0]}, {datasets[0], datasets[2]}} {
		if _, err := sample.New(t.Context(), others, sample.Options{Seed: 7, Resume: &checkpoint}); !errors.Is(err, sample.ErrCheckpoint) {
			t.Errorf("other datasets give %v", err)
		}
	}
}

func TestCheckpointSurvivesWhatLeavesTheBatchesAlone(t *testing.T) {
	plan := mustPlan(t, datasets[:1], sample.Options{Where: "logp > 1 and height < 3", BucketBy: []string{"colour"}})
	checkpoint := plan.First(1).End()
	elsewhere, err := create(filepath.Join(t.TempDir(), "copy"), 0, sizes[0])
	if err != nil {
		t.Fatal(err)
	}
	defer elsewhere.Close()
	names, err := elsewhere.Select("name")
	if err != nil {
		t.Fatal(err)
	}
	resumed := mustPlan(t, []*reader.Dataset{names}, sample.Options{
		Where: `HEIGHT<3 AND "logp">1`, BucketBy: []string{"Colour"}, BatchSize: sample.DefaultBatchSize, Ratio: 1,
		Workers: 1, Prefetch: 1, Tail: sample.Drop, Resume: &checkpoint,
	})
	if got, want := stepsOf(resumed), stepsOf(plan)[1:]; len(want) == 0 || !slices.EqualFunc(got, want, sameBatch) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// FuzzCheckpoint checks that any text is refused, or continues the unbroken run
// from where it says.
func FuzzCheckpoint(f *testing.F) {
	opts := sample.Options{BatchSize: 10, World: 2, Tail: sample.Keep}
	good, err := json.Marshal(mustPlan(f, datasets[:1], opts).First(2).End())
	if err != nil {
		f.Fatal(err)
	}
	for _, change := range [][2]string{
		{"", ""}, {`"batch":4`, `"batch":-1`}, {`"batch":4`, `"batch":9223372036854775807`}, {`"batch":4`, `"batch":1.5`},
		{`"batch":4,`, ``}, {`"epoch":0`, `"epoch":null`}, {`"epoch":0`, `"epoch":9223372036854775807,"world":3`},
		{string(good), "{}"}, {string(good), "null"}, {string(good), "[]"}, {"}", ""},
	} {
		f.Add(strings.Replace(string(good), change[0], change[1], 1))
	}
	f.Fuzz(func(t *testing.T, text string) {
		resumed, unbroken := opts, sample.Options{BatchSize: opts.BatchSize}
		resumed.Resume = new(sample.Checkpoint)
		err := resumed.Resume.UnmarshalJSON([]byte(text))
		var plan *sample.Plan[sample.Batch]
		if err == nil {
			plan, err = sample.New(t.Context(), datasets[:1], resumed)
		}
		if err != nil {
			if !errors.Is(err, sample.ErrCheckpoint) {
				t.Fatalf("the error %q is not ErrCheckpoint", err)
			}
			return
		}
		var said struct {
			Epoch *int
			Batch *int64
		}
		if err := json.Unmarshal([]byte(text), &said); err != nil || said.Epoch == nil || said.Batch == nil {
			t.Skip("a later null for the same name hides the number")
		}
		unbroken.Epoch = *said.Epoch
		want := slices.DeleteFunc(stepsOf(mustPlan(t, datasets[:1], unbroken)), func(s step) bool {
			return s.Number < *said.Batch || (s.Number-*said.Batch)%2 == 1
		})
		if got := stepsOf(plan); !slices.EqualFunc(got, want, sameBatch) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestOtherJSONIsNoCheckpoint(t *testing.T) {
	for _, text := range []string{
		`{}`, `[]`, `{"epoch":1,"batch":2}`, `{"epoch":1,"data":"d","options":"o"}`, `{"epoch":null,"batch":2,"data":"d","options":"o"}`,
	} {
		if err := json.Unmarshal([]byte(text), new(sample.Checkpoint)); !errors.Is(err, sample.ErrCheckpoint) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}
