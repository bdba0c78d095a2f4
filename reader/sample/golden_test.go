package sample_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
)

// TestGoldenOrders pins the order for given seeds, which users are promised for
// good. So there is no flag that rewrites the file: add lines, and change none.
//
// A line holds the datasets, the options, the first items and a digest of the epoch.
func TestGoldenOrders(t *testing.T) {
	data, err := os.ReadFile("testdata/orders.golden")
	if err != nil {
		t.Fatal(err)
	}
	named := map[string][]*reader.Dataset{
		"small": datasets[:1], "large": datasets[4:], "mixed": {datasets[0], datasets[1], datasets[4]},
		"shards": {hollow(t, 50, 40)}, "billion": {hollow(t, 1000, 1_000_000)},
	}
	for line := range strings.Lines(string(data)) {
		fields := strings.Split(strings.TrimSpace(line), " | ")
		name, items, _ := strings.Cut(fields[0], " ")
		var opts sample.Options
		if err := json.Unmarshal([]byte(fields[1]), &opts); err != nil {
			t.Fatal(err)
		}
		view := sample.View[sample.Batch]{Name: "rows", Fill: fillNothing}
		if items != "" {
			view.Round, view.Counts = 2, [][]int64{nil}
			for row := range named[name][0].Len() {
				view.Counts[0] = append(view.Counts[0], row%4*100)
			}
		}
		plan, err := sample.NewView(t.Context(), named[name], opts, view)
		if err != nil {
			t.Fatal(err)
		}
		steps, digest := stepsOf(plan.First(500)), sha256.New()
		for _, s := range steps {
			fmt.Fprintln(digest, s.Number, s.Items, s.Random, s.Checkpoint.Options)
		}
		var first []string
		for _, it := range itemsOf(steps)[:6] {
			first = append(first, fmt.Sprint(it.Row))
		}
		got := fmt.Sprintf("%s | %s | %s | %x\n", fields[0], fields[1], strings.Join(first, " "), digest.Sum(nil)[:8])
		if got != line {
			t.Errorf("the order has changed:\n got %swant %s", got, line)
		}
	}
}

func TestCheckpointsOfEarlierReleasesStillResume(t *testing.T) {
	const saved = `{"epoch":2,"batch":5,"data":"e8b353398a92e0038c0ac56b2208292b","options":"as=rows; batch-size=32; seed=7"}`
	opts := sample.Options{Seed: 7}
	if err := json.Unmarshal([]byte(saved), &opts.Resume); err != nil {
		t.Fatal(err)
	}
	if start := mustPlan(t, []*reader.Dataset{hollow(t, 50, 40)}, opts).Start(); start.Epoch != 2 || start.Batch != 5 {
		t.Errorf("it starts at %+v", start)
	}
}
