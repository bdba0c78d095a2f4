package midi

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/delimited"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/format/midi"
)

// chunkBytes is about how much text one task parses.
const chunkBytes = 1 << 20

// textTasks reads a file of MIDI text and cuts it between pieces. Reading in
// order numbers the lines and suits compressed files; the tasks do the parsing.
func textTasks(f fileset.File, yield func(convert.Task) bool) {
	text, err := delimited.OpenText(f.Path)
	if err != nil {
		yield(f.Reject(0, err))
		return
	}
	defer text.Close()
	var (
		rest           []byte
		lines, counted int64 // of the text, and bytes of the file, that earlier tasks cover
	)
	for last := false; !last; {
		var chunk []byte
		if chunk, rest, last, err = nextChunk(text, rest); err != nil {
			yield(f.Reject(lines+1, err))
			return
		}
		before := lines
		run := func(out *convert.Output) error { return parse(out, f.Shown, before, chunk) }
		if !yield(f.Task(text.Position()-counted, run)) {
			return
		}
		lines, counted = lines+int64(delimited.CountLines(chunk)), text.Position()
	}
}

// nextChunk returns whole pieces from start and what follows it in r, and the
// text that it has read beyond them.
func nextChunk(r io.Reader, start []byte) (chunk, rest []byte, last bool, err error) {
	for text := slices.Clip(start); len(text) <= maxBytes; {
		buf := bytes.NewBuffer(text)
		buf.Grow(chunkBytes + bytes.MinRead)
		n, err := buf.ReadFrom(io.LimitReader(r, max(chunkBytes, int64(len(text)/2))))
		switch text = buf.Bytes(); {
		case err != nil:
			return nil, nil, false, fmt.Errorf("the text cannot be read from here on: %w", err)
		case len(start) == 0 && bytes.IndexByte(text[:min(len(text), 64)], 0) >= 0:
			return nil, nil, false, errors.New("the file is neither MIDI text nor a MIDI file; " +
				"store other files with 'sheaf convert files'")
		case n < chunkBytes:
			return text, nil, true, nil
		}
		if cut := lastOpening(text); cut > 0 {
			return text[:cut], text[cut:], false, nil
		}
	}
	return nil, nil, false, errors.New("the piece that starts here is longer than the limit of 64 MiB; " +
		"put a line of twelve zeros before each piece")
}

// lastOpening returns where the last whole line that opens a piece starts, or 0.
func lastOpening(text []byte) int {
	for end := bytes.LastIndexAny(text, "\r\n"); end > 0; {
		before := bytes.LastIndexAny(text[:end], "\r\n")
		for n, err := range midi.Notes(text[before+1 : end]) {
			if err == nil && n == (midi.Note{}) {
				return before + 1
			}
		}
		end = before
	}
	return 0
}

// parse adds the pieces of text, which follows the given number of lines in its file.
func parse(out *convert.Output, file string, lines int64, text []byte) error {
	var (
		piece     []midi.Note
		opened    bool
		backwards int64
	)
	for n, err := range midi.Notes(text) {
		switch {
		case err != nil:
			var bad *midi.LineError
			if errors.As(err, &bad) {
				err = out.Reject(file, lines+int64(bad.Line), bad.Reason)
			}
			if err != nil {
				return err
			}
			continue
		case n != midi.Note{}:
			if piece = append(piece, n); n.End < n.Start {
				backwards++
			}
		case opened:
			addPiece(out.Rows, piece, "")
			piece = piece[:0]
		}
		opened = true
	}
	if opened {
		addPiece(out.Rows, piece, "")
	}
	out.Count("notes kept although they end before they start", backwards)
	return nil
}
