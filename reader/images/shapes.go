package images

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/picture"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/internal/imagerow"
	"github.com/sheaf/sheaf/reader/internal/resample"
	"github.com/sheaf/sheaf/reader/sample"
)

// This file decides the shape that each image has in its batch.

const maxSide = 1 << 14

func (s Shape) valid() bool { return min(s.Height, s.Width) > 0 && max(s.Height, s.Width) <= maxSide }

// String returns the shape as HxW.
func (s Shape) String() string { return fmt.Sprintf("%dx%d", s.Height, s.Width) }

// compareAspects orders shapes from tall to wide.
func compareAspects(a, b Shape) int { return cmp.Compare(a.Width*b.Height, b.Width*a.Height) }

// areaShapes returns the largest shape of each aspect that Area allows, from tall to wide.
func (o Options) areaShapes() (shapes []Shape, _ error) {
	area, step := o.Area.Height*o.Area.Width, cmp.Or(o.Step, DefaultStep)
	if area == 0 {
		return nil, nil
	} else if area/step/step > 1<<18 {
		return nil, option.Errorf("{Step %d} gives too many shapes for {Area %v}; raise it", step, o.Area)
	}
	for height := step; height <= area/step; height += step {
		for width := area / height / step * step; 4*height*width >= 3*area; width -= step {
			shapes = append(shapes, Shape{height, width})
		}
	}
	if len(shapes) == 0 {
		return nil, option.Errorf("no shape near {Area %v} has sides that are multiples of {Step %d}; lower the step",
			o.Area, step)
	}
	slices.SortFunc(shapes, func(a, b Shape) int { return cmp.Or(compareAspects(a, b), b.Height-a.Height) })
	return slices.CompactFunc(shapes, func(a, b Shape) bool { return compareAspects(a, b) == 0 }), nil
}

// nearest returns the one of the sorted shapes whose aspect differs from that of s by the least factor.
func nearest(shapes []Shape, s Shape) Shape {
	i, _ := slices.BinarySearchFunc(shapes, s, compareAspects)
	taller, wider := shapes[max(i-1, 0)], shapes[min(i, len(shapes)-1)]
	// The aspect halfway between the two is the root of their product.
	square := func(n int) float64 { return float64(n) * float64(n) }
	if square(s.Width)*float64(taller.Height*wider.Height) < square(s.Height)*float64(taller.Width*wider.Width) {
		return taller
	}
	return wider
}

// measure sets v.shapes and v.shapeOf, and tells of rotations that are not applied.
func (v *view) measure(ctx context.Context) error {
	choices, _ := v.areaShapes() // The options are valid.
	places := map[Shape]uint32{}
	for _, ds := range v.datasets {
		var shapeOf []uint32
		turned := 0
		err := v.eachShape(ctx, ds, func(s Shape, orientation picture.Orientation) {
			if orientation > picture.Upright && !v.Orient && !v.oriented {
				turned++
			}
			if v.Size != (Shape{}) {
				return
			} else if choices != nil && s != (Shape{}) {
				s = nearest(choices, s)
			}
			if _, ok := places[s]; !ok {
				places[s], v.shapes = uint32(len(v.shapes)), append(v.shapes, s)
			}
			shapeOf = append(shapeOf, places[s])
		})
		if err != nil {
			return err
		}
		if v.Size == (Shape{}) {
			v.shapeOf = append(v.shapeOf, shapeOf)
		}
		if turned > 0 {
			v.notice("%s: images with an EXIF rotation that is not applied (see {Orient}): %s", ds.Location(),
				humanize.Number(turned))
		}
	}
	return nil
}

