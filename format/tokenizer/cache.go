package tokenizer

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/internal/cast"
)

// cache holds the ids of the words that an encoder has seen, in at most about 8 MiB.
// Nearly all words of a text are short and have few ids, and cost one look at memory.
type cache struct {
	short *[shortSlots]shortWord
	long  map[string][]int32
}

const (
	shortBits  = 16
	shortSlots = 1 << shortBits
	longWords  = 1 << 14
	longBytes  = 64
)

type shortWord struct {
	key   shortKey
	ids   [3]int32
	count int32
}

// shortKey is a word of up to 15 bytes, and its length.
type shortKey struct{ low, high uint64 }

func keyOf(word string) shortKey {
	b, n, le := cast.Bytes(word), uint(len(word)), binary.LittleEndian
	k := shortKey{high: uint64(n) << 56}
	switch { // The loads overlap, so that none reaches past the word.
	case n >= 8:
		k.low, k.high = le.Uint64(b), k.high|le.Uint64(b[n-8:])>>8
	case n >= 4:
		k.low = uint64(le.Uint32(b)) | uint64(le.Uint32(b[n-4:]))<<32
	default:
		k.low = uint64(b[0]) | uint64(b[n/2])<<8 | uint64(b[n-1])<<16
	}
	return k
}

// encodeWord is the last stage.
func (m *model) encodeWord(e *encoder, word string, _ bool) {
	var (
		key   shortKey
		slots *[2]shortWord // either may hold the word; the first is the newer
	)
	if len(word) < 16 {
		if key = keyOf(word); e.short == nil {
			e.short = new([shortSlots]shortWord)
		}
		hash := (key.low ^ key.high*0xbf58476d1ce4e5b9) * 0x9e3779b97f4a7c15
		slots = (*[2]shortWord)(e.short[hash>>(64-shortBits)&^1:])
		for i := range slots {
			if s := &slots[i]; s.key == key {
				n := len(e.ids) + int(s.count)
				e.ids = append(e.ids, s.ids[0], s.ids[1], s.ids[2])[:n]
				return
			}
		}
	}
	if ids, ok := e.long[word]; ok {
		e.ids = append(e.ids, ids...)
		return
	}
	first := len(e.ids)
	if m.bytes {
		e.mapped = appendByteChars(e.mapped[:0], word)
		m.split(e, cast.String(e.mapped))
	} else {
		m.split(e, word)
	}
	switch ids := e.ids[first:]; {
	case slots != nil && len(ids) <= len(slots[0].ids):
		slots[0], slots[1] = shortWord{key: key, count: int32(len(ids))}, slots[0]
		copy(slots[0].ids[:], ids)
	case len(word) <= longBytes:
		if e.long == nil || len(e.long) == longWords {
			e.long = map[string][]int32{}
		}
		e.long[strings.Clone(word)] = slices.Clone(ids)
	}
}
