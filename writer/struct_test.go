package writer_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/writer"
)

func TestWriteStructsCommitsAllOrNothing(t *testing.T) {
	type event struct{ At time.Time }
	events := make([]event, 600)
	events[599].At = time.Unix(0, 1)
	dir := filepath.Join(t.TempDir(), "events")
	err := writer.WriteStructs(t.Context(), dir, events, writer.Options{})
	if err == nil || !strings.Contains(err.Error(), "starts at row 512: row 87: field writer_test.event.At") {
		t.Errorf("a time with nanoseconds gives %v", err)
	}
	if _, err := reader.Open(t.Context(), dir, reader.Options{}); !errors.Is(err, format.ErrNotDataset) {
		t.Errorf("opening what a failed write left gives %v", err)
	}
}

func ExampleWriteStructs() {
	type molecule struct {
		Name string   `sheaf:"name"`
		LogP *float64 `sheaf:"Log P"` // nil is null
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "molecules")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	rows := []molecule{{"argon", nil}, {"ethanol", new(-0.31)}}
	if err := writer.WriteStructs(ctx, dir, rows, writer.Options{}); err != nil {
		log.Fatal(err)
	}

	ds, err := reader.Open(ctx, dir, reader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()
	got, err := reader.TakeStructs[molecule](ctx, ds, []int64{1, 0})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(got[0].Name, *got[0].LogP, got[1].Name, got[1].LogP)
	// Output: ethanol -0.31 argon <nil>
}
