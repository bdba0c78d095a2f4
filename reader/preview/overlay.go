package preview

import (
	"bytes"
	"context"
	"fmt"
	"html/template"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/reader"
)

// overlays draws the centerbias and the scanpaths of an image dataset's rows.
type overlays struct {
	ds      *reader.Dataset
	mapRows map[string]int64 // the row of each id in the side table, once it has been scanned
}

// add draws the centerbias and scanpaths of the row in b over f. It returns the
// columns that f then shows.
func (o *overlays) add(ctx context.Context, f *figure, number int64, b *format.Batch) (drawn []string, err error) {
	drawn = []string{imageset.Height.Name, imageset.Width.Name}
	if id := column(b, imageset.Centerbias); id != nil {
		if f.Image.Heat, err = o.heatMap(ctx, id.Text(0), number); err != nil {
			return nil, err
		}
		drawn = append(drawn, id.Name)
	}
	x, y, lengths := column(b, imageset.X), column(b, imageset.Y), column(b, imageset.Scanpaths)
	if x != nil && y != nil && lengths != nil {
		xs, ys, paths := format.List[float64](x, 0), format.List[float64](y, 0), format.List[int32](lengths, 0)
		f.Image.addScanpaths(xs, ys, paths)
		f.Caption += "\n" + humanize.Count(len(xs), "fixation") + " in " + humanize.Count(len(paths), "scanpath")
		if len(paths) > len(f.Image.Scanpaths) {
			f.Caption += fmt.Sprintf(", %d of them traced", len(f.Image.Scanpaths))
		}
		drawn = append(drawn, x.Name, y.Name, lengths.Name,
			imageset.NumFixations.Name, imageset.Subject.Name, imageset.Index.Name)
	}
	return drawn, nil
}

// scanpath is one subject's fixations in viewing order.
type scanpath struct {
	Line      string // the points of an SVG polyline
	Fixations []fixation
}

type fixation struct{ X, Y, Radius float32 }

const (
	tracedScanpaths = 3 // The page has as many colours.
	tracedFixations = 200
	dottedFixations = 2000
)

func (img *imageFigure) addScanpaths(xs, ys []float64, lengths []int32) {
	radius := float32(max(img.Height, img.Width)) / 80
	at, total := 0, min(len(xs), len(ys))
	for _, length := range lengths[:min(len(lengths), tracedScanpaths)] {
		end := min(total, at+max(0, int(length)))
		var path scanpath
		for i := at; i < min(end, at+tracedFixations); i++ {
			point := fixation{float32(xs[i]), float32(ys[i]), radius}
			if i == at {
				point.Radius *= 1.7 // where the path starts
			}
			path.Fixations = append(path.Fixations, point)
			path.Line += fmt.Sprintf("%g,%g ", point.X, point.Y)
		}
		img.Scanpaths, at = append(img.Scanpaths, path), end
	}
	var dots strings.Builder
	for _, i := range spaced(int64(total-at), dottedFixations) {
		fmt.Fprintf(&dots, "M%.1f %.1fh0", xs[at+int(i)], ys[at+int(i)])
	}
	img.Others = dots.String()
}

func (o *overlays) heatMap(ctx context.Context, id string, imageRow int64) (template.URL, error) {
	side, err := o.ds.Side(imageset.MapTable)
	if err != nil {
		return "", err
	}
	row, err := o.findMap(ctx, side, id, imageRow)
	if err != nil {
		return "", err
	}
	var b format.Batch
	if err := side.Row(ctx, row, &b); err != nil {
		return "", err
	}
	h, w, values := column(&b, imageset.Height), column(&b, imageset.Width), column(&b, imageset.MapValues)
	if h != nil && w != nil && values != nil {
		density := cast.Slice[float32](values.Bytes(0))
		if h.Int(0) > 0 && w.Int(0) > 0 && h.Int(0)*w.Int(0) == int64(len(density)) {
			return drawDensity(density, int(h.Int(0)), int(w.Int(0)))
		}
	}
	return "", fmt.Errorf("%s: %w: centerbias %s does not have the shape that it states",
		o.ds.Location(), format.ErrCorrupt, id)
}

// findMap returns the row of a map. If each image has its own, that is the
// image's row, which saves reading the ids of a large table.
func (o *overlays) findMap(ctx context.Context, side *reader.Dataset, id string, imageRow int64) (int64, error) {
	ids, err := side.Select(imageset.MapID.Name)
	if err != nil {
		return 0, err
	}
	if o.mapRows == nil && imageRow < ids.Len() {
		var b format.Batch
		if err := ids.Row(ctx, imageRow, &b); err != nil || b.Columns[0].Value(0) == id {
			return imageRow, err
		}
	}
	if o.mapRows == nil {
		o.mapRows = map[string]int64{}
		row := int64(0)
		for entry, err := range reader.ScanStructs[struct{ ID string }](ctx, ids) {
			if err != nil {
				return 0, err
			}
			o.mapRows[entry.ID] = row
			row++
		}
	}
	row, ok := o.mapRows[id]
	if !ok {
		return 0, fmt.Errorf("%s: %w: row %d names the centerbias %s, which is not stored",
			o.ds.Location(), format.ErrCorrupt, imageRow, id)
	}
	return row, nil
}

const heatSide = 96 // The browser smooths it.

// heatRamp runs from the least density to the greatest.
var heatRamp = []color.NRGBA{
	{20, 16, 64, 70}, {92, 28, 128, 95}, {200, 56, 88, 125}, {248, 142, 32, 150}, {252, 240, 130, 170},
}

// drawDensity colours a log density by its probability, relative to its peak.
func drawDensity(logDensity []float32, height, width int) (template.URL, error) {
	logDensity, height, width = shrink(logDensity, height, width, heatSide)
	peak := slices.Max(logDensity)
	flat := peak == slices.Min(logDensity)
	heat := image.NewNRGBA(image.Rect(0, 0, width, height))
	for i, v := range logDensity {
		level := math.Exp(float64(v - peak))
		if flat || math.IsNaN(level) { // A uniform map has no peak to show.
			level = 0
		}
		heat.SetNRGBA(i%width, i/width, heatColor(level))
	}
	var file bytes.Buffer
	err := png.Encode(&file, heat)
	return dataURL("image/png", file.Bytes()), err
}

func heatColor(level float64) color.NRGBA {
	at := level * float64(len(heatRamp)-1)
	step := min(int(at), len(heatRamp)-2)
	mix := func(from, to uint8) uint8 {
		return uint8(float64(from) + (float64(to)-float64(from))*(at-float64(step)))
	}
	low, high := heatRamp[step], heatRamp[step+1]
	return color.NRGBA{mix(low.R, high.R), mix(low.G, high.G), mix(low.B, high.B), mix(low.A, high.A)}
}
