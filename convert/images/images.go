// Package images converts folders of images, with their fixations and
// centerbias maps if there are any, for training saliency and other vision
// models. Package reader/images reads the result.
//
// A row holds one image: name, image (the file's own bytes), height, width and
// orientation, then the columns that the [Options] ask for.
package images

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/csv"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/convert/internal/samplelist"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/internal/option"
)

// Defaults of [Options].
const (
	DefaultBandwidth = 0.0217
	DefaultEps       = 2e-13
	DefaultMaxPixels = 256_000_000
)

// Options says what to store beside the images. The zero value stores the
// images alone.
type Options struct {
	// Fixations is the path of a table with the columns image (a file's name or
	// stem), x and y, and optionally subject, scanpath, index and history_only.
	// Its other columns are stored too, as lists.
	Fixations string
	// List is the path of a table that names the images, in their order, and whose other
	// columns are stored beside them. Its paths start from the one input, or without
	// one from its own folder. PathColumn names their column; the default is the first.
	List, PathColumn string
	// Dialect settles what is otherwise guessed about the text of both tables, and
	// Types fixes the types of their other columns, by name.
	Dialect csv.Dialect
	Types   map[string]format.Type
	// Labels, if it is [Folders], adds the columns class and label.
	Labels string

	// Centerbias is [Uniform], [Fit], [FitLOO], the path of a .npy template to
	// resize, or the path of a folder with one .npy log density an image.
	Centerbias string
	// CenterbiasScale says what those .npy files hold: "log" for natural logs, or
	// "linear" for weights of any sum, such as 0 to 1 or 0 to 255. By default they
	// are logs, and a template that evidently holds weights is refused.
	CenterbiasScale string
	// Bandwidth is the sigma of a fit's Gaussian, as a fraction of each side, up
	// to 1. Eps is the weight of the uniform map in a fit, up to 1. The
	// defaults are [DefaultBandwidth] and [DefaultEps].
	Bandwidth, Eps float64

	// Orient applies each image's EXIF rotation. Sizes and pixels are then those
	// of the turned image, and so must fixations and per-image maps be.
	Orient bool
	// Pixels also stores the decoded pixels, so that reading decodes nothing.
	Pixels bool
	// NoCheck reads only the header of each image, instead of proving that it decodes.
	NoCheck bool
	// MaxPixels is the most pixels that an image may have. The default is [DefaultMaxPixels].
	MaxPixels int64
}

// Validate reports what is wrong with the options, whatever the inputs hold. A
// conversion calls it.
func (o Options) Validate() error {
	defaultFit := cmp.Or(o.Bandwidth, DefaultBandwidth) == DefaultBandwidth && cmp.Or(o.Eps, DefaultEps) == DefaultEps
	switch {
	case !(o.Bandwidth >= 0 && o.Bandwidth <= 1):
		return option.Errorf("{Bandwidth %v}: it is a fraction of the image's sides, above 0 and up to 1", o.Bandwidth)
	case !(o.Eps >= 0 && o.Eps <= 1):
		return option.Errorf("{Eps %v}: it is the weight of the uniform map, above 0 and up to 1", o.Eps)
	case o.MaxPixels < 0:
		return option.Errorf("{MaxPixels %d}: it must be above 0", o.MaxPixels)
	case fitted(o.Centerbias) && o.Fixations == "":
		return option.Errorf("{Centerbias %s} needs {Fixations} to fit the maps to", o.Centerbias)
	case !fitted(o.Centerbias) && !defaultFit:
		return option.Errorf("{Bandwidth} and {Eps} apply only to {Centerbias fit} and fit-loo")
	case !slices.Contains([]string{"", logScale, linearScale}, o.CenterbiasScale):
		return option.Errorf(`{CenterbiasScale} cannot be %q; it is "log" or "linear"`, o.CenterbiasScale)
	case o.CenterbiasScale != "" && (o.Centerbias == "" || o.Centerbias == Uniform || fitted(o.Centerbias)):
		return option.Errorf("{CenterbiasScale} applies only to a {Centerbias} that is a .npy file or a folder of them")
	case o.Labels != "" && o.Labels != Folders:
		return option.Errorf("{Labels} cannot be %q; use folders, or put the labels in a {List}", o.Labels)
	case o.PathColumn != "" && o.List == "":
		return option.Errorf("{PathColumn} needs {List}")
	case o.Pixels && o.NoCheck:
		return option.Errorf("{Pixels} decodes every image, so {NoCheck} cannot go with it")
	}
	return nil
}

