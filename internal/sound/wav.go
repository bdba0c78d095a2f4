package sound

import (
	"bytes"
	"encoding/binary"
	"math"
)

// WAV is the header of a WAV file. Package format/wav documents the exported fields.
type WAV struct {
	Channels, SampleRate int
	Frames               int64
	DataOffset, DataSize int

	code        uint16 // of the encoding
	sampleBytes int    // 0 unless each sample has so many bytes to itself
	bigEndian   bool
	declared    uint64 // the size that the data chunk states
	estimated   bool   // Frames comes from the byte rate, which writers often get wrong
}

const riffSize = 12 // the name of the container, its size and "WAVE"

// IsWAV reports whether data starts as a WAV file does, after any ID3 tag.
func IsWAV(data []byte) bool {
	data = data[min(skipID3(data), len(data)):]
	return len(data) >= riffSize && string(data[8:12]) == "WAVE" && hasPrefix(data, "RIFF", "RIFX", "RF64", "BW64")
}

func measureWAV(file []byte) (Duration, error) {
	w, err := ParseWAV(file)
	if err != nil {
		return Duration{}, err
	}
	if w.estimated && w.declared != uint64(w.DataSize) {
		return Duration{}, ErrUnknown // A writer that did not know the length did not know the byte rate either.
	}
	d := Duration{Seconds: float64(w.Frames) / float64(w.SampleRate)}
	if w.declared > uint64(w.DataSize) && !isNearSizeLimit(w.declared) {
		d.Note = "declares a length that looks like a stand-in, so its samples are taken to run to its end"
	}
	return d, nil
}

