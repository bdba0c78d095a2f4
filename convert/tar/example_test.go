package tar_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/tar"
)

func ExampleNew() {
	dir, err := os.MkdirTemp("", "rows")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	source := tar.New([]string{"../../testdata/samples.tar"}, tar.Options{})
	summary, err := convert.Run(context.Background(), source, dir, convert.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Rows, "rows of", summary.Manifest.Schema)
	// Output: 2 rows of key string, cls int64, json struct<legs: int64>, txt string
}
