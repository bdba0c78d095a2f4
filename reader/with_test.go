package reader_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/export"
	"github.com/sheaf/sheaf/writer"
)

func storeStructs[T any](t *testing.T, shardSize int64, rows ...T) string {
	b := new(format.Batch)
	converttest.Must(0, format.AppendStructs(b, rows))
	return converttest.Write(t, b, writer.Options{ShardSize: shardSize}).Location()
}

func TestWith(t *testing.T) {
	type (
		text struct {
			ID   int64
			Text string
		}
		score struct {
			ID    int32
			Score struct{ Value float64 }
		}
	)
	scores := func(ids ...int32) (rows []score) {
		for _, id := range ids {
			rows = append(rows, score{id, struct{ Value float64 }{float64(id) / 2}})
		}
		return rows
	}
	texts := storeStructs(t, 20, text{1, "ox"}, text{2, "yak"}, text{3, "emu"})
	open := func(columns []string, with ...string) (*reader.Dataset, error) {
		ds, err := reader.Open(t.Context(), texts, reader.Options{Columns: columns, With: with})
		if err == nil {
			t.Cleanup(func() { ds.Close() })
		}
		return ds, err
	}

	ds := converttest.Must(open([]string{"score.value", "kept", "text"},
		storeStructs(t, 0, scores(1, 2, 3)...), storeStructs(t, 0, []struct{ Kept bool }{{true}, {false}, {true}}...)))
	var b format.Batch
	converttest.Must(0, ds.Take(t.Context(), []int64{2, 0}, &b))
	if got := fmt.Sprint(b.Schema(), format.Values[float64](&b.Columns[0]), b.Columns[2].Text(0)); got != "Score.Value float64, Kept bool, Text string [1.5 0.5]emu" {
		t.Errorf("got %s", got)
	}
	var out strings.Builder
	converttest.Must(0, export.CSV(t.Context(), converttest.Must(ds.Where("id > 1 and not kept = true")), &out, export.CSVOptions{}))
	if out.String() != "Score.Value,Kept,Text\n1.0,false,yak\n" {
		t.Errorf("got %s", &out)
	}
	if ds.ID() == converttest.Must(open(nil)).ID() {
		t.Error("a checkpoint would not notice other scores")
	}

	swapped := converttest.Must(open([]string{"text"}, storeStructs(t, 0, scores(1, 3, 2)...)))
	converttest.Must(0, swapped.Row(t.Context(), 0, &b))
	if err := swapped.Slice(t.Context(), 0, 3, &b); err == nil || !strings.Contains(err.Error(), `in row 1, column "ID" is "2"`) || b.Len() > 0 {
		t.Errorf("keys that differ: got %v", err)
	}
	if _, err := open(nil, storeStructs(t, 0, scores(1)...)); err == nil || !strings.Contains(err.Error(), "has 3 rows") {
		t.Errorf("too few rows: got %v", err)
	}
}
