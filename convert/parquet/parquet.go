// Package parquet repacks Parquet and Arrow files into a dataset whose layout
// suits random reads.
//
// The inputs may be files or folders that other tools wrote, or Sheaf's own
// datasets, to give them another format, profile, order or shard size.
package parquet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/convert"
	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/humanize"
	"github.com/sheaf/sheaf/internal/kinds"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/internal/shard/foreign"
)

// Options configures a conversion. The zero value takes all columns.
type Options struct {
	// Columns names the columns to keep, in order. It is needed if the inputs
	// have a column that Sheaf cannot hold, such as a struct.
	Columns []string
	// Subset names one split of the inputs that are Hugging Face folders, as "train" or,
	// where they have several configurations, "CONFIG/SPLIT". "all" takes every split.
	Subset string `json:"-"` // It only chooses among the input files, which a run's digest covers.
}

// New returns a source of the rows in local files and folders, in the order
// given. Columns are matched by name, and the keys of key=value folders become
// columns. Whole datasets of one kind keep their kind and their side tables.
func New(inputs []string, opts Options) convert.Source { return parquetSource{inputs, opts} }

type parquetSource struct {
	paths []string
	opts  Options
}

func (s parquetSource) Open(ctx context.Context, req convert.Request) (*convert.Job, error) {
	if len(s.paths) == 0 {
		return nil, errors.New("no input: name Parquet or Arrow files, or folders of them")
	}
	var inputs []input
	main := new(table)
	for _, path := range s.paths {
		in, err := findInput(ctx, req, path, s.opts.Subset)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", humanize.Location(path), err)
		}
		inputs, main.files = append(inputs, in), append(main.files, in.Files...)
	}
	layout, err := main.survey(ctx, req)
	if err != nil {
		return nil, err
	}
	if main.schema, err = choose(layout, s.opts.Columns); err != nil {
		return nil, fmt.Errorf("%s: %w", s.paths[0], err)
	}
	noticeColumns(layout, main.schema, req.Notice)
	job := &convert.Job{Kind: "table", Schema: distinctNames(main.schema, req.Notice), Settings: s.opts}
	if req.Base != nil {
		main.fit(job, req.Base.Schema, layout.Void)
	}
	if m := inputs[0].Manifest; len(inputs) == 1 && m != nil && slices.Contains(job.Schema.Names(), m.SortKey) {
		job.SortKey = m.SortKey
	}
	tables := []*table{main}
	if m := commonKind(inputs, main.schema, req.Notice); m != nil {
		job.Kind, job.Options, job.Side = m.Kind, m.Options, map[string]format.Schema{}
		for _, name := range slices.Sorted(maps.Keys(m.Side)) {
			side := &table{side: name, schema: m.Side[name].Schema}
			for _, in := range inputs {
				side.files = append(side.files, in.entries(in.Manifest.Side[name])...)
			}
			if _, err := side.survey(ctx, req); err != nil {
				return nil, err
			}
			job.Side[name], tables = side.schema, append(tables, side)
		}
	}
	if req.Base != nil && isPlainTable(req.Base.Kind) && isPlainTable(job.Kind) {
		job.Kind = req.Base.Kind
	}
	if err := s.recordUnits(job, main.schema, layout.Units, inputs); err != nil {
		return nil, err
	}
	addTasks(job, tables, req.SkipErrors)
	return job, nil
}

// isPlainTable reports whether a kind only says where a table's rows came from.
func isPlainTable(kind string) bool { return kind == "table" || kind == "csv" }

// noticeColumns tells of the chosen columns that lose something in the conversion.
func noticeColumns(layout *foreign.Layout, chosen format.Schema, notice func(string)) {
	for _, text := range layout.Notices(chosen) {
		notice(text)
	}
	for _, name := range chosen.Names() {
		if slices.Contains(layout.AsText, name) {
			notice(fmt.Sprintf("column %q is kept as text, because its timestamps have digits past microseconds", name))
		}
		if classes := layout.Classes[name]; len(classes) > 0 {
			const most = 10
			list := strings.Join(classes[:min(len(classes), most)], ", ")
			if len(classes) > most {
				list += ", ..."
			}
			notice(fmt.Sprintf("column %q is a ClassLabel: its numbers are kept and its class names are left out; "+
				"from 0 they are %s", name, list))
		}
	}
}

