package images

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/convert/internal/delimited"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
)

// tableReader fills a fixationTable.
type tableReader struct {
	*fixationTable
	files      []fileset.File
	names      *nameIndex
	skipErrors bool

	subjectIDs map[string]int32
	images     map[string]int // by the text of the cells seen so far
}

func readFixations(ctx context.Context, c *conversion) (*fixationTable, error) {
	file, inputs, err := fileset.OpenTable(c.request, []string{c.Fixations}, delimited.Dialect(c.Dialect),
		"save the fixations as CSV, with the columns image, x and y")
	if err != nil {
		return nil, err
	}
	file.NoticeSeparators()
	r := &tableReader{
		fixationTable: &fixationTable{name: c.Fixations, inputs: inputs, byImage: make([][]fixation, len(c.files))},
		files:         c.files, names: newNameIndex(c.files), skipErrors: c.request.SkipErrors,
		subjectIDs: map[string]int32{}, images: map[string]int{},
	}
	opts, err := r.chooseColumns(file.Header(), c.request.Notice)
	if err != nil {
		return nil, err
	}
	opts.Workers = c.request.Workers
	rows, err := file.Reader(ctx, opts)
	if err != nil {
		return nil, err
	}
	for row, err := range fileset.Rows(rows) {
		if err != nil {
			return nil, err
		}
		row.Reason, _, _ = strings.Cut(row.Reason, "; keep it as text") // That advice does not suit coordinates.
		if row.Reason == "" {
			row.Reason = r.addRow(row.Batch, row.Index, row.Position)
		}
		if row.Reason != "" {
			if r.badRows = append(r.badRows, row.RecordError); !r.skipErrors {
				break
			}
		}
	}
	r.order()
	slices.SortStableFunc(r.badRows, func(a, b convert.RecordError) int { return cmp.Compare(a.Position, b.Position) })
	if !r.skipErrors && len(r.badRows) > 0 {
		return nil, &r.badRows[0]
	}
	if r.empty() {
		c.request.Notice(r.name + ": the table has no fixations for these images")
	}
	return r.fixationTable, nil
}

func (r *tableReader) chooseColumns(header format.Schema, notice func(string)) (delimited.Options, error) {
	opts := delimited.Options{Types: map[string]format.Type{}}
	for _, f := range tableColumns {
		i, err := header.Find(f.Name)
		switch optional := f.Name == "subject" || f.Name == "index"; {
		case err != nil && optional:
			continue
		case err != nil:
			return opts, fmt.Errorf("%s: %w; a fixation table needs image, x and y, and may have subject and index",
				r.name, err)
		}
		r.hasSubject, r.hasIndex = r.hasSubject || f.Name == "subject", f.Name == "index"
		opts.Columns, opts.Types[header[i].Name] = append(opts.Columns, header[i].Name), f.Type
	}
	unused := slices.DeleteFunc(header.Names(), func(name string) bool { return slices.Contains(opts.Columns, name) })
	if len(unused) > 0 {
		notice(r.name + ": only image, x, y, subject and index are stored, not " + strings.Join(unused, ", "))
	}
	return opts, nil
}

// addRow adds the fixation in row i of b, or says what is wrong with it.
func (r *tableReader) addRow(b *format.Batch, i int, line int64) (reason string) {
	names, xs, ys := &b.Columns[0], &b.Columns[1], &b.Columns[2] // in the order of tableColumns
	image, reason := r.findImage(names.Bytes(i))
	if reason = cmp.Or(reason, checkNumber(xs, i), checkNumber(ys, i)); reason != "" {
		return reason
	}
	f := fixation{x: xs.Float(i), y: ys.Float(i), line: line}
	if r.hasIndex {
		indexes := &b.Columns[len(b.Columns)-1]
		if reason := checkNumber(indexes, i); reason != "" {
			return reason
		}
		v := indexes.Float(i)
		if f.index = int32(v); v != math.Trunc(v) || math.Abs(v) > math.MaxInt32 {
			return fmt.Sprintf("column %q: %v is no place in a scanpath; count the fixations in whole numbers",
				indexes.Name, v)
		}
	}
	if r.hasSubject {
		f.subject = r.subjectID(b.Columns[3].Bytes(i))
	}
	r.byImage[image] = append(r.byImage[image], f)
	return ""
}

