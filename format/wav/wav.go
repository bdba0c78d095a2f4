// Package wav reads the header of a WAV file: RIFF, big-endian RIFX, or RF64.
package wav

import (
	"encoding/binary"
	"fmt"
)

// Header describes the sound in a WAV file.
type Header struct {
	Channels   int
	SampleRate int   // frames a second
	Frames     int64 // samples in each channel
	// The samples are the DataSize bytes from DataOffset in the file.
	DataOffset, DataSize int
}

// Seconds returns the duration of the sound.
func (h Header) Seconds() float64 { return float64(h.Frames) / float64(h.SampleRate) }

// FileError reports damage in a WAV file.
type FileError struct {
	Offset int // from the start of the file, in bytes
	Reason string
}

func (e *FileError) Error() string { return fmt.Sprintf("byte %d: %s", e.Offset, e.Reason) }

const riffSize = 12 // the name of the container, its size and "WAVE"

// IsFile reports whether data starts as a WAV file does.
func IsFile(data []byte) bool {
	if len(data) < riffSize || string(data[8:12]) != "WAVE" {
		return false
	}
	id := string(data[:4])
	return id == "RIFF" || id == "RIFX" || id == "RF64" || id == "BW64"
}

// ParseHeader reads the header of a whole file. The error is a [*FileError].
//
// A file that holds fewer samples than it declares is an error. The exception
// is a recorder's stand-in for a length that it did not know, as when writing to
// a pipe: then the samples run to the end of the file.
func ParseHeader(file []byte) (Header, error) {
	if !IsFile(file) {
		return Header{}, &FileError{0, `not a WAV file, or one cut short: it does not start with "RIFF" and "WAVE"`}
	}
	c := chunks{order: binary.LittleEndian}
	if string(file[:4]) == "RIFX" {
		c.order = binary.BigEndian
	}
	for at := riffSize; c.formatAt == 0 || c.dataAt == 0; {
		if at+8 > len(file) {
			return Header{}, &FileError{len(file), `the WAV file is cut short: it ends before its "fmt " and "data" chunks`}
		}
		id, size, left := string(file[at:at+4]), uint64(c.order.Uint32(file[at+4:])), uint64(len(file)-at-8)
		if id == "data" {
			size = c.dataSize(size, left, c.order.Uint32(file[4:]), at)
		}
		if size > left {
			return Header{}, &FileError{at, fmt.Sprintf("the WAV file is cut short: its %q chunk declares %d bytes and has %d", id, size, left)}
		}
		switch body := file[at+8:][:size]; id {
		case "fmt ":
			c.format, c.formatAt = body, at
		case "data":
			c.data, c.dataAt = body, at
		case "fact":
			c.fact = body
		case "ds64":
			c.sizes64 = body
		}
		at += 8 + int(size)
		if size%2 == 1 && at < len(file) && !isLetter(file[at]) { // Some writers forget the padding.
			at++
		}
	}
	return c.header()
}

func isLetter(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' }

// chunks holds the bodies of the chunks that decide a duration.
type chunks struct {
	order                       binary.ByteOrder
	format, data, fact, sizes64 []byte
	formatAt, dataAt            int
}

// dataSize returns the true size of the data chunk that starts at byte at.
func (c *chunks) dataSize(declared, left uint64, container uint32, at int) uint64 {
	const unknown = 0xffffffff
	if declared == unknown && len(c.sizes64) >= 16 {
		declared, container = c.order.Uint64(c.sizes64[8:]), 0
	}
	// Stand-ins lie just under 2 or 4 GiB, or are 0 in a container that claims to end here.
	nearLimit := declared >= 0x7fff0000 && declared <= 0x80000000 || declared >= 0xffff0000 && declared <= unknown
	if nearLimit && declared > left || declared == 0 && (int64(container) <= int64(at)+8 || container == unknown) {
		return left
	}
	return declared
}

// Codes of the encodings in which all frames have one size.
const (
	pcm        = 1
	ieeeFloat  = 3
	aLaw       = 6
	muLaw      = 7
	extensible = 0xfffe // The code is further on.
)

func (c *chunks) header() (Header, error) {
	damaged := func(why string) (Header, error) {
		return Header{}, &FileError{c.formatAt, `the WAV file is damaged: its "fmt " chunk ` + why}
	}
	if len(c.format) < 16 {
		return damaged("is too short")
	}
	h := Header{
		Channels: int(c.order.Uint16(c.format[2:])), SampleRate: int(c.order.Uint32(c.format[4:])),
		DataOffset: c.dataAt + 8, DataSize: len(c.data),
	}
	if h.Channels == 0 || h.SampleRate <= 0 {
		return damaged("gives no channels or no sample rate")
	}
	code, byteRate := c.order.Uint16(c.format), c.order.Uint32(c.format[8:])
	if code == extensible && len(c.format) >= 26 {
		code = c.order.Uint16(c.format[24:])
	}
	// Writers get the stated frame size wrong more often than the sample size,
	// so it counts only where it adds padding to each sample.
	frameSize := h.Channels * ((int(c.order.Uint16(c.format[14:])) + 7) / 8)
	if stated := int(c.order.Uint16(c.format[12:])); stated == 4*h.Channels && frameSize == 3*h.Channels {
		frameSize = stated
	}
	switch plain := code == pcm || code == ieeeFloat || code == aLaw || code == muLaw; {
	case plain && frameSize > 0:
		h.Frames = int64(h.DataSize / frameSize)
	case len(c.fact) >= 4 && c.order.Uint32(c.fact) > 0:
		h.Frames = int64(c.order.Uint32(c.fact))
	case byteRate > 0:
		h.Frames = int64(float64(h.DataSize) / float64(byteRate) * float64(h.SampleRate))
	default:
		return damaged("gives no sample size and no byte rate")
	}
	return h, nil
}