// New returns a source of the images in inputs, which are folders or files.
// Images are recognised by their content, at any depth.
func New(inputs []string, opts Options) convert.Source { return imageSource{inputs, opts} }

type imageSource struct {
	inputs []string
	opts   Options
}

// conversion is an opened source.
type conversion struct {
	Options
	request convert.Request
	files   []fileset.File
	list    *samplelist.List // nil unless one names the files
	classes []string         // sorted; nil without labels
	table   *fixationTable   // nil without fixations
	maps    *centerbias      // nil without a centerbias
	scratch sync.Pool        // of *[]byte, for pixels that are decoded only to check them
}

func (s imageSource) Open(ctx context.Context, req convert.Request) (_ *convert.Job, err error) {
	if err := s.opts.Validate(); err != nil {
		return nil, err
	}
	if req.Base != nil && (fitted(s.opts.Centerbias) || fitted(req.Base.Options[imageset.OptionCenterbias])) {
		return nil, option.Errorf("{Append} cannot go with a fitted centerbias, because new fixations would change " +
			"the maps already stored; convert all the images again with {Overwrite}, or use a .npy template")
	}
	c := &conversion{Options: s.opts, request: req}
	c.Bandwidth, c.Eps = cmp.Or(c.Bandwidth, DefaultBandwidth), cmp.Or(c.Eps, DefaultEps)
	c.MaxPixels = cmp.Or(c.MaxPixels, DefaultMaxPixels)
	if err := c.open(ctx, s.inputs); err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c.job(), nil
}

func (c *conversion) open(ctx context.Context, inputs []string) (err error) {
	if c.List != "" {
		err = c.readList(ctx, inputs)
	} else {
		c.files, err = listImages(inputs, c.request)
	}
	if err == nil && c.Labels != "" {
		c.classes, err = findClasses(c.files, c.request.Base)
	}
	if err == nil && c.Fixations != "" {
		err = c.readFixations(ctx)
	}
	if err == nil && c.Centerbias != "" {
		c.maps, err = openCenterbias(ctx, c)
	}
	return cmp.Or(err, c.checkTypes())
}

// checkTypes fails if Types names a column that neither table has.
func (c *conversion) checkTypes() error {
	var columns format.Schema
	if c.list != nil {
		columns = c.list.Header()
	}
	if c.table != nil {
		columns = append(columns, c.table.header...)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Types)) {
		if _, err := columns.Find(name); err != nil {
			return option.Errorf("{Types} is for the columns of {List} and {Fixations}: %w", err)
		}
	}
	return nil
}

func (c *conversion) close() error {
	if c.table == nil {
		return nil
	}
	return c.table.close()
}

// reserved returns the names that a column of the user's cannot keep.
func (c *conversion) reserved() kinds.Reserved {
	own := imageset.Reserved(c.Fixations != "")
	if c.Labels != "" {
		own.Names = append(own.Names, imageset.Class.Name, imageset.Label.Name)
	}
	if c.request.Folds > 0 {
		own.Names = append(own.Names, kinds.Fold.Name)
	}
	return own
}

