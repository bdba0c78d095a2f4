package windows_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/midi"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/reader/windows"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "tunes")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if _, err := convert.Run(ctx, midi.New([]string{"../../testdata/midi/tunes.txt"}, midi.Options{}), dir, convert.Options{}); err != nil {
		log.Fatal(err)
	}
	ds, err := reader.Open(ctx, dir, reader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()

	plan, err := windows.New(ctx, []*reader.Dataset{ds}, sample.Options{NoShuffle: true}, windows.Options{Context: 15, Windows: 1})
	if err != nil {
		log.Fatal(err)
	}
	for b, err := range plan.Load(ctx) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(b.X)
		fmt.Println(b.Y)
	}
	// Output:
	// [11 10 6 0 6 0 0 0 0 0 0 0 9 6 10]
	// [10 6 0 6 0 0 0 0 0 0 0 9 6 10 6]
}
