package order

// A wide window moves by several shards at a time, so that no shard is cut into
// more than this many pieces.
const maxWindowBlocks = 16

// Window shuffles the elements of all shards so that at most width shards are
// begun and unfinished at any position.
//
// The shards are put in a random order and joined into blocks. The window covers
// a few neighbouring blocks and moves on by one at each stage. A block deals its
// shuffled elements evenly to the stages that cover it, and each stage is shuffled.
func Window(shards []List, width int, key Key) List {
	blockKey, stageKey := key.At(1), key.At(2)
	width = max(1, min(width, len(shards)))
	perBlock := (width + maxWindowBlocks - 1) / maxWindowBlocks
	shardOrder := Permutation(int64(len(shards)), key.At(0))

	var blocks []List
	for from := 0; from < len(shards); from += perBlock {
		var members []List
		for i := from; i < min(from+perBlock, len(shards)); i++ {
			members = append(members, shards[shardOrder.At(int64(i))])
		}
		blocks = append(blocks, Concat(members).Shuffle(blockKey.At(int64(len(blocks)))))
	}

	covered := width / perBlock
	stages := make([]List, len(blocks)-covered+1)
	for stage := range stages {
		pieces := make([]List, covered)
		for i := range pieces {
			b := stage + i
			first, last := max(0, b-covered+1), min(b, len(stages)-1)
			piece, of := int64(stage-first), int64(last-first+1)
			pieces[i] = blocks[b].Slice(scale(blocks[b].Len, piece, 0, of), scale(blocks[b].Len, piece+1, 0, of))
		}
		stages[stage] = Concat(pieces).Shuffle(stageKey.At(int64(stage)))
	}
	return Concat(stages)
}
