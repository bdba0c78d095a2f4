package format_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
)

func parse(t *testing.T, name string) format.Type {
	t.Helper()
	typ, err := format.ParseType(name)
	if err != nil {
		t.Fatal(err)
	}
	return typ
}

func TestNestedTypeNames(t *testing.T) {
	for name, want := range map[string]format.Type{
		"list<list<int8>>":          format.ListOf(format.ListOf(format.Int8)),
		"map<string, decimal(9,2)>": format.MapOf(format.String, format.Decimal(9, 2)),
		"tensor<float32, 4x6>":      format.TensorOf(format.Float32, 4, 6),
		`struct<Role: string, "a, b>": date, "": bool, "\n": bool>`: format.StructOf(
			format.Field{Name: "Role", Type: format.String}, format.Field{Name: "a, b>", Type: format.Date},
			format.Field{Type: format.Bool}, format.Field{Name: "\n", Type: format.Bool}),
	} {
		if got := parse(t, name); got != want || want.String() != name {
			t.Errorf("%s was read as %s and is written as %s", name, got, want)
		}
	}
	if got := parse(t, " STRUCT < A:Map<INT8,Tensor<Bool,2X3>> > ").String(); got != "struct<A: map<int8, tensor<bool, 2x3>>>" {
		t.Errorf("got %s", got)
	}
	for _, name := range []string{
		"struct<>", "struct<a: int8, a: int8>", "struct<a int8>", `struct<"\xff": int8>`, "struct<a: int8,>", "list<int8>>",
		"map<list<int8>, int8>", "map<int8>", "tensor<int8>", "tensor<int8, 0>", "tensor<int8, 2x>", "set<int8>",
		"tensor<int64, 65536x65536>", "tensor<tensor<int8, 65536>, 65536>",
	} {
		if typ, err := format.ParseType(name); err == nil {
			t.Errorf("%s was read as %s", name, typ)
		}
	}
}

func TestNestingLimits(t *testing.T) {
	lists := func(n int) string { return strings.Repeat("list<", n) + "int8" + strings.Repeat(">", n) }
	deepest := parse(t, lists(format.MaxDepth))
	if deepest.Depth() != format.MaxDepth || format.ListOf(deepest).Valid() {
		t.Errorf("%s has depth %d, or can be nested further", deepest, deepest.Depth())
	}
	for _, n := range []int{format.MaxDepth + 1, 1e6} {
		if _, err := format.ParseType(lists(n)); err == nil || !strings.Contains(err.Error(), "more than 32 deep") {
			t.Errorf("%d lists: %.200v", n, err)
		}
	}
	wide := format.Int8
	for wide.Leaves() < format.MaxColumns {
		wide = format.StructOf(format.Field{Name: "a", Type: wide}, format.Field{Name: "b", Type: wide})
	}
	if format.MapOf(format.Int8, wide).Valid() || (format.Schema{{"a", wide}, {"b", format.Int8}}).Validate() == nil {
		t.Error("more leaves than MaxColumns were accepted")
	}
}

func FuzzParseType(f *testing.F) {
	f.Add(`struct<a: map<string, tensor<decimal(9,2), 2x3>>, "b c": list<date>>`)
	f.Fuzz(func(t *testing.T, name string) {
		if typ, err := format.ParseType(name); err == nil && parse(t, typ.String()) != typ {
			t.Errorf("%q is written as %s, which is another type", name, typ)
		}
	})
}

// The twin of each operation is the same one on a slice of Go values.
func TestNestedColumnsAgreeWithValues(t *testing.T) {
	values := func(c *format.Column) (rows []string) {
		for i := range c.Len() {
			rows = append(rows, fmt.Sprintf("%#v", c.Value(i)))
		}
		return rows
	}
	var got format.Batch // reused across schemas
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 1))
		src := formattest.Batch(rng, formattest.NestedSchema(rng), 12)
		rows := []int{11, 0, 3, 3, rng.IntN(12)}
		got.Reset(src.Schema())
		got.AppendRows(src, rows)
		got.AppendRange(src, 2, 9)
		got.Truncate(10)
		got.AppendRows(src, rows[:1])
		if err := got.Validate(); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for i := range src.Columns {
			c, all, size := &src.Columns[i], values(&src.Columns[i]), 0
			var want []string
			for _, row := range append(slices.Clone(rows), 2, 3, 4, 5, 6, 11) {
				want, size = append(want, all[row]), size+c.Size(row, row+1)
			}
			if !slices.Equal(values(&got.Columns[i]), want) || got.Columns[i].Size(0, 11) != size || parse(t, c.Type.String()) != c.Type {
				t.Fatalf("seed %d: %s differs", seed, c.Type)
			}
		}
	}
}

