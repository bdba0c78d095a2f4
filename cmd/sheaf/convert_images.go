package main

import (
	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/images"
	"github.com/sheaf/sheaf/format"
)

func init() {
	registerConverter(converter{
		kind:    "images",
		args:    "[INPUT...]",
		summary: "Convert folders of images, with labels, fixations or a centerbias if you have them",
		about: `JPEG, PNG, GIF, BMP, TIFF and WebP files are found by their content, at any
depth. Each becomes a row that holds the file's own bytes, in name order.
With --list, a table names the images and its other columns come along.

The fixation table has the columns image (a file's name or stem), x and y, and
optionally subject, scanpath, index and history_only. Its other columns are kept
too. The SOURCE of the centerbias is one of:

  uniform    the same density everywhere
  FILE.npy   a log density, resized to each image
  FOLDER     a log density STEM.npy for each image
  fit        a Gaussian kernel density of all fixations, or of the other --folds
  fit-loo    the same, leaving out the image's own fixations`,
		examples: `sheaf convert images testdata/saliency/stimuli -o photos
sheaf convert images testdata/saliency/stimuli -o saliency \
  --fixations testdata/saliency/fixations.csv --centerbias fit
sheaf sample saliency --as fixations --steps 1 --columns name,x,y,x_hist,y_hist`,
		setup: setupConvertImages,
	})
}

func setupConvertImages(flags *pflag.FlagSet) func([]string) (convert.Source, error) {
	var opts images.Options
	flags.BoolVar(&opts.Orient, "orient", false,
		"apply each image's EXIF rotation; fixations and maps then lie on the turned image")
	flags.BoolVar(&opts.Pixels, "pixels", false, "also store decoded pixels, so that reading decodes nothing")
	flags.BoolVar(&opts.NoCheck, "no-check", false, "read headers only, instead of proving that each image decodes")
	flags.Int64Var(&opts.MaxPixels, "max-pixels", images.DefaultMaxPixels, "refuse an image of more than `N` pixels")
	heading(flags, "Images")
	choiceVar(flags, &opts.Labels, "labels", "", "add class, the first subfolder, and its number as label",
		images.Folders)
	flags.StringVar(&opts.List, "list", "",
		"take the images that the table `FILE` names; its paths start from its folder, or INPUT")
	flags.StringVar(&opts.PathColumn, "path-column", "", "the list's column `COL` of paths (default the first)")
	opts.Types = map[string]format.Type{}
	typesVar(flags, opts.Types, nil)
	heading(flags, "Labels and captions")
	flags.StringVar(&opts.Centerbias, "centerbias", "", "give each image a map from `SOURCE`")
	flags.StringVar(&opts.CenterbiasScale, "centerbias-scale", "",
		"the `SCALE` of .npy maps: log, or linear for weights such as 0 to 1 or 0 to 255 (default log)")
	flags.Float64Var(&opts.Bandwidth, "bandwidth", images.DefaultBandwidth,
		"for a fit, the Gaussian's sigma as a fraction `F` of each side")
	flags.Float64Var(&opts.Eps, "eps", images.DefaultEps, "for a fit, the weight `F` of the uniform map")
	heading(flags, "Centerbias")
	flags.StringVar(&opts.Fixations, "fixations", "", "read fixations from the table `FILE`")
	dialectFlags(flags, &opts.Dialect)
	heading(flags, "Fixations")
	return func(inputs []string) (convert.Source, error) {
		if len(inputs) == 0 && opts.List == "" {
			return nil, usagef("give the files or folders of images, or --list FILE")
		}
		if opts.Bandwidth == 0 || opts.Eps == 0 || opts.MaxPixels == 0 {
			return nil, usagef("--bandwidth, --eps and --max-pixels must be above 0")
		}
		if err := opts.Validate(); err != nil {
			return nil, usagef("%w", err)
		}
		return images.New(inputs, opts), nil
	}
}
