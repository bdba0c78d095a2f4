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
	bandwidth, eps float64
	fixations      [][]fixation // of each image
	shapes         []shape      // of each image whose fixations count, else zero
	counts         byShape[cache.Slot[grid]]
	budget         *cache.Budget
}

// newFit reads the size of every image that has fixations. Each part of a
// conversion does so for all parts, and so all fit the same maps.
func newFit(ctx context.Context, c *conversion) (*fit, error) {
	if c.table.empty() {
		return nil, option.Errorf("%s: there are no fixations to fit a centerbias to; use {Centerbias uniform}",
			c.Fixations)
	}
	f := &fit{bandwidth: c.Bandwidth, eps: c.Eps, fixations: c.table.byImage, budget: cache.NewBudget(mapCacheBytes)}
	measure := func(_ context.Context, i int) (shape, error) {
		if len(f.fixations[i]) == 0 {
			return shape{}, nil
		}
		img, err := c.load(c.files[i])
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
	workers := parallel.Options{Workers: c.request.Workers}
	for s, err := range parallel.Map(ctx, parallel.Range(len(c.files)), workers, measure) {
		if err != nil {
			return nil, err
		}
		f.shapes = append(f.shapes, s)
	}
	return f, nil
}

// density returns the map of a shape, before it is normalized. It leaves out
// the fixations of one image, unless that is noImage.
func (f *fit) density(s shape, without int) (grid, error) {
	cached, err := f.counts.at(s).Load(f.budget, func() (*grid, int, error) {
		all := newGrid(s)
		for i := range f.fixations {
			f.count(all, i, 1)
		}
		return &all, 8 * s.cells(), nil
	})
	if err != nil {
		return grid{}, err
	}
	counts := *cached
	if without != noImage { // Counts subtract exactly, which blurred maps would not.
		counts.values = slices.Clone(counts.values)
		f.count(counts, without, -1)
	}
	g := counts.blur(f.bandwidth)
	floor := f.eps / float64(s.cells())
	for i, z := range g.values {
		g.values[i] = math.Log((1-f.eps)*z + floor)
	}
	return g, nil
}

// count adds n to the cell of g under each fixation of an image.
func (f *fit) count(g grid, image int, n float64) {
	own := f.shapes[image]
	if own == (shape{}) {
		return
	}
	cell := func(v float64, from, to int) int { return min(max(int(v/float64(from)*float64(to)), 0), to-1) }
	for _, p := range f.fixations[image] {
		if p.inside(own) {
			g.values[cell(p.y, own.height, g.height)*g.width+cell(p.x, own.width, g.width)] += n
		}
	}
}
