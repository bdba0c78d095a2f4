package sound

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// FLAC is specified in RFC 9639. It is read here because github.com/mewkiz/flac
// logs a line for each frame at 24 kHz, the rate of much recorded speech, and refuses 32-bit samples.

// streamInfo is the first metadata block of a FLAC stream.
type streamInfo struct {
	maxFrameBytes         int // 0 if unknown
	rate, channels, depth int
	samples               int64 // in each channel; 0 if unknown
}

// parseStreamInfo reads the start of a stream, from "fLaC".
func parseStreamInfo(b []byte) (info streamInfo, ok bool) {
	if len(b) < 26 || b[4]&0x7f != 0 || string(b[5:8]) != "\x00\x00\x22" {
		return info, false
	}
	packed := binary.BigEndian.Uint64(b[18:])
	info = streamInfo{uint24(b[15:]), int(packed >> 44), int(packed>>41&7) + 1, int(packed>>36&31) + 1,
		int64(packed & (1<<36 - 1))}
	return info, info.rate > 0
}

func uint24(b []byte) int { return int(b[0])<<16 | int(b[1])<<8 | int(b[2]) }

func measureFLAC(file []byte, at int) (Duration, error) {
	info, _, samples, err := openFLAC(file, at)
	if err != nil {
		return Duration{}, err
	}
	d := Duration{Seconds: float64(samples) / float64(info.rate)}
	if info.samples != 0 && info.samples != samples {
		d.Note = "declares another length than its frames have, so it may be cut short; the frames give its duration"
	}
	return d, nil
}

// openFLAC finds the first frame and counts the samples from there to the last, since the
// header has no length if the encoder wrote to a pipe, and the old one if the
// file was trimmed without encoding it again.
func openFLAC(file []byte, at int) (info streamInfo, framesAt int, samples int64, _ error) {
	info, ok := parseStreamInfo(file[at:])
	if !ok {
		return info, 0, 0, ErrUnknown
	}
	at += len("fLaC")
	for last := false; !last; {
		if at+4 > len(file) || at+4+uint24(file[at+1:]) > len(file) {
			return info, 0, 0, &DamageError{at, "the FLAC file is cut short: it ends inside its metadata"}
		}
		last, at = file[at] >= 0x80, at+4+uint24(file[at+1:])
	}
	if at == len(file) && info.samples == 0 {
		return info, at, 0, nil
	}
	first, ok := parseFLACFrame(file[at:])
	if !ok {
		return info, 0, 0, &DamageError{at, "the FLAC file is cut short or damaged: no frame follows its metadata"}
	}
	last, ok := lastFLACFrame(file[at:], first, info)
	if !ok || last.number < first.number {
		return info, 0, 0, &DamageError{len(file), "the FLAC file is cut short or damaged: its last frame is not whole"}
	}
	samples = last.number - first.number
	if first.numbersFrames() {
		samples *= first.samples
	}
	return info, at, samples + last.samples, nil
}

// flacFrame is the header of a frame.
type flacFrame struct {
	shared  uint32 // the bits that all frames of a stream have in common
	number  int64  // of the frame, or of its first sample
	samples int64
	size    int // of the header
}

func (f flacFrame) numbersFrames() bool { return f.shared>>16&1 == 0 }

func parseFLACFrame(b []byte) (f flacFrame, ok bool) {
	var h [16]byte // the longest header
	n := copy(h[:], b)
	sizeCode, rateCode := h[2]>>4, h[2]&0x0f
	more := max(bits.LeadingZeros8(^h[4])-1, 0) // The number is coded like a UTF-8 character.
	if h[0] != 0xff || h[1]&^1 != 0xf8 || sizeCode == 0 || more > 6 {
		return f, false
	}
	f.shared, f.number = binary.BigEndian.Uint32(h[:])&0xffff0f0f, int64(h[4]&(0x7f>>more))
	at := 5
	for ; at < 5+more; at++ {
		f.number = f.number<<6 | int64(h[at]&0x3f)
	}
	switch {
	case sizeCode == 1:
		f.samples = 192
	case sizeCode <= 5:
		f.samples = 144 << sizeCode
	case sizeCode == 6:
		f.samples, at = int64(h[at])+1, at+1
	case sizeCode == 7:
		f.samples, at = int64(binary.BigEndian.Uint16(h[at:]))+1, at+2
	default:
		f.samples = 1 << sizeCode
	}
	at += [16]int{12: 1, 13: 2, 14: 2}[rateCode]
	f.size = at + 1
	var crc uint16
	for _, b := range h[:at+1] {
		crc = headerCRC.update(crc, b)
	}
	return f, at < n && crc == 0
}

// lastFLACFrame finds the last frame, if it is whole.
func lastFLACFrame(frames []byte, first flacFrame, info streamInfo) (flacFrame, bool) {
	const tries = 2 // Samples can look like a header, but hardly twice in one frame.
	for end, tried := len(frames), 0; tried < tries; {
		if end = bytes.LastIndex(frames[:end], frames[:2]); end < 0 {
			break
		}
		if f, ok := parseFLACFrame(frames[end:]); ok && f.shared == first.shared {
			tooLongToBeCut := tried == 0 && info.maxFrameBytes > 0 && len(frames)-end > info.maxFrameBytes
			if tooLongToBeCut || isWholeFLACFrame(frames[end:]) {
				return f, true
			}
			tried++
		}
	}
	return flacFrame{}, false
}

// isWholeFLACFrame reports whether b is a frame with its checksum. A tag may
// follow, or the few bytes with which an encoder tried to mend the header of a pipe.
func isWholeFLACFrame(b []byte) bool {
	const mostStrayBytes = 32
	var crc uint16
	for i := range b {
		if crc = frameCRC.update(crc, b[i]); crc != 0 {
			continue
		}
		rest := b[i+1:]
		if hasPrefix(rest, "TAG", "APETAGEX", "ID3", "LYRICSBEGIN") ||
			len(rest) <= mostStrayBytes && !bytes.HasPrefix(rest, b[:2]) {
			return true
		}
	}
	return false
}

// crcTable computes a CRC of up to 16 bits, high bit first. The standard library
// has none so short. The CRC of data followed by its own CRC is 0.
type crcTable [256]uint16

var headerCRC, frameCRC = newCRCTable(0x07 << 8), newCRCTable(0x8005)

func newCRCTable(polynomial uint16) *crcTable {
	t := new(crcTable)
	for i := range t {
		crc := uint16(i) << 8
		for range 8 {
			crc = crc<<1 ^ crc>>15*polynomial
		}
		t[i] = crc
	}
	return t
}

func (t *crcTable) update(crc uint16, b byte) uint16 { return crc<<8 ^ t[byte(crc>>8)^b] }
