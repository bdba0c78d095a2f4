package sample

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/sheaf/sheaf/internal/memory"
	"github.com/sheaf/sheaf/internal/option"
	"github.com/sheaf/sheaf/reader/sample/internal/order"
)

// Options describes a plan. The zero value shuffles all rows into batches of 32
// for a single process.
//
// An item is a row, unless a [View] says otherwise.
type Options struct {
	// BatchSize is the most items in a batch. The default is [DefaultBatchSize],
	// or no limit with MaxTokens.
	BatchSize int
	// DropShort leaves out the last batch, or that of each bucket, if it is not full.
	DropShort bool
	// Seed and Epoch fix everything that is random.
	Seed  int64
	Epoch int

	// NoShuffle keeps the items in the order in which they are stored.
	NoShuffle bool
	// Replace draws items uniformly with replacement.
	Replace bool
	// ShardWindow, if positive, shuffles within a moving window of that many
	// shards of each dataset, so that a cache of that size fetches each byte once.
	ShardWindow int
	// MergeBy puts the rows in the order that package merge gives them for this
	// column and Reverse. The plan holds that order, at 8 bytes a row.
	MergeBy string
	Reverse bool

	// Where keeps the rows that pass comparisons, joined by "and", "or", "not" and
	// brackets, as in `mass < 500 and "Log P" != null and set in ('train', 'val')`.
	Where string
	// Split keeps one side of a random split of each dataset, in which ValFraction
	// of the rows are for validation. It depends on SplitSeed, or if that is nil on
	// Seed, and on no other option.
	Split       Split
	ValFraction float64
	SplitSeed   *int64

	// Weights gives each dataset's share of an epoch, in any unit. A dataset with
	// too few items repeats them evenly. The default is each item once.
	Weights []float64
	// EpochSize is the number of items in an epoch. The default is as many as
	// there are, in the datasets whose weight is not zero.
	EpochSize int64
	// Endless does away with epochs. Each dataset is an endless run of its own shuffles, and they
	// take turns by Weights, which with buckets count batches. A resume may then change the
	// weights, and add or drop datasets: none gives a row again before it has given all.
	Endless bool
	// Ratio, if positive, ends an epoch after that share of its batches.
	Ratio float64

	// BucketBy names scalar columns whose values all rows of a batch share.
	BucketBy []string
	// MaxTokens, if positive, batches rows of similar length, so that the number of
	// rows times the greatest length is at most MaxTokens. Length names the column: a
	// number (rounded up), a list, or a string or binary, whose bytes count.
	MaxTokens int
	Length    string
	// LengthUnit is the step to whose multiples lengths are rounded up. The default is 1,
	// which counts a clip of 0.1 seconds as a whole second; 0.01 counts it as 0.1.
	// It does not change what MaxTokens means.
	LengthUnit float64

	// Rank is this process among World of them, counted from 0. It takes batches
	// Rank, Rank+World and so on. The default World is 1.
	Rank, World int
	// Tail says how an epoch ends. The default is [Keep] for one rank, else [Pad].
	Tail Tail

	// Start is the number of the batch at which rank 0 starts, which is how many
	// batches all ranks together have consumed. Past the end, there are no steps.
	Start int64
	// Resume continues from a checkpoint, in place of Epoch and Start. The fields that
	// come before Rank in this struct must be as they were when it was made.
	Resume *Checkpoint

	// Workers is the number of goroutines that load. The default is GOMAXPROCS.
	Workers int
	// Prefetch is the most batches that are loaded ahead of the loop. By default
	// there are two for each worker, or more if they are small.
	Prefetch int
	// PrefetchBytes stops loading ahead while the waiting batches hold that much.
	// The default is [DefaultPrefetchBytes].
	PrefetchBytes int64
}

// Defaults of [Options].
const (
	DefaultBatchSize     = 32
	DefaultPrefetchBytes = 256 << 20
)

