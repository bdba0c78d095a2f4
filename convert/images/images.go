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
	"slices"
	"strconv"
	"sync"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/csv"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/picture"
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
	// stem), x and y, and optionally subject and index.
	Fixations string
	// Dialect settles what is otherwise guessed about that table's text.
	Dialect csv.Dialect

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
	table   *fixationTable // nil without fixations
	maps    *centerbias    // nil without a centerbias
	scratch sync.Pool      // of *[]byte, for pixels that are decoded only to check them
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
	if c.files, err = listImages(s.inputs, req); err != nil {
		return nil, err
	}
	if c.Fixations != "" {
		if c.table, err = readFixations(ctx, c); err != nil {
			return nil, err
		}
	}
	if c.Centerbias != "" {
		if c.maps, err = openCenterbias(ctx, c); err != nil {
			return nil, err
		}
	}
	return c.job(), nil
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
	counted := slices.Clone(c.files)
	for i := range counted {
		counted[i].Err = nil // The digests in existing datasets also cover the images that could not be read.
	}
	fileset.Each(job, counted, c.convert) // A small file can have many pixels and a large map.
	if c.Pixels {
		job.Schema = append(job.Schema, imageset.Pixels)
	}
	if c.table != nil {
		job.Schema = append(job.Schema, c.table.schema()...)
		job.Inputs = append(job.Inputs, c.table.inputs...)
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
	return job
}

// convert adds the row of image i.
func (c *conversion) convert(out *convert.Output, i int) error {
	if i == 0 && c.table != nil {
		if err := c.table.reportBadRows(out); err != nil {
			return err
		}
	}
	img, mapID, err := c.prepare(i, out)
	if err != nil {
		out.Rows.Truncate(0)
		if c.table != nil {
			out.Count("fixations left out with their image", int64(len(c.table.byImage[i])))
		}
		return &fileset.Fault{Reason: err.Error()}
	}
	if c.table != nil {
		if err := c.table.appendRow(out, i, img); err != nil {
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
	if img.unturned() {
		out.Count("images with an EXIF rotation that was not applied (--orient applies it)", 1)
	}
	return nil
}

// prepare runs every step that can fail on a bad image: it reads and decodes the
// file, stores the pixels if they are wanted, and stores the map.
func (c *conversion) prepare(i int, out *convert.Output) (img *imageFile, mapID string, err error) {
	if img, err = c.load(c.files[i]); err != nil {
		return nil, "", err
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
		mapID, err = c.maps.add(out, i, img.shape)
	}
	return img, mapID, err
}

// imageFile is an image whose header has been read.
type imageFile struct {
	name        string
	data        []byte
	shape                           // after the rotation
	orientation picture.Orientation // as the file has it
	turn        picture.Orientation // the one to apply
}

func (img *imageFile) unturned() bool { return img.orientation != img.turn }

func (c *conversion) load(f fileset.File) (*imageFile, error) {
	data, err := f.Read(nil, fileLimit)
	if err != nil {
		return nil, err
	}
	if len(data) == 0 {
		return nil, errors.New("the file is empty")
	}
	h, err := picture.ParseHeader(data)
	if err != nil && picture.Sniff(data) == "" {
		return nil, cmp.Or(wantedImage.Mismatch(data), err)
	} else if err != nil {
		return nil, err
	}
	img := &imageFile{name: f.Name, data: data, orientation: h.Orientation, turn: picture.Upright}
	if c.Orient {
		img.turn = h.Orientation
	}
	img.height, img.width = img.turn.Size(h.Height, h.Width)
	if int64(img.height) > c.MaxPixels/int64(img.width) {
		return nil, option.Errorf("the image is %v, which is more than %d pixels; "+
			"raise {MaxPixels} if it is meant to be so large", img.shape, c.MaxPixels)
	}
	if c.Pixels && img.cells() >= (format.MaxRowBytes-len(data))/3 {
		return nil, option.Errorf("the image is %v, so its pixels do not fit in a row of %d bytes; leave out {Pixels}",
			img.shape, format.MaxRowBytes)
	}
	return img, nil
}

// check proves that an image decodes.
func (c *conversion) check(img *imageFile) error {
	if c.NoCheck {
		return nil
	}
	buf, ok := c.scratch.Get().(*[]byte)
	if !ok {
		buf = new([]byte)
	}
	defer c.scratch.Put(buf)
	*buf = slices.Grow((*buf)[:0], 3*img.cells())
	return picture.Decode((*buf)[:3*img.cells()], img.data)
}
