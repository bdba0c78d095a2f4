package main

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/internal/bytesize"
	"github.com/sheaf/sheaf/internal/printable"
)

func init() {
	register(command{
		name:    "verify",
		args:    "DIR",
		summary: "Check every byte of a dataset",
		about: `Each shard is held against its checksums and decoded. Verify names all shards
that are damaged, cut or missing, and any stray file that other tools would take
for a shard. It changes nothing, and exits with 1 if it finds a fault.`,
		examples: `sheaf convert csv testdata/molecules.csv -o molecules
sheaf verify molecules`,
		setup: func(*pflag.FlagSet) action { return verify },
	})
}

func verify(ctx context.Context, args []string) error {
	ds, err := openDataset(ctx, args[0], nil)
	if err != nil {
		return err
	}
	defer ds.Close()
	if err := ds.Verify(ctx); err != nil {
		return err
	}
	m := ds.Manifest()
	return show(fmt.Sprintf("%s: ok: %s in %s, %s\n", printable.Line(args[0]),
		printable.Count(ds.Len(), "row"), printable.Count(len(m.Shards), "shard"), bytesize.Format(m.Bytes())))
}
