package images

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/convert/internal/delimited"
	"github.com/sheaf/sheaf/convert/internal/extsort"
	"github.com/sheaf/sheaf/convert/internal/fileset"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/cast"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/kinds/imageset"
	"github.com/sheaf/sheaf/storage"
)

// tableReader fills a fixationTable.
type tableReader struct {
	*fixationTable
	files      []fileset.File
	names      *nameIndex
	skipErrors bool
	images     map[string]int // by the text of the cells seen so far
}

// The columns of a fixation table that have a meaning. The first three are required.
var tableColumns = format.Schema{
	{Name: "image", Type: format.String},
	{Name: "x", Type: format.Float64},
	{Name: "y", Type: format.Float64},
	{Name: "subject", Type: format.String},
	{Name: "index", Type: format.Float64}, // pandas writes 3.0 if it has ever seen a NaN
	{Name: "scanpath", Type: format.String},
	{Name: "history_only", Type: format.String},
}

// readFixations sets c.table.
func (c *conversion) readFixations(ctx context.Context) error {
	file, inputs, err := fileset.OpenTable(c.request, []string{c.Fixations}, delimited.Dialect(c.Dialect),
		"save the fixations as CSV, with the columns image, x and y")
	if err != nil {
		return err
	}
	file.NoticeSeparators()
	r := &tableReader{
		fixationTable: &fixationTable{name: c.Fixations, inputs: inputs, header: file.Header()},
		files:         c.files, names: newNameIndex(c.files), skipErrors: c.request.SkipErrors,
		images: map[string]int{},
	}
	opts, own := delimited.Options{Types: map[string]format.Type{}, Workers: c.request.Workers}, c.reserved()
	if own.Prefix = imageset.AttributePrefix; c.list != nil {
		own.Names = append(own.Names, c.list.Columns.Names()...)
	}
	if err := r.chooseColumns(&opts); err != nil {
		return err
	}
	r.chooseOthers(&opts, c, own)
	rows, err := file.Reader(ctx, opts)
	if err != nil {
		return err
	}
	dir, err := c.request.Scratch()
	if err != nil {
		return err
	}
	schema := append(rows.Schema(), format.Field{Name: "line of the table", Type: format.Int64})
	for _, f := range schema[r.firstOther : len(schema)-1] {
		stored := format.Field{Name: own.Stored(f.Name), Type: format.ListOf(f.Type)}
		if r.stored = append(r.stored, stored); stored.Name != f.Name {
			c.request.Notice(fmt.Sprintf("%s: the column %q is stored as %q", r.name, f.Name, stored.Name))
		}
	}
	schema[0].Type = format.Int32
	groups := func(name string, schema format.Schema, memory int64) *extsort.Groups {
		return extsort.NewGroups(extsort.Options{
			Store: storage.Dir(dir), Dir: name, Schema: schema, Memory: max(memory, 1<<20), Workers: c.request.Workers,
		})
	}
	r.byImage, r.bad = groups("good", schema, c.request.Memory/3), groups("bad", badSchema, c.request.Memory/16)
	c.table = r.fixationTable
	if err := r.read(ctx, rows, schema); err != nil {
		return err
	}
	if r.rows == 0 {
		c.request.Notice(r.name + ": the table has no fixations for these images")
	}
	return cmp.Or(r.byImage.Finish(ctx), r.bad.Finish(ctx))
}

// chooseColumns picks those of tableColumns that the table has.
func (r *tableReader) chooseColumns(opts *delimited.Options) error {
	positions := []*int{3: &r.subject, &r.index, &r.scanpath, &r.historyOnly}
	lists := format.Schema{3: imageset.Subject, imageset.Index, imageset.Scanpath, imageset.HistoryOnly}
	for k, f := range tableColumns {
		i, err := r.header.Find(f.Name)
		switch optional := positions[k] != nil; {
		case err != nil && optional:
			continue
		case err != nil:
			return fmt.Errorf("%s: %w; a fixation table needs image, x and y, "+
				"and may have subject, index, scanpath and history_only", r.name, err)
		case optional:
			*positions[k], r.stored = len(opts.Columns), append(r.stored, lists[k])
		}
		opts.Columns, opts.Types[r.header[i].Name] = append(opts.Columns, r.header[i].Name), f.Type
	}
	r.firstOther = len(opts.Columns)
	return nil
}

