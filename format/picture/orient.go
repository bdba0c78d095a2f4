package picture

// Orientation is the EXIF code, from 1 to 8, for how stored pixels must be
// mirrored and turned to be seen as intended. Other values count as [Upright].
type Orientation int8

// Upright is the orientation of an image that needs no change.
const Upright Orientation = 1

// Size returns the size that an image has once the orientation is applied.
func (o Orientation) Size(height, width int) (newHeight, newWidth int) {
	if o >= 5 && o <= 8 {
		return width, height
	}
	return height, width
}

// Decode is like the function [Decode], but applies the orientation, so dst
// holds an image of the size that [Orientation.Size] gives.
func (o Orientation) Decode(dst, data []byte) error {
	if o <= Upright {
		return Decode(dst, data)
	}
	h, err := ParseHeader(data)
	if err != nil {
		return err
	}
	stored := make([]byte, len(dst))
	if err := Decode(stored, data); err != nil {
		return err
	}
	o.Apply(dst, stored, h.Height, h.Width)
	return nil
}

// Apply copies src to dst, mirrored and turned. src holds whole planes of the
// given size; dst is as long and does not overlap it.
func (o Orientation) Apply(dst, src []byte, height, width int) {
	size := height * width
	// Where dst's first pixel is in src, and how a step right or down moves there.
	start, right, down := 0, 1, width
	switch o {
	case 2:
		start, right = width-1, -1
	case 3:
		start, right, down = size-1, -1, -width
	case 4:
		start, down = size-width, -width
	case 5:
		right, down = width, 1
	case 6:
		start, right, down = size-width, -width, 1
	case 7:
		start, right, down = size-1, -width, -1
	case 8:
		start, right, down = width-1, width, -1
	}
	height, width = o.Size(height, width)
	const strip = 64 // columns at a time, so that a turn reads rows that are still cached
	for ; size > 0 && len(src) >= size; dst, src = dst[size:], src[size:] {
		for left := 0; left < width; left += strip {
			for y := range height {
				out, at := dst[y*width+left:][:min(strip, width-left)], start+y*down+left*right
				for x := range out {
					out[x] = src[at+x*right]
				}
			}
		}
	}
}
