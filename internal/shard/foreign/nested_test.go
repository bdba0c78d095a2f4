package foreign

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/emit"
	"github.com/sheaf/sheaf/internal/shard"
	"github.com/sheaf/sheaf/internal/shard/arrowfile"
	"github.com/sheaf/sheaf/internal/shard/parquetfile"
	"github.com/sheaf/sheaf/internal/testutil/formattest"
	"github.com/sheaf/sheaf/internal/testutil/shardtest"
)

// nestedFile returns random nested rows, and a Parquet or an Arrow file of them.
func nestedFile(t testing.TB, seed uint64, rows int) ([]byte, *format.Batch) {
	rng := rand.New(rand.NewPCG(seed, 2))
	schema := formattest.NestedSchema(rng)
	for seed%2 == 0 && strings.Contains(schema.String(), "tensor") { // Parquet itself has none.
		schema = formattest.NestedSchema(rng)
	}
	files := shardtest.Format{NewEncoder: func(schema format.Schema, profile format.Profile) shard.Encoder {
		if seed%2 == 0 {
			return parquetfile.NewEncoder(schema, profile, format.Version, nil)
		}
		return arrowfile.NewEncoder(schema, profile, nil)
	}}
	want := formattest.Batch(rng, schema, rows)
	return files.Write(t, want, shardtest.Profiles[seed/2%3], 1+rows/2), want
}

func TestRandomNestedSchemas(t *testing.T) {
	for seed := range uint64(60) {
		data, want := nestedFile(t, seed, 150)
		expectRows(t, data, want)
	}
}

func TestFilesWhoseStructsDiffer(t *testing.T) {
	type (
		narrow struct{ A *int32 }
		wide   struct {
			A float64
			B []string
		}
	)
	var first, second bytes.Buffer
	check(t, parquet.Write(&first, []struct{ L []narrow }{{[]narrow{{new(int32(1))}, {}}}, {}}))
	check(t, parquet.Write(&second, []struct{ L []wide }{{[]wide{{2.5, []string{"x"}}}}}))
	m := &merger{byName: map[string]*merged{}}
	var files []*File
	for _, data := range [][]byte{first.Bytes(), second.Bytes()} {
		f, err := Open(t.Context(), &bytesSource{data: data}, NewCache(cache.NewBudget(0)))
		check(t, err)
		m.add("", f.columns[0])
		files = append(files, f)
	}
	schema := m.layout().Schema
	c, got := format.NewColumn(schema[0]), ""
	for _, f := range files {
		r, err := f.Reader("", schema)
		check(t, err)
		check(t, r.Slice(t.Context(), c, 0, 0, f.Rows()))
	}
	for i := range c.Len() {
		got += string(emit.AppendText(nil, c, i))
	}
	if got != `[{"A":1.0,"B":null},{"A":null,"B":null}][][{"A":2.5,"B":["x"]}]` {
		t.Errorf("got %s as %s", got, schema)
	}
}

func TestARowThatRunsOnInsideAnInnerList(t *testing.T) {
	for lists, want := range map[byte]string{1: "[[1],[2],[3],[4]]", 2: "[[1],[2,3],[4]]"} {
		b := new(format.Batch)
		check(t, format.AppendStructs(b, []struct{ V [][]int32 }{{[][]int32{{1}, {2}}}, {[][]int32{{3}, {4}}}}))
		check(t, joinRows(&b.Columns[0], 1, lists))
		if got := string(emit.AppendText(nil, &b.Columns[0], 0)); got != want || b.Len() != 1 {
			t.Errorf("%d lists shared: got %s", lists, got)
		}
	}
}
