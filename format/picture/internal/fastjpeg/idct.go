package fastjpeg

// block is 8 by 8 coefficients, laid out as [slot] says.
type block [64]int16

// slot returns where a block holds the coefficient of a row and column. Both are
// taken in the order 0, 4, 2, 6, 1, 3, 5, 7, and each two rows are interleaved.
// Vector code can then multiply and add the pairs that it needs as they lie.
func slot(row, column int) int {
	return 16*(rank[row]/2) + 2*rank[column] + rank[row]%2
}

var rank = [8]int{0, 4, 2, 5, 1, 6, 3, 7}

// slots maps the zigzag order of the stream to that of a block.
var slots = func() (slots [64]uint8) {
	k := 0
	for diagonal := range 15 {
		for i := max(0, diagonal-7); i <= min(diagonal, 7); i++ {
			row, column := i, diagonal-i
			if diagonal%2 == 0 {
				row, column = column, row
			}
			slots[k] = uint8(slot(row, column))
			k++
		}
	}
	return slots
}()

// The factors of the transform of Loeffler, Ligtenberg and Moschytz, with
// fraction bits after the point. Between the two passes, extra bits are kept.
const (
	fraction = 13
	extra    = 2

	f0298 = 2446
	f0390 = 3196
	f0541 = 4433
	f0765 = 6270
	f0899 = 7373
	f1175 = 9633
	f1501 = 12299
	f1847 = 15137
	f1961 = 16069
	f2053 = 16819
	f2562 = 20995
	f3072 = 25172

	// Each pass adds a bias to its results and shifts them.
	columnShift = fraction - extra
	columnBias  = 1 << (columnShift - 1)
	rowShift    = fraction + extra + 3
	rowBias     = 128<<rowShift + 1<<(rowShift-1)
)

// inverseDCTPortable turns every step-th block into 8 by 8 samples, gap bytes
// apart in dst. It rounds as libjpeg's accurate integer transform does.
func inverseDCTPortable(dst []byte, stride, gap int, blocks []block, step int, quant *block) {
	for i, x := 0, 0; i < len(blocks); i, x = i+step, x+gap {
		blocks[i].inverseDCT(dst[x:], stride, quant)
	}
}

// inverseDCT keeps the inputs of both passes to 16 bits, as vector code does.
// Only damaged files have larger ones.
func (b *block) inverseDCT(dst []byte, stride int, quant *block) {
	var half [8][8]int32
	for x := range 8 {
		i := 2 * (rank[x] & 7)
		in := func(offset int) int32 { return int32(b[i+offset] * quant[i+offset]) }
		put := func(y int, v int32) { half[y][x] = min(max(v>>columnShift, -1<<15), 1<<15-1) }
		if b[i+1]|b[i+16]|b[i+17]|b[i+32]|b[i+33]|b[i+48]|b[i+49] == 0 {
			put(0, in(0)<<fraction)
			v := half[0][x]
			half[1][x], half[2][x], half[3][x], half[4][x], half[5][x], half[6][x], half[7][x] = v, v, v, v, v, v, v
			continue
		}
		y0, y1, y2, y3, y4, y5, y6, y7 := transform(
			in(0), in(32), in(16), in(33), in(1), in(48), in(17), in(49), columnBias)
		put(0, y0)
		put(1, y1)
		put(2, y2)
		put(3, y3)
		put(4, y4)
		put(5, y5)
		put(6, y6)
		put(7, y7)
	}
	for y := range half {
		in, out := &half[y], (*[8]byte)(dst[y*stride:])
		x0, x1, x2, x3, x4, x5, x6, x7 := transform(in[0], in[1], in[2], in[3], in[4], in[5], in[6], in[7], rowBias)
		out[0], out[1], out[2], out[3] = sample(x0), sample(x1), sample(x2), sample(x3)
		out[4], out[5], out[6], out[7] = sample(x4), sample(x5), sample(x6), sample(x7)
	}
}

func sample(v int32) byte {
	if uint32(v) >= 256<<rowShift {
		return byte(^(v >> 31))
	}
	return byte(v >> rowShift)
}

// transform is the inverse DCT along one axis.
func transform(x0, x1, x2, x3, x4, x5, x6, x7, bias int32) (y0, y1, y2, y3, y4, y5, y6, y7 int32) {
	both := (x2 + x6) * f0541
	sum, outer := (x0+x4)<<fraction+bias, both+x2*f0765
	difference, inner := (x0-x4)<<fraction+bias, both-x6*f1847
	even0, even1, even2, even3 := sum+outer, difference+inner, difference-inner, sum-outer

	all := (x1 + x3 + x5 + x7) * f1175
	z17, z35, z37, z15 := (x1+x7)*-f0899, (x3+x5)*-f2562, all-(x3+x7)*f1961, all-(x1+x5)*f0390
	odd0, odd1, odd2, odd3 := x1*f1501+z17+z15, x3*f3072+z35+z37, x5*f2053+z35+z15, x7*f0298+z17+z37

	return even0 + odd0, even1 + odd1, even2 + odd2, even3 + odd3,
		even3 - odd3, even2 - odd2, even1 - odd1, even0 - odd0
}
