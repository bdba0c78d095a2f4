package tokens_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/format"
	ct "github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/export"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/reader/tokens"
	"github.com/sheaf/sheaf/writer"
)

// table returns rows of the given ids, each with its row number as the target. Nil is null.
func table(lists ...[]int64) *format.Batch {
	rows := format.NewBatch(format.Schema{{Name: "target", Type: format.Int64}, {Name: "input_ids", Type: format.ListOf(format.Int64)}})
	for i, ids := range lists {
		if format.Append(&rows.Columns[0], int64(i)); ids == nil {
			rows.Columns[1].AppendNull()
		} else {
			format.AppendList(&rows.Columns[1], ids)
		}
	}
	return rows
}

func TestPadding(t *testing.T) {
	ds := ct.Write(t, table([]int64{5, 6, 7, 8}, []int64{0, 9}, nil, []int64{4}, []int64{}), writer.Options{})
	for columns, others := range map[string]int{"target": 1, "target input_ids": 1, "input_ids": 0} {
		chosen := []*reader.Dataset{ct.Must(ds.Select(strings.Fields(columns)...))}
		var got []string
		plan := ct.Must(tokens.New(t.Context(), chosen, sample.Options{BatchSize: 2, NoShuffle: true}, tokens.Options{MaxLength: 3}))
		for b, err := range plan.Load(t.Context()) {
			got = append(got, fmt.Sprint(ct.Must(b, err).Width, b.InputIDs, b.Labels, b.AttentionMask))
			if len(b.Other.Columns) != others || others > 0 && !slices.Equal(format.Values[int64](b.Other.Column("target")), b.Rows) {
				t.Errorf("with %s the other columns are %v", columns, b.Other)
			}
		}
		want := []string{"3 [5 6 7 0 9 0] [5 6 7 0 9 -100] [1 1 1 1 1 0]", "1 [0 4] [-100 4] [0 1]", "0 [] [] []"}
		if !slices.Equal(got, want) {
			t.Errorf("with %s:\n got %q\nwant %q", columns, got, want)
		}
	}
}

func TestLengthBucketsCountCutRows(t *testing.T) {
	var lists [][]int64
	for i := range 400 {
		lists = append(lists, make([]int64, 1+i*37%100))
	}
	all := []*reader.Dataset{ct.Write(t, table(lists...), writer.Options{})}
	var rows, cells, used int
	for b, err := range ct.Must(tokens.New(t.Context(), all, sample.Options{MaxTokens: 80}, tokens.Options{MaxLength: 40})).Load(t.Context()) {
		if len(ct.Must(b, err).InputIDs) > 80 {
			t.Fatalf("a batch of %d × %d", b.Len(), b.Width)
		}
		rows, cells = rows+b.Len(), cells+len(b.InputIDs)
		for _, mask := range b.AttentionMask {
			used += int(mask)
		}
	}
	if rows != 400 || used != 4*(40*41/2+60*40) || used < cells*9/10 {
		t.Errorf("%d rows, with %d tokens in %d cells", rows, used, cells)
	}
}

func TestBadIDs(t *testing.T) {
	load := func(rows *format.Batch) error {
		plan, err := tokens.New(t.Context(), []*reader.Dataset{ct.Write(t, rows, writer.Options{})}, sample.Options{}, tokens.Options{})
		if err == nil {
			for _, err = range plan.Load(t.Context()) {
				break
			}
		}
		return err
	}
	for want, rows := range map[string]*format.Batch{
		"row 1: token 0":         table([]int64{1}, []int64{1 << 40}),
		"Tokenize":               format.NewBatch(format.Schema{{Name: "name", Type: format.String}}),
		"not a list of integers": format.NewBatch(format.Schema{{Name: "input_ids", Type: format.String}}),
	} {
		if err := load(rows); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v; want %q", err, want)
		}
	}
}

// example is a row whose prompt is masked.
type example[L, M any] struct {
	IDs    []int64 `sheaf:"input_ids"`
	Labels L       `sheaf:"labels"`
	Mask   M       `sheaf:"attention_mask"`
}

func write[T any](t *testing.T, rows ...T) *reader.Dataset {
	t.Helper()
	dir := t.TempDir()
	if err := writer.WriteStructs(t.Context(), dir, rows, writer.Options{}); err != nil {
		t.Fatal(err)
	}
	ds := ct.Must(reader.Open(t.Context(), dir, reader.Options{Columns: []string{"input_ids"}}))
	t.Cleanup(func() { ds.Close() })
	return ds
}

