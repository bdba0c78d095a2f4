package sample

import (
	"github.com/sheaf/sheaf/reader/sample/internal/order"
)

// Each use of randomness has a stream of its own. These numbers are part of the
// promised order.
const (
	// Under the seed's key.
	splitStream   = 0
	epochStream   = 1
	endlessStream = 2

	// Under an epoch's key.
	shareStream   = 0
	datasetStream = 1
	itemStream    = 2
	batchStream   = 3
	augmentStream = 4
	packStream    = 5
)

// epoch is the batches of one epoch, for all ranks.
type epoch struct {
	number     int
	key        order.Key
	items      order.List // ids, with those of a batch side by side
	packed     sequences  // with packing, what items numbers
	cuts       cuts       // where items is cut into batches
	batchOrder order.List // the order of those batches
	rounds     int64      // how many of them the epoch uses, given Ratio
}

func (s *population) epochKey(number int) order.Key {
	return order.Key(0).At(s.opts.Seed).At(epochStream).At(int64(number))
}

func (s *population) newEpoch(number int) *epoch {
	o := &s.opts
	e := &epoch{number: number, key: s.epochKey(number)}
	switch {
	case s.endless != nil:
		e.key, e.rounds = order.Key(0).At(o.Seed).At(endlessStream), min(endlessSteps, order.MaxLen/2/s.endless.perStep)
		return e
	case s.buckets == nil:
		if s.documents == nil {
			e.items = s.sequence(e.key)
		} else {
			e.packed = s.pack(e.key)
			e.items = order.Range(0, e.packed.count)
		}
		e.cuts.add(0, e.items.Len, int64(o.BatchSize), o.DropShort)
		e.batchOrder = order.Range(0, e.cuts.batches)
	case s.inOrder:
		e.items = s.sequence(e.key)
		e.cuts = s.buckets.cutInOrder(e.items, &s.index, o)
		e.batchOrder = order.Range(0, e.cuts.batches)
	case o.NoShuffle || o.ShardWindow > 0:
		sequence := s.sequence(e.key)
		var spans order.Spans
		e.items, spans = s.buckets.group(sequence, &s.index)
		e.cuts = s.buckets.cut(spans, o)
		e.batchOrder = s.buckets.orderByFirstItem(sequence, &s.index, spans, &e.cuts)
	default:
		var spans order.Spans
		if s.index.spans != nil && !o.Replace && len(o.Weights) == 0 && o.EpochSize == 0 {
			e.items, spans = s.groupRuns(e.key.At(itemStream))
		} else {
			e.items, spans = s.buckets.group(s.sequence(e.key), &s.index)
		}
		e.cuts = s.buckets.cut(spans, o)
		e.batchOrder = order.Permutation(e.cuts.batches, e.key.At(batchStream))
	}
	e.rounds = min(e.cuts.batches, max(1, part(exact(o.Ratio), e.cuts.batches)))
	return e
}

// sequence returns the ids of an epoch's items in order, before any bucketing.
func (s *population) sequence(key order.Key) order.List {
	o := &s.opts
	parts := make([]order.List, len(s.items))
	for d, n := range s.shares.Share(s.size, key.At(shareStream)) {
		items, key := s.items[d], key.At(datasetStream).At(int64(d))
		switch {
		case o.Replace:
			items = items.Draw(n, key)
		case o.ShardWindow > 0:
			items = order.Window(s.byShard(d), o.ShardWindow, key)
		case !o.NoShuffle && n != items.Len: // Chance decides which items are left out or repeated.
			items = items.Shuffle(key)
		}
		parts[d] = items.Cycle(n)
	}
	switch {
	case o.ShardWindow > 0, o.NoShuffle && len(o.Weights) > 0:
		return order.Interleave(parts)
	case o.NoShuffle:
		return order.Concat(parts)
	}
	return order.Concat(parts).Shuffle(key.At(itemStream))
}

// byShard returns a dataset's items, with one list for each shard that has any.
// If none has, it returns one empty list.
func (s *population) byShard(dataset int) (shards []order.List) {
	items, row, from := s.items[dataset], s.rowSpans[dataset], int64(0)
	for _, shard := range s.datasets[dataset].Manifest().Shards {
		row = min(row+shard.Rows, s.rowSpans[dataset+1])
		if to := items.Search(s.index.firstID(row)); from < to && to < items.Len {
			shards, from = append(shards, items.Slice(from, to)), to
		}
	}
	return append(shards, items.Slice(from, items.Len))
}

// groupRuns returns all items bucket by bucket, shuffled within each. It groups
// rows, not items, and so needs no memory for each item.
func (s *population) groupRuns(key order.Key) (order.List, order.Spans) {
	rows, rowSpans := s.buckets.group(order.Concat(s.rows), new(itemIndex))
	lists, spans := make([]order.List, rowSpans.Count()), order.NewSpans(rowSpans.Count())
	for b := range lists {
		lists[b] = s.index.expand(rows.Slice(rowSpans[b], rowSpans[b+1])).Shuffle(key.At(int64(b)))
		spans.Add(lists[b].Len)
	}
	return order.Concat(lists), spans
}
