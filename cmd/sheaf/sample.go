package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/emit"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/sample"
	"github.com/sheaf/sheaf/storage"
)

func init() {
	register(command{
		name:    "sample",
		args:    "DIR...",
		summary: "Print one epoch of training batches: shuffled, bucketed, mixed, resumable",
		about: `The batches depend only on the datasets, the flags, the seed and the epoch. Each
row gets the columns _batch and _row, also _dataset if there are several
datasets, and _pad under --tail pad. --emit arrow writes one record batch for
each batch. --emit plan prints only which rows each batch has.`,
		examples: `sheaf convert csv testdata/molecules.csv -o molecules
sheaf sample molecules --batch-size 4 --seed 7 --steps 2
# The row numbers that the second of four ranks gets in epoch 3.
sheaf sample molecules --batch-size 4 --epoch 3 --rank 1 --world 4 --emit plan
# Stop after two batches, then go on from there.
sheaf sample molecules --batch-size 4 --steps 2 --save-checkpoint at.json
sheaf sample molecules --batch-size 4 --steps 2 --resume at.json`,
		setup: setupSample,
	})
}

const (
	emitPlan emit.Format = "plan"
	rowsView string      = "rows"
)

// view is one or more choices of "sample --as". Each registers itself from its own file.
type view struct {
	names []string
	// setup defines the view's flags, which the other views then refuse.
	setup func(flags *pflag.FlagSet) viewFunc
}

// viewFunc returns a plan whose batches have the schema and one row an item.
type viewFunc func(ctx context.Context, req viewRequest) (*sample.Plan[sample.Batch], format.Schema, error)

// viewRequest is what the flags that all views share have asked for.
type viewRequest struct {
	as       string            // which of the view's names
	datasets []*reader.Dataset // with the chosen columns if the view is rows, else with all
	columns  []string          // as given to --columns
	opts     sample.Options
}

var views = []view{{
	names: []string{rowsView},
	setup: func(*pflag.FlagSet) viewFunc {
		return func(ctx context.Context, req viewRequest) (*sample.Plan[sample.Batch], format.Schema, error) {
			plan, err := sample.New(ctx, req.datasets, req.opts)
			return plan, req.datasets[0].Schema(), err
		}
	},
}}

func registerView(v view) { views = append(views, v) }

// sampler is one run of "sheaf sample".
type sampler struct {
	flags *pflag.FlagSet
	out   *rowOutput
	opts  sample.Options

	as        string
	viewFuncs map[string]viewFunc // by view
	flagViews map[string][]string // the views that take each view's flag

	steps, splitSeed       int64
	part                   string
	resume, saveCheckpoint string
	describe               bool
}

func (s *sampler) run(ctx context.Context, locations []string) error {
	if err := s.checkFlags(len(locations)); err != nil {
		return err
	}
	if err := s.readCheckpoint(); err != nil {
		return err
	}
	var columns []string
	if s.as == rowsView {
		columns = s.out.columns
	}
	datasets, err := openDatasets(ctx, locations, columns)
	if err != nil {
		return err
	}
	defer closeDatasets(datasets)

	plan, schema, err := s.viewFuncs[s.as](ctx, viewRequest{s.as, datasets, s.out.columns, s.opts})
	if err != nil {
		return err
	}
	if s.flags.Changed("steps") {
		plan = plan.First(s.steps)
	}
	if s.part != "" {
		var i, n int
		if _, err := fmt.Sscanf(s.part+"\n", "%d/%d\n", &i, &n); err != nil {
			return usagef("--part: %q is not of the form I/N, as in 0/4", s.part)
		}
		if plan, err = plan.Part(i, n); err != nil {
			return usagef("--part: %w", err)
		}
	}

	switch {
	case s.describe:
		return json.NewEncoder(stdout).Encode(struct {
			Steps      int64             `json:"steps"`
			Round      int               `json:"round"`
			Checkpoint sample.Checkpoint `json:"checkpoint"`
		}{plan.Len(), plan.Round(), plan.Start()})
	case s.out.Format == emitPlan:
		err = printPlan(ctx, plan, len(datasets) > 1)
	default:
		err = s.printBatches(ctx, plan, schema, len(datasets) > 1)
	}
	if err != nil {
		return err
	}
	switch start := plan.Start(); {
	case start.Batch < s.opts.Start:
		notice("--start %d is past the end: the epoch ends at batch %d", s.opts.Start, start.Batch)
	case plan.Len() == 0 && start.Batch == 0 && !s.flags.Changed("steps") && s.part == "":
		notice("there are no batches: no rows are chosen, or too few for this rank")
	}
	return s.writeCheckpoint(ctx, plan.End())
}

