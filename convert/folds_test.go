package convert_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/jsonl"
	ct "github.com/sheaf/sheaf/internal/testutil/converttest"
)

func TestARowKeepsItsFoldHoweverItIsConverted(t *testing.T) {
	var halves [2]string
	for i := range 2000 {
		halves[i/1000] += fmt.Sprintf(`{"meta": {"tags": ["a", "%d"]}, "n": null}`+"\n", i)
	}
	a, b := ct.File(t, "a.jsonl", halves[0]), ct.File(t, "b.jsonl", halves[1])
	want := ct.Values(t, ct.Run(t, jsonl.New([]string{a, b}, jsonl.Options{}), convert.Options{Folds: 4, Workers: 3}).Dataset, "fold")
	dir, opts := t.TempDir(), convert.Options{Folds: 4, Append: true, Workers: 1}
	ct.RunIn(t, dir, jsonl.New([]string{b}, jsonl.Options{}), opts)
	got := ct.Values(t, ct.RunIn(t, dir, jsonl.New([]string{a}, jsonl.Options{}), opts).Dataset, "fold")
	if !slices.Equal(slices.Concat(got[1000:], got[:1000]), want) {
		t.Error("the folds depend on the order of the inputs")
	}
	var sizes [4]int
	for _, fold := range want {
		sizes[fold.(int64)]++
	}
	if slices.Min(sizes[:]) < 420 {
		t.Errorf("the folds have %v rows", sizes)
	}
	opts.Folds = 5
	if _, err := convert.Run(t.Context(), jsonl.New([]string{ct.File(t, "c.jsonl", halves[0][:41])}, jsonl.Options{}), dir, opts); err == nil {
		t.Error("an append may have other folds")
	}
}