// ParseWAV reads the header of a whole file. The error is a [*DamageError].
func ParseWAV(file []byte) (WAV, error) {
	if !IsWAV(file) {
		return WAV{}, damagef(0, `not a WAV file, or one cut short: it does not start with "RIFF" and "WAVE"`)
	}
	c := chunks{file: file, start: skipID3(file), order: binary.LittleEndian}
	if hasPrefix(file[c.start:], "RIFX") {
		c.order = binary.BigEndian
	}
	for at := c.start + riffSize; c.formatAt == 0 || c.dataAt == 0; {
		if at+8 > len(file) {
			return WAV{}, damagef(len(file), `the WAV file is cut short: it ends before its "fmt " and "data" chunks`)
		}
		id, size, left := c.chunkAt(at)
		if id == "data" {
			size = c.dataSize(at)
		}
		if size > left {
			return WAV{}, damagef(at, "the WAV file is cut short: its %q chunk declares %d bytes and has %d",
				id, size, left)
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
	file  []byte
	start int // of the container
	order binary.ByteOrder

	format, data, fact, sizes64 []byte
	formatAt, dataAt            int
	declared                    uint64 // see WAV
}

// chunkAt returns the name and size that a chunk declares, and the bytes that follow those.
func (c *chunks) chunkAt(at int) (id string, size, left uint64) {
	return string(c.file[at : at+4]), uint64(c.order.Uint32(c.file[at+4:])), uint64(len(c.file) - at - 8)
}

// dataSize returns the true size of the data chunk at the given byte. A writer
// that cannot go back to the header, or is stopped before it does, leaves a stand-in there.
func (c *chunks) dataSize(at int) uint64 {
	_, size, left := c.chunkAt(at)
	_, container, _ := c.chunkAt(c.start)
	if size == math.MaxUint32 && len(c.sizes64) >= 16 {
		size, container = c.order.Uint64(c.sizes64[8:]), 0
	}
	c.declared = size
	if size == 0 && (container <= uint64(at-c.start)+8 || c.samplesAt(at+8)) ||
		size > left && (isNearSizeLimit(size) || isRound(size) || c.isConvertedLimit(size)) {
		return left
	}
	return size
}

// samplesAt reports whether the file goes on at the given byte with something that is no chunk or tag.
func (c *chunks) samplesAt(at int) bool {
	if at+8 > len(c.file) || hasPrefix(c.file[at:], "TAG", "ID3") {
		return false
	}
	_, size, left := c.chunkAt(at)
	return size > left || bytes.ContainsFunc(c.file[at:at+4], func(r rune) bool { return r < ' ' || r > '~' })
}

// isNearSizeLimit reports whether size is the largest that 31, 32 or 63 bits hold, less room for a header.
func isNearSizeLimit(size uint64) bool {
	return size >= 0x7fff0000 && size <= 0x80000000 || size >= 0xffff0000 && size <= math.MaxUint32 || size >= 1<<62
}

// isRound reports whether size is a large round number, give or take a header or a block.
func isRound(size uint64) bool {
	const slack = 4096
	size += slack
	return size >= 1<<28 && size%(1<<28) <= 2*slack || size >= 500_000_000 && size%100_000_000 <= 2*slack
}

// isConvertedLimit reports whether size has the duration that 4 GiB have at some
// other byte rate. SoX writes that when it converts what FFmpeg pipes to it.
func (c *chunks) isConvertedLimit(size uint64) bool {
	if len(c.format) < 12 {
		return false
	}
	const step, most = 25, 2e6 // All usual byte rates are multiples of 25.
	rate := (1 << 32) / float64(size) * float64(c.order.Uint32(c.format[8:]))
	return rate <= most && math.Abs(math.Remainder(rate, step)) < rate*1e-7
}

// Codes of encodings.
const (
	pcm, ieeeFloat, aLaw, muLaw = 1, 3, 6, 7
	msADPCM, imaADPCM, gsm      = 2, 0x11, 0x31
	mpegLayer2, mpegLayer3      = 0x50, 0x55
	extensible                  = 0xfffe // The code is further on.
)

func (c *chunks) header() (WAV, error) {
	damaged := func(why string) (WAV, error) {
		return WAV{}, damagef(c.formatAt, `the WAV file is damaged: its "fmt " chunk %s`, why)
	}
	if len(c.format) < 16 {
		return damaged("is too short")
	}
	field := func(at int) int { return int(c.order.Uint16(c.format[at:])) }
	w := WAV{
		Channels: field(2), SampleRate: int(c.order.Uint32(c.format[4:])),
		DataOffset: c.dataAt + 8, DataSize: len(c.data), code: uint16(field(0)), declared: c.declared,
	}
	if w.Channels == 0 || w.SampleRate <= 0 {
		return damaged("gives no channels or no sample rate")
	}
	if w.code == extensible && len(c.format) >= 26 {
		w.code = uint16(field(24))
	}
	byteRate, blockSize, bits := c.order.Uint32(c.format[8:]), field(12), field(14)
	// Writers get the stated frame size wrong more often than the sample size,
	// so it counts only where it adds padding to each sample.
	frameSize := w.Channels * ((bits + 7) / 8)
	if w.bigEndian = c.order == binary.BigEndian; blockSize == 4*w.Channels && frameSize == 3*w.Channels {
		frameSize = blockSize // Writers differ in where the padding goes.
	} else {
		w.sampleBytes = (bits + 7) / 8
	}
	var fact int64 // the frames that the fact chunk declares
	if len(c.fact) >= 4 {
		fact = int64(c.order.Uint32(c.fact))
	}
	held, inBlock := blockFrames(w, blockSize, bits)
	switch plain := w.code == pcm || w.code == ieeeFloat || w.code == aLaw || w.code == muLaw; {
	case plain && frameSize > 0:
		w.Frames = int64(w.DataSize / frameSize)
	case inBlock > 0:
		// The fact chunk tells how much of the last block is padding, unless it is a stand-in too.
		if w.Frames = held; fact > 0 && fact > held-2*inBlock && fact < held+inBlock {
			w.Frames = fact
		}
	case fact > 0 && c.declared == uint64(w.DataSize):
		w.Frames = fact
	case (w.code == mpegLayer2 || w.code == mpegLayer3) && startsMPEG(c.data):
		d, err := measureMPEG(c.file[:w.DataOffset+w.DataSize], w.DataOffset, false)
		w.Frames = int64(math.Round(d.Seconds * float64(w.SampleRate)))
		return w, err
	case byteRate > 0:
		w.Frames, w.estimated = int64(float64(w.DataSize)/float64(byteRate)*float64(w.SampleRate)), true
	default:
		return damaged("gives no sample size and no byte rate")
	}
	return w, nil
}

// blockFrames returns the frames that w holds and those in one of its blocks,
// if its encoding has a fixed number of them in a block.
func blockFrames(w WAV, blockSize, bits int) (held, inBlock int64) {
	var headerBytes, headerFrames int // of a block, for each channel
	switch w.code {
	case gsm: // Two frames of the codec take 65 bytes.
		return int64(w.DataSize/65) * 320, 320
	case imaADPCM:
		headerBytes, headerFrames = 4, 1
	case msADPCM:
		headerBytes, headerFrames = 7, 2
	case 0x10, 0x14, 0x17, 0x20, 0x40, 0x45, 0x64: // ADPCM without block headers: OKI, Yamaha and the ITU's
	case 0x28f: // G.722
		bits = 4
	default:
		return 0, 0
	}
	if blockSize == 0 || bits == 0 {
		return 0, 0
	}
	frames := func(size int) int64 {
		if size -= headerBytes * w.Channels; size < 0 {
			return 0
		}
		return int64(headerFrames + 8*size/(bits*w.Channels))
	}
	return int64(w.DataSize/blockSize)*frames(blockSize) + frames(w.DataSize%blockSize), frames(blockSize)
}
