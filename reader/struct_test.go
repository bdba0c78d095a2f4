package reader_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/writer"
)

func TestStructsOfSomeColumns(t *testing.T) {
	type stored struct {
		ID   int
		Name string
	}
	rows := make([]stored, 1000)
	for i := range rows {
		rows[i] = stored{i, fmt.Sprint("row ", i)}
	}
	ctx, dir := t.Context(), t.TempDir()
	if err := writer.WriteStructs(ctx, dir, rows, writer.Options{ShardSize: 4096}); err != nil {
		t.Fatal(err)
	}
	ds, err := reader.Open(ctx, dir, reader.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer ds.Close()

	names, err := reader.TakeStructs[struct{ Name string }](ctx, ds, []int64{999, 0})
	if err != nil || fmt.Sprint(names) != "[{row 999} {row 0}]" {
		t.Errorf("got %v, %v", names, err)
	}
	seen := 0
	for row, err := range reader.ScanStructs[stored](ctx, ds) {
		if err != nil || row != rows[seen] {
			t.Fatalf("row %d is %v, %v", seen, row, err)
		}
		if seen++; seen == 900 {
			break
		}
	}
	if seen != 900 {
		t.Errorf("the scan ended after %d rows", seen)
	}

	var last error
	for _, last = range reader.ScanStructs[struct{ ID int8 }](ctx, ds) {
	}
	if last == nil || !strings.Contains(last.Error(), "128 does not fit int8") {
		t.Errorf("a narrow field gives %v", last)
	}
	if _, err := reader.TakeStructs[struct{ Nane string }](ctx, ds, nil); err == nil || !strings.Contains(err.Error(), `did you mean "Name"`) {
		t.Errorf("a mistyped field gives %v", err)
	}
}