// Tail says what happens to the last batches of an epoch when there are not
// enough for every rank.
type Tail string

// The tails.
const (
	Pad  Tail = "pad"  // a rank without a batch repeats an earlier one, marked by [Step.Pad]
	Drop Tail = "drop" // those batches are left out
	Keep Tail = "keep" // some ranks take a step more than others
)

// Split is one side of a split of the rows.
type Split string

// The sides of a split.
const (
	Train Split = "train"
	Val   Split = "val"
)

// Validate reports what is wrong with the options whatever the datasets hold,
// given how many there are. Making a plan calls it.
func (o Options) Validate(datasets int) error {
	const noLimit = math.MaxInt64
	for _, count := range []struct {
		mention      string
		value, limit int64
	}{
		{"{BatchSize}", int64(o.BatchSize), maxBatchSize},
		{"{Epoch}", int64(o.Epoch), noLimit},
		{"{ShardWindow}", int64(o.ShardWindow), noLimit},
		{"{EpochSize}", o.EpochSize, order.MaxLen},
		{"{MaxTokens}", int64(o.MaxTokens), noLimit},
		{"{World}", int64(o.World), maxWorld},
		{"{Start}", o.Start, noLimit},
		{"{Workers}", int64(o.Workers), maxWorkers},
		{"{Prefetch}", int64(o.Prefetch), math.MaxInt32},
		{"{PrefetchBytes}", o.PrefetchBytes, noLimit},
	} {
		if count.value < 0 {
			return option.Errorf(count.mention+" cannot be %d", count.value)
		}
		if count.value > count.limit {
			return option.Errorf(count.mention+" is %d and the limit is %d", count.value, count.limit)
		}
	}
	world := max(o.World, 1)
	switch {
	case o.Rank < 0 || o.Rank >= world:
		return option.Errorf("{Rank %d} is outside {World %d}: ranks count from 0 to %d", o.Rank, world, world-1)
	case !slices.Contains([]Tail{"", Pad, Drop, Keep}, o.Tail):
		return option.Errorf("{Tail} is %q; use pad, drop or keep", o.Tail)
	case !(o.Ratio >= 0 && o.Ratio <= 1):
		return option.Errorf("{Ratio} is %v; it is a share of the batches, above 0 and at most 1", o.Ratio)
	case (o.MaxTokens > 0) != (o.Length != ""):
		return option.Errorf("{MaxTokens} and {Length} go together: give both")
	case !(o.LengthUnit >= 0) || math.IsInf(o.LengthUnit, 0):
		return option.Errorf("{LengthUnit} is %v; it is a number above 0, such as 0.01", o.LengthUnit)
	case o.LengthUnit > 0 && o.MaxTokens == 0:
		return option.Errorf("{LengthUnit} needs {MaxTokens}")
	case o.LengthUnit > 0 && float64(o.MaxTokens)/o.LengthUnit > order.MaxLen:
		return option.Errorf("{LengthUnit %v} is too small for {MaxTokens %d}", o.LengthUnit, o.MaxTokens)
	case o.DropShort && o.MaxTokens > 0:
		return option.Errorf("{DropShort} does not go with {MaxTokens}, whose batches vary in size")
	case o.Endless && (o.Epoch != 0 || o.EpochSize != 0 || o.Ratio != 0 && o.Ratio != 1):
		return option.Errorf("{Endless} has no epochs; leave out {Epoch}, {EpochSize} and {Ratio}")
	case o.Endless && (o.Replace || o.MergeBy != ""):
		return option.Errorf("{Endless} gives each dataset's rows once before any again; leave out " +
			"{Replace} and {MergeBy}")
	case o.Resume != nil && (o.Epoch != 0 || o.Start != 0):
		return option.Errorf("{Resume} holds the epoch and the start; leave out {Epoch} and {Start}")
	}
	return cmp.Or(o.validateOrder(), o.validateSplit(), o.validateWeights(datasets))
}

