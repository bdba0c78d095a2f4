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
	"strings"

	"github.com/spf13/pflag"

	"github.com/sheaf/sheaf/internal/emit"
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

	req := viewRequest{as: s.as, datasets: datasets, columns: s.out.columns, opts: s.opts, steps: -1, part: s.part}
	if s.flags.Changed("steps") {
		req.steps = s.steps
	}
	plan, err := s.viewFuncs[s.as](ctx, req)
	if err != nil {
		return err
	}
	stored := datasets[0].Manifest().Schema
	if length, err := stored.Lookup(s.opts.Length); err == nil && length.Type.IsFloat() && s.opts.LengthUnit == 0 {
		notice("each %q is rounded up to a whole number, so a clip of 0.1 seconds counts as 1; "+
			"--length-unit 0.01 counts finer, and --length-unit 1 keeps this order", length.Name)
	}
	isFirstPart := s.part == "" || strings.HasPrefix(s.part, "0/") // It speaks for a loader's other workers.
	if isFirstPart && !s.describe && !s.opts.NoShuffle && s.opts.MergeBy == "" {
		noticeSlowShuffle(ctx, datasets...)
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
		err = s.out.print(plan.table.Schema(), plan.table.Scan(ctx))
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

func printPlan(ctx context.Context, plan anyPlan, several bool) error {
	out := bufio.NewWriter(stdout)
	lines := json.NewEncoder(out)
	for step := range plan.Steps() {
		line := struct {
			Batch    int64      `json:"batch"`
			Rows     []int64    `json:"rows"`
			Datasets []int      `json:"datasets,omitempty"`
			Items    []int64    `json:"items,omitempty"`
			Pieces   [][5]int64 `json:"pieces,omitempty"` // sequence, dataset, row, from and to
			Pad      bool       `json:"pad,omitempty"`
		}{Batch: step.Number, Rows: step.Rows, Items: step.Items, Pad: step.Pad}
		for _, p := range step.Pieces {
			line.Pieces = append(line.Pieces, [...]int64{int64(p.Item), int64(p.Dataset), p.Row, int64(p.From),
				int64(p.To)})
		}
		if several {
			line.Datasets = step.Datasets
		}
		if err := cmp.Or(ctx.Err(), lines.Encode(line)); err != nil {
			return err
		}
	}
	return out.Flush()
}