func (c *conversion) job() *convert.Job {
	settings := map[string]any{"pixels": c.Pixels, "no_check": c.NoCheck, "max_pixels": c.MaxPixels,
		"dialect": c.Dialect}
	if c.CenterbiasScale == linearScale {
		settings["centerbias_scale"] = linearScale
	}
	job := &convert.Job{
		Kind:     imageset.Kind,
		Schema:   format.Schema{imageset.Name, imageset.Image, imageset.Height, imageset.Width, imageset.Orientation},
		Options:  map[string]string{imageset.OptionOrient: strconv.FormatBool(c.Orient)},
		Settings: settings,
	}
	if len(c.Types) > 0 || c.PathColumn != "" {
		settings["types"], settings["path_column"] = c.Types, c.PathColumn
	}
	for _, f := range c.files {
		f.Err = nil // The digests in existing datasets also cover the images that could not be read.
		if c.list == nil || f.Size > 0 {
			fileset.AddInputs(job, f)
		}
	}
	if job.Tasks, job.Close = c.tasks, c.close; c.Pixels {
		job.Schema = append(job.Schema, imageset.Pixels)
	}
	if c.table != nil {
		c.table.describe(job, c.request.Base)
	}
	if c.maps != nil {
		job.Schema = append(job.Schema, imageset.Centerbias)
		job.Side = map[string]format.Schema{imageset.MapTable: mapSchema}
		job.Options[imageset.OptionCenterbias] = c.maps.kind
		job.Inputs = append(job.Inputs, c.maps.inputs...)
	}
	if fitted(c.Centerbias) {
		job.Options["bandwidth"], job.Options["eps"] = fmt.Sprint(c.Bandwidth), fmt.Sprint(c.Eps)
	}
	if c.classes != nil {
		job.Schema = append(job.Schema, imageset.Class, imageset.Label)
		job.Features, job.Options["labels"] = labelFeature(c.classes), c.Labels
	}
	if c.list != nil {
		job.Schema, job.Inputs = append(job.Schema, c.list.Columns...), append(job.Inputs, c.list.Inputs...)
		c.list.Describe(job)
	}
	return job
}

// tasks yields one task for each image, since a small file can have many pixels and a large map.
func (c *conversion) tasks(yield func(convert.Task, error) bool) {
	if c.table != nil && !c.table.rejectBadRows(yield) {
		return
	}
	newTask := func(f fileset.File, i int) convert.Task {
		return convert.Task{
			Bytes: f.Size, Memory: func() int64 { return c.memoryFor(f) },
			Run: func(ctx context.Context, out *convert.Output) error { return c.convert(ctx, out, i) },
		}
	}
	if c.list != nil {
		c.list.Tasks(newTask)(yield)
		return
	}
	for i, f := range c.files {
		if !yield(f.Rejecting(newTask(f, i)), nil) {
			return
		}
	}
}

// convert adds the row of image i.
func (c *conversion) convert(ctx context.Context, out *convert.Output, i int) (err error) {
	var fixations *viewings
	if c.table != nil {
		if fixations, err = c.table.of(ctx, i); err != nil {
			return err
		}
	}
	img, mapID, err := c.prepare(ctx, i, out)
	if err != nil {
		if out.Rows.Truncate(0); c.table != nil {
			out.Count("fixations left out with their image", int64(len(fixations.list)))
		}
		return cmp.Or(ctx.Err(), error(&fileset.Fault{Reason: err.Error()}))
	}
	if c.table != nil {
		if err := c.table.appendRow(out, fixations, img); err != nil {
			out.Rows.Truncate(0)
			return err
		}
	}
	row := out.Rows
	row.Column(imageset.Name.Name).AppendText(img.name)
	row.Column(imageset.Image.Name).AppendBytes(img.data)
	format.Append(row.Column(imageset.Height.Name), int32(img.height))
	format.Append(row.Column(imageset.Width.Name), int32(img.width))
	format.Append(row.Column(imageset.Orientation.Name), int8(img.orientation))
	if c.maps != nil {
		row.Column(imageset.Centerbias.Name).AppendText(mapID)
	}
	if c.classes != nil {
		label, _ := slices.BinarySearch(c.classes, classOf(img.name))
		row.Column(imageset.Class.Name).AppendText(c.classes[label])
		format.Append(row.Column(imageset.Label.Name), int64(label))
	}
	if img.unturned() {
		out.Count("images with an EXIF rotation that was not applied (--orient applies it)", 1)
	}
	return nil
}

// prepare runs every step that can fail on a bad image: it reads and decodes the
// file, stores the pixels if they are wanted, and stores the map.
func (c *conversion) prepare(
	ctx context.Context, i int, out *convert.Output,
) (img *imageFile, mapID string, err error) {
	if img, err = c.load(c.files[i]); err != nil {
		return nil, "", err
	}
	if c.classes != nil && classOf(img.name) == "" {
		return nil, "", errNoClass
	}
	if c.Pixels {
		column := out.Rows.Column(imageset.Pixels.Name)
		column.Data = slices.Grow(column.Data, 3*img.cells())[:3*img.cells()]
		column.EndRow()
		err = img.turn.Decode(column.Data, img.data)
	} else {
		err = c.check(img)
	}
	if err == nil && c.maps != nil {
		mapID, err = c.maps.add(ctx, out, i, img.shape)
	}
	return img, mapID, err
}
