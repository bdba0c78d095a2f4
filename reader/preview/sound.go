package preview

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format/wav"
	"github.com/sheaf/sheaf/internal/humanize"
)

// soundFigure is a WAV file in a player.
type soundFigure struct {
	Source template.URL
	Wave   string // an SVG path in a box of waveBars by 100, if the samples are plain integers
}

const (
	maxSoundBytes = 1 << 20
	waveBars      = 160
)

func drawSound(file []byte) (figure, error) {
	h, err := wav.ParseHeader(file)
	if err != nil {
		return figure{}, err
	}
	caption := fmt.Sprintf("WAV, %.2f s, %s Hz, %s",
		h.Seconds(), humanize.Number(h.SampleRate), humanize.Count(h.Channels, "channel"))
	frameBytes := h.DataSize / int(max(1, h.Frames))
	plain := bytes.HasPrefix(file, []byte("RIFF")) && frameBytes > 0
	sound := new(soundFigure)
	if sampleBytes := frameBytes / max(1, h.Channels); plain && (sampleBytes == 2 || sampleBytes == 3) {
		sound.Wave = waveform(file[h.DataOffset:][:h.DataSize], sampleBytes)
	}
	if len(file) > maxSoundBytes {
		if !plain || h.DataOffset > maxSoundBytes {
			return figure{}, fmt.Errorf("%s, too long for a page", caption)
		}
		frames := min(h.DataSize, maxSoundBytes) / frameBytes
		file = slices.Clone(file[:h.DataOffset+frames*frameBytes])
		binary.LittleEndian.PutUint32(file[4:], uint32(len(file)-8))
		binary.LittleEndian.PutUint32(file[h.DataOffset-4:], uint32(frames*frameBytes))
		caption += fmt.Sprintf("; the first %.1f s play", float64(frames)/float64(h.SampleRate))
	}
	sound.Source = dataURL("audio/wav", file)
	return figure{Sound: sound, Caption: caption}, nil
}

// waveform draws the peak of each stretch of samples, relative to the loudest.
func waveform(samples []byte, sampleBytes int) string {
	var peaks [waveBars]int
	n := len(samples) / sampleBytes
	for i := range n {
		v := int(int16(binary.LittleEndian.Uint16(samples[(i+1)*sampleBytes-2:]))) // the high 16 bits
		peak := &peaks[i*waveBars/n]
		*peak = max(*peak, v, -v)
	}
	loudest := max(1, slices.Max(peaks[:]))
	var path strings.Builder
	for x, peak := range peaks {
		half := 1 + 47*peak/loudest
		fmt.Fprintf(&path, "M%d.5 %dv%d", x, 50-half, 2*half)
	}
	return path.String()
}
