package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/internal/humanize"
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
	ds, err := openReadable(ctx, args[0], nil)
	if err != nil {
		return err
	}
	defer ds.Close()
	if err := ds.Verify(ctx); err != nil {
		return err
	}
	m := ds.Manifest()
	for _, c := range m.Unsupported {
		notice("column %q was not decoded: it %s", c.Name, c.Reason)
	}
	if len(m.Shards) > 0 && m.Shards[0].Checksum == "" {
		notice("the files decode, but have no checksums to be held against; 'sheaf index' records them for a folder")
	}
	checked := []string{describeTable(m.Table).String()}
	for _, name := range slices.Sorted(maps.Keys(m.Side)) {
		checked = append(checked, fmt.Sprintf("side table %s, %s", humanize.Line(name), describeTable(m.Side[name])))
	}
	return show(fmt.Sprintf("%s: ok: %s\n", humanize.Line(ds.Location()), strings.Join(checked, "; ")))
}