// chooseOthers picks the table's other columns. An append takes those that the dataset has.
func (r *tableReader) chooseOthers(opts *delimited.Options, c *conversion, own kinds.Reserved) {
	var dropped []string
	for _, name := range r.header.Names() {
		if slices.Contains(opts.Columns, name) {
			continue
		}
		for given, t := range c.Types {
			if strings.EqualFold(given, name) {
				opts.Types[name] = t
			}
		}
		if base := c.request.Base; base != nil {
			stored := imageset.Attributes(base)
			i, err := stored.Find(own.Stored(name))
			if err != nil {
				dropped = append(dropped, name)
				continue
			}
			opts.Types[name] = stored[i].Type.Elem()
		}
		opts.Columns = append(opts.Columns, name)
	}
	if len(dropped) > 0 {
		c.request.Notice(r.name + ": the dataset has no place for " + strings.Join(dropped, ", ") +
			", which are not stored")
	}
}

// read sorts the rows into the good and the bad.
func (r *tableReader) read(ctx context.Context, rows *delimited.Reader, schema format.Schema) error {
	var (
		good, bad = format.NewBatch(schema), format.NewBatch(badSchema)
		from      *format.Batch
		picks     []int
	)
	flush := func() error {
		for c := 1; from != nil && c < len(schema)-1; c++ {
			good.Columns[c].AppendRows(&from.Columns[c], picks)
		}
		err := cmp.Or(r.byImage.Add(ctx, good), r.bad.Add(ctx, bad))
		good.Reset(schema)
		bad.Reset(badSchema)
		picks = picks[:0]
		return err
	}
	for row, err := range fileset.Rows(rows) {
		if err == nil && (row.Batch != nil && row.Batch != from || bad.Len() == badGroupRows) {
			err, from = flush(), cmp.Or(row.Batch, from)
		}
		if err != nil {
			return err
		}
		image := noImage
		row.Reason, _, _ = strings.Cut(row.Reason, "; keep it as text") // That advice does not suit coordinates.
		if row.Reason == "" {
			image, row.Reason = r.check(row.Batch, row.Index)
		}
		switch {
		case row.Reason == "":
			format.Append(&good.Columns[0], int32(image))
			format.Append(&good.Columns[len(schema)-1], row.Position)
			picks, r.rows = append(picks, row.Index), r.rows+1
		case !r.skipErrors:
			return new(row.RecordError)
		default:
			format.Append(&bad.Columns[0], int32(r.badRows/badGroupRows))
			format.Append(&bad.Columns[1], row.Position)
			bad.Columns[2].AppendText(strings.ToValidUTF8(row.Reason, "\uFFFD"))
			r.badRows++
		}
	}
	return flush()
}

// check returns the image of the fixation in row i of b, or says what is wrong with it.
func (r *tableReader) check(b *format.Batch, i int) (image int, reason string) {
	image, reason = r.findImage(b.Columns[0].Bytes(i))
	if reason = cmp.Or(reason, checkNumber(&b.Columns[1], i), checkNumber(&b.Columns[2], i)); reason != "" {
		return image, reason
	}
	if c := &b.Columns[r.index]; r.index > 0 {
		if reason := checkNumber(c, i); reason != "" {
			return image, reason
		}
		if v := c.Float(i); v != math.Trunc(v) || math.Abs(v) > math.MaxInt32 {
			return image, fmt.Sprintf("column %q: %v is no place in a scanpath; count the fixations in whole numbers",
				c.Name, v)
		}
	}
	if c := &b.Columns[r.historyOnly]; r.historyOnly > 0 {
		if _, err := parseMark(c.Bytes(i)); err != nil {
			return image, fmt.Sprintf("column %q: %q is not true, false, 1 or 0", c.Name, c.Bytes(i))
		}
	}
	return image, ""
}

// parseMark reads a cell of history_only. An empty one is false.
func parseMark(cell []byte) (bool, error) {
	if len(cell) == 0 {
		return false, nil
	}
	return strconv.ParseBool(tidy(cast.String(cell)))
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
