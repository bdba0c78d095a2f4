// Package blocks samples random blocks of bytes from datasets that package raw
// made, as parallel sequences for a character-level language model.
//
// A round draws one block for each row of the batch, uniformly over every start
// at which a block fits in one file, with replacement. It yields the blocks in
// slices from left to right, so that a recurrent model can carry its state.
package blocks

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/format"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/reader"
	"github.com/sheaf/sheaf/reader/internal/tensor"
	"github.com/sheaf/sheaf/reader/sample"
)

// Options describes the blocks. The zero value works.
type Options struct {
	// BlockSize is the bytes in a block. The default is [DefaultBlockSize].
	BlockSize int
	// SliceSize is the bytes of each block in one batch. The last slice is short if
	// it does not divide BlockSize. The default is the whole block.
	SliceSize int
	// Rounds is the number of rounds in an epoch, over all ranks. The default is 1.
	Rounds int64
}

// DefaultBlockSize is the default of [Options.BlockSize].
const DefaultBlockSize = 5000

const (
	maxBatchBytes = 1 << 30
	maxEpochBytes = 1 << 60
)

func (o Options) withDefaults() Options {
	o.BlockSize, o.Rounds = cmp.Or(o.BlockSize, DefaultBlockSize), cmp.Or(o.Rounds, 1)
	o.SliceSize = min(cmp.Or(o.SliceSize, o.BlockSize), o.BlockSize)
	return o
}

// Validate reports what is wrong with the options, alone or beside those of the
// plan, whatever the datasets hold. Making a plan calls it.
func (o Options) Validate(plan sample.Options) error {
	o = o.withDefaults()
	switch rows := cmp.Or(plan.BatchSize, sample.DefaultBatchSize); {
	case o.BlockSize < 0 || o.SliceSize < 0 || o.Rounds < 0 || rows < 0:
		return option.Errorf("{BlockSize}, {SliceSize}, {BatchSize} and {Rounds} must be positive")
	case o.SliceSize > maxBatchBytes/rows:
		return option.Errorf("%d slices of %d bytes pass the limit of 1 GiB a batch; lower {BatchSize} or {SliceSize}",
			rows, o.SliceSize)
	case o.Rounds > maxEpochBytes/int64(rows)/int64(o.BlockSize):
		return option.Errorf("{Rounds} times {BatchSize} times {BlockSize} passes the limit of 1 EiB an epoch")
	case plan.NoShuffle || plan.MergeBy != "" || plan.ShardWindow > 0 ||
		plan.MaxTokens > 0 || len(plan.BucketBy) > 0 || plan.EpochSize > 0:
		return option.Errorf("blocks are drawn at random for {Rounds}, so leave out " +
			"{NoShuffle}, {MergeBy}, {ShardWindow}, {MaxTokens}, {BucketBy} and {EpochSize}")
	}
	return nil
}

// Batch is one slice of each block of a round. Its Step has, for each block, the
// row at which the file starts in Rows and the block's offset in Items.
type Batch struct {
	sample.Step
	// Data holds Len rows of Width bytes. Each continues the same row of the batch
	// before, unless First is set.
	Data  []byte
	Width int
	// First marks the first slice of a round, where a model resets its state.
	First bool
	// Names and Offsets say where each row of Data is: in which file, from which byte.
	Names   []string
	Offsets []int64
}

// Len returns the number of rows.
func (b *Batch) Len() int { return len(b.Offsets) }

// Row borrows row i of Data.
func (b *Batch) Row(i int) []byte { return tensor.Row(b.Data, i, b.Width) }

// AppendIDs appends Data to dst as ids from 0 to 255, for an embedding layer.
func (b *Batch) AppendIDs(dst []int32) []int32 {
	dst = slices.Grow(dst, len(b.Data))
	for _, id := range b.Data {
		dst = append(dst, int32(id))
	}
	return dst
}

// Bytes returns about how much memory the batch holds.
func (b *Batch) Bytes() int { return len(b.Data) + 24*b.Len() }

// New returns a plan of blocks. The batch size of plan is the number of blocks
// in a round; its Where and Split choose whole files. New reads the last chunk of
// each file, to learn its size.
func New(
	ctx context.Context, datasets []*reader.Dataset, plan sample.Options, opts Options,
) (*sample.Plan[Batch], error) {
	if err := opts.Validate(plan); err != nil {
		return nil, err
	}
	opts = opts.withDefaults()
	v := &view{block: int64(opts.BlockSize), slice: int64(opts.SliceSize)}
	plan.Replace, plan.EpochSize = true, opts.Rounds*int64(cmp.Or(plan.BatchSize, sample.DefaultBatchSize))

	items := sample.View[Batch]{
		Name: "blocks", Settings: fmt.Sprintf("block %d, slice %d", v.block, v.slice),
		Round: int((v.block-1)/v.slice + 1), Fill: v.fill, Columns: columns,
	}
	var longest int64
	for _, ds := range datasets {
		index, err := readIndex(ctx, ds, v.block)
		if err != nil {
			return nil, err
		}
		v.indexes = append(v.indexes, index)
		items.Rows, items.Counts = append(items.Rows, index.rows), append(items.Counts, index.starts)
		longest = max(longest, index.longest)
	}
	if len(datasets) > 0 && longest < v.block {
		return nil, option.Errorf("no file holds a block of %d bytes: the longest has %d; lower {BlockSize}",
			v.block, longest)
	}
	v.spanBytes = v.slice * max(1, minSpanBytes/v.slice)
	return sample.NewView(ctx, datasets, plan, items)
}

var columns = []sample.Column[Batch]{
	tensor.Column("data", format.Binary, func(c *format.Column, b *Batch, i int) { c.AppendBytes(b.Row(i)) }),
	tensor.Column("name", format.String, func(c *format.Column, b *Batch, i int) { c.AppendText(b.Names[i]) }),
	tensor.Values("offset", format.Int64, func(b *Batch, i int) int64 { return b.Offsets[i] }),
	tensor.Values("first", format.Bool, func(b *Batch, _ int) bool { return b.First }),
}

// minSpanBytes is about how much of a block is read at once. Reading each small
// slice alone would decode a chunk many times over.
const minSpanBytes = 32 << 10

type view struct {
	block, slice int64
	spanBytes    int64 // a whole number of slices
	indexes      []*index
	spans        spans
}

func (v *view) fill(ctx context.Context, b *Batch) error {
	at := int64(b.Slice) * v.slice
	from := at - at%v.spanBytes
	size, i := min(v.spanBytes, v.block-from), int((at-from)/v.slice)
	key := spanKey{epoch: b.Checkpoint.Epoch, round: b.Number - int64(b.Slice), from: from}
	s := v.spans.claim(key, i, int((size-1)/v.slice+1))
	defer v.spans.release(s)
	if err := s.load(ctx, v, &b.Step, from, int(size)); err != nil {
		return err
	}

	b.Width, b.First = int(min(v.slice, v.block-at)), b.Slice == 0
	b.Data, s.slices[i] = s.slices[i], b.Data
	b.Names, b.Offsets = append(b.Names[:0], s.names...), tensor.Resize(b.Offsets, len(b.Items))
	for j, start := range b.Items {
		b.Offsets[j] = start + at
	}
	return nil
}
