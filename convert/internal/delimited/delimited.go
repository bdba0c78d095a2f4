// Package delimited reads delimited text as people save it. It is the one reader of
// tables: CSV inputs, fixation tables and sample lists all pass through it.
//
// [Open] looks at the head of each file for its encoding, separator and header.
// [Table.Reader] surveys rows to choose how each column is read. The reader then
// cuts the files into chunks of whole rows, which can be parsed in parallel.
//
// Messages name the flags of the sheaf command that set a [Dialect].
package delimited

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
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
	t := &Table{files: make([]file, len(inputs)), dialect: dialect, notice: notice, chunkBytes: 1 << 20, rowBytes: maxRowBytes}
	for i, in := range inputs {
		f := &t.files[i]
		if f.Input = in; f.Name == "" {
			f.Name = f.Path
		}
		if err := f.sniff(&dialect, notice); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// Header returns the columns of the first file, all as strings.
func (t *Table) Header() format.Schema { return slices.Clone(t.files[0].header) }

// NoticeSeparators reports each separator that was guessed, once.
func (t *Table) NoticeSeparators() {
	if t.dialect.Delimiter != "" {
		return
	}
	var told [256]bool
	for i := range t.files {
		if f := &t.files[i]; !told[f.sep] {
			told[f.sep] = true
			t.notice(fmt.Sprintf("%s: %s (--delimiter sets the separator)", f.Name, describeSeparator(f.sep)))
		}
	}
}

// file is one input with all that is known of its layout.
type file struct {
	Input
	size int64 // on disk
	// packed says that the text is compressed or transcoded on its way from the
	// disk, so that it can only be read from its start.
	packed   bool
	encoding string // as in Dialect
	charset  charset
	anyText  bool // text that looks like JSON or markup is read all the same

	syntax
	header      format.Schema
	headerKeys  []string // by which a repeat of the header is known, or nil to keep repeats
	isHeaderKey map[string]bool
	width       int  // the fields of a usual row, with any empty ones at its end
	trailing    bool // rows may end in empty fields that belong to no column
	padded      bool // spaces around cells are not data
	keepBlank   bool
	start       int64 // offset of the first row in the text
	startLine   int64

	strictQuotes bool // a stray quote is an error
	votes        quoteVotes
	voting       bool  // rows yet to be seen may show that quotes are plain text
	sources      []int // the field that feeds each column of a Reader
}

// place is a line of a file.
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

// plural returns "1 line" or "2 lines".
func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
