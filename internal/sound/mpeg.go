package sound

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// ticksPerSecond is a multiple of every MPEG sample rate, so that joined streams add up exactly.
const ticksPerSecond = 14_112_000

// mpegFrame is the header of a frame of MPEG audio, layer II or III.
type mpegFrame struct {
	shared     uint32 // the bits that all frames of a stream have in common
	bytes      int
	samples    int64
	sampleTick int64 // the ticks in one sample
	tagAt      int   // where a Xing tag would be: after the side information
}

// Bit rates in kbit/s, by the code in a header. Free format, code 0, is not measured.
var (
	layer2Rates = [16]int{0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384}
	layer3Rates = [16]int{0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320}
	mpeg2Rates  = [16]int{0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160}
)

func parseMPEGHeader(b []byte) (f mpegFrame, ok bool) {
	const (
		mpeg25, mpeg2, mpeg1 = 0, 2, 3
		layer3, layer2       = 1, 2
		mono                 = 3
	)
	if len(b) < 4 || b[0] != 0xff || b[1] < 0xe0 {
		return f, false
	}
	version, layer := b[1]>>3&3, b[1]>>1&3
	rate := [4]int{44100, 48000, 32000}[b[2]>>2&3] * [4]int{mpeg25: 1, mpeg2: 2, mpeg1: 4}[version] / 4
	bitRates, samples, sideInfo, monoSideInfo := &layer3Rates, 1152, 32, 17
	switch {
	case version != mpeg1 && layer == layer3:
		bitRates, samples, sideInfo, monoSideInfo = &mpeg2Rates, 576, 17, 9
	case version != mpeg1:
		bitRates = &mpeg2Rates
	case layer == layer2:
		bitRates = &layer2Rates
	}
	bitRate := 1000 * bitRates[b[2]>>4]
	if rate == 0 || bitRate == 0 || layer != layer2 && layer != layer3 {
		return f, false
	}
	if b[3]>>6 == mono {
		sideInfo = monoSideInfo
	}
	return mpegFrame{
		shared: binary.BigEndian.Uint32(b) & 0xfffe0c00, bytes: samples/8*bitRate/rate + int(b[2]>>1&1),
		samples: int64(samples), sampleTick: int64(ticksPerSecond / rate), tagAt: 4 + sideInfo,
	}, true
}

// startsMPEG reports whether b starts with enough frames to rule out chance:
// three, or fewer that end where b does.
func startsMPEG(b []byte) bool {
	first, _ := parseMPEGHeader(b)
	for range 3 {
		f, ok := parseMPEGHeader(b)
		if !ok || f.shared != first.shared {
			return false
		}
		if f.bytes == len(b) {
			return true
		}
		b = b[min(f.bytes, len(b)):]
	}
	return true
}

// findMPEG returns where the next run of frames starts, or len(file).
func findMPEG(file []byte, at int) int {
	for ; ; at++ {
		skipped := bytes.IndexByte(file[at:], 0xff)
		if skipped < 0 {
			return len(file)
		}
		if at += skipped; startsMPEG(file[at:]) {
			return at
		}
	}
}

// parseXing reads the tag with which encoders fill the first frame. It gives the
// number of frames that follow, and how many of their samples a decoder drops.
func parseXing(tag []byte) (frames, dropped int64, ok bool) {
	const (
		hasFrames, hasBytes, hasIndex, hasQuality = 1, 2, 4, 8
		decoderDelay                              = 529
	)
	if len(tag) < 12 || !hasPrefix(tag, "Xing", "Info") {
		return 0, 0, false
	}
	flags := tag[7]
	if flags&hasFrames != 0 {
		frames = int64(binary.BigEndian.Uint32(tag[8:]))
	}
	at := 8 + 4*bits.OnesCount8(flags&(hasFrames|hasBytes|hasQuality))
	if flags&hasIndex != 0 {
		at += 100
	}
	if frames > 0 && at+24 <= len(tag) && tag[at] != 0 { // LAME's extension starts with the encoder's name.
		both := int64(uint24(tag[at+21:]))
		dropped = both>>12 + max(both&0xfff, decoderDelay) // the encoder's delay and its padding
	}
	return frames, dropped, true
}

// measureMPEG counts the frames, because an MP3 file need not state its length
// and its bit rate may vary. Tags and other bytes between frames are skipped, and
// so are those before the first frame if search is set.
func measureMPEG(file []byte, at int, search bool) (Duration, error) {
	if !search && !startsMPEG(file[at:]) {
		return Duration{}, ErrUnknown
	}
	var (
		stream                  uint32
		ticks, frames, declared int64
		d                       Duration
	)
	for at < len(file) {
		f, ok := parseMPEGHeader(file[at:])
		if !ok || f.shared != stream {
			if at = findMPEG(file, min(at+skipID3(file[at:]), len(file))); at == len(file) {
				break
			}
			f, _ = parseMPEGHeader(file[at:])
			stream = f.shared
		}
		if at+f.bytes > len(file) {
			d.Note = "ends inside an MP3 frame, so it may be cut short; its whole frames give its duration"
			break
		}
		if n, dropped, ok := parseXing(file[at:][min(f.tagAt, f.bytes):f.bytes]); ok {
			declared, ticks = declared+n, ticks-dropped*f.sampleTick
		} else {
			frames, ticks = frames+1, ticks+f.samples*f.sampleTick
		}
		at += f.bytes
	}
	if stream == 0 {
		return Duration{}, ErrUnknown
	}
	if frames < declared {
		d.Note = "has fewer MP3 frames than it declares, so it may be cut short; its whole frames give its duration"
	}
	d.Seconds = float64(max(ticks, 0)) / ticksPerSecond
	return d, nil
}
