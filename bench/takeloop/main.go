// Takeloop times random reads and prints the result as JSON. The benchmark builds
// it against the last release, to have that as a peer.
//
//	takeloop DATASET ROWS BATCH
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"

	"github.com/sheaf/sheaf/bench/measure"
	"github.com/sheaf/sheaf/internal/cast"
	"github.com/sheaf/sheaf/reader"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: takeloop DATASET ROWS BATCH")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, location, rowsFile, batchSize string) error {
	rows, errRows := os.ReadFile(rowsFile)
	batch, errBatch := strconv.Atoi(batchSize)
	ds, err := reader.Open(ctx, location, reader.Options{})
	if err = errors.Join(err, errRows, errBatch); err != nil {
		return err
	}
	defer ds.Close()
	takes := measure.Takes{Rows: cast.Slice[int64](rows), Batch: batch, Callers: 1}
	errWarm := takes.Warm(ctx, ds)
	seconds, errTime := takes.Time(ctx, ds)
	digest, errDigest := takes.Digest(ctx, ds)
	fmt.Printf("{\"seconds\": %g, \"digest\": %q}\n", seconds, digest)
	return errors.Join(errWarm, errTime, errDigest)
}
