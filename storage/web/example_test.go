package web_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/storage"
	"github.com/sheaf/sheaf/storage/web"
)

// Read through a large cache on a scratch disk.
func ExampleOpen() {
	const location = "https://data.example.com/molecules"
	ctx := context.Background()
	cache := storage.RemoteOptions{CacheDir: "/scratch/sheaf", CacheSize: 200 << 30}
	store, err := web.Open(ctx, location, web.Options{RemoteOptions: cache})
	if err != nil {
		log.Fatal(err)
	}
	ds, err := reader.Open(ctx, location, reader.Options{Store: store})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()
	fmt.Println(ds.Len())
}
