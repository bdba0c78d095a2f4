// This program stands for a user's module in scripts/check-install.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/writer"
)

type number struct {
	Value int64
	Name  string
}

func main() {
	ctx := context.Background()
	if err := writer.WriteStructs(ctx, "numbers", []number{{0, "zero"}, {1, "one"}, {2, "two"}}, writer.Options{}); err != nil {
		log.Fatal(err)
	}
	ds, err := reader.Open(ctx, "numbers", reader.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()
	rows, err := reader.TakeStructs[number](ctx, ds, []int64{2, 0})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rows)
}
