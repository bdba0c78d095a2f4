package convert_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/format"
)

// squares is a source of the squares of the numbers below n.
type squares struct{ n int64 }

func (s squares) Open(context.Context, convert.Request) (*convert.Job, error) {
	const taskRows = 1000
	tasks := func(yield func(convert.Task, error) bool) {
		for from := int64(0); from < s.n; from += taskRows {
			to := min(from+taskRows, s.n)
			run := func(_ context.Context, out *convert.Output) error {
				for i := from; i < to; i++ {
					format.Append(out.Rows.Column("square"), i*i)
				}
				return nil
			}
			if !yield(convert.Task{Bytes: 8 * (to - from), Run: run}, nil) {
				return
			}
		}
	}
	schema := format.Schema{{Name: "square", Type: format.Int64}}
	return &convert.Job{Kind: "table", Schema: schema, Tasks: tasks, Bytes: 8 * s.n}, nil
}

// A source of one's own gets the pipeline's workers, sorting and parts.
func ExampleSource() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "squares")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	summary, err := convert.Run(ctx, squares{2500}, dir, convert.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Rows, "rows of", summary.Manifest.Schema)
	// Output: 2500 rows of square int64
}