// recordUnits puts the units of durations among the job's options. Other tools'
// files give their own, and the manifest gives those of a repacked input.
func (s parquetSource) recordUnits(
	job *convert.Job, schema format.Schema, units map[string]string, inputs []input,
) error {
	options := map[string]string{}
	maps.Copy(options, job.Options)
	for i, f := range schema {
		unit := units[f.Name]
		for j, in := range inputs {
			if in.Manifest == nil {
				continue
			}
			own := in.Manifest.Options[foreign.UnitOption(f.Name)]
			if unit = cmp.Or(unit, own); own != "" && own != unit {
				return option.Errorf("%s: column %q is in %s, but in %s in another input; "+
					"write them in one unit, or leave it out with {Columns}",
					humanize.Location(s.paths[j]), f.Name, own, unit)
			}
		}
		if unit != "" {
			options[foreign.UnitOption(job.Schema[i].Name)] = unit
		}
	}
	job.Options = options
	return nil
}

// table is the files of the main table or of a side table.
type table struct {
	side    string
	schema  format.Schema // under the names that the files use
	files   []*foreign.Entry
	skipped map[*foreign.Entry]error
}

func (t *table) survey(ctx context.Context, req convert.Request) (*foreign.Layout, error) {
	t.skipped = map[*foreign.Entry]error{}
	skip := func(e *foreign.Entry, err error) bool {
		t.skipped[e] = err
		return req.SkipErrors && t.side == "" && isBadInput(err) && len(t.skipped) < len(t.files)
	}
	return foreign.Survey(ctx, t.files, foreign.SurveyOptions{Workers: req.Workers, Thorough: true, Skip: skip})
}

func isBadInput(err error) bool {
	return errors.Is(err, format.ErrCorrupt) || errors.Is(err, format.ErrUnsupported)
}

// fit gives the table the order and types of the dataset that it is appended to,
// if it has the same columns and those types hold its values. A void column, which has
// only nulls, fits any type.
func (t *table) fit(job *convert.Job, base format.Schema, void []string) {
	fitted, names := slices.Clone(base), job.Schema.Names()
	for i, f := range base {
		j := slices.Index(names, f.Name)
		if j < 0 || len(base) != len(names) {
			return
		}
		if own := t.schema[j]; !foreign.Holds(f.Type, own.Type) && !slices.Contains(void, own.Name) {
			return
		}
		fitted[i].Name = t.schema[j].Name
	}
	t.schema, job.Schema = fitted, base
}

func choose(layout *foreign.Layout, columns []string) (schema format.Schema, err error) {
	if len(columns) == 0 {
		return layout.Schema, layout.Refusal()
	}
	paths, err := layout.Choose(columns)
	for _, p := range paths {
		schema = append(schema, p.Field)
	}
	return schema, err
}

// distinctNames renames the columns that differ from an earlier one only in
// letter case, which Spark ignores.
func distinctNames(schema format.Schema, notice func(string)) format.Schema {
	schema = slices.Clone(schema)
	taken, seen := map[string]bool{}, map[string]bool{}
	for _, f := range schema {
		taken[strings.ToLower(f.Name)] = true
	}
	for i, f := range schema {
		if !seen[strings.ToLower(f.Name)] {
			seen[strings.ToLower(f.Name)] = true
			continue
		}
		for n := 2; taken[strings.ToLower(schema[i].Name)]; n++ {
			schema[i].Name = fmt.Sprintf("%s_%d", f.Name, n)
		}
		taken[strings.ToLower(schema[i].Name)] = true
		notice(fmt.Sprintf("column %q is named %q, because another has its name in other letter case",
			f.Name, schema[i].Name))
	}
	return schema
}

// commonKind returns the first input's manifest, if all inputs are datasets of
// its kind with its settings and all their columns are kept.
func commonKind(inputs []input, schema format.Schema, notice func(string)) *format.Manifest {
	first := inputs[0].Manifest
	sameSchema := func(a, b format.Table) bool { return a.Schema.Equal(b.Schema) }
	differs := func(in input) bool {
		m := in.Manifest
		return m == nil || m.Kind != first.Kind || !m.Schema.Equal(schema) ||
			!maps.Equal(m.Options, first.Options) || !maps.EqualFunc(m.Side, first.Side, sameSchema)
	}
	if !slices.ContainsFunc(inputs, differs) {
		return first
	}
	for _, in := range inputs {
		m := in.Manifest
		if m != nil && first != nil && slices.Contains(schema, kinds.InputIDs) && kinds.OtherTokenizers(first, m) {
			notice("the inputs have the ids of different tokenizers, which the result does not tell apart")
		}
		if m != nil && !isPlainTable(m.Kind) {
			notice(fmt.Sprintf("the result is a plain table and not of the kind %q, "+
				"which needs all the columns of datasets that were made alike", m.Kind))
		}
	}
	return nil
}
