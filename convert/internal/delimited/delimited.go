// Package delimited reads delimited text as people save it. It is the one reader of
// tables: CSV inputs, fixation tables and sample lists all pass through it.
//
// [Open] looks at the head of each file for its encoding, separator and header.
// [Table.Reader] surveys the rows to infer the type of each column. The reader then
// cuts the files into chunks of whole rows, which can be parsed in parallel.
package delimited

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/option"
)

// Limits on the text of a table.
const (
	maxRowBytes    = 128 << 20
	maxHeaderBytes = 4 << 20
)

// Input is one file of a table.
type Input struct {
	Name string // what messages call it; the default is Path
	Path string // a regular file
}

// Table is a list of files whose headers have been read. It holds no file open.
type Table struct {
	files   []file
	dialect Dialect
	notice  func(string)

	chunkBytes, rowBytes int // tests make them small
}

// Open reads the head of each input. Each guess is passed to notice, which may be nil.
func Open(inputs []Input, dialect Dialect, notice func(text string)) (*Table, error) {
	if len(inputs) == 0 {
		return nil, errors.New("there is no input file")
	}
	if err := dialect.Validate(); err != nil {
		return nil, err
	}
	if notice == nil {
		notice = func(string) {}
	}
	t := &Table{dialect: dialect, notice: notice, chunkBytes: 1 << 20, rowBytes: maxRowBytes}
	var empty []string
	for _, in := range inputs {
		f := file{Input: Input{humanize.Location(cmp.Or(in.Name, in.Path)), in.Path}}
		switch err := f.sniff(&dialect, notice); {
		case errors.Is(err, errEmpty):
			empty = append(empty, f.Name)
		case err != nil:
			return nil, err
		default:
			t.files = append(t.files, f)
		}
	}
	if len(t.files) == 0 {
		return nil, fmt.Errorf("%s: %w", someFiles(empty), errEmpty)
	} else if len(empty) > 0 {
		notice(someFiles(empty) + ": empty, so skipped")
	}
	return t, nil
}

// errEmpty is no error beside files that hold a table: Spark writes empty parts.
var errEmpty = errors.New("the file is empty; a table needs at least a header")

// Header returns the columns of the first file, all as strings.
func (t *Table) Header() format.Schema { return slices.Clone(t.files[0].header) }

// NoticeSeparators reports each separator that was guessed, once.
func (t *Table) NoticeSeparators() {
	if t.dialect.Delimiter != "" {
		return
	}
	told := map[separator]bool{}
	for i := range t.files {
		f := &t.files[i]
		switch {
		case told[f.separator]:
		case f.separator != noSeparator:
			t.notice(option.Sprintf("%s: read as %s-separated ({Delimiter} sets the separator)", f.Name, f.name()))
		case f.otherSeparator != noSeparator:
			t.notice(fmt.Sprintf("%s: each line is read as one value; %s", f.Name, f.otherSeparator.advice()))
		default:
			t.notice(option.Sprintf("%s: no separator found, so each line is one value "+
				"({Delimiter} sets the separator)", f.Name))
		}
		told[f.separator] = true
	}
}

// someFiles names the first of some files and counts the others.
func someFiles(names []string) string {
	if len(names) == 1 {
		return names[0]
	}
	return names[0] + " and " + humanize.Count(len(names)-1, "other file")
}

// file is one input with all that is known of its layout.
type file struct {
	Input
	size int64 // on disk
	// seekable says that the text is the bytes on disk. Other text, which is
	// compressed or transcoded, can only be read from its start.
	seekable bool
	encoding string // for package textfile
	charset  charset

	syntax
	otherSeparator separator // one that a file read as one column may have after all

	rowNames    bool // the first column has no name in the header
	header      format.Schema
	headerKeys  []string // the names as a repeated header is matched against them, or nil to keep repeats
	isHeaderKey map[string]bool
	width       int  // the fields of a usual row, with any empty ones at its end
	trailing    bool // rows may end in empty fields that belong to no column
	padded      bool // spaces around cells are not data
	keepBlank   bool
	start       int64 // offset of the first row in the text
	startLine   int64

	givenQuotes  string // as in Dialect
	strictQuotes bool   // a stray quote is an error
	votes        quoteVotes
	voting       bool // rows that have not been read may yet show that quotes are plain text

	guessEscapes bool
	clues        clues
	quotedDump   bool // under allEscapes, quotes enclose fields

	sources []int // for each column of a Reader, the index of its field in a row
}

// place is a file name and line number, for messages.
type place struct {
	file string
	line int64
}

func (p place) String() string { return fmt.Sprintf("%s:%d", p.file, p.line) }

// excerpt quotes the start of a cell for a message.
func excerpt(cell string) string {
	const most = 60
	if len(cell) > most {
		return fmt.Sprintf("%q...", strings.ToValidUTF8(cell[:most], ""))
	}
	return fmt.Sprintf("%q", cell)
}