// eachShape visits the images of a dataset, unless that would read them all to no purpose.
// A bad one has the zero shape, and is reported only if it is loaded.
func (v *view) eachShape(ctx context.Context, ds *reader.Dataset, visit func(Shape, picture.Orientation)) (err error) {
	columns := []string{imageset.Height.Name, imageset.Width.Name}
	if imageset.Stores(ds.Manifest(), imageset.Orientation) {
		columns = append(columns, imageset.Orientation.Name)
	}
	if v.media == nil {
		ds, err = ds.Select(columns...)
	} else if v.Size != (Shape{}) {
		return nil
	}
	if err != nil {
		return err
	}
	for b, err := range ds.Scan(ctx) {
		if err != nil {
			return err
		}
		for i := range b.Len() {
			visit(v.shapeAt(b, i))
		}
	}
	return nil
}

func (v *view) shapeAt(b *format.Batch, i int) (s Shape, orientation picture.Orientation) {
	if v.media != nil {
		r, _ := imagerow.ReadEncoded(b, i, v.turn)
		return Shape{r.Height, r.Width}, r.Header.Orientation
	}
	if s = (Shape{int(b.Columns[0].Int(i)), int(b.Columns[1].Int(i))}); len(b.Columns) > 2 {
		orientation = picture.Orientation(b.Columns[2].Int(i))
	}
	if v.turn {
		s.Height, s.Width = orientation.Size(s.Height, s.Width)
	}
	return s, orientation
}

func (v *view) shapeOfItem(s *sample.Step, i int) Shape {
	if v.shapeOf == nil {
		return v.Size
	}
	return v.shapes[v.shapeOf[s.Datasets[i]][s.Rows[i]]]
}

// itemBytes returns the size of one item's tensors.
func (v *view) itemBytes(s Shape) int64 {
	perPixel := int64(3)
	for _, adds := range []bool{v.maps != nil, v.Mask == Dense} {
		if adds {
			perPixel += 4
		}
	}
	if v.Float {
		perPixel += 3 * 4
	}
	return perPixel * min(int64(s.Height)*int64(s.Width), 1<<32)
}

func (v *view) weigh(s *sample.Step) int64 {
	if len(s.Rows) == 0 {
		return 0
	}
	return int64(len(s.Rows)) * v.itemBytes(v.shapeOfItem(s, 0))
}

// crop returns what becomes of the image of item i. It draws the top, the left and the flip, in that order.
func (v *view) crop(b *Batch, i int, r *imagerow.Record) resample.Crop {
	to := Shape{r.Height, r.Width}
	if v.scales() {
		to = v.shapeOfItem(&b.Step, i)
	}
	c, random := resample.Cover(r.Height, r.Width, to.Height, to.Width), b.Rand(i)
	top, left := random.Below(int64(c.Y.Scaled-c.Y.Size)+1), random.Below(int64(c.X.Scaled-c.X.Size)+1)
	if v.Crop == Random {
		c.Y.Offset, c.X.Offset = int(top), int(left)
	}
	c.Mirror = random.Float64() < v.Flip
	return c
}

// Bucket is a shape that batches have, and the number of images that get it.
type Bucket struct {
	Shape
	Images int64
}

// Buckets returns the shapes that the options give to the images of ds, from tall to wide.
func Buckets(ctx context.Context, ds *reader.Dataset, opts Options) ([]Bucket, error) {
	v, err := newView(ctx, []*reader.Dataset{ds}, sample.Options{}, opts)
	if err == nil {
		err = v.measure(ctx)
	}
	if err != nil {
		return nil, err
	} else if v.shapeOf == nil {
		return []Bucket{{v.Size, ds.Len()}}, nil
	}
	buckets := make([]Bucket, len(v.shapes))
	for _, i := range v.shapeOf[0] {
		buckets[i] = Bucket{v.shapes[i], buckets[i].Images + 1}
	}
	buckets = slices.DeleteFunc(buckets, func(b Bucket) bool { return b.Shape == Shape{} })
	slices.SortFunc(buckets, func(a, b Bucket) int {
		return cmp.Or(compareAspects(a.Shape, b.Shape), a.Height-b.Height)
	})
	return buckets, nil
}