func (s *sampler) readCheckpoint() error {
	if s.resume == "" {
		return nil
	}
	file := os.Stdin
	if s.resume != "-" {
		var err error
		if file, err = os.Open(s.resume); err != nil {
			return err
		}
		defer file.Close()
	}
	const limit = 1 << 20 // Far above any checkpoint, and below a model that was named by mistake.
	data, err := io.ReadAll(io.LimitReader(file, limit))
	if err != nil {
		return err
	}
	s.opts.Resume = new(sample.Checkpoint)
	if err := s.opts.Resume.UnmarshalJSON(data); err != nil {
		return fmt.Errorf("%s: %w", s.resume, err)
	}
	return nil
}

func (s *sampler) writeCheckpoint(ctx context.Context, c sample.Checkpoint) error {
	if s.saveCheckpoint == "" {
		return nil
	}
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	path, data := s.saveCheckpoint, append(data, '\n')
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, data, 0o666) // A link, pipe or device must not be replaced.
	}
	return storage.WriteFile(ctx, storage.Dir(filepath.Dir(path)), filepath.Base(path), data)
}

func printPlan(ctx context.Context, plan *sample.Plan[sample.Batch], several bool) error {
	out := bufio.NewWriter(stdout)
	lines := json.NewEncoder(out)
	for step := range plan.Steps() {
		line := struct {
			Batch    int64   `json:"batch"`
			Rows     []int64 `json:"rows"`
			Datasets []int   `json:"datasets,omitempty"`
			Items    []int64 `json:"items,omitempty"`
			Pad      bool    `json:"pad,omitempty"`
		}{Batch: step.Number, Rows: step.Rows, Items: step.Items, Pad: step.Pad}
		if several {
			line.Datasets = step.Datasets
		}
		if err := cmp.Or(ctx.Err(), lines.Encode(line)); err != nil {
			return err
		}
	}
	return out.Flush()
}

// The columns that say where each row is from.
var (
	batchField   = format.Field{Name: "_batch", Type: format.Int64}
	rowField     = format.Field{Name: "_row", Type: format.Int64}
	datasetField = format.Field{Name: "_dataset", Type: format.Int32}
	padField     = format.Field{Name: "_pad", Type: format.Bool}
)

func (s *sampler) printBatches(ctx context.Context, plan *sample.Plan[sample.Batch], schema format.Schema, several bool) error {
	added := format.Schema{batchField, rowField}
	if several {
		added = append(added, datasetField)
	}
	if plan.Pads() {
		added = append(added, padField)
	}
	for _, f := range added {
		if slices.Contains(schema.Names(), f.Name) {
			return fmt.Errorf("the dataset has a column %q, which sample would add too; leave it out with --columns", f.Name)
		}
	}
	w, err := s.out.open(slices.Concat(schema, added))
	if err != nil {
		return err
	}
	var labelled format.Batch
	labels := format.NewBatch(added)
	for b, err := range plan.Load(ctx) {
		if err != nil {
			return err
		}
		labels.Truncate(0)
		for i := range labels.Columns {
			appendLabels(&labels.Columns[i], &b.Step)
		}
		labelled.Columns = append(append(labelled.Columns[:0], b.Columns...), labels.Columns...)
		if err := w.Write(&labelled); err != nil {
			return err
		}
	}
	return w.Close()
}

func appendLabels(c *format.Column, step *sample.Step) {
	switch c.Field {
	case batchField:
		appendRepeated(c, step.Number, len(step.Rows))
	case rowField:
		format.Append(c, step.Rows...)
	case datasetField:
		for _, d := range step.Datasets {
			format.Append(c, int32(d))
		}
	case padField:
		appendRepeated(c, step.Pad, len(step.Rows))
	}
}

// appendRepeated fills an empty column with n copies of a value, by doubling.
func appendRepeated[T format.Fixed](c *format.Column, value T, n int) {
	for format.Append(c, value); c.Len() < n; {
		c.AppendRange(c, 0, c.Len())
	}
	c.Truncate(n)
}
