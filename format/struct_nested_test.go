package format_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format"
)

type turn struct {
	Role string  `sheaf:"role"`
	Text *string `sheaf:"text"`
}

type chat struct {
	Turns  []*turn
	Meta   *struct{ Scores map[string][]int8 }
	Ragged [][]int16
	Grid   [2][2]int8 `sheaf:"a, b,tensor<int8, 2x2>"`
	Flat   []int8     `sheaf:",tensor<int8, 1x2>"`
}

func TestNestedStructs(t *testing.T) {
	rows := []chat{
		{},
		{Turns: []*turn{}, Meta: &struct{ Scores map[string][]int8 }{}, Ragged: [][]int16{nil, {}, {1}}},
		{
			Turns: []*turn{nil, {Role: "user"}, {"bot", new("hi")}}, Grid: [2][2]int8{{1, 2}, {3, 4}}, Flat: []int8{5, 6},
			Meta: &struct{ Scores map[string][]int8 }{map[string][]int8{"c": {7}, "a": nil, "b": {}}},
		},
	}
	var b format.Batch
	if err := format.AppendStructs(&b, rows); err != nil || b.Validate() != nil {
		t.Fatal(err, b.Validate())
	}
	const schema = "Turns list<struct<role: string, text: string>>, Meta struct<Scores: map<string, list<int8>>>, " +
		"Ragged list<list<int16>>, a, b tensor<int8, 2x2>, Flat tensor<int8, 1x2>"
	const scores = "[map[key:a value:<nil>] map[key:b value:[]] map[key:c value:[7]]]"
	if got := fmt.Sprint(b.Schema(), b.Column("meta.scores").Value(2)); got != schema+" "+scores {
		t.Errorf("got %s", got)
	}
	if got, err := format.Structs[chat](&b); err != nil || !reflect.DeepEqual(got, rows) {
		t.Errorf("got %+v, %v", got, err)
	}

	type parts struct {
		Turns  []*struct{ Role string }
		Texts  []*string              `sheaf:"turns.text"`
		Scores []struct{ Key string } `sheaf:"meta.scores"`
	}
	want := parts{
		[]*struct{ Role string }{nil, {"user"}, {"bot"}}, []*string{nil, nil, new("hi")},
		[]struct{ Key string }{{"a"}, {"b"}, {"c"}},
	}
	if got, err := format.Structs[parts](&b); err != nil || !reflect.DeepEqual(got[2], want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestNestedStructsThatDoNotMatch(t *testing.T) {
	type tree struct{ Children []tree }
	type taggedTree struct {
		Next *taggedTree `sheaf:",struct<Next: int8>"`
	}
	type badShape struct {
		V []int8 `sheaf:",tensor<int8, 2x>"`
	}
	type part struct {
		V string `sheaf:"v.role"`
	}
	batchOf := func(name string) *format.Batch {
		return format.NewBatch(format.Schema{{Name: "v", Type: parse(t, name)}})
	}
	turns, twice := batchOf("struct<role: string, text: string>"), batchOf("map<int8, int8>")
	if err := format.AppendStructs(twice, []box[[]struct{ Key, Value int8 }]{{make([]struct{ Key, Value int8 }, 2)}}); err != nil {
		t.Fatal(err)
	}
	for want, err := range map[string]error{
		"[]format_test.tree is not supported": schemaError[tree](),
		"taggedTree is not supported":         schemaError[taggedTree](),
		`unknown type "tensor<int8, 2x>"`:     schemaError[badShape](),
		".C: chan int is not supported":       schemaError[box[struct{ C chan int }]](),
		`"Rol" (did you mean "role"?)`:        readError[box[struct{ Rol string }]](turns),
		`does not match column "role"`:        readError[box[struct{ Role int }]](turns),
		"the key 0 comes twice":               readError[box[map[int8]int8]](twice),
		`has no field for column "text"`:      format.AppendStructs(turns, []box[struct{ Role string }]{{}}),
		`only a part of column "v"`:           format.AppendStructs(turns, []part{{}}),
		"field format_test.turn.Text: the":    format.AppendStructs(turns, []box[turn]{{turn{"a", new("\xff")}}}),
		"1 elements where the tensor has 2":   format.AppendStructs(batchOf("tensor<int8, 2>"), []box[[]int8]{{[]int8{1}}}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if turns.Validate() != nil || turns.Len() != 0 {
		t.Errorf("a failure left %d rows: %v", turns.Len(), turns.Validate())
	}
}