func checkNumber(c *format.Column, i int) (reason string) {
	if v := c.Float(i); c.IsNull(i) || math.IsNaN(v) || math.IsInf(v, 0) {
		return fmt.Sprintf("column %q has no finite number; fill it in or remove the row", c.Name)
	}
	return ""
}

func (r *tableReader) findImage(cell []byte) (image int, reason string) {
	if image, ok := r.images[string(cell)]; ok {
		return image, ""
	}
	name := string(cell)
	m, ok := r.names.find(name)
	if !ok {
		m, ok = r.names.find(tidy(name))
	}
	switch {
	case !ok:
		return noImage, fmt.Sprintf("no image is named %q%s; the column takes a file's name or stem, "+
			"such as %q, and never an index", name, r.hint(name), r.files[0].Name)
	case m.other != noImage:
		return noImage, fmt.Sprintf("%q could be %s or %s; write the whole name",
			name, r.files[m.image].Name, r.files[m.other].Name)
	}
	r.images[name] = m.image
	return m.image, ""
}

// tidy drops the spaces around a name, and the ".0" that a whole number gains
// by passing through a column of floats.
func tidy(name string) string {
	name = strings.TrimSpace(name)
	if digits, ok := strings.CutSuffix(name, ".0"); ok && digits != "" && strings.Trim(digits, "0123456789") == "" {
		return digits
	}
	return name
}

// hint suggests a similar name. That compares it with all images, so only an error that ends the conversion gets one.
func (r *tableReader) hint(name string) string {
	if r.skipErrors || len(name) > 256 {
		return ""
	}
	var names []string
	for _, f := range r.files {
		names = append(names, f.Name, imageset.Stem(f.Name))
	}
	return humanize.Hint(name, names)
}

func (r *tableReader) subjectID(cell []byte) int32 {
	id, ok := r.subjectIDs[string(cell)]
	if ok {
		return id
	}
	name := tidy(string(cell))
	if id, ok = r.subjectIDs[name]; !ok {
		id, r.subjects = int32(len(r.subjects)), append(r.subjects, name)
	}
	r.subjectIDs[name], r.subjectIDs[string(cell)] = id, id
	return id
}

// order sorts each image's fixations by subject, then by index or else by line,
// so that it does not matter how the table interleaves its scanpaths.
func (r *tableReader) order() {
	sorted := slices.SortedFunc(slices.Values(r.subjects), compareSubjects)
	rank := make([]int32, max(len(sorted), 1))
	for i, name := range sorted {
		rank[r.subjectIDs[name]] = int32(i)
	}
	for i, list := range r.byImage {
		slices.SortFunc(list, func(a, b fixation) int {
			return cmp.Or(cmp.Compare(rank[a.subject], rank[b.subject]),
				cmp.Compare(a.index, b.index), cmp.Compare(a.line, b.line))
		})
		if r.hasIndex {
			r.byImage[i] = r.dropRepeats(list)
		}
	}
}

// compareSubjects puts numbers first, by value, and then other names bytewise.
func compareSubjects(a, b string) int {
	number := func(s string) uint64 {
		if n, err := strconv.ParseUint(s, 10, 64); err == nil {
			return n
		}
		return math.MaxUint64
	}
	return cmp.Or(cmp.Compare(number(a), number(b)), cmp.Compare(a, b))
}

// dropRepeats rejects fixations that claim another's place in a scanpath.
func (r *tableReader) dropRepeats(list []fixation) []fixation {
	kept := list[:0]
	for _, f := range list {
		if n := len(kept) - 1; n >= 0 && kept[n].subject == f.subject && kept[n].index == f.index {
			reason := fmt.Sprintf("index %d is also on line %d, for the same image and subject; "+
				"give each viewing of an image its own value in the column subject", f.index, kept[n].line)
			r.badRows = append(r.badRows, convert.RecordError{File: r.name, Position: f.line, Reason: reason})
			continue
		}
		kept = append(kept, f)
	}
	return kept
}
