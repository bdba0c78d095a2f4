package kinds_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/testutil/converttest"
	"github.com/sheaf/sheaf/internal/testutil/foreigntest"
	"github.com/sheaf/sheaf/reader"
)

func TestDurationsMustShareTheirUnit(t *testing.T) {
	open := func(f format.FileFormat, unit arrow.TimeUnit) *reader.Dataset {
		ds, err := reader.Open(t.Context(), converttest.File(t, "a."+string(f), foreigntest.Duration(t, f, unit)), reader.Options{})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = ds.Close() })
		return ds
	}
	datasets := []*reader.Dataset{open(format.Parquet, arrow.Second), open(format.Arrow, arrow.Second)}
	if err := kinds.Match(datasets); err != nil {
		t.Error(err)
	}
	got := fmt.Sprint(kinds.Match(append(datasets, open(format.Parquet, arrow.Nanosecond))))
	if !strings.Contains(got, `column "V" is in seconds in `) || !strings.Contains(got, " and in nanoseconds in ") {
		t.Error(got)
	}
}
