package main

import (
	"context"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/reader"
)

func init() {
	register(command{
		name:    "index",
		args:    "DIR",
		summary: "Adopt Parquet or Arrow files that another tool wrote",
		about: `Such a folder opens as it is. Index adds _manifest.json to it and changes nothing
else. The folder then opens without a look at each file, and a damaged byte is an
error. Run it again after you add, rewrite or remove files. A folder that is
indexed with --subset opens as that split from then on.`,
		examples: `cp -r testdata/orders orders
sheaf index orders
sheaf verify orders`,
		setup: func(*pflag.FlagSet) action { return index },
	})
}

func index(ctx context.Context, args []string) error {
	location, opts := args[0], readOptions(ctx)
	summary, err := reader.Index(ctx, location, reader.IndexOptions{Subset: opts.Subset})
	if err != nil {
		return err
	}
	if summary.Native {
		notice("%s: nothing to do: Sheaf wrote this dataset, and it has its manifest", location)
		return nil
	}
	noticeFiles("added", summary.Added)
	noticeFiles("changed", summary.Changed)
	noticeFiles("removed", summary.Removed)
	for _, text := range summary.Notices {
		notice("%s: %s", location, text)
	}
	m := summary.Manifest
	for _, name := range summary.AsText {
		notice("column %q is text, because its timestamps have digits past microseconds", name)
	}
	for _, c := range m.Unsupported {
		notice("column %q %s and cannot be read; choose the others with --columns", c.Name, c.Reason)
	}
	notice("indexed %s: %s in %s, %s", location,
		humanize.Count(m.Rows(), "row"), humanize.Count(len(m.Shards), "file"), humanize.Size(m.Bytes()))
	ds, err := reader.Open(ctx, location, reader.Options{SkipUnsupported: true, CacheSize: opts.CacheSize})
	if err != nil {
		return err
	}
	noticeSlowShuffle(ctx, ds)
	return ds.Close()
}

func noticeFiles(what string, names []string) {
	const most = 5
	shown := names
	if len(names) > most {
		shown = append(names[:most:most], "...")
	}
	if len(names) > 0 {
		notice("%s %s since the last index: %s", humanize.Count(len(names), "file"), what, strings.Join(shown, ", "))
	}
}
