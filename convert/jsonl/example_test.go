package jsonl_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/jsonl"
)

func ExampleNew() {
	dir, err := os.MkdirTemp("", "rows")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	source := jsonl.New([]string{"../../testdata/chats.jsonl"}, jsonl.Options{Columns: []string{"meta.lang", "messages"}})
	summary, err := convert.Run(context.Background(), source, dir, convert.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(summary.Rows, "rows of", summary.Manifest.Schema)
	// Output: 4 rows of meta.lang string, messages list<struct<role: string, content: string>>
}
