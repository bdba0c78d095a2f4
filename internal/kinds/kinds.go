// Package kinds holds what converters, exporters and views must agree on: the
// columns and options of each kind of dataset.
package kinds

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/format/midi"
)

// Values of [format.Manifest.Kind].
const (
	Raw   = "raw"
	Files = "files"
	MIDI  = "midi"
	JSONL = "jsonl"
	Tar   = "tar"
)

// IsPlain reports whether a kind only says where a table's rows came from.
func IsPlain(kind string) bool {
	return kind == "table" || kind == "csv" || kind == JSONL || kind == Tar
}

// JSONTextOption is the manifest's option that lists, as a JSON array, the paths of the
// strings that hold JSON because no other type held their values.
const JSONTextOption = "json_text"

// JSONPaths returns the paths in that option of m.
func JSONPaths(m *format.Manifest) (paths []string) {
	_ = json.Unmarshal([]byte(m.Options[JSONTextOption]), &paths) // Most datasets have none.
	return paths
}

// The columns with which a dataset of each kind starts.
var (
	RawSchema = format.Schema{
		{Name: "name", Type: format.String}, {Name: "offset", Type: format.Int64}, {Name: "data", Type: format.Binary},
	}
	FilesSchema = format.Schema{
		{Name: "name", Type: format.String}, {Name: "size", Type: format.Int64}, {Name: "data", Type: format.Binary},
	}
	NotesSchema = format.Schema{
		{Name: "pitch", Type: shorts}, {Name: "velocity", Type: shorts},
		{Name: "start", Type: shorts}, {Name: "end", Type: shorts},
	}
)

// The columns that tokenizing adds. A dataset of MIDI pieces has NumTokens too.
var (
	InputIDs  = format.Field{Name: "input_ids", Type: format.ListOf(format.Int32)}
	NumTokens = format.Field{Name: "num_tokens", Type: format.Int32}
)

// Fold is the column that says which fold a row is in.
var Fold = format.Field{Name: "fold", Type: format.Int32}

// FoldsOption is the manifest's option for the number of folds.
const FoldsOption = "folds"

var shorts = format.ListOf(format.Int16)

// Dataset is what this package needs of a *reader.Dataset, which is D. The reader
// lies above this package, so it is not imported.
type Dataset[D any] interface {
	comparable
	Select(columns ...string) (D, error)
	Schema() format.Schema
	Manifest() *format.Manifest
	Location() string
}

// Select returns a view of the given columns of ds. It goes by the columns and
// not by the manifest's kind, so a dataset that another tool has filtered still works.
func Select[D Dataset[D]](ds D, kind string, columns format.Schema) (D, error) {
	view, err := ds.Select(columns.Names()...)
	for i := 0; err == nil && i < len(columns); i++ {
		if got := view.Schema()[i]; got.Type != columns[i].Type {
			err = fmt.Errorf("%s: column %q has type %s, not %s", ds.Location(), got.Name, got.Type, columns[i].Type)
		}
	}
	if err != nil {
		return *new(D), fmt.Errorf("%w; it is not a dataset that 'sheaf convert %s' makes", err, kind)
	}
	return view, nil
}

// The manifest's options that say how [InputIDs] was made.
const (
	TokenizeOption  = "tokenize"  // the column of text, in lower case
	TokenizerOption = "tokenizer" // the tokenizer's name
)

// OtherTokenizers reports whether both manifests name a tokenizer, and not the same one.
func OtherTokenizers(a, b *format.Manifest) bool {
	x, y := a.Options[TokenizerOption], b.Options[TokenizerOption]
	return x != "" && y != "" && x != y
}

// ChunkSizeOption is the manifest's option for the bytes in a full chunk of a raw dataset.
const ChunkSizeOption = "chunk_size"

// ChunkSize returns that option of m, or 0 if m is nil or has none.
func ChunkSize(m *format.Manifest) int64 {
	if m == nil {
		return 0
	}
	size, _ := strconv.ParseInt(m.Options[ChunkSizeOption], 10, 32)
	return max(size, 0)
}

// ErrChunkOrder means that the rows of a raw dataset do not make whole files.
var ErrChunkOrder = errors.New("the chunks of a file are missing or out of order; convert the files again, unsorted")

// AtRow says which row an error is about.
func AtRow[D Dataset[D]](ds D, row int64, err error) error {
	return fmt.Errorf("%s: row %d: %w", ds.Location(), row, err)
}

// AppendPiece adds a row to the first columns of rows, which are those of [NotesSchema].
func AppendPiece(rows *format.Batch, piece []midi.Note) {
	var lists [4][]int16
	for c := range lists {
		elems := rows.Columns[c].Elems
		elems.Data = append(elems.Data, make([]byte, 2*len(piece))...)
		rows.Columns[c].EndRow()
		lists[c] = format.List[int16](&rows.Columns[c], rows.Columns[c].Len()-1)
	}
	for i, n := range piece {
		lists[0][i], lists[1][i], lists[2][i], lists[3][i] = n.Pitch, n.Velocity, n.Start, n.End
	}
}

// Piece appends to dst the notes of row i of rows, which has [NotesSchema].
func Piece(dst []midi.Note, rows *format.Batch, i int) ([]midi.Note, error) {
	list := func(column int) []int16 { return format.List[int16](&rows.Columns[column], i) }
	pitch, velocity, start, end := list(0), list(1), list(2), list(3)
	if len(velocity) != len(pitch) || len(start) != len(pitch) || len(end) != len(pitch) {
		return nil, errors.New("the lists of its notes differ in length")
	}
	for j := range pitch {
		n := midi.Note{Pitch: pitch[j], Velocity: velocity[j], Start: start[j], End: end[j]}
		if !n.Valid() {
			return nil, fmt.Errorf("MIDI text cannot hold the note %+v", n)
		}
		dst = append(dst, n)
	}
	return dst, nil
}
