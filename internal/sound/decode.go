package sound

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
)

// Clip is a file whose samples can be decoded.
type Clip struct {
	Channels, SampleRate int
	Frames               int64
	// Decode fills dst with Frames·Channels samples, frame by frame. As in libsndfile,
	// integers are divided by the magnitude of the lowest that their type holds.
	Decode func(dst []float32) error
}

// Open reads the header of a whole WAV or FLAC file.
func Open(file []byte) (Clip, error) {
	if at := min(skipID3(file), len(file)); hasPrefix(file[at:], "fLaC") {
		info, at, frames, err := openFLAC(file, at)
		return Clip{info.channels, info.rate, frames, func(dst []float32) error {
			return decodeFLAC(dst, file, at,
				info)
		}}, err
	} else if !IsWAV(file) {
		return Clip{}, errors.New("it is not a WAV or FLAC file; convert it to one, as with ffmpeg")
	}
	w, err := ParseWAV(file)
	if err != nil {
		return Clip{}, err
	}
	value := w.sampleReader()
	if value == nil {
		return Clip{}, fmt.Errorf("the WAV file has compressed or padded samples (format %#x); save it as "+
			"plain PCM or FLAC", w.code)
	}
	return Clip{w.Channels, w.SampleRate, w.Frames, func(dst []float32) error {
		data, size := file[w.DataOffset:], w.sampleBytes
		if w.code == pcm && size == 2 && !w.bigEndian { // by far the most common
			for i := range dst {
				dst[i] = float32(int16(binary.LittleEndian.Uint16(data[2*i:]))) / (1 << 15)
			}
			return nil
		}
		for i := range dst {
			var word [8]byte
			copy(word[8-size:], data[i*size:][:size])
			v := binary.LittleEndian.Uint64(word[:])
			if w.bigEndian {
				v = bits.ReverseBytes64(v) << (64 - 8*size)
			}
			dst[i] = value(v)
		}
		return nil
	}}, nil
}

// sampleReader returns what gives the value of a sample in the top bits of a word, or nil for other encodings.
func (w WAV) sampleReader() func(uint64) float32 {
	switch size := w.sampleBytes; {
	case w.code == pcm && size == 1:
		return func(v uint64) float32 { return float32(int(v>>56)-128) / 128 }
	case w.code == pcm && size >= 2 && size <= 4:
		return func(v uint64) float32 { return float32(int32(v>>32)) / (1 << 31) }
	case w.code == ieeeFloat && size == 4:
		return func(v uint64) float32 { return math.Float32frombits(uint32(v >> 32)) }
	case w.code == ieeeFloat && size == 8:
		return func(v uint64) float32 { return float32(math.Float64frombits(v)) }
	case w.code == muLaw && size == 1: // G.711 stores a sign, an exponent and a mantissa, with some bits inverted.
		return func(v uint64) float32 {
			b := int(^v >> 56)
			return float32((1-b>>7*2)*((b&15<<3+0x84)<<(b>>4&7)-0x84)) / (1 << 15)
		}
	case w.code == aLaw && size == 1:
		return func(v uint64) float32 {
			b := int(v>>56) ^ 0x55
			magnitude := b&15<<4 + 8
			if exponent := b >> 4 & 7; exponent > 0 {
				magnitude = (magnitude + 0x100) << (exponent - 1)
			}
			return float32((b>>7*2-1)*magnitude) / (1 << 15)
		}
	}
	return nil
}
