package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/reader/sample"
)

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