const (
	maxBatchSize = 1 << 26
	maxWorld     = 1 << 24
	maxWorkers   = 1 << 16
)

func (o Options) validateOrder() error {
	switch noShuffle, window, merge := o.NoShuffle, o.ShardWindow > 0, o.MergeBy != ""; {
	case merge && o.Replace:
		return option.Errorf("{MergeBy} and {Replace} are different orders; choose one")
	case merge && window:
		return option.Errorf("{MergeBy} and {ShardWindow} are different orders; choose one")
	case noShuffle && o.Replace:
		return option.Errorf("{NoShuffle} and {Replace} are different orders; choose one")
	case noShuffle && window:
		return option.Errorf("{NoShuffle} and {ShardWindow} are different orders; choose one")
	case o.Replace && window:
		return option.Errorf("{Replace} and {ShardWindow} are different orders; choose one")
	case o.Reverse && o.MergeBy == "":
		return option.Errorf("{Reverse} needs {MergeBy}")
	case o.MergeBy != "" && len(o.Weights) > 0:
		return option.Errorf("{Weights} does not go with {MergeBy}, which gives each row once")
	}
	return nil
}

func (o Options) validateSplit() error {
	switch {
	case o.Split == "" && (o.ValFraction != 0 || o.SplitSeed != nil):
		return option.Errorf("{ValFraction} and {SplitSeed} need {Split train} or {Split val}")
	case !slices.Contains([]Split{"", Train, Val}, o.Split):
		return option.Errorf("{Split} is %q; use train or val", o.Split)
	case o.Split != "" && !(o.ValFraction > 0 && o.ValFraction < 1):
		return option.Errorf("{Split} needs a {ValFraction} above 0 and below 1, not %v", o.ValFraction)
	}
	return nil
}

func (o Options) validateWeights(datasets int) error {
	if len(o.Weights) == 0 {
		return nil
	}
	if len(o.Weights) != datasets {
		return option.Errorf("{Weights} needs one weight for each dataset: %d, not %d", datasets, len(o.Weights))
	}
	for _, w := range o.Weights {
		if !(w >= 0) || math.IsInf(w, 0) {
			return option.Errorf("{Weights} has %v; a weight is a number from 0 up", w)
		}
	}
	if slices.Max(o.Weights) == 0 {
		return option.Errorf("{Weights} are all 0; give some dataset more")
	}
	return nil
}

// withDefaults returns valid options with each default filled in, sharing no
// slice with o.
func (o Options) withDefaults() Options {
	o.Weights, o.BucketBy = slices.Clone(o.Weights), slices.Clone(o.BucketBy)
	o.World = max(o.World, 1)
	o.NoShuffle = o.NoShuffle || o.MergeBy != ""
	if o.BatchSize == 0 && o.MaxTokens == 0 {
		o.BatchSize = DefaultBatchSize
	}
	if o.Tail == "" {
		if o.Tail = Keep; o.World > 1 {
			o.Tail = Pad
		}
	}
	o.Ratio, o.LengthUnit = cmp.Or(o.Ratio, 1), cmp.Or(o.LengthUnit, 1)
	o.PrefetchBytes = cmp.Or(o.PrefetchBytes, memory.Budget(DefaultPrefetchBytes))
	return o
}

// maxUnits returns MaxTokens in units of LengthUnit, rounded down.
func (o Options) maxUnits() int64 {
	return part(new(big.Rat).Inv(exact(o.LengthUnit)), int64(o.MaxTokens))
}

// exact returns x as the fraction of its shortest decimal form, so that 0.29 of 100
// is 29 on every machine.
func exact(x float64) *big.Rat {
	r, _ := new(big.Rat).SetString(strconv.FormatFloat(x, 'e', -1, 64))
	return r
}

// part returns share·n, rounded down.
func part(share *big.Rat, n int64) int64 {
	product := new(big.Int).Mul(share.Num(), big.NewInt(n))
	return product.Quo(product, share.Denom()).Int64()
}
