package main

import (
	"bytes"
	"context"
	"io"
	"os"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/internal/exportdir"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/reader/preview"
)

func init() {
	register(command{
		name:    "preview",
		args:    "DIR -o PAGE.html",
		summary: "Show a dataset on one self-contained web page",
		about: `The page has rows drawn as what they are: images under their centerbias and
scanpaths, piano rolls, WAV players, text or hex. Below them are a summary of
each column from a sample, the shape or length buckets, and the shards. It runs
no script and fetches nothing. An earlier preview is replaced; no other file is.`,
		examples: `sheaf convert csv testdata/molecules.csv -o molecules
sheaf preview molecules -o molecules.html --rows 20`,
		setup: setupPreview,
	})
}

func setupPreview(flags *pflag.FlagSet) action {
	var opts preview.Options
	out := flags.StringP("output", "o", "", "the file `PAGE.html` to write, or - for standard output")
	columns := flags.StringSlice("columns", nil, "show only the columns `A,B`")
	flags.IntVar(&opts.Rows, "rows", preview.DefaultRows, "rows to draw, up to 1,000")
	flags.IntVar(&opts.Sample, "sample", preview.DefaultSample, "rows to make the summaries from")
	seed := flags.Uint64("seed", 0, "picks those rows")
	return func(ctx context.Context, args []string) error {
		if opts.Rows < 1 || opts.Sample < 1 {
			return usagef("--rows and --sample must be at least 1")
		}
		ds, err := openReadable(ctx, args[0], *columns)
		if err != nil {
			return err
		}
		defer ds.Close()
		if err := refuseOutputInside(args[0], *out); err != nil {
			return err
		}
		opts.Title, opts.Seed = datasetName(ds.Location()), int64(*seed)
		var page bytes.Buffer
		if err := preview.Write(ctx, ds, &page, opts); err != nil {
			return err
		}
		if *out == "-" {
			return show(page.String())
		}
		return savePage(*out, page.Bytes())
	}
}

func savePage(path string, page []byte) error {
	if isPreview(path) {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	err := exportdir.Write(path, func(w io.Writer) error {
		_, err := w.Write(page)
		return err
	})
	if err == nil {
		notice("wrote %s, %s; open it in a browser", path, humanize.Size(int64(len(page))))
	}
	return err
}

// isPreview reports whether path is a page that this command wrote.
func isPreview(path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 256)) // What cannot be read is no preview.
	return bytes.Contains(head, []byte(`<meta name="generator" content="sheaf preview">`))
}
