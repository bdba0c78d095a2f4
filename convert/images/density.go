package images

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// shape is the size of an image or a map.
type shape struct{ height, width int }

func (s shape) cells() int { return s.height * s.width }

func (s shape) String() string { return fmt.Sprintf("%d high and %d wide", s.height, s.width) }

// grid is a map in float64, row by row.
type grid struct {
	shape
	values []float64
}

func newGrid(s shape) grid { return grid{s, make([]float64, s.cells())} }

// logSumExp returns the log of the total that a log density adds up to.
func (g grid) logSumExp() float64 {
	top := slices.Max(g.values)
	if math.IsInf(top, 0) {
		return top
	}
	sum := 0.0
	for _, v := range g.values {
		sum += math.Exp(v - top)
	}
	return top + math.Log(sum)
}

// normalized returns the log density that is proportional to g, as it is stored.
func (g grid) normalized() ([]float32, error) {
	total := g.logSumExp()
	if math.IsInf(total, 0) {
		return nil, errors.New("the centerbias has no density anywhere: every value is -inf")
	}
	out := make([]float32, len(g.values))
	for i, v := range g.values {
		out[i] = float32(v - total)
	}
	return out, nil
}

// zoom resizes g as scipy.ndimage.zoom(order=0, mode="nearest") does.
func (g grid) zoom(to shape) grid {
	out, columns := newGrid(to), nearest(g.width, to.width)
	for y, row := range nearest(g.height, to.height) {
		src, dst := g.values[row*g.width:], out.values[y*to.width:]
		for x, column := range columns {
			dst[x] = src[column]
		}
	}
	return out
}

// nearest returns the source index of each of n outputs. Rounding the ratio
// first decides the ties, so it has to happen exactly as in scipy.
func nearest(size, n int) []int {
	indexes := make([]int, n)
	ratio := float64(size-1) / float64(max(n-1, 1))
	for i := range indexes {
		indexes[i] = min(int(float64(float64(i)*ratio)+0.5), size-1) // The conversion forbids a fused multiply-add.
	}
	return indexes
}

// blur filters g as scipy.ndimage.gaussian_filter does, with each sigma given
// as a fraction of its axis.
func (g grid) blur(bandwidth float64) grid {
	return g.blurRowsAndTranspose(bandwidth).blurRowsAndTranspose(bandwidth)
}

func (g grid) blurRowsAndTranspose(bandwidth float64) grid {
	const lanes = 4 // outputs summed side by side, so that no addition waits for the one before
	kernel := gaussian(bandwidth * float64(g.width))
	radius := len(kernel) / 2
	out := newGrid(shape{g.width, g.height})
	padded := make([]float64, g.width+2*radius+lanes)
	for y := range g.height {
		row := g.values[y*g.width:][:g.width]
		if slices.Max(row) == 0 {
			continue
		}
		for i := range padded {
			padded[i] = row[mirror(i-radius, g.width)]
		}
		for x := 0; x < g.width; x += lanes {
			var a, b, c, d float64
			window := padded[x:]
			p, q, r := window[0], window[1], window[2]
			for i, s := range window[3:][:len(kernel)] {
				weight := kernel[i]
				a, b, c, d = a+weight*p, b+weight*q, c+weight*r, d+weight*s
				p, q, r = q, r, s
			}
			for i, sum := range []float64{a, b, c, d}[:min(lanes, g.width-x)] {
				out.values[(x+i)*g.height+y] = sum
			}
		}
	}
	return out
}

// gaussian returns weights that sum to 1, out to four sigmas on each side.
func gaussian(sigma float64) []float64 {
	radius := int(4*sigma + 0.5)
	if radius == 0 {
		return []float64{1}
	}
	kernel, sum := make([]float64, 2*radius+1), 0.0
	for i := range kernel {
		d := float64(i-radius) / sigma
		kernel[i] = math.Exp(-0.5 * d * d)
		sum += kernel[i]
	}
	for i := range kernel {
		kernel[i] /= sum
	}
	return kernel
}

// mirror folds i into an axis of n cells, repeating the edge: … 1 0 | 0 1 … n-1 | n-1 n-2 …
func mirror(i, n int) int {
	if i < 0 {
		i = -1 - i
	}
	if i %= 2 * n; i >= n {
		return 2*n - 1 - i
	}
	return i
}