// printed returns the table of the datasets as CSV, with rows cut to three tokens.
func printed(t *testing.T, datasets ...*reader.Dataset) (string, error) {
	plan, err := tokens.New(t.Context(), datasets, sample.Options{NoShuffle: true}, tokens.Options{MaxLength: 3})
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = export.CSV(t.Context(), ct.Must(plan.Table()), &out, export.CSVOptions{Delimiter: '|'})
	_, rows, _ := strings.Cut(out.String(), "\n")
	return rows, err
}

func TestStoredLabelsAndMasksAreCutAndPadded(t *testing.T) {
	type (
		ints    = example[[]int64, []int8]
		bools   = example[[]bool, []bool]
		classes = example[float64, []int16]
		masked  struct {
			IDs  []int64 `sheaf:"input_ids"`
			Mask []int32 `sheaf:"Attention_Mask"`
		}
	)
	long, short := []int64{5, 6, 7, 8}, []int64{9, 2}
	prompts := write(t,
		ints{long, []int64{-100, -100, 7, 8}, []int8{1, 1, 1, 1}}, ints{short, []int64{-100, 2}, []int8{0, 1}})
	plain := ct.Must(ct.Write(t, table([]int64{4}), writer.Options{}).Select("input_ids"))
	for want, datasets := range map[string][]*reader.Dataset{
		"[4,0,0]|[4,-100,-100]|[1,0,0]|0|0|0\n" +
			"[5,6,7]|[-100,-100,7]|[1,1,1]|0|0|1\n[9,2,0]|[-100,2,-100]|[0,1,0]|0|1|1\n": {plain, prompts},
		"[9,2]|[0,1]|[1,0]|0|0\n":    {write(t, bools{short, []bool{false, true}, []bool{true, false}})},
		"[9,2]|[9,-100]|[1,0]|0|0\n": {write(t, masked{short, []int32{1, 0}})},
		"[9,2]|0.5|[1,1]|0|0\n":      {write(t, classes{short, 0.5, []int16{1, 1}})},
	} {
		if got, err := printed(t, datasets...); got != want || err != nil {
			t.Errorf("got\n%s(%v), want\n%s", got, err, want)
		}
	}

	nulls := table(short, short)
	labels := nulls.AddColumn(format.Field{Name: "labels", Type: format.ListOf(format.Int32)})
	format.Append(labels.Elems, int32(1))
	labels.Elems.AppendNull()
	labels.EndRow()
	labels.AppendNull()
	nullList := format.NewBatch(nulls.Schema())
	nullList.AppendRange(nulls, 1, 2)
	for want, datasets := range map[string][]*reader.Dataset{
		`row 0: column "labels" has 3 values, but input_ids has 4`:  {write(t, ints{long, long[:3], make([]int8, 4)})},
		`column "attention_mask" has 1 value, but input_ids has 2`:  {write(t, ints{short, short, []int8{1}})},
		`row 0: column "labels" is null, but input_ids has 2`:       {ct.Write(t, nullList, writer.Options{})},
		`token 1 is null or does not fit 32 bits in column "labels`: {ct.Write(t, nulls, writer.Options{})},
		`token 0 is null or does not fit 32 bits in column "labels`: {write(t, ints{short, []int64{1 << 40, 0}, []int8{1, 1}})},
		`"attention_mask" has type string`:                          {write(t, example[[]int64, string]{short, short, "11"})},
		"labels of different types, of which one is float64":        {prompts, write(t, classes{short, 1, []int16{1, 1}})},
	} {
		if _, err := printed(t, datasets...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v; want %q", err, want)
		}
	}
}

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "names")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	rows := table([]int64{2, 8, 150, 1}, []int64{2, 1})
	w, err := writer.Create(ctx, dir, rows.Schema(), writer.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(w.Write(rows), w.Commit()); err != nil {
		log.Fatal(err)
	}
	ds, err := reader.Open(ctx, dir, reader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()

	plan, err := tokens.New(ctx, []*reader.Dataset{ds}, sample.Options{NoShuffle: true}, tokens.Options{MaxLength: 128})
	if err != nil {
		log.Fatal(err)
	}
	for b, err := range plan.Load(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(b.Width, b.InputIDs, b.Labels, b.AttentionMask)
	}
	// Output: 4 [2 8 150 1 2 1 0 0] [2 8 150 1 2 1 -100 -100] [1 1 1 1 1 1 0 0]
}
