// Package wav reads the header of a WAV file: RIFF, big-endian RIFX, or RF64.
package wav

import (
	"errors"
	"fmt"

	"github.com/sheaf/sheaf/internal/sound"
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

// IsFile reports whether data starts as a WAV file does, after any ID3 tag.
func IsFile(data []byte) bool { return sound.IsWAV(data) }

// ParseHeader reads the header of a whole file. The error is a [*FileError].
//
// A file that holds fewer samples than it declares is an error. The exception
// is a recorder's stand-in for a length that it did not know, as when writing to
// a pipe: then the samples run to the end of the file. For a rare compressed
// encoding with no true count of its frames, Frames is estimated from the byte rate.
func ParseHeader(file []byte) (Header, error) {
	w, err := sound.ParseWAV(file)
	if damage, ok := errors.AsType[*sound.DamageError](err); ok {
		return Header{}, (*FileError)(damage)
	}
	return Header{w.Channels, w.SampleRate, w.Frames, w.DataOffset, w.DataSize}, err
}
