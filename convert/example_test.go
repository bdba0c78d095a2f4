package convert_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/csv"
)

func ExampleRun() {
	dir, err := os.MkdirTemp("", "molecules")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	source := csv.New([]string{"../testdata/molecules.csv"}, csv.Options{})
	for range 2 {
		summary, err := convert.Run(context.Background(), source, dir, convert.Options{SortBy: "mass"})
		if err != nil {
			panic(err)
		}
		fmt.Printf("added %d rows; nothing to do: %t\n", summary.Rows, summary.NothingToDo)
	}
	// Output:
	// added 50 rows; nothing to do: false
	// added 0 rows; nothing to do: true
}

func ExampleCommit() {
	dir, err := os.MkdirTemp("", "molecules")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	source := csv.New([]string{"../testdata/molecules.csv"}, csv.Options{})
	for i := range 4 { // Each part could run on a machine of its own.
		opts := convert.Options{Part: convert.Part{Index: i, Count: 4}}
		if _, err := convert.Run(context.Background(), source, dir, opts); err != nil {
			panic(err)
		}
	}
	summary, err := convert.Commit(context.Background(), dir, convert.CommitOptions{})
	if err != nil {
		panic(err)
	}
	fmt.Println(summary.Rows, "rows")
	// Output: 50 rows
}