func TestTensorsAreOneBlock(t *testing.T) {
	flat, nested := format.NewColumn(format.Field{Type: parse(t, "tensor<int8, 2x2>")}),
		format.NewColumn(format.Field{Type: parse(t, "tensor<tensor<int8, 2>, 2>")})
	flat.AppendNull()
	format.AppendList(flat, []int8{1, 2, 3, 4})
	nested.AppendNull()
	format.AppendList(nested.Elems, []int8{1, 2})
	format.AppendList(nested.Elems, []int8{3, 4})
	nested.EndRow()
	for _, c := range []*format.Column{flat, nested} {
		got := fmt.Sprint(c.Shape(), format.Values[int8](c), format.List[int8](c, 1), c.Value(0), c.Value(1))
		if want := "[2 2 2] [0 0 0 0 1 2 3 4] [1 2 3 4] <nil> [[1 2] [3 4]]"; got != want {
			t.Errorf("%s: got %s, want %s", c.Type, got, want)
		}
	}
}

func TestValidateNested(t *testing.T) {
	for _, test := range []struct {
		typ, want string
		build     func(c *format.Column)
	}{
		{"struct<a: int8, b: int8>", `"b" has 0 rows`, func(c *format.Column) { c.Children[0].AppendNull() }},
		{"struct<a: int8>", "must be the fields", func(c *format.Column) { c.Children[0].Name = "b" }},
		{"struct<a: int8>", `its field "a" is not`, func(c *format.Column) {
			format.Append(&c.Children[0], int8(1))
			c.Nulls = []bool{true}
		}},
		{"tensor<int8, 2>", "row 0 has 1 elements", func(c *format.Column) { format.AppendList(c, []int8{1}) }},
		{"tensor<int8, 1>", "its elements are not", func(c *format.Column) {
			format.AppendList(c, []int8{1})
			c.Nulls = []bool{true}
		}},
		{"map<int8, int8>", "row 1 has a null key", func(c *format.Column) {
			c.EndRow()
			c.Elems.AppendNull()
			c.EndRow()
		}},
	} {
		b := format.NewBatch(format.Schema{{Name: "c", Type: parse(t, test.typ)}})
		test.build(&b.Columns[0])
		if err := b.Validate(); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", test.typ, err, test.want)
		}
	}
}

func TestPaths(t *testing.T) {
	schema := format.Schema{
		{Name: "meta", Type: parse(t, "struct<lang: string, n: int8, a.b: struct<c: int8>, tags: map<string, int8>>")},
		{Name: "meta.n", Type: format.Bool},
		{Name: "turns", Type: parse(t, "list<struct<role: string, text: string>>")},
	}
	b := formattest.Batch(rand.New(rand.NewPCG(3, 4)), schema, 50)
	field := func(v any, name string) any {
		fields, _ := v.(map[string]any)
		return fields[name]
	}
	for _, test := range []struct {
		name, found, pruned string
		pick                func(v any) any
	}{
		{"META.Lang", "meta.lang string", "struct<lang: string>", func(v any) any { return field(v, "lang") }},
		{"meta.n", "meta.n bool", "bool", func(v any) any { return v }},
		{"meta.a.b.c", "meta.a.b.c int8", "struct<a.b: struct<c: int8>>", func(v any) any { return field(field(v, "a.b"), "c") }},
		{"turns.text", "turns.text list<string>", "list<struct<text: string>>", func(v any) any {
			turns, _ := v.([]any)
			for i := range turns {
				turns[i] = field(turns[i], "text")
			}
			return v
		}},
	} {
		p, err := schema.Lookup(test.name)
		if err != nil || (format.Schema{p.Field}).String() != test.found {
			t.Fatalf("%s: got %v, %v", test.name, p, err)
		}
		filled := format.NewColumn(p.Field)
		err = p.Fill(filled, func(pruned *format.Column) error {
			pruned.AppendNull()
			return errors.New(pruned.Type.String())
		})
		if err.Error() != test.pruned || filled.Field != p.Field || filled.Len() != 1 || !filled.IsNull(0) {
			t.Errorf("%s is read as %v into %+v", test.name, err, filled)
		}
		for row := range b.Len() {
			got, want := b.Column(test.name).Value(row), test.pick(b.Columns[p.Column].Value(row))
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("%s, row %d: got %v, want %v", test.name, row, got, want)
			}
		}
	}
	for name, want := range map[string]string{
		"meta.lan": `in "meta": no column "lan"`, "meta.tags.x": `"tags" is a map`, "met.lang": `no column "met.lang"`,
		"meta.lang.x": `no column "lang.x"`, "meta.": `no column ""`,
	} {
		if _, err := b.Find(name); err == nil || !strings.Contains(err.Error(), want) || b.Column(name) != nil {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
}
