package export

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/sheaf/sheaf/format/midi"
	"github.com/sheaf/sheaf/internal/exportdir"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/reader"
)

// MIDIText writes all pieces of a dataset that convert/midi made as clean MIDI text.
func MIDIText(ctx context.Context, ds *reader.Dataset, w io.Writer) error {
	var text []byte
	return eachPiece(ctx, ds, func(_ int64, piece []midi.Note) error {
		text = midi.AppendText(text[:0], piece)
		_, err := w.Write(text)
		return err
	})
}

// MIDIFiles writes each piece of ds into the folder dir as a Standard MIDI
// File, named by its row: 000000.mid and so on. It overwrites nothing.
func MIDIFiles(ctx context.Context, ds *reader.Dataset, dir string) error {
	out, err := exportdir.Open(dir)
	if err != nil {
		return err
	}
	defer out.Close()
	digits := max(6, len(strconv.FormatInt(ds.Len()-1, 10))) // so that name order is row order
	var file []byte
	return eachPiece(ctx, ds, func(row int64, piece []midi.Note) error {
		file = midi.AppendFile(file[:0], piece)
		return out.WriteFile(fmt.Sprintf("%0*d.mid", digits, row), file)
	})
}

func eachPiece(ctx context.Context, ds *reader.Dataset, visit func(row int64, piece []midi.Note) error) error {
	ds, err := kinds.Select(ds, kinds.MIDI, kinds.NotesSchema)
	if err != nil {
		return err
	}
	var (
		row   int64
		piece []midi.Note
	)
	for rows, err := range ds.Scan(ctx) {
		if err != nil {
			return err
		}
		for i := range rows.Len() {
			if piece, err = kinds.Piece(piece[:0], rows, i); err != nil {
				return kinds.AtRow(ds, row, err)
			}
			if err := visit(row, piece); err != nil {
				return err
			}
			row++
		}
	}
	return nil
}
