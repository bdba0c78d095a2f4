package convert

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
)

// maxParts is the most parts that a conversion may have.
const maxParts = 100_000

// Part is one of Count shares of a conversion, with Index counted from 0. The
// zero Part is the whole conversion.
type Part struct{ Index, Count int }

// ParsePart reads a part written as "I/N".
func ParsePart(text string) (Part, error) {
	index, count, _ := strings.Cut(text, "/")
	i, indexErr := strconv.Atoi(index)
	n, countErr := strconv.Atoi(count)
	if indexErr != nil || countErr != nil {
		return Part{}, fmt.Errorf("%q is not a part; write I/N, as in 0/8", text)
	}
	p := Part{Index: i, Count: n}
	return p, p.validate()
}

// String returns the part as "I/N".
func (p Part) String() string { return fmt.Sprintf("%d/%d", p.Index, p.Count) }

// Share returns the part's even share of the numbers in [0, total).
func (p Part) Share(total int64) (from, to int64) {
	if p.Count == 0 {
		return 0, total
	}
	at := func(i int) int64 {
		hi, lo := bits.Mul64(uint64(total), uint64(i))
		n, _ := bits.Div64(hi, lo, uint64(p.Count))
		return int64(n)
	}
	return at(p.Index), at(p.Index + 1)
}

func (p Part) validate() error {
	if p.Count < 1 || p.Count > maxParts {
		return fmt.Errorf("part %s: the number of parts must be from 1 to %d", p, maxParts)
	}
	if p.Index < 0 || p.Index >= p.Count {
		return fmt.Errorf("part %s does not exist; parts count from 0/%d to %d/%d", p, p.Count, p.Count-1, p.Count)
	}
	return nil
}
