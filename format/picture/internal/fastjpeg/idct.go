package fastjpeg

// block is 8 by 8 coefficients, row by row.
type block [64]int32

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
)

// inverse writes the block's samples to dst, rounding as libjpeg's accurate
// integer transform does. It spoils b.
func (b *block) inverse(dst []byte, stride int) {
	var half block
	b.pass(&half, 1<<(fraction-extra-1), fraction-extra)
	const shift = fraction + extra + 3
	half.pass(b, 128<<shift+1<<(shift-1), shift)
	for y := range 8 {
		in, out := (*[8]int32)(b[8*y:]), (*[8]byte)(dst[y*stride:])
		if uint32(in[0]|in[1]|in[2]|in[3]|in[4]|in[5]|in[6]|in[7]) > 255 {
			for x, v := range in {
				in[x] = min(max(v, 0), 255)
			}
		}
		out[0], out[1], out[2], out[3] = byte(in[0]), byte(in[1]), byte(in[2]), byte(in[3])
		out[4], out[5], out[6], out[7] = byte(in[4]), byte(in[5]), byte(in[6]), byte(in[7])
	}
}

// pass transforms each column of b into a row of dst, adding bias to each result
// before it is shifted.
func (b *block) pass(dst *block, bias int32, shift uint) {
	shift &= 31
	for i := range 8 {
		out := (*[8]int32)(dst[8*i:])
		if b[i+8]|b[i+16]|b[i+24]|b[i+32]|b[i+40]|b[i+48]|b[i+56] == 0 {
			v := (b[i]<<fraction + bias) >> shift
			*out = [8]int32{v, v, v, v, v, v, v, v}
			continue
		}
		x1, x3, x5, x7 := b[i+8], b[i+24], b[i+40], b[i+56]
		all := (x1 + x3 + x5 + x7) * f1175
		z17, z35, z37, z15 := (x1+x7)*-f0899, (x3+x5)*-f2562, all-(x3+x7)*f1961, all-(x1+x5)*f0390
		odd0, odd1, odd2, odd3 := x1*f1501+z17+z15, x3*f3072+z35+z37, x5*f2053+z35+z15, x7*f0298+z17+z37

		x2, x6 := b[i+16], b[i+48]
		both := (x2 + x6) * f0541
		sum, outer := (b[i]+b[i+32])<<fraction+bias, both+x2*f0765
		out[0], out[7] = (sum+outer+odd0)>>shift, (sum+outer-odd0)>>shift
		out[3], out[4] = (sum-outer+odd3)>>shift, (sum-outer-odd3)>>shift
		difference, inner := (b[i]-b[i+32])<<fraction+bias, both-x6*f1847
		out[1], out[6] = (difference+inner+odd1)>>shift, (difference+inner-odd1)>>shift
		out[2], out[5] = (difference-inner+odd2)>>shift, (difference-inner-odd2)>>shift
	}
}
