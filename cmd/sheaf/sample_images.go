package main

import (
	"context"
	"slices"
	"sort"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/images"
	"github.com/sheaf/sheaf/reader/sample"
)

func init() { registerView(view{names: []string{"images", "fixations"}, setup: setupSampleImages}) }

func setupSampleImages(flags *pflag.FlagSet) viewFunc {
	var opts images.Options
	choiceVar(flags, &opts.Average, "average", images.ByFixation, "what the column weight counts equally", images.ByFixation, images.ByImage)
	choiceVar(flags, &opts.Mask, "mask", "", "add the number of fixations on each pixel", images.Dense, images.Sparse)
	flags.IntSliceVar(&opts.History, "history", nil, "the earlier fixations `A,B` for x_hist and y_hist; -1 is the previous one (default -1,-2)")
	flags.BoolVar(&opts.RequireHistory, "require-history", false, "leave out fixations whose history would hold NaN")
	flags.BoolVar(&opts.Orient, "orient", false, "apply the EXIF rotation, if the conversion did not")
	cacheVar(flags, &opts.CacheSize, "image-cache", images.DefaultCacheSize, "keep this much of decoded images and maps")
	return func(ctx context.Context, req viewRequest) (*sample.Plan[sample.Batch], format.Schema, error) {
		if err := opts.Validate(req.opts); err != nil {
			return nil, nil, usagef("%w", err)
		}
		newPlan := images.NewFixations
		if req.as == "images" {
			if newPlan = images.New; len(opts.History) > 0 || opts.RequireHistory {
				return nil, nil, usagef("--history and --require-history are for --as fixations")
			}
		}
		plan, err := newPlan(ctx, req.datasets, req.opts, opts)
		if err != nil {
			return nil, nil, err
		}
		for _, ds := range req.datasets {
			if !opts.Orient && !imageset.Oriented(ds) {
				noticeRotations(ctx, ds)
			}
		}
		return tabulate(plan, req, imageColumns(req, opts))
	}
}

// noticeRotations says how many images are delivered without their EXIF rotation.
func noticeRotations(ctx context.Context, ds *reader.Dataset) {
	codes, err := kinds.Select(ds, imageset.Kind, format.Schema{imageset.Orientation})
	if err != nil {
		return // The batches do not need the column.
	}
	turned := 0
	for b, err := range codes.Scan(ctx) {
		if err != nil {
			return
		}
		for _, code := range format.Values[int8](&b.Columns[0]) {
			if code > 1 {
				turned++
			}
		}
	}
	if turned > 0 {
		notice("%s: images with an EXIF rotation that is not applied (see --orient): %s", ds.Location(), humanize.Number(turned))
	}
}

type imageColumn = viewColumn[images.Batch]

// imageColumns returns the columns that the dataset and the options provide.
func imageColumns(req viewRequest, opts images.Options) []imageColumn {
	stored := req.datasets[0].Schema()
	columns := []imageColumn{
		{"name", format.String, func(c *format.Column, b *images.Batch, i int) { c.AppendText(b.Names[i]) }},
		{"pixels", format.Binary, func(c *format.Column, b *images.Batch, i int) { c.AppendBytes(itemOf(b.Pixels, i, b.Len())) }},
		{"height", format.Int32, func(c *format.Column, b *images.Batch, _ int) { format.Append(c, int32(b.Height)) }},
		{"width", format.Int32, func(c *format.Column, b *images.Batch, _ int) { format.Append(c, int32(b.Width)) }},
	}
	if slices.Contains(stored, imageset.Centerbias) {
		columns = append(columns, tensorColumn("centerbias", format.Float32, func(b *images.Batch) []float32 { return b.Centerbias }))
	}
	if !slices.Contains(stored, imageset.Scanpaths) {
		return columns
	}
	single := req.as == "fixations"
	columns = append(columns,
		positionColumn("x", single, func(b *images.Batch) []int32 { return b.X }),
		positionColumn("y", single, func(b *images.Batch) []int32 { return b.Y }))
	if single {
		columns = append(columns,
			tensorColumn("x_hist", format.Float64, func(b *images.Batch) []float64 { return b.XHist }),
			tensorColumn("y_hist", format.Float64, func(b *images.Batch) []float64 { return b.YHist }))
	}
	columns = append(columns, imageColumn{"weight", format.Float64, func(c *format.Column, b *images.Batch, i int) { format.Append(c, b.Weights[i]) }})
	switch opts.Mask {
	case images.Dense:
		columns = append(columns, tensorColumn("mask", format.Int32, func(b *images.Batch) []int32 { return b.Mask }))
	case images.Sparse:
		columns = append(columns,
			cellColumn("mask_y", func(c images.Cell) int32 { return c.Y }),
			cellColumn("mask_x", func(c images.Cell) int32 { return c.X }),
			cellColumn("mask_count", func(c images.Cell) int32 { return c.Count }))
	}
	return columns
}

func tensorColumn[T format.Fixed](name string, elem format.Type, tensor func(*images.Batch) []T) imageColumn {
	return imageColumn{name, format.ListOf(elem), func(c *format.Column, b *images.Batch, i int) {
		format.AppendList(c, itemOf(tensor(b), i, b.Len()))
	}}
}

func positionColumn(name string, single bool, positions func(*images.Batch) []int32) imageColumn {
	if single {
		return imageColumn{name, format.Int32, func(c *format.Column, b *images.Batch, i int) { format.Append(c, positions(b)[i]) }}
	}
	return imageColumn{name, format.ListOf(format.Int32), func(c *format.Column, b *images.Batch, i int) {
		format.AppendList(c, positions(b)[b.Offsets[i]:b.Offsets[i+1]])
	}}
}

func cellColumn(name string, field func(images.Cell) int32) imageColumn {
	return imageColumn{name, format.ListOf(format.Int32), func(c *format.Column, b *images.Batch, i int) {
		first := sort.Search(len(b.Cells), func(j int) bool { return int(b.Cells[j].Item) >= i })
		for j := first; j < len(b.Cells) && int(b.Cells[j].Item) == i; j++ {
			format.Append(c.Elems, field(b.Cells[j]))
		}
		c.EndRow()
	}}
}
