package preview_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/preview"
)

func ExampleWrite() {
	ctx := context.Background()
	ds, err := reader.Open(ctx, "../../testdata/orders", reader.Options{SkipUnsupported: true})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()

	var page strings.Builder // or a file, or an http.ResponseWriter
	if err := preview.Write(ctx, ds, &page, preview.Options{Title: "Orders"}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Contains(page.String(), "<h1>Orders</h1>"))
	// Output: true
}
