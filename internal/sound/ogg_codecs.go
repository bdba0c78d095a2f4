package sound

import (
	"encoding/binary"
	"math/bits"
)

// oggCodec is what timing a stream needs to know of its codec.
type oggCodec struct {
	rate int64 // of granule positions, a second; 0 for an unknown codec
	skip int64 // samples that a decoder drops at the start
	step int64 // granule positions in a decoded sample
	// packetSamples is given the packets after the first, in order. It returns 0 for a header.
	packetSamples func(packet []byte) int64
}

// parseOggCodec reads the first packet of a stream.
func parseOggCodec(b []byte) oggCodec {
	switch {
	case hasPrefix(b, "OpusHead") && len(b) >= 19:
		skip, sourceRate := binary.LittleEndian.Uint16(b[10:]), binary.LittleEndian.Uint32(b[12:])
		return oggCodec{opusRate, int64(skip), opusStep(int64(sourceRate)), opusSamples}
	case hasPrefix(b, "\x01vorbis") && len(b) >= 30:
		v := &vorbis{blockSizes: [2]int64{1 << (b[28] & 0x0f), 1 << (b[28] >> 4)}}
		return oggCodec{int64(binary.LittleEndian.Uint32(b[12:])), 0, 1, v.samples}
	case hasPrefix(b, "\x7fFLAC") && len(b) >= 9:
		info, _ := parseStreamInfo(b[9:])
		return oggCodec{int64(info.rate), 0, 1, flacSamples}
	}
	return oggCodec{}
}

func flacSamples(packet []byte) int64 {
	f, _ := parseFLACFrame(packet)
	return f.samples
}

// opusRate is the rate in which Opus counts, whatever was encoded.
const opusRate = 48000

// opusStep returns the step for the lowest rate that Opus decodes to and that
// holds all of the source. That is the rate at which libsndfile reads a file.
func opusStep(sourceRate int64) int64 {
	for _, step := range []int64{6, 4, 3, 2} {
		if sourceRate > 0 && sourceRate <= opusRate/step {
			return step
		}
	}
	return 1
}

// opusSamples reads a packet's table of contents (RFC 6716, section 3.1).
func opusSamples(packet []byte) int64 {
	if hasPrefix(packet, "OpusTags") {
		return 0
	}
	frames := [4]int64{1, 2, 2, 0}[packet[0]&3]
	if frames == 0 && len(packet) > 1 {
		frames = int64(packet[1] & 0x3f)
	}
	switch config := packet[0] >> 3; {
	case config < 12: // SILK
		return frames * [4]int64{480, 960, 1920, 2880}[config%4]
	case config < 16: // hybrid
		return frames * 480 << (config % 2)
	default: // CELT
		return frames * 120 << (config % 4)
	}
}

// vorbis gives the lengths of packets. Each has a mode, which picks a short or a long block.
type vorbis struct {
	blockSizes [2]int64
	modes      uint64 // bit i is set if mode i has the long block
	modeMask   byte
	previous   int64 // the size of the last block
}

func (v *vorbis) samples(packet []byte) int64 {
	if hasPrefix(packet, "\x05vorbis") {
		v.readModes(packet)
	}
	if isHeader := packet[0]&1 != 0; isHeader {
		return 0
	}
	previous := v.previous
	v.previous = v.blockSizes[v.modes>>(packet[0]>>1&v.modeMask)&1]
	if previous == 0 {
		return 0 // A block gives samples only where it overlaps the one before.
	}
	return (previous + v.previous) / 4
}

// readModes reads the modes from the end of the setup header, which spares
// decoding the codebooks before them. The header ends in their number less one (6
// bits), the modes and a set bit. A mode is its block flag, 32 zeros and a mapping (8 bits).
func (v *vorbis) readModes(setup []byte) {
	const modeBits, countBits, mostModes = 41, 6, 64
	field := func(at, width int) (value uint64) {
		for i := range width {
			value |= uint64(setup[(at+i)/8]>>((at+i)%8)&1) << i
		}
		return value
	}
	at := 8*len(setup) - 1
	for field(at, 1) == 0 { // "\x05vorbis" stops this.
		at--
	}
	var modes uint64
	for n := uint64(1); n <= mostModes && at >= modeBits+countBits; n++ {
		if at -= modeBits; field(at+1, 32) != 0 {
			break
		}
		if modes = modes<<1 | field(at, 1); field(at-countBits, countBits) == n-1 {
			v.modes, v.modeMask = modes, 1<<bits.Len64(n-1)-1
		}
	}
}
