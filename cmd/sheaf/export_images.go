package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/export"
)

func init() {
	registerExporter(exporter{
		kind: imageset.Kind,
		about: "A folder of the original image files, with fixations.csv, " +
			"and with centerbias/STEM.npy if the maps came from a folder",
		setup: setupExportImages,
	})
}

func setupExportImages(flags *pflag.FlagSet) exportFunc {
	var opts export.ImagesOptions
	flags.BoolVar(&opts.Centerbias, "centerbias", false, "write each image's map, also if it was fitted or resized")
	return func(ctx context.Context, ds *reader.Dataset, out string) error {
		if out == "-" {
			return usagef("images cannot go to standard output; give -o a folder")
		}
		err := export.Images(ctx, ds, out, opts)
		if err == nil {
			notice("wrote %s to %s", humanize.Count(ds.Len(), "image"), out)
		}
		return err
	}
}
