package storage_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/storage"
	"github.com/sheaf/sheaf/writer"
)

func ExampleOpen() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "store")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	store, err := storage.Open(ctx, dir)
	if err != nil {
		log.Fatal(err)
	}
	if err := storage.WriteFile(ctx, store, "notes/a.txt", []byte("hello")); err != nil {
		log.Fatal(err)
	}
	entries, err := store.List(ctx, ".")
	if err != nil {
		log.Fatal(err)
	}
	text, err := storage.ReadFile(ctx, store, entries[0].Name, 1<<20)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(entries, string(text))
	// Output: [{notes/a.txt 5}] hello
}

// loggingStore prints the name of each file that is opened.
type loggingStore struct{ storage.Store }

func (s loggingStore) Open(ctx context.Context, name string) (storage.File, error) {
	fmt.Println("open", name)
	return s.Store.Open(ctx, name)
}

// A store of one's own goes into the options of the reader, the writer or a conversion.
func ExampleStore() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "points")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := writer.WriteStructs(ctx, dir, []struct{ X int }{{1}, {2}}, writer.Options{}); err != nil {
		log.Fatal(err)
	}

	ds, err := reader.Open(ctx, "points", reader.Options{Store: loggingStore{storage.Dir(dir)}})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()
	fmt.Println(ds.Len(), "rows")
	// Output:
	// open _manifest.json
	// 2 rows
}

func ExampleRegister() {
	storage.Register("samples", func(_ context.Context, url string) (storage.Store, error) {
		return storage.Dir(filepath.Join("../testdata", strings.TrimPrefix(url, "samples://"))), nil
	})

	ds, err := reader.Open(context.Background(), "samples://orders", reader.Options{Columns: []string{"item"}})
	if err != nil {
		log.Fatal(err)
	}
	defer ds.Close()
	fmt.Println(ds.Schema())
	// Output: item string
}
