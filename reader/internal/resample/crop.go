// Package resample scales, crops and mirrors an image, and with it its points and its log density.
// The filter is Pillow's bilinear one: a triangle as wide as the pixels that merge.
package resample

import (
	"math"
	"slices"
)

// Axis says what becomes of the rows or the columns of an image.
type Axis struct {
	From, Scaled int // the length before and after scaling
	Offset, Size int // the part of Scaled that is kept
}

// Crop is an image scaled, then cropped, then perhaps mirrored left to right.
type Crop struct {
	Y, X   Axis
	Mirror bool
}

// Cover returns the crop that scales an image until it covers the given size, and keeps its center.
func Cover(fromHeight, fromWidth, height, width int) Crop {
	c := Crop{Y: Axis{fromHeight, height, 0, height}, X: Axis{fromWidth, width, 0, width}}
	tight, loose := &c.Y, &c.X
	if width*fromHeight > height*fromWidth {
		tight, loose = loose, tight
	}
	loose.Scaled = (2*loose.From*tight.Size + tight.From) / (2 * tight.From)
	loose.Offset = (loose.Scaled - loose.Size) / 2
	return c
}

func (a Axis) isWhole() bool { return a.From == a.Scaled && a.From == a.Size }

// IsWhole reports whether the crop changes nothing.
func (c *Crop) IsWhole() bool { return c.Y.isWhole() && c.X.isWhole() && !c.Mirror }

func (a Axis) move(v float64) float64 {
	if a.isWhole() {
		return v
	}
	return v*float64(a.Scaled)/float64(a.From) - float64(a.Offset)
}

// Point returns where a point goes. Pixel i reaches from i to i+1. The mirror moves a point with
// its pixel and keeps its fraction, so that rounding down still gives the pixel.
func (c *Crop) Point(x, y float64) (float64, float64) {
	if x = c.X.move(x); c.Mirror {
		x += float64(c.X.Size-1) - 2*math.Floor(x)
	}
	return x, c.Y.move(y)
}

// Pixel returns the pixel that a point of the image goes to, and whether that is inside the crop.
func (c *Crop) Pixel(x, y float64) (column, row int32, inside bool) {
	pixel := func(a Axis, v float64) float64 {
		return min(math.Floor(a.move(max(v, 0))), float64(a.Scaled-1-a.Offset))
	}
	x, y = pixel(c.X, x), pixel(c.Y, y)
	if inside = x >= 0 && y >= 0 && x < float64(c.X.Size) && y < float64(c.Y.Size); c.Mirror {
		x = float64(c.X.Size-1) - x
	}
	return int32(x), int32(y), inside
}

// filter says, for each output along an axis, which inputs it blends.
type filter struct {
	from, to int   // the inputs that any output needs
	first    []int // of each output, counted from from
	ends     []int // of each output's weights
	weights  []float64
	fixed    []uint64 // the same in 256ths, which add up exactly
}

// reset makes the filter of an axis whose inputs are factor times fewer than it says, rounded up.
func (f *filter) reset(a Axis, factor int) {
	*f = filter{first: f.first[:0], ends: append(f.ends[:0], 0), weights: f.weights[:0], fixed: f.fixed[:0]}
	scale := float64(a.From) / float64(factor) / float64(a.Scaled)
	inputs, reach := (a.From+factor-1)/factor, max(scale, 1)
	for i := range a.Size {
		center := (float64(a.Offset+i) + 0.5) * scale
		from, to := max(int(center-reach+0.5), 0), min(int(center+reach+0.5), inputs)
		if i == 0 {
			f.from = from
		}
		start, sum := len(f.weights), 0.0
		for j := from; j < to; j++ {
			weight := max(0, 1-math.Abs(float64(j)+0.5-center)/reach)
			f.weights, sum = append(f.weights, weight), sum+weight
		}
		var running, given float64
		for j := start; j < len(f.weights); j++ {
			f.weights[j] /= sum
			running += f.weights[j]
			f.fixed, given = append(f.fixed, uint64(math.Round(256*running)-given)), math.Round(256*running)
		}
		f.to, f.first, f.ends = to, append(f.first, from-f.from), append(f.ends, len(f.weights))
	}
}

// LogDensity fills dst from the log density of the whole image. It blends the densities
// themselves, and renormalizes. A part that has no density anywhere becomes uniform.
func (c *Crop) LogDensity(dst, src []float32) {
	if c.Y.isWhole() && c.X.isWhole() {
		copy(dst, src)
		for row := 0; c.Mirror && row < c.Y.Size; row++ {
			slices.Reverse(dst[row*c.X.Size:][:c.X.Size])
		}
		return
	}
	var down, across filter
	down.reset(c.Y, 1)
	across.reset(c.X, 1)
	top, width := float32(math.Inf(-1)), c.X.Size
	rowOf := func(y int) []float32 { return src[y*c.X.From:][across.from:across.to] }
	for y := down.from; y < down.to; y++ {
		top = max(top, slices.Max(rowOf(y)))
	}
	line, narrow := make([]float64, across.to-across.from), make([]float64, (down.to-down.from)*width)
	for y := down.from; y < down.to; y++ {
		for x, v := range rowOf(y) {
			line[x] = math.Exp(float64(v) - float64(top))
		}
		for x, first := range across.first {
			for j, weight := range across.weights[across.ends[x]:across.ends[x+1]] {
				narrow[(y-down.from)*width+x] += weight * line[first+j]
			}
		}
	}
	out, total := make([]float64, len(dst)), 0.0
	for y, first := range down.first {
		for j, weight := range down.weights[down.ends[y]:down.ends[y+1]] {
			for x, v := range narrow[(first+j)*width:][:width] {
				out[y*width+x], total = out[y*width+x]+weight*v, total+weight*v
			}
		}
		if c.Mirror {
			slices.Reverse(out[y*width:][:width])
		}
	}
	for i, v := range out {
		if !(total > 0) {
			dst[i] = float32(-math.Log(float64(len(dst))))
		} else {
			dst[i] = float32(math.Log(v / total))
		}
	}
}
