package foreign

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/format"
)

// This file reads what pandas and Hugging Face's datasets keep in a file's metadata.
// Metadata that does not parse is not theirs, and is ignored.

// addRangeIndex adds a column for a named pandas RangeIndex, whose values are not
// stored. As pandas does with a stored index, it puts the column last.
func (f *File) addRangeIndex() {
	// Only this member is parsed, since others may hold NaN, which is not JSON.
	_, member, _ := strings.Cut(f.metadata["pandas"], `"index_columns":`)
	var indexes []struct {
		Kind              string
		Name              any
		Start, Stop, Step int64
	}
	if json.NewDecoder(strings.NewReader(member)).Decode(&indexes) != nil || len(indexes) != 1 {
		return
	}
	index := indexes[0]
	name := fmt.Sprint(index.Name)
	isStored := slices.ContainsFunc(f.columns, func(c column) bool { return c.name == name })
	if index.Kind != "range" || index.Name == nil || name == "" || index.Step == 0 || isStored {
		return
	}
	c := leafColumn(name, plain(format.Int64, format.Int64))
	// Files that were cut from one frame each carry the range of the whole.
	if rangeLength(index.Start, index.Stop, index.Step).Cmp(big.NewInt(f.Rows())) != 0 {
		f.notice = fmt.Sprintf("the pandas index %q is left out: the file holds only a range for it, "+
			"of another length than its rows; write it again with index=True", name)
		return
	}
	f.columns = append(f.columns, c)
	for i := range f.groups {
		g := &f.groups[i]
		g.chunks = append(g.chunks, []chunk{counter{index.Start + g.from*index.Step, index.Step}})
	}
}

// rangeLength is Python's len(range(start, stop, step)).
func rangeLength(start, stop, step int64) *big.Int {
	n := new(big.Int).Sub(big.NewInt(stop), big.NewInt(start))
	if n.Sign() == 0 || n.Sign() < 0 != (step < 0) {
		return new(big.Int)
	}
	n.Abs(n).Sub(n, big.NewInt(1))
	return n.Div(n, new(big.Int).Abs(big.NewInt(step))).Add(n, big.NewInt(1))
}

// counter is a chunk of evenly spaced integers.
type counter struct{ first, step int64 }

func (c counter) read(_ context.Context, dst *format.Column, spans []span) error {
	for _, s := range spans {
		for row := s.from; row < s.to; row++ {
			format.Append(dst, c.first+row*c.step)
		}
	}
	return nil
}

func (counter) cost(context.Context) (readCost, error) { return readCost{}, nil }

// meaningfulFeature matches a feature that says more than a column's type does.
var meaningfulFeature = regexp.MustCompile(`"_type":"(ClassLabel|Image|Audio|Video|Pdf|Nifti|Translation)`)

// findFeatures sets the columns' descriptions for Hugging Face's datasets.
func (f *File) findFeatures() {
	var described struct {
		Info struct{ Features map[string]json.RawMessage }
	}
	if json.Unmarshal([]byte(f.metadata["huggingface"]), &described) != nil {
		return
	}
	for i := range f.columns {
		var feature bytes.Buffer
		if json.Compact(&feature, described.Info.Features[f.columns[i].name]) == nil &&
			meaningfulFeature.Match(feature.Bytes()) {
			f.columns[i].feature = feature.Bytes()
		}
	}
}

func (counter) repeatedBytes(context.Context) float64 { return 0 }
