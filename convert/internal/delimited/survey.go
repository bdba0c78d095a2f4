package delimited

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/parallel"
)

// evidence is what the survey, the pass that infers types, has seen of one column.
type evidence struct {
	seen          form
	values, texts int64     // cells that look like values, and cells that do not
	examples      []example // the first cell of each form, in order
}

type example struct {
	forms form
	at    place
	cell  string
}

// first returns the first cell that has any of the forms, or nil.
func (e *evidence) first(forms form) *example {
	for i := range e.examples {
		if e.examples[i].forms&forms != 0 {
			return &e.examples[i]
		}
	}
	return nil
}

// merge adds the evidence of later rows.
func (e *evidence) merge(later *evidence) {
	for _, x := range later.examples {
		if x.forms&^e.seen != 0 {
			e.seen, e.examples = e.seen|x.forms, append(e.examples, x)
		}
	}
	e.values, e.texts = e.values+later.values, e.texts+later.texts
}

// findings is the evidence of one chunk.
type findings struct {
	chunk   *Chunk
	rows    int64
	clues   clues
	columns []evidence
}

// examine gathers the evidence of a chunk's first rows. It passes over lines
// that give no row: they are reported when the chunk is parsed.
func (r *Reader) examine(c *Chunk, most int64) *findings {
	const plenty = 32 // A column with this many more texts than values is surely text.
	f := &findings{chunk: c, columns: make([]evidence, len(r.columns))}
	s := newScanner(c)
	defer s.release()
	var scratch format.Column
	for f.rows < most && s.next() {
		rows := len(s.lines)
		if r.opts.Limit > 0 {
			for rows = 0; rows < len(s.lines) && f.rows < most; rows++ {
				if r.fitsGivenTypes(s, rows, &scratch) {
					f.rows++
				}
			}
		} else {
			f.rows += int64(rows)
		}
		for i := range f.columns {
			e, given := &f.columns[i], r.columns[i].given
			for row := 0; row < rows && given != format.String && (given != 0 || e.texts < e.values+plenty); row++ {
				cell, _ := s.cell(row, s.sources[i])
				cell = trim(cell)
				forms := r.nullWords.classify(cell)
				if forms&^e.seen != 0 {
					e.seen |= forms
					start := string(cell[:min(len(cell), 100)])
					e.examples = append(e.examples, example{forms, s.place(s.lines[row]), start})
				}
				if forms == text {
					e.texts++
				} else if forms&nulls == 0 {
					e.values++
				}
			}
		}
	}
	c.text, f.clues = c.text[:s.size], s.found
	return f
}

// fitsGivenTypes reports whether a row counts toward the limit. One with a cell
// that its given type cannot hold will be left out, and a later row read instead.
func (r *Reader) fitsGivenTypes(s *scanner, row int, scratch *format.Column) bool {
	for i := range r.columns {
		given := r.columns[i].given
		if given == 0 || given == format.String {
			continue
		}
		cell, _ := s.cell(row, s.sources[i])
		cell = trim(cell)
		forms := r.nullWords.classify(cell)
		if forms&(nulls|ambiguous) != 0 { // Other rows may settle an ambiguous cell.
			continue
		}
		if scratch.Reset(format.Field{Type: given}); !r.hints.decide(forms, given).appendAny(scratch, cell) {
			return false
		}
	}
	return true
}

// survey settles the quoting and escapes of each file and gathers evidence on each column, from
// all the rows of the segments or from a sample at the start of each. It reports
// whether it saw all the rows that will be read.
func (r *Reader) survey(ctx context.Context, segments []*segment, sample bool) (all bool, err error) {
	files, columns := slices.Clone(r.files), slices.Clone(r.columns)
	for {
		if err := r.holdVote(ctx, segments, sample); err != nil {
			return false, err
		}
		found := map[*file]clues{}
		all, err = r.gatherEvidence(ctx, segments, sample, found)
		for f, c := range found {
			f.clues |= c
		}
		if err != nil || !r.updateEscapes() {
			return all, err
		}
		// Other escapes make other cells. Clues only add up, so this comes to an end.
		copy(r.columns, columns)
		for i := range files {
			r.files[i].votes = files[i].votes
		}
	}
}

