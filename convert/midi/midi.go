// Package midi converts MIDI text and Standard MIDI Files into a dataset with
// one row a piece. Package windows samples it.
//
// The columns are the lists pitch, velocity, start and end, with one element a
// note; num_tokens; and song, the name of the Standard MIDI File that the piece
// was cut from, or null if it came as text.
package midi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/midi"
	"github.com/sheaf/sheaf/internal/humanize/filekind"
	"github.com/sheaf/sheaf/internal/kinds"
)

// Options configures a conversion. The zero value works.
type Options struct {
	// Truncate keeps only the first segment of each Standard MIDI File. By
	// default every segment with a note in it is a piece. Text is never cut.
	Truncate bool
}

// maxBytes bounds a Standard MIDI File, and the text of one piece.
const maxBytes = 64 << 20

var songLimit = fileset.Limit{Bytes: maxBytes, Why: "the limit for a MIDI file is 64 MiB"}

var wanted = fileset.Wanted{
	Name: "MIDI text or a MIDI file", Text: true,
	Save: "save each piece as a .mid file, or store it as it is with 'sheaf convert files'",
}

var (
	isSongName = fileset.HasExtension(".mid", ".midi", ".kar", ".rmi", ".smf")
	isTextName = fileset.HasExtension(".txt", ".txt.gz", ".txt.zst")
)

var schema = slices.Concat(kinds.NotesSchema, format.Schema{kinds.NumTokens, {Name: "song", Type: format.String}})

// New returns a source of the given files and folders; "-" is standard input.
//
// A folder gives its Standard MIDI Files, or if it has none its .txt files.
// Inputs are taken in the order given, unless all are Standard MIDI Files, which
// go in bytewise order of their paths.
func New(inputs []string, opts Options) convert.Source { return midiSource{inputs, opts} }

type midiSource struct {
	inputs []string
	opts   Options
}

func (s midiSource) Open(_ context.Context, req convert.Request) (*convert.Job, error) {
	// A .txt beside songs is their licence or lyrics.
	filter := fileset.Filter{What: "MIDI files", Wanted: wanted, Name: isSongName, Fallback: isTextName}
	files, err := fileset.List(req, s.inputs, filter)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(files, func(f fileset.File) bool { return !isSongName(f.Name) }) {
		slices.SortFunc(files, func(a, b fileset.File) int { return strings.Compare(a.Path, b.Path) })
	}
	job := fileset.Cut(&convert.Job{Kind: kinds.MIDI, Schema: schema, Settings: s.opts}, files, s.tasks)
	for i, input := range job.Inputs {
		if isTextName(input.Name) { // Its rows do not hold the name, so a renamed copy is the same input.
			job.Inputs[i].Name = ""
		}
	}
	return job, nil
}

func (s midiSource) tasks(f fileset.File, yield func(convert.Task) bool) {
	head := f.Head(filekind.HeadBytes)
	switch mismatch := wanted.Mismatch(head); {
	case f.Size == 0:
		yield(f.Reject(0, errors.New("the file is empty")))
	case mismatch != nil && !midi.IsFile(head):
		yield(f.Reject(0, mismatch))
	case isSongName(f.Name) || midi.IsFile(head):
		yield(f.Task(f.Size, func(out *convert.Output) error { return s.readSong(out, f) }))
	default:
		textTasks(f, yield)
	}
}

func (s midiSource) readSong(out *convert.Output, f fileset.File) error {
	data, err := f.Read(nil, songLimit)
	if err != nil {
		return err
	}
	song, err := midi.ParseFile(data, midi.FileOptions{Truncate: s.opts.Truncate})
	if damage, ok := errors.AsType[*midi.FileError](err); ok {
		return fileset.FaultAtByte(damage.Offset, damage.Reason)
	} else if err != nil {
		return &fileset.Fault{Reason: err.Error()}
	}
	for _, piece := range song.Pieces {
		addPiece(out.Rows, piece, f.Name)
	}
	if len(song.Pieces) == 0 {
		out.Count("files that gave no piece", 1)
	}
	if song.Sequential {
		out.Count("files of format 2, whose tracks were played in turn", 1)
	}
	for _, fault := range song.Tolerated {
		out.Notice(fault.Reason, fmt.Sprintf("%s: %s (byte %d)", f.Shown, fault.Reason, fault.Offset))
	}
	if len(song.Tolerated) > 0 {
		out.Count("files read in spite of a fault", 1)
	}
	out.Count("notes dropped because no note-off ends them", int64(song.Unclosed-song.ZeroLength))
	out.Count("notes dropped for having no length", int64(song.ZeroLength))
	out.Count("notes dropped for a pitch outside 20 to 99", int64(song.OutOfRange))
	out.Count("notes dropped for starting after the first segment", int64(song.Truncated))
	out.Count("notes with their velocity capped at 99", int64(song.Softened))
	out.Count("notes cut at the end of their segment", int64(song.Shortened))
	return nil
}

// addPiece adds a row. The song is empty for a piece of text.
func addPiece(rows *format.Batch, piece []midi.Note, song string) {
	kinds.AppendPiece(rows, piece)
	rest := rows.Columns[len(kinds.NotesSchema):]
	format.Append(&rest[0], int32(midi.OpeningTokens+midi.NoteTokens*len(piece)))
	if song == "" {
		rest[1].AppendNull()
	} else {
		rest[1].AppendText(song)
	}
}
