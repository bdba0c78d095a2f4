package images

import (
	"context"
	"math"
	"slices"

	"github.com/sheaf/sheaf/internal/cache"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/parallel"
)

// fit estimates maps from the fixations of all images.
type fit struct {
	*conversion
	shapes []shape                        // of each image whose fixations count, else zero
	points []cache.Slot[[]point]          // of each image
	counts byKey[shape, cache.Slot[grid]] // of all fixations
	budget *cache.Budget
}

// measurement is the work of finding an image's size.
type measurement struct {
	image  int
	memory int64
}

func (m measurement) Weight() int64 { return m.memory }

// newFit reads the size of every image that has fixations. Each part of a
// conversion does so for all parts, and so all fit the same maps.
func newFit(ctx context.Context, c *conversion) (*fit, error) {
	if c.table.rows == 0 {
		return nil, option.Errorf("%s: there are no fixations to fit a centerbias to; use {Centerbias uniform}",
			c.Fixations)
	}
	f := &fit{conversion: c, points: make([]cache.Slot[[]point], len(c.files)),
		budget: cache.NewBudget(c.request.Memory / 8)}
	all := func(yield func(measurement, error) bool) {
		for i, file := range c.files {
			m := measurement{i, file.Size}
			if c.request.SkipErrors {
				m.memory = c.memoryFor(file)
			}
			if !yield(m, nil) {
				return
			}
		}
	}
	measure := func(_ context.Context, m measurement) (shape, error) {
		if !c.table.byImage.Has(m.image) {
			return shape{}, nil
		}
		img, err := c.load(c.files[m.image])
		// An image that will be skipped must not count. If errors are not
		// skipped it ends the conversion, so there is no need to find out now.
		if err == nil && c.request.SkipErrors {
			err = c.check(img)
		}
		if err != nil {
			return shape{}, nil // Its task reports it.
		}
		return img.shape, nil
	}
	for s, err := range parallel.Map(ctx, all, parallel.Options{Workers: c.request.Workers, Bytes: c.request.Memory},
		measure) {
		if err != nil {
			return nil, err
		}
		f.shapes = append(f.shapes, s)
	}
	return f, nil
}

// density returns a map before it is normalized. It leaves out the fixations of the key's image or fold.
func (f *fit) density(ctx context.Context, key mapKey) (grid, error) {
	cached, err := f.counts.at(key.shape).Load(f.budget, func() (*grid, int, error) {
		all := newGrid(key.shape)
		return &all, 8 * key.cells(), f.count(ctx, all, 1, func(int) bool { return true })
	})
	if err != nil {
		return grid{}, err
	}
	counts := *cached
	if key.image != noImage || key.fold != noFold { // Counts subtract exactly, which blurred maps would not.
		counts.values = slices.Clone(counts.values)
		leftOut := func(i int) bool {
			return i == key.image || key.fold != noFold && f.request.Fold(f.files[i].Name) == key.fold
		}
		if err := f.count(ctx, counts, -1, leftOut); err != nil {
			return grid{}, err
		}
	}
	g := counts.blur(f.Bandwidth)
	floor := f.Eps / float64(key.cells())
	for i, z := range g.values {
		g.values[i] = math.Log((1-f.Eps)*z + floor)
	}
	return g, nil
}

// count adds n to the cell of g under each fixation of the chosen images.
func (f *fit) count(ctx context.Context, g grid, n float64, chosen func(image int) bool) error {
	cell := func(v float64, from, to int) int { return min(max(int(v/float64(from)*float64(to)), 0), to-1) }
	for image, own := range f.shapes {
		if own == (shape{}) || !chosen(image) {
			continue
		}
		points, err := f.points[image].Load(f.budget, func() (*[]point, int, error) {
			v, err := f.table.of(ctx, image)
			if err != nil {
				return nil, 0, err
			}
			points := make([]point, 0, len(v.list))
			for _, p := range v.list {
				if !p.historyOnly && p.inside(own) {
					points = append(points, p.point)
				}
			}
			return &points, 16 * cap(points), nil
		})
		if err != nil {
			return err
		}
		for _, p := range *points {
			g.values[cell(p.y, own.height, g.height)*g.width+cell(p.x, own.width, g.width)] += n
		}
	}
	return nil
}
