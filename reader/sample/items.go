package sample

import (
	"errors"
	"slices"

	"github.com/sheaf/sheaf/reader/sample/internal/order"
)

// itemIndex relates items to the rows that hold them. Rows are numbered through all
// the datasets, and so are items, whose numbers are called ids. In the zero
// itemIndex each row is one item.
type itemIndex struct {
	spans   order.Spans // the range of ids in each row that holds items
	holders []int64     // the rows that hold items, or nil for all
}

// newItemIndex checks and indexes [View.Counts] and [View.Rows].
func newItemIndex(rowSpans order.Spans, counts, holders [][]int64) (itemIndex, error) {
	var x itemIndex
	if counts == nil && holders == nil {
		return x, nil
	}
	if len(counts) != rowSpans.Count() || holders != nil && len(holders) != len(counts) {
		return x, errors.New("the view needs Counts, and Rows if it has them, for each dataset")
	}
	x.spans = order.NewSpans(len(counts[0]))
	if holders != nil {
		x.holders = []int64{}
	}
	for d := range counts {
		rows := rowSpans.Len(d)
		if holders != nil {
			for i, row := range holders[d] {
				if row < 0 || row >= rows || i > 0 && row <= holders[d][i-1] {
					return x, errors.New("the view's Rows must ascend within their dataset")
				}
				x.holders = append(x.holders, rowSpans[d]+row)
			}
			rows = int64(len(holders[d]))
		}
		if int64(len(counts[d])) != rows {
			return x, errors.New("the view's Counts must have an entry for each row")
		}
		for _, n := range counts[d] {
			if n < 0 || n > order.MaxLen-x.spans.Total() {
				return x, errors.New("the view's Counts are negative or too large")
			}
			x.spans.Add(n)
		}
	}
	return x, nil
}

// rows returns those of rows [from, to) that may hold items, numbered from 0 at row from.
func (x *itemIndex) rows(from, to int64) order.List {
	if x.holders == nil {
		return order.Range(0, to-from)
	}
	holders := x.holders[x.holdersBefore(from):x.holdersBefore(to)]
	return order.List{Len: int64(len(holders)), At: func(i int64) int64 { return holders[i] - from }}
}

func (x *itemIndex) holdersBefore(row int64) int {
	if x.holders == nil {
		return int(row)
	}
	i, _ := slices.BinarySearch(x.holders, row)
	return i
}

// firstID returns the number of items in the rows before row.
func (x *itemIndex) firstID(row int64) int64 {
	if x.spans == nil {
		return row
	}
	return x.spans[x.holdersBefore(row)]
}

// find returns the row of an item and its place there.
func (x *itemIndex) find(id int64) (row, place int64) {
	if x.spans == nil {
		return id, 0
	}
	holder, place := x.spans.Find(id)
	if x.holders == nil {
		return int64(holder), place
	}
	return x.holders[holder], place
}

// expand returns the ids of the items in rows.
func (x *itemIndex) expand(rows order.List) order.List {
	if x.spans == nil {
		return rows
	}
	spans := order.NewSpans(int(rows.Len))
	for i := range rows.Len {
		row := rows.At(i)
		spans.Add(x.firstID(row+1) - x.firstID(row))
	}
	return order.List{Len: spans.Total(), At: func(i int64) int64 {
		at, place := spans.Find(i)
		return x.firstID(rows.At(int64(at))) + place
	}}
}
