package ycbcr

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestColoursEqualLibjpegsFormulaForEveryChroma(t *testing.T) {
	const n = 1 << 16
	luma, cb, cr := make([]byte, n), make([]byte, n), make([]byte, n)
	got, want := make([]byte, 3*n), make([]byte, 3*n)
	for _, level := range []int32{0, 128, 255} {
		for i := range n {
			luma[i], cb[i], cr[i] = byte(level), byte(i), byte(i>>8)
			u, v := int32(cb[i])-128, int32(cr[i])-128
			want[i] = clamp(level + (91881*v+1<<15)>>16)
			want[n+i] = clamp(level + (-22554*u-46802*v+1<<15)>>16)
			want[2*n+i] = clamp(level + (116130*u+1<<15)>>16)
		}
		for i, convert := range []func(r, g, b, luma, cb, cr []byte){toRGB, toRGBPortable} {
			clear(got)
			if convert(got[:n], got[n:2*n], got[2*n:], luma, cb, cr); !bytes.Equal(got, want) {
				t.Errorf("form %d differs at luma %d", i, level)
			}
		}
	}
}

// The outputs have room around them, so that a stray write would show.
func TestLoopsMatchTheirTwinsAtEveryWidth(t *testing.T) {
	const room = 400
	random, in := rand.NewChaCha8([32]byte{}), make([]byte, 3*room)
	for n := 1; n < 150; n++ {
		_, _ = random.Read(in)
		a, b, c := in[:n], in[room:][:n], in[2*room:][:n]
		got, want := make([]byte, 5*room), make([]byte, 5*room)
		toRGB(got[room:][:n], got[2*room:][:n], got[3*room:][:n], a, b, c)
		toRGBPortable(want[room:][:n], want[2*room:][:n], want[3*room:][:n], a, b, c)
		interpolate(got[4*room:][:2*n-2], a, b, 7, 8)
		interpolatePortable(want[4*room:][:2*n-2], a, b, 7, 8)
		if !bytes.Equal(got, want) {
			t.Fatalf("a width of %d differs", n)
		}
	}
}
