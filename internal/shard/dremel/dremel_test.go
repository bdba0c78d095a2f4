package dremel_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/shard/dremel"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
)

func newBatch(t *testing.T, name string) *format.Batch {
	t.Helper()
	typ, err := format.ParseType(name)
	if err != nil {
		t.Fatal(err)
	}
	return format.NewBatch(format.Schema{{Name: "c", Type: typ}})
}

func allOptional(branch format.Type) *dremel.Levels {
	return dremel.NewLevels(branch, slices.Repeat([]bool{true}, branch.Depth()+1))
}

// The levels are those of Name.Language.Country in figure 3 of the Dremel paper.
func TestThePapersExample(t *testing.T) {
	c := &newBatch(t, "list<struct<language: list<struct<country: string>>>>").Columns[0]
	levels := dremel.NewLevels(c.Type, []bool{false, false, false, false, true})
	want := dremel.Entries{Repetition: []byte{0, 2, 1, 1, 0}, Definition: []byte{3, 2, 1, 3, 1}}
	countries := []string{"us", "gb"}
	err := levels.Assemble(c, want, func(leaf *format.Column, n int) error {
		for ; n > 0; n, countries = n-1, countries[1:] {
			leaf.AppendText(countries[0])
		}
		return nil
	})
	const rows = "[map[language:[map[country:us] map[country:<nil>]]] map[language:[]] map[language:[map[country:gb]]]] " +
		"[map[language:[]]]"
	if got := fmt.Sprint(c.Value(0), c.Value(1)); err != nil || got != rows {
		t.Fatalf("got %s, %v", got, err)
	}
	var got dremel.Entries
	if levels.Shred(&got, c, 0, 2); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// copyByLevels appends rows of a branch to another by way of their levels.
func copyByLevels(dst, src *format.Column, from, to int) error {
	levels := allOptional(src.Type)
	var entries dremel.Entries
	levels.Shred(&entries, src, from, to)
	values, next, _ := dremel.Values(src, from, to)
	return levels.Assemble(dst, entries, func(leaf *format.Column, n int) error {
		for ; n > 0; next++ {
			if !values.IsNull(next) {
				leaf.AppendRange(values, next, next+1)
				n--
			}
		}
		return nil
	})
}

func TestColumnsSurviveShredding(t *testing.T) {
	for seed := range uint64(500) {
		rng := rand.New(rand.NewPCG(seed, 0))
		want := formattest.Batch(rng, formattest.NestedSchema(rng), 30)
		got, cut := format.NewBatch(want.Schema()), rng.IntN(31)
		for i := range want.Columns {
			for _, rows := range [][2]int{{0, cut}, {cut, 30}} {
				err := dremel.Read(&got.Columns[i], func(l *dremel.Leaf, branch *format.Column) error {
					return copyByLevels(branch, l.Branch(&want.Columns[i]), rows[0], rows[1])
				})
				if err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
			}
		}
		if diff := formattest.Diff(want, got); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
	}
}

func appendZeros(leaf *format.Column, n int) error {
	format.Append(leaf, make([]int8, n)...)
	return nil
}

// Levels are either refused, or are exactly those of the rows that they give.
func TestRandomLevels(t *testing.T) {
	rng, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for _, name := range []string{"list<int8>", "list<struct<a: list<int8>>>", "struct<a: tensor<int8, 2>>"} {
		for range 5000 {
			b := newBatch(t, name)
			c, levels := &b.Columns[0], allOptional(b.Columns[0].Type)
			var given, again dremel.Entries
			for range 1 + rng.IntN(3) {
				given.Repetition = append(given.Repetition, byte(rng.IntN(int(levels.MaxRepetition)+2)))
				given.Definition = append(given.Definition, byte(rng.IntN(int(levels.MaxDefinition)+2)))
			}
			if err := levels.Assemble(c, given, appendZeros); errors.Is(err, format.ErrCorrupt) {
				continue
			}
			accepted++
			if levels.Shred(&again, c, 0, c.Len()); b.Validate() != nil || fmt.Sprint(again) != fmt.Sprint(given) {
				t.Fatalf("%s: %v gave rows with the levels %v: %v", name, given, again, b.Validate())
			}
		}
	}
	if accepted < 500 {
		t.Errorf("only %d were accepted", accepted)
	}
}

func TestLeavesThatDisagree(t *testing.T) {
	first := dremel.Entries{Repetition: []byte{0, 1, 0}, Definition: []byte{4, 4, 4}}
	for why, second := range map[string]dremel.Entries{
		"lengths": {Repetition: []byte{0, 0, 1}, Definition: []byte{4, 4, 4}},
		"nulls":   {Repetition: []byte{0, 1, 0}, Definition: []byte{4, 2, 4}},
		"rows":    {Repetition: []byte{0, 1}, Definition: []byte{4, 4}},
	} {
		c := &newBatch(t, "list<struct<a: int8, b: int8>>").Columns[0]
		err := dremel.Read(c, func(l *dremel.Leaf, branch *format.Column) error {
			return allOptional(l.Type).Assemble(branch, map[string]dremel.Entries{"a": first, "b": second}[l.Path[0]], appendZeros)
		})
		if !errors.Is(err, format.ErrCorrupt) {
			t.Errorf("other %s give %v", why, err)
		}
	}
}