// gatherEvidence is one pass of the survey. It adds each file's clues to found.
func (r *Reader) gatherEvidence(ctx context.Context, segments []*segment, sample bool,
	found map[*file]clues) (all bool, err error) {
	left := int64(math.MaxInt64)
	if r.opts.Limit > 0 {
		left = r.opts.Limit
	}
	all = true
	examine := func(_ context.Context, c *Chunk) (*findings, error) { return r.examine(c, math.MaxInt64), nil }
	workers := parallel.Options{Workers: r.opts.Workers}
	for f, err := range parallel.Map(ctx, r.chunks(segments, sample), workers, examine) {
		if err != nil {
			return false, err
		}
		if f.rows >= left {
			f = r.examine(f.chunk, left)
		}
		for i := range r.columns {
			r.columns[i].merge(&f.columns[i])
		}
		found[f.chunk.file] |= f.clues
		f.chunk.release()
		if left -= f.rows; left == 0 {
			break
		}
		if sample && !f.chunk.last {
			if all = false; r.opts.Limit > 0 {
				break // The limit may fall before the next file.
			}
		}
	}
	return all, nil
}

// settle chooses the type and notation of each column from the evidence.
func (r *Reader) settle() error {
	for i := range r.columns {
		r.hints.commaSeen = r.hints.commaSeen || r.hints.decide(r.columns[i].seen, r.columns[i].given).mark == ','
	}
	for i := range r.columns {
		c := &r.columns[i]
		if err := c.settle(r.hints); err != nil {
			return err
		}
		c.quick = !slices.ContainsFunc(r.nullWords.given, func(word string) bool {
			return c.typ == format.String || classify([]byte(word))&(text|empty) == 0
		})
	}
	return nil
}

// holdVote decides, for each file that leaves it open, whether quotes enclose fields.
func (r *Reader) holdVote(ctx context.Context, segments []*segment, sample bool) error {
	for _, g := range segments {
		if g.strictQuotes {
			continue
		}
		g.quotes, g.voting = true, true
		endless := false
		for c, err := range r.chunks([]*segment{g}, sample) {
			if _, endless = errors.AsType[*SchemaMismatchError](err); endless {
				break
			}
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			g.vote(c.text)
			c.release()
		}
		g.quotes, g.voting = !endless && !g.votes.plain(), false
	}
	return nil
}

// chunks yields all the chunks of the segments, or a sample of one from each.
func (r *Reader) chunks(segments []*segment, sample bool) iter.Seq2[*Chunk, error] {
	size := r.chunkBytes
	if sample {
		size = max(size/len(segments), size/16, 1)
	}
	return func(yield func(*Chunk, error) bool) {
		for _, g := range segments {
			for c, err := range g.chunks(size, r.rowBytes) {
				if !yield(c, err) || err != nil {
					return
				}
				if sample {
					break
				}
			}
		}
	}
}

// confirmShare surveys the rows of this part. All parts take their schema from the same
// sample, so if these rows contradict it, it fails with the options that would fit them.
func (r *Reader) confirmShare(ctx context.Context) (err error) {
	files, columns := slices.Clone(r.files), slices.Clone(r.columns)
	if r.final, err = r.survey(ctx, r.segments, false); err != nil {
		return err
	}
	if err := r.settle(); err != nil {
		return err
	}
	var reasons, types []string
	needed := map[string]string{}
	for i := range files {
		if f := &r.files[i]; f.escapes != files[i].escapes {
			reasons = append(reasons, f.Name+": backslashes are not used as in its first rows")
			needed["Escapes"] = escapesNames[f.escapes]
		} else if f.quotes != files[i].quotes {
			reasons = append(reasons, f.Name+": quotes are not used as in its first rows")
			needed["Quotes"] = map[bool]string{false: "none", true: "rfc4180"}[f.quotes]
		}
	}
	for i, old := range columns {
		// A decimal mark or date order that the sample left unknown has affected no value.
		c := &r.columns[i]
		if c.typ == old.typ && (c.mark == old.mark || old.mark == unknownMark) &&
			(c.order == old.order || old.order == 0) {
			continue
		}
		if c.typ != old.typ {
			types = append(types, c.name+"="+c.typ.String())
			needed["Types"] = humanize.ShellWord(strings.Join(types, ","))
		}
		if c.mark == ',' || c.grouped {
			needed["Decimal"] = string(c.mark)
		}
		if c.order != 0 {
			needed["DateOrder"] = map[form]string{dayFirst: "dmy", monthFirst: "mdy"}[c.order]
		}
		if e := c.first(^old.seen &^ nulls); e != nil {
			reasons = append(reasons,
				fmt.Sprintf("%s: column %q: %s is unlike the first rows", e.at, c.name, excerpt(e.cell)))
		}
	}
	if len(needed) == 0 {
		return nil
	}
	advice := "all parts must read the table alike, so run every part again with"
	for _, field := range slices.Sorted(maps.Keys(needed)) {
		advice += option.Sprintf(" {"+field+" %s}", needed[field])
	}
	return errors.New(strings.Join(append(reasons, advice), "; "))
}
