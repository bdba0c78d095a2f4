package convert

import (
	"encoding/json"
	"image"
	"testing"
)

func TestOnlySetFieldsAreHashed(t *testing.T) {
	type dialect struct{ Set, Unset string }
	type options struct {
		Dialect dialect
		Unset   bool
		Empty   []string
		Fill    map[string]string
		Workers int `json:"-"`
	}
	ours := options{Dialect: dialect{Set: "x"}, Empty: []string{}, Fill: map[string]string{"a": ""}, Workers: 2}
	// The settings of other people's sources are hashed whole, as they always were.
	got, err := json.Marshal(setFields([]any{ours, map[string]any{"d": dialect{}}, image.Point{}, nil}, 0))
	if want := `[{"Dialect":{"Set":"x"},"Empty":[],"Fill":{"a":""}},{"d":{}},{"X":0,"Y":0},null]`; string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
